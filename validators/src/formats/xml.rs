//! XML: whether a document is well formed.
//!
//! Invariant: one pass with no tree, which reads on after an error. No entity is expanded and no
//! external definition is fetched.

use std::ops::Range;

use crate::classify::{has_extension, is_named};
use crate::disguise::Disguise;
use crate::elements::{self, Elements, Tag};
use crate::keys::{OpenKeys, fingerprint};
use crate::problem::quote;
use crate::registry::Language;
use crate::scan::{Scan, Source};
use crate::stack::MAX_NESTING;
use crate::{Problem, Subject, lines};

#[rustfmt::skip]
pub(super) static XML: Language = Language {
    extensions: &[
        "xml", "svg", "xsd", "xsl", "xslt", "xhtml", "wsdl", "rss", "atom", "csproj", "fsproj",
        "vbproj", "vcxproj", "props", "targets", "slnx", "nuspec", "resx", "xaml", "axaml", "xlf",
        "xliff", "storyboard", "xib", "iml", "gpx", "kml", "wxs", "plist",
    ],
    file_names: &[
        "App.config", "Web.config", "Web.*.config", "NuGet.config", "packages.config", ".classpath",
        ".project", ".cproject", "*.xml.dist",
    ],
    declares_other_encoding,
    disguise,
    parses_conflict_markers: true,
    ..Language::new("xml", scan)
};

fn scan(source: &Source) -> Scan {
    let text = source.text;
    elements::scan_with(text, |elements| {
        let (scan, attributes) = Default::default();
        Reader { text, at: 0, elements, scan, attributes, has_root: false, doctype: None }.read()
    })
}

fn declares_other_encoding(bytes: &[u8]) -> bool {
    let head = bytes.iter().take(200).take_while(|&&b| b != b'>');
    let declaration: String = head.map(|&b| char::from(b.to_ascii_lowercase())).collect();
    declaration.starts_with("<?xml") && declaration.contains("encoding") && !declaration.contains("utf")
}

fn disguise(subject: &Subject, text: &str) -> Option<Disguise> {
    let is_markup = text.contains("</") || text.contains("/>") || text.trim_start().starts_with('<');
    let is_shared_name =
        has_extension(subject.path, &["props", "targets"]) || is_named(subject.path, &[".project", "App.config"]);
    if has_extension(subject.path, &["plist"]) && text.trim_start().starts_with(['{', '(', '/', '"']) {
        Some(Disguise::foreign("an OpenStep property list"))
    } else {
        (is_shared_name && !is_markup).then(|| Disguise::foreign("not XML"))
    }
}

fn is_name_start(b: u8) -> bool {
    b.is_ascii_alphabetic() || b == b'_' || b == b':' || b >= 0x80
}

fn is_space(b: &u8) -> bool {
    matches!(b, b' ' | b'\t' | b'\n' | b'\r')
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    elements: Elements<'a>,
    scan: Scan,
    attributes: OpenKeys,
    has_root: bool,
    doctype: Option<Doctype<'a>>,
}

/// The entities that a document may refer to.
enum Doctype<'a> {
    Declares(rustc_hash::FxHashSet<&'a str>),
    /// Any, since some are defined in another file.
    External,
}

impl<'a> Reader<'a> {
    fn read(mut self) -> Scan {
        while self.at < self.text.len() && self.scan.stopped.is_none() {
            match self.rest() {
                [b'<', b'/', ..] => self.end_tag(),
                [b'<', b'?', ..] => self.instruction(),
                [b'<', b'!', ..] => self.declaration(),
                [b'<', first, ..] if is_name_start(*first) => self.start_tag(),
                [b'<', ..] => {
                    self.fault(self.at..self.at + 1, "`<` must start a tag, or be written `&lt;`");
                    self.at += 1;
                }
                _ => self.character_data(),
            }
        }
        if !self.has_root && self.scan.is_clean() {
            self.fault(0..0, "expected a root element, but the file has none");
        }
        self.control_characters();
        self.elements.finish(&mut self.scan);
        self.scan
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn fault(&mut self, range: Range<usize>, message: &str) {
        self.scan.report(Problem::syntax(range, message));
    }

    fn skip_spaces(&mut self) -> bool {
        let spaces = self.rest().iter().take_while(|b| is_space(b)).count();
        self.at += spaces;
        spaces > 0
    }

    fn name_at(&self, at: usize) -> &'a str {
        let rest = &self.text.as_bytes()[at..];
        let is_part = |b: &&u8| is_name_start(**b) || b.is_ascii_digit() || matches!(b, b'-' | b'.');
        let is_name = rest.first().is_some_and(|&first| is_name_start(first));
        &self.text[at..at + if is_name { rest.iter().take_while(is_part).count() } else { 0 }]
    }

    fn tag(&mut self, opener: &str) -> Tag {
        let start = self.at;
        let name = self.name_at(start + opener.len());
        self.at += opener.len() + name.len();
        Tag { name: fingerprint(name), range: start..self.at }
    }

    /// Moves past `closer`, and gives what stands between it and `opener`.
    fn delimited(&mut self, opener: &str, closer: &str) -> Option<Range<usize>> {
        let inside = self.at + opener.len();
        let Some(end) = lines::past(self.text, inside, closer) else {
            self.scan.stop(Problem::unclosed(self.at..inside, opener));
            return None;
        };
        self.at = end;
        Some(inside..end - closer.len())
    }

    fn character_data(&mut self) {
        self.skip_spaces();
        let start = self.at;
        if self.rest().first().is_none_or(|&next| next == b'<') {
            return;
        }
        self.at += memchr::memchr(b'<', self.rest()).unwrap_or(self.rest().len());
        if self.elements.depth() == 0 {
            return self.fault(lines::token(self.text, start), "text outside the root element");
        }
        self.references(start..self.at);
        for end in memchr::memchr_iter(b'>', &self.text.as_bytes()[start..self.at]) {
            if self.text[start..start + end].ends_with("]]") {
                self.fault(start + end - 2..start + end + 1, "`]]>` outside a CDATA section");
            }
        }
    }

    fn references(&mut self, range: Range<usize>) {
        let content = &self.text[range.clone()];
        for ampersand in memchr::memchr_iter(b'&', content.as_bytes()) {
            let at = range.start + ampersand;
            let rest = &content[ampersand + 1..];
            let name = match rest.strip_prefix('#') {
                Some(digits) => &rest[..=digits.bytes().take_while(u8::is_ascii_alphanumeric).count()],
                None => self.name_at(at + 1),
            };
            if name.is_empty() || !self.text[at + 1 + name.len()..].starts_with(';') {
                self.fault(at..at + 1, "`&` must start a reference, or be written `&amp;`");
            } else if !self.is_defined(name) {
                let reference = at..at + name.len() + 2;
                self.fault(reference.clone(), &format!("{} is not defined", quote(&self.text[reference])));
            }
        }
    }

    fn is_defined(&self, name: &str) -> bool {
        let Some(number) = name.strip_prefix('#') else {
            return matches!(name, "lt" | "gt" | "amp" | "quot" | "apos")
                || self.doctype.as_ref().is_some_and(|doctype| match doctype {
                    Doctype::Declares(entities) => entities.contains(name),
                    Doctype::External => true,
                });
        };
        let code = number.strip_prefix('x').map_or(number.parse(), |hex| u32::from_str_radix(hex, 16));
        code.ok().and_then(char::from_u32).is_some_and(|c| c != '\0')
    }

    fn control_characters(&mut self) {
        let is_control = |b: u8| (b < 0x20) & (b != b'\t') & (b != b'\n') & (b != b'\r');
        for (index, chunk) in self.text.as_bytes().chunks(64).enumerate() {
            if chunk.iter().fold(false, |found, &b| found | is_control(b)) {
                for (offset, _) in chunk.iter().enumerate().filter(|(_, b)| is_control(**b)) {
                    let at = index * 64 + offset;
                    self.fault(at..at + 1, "control character");
                }
            }
        }
    }

    fn start_tag(&mut self) {
        let tag = self.tag("<");
        if self.elements.depth() == 0 && std::mem::replace(&mut self.has_root, true) {
            self.fault(tag.range.clone(), "a second root element");
        } else if self.elements.depth() >= MAX_NESTING {
            return self.scan.stop(Problem::too_deep(tag.range.start));
        }
        if let Err(problem) = self.attribute_list(&tag) {
            self.give_up_on_tag(problem);
        }
        self.attributes.close(0, |range| {
            self.scan.report(Problem::duplicate_attribute(range.clone(), &self.text[range]));
        });
        if !self.text[..self.at].trim_end().trim_end_matches('>').ends_with('/') {
            self.elements.start(tag, true);
        }
    }

    /// Reads up to and including the end of a start tag.
    fn attribute_list(&mut self, tag: &Tag) -> Result<(), Problem> {
        loop {
            let is_separated = self.skip_spaces();
            let name = self.at..self.at + self.name_at(self.at).len();
            match self.rest() {
                [b'>', ..] | [b'/', b'>', ..] => {
                    self.at += if self.rest()[0] == b'/' { 2 } else { 1 };
                    return Ok(());
                }
                [] | [b'<', ..] => {
                    return Err(Problem::syntax(tag.range.clone(), "this tag lacks its `>`"));
                }
                _ if name.is_empty() || !is_separated => {
                    let found = lines::token(self.text, self.at);
                    return Err(Problem::syntax(found, "expected a space and an attribute, or `>`"));
                }
                _ => self.attribute(name)?,
            }
        }
    }

    fn attribute(&mut self, name: Range<usize>) -> Result<(), Problem> {
        self.at = name.end;
        self.skip_spaces();
        let has_equals = self.rest().starts_with(b"=");
        self.at += usize::from(has_equals);
        self.skip_spaces();
        let (true, [quote @ (b'"' | b'\''), value @ ..]) = (has_equals, self.rest()) else {
            return Err(Problem::syntax(name, "an attribute needs `=` and a value in quotes"));
        };
        let Some(length) = memchr::memchr2(*quote, b'<', value).filter(|&end| value[end] == *quote) else {
            return Err(Problem::syntax(self.at..self.at + 1, "this value lacks its closing quote, or holds a `<`"));
        };
        self.attributes.push(fingerprint(&self.text[name.clone()]), name);
        self.references(self.at + 1..self.at + 1 + length);
        self.at += length + 2;
        Ok(())
    }

    /// Moves past the tag's `>`, or to the next tag if that comes first.
    fn give_up_on_tag(&mut self, problem: Problem) {
        let rest = self.rest();
        let length = memchr::memchr2(b'<', b'>', rest).map_or(rest.len(), |at| at + usize::from(rest[at] == b'>'));
        self.scan.unread.push(self.at..self.at + length);
        self.at += length;
        self.scan.report(problem);
    }

    fn end_tag(&mut self) {
        let tag = self.tag("</");
        self.skip_spaces();
        if self.rest().starts_with(b">") {
            self.at += 1;
        } else {
            self.give_up_on_tag(Problem::syntax(tag.range.clone(), "this tag lacks its `>`"));
        }
        self.elements.end(tag, &mut self.scan);
    }

    fn instruction(&mut self) {
        let start = self.at;
        let target = self.name_at(start + 2);
        let Some(inside) = self.delimited("<?", "?>") else { return };
        let opener = start..start + 2 + target.len();
        if target.is_empty() {
            self.fault(opener, "expected a name after `<?`");
        } else if target.eq_ignore_ascii_case("xml") && start > 0 {
            self.fault(opener, "the XML declaration must come first in the file");
        } else if target == "xml" && !is_declaration(&self.text[inside.start + 3..inside.end]) {
            self.fault(opener, "malformed XML declaration");
        }
    }

    fn declaration(&mut self) {
        let start = self.at;
        if self.rest().starts_with(b"<!--") {
            let Some(inside) = self.delimited("<!--", "-->") else { return };
            if let Some(end) = lines::past(&self.text[..=inside.end], inside.start, "--") {
                self.fault(end - 2..end, "`--` inside a comment");
            }
        } else if self.rest().starts_with(b"<![CDATA[") && self.elements.depth() > 0 {
            self.delimited("<![CDATA[", "]]>");
        } else if self.rest().starts_with(b"<!DOCTYPE") && !self.has_root && self.doctype.is_none() {
            self.doctype();
        } else {
            self.at += 2;
            self.give_up_on_tag(Problem::syntax(start..self.at, "unexpected `<!`"));
        }
    }

    fn doctype(&mut self) {
        let start = self.at;
        let mut entities = rustc_hash::FxHashSet::default();
        let (mut depth, mut is_external) = (0, false);
        while self.scan.stopped.is_none() {
            match self.rest() {
                [] => self.scan.stop(Problem::unclosed(start..start + 9, "<!DOCTYPE")),
                [b'<', b'!', b'-', b'-', ..] => drop(self.delimited("<!--", "-->")),
                [b'<', b'?', ..] => drop(self.delimited("<?", "?>")),
                [quote @ (b'"' | b'\''), ..] => {
                    is_external |= depth == 1;
                    let quote = if *quote == b'"' { "\"" } else { "'" };
                    self.delimited(quote, quote);
                }
                rest if rest.starts_with(b"<!ENTITY") => {
                    depth += 1;
                    self.at += "<!ENTITY".len();
                    self.skip_spaces();
                    entities.insert(self.name_at(self.at));
                }
                [byte, ..] => {
                    self.at += 1;
                    is_external |= *byte == b'%';
                    depth += i32::from(*byte == b'<') - i32::from(*byte == b'>');
                    if depth == 0 {
                        break;
                    }
                }
            }
        }
        self.doctype = Some(if is_external { Doctype::External } else { Doctype::Declares(entities) });
    }
}

/// Whether `settings` is a version, then perhaps an encoding and a standalone flag.
fn is_declaration(settings: &str) -> bool {
    let mut rest = settings;
    for name in ["version", "encoding", "standalone"] {
        let after_value = || {
            let value = rest.trim_start().strip_prefix(name)?.trim_start().strip_prefix('=')?.trim_start();
            let quote = value.chars().next().filter(|c| "\"'".contains(*c))?;
            let (value, after) = value[1..].split_once(quote)?;
            value.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b)).then_some(after)
        };
        match after_value() {
            Some(after) => rest = after,
            None if name == "version" => return false,
            None => {}
        }
    }
    rest.trim().is_empty()
}
