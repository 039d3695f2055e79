//! Everything that can be drawn, kept between frames and shared by all views.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use softbox_geometry::{Aabb, CameraFrame};

use super::{
    bvh::Boxes,
    instance_bvh::{Instance, InstanceBvh, Object, ObjectId},
    light::{LightInstance, PlacedLight},
    quad::QuadInstance,
    texel_store::{SamplerId, TexelStore, UNTEXTURED},
};
use crate::{Model, Quad, shadows::shadow_map::ShadowMap};

#[derive(Clone)]
pub enum Shape {
    Quad(Quad),
    Model(Arc<Model>),
}

impl Shape {
    /// Every corner, with `matrix` applied.
    pub fn vertices(&self, matrix: DAffine3) -> Box<dyn Iterator<Item = DVec3> + '_> {
        match self {
            Self::Quad(quad) => Box::new(quad.vertices(&matrix).into_iter()),
            Self::Model(model) => Box::new(model.vertices(matrix)),
        }
    }

    /// How many [`Self::vertices`] there can be.
    pub fn corner_count(&self) -> usize {
        if let Self::Model(model) = self { model.triangle_count() * 3 } else { 4 }
    }

    /// Every triangle, with `matrix` applied.
    pub fn triangles(&self, matrix: DAffine3) -> Box<dyn Iterator<Item = [DVec3; 3]> + '_> {
        match self {
            Self::Quad(quad) => {
                let [a, b, c, d] = quad.vertices(&matrix);
                Box::new([[a, b, d], [b, c, d]].into_iter())
            }
            Self::Model(model) => Box::new(model.triangles(matrix)),
        }
    }

    /// The matrix that it is drawn with for this camera, given its world matrix.
    pub fn matrix_for(&self, world: &DAffine3, camera: &CameraFrame) -> DAffine3 {
        if let Self::Quad(quad) = self { quad.billboard.matrix(world, camera) } else { *world }
    }
}

#[derive(Clone)]
pub struct ModelInstance {
    pub model: Arc<Model>,
    /// One for each of the model's materials.
    pub samplers: Arc<[SamplerId]>,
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
        self.model.bounds().transformed(matrix)
    }
}

/// Beyond this many changed boxes, it is quicker to redraw all shadows than to find those that they touch.
const MAX_TRACKED_CHANGES: usize = 512;

/// Changes take effect at [`RenderScene::commit`], which must come before culling or drawing.
#[derive(Default)]
pub struct RenderScene {
    pub(crate) quads: InstanceBvh<QuadInstance>,
    pub(crate) models: InstanceBvh<ModelInstance>,
    pub(crate) texels: TexelStore,
    pub(crate) shadows: ShadowMap,
    pub(crate) punctual_lights: Vec<LightInstance>,
    /// By the model's address.
    known_models: HashMap<usize, ModelInstance>,
    /// Where objects were and now are, since the last commit.
    changed: Vec<Aabb>,
    dropped_shapes: bool,
    /// Of all the models.
    triangles: usize,
    revision: u64,
}

impl RenderScene {
    /// Adds an object, or replaces the one with this id. At equal depth the lower `rank` is drawn.
    pub fn insert(&mut self, id: ObjectId, rank: u64, matrix: DAffine3, shape: Shape) {
        self.dropped_shapes |= self.contains(id);
        self.triangles = self.triangles_without(id);
        self.note_change(id);
        match shape {
            Shape::Quad(quad) => {
                let sampler = quad.material.texture.as_ref().map_or(UNTEXTURED, |texture| self.texels.intern(texture));
                self.models.remove(id);
                self.quads.insert(Object { id, rank, shape: QuadInstance::new(quad, sampler) }, matrix);
            }
            Shape::Model(model) => {
                self.triangles += model.triangle_count();
                let shape = self.extracted(model);
                self.quads.remove(id);
                self.models.insert(Object { id, rank, shape }, matrix);
            }
        }
        self.note_change(id);
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.dropped_shapes |= self.contains(id);
        self.triangles = self.triangles_without(id);
        self.note_change(id);
        self.quads.remove(id);
        self.models.remove(id);
    }

    /// Moves an object, if there is one with this id.
    #[inline]
    pub fn place(&mut self, id: ObjectId, matrix: &DAffine3) {
        let is_tracked = self.changed.len() < MAX_TRACKED_CHANGES;
        if is_tracked {
            self.note_change(id);
        }
        self.quads.place(id, matrix);
        self.models.place(id, matrix);
        if is_tracked {
            self.note_change(id);
        }
    }

    /// It takes effect at once. A light that has not changed keeps its shadows.
    pub fn set_lights(&mut self, punctual_lights: Vec<PlacedLight>) {
        if !self.punctual_lights.iter().map(|extracted| &extracted.placed).eq(&punctual_lights) {
            let mut old = std::mem::take(&mut self.punctual_lights).into_iter();
            let keep = |placed| {
                old.next()
                    .filter(|old| old.placed == placed)
                    .unwrap_or(LightInstance { placed, shadow: Default::default() })
            };
            (self.punctual_lights, self.revision) =
                (punctual_lights.into_iter().map(keep).collect(), self.revision + 1);
        }
    }

    pub fn commit(&mut self) {
        if std::mem::take(&mut self.dropped_shapes) {
            self.release_unused_textures();
        }
        self.quads.commit();
        self.models.commit();
        if !self.changed.is_empty() {
            self.shadows.forget((self.changed.len() < MAX_TRACKED_CHANGES).then_some(&self.changed));
            let is_disturbed = |reach: Aabb| {
                self.changed.len() >= MAX_TRACKED_CHANGES
                    || self.changed.iter().any(|changed| changed.overlaps(&reach, -1e-3))
            };
            self.punctual_lights
                .iter_mut()
                .filter(|punctual_light| {
                    punctual_light.shadow.get().is_some() && is_disturbed(punctual_light.placed.reach())
                })
                .for_each(|punctual_light| _ = punctual_light.shadow.take());
            self.changed.clear();
            self.revision += 1;
        }
    }

    /// Grows with each commit that changed something.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn contains(&self, id: ObjectId) -> bool {
        self.quads.slot(id).or(self.models.slot(id)).is_some()
    }

    pub fn object_count(&self) -> usize {
        [&self.quads.tree, &self.models.tree]
            .iter()
            .filter_map(|tree| tree.root())
            .map(|root| root.items as usize)
            .sum()
    }

    /// How many the models have in all, but for this object's.
    pub fn triangles_without(&self, id: ObjectId) -> usize {
        self.triangles - self.models.slot(id).map_or(0, |slot| self.models.at(slot).shape.model.triangle_count())
    }

    /// A box around everything. It may be loose around turned models.
    pub fn bounds(&self) -> Aabb {
        self.quads.tree.bounds().union(self.models.tree.bounds())
    }

    /// The box that an object is culled by. It may be loose around a turned model.
    pub fn bounds_of(&self, id: ObjectId) -> Option<Aabb> {
        self.quads.bounds_of(id).or_else(|| self.models.bounds_of(id))
    }

    /// Every object, with the box that it is culled by.
    pub fn boxes(&self) -> impl Iterator<Item = (ObjectId, Aabb)> {
        self.quads.boxes().chain(self.models.boxes())
    }

    pub(crate) fn rank_of(&self, id: ObjectId) -> Option<u64> {
        let quad = self.quads.slot(id).map(|slot| self.quads.at(slot).rank);
        quad.or_else(|| self.models.slot(id).map(|slot| self.models.at(slot).rank))
    }

    #[inline(never)]
    fn note_change(&mut self, id: ObjectId) {
        if self.changed.len() < MAX_TRACKED_CHANGES {
            self.changed.extend(self.bounds_of(id));
        }
    }

    fn extracted(&mut self, model: Arc<Model>) -> ModelInstance {
        let extracted = self.known_models.entry(Arc::as_ptr(&model) as usize).or_insert_with(|| {
            let textures = model.materials().iter().map(|material| material.texture.as_ref());
            self.texels.reserve(textures.clone().flatten());
            let samplers = textures.map(|texture| texture.map_or(UNTEXTURED, |t| self.texels.intern(t))).collect();
            ModelInstance { model: model.clone(), samplers }
        });
        extracted.clone()
    }

    fn release_unused_textures(&mut self) {
        self.known_models.retain(|_, extracted| Arc::strong_count(&extracted.samplers) > 1);
        if !self.texels.is_mostly_unused() {
            return;
        }
        let old = std::mem::take(self);
        (self.punctual_lights, self.revision) = (old.punctual_lights, old.revision);
        for (Object { id, rank, shape }, matrix) in old.quads.into_objects() {
            self.insert(id, rank, matrix, Shape::Quad(shape.source.0));
        }
        for (Object { id, rank, shape }, matrix) in old.models.into_objects() {
            self.insert(id, rank, matrix, Shape::Model(shape.model));
        }
        self.revision += 1;
    }
}
