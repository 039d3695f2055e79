//! The materials to paint with, and the fields of the one in hand.

use egui::{Align2, Color32, FontId, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2};
use softbox_scene::{AssetKind, Material, Materials};

use crate::{
    action::MenuPlace,
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    files::Purpose,
    panel::{Panel, PanelSpec},
    theme,
    widgets::fields::{Form, Request, text_field},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<MaterialsPanel>(PanelSpec {
        name: "Materials",
        area: DockArea::Bottom,
        key: "show_materials",
        label: "Materials",
        menu: MenuPlace::new("Window", 0, 3),
    });
}

#[derive(Default)]
struct MaterialsPanel;

impl Panel for MaterialsPanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Materials".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        context.shared.thumbnails.receive(ui.ctx());
        let all = context.session.document.world.resource::<Materials>().clone();
        let chosen = Material::name_or_default(&context.shared.brush.material).to_owned();
        let area = ui.available_rect_before_wrap();
        let (left, right) = area.split_left_right_at_x((area.max.x - 310.0).max(area.center().x));
        egui::ScrollArea::vertical().id_salt("swatches").auto_shrink(false).show(
            &mut ui.new_child(egui::UiBuilder::new().max_rect(left)),
            |ui| {
                ui.horizontal(|ui| {
                    let is_selected = !context.session.selection().is_empty();
                    if ui.add_enabled(is_selected, egui::Button::new("Paint the selection")).clicked() {
                        let mut keys = context.session.keys_with_descendants();
                        keys.retain(|&key| {
                            context.session.document.get::<softbox_scene::Solid>(key).is_none_or(|solid| !solid.cut)
                        });
                        let outcome = context.session.paint_whole(&keys, &context.shared.brush.material);
                        context.report(outcome);
                    }
                    let typed = text_field(ui, "new material", "", "New material: type its name", 200.0).1;
                    if let Some(name) = typed.map(|typed| typed.trim().to_owned()).filter(|name| !name.is_empty()) {
                        if all.find(None, &name).is_none() {
                            set_material(context, &all, &name, all.find(None, &chosen).unwrap_or_default());
                        }
                        context.paint_with(&name);
                    }
                });
                ui.horizontal_wrapped(|ui| {
                    all.names().for_each(|name| {
                        swatch(context, ui, name, &all.find(None, name).unwrap_or_default(), name == chosen)
                    })
                });
            },
        );
        egui::ScrollArea::vertical().id_salt("material").auto_shrink(false).show(
            &mut ui.new_child(egui::UiBuilder::new().max_rect(right)),
            |ui| {
                ui.push_id(&chosen, |ui| material_fields(context, ui, &all, &chosen));
            },
        );
    }
}

const SWATCH: f32 = 44.0;

fn set_material(context: &mut Context, all: &Materials, name: &str, material: Material) {
    let mut all = all.clone();
    all.materials.insert(name.into(), material);
    let outcome = context.session.set_materials(&all);
    context.report(outcome);
}

fn swatch(context: &mut Context, ui: &mut Ui, name: &str, material: &Material, is_chosen: bool) {
    let (rect, response) = ui.allocate_exact_size(vec2(SWATCH + 12.0, SWATCH + 22.0), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, is_chosen, name));
    if is_chosen || response.hovered() {
        ui.painter().rect_filled(
            rect,
            3,
            if is_chosen { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.weak_bg_fill },
        );
    }
    let square = Rect::from_min_size(rect.min + vec2(6.0, 4.0), vec2(SWATCH, SWATCH));
    let color = theme::unpacked(material.color.packed());
    let file = context
        .session
        .document
        .source
        .folder
        .locate(material.texture.as_str())
        .filter(|_| !material.texture.is_empty());
    match file
        .and_then(|file| context.shared.thumbnails.get(AssetKind::Texture, &file, context.background, context.simd))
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
        context.paint_with(name);
    }
}

/// Changing a prototype grid gives the scene its own material of that name.
fn material_fields(context: &mut Context, ui: &mut Ui, all: &Materials, name: &str) {
    let Some(before) = all.find(None, name) else { return };
    let mut edited = before.clone();
    let mut form = Form::default();
    let default = if all.materials.contains_key(name) { Material::default() } else { before.clone() };
    form.table(ui, &mut edited, Some(&default), &[]);
    context.continue_gesture(&form);
    if edited != before {
        set_material(context, all, name, edited);
    }
    let whole = |path: Vec<String>| [vec!["materials".into(), name.into()], path].concat();
    for request in form.requests {
        match request {
            Request::Reset(path) => {
                let outcome = context.session.set_setting(&["materials", name, &path[0]], None);
                context.report(outcome);
            }
            Request::Browse(kind, path) => context.ask_for_file(Purpose::Field(kind, whole(path))),
            Request::SetFile(path, file) => context.set_path_field(&["materials", name, &path[0]], &file),
        }
    }
    if all.materials.contains_key(name) && ui.button(format!("Remove {name}")).clicked() {
        let outcome = context.session.set_setting(&["materials", name], None);
        context.report(outcome);
        context.paint_with("");
    }
}
