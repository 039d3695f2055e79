//! Shows a level round one of its prefabs while that is edited.
//!
//! The prefab is a document of its own, so saving, undo and recovery treat it as any other. The level is only drawn
//! there: its entities have no blocks and no ranks, so no edit, export or game sees them.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use glam::DAffine3;
use softbox_geometry::keep_nearest;
use softbox_render::{self as render, Mesh, Part, Shape, Surface};
use softbox_scene::{self as scene, ModelPiece, Solid, WorldTransform};

use crate::{Document, Key};

/// Only the nearest are shown.
const MAX_BACKDROP_ENTITIES: usize = 20_000;

/// What a level looks like from inside one of its instances.
pub struct Backdrop {
    /// From the level's space to the prefab's.
    pub to_prefab: DAffine3,
    models: Vec<render::Model>,
}

/// Marks what [`Document::show_backdrop`] has added.
#[derive(Component)]
struct InBackdrop;

/// The matrix goes into the model, since no `Transform` can hold a shear.
fn placed_model(shape: &Shape, matrix: DAffine3) -> render::Model {
    match shape {
        Shape::Model(model) => {
            let placed = |part: &Part| Part { matrix: matrix * part.matrix, node: None, ..part.clone() };
            render::Model::new(model.materials().to_vec(), model.parts().iter().map(placed).collect())
        }
        Shape::Quad(quad) => {
            let materials = vec![quad.material.clone()];
            let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
            let surface = Surface {
                positions: quad.vertices(&DAffine3::IDENTITY).iter().map(|corner| corner.as_vec3()).collect(),
                uvs: corners.into_iter().map(|corner| glam::Vec2::from(corner) * quad.tile).collect(),
                triangles: vec![[0, 1, 2], [0, 2, 3]],
                ..Surface::default()
            };
            let mesh = Arc::new(Mesh::new(vec![surface], &materials));
            render::Model::new(materials, vec![Part { name: String::new(), mesh, matrix, node: None }])
        }
    }
}

impl Document {
    /// All that is in view but this instance. None if the instance is scaled to nothing.
    pub fn backdrop_for(&self, instance: Key) -> Option<Backdrop> {
        let world = &self.world;
        let placement = self.world_matrix(Some(instance));
        let to_prefab = placement.inverse();
        if !to_prefab.is_finite() {
            return None;
        }
        let mut inside = EntityHashSet::default();
        for member in scene::descendants(world, self.entity(instance)) {
            if self.owner(member).is_some_and(|owner| self.instance_of(owner) == instance) {
                inside.insert(member);
            }
        }

        let mut shown = Vec::new();
        for (entity, placed) in world.try_query::<(Entity, &WorldTransform)>()?.iter(world) {
            let is_cutter = world.get::<Solid>(entity).is_some_and(|solid| solid.cut);
            let Some(bounds) = scene::rough_bounds_of(world, entity).non_empty() else { continue };
            if !is_cutter && !inside.contains(&entity) {
                let nearest = placement.translation.clamp(bounds.min, bounds.max);
                shown.push((nearest.distance(placement.translation), entity, placed.matrix));
            }
        }
        keep_nearest(&mut shown, MAX_BACKDROP_ENTITIES, |&(distance, ..)| distance);
        let mut models = Vec::new();
        for (_, entity, matrix) in shown {
            models.extend(scene::shapes_of(world, entity).map(|shape| placed_model(&shape, to_prefab * matrix)));
        }
        Some(Backdrop { to_prefab, models })
    }

    /// Draws a level round this prefab, in place of any that was.
    pub fn show_backdrop(&mut self, backdrop: Backdrop) {
        let old: Vec<_> = self.world.query_filtered::<Entity, With<InBackdrop>>().iter(&self.world).collect();
        for entity in old {
            self.world.despawn(entity);
        }
        for model in backdrop.models {
            self.world.spawn((InBackdrop, ModelPiece(Arc::new(model))));
        }
        scene::run_without_drawing(&mut self.world);
    }
}
