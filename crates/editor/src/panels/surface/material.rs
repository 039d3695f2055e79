//! The fields of one material, and what can be done with it.

use std::collections::BTreeSet;

use egui::Ui;
use softbox_scene::{Material, Materials};

use crate::{
    context::Context,
    files::Purpose,
    widgets::fields::{Form, Request},
};

/// Changing a prototype grid gives the scene its own material of that name.
pub(super) fn show(context: &mut Context, ui: &mut Ui, name: &str) {
    let all = context.session.document.world.resource::<Materials>();
    let Some(before) = all.find(None, name) else { return };
    let defined = all.defined_name(name).map(str::to_owned);
    let name = defined.as_deref().unwrap_or(name);
    ui.separator();
    ui.strong(format!("Material: {name}")).on_hover_text("A change shows on every face that has it");

    let mut edited = before.clone();
    let mut form = Form::default();
    let default = if defined.is_some() { Material::default() } else { before.clone() };
    form.subject = name.into();
    form.leaves_out = Some(is_about_maps);
    form.table(ui, &mut edited, Some(&default), &[]);
    form.leaves_out = Some(|field| !is_about_maps(field));
    egui::CollapsingHeader::new(format!("Maps ({})", before.maps().count()))
        .id_salt("maps")
        .show_unindented(ui, |ui| form.table(ui, &mut edited, Some(&default), &[]));
    context.continue_gesture(&form);
    if edited != before {
        let outcome = context.session.set_material(name, edited);
        context.report(outcome);
    }
    for request in form.requests {
        match request {
            Request::Reset(path) => {
                let outcome = context.session.set_setting(&["materials", name, &path[0]], None);
                context.report(outcome);
            }
            Request::Browse(kind, path) => {
                context.ask_for_file(Purpose::Field(kind, [vec!["materials".into(), name.into()], path].concat()));
            }
            Request::SetFile(path, file) => context.set_path_field(&["materials", name, &path[0]], &file),
        }
    }

    ui.horizontal_wrapped(|ui| {
        let title = format!("Use in place of… ({})", context.replacing_scope());
        ui.menu_button(title, |ui| replace_menu(context, ui, name));
        if defined.is_some() && ui.button(format!("Remove {name}")).clicked() {
            let outcome = context.session.set_setting(&["materials", name], None);
            context.report(outcome);
            if Material::is_same_name(&context.shared.brush.material, name) {
                context.shared.brush = Default::default();
            }
        }
    });
}

/// These are folded away, since choosing a texture usually fills them in.
fn is_about_maps(field: &str) -> bool {
    field.ends_with("_map") || field.starts_with("normal_")
}

/// Lists the other materials that are in use, any of which this one can replace.
fn replace_menu(context: &mut Context, ui: &mut Ui, new: &str) {
    let faces = context.selected_faces();
    let mut names: BTreeSet<String> = if faces.is_empty() {
        context.session.materials_in_use().into_iter().map(Into::into).collect()
    } else {
        faces.iter().map(|(_, surface)| Material::name_or_default(&surface.material).into()).collect()
    };
    names.retain(|name| !Material::is_same_name(name, new));
    if names.is_empty() {
        ui.weak("There is no other material.");
    }
    egui::ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
        for old in &names {
            if ui.button(old).clicked() {
                let outcome = context.replace_material(old, new);
                context.report(outcome);
            }
        }
    });
}
