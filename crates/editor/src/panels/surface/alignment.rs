//! The fields and buttons that align the textures of the selected faces.

use egui::{Response, RichText, Ui, WidgetInfo, vec2};
use glam::DVec2;
use softbox_document::{FaceGrouping, Surface, TextureAxes, TextureEdit, TexturePlacement};

use crate::{
    action::Action,
    context::Context,
    theme,
    widgets::{fields::row, number_field},
};

/// Only this many faces are compared, to say whether a field differs among them.
const MAX_COMPARED: usize = 500;
/// The least that a drag leaves of a scale.
const MIN_DRAGGED_SCALE: f64 = 0.01;
const AXES: [(TextureAxes, &str); 2] = [(TextureAxes::Across, "across"), (TextureAxes::Down, "down")];

const BUTTON_ROWS: [(&str, &[&str]); 4] = [
    ("Fit", &["fit_texture", "fit_texture_width", "fit_texture_height", "reset_texture"]),
    ("Turn, flip", &["turn_texture_left", "turn_texture_right", "flip_texture_across", "flip_texture_down"]),
    ("Justify", &["justify_left", "justify_right", "justify_top", "justify_bottom", "justify_centre"]),
    ("Select", &["select_coplanar", "select_all_faces", "select_faces_by_material", "select_by_material"]),
];

pub(super) fn show(context: &mut Context, ui: &mut Ui) {
    let faces = context.selected_faces();
    let Some((face, active)) = faces.last() else {
        let key = context.settings.shortcut_text(Action::Align);
        ui.weak(format!("Select faces with Align ({key}) to offset, scale and turn their textures."));
        return;
    };
    match faces.len() {
        1 => ui.strong(format!("1 face of {}", context.session.document.label(face.key))),
        count => ui.strong(format!("{} faces", theme::grouped(count))),
    };
    let placements: Vec<_> = faces.iter().rev().take(MAX_COMPARED).map(|(_, surface)| surface.placement()).collect();
    // Each face has widgets of its own, so that half-typed text cannot land on another.
    if let Some(edit) = ui.push_id(face, |ui| fields(context, ui, &placements)).inner {
        let outcome = context.edit_textures(edit);
        context.report(outcome);
    }
    for (title, actions) in BUTTON_ROWS {
        row(ui, title.into(), "", |ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for &key in actions {
                let action = Action::named(key);
                context.icon_button(ui, action, context.label(action));
            }
        });
    }
    let mut is_as_one = context.shared.faces.grouping == FaceGrouping::ByPlane;
    ui.checkbox(&mut is_as_one, "Treat coplanar faces as one")
        .on_hover_text("Fits and justifies one texture over all the selected faces in a plane");
    context.shared.faces.grouping = if is_as_one { FaceGrouping::ByPlane } else { FaceGrouping::Each };
    plane_vectors(ui, active);
}

/// The first placement is the active face's.
fn fields(context: &mut Context, ui: &mut Ui, placements: &[TexturePlacement]) -> Option<TextureEdit> {
    let active = placements[0];
    let label = |text: &str, value_of: fn(&TexturePlacement) -> DVec2| {
        let is_mixed = placements.iter().any(|other| !value_of(other).abs_diff_eq(value_of(&active), 1e-3));
        if is_mixed { RichText::new(text).italics().color(theme::HOT) } else { RichText::new(text) }
    };
    let mut edit = None;
    let mut is_dragging = false;

    row(ui, label("Offset", |own| own.offset), "In metres, across and down the texture. Arrows nudge it", |ui| {
        let width = half_of_row(ui);
        for (index, (axes, name)) in AXES.into_iter().enumerate() {
            let mut offset = rounded(active.offset[index]);
            let response = number(ui, &mut offset, &format!("texture offset {name}"), " m", width);
            is_dragging |= response.dragged();
            if is_set(&response) {
                edit = Some(TextureEdit::Offset(axes, offset));
            }
        }
    });
    row(ui, label("Scale", |own| own.scale), "Times the material's size. A negative scale flips the texture", |ui| {
        let width = half_of_row(ui);
        for (index, (axes, name)) in AXES.into_iter().enumerate() {
            let mut scale = rounded(active.scale[index]);
            let response = number(ui, &mut scale, &format!("texture scale {name}"), "", width);
            if response.dragged() {
                is_dragging = true;
                let sign = active.scale[index].signum();
                scale = (scale * sign).max(MIN_DRAGGED_SCALE) * sign;
            }
            if is_set(&response) {
                edit = Some(TextureEdit::Scale(axes, scale));
            }
        }
    });
    row(ui, label("Angle", |own| DVec2::splat(own.angle)), "In degrees, clockwise", |ui| {
        let mut angle = rounded(active.angle);
        let response = number(ui, &mut angle, "texture angle", "°", half_of_row(ui));
        is_dragging |= response.dragged();
        if response.changed() && response.dragged() {
            // The angle that is shown jumps by half a turn as a flipped texture goes round, and the drag must not.
            edit = Some(TextureEdit::Turn((angle - active.angle + 90.0).rem_euclid(180.0) - 90.0));
        } else if is_set(&response) {
            edit = Some(TextureEdit::Angle(angle));
        }
    });
    if is_dragging {
        context.session.begin_gesture();
    }
    edit
}

/// Without the noise that comes of the six decimals of the plane vectors.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4 + 0.0
}

fn half_of_row(ui: &Ui) -> f32 {
    ((ui.available_width() - ui.spacing().item_spacing.x) / 2.0).max(30.0)
}

fn number(ui: &mut Ui, value: &mut f64, name: &str, suffix: &str, width: f32) -> Response {
    let speed = if suffix == "°" { 0.5 } else { 0.01 };
    let response = ui.add_sized(vec2(width, 20.0), number_field(value, speed).suffix(suffix));
    response.widget_info(|| WidgetInfo { label: Some(name.into()), ..WidgetInfo::drag_value(true, *value) });
    response
}

/// Enter gives all the faces the value that is shown, even if it was not changed, since they may differ.
fn is_set(response: &Response) -> bool {
    let has_entered = response.lost_focus() && response.ctx.input(|input| input.key_pressed(egui::Key::Enter));
    response.changed() || has_entered
}

fn plane_vectors(ui: &mut Ui, surface: &Surface) {
    let alignment = surface.alignment;
    let vectors = [("P, corner", alignment.corner), ("M, across", alignment.across), ("N, down", alignment.down)];
    for (name, vector) in vectors {
        let help = "A plane vector of the last selected face, in the world. Drag its handle in the view";
        row(ui, RichText::new(name).weak(), help, |ui| {
            let text = vector.to_array().map(|part| theme::short(part, 3)).join(",  ");
            ui.add(egui::Label::new(RichText::new(text).weak()).truncate())
        });
    }
}
