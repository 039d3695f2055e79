use bevy_ecs::entity::Entity;
use foldhash::HashSet;

use crate::Key;

/// Entities in the order that they were chosen. The last is the active one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    keys: Vec<Key>,
    members: HashSet<Key>,
    /// When one model or prefab is selected, a part of it that is being looked at.
    pub part: Option<PickedPart>,
}

/// A part of a model or prefab that has no block of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PickedPart {
    /// The selected entity, or one that is derived from its prefab.
    pub entity: Entity,
    /// Among the parts of that entity's model.
    pub index: Option<u32>,
}

impl Selection {
    /// In the order that they were chosen.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The one that was chosen last.
    pub fn active(&self) -> Option<Key> {
        self.keys.last().copied()
    }

    /// Whether the entity itself is selected.
    pub fn contains(&self, key: Key) -> bool {
        self.members.contains(&key)
    }

    /// Whether nothing is selected.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// This selection and more.
    pub fn with(&self, more: impl IntoIterator<Item = Key>) -> Self {
        self.keys.iter().copied().chain(more).collect()
    }

    /// This selection with an entity added, or without it if it is there.
    pub fn toggled(&self, key: Key) -> Self {
        if self.contains(key) {
            self.keys.iter().copied().filter(|&other| other != key).collect()
        } else {
            self.with([key])
        }
    }
}

impl FromIterator<Key> for Selection {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        let mut members = HashSet::default();
        Self { keys: keys.into_iter().filter(|&key| members.insert(key)).collect(), members, part: None }
    }
}
