//! Lays out the views, and gives the active one its input.

use egui::{Color32, Rect, Sense, TextureId, Ui, emath::GuiRounding};
use glam::UVec2;
use softbox_scene::{Environment, Screen};

use super::Editor;
use crate::{
    overlays::{
        corners::corner_widgets, markers::paint_markers, rulers::paint_rulers, sizes::paint_sizes,
        skeleton::paint_skeletons, trail::paint_trail_labels,
    },
    steering::steer,
    theme,
    view::{Activity, badge},
};

impl Editor {
    pub(super) fn show_view_area(&mut self, ui: &mut Ui) {
        if !self.shows_only_the_game() {
            self.toolbar(ui);
        }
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
            true => (0..4).for_each(|index| self.show_view(ui, index, quarter(index))),
            false => self.show_view(ui, self.views.active, area),
        }
    }

    fn show_view(&mut self, ui: &mut Ui, index: usize, rect: Rect) {
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        let size =
            (glam::Vec2::new(rect.width(), rect.height()) * ui.pixels_per_point()).round().as_uvec2().max(UVec2::ONE);
        let is_played = self.shows_game(index);
        // The flat views are for measuring, so they keep every pixel.
        let pane = &mut self.views.panes[index];
        let is_flat = pane.is_flat() && !is_played;
        pane.screen =
            if is_flat { Screen::default() } else { self.session.document.world.resource::<Environment>().screen() };
        let (drawn, zoom) = pane.screen.fit(size);
        if drawn * zoom != size {
            ui.painter().rect_filled(rect, 0, Color32::BLACK);
        }
        let response = ui.interact(rect, ui.id().with(("view", index)), Sense::CLICK | Sense::DRAG);
        response
            .widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Other, true, format!("3D view {}", index + 1)));
        let is_pointed_at = response.hovered() && !self.is_in_dialog();
        if is_pointed_at && self.toolbox.activity() == Activity::Idle && !self.views.is_steering() {
            self.views.active = index;
        }
        let points = |pixels: UVec2| egui::vec2(pixels.x as f32, pixels.y as f32) / ui.pixels_per_point();
        let rect = Rect::from_min_size(rect.min + points((size - drawn * zoom) / 2), points(drawn * zoom));
        let size = drawn * zoom;
        self.views.panes[index].rect = rect;
        self.views.panes[index].is_shown = true;
        let played = self.running_session().filter(|_| is_played).map(|play_session| {
            play_session.play.optics(&self.session.document.world, play_session.turned(), self.settings.fov())
        });
        self.context().aim(index, size, played);
        if index == self.views.active && !is_played && !self.is_in_game() {
            let mut context = self.context();
            if std::mem::take(&mut context.views.wants_framing) {
                context.frame_all();
            }
            steer(&mut context, ui, is_pointed_at);
            context.aim(index, size, None);
            self.follow_pointer(ui, is_pointed_at);
        }

        let painter = ui.painter_at(rect);
        painter.image(TextureId::User(index as u64), rect, theme::WHOLE_TEXTURE, Color32::WHITE);
        paint_skeletons(&self.context(), &painter, index);
        if let Some(playing) = self.playing.as_mut().filter(|_| is_played) {
            playing.play_session.has_mouse |= response.clicked();
            playing.play_session.paint(&painter, rect, &self.settings);
            if self.workspace.shows_timer {
                playing.play_session.paint_timer(&painter, rect);
            }
            if let Some(note) = self.views.divisor_note(index, &self.session.document.world) {
                badge(&painter, rect.left_bottom(), egui::Align2::LEFT_BOTTOM, &note);
            }
            return;
        }
        paint_trail_labels(&self.context(), &painter, index);
        paint_markers(&mut self.context(), &painter, index);
        paint_sizes(&mut self.context(), ui, &painter, index);
        self.paint_overlays(&painter, index);
        let mut context = self.context();
        context.accept_drop(&painter, &response);
        paint_rulers(&context, ui, index);
        corner_widgets(&mut context, ui, index);
        if self.views.shows_four && index == self.views.active {
            painter.rect_stroke(rect, 0, ui.visuals().selection.stroke, egui::StrokeKind::Inside);
        }
    }
}
