//! The Help menu, and what the Window menu has besides panels.

use egui_phosphor::regular as icons;

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Request},
    extensions::Extensions,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("reset_layout", "Reset the layout", |context| context.ask(Request::ResetLayout))
            .in_menu(MenuPlace::new("Window", 1, 0))
            .with_icon(icons::LAYOUT),
    );
    extensions.add_action(
        ActionSpec::infallible("palette", "Command palette…", |context| context.ask(Request::OpenPalette))
            .in_menu(MenuPlace::new("Help", 0, 0))
            .with_icon(icons::COMMAND)
            .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("keys", "Keys and mouse…", |context| context.ask(Request::OpenKeys))
            .in_menu(MenuPlace::new("Help", 0, 1))
            .with_icon(icons::KEYBOARD),
    );
}
