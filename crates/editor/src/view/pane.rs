//! One view, and the way between the window and the world.

use bevy_ecs::entity::Entity;
use egui::{Pos2, Rect};
use glam::{DVec2, DVec3, UVec2};
use softbox_document::Key;
use softbox_geometry::{CameraFrame, Ray};
use softbox_render::{DebugView, Line, View};
use softbox_scene::{Eye, Screen};

use super::{Direction, PaneModes, navigator::Navigator};

/// One of the four views.
pub struct ViewPane {
    pub(crate) navigator: Navigator,
    /// The scene camera that it looks through, until it is steered.
    pub(crate) through: Option<Key>,
    pub(crate) modes: PaneModes,
    pub(crate) eye: Eye,
    /// Its camera. The column renderer's view has a level frame in its place.
    pub frame: CameraFrame,
    pub(crate) screen: Screen,
    /// In the window's pixels. At a fixed resolution, the view has fewer.
    pub(crate) size: UVec2,
    /// What is drawn.
    pub view: View,
    /// In the window, in points.
    pub rect: Rect,
    pub(crate) is_shown: bool,
    pub(crate) viewport: Option<Entity>,
}

impl ViewPane {
    pub(super) fn new(direction: Option<Direction>) -> Self {
        let rect = Rect::from_min_size(Pos2::ZERO, egui::vec2(1.0, 1.0));
        let eye = Eye::Through(Entity::PLACEHOLDER);
        Self {
            navigator: Navigator::new(direction),
            through: None,
            modes: PaneModes::default(),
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

    /// Whether it is a flat view.
    pub fn is_orthographic(&self) -> bool {
        self.view.is_orthographic()
    }

    /// Whether it is the editor's own view along an axis, and not a scene camera's.
    pub(crate) fn is_flat(&self) -> bool {
        self.navigator.is_orthographic && self.through.is_none()
    }

    /// The mode that it is drawn in.
    pub fn style(&self) -> DebugView {
        if self.is_flat() { self.modes.flat } else { self.modes.perspective }
    }

    pub(crate) fn set_style(&mut self, style: DebugView) {
        if self.is_flat() {
            self.modes.flat = style;
        } else {
            self.modes.perspective = style;
        }
    }

    /// Chooses a mode, or leaves it if it is on: for the pane's usual one, or from that for the lit picture.
    pub(crate) fn toggle_style(&mut self, style: DebugView) {
        let defaults = PaneModes::default();
        let usual = if self.is_flat() { defaults.flat } else { defaults.perspective };
        if self.style() != style {
            self.set_style(style);
        } else if style == usual || style == DebugView::Lit {
            self.set_style(DebugView::Lit);
        } else {
            self.set_style(usual);
        }
    }

    /// Whether it shows edges alone, with no faces to click on.
    pub fn is_drawing(&self) -> bool {
        self.style() == DebugView::Edges
    }

    pub(super) fn pixels_per_point(&self) -> f64 {
        f64::from(self.view.size().y) / f64::from(self.rect.height().max(1.0))
    }

    pub(crate) fn to_picture(&self, position: Pos2) -> DVec2 {
        let offset = position - self.rect.min;
        DVec2::new(offset.x.into(), offset.y.into()) * self.pixels_per_point()
    }

    #[expect(clippy::wrong_self_convention, reason = "it is the inverse of `to_picture`")]
    pub(crate) fn from_picture(&self, place: DVec2) -> Pos2 {
        let offset = (place / self.pixels_per_point()).as_vec2();
        self.rect.min + egui::vec2(offset.x, offset.y)
    }

    /// The ray under a position in the window.
    pub fn ray(&self, position: Pos2) -> Ray {
        self.view.ray(self.to_picture(position))
    }

    /// Where a point of the world is in the window. None behind the camera.
    pub fn to_window(&self, point: DVec3) -> Option<Pos2> {
        Some(self.from_picture(self.view.project(point).filter(|place| place.abs().max_element() < 1e6)?))
    }

    /// The part of a segment that is in view.
    pub fn segment_in_window(&self, ends: [DVec3; 2]) -> Option<[Pos2; 2]> {
        Some(
            Line::solid(ends, 0)
                .project(&self.view)?
                .ends
                .map(|end| self.from_picture(end.truncate().as_dvec2() + 0.5)),
        )
    }

    /// How much of the world one point of the window spans at the depth of `point`.
    pub fn point_size_at(&self, point: DVec3) -> f64 {
        self.view.pixel_size_at(point) * self.pixels_per_point()
    }
}
