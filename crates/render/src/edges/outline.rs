//! What stands for an object in a drawing: a solid's own edges, a quad's four sides, or a box round a model's mesh.

use glam::{DAffine3, DVec3};
use softbox_geometry::{Aabb, CameraFrame};

use super::{
    mesh::{EdgeMesh, UNIT_BOX},
    solid::SolidModel,
};
use crate::{ObjectId, RenderScene, scene::model_instance::ShownModel};

/// Sections are taken this far under the cut-away, so a face that lies exactly at its height never flickers.
const UNDER_THE_CUT: f64 = 1e-4;

/// The height at which edges end and caps are drawn.
pub fn section_height(cut_height: f64) -> f64 {
    cut_height - UNDER_THE_CUT
}

/// An object of the render scene, where it now is.
#[derive(Clone, Copy)]
pub enum Placed<'a> {
    /// P, M and N in the world.
    Quad([DVec3; 3]),
    Model(ShownModel<'a>, DAffine3),
}

impl RenderScene {
    pub(super) fn placed(&self, id: ObjectId, camera: &CameraFrame) -> Option<Placed<'_>> {
        if let Some(slot) = self.models.slot(id) {
            let instance = &self.models.at(slot).shape;
            return Some(Placed::Model(instance.shown(), instance.model_to_world(self.models.matrix(slot))));
        }
        let slot = self.quads.slot(id)?;
        Some(Placed::Quad(self.quads.at(slot).shape.vectors(self.quads.matrix(slot), camera)))
    }
}

impl<'a> Placed<'a> {
    /// One outline for all of it.
    pub fn outline(self) -> Outline<'a> {
        match self {
            Self::Quad([p, m, n]) => Outline { solid: None, to_world: DAffine3::from_cols(m, n, DVec3::ZERO, p) },
            Self::Model(shown, to_world) => match shown.model.as_solid() {
                Some(solid) => Outline { solid: Some(solid), to_world },
                None => Outline::of_box(&shown.bounds(), &to_world),
            },
        }
    }

    /// How many meshes it has, if it is a model and no solid.
    pub fn part_count(self) -> usize {
        match self {
            Self::Model(ShownModel { model, .. }, _) if model.as_solid().is_none() => model.parts().len(),
            _ => 0,
        }
    }

    /// The box round one of a model's meshes.
    pub fn outline_of_part(self, part: u32) -> Option<Outline<'a>> {
        let (Self::Model(shown, to_world), part) = (self, part as usize) else { return None };
        shown.model.parts().get(part)?;
        Some(Outline::of_box(&shown.part_bounds(part).non_empty()?, &(to_world * shown.part_matrix(part))))
    }
}

/// Edges, and the matrix that places them.
#[derive(Clone, Copy)]
pub struct Outline<'a> {
    /// Without one, it is [`UNIT_BOX`].
    pub solid: Option<SolidModel<'a>>,
    pub to_world: DAffine3,
}

impl<'a> Outline<'a> {
    fn of_box(bounds: &Aabb, to_world: &DAffine3) -> Self {
        let from_unit_box = DAffine3::from_translation(bounds.min) * DAffine3::from_scale(bounds.size());
        Self { solid: None, to_world: to_world * from_unit_box }
    }

    pub fn edges(&self) -> &'a EdgeMesh {
        self.solid.map_or(EdgeMesh::unit_box(), SolidModel::edges)
    }

    /// In the world.
    pub fn bounds(&self) -> Aabb {
        self.solid.map_or(UNIT_BOX, SolidModel::bounds).transformed(&self.to_world)
    }

    /// The sides of a solid's cross-section at this height in the world. They are in the same space as its edges.
    pub fn section(&self, height: f64) -> Vec<[DVec3; 2]> {
        let mut sides = Vec::new();
        let bounds = self.bounds();
        if let Some(solid) = self.solid
            && (bounds.min.y..=bounds.max.y).contains(&height)
        {
            solid.for_each_section_side(&self.to_world, height, |ends| sides.push(ends));
        }
        sides
    }
}
