//! The languages whose symbols are known: each is a grammar, a query and a row of [`LANGUAGES`].
//!
//! Invariant: no other module names a language or a node kind, and a query is compiled only when
//! a file of its language is first asked for a symbol.
//!
//! A query marks a symbol's `@name`, and its node as one of:
//!
//! - `@definition`, or `@namespace` if the variables in it are symbols too;
//! - `@variable`, a symbol at the top or in a namespace, or if its `@part` is `@callable`;
//! - `@implementation`, a block that adds to the type `@name`, perhaps for a `@trait`;
//! - `@element`, named `#id`, which is `@closed`, or ends with its start tag if that is `@void`.
//!
//! `@qualifier` tells two symbols of one name apart, and a `@companion` is defined by the same statement.
//! What may lead up to a definition is a
//! `@comment`, a `@doc` comment, a `@decorator` or an `@export` keyword; a `@notice` is a comment
//! about the whole file. Lines in a `@verbatim` node keep their indentation, unless it is `@prose`.

use std::sync::OnceLock;

use tree_sitter::Query;

/// What to put around a member of something for it to parse.
type Contexts = &'static [(&'static str, &'static str)];

const SCRIPT: Contexts = &[("class _ {\n", "\n}"), ("_ = {\n", "\n}"), ("interface _ {\n", "\n}")];
const RUST: Contexts = &[("struct A {\n", "\n}"), ("enum A {\n", "\n}")];

const RUN_ONS: &[u8] = b"([`+-/*";

const JAVASCRIPT: &str = concat!(include_str!("queries/ecmascript.scm"), include_str!("queries/javascript.scm"));
const TYPESCRIPT: &str = concat!(include_str!("queries/ecmascript.scm"), include_str!("queries/typescript.scm"));

#[rustfmt::skip]
static LANGUAGES: [Language; 6] = [
    row("typescript", || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), TYPESCRIPT, SCRIPT, RUN_ONS),
    row("tsx", || tree_sitter_typescript::LANGUAGE_TSX.into(), TYPESCRIPT, SCRIPT, RUN_ONS),
    row("javascript", || tree_sitter_javascript::LANGUAGE.into(), JAVASCRIPT, SCRIPT, RUN_ONS),
    row("python", || tree_sitter_python::LANGUAGE.into(), include_str!("queries/python.scm"), &[], b""),
    row("rust", || tree_sitter_rust::LANGUAGE.into(), include_str!("queries/rust.scm"), RUST, b""),
    row("html", || tree_sitter_html::LANGUAGE.into(), include_str!("queries/html.scm"), &[], b""),
];

pub struct Language {
    format: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    source: &'static str,
    query: OnceLock<Query>,
    pub contexts: Contexts,
    /// A line that starts with one of these continues a statement above it that has no `;`.
    pub run_ons: &'static [u8],
}

const fn row(
    format: &'static str,
    grammar: fn() -> tree_sitter::Language,
    source: &'static str,
    contexts: Contexts,
    run_ons: &'static [u8],
) -> Language {
    Language { format, grammar, source, query: OnceLock::new(), contexts, run_ons }
}

impl Language {
    pub fn named(format: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.format == format)
    }

    pub fn query(&self) -> &Query {
        self.query.get_or_init(|| Query::new(&(self.grammar)(), self.source).expect("a bundled query fits its grammar"))
    }
}
