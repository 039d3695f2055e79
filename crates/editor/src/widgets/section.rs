//! A part of a panel that folds away.

use egui::{Ui, collapsing_header::CollapsingState};
use egui_phosphor::regular as icons;

use crate::theme;

/// A titled part of a panel. Whether it is folded is remembered by its title.
pub struct Section<'a> {
    title: &'a str,
    help: &'a str,
    icon: Option<&'a str>,
    starts_open: bool,
    is_removable: bool,
}

impl<'a> Section<'a> {
    pub fn new(title: &'a str, help: &'a str) -> Self {
        Self { title, help, icon: None, starts_open: true, is_removable: false }
    }

    pub fn with_icon(self, icon: &'a str) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// It is folded until the user opens it.
    pub fn folded(self) -> Self {
        Self { starts_open: false, ..self }
    }

    /// Gives it a button that removes its component.
    pub fn removable(self) -> Self {
        Self { is_removable: true, ..self }
    }

    /// Returns whether its remove button, if it has one, was clicked.
    pub fn show(self, ui: &mut Ui, body: impl FnOnce(&mut Ui)) -> bool {
        ui.add_space(6.0);
        let ground = ui.painter().add(egui::Shape::Noop);
        let id = egui::Id::new(("section", self.title));
        let mut is_title_clicked = false;
        let mut header =
            CollapsingState::load_with_default_open(ui.ctx(), id, self.starts_open).show_header(ui, |ui| {
                if let Some(icon) = self.icon {
                    ui.label(egui::RichText::new(icon).size(15.0).color(theme::ACCENT));
                }
                let title = egui::Label::new(egui::RichText::new(self.title).strong()).sense(egui::Sense::CLICK);
                is_title_clicked = ui.add(title).on_hover_text(self.help).clicked();
                let from_the_right = egui::Layout::right_to_left(egui::Align::Center);
                ui.with_layout(from_the_right, |ui| self.is_removable && self.remove_button(ui)).inner
            });
        if is_title_clicked {
            header.toggle();
        }
        let (_, header, _) = header.body_unindented(|ui| {
            ui.add_space(2.0);
            body(ui);
        });
        ui.painter().set(
            ground,
            egui::Shape::rect_filled(header.response.rect.expand2(egui::vec2(0.0, 2.0)), 3, theme::HEADER),
        );
        header.inner
    }

    fn remove_button(&self, ui: &mut Ui) -> bool {
        ui.add_space(4.0);
        let response = ui.add(egui::Button::new(icons::TRASH).frame(false)).on_hover_text("Remove this component");
        let name = format!("Remove {}", self.title);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &name));
        response.clicked()
    }
}

/// A [`Section`] with no icon. Returns whether its remove button, if it has one, was clicked.
pub fn section(ui: &mut Ui, title: &str, help: &str, is_removable: bool, body: impl FnOnce(&mut Ui)) -> bool {
    Section { is_removable, ..Section::new(title, help) }.show(ui, body)
}
