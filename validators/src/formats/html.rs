//! HTML: tokens from `html5gum`, and a check that tags pair up.
//!
//! Invariant: a browser accepts anything, so only what changes the page's structure is a fault.
//! What the standard lets an author leave out may be left out.

use std::ops::Range;

use html5gum::emitters::callback::{Callback, CallbackEmitter, CallbackEvent};
use html5gum::{Error, Span, State, Tokenizer};

use crate::classify::{is_named, is_under};
use crate::disguise::Disguise;
use crate::elements::{self, Elements, Tag};
use crate::keys::{OpenKeys, fingerprint};
use crate::registry::{Language, Templating};
use crate::scan::{Scan, Source};
use crate::template::Template;
use crate::{Problem, Subject, lines};

pub(super) static HTML: Language = Language {
    extensions: &["html", "htm"],
    allows_any_encoding: true,
    declares_other_encoding,
    disguise,
    templating: Templating::Pervasive,
    parses_conflict_markers: true,
    ..Language::new("html", scan)
};

/// Browsers look this far for a `<meta>` that names the encoding.
const HEAD_BYTES: usize = 1024;

fn declares_other_encoding(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).to_ascii_lowercase();
    let mut metas = head.split("<meta").skip(1).filter_map(|rest| rest.split_once('>')?.0.split_once("charset="));
    let is_legacy = |name: &str| {
        ["iso-", "windows-", "latin", "shift_", "euc-", "gb", "big5", "koi8"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    metas.next().is_some_and(|(_, name)| is_legacy(name.trim_start_matches(['"', '\''])))
}

fn is_void(name: &[u8]) -> bool {
    matches!(
        name,
        b"area"
            | b"base"
            | b"br"
            | b"col"
            | b"embed"
            | b"hr"
            | b"img"
            | b"input"
            | b"link"
            | b"meta"
            | b"source"
            | b"track"
            | b"wbr"
            | b"param"
            | b"frame"
            | b"keygen"
            | b"basefont"
            | b"bgsound"
            | b"isindex"
            | b"command"
            | b"plaintext"
    )
}

fn has_optional_start_tag(name: &[u8]) -> bool {
    matches!(name, b"html" | b"head" | b"body" | b"tbody" | b"colgroup")
}

fn has_optional_end_tag(name: &[u8]) -> bool {
    has_optional_start_tag(name)
        || matches!(
            name,
            b"p" | b"li"
                | b"dt"
                | b"dd"
                | b"option"
                | b"optgroup"
                | b"thead"
                | b"tfoot"
                | b"tr"
                | b"td"
                | b"th"
                | b"caption"
                | b"rt"
                | b"rp"
                | b"rb"
                | b"rtc"
        )
}

/// How the content of an element is read, if not as markup.
fn content_state(name: &[u8]) -> Option<State> {
    match name {
        b"script" => Some(State::ScriptData),
        b"textarea" | b"title" => Some(State::RcData),
        b"style" | b"xmp" | b"noembed" => Some(State::RawText),
        b"plaintext" => Some(State::PlainText),
        _ => None,
    }
}

fn scan(source: &Source) -> Scan {
    let scan_markup = |text: &str| elements::scan_with(text, |elements| read(text, elements));
    let as_written = scan_markup(source.text);
    if as_written.is_clean() {
        return as_written;
    }
    // A template is held to what it renders, so that the gate protects it too.
    let template = Template::read(source.text);
    if template.extents().next().is_some() && template.is_balanced() {
        let rendered = scan_markup(&template.render(true, b'x'));
        if rendered.problems.len() < as_written.problems.len() {
            return rendered;
        }
    }
    as_written
}

/// A header opens what a footer closes, and a server's `<prefix:tags>` stand for any markup.
fn disguise(subject: &Subject, text: &str) -> Option<Disguise> {
    let is_prefixed = |tag: &str| {
        let name = tag.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        name.len() < tag.len() && name.strip_prefix(':').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    if text.split('<').skip(1).any(is_prefixed) {
        return Some(Disguise::fragment("a template with server-side tags"));
    }
    const PIECES: [&str; 6] = ["*header.html", "*footer.html", "*head.html", "*foot.html", "*.inc.html", "_*.html"];
    let is_piece =
        is_named(subject.path, &PIECES) || is_under(subject.path, &["_includes", "includes", "partials", "fragments"]);
    let is_whole_page = text.contains("<html") && text.contains("</html>");
    (is_piece && !is_whole_page).then(|| Disguise::fragment("a piece of a page"))
}

struct Reader<'a, 'b> {
    text: &'a str,
    elements: &'b mut Elements<'a>,
    scan: &'b mut Scan,
    attributes: OpenKeys,
    /// The start tag being read, and its name in lower case.
    tag: Option<Tag>,
    name: Vec<u8>,
    is_tag_broken: bool,
    /// Where the content of the open script, style or title starts.
    raw_text: &'b mut Option<usize>,
    /// Where the last whole token ended.
    settled: usize,
}

fn read<'a>(text: &'a str, mut elements: Elements<'a>) -> Scan {
    let mut scan = Scan::default();
    let mut raw_text = None;
    let reader = Reader {
        text,
        elements: &mut elements,
        scan: &mut scan,
        attributes: OpenKeys::default(),
        tag: None,
        name: Vec::new(),
        is_tag_broken: false,
        raw_text: &mut raw_text,
        settled: 0,
    };
    let mut tokenizer = Tokenizer::new_with_emitter(text, CallbackEmitter::new(reader));
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
    drop(tokenizer);
    // All that follows a script with no end tag was taken for its text.
    if let Some(start) = raw_text {
        elements.abandon_innermost(&mut scan);
        scan.stopped = scan.stopped.or((!scan.is_clean()).then_some(start));
    }
    elements.finish(&mut scan);
    scan
}

impl Callback<State, usize> for Reader<'_, '_> {
    fn handle_event(&mut self, event: CallbackEvent<'_>, span: Span<usize>) -> Option<State> {
        let tag = |name: &[u8], opener: &str| Tag {
            name: fingerprint(name),
            range: span.start..span.start + opener.len() + name.len(),
        };
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut self.name);
                self.tag = Some(tag(name, "<"));
                self.is_tag_broken = false;
            }
            CallbackEvent::AttributeName { name } => self.attribute(name, span.start..span.end),
            CallbackEvent::CloseStartTag { self_closing } => {
                self.settled = span.end;
                let state = self.end_of_start_tag(self_closing);
                *self.raw_text = state.map(|_| span.end);
                return state;
            }
            CallbackEvent::EndTag { name } => {
                self.settled = span.end;
                *self.raw_text = None;
                self.attributes.close(0, |_| {});
                let tag = tag(name, "</");
                let may_stand_alone = is_void(name) || has_optional_start_tag(name);
                if !may_stand_alone || self.elements.is_open(tag.name) {
                    self.elements.end(tag, self.scan);
                }
            }
            CallbackEvent::Comment { .. } | CallbackEvent::Doctype { .. } => self.settled = span.end,
            CallbackEvent::Error(Error::EofInComment) => self.cut_off("<!--", "`<!--` is never closed"),
            CallbackEvent::Error(Error::EofInTag) => {
                self.cut_off("<", "this tag, or a quote in it, is never closed");
            }
            _ => {}
        }
        None
    }
}

impl Reader<'_, '_> {
    /// A lost `>` or quote shows as an attribute whose name holds one of its neighbours.
    fn attribute(&mut self, name: &[u8], range: Range<usize>) {
        self.attributes.push(fingerprint(name), range.clone());
        let message = match name.iter().find(|b| b"<\"'".contains(b)) {
            _ if self.is_tag_broken => return,
            Some(b'<') => "this tag lacks its `>`",
            Some(_) => "a quote in this tag has no partner",
            None => return,
        };
        self.is_tag_broken = true;
        let tag = self.tag.as_ref().map_or(range.clone(), |tag| tag.range.clone());
        self.scan.unread.push(tag.start..range.end);
        self.scan.report(Problem::syntax(tag, message));
    }

    fn end_of_start_tag(&mut self, self_closing: bool) -> Option<State> {
        self.attributes.close(0, |range| {
            if let Some(name) = self.text.get(range.clone()).filter(|_| !self.is_tag_broken) {
                self.scan.report(Problem::duplicate_attribute(range, name));
            }
        });
        self.is_tag_broken = false;
        // `<x/>` closes itself in SVG and in component frameworks.
        let tag = self.tag.take()?;
        if self_closing {
            if self.name == b"script" && !self.is_in_xml() {
                self.scan.report(Problem::syntax(tag.range, "`/>` does not close a script; write `></script>`"));
            }
            return None;
        }
        if !is_void(&self.name) {
            self.elements.start(tag, !has_optional_end_tag(&self.name));
        }
        content_state(&self.name)
    }

    fn is_in_xml(&mut self) -> bool {
        let head = &self.text[..self.text.floor_char_boundary(HEAD_BYTES)];
        self.elements.is_open(fingerprint(&b"svg"[..])) || head.contains("<?xml") || head.contains("xmlns")
    }

    fn cut_off(&mut self, opener: &str, message: &str) {
        let end = lines::past(self.text, self.settled, opener).unwrap_or(self.text.len());
        self.scan.stop(Problem::syntax(end.saturating_sub(opener.len())..end, message));
    }
}
