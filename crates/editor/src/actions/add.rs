//! The Add menu.

use egui_phosphor::regular as icons;
use softbox_document::NewEntity;
use softbox_scene::{AssetKind, LightKind};

use crate::{action::MenuPlace, context::ActionSpec, extensions::Extensions, files::Purpose};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("add_model", "Model…", |context| {
            context.ask_for_file(Purpose::Place(AssetKind::Model))
        })
        .in_menu(MenuPlace::new("Add", 0, 0))
        .with_icon(icons::SHAPES),
    );
    extensions.add_action(
        ActionSpec::infallible("add_picture", "Picture…", |context| {
            context.ask_for_file(Purpose::Place(AssetKind::Texture))
        })
        .in_menu(MenuPlace::new("Add", 0, 1))
        .with_icon(icons::IMAGE_SQUARE),
    );
    extensions.add_action(
        ActionSpec::infallible("add_sprite", "Sprite…", |context| context.ask_for_file(Purpose::Sprite))
            .in_menu(MenuPlace::new("Add", 0, 2))
            .with_icon(icons::GHOST),
    );
    extensions.add_action(
        ActionSpec::new("add_box", "Box", |context| context.create_ahead(NewEntity::Box))
            .in_menu(MenuPlace::new("Add", 1, 0))
            .with_icon(icons::CUBE),
    );
    extensions.add_action(
        ActionSpec::new("add_floor", "Floor", |context| context.create_ahead(NewEntity::Floor))
            .in_menu(MenuPlace::new("Add", 1, 1))
            .with_icon(icons::SQUARE),
    );
    extensions.add_action(
        ActionSpec::new("add_wall", "Wall", |context| context.create_ahead(NewEntity::Wall))
            .in_menu(MenuPlace::new("Add", 1, 2))
            .with_icon(icons::WALL),
    );
    extensions.add_action(
        ActionSpec::new("add_player", "Player", |context| context.create_ahead(NewEntity::Player))
            .in_menu(MenuPlace::new("Add", 2, 0))
            .with_icon(icons::PERSON_SIMPLE_WALK),
    );
    extensions.add_action(
        ActionSpec::new("add_character", "Character", |context| context.create_ahead(NewEntity::Character))
            .in_menu(MenuPlace::new("Add", 2, 0))
            .with_icon(icons::PERSON_SIMPLE_RUN),
    );
    extensions.add_action(
        ActionSpec::new("add_crate", "Loose crate", |context| context.create_ahead(NewEntity::Crate))
            .in_menu(MenuPlace::new("Add", 2, 1))
            .with_icon(icons::CUBE_FOCUS),
    );
    extensions.add_action(
        ActionSpec::new("add_trigger", "Trigger", |context| context.create_ahead(NewEntity::Trigger))
            .in_menu(MenuPlace::new("Add", 2, 2))
            .with_icon(icons::LIGHTNING),
    );
    extensions.add_action(
        ActionSpec::new("add_guard", "Guard", |context| context.create_ahead(NewEntity::Guard))
            .in_menu(MenuPlace::new("Add", 2, 3))
            .with_icon(icons::DETECTIVE)
            .with_help("A character that patrols a route, and chases the player on sight"),
    );
    extensions.add_action(
        ActionSpec::new("add_lamp", "Point light", |context| {
            context.create_ahead(NewEntity::PunctualLight(LightKind::Point))
        })
        .in_menu(MenuPlace::new("Add", 3, 0))
        .with_icon(icons::LIGHTBULB),
    );
    extensions.add_action(
        ActionSpec::new("add_spot", "Spot light", |context| {
            context.create_ahead(NewEntity::PunctualLight(LightKind::Spot))
        })
        .in_menu(MenuPlace::new("Add", 3, 1))
        .with_icon(icons::FLASHLIGHT),
    );
    extensions.add_action(
        ActionSpec::new("add_camera", "Camera", |context| {
            context.create_ahead(NewEntity::Camera(context.views.active().frame))
        })
        .in_menu(MenuPlace::new("Add", 4, 0))
        .with_icon(icons::VIDEO_CAMERA),
    );
    extensions.add_action(
        ActionSpec::new("add_empty", "Empty entity", |context| context.create_ahead(NewEntity::Empty))
            .in_menu(MenuPlace::new("Add", 4, 1))
            .with_icon(icons::CROSSHAIR_SIMPLE),
    );
}
