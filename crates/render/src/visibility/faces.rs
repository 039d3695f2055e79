//! Takes a packet of sixteen faces from its mesh or batch to outlines in the tile.

use fearless_simd::f64x8;
use glam::{DMat4, Vec2, Vec4};
use softbox_geometry::{CameraFrame, cross, dot};

use super::{
    clip::clipped,
    face_setup::{Corners, Edges, FaceSetup, Snapped},
    placement::{Placement, REVERSED_DEPTH_SLACK},
};
use crate::{
    scene::{
        facet::{FacetLanes, load_half, weighted_sum},
        material::Paints,
        packet::{BASIS, CornerLanes, Packet},
        quad::QuadBatch,
    },
    simd::{lanes::*, primitives::prefetch_whole},
    tile::{Purpose, Tile, rect::Rect},
};

/// A packet that has a face in the tile.
#[derive(Clone, Copy)]
pub struct Slot {
    pub placement: u32,
    /// Of the packet in its mesh, or of the batch of quads.
    pub index: u32,
    /// Faces seen from the side that their corners turn counter-clockwise about.
    pub counter_clockwise: u16,
    /// An index into the tile's shadings, once one is needed.
    pub shading: Option<u32>,
}

/// A lane of one of the tile's slots.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FaceId(u32);

impl FaceId {
    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize / LANES
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % LANES
    }
}

#[derive(Clone, Copy)]
pub enum Faces<'a> {
    /// With its corners, which are the packet's own unless it is deformed.
    Mesh(&'a Packet, &'a CornerLanes),
    Quads(&'a QuadBatch, &'a CameraFrame),
}

/// P, M and N for half of the lanes.
type Vectors<S> = [[f64x8<S>; 3]; 3];

impl<'a> Faces<'a> {
    #[inline(always)]
    pub fn paints(self) -> &'a Paints {
        match self {
            Self::Mesh(packet, _) => &packet.paints,
            Self::Quads(batch, _) => &batch.paints,
        }
    }

    #[inline(always)]
    pub fn facets(self) -> Option<&'a FacetLanes> {
        if let Self::Mesh(packet, _) = self { packet.facets.as_deref() } else { None }
    }

    /// The lanes that face the camera.
    #[inline(always)]
    pub fn sprites(self) -> u16 {
        if let Self::Quads(batch, _) = self { batch.facing } else { 0 }
    }

    /// In the space that the placement starts from, as are `vectors` and `corners`.
    #[inline(always)]
    fn exact_vectors<S: Simd>(self, s: S) -> [Vectors<S>; 2] {
        match self {
            Self::Mesh(packet, corners) => {
                let wide = match packet.facets.as_deref() {
                    Some(facets) => each!(k in 3 => each!(axis in 3 => {
                        each!(half in 2 => load_half(s, &facets.corners[BASIS[k]][axis], half))
                    })),
                    None => each!(k in 3 => each!(axis in 3 => {
                        let (low, high) = corners[BASIS[k]][axis].load(s).widen();
                        [low, high]
                    })),
                };
                each!(half in 2 => each!(k in 3 => each!(axis in 3 => {
                    if k == 0 { wide[0][axis][half] } else { wide[k][axis][half] - wide[0][axis][half] }
                })))
            }
            Self::Quads(batch, camera) => {
                let turned;
                let vectors = if batch.facing == 0 {
                    &batch.vectors
                } else {
                    turned = batch.turned_to(camera);
                    &turned
                };
                each!(half in 2 => each!(k in 3 => each!(axis in 3 => {
                    let vector = load_half(s, &vectors[k][axis], half);
                    if k == 0 { vector - camera.eye[axis] } else { vector }
                })))
            }
        }
    }

    /// P, M and N.
    #[inline(always)]
    pub fn vectors<S: Simd>(self, s: S) -> [[Floats<S>; 3]; 3] {
        if let Self::Mesh(_, corners) = self {
            let [p, m, n] = each!(k in 3 => load3(s, &corners[BASIS[k]]));
            return [p, each!(axis in 3 => m[axis] - p[axis]), each!(axis in 3 => n[axis] - p[axis])];
        }
        let [low, high] = self.exact_vectors(s);
        each!(k in 3 => each!(axis in 3 => low[k][axis].narrow(high[k][axis])))
    }

    #[inline(always)]
    fn corners<S: Simd>(self, s: S) -> [[Floats<S>; 3]; 4] {
        if let Self::Mesh(_, corners) = self {
            return each!(k in 4 => load3(s, &corners[k]));
        }
        let halves = self.exact_vectors(s);
        let by_axis = each!(axis in 3 => {
            let [low, high] = each!(half in 2 => {
                let [p, m, n] = each!(k in 3 => halves[half][k][axis]);
                [p, p + n, p + n + m, p + m]
            });
            each!(k in 4 => low[k].narrow(high[k]))
        });
        each!(k in 4 => each!(axis in 3 => by_axis[axis][k]))
    }

    /// Each face's reversed depth as `a·x + b·y + c`. It is worked out in f64 from the face's plane alone,
    /// so faces in one plane round to the same values and tie exactly, instead of flickering.
    #[inline(always)]
    fn planes<S: Simd>(self, s: S, placement: &Placement) -> [Lanes<f32>; 3] {
        let halves = self.exact_vectors(s);
        let [low, high] = each!(half in 2 => {
            let [p, m, n] = halves[half];
            let normal = cross(n, m);
            let offset = dot(normal, p);
            let [a, b, c, d] = each!(row in 4 => {
                let row = placement.plane_to_tile[row];
                normal[0] * row.x + normal[1] * row.y + normal[2] * row.z - offset * row.w
            });
            let scale = f64x8::splat(s, -1.0) / c;
            [a * scale, b * scale, d * scale]
        });
        each!(term in 3 => clamp(low[term].narrow(high[term]), -1e30, 1e30).into())
    }
}

/// Rounding comes last, so solids that share a corner in the world agree on where it is in the picture.
#[inline(always)]
fn project_facets<S: Simd>(s: S, facets: &FacetLanes, lanes: u16, to_picture: &DMat4) -> Corners<S> {
    each!(k in 4 => {
        let low = project_half(s, &facets.corners[k], 0, to_picture);
        // A box fills only the first half.
        let high = if lanes >> 8 == 0 { low } else { project_half(s, &facets.corners[k], 1, to_picture) };
        each!(i in 4 => low[i].narrow(high[i]))
    })
}

#[inline(always)]
fn project_half<S: Simd>(s: S, points: &[Lanes<f64>; 3], half: usize, matrix: &DMat4) -> [f64x8<S>; 4] {
    let points = each!(axis in 3 => load_half(s, &points[axis], half));
    each!(row in 4 => weighted_sum(points, matrix.row(row).truncate()) + matrix.w_axis[row])
}

/// What the faces of a packet keep when they are cut into pieces.
struct PacketInTile {
    slot: usize,
    blended: u16,
    /// The blended faces that are drawn as cut-outs too.
    partly_solid: u16,
    /// Lanes whose pixels are tested one by one, against their alpha or the cut-away.
    tested: u16,
    /// Lanes that are not drawn at once, however small they are.
    queued: u16,
    /// Lanes that are drawn when they turn counter-clockwise, and when they turn clockwise.
    shown: [u16; 2],
    planes: [Lanes<f32>; 3],
    ranges: [Lanes<f32>; 2],
    /// Only worked out if a face is blended.
    centre_reversed_depth: Lanes<f32>,
}

impl<'a> Tile<'a> {
    /// Those of a posed mesh are in the bind pose.
    #[inline(always)]
    pub(crate) fn faces(&self, placement: u32, index: u32) -> Faces<'a> {
        match self.placements[placement as usize].mesh {
            Some(placed) => {
                let packet = &placed.mesh.packets[index as usize];
                Faces::Mesh(packet, &packet.corners)
            }
            None => Faces::Quads(&self.job.render_scene.quads.batches[index as usize], self.job.view.frame()),
        }
    }

    /// The faces where they are drawn. The corners of a deformed packet go in `storage`.
    #[inline(always)]
    pub(crate) fn posed_faces<'s, S: Simd>(
        &self,
        s: S,
        placement: u32,
        index: u32,
        storage: &'s mut Option<CornerLanes>,
    ) -> Faces<'s>
    where
        'a: 's,
    {
        match (self.faces(placement, index), self.placements[placement as usize].deformer()) {
            (Faces::Mesh(packet, _), Some(deformer)) => {
                Faces::Mesh(packet, storage.insert(deformer.corners(s, packet)))
            }
            (faces, _) => faces,
        }
    }

    /// Draws the opaque faces among `lanes` of a packet, and queues the others.
    #[simd]
    pub(crate) fn draw_packet<S: Simd>(&mut self, s: S, placement_index: u32, index: u32, mut lanes: u16) {
        self.counts.packets_set_up += 1;
        let mut deformed = None;
        let faces = self.posed_faces(s, placement_index, index, &mut deformed);
        let placement = &self.placements[placement_index as usize];
        let paints = faces.paints();
        let (two_sided, blended, mut tested) = match self.job.purpose {
            Purpose::Picture => (paints.two_sided, paints.blended, paints.cut_out),
            Purpose::Shadow => {
                lanes &= !(paints.blended | faces.sprites());
                (u16::MAX, 0, paints.cut_out)
            }
            Purpose::Unblended => (paints.two_sided, 0, paints.cut_out | paints.blended),
            Purpose::WithoutAlpha => (paints.two_sided, 0, 0),
            Purpose::BothSides => (u16::MAX, 0, 0),
        };

        let corners: Corners<S> = match faces.facets() {
            Some(facets) => project_facets(s, facets, lanes, &placement.exact_to_picture),
            None => {
                let local = faces.corners(s);
                each!(k in 4 => each!(i in 4 => row_times_point(placement.to_picture[i], local[k])))
            }
        };

        if let Some(cut) = self.cut {
            let [a, b, c, d] = each!(k in 4 => {
                let [x, y, z, w] = corners[k];
                bits((row_times_direction(cut, [x, y, z]) + w * cut.w).simd_lt(0.0))
            });
            lanes &= !(a & b & c & d);
            tested |= a | b | c | d;
        }
        let snapped = Snapped::new(s, &corners, self.picture_centre(), self.origin, self.size);
        let whole = lanes & snapped.touching & !snapped.need_clipping;
        let mut to_cut = lanes & snapped.need_clipping;
        if to_cut != 0 {
            to_cut &= !self.wholly_outside(s, &corners);
        }
        if whole | to_cut == 0 {
            return;
        }

        let mirrored = match faces {
            Faces::Mesh(..) => u16::from(placement.mirrored).wrapping_neg(),
            Faces::Quads(batch, _) => batch.mirrored,
        };
        let (shown, edges) = ([!mirrored | two_sided, mirrored | two_sided], snapped.edges(s));
        let bent = whole & edges.counter_clockwise & edges.clockwise;
        let (whole, to_cut) =
            (whole & !bent & ((edges.counter_clockwise & shown[0]) | (edges.clockwise & shown[1])), to_cut | bent);
        if whole | to_cut == 0 {
            return;
        }
        let [a, b, c, d] = each!(k in 4 => {
            corners[k][2].simd_le(corners[k][3]).select(corners[k][2] * snapped.per_w[k], Floats::splat(s, 1.0))
        });
        let mut packet = PacketInTile {
            slot: self.scratch.slots.len(),
            blended,
            partly_solid: blended & paints.cut_out,
            tested,
            // The column renderer finds its walls in the queue.
            queued: blended | tested | if self.job.rays.is_some() && placement.mesh.is_none() { u16::MAX } else { 0 },
            shown,
            planes: faces.planes(s, placement),
            ranges: [
                clamp(a.min(b).min(c.min(d)) * (1.0 / REVERSED_DEPTH_SLACK), -1.0, 2.0).into(),
                clamp(a.max(b).max(c.max(d)) * REVERSED_DEPTH_SLACK, -1.0, 2.0).into(),
            ],
            centre_reversed_depth: Lanes::default(),
        };
        if blended != 0 {
            let [z, w] = each!(i in [2, 3] => corners[0][i] + corners[1][i] + corners[2][i] + corners[3][i]);
            packet.centre_reversed_depth = z.simd_le(w).select(z / w, Floats::splat(s, 1.0)).into();
        }
        self.scratch.slots.push(Slot { placement: placement_index, index, counter_clockwise: 0, shading: None });

        // Most packets that get this far are shaded too.
        if let (Faces::Mesh(packet, _), Purpose::Picture) = (faces, self.job.purpose) {
            prefetch_whole(&packet.paints);
            packet.normals.as_deref().into_iter().for_each(prefetch_whole);
            if self.uses_pbr {
                packet.paints.finishes.as_deref().into_iter().for_each(prefetch_whole);
                packet.tangents.as_deref().into_iter().for_each(prefetch_whole);
            }
        }
        if whole != 0 {
            self.draw_outlines(s, &packet, &edges, &snapped.rects, whole, None);
        }
        if to_cut != 0 {
            let corners = each!(k in 4 => each!(i in 4 => corners[k][i].into()));
            self.draw_in_pieces(s, &packet, &corners, to_cut);
        }
    }

    fn picture_centre(&self) -> Vec2 {
        (self.job.view.size() / 2).as_vec2()
    }

    /// Faces with all their corners beyond one side of the tile, or the near plane.
    #[inline(always)]
    fn wholly_outside<S: Simd>(&self, s: S, corners: &Corners<S>) -> u16 {
        let (low, high) = (self.origin.as_vec2() - 1.0, (self.origin + self.size).as_vec2());
        let mut beyond = [Mask::splat(s, true); 5];
        for &[x, y, z, w] in corners {
            beyond[0] &= x.simd_lt(w * low.x);
            beyond[1] &= x.simd_gt(w * high.x);
            beyond[2] &= y.simd_lt(w * low.y);
            beyond[3] &= y.simd_gt(w * high.y);
            beyond[4] &= z.simd_gt(w);
        }
        bits(beyond[0] | beyond[1] | beyond[2] | beyond[3] | beyond[4])
    }

    /// Clips faces and draws them as triangles, sixteen at a time.
    #[simd]
    fn draw_in_pieces<S: Simd>(&mut self, s: S, packet: &PacketInTile, corners: &[[Lanes<f32>; 4]; 4], lanes: u16) {
        let (mut pieces, mut lane_of, mut count) = (<[[Lanes<f32>; 4]; 3]>::default(), [0; LANES], 0);
        for lane in ones(lanes) {
            let face = each!(k in 4 => Vec4::from(each!(i in 4 => corners[k][i][lane])));
            for triangle in clipped(face, self.picture_centre()).triangles() {
                if count == LANES {
                    self.draw_pieces(s, packet, &pieces, &lane_of, std::mem::take(&mut count));
                }
                for (piece, corner) in pieces.iter_mut().zip(triangle) {
                    scatter(piece, count, corner.as_vec4().to_array());
                }
                lane_of[count] = lane as u8;
                count += 1;
            }
        }
        self.draw_pieces(s, packet, &pieces, &lane_of, count);
    }

    #[simd]
    fn draw_pieces<S: Simd>(
        &mut self,
        s: S,
        packet: &PacketInTile,
        pieces: &[[Lanes<f32>; 4]; 3],
        lane_of: &[u8; LANES],
        count: usize,
    ) {
        let corners = each!(k in [0, 1, 2, 2] => each!(i in 4 => pieces[k][i].load(s)));
        let snapped = Snapped::new(s, &corners, self.picture_centre(), self.origin, self.size);
        // A face that reaches astronomically far can lose the near plane to rounding.
        let mut usable = first_lanes(count) & snapped.touching;
        for (corner, per_w) in corners.iter().zip(snapped.per_w) {
            for (&along, centre) in corner.iter().zip(self.picture_centre().to_array()) {
                let distance = (along * per_w - centre).abs();
                usable &= bits(distance.simd_le(super::face_setup::GUARD_BAND + 1.0));
            }
        }
        if usable != 0 {
            self.draw_outlines(s, packet, &snapped.edges(s), &snapped.rects, usable, Some(lane_of));
        }
    }

    /// `lane_of` says which face of the packet each lane of `edges` is a piece of.
    #[simd]
    fn draw_outlines<S: Simd>(
        &mut self,
        s: S,
        packet: &PacketInTile,
        edges: &Edges,
        rects: &Lanes<i32>,
        lanes: u16,
        lane_of: Option<&[u8; LANES]>,
    ) {
        // Fronts go first, since they usually hide the backs.
        for (side, turning) in [edges.counter_clockwise, edges.clockwise].into_iter().enumerate() {
            let shown = if lane_of.is_some() { u16::MAX } else { packet.shown[side] };
            for piece in ones(lanes & turning & shown) {
                let lane = lane_of.map_or(piece, |lane_of| usize::from(lane_of[piece]) % LANES);
                if packet.shown[side] >> lane & 1 == 0 {
                    continue;
                }
                self.scratch.slots[packet.slot].counter_clockwise |= u16::from(side == 0) << lane;
                let outline = FaceSetup {
                    edges: edges.of(piece),
                    rect: Rect::unpack(rects[piece]),
                    plane: each!(term in 3 => packet.planes[term][lane]),
                    range: each!(end in 2 => packet.ranges[end][lane]),
                    face: FaceId((packet.slot * LANES + lane) as u32),
                };
                if packet.queued >> lane & 1 == 0 && !outline.rect.is_large() {
                    self.draw_opaque::<S, false>(s, &outline);
                } else if packet.blended >> lane & 1 != 0 {
                    self.scratch.blended.push((packet.centre_reversed_depth[lane], outline));
                    if packet.partly_solid >> lane & 1 != 0 {
                        self.queue_face(outline, true);
                    }
                } else {
                    self.queue_face(outline, packet.tested >> lane & 1 != 0);
                }
            }
        }
    }
}
