//! How the vertices of a surface follow joints and morph targets.

use glam::{Mat3, Mat4, Vec3};
use softbox_geometry::cofactors;

use crate::Surface;

/// One joint's share in a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence {
    /// An index into the joints of the mesh's skin.
    pub joint: u32,
    /// A vertex's weights need not sum to 1. One that is not a positive number counts as 0.
    pub weight: f32,
}

/// What a morph target adds to each vertex at a weight of 1. Each list is empty or has an item for each vertex.
#[derive(Clone, Debug, Default)]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents' directions.
    pub tangents: Vec<Vec3>,
}

impl MorphTarget {
    fn attributes(&self) -> [&Vec<Vec3>; 3] {
        [&self.positions, &self.normals, &self.tangents]
    }

    fn attributes_mut(&mut self) -> [&mut Vec<Vec3>; 3] {
        [&mut self.positions, &mut self.normals, &mut self.tangents]
    }
}

/// The skin weights and the morph targets of a surface.
#[derive(Clone, Debug, Default)]
pub struct Deformation {
    /// The first influence of every vertex, then the second of every vertex, and so on.
    pub influences: Vec<Vec<Influence>>,
    /// In the order of their weights.
    pub targets: Vec<MorphTarget>,
}

impl Deformation {
    /// Adds a vertex that moves as one of `source`'s does.
    pub fn push_vertex_of(&mut self, source: &Self, vertex: usize) {
        self.influences.resize(source.influences.len(), Vec::new());
        self.targets.resize(source.targets.len(), MorphTarget::default());
        for (own, source) in self.influences.iter_mut().zip(&source.influences) {
            own.push(source[vertex]);
        }
        for (own, source) in self.targets.iter_mut().zip(&source.targets) {
            for (own, source) in own.attributes_mut().into_iter().zip(source.attributes()) {
                own.extend(source.get(vertex));
            }
        }
    }

    /// Adds a vertex that moves as one of its own does.
    pub fn repeat_vertex(&mut self, vertex: usize) {
        for influences in &mut self.influences {
            influences.push(influences[vertex]);
        }
        for displacements in self.targets.iter_mut().flat_map(MorphTarget::attributes_mut) {
            displacements.extend(displacements.get(vertex).copied());
        }
    }

    /// Those of a vertex that have any weight.
    pub(crate) fn influences_on(&self, vertex: usize) -> impl Iterator<Item = Influence> {
        self.influences.iter().map(move |all| all[vertex]).filter(|influence| influence.weight > 0.0)
    }

    /// Whether one affine map moves all these vertices in every pose, so that what is flat among them stays flat.
    pub(crate) fn moves_together(&self, vertices: &[u32]) -> bool {
        fn are_equal<T: PartialEq>(values: &[T], vertices: &[u32]) -> bool {
            vertices.iter().all(|&vertex| values.get(vertex as usize) == values.get(vertices[0] as usize))
        }
        self.influences.iter().all(|influences| are_equal(influences, vertices))
            && self.targets.iter().flat_map(MorphTarget::attributes).all(|values| are_equal(values, vertices))
    }

    /// Makes each vertex's weights sum to 1, and every number finite. A vertex with no weight goes to `still_joint`,
    /// which comes after the skin's own.
    pub(super) fn normalise(&mut self, vertex_count: usize, still_joint: u32) {
        self.influences.resize(self.influences.len().max(1), Vec::new());
        for influences in &mut self.influences {
            influences.resize(vertex_count, Influence::default());
            for influence in influences {
                if !(influence.weight > 0.0 && influence.weight.is_finite() && influence.joint < still_joint) {
                    *influence = Influence::default();
                }
            }
        }
        for vertex in 0..vertex_count {
            let total: f64 = self.influences_on(vertex).map(|influence| f64::from(influence.weight)).sum();
            if total == 0.0 {
                self.influences[0][vertex] = Influence { joint: still_joint, weight: 1.0 };
                continue;
            }
            for influences in &mut self.influences {
                influences[vertex].weight = (f64::from(influences[vertex].weight) / total) as f32;
            }
        }
        for displacement in self.targets.iter_mut().flat_map(MorphTarget::attributes_mut).flatten() {
            if !displacement.is_finite() {
                *displacement = Vec3::ZERO;
            }
        }
    }
}

/// The weight of a morph target. One that is missing or not finite is 0.
#[inline(always)]
pub(super) fn morph_weight(weights: &[f32], target: u32) -> f32 {
    weights.get(target as usize).copied().filter(|weight| weight.is_finite()).unwrap_or(0.0)
}

impl Surface {
    /// Morphs and then skins every vertex, one at a time. Drawing does the same with a [`super::deformer::Deformer`].
    pub(super) fn deformed(&self, joints: &[Mat4], morph_weights: &[f32]) -> Self {
        let mut surface = Self {
            positions: self.positions.clone(),
            normals: self.normals.clone(),
            uvs: self.uvs.clone(),
            more_uvs: self.more_uvs.clone(),
            tangents: self.tangents.clone(),
            colors: self.colors.clone(),
            triangles: self.triangles.clone(),
            material: self.material,
            deformation: Deformation::default(),
        };
        for (index, target) in (0..).zip(&self.deformation.targets) {
            let weight = morph_weight(morph_weights, index);
            if weight == 0.0 {
                continue;
            }
            for (position, displacement) in surface.positions.iter_mut().zip(&target.positions) {
                *position += displacement * weight;
            }
            for (normal, displacement) in surface.normals.iter_mut().zip(&target.normals) {
                *normal += displacement * weight;
            }
            for (tangent, displacement) in surface.tangents.iter_mut().zip(&target.tangents) {
                *tangent += displacement.extend(0.0) * weight;
            }
        }
        for (vertex, position) in surface.positions.iter_mut().enumerate() {
            let mut matrix = Mat4::ZERO;
            for influence in self.deformation.influences_on(vertex) {
                matrix += joints[influence.joint as usize] * influence.weight;
            }
            *position = (matrix * position.extend(1.0)).truncate();
            let linear = Mat3::from_mat4(matrix);
            if let Some(normal) = surface.normals.get_mut(vertex) {
                *normal = cofactors(&linear.as_dmat3()).as_mat3() * *normal;
            }
            if let Some(tangent) = surface.tangents.get_mut(vertex) {
                *tangent = (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w);
            }
        }
        surface
    }
}
