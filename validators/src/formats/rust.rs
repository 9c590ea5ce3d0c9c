//! Rust, through `syn`.
//!
//! Invariant: the spellings of the 2015 edition pass too. The inside of a macro call need only
//! balance its brackets.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use syn::parse::{ParseStream, Parser};

use crate::brackets::Lexicon;
use crate::disguise::Disguise;
use crate::recover::{self, Attempt, Patches, Stop};
use crate::registry::{Language, Templating};
use crate::{Problem, lines};

pub(super) static RUST: Language = Language {
    extensions: &["rs"],
    interpreters: &["rust-script"],
    stack_per_token: 8192,
    max_bytes: 16 << 20,
    // A function that has lost its head looks the same, so no edit may turn a file into this.
    disguise: |_, text| {
        let first_code = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with("//"))?;
        (first_code.starts_with('{') && !first_code.starts_with("{{") && text.trim_end().ends_with('}'))
            .then(|| Disguise::fragment("a block for `include!`"))
    },
    templating: Templating::Rare,
    ..Language::new("rust", |source| recover::scan(source, &PATCHES, parse))
};

static PATCHES: Patches = Patches {
    lexicon: &Lexicon {
        line_comment: "//",
        has_block_comments: true,
        long_quotes: &["\""],
        short_quotes: b"'",
        has_char_literals: true,
    },
    insertions: &[";", ",", " x", ":", ">"],
    stand_ins: |_| {
        &[
            "",
            "x!{}",
            "{",
            "fn x(){",
            "fn x(",
            "impl X{",
            "struct X{",
            "enum X{",
            "match x{",
            "X{",
            "_=>{",
            "_=>x,",
            "x(",
            ".x(",
            "}",
            "}else{",
            "){",
        ]
    },
    cost: 8,
};

fn parse(text: &str) -> Attempt {
    let preamble = preamble_length(text);
    let stop = first_error(&text[preamble..]).map(|mut stop| {
        stop.reached += preamble;
        stop.problem.range = stop.problem.range.start + preamble..stop.problem.range.end + preamble;
        stop
    });
    // The lexer keeps a copy of every text in the thread until it is told that no span is in use.
    proc_macro2::extra::invalidate_current_thread_spans();
    stop.into()
}

/// The length of a shebang and of a script's `---` front matter.
fn preamble_length(text: &str) -> usize {
    let has_shebang = text.strip_prefix("#!").is_some_and(|rest| rest.starts_with('/') || rest.starts_with(" /"));
    let shebang = if has_shebang { lines::end(text, 0) } else { 0 };
    let body = text[shebang..].trim_start();
    let front_matter_end = || lines::past(text, text.len() - body.len(), "\n---");
    body.starts_with("---").then(front_matter_end).flatten().unwrap_or(shebang)
}

fn first_error(text: &str) -> Option<Stop> {
    let lex = || text.parse::<TokenStream>();
    let error = match lex() {
        Ok(tokens) => items.parse2(tokens).err()?,
        Err(error) => return Some(lexical_stop(text, error.span().byte_range().start)),
    };
    let is_included_expression = || {
        let tokens = lex().unwrap_or_default();
        let starts_as_data = match tokens.clone().into_iter().next() {
            Some(TokenTree::Punct(mark)) => mark.as_char() == '&',
            Some(TokenTree::Group(group)) => group.delimiter() != Delimiter::Brace,
            first => !matches!(first, Some(TokenTree::Ident(_))),
        };
        starts_as_data && syn::parse2::<syn::Expr>(tokens).is_ok()
    };
    let is_first_edition = || {
        let at = text.floor_char_boundary(error.span().byte_range().start);
        let line = &text[lines::content(text, at)];
        let has_later_keywords = text.contains("async fn") || text.contains(".await");
        let has_old_name = LATER_KEYWORDS.iter().any(|word| line.contains(word)) && !has_later_keywords;
        (has_old_name || line.contains("Fn"))
            && items.parse2(modernised(lex().unwrap_or_default(), has_old_name)).is_ok()
    };
    if is_included_expression() || is_first_edition() {
        return None;
    }
    let range = error.span().byte_range();
    // An error with no place is at the end of the text.
    let range = if range.end == 0 { text.len()..text.len() } else { range };
    let message = error.to_string();
    // A list of every token that could come next helps nobody.
    let message = if message.matches(", ").count() > 3 { "unexpected token" } else { &message };
    Some(Stop { pass: 1, ..Stop::at(Problem::from_parser(range, message)) })
}

/// A file, with each item dropped as soon as it is read.
fn items(input: ParseStream) -> syn::Result<()> {
    syn::Attribute::parse_inner(input)?;
    while !input.is_empty() {
        input.parse::<syn::Item>()?;
    }
    Ok(())
}

fn lexical_stop(text: &str, at: usize) -> Stop {
    let token = lines::token(text, at);
    let problem = |message| Problem::syntax(token.clone(), message);
    match text[token.start..].trim_start_matches(['b', 'c', 'r', '#']).as_bytes() {
        [b'(' | b'[' | b'{', ..] => {
            Stop { reached: text.len(), ..Stop::at(Problem::unclosed(token.clone(), &text[token.clone()])) }
        }
        [b')' | b']' | b'}', ..] => Stop::at(problem("this bracket closes nothing that is open")),
        [b'"' | b'\'', ..] => Stop::at(problem("literal is malformed or never closed")),
        [b'/', b'*', ..] => Stop::at(Problem::unclosed(token.start..token.start + 2, "/*")),
        _ => Stop::at(problem("invalid token")),
    }
}

/// Ordinary names in the 2015 edition.
const LATER_KEYWORDS: [&str; 3] = ["async", "try", "await"];

/// Puts `dyn` before a bare `Fn(…)` type, and if asked, renames what later became keywords.
fn modernised(tokens: TokenStream, renames: bool) -> TokenStream {
    let mut result: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let is_one_of = |word: &Ident, words: &[&str]| words.iter().any(|other| word == other);
        let starts_type = match result.last() {
            Some(TokenTree::Punct(mark)) => "=<&,".contains(mark.as_char()),
            Some(TokenTree::Ident(word)) => !is_one_of(word, &["dyn", "impl"]),
            _ => false,
        };
        match token {
            TokenTree::Ident(word) if renames && is_one_of(&word, &LATER_KEYWORDS) => {
                result.push(Ident::new("name", word.span()).into());
            }
            TokenTree::Ident(word) if starts_type && is_one_of(&word, &["Fn", "FnMut", "FnOnce"]) => {
                result.extend([Ident::new("dyn", word.span()).into(), word.into()]);
            }
            TokenTree::Group(group) => {
                result.push(Group::new(group.delimiter(), modernised(group.stream(), renames)).into());
            }
            other => result.push(other),
        }
    }
    result.into_iter().collect()
}
