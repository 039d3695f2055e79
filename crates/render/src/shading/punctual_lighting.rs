//! Finds the point, spot and directional lights that reach a cell, and how much of each arrives at its pixels.

use glam::{Vec2, Vec3, Vec4};
use softbox_geometry::dot;

use super::pixels::{Blocks, CellPass};
use crate::{
    DebugView, PunctualKind, RenderScene, RenderSettings, View,
    scene::light::{LightInstance, PlacedLight},
    shadows::{
        shadow_cube::{CubeLayout, unshadowed},
        sunlight::{CellPoints, Sunlight},
    },
    simd::lanes::*,
    tile::{Tile, blocks_of, rect::pixel_positions},
};

pub struct VisibleLight<'a> {
    extracted: &'a LightInstance,
    is_directional: bool,
    /// For a directional light that casts shadows.
    shadow_map: Option<Box<Sunlight<'a>>>,
    /// For any other that does.
    shadow_cube: Option<CubeLayout>,
    /// From the eye.
    position: Vec3,
    direction: Vec3,
    pub strength: Vec3,
    per_range_squared: f32,
    /// For a spot, glTF's scale and offset of the cosine from its axis.
    cone: Option<[f32; 2]>,
    area: [Vec2; 2],
}

/// The lights that reach into one picture.
pub struct PunctualLighting<'a> {
    punctual_lights: Vec<VisibleLight<'a>>,
    /// Of each sixteen: their positions, and their ranges squared.
    spheres: Vec<([Lanes<f32>; 3], Lanes<f32>)>,
    from_screen: [Vec4; 4],
}

impl<'a> PunctualLighting<'a> {
    pub fn new(render_scene: &'a RenderScene, view: &View, settings: &RenderSettings) -> Option<Self> {
        let frustum = (!render_scene.punctual_lights.is_empty()
            && matches!(settings.style, DebugView::Lit | DebugView::Affine))
        .then(|| view.frustum())?;
        let in_view = render_scene.punctual_lights.iter().filter(|extracted| {
            extracted.placed.strength() != Vec3::ZERO && !frustum.excludes(&extracted.placed.reach())
        });
        let seen = |extracted: &'a LightInstance| {
            let PlacedLight { punctual_light, position, direction } = extracted.placed;
            let cone = if let PunctualKind::Spot { inner, outer } = punctual_light.punctual_kind {
                Some([inner, outer].map(|angle| libm::cos(angle.to_radians())))
            } else {
                None
            };
            VisibleLight {
                extracted,
                is_directional: punctual_light.punctual_kind == PunctualKind::Directional,
                shadow_map: (extracted.shadow_map.as_ref())
                    .and_then(|map| Sunlight::along(direction, map, render_scene, view, settings))
                    .map(Box::new),
                shadow_cube: extracted
                    .placed
                    .has_shadow_cube()
                    .then(|| CubeLayout::new(&extracted.placed, render_scene.cube_size)),
                position: (position - view.frame().eye).as_vec3(),
                direction: direction.as_vec3(),
                strength: extracted.placed.strength(),
                per_range_squared: extracted.placed.range().powi(-2) as f32,
                cone: cone.map(|[inner, outer]| [1.0, -outer].map(|term| (term / (inner - outer).max(1e-3)) as f32)),
                area: view.area_of(&extracted.placed.reach()),
            }
        };
        let punctual_lights: Vec<_> = in_view.map(seen).collect();
        let spheres = punctual_lights.chunks(LANES).map(|punctual_lights| {
            let mut spheres = <([Lanes<f32>; 3], Lanes<f32>)>::default();
            for (lane, punctual_light) in punctual_lights.iter().enumerate() {
                scatter(&mut spheres.0, lane, punctual_light.position.to_array());
                spheres.1[lane] = punctual_light.per_range_squared.recip();
            }
            spheres
        });
        let (spheres, from_screen) = (spheres.collect(), [0, 1, 2, 3].map(|row| view.from_screen.row(row).as_vec4()));
        (!punctual_lights.is_empty()).then_some(Self { punctual_lights, spheres, from_screen })
    }

    pub(crate) fn areas(&self) -> impl Iterator<Item = [Vec2; 2]> {
        self.punctual_lights.iter().map(|punctual_light| punctual_light.area)
    }

    /// `index` is one of [`LitBlocks::in_reach`].
    #[inline(always)]
    pub fn get(&self, index: u32) -> &VisibleLight<'a> {
        &self.punctual_lights[index as usize]
    }
}

/// For the cell that is being lit.
#[derive(Default)]
pub struct LitBlocks {
    pub in_reach: Vec<u32>,
    /// For each block, from the eye.
    points: [[Lanes<f32>; 3]; LANES],
    /// Shadows are looked up a little way along these.
    pub normals: [[Lanes<f32>; 3]; LANES],
    /// What simple shading has summed.
    pub light: [[Lanes<f32>; 3]; LANES],
}

/// Where a light's shadows are to be found, for one cell.
#[derive(Clone, Copy)]
pub enum LightShadows<'a> {
    None,
    Cube(&'a [u32], &'a CubeLayout),
    /// In the scratch's `shadow`, for these blocks.
    Found(u16),
}

/// One light at the pixels of a block.
pub struct Arrival<S: Simd> {
    /// From the light to the pixel.
    pub away: [Floats<S>; 3],
    squared_distance: Floats<S>,
    pub per_distance: Floats<S>,
    /// The cosine at the face, times the distance.
    pub facing: Floats<S>,
    /// What multiplies the light's strength. It includes the cosine.
    pub amount: Floats<S>,
}

impl VisibleLight<'_> {
    #[inline(always)]
    pub fn has_shadows(&self) -> bool {
        self.extracted.placed.punctual_light.shadows
    }

    /// Before shadows. None if it lights none of the `wanted` pixels.
    #[inline(always)]
    pub fn arrival<S: Simd>(
        &self,
        s: S,
        lit: &LitBlocks,
        block: usize,
        normal: [Floats<S>; 3],
        wanted: u16,
    ) -> Option<Arrival<S>> {
        let away = match self.is_directional {
            true => each!(axis in 3 => Floats::splat(s, self.direction[axis])),
            false => each!(axis in 3 => lit.points[block][axis].load(s) - self.position[axis]),
        };
        let squared_distance = clamp(dot(away, away), 1e-6, 1e30);
        let (share, facing) = (squared_distance * self.per_range_squared, -dot(away, normal));
        let here = mask(s, wanted) & share.simd_lt(1.0) & facing.simd_gt(0.0);
        if !here.any_true() {
            return None;
        }
        // glTF's falloff: the inverse square, times 1 − (distance / range)⁴.
        let per_distance = squared_distance.sqrt().recip();
        let mut amount = facing * (per_distance * per_distance * per_distance) * (-share * share + 1.0);
        if let Some([scale, offset]) = self.cone {
            let cosine = row_times_direction(self.direction.extend(0.0), away) * per_distance;
            let within = clamp(cosine * scale + offset, 0.0, 1.0);
            amount = amount * within * within;
        }
        let amount = here.select(amount, Floats::splat(s, 0.0));
        Some(Arrival { away, squared_distance, per_distance, facing, amount })
    }
}

impl<S: Simd> Arrival<S> {
    /// Takes away what is in shadow. Returns whether any light may be left.
    #[inline(always)]
    pub fn shade(
        &mut self,
        s: S,
        shadows: LightShadows,
        lit: &LitBlocks,
        found: &[Lanes<f32>; LANES],
        block: usize,
    ) -> bool {
        match shadows {
            LightShadows::Cube(texels, cube) if self.amount.simd_gt(0.0).any_true() => {
                let normal = load3(s, &lit.normals[block]);
                let offset = self.squared_distance * self.per_distance * cube.normal_offset();
                self.amount *= unshadowed(s, texels, cube, each!(axis in 3 => self.away[axis] + normal[axis] * offset));
            }
            LightShadows::Found(blocks) if blocks >> block & 1 != 0 => self.amount *= -found[block].load(s) + 1.0,
            _ => return true,
        }
        self.amount.simd_gt(0.0).any_true()
    }
}

impl Tile<'_> {
    /// Lists the lights that reach the box round a cell's wanted pixels, and keeps where those pixels are.
    #[inline(always)]
    pub(crate) fn find_lights<S: Simd>(&mut self, s: S, pass: &CellPass) {
        self.scratch.lit.in_reach.clear();
        if let Some(lighting) = self.punctual_lighting {
            self.find_lights_among(s, lighting, pass);
        }
    }

    #[simd]
    fn find_lights_among<S: Simd>(&mut self, s: S, lighting: &PunctualLighting, pass: &CellPass) {
        let scratch = &mut *self.scratch;
        let reversed_depth = pass.reversed_depth(&scratch.depth, &scratch.colors);
        let (mut low, mut high) = ([Floats::splat(s, f32::MAX); 3], [Floats::splat(s, f32::MIN); 3]);
        for block in ones(pass.blocks) {
            let [x, y] = pixel_positions(s, self.origin, pass.cell, block);
            let (reversed_depth, here) = (reversed_depth[block].load(s), mask(s, pass.wanted[block]));
            let w = (reversed_depth * lighting.from_screen[3].z + lighting.from_screen[3].w).recip();
            for axis in 0..3 {
                let along = clamp(row_times_point(lighting.from_screen[axis], [x, y, reversed_depth]) * w, -1e12, 1e12);
                scratch.lit.points[block][axis] = along.into();
                low[axis] = here.select(along.min(low[axis]), low[axis]);
                high[axis] = here.select(along.max(high[axis]), high[axis]);
            }
        }
        let (low, high) = (each!(axis in 3 => low[axis].reduce_min()), each!(axis in 3 => high[axis].reduce_max()));
        for (group, (centres, ranges)) in lighting.spheres.iter().enumerate() {
            let outside =
                each!(axis in 3 => centres[axis].load(s) - centres[axis].load(s).max(low[axis]).min(high[axis]));
            for lane in ones(bits(dot(outside, outside).simd_lt(ranges.load(s)))) {
                scratch.lit.in_reach.push((group * LANES + lane) as u32);
            }
        }
    }

    /// Draws what it takes to tell where a light is blocked in a cell. The scratch's normals must be filled in.
    #[inline(always)]
    pub(crate) fn light_shadows<'l, S: Simd>(
        &mut self,
        s: S,
        pass: &CellPass,
        light: &'l VisibleLight,
    ) -> LightShadows<'l> {
        if let Some(map) = &light.shadow_map {
            return LightShadows::Found(self.find_directional_shadows(s, pass, light.direction, map));
        }
        let Some(cube) = &light.shadow_cube else { return LightShadows::None };
        let texels = match light.extracted.shadow.get() {
            Some(texels) => texels,
            None => self.draw_shadow_cube(s, light.extracted, cube),
        };
        LightShadows::Cube(texels, cube)
    }

    #[inline(never)]
    #[simd]
    fn find_directional_shadows<S: Simd>(&mut self, s: S, pass: &CellPass, direction: Vec3, map: &Sunlight) -> u16 {
        let scratch = &mut *self.scratch;
        let (mut facing, mut normal_offsets) = ([0; LANES], Blocks::default());
        for block in ones(pass.blocks) {
            let normal = load3(s, &scratch.lit.normals[block]);
            // A mapped normal may face the light where this one does not quite.
            facing[block] = pass.wanted[block] & bits(row_times_direction(direction.extend(0.0), normal).simd_lt(0.7));
            normal_offsets[block] = map.normal_offset(normal).into();
        }
        let points = CellPoints {
            normal_offsets: &normal_offsets,
            ..CellPoints::of(self.origin, pass, &scratch.depth, &scratch.colors)
        };
        map.look_up(s, points, blocks_of(s, &facing), &mut scratch.lookups);
        self.filter_shadows(s, map, facing)
    }
}
