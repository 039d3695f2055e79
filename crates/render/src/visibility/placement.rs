//! The matrices that put one mesh into one tile, and the test of boxes against the tile.

use glam::{DAffine3, DMat4, DVec3, DVec4, UVec2, Vec4};
use softbox_geometry::cofactors;

use crate::{
    View,
    scene::{
        bvh::{Node, Origin},
        packet::Packets,
        texel_store::SamplerId,
    },
    simd::lanes::*,
    skinning::deformer::Deformer,
    tile::rect::Rect,
};

/// The rows of a matrix to (x, y, reversed depth, 1) times w.
pub type Rows = [Vec4; 4];

/// Covers the rounding of a reversed depth.
pub const REVERSED_DEPTH_SLACK: f32 = 1.0 + 1e-5;

pub struct Placement<'a> {
    /// None for quads.
    pub mesh: Option<PlacedMesh<'a>>,
    /// Corners go through this, which is the same in every tile, so that tiles agree on where they are.
    pub to_picture: Rows,
    /// The same, for the corners of facets.
    pub exact_to_picture: DMat4,
    pub to_tile: Rows,
    /// The rows of the matrix that takes a plane to the tile's (x, y, reversed depth, 1).
    pub plane_to_tile: [DVec4; 4],
    /// The rows of the matrix that takes a normal to the world, at some positive scale.
    pub normal_to_world: [Vec4; 3],
    pub mirrored: bool,
}

#[derive(Clone, Copy)]
pub struct PlacedMesh<'a> {
    pub mesh: &'a Packets,
    /// With this, the packets and their boxes are in the bind pose.
    pub deformer: Option<Deformer<'a>>,
    pub samplers: &'a [SamplerId],
    /// The model's slot on its instance BVH, and the part's index in the model.
    pub slot: u32,
    pub part: u32,
}

impl<'a> Placement<'a> {
    #[inline(always)]
    pub fn deformer(&self) -> Option<&Deformer<'a>> {
        self.mesh.as_ref()?.deformer.as_ref()
    }

    /// For points that are relative to the eye already.
    pub fn of_quads(view: &View, tile: UVec2) -> Self {
        Self::new(view, tile, &DAffine3::from_translation(view.frame().eye), None)
    }

    #[inline(always)]
    pub fn new(view: &View, tile: UVec2, to_world: &DAffine3, mesh: Option<PlacedMesh<'a>>) -> Self {
        let to_picture = to_picture(view, to_world);
        let normals = cofactors(&to_world.matrix3);
        let determinant = normals.x_axis.dot(to_world.matrix3.x_axis);
        let offset = to_world.translation - view.frame().eye;
        let [x, y, z] = [normals.x_axis, normals.y_axis, normals.z_axis].map(|axis| axis.extend(-axis.dot(offset)));
        let planes = view.from_screen.transpose() * DMat4::from_cols(x, y, z, DVec4::W * determinant);
        let [a, b, c, d] = each!(row in 4 => planes.row(row));
        let largest = normals.x_axis.abs().max(normals.y_axis.abs()).max(normals.z_axis.abs()).max_element();
        Self {
            mesh,
            to_picture: each!(row in 4 => to_picture.row(row).as_vec4()),
            exact_to_picture: to_picture,
            to_tile: shifted(&to_picture, tile),
            plane_to_tile: [a, b, c, d + a * f64::from(tile.x) + b * f64::from(tile.y)],
            normal_to_world: each!(row in 3 => (normals.row(row) / largest).as_vec3().extend(0.0)),
            mirrored: determinant < 0.0,
        }
    }
}

#[inline(always)]
fn to_picture(view: &View, to_world: &DAffine3) -> DMat4 {
    let relative = DAffine3 { translation: to_world.translation - view.frame().eye, ..*to_world };
    view.to_screen * DMat4::from(relative)
}

#[inline(always)]
fn shifted(to_picture: &DMat4, tile: UVec2) -> Rows {
    let shift = DVec3::new(tile.x.into(), tile.y.into(), 0.0).extend(0.0);
    each!(row in 4 => (to_picture.row(row) - to_picture.row(3) * shift[row]).as_vec4())
}

pub fn to_tile(view: &View, tile: UVec2, to_world: &DAffine3) -> Rows {
    shifted(&to_picture(view, to_world), tile)
}

/// Where the boxes of a node are in a tile.
pub struct ProjectedBoxes {
    /// Lanes that may hold a pixel centre.
    pub touching: u16,
    pub rects: Lanes<i32>,
    /// Nothing in the box is nearer.
    pub reversed_depth: Lanes<f32>,
    /// In pixels, before the margin and the tile's sides change them. A box that reaches the eye has no end.
    pub middle: [Lanes<f32>; 2],
    pub half_size: [Lanes<f32>; 2],
}

/// Each box is taken to reach `margin` pixels further on every side.
#[inline(always)]
pub fn project_boxes<S: Simd>(
    s: S,
    node: &Node,
    origin: Origin,
    rows: &Rows,
    size: UVec2,
    margin: f32,
) -> ProjectedBoxes {
    let [centre, half_size] = node.boxes(s, origin);
    let [x, y, z, w] = each!(row in 4 => row_times_point(rows[row], centre));
    let [z_reach, w_reach] = each!(row in [2, 3] => row_times_direction(rows[row].abs(), half_size));
    let (least_w, most_z) = (w - w_reach, z + z_reach);
    let last = (size - 1).as_vec2();

    let mut outside = most_z.simd_lt(0.0) | (z - z_reach).simd_gt(w + w_reach);
    for (axis, along) in [x, y].into_iter().enumerate() {
        let (low, high) = (-margin, last[axis] + margin);
        outside |= (w * low - along).simd_gt(row_times_direction((rows[axis] - rows[3] * low).abs(), half_size));
        outside |= (along - w * high).simd_gt(row_times_direction((rows[axis] - rows[3] * high).abs(), half_size));
    }

    // Seen from the eye, a box spreads from its centre by at most its half size across that ray, over its least w.
    let reaches_eye = !least_w.simd_gt(w_reach * 1e-3);
    let (per_w, per_least_w) = (Floats::splat(s, 1.0) / w, Floats::splat(s, 1.0) / least_w);
    let (mut low, mut high) = ([Ints::splat(s, 0); 2], [Ints::splat(s, 0); 2]);
    let mut middles = [Lanes::default(); 2];
    let mut half_sizes = [Lanes::default(); 2];
    for (axis, along) in [x, y].into_iter().enumerate() {
        let middle = along * per_w;
        let [a, b, c] = each!(i in 3 => (middle * rows[3][i] - rows[axis][i]).abs() * half_size[i]);
        let reach = (a + b + c) * per_least_w;
        middles[axis] = middle.into();
        half_sizes[axis] = reaches_eye.select(Floats::splat(s, f32::INFINITY), reach).into();
        let spread = reach + margin;
        let first: Ints<S> = clamp(middle - spread, 0.0, last[axis] + 1.0).ceil().to_int();
        let before_end: Ints<S> = clamp(-(middle + spread), -last[axis], 1.0).ceil().to_int();
        low[axis] = reaches_eye.select(Ints::splat(s, 0), first);
        high[axis] = reaches_eye.select(Ints::splat(s, last[axis] as i32), -before_end);
        outside |= low[axis].simd_gt(high[axis]);
    }
    let reversed_depth = reaches_eye.select(Floats::splat(s, 1.0), clamp(most_z * per_least_w, 0.0, 1.0));
    ProjectedBoxes {
        touching: node.occupied & !bits(outside),
        rects: Rect::pack(low, high),
        reversed_depth: (reversed_depth * (REVERSED_DEPTH_SLACK * REVERSED_DEPTH_SLACK)).into(),
        middle: middles,
        half_size: half_sizes,
    }
}
