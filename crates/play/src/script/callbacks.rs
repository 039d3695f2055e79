//! The functions that the game calls, and finding those that were meant to be among them.

use mlua::{Result, Table, Value};

const CALLBACKS: [&str; 14] = [
    "start",
    "update",
    "on_enter",
    "on_exit",
    "on_collide",
    "on_blocked",
    "on_use",
    "on_clip_end",
    "on_message",
    "on_arrive",
    "on_no_path",
    "on_spot_player",
    "on_lose_player",
    "on_catch_player",
];

pub struct Uncalled {
    pub line: Option<usize>,
    pub message: String,
}

/// The callback that a name differs from only in letter case, underscores and a slip or two.
fn callback_like(name: &str) -> Option<&'static str> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let name = plain(name);
    let slips = |callback: &str| strsim::damerau_levenshtein(&name, &plain(callback));
    let nearest = CALLBACKS.into_iter().min_by_key(|callback| slips(callback))?;
    let max_slips = if name.starts_with("on") && nearest != "on_use" { 2 } else { 1 };
    (slips(nearest) <= max_slips).then_some(nearest)
}

/// Whether the script names something only where it defines it.
fn is_unused(source: &str, name: &str) -> bool {
    let code = source.lines().filter_map(|line| line.split("--").next());
    let words = code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words.filter(|word| *word == name).count() == 1
}

/// The functions that look like callbacks, and that neither the game nor the script calls. In the order of their lines.
pub fn uncalled(source: &str, globals: &Table) -> Result<Vec<Uncalled>> {
    let mut found = Vec::new();
    globals.for_each(|name: Value, value: Value| {
        if let (Value::String(name), Value::Function(function)) = (name, value)
            && let name = name.to_string_lossy()
            && let Some(callback) = callback_like(&name)
            && callback != name
            && is_unused(source, &name)
        {
            let message = format!("the game never calls `{name}`: did you mean `{callback}`?");
            found.push(Uncalled { line: function.info().line_defined, message });
        }
        Ok(())
    })?;
    for (line, number) in source.lines().zip(1..) {
        if let Some((name, _)) = line.strip_prefix("local function ").and_then(|rest| rest.split_once('('))
            && CALLBACKS.contains(&name)
            && is_unused(source, name)
        {
            let message = format!("the game never calls `{name}`: a callback must not be `local`");
            found.push(Uncalled { line: Some(number), message });
        }
    }
    found.sort_by_key(|uncalled| uncalled.line);
    Ok(found)
}
