//! Wavefront OBJ with MTL.

mod finish;
mod hints;
mod import;
mod library;
mod map;
mod material;
mod parse;
mod read;
mod triangulate;
mod write;
mod write_material;

use std::borrow::Cow;

pub use self::write_material::maps_left_out;
pub(crate) use self::{
    import::import,
    read::{derive_model, unread},
    write::write,
};

/// Whether these bytes are an MTL file.
pub fn is_material_library(bytes: &[u8]) -> bool {
    library::parse_library(&text_of(bytes), "").is_ok()
}

/// OBJ names no encoding. A line that is not UTF-8 is read as Windows-1252, so that names which differ stay different.
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if !is_damaged || encoding_rs::Encoding::for_bom(bytes).is_some() {
        return text;
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').map(|line| match str::from_utf8(line) {
        Ok(line) => Cow::Borrowed(line),
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(line).0,
    });
    Cow::Owned(lines.collect())
}

/// Each statement's line number and text. A backslash at the end of a line joins the next to it.
fn statements(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let separator = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines = (1..).zip(text.split(separator).map(str::trim));
    std::iter::from_fn(move || {
        let (number, first) = lines.next()?;
        let mut line = Cow::Borrowed(first);
        while line.ends_with('\\') && !line.starts_with('#') {
            line.to_mut().pop();
            line.to_mut().extend([" ", lines.next().map_or("", |(_, next)| next)]);
        }
        Some((number, line))
    })
}

/// The keyword, and what follows it.
fn split_first_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The words of a statement, up to any comment.
fn words(rest: &str) -> impl Iterator<Item = &str> {
    rest.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// Exporters that follow the user's locale write a decimal comma, and old ones on Windows write NaN as `1.#IND`.
fn number(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replace(',', ".").parse()).ok().or_else(|| word.contains("1.#").then_some(f64::NAN))
}
