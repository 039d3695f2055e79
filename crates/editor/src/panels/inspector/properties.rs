//! Edits the game's own data on an entity.

use egui::Ui;
use softbox_document::Key;
use toml_edit::Value;

use crate::{
    context::Context,
    widgets::{Section, fields::text_field},
};

/// What is not a TOML value is taken as text, so `red` needs no quotes.
fn parse(text: &str) -> Value {
    text.trim().parse().unwrap_or_else(|_| text.into())
}

pub(super) fn properties(context: &mut Context, ui: &mut Ui, key: Key) {
    let properties = context
        .session
        .document
        .entity(key)
        .and_then(|entity| context.session.document.properties(entity))
        .unwrap_or_else(|| toml_edit::InlineTable::new().into());
    let help = "The game's own data. A value is any TOML: 3, true, \"text\", [1, 2] or { a = 1 }.";
    Section::new("Properties", help).with_icon(egui_phosphor::regular::TAG).show(ui, |ui| {
        let shown = |value: &Value| value.clone().decorated("", "").to_string();
        let width = (ui.available_width() - 30.0) / 2.0;
        let mut outcome = Ok(());
        let Some(table) = properties.as_inline_table() else {
            let (_, typed) = text_field(ui, "properties", &shown(&properties), "", ui.available_width());
            outcome =
                typed.map_or(Ok(()), |typed| context.session.set_key("Set", &["properties"], Some(parse(&typed))));
            return context.report(outcome);
        };
        for (name, value) in table {
            ui.horizontal(|ui| {
                if let Some(typed) = text_field(ui, &format!("name of {name}"), name, "", width).1 {
                    outcome = context.session.rename_property(key, name, typed.trim());
                }
                if let Some(typed) = text_field(ui, &format!("value of {name}"), &shown(value), "", width).1 {
                    outcome = context.session.set_key("Set", &["properties", name], Some(parse(&typed)));
                }
                if ui
                    .add(egui::Button::new(egui_phosphor::regular::TRASH).frame(false))
                    .on_hover_text("Remove this property")
                    .clicked()
                {
                    // The last one takes the table with it.
                    outcome = context.session.set_key("Remove", &["properties", name][..table.len().min(2)], None);
                }
            });
        }
        let (_, typed) = text_field(ui, "new property", "", "Add: health = 100", ui.available_width());
        if let Some(typed) = typed.filter(|typed| !typed.trim().is_empty()) {
            let (name, value) = typed.split_once('=').unwrap_or((&typed, ""));
            outcome = context.session.set_key("Set", &["properties", name.trim()], Some(parse(value.trim())));
        }
        context.report(outcome);
    });
}
