//! Flying, orbiting, panning and zooming, by mouse, keyboard and trackpad.

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Ui, Vec2};
use glam::DVec3;

use crate::{context::Context, theme, view::CameraMove};

/// How many points of a trackpad's scrolling count as one notch of a wheel.
const POINTS_PER_NOTCH: f32 = 40.0;

pub(crate) fn steer(context: &mut Context, ui: &Ui, is_pointed_at: bool) {
    if context.status.is_in_dialog {
        context.views.steering.mode = None;
    }
    for event in ui.input(|input| input.events.clone()) {
        context.watch_for_right_click(&event, is_pointed_at);
        let steering = &mut context.views.steering;
        match (event, steering.mode) {
            (Event::WindowFocused(false), _) => steering.stop(),
            (
                Event::Key { key: Key::Escape, pressed: true, .. } | Event::PointerButton { pressed: false, .. },
                Some((_, None)),
            ) => steering.mode = None,
            (Event::Key { key, physical_key, pressed, modifiers, .. }, _) => match pressed && !modifiers.command {
                true => drop(steering.held.insert(physical_key.unwrap_or(key))),
                false => drop(steering.held.remove(&physical_key.unwrap_or(key))),
            },
            (Event::PointerButton { button, pressed: false, .. }, Some((_, ends))) if ends == Some(button) => {
                steering.mode = None
            }
            (Event::PointerButton { pos, button, pressed: true, modifiers }, None) if is_pointed_at => {
                context.views.steering.mode =
                    mode_for(context, pos, button, modifiers).map(|mode| (mode, Some(button)));
            }
            (Event::MouseMoved(delta), Some((mode, _))) => follow(context, mode, delta),
            (Event::MouseWheel { unit, delta, .. }, Some((CameraMove::Look, _))) => {
                let notches = (delta.x + delta.y) / if unit == MouseWheelUnit::Point { POINTS_PER_NOTCH } else { 1.0 };
                steering.speed =
                    (steering.speed * context.settings.steering.wheel_speed.0.powf(notches.into())).clamp(1e-4, 1e8);
            }
            (Event::MouseWheel { unit, delta, modifiers, .. }, None) if is_pointed_at => {
                scroll(context, unit, delta, modifiers)
            }
            (Event::Zoom(factor), None) if is_pointed_at => zoom(context, f64::from(factor).recip()),
            _ => {}
        }
    }
    fly(context, ui);
}

fn mode_for(
    context: &mut Context,
    position: egui::Pos2,
    button: PointerButton,
    modifiers: Modifiers,
) -> Option<CameraMove> {
    let is_flat = context.views.active().is_orthographic();
    match button {
        _ if context.is_dragging() => None,
        PointerButton::Secondary if !is_flat => Some(CameraMove::Look),
        PointerButton::Primary if !modifiers.alt => None,
        _ if modifiers.shift || is_flat && button != PointerButton::Primary => {
            let point = context.point_under(position);
            Some(CameraMove::Pan(context.views.active().point_size_at(point)))
        }
        _ => {
            let in_view = |&pivot: &DVec3| {
                context.views.active().to_window(pivot).is_some_and(|at| context.views.active().rect.contains(at))
            };
            let selected = context
                .session
                .selection()
                .active()
                .map(|key| context.session.world_matrix(Some(key)).translation)
                .filter(in_view);
            Some(CameraMove::Orbit(
                selected.unwrap_or_else(|| context.point_under(context.views.active().rect.center())),
            ))
        }
    }
}

fn follow(context: &mut Context, mode: CameraMove, delta: Vec2) {
    context.views.stop_looking_through();
    let settings = &context.settings.steering;
    let navigator = &mut context.views.panes[context.views.active].navigator;
    let (right, down) = (f64::from(delta.x), f64::from(delta.y));
    let tilt = if settings.invert_y { -down } else { down };
    match mode {
        CameraMove::Look => navigator.turn(right * settings.look.0, tilt * settings.look.0),
        CameraMove::Orbit(centre) => navigator.orbit(centre, right * settings.orbit.0, tilt * settings.orbit.0),
        CameraMove::Pan(scale) => navigator.eye += (navigator.frame().v * down - navigator.frame().u * right) * scale,
    }
}

/// A wheel zooms and two fingers pan. Ctrl makes either zoom, Shift pan, and Alt orbit.
fn scroll(context: &mut Context, unit: MouseWheelUnit, delta: Vec2, modifiers: Modifiers) {
    let is_trackpad = unit == MouseWheelUnit::Point;
    let points = if is_trackpad { delta } else { delta * POINTS_PER_NOTCH };
    let pivot = context.views.active().navigator.pivot();
    if modifiers.alt {
        follow(context, CameraMove::Orbit(pivot), points);
    } else if !modifiers.command && (is_trackpad || modifiers.shift || delta.y == 0.0) {
        follow(context, CameraMove::Pan(context.views.active().point_size_at(pivot)), points);
    } else {
        zoom(context, (1.0 - context.settings.steering.zoom.0.min(0.9)).powf((points.y / POINTS_PER_NOTCH).into()));
    }
}

/// Toward what is under the pointer.
fn zoom(context: &mut Context, factor: f64) {
    context.views.stop_looking_through();
    let point = context.point_under(context.egui.pointer_hover_pos().unwrap_or(context.views.active().rect.center()));
    let least_reach = context.views.steering.speed * 0.2;
    let navigator = &mut context.views.panes[context.views.active].navigator;
    if navigator.is_orthographic {
        return navigator.zoom(point, factor);
    }
    // A least reach carries the camera through a wall, instead of ever more slowly up to it.
    let point = navigator.eye + (point - navigator.eye).clamp_length_min(least_reach);
    navigator.distance = (navigator.eye - point).dot(navigator.frame().n).max(1e-4);
    navigator.zoom(point, factor);
}

fn fly(context: &mut Context, ui: &Ui) {
    let keys = &context.settings.fly;
    let held = &context.views.steering.held;
    let along = |[more, less]: [Key; 2]| f64::from(i8::from(held.contains(&more)) - i8::from(held.contains(&less)));
    let wanted = DVec3::from(
        [[keys.right.key, keys.left.key], [keys.up.key, keys.down.key], [keys.back.key, keys.forward.key]].map(along),
    );
    let is_moving = context.views.is_looking() && wanted != DVec3::ZERO;
    let was_moving = std::mem::replace(&mut context.views.steering.was_moving, is_moving);
    if context.views.is_looking() {
        ui.ctx().set_cursor_icon(egui::CursorIcon::None);
    }
    if is_moving {
        context.views.stop_looking_through();
        // The time since the last frame means nothing if the window was asleep.
        let (seconds, is_fast) =
            ui.input(|input| (if was_moving { input.unstable_dt.min(0.5) } else { 0.0 }, input.modifiers.shift));
        let speed = fly_speed(context) * if is_fast { context.settings.steering.fast.0 } else { 1.0 };
        let navigator = &mut context.views.panes[context.views.active].navigator;
        let direction = navigator.frame().basis() * wanted.with_y(0.0) + DVec3::Y * wanted.y;
        navigator.eye += direction.normalize_or_zero() * speed * f64::from(seconds);
        navigator.is_orthographic = false;
        ui.ctx().request_repaint();
    }
}

fn fly_speed(context: &Context) -> f64 {
    context.views.steering.speed * context.settings.steering.speed.0
}

/// What the status line says while the camera flies.
pub(crate) fn flying_hint(context: &Context) -> Option<String> {
    let Some((CameraMove::Look, button)) = context.views.steering.mode else { return None };
    let fly = &context.settings.fly;
    Some(format!(
        "Flying at {} m/s    {} move    {} {} down and up    Shift faster    Wheel speed{}",
        theme::short(fly_speed(context), 2),
        fly.level_keys(),
        fly.down,
        fly.up,
        if button.is_none() { "    Escape stops" } else { "" }
    ))
}
