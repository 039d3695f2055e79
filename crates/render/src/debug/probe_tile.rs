//! Reads what a walked tile knows about one pixel, by running the steps that colour it.

use glam::{DVec2, IVec2, UVec2, Vec2};
use softbox_geometry::Alignment;

use crate::{
    Hit, ProbedFace, ProbedMaterial, ProbedTexture, Wrap,
    scene::texel_store::{SUBTEXELS, UNTEXTURED},
    shading::{
        fog::FogCurve,
        pixels::CellPass,
        sample::{self, Mapping},
    },
    simd::{lanes::*, primitives::Gather},
    tile::{Scratch, Tile, rect::locate},
    visibility::{columns::Lines, coverage::Stepper, faces::FaceId},
};

/// The fields of a [`ProbedFace`] that depend on the kind of shading.
pub struct ProbedLight {
    pub light: u32,
    pub material: Option<ProbedMaterial>,
    pub shadow: Option<f32>,
}

impl<'a> Tile<'a> {
    pub fn for_probing(job: crate::tile::Job<'a>, scratch: &'a mut Scratch) -> Self {
        Self { is_probed: true, ..Self::new(job, scratch) }
    }

    /// The faces that show at a pixel of the tile, with their reversed depth, from the front. Only the last can be solid.
    #[inline(always)]
    pub fn faces_at<S: Simd>(&mut self, s: S, pixel: UVec2) -> Vec<(FaceId, f32)> {
        let (cell, block, lane) = locate(pixel);
        let solid = self.scratch.depth.patches_in(cell).find(|patch| patch.pixels[block] >> lane & 1 != 0);
        let mut faces = Vec::from_iter(solid.map(|patch| (patch.face, self.reversed_depth(pixel))));
        for index in 0..self.scratch.blended.len() {
            let outline = self.scratch.blended[index].1;
            if outline.rect.cells() >> cell & 1 != 0 {
                let stepper = Stepper::new(s, &outline);
                let covered = self.cover(s, &stepper, None, cell);
                if covered.pixels[block] >> lane & 1 != 0 {
                    faces.push((outline.face, stepper.reversed_depth(covered.origins[block])[lane]));
                }
            }
        }
        faces.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| self.rank_of(a.0).cmp(&self.rank_of(b.0))));
        faces
    }

    pub fn hit(&self, (face, reversed_depth): (FaceId, f32), pixel: UVec2) -> Hit {
        let (view, place, placed) = (self.job.view, (self.origin + pixel).as_dvec2() + 0.5, self.placed_face(face));
        let ((object, part), toward_eye) = (self.owner_of(face), -view.ray(place).direction);
        let point = view.relative_point(place, reversed_depth.into()) + view.frame().eye;
        let normal = placed.vectors[2].cross(placed.vectors[1]).normalize_or(toward_eye);

        let triangle = self.rank_of(face).2 + u32::from(placed.is_in_second_triangle(point));
        Hit { object, part, triangle, point, normal: normal * normal.dot(toward_eye).signum() }
    }

    #[simd]
    pub fn probe<S: Simd>(&mut self, s: S, (face, reversed_depth): (FaceId, f32), pixel: UVec2) -> ProbedFace {
        let ((cell, block, lane), mut wanted) = (locate(pixel), [0; LANES]);
        wanted[block] = 1 << lane;
        self.scratch.colors.blended_reversed_depth[block] = Floats::splat(s, reversed_depth).into();
        let pass = CellPass { cell, wanted: &wanted, blocks: 1 << block, is_blended: true };
        let ProbedLight { light, material, shadow } = match self.uses_pbr {
            true => self.probe_material(s, face, &pass, pixel),
            false => self.probe_tint(s, face, &pass, pixel),
        };

        let (view, mut placed, shading) = (self.job.view, self.placed_face(face), self.shading_for(s, face));
        let [u, v] = self.scratch.shadings[shading].weights(s, face.lane(), cell, block);
        let (hit, mut weights) = (self.hit((face, reversed_depth), pixel), DVec2::new(u[lane].into(), v[lane].into()));
        if hit.part.is_some() && placed.is_in_second_triangle(hit.point) {
            // Two triangles of a mesh were drawn as one face, with the first one's vectors.
            let ([p, m, n], [_, left, corner, right]) = (placed.vectors, placed.corners);
            let (across, down) = (left - corner, right - corner);
            weights = Alignment { corner, across, down }.coordinates(p + m * weights.x + n * weights.y);
            placed.vectors = [corner, across, down];
        }
        let fog = self
            .job
            .settings
            .fog
            .as_ref()
            .map(|fog| FogCurve::new(fog, view).amount(Floats::splat(s, reversed_depth))[0]);
        ProbedFace {
            hit,
            path: match self.scratch.line_textures.lines_of(face) {
                Some(Lines::Columns) => "columns",
                Some(Lines::Rows) => "rows",
                None => "tiles",
            },
            world: placed.vectors,
            camera: view.flattened(placed.in_camera(view)),
            vectors: view.plane_vectors(placed.in_camera(view)),
            weights,
            depth: view.depth_at(reversed_depth.into()),
            texture: self.probe_texture(s, shading, face.lane(), pixel),
            light,
            material,
            shadow,
            fog: fog.map_or(0.0, |amount| (amount / 32768.0).clamp(0.0, 1.0)),
        }
    }

    #[inline(always)]
    fn probe_tint<S: Simd>(&mut self, s: S, face: FaceId, pass: &CellPass, pixel: UVec2) -> ProbedLight {
        let (cell, block, lane) = locate(pixel);
        self.clear_fragments(cell);
        self.write_fragments::<S, false>(s, face, cell, pass.wanted, pass.blocks);
        let tints =
            |tile: &Self| each!(light in 2 => tile.scratch.colors.fragments[cell % 2].tints[light][block][lane]);
        let [sunlit, shaded] = tints(self);
        let mut shadow = None;
        if self.job.sunlight.is_some() && sunlit != shaded {
            self.scratch.shadow[block] = Lanes::default();
            self.shade_tints(s, pass);
            shadow = Some(self.scratch.shadow[block][lane]);
        }
        if self.punctual_lighting.is_some() {
            self.brighten_tints(s, pass);
        }
        ProbedLight { light: tints(self)[0], material: None, shadow }
    }

    /// From the fragment that has just been written.
    #[inline(always)]
    fn probe_texture<S: Simd>(&self, s: S, shading: usize, face_lane: usize, pixel: UVec2) -> Option<ProbedTexture> {
        let ((cell, block, lane), shading) = (locate(pixel), &self.scratch.shadings[shading]);
        if shading.sampler[face_lane] == UNTEXTURED {
            return None;
        }
        let (store, fragments) = (self.job.texels, &self.scratch.colors.fragments[cell % 2]);
        let mapping = Mapping::new(s, shading, face_lane, store, cell, None);
        let level = (mapping.levels[block] as u32).min((Vec2::from(mapping.sampler.size).max_element() as u32).ilog2());
        let stored = mapping.sampler.levels[level as usize];
        let size = Vec2::from(stored.span).as_ivec2() / SUBTEXELS as i32;

        // The taps start at the texel above and to the left, in a level that has a border.
        let offset = fragments.base.starts[block][lane].checked_sub(stored.start)?;
        let [_, down, _, right] =
            fragments.base.weights[block][lane].to_le_bytes().map(|weight| i32::from(weight >= 64));
        let nearest =
            IVec2::new((offset % stored.stride / 2) as i32 + right, (offset / stored.stride) as i32 + down) - 1;
        let texel = [0, 1].map(|axis| match mapping.sampler.wrap[axis] {
            Wrap::Repeat => nearest[axis].rem_euclid(size[axis]) as u32,
            Wrap::Clamp | Wrap::Mirror => nearest[axis].clamp(0, size[axis] - 1) as u32,
        });
        let places = Gather::new(s, &store.texels, &fragments.base.starts);
        let [u, v] = mapping.coordinates(block);
        Some(ProbedTexture {
            coordinates: DVec2::new(u[lane].into(), v[lane].into()),
            level,
            level_size: size.as_uvec2(),
            texel: texel.into(),
            color: sample::filter(s, &places, block, fragments.base.weights[block].load(s)).pack(s)[lane],
        })
    }
}
