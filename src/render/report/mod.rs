//! A check's report, in each format.
//!
//! Invariant: any of them may be printed into a CI log, so none holds a line that a runner would
//! take for a command, apart from the annotations of `github`.

mod github;
mod gitlab;
mod human;
mod inert;
mod junit;
mod sarif;
mod summary;

use serde::{Deserialize, Serialize};

use crate::model::CheckReport;

/// How to write a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReportFormat {
    /// Annotated source, with paths from the current folder.
    #[default]
    Human,
    /// A line a finding, with paths from the current folder.
    Short,
    /// The report itself.
    Json,
    /// GitHub Actions' workflow commands.
    Github,
    /// SARIF 2.1.0.
    Sarif,
    /// GitLab's Code Quality report.
    Gitlab,
    /// JUnit XML.
    Junit,
}

crate::model::named_as_in_json!(ReportFormat);

/// `report` in `format`, without colour.
pub fn report(report: &CheckReport, format: ReportFormat) -> String {
    match format {
        ReportFormat::Human => human::annotated(report, None),
        ReportFormat::Short => human::short(report, usize::MAX, "--fix"),
        ReportFormat::Json => inert::json(report),
        ReportFormat::Github => github::commands(report),
        ReportFormat::Sarif => inert::json(&sarif::log(report)),
        ReportFormat::Gitlab => inert::json(&gitlab::issues(report)),
        ReportFormat::Junit => junit::suite(report),
    }
}

/// The `human` report in colour, for a terminal of this many columns.
pub fn coloured_report(report: &CheckReport, columns: usize) -> String {
    human::annotated(report, Some(columns))
}

/// The `short` report, cut to what is worth a place in an agent's context.
pub fn brief_report(report: &CheckReport) -> String {
    human::short(report, 40, "\"fix\": true")
}
