//! The four views, and what they have in common.

use std::sync::Arc;

use bevy_ecs::{entity::Entity, world::World};
use glam::DVec3;
use softbox_document::{Selection, Session};
use softbox_geometry::CameraFrame;
use softbox_render::{DebugView, Outlined, View};
use softbox_scene as scene;
use softbox_scene::{Pose, Viewport};

use super::{CameraMove, Direction, ViewPane, navigator::Navigator, pacing::Pacing, steering::Steering};
use crate::theme;

/// It is kept until the selection or the tree changes, so that a frame does not visit each selected entity.
struct OutlineCache {
    selection: Arc<Selection>,
    outline_revision: u64,
    outlined: Outlined,
}

/// Where the views were, to come back to.
pub struct Bookmark([Navigator; 4]);

pub struct Views {
    pub panes: [ViewPane; 4],
    pub active: usize,
    pub shows_four: bool,
    pub shows_colliders: bool,
    pub grid_height: f64,
    pub cut_height: Option<f64>,
    pub style: DebugView,
    /// The figure for scale, which is in the world but no part of the scene.
    pub figure: Option<Entity>,
    /// The view whose frustum culls for all of them.
    pub frozen: Option<View>,
    pub steering: Steering,
    pub pacing: Pacing,
    /// The view is framed once its size is known.
    pub wants_framing: bool,
    outline: Option<OutlineCache>,
    /// The view that was shown alone, once there have been four.
    single: Option<usize>,
}

impl Default for Views {
    fn default() -> Self {
        Self {
            panes: [None, Some(Direction::TOP), Some(Direction::FRONT), Some(Direction::SIDE)].map(ViewPane::new),
            active: 0,
            shows_four: false,
            shows_colliders: false,
            grid_height: 0.0,
            cut_height: None,

            style: DebugView::Lit,

            figure: None,
            frozen: None,

            steering: Steering::default(),
            pacing: Default::default(),
            outline: None,
            wants_framing: false,
            single: None,
        }
    }
}

impl Views {
    pub fn active(&self) -> &ViewPane {
        &self.panes[self.active]
    }

    pub fn active_index(&self) -> usize {
        self.active
    }

    pub fn viewport<'w>(&self, index: usize, world: &'w World) -> Option<&'w Viewport> {
        world.get(self.panes.get(index)?.viewport?)
    }

    pub fn begin_frame(&mut self) {
        for pane in &mut self.panes {
            pane.is_shown = false;
        }
    }

    /// What a view says while it has fewer pixels than usual.
    pub fn divisor_note(&self, index: usize, world: &World) -> Option<String> {
        let divisor = self.viewport(index, world)?.shown_divisor();
        (divisor > 1).then(|| format!("1/{divisor} resolution while moving"))
    }

    pub fn toggle_frozen(&mut self) {
        self.frozen = self.frozen.take().xor(Some(self.active().view.clone()));
    }

    /// What the renderer outlines: the selection and all that is under it.
    pub fn outlined(&mut self, session: &Session) -> Option<Outlined> {
        let selection = session.selection();
        let outline_revision = session.document.outline_revision();
        self.outline
            .take_if(|cache| !Arc::ptr_eq(&cache.selection, selection) || cache.outline_revision != outline_revision);
        if selection.is_empty() {
            return None;
        }
        let cache = self.outline.get_or_insert_with(|| {
            let entities = selection.part.map_or_else(|| session.with_descendants(), |part| vec![part.entity]);
            let outlined = Outlined {
                objects: Arc::new(entities.into_iter().flat_map(scene::object_ids).collect()),
                part: selection.part.and_then(|part| part.index),
                color: theme::packed(theme::SELECTED),
            };
            OutlineCache { selection: selection.clone(), outline_revision, outlined }
        });
        Some(cache.outlined.clone())
    }
    pub fn is_looking(&self) -> bool {
        matches!(self.steering.mode, Some((CameraMove::Look, _))) && self.active().is_shown
    }

    pub fn is_steering(&self) -> bool {
        self.steering.mode.is_some()
    }

    pub fn toggle_flying(&mut self) {
        self.steering.mode = self.steering.mode.xor(Some((CameraMove::Look, None)));
        self.steering.held.clear();
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.panes.each_ref().map(|pane| pane.navigator))
    }

    pub fn return_to(&mut self, Bookmark(navigators): Bookmark) {
        self.panes.iter_mut().zip(navigators).for_each(|(pane, navigator)| pane.navigator = navigator);
        self.wants_framing = false;
    }

    /// The view that shows what the player sees.
    pub fn player_pane(&self) -> usize {
        if self.shows_four { 0 } else { self.active }
    }

    /// A flat view's eye is far outside the scene, so play starts over the middle of what it shows.
    pub fn frame_to_play_from(&self) -> CameraFrame {
        let pane = &self.panes[self.player_pane()];
        let over_pivot = CameraFrame::looking_along(pane.navigator.pivot() + DVec3::Y * 2.0, DVec3::NEG_Z);
        if pane.is_orthographic() { over_pivot } else { pane.frame }
    }

    pub fn stand_at(&mut self, frame: &CameraFrame) {
        let pane = &mut self.panes[self.player_pane()];
        pane.through = None;
        pane.navigator.take_place_of(frame);
    }

    /// Forgets all that belongs to a world that is no longer shown.
    pub fn let_go_of(&mut self, world: &mut World) {
        let viewports = self.panes.iter_mut().filter_map(|pane| pane.viewport.take());
        viewports.chain(self.figure.take()).for_each(|entity| _ = world.despawn(entity));
        self.outline = None;
        self.steering.stop();
    }

    pub fn look(&mut self, flat: Option<Direction>) {
        self.stop_looking_through();
        self.panes[self.active].navigator.look(flat);
    }

    /// The editor's camera carries on from where the scene's was.
    pub fn stop_looking_through(&mut self) {
        let pane = &mut self.panes[self.active];
        if pane.through.take().is_some() {
            pane.navigator.take_place_of(&pane.frame);
        }
    }

    pub fn toggle_four(&mut self) {
        self.shows_four ^= true;
        if !self.shows_four {
            self.active = self.single.unwrap_or(0);
        } else if self.single.replace(self.active).is_none() {
            let first = self.panes[0].navigator;
            for pane in &mut self.panes[1..] {
                pane.navigator.set_pivot(first.pivot(), first.distance);
            }
        }
    }

    /// Has the active view drawn from this pose, even if it is there already.
    pub fn show_pose(&mut self, pose: &Pose, world: &mut World) {
        let pane = &mut self.panes[self.active];
        pane.navigator.take_place_of(&CameraFrame::looking_along(pose.eye, pose.target - pose.eye));
        pane.navigator.fov = Some(pose.fov);
        if let Some(entity) = pane.viewport {
            Viewport::of_mut(world, entity).invalidate();
        }
    }
}
