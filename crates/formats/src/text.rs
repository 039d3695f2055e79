use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::Diagnostic;

/// How a text file was saved, so that saving it again keeps that.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextStyle {
    /// The encoding that its byte-order mark names.
    marked: Option<&'static Encoding>,
    /// Its lines end with CRLF.
    pub crlf: bool,
}

/// Gives UTF-8 text with plain line ends and no BOM. `file` is what a message calls it.
pub fn decode_text(file: &str, bytes: &[u8]) -> Result<(String, TextStyle), Diagnostic> {
    let (text, _, is_damaged) = UTF_8.decode(bytes);
    if let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
        let diagnostic =
            Diagnostic::new(at..at + 3, "this is not UTF-8 text").with_help(Some("save the file as UTF-8".into()));
        return Err(diagnostic.locate(file, &text, 1));
    }
    let crlf = text.find('\n').is_some_and(|at| text[..at].ends_with('\r'));
    Ok((text.into_owned(), TextStyle { marked: Encoding::for_bom(bytes).map(|(encoding, _)| encoding), crlf }))
}

impl TextStyle {
    /// Gives text back its BOM and its line ends.
    /// The bytes of a file that holds `text`.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        if self.marked.is_none() {
            return text.as_bytes().into();
        }
        let mark = "\u{feff}";
        let units = mark.encode_utf16().chain(text.encode_utf16());
        match self.marked {
            Some(encoding) if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            _ => [mark, text].concat().into_bytes().into(),
        }
    }

    /// `text` with this style's line ends.
    pub fn line_ends(self, text: &str) -> String {
        let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text.to_owned() };
        if self.crlf { text.replace('\n', "\r\n") } else { text }
    }
}
