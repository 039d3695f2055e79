//! The Add menu.

use softbox_document::NewEntity;
use softbox_scene::{AssetKind, LightKind};

use crate::{action::MenuPlace, context::ActionSpec, extensions::Extensions, files::Purpose};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("add_model", "Model…", |context| {
            context.ask_for_file(Purpose::Place(AssetKind::Model))
        })
        .in_menu(MenuPlace::new("Add", 0, 0)),
    );
    extensions.add_action(
        ActionSpec::infallible("add_picture", "Picture…", |context| {
            context.ask_for_file(Purpose::Place(AssetKind::Texture))
        })
        .in_menu(MenuPlace::new("Add", 0, 1)),
    );
    extensions.add_action(
        ActionSpec::infallible("add_sprite", "Sprite…", |context| context.ask_for_file(Purpose::Sprite))
            .in_menu(MenuPlace::new("Add", 0, 2)),
    );
    extensions.add_action(
        ActionSpec::new("add_box", "Box", |context| context.create_ahead(NewEntity::Box))
            .in_menu(MenuPlace::new("Add", 1, 0)),
    );
    extensions.add_action(
        ActionSpec::new("add_floor", "Floor", |context| context.create_ahead(NewEntity::Floor))
            .in_menu(MenuPlace::new("Add", 1, 1)),
    );
    extensions.add_action(
        ActionSpec::new("add_wall", "Wall", |context| context.create_ahead(NewEntity::Wall))
            .in_menu(MenuPlace::new("Add", 1, 2)),
    );
    extensions.add_action(
        ActionSpec::new("add_player", "Player", |context| context.create_ahead(NewEntity::Player))
            .in_menu(MenuPlace::new("Add", 2, 0)),
    );
    extensions.add_action(
        ActionSpec::new("add_crate", "Loose crate", |context| context.create_ahead(NewEntity::Crate))
            .in_menu(MenuPlace::new("Add", 2, 1)),
    );
    extensions.add_action(
        ActionSpec::new("add_trigger", "Trigger", |context| context.create_ahead(NewEntity::Trigger))
            .in_menu(MenuPlace::new("Add", 2, 2)),
    );
    extensions.add_action(
        ActionSpec::new("add_lamp", "Point light", |context| {
            context.create_ahead(NewEntity::PunctualLight(LightKind::Point))
        })
        .in_menu(MenuPlace::new("Add", 3, 0)),
    );
    extensions.add_action(
        ActionSpec::new("add_spot", "Spot light", |context| {
            context.create_ahead(NewEntity::PunctualLight(LightKind::Spot))
        })
        .in_menu(MenuPlace::new("Add", 3, 1)),
    );
    extensions.add_action(
        ActionSpec::new("add_camera", "Camera", |context| {
            context.create_ahead(NewEntity::Camera(context.views.active().frame))
        })
        .in_menu(MenuPlace::new("Add", 4, 0)),
    );
    extensions.add_action(
        ActionSpec::new("add_empty", "Empty entity", |context| context.create_ahead(NewEntity::Empty))
            .in_menu(MenuPlace::new("Add", 4, 1)),
    );
}
