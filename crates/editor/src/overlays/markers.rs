//! Icons for things that have no shape.

use bevy_ecs::{entity::Entity, query::With};
use egui::{Align2, Color32, FontId, Painter, Pos2, vec2};
use softbox_scene as scene;
use softbox_scene::{Camera, WorldTransform};

use crate::{context::Context, theme, view::badge};

const MAX_MARKERS: usize = 500;
/// Beyond the nearest few, there are none where a point of the window spans this many metres. They would crowd the horizon.
const ALWAYS_SHOWN: usize = 20;
const FAR_SCALE: f64 = 0.15;
const RADIUS: f32 = 11.0;

pub struct Marker {
    pub entity: Entity,
    pub position: Pos2,
    icon: &'static str,
    /// Metres to a point, where it is.
    scale: f64,
}

impl Marker {
    pub fn is_at(&self, pointer: Pos2) -> bool {
        self.position.distance(pointer) <= RADIUS
    }
}

fn with<T: bevy_ecs::prelude::Component>(world: &bevy_ecs::prelude::World) -> Vec<Entity> {
    world.try_query_filtered::<Entity, With<T>>().map(|mut all| all.iter(world).collect()).unwrap_or_default()
}

/// The cameras, lights, players and triggers that are in front of a view.
pub(crate) fn markers(context: &Context, index: usize) -> Vec<Marker> {
    let world = &context.session.document.world;
    let pane = &context.views.panes[index];
    let marked = [
        (with::<Camera>(world), "🎥"),
        (with::<scene::Player>(world), "🚶"),
        (with::<scene::Light>(world), "☀"),
        (with::<scene::Trigger>(world), "⚡"),
    ];
    let marker = |entity: Entity, icon| {
        if scene::is_out_of_view(world, entity) {
            return None;
        }
        let placed = world.get::<WorldTransform>(entity).filter(|placed| !placed.hidden)?.matrix.translation;
        let is_apart = pane.is_orthographic() || placed != pane.view.frame().eye;
        Some(Marker {
            entity,
            position: pane.to_window(placed).filter(|&at| is_apart && pane.rect.contains(at))?,
            icon,
            scale: pane.point_size_at(placed),
        })
    };
    let all = marked
        .into_iter()
        .flat_map(|(entities, icon)| entities.into_iter().filter_map(move |entity| marker(entity, icon)));
    let mut all: Vec<_> = all.collect();
    all.sort_by(|a, b| a.scale.total_cmp(&b.scale));
    let near = all.partition_point(|marker| pane.is_orthographic() || marker.scale < FAR_SCALE);
    all.truncate(near.clamp(ALWAYS_SHOWN, MAX_MARKERS));
    all
}

pub(crate) fn paint_markers(context: &Context, painter: &Painter, index: usize) {
    for Marker { entity, position, icon, .. } in markers(context, index) {
        let is_selected =
            context.session.document.key(entity).is_some_and(|key| context.session.selection().contains(key));
        let color = if is_selected { theme::SELECTED } else { Color32::WHITE };
        painter.circle_filled(position, RADIUS, theme::SHADE);
        painter.text(position, Align2::CENTER_CENTER, icon, FontId::proportional(13.0), color);
    }
    if context.session.document.entity_count() == 0 && !context.status.is_in_dialog && index == context.views.active {
        let hint = "Start with Draw or Plan, or drag a model in from Assets";
        badge(painter, context.views.panes[index].rect.center_top() + vec2(0.0, 60.0), Align2::CENTER_TOP, hint);
    }
}
