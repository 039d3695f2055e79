//! Finds whether a press is on the selection itself.

use bevy_ecs::entity::{Entity, EntityHashSet};
use egui::Pos2;
use glam::DVec3;
use softbox_scene as scene;

use crate::{context::Context, overlays::markers::markers};

/// Where the selection was taken.
#[derive(Clone, Copy)]
pub(super) struct Grip {
    pub entity: Entity,
    pub point: DVec3,
}

/// Whether moving the selection moves the entity.
fn is_carried(context: &Context, entity: Entity) -> bool {
    let session = &context.session;
    let document = &session.document;
    let selected = scene::ancestors(&document.world, entity)
        .filter(|&above| document.key(above).is_some_and(|key| session.selection().contains(key)));
    selected.last().is_some_and(|topmost| !session.is_locked(topmost))
}

pub(super) fn grip_at(context: &mut Context, position: Pos2) -> Option<Grip> {
    for marker in markers(context, context.views.active) {
        if marker.is_at(position) && is_carried(context, marker.entity) {
            let placed = context.session.document.world.get::<scene::WorldTransform>(marker.entity)?;
            return Some(Grip { entity: marker.entity, point: placed.matrix.translation });
        }
    }
    // A drawing hides nothing, so the selection can be taken through whatever is in front of it.
    if context.active_pane().is_drawing() {
        let picks = context.views.pick_by_edges(&context.session.document.world, position, &[]);
        let pick = picks.into_iter().find(|pick| is_carried(context, pick.entity))?;
        return Some(Grip { entity: pick.entity, point: pick.point });
    }
    // A cutter is seen through, so one that is not selected is not in the way.
    let mut ghosts = scene::ghosts(&mut context.session.document.world);
    ghosts.retain(|&ghost| !is_carried(context, ghost));
    let (entity, hit) = context.pick(position, &ghosts)?;
    is_carried(context, entity).then_some(Grip { entity, point: hit.point })
}

/// Picks the surfaces that a dragged selection can land on, without visiting all of it at each move.
pub(super) struct Landing {
    /// What is being dragged, and the editor's aids.
    no_surface: EntityHashSet,
    /// The first few of those, and any others that have been in the way.
    ignored: Vec<Entity>,
}

impl Landing {
    const MAX_IGNORED_AT_FIRST: usize = 2000;
    const MAX_PICKS: usize = 8;

    pub fn new(context: &mut Context, mut carried: Vec<Entity>) -> Self {
        carried.extend(scene::ghosts(&mut context.session.document.world));
        let no_surface = carried.iter().copied().collect();
        carried.truncate(Self::MAX_IGNORED_AT_FIRST);
        Self { no_surface, ignored: carried }
    }

    pub fn pick(&mut self, context: &mut Context, position: Pos2) -> Option<(Entity, softbox_render::Hit)> {
        for _ in 0..Self::MAX_PICKS {
            let (entity, hit) = context.pick(position, &self.ignored)?;
            if !self.no_surface.contains(&entity) {
                return Some((entity, hit));
            }
            self.ignored.push(entity);
        }
        None
    }
}
