//! The objects that stand out in an editor's picture, such as the selection, and the tint on their faces.

use std::sync::Arc;

use glam::{DAffine3, Vec2};

use crate::{
    Model, ObjectId, RenderScene, View,
    color::{Fractions, Pixels},
    shading::pixels::merge,
    simd::lanes::*,
    tile::{CellMask, Tile},
    visibility::faces::FaceId,
};

/// The share of a highlighted face's colour that is the highlight's. It is mild, so that textures can still be judged.
const TINT: f32 = 0.15;

/// A set of objects, with a bit for each id.
#[derive(Clone, Debug, Default)]
pub struct ObjectSet {
    words: Vec<u64>,
    len: usize,
}

impl ObjectSet {
    #[inline]
    pub(crate) fn contains(&self, id: ObjectId) -> bool {
        self.words.get(id as usize / 64).is_some_and(|word| word >> (id % 64) & 1 != 0)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = ObjectId> {
        (0..).step_by(64).zip(&self.words).flat_map(|(first, &word)| ones(word).map(move |bit| first + bit as ObjectId))
    }
}

impl FromIterator<ObjectId> for ObjectSet {
    fn from_iter<I: IntoIterator<Item = ObjectId>>(ids: I) -> Self {
        let mut words = Vec::<u64>::new();
        for id in ids {
            let index = id as usize / 64;
            if index >= words.len() {
                words.resize(index + 1, 0);
            }
            words[index] |= 1 << (id % 64);
        }
        let len = words.iter().map(|word| word.count_ones() as usize).sum();
        Self { words, len }
    }
}

/// A model that is not in the render scene, of which only the edges are drawn.
#[derive(Clone)]
pub struct UnseenModel {
    /// It is compared by identity.
    pub model: Arc<Model>,
    /// From the model to the world.
    pub to_world: DAffine3,
}

impl PartialEq for UnseenModel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model) && self.to_world == other.to_world
    }
}

impl std::fmt::Debug for UnseenModel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "UnseenModel at {}", self.to_world.translation)
    }
}

/// Objects that each get a tint and their own edges, which show dimly through walls.
#[derive(Clone, Debug)]
pub struct Highlight {
    /// Their ids. The set may be large, so it is compared by identity.
    pub objects: Arc<ObjectSet>,
    /// Of a model, only the part with this index.
    pub part: Option<u32>,
    /// More that get edges.
    pub unseen: Vec<UnseenModel>,
    /// As `0xRRGGBB`.
    pub color: u32,
}

impl PartialEq for Highlight {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.objects, &other.objects)
            && self.part == other.part
            && self.unseen == other.unseen
            && self.color == other.color
    }
}

impl Highlight {
    /// The corners of a part of the picture that holds all of the objects. Tiles elsewhere need not look for them.
    pub(crate) fn area(&self, render_scene: &RenderScene, view: &View) -> [Vec2; 2] {
        const MAX_MEASURED: usize = 4096;
        if self.objects.len() > MAX_MEASURED {
            return [Vec2::MIN, Vec2::MAX];
        }
        view.area_of(&self.objects.iter().filter_map(|id| render_scene.bounds_of(id)?.non_empty()).collect())
    }
}

impl Tile<'_> {
    /// Notes the `pixels` of a cell, if `face` belongs to a highlighted object.
    pub(crate) fn mark(&mut self, highlight: &Highlight, face: FaceId, cell: usize, pixels: &CellMask) {
        let (object, part) = self.owner_of(face);
        if highlight.objects.contains(object) && highlight.part.is_none_or(|wanted| part == Some(wanted)) {
            for (marked, pixels) in self.marked[cell % 2].iter_mut().zip(pixels) {
                *marked |= pixels;
            }
        }
    }

    /// Tints the marked pixels of a finished cell.
    #[simd]
    pub(crate) fn tint<S: Simd>(&mut self, s: S, highlight: &Highlight, cell: usize) {
        let color = Pixels::unpack(s, Words::splat(s, highlight.color));
        let amount = Fractions::of_32768(s, Floats::splat(s, TINT * 32768.0));
        let marked = std::mem::take(&mut self.marked[cell % 2]);
        for (block, marked) in self.scratch.colors.pixels.iter_mut().zip(marked) {
            if marked != 0 {
                let tinted = Pixels::unpack(s, block.load(s)).mix(s, color, amount).pack(s);
                merge::<S, false>(s, block, marked, tinted);
            }
        }
    }
}
