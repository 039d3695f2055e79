//! Finds a diagnostic's place in the file that the user wrote, when the blocks were converted or rearranged from it.

use foldhash::HashMap;

use super::Spans;
use crate::{Diagnostic, Lines, Place};

/// A scene file as it was written.
pub struct Original<'a> {
    lines: Lines<'a>,
    spans: Spans,
}

impl<'a> Original<'a> {
    /// None if the text is not valid JSON.
    pub fn of_json(text: &'a str) -> Option<Self> {
        Some(Self { spans: Spans::of_json(text)?, lines: Lines::new(text, 1) })
    }

    /// None if the text is not valid TOML.
    pub fn of_toml(text: &'a str) -> Option<Self> {
        Some(Self { spans: Spans::of_toml(text)?, lines: Lines::new(text, 1) })
    }

    /// The spans of `diagnostics` are in `block`, which is the entity at this index, or with None some of the settings.
    pub fn locate(
        &self,
        file: &str,
        block: &str,
        entity: Option<usize>,
        diagnostics: &[Diagnostic],
    ) -> Vec<Diagnostic> {
        let written = entity.and_then(|index| self.spans.entity(index)).unwrap_or(&self.spans);
        let mut pairs = HashMap::default();
        if let Some(spans) = Spans::of_toml(block) {
            spans.entity(0).unwrap_or(&spans).pair_with(written, &mut pairs);
        }
        let locate = |diagnostic: &Diagnostic| {
            let span = pairs.get(&diagnostic.span.start).unwrap_or(&written.value);
            diagnostic.at(file, self.lines.place(span.clone()))
        };
        diagnostics.iter().map(locate).collect()
    }

    /// Where a key of the entity at this index is, or with None a key of the settings, if it is written at all.
    pub fn place_of(&self, entity: Option<usize>, path: &[&str]) -> Option<Place> {
        let top = match entity {
            Some(index) => self.spans.entity(index)?,
            None => &self.spans,
        };
        Some(self.lines.place(top.get(path)?.value.clone()))
    }
}
