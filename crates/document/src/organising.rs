//! Names, parents, order and flags.

mod annotating;
mod backdrop;
mod grouping;
mod holes;
mod home;
mod kinds;
mod landmarks;

use anyhow::{Result, bail, ensure};
use glam::DAffine3;
use softbox_scene::{Name, Transform};

use self::holes::NewHoles;
pub(crate) use self::landmarks::TARGET_KEYS;
pub use self::{
    backdrop::Backdrop,
    home::Landing,
    kinds::EntityKind,
    landmarks::{Landmark, Landmarks, TargetLink},
};
use crate::{Document, Inherited, Key, Session, transaction::Transaction};

/// Where entities go in the tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    /// Under this entity, or with None at the top level. Their places in the file stay.
    Into(Option<Key>),
    /// Beside this entity, and just before it in the file.
    Before(Key),
    /// Beside this entity, and just after it in the file.
    After(Key),
}

/// The error for a move that cannot keep an entity's shape, unless the caller accepts that.
#[derive(Debug, thiserror::Error)]
#[error("{0} would have to be sheared to stay as it is, because it is turned and a parent is scaled unevenly")]
pub struct NeedsShear(pub String);

impl Document {
    /// The entity, then its parent, and so on up.
    pub fn lineage(&self, key: Key) -> impl Iterator<Item = Key> {
        std::iter::successors(Some(key), |&key| self.parent(key))
    }

    /// Whether an entity is `above`, or is under it.
    pub fn is_within(&self, key: Key, above: Key) -> bool {
        self.lineage(key).any(|other| other == above)
    }
}

impl Transaction<'_> {
    /// Turns the references to a name into ids, before that name changes or stops being unique.
    fn pin_references_to(&mut self, name: &str) -> Result<()> {
        let links = &self.document.links;
        let Some(parent) = self.document.find(name).filter(|&key| links.names(key).id.as_deref() != Some(name)) else {
            return Ok(());
        };
        for child in links.referrers(name).collect::<Vec<_>>() {
            let id = self.id_of(parent)?;
            self.put(child, &["parent"], Some(id.into()))?;
        }
        Ok(())
    }

    /// `parent` is its id and world matrix.
    fn set_parent(
        &mut self,
        key: Key,
        old_parent: DAffine3,
        parent: Option<(&str, DAffine3)>,
        allow_shear: bool,
    ) -> Result<()> {
        ensure!(!self.document.parts.contains_key(&key), "a part stays under the entity that it is part of");
        let change = parent.map_or(DAffine3::IDENTITY, |(_, matrix)| matrix).inverse() * old_parent;
        ensure!(change.is_finite(), "the new parent is scaled to nothing, so nothing under it can stay in place");
        let (transform, is_exact) =
            self.document.get::<Transform>(key).copied().unwrap_or_default().carried_over(&change);
        if !is_exact && !allow_shear {
            bail!(NeedsShear(self.document.label(key)));
        }
        self.put(key, &["parent"], parent.map(|(id, _)| id.into()))?;
        self.set_transform(key, &transform)
    }
}

impl Session {
    /// An empty name removes it.
    pub fn rename(&mut self, key: Key, name: &str) -> Result<()> {
        let (name, old) = (name.trim(), self.document.get::<Name>(key).map_or_else(String::new, Name::to_string));
        if name == old {
            return Ok(());
        }
        self.edit(format!("Rename {}", self.document.label(key)), |transaction| {
            [&old, name].into_iter().try_for_each(|name| transaction.pin_references_to(name))?;
            transaction.block(key)?.put(&["name"], (!name.is_empty()).then(|| name.into()));
            Ok(None)
        })
    }

    /// Sets `hidden` or `locked`.
    pub fn set_flag(&mut self, verb: &str, keys: &[Key], flag: &'static str, is_set: bool) -> Result<()> {
        let subject = self.subject_of(keys);
        self.edit(format!("{verb} {subject}"), |transaction| {
            for &key in keys {
                // A part may have to say `false`, to differ from its prefab.
                let inherits = transaction
                    .document
                    .get::<Inherited>(key)
                    .is_some_and(|part| part.layers.iter().any(|text| text.contains(flag)));
                transaction.put(key, &[flag], (is_set || inherits).then(|| is_set.into()))?;
            }
            Ok(None)
        })
    }

    /// Deletes the selection and all that is under it.
    pub fn delete(&mut self) -> Result<()> {
        let keys = self.keys_with_descendants();
        self.edit(format!("Delete {}", self.subject()), |transaction| {
            keys.iter().rev().try_for_each(|&key| transaction.remove(key))?;
            Ok(Some(Vec::new()))
        })
    }

    /// Moves the selection in the tree. It stays where it is in the world, and every hole stays open.
    pub fn reparent(&mut self, destination: Destination, allow_shear: bool) -> Result<()> {
        let (document, keys) = (&self.document, self.topmost());
        let is_moving = |key: &Key| self.selection().contains(*key);
        let (parent, before) = match destination {
            Destination::Into(parent) => (parent, None),
            Destination::Before(next) => {
                let mut earlier = std::iter::successors(document.key_before(next), |&key| document.key_before(key));
                (document.parent(next), earlier.find(|key| !is_moving(key)))
            }
            Destination::After(previous) if is_moving(&previous) => return Ok(()),
            Destination::After(previous) => (document.parent(previous), Some(previous)),
        };
        let is_circular = std::iter::successors(parent, |&above| document.parent(above)).any(|above| is_moving(&above));
        ensure!(!is_circular, "an entity cannot go under itself");

        let moves: Vec<_> =
            keys.iter().map(|&key| (key, document.parent(key), self.world_matrix(document.parent(key)))).collect();
        let matrix = self.world_matrix(parent);
        let verb = if moves.iter().all(|&(_, old, _)| old == parent) { "Reorder" } else { "Reparent" };
        self.edit_keeping_holes(format!("{verb} {}", self.subject()), NewHoles::Wanted, |transaction| {
            let mut before = before;
            for &(key, old_parent, old_matrix) in &moves {
                if old_parent != parent {
                    let id = parent.map(|parent| transaction.id_of(parent)).transpose()?;
                    transaction.set_parent(key, old_matrix, id.as_deref().map(|id| (id, matrix)), allow_shear)?;
                }
                if let Some(before) = before.as_mut() {
                    transaction.move_after(key, std::mem::replace(before, key))?;
                }
            }
            Ok(None)
        })
    }
}
