//! Leads from a problem in the scene that a map became back to the map's own line.

use foldhash::HashMap;

use crate::Diagnostic;

#[derive(Clone, Debug)]
pub(super) struct MapLine {
    pub number: usize,
    pub text: String,
    /// Replaces the scene's message, where that would make no sense to the map's author.
    pub message: Option<String>,
    pub help: Option<String>,
}

/// It goes by the text of the scene's lines, so edits elsewhere do not disturb it.
#[derive(Clone, Debug, Default)]
pub struct SourceMap(HashMap<String, MapLine>);

impl SourceMap {
    pub(super) fn insert(&mut self, scene_line: String, map_line: MapLine) {
        self.0.insert(scene_line, map_line);
    }

    /// `diagnostic` is in `block`, a part of the scene's text. None if its line is not known to come from the map.
    pub fn locate(&self, file: &str, block: &str, diagnostic: &Diagnostic) -> Option<Diagnostic> {
        let before = &block[..block.floor_char_boundary(diagnostic.span.start)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.0.get(block[line_start..].lines().next()?)?;
        let message = line.message.as_ref().unwrap_or(&diagnostic.message);
        let help = line.help.clone().or_else(|| diagnostic.help.clone());
        let in_map = Diagnostic { span: 0..line.text.len(), message: message.clone(), help, ..diagnostic.clone() };
        Some(in_map.locate(file, &line.text, line.number))
    }
}
