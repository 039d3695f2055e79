//! The four views, and what they have in common.

use bevy_ecs::{entity::Entity, world::World};
use egui::Pos2;
use glam::DVec3;
use softbox_document::Session;
use softbox_geometry::CameraFrame;
use softbox_render::View;
use softbox_scene as scene;
use softbox_scene::{EdgePick, Pose, Viewport};

use super::{
    CameraMove, Direction, ViewPane, navigator::Navigator, pacing::Pacing, shown_selection::ShownSelection,
    steering::Steering,
};

/// In points: how near an edge the pointer must be to pick by it.
const EDGE_REACH: f64 = 5.0;

/// The way that each of the four views looks at first. None is perspective.
const USUAL_DIRECTIONS: [Option<Direction>; 4] =
    [None, Some(Direction::TOP), Some(Direction::FRONT), Some(Direction::SIDE)];

/// Where the views were, to come back to.
pub struct Bookmark([Navigator; 4]);

/// What the views show of where characters can go.
#[derive(Clone, Copy, PartialEq)]
pub enum NavigationOverlay {
    Mesh,
    /// What the player can and cannot get to.
    Reach,
}

pub struct Views {
    pub panes: [ViewPane; 4],
    pub active: usize,
    pub shows_four: bool,
    pub shows_colliders: bool,
    pub navigation: Option<NavigationOverlay>,
    pub grid_height: f64,
    pub cut_height: Option<f64>,
    /// Whether solids show their edges over their faces.
    pub shows_solid_edges: bool,
    /// Whether the selection's sizes are labelled.
    pub shows_sizes: bool,
    /// The figure for scale, which is in the world but no part of the scene.
    pub figure: Option<Entity>,
    /// The view whose frustum culls for all of them.
    pub frozen: Option<View>,
    pub steering: Steering,
    pub pacing: Pacing,
    /// The view is framed once its size is known.
    pub wants_framing: bool,
    shown_selection: Option<ShownSelection>,
    /// The view that was shown alone, once there have been four.
    single: Option<usize>,
}

impl Default for Views {
    fn default() -> Self {
        Self {
            panes: USUAL_DIRECTIONS.map(ViewPane::new),
            active: 0,
            shows_four: false,
            shows_colliders: false,
            navigation: None,
            grid_height: 0.0,
            cut_height: None,
            shows_solid_edges: true,
            shows_sizes: true,
            figure: None,
            frozen: None,
            steering: Steering::default(),
            pacing: Default::default(),
            shown_selection: None,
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

    /// None if nothing is selected.
    pub(crate) fn shown_selection(&mut self, session: &Session) -> Option<&mut ShownSelection> {
        self.shown_selection.take_if(|shown| !shown.is_current(session));
        if session.selection().is_empty() {
            return None;
        }
        Some(self.shown_selection.get_or_insert_with(|| ShownSelection::new(session)))
    }

    /// What a click at this position of the active view may mean, if that [is a drawing](ViewPane::is_drawing).
    /// The best is first: the nearest edge, or else the smallest outline round the pointer.
    pub fn pick_by_edges(&self, world: &World, position: Pos2, ignored: &[Entity]) -> Vec<EdgePick> {
        let pane = self.active();
        if !pane.rect.contains(position) {
            return Vec::new();
        }
        let reach = EDGE_REACH * pane.pixels_per_point();
        let mut picks = scene::pick_by_edges(world, &pane.view, self.cut_height, pane.to_picture(position), reach);
        picks.retain(|pick| !ignored.contains(&pick.entity));
        picks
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
        self.shown_selection = None;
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
            return;
        }
        if self.single.is_none() {
            let first = self.panes[0].navigator;
            for pane in &mut self.panes[1..] {
                pane.navigator.set_pivot(first.pivot(), first.distance);
            }
        }
        self.hand_over_to_twin();
        self.single = Some(self.active);
    }

    /// If the active view has been turned to look as another does, that one takes its camera, and it turns back.
    fn hand_over_to_twin(&mut self) {
        let navigator = self.active().navigator;
        let usual = USUAL_DIRECTIONS[self.active];
        if self.active().through.is_some() || navigator.name() == Navigator::new(usual).name() {
            return;
        }
        let is_twin = |&index: &usize| index != self.active && self.panes[index].navigator.name() == navigator.name();
        if let Some(twin) = (0..self.panes.len()).find(is_twin) {
            self.panes[self.active].navigator.look(usual);
            self.panes[twin].navigator = navigator;
            self.active = twin;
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
