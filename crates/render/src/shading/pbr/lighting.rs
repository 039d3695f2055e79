//! Sums the light that each pixel of a cell reflects: the ambient light, the sun, and then each light in reach.

use softbox_geometry::dot;

use super::{
    ambient::AmbientLight,
    brdf::{DirectLight, Reflected},
    surface::Surface,
};
use crate::{
    RenderSettings,
    scene::map_set::Layer,
    shading::{pixels::CellPass, punctual_lighting::VisibleLight},
    simd::lanes::*,
    tile::{
        BLOCK, CellMask, Tile, blocks_of,
        rect::{block_origins, pixel_positions},
    },
};

/// A highlight is about as wide, in radians, as the roughness squared. If that is this many blocks or more, the light
/// of a flat face changes by about a level across one.
const BLOCKS_TO_A_HIGHLIGHT: f32 = 40.0;

/// What the sun gives a surface that is in no shadow, times `share`.
#[inline(always)]
fn reflect_sun<S: Simd>(surface: &Surface<S>, settings: &RenderSettings, share: Floats<S>) -> Reflected<S> {
    let to_sun = settings.sun.toward();
    let n_dot_l = row_times_direction(to_sun, surface.normal).max(0.0);
    let v_dot_l = row_times_direction(to_sun, surface.to_eye);
    surface.reflect(DirectLight { n_dot_l, v_dot_l, amount: n_dot_l * share, color: settings.sun.color })
}

impl Tile<'_> {
    /// Fills the scratch's reflected light for a cell whose maps have been read.
    #[inline(always)]
    pub(super) fn light_cell<S: Simd, const BLENDED: bool>(&mut self, s: S, pass: &CellPass) {
        self.find_lights(s, pass);
        if !BLENDED && self.scratch.lit.in_reach.is_empty() && self.light_evenly(s, pass) {
            return;
        }
        let facing_sun = self.start_with_ambient::<S, BLENDED>(s, pass);
        self.add_sun(s, pass, facing_sun);
        self.add_lights(s, pass);
    }

    /// Lights a cell of flat, rough faces once for each block, which is a sixteenth of the work. Says if it was one.
    #[simd]
    fn light_evenly<S: Simd>(&mut self, s: S, pass: &CellPass) -> bool {
        let (g_buffer, settings) = (&self.scratch.pbr.g_buffers[pass.cell % 2], self.job.settings);
        let (Some(normal), Some([roughness, metallic, _])) = (g_buffer.normal.even(), g_buffer.finish.even()) else {
            return false;
        };
        let mapped =
            each!(layer in 3 => g_buffer.maps[[Layer::Relief, Layer::Finish, Layer::Occlusion][layer] as usize].blocks);
        let block_angle = self.eye_rays.pixel_angle * BLOCK as f32;
        if roughness * roughness < block_angle * BLOCKS_TO_A_HIGHLIGHT || mapped != [0; 3] {
            return false;
        }

        let corners = block_origins(s, pass.cell);
        let middles = each!(axis in 2 => corners[axis] + (self.origin[axis] as f32 + (BLOCK - 1) as f32 / 2.0));
        let surface = Surface::new(
            each!(axis in 3 => Floats::splat(s, normal[axis])),
            self.eye_rays.at(s, middles),
            Floats::splat(s, roughness),
            Floats::splat(s, metallic),
        );
        let ambient = surface.reflect_ambient(AmbientLight::on(s, &surface, pass.blocks, settings));
        let sun = reflect_sun(&surface, settings, Floats::splat(s, 1.0));
        let is_facing_sun = settings.sun.toward().truncate().dot(normal.into()) > 0.0;
        let shadowed = if is_facing_sun { self.find_sun_shadows(s, pass, *pass.wanted) } else { 0 };

        let (sunlit, ambient, sun) = (ambient.plus(sun).store(), ambient.store(), sun.store());
        let scratch = &mut *self.scratch;
        for block in ones(pass.blocks & !shadowed) {
            scratch.pbr.reflected[block] = sunlit.splat(s, block).store();
        }
        for block in ones(shadowed) {
            let sun = sun.splat(s, block).times(-scratch.shadow[block].load(s) + 1.0);
            scratch.pbr.reflected[block] = ambient.splat(s, block).plus(sun).store();
        }
        true
    }

    /// Also keeps each block's surface for the lights. Returns the pixels that face the sun.
    #[simd]
    pub(super) fn start_with_ambient<S: Simd, const BLENDED: bool>(&mut self, s: S, pass: &CellPass) -> CellMask {
        let (pbr, settings) = (&mut *self.scratch.pbr, self.job.settings);
        let to_sun = settings.sun.toward();
        let mut facing_sun = [0; LANES];
        for block in ones(pass.blocks) {
            let to_eye = self.eye_rays.at(s, pixel_positions(s, self.origin, pass.cell, block));
            let surface = pbr.surface::<S, BLENDED>(s, pass.cell, block, to_eye);
            facing_sun[block] = pass.wanted[block] & bits(row_times_direction(to_sun, surface.normal).simd_gt(0.0));
            pbr.surfaces[block] = surface.store();
        }
        for block in ones(pass.blocks) {
            let surface = pbr.surfaces[block].load(s);
            let mut reflected = surface.reflect_ambient(AmbientLight::on(s, &surface, pass.wanted[block], settings));
            if let Some(open) = pbr.occlusion(s, pass.cell, block) {
                reflected = reflected.times(open);
            }
            pbr.reflected[block] = reflected.store();
        }
        facing_sun
    }

    /// Returns the blocks that have any shadow.
    #[simd]
    pub(super) fn add_sun<S: Simd>(&mut self, s: S, pass: &CellPass, facing_sun: CellMask) -> u16 {
        let settings = self.job.settings;
        if settings.sun.color == glam::Vec3::ZERO {
            return 0;
        }
        let shadowed = self.find_sun_shadows(s, pass, facing_sun);
        let scratch = &mut *self.scratch;
        for block in ones(blocks_of(s, &facing_sun)) {
            let mut share = Floats::splat(s, 1.0);
            if shadowed >> block & 1 != 0 {
                share -= scratch.shadow[block].load(s);
                if bits(share.simd_gt(0.0)) & facing_sun[block] == 0 {
                    continue;
                }
            }
            scratch.pbr.reflected[block].add(s, reflect_sun(&scratch.pbr.surfaces[block].load(s), settings, share));
        }
        shadowed
    }

    /// Adds the lights that [`Self::find_lights`] found.
    #[inline(always)]
    pub(super) fn add_lights<S: Simd>(&mut self, s: S, pass: &CellPass) {
        let Some(lighting) = self.punctual_lighting else { return };
        for place in 0..self.scratch.lit.in_reach.len() {
            self.add_light(s, pass, lighting.get(self.scratch.lit.in_reach[place]));
        }
    }

    #[simd]
    fn add_light<S: Simd>(&mut self, s: S, pass: &CellPass, light: &VisibleLight) {
        if light.has_shadows() {
            // A mapped normal would move a point along its face, and not off it.
            for block in ones(pass.blocks) {
                self.scratch.lit.normals[block] =
                    store3(self.scratch.pbr.g_buffers[pass.cell % 2].normal.get(s, block));
            }
        }
        let shadows = self.light_shadows(s, pass, light);
        let scratch = &mut *self.scratch;
        for block in ones(pass.blocks) {
            let normal = load3(s, &scratch.pbr.surfaces[block].normal);
            let Some(mut arrival) = light.arrival(s, &scratch.lit, block, normal, pass.wanted[block]) else { continue };
            if !arrival.shade(s, shadows, &scratch.lit, &scratch.shadow, block) {
                continue;
            }
            let surface = scratch.pbr.surfaces[block].load(s);
            let direct = DirectLight {
                n_dot_l: (arrival.facing * arrival.per_distance).max(0.0),
                v_dot_l: -dot(arrival.away, surface.to_eye) * arrival.per_distance,
                amount: arrival.amount,
                color: light.strength,
            };
            scratch.pbr.reflected[block].add(s, surface.reflect(direct));
        }
    }
}
