//! What the views show of the selection. It is kept until that or the tree changes, so a frame need not visit it all.

use std::sync::Arc;

use bevy_ecs::{entity::Entity, world::World};
use glam::DAffine3;
use rayon::prelude::*;
use softbox_document::{Document, Selection, Session};
use softbox_geometry::Aabb;
use softbox_render::{Highlight, ObjectSet, UnseenModel};
use softbox_scene::{self as scene, ExtractedScene, Solids, WorldTransform};

use crate::theme;

/// A selection with more entities than this is never visited in every frame.
const MAX_FOLLOWED_ENTITIES: usize = 5_000;
/// Nor are the vertices of models that have more triangles than this in all.
const MAX_FOLLOWED_TRIANGLES: usize = 20_000;

/// Whether the scene is changing in every frame.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Motion {
    Still,
    Moving,
}

pub(crate) struct ShownSelection {
    selection: Arc<Selection>,
    outline_revision: u64,
    /// The selection and all that is under it.
    entities: Vec<Entity>,
    objects: Arc<ObjectSet>,
    /// With the revision of the render scene that it is for.
    bounds: Option<(u64, Aabb)>,
}

impl ShownSelection {
    pub fn new(session: &Session) -> Self {
        let selection = session.selection().clone();
        let entities = selection.part.map_or_else(|| session.with_descendants(), |part| vec![part.entity]);
        let objects = Arc::new(entities.iter().copied().flat_map(scene::object_ids).collect());
        Self { selection, outline_revision: session.document.outline_revision(), entities, objects, bounds: None }
    }

    pub fn is_current(&self, session: &Session) -> bool {
        Arc::ptr_eq(&self.selection, session.selection())
            && self.outline_revision == session.document.outline_revision()
    }

    pub fn highlight(&self, world: &mut World) -> Highlight {
        Highlight {
            objects: self.objects.clone(),
            part: self.selection.part.and_then(|part| part.index),
            unseen: self.unseen_models(world),
            color: theme::packed(theme::SELECTED),
        }
    }

    /// What the file hides, and cutters while they are not shown. What the user has put out of view stays so.
    fn unseen_models(&self, world: &mut World) -> Vec<UnseenModel> {
        if self.entities.len() > MAX_FOLLOWED_ENTITIES {
            return Vec::new();
        }
        let render_scene = &world.resource::<ExtractedScene>().0;
        let mut unseen = Vec::new();
        for &entity in &self.entities {
            let is_drawn = scene::object_ids(entity).into_iter().any(|id| render_scene.contains(id));
            if is_drawn || scene::is_out_of_view(world, entity) {
                continue;
            }
            if let Some(built) = world.resource::<Solids>().get(entity) {
                unseen.extend(built.model.clone().map(|model| (entity, model, built.model_scale)));
            }
            unseen.extend(scene::model_of(world, entity).map(|model| (entity, model, glam::DVec3::ONE)));
        }
        if !unseen.is_empty() {
            // Or they would lag a frame behind a drag.
            scene::update_transforms(world);
        }
        let mut models = Vec::new();
        for (entity, model, scale) in unseen {
            if let Some(placed) = world.get::<WorldTransform>(entity) {
                models.push(UnseenModel { model, to_world: placed.matrix * DAffine3::from_scale(scale) });
            }
        }
        models
    }

    /// The box round it all. None if it has no geometry, or is moving and would take too long to measure.
    pub fn bounds(&mut self, session: &Session, motion: Motion) -> Option<Aabb> {
        let world = &session.document.world;
        let revision = world.resource::<ExtractedScene>().0.revision();
        if self.bounds.is_none_or(|(measured_at, _)| measured_at != revision) {
            if motion == Motion::Moving && !self.is_quick_to_measure(world) {
                return None;
            }
            self.bounds = Some((revision, self.measure(&session.document)));
        }
        self.bounds?.1.non_empty()
    }

    /// Only what may reach beyond the box so far has its vertices visited. Cutters count only if there is nothing else.
    fn measure(&self, document: &Document) -> Aabb {
        let solids = document.world.resource::<Solids>();
        let grow = |bounds: Aabb, &entity: &Entity| {
            if document.is_cutter(entity) {
                return bounds;
            }
            let bounds = bounds.union(solids.get(entity).map_or(Aabb::EMPTY, |built| built.bounds));
            let rough = scene::rough_bounds_of(&document.world, entity);
            let is_inside = !rough.is_empty() && bounds.union(rough) == bounds;
            if is_inside { bounds } else { bounds.union(document.own_bounds(entity)) }
        };
        let runs = self.entities.par_chunks(MAX_FOLLOWED_ENTITIES);
        let shapes = runs.map(|entities| entities.iter().fold(Aabb::EMPTY, grow)).reduce(|| Aabb::EMPTY, Aabb::union);
        let cutters = || self.entities.iter().filter_map(|&entity| Some(solids.get(entity)?.bounds)).collect();
        shapes.non_empty().unwrap_or_else(cutters)
    }

    fn is_quick_to_measure(&self, world: &World) -> bool {
        let models = self.entities.iter().filter_map(|&entity| scene::model_of(world, entity));
        self.entities.len() <= MAX_FOLLOWED_ENTITIES
            && models.map(|model| model.triangle_count()).sum::<usize>() <= MAX_FOLLOWED_TRIANGLES
    }
}
