//! What stands in a view's corners: its name, its mode, a legend, and the axis widget.

use egui::{Align2, Color32, FontId, Painter, Popup, Pos2, Rect, Sense, Stroke, TextFormat, Ui, text::LayoutJob, vec2};
use glam::DVec3;
use softbox_render::DebugView;

use super::{frozen, rulers::inside_rulers};
use crate::{
    action::Action,
    context::Context,
    theme,
    view::{Direction, MODES, badge, on_dark_ground},
};

/// Says what the colours mean, in the styles that need it and while culling is frozen.
fn paint_legend(context: &Context, painter: &Painter, index: usize) {
    let rect = inside_rulers(context.pane(index));
    let steps = |first: usize| (first..).zip(DebugView::HEAT).map(|(step, color)| (color, step.to_string())).collect();
    let named = |entries: &[(u32, &str)]| entries.iter().map(|&(color, name)| (color, name.to_owned())).collect();
    let style: Option<(&str, Vec<(u32, String)>)> = match context.pane(index).style() {
        DebugView::MipLevel => Some(("Mip level", steps(0))),
        DebugView::Overdraw => Some(("Faces drawn at a pixel", steps(1))),
        DebugView::Depth => Some(("Depth", named(&[(0xffffff, "near"), (0x1e1e1e, "far")]))),
        DebugView::Normals => Some(("Normals", named(&[(0xff8080, "+X"), (0x80ff80, "+Y"), (0x8080ff, "+Z")]))),
        _ => None,
    };
    let culling = context.views.frozen.as_ref().map(|_| {
        (
            "Culling is frozen",
            named(&[(frozen::FRUSTUM, "frustum"), (frozen::KEPT, "kept"), (frozen::DROPPED, "dropped")]),
        )
    });
    for (row, (title, entries)) in style.into_iter().chain(culling).enumerate() {
        let mut job = LayoutJob::default();
        let format = |color| TextFormat::simple(FontId::proportional(13.0), color);
        job.append(title, 0.0, format(Color32::WHITE));
        for (color, name) in entries {
            job.append("■", 10.0, format(theme::unpacked(color)));
            job.append(&name, 3.0, format(Color32::WHITE));
        }
        on_dark_ground(
            painter,
            rect.left_bottom() + vec2(6.0, -6.0 - row as f32 * 26.0),
            Align2::LEFT_BOTTOM,
            painter.layout_job(job),
        );
    }
}

/// The button that names a pane's mode, and the menu that chooses it. Returns where the button is.
fn mode_menu(context: &mut Context, ui: &Ui, index: usize, corner: Pos2) -> Rect {
    let pane = context.pane(index);
    let shown = pane.style();
    let name = MODES.iter().find(|&&(.., style)| style == shown).map_or("", |&(_, label, _)| label);
    let painter = ui.painter_at(pane.rect);
    let text = painter.layout_no_wrap(format!("{name} ⏷"), FontId::proportional(13.0), Color32::WHITE);
    let rect = on_dark_ground(&painter, corner, Align2::LEFT_TOP, text);
    let response = ui.interact(rect.intersect(pane.rect), ui.id().with(("mode", index)), Sense::CLICK);
    let label = format!("Mode of view {}", index + 1);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &label));
    let rim = if response.hovered() { Color32::WHITE } else { ui.visuals().window_stroke.color };
    painter.rect_stroke(rect, 3, Stroke::new(1.0, rim), egui::StrokeKind::Inside);
    Popup::menu(&response).show(|ui| {
        for (key, label, style) in MODES {
            let shortcut = context.settings.shortcut_text(Action::named(key));
            if ui.add(egui::Button::new(label).shortcut_text(shortcut).selected(style == shown)).clicked() {
                context.views.panes[index].set_style(style);
            }
        }
    });
    response.on_hover_text("How this view is drawn");
    rect
}

pub(crate) fn corner_widgets(context: &mut Context, ui: &mut Ui, index: usize) {
    let pane = &context.views.panes[index];
    let rect = inside_rulers(pane);
    let to_camera = pane.view.frame().basis().transpose();
    let mut name = pane
        .through
        .map_or_else(|| pane.navigator.name().into(), |key| format!("Through {}", context.session.document.label(key)));
    if context.hides_fog(index) && !pane.is_drawing() {
        name += "    No fog";
    }
    name.extend(context.views.divisor_note(index, &context.session.document.world).map(|note| format!("    {note}")));
    if context.is_on(Action::Isolate) {
        name += &format!("    Isolated: {} shows the rest", context.settings.shortcut_text(Action::Isolate));
    }
    let painter = ui.painter_at(rect);
    let mode_button = mode_menu(context, ui, index, rect.min + vec2(6.0, 6.0));
    badge(&painter, mode_button.right_top() + vec2(4.0, 0.0), Align2::LEFT_TOP, &name);

    paint_legend(context, &painter, index);

    let middle = rect.right_top() + vec2(-44.0, 44.0);
    let mut ends: Vec<_> =
        (0..6).map(|end| (end / 2, DVec3::AXES[end / 2] * if end % 2 == 0 { 1.0 } else { -1.0 })).collect();
    ends.sort_by(|a, b| (to_camera * a.1).z.total_cmp(&(to_camera * b.1).z));
    for (axis, direction) in ends {
        let seen = (to_camera * direction).as_vec3();
        let color = theme::AXES[axis];
        let is_positive = direction[axis] > 0.0;
        let position = middle + vec2(seen.x, -seen.y) * 28.0;
        let label = format!("Look from {}{}", if is_positive { "+" } else { "-" }, theme::AXIS_NAMES[axis]);
        let response = ui.interact(
            Rect::from_center_size(position, vec2(17.0, 17.0)),
            ui.id().with((index, &label)),
            Sense::CLICK,
        );
        response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &label));
        let rim = Stroke::new(1.5, if response.hovered() { Color32::WHITE } else { color });
        if is_positive {
            painter.line_segment([middle, position], Stroke::new(2.0, color));
            painter.circle(position, 8.0, color, rim);
            painter.text(
                position,
                Align2::CENTER_CENTER,
                theme::AXIS_NAMES[axis],
                FontId::proportional(11.0),
                Color32::BLACK,
            );
        } else {
            painter.circle(position, 6.0, color.gamma_multiply(0.35), rim);
        }
        if response.on_hover_text(label).clicked() {
            // A second click goes back to perspective.
            context.views.active = index;
            let is_there = context.views.active().is_orthographic() && seen.z > 0.999;
            context.views.look((!is_there).then(|| Direction::along(-direction)));
        }
    }
}
