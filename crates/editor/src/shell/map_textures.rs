//! Follows the textures of an open Quake map, as they arrive or change.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use softbox_assets::OpenedMap;
use softbox_formats::Diagnostic;

use super::Editor;
use crate::background::Done;

impl Editor {
    /// Those of a map that waits behind a prefab count too.
    pub(super) fn watched_map_places(&self) -> BTreeSet<&PathBuf> {
        let waiting = self.files.trail.iter().map(|left| &left.session);
        let edited = self.playing.as_ref().map(|playing| &playing.edited);
        let sessions = waiting.chain(edited).chain([&self.session]);
        sessions.filter_map(|session| session.document.source.map.as_ref()).flat_map(|map| &map.watched).collect()
    }

    pub(super) fn look_for_map_textures(&mut self) {
        if !self.background.is_busy()
            && let Some(map) = self.session.document.source.map.clone()
            && std::mem::take(&mut self.files.map_textures_have_changed)
        {
            self.background.start(move |_| Done::Map { new: map.read_again().into(), old: map });
        }
    }

    pub(super) fn take_map_textures(&mut self, old: &Arc<OpenedMap>, new: Result<OpenedMap, Diagnostic>) {
        let is_shown = self.session.document.source.map.as_ref().is_some_and(|map| Arc::ptr_eq(map, old));
        if !is_shown || self.is_occupied() {
            self.files.map_textures_have_changed = true;
            return;
        }
        match new.map(|new| self.session.follow_map_textures(new)) {
            Ok(true) => {
                self.write_rescue_copies(None);
                self.notify("The map's textures have changed on disk, and its materials and faces have followed");
            }
            Ok(false) => {}
            Err(problem) => self.report(Err(problem.into())),
        }
        self.watch_files();
    }
}
