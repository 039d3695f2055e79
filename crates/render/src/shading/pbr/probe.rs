//! The terms of one pixel, read between the stages that shade it.

use glam::{UVec2, Vec3};

use crate::{
    color::encode_packed,
    debug::probe_tile::ProbedLight,
    shading::pixels::CellPass,
    simd::lanes::*,
    tile::{Tile, rect::locate},
    visibility::faces::FaceId,
};

/// A face's material at a pixel, with its maps applied, and the light that it sends to the eye. Colours are linear.
#[derive(Clone, Debug)]
pub struct ProbedMaterial {
    /// The colour times its texture.
    pub base_color: Vec3,
    /// It includes what keeps a highlight from sparkling.
    pub roughness: f32,
    /// From 0 to 1.
    pub metallic: f32,
    /// In the world, after the normal map.
    pub normal: Vec3,
    /// The share of the ambient light that the occlusion map lets in.
    pub occlusion: f32,
    /// The share of what is behind it that shows through.
    pub transmission: f32,
    /// What it reflects of the sky, or of the even ambient light.
    pub ambient: Vec3,
    /// What it reflects of the sun.
    pub sun: Vec3,
    /// What it reflects of all other lights.
    pub lights: Vec3,
    /// Its own light.
    pub emission: Vec3,
    /// The sum of those four, after exposure and tone mapping. An unlit face shows its own colour instead.
    pub tone_mapped: Vec3,
}

#[inline(always)]
fn in_lane<S: Simd>(vectors: [Floats<S>; 3], lane: usize) -> Vec3 {
    Vec3::from(each!(part in 3 => vectors[part][lane]))
}

impl Tile<'_> {
    /// `pass` wants the pixel alone, but all of its block is written,
    /// since a pixel's roughness depends on its neighbours.
    #[inline(never)]
    #[simd]
    pub(crate) fn probe_material<S: Simd>(&mut self, s: S, face: FaceId, pass: &CellPass, pixel: UVec2) -> ProbedLight {
        let (cell, block, lane) = locate(pixel);
        self.clear_fragments(cell);
        self.write_g_buffer::<S, false>(s, face, cell, &[u16::MAX; LANES], pass.blocks);
        self.write_blending(s, face, cell, pass.blocks);
        self.read_texels(s, pass);
        let textured = self.scratch.colors.fragments[cell % 2].base.blocks;
        let base = self.scratch.pbr.base_color(s, cell, block, textured);
        let emission = self.scratch.pbr.emission(s, cell, block);

        let facing_sun = self.start_with_ambient::<S, true>(s, pass);
        let ambient = self.scratch.pbr.reflected[block].load(s).of_base_color(base);
        let shadowed = self.add_sun(s, pass, facing_sun);
        let blocked = if shadowed == 0 { 0.0 } else { self.scratch.shadow[block][lane] };
        let with_sun = self.scratch.pbr.reflected[block].load(s).of_base_color(base);
        self.find_lights(s, pass);
        self.add_lights(s, pass);
        let with_lights = self.scratch.pbr.reflected[block].load(s).of_base_color(base);

        let pbr = &self.scratch.pbr;
        let surface = pbr.surfaces[block].load(s);
        let color = pbr.base_color(s, cell, block, 0);
        let [shown, untextured] = each!(which in 2 => {
            let base = [base, color][which];
            let reflected = pbr.reflected[block].load(s).of_base_color(base);
            match pbr.g_buffers[cell % 2].unlit[block] {
                0 => self.tone.apply(each!(channel in 3 => reflected[channel] + emission[channel])),
                _ => each!(channel in 3 => base[channel] + emission[channel]),
            }
        });
        let material = ProbedMaterial {
            base_color: in_lane(base, lane),
            roughness: surface.roughness[lane],
            metallic: surface.metallic[lane],
            normal: in_lane(surface.normal, lane),
            occlusion: pbr.occlusion(s, cell, block).map_or(1.0, |open| open[lane]),
            transmission: surface.transmitted()[lane],
            ambient: in_lane(ambient, lane),
            sun: in_lane(with_sun, lane) - in_lane(ambient, lane),
            lights: in_lane(with_lights, lane) - in_lane(with_sun, lane),
            emission: in_lane(emission, lane),
            tone_mapped: in_lane(shown, lane),
        };
        ProbedLight {
            light: (encode_packed(untextured) | pbr.alpha(s, cell, block, 0))[lane],
            material: Some(material),
            shadow: (self.job.sunlight.is_some() && facing_sun[block] != 0).then_some(blocked),
        }
    }
}
