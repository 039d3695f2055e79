//! Shows and edits the selection's components, or with nothing selected the environment.

use std::path::Path;

use bevy_reflect::DynamicTyped;
use egui::{RichText, Ui};
use softbox_document::Key;
use softbox_scene::{ComponentKind, Environment, Name, Registry};

use super::{
    fields::{Form, Request, row, sentence_case, text_field},
    matrix::matrix,
};
use crate::{Action, Editor, file_dialog::Purpose, theme};

/// Only this many entities are compared, to say whether a field differs among them.
const MAX_COMPARED: usize = 500;

/// A titled part of the panel. Returns whether its remove button, if it has one, was clicked.
pub fn section(ui: &mut Ui, title: &str, help: &str, is_removable: bool, body: impl FnOnce(&mut Ui)) -> bool {
    ui.separator();
    let state = egui::collapsing_header::CollapsingState::load_with_default_open(
        ui.ctx(),
        egui::Id::new(("section", title)),
        true,
    );
    let header = state.show_header(ui, |ui| {
        ui.strong(title).on_hover_text(help);
        let button = |ui: &mut Ui| {
            let response = ui.add(egui::Button::new("🗑").frame(false)).on_hover_text("Remove this component");
            response
                .widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, format!("Remove {title}")));
            response.clicked()
        };
        is_removable && ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), button).inner
    });
    header.body_unindented(body).1.inner
}

impl Editor {
    pub(crate) fn inspector_panel(&mut self, ui: &mut Ui) {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match self.session.selection().active() {
            // Each entity has widgets of its own, so that half-typed text cannot land on another.
            Some(key) => drop(ui.push_id(key, |ui| self.inspect(ui, key))),
            None => self.inspect_environment(ui),
        });
    }

    fn inspect(&mut self, ui: &mut Ui, key: Key) {
        let (registry, count) = (self.session.document.registry().clone(), self.session.selection().keys().len());
        if count > 1 {
            ui.strong(format!("{} entities", theme::grouped(count)));
        } else {
            let name = self.session.document.get::<Name>(key).map(Name::to_string).unwrap_or_default();
            if let Some(typed) =
                row(ui, "Name".into(), "", |ui| text_field(ui, "name", &name, "none", ui.available_width()).1)
            {
                let outcome = self.session.rename(key, &typed);
                self.report(outcome);
            }
        }
        if count == 1 {
            self.parts_section(ui, key);
        }

        let missing: Vec<_> = registry.kinds().iter().filter(|kind| !self.component(ui, kind)).collect();
        self.hidden_row(ui);
        if count == 1 {
            self.properties(ui, key);
            let help = "The parent's world matrix times this entity's T·R·S";
            section(ui, "World matrix", help, false, |ui| {
                matrix(ui, "parent · T · R · S", self.session.world_matrix(Some(key)))
            });
        }
        ui.separator();
        ui.add_enabled_ui(!missing.is_empty(), |ui| {
            ui.menu_button("Add component", |ui| {
                for kind in missing {
                    if ui
                        .button(sentence_case(kind.key))
                        .on_hover_text(kind.info.docs().unwrap_or_default().trim())
                        .clicked()
                    {
                        let outcome = self.session.add_component(kind);
                        self.report(outcome);
                    }
                }
            })
        });
    }

    fn hidden_row(&mut self, ui: &mut Ui) {
        ui.separator();
        let mut is_hidden = self.is_on(Action::HideInScene);
        let help = "The file's `hidden`, which leaves it out of play, pictures and exports. H hides only in the view.";
        let checkbox = row(ui, "Hidden".into(), help, |ui| ui.checkbox(&mut is_hidden, "in play and exports too"));
        if checkbox.changed() {
            self.actions.push(Action::HideInScene);
        }
    }

    /// Shows the last selected entity's component of this kind. Returns whether they all have one.
    fn component(&mut self, ui: &mut Ui, kind: &ComponentKind) -> bool {
        let (document, keys) = (&self.session.document, self.session.selection().keys());
        let values = keys
            .iter()
            .rev()
            .take(MAX_COMPARED)
            .filter_map(|&key| (kind.get)(document.world.entity(document.entity(key)?)));
        let values: Vec<_> = values.filter_map(|value| value.reflect_ref().as_struct().ok()).collect();
        let is_on_all = values.len() == keys.len().min(MAX_COMPARED);
        let copy = || values.first()?.reflect_clone().ok();
        let (Some(before), Some(mut edited), default) = (copy(), copy(), (kind.default)()) else { return false };

        let mut form = Form::with_materials(document.world.resource());
        let help = kind.info.docs().unwrap_or_default().trim();
        let is_removed = section(ui, &sentence_case(kind.key), help, kind.key != Registry::TRANSFORM, |ui| {
            if let Ok(table) = edited.reflect_mut().as_struct() {
                ui.push_id(kind.key, |ui| form.table(ui, table, default.reflect_ref().as_struct().ok(), &values[1..]));
            }
        });
        self.continue_gesture(&form);
        let mut outcome = self.session.edit_component(kind, before.as_partial_reflect(), edited.as_partial_reflect());
        if is_removed {
            outcome = self.session.set_key("Remove", &[kind.key], None);
        }
        for request in form.requests {
            let (Request::Reset(path) | Request::Browse(_, path) | Request::SetFile(path, _)) = &request;
            let whole: Vec<_> = std::iter::once(kind.key).chain(path.iter().map(String::as_str)).collect();
            match &request {
                Request::Reset(_) => outcome = self.session.set_key("Reset", &whole, None),
                Request::Browse(asset, _) => {
                    self.ask_for_file(Purpose::Field(*asset, whole.into_iter().map(Into::into).collect()))
                }
                Request::SetFile(_, file) => self.set_path_field(&whole, file),
            }
        }
        self.report(outcome);
        is_on_all
    }

    /// Everything that one press of the button changes is one step.
    pub(super) fn continue_gesture(&mut self, form: &Form) {
        if form.is_dragging {
            self.session.begin_gesture();
        }
    }

    pub(crate) fn set_path_field(&mut self, path: &[&str], file: &Path) {
        let value = self.session.document.source.folder.path_to(file);
        let value = Some(value.as_str().into());
        let outcome = if path[0] == "materials" {
            self.session.set_setting(path, value)
        } else {
            self.session.set_key("Set", path, value)
        };
        self.report(outcome);
    }

    fn inspect_environment(&mut self, ui: &mut Ui) {
        ui.label(RichText::new("Select an entity to see its components.").weak());
        let (mut edited, mut form) = (self.session.document.world.resource::<Environment>().clone(), Form::default());
        let help = edited.reflect_type_info().docs().unwrap_or_default().trim();
        let usual = Environment { preset: Default::default(), ..Environment::of(edited.preset) };
        section(ui, "Environment", help, false, |ui| form.table(ui, &mut edited, Some(&usual), &[]));
        self.continue_gesture(&form);
        let mut outcome = self.session.set_environment(&edited);
        for request in form.requests {
            if let Request::Reset(path) = request {
                outcome = self.session.set_setting(
                    &std::iter::once("environment").chain(path.iter().map(String::as_str)).collect::<Vec<_>>(),
                    None,
                );
            }
        }
        self.report(outcome);
    }
}
