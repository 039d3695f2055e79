//! Simple shading's light for the sixteen faces of a packet, which is worked out at their corners.

use crate::{
    DebugView,
    color::{decode, encode, pack},
    shading::face_attributes::{PlacedFaces, Ramp, Shading, along, ramp},
    simd::lanes::*,
    tile::{Job, PunctualLighting},
};

/// How much of what is behind it shows through clear glass.
const GLASS_CLARITY: f32 = 0.8;

/// A `u16` has a bit for each lane.
#[derive(Default)]
pub struct SimpleFaces {
    /// Faces whose colour changes across them, and among those, the ones whose ramps hold linear values.
    pub varying: u16,
    graded: u16,
    /// The packed colour of a face that does not vary: in the sun, and in shadow.
    pub tints: [Lanes<u32>; 2],
    /// Red, green and blue: in the sun, and in shadow.
    ramps: [[Ramp; 3]; 2],
    alpha: Ramp,
    /// For lights: the packed normal and root of the colour, the faces across which those change, and how.
    surfaces: [Lanes<u32>; 2],
    uneven: u16,
    surface_ramps: [[Ramp; 3]; 2],
    /// Faces that read an emissive map, and the packed colour that multiplies it.
    pub glowing: u16,
    pub glow_tint: Lanes<u32>,
}

impl Shading {
    /// The packed colour of a varying face: in the sun for `light` 0, and in shadow for 1.
    #[inline(always)]
    pub fn tint<S: Simd>(&self, lane: usize, light: usize, weights: [Floats<S>; 2]) -> Words<S> {
        let mut rgb = each!(channel in 3 => along(&self.simple.ramps[light][channel], lane, weights));
        if self.simple.graded >> lane & 1 != 0 {
            rgb = each!(channel in 3 => encode(rgb[channel]));
        }
        pack([rgb[0], rgb[1], rgb[2], along(&self.simple.alpha, lane, weights)])
    }

    /// The face's part of [`crate::shading::pixels::Fragments::surfaces`].
    #[inline(always)]
    pub fn surface<S: Simd>(&self, s: S, lane: usize, cell: usize, block: usize) -> [Words<S>; 2] {
        if self.simple.uneven >> lane & 1 == 0 {
            return each!(kind in 2 => Words::splat(s, self.simple.surfaces[kind][lane]));
        }
        let weights = self.weights(s, lane, cell, block);
        each!(kind in 2 => {
            let [a, b, c] = each!(part in 3 => along(&self.simple.surface_ramps[kind][part], lane, weights));
            pack([a, b, c, a])
        })
    }
}

impl SimpleFaces {
    /// `glowing` are the faces with an emissive map of their own. Returns those across which anything changes.
    #[inline(always)]
    pub fn set_up<S: Simd>(
        &mut self,
        s: S,
        placed: &PlacedFaces<S>,
        glowing: u16,
        job: &Job,
        lights: Option<&PunctualLighting>,
    ) -> u16 {
        let (paints, settings) = (placed.faces.paints(), job.settings);
        let corners = if placed.normals.is_some() || placed.colors.is_some() { 3 } else { 1 };
        let to_sun = settings.sun.toward();
        let (zero, one) = (Floats::splat(s, 0.0), Floats::splat(s, 1.0));
        let (mut sunned, mut ambient, mut color) = ([zero; 3], [zero; 3], [[zero; 4]; 3]);
        let mut surfaces = [[[zero; 3]; 3]; 2];
        for k in 0..corners {
            let normal = placed.normal(s, k);
            sunned[k] = clamp(row_times_direction(to_sun, normal), 0.0, 1.0);
            ambient[k] = clamp(row_times_point(settings.ambient_lean.extend(1.0), normal), 0.0, 2.0);
            color[k] = placed.color(s, k);
            if let Some(finishes) = paints.finishes.as_deref().filter(|_| paints.blended != 0) {
                color[k][3] *= finishes.transmission.load(s) * -GLASS_CLARITY + 1.0;
            }
            if lights.is_some() {
                // Level 127 is 0, so that a face along an axis has an exact normal.
                surfaces[0][k] = each!(axis in 3 => clamp((normal[axis] + 1.0) * (127.0 / 255.0), 0.0, 1.0));
                surfaces[1][k] = each!(channel in 3 => mask(s, paints.unlit).select(zero, clamp(color[k][channel], 0.0, 1.0).sqrt()));
            }
            if settings.style.is_blank() {
                color[k] = [one; 4];
            } else if settings.style == DebugView::Normals {
                for axis in 0..3 {
                    color[k][axis] = decode(normal[axis] * 0.5 + 0.5);
                }
            }
        }
        let emissive =
            paints.emissive.as_deref().filter(|_| !settings.style.is_blank() && settings.style != DebugView::Normals);
        let mut graded = Mask::splat(s, false);
        for other in &color[1..corners] {
            graded |= other[0].simd_ne(color[0][0]) | other[1].simd_ne(color[0][1]) | other[2].simd_ne(color[0][2]);
        }

        self.varying = bits(graded);
        self.graded = bits(graded);
        self.uneven = 0;
        self.glowing = 0;
        if let Some(emissive) = emissive.filter(|_| glowing != 0) {
            let [red, green, blue] = each!(channel in 3 => encode(clamp(emissive[channel].load(s), 0.0, 1.0)));
            self.glowing = glowing;
            self.glow_tint = pack([red, green, blue, zero]).into();
        }
        for light in 0..1 + usize::from(job.sunlight.is_some()) {
            let mut lit = [[zero; 3]; 3];
            let mut first = Words::splat(s, 0);
            for k in 0..corners {
                lit[k] = each!(channel in 3 => {
                    let sun = if light == 0 { sunned[k] * settings.sun.color[channel] } else { zero };
                    let light = mask(s, paints.unlit).select(one, sun + ambient[k] * settings.ambient[channel]);
                    let mut linear = color[k][channel] * light;
                    if let Some(emissive) = emissive {
                        linear += mask(s, glowing).select(zero, emissive[channel].load(s));
                    }
                    graded.select(linear, encode(clamp(linear, 0.0, 1.0)))
                });
                let packed = pack([lit[k][0], lit[k][1], lit[k][2], clamp(color[k][3], 0.0, 1.0)]);
                if k == 0 {
                    first = packed;
                }
                self.varying |= bits(packed.simd_ne(first));
            }
            self.tints[light] = first.into();
            if corners > 1 {
                self.ramps[light] = each!(channel in 3 => ramp(each!(k in 3 => lit[k][channel])));
            }
        }
        if lights.is_some() {
            for (kind, at_corners) in surfaces.into_iter().enumerate() {
                let packed = each!(k in 3 => pack([at_corners[k][0], at_corners[k][1], at_corners[k][2], zero]));
                self.surfaces[kind] = packed[0].into();
                if corners > 1 {
                    self.uneven |= bits(packed[1].simd_ne(packed[0]) | packed[2].simd_ne(packed[0]));
                    self.surface_ramps[kind] = each!(part in 3 => ramp(each!(k in 3 => at_corners[k][part])));
                }
            }
        }
        if self.varying != 0 {
            self.alpha = ramp(each!(k in 3 => color[k][3]));
        }
        self.varying | self.uneven
    }
}
