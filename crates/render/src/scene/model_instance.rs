//! A model as one object of a render scene.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use softbox_geometry::Aabb;

use super::{bvh::Boxes, instance_bvh::Instance, texel_store::SamplerId};
use crate::{Model, Part};

/// How one solid differs from the others that share its model.
#[derive(Clone, Debug, PartialEq)]
pub struct SolidFit {
    /// Stretches the model to the solid's size.
    pub scale: DVec3,
    /// With this, textures that are fixed in the world lie as if the object had this matrix, and so move with it.
    pub texture_anchor: Option<Box<DAffine3>>,
}

#[derive(Clone)]
pub struct ModelInstance {
    pub model: Arc<Model>,
    /// One for each of the model's materials.
    pub samplers: Arc<[SamplerId]>,
    pub fit: Option<Box<SolidFit>>,
}

impl ModelInstance {
    /// From the model to the world, given the object's matrix.
    #[inline(always)]
    pub fn model_to_world(&self, matrix: &DAffine3) -> DAffine3 {
        match &self.fit {
            Some(fit) => DAffine3 { matrix3: matrix.matrix3.mul_diagonal_scale(fit.scale), ..*matrix },
            None => *matrix,
        }
    }

    /// From the packets of one of the model's parts to the world, given the object's matrix.
    #[inline(always)]
    pub fn packets_to_world(&self, matrix: &DAffine3, part: &Part) -> DAffine3 {
        self.model_to_world(matrix) * part.matrix * DAffine3::from_translation(part.mesh.origin)
    }

    #[inline(always)]
    pub fn texture_anchor(&self) -> Option<&DAffine3> {
        self.fit.as_ref()?.texture_anchor.as_deref()
    }
}

impl Instance for ModelInstance {
    type Batch = Boxes;

    fn place_in(&self, matrix: &DAffine3, batch: &mut Boxes, lane: usize) {
        batch.set(lane, self.bounds(matrix));
    }

    fn boxes(batch: &Boxes) -> Boxes {
        batch.clone()
    }

    fn bounds(&self, matrix: &DAffine3) -> Aabb {
        self.model.bounds().transformed(&self.model_to_world(matrix))
    }
}
