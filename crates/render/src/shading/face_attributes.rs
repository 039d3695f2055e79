//! Plane vectors, textures and normals for the sixteen faces of a packet. Only packets that show in the tile get them.

use glam::Vec4;
use softbox_geometry::{PlaneVectors, cross, dot};

use super::{pbr::faces::PbrFaces, simple::faces::SimpleFaces};
use crate::{
    DebugView, ShadingModel,
    scene::{
        facet::UvTerms,
        map_set::{HAS_MAPS, Layer},
        packet::{NormalLanes, TangentLanes},
        texel_store::{UNTEXTURED, UV_CHECKER},
    },
    simd::lanes::*,
    tile::{Purpose, Tile, rect::pixel_positions},
    visibility::faces::{FaceId, Faces, Slot},
};

/// The coefficients of x, y and 1 in a dot product with S.
pub type Plane = [Lanes<f32>; 3];

/// A value at P, and its change along M and along N.
pub type Ramp = [Lanes<f32>; 3];

/// A shading is 10 KB, and a tile of a far town shows thousands of packets. Past this many the oldest is replaced, and is
/// worked out again if it is wanted.
const MAX_SHADINGS: usize = 256;

#[derive(Default)]
pub struct Shading {
    /// The slot that it is for.
    slot: usize,
    /// See [`crate::RenderSettings::texel_scale`].
    pub texel_scale: f32,
    /// Faces whose alpha may change across them.
    fading: u16,
    /// Faces that have maps, and for those, the ids of their map sets.
    pub mapped: u16,
    pub map_sets: Lanes<u32>,
    pub c: Plane,
    /// Over S·C these give the texture coordinates, as do `more_uvs`.
    pub uv: [Plane; 2],
    pub more_uvs: Vec<[Plane; 2]>,
    /// Of the base colour's texture.
    pub sampler: Lanes<u32>,
    /// See [`crate::tile::Sunlight::normal_offset`].
    pub normal_offset: Lanes<u32>,
    pub cutoff: Lanes<f32>,
    pub alpha: Ramp,
    /// Over S·C these give the weights of M and N.
    a_and_b: [Plane; 2],
    /// Only one of these is set up.
    pub simple: SimpleFaces,
    pub pbr: PbrFaces,
}

/// A packet's faces where they stand, for either kind of shading to set itself up from.
pub struct PlacedFaces<'a, S: Simd> {
    pub faces: Faces<'a>,
    /// P, M and N.
    pub vectors: [[Floats<S>; 3]; 3],
    pub normal_to_world: &'a [Vec4; 3],
    /// 1, or −1 for a face whose corners are seen to turn clockwise.
    pub side: Floats<S>,
    /// In the world, and on the side that is seen.
    pub flat_normal: [Floats<S>; 3],
    pub normals: Option<&'a NormalLanes>,
    pub tangents: Option<&'a TangentLanes>,
    pub colors: Option<&'a [[Lanes<f32>; 4]; 3]>,
}

impl<S: Simd> PlacedFaces<'_, S> {
    /// In the world, at P, P + M or P + N.
    #[inline(always)]
    pub fn normal(&self, s: S, corner: usize) -> [Floats<S>; 3] {
        match self.normals {
            Some(normals) => world_normal(self.normal_to_world, load3(s, &normals[corner]), self.side),
            None => self.flat_normal,
        }
    }

    /// The material's colour times the vertex colour.
    #[inline(always)]
    pub fn color(&self, s: S, corner: usize) -> [Floats<S>; 4] {
        let paints = self.faces.paints();
        each!(channel in 4 => match self.colors {
            Some(colors) => paints.color[channel].load(s) * colors[corner][channel].load(s),
            None => paints.color[channel].load(s),
        })
    }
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

    /// The alpha of the face's colour, from 0 to 1.
    #[inline(always)]
    pub fn opacity<S: Simd>(&self, s: S, lane: usize, cell: usize, block: usize) -> Floats<S> {
        if self.fading >> lane & 1 == 0 {
            return Floats::splat(s, self.alpha[0][lane]);
        }
        along(&self.alpha, lane, self.weights(s, lane, cell, block))
    }
}

/// From 0 to 1.
#[inline(always)]
pub fn along<S: Simd>(ramp: &Ramp, lane: usize, [u, v]: [Floats<S>; 2]) -> Floats<S> {
    clamp(u * ramp[1][lane] + v * ramp[2][lane] + ramp[0][lane], 0.0, 1.0)
}

#[inline(always)]
pub fn ramp<S: Simd>([p, m, n]: [Floats<S>; 3]) -> Ramp {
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
        let anchor = instance.texture_anchor().unwrap_or(models.matrix(placed.slot as usize));
        let to_world = instance.packets_to_world(anchor, placed.part as usize);
        facets.project_textures(s, faces.vectors(s), &to_world, attached)
    }

    #[simd]
    fn set_up_shading<S: Simd>(&mut self, s: S, slot_index: usize) -> usize {
        let slot = self.scratch.slots[slot_index];
        let mut deformed = None;
        let faces = self.posed_faces(s, slot.placement, slot.index, &mut deformed);
        let placement = &self.placements[slot.placement as usize];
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
        out.texel_scale = settings.texel_scale;
        out.sampler = paints.texture;
        if let Some(placed) = placement.mesh {
            out.sampler.iter_mut().for_each(|material| *material = placed.samplers[*material as usize]);
        }
        out.mapped = bits(out.sampler.load(s).simd_ge(HAS_MAPS));
        let (mut with_relief, mut glowing) = (0, 0);
        if out.mapped != 0 {
            out.map_sets = out.sampler;
            for lane in ones(out.mapped) {
                let maps = self.job.render_scene.map_set(out.map_sets[lane]);
                out.sampler[lane] = maps.base;
                with_relief |= u16::from(maps.has(Layer::Relief)) << lane;
                glowing |= u16::from(maps.has_own_glow()) << lane;
            }
            out.more_uvs.clear();
            if let Faces::Mesh(packet, _) = faces {
                for uv in &packet.more_uvs {
                    out.more_uvs.push(each!(axis in 2 => store3(vectors.numerator(load3(s, &uv[axis])))));
                }
            }
        }
        if settings.style.is_blank() {
            out.sampler.fill(if settings.style == DebugView::UvChecker { UV_CHECKER } else { UNTEXTURED });
        }
        if paints.cut_out | paints.blended != 0 || self.cut.is_some() || self.job.purpose != Purpose::Picture {
            out.cutoff = match self.job.purpose {
                Purpose::Picture | Purpose::Shadow => paints.cutoff,
                Purpose::Unblended => {
                    mask(s, paints.translucent).select(Floats::splat(s, 0.5 / 255.0), paints.cutoff.load(s)).into()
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
        let (mut normals, colors) = match faces {
            // Simple shading shows the facets of a solid.
            Faces::Mesh(packet, _) if packet.facets.is_some() && settings.shading == ShadingModel::Simple => {
                (None, None)
            }
            Faces::Mesh(packet, _) => (packet.normals.as_deref(), packet.colors.as_deref()),
            Faces::Quads(..) => (None, None),
        };
        let mut tangents = if let Faces::Mesh(packet, _) = faces { packet.tangents.as_deref() } else { None };
        let (posed_normals, posed_tangents);
        if let (Faces::Mesh(packet, _), Some(deformer)) = (faces, placement.deformer()) {
            if let Some(bind) = normals {
                posed_normals = deformer.normals(s, packet, bind, cross(n, m));
                normals = Some(&posed_normals);
            }
            if let Some(bind) = tangents.filter(|_| self.uses_pbr) {
                posed_tangents = deformer.tangents(s, packet, bind);
                tangents = Some(&posed_tangents);
            }
        }
        let normal_to_world = &placement.normal_to_world;
        let placed =
            PlacedFaces { faces, vectors: [p, m, n], normal_to_world, side, flat_normal, normals, tangents, colors };

        out.alpha[0] = placed.color(s, 0)[3].into();
        out.fading = 0;
        let varying = if self.job.purpose == Purpose::Shadow {
            0
        } else if self.uses_pbr {
            out.pbr.set_up(s, &placed);
            if with_relief != 0 {
                out.pbr.set_up_tangents(s, &placed, uv);
            }
            out.pbr.curved | out.pbr.graded | with_relief
        } else {
            out.simple.set_up(s, &placed, glowing, &self.job, self.punctual_lighting)
        };
        if colors.is_some() || varying != 0 || self.is_probed {
            let alphas = each!(corner in 3 => placed.color(s, corner)[3]);
            out.fading = bits(alphas[1].simd_ne(alphas[0]) | alphas[2].simd_ne(alphas[0]));
            out.alpha = ramp(alphas);
            out.a_and_b = [store3(vectors.a), store3(vectors.b)];
        }
        if settings.style.is_blank() {
            out.fading = 0;
            out.alpha[0] = Floats::splat(s, 1.0).into();
        }
        index
    }
}

#[inline(always)]
fn world_normal<S: Simd>(rows: &[Vec4; 3], normal: [Floats<S>; 3], side: Floats<S>) -> [Floats<S>; 3] {
    let normal = each!(axis in 3 => row_times_direction(rows[axis], normal));
    let scale = side / dot(normal, normal).sqrt();
    each!(axis in 3 => normal[axis] * scale)
}
