//! Everything that can be drawn, kept between frames and shared by all views.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use softbox_geometry::{Aabb, CameraFrame};

use super::{
    instance_bvh::{InstanceBvh, Object, ObjectId},
    light::{LightInstance, PlacedLight},
    map_set::MapSet,
    model_instance::{ModelInstance, SolidFit},
    quad::QuadInstance,
    texel_store::{SamplerId, TexelStore},
    texture_list::TextureList,
};
use crate::{
    Model, Pose, Quad, Visible,
    lazy::get_or_build,
    shadows::{shadow_cube::CubeSize, shadow_map::ShadowMap},
    skinning::posed_model::PosedModel,
};

/// The geometry of one object.
#[derive(Clone)]
pub enum Shape {
    /// A parallelogram.
    Quad(Quad),
    /// Meshes, which objects can share.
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

/// Beyond this many changed boxes, it is quicker to redraw all shadows than to find those that they touch.
const MAX_TRACKED_CHANGES: usize = 512;
/// Characters are small, and a crowd of them moves in every frame, so their boxes have a limit of their own.
const MAX_TRACKED_POSES: usize = 4096;
/// Fewer poses than this are not worth another thread.
const POSES_PER_JOB: usize = 16;

/// All that can be drawn. Changes take effect at [`RenderScene::commit`], which must come before culling or drawing.
///
/// A clone keeps the BVHs, and shares the meshes, the texels and the shadows that are drawn so far.
///
/// ```
/// use glam::{DAffine3, DVec3};
/// use softbox_render::{Quad, RenderScene, Shape};
/// # let quad = Quad {
/// #     corner: DVec3::ZERO, across: DVec3::X, down: DVec3::NEG_Y,
/// #     tile: glam::Vec2::ONE, billboard: Default::default(), material: Default::default(),
/// # };
///
/// let mut scene = RenderScene::default();
/// scene.insert(7, 0, DAffine3::IDENTITY, Shape::Quad(quad));
/// scene.commit();
///
/// let mut copy = scene.clone();
/// copy.place(7, &DAffine3::from_translation(DVec3::X * 5.0));
/// copy.commit();
/// assert_eq!(copy.bounds().min.x, 5.0);
/// assert_eq!(scene.bounds().min.x, 0.0);
/// ```
#[derive(Clone, Default)]
pub struct RenderScene {
    pub(crate) quads: InstanceBvh<QuadInstance>,
    pub(crate) models: InstanceBvh<ModelInstance>,
    pub(crate) clear_solids: crate::edges::ClearSolids,
    textures: TextureList,
    pub(crate) shadows: ShadowMap,
    /// The objects that cast no shadow, and all the others.
    shadowless: HashSet<ObjectId>,
    pub(crate) casters: Visible,
    pub(crate) punctual_lights: Vec<LightInstance>,
    /// Of each light's shadow.
    pub(crate) cube_size: CubeSize,
    /// The samplers of each model that has several materials, by the model's address.
    known_models: HashMap<usize, ModelInstance>,
    /// Those that all models with one material share, by the one sampler.
    single_samplers: HashMap<SamplerId, Arc<[SamplerId]>>,
    /// Set once every model has what drawing needs.
    prepared: OnceLock<()>,
    /// Where objects were and now are, since the last commit.
    changed: Vec<Aabb>,
    /// The same, for models that are posed.
    changed_poses: Vec<Aabb>,
    dropped_shapes: bool,
    /// Of all the models.
    triangles: usize,
    revision: u64,
}

impl RenderScene {
    /// Adds an object, or replaces the one with this id. At equal depth the lower `rank` is drawn.
    pub fn insert(&mut self, id: ObjectId, rank: u64, matrix: DAffine3, shape: Shape) {
        match shape {
            Shape::Quad(quad) => {
                self.note_removal(id);
                let sampler = self.textures.sampler_for(&quad.material);
                self.models.remove(id);
                self.clear_solids.remove(id);
                self.quads.insert(Object { id, rank, shape: QuadInstance::new(quad, sampler) }, matrix);
                self.note_change(id);
            }
            Shape::Model(model) => {
                let shape = self.instance_of(model);
                self.insert_model(Object { id, rank, shape }, matrix);
            }
        }
    }

    /// Like [`Self::insert`], for a model that solids of any size share.
    pub fn insert_solid(&mut self, id: ObjectId, rank: u64, matrix: DAffine3, model: Arc<Model>, fit: SolidFit) {
        let shape = ModelInstance { fit: Some(Box::new(fit)), ..self.instance_of(model) };
        self.insert_model(Object { id, rank, shape }, matrix);
    }

    fn insert_model(&mut self, object: Object<ModelInstance>, matrix: DAffine3) {
        let id = object.id;
        self.note_removal(id);
        self.note_unprepared(&object.shape.model);
        self.triangles += object.shape.model.triangle_count();
        self.quads.remove(id);
        self.clear_solids.follow(&object, matrix);
        self.models.insert(object, matrix);
        self.note_change(id);
    }

    /// Takes an object out, if there is one with this id.
    pub fn remove(&mut self, id: ObjectId) {
        self.note_removal(id);
        self.quads.remove(id);
        self.models.remove(id);
        self.clear_solids.remove(id);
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
        self.clear_solids.place(id, matrix);
        if is_tracked {
            self.note_change(id);
        }
    }

    /// Poses models, or puts them back at rest. A model keeps its pose until it is inserted again.
    ///
    /// A pose that draws the same as the last changes nothing, and neither does an id that is no model's.
    pub fn set_poses(&mut self, poses: &[(ObjectId, Option<&Pose>)]) {
        let changes = poses.par_iter().with_min_len(POSES_PER_JOB).map(|&(id, pose)| {
            let slot = self.models.slot(id)?;
            let instance = &self.models.at(slot).shape;
            let posed = pose.map(|pose| Arc::new(PosedModel::new(&instance.model, pose)));
            (posed != instance.posed).then_some((id, slot, posed))
        });
        for (id, slot, posed) in changes.collect::<Vec<_>>().into_iter().flatten() {
            self.note_change(id);
            let instance = self.models.reshape(slot);
            let was_at_rest = std::mem::replace(&mut instance.posed, posed).is_none();
            if was_at_rest
                && instance.model.parts().iter().filter_map(|part| part.mesh.rig()).any(|rig| !rig.has_packets())
            {
                self.prepared.take();
            }
            self.note_change(id);
        }
    }

    /// It takes effect at once. A light that has not changed keeps its shadows.
    pub fn set_lights(&mut self, punctual_lights: Vec<PlacedLight>) {
        if self.punctual_lights.iter().map(|light| &light.placed).eq(&punctual_lights) {
            return;
        }
        let mut old = std::mem::take(&mut self.punctual_lights).into_iter();
        let cube_size = CubeSize::for_lights(punctual_lights.iter().filter(|light| light.has_shadow_cube()).count());
        for placed in punctual_lights {
            let kept = old.next().filter(|old| old.placed == placed && cube_size == self.cube_size);
            self.punctual_lights.push(kept.unwrap_or_else(|| LightInstance::new(placed)));
        }
        self.cube_size = cube_size;
        self.revision += 1;
    }

    /// Says which objects cast no shadow, whether or not they have been added yet.
    pub fn set_shadowless(&mut self, objects: impl IntoIterator<Item = ObjectId>) {
        let old = std::mem::replace(&mut self.shadowless, objects.into_iter().collect());
        let changed: Vec<_> = old.symmetric_difference(&self.shadowless).copied().collect();
        for id in changed {
            self.note_change(id);
        }
    }

    /// Brings the trees up to date, and forgets the shadows that the changes touch.
    pub fn commit(&mut self) {
        if std::mem::take(&mut self.dropped_shapes) {
            self.release_unused_textures();
        }
        if self.quads.has_much_to_commit() && self.models.has_much_to_commit() {
            rayon::join(|| self.quads.commit(), || self.models.commit());
        } else {
            self.quads.commit();
            self.models.commit();
        }
        self.clear_solids.commit();
        let is_tracked = self.changed.len() < MAX_TRACKED_CHANGES && self.changed_poses.len() < MAX_TRACKED_POSES;
        self.changed.append(&mut self.changed_poses);
        if !self.changed.is_empty() {
            // A commit may move objects to other slots.
            let mut casters = Visible::default();
            self.shadowless.iter().for_each(|&id| casters.leave_out(self, id));
            self.casters = casters;
            for map in self.shadow_maps() {
                map.forget(is_tracked.then_some(&self.changed));
            }
            let is_disturbed =
                |reach: Aabb| !is_tracked || self.changed.iter().any(|changed| changed.overlaps(&reach, -1e-3));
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

    /// The sun's, and those of directional lights.
    fn shadow_maps(&self) -> impl Iterator<Item = &ShadowMap> {
        std::iter::once(&self.shadows).chain(self.punctual_lights.iter().filter_map(|light| light.shadow_map.as_ref()))
    }

    pub(crate) fn shadow_map_count(&self) -> usize {
        self.shadow_maps().count()
    }

    /// Grows with each commit that changed something.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether any of the sun's shadows are drawn. A commit that changes hundreds of objects forgets them all.
    pub fn has_drawn_shadows(&self) -> bool {
        !self.shadows.is_empty()
    }

    /// Whether there is an object with this id.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.quads.slot(id).or(self.models.slot(id)).is_some()
    }

    /// How many objects can be drawn, as of the last commit.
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

    fn note_removal(&mut self, id: ObjectId) {
        if self.contains(id) {
            self.dropped_shapes = true;
            self.triangles = self.triangles_without(id);
            self.note_change(id);
        }
    }

    #[inline(never)]
    fn note_change(&mut self, id: ObjectId) {
        if self.changed.len() >= MAX_TRACKED_CHANGES {
            return;
        }
        let Some(bounds) = self.bounds_of(id) else { return };
        if self.models.slot(id).is_none_or(|slot| self.models.at(slot).shape.posed.is_none()) {
            return self.changed.push(bounds);
        }
        // Where a character was and now is make one box.
        match self.changed_poses.last_mut() {
            Some(last) if last.union(bounds).radius() < bounds.radius() * 1.25 => *last = last.union(bounds),
            _ => self.changed_poses.push(bounds),
        }
    }

    fn note_unprepared(&mut self, model: &Arc<Model>) {
        let is_prepared = match model.parts() {
            [only] => only.mesh.has_packets(),
            _ => model.has_part_tree(),
        };
        if !is_prepared {
            self.prepared.take();
        }
    }

    /// Builds what only drawing needs for all that is new, in view or not, so that no later frame stalls for it.
    pub(crate) fn prepare_for_drawing(&self) -> &TexelStore {
        get_or_build(&self.prepared, || self.prepare_models());
        self.textures.store()
    }

    #[inline(always)]
    pub(crate) fn map_set(&self, id: SamplerId) -> &MapSet {
        self.textures.map_set(id)
    }

    fn prepare_models(&self) {
        let mut models = HashMap::default();
        let mut meshes = HashMap::default();
        let mut rigs = HashMap::default();
        for object in self.models.slots.iter().flatten() {
            let model = &object.shape.model;
            if object.shape.posed.is_some() {
                let own = model.parts().iter().filter_map(|part| part.mesh.rig());
                rigs.extend(own.filter(|rig| !rig.has_packets()).map(|rig| (std::ptr::from_ref(rig), rig)));
            }
            if model.parts().len() > 1 && (model.has_part_tree() || models.insert(Arc::as_ptr(model), model).is_some())
            {
                continue;
            }
            for part in model.parts().iter().filter(|part| !part.mesh.has_packets()) {
                meshes.insert(Arc::as_ptr(&part.mesh), &part.mesh);
            }
        }
        Vec::from_iter(meshes.into_values()).into_par_iter().for_each(|mesh| _ = mesh.packets());
        Vec::from_iter(rigs.into_values()).into_par_iter().for_each(|rig| _ = rig.packets());
        Vec::from_iter(models.into_values()).into_par_iter().for_each(|model| _ = model.part_tree());
    }

    fn instance_of(&mut self, model: Arc<Model>) -> ModelInstance {
        if let [only] = model.materials() {
            let sampler = self.textures.sampler_for(only);
            let samplers = self.single_samplers.entry(sampler).or_insert_with(|| Arc::new([sampler])).clone();
            return ModelInstance { model, samplers, fit: None, posed: None };
        }
        let known = self.known_models.entry(Arc::as_ptr(&model) as usize).or_insert_with(|| {
            let samplers = model.materials().iter().map(|material| self.textures.sampler_for(material)).collect();
            ModelInstance { model, samplers, fit: None, posed: None }
        });
        known.clone()
    }

    fn release_unused_textures(&mut self) {
        self.known_models.retain(|_, known| Arc::strong_count(&known.samplers) > 1);
        self.textures.release_unused();
    }
}
