//! Closes the solids that the cut-away passes through, so that a block does not look like a room.
//!
//! Each side of a cross-section adds to the winding number of the pixels on its right. A pixel is capped if that is
//! above zero, which is right for solids with holes, and for solids that overlap.

use fearless_simd::dispatch;
use glam::{DMat4, DVec2, DVec3, DVec4, UVec2, Vec3Swizzles, Vec4Swizzles};

use super::{
    outline::{Outline, section_height},
    search::Search,
    solid::SolidModel,
};
use crate::{
    Hit, ObjectId, RenderScene, Renderer, View, Visible, mix_pixels,
    simd::lanes::*,
    tile::{TILE, Tile, rect::locate},
};

/// The colour of a cut surface, as `0xRRGGBB`.
pub const CAP_COLOR: u32 = 0x434a57;
/// In 256ths: how much of the highlight's colour a highlighted solid's cap has.
const CAP_TINT: u32 = 96;
/// What a highlighted solid adds to a winding number, where any other adds 1.
const HIGHLIGHTED: i32 = 1 << 16;

/// The solids in a search's window that get a cap at this height.
#[inline(always)]
fn capped_solids<'a, S: Simd>(
    s: S,
    mut search: Search,
    (scene, visible): (&'a RenderScene, &Visible),
    view: &View,
    height: f64,
) -> Vec<(ObjectId, Outline<'a>)> {
    search.heights = height..=height;
    let mut solids = Vec::new();
    for object in search.objects(s, scene, visible) {
        if object.solid.is_some_and(SolidModel::has_opaque_faces)
            && let Some(placed) = scene.placed(object.id, view.frame())
        {
            solids.push((object.id, placed.outline()));
        }
    }
    solids
}

/// For each pixel of a tile, how its winding number differs from that of the pixel on its left. It is zero between tiles.
#[derive(Default)]
pub struct Windings {
    steps: Vec<i32>,
    origin: DVec2,
    size: UVec2,
}

impl Windings {
    fn start(&mut self, origin: UVec2, size: UVec2) {
        self.steps.resize((TILE * TILE) as usize, 0);
        self.origin = origin.as_dvec2();
        self.size = size;
    }

    fn add_section(&mut self, outline: &Outline, view: &View, height: f64, weight: i32) {
        let Some(solid) = outline.solid else { return };
        let mut from_eye = outline.to_world;
        from_eye.translation -= view.frame().eye;
        let to_screen = view.to_screen * DMat4::from(from_eye);
        let weight = if from_eye.matrix3.determinant() < 0.0 { -weight } else { weight };
        // Loops that the near plane cuts are closed along it, through the first point at which any is cut.
        let mut first_cut = None;
        solid.for_each_section_side(&outline.to_world, height, |ends| {
            let [from, to] = each!(end in 2 => to_screen * ends[end].extend(1.0));
            let [start, stop] = [from.w - from.z, to.w - to.z];
            if start >= 0.0 && stop >= 0.0 {
                self.add_side(from, to, weight);
            } else if start >= 0.0 || stop >= 0.0 {
                let cut = from.lerp(to, start / (start - stop));
                let anchor = *first_cut.get_or_insert(cut);
                let [first, last] = if start >= 0.0 { [from, anchor] } else { [anchor, to] };
                self.add_side(first, cut, weight);
                self.add_side(cut, last, weight);
            }
        });
    }

    /// The ends are (x, y, reversed depth, 1) times w, in the picture.
    fn add_side(&mut self, from: DVec4, to: DVec4, weight: i32) {
        let [from, to] = [from.xy() / from.w - self.origin, to.xy() / to.w - self.origin];
        let (top, bottom, step) = if from.y < to.y { (from, to, -weight) } else { (to, from, weight) };
        let slope = (bottom.x - top.x) / (bottom.y - top.y);
        for y in top.y.ceil() as u32..(bottom.y.ceil() as u32).min(self.size.y) {
            let x = (top.x + (f64::from(y) - top.y) * slope).ceil() as u32;
            if x < self.size.x {
                let total = &mut self.steps[(y * TILE + x) as usize];
                *total = total.wrapping_add(step);
            }
        }
    }
}

impl Tile<'_> {
    /// Paints the caps over `rows`, and gives them depth. All that was drawn is under the cut, and so behind them.
    #[simd]
    pub fn draw_caps<S: Simd>(&mut self, s: S, rows: &mut [&mut [u32]]) {
        let (Some(cut), Some(cut_height)) = (self.cut, self.job.settings.cut_height) else { return };
        let is_seen_from_above = cut.z < 0.0;
        if !is_seen_from_above {
            return;
        }
        let view = self.job.view;
        let height = section_height(cut_height);
        let search = Search::new(view, self.origin, self.size);
        let solids = capped_solids(s, search, (self.job.render_scene, self.job.visible), view, height);
        if solids.is_empty() {
            return;
        }
        let scratch = &mut *self.scratch;
        scratch.windings.start(self.origin, self.size);
        for (id, outline) in &solids {
            let is_highlighted = self.highlight.is_some_and(|highlight| highlight.objects.contains(*id));
            scratch.windings.add_section(outline, view, height, if is_highlighted { HIGHLIGHTED } else { 1 });
        }

        let tinted = self.highlight.map_or(CAP_COLOR, |highlight| mix_pixels(CAP_COLOR, highlight.color, CAP_TINT));
        for ((row, steps), y) in rows.iter_mut().zip(scratch.windings.steps.chunks_exact_mut(TILE as usize)).zip(0..) {
            let mut winding = 0_i32;
            for ((pixel, step), x) in row.iter_mut().zip(steps).zip(0..) {
                winding = winding.wrapping_add(std::mem::take(step));
                if winding <= 0 {
                    continue;
                }
                *pixel = if winding >= HIGHLIGHTED { tinted } else { CAP_COLOR };
                let place = (self.origin + UVec2::new(x, y)).as_vec2();
                let (cell, block, lane) = locate(UVec2::new(x, y));
                scratch.depth.make_ready(s, cell);
                let depth = &mut scratch.depth.reversed_depth[cell][block][lane];
                *depth = depth.max((cut.x * place.x + cut.y * place.y + cut.w) / -cut.z);
            }
        }
    }
}

impl Renderer {
    /// The solid whose cap is at a pixel. Where solids overlap, it is the one with the lowest rank.
    pub(crate) fn pick_cap(
        &self,
        scene: &RenderScene,
        (view, visible): (&View, &Visible),
        cut_height: f64,
        pixel: UVec2,
    ) -> Option<Hit> {
        let ray = view.ray(pixel.as_dvec2() + 0.5);
        if ray.direction.y >= 0.0 {
            return None;
        }
        let point = ray.meet_plane(DVec3::Y * cut_height, DVec3::Y)?;
        let height = section_height(cut_height);
        let search = Search::new(view, pixel, UVec2::ONE);
        let mut solids = dispatch!(self.simd.level, s => capped_solids(s, search, (scene, visible), view, height));
        solids.retain(|(id, outline)| !visible.is_culled(scene, *id) && section_holds(outline, height, point.xz()));
        let object = solids.into_iter().map(|(id, _)| id).min_by_key(|&id| scene.rank_of(id))?;
        Some(Hit { object, part: Some(0), triangle: Hit::NO_TRIANGLE, point, normal: DVec3::Y })
    }
}

/// Whether a solid's cross-section holds this x and z: a line from there crosses its sides an odd number of times.
fn section_holds(outline: &Outline, height: f64, point: DVec2) -> bool {
    let mut is_inside = false;
    for ends in outline.section(height) {
        let [from, to] = ends.map(|end| outline.to_world.transform_point3(end).xz() - point);
        if (from.y > 0.0) != (to.y > 0.0) && from.x + (to.x - from.x) * from.y / (from.y - to.y) > 0.0 {
            is_inside = !is_inside;
        }
    }
    is_inside
}
