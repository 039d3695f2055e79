//! Objects of one kind under a tree of boxes, kept up to date at a cost that follows what changed.

use fearless_simd::{Level, dispatch};
use glam::DAffine3;
use rayon::prelude::*;
use softbox_geometry::Aabb;

use super::bvh::{Boxes, Bvh, Node, cluster};
use crate::simd::{
    lanes::{LANES, ones},
    primitives::prefetch_whole,
};

/// Fewer leaves than this are not worth another thread.
const LEAVES_PER_JOB: usize = 128;

/// The caller's name for an object. Keep them small: they index an array.
pub type ObjectId = u32;

#[derive(Clone)]
pub struct Object<T> {
    pub id: ObjectId,
    /// At equal depth the lower rank is drawn.
    pub rank: u64,
    pub shape: T,
}

pub trait Instance: Sized + Send + Sync {
    /// What is stored for each sixteen objects, lane by lane.
    type Batch: Clone + Default + Send;

    fn bounds(&self, matrix: &DAffine3) -> Aabb;

    /// Writes what depends on the matrix.
    fn place_in(&self, matrix: &DAffine3, batch: &mut Self::Batch, lane: usize);

    /// The bounds of what was last placed in each lane.
    fn boxes(batch: &Self::Batch) -> Boxes;

    /// Asks for the memory that `place_in` writes.
    fn prefetch_placement(_batch: &Self::Batch) {}

    /// Writes what does not depend on the matrix.
    fn paint_in(&self, _batch: &mut Self::Batch, _lane: usize) {}
}

/// The lanes of a leaf that hold objects, and those whose place or paint is out of date.
#[derive(Clone, Copy, Default)]
struct Stale {
    occupied: u16,
    place: u16,
    paint: u16,
}

/// An object's slot, and the index of its matrix.
#[derive(Clone, Copy)]
struct Address {
    slot: u32,
    matrix: u32,
}

#[derive(Clone)]
pub struct InstanceBvh<T: Instance> {
    /// The items of the tree. A removed object leaves a gap.
    pub slots: Vec<Option<Object<T>>>,
    /// In the order that objects were added, which is the order they tend to move in, so that writes are sequential.
    matrices: Vec<DAffine3>,
    /// By slot. A gap keeps its matrix for the next object.
    matrix_of: Vec<u32>,
    pub batches: Vec<T::Batch>,
    pub tree: Bvh,
    address_of: Vec<Option<Address>>,
    gaps: Vec<u32>,
    stale: Vec<Stale>,
    stale_leaves: Vec<usize>,
    /// The summed area of the leaves' boxes now, and when they were last clustered.
    cost: f64,
    clustered_cost: f64,
    added_since_clustering: usize,
}

impl<T: Instance> Default for InstanceBvh<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            matrices: Vec::new(),
            batches: Vec::new(),
            tree: Bvh::new(&[]),
            address_of: Vec::new(),
            matrix_of: Vec::new(),
            gaps: Vec::new(),
            stale: Vec::new(),
            stale_leaves: Vec::new(),
            cost: 0.0,
            clustered_cost: 0.0,
            added_since_clustering: 0,
        }
    }
}

impl<T: Instance> InstanceBvh<T> {
    #[inline]
    fn address(&self, id: ObjectId) -> Option<Address> {
        *self.address_of.get(id as usize)?
    }

    pub fn slot(&self, id: ObjectId) -> Option<usize> {
        self.address(id).map(|address| address.slot as usize)
    }

    #[inline]
    pub fn matrix(&self, slot: usize) -> &DAffine3 {
        &self.matrices[self.matrix_of[slot] as usize]
    }

    pub fn bounds_of(&self, id: ObjectId) -> Option<Aabb> {
        self.slot(id).map(|slot| self.at(slot).shape.bounds(self.matrix(slot)))
    }

    pub fn boxes(&self) -> impl Iterator<Item = (ObjectId, Aabb)> {
        let objects = self.slots.iter().enumerate().filter_map(|(slot, object)| Some((slot, object.as_ref()?)));
        objects.map(|(slot, object)| (object.id, object.shape.bounds(self.matrix(slot))))
    }

    /// The object in a slot that the tree says is occupied.
    pub fn at(&self, slot: usize) -> &Object<T> {
        self.slots[slot].as_ref().expect("the tree leaves out empty slots")
    }

    pub fn insert(&mut self, object: Object<T>, matrix: DAffine3) {
        let slot = self.slot(object.id).unwrap_or_else(|| {
            self.added_since_clustering += 1;
            self.gaps.pop().map_or(self.slots.len(), |gap| gap as usize)
        });
        if slot == self.slots.len() {
            self.slots.push(None);
            self.matrix_of.push(self.matrices.len() as u32);
            self.matrices.push(matrix);
        }
        self.matrices[self.matrix_of[slot] as usize] = matrix;
        self.settle(slot, object);
    }

    fn settle(&mut self, slot: usize, object: Object<T>) {
        let id = object.id as usize;
        self.address_of.resize(self.address_of.len().max(id + 1), None);
        self.address_of[id] = Some(Address { slot: slot as u32, matrix: self.matrix_of[slot] });
        self.slots[slot] = Some(object);
        self.stale.resize(self.slots.len().div_ceil(LANES), Stale::default());
        let leaf = self.mark(slot);
        leaf.paint |= 1 << (slot % LANES);
        leaf.occupied |= 1 << (slot % LANES);
    }

    pub fn remove(&mut self, id: ObjectId) {
        if let Some(Address { slot, .. }) = self.address_of.get_mut(id as usize).and_then(Option::take) {
            self.slots[slot as usize] = None;
            self.gaps.push(slot);
            self.mark(slot as usize).occupied &= !(1 << (slot as usize % LANES));
        }
    }

    #[inline]
    pub fn place(&mut self, id: ObjectId, matrix: &DAffine3) {
        if let Some(address) = self.address(id) {
            self.mark(address.slot as usize);
            self.matrices[address.matrix as usize] = *matrix;
        }
    }

    /// The shape of an object, for a change that affects only its bounds.
    pub fn reshape(&mut self, slot: usize) -> &mut T {
        self.mark(slot);
        &mut self.slots[slot].as_mut().expect("the slot is an object's").shape
    }

    #[inline]
    fn mark(&mut self, slot: usize) -> &mut Stale {
        let stale = &mut self.stale[slot / LANES];
        if stale.place == 0 {
            self.stale_leaves.push(slot / LANES);
        }
        stale.place |= 1 << (slot % LANES);
        stale
    }

    /// Whether [`Self::commit`] is worth a thread of its own.
    pub fn has_much_to_commit(&self) -> bool {
        self.stale_leaves.len() > LEAVES_PER_JOB
    }

    /// Brings the batches and the tree up to date.
    pub fn commit(&mut self) {
        if self.stale_leaves.is_empty() {
            return;
        }
        let mostly_new = self.added_since_clustering * 2 > self.slots.len() - self.gaps.len();
        if !mostly_new {
            self.refresh();
        }
        if mostly_new || self.cost > self.clustered_cost * 3.0 {
            self.recluster();
            self.refresh();
            self.clustered_cost = self.cost;
        }
    }

    fn recluster(&mut self) {
        let (mut occupied, gaps): (Vec<_>, Vec<_>) =
            (0..self.slots.len()).partition(|&slot| self.slots[slot].is_some());
        let order = cluster(occupied.iter().map(|&slot| self.at(slot).shape.bounds(self.matrix(slot))));
        occupied = order.into_iter().map(|index| occupied[index as usize]).collect();

        let Self { mut slots, matrices, matrix_of, .. } = std::mem::take(self);
        self.matrices = matrices;
        self.matrix_of = occupied.iter().chain(&gaps).map(|&slot| matrix_of[slot]).collect();
        self.slots.resize_with(slots.len(), || None);
        self.gaps = (occupied.len() as u32..slots.len() as u32).rev().collect();
        for (slot, object) in occupied.into_iter().filter_map(|slot| slots[slot].take()).enumerate() {
            self.settle(slot, object);
        }
    }

    fn refresh(&mut self) {
        let leaves = &mut self.tree.levels[0];
        leaves.resize_with(self.stale.len(), Node::default);
        self.batches.resize_with(self.stale.len(), T::Batch::default);
        let mut changed = std::mem::take(&mut self.stale_leaves);
        changed.sort_unstable();

        let area = |node: &Node| node.bounds.map_or(0.0, |bounds| bounds.size().length_squared());
        let (mut rest, mut next) = (leaves.iter_mut().zip(&mut self.batches).zip(&mut self.stale), 0);
        let mut jobs: Vec<_> = changed
            .iter()
            .filter_map(|&leaf| Some((leaf, rest.nth(leaf - std::mem::replace(&mut next, leaf + 1))?)))
            .collect();
        let member = |slot: usize| (&self.slots[slot], &self.matrices[self.matrix_of[slot] as usize]);
        let growth = jobs.par_chunks_mut(LEAVES_PER_JOB).map(|mut jobs| {
            dispatch!(Level::new(), s => {
                let mut growth = 0.0;
                while let Some((leaf, ((node, batch), stale))) = jobs.split_off_first_mut() {
                    // This is bound by memory, so the next leaf is asked for while this one is worked on.
                    if let Some((next, ((node, batch), stale))) = jobs.first() {
                        for lane in ones(stale.place) {
                            let (slot, matrix) = member(next * LANES + lane);
                            prefetch_whole(slot);
                            prefetch_whole(matrix);
                        }
                        prefetch_whole(&**node);
                        T::prefetch_placement(batch);
                    }
                    let paint = std::mem::take(&mut stale.paint);
                    for lane in ones(std::mem::take(&mut stale.place)) {
                        let (Some(Object { shape, .. }), matrix) = member(*leaf * LANES + lane) else { continue };
                        if paint >> lane & 1 != 0 {
                            shape.paint_in(batch, lane);
                        }
                        shape.place_in(matrix, batch, lane);
                    }
                    growth -= area(node);
                    **node = Node::of_boxes(s, &T::boxes(batch), stale.occupied);
                    growth += area(node);
                }
                growth
            })
        });
        self.cost += growth.collect::<Vec<f64>>().iter().sum::<f64>();
        self.tree.refit(changed);
    }
}
