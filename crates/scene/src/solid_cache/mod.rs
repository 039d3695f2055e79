//! What is derived from solids. Equal solids share one shape and one mesh, wherever they stand.

mod building;
mod content_cache;
mod reach;
mod recipe;
mod shared_shape;

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use glam::{DAffine3, DVec3};
use softbox_geometry::{Aabb, Polyhedron};
use softbox_render::{Model, Part, SolidFit};

use crate::solid_mesh::{FaceRefs, SolidMesh};
pub use building::build_solids;
use content_cache::ContentCache;
pub(crate) use content_cache::ContentKey;
use reach::Kinship;
pub(crate) use recipe::{PlacedSolid, Recipe};
pub use shared_shape::SharedShape;

/// What is derived from a solid.
pub struct BuiltSolid {
    /// Before carving, or why there is none.
    pub shape: Result<SharedShape, String>,
    /// None if it is scaled to nothing. Solids of all sizes share it, so it lacks [`Self::model_scale`] and the
    /// coordinates of world-fixed textures. [`shapes_of`](crate::shapes_of) gives it with both.
    pub model: Option<Arc<Model>>,
    /// What stretches the model to the solid's size. It is 1 if the solid is carved.
    pub model_scale: DVec3,
    /// One for each of the model's triangles.
    pub faces: FaceRefs,
    /// The part of its surface that is not drawn, in the entity's space. It collides all the same.
    pub clear_triangles: Arc<[[DVec3; 3]]>,
    /// In the world, before carving.
    pub bounds: Aabb,
    /// Whether it carves other solids.
    pub is_cutter: bool,
    /// Whether a cutter took any of it, whatever is drawn of the rest.
    pub is_carved: bool,
    /// Its world matrix when it was last built.
    world: DAffine3,
    kinship: Kinship,
    is_hidden: bool,
    /// Whether play has moved it from `world`. Its textures then go along with it.
    has_strayed: bool,
    /// Of the cutters that reach it, which is what carving it costs.
    cutter_triangles: usize,
}

impl BuiltSolid {
    /// Tells the solid's own shape from another that its entity has.
    pub fn has_model(&self, model: &Arc<Model>) -> bool {
        match (self.model.as_ref().map(|own| own.parts()), model.parts()) {
            (Some([own]), [part]) => own.mesh.shares_facets_with(&part.mesh),
            _ => false,
        }
    }

    /// Whether cutters leave nothing of it. A wholly clear solid draws nothing either, but is still there.
    pub fn is_carved_away(&self) -> bool {
        let is_drawn = self.model.as_ref().is_some_and(|model| model.triangle_count() > 0);
        self.is_carved && !is_drawn && self.clear_triangles.is_empty()
    }

    pub(crate) fn fit(&self) -> SolidFit {
        SolidFit { scale: self.model_scale, texture_anchor: self.has_strayed.then(|| Box::new(self.world)) }
    }

    fn cuts(&self) -> bool {
        self.is_cutter && !self.is_hidden && !self.bounds.is_empty()
    }

    fn copied_for(&self, twins: &EntityHashMap<Entity>) -> Option<Self> {
        let entities = self.faces.entities.iter().map(|entity| twins.get(entity).copied()).collect::<Option<_>>()?;
        Some(Self {
            shape: self.shape.clone(),
            model: self.model.clone(),
            faces: FaceRefs::new(self.faces.mesh.clone(), entities),
            clear_triangles: self.clear_triangles.clone(),
            kinship: self.kinship.copied_for(twins),
            ..*self
        })
    }
}

/// The built form of every entity's [`Solid`](crate::Solid), as of the last frame.
#[derive(Resource, Default)]
pub struct Solids {
    built: EntityHashMap<Box<BuiltSolid>>,
    shapes: ContentCache<Polyhedron>,
    meshes: ContentCache<SolidMesh>,
    /// Grows when the scene's materials change.
    style_serial: usize,
    /// Whether cutters are drawn, as ghosts.
    pub(crate) shows_cutters: bool,
    /// Entities whose model is new since they were extracted.
    pub(crate) rebuilt: Vec<Entity>,
    /// In play, solids keep their meshes as they move, and this lists those that have been built again all the same.
    pub rebuilt_in_play: Vec<Entity>,
    /// They came from an equal scene, so the changes that made this one call for no building.
    is_copied: bool,
}

impl Solids {
    /// For a copy of the scene that has not run a frame yet. `twins` gives its entity for each of this one's.
    /// The two share all their shapes and meshes.
    pub fn copied_for(&self, twins: &EntityHashMap<Entity>) -> Self {
        let mut built = EntityHashMap::with_capacity(self.built.len());
        for (entity, solid) in &self.built {
            if let (Some(&twin), Some(copy)) = (twins.get(entity), solid.copied_for(twins)) {
                built.insert(twin, Box::new(copy));
            }
        }
        Self { built, style_serial: self.style_serial, is_copied: true, ..Self::default() }
    }

    /// None if the entity has no solid, or one that is over the budget.
    pub fn get(&self, entity: Entity) -> Option<&BuiltSolid> {
        self.built.get(&entity).map(Box::as_ref)
    }

    /// In no particular order.
    pub fn all(&self) -> impl Iterator<Item = (Entity, &BuiltSolid)> {
        self.built.iter().map(|(&entity, built)| (entity, built.as_ref()))
    }

    /// Those that are not hidden.
    pub fn cutters(&self) -> impl Iterator<Item = (Entity, &BuiltSolid)> {
        self.all().filter(|(_, built)| built.cuts())
    }

    /// Sets whether cutters are drawn, as ghosts.
    pub fn show_cutters(&mut self, is_on: bool) {
        if std::mem::replace(&mut self.shows_cutters, is_on) != is_on {
            self.rebuilt.extend(self.built.iter().filter(|(_, built)| built.is_cutter).map(|(&entity, _)| entity));
        }
    }

    /// The shared model, if the solid is drawn.
    pub(crate) fn drawn(&self, entity: Entity) -> Option<Arc<Model>> {
        self.get(entity).filter(|built| self.shows_cutters || !built.is_cutter)?.model.clone()
    }

    /// [`Self::drawn`], at its size and with the texture coordinates that it is drawn with.
    pub(crate) fn fitted(&self, entity: Entity) -> Option<Arc<Model>> {
        let built = self.get(entity)?;
        let model = self.drawn(entity)?;
        let part = model.parts().first()?;
        let matrix = DAffine3::from_scale(built.model_scale) * part.matrix;
        let mesh = part.mesh.textured_at(built.world * matrix);
        Some(Arc::new(Model::new(model.materials().to_vec(), vec![Part { mesh, matrix, ..part.clone() }])))
    }
}
