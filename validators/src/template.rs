//! Reads the directives of Jinja, Go, Handlebars, Liquid, ERB, PHP, Terraform and their kin.
//!
//! Invariant: a rendering has the length and the lines of the template, so offsets carry over.

use std::ops::Range;

use crate::classify::is_under;
use crate::lines;

const DELIMITERS: [(&str, &str); 13] = [
    ("{{!--", "--}}"),
    ("{{{", "}}}"),
    ("{{", "}}"),
    ("{%", "%}"),
    ("{#", "#}"),
    ("<%", "%>"),
    ("%{", "}"),
    ("${", "}"),
    ("<?php", "?>"),
    ("<?=", "?>"),
    ("<#", ">"),
    ("</#", ">"),
    ("@", "@"),
];
/// Bounds the search for a closing delimiter, which keeps a text full of openers linear.
const MAX_UNCLOSED: usize = 16;
const BLOCK_WORDS: [&str; 18] = [
    "if",
    "for",
    "range",
    "with",
    "define",
    "block",
    "macro",
    "call",
    "filter",
    "raw",
    "unless",
    "case",
    "capture",
    "comment",
    "autoescape",
    "spaceless",
    "list",
    "while",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Yields text.
    Value,
    /// Yields nothing: an assignment, an import, a comment.
    Silent,
    Open,
    Else,
    End,
}

struct Directive {
    extent: Range<usize>,
    role: Role,
    /// Nothing but a template would hold this.
    is_unmistakable: bool,
}

pub(crate) struct Template<'a> {
    text: &'a str,
    directives: Vec<Directive>,
    unclosed: usize,
}

/// A quick test that rules out most text. An `@` counts only where Maven fills one in.
pub(crate) fn may_be(path: &str, text: &str) -> bool {
    let counts = |opener: &str| opener != "@" || is_under(path, &["resources"]);
    DELIMITERS.iter().any(|(opener, _)| counts(opener) && lines::past(text, 0, opener).is_some())
}

impl<'a> Template<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut template = Self { text, directives: Vec::new(), unclosed: 0 };
        let mut misses = [0; DELIMITERS.len()];
        let mut at = 0;
        while let Some(skipped) = text.as_bytes()[at..].iter().position(|b| b"{<%$@".contains(b)) {
            let start = at + skipped;
            at = start + 1;
            if text[start..].starts_with("${{") {
                // A CI expression, which is plain text to the parser.
                at = start + 3;
                continue;
            }
            let opens = |(opener, _): &(&str, &str)| text[start..].starts_with(opener);
            let Some(kind) = DELIMITERS.iter().position(opens) else { continue };
            if misses[kind] == MAX_UNCLOSED {
                continue;
            }
            let (opener, closer) = DELIMITERS[kind];
            let inside = start + opener.len();
            let window = &text[..text.floor_char_boundary(inside + 4096)];
            let Some(end) = lines::past(window, inside, closer) else {
                misses[kind] += 1;
                template.unclosed += usize::from(matches!(opener, "{{" | "{%" | "<%"));
                continue;
            };
            if let Some((role, is_unmistakable)) = classify(opener, &text[inside..end - closer.len()]) {
                template.directives.push(Directive { extent: start..end, role, is_unmistakable });
                at = end;
            }
        }
        template.recognise_custom_blocks();
        template
    }

    /// Jinja lets a project define its own block tags, so any word with an `end` form opens one.
    fn recognise_custom_blocks(&mut self) {
        let text = self.text;
        let word = |directive: &Directive| {
            first_word(text[directive.extent.clone()].trim_start_matches(|c: char| !c.is_alphabetic()))
        };
        let ends = self.directives.iter().filter(|directive| directive.role == Role::End);
        let ended: rustc_hash::FxHashSet<&str> =
            ends.filter_map(|directive| word(directive).strip_prefix("end")).collect();
        for directive in &mut self.directives {
            let source = &text[directive.extent.clone()];
            let is_assignment = word(directive) == "set" && source.contains('=');
            if source.starts_with("{%") && !is_assignment && ended.contains(word(directive)) {
                directive.role = Role::Open;
            }
        }
    }

    pub fn extents(&self) -> impl Iterator<Item = Range<usize>> {
        self.directives.iter().map(|directive| directive.extent.clone())
    }

    pub fn is_unmistakable(&self) -> bool {
        self.directives.iter().any(|directive| directive.is_unmistakable)
    }

    /// Whether `at` is in an unmistakable directive that starts its line.
    pub fn opens_line_at(&self, at: usize) -> bool {
        let found = self.directives.iter().find(|directive| directive.extent.contains(&at));
        found.is_some_and(|directive| directive.is_unmistakable && self.starts_line(&directive.extent))
    }

    pub fn starts_line(&self, extent: &Range<usize>) -> bool {
        lines::content(self.text, extent.start).start == extent.start
    }

    /// Every directive is closed, and every block ended.
    pub fn is_balanced(&self) -> bool {
        let depth = self.directives.iter().try_fold(0_usize, |depth, directive| match directive.role {
            Role::Open => Some(depth + 1),
            Role::End => depth.checked_sub(1),
            Role::Else => (depth > 0).then_some(depth),
            Role::Value | Role::Silent => Some(depth),
        });
        self.unclosed == 0 && depth == Some(0)
    }

    /// Guesses at the output: with every condition true or false, and values as words or numbers.
    pub fn renderings(&self) -> impl Iterator<Item = String> {
        let has_blocks = self.directives.iter().any(|directive| directive.role == Role::Open);
        let guesses = [(true, b'x'), (true, b'1'), (false, b'x'), (false, b'1')];
        let guesses = guesses.into_iter().take(if has_blocks { 4 } else { 2 });
        guesses.map(|(conditions_hold, filler)| self.render(conditions_hold, filler))
    }

    pub fn render(&self, conditions_hold: bool, filler: u8) -> String {
        let mut output = self.text.as_bytes().to_vec();
        // For each open block, whether its current branch is taken.
        let mut blocks: Vec<bool> = Vec::new();
        let mut untaken = 0;
        let mut previous_end = 0;
        for Directive { extent, role, .. } in &self.directives {
            let from = if untaken > 0 { previous_end } else { extent.start };
            lines::blank(&mut output, from..extent.end);
            previous_end = extent.end;
            if matches!(role, Role::Else | Role::End) && blocks.pop() == Some(false) {
                untaken -= 1;
            }
            match role {
                Role::Open | Role::Else => {
                    let taken = (*role == Role::Open) == conditions_hold;
                    blocks.push(taken);
                    untaken += usize::from(!taken);
                }
                Role::Value if untaken == 0 && !self.stands_alone(extent) => {
                    let first_line = extent.start..lines::end(self.text, extent.start).min(extent.end);
                    output[first_line].fill(filler);
                }
                Role::Value | Role::Silent | Role::End => {}
            }
        }
        lines::into_text(output)
    }

    /// A value on a line of its own yields whole lines, which the text around it can do without.
    fn stands_alone(&self, extent: &Range<usize>) -> bool {
        self.starts_line(extent) && self.text[extent.end..lines::end(self.text, extent.end)].trim().is_empty()
    }
}

fn first_word(code: &str) -> &str {
    &code[..code.find(|c| !lines::is_word(c)).unwrap_or(code.len())]
}

/// The role of what stands between two delimiters and whether it is unmistakable, if it is a
/// directive at all.
fn classify(opener: &str, inside: &str) -> Option<(Role, bool)> {
    let code = inside.trim_matches(['-', '~', '+']).trim();
    let word = first_word(code);
    let control = match word {
        "else" | "elif" | "elsif" | "elseif" | "empty" | "when" => Some(Role::Else),
        _ if word.starts_with("end") && (opener != "{{" || word == "end") => Some(Role::End),
        _ => BLOCK_WORDS.contains(&word).then_some(Role::Open),
    };
    match opener {
        "{{" | "{{{" => classify_braces(inside, code, control),
        "{{!--" => Some((Role::Silent, true)),
        "{#" => (inside.starts_with([' ', '-', '\n', '\r'])).then_some((Role::Silent, false)),
        "{%" => (!word.is_empty()).then_some((control.unwrap_or(Role::Silent), true)),
        "%{" => control.map(|role| (role, true)),
        "${" => {
            let is_name = |c: char| lines::is_word(c) || ".:-()[], ".contains(c);
            (!word.is_empty() && code.chars().all(is_name)).then_some((Role::Value, false))
        }
        // Maven's `@project.version@`.
        "@" => {
            let is_name = inside.chars().all(|c| lines::is_word(c) || ".-".contains(c));
            (!word.is_empty() && is_name).then_some((Role::Value, false))
        }
        "<#" => (!word.is_empty()).then_some((control.unwrap_or(Role::Silent), true)),
        "</#" => Some((Role::End, true)),
        "<?=" => Some((Role::Value, true)),
        _ if inside.starts_with('=') => Some((Role::Value, true)),
        _ => Some((script_role(code, control), true)),
    }
}

/// The role of a piece of Ruby, PHP or JavaScript.
fn script_role(code: &str, control: Option<Role>) -> Role {
    let opens = code.ends_with(['{', '|']) || code.ends_with(" do");
    match (code.starts_with('}'), opens) {
        (true, true) => Role::Else,
        (true, false) => Role::End,
        (false, true) => Role::Open,
        (false, false) => control.unwrap_or(Role::Silent),
    }
}

fn classify_braces(inside: &str, code: &str, control: Option<Role>) -> Option<(Role, bool)> {
    let names_something = |rest: &str| rest.trim_start().starts_with(lines::is_word);
    let word = first_word(code);
    let has_arguments = code[word.len()..].starts_with(' ');
    match code.chars().next()? {
        _ if code.starts_with("/*") => Some((Role::Silent, true)),
        '#' | '^' if names_something(&code[1..]) => Some((Role::Open, true)),
        '/' if names_something(&code[1..]) => Some((Role::End, true)),
        '>' | '<' | '%' => Some((Role::Value, true)),
        '!' => Some((Role::Silent, false)),
        '$' if code.contains(":=") => Some((Role::Silent, true)),
        '.' => Some((Role::Value, !code.starts_with("..."))),
        _ if control.is_some_and(|role| role != Role::Open || has_arguments) => control.map(|role| (role, true)),
        _ if !is_expression(code) => None,
        _ => {
            let is_known_call = matches!(word, "include" | "template" | "toYaml" | "tpl") && has_arguments
                || ["ref(", "source(", "config(", "cookiecutter."].iter().any(|c| code.starts_with(c));
            Some((Role::Value, is_known_call || inside.starts_with("- ")))
        }
    }
}

/// Whether `code` reads as an expression, and not as an object or a list with a brace too many.
fn is_expression(code: &str) -> bool {
    let head = &code[..code.find(['(', '|', '~', '[']).unwrap_or(code.len())];
    let is_literal = !code.starts_with(|c: char| c.is_alphabetic() || "_$@(".contains(c));
    let is_filtered = code[head.len()..].starts_with(['|', '~']);
    let has_members = head.replace("==", "").contains([':', ',', '=', '{', '}']);
    let is_go_call = code.contains(" .") || code.contains(" $");
    (!is_literal || is_filtered) && (!has_members || is_go_call)
}
