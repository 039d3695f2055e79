use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use softbox_document::SceneDiagnostic;
use softbox_formats::{Diagnostic, Severity};

use super::{Context, report};

#[derive(Args)]
pub struct Check {
    /// Scenes or models
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<bool> {
        let mut problems = Vec::new();
        let mut advice = Vec::new();
        for file in &self.files {
            match context.load(file) {
                Ok(document) => {
                    problems.extend(print(document.problems(), Severity::Problem));
                    advice.extend(print(document.advice(), Severity::Advice));
                    advice.extend(print(document.layout_advice(), Severity::Advice));
                }
                Err(problem) => {
                    report::problem(&problem);
                    problems.push(problem);
                }
            }
        }
        if self.json {
            report::output(json!({ "files": self.files.len(), "problems": problems, "advice": advice }))?;
        } else {
            let mut summary = format!("{} in {}", plural(problems.len(), "problem"), plural(self.files.len(), "file"));
            if !advice.is_empty() {
                summary += &format!(", and {} of advice", plural(advice.len(), "piece"));
            }
            report::output(summary)?;
        }
        Ok(problems.is_empty())
    }
}

fn print(found: Vec<SceneDiagnostic>, severity: Severity) -> Vec<Diagnostic> {
    let found: Vec<_> = found.into_iter().map(|found| found.problem).collect();
    report::findings(&found, severity);
    found
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
