//! Layers and groups.

use anyhow::{Context as _, Result};
use egui_phosphor::regular as icons;

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context, Regrouping},
    extensions::Extensions,
};

pub(super) fn register(extensions: &mut Extensions) {
    register_groups(extensions);
    register_layers(extensions);
    extensions.add_action(
        ActionSpec::infallible("show_markers", "Markers and notes", |context| context.toggle_markers())
            .in_menu(MenuPlace::new("View", 3, 20))
            .checked_when(|context| !context.shared.scope.markers.are_off)
            .with_icon(icons::MAP_PIN)
            .with_help("Shows the markers of lights, triggers and empties, their targets, and notes"),
    );
}

fn register_groups(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("group", "Group", |context| context.regroup(Regrouping::Group, false))
            .in_menu(MenuPlace::new("Edit", 2, 1))
            .needs_selection()
            .with_icon(icons::FOLDER_SIMPLE_PLUS)
            .with_help("Makes the selection one thing to click. A double click enters it"),
    );
    extensions.add_action(
        ActionSpec::infallible("ungroup", "Ungroup", |context| context.regroup(Regrouping::Ungroup, false))
            .in_menu(MenuPlace::new("Edit", 2, 1))
            .enabled_when(can_ungroup)
            .with_icon(icons::FOLDER_SIMPLE_MINUS)
            .with_help("Puts what a group or a layer holds in its place"),
    );
    extensions.add_action(
        ActionSpec::infallible("enter_group", "Enter the group", enter_group)
            .in_menu(MenuPlace::new("Edit", 2, 3))
            .enabled_when(can_enter)
            .with_icon(icons::SIGN_IN)
            .with_help("Clicks then pick what it holds, and new things go into it"),
    );
    extensions.add_action(
        ActionSpec::infallible("leave_group", "Leave the group", |context| context.go_out())
            .in_menu(MenuPlace::new("Edit", 2, 4))
            .enabled_when(|context| context.session.document.entered_group().is_some())
            .with_icon(icons::SIGN_OUT)
            .with_help("Goes back out, as Escape does while nothing is selected"),
    );
}

fn register_layers(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::new("new_layer", "New layer", new_layer)
            .in_menu(MenuPlace::new("Edit", 5, 0))
            .with_icon(icons::STACK_PLUS)
            .with_help("Adds a layer, which new things then go into"),
    );
    extensions.add_action(
        ActionSpec::infallible("move_to_layer", "Move to the current layer", |context| {
            context.regroup(Regrouping::ToLayer(context.session.document.current_layer()), false)
        })
        .in_menu(MenuPlace::new("Edit", 5, 1))
        .needs_selection()
        .with_icon(icons::STACK_SIMPLE)
        .with_help("Moves the selection to the layer that new things go into"),
    );
    extensions.add_action(
        ActionSpec::new("use_layer", "Work in the selection's layer", use_layer)
            .in_menu(MenuPlace::new("Edit", 5, 2))
            .needs_selection()
            .with_icon(icons::STACK)
            .with_help("Makes the selection's layer the one that new things go into"),
    );
}

fn can_ungroup(context: &Context) -> bool {
    context.session.selection().active().is_some_and(|key| context.session.document.can_be_ungrouped(key))
}

fn can_enter(context: &Context) -> bool {
    context.session.selection().active().is_some_and(|key| context.session.document.is_group(key))
}

fn enter_group(context: &mut Context) {
    if let Some(group) = context.session.selection().active() {
        context.enter(group);
    }
}

fn new_layer(context: &mut Context) -> Result<()> {
    let layer = context.session.new_layer()?;
    context.notify(format!("New things go into {}", context.layer_name(Some(layer))));
    Ok(())
}

fn use_layer(context: &mut Context) -> Result<()> {
    let active = context.session.selection().active().context("select something in the layer")?;
    let layer = context.session.document.layer_of(active);
    context.session.document.set_current_layer(layer);
    context.notify(format!("New things go into {}", context.layer_name(layer)));
    Ok(())
}
