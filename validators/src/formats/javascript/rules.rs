//! Draws the line between syntax and type checking where `oxc` draws it elsewhere.
//!
//! Invariant: what stops the compiled code from loading is an error, and what only `tsc` minds is
//! not.

use oxc_ast::AstKind;
use oxc_ast::ast::{Declaration, ExportDefaultDeclarationKind, Function, Program, Statement};
use oxc_diagnostics::OxcDiagnostic;
use oxc_semantic::AstNodes;
use oxc_span::{GetSpan, SourceType, Span};
use rustc_hash::FxHashSet;

use crate::Problem;
use crate::problem::quote;

/// Whether `diagnostic`, which the parser read past, is no fault in a file of this kind.
pub(super) fn is_excused(diagnostic: &OxcDiagnostic, kind: SourceType) -> bool {
    match diagnostic.code.number.as_ref().and_then(|number| number.parse().ok()) {
        // Node wraps a CommonJS file in a function, so it may `return`.
        Some(1108) => !kind.is_module() && !kind.is_typescript(),
        // Published declarations break the rules of ambient contexts, which `skipLibCheck` waives.
        Some(1036 | 1038..=1040) => kind.is_typescript_definition(),
        // Early errors of JavaScript itself that have a number of the type checker's.
        Some(2337 | 2528 | 2566 | 2804) => false,
        Some(1016 | 1257 | 1265 | 1266 | 2000..=2999) => kind.is_typescript(),
        _ => false,
    }
}

/// Whether a line inside a function or a block starts like an import or an export. This spares
/// most files the table of nodes that [`nested_declarations`] needs.
pub(super) fn may_nest_declarations(program: &Program) -> bool {
    let text = program.source_text;
    let starts_line = |at: usize| text[..at].trim_end_matches([' ', '\t']).ends_with('\n');
    let is_nested = |at: usize| {
        let before = program.body.partition_point(|statement| (statement.span().start as usize) < at);
        program.body[..before].last().is_some_and(|statement| at < statement.span().end as usize)
    };
    let mut keywords =
        ["import ", "export "].into_iter().flat_map(|word| memchr::memmem::find_iter(text.as_bytes(), word));
    keywords.any(|at| starts_line(at) && is_nested(at))
}

/// Imports and exports that are in neither the file's top level nor a namespace.
pub(super) fn nested_declarations(nodes: &AstNodes) -> Vec<Problem> {
    let declarations = nodes.iter().filter(|node| node.kind().is_module_declaration());
    declarations
        .filter(|node| !matches!(nodes.parent_kind(node.id()), AstKind::Program(_) | AstKind::TSModuleBlock(_)))
        .map(|node| {
            let start = node.kind().span().start as usize;
            Problem::syntax(start..start + "import".len(), "imports and exports belong at the top level")
        })
        .collect()
}

/// Second bodies of a module's functions and second default exports, which `oxc` takes for overloads.
pub(super) fn repeated_definitions(program: &Program) -> Vec<Problem> {
    let mut seen = FxHashSet::default();
    let repeated = program.body.iter().filter_map(definition).filter(|(name, _)| !seen.insert(*name));
    repeated
        .map(|(name, span)| {
            Problem::syntax(span.start as usize..span.end as usize, format!("{} is defined twice", quote(name)))
        })
        .collect()
}

fn definition<'a>(statement: &'a Statement) -> Option<(&'a str, Span)> {
    let implemented =
        |function: &'a Function| function.body.as_ref().and(function.id.as_ref()).map(|id| (id.name.as_str(), id.span));
    match statement {
        Statement::FunctionDeclaration(function) => implemented(function),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::FunctionDeclaration(function) => implemented(function),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => None,
            ExportDefaultDeclarationKind::FunctionDeclaration(function) if function.body.is_none() => None,
            _ => Some(("export default", Span::sized(export.span.start, 6))),
        },
        _ => None,
    }
}
