//! Finds the boxes of a BVH that reach into a small part of the picture, such as a tile.

use std::ops::RangeInclusive;

use glam::{DAffine3, UVec2, Vec2};

use super::{ink::MAX_REACH, solid::SolidModel};
use crate::{
    ObjectId, RenderScene, View, Visible,
    scene::bvh::{Bvh, Origin},
    simd::lanes::*,
    tile::rect::Rect,
    visibility::{
        depth::DepthTile,
        frustum_culling::Dropped,
        placement::{Rows, project_boxes, to_tile},
    },
};

/// A box that was found, and where it is in the window that was searched.
#[derive(Clone, Copy)]
pub struct Found {
    pub item: u32,
    pub middle: Vec2,
    /// Infinite if the box reaches the eye.
    pub half_size: Vec2,
}

impl Found {
    /// Its longer side, in pixels.
    #[inline]
    pub fn extent(&self) -> f32 {
        self.half_size.max_element() * 2.0
    }
}

/// An object that was found.
#[derive(Clone, Copy)]
pub struct FoundObject<'a> {
    pub id: ObjectId,
    pub solid: Option<SolidModel<'a>>,
    pub place: Found,
}

/// What is looked for, and where.
pub struct Search<'a> {
    view: &'a View,
    /// The window's top left pixel, and its size, which is at most a tile's.
    origin: UVec2,
    size: UVec2,
    /// Boxes that are smaller than this many pixels are passed over.
    pub min_extent: f32,
    /// So are objects that reach none of these heights in the world.
    pub heights: RangeInclusive<f64>,
    /// So are those that are wholly farther than this.
    pub min_reversed_depth: f32,
    /// So are those that this hides.
    pub occluders: Option<&'a mut DepthTile>,
}

impl<'a> Search<'a> {
    /// A search for everything in a window.
    pub fn new(view: &'a View, origin: UVec2, size: UVec2) -> Self {
        let heights = f64::NEG_INFINITY..=f64::INFINITY;
        Self { view, origin, size, min_extent: 0.0, heights, min_reversed_depth: 0.0, occluders: None }
    }

    /// The items of a tree that is in the space which `to_world` places.
    #[simd]
    pub fn items<S: Simd>(&mut self, s: S, tree: &Bvh, to_world: &DAffine3) -> Vec<Found> {
        let rows = to_tile(self.view, self.origin, to_world);
        self.descend(s, tree, &Dropped::default(), Origin::default(), &rows)
    }

    /// The objects of a render scene, with the solids that are not drawn.
    #[simd]
    pub fn objects<'r, S: Simd>(&mut self, s: S, scene: &'r RenderScene, visible: &Visible) -> Vec<FoundObject<'r>> {
        let eye = self.view.frame().eye;
        let origin = Origin::new(eye);
        let rows = to_tile(self.view, self.origin, &DAffine3::from_translation(eye));
        let models = self.descend(s, &scene.models.tree, &visible.models, origin, &rows);
        let mut objects = Vec::with_capacity(models.len());
        for place in models {
            let object = scene.models.at(place.item as usize);
            let solid = object.shape.model.as_solid();
            if !solid.is_some_and(SolidModel::has_clear_faces) {
                objects.push(FoundObject { id: object.id, solid, place });
            }
        }
        for place in self.descend(s, &scene.clear_solids.tree, &Dropped::default(), origin, &rows) {
            let id = scene.clear_solids.at(place.item as usize).id;
            let solid = scene.models.slot(id).and_then(|slot| scene.models.at(slot).shape.model.as_solid());
            objects.push(FoundObject { id, solid, place });
        }
        for place in self.descend(s, &scene.quads.tree, &visible.quads, origin, &rows) {
            objects.push(FoundObject { id: scene.quads.at(place.item as usize).id, solid: None, place });
        }
        objects
    }

    #[simd]
    fn descend<S: Simd>(&mut self, s: S, tree: &Bvh, dropped: &Dropped, origin: Origin, rows: &Rows) -> Vec<Found> {
        let mut found = Vec::new();
        let mut pending = Vec::from_iter(tree.root().map(|_| (tree.height(), 0)));
        while let Some((height, index)) = pending.pop() {
            let node = tree.node(height, index);
            let boxes = project_boxes(s, node, origin, rows, self.size, MAX_REACH);
            let [half_width, half_height] = each!(axis in 2 => boxes.half_size[axis].load(s));
            let middle_y = node.centre[1].load(s);
            let reach_y = node.half_size[1].load(s);
            let unwanted = (half_width.simd_lt(self.min_extent / 2.0) & half_height.simd_lt(self.min_extent / 2.0))
                | boxes.reversed_depth.load(s).simd_lt(self.min_reversed_depth)
                | (middle_y + reach_y).simd_lt(*self.heights.start() as f32)
                | (middle_y - reach_y).simd_gt(*self.heights.end() as f32);
            for lane in ones(boxes.touching & !bits(unwanted) & !dropped.lanes(height, index)) {
                if let Some(depth) = &mut self.occluders
                    && depth.hides(s, Rect::unpack(boxes.rects[lane]), boxes.reversed_depth[lane])
                {
                    continue;
                }
                let item = index * LANES + lane;
                if height > 1 {
                    pending.push((height - 1, item));
                } else {
                    let middle = Vec2::new(boxes.middle[0][lane], boxes.middle[1][lane]);
                    let half_size = Vec2::new(boxes.half_size[0][lane], boxes.half_size[1][lane]);
                    found.push(Found { item: item as u32, middle, half_size });
                }
            }
        }
        found
    }
}
