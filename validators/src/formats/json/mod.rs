//! JSON, JSON with comments, JSON5 and JSON Lines.
//!
//! Invariant: one scanner reads all four, in one pass with no tree and no recursion.

mod lexer;
mod parser;

use crate::classify::is_named;
use crate::disguise::Disguise;
use crate::registry::Language;
use crate::scan::{Scan, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Strict,
    /// Comments, but no trailing commas.
    Comments,
    /// Comments and trailing commas.
    Jsonc,
    Json5,
    /// One strict value on each line.
    Lines,
}

impl Dialect {
    fn has_comments(self) -> bool {
        matches!(self, Self::Comments | Self::Jsonc | Self::Json5)
    }

    fn has_trailing_commas(self) -> bool {
        matches!(self, Self::Jsonc | Self::Json5)
    }
}

#[rustfmt::skip]
pub(super) static JSON: Language = Language {
    extensions: &[
        "json", "ipynb", "geojson", "topojson", "jsonld", "webmanifest", "har", "sarif", "avsc",
        "gltf", "tfstate", "mcmeta",
    ],
    file_names: &[
        "Pipfile.lock", "composer.lock", "flake.lock", "deno.lock", "MODULE.bazel.lock",
        "Package.resolved", ".all-contributorsrc", ".arcconfig", ".bowerrc", ".c8rc", ".nycrc",
        ".htmlhintrc", ".watchmanconfig", ".secrets.baseline", "package.json",
    ],
    fixes: |source| parser::fixes(source.text, Dialect::Strict),
    disguise: |subject, text| {
        // Data sets and logs often go by `.json`. Two records could be a paste gone wrong.
        let records = text.lines().filter(|line| line.starts_with(['{', '['])).take(3).count();
        let is_lines = records == 3
            && !is_named(subject.path, JSON.file_names)
            && parser::scan(text, Dialect::Lines).is_clean();
        is_lines.then(|| Disguise::foreign("JSON Lines"))
    },
    ..Language::new("json", |source| parser::scan(source.text, Dialect::Strict))
};

#[rustfmt::skip]
pub(super) static JSONC: Language = Language {
    extensions: &[
        "jsonc", "code-workspace", "code-snippets", "sublime-settings", "sublime-keymap",
        "sublime-project", "sublime-build", "sublime-commands", "sublime-menu", "sublime-theme",
    ],
    file_names: &[
        "tsconfig*.json", "*.tsconfig.json", "jsconfig*.json", ".vscode/*.json", ".zed/*.json",
        ".cursor/*.json", "*language-configuration.json", "devcontainer.json", ".devcontainer.json",
        "devcontainer-feature.json", "deno.json", "jsr.json", "dprint.json", ".dprint.json",
        "nx.json", "project.json", "typedoc.json", "tsdoc.json", ".swcrc", ".oxlintrc.json",
        ".oxfmtrc.json", ".hintrc", "appsettings*.json", "wrangler.json", "bun.lock",
        "renovate.json", ".renovaterc", ".renovaterc.json", "rush.json", "config/rush/*.json",
        "launchSettings.json", "global.json", "angular.json", ".markdownlint.json", "cspell.json",
        ".cspell.json", "pyrightconfig*.json", ".mocharc.json", "*-theme.json",
        ".devcontainer/*.json", ".codesandbox/tasks.json", "keybindings.json", "coc-settings.json",
        "bundleconfig.json", "libman.json", "omnisharp.json", "host.json", "local.settings.json",
        "ocelot*.json", "azuredeploy*.json", "firestore.indexes.json", "opencode.json",
        "database.rules.json", "zed/settings.json", "zed/keymap.json", "User/settings.json",
        ".eslintrc.json", "turbo.json", "tslint.json", "jest.config.json", ".jshintrc", ".jscsrc",
        ".ember-cli", ".gemini/settings.json", "tsconfig/*.json", "typescript-config/*.json",
    ],
    fixes: |source| parser::fixes(source.text, commented_dialect(source)),
    ..Language::new("jsonc", scan_commented)
};

#[rustfmt::skip]
pub(super) static JSON5: Language = Language {
    extensions: &["json5"],
    file_names: &[
        ".babelrc", ".babelrc.json", "babel.config.json", "api-extractor*.json",
        "api-documenter.json",
    ],
    fixes: |source| parser::fixes(source.text, Dialect::Json5),
    ..Language::new("json5", |source| parser::scan(source.text, Dialect::Json5))
};

pub(super) static JSON_LINES: Language = Language {
    extensions: &["jsonl", "ndjson"],
    fixes: |source| parser::fixes(source.text, Dialect::Lines),
    ..Language::new("jsonl", |source| parser::scan(source.text, Dialect::Lines))
};

pub(super) fn scan_commented(source: &Source) -> Scan {
    parser::scan(source.text, commented_dialect(source))
}

fn commented_dialect(source: &Source) -> Dialect {
    // Their readers strip comments and then parse strict JSON.
    #[rustfmt::skip]
    const WITHOUT_TRAILING_COMMAS: &[&str] = &[
        ".eslintrc.json", "turbo.json", "tslint.json", "jest.config.json", ".jshintrc", ".jscsrc",
        ".ember-cli", ".gemini/settings.json",
    ];
    if is_named(source.path, WITHOUT_TRAILING_COMMAS) && !source.is_overridden {
        Dialect::Comments
    } else {
        Dialect::Jsonc
    }
}
