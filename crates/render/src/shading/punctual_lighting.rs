//! Shades each pixel with point, spot and directional lights, and only where they reach.

use glam::{Vec2, Vec3, Vec4};
use softbox_geometry::dot;

use crate::{
    DebugView, PunctualKind, RenderScene, RenderSettings, View,
    color::{decode_quickly, encode, pack},
    scene::light::{LightInstance, PlacedLight},
    shadows::shadow_cube::unshadowed,
    simd::lanes::*,
    tile::{CellMask, Tile, rect::pixel_positions},
};

struct VisibleLight<'a> {
    extracted: &'a LightInstance,
    /// From the eye.
    position: Vec3,
    direction: Vec3,
    strength: Vec3,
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
}

/// For each block of a cell.
#[derive(Default)]
pub struct LitBlocks {
    points: [[Lanes<f32>; 3]; LANES],
    normals: [[Lanes<f32>; 3]; LANES],
    light: [[Lanes<f32>; 3]; LANES],
}

/// Red, green and blue, from 0 to 255.
#[inline(always)]
fn levels<S: Simd>(packed: Words<S>) -> [Floats<S>; 3] {
    each!(channel in 3 => ((packed >> (16 - 8 * channel as u32)) & 0xff).cast_signed().to_float())
}

impl Tile<'_> {
    /// Brightens the tints of the `wanted` pixels of a cell.
    #[inline(never)]
    #[simd]
    pub(crate) fn add_punctual_lighting<S: Simd>(
        &mut self,
        s: S,
        punctual_lights: &PunctualLighting,
        cell: usize,
        wanted: &CellMask,
        is_blended: bool,
    ) {
        let (scratch, blocks) =
            (&mut *self.scratch, crate::tile::blocks_with_pixels(fearless_simd::u16x16::load_array_ref(s, wanted)));
        let reversed_depth =
            if is_blended { &scratch.colors.blended_reversed_depth } else { &scratch.depth.reversed_depth[cell] };
        let (mut low, mut high) = ([Floats::splat(s, f32::MAX); 3], [Floats::splat(s, f32::MIN); 3]);
        for block in ones(blocks) {
            let ([x, y], reversed_depth, here) =
                (pixel_positions(s, self.origin, cell, block), reversed_depth[block].load(s), mask(s, wanted[block]));
            let w = (reversed_depth * punctual_lights.from_screen[3].z + punctual_lights.from_screen[3].w).recip();
            for axis in 0..3 {
                let along =
                    clamp(row_times_point(punctual_lights.from_screen[axis], [x, y, reversed_depth]) * w, -1e12, 1e12);
                scratch.lit.points[block][axis] = along.into();
                (low[axis], high[axis]) =
                    (here.select(along.min(low[axis]), low[axis]), here.select(along.max(high[axis]), high[axis]));
            }
        }
        let (low, high, mut lit) =
            (each!(axis in 3 => low[axis].reduce_min()), each!(axis in 3 => high[axis].reduce_max()), 0);
        for (group, (centres, ranges)) in punctual_lights.spheres.iter().enumerate() {
            let outside =
                each!(axis in 3 => centres[axis].load(s) - centres[axis].load(s).max(low[axis]).min(high[axis]));
            for lane in ones(bits(dot(outside, outside).simd_lt(ranges.load(s)))) {
                self.shine(s, &punctual_lights.punctual_lights[group * LANES + lane], cell, wanted, blocks, &mut lit);
            }
        }
        let (fragments, light) = (&mut self.scratch.colors.fragments[cell % 2], &self.scratch.lit.light);
        for block in ones(lit) {
            let (tint, roots) = (fragments.tints[0][block].load(s), levels(fragments.surfaces[1][block].load(s)));
            let (before, added) = (
                levels(tint),
                each!(channel in 3 => light[block][channel].load(s) * (roots[channel] * roots[channel] * (1.0 / 65_025.0))),
            );
            let before = each!(channel in 3 => decode_quickly(before[channel] * (1.0 / 255.0)));
            let sum = each!(channel in 3 => clamp(before[channel] + added[channel], 0.0, 1e30));
            // Light that is too bright keeps its hue. Clipping each channel would turn an orange light green.
            let scale = sum[0].max(sum[1]).max(sum[2].max(1.0)).recip();
            let [red, green, blue] =
                each!(channel in 3 => encode(clamp((sum[channel] * scale).max(before[channel]), 0.0, 1.0)));
            let brighter = pack([red, green, blue, Floats::splat(s, 0.0)]) | (tint & 0xff00_0000);
            fragments.tints[0][block] = mask(s, wanted[block]).select(brighter, tint).into();
        }
    }

    /// Adds one light to the light of some blocks. `lit` has those that have any so far.
    #[inline(always)]
    fn shine<S: Simd>(
        &mut self,
        s: S,
        punctual_light: &VisibleLight,
        cell: usize,
        wanted: &CellMask,
        blocks: u16,
        lit: &mut u16,
    ) {
        let PlacedLight { punctual_light: crate::PunctualLight { punctual_kind, shadows, .. }, .. } =
            punctual_light.extracted.placed;
        for block in ones(blocks) {
            let (point, is_first) = (load3(s, &self.scratch.lit.points[block]), *lit >> block & 1 == 0);
            let normal = if is_first {
                let packed = levels(self.scratch.colors.fragments[cell % 2].surfaces[0][block].load(s));
                each!(axis in 3 => (packed[axis] - 127.0) * (1.0 / 127.0))
            } else {
                load3(s, &self.scratch.lit.normals[block])
            };
            let away = each!(axis in 3 => if punctual_kind == PunctualKind::Directional { Floats::splat(s, punctual_light.direction[axis]) } else { point[axis] - punctual_light.position[axis] });
            let squared = clamp(dot(away, away), 1e-6, 1e30);
            let (share, facing) = (squared * punctual_light.per_range_squared, -dot(away, normal));
            let here = mask(s, wanted[block]) & share.simd_lt(1.0) & facing.simd_gt(0.0);
            if !here.any_true() {
                continue;
            }
            // glTF's falloff: the inverse square, times 1 − (distance / range)⁴.
            let per_distance = squared.sqrt().recip();
            let mut amount = facing * (per_distance * per_distance * per_distance) * (-share * share + 1.0);
            if let Some([scale, offset]) = punctual_light.cone {
                let within = clamp(
                    row_times_direction(punctual_light.direction.extend(0.0), away) * per_distance * scale + offset,
                    0.0,
                    1.0,
                );
                amount = amount * within * within;
            }
            amount = here.select(amount, Floats::splat(s, 0.0));
            if shadows && punctual_kind != PunctualKind::Directional && amount.simd_gt(0.0).any_true() {
                let texels = match punctual_light.extracted.shadow.get() {
                    Some(texels) => texels,
                    None => self.draw_shadow_cube(s, punctual_light.extracted),
                };
                let size = self.job.render_scene.cube_size;
                let normal_offset = squared * per_distance * size.normal_offset();
                amount *= unshadowed(s, texels, size, each!(axis in 3 => away[axis] + normal[axis] * normal_offset));
            }
            let out = &mut *self.scratch.lit;
            for (axis, normal) in normal.into_iter().enumerate() {
                let before = if is_first { Floats::splat(s, 0.0) } else { out.light[block][axis].load(s) };
                (out.light[block][axis], out.normals[block][axis]) =
                    ((before + amount * punctual_light.strength[axis]).into(), normal.into());
            }
            *lit |= 1 << block;
        }
    }
}
