//! The Edit menu.

use anyhow::Result;
use egui::ViewportCommand;
use egui_phosphor::regular as icons;
use softbox_document::{Destination, InView, Selection};
use softbox_scene::{Hidden, HiddenInView, Isolation, Locked};

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context, Regrouping},
    extensions::Extensions,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("undo", "Undo", undo)
            .in_menu(MenuPlace::new("Edit", 0, 0))
            .with_icon(icons::ARROW_U_UP_LEFT)
            .enabled_when(|context| context.session.history().done() > 0)
            .with(ActionFlag::Repeats)
            .with(ActionFlag::OnlyCancelsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("redo", "Redo", redo)
            .in_menu(MenuPlace::new("Edit", 0, 1))
            .with_icon(icons::ARROW_U_UP_RIGHT)
            .enabled_when(|context| context.session.history().done() < context.session.history().labels().len())
            .with(ActionFlag::Repeats),
    );
    extensions.add_action(
        ActionSpec::new("cut", "Cut", cut)
            .in_menu(MenuPlace::new("Edit", 1, 0))
            .with_icon(icons::SCISSORS)
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("copy", "Copy", copy)
            .in_menu(MenuPlace::new("Edit", 1, 1))
            .with_icon(icons::COPY)
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("paste", "Paste", |context| {
            context.egui.send_viewport_cmd(ViewportCommand::RequestPaste)
        })
        .in_menu(MenuPlace::new("Edit", 1, 2))
        .with_icon(icons::CLIPBOARD)
        .with_help("Adds what was copied to the current layer or the entered group"),
    );
    extensions.add_action(
        ActionSpec::new("duplicate", "Duplicate", |context| context.session.duplicate())
            .in_menu(MenuPlace::new("Edit", 1, 3))
            .with_icon(icons::COPY_SIMPLE)
            .with_help("Makes a copy of the selection in its place")
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("delete", "Delete", |context| context.session.delete())
            .in_menu(MenuPlace::new("Edit", 1, 4))
            .with_icon(icons::TRASH)
            .needs_selection()
            .with(ActionFlag::OnlyCancelsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("unparent", "Move to the top level", |context| {
            context.regroup(Regrouping::Reparent(Destination::Into(None)), false)
        })
        .in_menu(MenuPlace::new("Edit", 2, 2))
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("hide", "Hide or show", hide_in_view)
            .in_menu(MenuPlace::new("Edit", 3, 0))
            .with_icon(icons::EYE_CLOSED)
            .with_help("Takes the selection out of the views. It is still there in play and in exports")
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("show_all", "Show all", |context| context.session.document.show_all_in_view())
            .in_menu(MenuPlace::new("Edit", 3, 1))
            .with_icon(icons::EYE)
            .with_help("Ends hiding and isolating"),
    );
    extensions.add_action(
        ActionSpec::new("lock", "Lock or unlock", lock)
            .in_menu(MenuPlace::new("Edit", 3, 2))
            .with_icon(icons::LOCK_SIMPLE)
            .with_help("What is locked cannot be picked or dragged in the views")
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("isolate", "Isolate", |context| context.session.isolate(!is_isolated(context)))
            .in_menu(MenuPlace::new("Edit", 3, 3))
            .with_icon(icons::SCAN)
            .with_help("Shows only the selection, or everything again")
            .enabled_when(|context| context.has_selection() || is_isolated(context))
            .checked_when(is_isolated),
    );
    extensions.add_action(
        ActionSpec::new("hide_in_scene", "Hidden in the scene file", hide_in_scene)
            .in_menu(MenuPlace::new("Edit", 3, 4))
            .with_icon(icons::PROHIBIT)
            .with_help("Leaves the selection out of pictures, play and exports")
            .needs_selection()
            .checked_when(|context| context.all_selected_have::<Hidden>()),
    );
    extensions.add_action(
        ActionSpec::infallible("select_all", "Select all", select_all)
            .in_menu(MenuPlace::new("Edit", 4, 0))
            .with_icon(icons::SELECTION_ALL)
            .with_help("Selects everything, or all that the entered group holds"),
    );
    extensions.add_action(
        ActionSpec::infallible("select_none", "Select none", select_none)
            .in_menu(MenuPlace::new("Edit", 4, 1))
            .with_icon(icons::SELECTION_SLASH)
            .with_help("Puts down the tool, or else selects nothing, or else leaves the group or prefab")
            .with(ActionFlag::OnlyCancelsToolWork),
    );
}

fn step_label(context: &Context, step: usize) -> String {
    context.session.history().labels().nth(step).unwrap_or_default().to_owned()
}

fn undo(context: &mut Context) {
    let label = step_label(context, context.session.history().done() - 1);
    context.session.undo();
    context.notify(format!("Undo: {label}"));
}

fn redo(context: &mut Context) {
    let label = step_label(context, context.session.history().done());
    context.session.redo();
    context.notify(format!("Redo: {label}"));
}

fn cut(context: &mut Context) -> Result<()> {
    context.egui.copy_text(context.session.copy());
    context.session.delete()
}

fn copy(context: &mut Context) {
    context.egui.copy_text(context.session.copy());
    context.notify("Copied as scene text");
}

fn hide_in_view(context: &mut Context) {
    let state = if context.all_selected_have::<HiddenInView>() { InView::Shown } else { InView::Hidden };
    let selection = context.session.selection().clone();
    context.session.document.set_in_view(selection.keys().iter().copied(), state);
}

fn hide_in_scene(context: &mut Context) -> Result<()> {
    let hides = !context.all_selected_have::<Hidden>();
    let selection = context.session.selection().clone();
    context.session.set_flag(if hides { "Hide" } else { "Show" }, selection.keys(), "hidden", hides)
}

fn lock(context: &mut Context) -> Result<()> {
    let locks = !context.all_selected_have::<Locked>();
    let selection = context.session.selection().clone();
    context.session.set_flag(if locks { "Lock" } else { "Unlock" }, selection.keys(), "locked", locks)
}

fn is_isolated(context: &Context) -> bool {
    context.session.document.world.resource::<Isolation>().0.is_some()
}

/// In an entered group, all that it holds.
fn select_all(context: &mut Context) {
    let document = &context.session.document;
    let selection = match document.entered_group() {
        Some(group) => document.children(group).into_iter().collect(),
        None => document.entities().map(|(key, _)| key).collect(),
    };
    context.session.select(selection);
}

/// Each press gives up one thing: the tool in hand, then the selection, and then the entered group or prefab.
fn select_none(context: &mut Context) {
    if context.tool_in_hand().is_some() {
        context.take_tool(None);
    } else if context.has_selection() || context.shared.probed.is_some() {
        context.shared.probed = None;
        context.session.select(Selection::default());
    } else {
        context.go_out();
    }
}
