//! `editgate.toml`.
//!
//! Invariant: a key, glob, format or dialect that is not understood is an error with its line,
//! since a setting that is silently ignored would leave a file unguarded.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use editgate_validators::{Format, SqlDialect};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use toml::Spanned;

use super::{Error, Policy, Result};
use crate::text::{self, Lines};

/// The name of the file in the root.
pub const CONFIG_FILE: &str = "editgate.toml";
const DEFAULT_CHECK_SECONDS: u64 = 120;

type Word = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    validation: Option<Policy>,
    exclude: Vec<Word>,
    allow: Option<Vec<Word>>,
    protect: Vec<Word>,
    check_timeout: Option<std::num::NonZeroU32>,
    types: BTreeMap<Word, Word>,
    sql: Sql,
    schemas: BTreeMap<Word, String>,
    checks: BTreeMap<String, Spanned<Vec<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sql {
    dialect: Option<Word>,
}

/// A mistake and where it is.
type Fault = (Range<usize>, String);

/// The settings of a root. Every path is from the root.
#[derive(Default)]
pub struct Config {
    validation: Option<Policy>,
    exclude: Globs<()>,
    allow: Option<Globs<()>>,
    protect: Globs<()>,
    types: Globs<Format>,
    schemas: Globs<String>,
    sql_dialect: Option<SqlDialect>,
    checks: BTreeMap<String, Vec<String>>,
    check_seconds: Option<u64>,
}

impl Config {
    /// Reads the bytes of `editgate.toml`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let unreadable = |cause: String| Error::Config(format!("{CONFIG_FILE}: {cause}"));
        let decoded = text::decode(bytes).map_err(|cause| unreadable(cause.to_string()))?;
        let content = &decoded.content;
        let config = str::from_utf8(content)
            .map_err(|error| (error.valid_up_to()..error.valid_up_to(), "not UTF-8; save the file as UTF-8".into()))
            .and_then(|text| {
                toml::from_str(text).map_err(|error| (error.span().unwrap_or(0..0), error.message().into()))
            })
            .and_then(Self::compile);
        config.map_err(|(span, message)| {
            Error::Config(format!("{CONFIG_FILE}:{}: {message}", Lines::new(content).number(span.start)))
        })
    }

    fn compile(written: Written) -> Result<Self, Fault> {
        let plain = |globs: Vec<Word>, any_case| Globs::new(globs.into_iter().map(|glob| (glob, ())), any_case);
        let mut types = Vec::new();
        for (glob, name) in written.types {
            types.push((glob, named("format", &name, Format::from_name, Format::all().map(Format::name))?));
        }
        let dialect =
            written.sql.dialect.map(|name| named("dialect", &name, SqlDialect::from_name, SqlDialect::names()));
        if let Some((name, argv)) = written.checks.iter().find(|(_, argv)| argv.get_ref().is_empty()) {
            return Err((argv.span(), format!("check `{name}` needs a program, such as [\"tsc\", \"--noEmit\"]")));
        }
        Ok(Self {
            validation: written.validation,
            exclude: plain(written.exclude, false)?,
            allow: written.allow.map(|globs| plain(globs, false)).transpose()?,
            // On a disk that ignores case, another spelling would be a way around it.
            protect: plain(written.protect, true)?,
            types: Globs::new(types.into_iter(), false)?,
            schemas: Globs::new(written.schemas.into_iter(), false)?,
            sql_dialect: dialect.transpose()?,
            checks: written.checks.into_iter().map(|(name, argv)| (name, argv.into_inner())).collect(),
            check_seconds: written.check_timeout.map(|seconds| seconds.get().into()),
        })
    }

    /// The policy for a request that asks for `requested`.
    pub fn policy(&self, requested: Option<Policy>) -> Policy {
        requested.max(self.validation).unwrap_or_default()
    }

    /// Whether `path` is never validated.
    pub fn excludes(&self, path: &str) -> bool {
        self.exclude.get(path).is_some()
    }

    pub(crate) fn protects(&self, path: &str) -> bool {
        self.protect.get(path).is_some()
    }

    /// These settings, but with no objection to an error that was there before.
    pub(crate) fn without_strictness(self) -> Self {
        Self { validation: self.validation.filter(|&policy| policy != Policy::Strict), ..self }
    }

    /// Why `path` may not be edited, if it may not.
    pub fn protection(&self, path: &str) -> Option<&'static str> {
        if self.protects(path) {
            Some("it is under `protect` in editgate.toml")
        } else if self.allow.as_ref().is_some_and(|allow| allow.get(path).is_none()) {
            Some("it is not under `allow` in editgate.toml")
        } else {
            None
        }
    }

    /// The format that `[types]` gives `path`.
    pub fn format(&self, path: &str) -> Option<Format> {
        self.types.get(path).copied()
    }

    /// The schema that `[schemas]` gives `path`.
    pub fn schema(&self, path: &str) -> Option<&str> {
        self.schemas.get(path).map(String::as_str)
    }

    /// The dialect of `[sql]`.
    pub fn sql_dialect(&self) -> Option<SqlDialect> {
        self.sql_dialect
    }

    /// The names of the project checks.
    pub fn check_names(&self) -> impl Iterator<Item = &str> {
        self.checks.keys().map(String::as_str)
    }

    /// The argument list of the project check `name`.
    pub fn check(&self, name: &str) -> Result<&[String]> {
        self.checks.get(name).map(Vec::as_slice).ok_or_else(|| {
            let known: Vec<_> = self.check_names().collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            Error::Request(format!("no check `{name}` under [checks] in {CONFIG_FILE}; it has {known}"))
        })
    }

    /// How long one project check may run.
    pub fn check_time_limit(&self) -> Duration {
        Duration::from_secs(self.check_seconds.unwrap_or(DEFAULT_CHECK_SECONDS))
    }
}

fn named<T>(
    kind: &str,
    name: &Word,
    find: fn(&str) -> Option<T>,
    all: impl Iterator<Item = &'static str>,
) -> Result<T, Fault> {
    find(name.get_ref()).ok_or_else(|| {
        (name.span(), format!("unknown {kind} `{}`; use {}", name.get_ref(), all.collect::<Vec<_>>().join(", ")))
    })
}

/// Globs as in `.gitignore`, each with a value. The last one in the file that matches wins.
struct Globs<T> {
    set: GlobSet,
    values: Vec<T>,
}

impl<T> Default for Globs<T> {
    fn default() -> Self {
        Self { set: GlobSet::empty(), values: Vec::new() }
    }
}

impl<T> Globs<T> {
    fn new(entries: impl Iterator<Item = (Word, T)>, any_case: bool) -> Result<Self, Fault> {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(glob, _)| glob.span().start);
        let mut set = GlobSetBuilder::new();
        for (glob, _) in &entries {
            if glob.get_ref().starts_with('!') {
                return Err((glob.span(), "a glob cannot be negated; list what it should match".into()));
            }
            let body = glob.get_ref().trim_end_matches('/');
            let anywhere = if body.contains('/') { "" } else { "**/" };
            let pattern = format!("{anywhere}{}", body.trim_start_matches("./").trim_start_matches('/'));
            let built = GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(any_case).build();
            set.add(built.map_err(|error| (glob.span(), format!("bad glob `{}`: {}", glob.get_ref(), error.kind())))?);
        }
        let set = set.build().map_err(|error| (0..0, error.to_string()))?;
        Ok(Self { set, values: entries.into_iter().map(|(_, value)| value).collect() })
    }

    /// A glob that matches a folder matches everything in it.
    fn get(&self, path: &str) -> Option<&T> {
        if self.values.is_empty() {
            return None;
        }
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        ends.flat_map(|end| self.set.matches(&path[..end])).max().map(|index| &self.values[index])
    }
}
