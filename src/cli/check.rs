use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, report};
use crate::formats::Problem;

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
        let mut all: Vec<Problem> = Vec::new();
        for file in &self.files {
            let problems = match context.load(file) {
                Ok(document) => document.problems().into_iter().map(|found| found.problem).collect(),
                Err(problem) => vec![problem],
            };
            problems.iter().for_each(report::problem);
            all.extend(problems);
        }
        let plural = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        match self.json {
            true => report::output(json!({ "files": self.files.len(), "problems": all }))?,
            false => {
                report::output(format!("{} in {}", plural(all.len(), "problem"), plural(self.files.len(), "file")))?
            }
        }
        Ok(all.is_empty())
    }
}
