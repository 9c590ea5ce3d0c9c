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
//! - `@element`, named `#id`, which ends with its start tag if that is `@void`.
//!
//! `@qualifier` tells two symbols of one name apart. Lines in a `@verbatim` node keep their
//! indentation, unless the node is also `@prose`.

use std::sync::OnceLock;

use tree_sitter::Query;

/// How definitions are written in a family of languages.
pub struct Conventions {
    /// Node kinds that hold one definition with what leads up to it.
    pub wrappers: &'static [&'static str],
    pub comments: &'static [&'static str],
    pub decorators: &'static [&'static str],
    /// Keywords that stay in front of a definition.
    pub exports: &'static [&'static str],
    /// How doc comments open.
    pub doc_comments: &'static [&'static str],
    /// How comments open that are about the file, and not about what follows them.
    pub file_comments: &'static [&'static str],
    /// What a member has to be put in for it to parse.
    pub contexts: &'static [(&'static str, &'static str)],
}

const SCRIPT: Conventions = Conventions {
    wrappers: &["export_statement", "ambient_declaration", "expression_statement"],
    decorators: &["decorator"],
    exports: &["export", "default", "declare"],
    doc_comments: &["/**"],
    file_comments: &["///", "/*!"],
    contexts: &[("class _ {\n", "\n}"), ("_ = {\n", "\n}"), ("interface _ {\n", "\n}")],
    ..MARKUP
};

const PYTHON: Conventions = Conventions {
    wrappers: &["decorated_definition"],
    decorators: &["decorator"],
    file_comments: &["#!", "# -*-"],
    ..MARKUP
};

const RUST: Conventions = Conventions {
    comments: &["line_comment", "block_comment"],
    decorators: &["attribute_item"],
    doc_comments: &["///", "/**"],
    file_comments: &["//!", "/*!"],
    contexts: &[("struct A {\n", "\n}"), ("enum A {\n", "\n}")],
    ..MARKUP
};

const MARKUP: Conventions = Conventions {
    wrappers: &[],
    comments: &["comment"],
    decorators: &[],
    exports: &[],
    doc_comments: &[],
    file_comments: &[],
    contexts: &[],
};

const JAVASCRIPT: &str =
    concat!(include_str!("queries/ecmascript.scm"), include_str!("queries/javascript.scm"));
const TYPESCRIPT: &str =
    concat!(include_str!("queries/ecmascript.scm"), include_str!("queries/typescript.scm"));

#[rustfmt::skip]
static LANGUAGES: [Language; 6] = [
    row("typescript", || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), TYPESCRIPT, SCRIPT),
    row("tsx", || tree_sitter_typescript::LANGUAGE_TSX.into(), TYPESCRIPT, SCRIPT),
    row("javascript", || tree_sitter_javascript::LANGUAGE.into(), JAVASCRIPT, SCRIPT),
    row("python", || tree_sitter_python::LANGUAGE.into(), include_str!("queries/python.scm"), PYTHON),
    row("rust", || tree_sitter_rust::LANGUAGE.into(), include_str!("queries/rust.scm"), RUST),
    row("html", || tree_sitter_html::LANGUAGE.into(), include_str!("queries/html.scm"), MARKUP),
];

pub struct Language {
    format: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    source: &'static str,
    query: OnceLock<Query>,
    pub conventions: Conventions,
}

const fn row(
    format: &'static str,
    grammar: fn() -> tree_sitter::Language,
    source: &'static str,
    conventions: Conventions,
) -> Language {
    Language { format, grammar, source, query: OnceLock::new(), conventions }
}

impl Language {
    pub fn named(format: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.format == format)
    }

    pub fn query(&self) -> &Query {
        self.query.get_or_init(|| {
            Query::new(&(self.grammar)(), self.source).expect("a bundled query fits its grammar")
        })
    }
}
