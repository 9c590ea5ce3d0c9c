//! Recognises files that are not what their name says.
//!
//! Invariant: apart from whole pointers and ciphertext, a disguise is looked for only after a parse
//! has failed, and an edit cannot put one on merely by breaking the file.

use std::ops::Range;

use crate::brackets::{self, Lexicon};
use crate::change::{self, Change};
use crate::classify::{folders_above, has_extension, is_named, is_under};
use crate::gate::Gate;
use crate::registry::Templating;
use crate::scan::{Scan, Text};
use crate::template::{self, Template};
use crate::{Code, Subject, lines};

/// Two texts and the differences between them.
#[derive(Clone, Copy)]
pub(crate) struct Edit<'a> {
    pub old: &'a Text<'a>,
    pub new: &'a Text<'a>,
    pub changes: &'a [Change],
}

pub(crate) struct Disguise {
    pub reason: &'static str,
    entry: Entry,
}

/// What it takes for an edit to turn a checked file into this.
enum Entry {
    /// No edit can.
    Never,
    /// Nothing of the old text may be left.
    Rewrite,
    /// Its brackets must pair up.
    BalancedBrackets(&'static Lexicon),
    /// The edit must write a directive, or leave a text whose directives render to one that parses.
    AnyDirective,
    /// The edit must write a directive, all must be whole, and what they render must parse.
    SoundDirectives,
}

impl Disguise {
    /// Another format altogether.
    pub fn foreign(reason: &'static str) -> Self {
        Self { reason, entry: Entry::Rewrite }
    }

    /// A part of a larger text, which is no different from a broken whole.
    pub fn fragment(reason: &'static str) -> Self {
        Self { reason, entry: Entry::Never }
    }

    /// An extension of the format that its parser does not know.
    pub fn superset(reason: &'static str, lexicon: &'static Lexicon) -> Self {
        Self { reason, entry: Entry::BalancedBrackets(lexicon) }
    }

    /// Whether `edit` may turn a file that was checked into this.
    pub fn may_follow(&self, gate: &Gate, edit: &Edit) -> bool {
        let text = edit.new.as_str();
        let is_edited = |range| !change::within(edit.changes, &range).is_empty();
        let parses = |text: String| gate.glance(&Text::new(text.as_bytes())).first_syntax_problem().is_none();
        match self.entry {
            Entry::Never => false,
            Entry::Rewrite => {
                let old = lines::with_offsets(edit.old.as_str()).map(|(_, line)| line.trim());
                !old.filter(|line| line.len() > 1).take(64).any(|line| text.contains(line))
            }
            Entry::BalancedBrackets(lexicon) => {
                let flaws = |text| brackets::survey(text, lexicon, usize::MAX).flaws();
                flaws(text) <= flaws(edit.old.as_str())
            }
            Entry::AnyDirective => {
                let template = Template::read(text);
                template.extents().any(is_edited)
                    || template.extents().next().is_some() && template.renderings().any(parses)
            }
            Entry::SoundDirectives => {
                let template = Template::read(text);
                // Writing `${NAME}` into a plain file is more often a hope than a template.
                let is_directive = |extent: &Range<usize>| !text[extent.start..].starts_with("${");
                template.is_balanced()
                    && template.extents().filter(is_directive).any(is_edited)
                    && template.renderings().any(parses)
            }
        }
    }
}

/// What `new` renders to, by a guess under which `old` parses. That shows where an edit broke a
/// template, while the template itself fails at its first directive.
pub(crate) fn comparable_rendering(gate: &Gate, old: &str, new: &str) -> Option<String> {
    let (old, new) = (Template::read(old), Template::read(new));
    let sound = old.renderings().position(|text| gate.glance(&Text::new(text.as_bytes())).is_clean())?;
    new.renderings().nth(sound)
}

/// Recognises what a tool stores in place of a file's content.
pub(crate) fn stand_in(text: &[u8]) -> Option<&'static str> {
    let body = || text.split(|&b| b == b'\n').skip(1).map(<[u8]>::trim_ascii);
    let has = |key: &[u8]| body().any(|line| line.starts_with(key));
    if text.starts_with(b"version https://git-lfs.github.com/spec/v1") {
        (text.len() < 1024 && has(b"oid sha256:") && has(b"size ")).then_some("a Git LFS pointer")
    } else if text.starts_with(b"$ANSIBLE_VAULT;") {
        body().flatten().all(u8::is_ascii_hexdigit).then_some("encrypted with Ansible Vault")
    } else {
        text.starts_with(b"\0GITCRYPT\0").then_some("encrypted with git-crypt")
    }
}

/// What `text` is instead, given how its parse went.
pub(crate) fn of(gate: &Gate, text: &Text, scan: &Scan) -> Option<Disguise> {
    if scan.problems.iter().all(|problem| problem.code == Code::ConflictMarker) {
        return None;
    }
    let foreign = binary(text.bytes).or_else(|| link_target(gate.subject, text.as_str()));
    foreign.map(Disguise::foreign).or_else(|| (gate.format.0.disguise)(gate.subject, text.as_str())).or_else(|| {
        let has_conflict = scan.problems.iter().any(|p| p.code == Code::ConflictMarker);
        if has_conflict {
            None
        } else {
            as_site_source(gate.subject, text.as_str()).or_else(|| as_template(gate, text.as_str(), scan))
        }
    })
}

fn binary(bytes: &[u8]) -> Option<&'static str> {
    const SIGNATURES: [(&[u8], &str); 8] = [
        (b"bplist", "a binary property list"),
        (b"\x1f\x8b\x08", "compressed with gzip"),
        (b"\x28\xb5\x2f\xfd", "compressed with Zstandard"),
        (b"\x03\x00\x08\x00", "Android binary XML"),
        (b"\x00\x05\x16\x07", "an AppleDouble file"),
        (b"age-encryption.org/v1\n", "encrypted with age"),
        (b"-----BEGIN AGE ENCRYPTED FILE-----", "encrypted with age"),
        (b"-----BEGIN PGP MESSAGE-----", "encrypted with PGP"),
    ];
    let is_video = || [0, 188, 376].iter().all(|&at| bytes.get(at) == Some(&0x47)) && bytes[..376].contains(&0);
    let signed = SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature));
    signed.map(|(_, reason)| *reason).or_else(|| is_video().then_some("an MPEG transport stream"))
}

/// Without symlink support, git checks a link out as a file that holds its target.
fn link_target(subject: &Subject, text: &str) -> Option<&'static str> {
    let is_path_char = |c: char| lines::is_word(c) || "./-@+".contains(c);
    let extension = crate::classify::extension(subject.path)?;
    let is_link =
        text.len() < 1024 && text.contains('/') && text.chars().all(is_path_char) && has_extension(text, &[extension]);
    is_link.then_some("a symbolic link stored as text")
}

/// Jekyll and its kin render a feed, a script or an index that starts with front matter.
fn as_site_source(subject: &Subject, text: &str) -> Option<Disguise> {
    let is_served = has_extension(subject.path, &["js", "json", "webmanifest", "xml", "rss", "svg", "xsl", "xslt"]);
    let mut fences = text.lines().map(|line| line.trim_end() == "---");
    let has_front_matter = is_served && fences.next()? && fences.any(|is_fence| is_fence);
    has_front_matter.then(|| Disguise::fragment("a template with front matter"))
}

fn as_template(gate: &Gate, text: &str, scan: &Scan) -> Option<Disguise> {
    if !template::may_be(gate.subject.path, text) {
        return None;
    }
    if let Some(reason) = template_by_path(gate.subject) {
        return Some(Disguise { reason, entry: Entry::AnyDirective });
    }
    let template = Template::read(text);
    let stumbled_on_directive = || {
        let Some(first) = scan.first_syntax_problem() else { return false };
        if template.opens_line_at(first.range.start) {
            return true;
        }
        // Directives in the strings of a broken file must not be blamed for its fault.
        let line = lines::start(text, first.range.start);
        let nearby = lines::start(text, text[..line].trim_end().len())..lines::end(text, first.range.start) + 1;
        let is_suspect = |extent: Range<usize>| {
            (extent.start < nearby.end && nearby.start < extent.end)
                || (gate.format.0.templating != Templating::Rare && template.starts_line(&extent))
                || gate.format.0.templating == Templating::Pervasive
        };
        template.extents().any(is_suspect)
            && template.renderings().any(|rendered| {
                let scan = gate.glance(&Text::new(rendered.as_bytes()));
                let next = scan.first_syntax_problem();
                // With control flow in play, no one rendering need be right to the end.
                next.is_none_or(|next| template.is_unmistakable() && next.range.start > first.range.start)
            })
    };
    let is_template = match gate.format.0.templating {
        _ if template.extents().next().is_none() => false,
        Templating::Rare => {
            let is_scaffold = is_under(gate.subject.path, &["template", "templates"]);
            (template.is_unmistakable() || is_scaffold) && stumbled_on_directive()
        }
        Templating::Usual if has_quoted_expressions(gate.subject, text) => {
            template.is_unmistakable() && stumbled_on_directive()
        }
        Templating::Usual => stumbled_on_directive(),
        Templating::Pervasive => template.is_unmistakable() || stumbled_on_directive(),
    };
    is_template.then_some(Disguise { reason: "a template", entry: Entry::SoundDirectives })
}

/// Ansible and GitHub parse YAML before they expand anything, so there a bare `{{ x }}` is a mistake.
fn has_quoted_expressions(subject: &Subject, text: &str) -> bool {
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    is_under(subject.path, &["tasks", "handlers", "playbooks", "group_vars", "host_vars"])
        || subject.path.starts_with(".github/workflows/")
        || has_line("- hosts:")
        || has_line("  hosts:") && text.contains("tasks:")
}

fn template_by_path(subject: &Subject) -> Option<&'static str> {
    let path = subject.path;
    let is_chart_folder = |folder: &str| {
        let chart = folder.strip_suffix("templates/").filter(|c| c.is_empty() || c.ends_with('/'));
        chart.is_some_and(|chart| (subject.exists)(&format!("{chart}Chart.yaml")))
    };
    if folders_above(path).any(is_chart_folder) {
        Some("a Helm template")
    } else if path.contains("{{") && path.contains("}}") {
        Some("a project template")
    } else if has_extension(path, &["sql"]) && subject.is_below("dbt_project.yml") {
        Some("a dbt model")
    } else if is_named(path, &["*recipe/meta.yaml", "recipes/*/meta.yaml"]) {
        Some("a conda recipe")
    } else {
        None
    }
}
