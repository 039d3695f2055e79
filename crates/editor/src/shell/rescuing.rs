//! Keeps copies of unsaved work up to date, and brings back what a crash left.

use softbox_assets::{Loader, Rescue, Rescuer, SceneSource, Unsaved, UnsavedLater, UserFolders};
use softbox_document::{PlayEdits, Session, Snapshot};

use super::Editor;

/// Changes whenever the copies should.
#[derive(PartialEq)]
struct WorkVersion {
    revision: u64,
    history_state: u64,
    has_unsaved_edits: bool,
    has_play_edits: bool,
    /// During play, that of the copy that is being played.
    shown_history_state: u64,
    replaced_count: usize,
}

pub struct Rescuing {
    rescuer: Option<Rescuer>,
    /// What the copies hold. None if there are none.
    kept: Option<WorkVersion>,
    /// Still to be offered.
    pub abandoned: Vec<Rescue>,
}

impl Rescuing {
    pub fn new(user: Option<&UserFolders>) -> Self {
        let abandoned = user.map_or_else(Vec::new, |user| Rescue::find_all(&user.recovery()));
        Self { rescuer: user.map(|user| Rescuer::new(user.recovery())), kept: None, abandoned }
    }
}

fn copy_of(source: &SceneSource, scene: Snapshot, play_edits: Option<PlayEdits>) -> UnsavedLater {
    let source = source.clone();
    Box::new(move || Unsaved {
        label: source.label.clone(),
        folder: source.folder.clone(),
        file: source.file.clone(),
        original: source.text.to_string(),
        text: scene.text(),
        text_with_play_edits: play_edits.as_ref().map(|edits| edits.merged_text(&scene)),
    })
}

/// Repeats the rescued edits on the scene that they started from, which has just been opened.
pub(super) fn restore_edits(session: &mut Session, rescue: &Rescue, loader: &Loader) {
    session.replace_text("Recover unsaved work", &rescue.unsaved.text);
    if let Some(text) = &rescue.unsaved.text_with_play_edits {
        session.replace_text("Recover the changes made in play", text);
    }
    session.document.load_assets(loader);
}

impl Editor {
    /// A function for any thread to call before the process ends. It writes the last edit to the recovery copy.
    pub fn recovery_flusher(&self) -> Option<impl Fn() + Send + Sync + use<>> {
        self.rescuing.rescuer.as_ref().map(Rescuer::flusher)
    }

    pub(super) fn recover(&mut self, rescue: Rescue) {
        let Unsaved { label, folder, file, original, .. } = &rescue.unsaved;
        let mut source =
            SceneSource { file: file.clone(), ..SceneSource::from_text(label, folder.clone(), original.clone()) };
        source.style =
            file.as_deref().and_then(|file| SceneSource::open(file).ok()).map_or(source.style, |on_disk| on_disk.style);
        self.start_opening(|| Ok(source), Some(rescue));
    }

    /// It is cheap, and follows everything that can edit.
    pub(super) fn keep_rescue_copies(&mut self) {
        let Some(rescuer) = &self.rescuing.rescuer else { return };
        if let Some(error) = rescuer.take_error() {
            self.report(Err(error.context("unsaved work cannot be kept safe from a crash")));
        }
        if self.rescuing.kept != self.work_version() {
            self.write_rescue_copies(None);
        }
    }

    fn work_version(&self) -> Option<WorkVersion> {
        let has_unsaved_level = self.files.trail.iter().any(|left| left.session.has_unsaved_edits());
        if self.files.is_quitting || !(self.has_unsaved_work() || has_unsaved_level) {
            return None;
        }
        let edited = self.edited();
        Some(WorkVersion {
            revision: edited.document.revision(),
            history_state: edited.history().state(),
            has_unsaved_edits: edited.has_unsaved_edits(),
            has_play_edits: self.has_play_edits(),
            shown_history_state: self.session.history().state(),
            replaced_count: edited.history().replaced_edits().count(),
        })
    }

    pub(super) fn write_rescue_copies(&mut self, recovered: Option<Rescue>) {
        self.rescuing.kept = self.work_version();
        let Some(rescuer) = &self.rescuing.rescuer else { return };
        let edited = self.edited();
        let mut copies = Vec::new();
        if !self.files.is_quitting {
            if edited.has_unsaved_edits() || self.has_play_edits() {
                copies.push(copy_of(&edited.document.source, edited.snapshot(), self.play_edits()));
            }
            for replaced in edited.history().replaced_edits().rev() {
                copies.push(copy_of(&replaced.source, replaced.scene.clone(), None));
            }
            for left in self.files.trail.iter().filter(|left| left.session.has_unsaved_edits()) {
                copies.push(copy_of(&left.session.document.source, left.session.snapshot(), None));
            }
        }
        rescuer.keep(copies, recovered);
    }
}
