//! Reads the text of a map into entities and brushes, each with its place in the file.

use std::{borrow::Cow, ops::Range};

use encoding_rs::{Encoding, UTF_8, mem::decode_latin1};
use glam::{DVec2, DVec3};

use super::map::{Brush, Entity, Face};
use crate::Diagnostic;

/// Maps and WADs name no encoding. What is not UTF-8 is read as Latin-1, which keeps every byte distinct.
pub fn decode_name(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling_and_without_replacement(bytes).unwrap_or_else(|| decode_latin1(bytes))
}

/// Each line is decoded alone, since one map may have passed through several editors.
pub fn decode_map(bytes: &[u8]) -> String {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    if encoding != UTF_8 {
        return encoding.decode(bytes).0.into_owned();
    }
    bytes[mark_length..].split_inclusive(|&byte| byte == b'\n').map(decode_name).collect()
}

pub fn parse(text: &str) -> Result<Vec<Entity<'_>>, Diagnostic> {
    let mut parser = Parser { text, at: 0, line: 1, line_counted_to: 0, previous: 0..0 };
    let mut entities = Vec::new();
    while parser.peek().is_some() {
        entities.push(parser.entity()?);
    }
    Ok(entities)
}

/// Quake's tools take every control character for a space.
fn is_space(letter: char) -> bool {
    letter <= ' '
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    line: usize,
    line_counted_to: usize,
    /// The last token that was taken.
    previous: Range<usize>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Skips spaces and comments, and gives the first character of the next token.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = self.rest().trim_start_matches(is_space);
            self.at = self.text.len() - rest.len();
            if !rest.starts_with("//") && !rest.starts_with(';') {
                return rest.chars().next();
            }
            self.at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.previous = self.at..self.at + length;
        self.at += length;
        &self.text[self.previous.clone()]
    }

    fn take_if(&mut self, symbol: char) -> bool {
        let is_next = self.peek() == Some(symbol);
        if is_next {
            self.take(1);
        }
        is_next
    }

    /// The number of the line that the last token starts on.
    fn line(&mut self) -> usize {
        self.line += self.text[self.line_counted_to..self.previous.start].matches('\n').count();
        self.line_counted_to = self.previous.start;
        self.line
    }

    fn next_word(&mut self) -> &'a str {
        self.peek();
        self.rest().split(is_space).next().unwrap_or_default()
    }

    fn is_at_line_end(&mut self) -> bool {
        self.peek().is_none() || self.text[self.previous.end..self.at].contains('\n')
    }

    fn unexpected(&mut self, expected: &str) -> Diagnostic {
        let word = self.next_word();
        if word.is_empty() {
            return Diagnostic::new(self.previous.clone(), format!("expected {expected}, but the map ends here"));
        }
        let shown: String = word.chars().take(40).collect();
        Diagnostic::new(self.at..self.at + shown.len(), format!("expected {expected}, but found `{shown}`"))
    }

    /// For a line that is cut short, which is at fault rather than the next one.
    fn missing(&mut self, expected: &str) -> Diagnostic {
        if self.is_at_line_end() {
            return Diagnostic::new(self.previous.clone(), format!("expected {expected} after this"));
        }
        self.unexpected(expected)
    }

    fn expect(&mut self, symbol: char) -> Result<(), Diagnostic> {
        if self.take_if(symbol) { Ok(()) } else { Err(self.missing(&format!("`{symbol}`"))) }
    }

    fn optional_number(&mut self) -> Option<f64> {
        self.peek();
        let word = self.rest().split(|letter| is_space(letter) || ")]}".contains(letter)).next()?;
        let number = word.parse().ok().filter(|number: &f64| number.is_finite())?;
        self.take(word.len());
        Some(number)
    }

    fn number(&mut self) -> Result<f64, Diagnostic> {
        self.optional_number().ok_or_else(|| self.missing("a number"))
    }

    fn vector(&mut self) -> Result<DVec3, Diagnostic> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }

    /// The next token must start with a quote.
    fn quoted(&mut self) -> Result<String, Diagnostic> {
        let inside = &self.rest()[1..];
        for (end, _) in inside.match_indices('"') {
            let (content, after) = (&inside[..end], &inside[end + 1..]);
            // TrenchBroom escapes the quotes in a value. At the end of a line, `\"` is instead the end of a path.
            let next = after.trim_start_matches([' ', '\t']).chars().next();
            if content.ends_with('\\') && !matches!(next, None | Some('\r' | '\n' | '}')) {
                continue;
            }
            let opens_a_later_key = content.contains('\n') && !after.starts_with(is_space);
            if opens_a_later_key {
                break;
            }
            self.take(end + 2);
            return Ok(content.replace("\\\"", "\""));
        }
        Err(Diagnostic::new(self.at..self.at + 1, "this quote is never closed"))
    }

    fn entity(&mut self) -> Result<Entity<'a>, Diagnostic> {
        if !self.take_if('{') {
            return Err(self.unexpected("the `{` that starts an entity of a Quake map"));
        }
        let mut entity = Entity::default();
        while !self.take_if('}') {
            if self.take_if('{') {
                entity.brushes.push(self.brush()?);
            } else if self.peek() == Some('"') {
                let key = self.quoted()?;
                if self.is_at_line_end() || self.peek() != Some('"') {
                    return Err(self.missing("a value in quotes"));
                }
                entity.keys.push((key, self.quoted()?));
            } else {
                return Err(self.unexpected("a key in quotes, a brush or `}`"));
            }
        }
        entity.class = entity.get("classname").unwrap_or_default().to_ascii_lowercase();
        Ok(entity)
    }

    fn brush(&mut self) -> Result<Brush<'a>, Diagnostic> {
        let mut brush = Brush { line: self.line(), faces: Vec::new() };
        while !self.take_if('}') {
            if self.peek() != Some('(') {
                let word = self.next_word();
                let is_quake3 = word.starts_with("patchDef") || word.starts_with("brushDef");
                let help = is_quake3.then(|| "the patches and brush primitives of Quake 3 are not read".to_owned());
                return Err(self.unexpected("a face or `}`").with_help(help));
            }
            brush.faces.push(self.face()?);
        }
        Ok(brush)
    }

    fn texture_name(&mut self) -> Result<Cow<'a, str>, Diagnostic> {
        if self.is_at_line_end() {
            return Err(self.missing("the name of a texture"));
        }
        if self.peek() == Some('"') {
            return Ok(self.quoted()?.replace('\\', "/").into());
        }
        let length = self.next_word().len();
        let name = self.take(length);
        Ok(if name.contains('\\') { name.replace('\\', "/").into() } else { name.into() })
    }

    fn face(&mut self) -> Result<Face<'a>, Diagnostic> {
        let mut face = Face::default();
        for point in &mut face.points {
            self.expect('(')?;
            *point = self.vector()?;
            self.expect(')')?;
        }
        face.line = self.line();
        face.texture = self.texture_name()?;
        if self.peek() == Some('[') {
            let mut axes = [DVec3::ZERO; 2];
            for (index, axis) in axes.iter_mut().enumerate() {
                self.expect('[')?;
                *axis = self.vector()?;
                face.offset[index] = self.number()?;
                self.expect(']')?;
            }
            face.axes = Some(axes);
        } else {
            face.offset = DVec2::new(self.number()?, self.number()?);
        }
        face.rotation = self.number()?;
        face.scale = DVec2::new(self.number()?, self.number()?);

        // Quake 2 adds three numbers. Hexen 2 adds one, which means nothing.
        let extras: Vec<f64> = std::iter::from_fn(|| self.optional_number()).collect();
        if let [contents, surface, _, ..] = extras[..] {
            face.content_flags = contents as i64 as u32;
            face.surface_flags = surface as i64 as u32;
        }
        Ok(face)
    }
}
