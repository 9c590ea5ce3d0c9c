//! JavaScript and TypeScript, through `oxc`.
//!
//! Invariant: a file passes if it parses in any mode that its extension allows. Early errors, such
//! as a name declared twice, count; types are never checked.

mod rules;

use oxc_allocator::Allocator;
use oxc_diagnostics::{OxcDiagnostic, Severity};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;

use crate::brackets::Lexicon;
use crate::classify::{file_name, has_extension};
use crate::disguise::Disguise;
use crate::recover::{self, Attempt, Patches, Stop};
use crate::registry::{Language, Templating};
use crate::scan::{Scan, Source};
use crate::{Problem, Subject};

const fn language(name: &'static str, scan: fn(&Source) -> Scan) -> Language {
    Language {
        stack_per_token: 2048,
        max_bytes: 64 << 20,
        allows_any_encoding: true,
        disguise: as_xml,
        templating: Templating::Rare,
        ..Language::new(name, scan)
    }
}

pub(super) static TYPESCRIPT: Language = Language {
    extensions: &["ts", "mts", "cts"],
    interpreters: &["ts-node", "tsx", "deno", "bun"],
    ..language("typescript", |source| {
        let is_declaration = file_name(source.path).to_ascii_lowercase().contains(".d.");
        scan(source, SourceType::ts().with_typescript_definition(is_declaration))
    })
};

pub(super) static TSX: Language =
    Language { extensions: &["tsx"], ..language("tsx", |source| scan(source, SourceType::tsx())) };

pub(super) static JAVASCRIPT: Language = Language {
    extensions: &["js", "jsx", "mjs", "cjs"],
    interpreters: &["node", "nodejs", "zx"],
    disguise: |subject, text| as_flow(subject, text).or_else(|| as_preprocessed(text)),
    ..language("javascript", |source| scan(source, SourceType::jsx()))
};

static LEXICON: Lexicon = Lexicon {
    line_comment: "//",
    has_block_comments: true,
    long_quotes: &["`"],
    short_quotes: b"\"'",
    has_char_literals: false,
};

static PATCHES: Patches = Patches {
    lexicon: &LEXICON,
    insertions: &[",", ";", " _", ":", "{", "(", "[", ">", "=>"],
    stand_ins: |_| {
        &[
            "",
            "_",
            "{",
            "_(){",
            "_:{",
            "class _{",
            "_(_=>{",
            "_({",
            "_(",
            "_=[",
            "}",
            "})",
            "}else{",
            "_(async()=>{",
            "async _(){",
            "_=async()=>{",
            "<_",
            ">",
        ]
    },
    cost: 1,
};

/// Qt keeps translations in `.ts` files, and Tiled keeps tile sets in `.tsx` files.
fn as_xml(_: &Subject, text: &str) -> Option<Disguise> {
    let is_xml = ["<?xml", "<!DOCTYPE TS", "<TS ", "<TS>"].iter().any(|s| text.trim_start().starts_with(s));
    is_xml.then(|| Disguise::foreign("XML, not TypeScript"))
}

fn as_flow(subject: &Subject, text: &str) -> Option<Disguise> {
    let header = leading_comments(text);
    let is_flow = header.contains("@flow") || header.contains("@noflow") || subject.is_below(".flowconfig");
    is_flow.then(|| Disguise::superset("typed with Flow", &LEXICON))
}

/// QML, ExtendScript and the C preprocessor add lines of their own to JavaScript.
fn as_preprocessed(text: &str) -> Option<Disguise> {
    const DIRECTIVES: [&str; 8] =
        [".pragma library", ".import ", "#include ", "#target ", "#if ", "#ifdef ", "#ifndef ", "#define "];
    let has_directive = text.lines().any(|line| DIRECTIVES.iter().any(|directive| line.starts_with(directive)));
    has_directive.then(|| Disguise::fragment("JavaScript with preprocessor lines"))
}

/// What comes before the first code, a shebang and a `use` directive included.
fn leading_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    loop {
        let closer = match rest.as_bytes() {
            [b'/', b'*', ..] => "*/",
            [b'/', b'/', ..] | [b'#', b'!', ..] | [b'"' | b'\'', b'u', b's', b'e', ..] => "\n",
            _ => return &text[..text.len() - rest.len()],
        };
        rest = rest.split_once(closer).map_or("", |(_, after)| after.trim_start());
    }
}

fn scan(source: &Source, language: SourceType) -> Scan {
    let mode = if has_extension(source.path, &["mjs", "mts"]) {
        language.with_module(true)
    } else if has_extension(source.path, &["cjs"]) {
        language.with_commonjs(true)
    } else {
        language.with_unambiguous(true)
    };
    recover::scan(source, &PATCHES, |text| {
        let attempt = parse(text, mode);
        let has_failed = |attempt: &Attempt| attempt.stop.is_some() || !attempt.problems.is_empty();
        // Top-level `await` makes a module of a file with no import or export.
        let may_be_module = has_failed(&attempt) && mode.is_unambiguous() && text.contains("await");
        let as_module = may_be_module.then(|| parse(text, language.with_module(true)));
        as_module.filter(|attempt| !has_failed(attempt)).unwrap_or(attempt)
    })
}

fn parse(text: &str, mode: SourceType) -> Attempt {
    let allocator = Allocator::default();
    let options = ParseOptions { parse_regular_expression: true, allow_v8_intrinsics: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, text, mode).with_options(options).parse();
    if parsed.is_flow_language && text.contains("@flow") {
        // The pragma makes the parser report that in place of the real error.
        return parse(&text.replace("@flow", "_flow"), mode);
    }
    let kind = if parsed.panicked { mode } else { parsed.program.source_type };
    let counts = |diagnostic: &&OxcDiagnostic| !rules::is_excused(diagnostic, kind);
    // The error that the parser gave up at is its last, and has no excuse.
    let (passed, fatal) = parsed.diagnostics.split_at(parsed.diagnostics.len().saturating_sub(parsed.panicked.into()));
    let mut problems: Vec<Problem> = passed.iter().filter(counts).chain(fatal).filter_map(describe).collect();
    // The lexer skips the rest of the text after these, whether or not the parser gives up.
    let is_lexical = |p: &Problem| ["unterminated", "invalid Character"].iter().any(|s| p.message.starts_with(s));
    let lexical = problems.iter().position(is_lexical);
    if parsed.panicked || lexical.is_some() {
        problems.truncate(lexical.map_or(usize::MAX, |index| index + 1));
        let fatal = problems.pop().unwrap_or_else(|| Problem::syntax(0..0, "unexpected token"));
        return Attempt { problems, stop: Some(Stop::at(fatal)) };
    }
    // A declaration file never runs, so only the type checker cares what its names mean.
    if !kind.is_typescript_definition() {
        // `oxc` holds only JavaScript to the rules of modules.
        let may_nest = kind.is_typescript() && rules::may_nest_declarations(&parsed.program);
        let builder = SemanticBuilder::new().with_check_syntax_error(true).with_build_nodes(may_nest);
        let built = builder.build(&parsed.program);
        problems.extend(built.diagnostics.iter().filter(counts).filter_map(describe));
        if may_nest {
            problems.extend(rules::nested_declarations(built.semantic.nodes()));
        }
        if kind.is_typescript() && kind.is_module() {
            problems.extend(rules::repeated_definitions(&parsed.program));
        }
    }
    Attempt { problems, stop: None }
}

fn describe(diagnostic: &OxcDiagnostic) -> Option<Problem> {
    // Of the places that a diagnostic points to, the last is where the text stopped making sense.
    let label = diagnostic.labels.iter().max_by_key(|label| label.offset());
    let range = label.map_or(0..0, |label| label.span().start as usize..label.span().end as usize);
    let is_unfinished = diagnostic.message.starts_with("Expected a semicolon");
    let message = if is_unfinished { "expected the end of the statement" } else { &diagnostic.message };
    (diagnostic.severity == Severity::Error).then(|| Problem::from_parser(range, message))
}
