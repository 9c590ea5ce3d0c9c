//! Finds the `global` and `nonlocal` statements that come after their function has used the name.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef, StmtGlobal, StmtNonlocal};
use rustc_hash::FxHashSet;

use crate::Problem;
use crate::problem::quote;

pub(super) fn late_declarations(function: &StmtFunctionDef) -> Vec<Problem> {
    let used = function.parameters.iter().map(|parameter| parameter.name().as_str()).collect();
    let mut scope = Scope { used, problems: Vec::new() };
    scope.visit_body(&function.body);
    scope.problems
}

/// Reads one function in order, and no scope within it.
struct Scope<'a> {
    used: FxHashSet<&'a str>,
    problems: Vec<Problem>,
}

impl<'a> Visitor<'a> for Scope<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Global(StmtGlobal { names, .. }) | Stmt::Nonlocal(StmtNonlocal { names, .. }) => {
                for name in names.iter().filter(|name| self.used.contains(name.as_str())) {
                    let message = format!("{} must be declared before the function uses it", quote(name));
                    self.problems.push(Problem::syntax(name.range.into(), message));
                }
            }
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) => self.used.extend([name.id.as_str()]),
            Expr::Lambda(_) | Expr::Generator(_) | Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => {}
            _ => visitor::walk_expr(self, expression),
        }
    }

    /// Later releases evaluate an annotation in a scope of its own.
    fn visit_annotation(&mut self, _: &'a Expr) {}
}
