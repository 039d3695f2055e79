//! The colours and the style of the interface, and how it writes numbers.

use egui::{Color32, CornerRadius, Shadow, Stroke, Theme, Visuals};

pub const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 84, 96), Color32::from_rgb(134, 204, 62), Color32::from_rgb(72, 146, 246)];
pub const AXIS_NAMES: [&str; 3] = ["X", "Y", "Z"];
pub const SELECTED: Color32 = Color32::from_rgb(255, 166, 44);
pub const HOT: Color32 = Color32::from_rgb(255, 232, 110);
pub const ERROR: Color32 = Color32::from_rgb(255, 122, 112);
pub const PANEL: Color32 = Color32::from_rgb(42, 46, 54);
pub const BAR: Color32 = Color32::from_rgb(30, 33, 39);
/// The ground of whatever takes typing.
pub const FIELD: Color32 = Color32::from_rgb(24, 26, 31);
/// The ground of a button that does something at once.
pub const BUTTON: Color32 = Color32::from_rgb(58, 63, 74);
/// Behind the title of a section of a panel.
pub const HEADER: Color32 = Color32::from_rgb(53, 58, 68);
/// The icon and text of a toggle that is on.
pub const ACCENT: Color32 = Color32::from_rgb(116, 184, 255);
/// Behind the tool in hand.
pub const IN_HAND: Color32 = Color32::from_rgb(54, 116, 200);
/// Behind text that is drawn over a view.
pub const SHADE: Color32 = Color32::from_rgba_premultiplied(14, 15, 18, 190);

pub const WHOLE_TEXTURE: egui::Rect = egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));

/// As `0xRRGGBB`.
pub fn packed(color: Color32) -> u32 {
    u32::from_be_bytes([0, color.r(), color.g(), color.b()])
}

pub fn unpacked(color: u32) -> Color32 {
    let [_, red, green, blue] = color.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub fn apply(egui: &egui::Context) {
    let mut fonts = egui::FontDefinitions::default();
    egui_phosphor::add_to_fonts(&mut fonts, egui_phosphor::Variant::Regular);
    egui.set_fonts(fonts);

    let mut visuals = Visuals::dark();
    visuals.panel_fill = PANEL;
    visuals.window_fill = PANEL;
    visuals.extreme_bg_color = FIELD;
    visuals.error_fg_color = ERROR;
    visuals.selection.bg_fill = Color32::from_rgb(52, 98, 160);
    visuals.selection.stroke.color = Color32::WHITE;
    // Blurred shadows and blinking are costly for a processor, and for a remote desktop.
    visuals.window_shadow = Shadow::NONE;
    visuals.popup_shadow = Shadow::NONE;
    visuals.text_cursor.blink = false;
    visuals.window_stroke = Stroke::new(1.0, Color32::from_rgb(84, 90, 104));
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = Color32::from_rgb(60, 65, 76);
    for (widget, fill, text) in [
        (&mut widgets.noninteractive, PANEL, 196),
        (&mut widgets.inactive, BUTTON, 220),
        (&mut widgets.hovered, Color32::from_rgb(74, 81, 95), 245),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.corner_radius = CornerRadius::same(3);
        widget.fg_stroke.color = Color32::from_gray(text);
    }
    visuals.widgets.inactive.bg_fill = Color32::from_rgb(78, 85, 100); // so that an empty checkbox shows
    egui.options_mut(|options| {
        options.quit_shortcuts.clear(); // the table of actions has its own
        // What was typed is then committed before a click can change the selection.
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses;
    });
    egui.set_theme(Theme::Dark);
    egui.style_mut_of(Theme::Dark, |style| {
        style.visuals = visuals;
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.interaction.tooltip_delay = 0.35;
        style.spacing.item_spacing = egui::vec2(6.0, 4.0);
    });
}

/// Sinks the number fields that follow in `ui`, which egui would raise as it does buttons.
pub fn sink_fields(ui: &mut egui::Ui) {
    ui.visuals_mut().widgets.inactive.weak_bg_fill = FIELD;
}

/// `12,345`.
pub fn grouped(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// With at most `decimals` decimals, and none that are not needed.
pub fn short(number: f64, decimals: i32) -> String {
    let scale = 10_f64.powi(decimals);
    ((number * scale).round() / scale + 0.0).to_string()
}
