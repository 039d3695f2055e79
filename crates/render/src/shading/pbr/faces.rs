//! What physically based shading needs of the sixteen faces of a packet.

use glam::Vec4;
use softbox_geometry::cross;

use crate::{
    scene::{facet::UvTerms, material::Finishes},
    shading::face_attributes::{PlacedFaces, Ramp, ramp},
    simd::lanes::*,
    visibility::faces::Faces,
};

/// A `u16` has a bit for each lane.
#[derive(Default)]
pub struct PbrFaces {
    /// Faces whose normal changes across them, whose colour does, and whose tangents do.
    pub curved: u16,
    pub graded: u16,
    pub twisted: u16,
    pub unlit: u16,
    /// Faces whose alpha blends. Glass may be blended without that.
    pub translucent: u16,
    pub normal: [Ramp; 3],
    pub color: [Ramp; 3],
    pub emissive: [Lanes<f32>; 3],
    pub finishes: Finishes,
    /// The tangent and then the bitangent, times the normal map's scale. Only set if a face has a normal map.
    pub tangents: [Ramp; 6],
}

impl PbrFaces {
    #[inline(always)]
    pub fn set_up<S: Simd>(&mut self, s: S, placed: &PlacedFaces<S>) {
        let paints = placed.faces.paints();
        self.unlit = paints.unlit;
        self.translucent = paints.translucent;
        self.emissive = paints.emissive.as_deref().copied().unwrap_or_default();
        self.finishes = paints.finishes.as_deref().copied().unwrap_or_default();

        if placed.normals.is_some() {
            self.curved = set_ramps(&mut self.normal, each!(corner in 3 => placed.normal(s, corner)));
        } else {
            self.curved = 0;
            set_flat(&mut self.normal, placed.flat_normal);
        }
        if placed.colors.is_some() {
            let at_corners = each!(corner in 3 => {
                let [red, green, blue, _] = placed.color(s, corner);
                [red, green, blue]
            });
            self.graded = set_ramps(&mut self.color, at_corners);
        } else {
            self.graded = 0;
            set_flat(&mut self.color, each!(channel in 3 => paints.color[channel].load(s)));
        }
    }

    /// Takes the mesh's tangents, and for faces that have none, those that their texture coordinates give.
    #[inline(always)]
    pub fn set_up_tangents<S: Simd>(&mut self, s: S, placed: &PlacedFaces<S>, uv: UvTerms<S>) {
        let one = Floats::splat(s, 1.0);
        let ([_, m, n], [u, v]) = (placed.vectors, uv);
        let flat_side = one.copysign(u[1] * v[2] - u[2] * v[1]);
        let flat_tangent = each!(axis in 3 => (m[axis] * v[2] - n[axis] * v[1]) * flat_side);

        // The cofactors of the normals' matrix are the object's own matrix again, but for its scale.
        let [x, y, z] = placed.normal_to_world.map(Vec4::truncate);
        let to_world = [y.cross(z), z.cross(x), x.cross(y)].map(|row| row.extend(0.0));
        let mut scale = self.finishes.normal_scale.load(s);
        // Quads are in the world already, so their mirroring is not in the matrix.
        if let Faces::Quads(batch, _) = placed.faces {
            scale = mask(s, batch.mirrored).select(-scale, scale);
        }

        let at_corners = each!(corner in 3 => {
            let (mut tangent, mut side) = (flat_tangent, flat_side);
            if let Some(given) = placed.tangents {
                let is_given = given[corner][3].load(s).abs().simd_gt(0.0);
                tangent = each!(axis in 3 => is_given.select(given[corner][axis].load(s), tangent[axis]));
                side = is_given.select(given[corner][3].load(s), side);
            }
            let normal = placed.normal(s, corner);
            let bitangent = normalize(cross(normal, each!(row in 3 => row_times_direction(to_world[row], tangent))));
            let tangent = cross(bitangent, normal);
            let [tx, ty, tz] = each!(axis in 3 => tangent[axis] * placed.side * scale);
            let [bx, by, bz] = each!(axis in 3 => bitangent[axis] * side * scale);
            [tx, ty, tz, bx, by, bz]
        });
        self.twisted = set_ramps(&mut self.tangents, at_corners);
    }
}

#[inline(always)]
fn set_flat<S: Simd>(ramps: &mut [Ramp; 3], values: [Floats<S>; 3]) {
    for (ramp, value) in ramps.iter_mut().zip(values) {
        ramp[0] = value.into();
    }
}

/// Returns the faces across which the values change.
#[inline(always)]
fn set_ramps<S: Simd, const N: usize>(ramps: &mut [Ramp; N], [p, m, n]: [[Floats<S>; N]; 3]) -> u16 {
    let mut change = Floats::splat(p[0].simd, 0.0);
    for (part, out) in ramps.iter_mut().enumerate() {
        *out = ramp([p[part], m[part], n[part]]);
        let steps = [m[part] - p[part], n[part] - p[part]];
        change += steps[0] * steps[0] + steps[1] * steps[1];
    }
    bits(change.simd_gt(1e-9))
}
