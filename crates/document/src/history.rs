use std::sync::Arc;

use softbox_assets::SceneSource;

use crate::{Change, Selection, Snapshot};

pub(crate) struct Step {
    pub label: String,
    /// Applying these undoes the step if it is done, and redoes it if not.
    pub changes: Vec<Change>,
    /// Before the step, and after.
    pub selections: [Arc<Selection>; 2],
    /// Names the state that the step leads to.
    pub state: u64,
}

/// Unsaved edits that a reload replaced. They are still the user's work, though only Undo leads to them.
pub struct ReplacedEdits {
    /// The index of the reload among the steps.
    pub(crate) step: usize,
    /// The file as it was when the edits began.
    pub source: SceneSource,
    /// The scene with those edits.
    pub scene: Snapshot,
}

/// Every edit since the scene was opened.
#[derive(Default)]
pub struct History {
    pub(crate) steps: Vec<Step>,
    pub(crate) done: usize,
    pub(crate) replaced: Vec<ReplacedEdits>,
    states: u64,
}

impl History {
    /// Of every step, oldest first, with those that have been undone.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.steps.iter().map(|step| step.label.as_str())
    }

    /// How many of the steps are in effect.
    pub fn done(&self) -> usize {
        self.done
    }

    /// A number that names the scene as the steps in effect leave it.
    pub fn state(&self) -> u64 {
        self.steps[..self.done].last().map_or(0, |step| step.state)
    }

    /// Oldest first. Those whose reload has been undone are left out, since they are in the scene again.
    pub fn replaced_edits(&self) -> impl DoubleEndedIterator<Item = &ReplacedEdits> {
        self.replaced.iter().filter(|replaced| replaced.step < self.done)
    }

    pub(crate) fn push(&mut self, label: String, changes: Vec<Change>, selections: [Arc<Selection>; 2]) {
        self.states += 1;
        self.steps.truncate(self.done);
        self.replaced.retain(|replaced| replaced.step < self.done);
        self.steps.push(Step { label, changes, selections, state: self.states });
        self.done += 1;
    }

    /// Makes one step of the last two, which have just been pushed. It has the later one's label.
    pub(crate) fn join_last_two(&mut self) {
        let earlier = self.steps.remove(self.done - 2);
        self.done -= 1;
        let later = &mut self.steps[self.done - 1];
        later.changes = joined_undo(earlier.changes, std::mem::take(&mut later.changes));
        [later.selections[0], _] = earlier.selections;
    }
}

/// What undoes two edits, from what undoes each.
pub(crate) fn joined_undo(earlier: Vec<Change>, mut later: Vec<Change>) -> Vec<Change> {
    let covered: foldhash::HashSet<_> = earlier.iter().map(|change| change.key).collect();
    later.retain(|change| !covered.contains(&change.key));
    later.extend(earlier);
    later
}
