//! Marks an export with checksums, by which the next export tells softbox's own files from somebody's work.
//!
//! A stamp is [`MARK`], and then a word of eight hexadecimal digits for the file itself and for each file that goes
//! with it. It stands in a glTF's `generator`, and in a comment on the last line of an OBJ or a scene file.

use std::ops::Range;

use memchr::memmem;

const MARK: &str = "export checksums:";
const BLANK_WORD: &str = " 00000000";
const COMMENT: &str = "# softbox export checksums:";

/// A glTF's `generator`, with room for its own checksum and its buffer's.
pub const GENERATOR: &str = concat!("softbox ", env!("CARGO_PKG_VERSION"), ", export checksums: 00000000 00000000");

/// A glTF names its generator within this many bytes of its start.
const GLTF_HEAD: usize = 200;

/// Who wrote a file.
pub enum Origin {
    /// softbox did, and it is unchanged.
    Exported(Exported),
    /// softbox did, and it has been changed since.
    Edited,
    /// Another program did.
    Foreign,
}

/// The files that went with an export.
#[derive(Default)]
pub enum Exported {
    /// None did.
    #[default]
    Nothing,
    /// By their checksums.
    Files(foldhash::HashSet<u32>),
    /// A glTF that names softbox and has no checksums. Only its buffer can have gone with it.
    UncheckedBuffer,
}

impl Exported {
    /// Whether the export wrote this file with these bytes.
    pub fn wrote(&self, name: &str, bytes: &[u8]) -> bool {
        match self {
            Self::Nothing => false,
            Self::Files(checksums) => checksums.contains(&companion_checksum(name, bytes)),
            Self::UncheckedBuffer => name.ends_with(".bin"),
        }
    }
}

/// `name` is the file's path from the export's folder.
pub fn companion_checksum(name: &str, bytes: &[u8]) -> u32 {
    checksum(&[name.as_bytes(), bytes])
}

/// Carriage returns are left out, since git adds and removes them.
fn checksum(parts: &[&[u8]]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for part in parts {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\r', part).chain([part.len()]) {
            hasher.update(&part[start..end]);
            start = end + 1;
        }
    }
    hasher.finalize()
}

/// Fills in the blank stamp of a glTF's [`GENERATOR`].
pub fn stamp_gltf(bytes: &mut [u8], companions: &[u32]) {
    if let Some(words) = words_in_gltf(bytes) {
        fill(bytes, words, companions);
    }
}

/// Ends a text with a stamp, in a comment that starts with `#`.
pub fn stamp_text(bytes: &mut Vec<u8>, companions: &[u32]) {
    let first_line = bytes.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let line_end: &[u8] = if first_line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    if !bytes.is_empty() && !bytes.ends_with(b"\n") {
        bytes.extend(line_end);
    }
    bytes.extend(COMMENT.bytes());
    let start = bytes.len();
    bytes.extend(BLANK_WORD.repeat(1 + companions.len()).bytes());
    let words = start..bytes.len();
    bytes.extend(line_end);
    fill(bytes, words, companions);
}

/// A text without the stamps of earlier exports.
pub fn without_stamps(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.starts_with(COMMENT)).collect()
}

/// Checks a file's bytes against the checksum in them.
pub fn read(bytes: &[u8]) -> Origin {
    let Some(words) = words_in_gltf(bytes).or_else(|| words_in_text(bytes)) else {
        let head = &bytes[..bytes.len().min(GLTF_HEAD)];
        let names_softbox = |key: &str| memmem::find(head, format!("{key}\"softbox ").as_bytes()).is_some();
        let is_ours = names_softbox("\"generator\":") || names_softbox("\"generator\": ");
        return if is_ours { Origin::Exported(Exported::UncheckedBuffer) } else { Origin::Foreign };
    };
    let text = String::from_utf8_lossy(&bytes[words.clone()]);
    let mut checksums = text.split_whitespace().filter_map(|word| u32::from_str_radix(word, 16).ok());
    if checksums.next() == Some(checksum_around(bytes, &words)) {
        Origin::Exported(Exported::Files(checksums.collect()))
    } else {
        Origin::Edited
    }
}

fn fill(bytes: &mut [u8], words: Range<usize>, companions: &[u32]) {
    let own = checksum_around(bytes, &words);
    let checksums = std::iter::once(&own).chain(companions);
    for (word, checksum) in bytes[words].chunks_exact_mut(BLANK_WORD.len()).zip(checksums) {
        word.copy_from_slice(format!(" {checksum:08x}").as_bytes());
    }
}

fn checksum_around(bytes: &[u8], words: &Range<usize>) -> u32 {
    checksum(&[&bytes[..words.start], &bytes[words.end..]])
}

fn words_in_gltf(bytes: &[u8]) -> Option<Range<usize>> {
    let mark = memmem::find(&bytes[..bytes.len().min(GLTF_HEAD)], format!(", {MARK}").as_bytes())?;
    Some(words_from(bytes, mark + ", ".len() + MARK.len()))
}

fn words_in_text(bytes: &[u8]) -> Option<Range<usize>> {
    Some(words_from(bytes, memmem::rfind(bytes, COMMENT.as_bytes())? + COMMENT.len()))
}

fn words_from(bytes: &[u8], start: usize) -> Range<usize> {
    let length = bytes[start..].iter().take_while(|&&byte| byte == b' ' || byte.is_ascii_hexdigit()).count();
    start..start + length
}
