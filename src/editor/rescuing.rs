//! Keeps a copy of unsaved work up to date, and brings back what a crash left.

use std::time::{Duration, Instant};

use super::Editor;
use crate::assets::{Rescue, Rescuer, SceneSource, Unsaved, UserFolders};

/// The most work that a crash can cost.
const RESCUE_INTERVAL: Duration = Duration::from_secs(2);

pub struct Rescuing {
    rescuer: Option<Rescuer>,
    /// The revision that the copy holds, and when it was written.
    kept: Option<(u64, Instant)>,
    /// Still to be offered.
    pub abandoned: Vec<Rescue>,
}

impl Rescuing {
    pub fn new(user: Option<&UserFolders>) -> Self {
        let abandoned = user.map_or_else(Vec::new, |user| Rescue::find_all(&user.recovery()));
        Self { rescuer: user.map(|user| Rescuer::new(user.recovery())), kept: None, abandoned }
    }

    pub fn clear(&mut self) {
        self.rescuer.iter().zip(self.kept.take()).for_each(|(rescuer, _)| rescuer.clear());
    }
}

impl Editor {
    pub(super) fn recover(&mut self, rescue: Rescue) {
        let Unsaved { label, folder, file, original, .. } = &rescue.unsaved;
        let mut source =
            SceneSource { file: file.clone(), ..SceneSource::from_text(label, folder.clone(), original.clone()) };
        source.style =
            file.as_deref().and_then(|file| SceneSource::open(file).ok()).map_or(source.style, |on_disk| on_disk.style);
        self.start_opening(|| Ok(source), Some(rescue));
    }

    pub(super) fn keep_rescue_copy(&mut self) {
        let Some(rescuer) = &self.rescuing.rescuer else { return };
        if let Some(error) = rescuer.take_error() {
            return self.report(Err(error.context("unsaved work cannot be kept safe from a crash")));
        }
        match self.rescuing.kept {
            _ if self.files.is_quitting || !self.edited().has_unsaved_edits() => self.rescuing.clear(),
            Some((revision, _)) if revision == self.edited().document.revision() => {}
            Some((_, when)) if when.elapsed() < RESCUE_INTERVAL => {
                self.egui.request_repaint_after(RESCUE_INTERVAL.saturating_sub(when.elapsed()))
            }
            _ => self.write_rescue_copy(None),
        }
    }

    pub(super) fn write_rescue_copy(&mut self, replaces: Option<Rescue>) {
        let (document, Some(rescuer)) = (&self.edited().document, &self.rescuing.rescuer) else { return };
        let (SceneSource { label, folder, file, text: original, .. }, text) =
            (document.source.clone(), document.text_later());
        rescuer.keep(move || Unsaved { label, folder, file, original: original.to_string(), text: text() }, replaces);
        self.rescuing.kept = Some((document.revision(), Instant::now()));
    }
}
