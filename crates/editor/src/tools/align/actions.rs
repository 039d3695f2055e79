//! The Faces menu.

use anyhow::{Result, ensure};
use egui_phosphor::regular as icons;
use softbox_document::{FaceGrouping, TextureAxes, TextureEdit, TextureSide};

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context},
    extensions::Extensions,
};

pub(super) fn register(extensions: &mut Extensions) {
    for (group, specs) in (0..).zip([selecting(), fitting(), turning(), justifying()]) {
        for (position, spec) in (0..).zip(specs) {
            extensions.add_action(spec.in_menu(MenuPlace::new("Faces", group, position)));
        }
    }
}

fn selecting() -> Vec<ActionSpec> {
    vec![
        ActionSpec::new("select_coplanar", "Select coplanar faces", select_coplanar)
            .with_icon(icons::SQUARES_FOUR)
            .with_help("Adds every face in the plane of the last one that you selected")
            .enabled_when(|context| context.is_texturing()),
        ActionSpec::new("select_all_faces", "Select the solids' faces", select_all_faces)
            .with_icon(icons::CUBE)
            .with_help("Selects every face of the selected solids, or of the solids that the selected faces are on")
            .enabled_when(|context| context.has_selection() || context.has_selected_faces()),
        ActionSpec::new("select_faces_by_material", "Select faces by material", |context| {
            let material = context.current_material();
            context.select_faces_with(&material)
        })
        .with_icon(icons::SWATCHES)
        .with_help("Selects every face with the material of the last selected face, or else the material in hand"),
        ActionSpec::new("select_by_material", "Select solids by material", |context| {
            let material = context.current_material();
            context.select_entities_with(&material)
        })
        .with_icon(icons::SELECTION_ALL)
        .with_help("Selects every solid and quad with the material of the last selected face, or else the one in hand"),
    ]
}

fn texture_action(
    key: &'static str,
    label: &'static str,
    icon: &'static str,
    edit: impl Fn(FaceGrouping) -> TextureEdit + Send + Sync + 'static,
) -> ActionSpec {
    ActionSpec::new(key, label, move |context| context.edit_textures(edit(context.shared.faces.grouping)))
        .with_icon(icon)
        .enabled_when(|context| context.is_texturing())
}

fn fitting() -> Vec<ActionSpec> {
    let fit =
        |key, label, icon, axes| texture_action(key, label, icon, move |grouping| TextureEdit::Fit(axes, grouping));
    vec![
        fit("fit_texture", "Fit the texture", icons::ARROWS_OUT, TextureAxes::Both)
            .with_help("Stretches one repeat over the face"),
        fit("fit_texture_width", "Fit the texture's width", icons::ARROWS_HORIZONTAL, TextureAxes::Across)
            .with_help("Fits the texture's width to the face, and keeps its proportions"),
        fit("fit_texture_height", "Fit the texture's height", icons::ARROWS_VERTICAL, TextureAxes::Down).with_help(
            "Fits the texture's height to the face, keeps its proportions and lets it repeat along, as a trim does",
        ),
        texture_action("reset_texture", "Reset the texture", icons::ERASER, |_| TextureEdit::Reset)
            .with_help("Lines the texture up with the grid again"),
    ]
}

fn turning() -> Vec<ActionSpec> {
    let action = |key, label, icon, edit| texture_action(key, label, icon, move |_| edit);
    vec![
        action("turn_texture_left", "Turn the texture left", icons::ARROW_COUNTER_CLOCKWISE, TextureEdit::Turn(-90.0))
            .with_help("Gives the texture a quarter turn counter-clockwise"),
        action("turn_texture_right", "Turn the texture right", icons::ARROW_CLOCKWISE, TextureEdit::Turn(90.0))
            .with_help("Gives the texture a quarter turn clockwise"),
        action(
            "flip_texture_across",
            "Flip the texture across",
            icons::FLIP_HORIZONTAL,
            TextureEdit::Flip(TextureAxes::Across),
        ),
        action(
            "flip_texture_down",
            "Flip the texture down",
            icons::FLIP_VERTICAL,
            TextureEdit::Flip(TextureAxes::Down),
        ),
    ]
}

fn justifying() -> Vec<ActionSpec> {
    let justify =
        |key, label, icon, side| texture_action(key, label, icon, move |grouping| TextureEdit::Justify(side, grouping));
    vec![
        justify("justify_left", "Justify left", icons::ALIGN_LEFT, TextureSide::Left),
        justify("justify_right", "Justify right", icons::ALIGN_RIGHT, TextureSide::Right),
        justify("justify_top", "Justify to the top", icons::ALIGN_TOP, TextureSide::Top),
        justify("justify_bottom", "Justify to the bottom", icons::ALIGN_BOTTOM, TextureSide::Bottom),
        justify("justify_centre", "Centre the texture", icons::CROSSHAIR_SIMPLE, TextureSide::Centre),
    ]
}

fn select_coplanar(context: &mut Context) -> Result<()> {
    let mut faces = context.faces_to_edit()?;
    if let Some(&active) = faces.last() {
        faces.extend(context.session.faces_coplanar_with(active)?);
        faces.push(active);
    }
    context.select_faces(faces);
    Ok(())
}

fn select_all_faces(context: &mut Context) -> Result<()> {
    let selected = context.selected_face_keys();
    let mut keys = context.session.paintable_selection();
    keys.extend(selected.iter().map(|face| face.key));
    keys.sort_unstable();
    keys.dedup();
    let mut faces = context.session.faces_of_solids(&keys);
    ensure!(!faces.is_empty(), "no solid is selected");
    faces.extend(selected.last());
    context.select_faces(faces);
    Ok(())
}
