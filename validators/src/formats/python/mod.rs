//! Python 3, through Ruff's parser.
//!
//! Invariant: the syntax of every Python 3 release passes. So that a wrong indent cannot slip by,
//! statements that the compiler allows only in a function or a loop are held to that too.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Arguments, Expr, Identifier, Parameters, Stmt};
use ruff_python_parser::{Mode, ParseOptions, parse_unchecked};
use ruff_text_size::{Ranged, TextRange};

use crate::brackets::Lexicon;
use crate::disguise::Disguise;
use crate::keys::{OpenKeys, fingerprint};
use crate::problem::quote;
use crate::recover::{self, Attempt, Patches, Stop};
use crate::registry::{Language, Templating};
use crate::{Problem, Subject};

pub(super) static PYTHON: Language = Language {
    extensions: &["py", "pyi", "pyw", "wsgi"],
    file_names: &["SConstruct", "SConscript", "wscript"],
    interpreters: &["python", "pypy", "pythonw"],
    // The parser grows its own stack; this is for walking and dropping the tree.
    stack_per_token: 384,
    max_bytes: 64 << 20,
    allows_other_encoding: declares_other_encoding,
    disguise,
    templating: Templating::Rare,
    ..Language::new("python", |source| recover::scan(source, &PATCHES, parse))
};

static LEXICON: Lexicon = Lexicon {
    line_comment: "#",
    has_block_comments: false,
    long_quotes: &["\"\"\"", "'''"],
    short_quotes: b"\"'",
    has_char_literals: false,
};

static PATCHES: Patches = Patches {
    lexicon: &LEXICON,
    insertions: &[",", ":", " _", "(", "["],
    stand_ins: |_| &["_", "", "def _():", "async def _():", "if _:", "while _:", "_(", "except _:", "_={", "_=[", "):"],
    cost: 2,
};

fn declares_other_encoding(bytes: &[u8]) -> bool {
    bytes.split(|&b| b == b'\n').take(2).any(|line| {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        let declares = line.contains("coding:") || line.contains("coding=");
        line.trim_start().starts_with('#') && declares && !line.replace(['-', '_'], "").contains("utf8")
    })
}

fn disguise(_: &Subject, text: &str) -> Option<Disguise> {
    let shebang = text.lines().next().filter(|line| line.starts_with("#!"))?;
    shebang.contains("python2").then(|| Disguise::superset("Python 2", &LEXICON))
}

fn parse(text: &str) -> Attempt {
    let attempt = parse_as(text, Mode::Module);
    // A notebook kept as a script may hold `%magic` and `!shell` lines.
    let has_cells = || ["# %%", "#%%", "# In[", "# Databricks notebook"].iter().any(|mark| text.contains(mark));
    if attempt.stop.is_some() && has_cells() { parse_as(text, Mode::Ipython) } else { attempt }
}

fn parse_as(text: &str, mode: Mode) -> Attempt {
    let parsed = parse_unchecked(text, ParseOptions::from(mode));
    // What the parser says after its first error is mostly an echo of it.
    if let Some(error) = parsed.errors().iter().min_by_key(|error| error.location.start()) {
        let problem = Problem::from_parser(error.location.into(), &error.error.to_string());
        return Some(Stop::at(problem)).into();
    }
    let mut rules = CompilerRules::default();
    if let Some(module) = parsed.syntax().as_module() {
        let is_docstring =
            |statement: &Stmt| statement.as_expr_stmt().is_some_and(|s| s.value.is_string_literal_expr());
        let code = &module.body[usize::from(module.body.first().is_some_and(is_docstring))..];
        rules.visit_body(&code[code.iter().take_while(|statement| is_future_import(statement)).count()..]);
    }
    let mut problems = rules.problems;
    problems.extend(
        rules
            .repeated
            .into_iter()
            .map(|range| Problem::syntax(range.clone(), format!("{} is given twice", quote(&text[range])))),
    );
    Attempt { problems, stop: None }
}

fn is_future_import(statement: &Stmt) -> bool {
    let import = statement.as_import_from_stmt().filter(|import| import.level == 0);
    import.is_some_and(|import| import.module.as_deref() == Some("__future__"))
}

#[derive(Clone, Copy, Default)]
struct Context {
    in_class: bool,
    in_function: bool,
    in_loop: bool,
    /// Top-level `await` is left alone, since notebooks and some runtimes allow it.
    forbids_await: bool,
}

/// Finds what parses but does not compile.
#[derive(Default)]
struct CompilerRules {
    context: Context,
    names: OpenKeys,
    repeated: Vec<std::ops::Range<usize>>,
    problems: Vec<Problem>,
}

impl CompilerRules {
    fn within(&mut self, context: Context, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context, context);
        visit(self);
        self.context = outer;
    }

    fn require(&mut self, holds: bool, node: TextRange, keyword: &str, place: &str) {
        if !holds {
            self.report(node, keyword, format!("`{keyword}` outside {place}"));
        }
    }

    fn report(&mut self, node: TextRange, keyword: &str, message: impl Into<String>) {
        let start = usize::from(node.start());
        self.problems.push(Problem::syntax(start..start + keyword.len(), message.into()));
    }

    fn require_distinct<'a>(&mut self, names: impl Iterator<Item = &'a Identifier>) {
        names.for_each(|name| self.names.push(fingerprint(name.as_str()), name.range().into()));
        self.names.close(0, |range| self.repeated.push(range));
    }

    fn visit_loop(&mut self, header: &Expr, body: &[Stmt], otherwise: &[Stmt]) {
        self.visit_expr(header);
        self.within(Context { in_loop: true, ..self.context }, |rules| rules.visit_body(body));
        self.visit_body(otherwise);
    }
}

impl<'a> Visitor<'a> for CompilerRules {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let Context { in_class, in_function, in_loop, forbids_await } = self.context;
        match statement {
            Stmt::FunctionDef(function) => {
                function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&function.parameters);
                let context = Context { in_function: true, forbids_await: !function.is_async, ..Context::default() };
                return self.within(context, |rules| rules.visit_body(&function.body));
            }
            Stmt::ClassDef(class) => {
                return self
                    .within(Context { in_class: true, ..Context::default() }, |rules| rules.visit_body(&class.body));
            }
            Stmt::For(node) => {
                self.require(!(node.is_async && forbids_await), node.range(), "async for", "an async function");
                return self.visit_loop(&node.iter, &node.body, &node.orelse);
            }
            Stmt::With(node) => {
                self.require(!(node.is_async && forbids_await), node.range(), "async with", "an async function");
            }
            Stmt::Nonlocal(node) => self.require(in_function || in_class, node.range(), "nonlocal", "a function"),
            Stmt::ImportFrom(node) if is_future_import(statement) => {
                self.report(node.range(), "from", "`from __future__` must come before all other code");
            }
            Stmt::ImportFrom(node)
                if (in_function || in_class) && node.names.iter().any(|alias| &alias.name == "*") =>
            {
                self.report(node.range(), "from", "`import *` belongs at the top level");
            }
            Stmt::Try(node) => {
                let earlier = node.handlers.iter().rev().skip(1).filter_map(|handler| handler.as_except_handler());
                for bare in earlier.filter(|handler| handler.type_.is_none()) {
                    self.report(bare.range(), "except", "a bare `except:` must be the last");
                }
            }
            Stmt::While(node) => return self.visit_loop(&node.test, &node.body, &node.orelse),
            Stmt::Return(node) => self.require(in_function, node.range(), "return", "a function"),
            Stmt::Break(node) => self.require(in_loop, node.range(), "break", "a loop"),
            Stmt::Continue(node) => self.require(in_loop, node.range(), "continue", "a loop"),
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let Context { in_function, forbids_await, .. } = self.context;
        match expression {
            Expr::Name(_) | Expr::StringLiteral(_) => return,
            // Each is a function of its own, and a generator expression may be asynchronous.
            Expr::Lambda(_) | Expr::Generator(_) => {
                let context = Context { in_function: true, ..Context::default() };
                return self.within(context, |rules| visitor::walk_expr(rules, expression));
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.require(in_function, expression.range(), "yield", "a function");
            }
            Expr::Await(node) => self.require(!forbids_await, node.range(), "await", "an async function"),
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }

    fn visit_parameters(&mut self, parameters: &'a Parameters) {
        self.require_distinct(parameters.iter().map(|parameter| parameter.name()));
        visitor::walk_parameters(self, parameters);
    }

    fn visit_arguments(&mut self, arguments: &'a Arguments) {
        if arguments.keywords.len() > 1 {
            self.require_distinct(arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()));
        }
        visitor::walk_arguments(self, arguments);
    }
}
