//! Which cutters may carve which solids.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*, system::SystemParam};
use foldhash::HashMap;
use softbox_geometry::{Aabb, BoxTree, TOLERANCE};

use super::{BuiltSolid, Solids};
use crate::{AssetStore, Children, Group, Layer, Model, Parent, Solid};

/// Where a solid stands among the others, as far as carving goes.
#[derive(Clone, Default)]
pub(super) struct Kinship {
    /// The nearest entity above it that is neither a [`Group`] nor a [`Layer`].
    parent: Option<Entity>,
    /// Its [`Solid::cut_sets`].
    sets: Box<[Family]>,
}

/// What a cutter and a solid must have in common for the one to carve the other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Family {
    /// An entity and its children.
    Under(Option<Entity>),
    /// An entity alone.
    Only(Entity),
    /// Each instance of a prefab has sets of its own.
    Set { instance: Option<Entity>, name: Arc<str> },
}

impl Kinship {
    /// The families that a cutter carves.
    pub fn carves(&self) -> Vec<Family> {
        if self.sets.is_empty() {
            return vec![Family::Under(self.parent)];
        }
        self.sets.iter().cloned().chain(self.parent.map(Family::Only)).collect()
    }

    /// The families that the solid of `entity` is in.
    pub fn families(&self, entity: Entity) -> impl Iterator<Item = Family> {
        let by_tree = [Family::Under(Some(entity)), Family::Under(self.parent), Family::Only(entity)];
        by_tree.into_iter().chain(self.sets.iter().cloned())
    }

    /// The same in a copy of the world.
    pub fn copied_for(&self, twins: &EntityHashMap<Entity>) -> Self {
        let twin = |entity: Option<Entity>| twins.get(&entity?).copied();
        let mut sets = self.sets.clone();
        for set in &mut sets {
            if let Family::Set { instance, .. } = set {
                *instance = twin(*instance);
            }
        }
        Self { parent: twin(self.parent), sets }
    }
}

type GroupOrLayer = Or<(With<Group>, With<Layer>)>;

/// The tree of entities, as carving sees it.
#[derive(SystemParam)]
pub struct Tree<'w, 's> {
    parents: Query<'w, 's, &'static Parent>,
    children: Query<'w, 's, &'static Children>,
    groups: Query<'w, 's, (), GroupOrLayer>,
    models: Query<'w, 's, &'static Model>,
}

impl Tree<'_, '_> {
    pub(super) fn kinship(&self, entity: Entity, solid: &Solid, store: &AssetStore) -> Kinship {
        let parent = self.parents.iter_ancestors(entity).find(|&above| !self.groups.contains(above));
        let is_instance =
            |above: &Entity| self.models.get(*above).is_ok_and(|model| store.prefab(&model.path).is_some());
        let set = |name: &String| Family::Set {
            instance: self.parents.iter_ancestors(entity).find(is_instance),
            name: name.as_str().into(),
        };
        Kinship { parent, sets: solid.cut_sets.iter().map(set).collect() }
    }

    pub(super) fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.children.iter_descendants(entity)
    }
}

/// A cutter's box, and the families that it carves.
pub(super) struct Cutter {
    entity: Entity,
    families: Vec<Family>,
    bounds: Aabb,
}

impl Cutter {
    pub fn new(entity: Entity, built: &BuiltSolid) -> Self {
        Self { entity, families: built.kinship.carves(), bounds: built.bounds }
    }
}

/// The boxes of cutters, by the families that they carve.
pub(super) struct CutterIndex(HashMap<Family, BoxTree<Entity>>);

impl CutterIndex {
    pub fn new(cutters: Vec<Cutter>) -> Self {
        let mut boxes = HashMap::<_, Vec<_>>::default();
        for Cutter { entity, families, bounds } in cutters {
            for family in families {
                boxes.entry(family).or_default().push((bounds, entity));
            }
        }
        Self(boxes.into_iter().map(|(family, boxes)| (family, BoxTree::new(boxes))).collect())
    }

    /// The cutters that may carve a solid and reach into its box.
    pub fn reaching(&self, entity: Entity, solid: &BuiltSolid) -> Vec<Entity> {
        let mut found = Vec::new();
        if solid.is_cutter || solid.bounds.is_empty() || self.0.is_empty() {
            return found;
        }
        for family in solid.kinship.families(entity) {
            if let Some(boxes) = self.0.get(&family) {
                found.append(&mut boxes.overlapping(&solid.bounds, TOLERANCE));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Solids {
    /// For each cutter, the solids that it may carve and whose boxes it reaches into. Hidden cutters count too.
    pub fn holes(&self) -> EntityHashMap<Vec<Entity>> {
        let cutters = self.all().filter(|(_, built)| built.is_cutter && !built.bounds.is_empty());
        let index = CutterIndex::new(cutters.map(|(entity, built)| Cutter::new(entity, built)).collect());
        let mut holes = EntityHashMap::<Vec<Entity>>::default();
        for (entity, built) in self.all() {
            for cutter in index.reaching(entity, built) {
                holes.entry(cutter).or_default().push(entity);
            }
        }
        for solids in holes.values_mut() {
            solids.sort_unstable();
        }
        holes
    }
}
