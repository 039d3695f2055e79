//! Words Luau's errors for the Console.

use mlua::Error;

use super::heap::MAX_HELD_BYTES;

/// What every chunk is called, and so what starts a place in Luau's messages.
const CHUNK: &str = "script:";

/// An error that names its line as Luau's own do.
pub fn at_line(line: Option<usize>, message: &str) -> Error {
    match line {
        Some(line) => Error::runtime(format!("{CHUNK}{line}: {message}")),
        None => Error::runtime(message),
    }
}

pub fn out_of_memory() -> String {
    format!("it was stopped for using more than {} MB", MAX_HELD_BYTES >> 20)
}

/// As `file:line: what went wrong`.
pub fn describe(error: &Error, path: &str) -> String {
    match line_of(error) {
        Some(line) => format!("{path}:{line}: {}", message_of(error)),
        None => format!("{path}: {}", message_of(error)),
    }
}

/// The innermost line of the script that the error names.
fn line_of(error: &Error) -> Option<usize> {
    let first_in = |text: &str| {
        text.lines().find_map(|line| line.trim().strip_prefix(CHUNK)?.split(':').next()?.parse::<usize>().ok())
    };
    match error {
        Error::CallbackError { traceback, cause } => line_of(cause).or_else(|| first_in(traceback)),
        Error::RuntimeError(text) | Error::MemoryError(text) => first_in(text),
        Error::SyntaxError { message, .. } => message.trim_start_matches(CHUNK).split(':').next()?.parse().ok(),
        _ => None,
    }
}

/// Without its place.
pub fn message_of(error: &Error) -> String {
    let after_line = |text: &str| text.split_once(": ").map_or(text, |(_, rest)| rest).to_owned();
    match error {
        Error::CallbackError { cause, .. } => message_of(cause),
        Error::BadArgument { pos: 1, name: Some(name), .. } if name == "self" => {
            "call an entity's methods with a colon, as in `door:activate()`".into()
        }
        Error::MemoryError(_) => out_of_memory(),
        Error::SyntaxError { message, .. } => after_line(message),
        Error::RuntimeError(text) => {
            let message = text.split("\nstack traceback").next().unwrap_or_default();
            if message.starts_with(CHUNK) { after_line(message) } else { message.into() }
        }
        _ => error.to_string(),
    }
}
