//! What the verbs print.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use clap::CommandFactory;
use softbox_formats::{Diagnostic, Severity};

/// More than this many are counted and not shown. `check` shows them all.
const MAX_SHOWN: usize = 20;

pub fn problem(problem: &Diagnostic) {
    findings(std::slice::from_ref(problem), Severity::Problem);
}

/// Prints all of them on standard error.
pub fn findings(all: &[Diagnostic], severity: Severity) {
    // Standard error has no buffer, and without colours each piece between two colour codes would be a write.
    let choice = anstream::AutoStream::choice(&std::io::stderr());
    for finding in all {
        let report = finding.report_as(severity) + "\n\n";
        if choice == anstream::ColorChoice::Never {
            let plain = anstream::adapter::strip_str(&report).to_string();
            eprint!("{plain}");
        } else {
            anstream::eprint!("{report}");
        }
    }
}

pub fn problems<'a>(mut all: impl Iterator<Item = &'a Diagnostic>) {
    all.by_ref().take(MAX_SHOWN).for_each(problem);
    match all.count() {
        0 => {}
        more => eprintln!("{more} more; `softbox check` lists them all"),
    }
}

/// Prints a scene's problems, and says whether it has none. It fails if part of the scene is unreadable.
pub fn scene_problems(document: &softbox_document::Document) -> Result<bool> {
    let mut found = document.problems();
    let fatal = found.iter().rposition(|found| found.problem.is_fatal).map(|last| found.remove(last).problem);
    problems(found.iter().map(|found| &found.problem));
    fatal.map_or(Ok(found.is_empty()), |problem| Err(problem.into()))
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
pub fn progress(doing: &'static str) -> indicatif::ProgressBar {
    let style =
        indicatif::ProgressStyle::with_template("{spinner} {msg} {wide_bar} {elapsed}").expect("the template is valid");
    let bar = indicatif::ProgressBar::new(1)
        .with_style(style)
        .with_message(doing)
        .with_finish(indicatif::ProgressFinish::AndClear);
    bar.set_position(0);
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    bar
}

pub fn error(error: &anyhow::Error) {
    match error.downcast_ref::<Diagnostic>() {
        Some(found) => problem(found),
        None => eprintln!("error: {error:#}"),
    }
}

/// Exits with status 2.
pub fn wrong_call(message: String) -> ! {
    super::Cli::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
}

/// Prints a line on standard output. A reader that has had enough, such as `head`, is no error.
pub fn output(text: impl std::fmt::Display) -> Result<()> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
