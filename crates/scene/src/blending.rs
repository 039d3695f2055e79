//! Draws what play has moved part of the way there, so that motion is smooth between its fixed steps.

use bevy_ecs::prelude::*;
use glam::DAffine3;

use crate::{ExtractedScene, WorldTransform, object_ids};

/// Has moving things drawn between two steps of play.
#[derive(Resource, Default)]
pub struct Blend {
    /// What the last step moved, with the world matrix from before it.
    pub moved: Vec<(Entity, DAffine3)>,
    /// From 0 for before the step to 1 for after it.
    pub amount: f64,
}

pub fn blend_steps(
    blend: Res<Blend>,
    placed: Query<&WorldTransform>,
    mut extracted: ResMut<ExtractedScene>,
    mut last: Local<Vec<Entity>>,
) {
    if !blend.is_changed() {
        return;
    }
    let settled = last.drain(..).map(|entity| (entity, None));
    for (entity, before) in settled.chain(blend.moved.iter().map(|&(entity, before)| (entity, Some(before)))) {
        let Ok(WorldTransform { matrix: after, .. }) = placed.get(entity) else { continue };
        let matrix = before.map_or(*after, |before| DAffine3 {
            matrix3: before.matrix3 + (after.matrix3 - before.matrix3) * blend.amount,
            translation: before.translation.lerp(after.translation, blend.amount),
        });
        object_ids(entity).into_iter().for_each(|id| extracted.0.place(id, &matrix));
    }
    last.extend(blend.moved.iter().map(|&(entity, _)| entity));
    extracted.0.commit();
}
