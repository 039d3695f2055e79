//! Visits the render scene's boxes from near to far, and skips those that what is drawn already hides.

use glam::UVec2;

use super::{
    face_setup::FaceSetup,
    placement::{PlacedMesh, Placement, Rows, project_boxes, to_tile},
};
use crate::{
    ObjectId,
    scene::bvh::{Node, Origin},
    simd::{lanes::*, primitives::prefetch_whole},
    skinning::deformer::prefetch_weights,
    tile::{
        TILE, Tile,
        rect::{Rect, locate},
    },
};

/// In pixels: more than snapping and rounding move a corner.
const MARGIN: f32 = 0.05;

#[derive(Clone, Copy)]
enum Tree {
    Quads,
    Models,
    /// Of the model in this slot.
    Parts(u32),
    /// Of the mesh with this placement.
    Packets(u32),
    /// Not trees: the index is into the tile's waiting faces.
    Opaque,
    CutOuts,
}

/// An entry of a tree, and where it is in the tile.
#[derive(Clone, Copy)]
pub struct Visit {
    tree: Tree,
    height: u8,
    index: u32,
    rect: Rect,
}

impl Tile<'_> {
    /// Starts the tile at `origin`, and finds the nearest solid face at each of its pixels.
    #[simd]
    pub fn walk<S: Simd>(&mut self, s: S, origin: UVec2) {
        self.start(origin);
        self.walk_trees(s);
    }

    /// Like [`Self::walk`] of the tile that has this pixel of the picture, but only the pixel's own cell is sure to be right.
    #[simd]
    pub fn walk_at<S: Simd>(&mut self, s: S, pixel: UVec2) {
        self.start(pixel / TILE * TILE);
        let (cell, ..) = locate(pixel % TILE);
        self.scratch.depth.block_off_all_but(cell);
        self.walk_trees(s);
    }

    #[inline(always)]
    fn walk_trees<S: Simd>(&mut self, s: S) {
        let render_scene = self.job.render_scene;
        for (tree, boxes) in [(Tree::Quads, &render_scene.quads.tree), (Tree::Models, &render_scene.models.tree)] {
            if boxes.root().is_some() {
                self.enter(s, tree, boxes.height(), 0);
            }
        }
        self.empty_queue(s);
    }

    /// Like [`Self::walk`], as if there were only this object.
    #[simd]
    pub fn walk_alone<S: Simd>(&mut self, s: S, origin: UVec2, object: ObjectId) {
        self.start(origin);
        if let Some(slot) = self.job.render_scene.quads.slot(object) {
            self.draw_packet(s, 0, (slot / LANES) as u32, 1 << (slot % LANES));
        }
        if let Some(slot) = self.job.render_scene.models.slot(object) {
            self.enter(s, Tree::Models, 0, slot);
        }
        self.empty_queue(s);
    }

    #[inline(always)]
    fn empty_queue<S: Simd>(&mut self, s: S) {
        while let Some(entry) = self.scratch.queue.pop() {
            let (reversed_depth, visit) =
                (f32::from_bits((entry >> 32) as u32), self.scratch.visits[entry as u32 as usize]);
            if !self.scratch.depth.hides(s, visit.rect, reversed_depth) {
                self.enter(s, visit.tree, visit.height.into(), visit.index as usize);
                continue;
            }
            self.counts.boxes_hidden += 1;
            if self.scratch.depth.cells_open_to(s, reversed_depth) == 0 {
                self.counts.boxes_hidden += self.scratch.queue.len() as u64;
                break;
            }
        }
    }

    #[inline(always)]
    fn queue(&mut self, reversed_depth: f32, visit: Visit) {
        self.scratch.queue.push(u64::from(reversed_depth.max(0.0).to_bits()) << 32 | self.scratch.visits.len() as u64);
        self.scratch.visits.push(visit);
    }

    /// A face that is large or cut out is costly to draw in vain, so it waits for its own turn.
    #[inline(always)]
    pub(crate) fn queue_face(&mut self, outline: FaceSetup, is_tested: bool) {
        let (tree, index) = (if is_tested { Tree::CutOuts } else { Tree::Opaque }, self.scratch.waiting.len() as u32);
        self.queue(outline.nearest(), Visit { tree, height: 0, index, rect: outline.rect });
        self.scratch.waiting.push(outline);
    }

    #[simd]
    fn enter<S: Simd>(&mut self, s: S, mut tree: Tree, mut height: usize, mut index: usize) {
        let (render_scene, view, visible) = (self.job.render_scene, self.job.view, self.job.visible);
        let in_world = (Origin::new(view.frame().eye), self.placements[0].to_tile);
        let deformed;
        // An item that is a tree of its own leads straight on to that tree's root.
        let (node, (origin, rows), dropped): (&Node, (Origin, Rows), u16) = loop {
            match (tree, height) {
                (Tree::Opaque | Tree::CutOuts, _) => {
                    let (outline, is_tested) = (self.scratch.waiting[index], matches!(tree, Tree::CutOuts));
                    return match self.lines_for(&outline) {
                        Some(lines) => self.draw_by_lines(s, &outline, lines, is_tested),
                        None if is_tested => self.draw_cut_out(s, &outline),
                        None => self.draw_opaque::<S, true>(s, &outline),
                    };
                }
                (Tree::Quads, 1) => {
                    let lanes = render_scene.quads.tree.node(1, index).occupied & !visible.quads.lanes(1, index);
                    return self.draw_packet(s, 0, index as u32, lanes);
                }
                (Tree::Quads, _) => {
                    break (render_scene.quads.tree.node(height, index), in_world, visible.quads.lanes(height, index));
                }
                (Tree::Models, 0) => {
                    let model = &render_scene.models.at(index).shape.model;
                    height = if model.parts().len() == 1 { 0 } else { model.part_tree().tree.height() };
                    (tree, index) = (Tree::Parts(index as u32), 0);
                }
                (Tree::Models, _) => {
                    break (
                        render_scene.models.tree.node(height, index),
                        in_world,
                        visible.models.lanes(height, index),
                    );
                }
                (Tree::Parts(slot), 0) => {
                    let object = render_scene.models.at(slot as usize);
                    let model = &object.shape.model;
                    let part = if model.parts().len() == 1 { 0 } else { model.part_tree().part_of_item[index] };
                    let matrix =
                        object.shape.packets_to_world(render_scene.models.matrix(slot as usize), part as usize);
                    let (mesh, deformer) = object.shape.shown().packets(part as usize);
                    let mesh = PlacedMesh { mesh, deformer, samplers: &object.shape.samplers, slot, part };
                    height = mesh.mesh.tree.height();
                    (tree, index) = (Tree::Packets(self.placements.len() as u32), 0);
                    self.placements.push(Placement::new(view, self.origin, &matrix, Some(mesh)));
                }
                (Tree::Parts(slot), _) => {
                    let object = render_scene.models.at(slot as usize);
                    let matrix = object.shape.model_to_world(render_scene.models.matrix(slot as usize));
                    let rows = to_tile(view, self.origin, &matrix);
                    break (object.shape.shown().part_tree().node(height, index), (Origin::default(), rows), 0);
                }
                (Tree::Packets(placement), _) => {
                    let &Placement { mesh: Some(ref placed), to_tile, .. } = &self.placements[placement as usize]
                    else {
                        unreachable!("packets belong to a mesh");
                    };
                    if height == 0 {
                        return self.draw_packet(s, placement, index as u32, placed.mesh.packets[index].occupied);
                    }
                    if let Some(deformer) = &placed.deformer {
                        deformed = deformer.node(s, height, index);
                        break (&deformed, (Origin::default(), to_tile), 0);
                    }
                    break (placed.mesh.tree.node(height, index), (Origin::default(), to_tile), 0);
                }
            }
        };

        let mesh = if let Tree::Packets(placement) = tree {
            self.placements[placement as usize].mesh.map(|placed| placed.mesh)
        } else {
            None
        };
        let boxes = project_boxes(s, node, origin, &rows, self.size, MARGIN);
        let mut queued = 0;
        for lane in ones(boxes.touching & !dropped) {
            let (rect, reversed_depth) = (Rect::unpack(boxes.rects[lane]), boxes.reversed_depth[lane]);
            if rect.cells() & self.scratch.depth.cells_open_to(s, reversed_depth) == 0 {
                self.counts.boxes_hidden += 1;
                continue;
            }
            queued |= 1 << lane;
            // It is likely to be entered soon, and is seldom in the cache.
            match (mesh, height) {
                (Some(mesh), 1) => {
                    let packet = &mesh.packets[index * LANES + lane];
                    prefetch_whole(&packet.corners);
                    prefetch_whole(&packet.occupied);
                    prefetch_whole(&packet.paints.two_sided);
                }
                (Some(mesh), _) => prefetch_whole(mesh.tree.node(height - 1, index * LANES + lane)),
                _ => {}
            }
            self.queue(
                reversed_depth,
                Visit { tree, height: height as u8 - 1, index: (index * LANES + lane) as u32, rect },
            );
        }
        if let (Tree::Packets(placement), Some(mesh), 1) = (tree, mesh, height)
            && self.placements[placement as usize].deformer().is_some()
        {
            prefetch_weights(&mesh.packets[index * LANES..], queued);
        }
    }
}
