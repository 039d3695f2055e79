use std::sync::Arc;

use anyhow::Result;
use bevy_ecs::entity::Entity;
use softbox_scene::{self as scene, Locked, Rank};

use crate::{
    Change, Document, History, Key, Position, Selection, Snapshot, document::Draft, history::joined_undo,
    transaction::Transaction,
};

/// A document that is being edited. Each editing method is one undo step, or fails and changes nothing.
pub struct Session {
    /// Changes that are applied to it directly are not in the history.
    pub document: Document,
    pub(crate) history: History,
    selection: Arc<Selection>,
    /// The state of the history that the file has. None if it has none of them.
    pub(crate) saved: Option<u64>,
    /// While a gesture lasts, the state from before it. Each of its edits replaces the one before.
    gesture: Option<u64>,
    /// An edit that shows in the scene, but is not in the history yet.
    preview: Option<Preview>,
    /// The text from before the trial, while there is one.
    before_trial: Option<Snapshot>,
    is_previewing: bool,
    pub(crate) random: fastrand::Rng,
}

struct Preview {
    label: String,
    /// Applying these takes it back, or once it has been taken back does it again.
    changes: Vec<Change>,
    /// The selection on the other side of those changes.
    selection: Arc<Selection>,
}

impl Session {
    /// Starts with no history and nothing selected.
    pub fn new(document: Document) -> Self {
        let (history, selection, random) = Default::default();
        Self {
            document,
            history,
            selection,
            saved: Some(0),
            gesture: None,
            preview: None,
            before_trial: None,
            is_previewing: false,
            random,
        }
    }

    /// The steps that can be undone and redone.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Whether the scene differs from the one that was last opened or saved.
    pub fn has_unsaved_edits(&self) -> bool {
        self.saved != Some(self.history.state())
    }

    /// The scene as the history has it, without an edit that is only being tried.
    pub fn snapshot(&self) -> Snapshot {
        match &self.before_trial {
            Some(snapshot) if self.preview.is_some() => snapshot.clone(),
            _ => self.document.snapshot(),
        }
    }

    /// The file no longer holds the scene, so closing should ask.
    pub fn forget_saved(&mut self) {
        self.saved = None;
    }

    /// A new `Arc` whenever the selection changes.
    pub fn selection(&self) -> &Arc<Selection> {
        &self.selection
    }

    /// Replaces the selection, which is no undo step.
    pub fn select(&mut self, selection: Selection) {
        self.discard_preview();
        self.selection = Arc::new(selection);
    }

    /// The selected entities that are not under another one, in file order.
    pub fn topmost(&self) -> Vec<Key> {
        let document = &self.document;
        let is_topmost = |key: &Key| {
            !std::iter::successors(document.parent(*key), |&above| document.parent(above))
                .any(|above| self.selection.contains(above))
        };
        self.in_file_order(self.selection.keys().iter().copied().filter(is_topmost).collect())
    }

    /// The selected entities and all that are under them.
    pub fn with_descendants(&self) -> Vec<Entity> {
        scene::descendants(&self.document.world, self.topmost().into_iter().filter_map(|key| self.document.entity(key)))
    }

    /// Those of [`Self::with_descendants`] that have blocks.
    pub(crate) fn keys_with_descendants(&self) -> Vec<Key> {
        self.with_descendants().into_iter().filter_map(|entity| self.document.key(entity)).collect()
    }

    pub(crate) fn in_file_order(&self, mut keys: Vec<Key>) -> Vec<Key> {
        keys.sort_by_cached_key(|&key| self.document.get::<Rank>(key).copied());
        keys
    }

    /// Whether it is locked, or is under something that is.
    pub fn is_locked(&self, entity: Entity) -> bool {
        let world = &self.document.world;
        scene::ancestors(world, entity).any(|above| world.get::<Locked>(above).is_some())
    }

    /// Names the selection in the label of a step.
    pub fn subject(&self) -> String {
        self.subject_of(self.selection.keys())
    }

    pub(crate) fn subject_of(&self, keys: &[Key]) -> String {
        match keys {
            [only] => self.document.label(*only),
            all => format!("{} entities", all.len()),
        }
    }

    /// Until [`Self::end_gesture`], edits make up one step, as those of dragging a slider should.
    pub fn begin_gesture(&mut self) {
        self.gesture.get_or_insert(self.history.state());
    }

    /// The next edit is a step of its own.
    pub fn end_gesture(&mut self) {
        self.gesture = None;
    }

    /// Makes one undo step of all that `edits` makes, under the label of the last.
    pub fn in_one_step<T>(&mut self, edits: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.history.done;
        let outcome = edits(self);
        while self.history.done > before + 1 {
            self.history.join_last_two();
        }
        outcome
    }

    /// Shows an edit in place of the last one that was tried, for a tool that follows the pointer. The edit starts from
    /// the scene as it was before any trial. If it is refused, the last one stays.
    pub fn try_out(&mut self, edit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let last = self.preview.take().map(|preview| self.flip(preview));
        if last.is_none() {
            self.before_trial = Some(self.document.snapshot());
        }
        self.is_previewing = true;
        let outcome = edit(self);
        self.is_previewing = false;
        if outcome.is_err() && self.preview.is_none() {
            self.preview = last.map(|preview| self.flip(preview));
        }
        scene::run_without_drawing(&mut self.document.world);
        outcome
    }

    fn flip(&mut self, Preview { label, changes, selection }: Preview) -> Preview {
        let changes = self.document.apply(changes);
        scene::update_transforms(&mut self.document.world);
        Preview { label, changes, selection: std::mem::replace(&mut self.selection, selection) }
    }

    /// Makes a step of the edit that is being tried.
    pub fn keep_preview(&mut self) {
        if let Some(Preview { label, changes, selection }) = self.preview.take() {
            self.history.push(label, changes, [selection, self.selection.clone()]);
        }
    }

    /// Any other edit, an undo or a save does this first.
    pub fn discard_preview(&mut self) {
        if let Some(preview) = self.preview.take() {
            self.flip(preview);
            scene::run_without_drawing(&mut self.document.world);
        }
    }

    /// Makes a step of what `edit` drafts. It returns the new selection, or None to keep the old one.
    pub(crate) fn edit(
        &mut self,
        label: String,
        edit: impl FnOnce(&mut Transaction) -> Result<Option<Vec<Key>>>,
    ) -> Result<()> {
        self.discard_preview();
        let mut transaction = Transaction::new(&mut self.document, &mut self.random);
        let selection = edit(&mut transaction)?;
        let draft = transaction.finish()?;
        let added = draft.changes.iter().filter(|change| self.document.block_text(change.key).is_none()).count();
        anyhow::ensure!(
            self.document.entity_count() + added <= scene::MAX_ENTITIES,
            "a scene can have at most {} entities",
            scene::MAX_ENTITIES
        );
        self.perform_draft(label, draft, selection);
        Ok(())
    }

    /// As [`Self::edit`]. If that changes anything, `follow_up` sees the result, and may [amend](Self::amend) it.
    pub(crate) fn edit_and_amend(
        &mut self,
        label: String,
        edit: impl FnOnce(&mut Transaction) -> Result<Option<Vec<Key>>>,
        follow_up: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let before = self.history.state();
        self.edit(label, edit)?;
        if self.preview.is_some() || self.history.state() != before {
            // The edit stands even if nothing can be added to it.
            _ = follow_up(self);
        }
        Ok(())
    }

    /// Adds to the edit that has just been made or tried.
    pub(crate) fn amend(&mut self, edit: impl FnOnce(&mut Transaction) -> Result<()>) -> Result<()> {
        let mut transaction = Transaction::new(&mut self.document, &mut self.random);
        edit(&mut transaction)?;
        let draft = transaction.finish()?;
        let undo = self.document.apply_draft(draft);
        scene::run_without_drawing(&mut self.document.world);
        let changes = match &mut self.preview {
            Some(preview) => &mut preview.changes,
            None => &mut self.history.steps[self.history.done - 1].changes,
        };
        *changes = joined_undo(std::mem::take(changes), undo);
        Ok(())
    }

    pub(crate) fn perform(&mut self, label: String, changes: Vec<Change>, selection: Option<Vec<Key>>) {
        self.perform_draft(label, changes.into(), selection);
    }

    fn perform_draft(&mut self, label: String, mut draft: Draft, selection: Option<Vec<Key>>) {
        draft.changes.retain(|Change { key, to }| {
            !matches!(to, Some((text, Position::Unchanged)) if self.document.block_text(*key) == Some(text))
        });
        if draft.changes.is_empty() {
            return;
        }
        let undo = self.document.apply_draft(draft);
        scene::run_without_drawing(&mut self.document.world);
        let before = self.selection.clone();
        let kept = || before.keys().iter().copied().filter(|&key| self.document.entity(key).is_some());
        if let Some(keys) = selection.or_else(|| (kept().count() < before.keys().len()).then(|| kept().collect())) {
            self.selection = Arc::new(keys.into_iter().collect());
        }
        if self.is_previewing {
            return self.preview = Some(Preview { label, changes: undo, selection: before });
        }
        let continues = self.gesture.is_some_and(|state| state != self.history.state())
            && self.has_unsaved_edits()
            && self.history.steps[..self.history.done].last().is_some_and(|last| last.label == label);
        self.history.push(label, undo, [before, self.selection.clone()]);
        if continues {
            self.history.join_last_two();
        }
    }

    /// Leaves world transforms up to date, since the next edit may start from them.
    pub(crate) fn apply(&mut self, changes: Vec<Change>) -> Vec<Change> {
        let inverse = self.document.apply(changes);
        scene::run_without_drawing(&mut self.document.world);
        inverse
    }

    /// Undoes or redoes until this many steps are in effect.
    pub fn go_to(&mut self, done: usize) {
        self.discard_preview();
        self.end_gesture();
        while self.history.done != done.min(self.history.steps.len()) {
            let is_redo = done > self.history.done;
            let index = if is_redo { self.history.done } else { self.history.done - 1 };
            let changes = std::mem::take(&mut self.history.steps[index].changes);
            self.history.steps[index].changes = self.apply(changes);
            self.selection = self.history.steps[index].selections[usize::from(is_redo)].clone();
            self.history.done = index + usize::from(is_redo);
        }
    }

    /// Takes back the last step, if there is one.
    pub fn undo(&mut self) {
        self.go_to(self.history.done.saturating_sub(1));
    }

    /// Does the next step again, if there is one.
    pub fn redo(&mut self) {
        self.go_to(self.history.done + 1);
    }
}
