//! Objects of one kind under a tree of boxes, kept up to date at a cost that follows what changed.

use glam::DAffine3;
use rayon::prelude::*;

use super::{
    box_tree::{BoxTree, Node, cluster},
    lanes::LANES,
};
use crate::geometry::Aabb;

/// The caller's name for an object. Keep them small: they index an array.
pub type ObjectId = u32;

pub struct Object<T> {
    pub id: ObjectId,
    /// At equal depth the lower rank is drawn.
    pub rank: u64,
    pub matrix: DAffine3,
    pub shape: T,
}

pub trait Shelved: Sized + Send + Sync {
    /// What is stored for each sixteen objects, lane by lane.
    type Batch: Clone + Default + Send;

    fn bounds(&self, matrix: &DAffine3) -> Aabb;

    /// Writes what depends on the object's matrix.
    fn place_in(_object: &Object<Self>, _batch: &mut Self::Batch, _lane: usize) {}

    /// Writes what does not.
    fn paint_in(&self, _batch: &mut Self::Batch, _lane: usize) {}
}

/// The lanes of a leaf that are out of date.
#[derive(Clone, Copy, Default)]
struct Stale {
    place: u16,
    paint: u16,
}

const NO_SLOT: u32 = u32::MAX;

pub struct Shelf<T: Shelved> {
    /// The items of the tree. A removed object leaves a gap.
    pub slots: Vec<Option<Object<T>>>,
    pub batches: Vec<T::Batch>,
    pub tree: BoxTree,
    slot_of: Vec<u32>,
    gaps: Vec<u32>,
    stale: Vec<Stale>,
    stale_leaves: Vec<usize>,
    /// The summed area of the leaves' boxes now, and when they were last clustered.
    sprawl: f64,
    clustered_sprawl: f64,
    added_since_clustering: usize,
}

impl<T: Shelved> Default for Shelf<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            batches: Vec::new(),
            tree: BoxTree::new(&[]),
            slot_of: Vec::new(),
            gaps: Vec::new(),
            stale: Vec::new(),
            stale_leaves: Vec::new(),
            sprawl: 0.0,
            clustered_sprawl: 0.0,
            added_since_clustering: 0,
        }
    }
}

impl<T: Shelved> Shelf<T> {
    pub fn slot(&self, id: ObjectId) -> Option<usize> {
        self.slot_of.get(id as usize).filter(|&&slot| slot != NO_SLOT).map(|&slot| slot as usize)
    }

    pub fn get(&self, id: ObjectId) -> Option<&Object<T>> {
        self.slots[self.slot(id)?].as_ref()
    }

    /// The object in a slot that the tree says is occupied.
    pub fn at(&self, slot: usize) -> &Object<T> {
        self.slots[slot].as_ref().expect("the tree leaves out empty slots")
    }

    pub fn insert(&mut self, object: Object<T>) {
        let slot = self.slot(object.id).unwrap_or_else(|| {
            self.added_since_clustering += 1;
            self.gaps.pop().map_or(self.slots.len(), |gap| gap as usize)
        });
        if slot == self.slots.len() {
            self.slots.push(None);
            self.stale.resize(self.slots.len().div_ceil(LANES), Stale::default());
        }
        if self.slot_of.len() <= object.id as usize {
            self.slot_of.resize(object.id as usize + 1, NO_SLOT);
        }
        self.slot_of[object.id as usize] = slot as u32;
        self.slots[slot] = Some(object);
        self.mark(slot).paint |= 1 << (slot % LANES);
    }

    pub fn remove(&mut self, id: ObjectId) {
        if let Some(slot) = self.slot(id) {
            self.slots[slot] = None;
            self.slot_of[id as usize] = NO_SLOT;
            self.gaps.push(slot as u32);
            self.mark(slot);
        }
    }

    pub fn place(&mut self, id: ObjectId, matrix: &DAffine3) {
        if let Some(slot) = self.slot(id) {
            self.mark(slot);
            if let Some(object) = &mut self.slots[slot] {
                object.matrix = *matrix;
            }
        }
    }

    fn mark(&mut self, slot: usize) -> &mut Stale {
        let stale = &mut self.stale[slot / LANES];
        if stale.place == 0 {
            self.stale_leaves.push(slot / LANES);
        }
        stale.place |= 1 << (slot % LANES);
        stale
    }

    /// Brings the batches and the tree up to date.
    pub fn commit(&mut self) {
        if self.stale_leaves.is_empty() {
            return;
        }
        let mostly_new = self.added_since_clustering * 2 > self.slots.len();
        if !mostly_new {
            self.refresh();
        }
        if mostly_new || self.sprawl > self.clustered_sprawl * 3.0 {
            self.recluster();
            self.refresh();
            self.clustered_sprawl = self.sprawl;
        }
    }

    fn recluster(&mut self) {
        let mut objects: Vec<_> = std::mem::take(&mut self.slots);
        objects.retain(Option::is_some);
        let order = cluster(objects.iter().flatten().map(|object| object.shape.bounds(&object.matrix)));
        *self = Self { slots: Vec::with_capacity(objects.len()), ..Self::default() };
        for object in order.into_iter().filter_map(|index| objects[index as usize].take()) {
            self.insert(object);
        }
        self.added_since_clustering = 0;
    }

    fn refresh(&mut self) {
        let leaves = &mut self.tree.levels[0];
        leaves.resize_with(self.stale.len(), Node::default);
        self.batches.resize_with(self.stale.len(), T::Batch::default);
        let mut changed = std::mem::take(&mut self.stale_leaves);
        changed.sort_unstable();

        let area = |node: &Node| node.bounds.map_or(0.0, |bounds| bounds.size().length_squared());
        let (mut rest, mut next) = (leaves.iter_mut().zip(&mut self.batches).zip(&mut self.stale), 0);
        let jobs: Vec<_> = changed
            .iter()
            .filter_map(|&leaf| Some((leaf, rest.nth(leaf - std::mem::replace(&mut next, leaf + 1))?)))
            .collect();
        let growth: Vec<f64> = (jobs.into_par_iter().with_min_len(64))
            .map(|(leaf, ((node, batch), stale))| {
                let (stale, before) = (std::mem::take(stale), area(node));
                *node =
                    Node::of_items(self.slots[leaf * LANES..].iter().take(LANES).enumerate().map(|(lane, slot)| {
                        let Some(object) = slot else { return Aabb::EMPTY };
                        if stale.paint >> lane & 1 != 0 {
                            object.shape.paint_in(batch, lane);
                        }
                        if stale.place >> lane & 1 != 0 {
                            T::place_in(object, batch, lane);
                        }
                        object.shape.bounds(&object.matrix)
                    }));
                area(node) - before
            })
            .collect();
        self.sprawl += growth.iter().sum::<f64>();
        self.tree.refit(changed);
    }
}
