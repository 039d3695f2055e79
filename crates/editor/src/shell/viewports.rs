//! Tells the renderer what each view is to show, and how finely.

use std::time::Duration;

use softbox_play as play;
use softbox_render::{DebugView, Highlight, Line, Overlay, SolidEdges, View};
use softbox_scene::{Solids, Viewport};

use super::Editor;
use crate::{overlays, view::pacing::Shadows};

/// The edges of solids fade out at this many times the distance to the camera's pivot, or this many metres if that is more.
const FADE_PIVOT_DISTANCES: f64 = 6.0;
const MIN_FADE_DISTANCE: f64 = 120.0;

impl Editor {
    pub(super) fn shows_game(&self, index: usize) -> bool {
        self.running_session().is_some() && index == self.views.player_pane()
    }

    /// Colliders if they are asked for, and what matters in play but is not drawn.
    fn play_lines(&mut self, index: usize) -> Vec<Line> {
        let is_wanted = self.views.shows_colliders || !self.shows_game(index);
        let mut lines = if is_wanted { play::volume_lines(&mut self.session.document.world) } else { Vec::new() };
        if let Some(game) = self.game().filter(|_| is_wanted && self.views.shows_colliders) {
            lines.extend(play::collider_lines(game.physics, self.views.panes[index].frame.eye));
        }
        lines
    }

    /// Gives each view that is shown a viewport in the world, and takes the others' away.
    pub(super) fn prepare_viewports(&mut self) {
        self.context().update_navigation_view();
        let shown = if self.is_in_game() { None } else { self.views.shown_selection(&self.session) };
        let highlight = shown.map(|shown| shown.highlight(&mut self.session.document.world));
        let shows_cutters =
            self.workspace.tools.shows_cutters && self.playing.is_none() && !self.is_taking_screenshot();
        self.session.document.world.resource_mut::<Solids>().show_cutters(shows_cutters);
        self.views.pacing.foresee(self.toolbox.activity(), self.shadows(), self.slowest_frame());
        for index in 0..self.views.panes.len() {
            if self.views.panes[index].is_shown {
                self.prepare_viewport(index, highlight.clone());
            } else if let Some(viewport) = self.views.panes[index].viewport.take() {
                self.session.document.world.despawn(viewport);
            }
        }
    }

    /// Which solids show their edges over the faces of a view.
    fn solid_edges(&self, index: usize) -> SolidEdges {
        let pane = &self.views.panes[index];
        // The debug views' colours are there to be read.
        if self.shows_game(index) || !matches!(pane.style(), DebugView::Lit | DebugView::Unlit) {
            SolidEdges::None
        } else if self.views.shows_solid_edges {
            SolidEdges::All { fade_distance: (pane.navigator.distance * FADE_PIVOT_DISTANCES).max(MIN_FADE_DISTANCE) }
        } else {
            SolidEdges::Cutters
        }
    }

    fn prepare_viewport(&mut self, index: usize, highlight: Option<Highlight>) {
        let edges = self.solid_edges(index);
        let is_played = self.shows_game(index);
        let mut lines = self.play_lines(index);
        if !is_played {
            lines.extend(overlays::scene_lines(&self.context(), index));
        }
        let shows_fog = is_played || !self.context().hides_fog(index);
        // A timed flight draws every pixel once.
        let is_timed = self.flight.is_some();
        let is_at_rest = self.running_session().is_none()
            && self.views.pacing.time_to_rest(self.egui.input(|input| input.time)).is_zero();
        let may_settle = is_at_rest && !is_timed && !self.is_taking_screenshot();

        let pane = &mut self.views.panes[index];
        let world = &mut self.session.document.world;
        let entity = *pane.viewport.get_or_insert_with(|| world.spawn(Viewport::new(pane.eye, pane.size)).id());
        let mut viewport = Viewport::of_mut(world, entity);
        viewport.eye = pane.eye;
        viewport.size = pane.size;
        viewport.screen = Some(pane.screen);
        // Fewer pixels would blur a drawing, and save little of its time.
        let is_drawing = pane.is_drawing() && !is_played;
        viewport.resolution_divisor = if is_timed || is_drawing { 1 } else { self.views.pacing.resolution_divisor() };
        viewport.samples = self.settings.view.samples.get().into();
        viewport.may_settle = may_settle;
        viewport.may_skip_shadows = self.playing.is_none();
        viewport.cut_height = if is_played { None } else { self.views.cut_height };
        viewport.shows_fog = shows_fog;
        viewport.style = if is_played && pane.is_drawing() { DebugView::Lit } else { pane.style() };
        viewport.frozen = self.views.frozen.as_ref().map(View::frustum);
        viewport.overlay = Overlay { lines, edges, highlight };
    }

    fn shadows(&self) -> Shadows {
        let world = &self.session.document.world;
        let are_drawn = world.resource::<softbox_scene::ExtractedScene>().0.has_drawn_shadows();
        let are_wanted = world.resource::<softbox_scene::Environment>().look().sun.shadows;
        if are_wanted && !are_drawn { Shadows::Lost } else { Shadows::Kept }
    }

    fn slowest_frame(&self) -> Duration {
        Duration::from_secs_f64(self.settings.view.slowest_frame.0 / 1000.0)
    }

    /// After a frame is drawn. Returns whether a picture has changed.
    pub(super) fn follow_pace(&mut self) -> bool {
        let world = &self.session.document.world;
        let now = self.egui.input(|input| input.time);
        let viewports: Vec<_> =
            (0..self.views.panes.len()).filter_map(|index| self.views.viewport(index, world)).collect();
        let slowest = self.slowest_frame();
        let took = world.resource::<softbox_scene::Timings>().render;
        let pacing = &mut self.views.pacing;
        let has_changed = pacing.note_changes(viewports.iter().map(|viewport| viewport.changes()).sum(), now);
        if has_changed {
            pacing.follow(took, slowest);
        }
        if viewports.iter().any(|viewport| viewport.is_settling(world.resource())) {
            if !has_changed && viewports.iter().all(|viewport| viewport.may_settle) {
                pacing.follow_rest(took);
            }
            self.egui.request_repaint_after(pacing.time_to_rest(now));
        }
        has_changed
    }
}
