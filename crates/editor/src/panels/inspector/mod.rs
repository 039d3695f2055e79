//! Shows and edits the selection's components, or with nothing selected the environment.

mod clips;
mod joints;
mod kinds;
mod parts;
mod properties;

use bevy_reflect::DynamicTyped;
use egui::{RichText, Ui};
use egui_phosphor::regular as icons;
use softbox_document::Key;
use softbox_scene::{ComponentKind, Environment, Name, Registry};

use self::parts::parts_section;
use crate::{
    action::{Action, MenuPlace},
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    files::Purpose,
    panel::{Panel, PanelSpec},
    theme,
    widgets::{
        Section,
        buttons::MenuRow,
        fields::{Form, Request, row, sentence_case, text_field},
        matrix::matrix,
    },
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<InspectorPanel>(PanelSpec {
        name: "Inspector",
        area: DockArea::Right,
        key: "show_inspector",
        label: "Inspector",
        menu: MenuPlace::new("Window", 0, 1),
    });
}

#[derive(Default)]
struct InspectorPanel;

impl Panel for InspectorPanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Inspector".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match context.session.selection().active() {
            // Each entity has widgets of its own, so that half-typed text cannot land on another.
            Some(key) => drop(ui.push_id(key, |ui| inspect(context, ui, key))),
            None => inspect_environment(context, ui),
        });
    }
}

/// Only this many entities are compared, to say whether a field differs among them.
const MAX_COMPARED: usize = 500;

fn inspect(context: &mut Context, ui: &mut Ui, key: Key) {
    let registry = context.session.document.registry().clone();
    let count = context.session.selection().keys().len();
    if count > 1 {
        ui.strong(format!("{} entities", theme::grouped(count)));
    } else {
        let name = context.session.document.get::<Name>(key).map(Name::to_string).unwrap_or_default();
        if let Some(typed) =
            row(ui, "Name".into(), "", |ui| text_field(ui, "name", &name, "none", ui.available_width()).1)
        {
            let outcome = context.session.rename(key, &typed);
            context.report(outcome);
        }
    }
    if count == 1 {
        parts_section(context, ui, key);
    }

    let mut kinds: Vec<_> = registry.kinds().iter().collect();
    kinds.sort_by_key(|kind| kinds::rank(kind.key));
    let mut missing = Vec::new();
    for kind in kinds {
        if !component(context, ui, kind) {
            missing.push(kind);
        }
        if count == 1 && kind.info.is::<softbox_scene::Animator>() {
            clips::clips_section(context, ui, key);
            joints::joints_section(context, ui, key);
        }
    }
    hidden_row(context, ui);
    if count == 1 {
        properties::properties(context, ui, key);
        let help = "The parent's world matrix times this entity's T·R·S";
        Section::new("World matrix", help)
            .with_icon(icons::MATH_OPERATIONS)
            .folded()
            .show(ui, |ui| matrix(ui, "parent · T · R · S", context.session.world_matrix(Some(key))));
    }
    ui.add_space(6.0);
    ui.add_enabled_ui(!missing.is_empty(), |ui| {
        ui.menu_button("Add component", |ui| {
            for kind in missing {
                let label = sentence_case(kind.key);
                let item = MenuRow { icon: Some(kinds::icon(kind.key)), label: &label, ..MenuRow::default() }.show(ui);
                if item.on_hover_text(kind.info.docs().unwrap_or_default().trim()).clicked() {
                    let outcome = context.session.add_component(kind);
                    context.report(outcome);
                }
            }
        })
    });
}

fn hidden_row(context: &mut Context, ui: &mut Ui) {
    ui.add_space(4.0);
    let mut is_hidden = context.is_on(Action::HideInScene);
    let help = "The file's `hidden`, which leaves it out of play, pictures and exports. H hides only in the view.";
    let checkbox = row(ui, "Hidden".into(), help, |ui| ui.checkbox(&mut is_hidden, "in play and exports too"));
    if checkbox.changed() {
        context.run(Action::HideInScene);
    }
}

/// Shows the last selected entity's component of this kind. Returns whether they all have one.
fn component(context: &mut Context, ui: &mut Ui, kind: &ComponentKind) -> bool {
    let document = &context.session.document;
    let keys = context.session.selection().keys();
    let values = keys
        .iter()
        .rev()
        .take(MAX_COMPARED)
        .filter_map(|&key| (kind.get)(document.world.entity(document.entity(key)?)));
    let values: Vec<_> = values.filter_map(|value| value.reflect_ref().as_struct().ok()).collect();
    let is_on_all = values.len() == keys.len().min(MAX_COMPARED);
    let copy = || values.first()?.try_as_reflect().map(|value| kind.copy(value));
    let (Some(before), Some(mut edited), default) = (copy(), copy(), (kind.default)()) else { return false };

    let mut form = Form::with_materials(document.world.resource());
    let help = kind.info.docs().unwrap_or_default().trim();
    if kind.info.is::<softbox_scene::Animator>() {
        let clips = keys.last().and_then(|&key| softbox_scene::ClipSet::of(&document.world, document.entity(key)?));
        form.clips = clips.map(|clips| clips.labels()).unwrap_or_default();
    }
    form.leading = kinds::leading_fields(kind.key);
    let title = sentence_case(kind.key);
    let mut section = Section::new(&title, help).with_icon(kinds::icon(kind.key));
    if kind.key != Registry::TRANSFORM {
        section = section.removable();
    }
    let is_removed = section.show(ui, |ui| {
        if let Ok(table) = edited.reflect_mut().as_struct() {
            ui.push_id(kind.key, |ui| form.table(ui, table, default.reflect_ref().as_struct().ok(), &values[1..]));
        }
    });
    context.continue_gesture(&form);
    let mut outcome = context.session.edit_component(kind, before.as_partial_reflect(), edited.as_partial_reflect());
    if is_removed {
        outcome = context.session.set_key("Remove", &[kind.key], None);
    }
    for request in form.requests {
        let (Request::Reset(path) | Request::Browse(_, path) | Request::SetFile(path, _)) = &request;
        let whole: Vec<_> = std::iter::once(kind.key).chain(path.iter().map(String::as_str)).collect();
        match &request {
            Request::Reset(_) => outcome = context.session.set_key("Reset", &whole, None),
            Request::Browse(asset, _) => {
                context.ask_for_file(Purpose::Field(*asset, whole.into_iter().map(Into::into).collect()))
            }
            Request::SetFile(_, file) => context.set_path_field(&whole, file),
        }
    }
    context.report(outcome);
    is_on_all
}

fn inspect_environment(context: &mut Context, ui: &mut Ui) {
    ui.label(RichText::new("Select an entity to see its components.").weak());
    let mut edited = context.session.document.world.resource::<Environment>().clone();
    let mut form = Form::default();
    let help = edited.reflect_type_info().docs().unwrap_or_default().trim();
    let usual = Environment { preset: Default::default(), ..Environment::of(edited.preset) };
    Section::new("Environment", help).with_icon(icons::SUN_HORIZON).show(ui, |ui| {
        if edited.background.is_some() {
            ui.weak("The background hides the preset's sky. Untick Background to see that.");
        } else if edited.panorama.as_ref().is_some_and(|panorama| !panorama.path.is_empty()) {
            ui.weak("The panorama replaces the preset's sky and its light. Untick Panorama to see the preset.");
        }
        form.table(ui, &mut edited, Some(&usual), &[]);
    });
    context.continue_gesture(&form);
    let mut outcome = context.session.set_environment(&edited);
    for request in form.requests {
        let (Request::Reset(path) | Request::Browse(_, path) | Request::SetFile(path, _)) = &request;
        let whole: Vec<_> = std::iter::once("environment").chain(path.iter().map(String::as_str)).collect();
        match &request {
            Request::Reset(_) => outcome = context.session.set_setting(&whole, None),
            Request::Browse(asset, _) => {
                context.ask_for_file(Purpose::Field(*asset, whole.into_iter().map(Into::into).collect()))
            }
            Request::SetFile(_, file) => context.set_path_field(&whole, file),
        }
    }
    context.report(outcome);
}
