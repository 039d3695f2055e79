//! The views that show how a picture is made.

use glam::{DVec3, DVec4, UVec2, Vec3Swizzles, Vec4Swizzles};
use softbox_geometry::{ClippedPolygon, PlaneVectors, dot};

use crate::{
    DebugView, Line,
    scene::texel_store::UNTEXTURED,
    shading::{
        pixels::merge,
        sample::{FIRST_TAP, Mapping, to_fixed},
    },
    simd::lanes::*,
    tile::{
        CELLS, CellMask, TILE, Tile,
        rect::{pixel_at, pixel_positions},
    },
    visibility::{coverage::Stepper, faces::FaceId},
};

impl Tile<'_> {
    /// Fills `rows`, which are the tile's part of the picture, once it has been walked.
    #[simd]
    pub fn paint<S: Simd>(&mut self, s: S, rows: &mut [&mut [u32]]) {
        match self.job.settings.style {
            DebugView::Edges => rows.iter_mut().for_each(|row| row.fill(self.job.settings.background)),
            DebugView::Depth => self.paint_depth(rows),
            DebugView::Overdraw => self.paint_overdraw(s, rows),
            _ => self.shade(s, rows),
        }
        if self.job.settings.style == DebugView::Wireframe {
            self.paint_wireframe(rows);
        }
    }

    /// From white at the nearest that anything can be, to dark at the farthest.
    fn paint_depth(&self, rows: &mut [&mut [u32]]) {
        let (view, frame) = (self.job.view, self.job.view.frame());
        let depths = self.job.render_scene.bounds().corners().map(|corner| frame.n.dot(frame.eye - corner));
        let near = depths.into_iter().fold(f64::INFINITY, f64::min).max(view.depth_at(1.0));
        let per_metre = (depths.into_iter().fold(near, f64::max) - near).max(1e-12).recip();
        for (row, y) in rows.iter_mut().zip(0..) {
            for (pixel, x) in row.iter_mut().zip(0..) {
                let reversed_depth = self.reversed_depth(UVec2::new(x, y));
                let share = ((view.depth_at(reversed_depth.into()) - near) * per_metre).clamp(0.0, 1.0);
                // Most of the greys go to what is near, since a scene's box may reach far beyond what shows.
                let grey = 255.5 - 225.0 * share * 1.4 / (share + 0.4);
                *pixel = if reversed_depth > 0.0 { grey as u32 * 0x01_0101 } else { 0 };
            }
        }
    }

    /// Counts the faces that won each pixel when they were drawn, and those that are blended over it.
    #[inline(always)]
    fn paint_overdraw<S: Simd>(&mut self, s: S, rows: &mut [&mut [u32]]) {
        let mut counts = [[0_u8; TILE as usize]; TILE as usize];
        let mut count = |cell: usize, pixels: &CellMask| {
            for pixel in (0..LANES).flat_map(|block| ones(pixels[block]).map(move |lane| pixel_at(cell, block, lane))) {
                let count = &mut counts[pixel.y as usize][pixel.x as usize];
                *count = count.saturating_add(1);
            }
        };
        (0..CELLS).for_each(|cell| self.scratch.depth.patches_in(cell).for_each(|patch| count(cell, &patch.pixels)));
        for index in 0..self.scratch.blended.len() {
            let outline = self.scratch.blended[index].1;
            let stepper = Stepper::new(s, &outline);
            for cell in ones(stepper.cells(s, self)) {
                count(cell, &self.cover(s, &stepper, None, cell).pixels);
            }
        }
        for (pixel, count) in rows.iter_mut().zip(counts).flat_map(|(row, counts)| row.iter_mut().zip(counts)) {
            *pixel = count.checked_sub(1).map_or(self.job.settings.background, |more| DebugView::heat(more.into()));
        }
    }

    /// Draws the edges of the faces that won a pixel. Where two triangles of a mesh are one face, their diagonal is faint.
    fn paint_wireframe(&self, rows: &mut [&mut [u32]]) {
        let mut faces: Vec<_> = self.scratch.depth.patches.iter().map(|patch| patch.face).collect();
        faces.sort_unstable();
        faces.dedup();
        for face in faces {
            let placed = self.placed_face(face);
            let corners = placed.distinct_corners();
            let edges = (0..corners.len()).map(|k| (k, (k + 1) % corners.len(), 0.7));
            let diagonal = (corners.len() == 4 && self.owner_of(face).1.is_some()).then_some((1, 3, 0.25));
            for (from, to, opacity) in edges.chain(diagonal) {
                let line = Line { ends: [corners[from], corners[to]], color: 0x10141c, opacity: [opacity; 2] };
                line.project(self.job.view).iter().for_each(|line| self.draw_line(line, rows));
            }
        }
    }

    /// Takes the texture off a face's fragments, and for the view of mip levels colours them by theirs.
    #[cold]
    #[inline(never)]
    #[simd]
    pub(crate) fn paint_over<S: Simd>(&mut self, s: S, face: FaceId, cell: usize, pixels: &CellMask) {
        let (shading, lane) = (self.shading_for(s, face), face.lane());
        let (shading, out) = (&self.scratch.shadings[shading], &mut self.scratch.colors.fragments[cell % 2]);
        let levels = Mapping::new(s, shading, lane, self.job.texels, cell, None).levels;
        for (block, &pixels) in pixels.iter().enumerate() {
            merge::<S, false>(s, &mut out.base.starts[block], pixels, Words::splat(s, 0));
            merge::<S, false>(s, &mut out.base.weights[block], pixels, Words::splat(s, FIRST_TAP));
            if self.job.settings.style == DebugView::MipLevel {
                let color = if shading.sampler[lane] == UNTEXTURED {
                    0x606060
                } else {
                    DebugView::heat(levels[block] as usize)
                };
                merge::<S, false>(s, &mut out.tints[0][block], pixels, Words::splat(s, 0xff00_0000 | color));
            }
        }
    }

    /// Maps a texture as consoles did before they could divide: right at the corners of the face, once it is clipped,
    /// and stepped evenly across each triangle between them. Returns whether any of the face is left.
    #[inline(always)]
    pub(crate) fn step_affinely<S: Simd>(&mut self, s: S, face: FaceId, cell: usize) -> bool {
        let (view, placed) = (self.job.view, self.placed_face(face));
        let exact = view.plane_vectors(placed.in_camera(view));
        let numerators = placed.uv.map(|terms| exact.numerator(terms));
        let corners =
            placed.distinct_corners().iter().map(|&corner| view.to_screen * (corner - view.frame().eye).extend(1.0));
        let polygon: ClippedPolygon = ClippedPolygon::new(corners, &view.screen_planes());
        let mut is_first = true;
        for triangle in polygon.triangles() {
            let [p, m, n] = triangle.map(|corner: DVec4| (corner.xy() / corner.w).extend(1.0));
            let flat = PlaneVectors::new(p.into(), (m - p).into(), (n - p).into());
            let plane = |vector: [f64; 3]| (DVec3::from(vector) / flat.c[2]).as_vec3();
            let planes = numerators.map(|numerator| {
                let rays = [p, m, n].map(|corner| view.camera_ray(corner.xy() + 0.5).into());
                let [p, m, n] = rays.map(|ray| dot(ray, numerator) / dot(ray, exact.c));
                plane(flat.numerator([p, m - p, n - p]))
            });
            // Each triangle of the fan takes over beyond the edge that it shares with the one before.
            let beyond = plane(flat.b);
            if !beyond.is_finite() {
                continue;
            }
            for block in 0..LANES {
                let [x, y] = pixel_positions(s, self.origin, cell, block);
                let here =
                    if is_first { u16::MAX } else { bits((x * beyond.x + y * beyond.y + beyond.z).simd_ge(0.0)) };
                for (out, plane) in self.scratch.coordinates.iter_mut().zip(planes) {
                    merge::<S, false>(s, &mut out[block], here, to_fixed(x * plane.x + y * plane.y + plane.z));
                }
            }
            is_first = false;
        }
        !is_first
    }
}
