//! The items of the Build menu that are not tools.

use anyhow::{Context as _, Result};
use egui_phosphor::regular as icons;
use softbox_scene::{Model, Solid};

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context, Request},
    extensions::Extensions,
    files::{Leaving, Purpose},
    theme,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::new("hollow", "Hollow into a room", |context| {
            context.session.hollow(context.workspace.tools.thickness)
        })
        .in_menu(MenuPlace::new("Build", 1, 2))
        .with_icon(icons::BOUNDING_BOX)
        .with_help("Turns the selected boxes into floors, walls and ceilings, as thick as Plan's")
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("merge", "Merge solids", merge)
            .in_menu(MenuPlace::new("Build", 1, 3))
            .with_icon(icons::UNITE_SQUARE)
            .with_help("Makes one convex solid of the selected ones, and fills any space between them")
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("texture_lock", "Texture lock", |context| {
            context.session.lock_textures(!are_textures_locked(context))
        })
        .in_menu(MenuPlace::new("Build", 2, 4))
        .needs_selection()
        .checked_when(are_textures_locked),
    );
    extensions.add_action(
        ActionSpec::infallible("repeat", "Repeat…", |context| context.ask(Request::OpenRepeat))
            .in_menu(MenuPlace::new("Build", 3, 2))
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("make_prefab", "Make a prefab…", |context| context.ask_for_file(Purpose::Prefab))
            .in_menu(MenuPlace::new("Build", 4, 0))
            .needs_selection()
            .with(ActionFlag::StopsPlay),
    );
    extensions.add_action(
        ActionSpec::new("open_prefab", "Open the prefab", open_prefab)
            .in_menu(MenuPlace::new("Build", 4, 1))
            .enabled_when(|context| {
                context.session.selection().active().is_some_and(|key| context.session.document.is_prefab_instance(key))
            })
            .with(ActionFlag::StopsPlay),
    );
    extensions.add_action(
        ActionSpec::infallible("back_to_scene", "Back to the scene", |context| {
            context.ask(Request::Leave(Leaving::Back))
        })
        .in_menu(MenuPlace::new("Build", 4, 2))
        .enabled_when(|context| context.status.is_in_prefab),
    );
    extensions.add_action(
        ActionSpec::new("unpack", "Unpack the model or prefab", unpack)
            .in_menu(MenuPlace::new("Build", 4, 3))
            .enabled_when(|context| active_model(context).is_some()),
    );
    extensions.add_action(
        ActionSpec::infallible("show_cutters", "Show cutters", |context| context.workspace.tools.shows_cutters ^= true)
            .in_menu(MenuPlace::new("Build", 5, 2))
            .checked_when(|context| context.workspace.tools.shows_cutters),
    );
}

fn merge(context: &mut Context) -> Result<()> {
    let merged = context.session.merge()?;
    let mut notice = format!("Merged {} solids", merged.count);
    if merged.filled > 0.0 {
        notice += &format!(
            ". Together they were not convex, so {} m³ between them was filled",
            theme::short(merged.filled, 3)
        );
    }
    context.notify(notice);
    Ok(())
}

fn are_textures_locked(context: &Context) -> bool {
    let world = &context.session.document.world;
    let first = context.session.with_descendants().into_iter().find_map(|entity| world.get::<Solid>(entity));
    first.is_some_and(|solid| solid.texture_lock.is_some())
}

fn active_model<'a>(context: &'a Context) -> Option<&'a Model> {
    context.session.document.get(context.session.selection().active()?)
}

fn open_prefab(context: &mut Context) -> Result<()> {
    let folder = &context.session.document.source.folder;
    let file = active_model(context).and_then(|model| folder.locate(model.path.as_str()));
    let file = file.context("save the demo first, so that its prefabs are files")?;
    context.ask(Request::Leave(Leaving::Prefab(file)));
    Ok(())
}

fn unpack(context: &mut Context) -> Result<()> {
    context.session.unpack()?;
    context.notify(format!("Unpacked: the parts of {} are under it in the tree", context.session.subject()));
    Ok(())
}
