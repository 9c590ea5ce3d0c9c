//! Finds Python that parses but does not compile.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Arguments, Expr, ExprDictComp, ExprListComp, ExprSetComp, Identifier, Parameters, Stmt, StmtFunctionDef,
};
use ruff_text_size::{Ranged, TextRange};

use super::context::Context;
use super::scope;
use crate::Problem;
use crate::keys::{OpenKeys, fingerprint};
use crate::problem::quote;

pub(super) fn problems(text: &str, module: &[Stmt]) -> Vec<Problem> {
    let is_docstring = |statement: &Stmt| statement.as_expr_stmt().is_some_and(|s| s.value.is_string_literal_expr());
    let code = &module[usize::from(module.first().is_some_and(is_docstring))..];
    let mut rules = CompilerRules::default();
    rules.visit_body(&code[code.iter().take_while(|statement| is_future_import(statement)).count()..]);
    let twice = |range: std::ops::Range<usize>| {
        Problem::syntax(range.clone(), format!("{} is given twice", quote(&text[range])))
    };
    rules.problems.into_iter().chain(rules.repeated.into_iter().map(twice)).collect()
}

fn is_future_import(statement: &Stmt) -> bool {
    let import = statement.as_import_from_stmt().filter(|import| import.level == 0);
    import.is_some_and(|import| import.module.as_deref() == Some("__future__"))
}

#[derive(Default)]
struct CompilerRules {
    context: Context,
    /// Whether the function that is being read has a `global` or a `nonlocal`.
    has_declaration: bool,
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

    fn visit_function(&mut self, function: &StmtFunctionDef) {
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        self.visit_parameters(&function.parameters);
        let outer = std::mem::take(&mut self.has_declaration);
        self.within(self.context.function(function.is_async), |rules| rules.visit_body(&function.body));
        if std::mem::replace(&mut self.has_declaration, outer) {
            self.problems.extend(scope::late_declarations(function));
        }
    }

    fn visit_loop(&mut self, header: &Expr, body: &[Stmt], otherwise: &[Stmt]) {
        self.visit_expr(header);
        self.within(self.context.looping(), |rules| rules.visit_body(body));
        self.visit_body(otherwise);
    }
}

impl<'a> Visitor<'a> for CompilerRules {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let Context { in_function, depth, in_loop, forbids_await } = self.context;
        match statement {
            Stmt::FunctionDef(function) => return self.visit_function(function),
            Stmt::ClassDef(class) => return self.within(self.context.class(), |rules| rules.visit_body(&class.body)),
            Stmt::For(node) => {
                self.require(!(node.is_async && forbids_await), node.range(), "async for", "an async function");
                return self.visit_loop(&node.iter, &node.body, &node.orelse);
            }
            Stmt::With(node) => {
                self.require(!(node.is_async && forbids_await), node.range(), "async with", "an async function");
            }
            Stmt::Nonlocal(node) => {
                self.require(depth > 1, node.range(), "nonlocal", "an inner function");
                self.has_declaration = true;
            }
            Stmt::Global(_) => self.has_declaration = true,
            Stmt::Match(node) => {
                let earlier = node.cases.iter().rev().skip(1);
                for case in earlier.filter(|case| case.guard.is_none() && case.pattern.is_irrefutable()) {
                    self.report(case.range(), "case", "a `case` that matches everything must be the last");
                }
            }
            Stmt::ImportFrom(node) if is_future_import(statement) => {
                self.report(node.range(), "from", "`from __future__` must come before all other code");
            }
            Stmt::ImportFrom(node) if depth > 0 && node.names.iter().any(|alias| &alias.name == "*") => {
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
            Expr::ListComp(ExprListComp { generators, .. })
            | Expr::SetComp(ExprSetComp { generators, .. })
            | Expr::DictComp(ExprDictComp { generators, .. }) => {
                for clause in generators.iter().filter(|clause| clause.is_async) {
                    self.require(!forbids_await, clause.range(), "async for", "an async function");
                }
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
