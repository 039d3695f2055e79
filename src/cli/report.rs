//! What the verbs print.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::formats::Problem;

/// More than this many are counted and not shown. `check` shows them all.
const MOST_SHOWN: usize = 20;

pub fn problem(problem: &Problem) {
    anstream::eprintln!("{}\n", problem.report());
}

pub fn problems<'a>(mut all: impl Iterator<Item = &'a Problem>) {
    all.by_ref().take(MOST_SHOWN).for_each(problem);
    match all.count() {
        0 => {}
        more => eprintln!("{more} more; `softbox check` lists them all"),
    }
}

pub fn error(error: &anyhow::Error) {
    match error.downcast_ref::<Problem>() {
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
