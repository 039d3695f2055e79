//! The 3D views: their cameras, what is drawn over them, and what the pointer does in them.

mod aligning;
mod cameras;
mod corners;
mod drag;
mod drawing;
mod dropping;
mod frozen;
mod gizmo;
mod grid;
mod ground;
mod lines;
mod markers;
mod measuring;
mod mode;
mod navigator;
mod pacing;
mod painting;
mod picking;
mod planning;
mod probing;
mod reshaping;
mod selection_outline;
mod slicing;
mod stamping;
mod steering;
mod toolbar;
mod tools;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use egui::{Color32, Pos2, Rect, Sense, TextureId, Ui, emath::GuiRounding};
use glam::{DVec2, DVec3, UVec2};

pub use self::{
    cameras::Bookmark,
    mode::Mode,
    navigator::Direction,
    selection_outline::{badge, on_dark_ground},
    tools::{Tool, Tools},
};
use softbox_document::{Brush, Key, Selection};
use softbox_geometry::{CameraFrame, Ray};
use softbox_play as play;
use softbox_render::{DebugView, Line, Outlined, Overlay, View};
use softbox_scene::{self as scene, Environment, ExtractedScene, Eye, Screen, Solids, Viewport};

use self::{drag::Drag, navigator::Navigator, steering::Steering};
use crate::{Editor, theme};

/// One of the four views.
pub struct ViewPane {
    navigator: Navigator,
    /// The scene camera that it looks through, until it is steered.
    pub through: Option<Key>,
    eye: Eye,
    /// The column renderer's view has a level frame in its place.
    pub frame: CameraFrame,
    screen: Screen,
    /// In the window's pixels. At a fixed resolution, the view has fewer.
    size: UVec2,
    pub view: View,
    /// In the window, in points.
    pub rect: Rect,
    is_shown: bool,
    viewport: Option<Entity>,
}

impl ViewPane {
    fn new(direction: Option<Direction>) -> Self {
        let rect = Rect::from_min_size(Pos2::ZERO, egui::vec2(1.0, 1.0));
        let eye = Eye::Through(Entity::PLACEHOLDER);
        Self {
            navigator: Navigator::new(direction),
            through: None,
            eye,
            view: View::default(),
            frame: CameraFrame::default(),
            screen: Screen::default(),
            size: UVec2::ONE,
            rect,
            is_shown: false,
            viewport: None,
        }
    }

    pub fn is_orthographic(&self) -> bool {
        self.view.is_orthographic()
    }

    fn pixels_per_point(&self) -> f64 {
        f64::from(self.view.size().y) / f64::from(self.rect.height().max(1.0))
    }

    fn to_picture(&self, position: Pos2) -> DVec2 {
        let offset = position - self.rect.min;
        DVec2::new(offset.x.into(), offset.y.into()) * self.pixels_per_point()
    }

    #[expect(clippy::wrong_self_convention, reason = "it is the inverse of `to_picture`")]
    fn from_picture(&self, place: DVec2) -> Pos2 {
        let offset = (place / self.pixels_per_point()).as_vec2();
        self.rect.min + egui::vec2(offset.x, offset.y)
    }

    fn ray(&self, position: Pos2) -> Ray {
        self.view.ray(self.to_picture(position))
    }

    /// None behind the camera.
    fn to_window(&self, point: DVec3) -> Option<Pos2> {
        Some(self.from_picture(self.view.project(point).filter(|place| place.abs().max_element() < 1e6)?))
    }

    /// The part of a segment that is in view.
    fn segment_in_window(&self, ends: [DVec3; 2]) -> Option<[Pos2; 2]> {
        Some(
            Line::solid(ends, 0)
                .project(&self.view)?
                .ends
                .map(|end| self.from_picture(end.truncate().as_dvec2() + 0.5)),
        )
    }

    /// How much of the world one point of the window spans at the depth of `point`.
    fn point_size_at(&self, point: DVec3) -> f64 {
        self.view.pixel_size_at(point) * self.pixels_per_point()
    }
}

/// What follows from the selection, kept until it or the tree changes.
struct SelectionCache {
    selection: Arc<Selection>,
    outline_revision: u64,
    movable: Vec<Key>,
    outlined: Option<Outlined>,
}

pub struct Views {
    view_panes: [ViewPane; 4],
    active: usize,
    pub shows_four: bool,
    pub shows_colliders: bool,
    pub grid_height: f64,
    pub cut_height: Option<f64>,
    pub snaps_to_vertices: bool,
    pub style: DebugView,
    pub mode: Option<Mode>,
    work: Option<mode::ToolState>,
    /// The last place of the pointer that the tool has seen, with the camera and the grid's cell then.
    last_pointer_event: Option<(mode::PointerEvent, CameraFrame, f64)>,
    pub brush: Brush,
    aligned: Option<aligning::Aligned>,
    stamp: Option<stamping::Stamp>,
    tape: Option<measuring::Tape>,
    pub figure: Option<Entity>,
    /// The view whose frustum culls for all of them.
    pub frozen: Option<View>,
    pub probed: Option<probing::Probed>,
    /// Whether the pipeline panel has been shown in this frame, and was in the last.
    pub shows_pipeline: bool,
    showed_pipeline: bool,
    steering: Steering,
    pacing: pacing::Pacing,
    drag: Option<Drag>,
    chosen: Option<SelectionCache>,
    /// The view is framed once its size is known.
    wants_framing: bool,
    /// The view that was shown alone, once there have been four.
    single: Option<usize>,
}

impl Default for Views {
    fn default() -> Self {
        Self {
            view_panes: [None, Some(Direction::TOP), Some(Direction::FRONT), Some(Direction::SIDE)].map(ViewPane::new),
            active: 0,
            shows_four: false,
            shows_colliders: false,
            grid_height: 0.0,
            cut_height: None,
            snaps_to_vertices: false,
            style: DebugView::Lit,
            mode: None,
            work: None,
            last_pointer_event: None,
            brush: Brush::default(),
            aligned: None,
            stamp: None,
            tape: None,
            figure: None,
            frozen: None,
            probed: None,
            shows_pipeline: false,
            showed_pipeline: false,
            steering: Steering::default(),
            pacing: Default::default(),
            drag: None,
            chosen: None,
            wants_framing: false,
            single: None,
        }
    }
}

impl Views {
    pub fn active(&self) -> &ViewPane {
        &self.view_panes[self.active]
    }

    pub fn active_index(&self) -> usize {
        self.active
    }

    pub fn viewport<'w>(&self, index: usize, world: &'w World) -> Option<&'w Viewport> {
        world.get(self.view_panes.get(index)?.viewport?)
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    pub fn begin_frame(&mut self) {
        self.view_panes.iter_mut().for_each(|view_pane| view_pane.is_shown = false);
        self.showed_pipeline = std::mem::take(&mut self.shows_pipeline);
    }
}

impl Editor {
    pub(crate) fn show_view_pane(&mut self, ui: &mut Ui) {
        self.toolbar(ui);
        let area = ui.available_rect_before_wrap();
        if !area.is_positive() {
            return;
        }
        let quarter = |index: usize| {
            let size = (area.size() - egui::vec2(2.0, 2.0)) / 2.0;
            Rect::from_min_size(
                area.min + (area.size() - size) * egui::vec2((index % 2) as f32, (index / 2) as f32),
                size,
            )
        };
        match self.views.shows_four {
            true => (0..4).for_each(|index| self.view_pane(ui, index, quarter(index))),
            false => self.view_pane(ui, self.views.active, area),
        }
    }

    fn view_pane(&mut self, ui: &mut Ui, index: usize, rect: Rect) {
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        let size =
            (glam::Vec2::new(rect.width(), rect.height()) * ui.pixels_per_point()).round().as_uvec2().max(UVec2::ONE);
        let is_played = self.shows_game(index);
        // The flat views are for measuring, so they keep every pixel.
        let view_pane = &mut self.views.view_panes[index];
        let is_flat = view_pane.navigator.is_orthographic && view_pane.through.is_none() && !is_played;
        view_pane.screen =
            if is_flat { Screen::default() } else { self.session.document.world.resource::<Environment>().screen() };
        let (drawn, zoom) = view_pane.screen.fit(size);
        if drawn * zoom != size {
            ui.painter().rect_filled(rect, 0, Color32::BLACK);
        }
        let response = ui.interact(rect, ui.id().with(("view", index)), Sense::CLICK | Sense::DRAG);
        response
            .widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Other, true, format!("3D view {}", index + 1)));
        let is_pointed_at = response.hovered() && !self.is_in_dialog();
        if is_pointed_at && !self.views.is_dragging() && !self.views.is_working() && !self.views.is_steering() {
            self.views.active = index;
        }
        let points = |pixels: UVec2| egui::vec2(pixels.x as f32, pixels.y as f32) / ui.pixels_per_point();
        let (rect, size) =
            (Rect::from_min_size(rect.min + points((size - drawn * zoom) / 2), points(drawn * zoom)), drawn * zoom);
        (self.views.view_panes[index].rect, self.views.view_panes[index].is_shown) = (rect, true);
        self.aim(index, size);
        if index == self.views.active && !is_played && !self.is_in_game() {
            if std::mem::take(&mut self.views.wants_framing) {
                self.frame(false);
            }
            self.steer(ui, is_pointed_at);
            self.aim(index, size);
            match self.views.mode {
                Some(mode) => self.follow_in_mode(ui, mode, is_pointed_at),
                None => self.follow_pointer(ui, is_pointed_at),
            }
        }

        let painter = ui.painter_at(rect);
        painter.image(TextureId::User(index as u64), rect, theme::WHOLE_TEXTURE, Color32::WHITE);
        if let Some(playing) = self.playing.as_mut().filter(|_| is_played) {
            playing.play_session.has_mouse |= response.clicked();
            playing.play_session.paint(&painter, rect, &self.settings);
            return self
                .divisor_note(index)
                .into_iter()
                .for_each(|note| badge(&painter, rect.left_bottom(), egui::Align2::LEFT_BOTTOM, &note));
        }
        self.paint_markers(&painter, index);
        self.paint_gizmo(&painter, index, is_pointed_at.then(|| ui.ctx().pointer_hover_pos()).flatten());
        self.paint_drag(&painter, index);
        self.paint_probe(&painter, index);
        self.paint_mode(&painter, index);
        self.accept_drop(&painter, &response);
        self.corner_widgets(ui, index);
        if self.views.shows_four && index == self.views.active {
            painter.rect_stroke(rect, 0, ui.visuals().selection.stroke, egui::StrokeKind::Inside);
        }
    }

    fn shows_game(&self, index: usize) -> bool {
        self.running_session().is_some() && index == self.views.player_pane()
    }

    /// Colliders if they are asked for, and what matters in play but is not drawn.
    fn play_lines(&mut self, index: usize) -> Vec<Line> {
        let is_wanted = self.views.shows_colliders || !self.shows_game(index);
        let mut lines = if is_wanted { play::volume_lines(&mut self.session.document.world) } else { Vec::new() };
        if let Some(game) = self.game().filter(|_| is_wanted && self.views.shows_colliders) {
            lines.extend(play::collider_lines(&game.physics, self.views.view_panes[index].frame.eye));
        }
        lines
    }

    /// Fog would blank a flat view, or one from well outside the scene.
    fn hides_fog(&self, index: usize) -> bool {
        let (view_pane, world) = (&self.views.view_panes[index], &self.session.document.world);
        let (fog, scene) =
            (world.resource::<Environment>().fog.as_ref(), world.resource::<ExtractedScene>().0.bounds().non_empty());
        let (Some(fog), Some(scene), None) = (fog, scene, view_pane.through) else { return false };
        let eye = view_pane.view.frame().eye;
        view_pane.is_orthographic() || eye.distance(eye.clamp(scene.min, scene.max)) > fog.end / 2.0
    }

    fn chosen(&mut self) -> &SelectionCache {
        let (session, outline_revision) = (&self.session, self.session.document.outline_revision());
        self.views.chosen.take_if(|chosen| {
            !Arc::ptr_eq(&chosen.selection, session.selection()) || chosen.outline_revision != outline_revision
        });
        self.views.chosen.get_or_insert_with(|| {
            let selection = session.selection().clone();
            let entities = selection.part.map_or_else(|| session.with_descendants(), |part| vec![part.entity]);
            let objects = Arc::new(entities.into_iter().flat_map(scene::object_ids).collect());
            let outlined = (!selection.is_empty()).then_some(Outlined {
                objects,
                part: selection.part.and_then(|part| part.index),
                color: theme::packed(theme::SELECTED),
            });
            SelectionCache { selection, outline_revision, movable: session.movable(), outlined }
        })
    }

    /// Gives each view that is shown a viewport in the world, and takes the others' away.
    pub(crate) fn prepare_viewports(&mut self) {
        let outlined = self.chosen().outlined.clone();
        self.session
            .document
            .world
            .resource_mut::<Solids>()
            .show_cutters(self.workspace.tools.shows_cutters && self.playing.is_none());
        for index in 0..self.views.view_panes.len() {
            if !self.views.view_panes[index].is_shown {
                let viewport = self.views.view_panes[index].viewport.take();
                viewport.into_iter().for_each(|entity| _ = self.session.document.world.despawn(entity));
                continue;
            }
            let (mut lines, is_played) = (self.play_lines(index), self.shows_game(index));
            if !is_played {
                lines.extend(
                    [
                        self.grid_lines(index),
                        self.camera_lines(index),
                        self.light_lines(),
                        self.frozen_lines(index),
                        self.solid_lines(index),
                    ]
                    .concat(),
                );
            }
            let (shows_fog, outlined) =
                (is_played || !self.hides_fog(index), outlined.clone().filter(|_| !self.is_in_game()));
            let (view_pane, world) = (&mut self.views.view_panes[index], &mut self.session.document.world);

            let (eye, size) = (view_pane.eye, view_pane.size);
            let entity = *view_pane.viewport.get_or_insert_with(|| world.spawn(Viewport::new(eye, size)).id());
            let pace = self.pace();
            let (view_pane, mut viewport) =
                (&self.views.view_panes[index], Viewport::of_mut(&mut self.session.document.world, entity));
            (viewport.resolution_divisor, viewport.samples, viewport.may_settle) = pace;
            (viewport.eye, viewport.size, viewport.cut_height) =
                (eye, size, self.views.cut_height.filter(|_| !is_played));
            (viewport.shows_fog, viewport.style, viewport.screen) =
                (shows_fog, self.views.style, Some(view_pane.screen));
            viewport.frozen = self.views.frozen.as_ref().map(View::frustum);
            viewport.overlay = Overlay { lines, outlined };
        }
    }
}
