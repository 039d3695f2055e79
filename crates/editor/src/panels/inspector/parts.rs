//! The inspector's view of what is inside a model or a prefab.

use bevy_ecs::entity::Entity;
use egui::Ui;
use softbox_document::{Inherited, Key};
use softbox_scene as scene;
use softbox_scene::{Name, Transform};

use crate::{
    action::Action,
    context::Context,
    theme,
    widgets::{fields::row, matrix::matrix, section},
};

const MAX_LISTED: usize = 300;

/// An entity that is derived from a prefab, or a node of an entity's model.
type Part = (Entity, Option<String>);

/// Those that have no blocks of their own yet, each with its name.
fn parts_of(context: &Context, entity: Entity) -> Vec<(String, Part)> {
    let document = &context.session.document;
    let world = &context.session.document.world;
    let derived = document.with_derived(entity).into_iter().skip(1);
    let name = |part: Entity| {
        Some(world.get::<Name>(part).map_or(&*world.get::<Inherited>(part)?.reference, Name::as_str).to_owned())
    };
    let mut parts: Vec<_> = derived.filter_map(|part| Some((name(part)?, (part, None)))).take(MAX_LISTED).collect();
    if let Some(model) = scene::model_of(world, entity).filter(|model| model.nodes().len() > 1) {
        let own = world.get::<Inherited>(entity).map(|part| &part.reference);
        let inside = |part: &softbox_render::Part| {
            model.nodes_above(part.node).take_while(|&node| Some(&model.nodes()[node as usize].name) != own)
        };
        let nodes: std::collections::BTreeSet<u32> = model.parts().iter().take(MAX_LISTED).flat_map(inside).collect();
        parts.extend(
            nodes
                .into_iter()
                .map(|node| model.nodes()[node as usize].name.clone())
                .map(|name| (name.clone(), (entity, Some(name)))),
        );
    }
    parts
}

fn edit_part(context: &mut Context, (entity, node): &Part, hides: bool) {
    let outcome = context.session.edit_part(*entity, node.as_deref(), hides);
    context.report(outcome);
}

pub(super) fn parts_section(context: &mut Context, ui: &mut Ui, key: Key) {
    let (document, Some(entity)) = (&context.session.document, context.session.document.entity(key)) else { return };
    if document.get::<Inherited>(key).is_some() {
        ui.weak("This is a part. What you change here overrides its file, and deleting it puts it back.");
    }
    let is_prefab = document.is_prefab_instance(key);
    let has_nodes = scene::model_of(&document.world, entity).is_some_and(|model| model.nodes().len() > 1);
    let has_parts = has_nodes || document.with_derived(entity).len() > 1;
    ui.horizontal_wrapped(|ui| {
        if has_parts {
            ui.menu_button("Edit a part ⏷", |ui| {
                egui::ScrollArea::vertical().show(ui, |ui| {
                    let clicked =
                        parts_of(context, entity).into_iter().filter(|(name, _)| ui.button(name).clicked()).last();
                    if let Some((_, part)) = &clicked {
                        edit_part(context, part, false);
                    }
                })
            });
        }
        for action in [Action::OpenPrefab, Action::Unpack].into_iter().filter(|_| is_prefab) {
            if ui.button(context.label(action)).clicked() {
                context.run(action);
            }
        }
    });
    picked_part(context, ui);
}

/// The part that a second click went to.
fn picked_part(context: &mut Context, ui: &mut Ui) {
    let document = &context.session.document;
    let mesh = context.selected_mesh();
    let Some(picked) = context.session.selection().part.filter(|part| document.world.get_entity(part.entity).is_ok())
    else {
        return;
    };
    let is_derived = document.key(picked.entity).is_none();
    let own = document.world.get::<Inherited>(picked.entity);
    let is_whole = |name: &String| {
        own.is_some_and(|own| own.reference == *name)
            || is_derived
                && scene::model_of(&document.world, picked.entity).is_some_and(|model| model.parts().len() == 1)
    };
    let node = mesh.as_ref().map(|(part, _)| part.name.clone()).filter(|name| !is_whole(name));
    let name =
        node.clone().or_else(|| document.world.get::<Name>(picked.entity).map(Name::to_string)).unwrap_or_default();
    section(ui, &format!("Part: {name}"), "Its place comes from the file, until you edit it.", false, |ui| {
        ui.horizontal(|ui| {
            for (label, hides) in [("Edit this part", false), ("Hide this part", true)]
                .into_iter()
                .filter(|_| node.is_some() || is_derived)
            {
                if ui.button(label).clicked() {
                    edit_part(context, &(picked.entity, node.clone()), hides);
                }
            }
        });
        let Some((part, world)) = mesh else { return };
        let (local, _) = Transform::default().carried_over(&part.matrix);
        for (label, vector) in [("Translate", local.translate), ("Rotate", local.rotate), ("Scale", local.scale)] {
            row(ui, label.into(), "", |ui| ui.label(vector.to_array().map(|part| theme::short(part, 3)).join(",  ")));
        }
        row(ui, "Triangles".into(), "", |ui| ui.label(theme::grouped(part.mesh.triangle_count())));
        matrix(ui, "The part's world matrix", world);
    });
}
