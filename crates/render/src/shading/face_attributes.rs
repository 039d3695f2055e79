//! Plane vectors and light for the sixteen faces of a packet. Only packets that show in the tile get them.

use softbox_geometry::{PlaneVectors, cross, dot};

use crate::{
    DebugView,
    color::{decode, encode, pack},
    scene::{
        facet::UvTerms,
        texel_store::{UNTEXTURED, UV_CHECKER},
    },
    simd::lanes::*,
    tile::{Purpose, Tile, rect::pixel_positions},
    visibility::faces::{FaceId, Faces, Slot},
};

/// The coefficients of x, y and 1 in a dot product with S.
type Plane = [Lanes<f32>; 3];

/// A colour channel at P, and its change along M and along N.
type Ramp = [Lanes<f32>; 3];

/// A shading is 6 KB, and a tile of a far town shows thousands of packets. Past this many the oldest is replaced, and is
/// worked out again if it is wanted.
const MAX_SHADINGS: usize = 256;

#[derive(Default)]
pub struct Shading {
    /// The slot that it is for.
    slot: usize,
    /// Faces whose colour changes across them, and among those, the ones whose ramps hold linear values.
    pub varying: u16,
    graded: u16,
    /// See [`crate::RenderSettings::texel_scale`].
    pub texel_scale: f32,
    pub c: Plane,
    /// Over S·C these give the texture coordinates.
    pub uv: [Plane; 2],
    pub sampler: Lanes<u32>,
    /// The packed colour of a face that does not vary: in the sun, and in shadow.
    pub tints: [Lanes<u32>; 2],
    /// See [`crate::tile::Sunlight::normal_offset`].
    pub normal_offset: Lanes<u32>,
    pub cutoff: Lanes<f32>,
    alpha: Ramp,
    /// Red, green and blue: in the sun, and in shadow.
    ramps: [[Ramp; 3]; 2],
    /// Over S·C these give the weights of M and N.
    a_and_b: [Plane; 2],
    /// For lights: the packed normal and root of the colour, the faces across which those change, and how.
    surfaces: [Lanes<u32>; 2],
    uneven: u16,
    surface_ramps: [[Ramp; 3]; 2],
}

impl Shading {
    /// The weights of M and N at the pixels of a block.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, s: S, lane: usize, cell: usize, block: usize) -> [Floats<S>; 2] {
        let ([x, y], planes) =
            (pixel_positions(s, glam::UVec2::ZERO, cell, block), [&self.a_and_b[0], &self.a_and_b[1], &self.c]);
        let [a, b, c] = each!(i in 3 => x * planes[i][0][lane] + y * planes[i][1][lane] + planes[i][2][lane]);
        [a * c.recip(), b * c.recip()]
    }

    /// The packed colour of a varying face: in the sun for `light` 0, and in shadow for 1.
    #[inline(always)]
    pub fn tint<S: Simd>(&self, lane: usize, light: usize, weights: [Floats<S>; 2]) -> Words<S> {
        let mut rgb = each!(channel in 3 => along(&self.ramps[light][channel], lane, weights));
        if self.graded >> lane & 1 != 0 {
            rgb = each!(channel in 3 => encode(rgb[channel]));
        }
        pack([rgb[0], rgb[1], rgb[2], along(&self.alpha, lane, weights)])
    }

    /// The face's part of [`super::pixels::Fragments::surfaces`].
    #[inline(always)]
    pub fn surface<S: Simd>(&self, s: S, lane: usize, cell: usize, block: usize) -> [Words<S>; 2] {
        if self.uneven >> lane & 1 == 0 {
            return each!(kind in 2 => Words::splat(s, self.surfaces[kind][lane]));
        }
        let weights = self.weights(s, lane, cell, block);
        each!(kind in 2 => {
            let [a, b, c] = each!(part in 3 => along(&self.surface_ramps[kind][part], lane, weights));
            pack([a, b, c, a])
        })
    }

    /// The alpha of the face's colour, from 0 to 1.
    #[inline(always)]
    pub fn opacity<S: Simd>(&self, s: S, lane: usize, cell: usize, block: usize) -> Floats<S> {
        if self.varying >> lane & 1 == 0 {
            return Floats::splat(s, self.alpha[0][lane]);
        }
        along(&self.alpha, lane, self.weights(s, lane, cell, block))
    }
}

#[inline(always)]
fn along<S: Simd>(ramp: &Ramp, lane: usize, [u, v]: [Floats<S>; 2]) -> Floats<S> {
    clamp(u * ramp[1][lane] + v * ramp[2][lane] + ramp[0][lane], 0.0, 1.0)
}

#[inline(always)]
fn store3<S: Simd>(vectors: [Floats<S>; 3]) -> [Lanes<f32>; 3] {
    each!(i in 3 => vectors[i].into())
}

#[inline(always)]
fn ramp<S: Simd>([p, m, n]: [Floats<S>; 3]) -> Ramp {
    store3([p, m - p, n - p])
}

impl Tile<'_> {
    /// The index of the shading of a face's packet. It holds until that of another packet is asked for.
    #[inline(always)]
    pub(crate) fn shading_for<S: Simd>(&mut self, s: S, face: FaceId) -> usize {
        match self.scratch.slots[face.slot()].shading {
            Some(index) => index as usize,
            None => self.set_up_shading(s, face.slot()),
        }
    }

    /// The texture coordinates of a packet's faces.
    #[inline(always)]
    pub(crate) fn uv_terms<S: Simd>(&self, s: S, slot: Slot) -> UvTerms<S> {
        let faces = self.faces(slot.placement, slot.index);
        let attached = each!(axis in 2 => load3(s, &faces.paints().uv[axis]));
        let Some(facets) = faces.facets().filter(|facets| facets.world_mapped != 0) else { return attached };
        let Some(placed) = self.placements[slot.placement as usize].mesh else { return attached };
        let models = &self.job.render_scene.models;
        let instance = &models.at(placed.slot as usize).shape;
        let part = &instance.model.parts()[placed.part as usize];
        let anchor = instance.texture_anchor().unwrap_or(models.matrix(placed.slot as usize));
        let to_world = instance.packets_to_world(anchor, part);
        facets.project_textures(s, faces.vectors(s), &to_world, attached)
    }

    #[simd]
    fn set_up_shading<S: Simd>(&mut self, s: S, slot_index: usize) -> usize {
        let slot = self.scratch.slots[slot_index];
        let (faces, placement) = (self.faces(slot.placement, slot.index), &self.placements[slot.placement as usize]);
        let uv = self.uv_terms(s, slot);
        let index = self.scratch.shadings_used % MAX_SHADINGS;
        if self.scratch.shadings_used >= MAX_SHADINGS {
            self.scratch.slots[self.scratch.shadings[index].slot].shading = None;
        }
        self.scratch.shadings_used += 1;
        self.scratch.slots[slot_index].shading = Some(index as u32);
        if index == self.scratch.shadings.len() {
            self.scratch.shadings.push(Shading::default());
        }
        let (out, paints, settings) = (&mut self.scratch.shadings[index], faces.paints(), self.job.settings);
        out.slot = slot_index;

        let [p, m, n] = faces.vectors(s);
        let rows = &placement.to_tile;
        let vectors = PlaneVectors::new(
            each!(row in [0, 1, 3] => row_times_point(rows[row], p)),
            each!(row in [0, 1, 3] => row_times_direction(rows[row], m)),
            each!(row in [0, 1, 3] => row_times_direction(rows[row], n)),
        );
        out.c = store3(vectors.c);
        out.uv = each!(axis in 2 => store3(vectors.numerator(uv[axis])));
        (out.sampler, out.texel_scale, out.uneven) = (paints.texture, settings.texel_scale, 0);
        if let Some(placed) = placement.mesh {
            out.sampler.iter_mut().for_each(|material| *material = placed.samplers[*material as usize]);
        }
        if settings.style.is_blank() {
            out.sampler.fill(if settings.style == DebugView::UvChecker { UV_CHECKER } else { UNTEXTURED });
        }
        if paints.cut_out != 0 || self.cut.is_some() || self.job.purpose != Purpose::Picture {
            out.cutoff = match self.job.purpose {
                Purpose::Picture | Purpose::Shadow => paints.cutoff,
                Purpose::Unblended => {
                    mask(s, paints.blended).select(Floats::splat(s, 0.5 / 255.0), paints.cutoff.load(s)).into()
                }
                Purpose::WithoutAlpha | Purpose::BothSides => Lanes::default(),
            };
        }

        // A normal is turned toward the side that is seen.
        let side = mask(s, slot.counter_clockwise).select(Floats::splat(s, 1.0), Floats::splat(s, -1.0));
        let mut flat_normal = world_normal(&placement.normal_to_world, cross(n, m), side);
        if faces.sprites() != 0 {
            // Lit like the ground, a sprite stays the same from every side.
            let is_sprite = mask(s, faces.sprites());
            flat_normal =
                each!(axis in 3 => is_sprite.select(Floats::splat(s, glam::Vec3::Y[axis]), flat_normal[axis]));
        }
        if let Some(sunlight) = self.job.sunlight {
            out.normal_offset = sunlight.normal_offset(flat_normal).into();
        }
        let (normals, colors) = match faces {
            Faces::Mesh(packet) => (packet.normals.as_deref(), packet.colors.as_deref()),
            Faces::Quads(..) => (None, None),
        };
        let corners = if normals.is_some() || colors.is_some() { 3 } else { 1 };

        let to_sun = (-settings.sun.direction).as_vec3().extend(0.0);
        let (zero, one) = (Floats::splat(s, 0.0), Floats::splat(s, 1.0));
        let (mut sunned, mut ambient, mut color) = ([zero; 3], [zero; 3], [[zero; 4]; 3]);
        let mut surfaces = [[[zero; 3]; 3]; 2];
        for k in 0..corners {
            let normal = match normals {
                Some(normals) => world_normal(&placement.normal_to_world, load3(s, &normals[k]), side),
                None => flat_normal,
            };
            sunned[k] = clamp(row_times_direction(to_sun, normal), 0.0, 1.0);
            ambient[k] = clamp(row_times_point(settings.ambient_lean.extend(1.0), normal), 0.0, 2.0);
            color[k] = each!(channel in 4 => match colors {
                Some(colors) => paints.color[channel].load(s) * colors[k][channel].load(s),
                None => paints.color[channel].load(s),
            });
            if self.punctual_lighting.is_some() {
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

        out.varying = bits(graded);
        out.graded = bits(graded);
        out.alpha[0] = color[0][3].into();
        for light in 0..1 + usize::from(self.job.sunlight.is_some()) {
            let mut lit = [[zero; 3]; 3];
            let mut first = Words::splat(s, 0);
            for k in 0..corners {
                lit[k] = each!(channel in 3 => {
                    let sun = if light == 0 { sunned[k] * settings.sun.color[channel] } else { zero };
                    let light = mask(s, paints.unlit).select(one, sun + ambient[k] * settings.ambient[channel]);
                    let mut linear = color[k][channel] * light;
                    if let Some(emissive) = emissive {
                        linear += emissive[channel].load(s);
                    }
                    graded.select(linear, encode(clamp(linear, 0.0, 1.0)))
                });
                let packed = pack([lit[k][0], lit[k][1], lit[k][2], clamp(color[k][3], 0.0, 1.0)]);
                if k == 0 {
                    first = packed;
                }
                out.varying |= bits(packed.simd_ne(first));
            }
            out.tints[light] = first.into();
            if corners > 1 {
                out.ramps[light] = each!(channel in 3 => ramp(each!(k in 3 => lit[k][channel])));
            }
        }
        if self.punctual_lighting.is_some() {
            for (kind, at_corners) in surfaces.into_iter().enumerate() {
                let packed = each!(k in 3 => pack([at_corners[k][0], at_corners[k][1], at_corners[k][2], zero]));
                out.surfaces[kind] = packed[0].into();
                if corners > 1 {
                    out.uneven |= bits(packed[1].simd_ne(packed[0]) | packed[2].simd_ne(packed[0]));
                    out.surface_ramps[kind] = each!(part in 3 => ramp(each!(k in 3 => at_corners[k][part])));
                }
            }
        }
        if out.varying | out.uneven != 0 || self.is_probed {
            out.alpha = ramp(each!(k in 3 => color[k][3]));
            out.a_and_b = [store3(vectors.a), store3(vectors.b)];
        }
        index
    }
}

#[inline(always)]
fn world_normal<S: Simd>(rows: &[glam::Vec4; 3], normal: [Floats<S>; 3], side: Floats<S>) -> [Floats<S>; 3] {
    let normal = each!(axis in 3 => row_times_direction(rows[axis], normal));
    let scale = side / dot(normal, normal).sqrt();
    each!(axis in 3 => normal[axis] * scale)
}
