//! The File menu.

use egui_phosphor::regular as icons;

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Request},
    extensions::Extensions,
    files::{ExportKind, Leaving, Purpose},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("new", "New scene", |context| context.ask(Request::Leave(Leaving::New)))
            .in_menu(MenuPlace::new("File", 0, 0))
            .with_icon(icons::FILE)
            .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("open", "Open…", |context| context.ask_for_file(Purpose::Open))
            .in_menu(MenuPlace::new("File", 0, 1))
            .with_icon(icons::FOLDER_OPEN)
            .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("texture_folder", "Texture folder for maps…", |context| {
            context.ask_for_file(Purpose::TextureFolder)
        })
        .in_menu(MenuPlace::new("File", 0, 2))
        .with_icon(icons::IMAGES)
        .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("open_demo", "Demo: cloister", |context| {
            context.ask(Request::Leave(Leaving::Demo("cloister")))
        })
        .in_menu(MenuPlace::new("File", 1, 0))
        .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("open_maze", "Demo: maze", |context| context.ask(Request::Leave(Leaving::Demo("maze"))))
            .in_menu(MenuPlace::new("File", 1, 1))
            .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("open_house", "Demo: house", |context| {
            context.ask(Request::Leave(Leaving::Demo("house")))
        })
        .in_menu(MenuPlace::new("File", 1, 2))
        .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("open_game", "Demo: game", |context| context.ask(Request::Leave(Leaving::Demo("game"))))
            .in_menu(MenuPlace::new("File", 1, 3))
            .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("open_characters", "Demo: characters", |context| {
            context.ask(Request::Leave(Leaving::Demo("characters")))
        })
        .in_menu(MenuPlace::new("File", 1, 4))
        .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("save", "Save", |context| context.ask(Request::Save))
            .in_menu(MenuPlace::new("File", 2, 0))
            .with_icon(icons::FLOPPY_DISK)
            .with(ActionFlag::WorksWhileTyping)
            .with(ActionFlag::StopsPlay)
            .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("save_as", "Save as…", |context| context.ask_for_file(Purpose::SaveAs(None)))
            .in_menu(MenuPlace::new("File", 2, 1))
            .with_icon(icons::FLOPPY_DISK_BACK)
            .with(ActionFlag::WorksWhileTyping)
            .with(ActionFlag::StopsPlay)
            .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("export", "Export…", |context| {
            context.ask_for_file(Purpose::Export(ExportKind::Scene))
        })
        .in_menu(MenuPlace::new("File", 3, 0))
        .with_icon(icons::EXPORT)
        .with(ActionFlag::WorksWhileTyping)
        .with(ActionFlag::StopsPlay)
        .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("export_selection", "Export the selection…", |context| {
            context.ask_for_file(Purpose::Export(ExportKind::Selection))
        })
        .in_menu(MenuPlace::new("File", 3, 1))
        .needs_selection()
        .with(ActionFlag::WorksWhileTyping)
        .with(ActionFlag::StopsPlay)
        .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("export_godot", "Export for Godot…", |context| {
            context.ask_for_file(Purpose::Export(ExportKind::ForGodot))
        })
        .in_menu(MenuPlace::new("File", 3, 2))
        .with(ActionFlag::WorksWhileTyping)
        .with(ActionFlag::StopsPlay)
        .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("collect", "Collect into a folder…", |context| {
            context.ask_for_file(Purpose::Export(ExportKind::Collected))
        })
        .in_menu(MenuPlace::new("File", 3, 3))
        .with_icon(icons::PACKAGE)
        .with(ActionFlag::WorksWhileTyping)
        .with(ActionFlag::StopsPlay)
        .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("screenshot", "Screenshot…", |context| context.ask(Request::OpenScreenshot))
            .in_menu(MenuPlace::new("File", 4, 0))
            .with_icon(icons::CAMERA)
            .with(ActionFlag::WorksWhileTyping),
    );
    extensions.add_action(
        ActionSpec::infallible("quit", "Quit", |context| context.ask(Request::Leave(Leaving::Quit)))
            .in_menu(MenuPlace::new("File", 5, 0))
            .with_icon(icons::SIGN_OUT)
            .with(ActionFlag::WorksWhileTyping),
    );
}
