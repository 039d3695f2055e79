//! A model as one object of a render scene.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use softbox_geometry::Aabb;

use super::{
    bvh::{Boxes, Bvh},
    instance_bvh::Instance,
    packet::Packets,
    texel_store::SamplerId,
};
use crate::{
    Model,
    skinning::{deformer::Deformer, posed_model::PosedModel},
};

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
    /// None at rest.
    pub posed: Option<Arc<PosedModel>>,
}

/// A model at rest or in a pose.
#[derive(Clone, Copy)]
pub struct ShownModel<'a> {
    pub model: &'a Model,
    pub posed: Option<&'a PosedModel>,
}

impl<'a> ShownModel<'a> {
    #[inline(always)]
    pub fn bounds(self) -> Aabb {
        self.posed.map_or(self.model.bounds(), |posed| posed.bounds)
    }

    /// Its items are those of [`Model::part_tree`].
    #[inline(always)]
    pub fn part_tree(self) -> &'a Bvh {
        match self.posed {
            Some(posed) => posed.part_tree(self.model),
            None => &self.model.part_tree().tree,
        }
    }

    /// From a part's mesh to the model.
    #[inline(always)]
    pub fn part_matrix(self, part: usize) -> &'a DAffine3 {
        match self.posed {
            Some(posed) => &posed.parts[part].matrix,
            None => &self.model.parts()[part].matrix,
        }
    }

    /// Before [`Self::part_matrix`].
    pub fn part_bounds(self, part: usize) -> Aabb {
        self.posed.map_or(self.model.parts()[part].mesh.bounds(), |posed| posed.parts[part].bounds)
    }

    /// A part's packets, and what deforms them if they are in the bind pose.
    #[inline(always)]
    pub fn packets(self, part: usize) -> (&'a Packets, Option<Deformer<'a>>) {
        match self.posed.and_then(|posed| posed.deformed_packets(self.model, part)) {
            Some((packets, deformer)) => (packets, Some(deformer)),
            None => (self.model.parts()[part].mesh.packets(), None),
        }
    }
}

impl ModelInstance {
    #[inline(always)]
    pub fn shown(&self) -> ShownModel<'_> {
        ShownModel { model: &self.model, posed: self.posed.as_deref() }
    }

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
    pub fn packets_to_world(&self, matrix: &DAffine3, part: usize) -> DAffine3 {
        let mesh = &self.model.parts()[part].mesh;
        // A rig's packets are where its inverse bind matrices expect them.
        let origin = if self.posed.is_some() && mesh.rig().is_some() { DVec3::ZERO } else { mesh.origin };
        self.model_to_world(matrix) * self.shown().part_matrix(part) * DAffine3::from_translation(origin)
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
        self.shown().bounds().transformed(&self.model_to_world(matrix))
    }
}
