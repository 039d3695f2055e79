//! The materials to paint with, and the fields of the one in hand.

use egui::{Align2, Color32, FontId, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2};
use softbox_document::Brush;
use softbox_scene::{AssetKind, Material, Materials};

use super::fields::{Form, Request, text_field};
use crate::{Editor, file_dialog::Purpose, theme, view::Mode};

const SWATCH: f32 = 44.0;

impl Editor {
    pub(crate) fn paint_with(&mut self, name: &str) {
        self.views.brush =
            Brush { material: if name == Material::DEFAULT { String::new() } else { name.into() }, alignment: None };
        // Draw and Plan make their solids of it.
        if !matches!(self.views.mode, Some(Mode::Draw | Mode::Plan)) {
            self.set_mode(Some(Mode::Paint));
        }
    }

    pub(crate) fn materials_panel(&mut self, ui: &mut Ui) {
        self.panels.assets.thumbnails.receive(ui.ctx());
        let all = self.session.document.world.resource::<Materials>().clone();
        let chosen = Material::name_or_default(&self.views.brush.material).to_owned();
        let area = ui.available_rect_before_wrap();
        let (left, right) = area.split_left_right_at_x((area.max.x - 310.0).max(area.center().x));
        egui::ScrollArea::vertical().id_salt("swatches").auto_shrink(false).show(
            &mut ui.new_child(egui::UiBuilder::new().max_rect(left)),
            |ui| {
                ui.horizontal(|ui| {
                    let is_selected = !self.session.selection().is_empty();
                    if ui.add_enabled(is_selected, egui::Button::new("Paint the selection")).clicked() {
                        let mut keys = self.session.keys_with_descendants();
                        keys.retain(|&key| {
                            self.session.document.get::<softbox_scene::Solid>(key).is_none_or(|solid| !solid.cut)
                        });
                        let outcome = self.session.paint_whole(&keys, &self.views.brush.material);
                        self.report(outcome);
                    }
                    let typed = text_field(ui, "new material", "", "New material: type its name", 200.0).1;
                    if let Some(name) = typed.map(|typed| typed.trim().to_owned()).filter(|name| !name.is_empty()) {
                        if all.find(None, &name).is_none() {
                            self.set_material(&all, &name, all.find(None, &chosen).unwrap_or_default());
                        }
                        self.paint_with(&name);
                    }
                });
                ui.horizontal_wrapped(|ui| {
                    all.names().for_each(|name| {
                        self.swatch(ui, name, &all.find(None, name).unwrap_or_default(), name == chosen)
                    })
                });
            },
        );
        egui::ScrollArea::vertical().id_salt("material").auto_shrink(false).show(
            &mut ui.new_child(egui::UiBuilder::new().max_rect(right)),
            |ui| {
                ui.push_id(&chosen, |ui| self.material_fields(ui, &all, &chosen));
            },
        );
    }

    fn set_material(&mut self, all: &Materials, name: &str, material: Material) {
        let mut all = all.clone();
        all.materials.insert(name.into(), material);
        let outcome = self.session.set_materials(&all);
        self.report(outcome);
    }

    fn swatch(&mut self, ui: &mut Ui, name: &str, material: &Material, is_chosen: bool) {
        let (rect, response) = ui.allocate_exact_size(vec2(SWATCH + 12.0, SWATCH + 22.0), Sense::CLICK);
        response.widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, is_chosen, name));
        if is_chosen || response.hovered() {
            ui.painter().rect_filled(
                rect,
                3,
                if is_chosen { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.weak_bg_fill },
            );
        }
        let (square, color) = (
            Rect::from_min_size(rect.min + vec2(6.0, 4.0), vec2(SWATCH, SWATCH)),
            theme::unpacked(material.color.packed()),
        );
        let file = self
            .session
            .document
            .source
            .folder
            .locate(material.texture.as_str())
            .filter(|_| !material.texture.is_empty());
        match file
            .and_then(|file| self.panels.assets.thumbnails.get(AssetKind::Texture, &file, &self.background, self.simd))
        {
            Some(Ok(texture)) => ui.painter().image(texture.id(), square, theme::WHOLE_TEXTURE, color),
            _ => ui.painter().rect_filled(square, 0, color),
        };
        ui.painter_at(rect).text(
            square.center_bottom() + vec2(0.0, 2.0),
            Align2::CENTER_TOP,
            name,
            FontId::proportional(11.0),
            Color32::WHITE,
        );
        if response.on_hover_text(name).clicked() {
            self.paint_with(name);
        }
    }

    /// Changing a prototype grid gives the scene its own material of that name.
    fn material_fields(&mut self, ui: &mut Ui, all: &Materials, name: &str) {
        let Some(before) = all.find(None, name) else { return };
        let (mut edited, mut form) = (before.clone(), Form::default());
        let default = if all.materials.contains_key(name) { Material::default() } else { before.clone() };
        form.table(ui, &mut edited, Some(&default), &[]);
        self.continue_gesture(&form);
        if edited != before {
            self.set_material(all, name, edited);
        }
        let whole = |path: Vec<String>| [vec!["materials".into(), name.into()], path].concat();
        for request in form.requests {
            match request {
                Request::Reset(path) => {
                    let outcome = self.session.set_setting(&["materials", name, &path[0]], None);
                    self.report(outcome);
                }
                Request::Browse(kind, path) => self.ask_for_file(Purpose::Field(kind, whole(path))),
                Request::SetFile(path, file) => self.set_path_field(&["materials", name, &path[0]], &file),
            }
        }
        if all.materials.contains_key(name) && ui.button(format!("Remove {name}")).clicked() {
            let outcome = self.session.set_setting(&["materials", name], None);
            self.report(outcome);
            self.paint_with("");
        }
    }
}
