//! Flying, orbiting, panning and zooming, by mouse, keyboard and trackpad.

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Ui, Vec2};
use foldhash::HashSet;
use glam::DVec3;

use super::{Editor, Views};
use crate::{Action, theme};

/// How many points of a trackpad's scrolling count as one notch of a wheel.
const POINTS_PER_NOTCH: f32 = 40.0;

#[derive(Clone, Copy)]
enum Mode {
    Look,
    Orbit(DVec3),
    /// With the distance that each point of the pointer's movement covers.
    Pan(f64),
}

pub struct Steering {
    /// With the button that ends it. Flying that was switched on by a key has none.
    mode: Option<(Mode, Option<PointerButton>)>,
    /// By their place on the keyboard.
    held: HashSet<Key>,
    /// In metres a second, before the setting.
    speed: f64,
    was_moving: bool,
}

impl Default for Steering {
    fn default() -> Self {
        Self { mode: None, held: HashSet::default(), speed: 1.0, was_moving: false }
    }
}

impl Steering {
    pub fn stop(&mut self) {
        (self.mode, self.held) = (None, HashSet::default());
    }

    pub fn set_scene_size(&mut self, radius: f64) {
        self.speed = radius / 3.0;
    }
}

impl Views {
    pub fn is_looking(&self) -> bool {
        matches!(self.steering.mode, Some((Mode::Look, _))) && self.active().is_shown
    }

    pub(super) fn is_steering(&self) -> bool {
        self.steering.mode.is_some()
    }

    pub fn toggle_flying(&mut self) {
        self.steering.mode = self.steering.mode.xor(Some((Mode::Look, None)));
        self.steering.held.clear();
    }
}

impl Editor {
    pub(super) fn steer(&mut self, ui: &Ui, is_pointed_at: bool) {
        if self.is_in_dialog() {
            self.views.steering.mode = None;
        }
        for event in ui.input(|input| input.events.clone()) {
            let steering = &mut self.views.steering;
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
                    self.views.steering.mode = self.mode_for(pos, button, modifiers).map(|mode| (mode, Some(button)));
                }
                (Event::MouseMoved(delta), Some((mode, _))) => self.follow(mode, delta),
                (Event::MouseWheel { unit, delta, .. }, Some((Mode::Look, _))) => {
                    let notches =
                        (delta.x + delta.y) / if unit == MouseWheelUnit::Point { POINTS_PER_NOTCH } else { 1.0 };
                    steering.speed =
                        (steering.speed * self.settings.steering.wheel_speed.0.powf(notches.into())).clamp(1e-4, 1e8);
                }
                (Event::MouseWheel { unit, delta, modifiers, .. }, None) if is_pointed_at => {
                    self.scroll(unit, delta, modifiers)
                }
                (Event::Zoom(factor), None) if is_pointed_at => self.zoom(f64::from(factor).recip()),
                _ => {}
            }
        }
        self.fly(ui);
    }

    fn mode_for(&mut self, position: egui::Pos2, button: PointerButton, modifiers: Modifiers) -> Option<Mode> {
        let is_flat = self.views.active().is_orthographic();
        match button {
            _ if self.views.is_dragging() => None,
            PointerButton::Secondary if !is_flat => Some(Mode::Look),
            PointerButton::Primary if !modifiers.alt => None,
            _ if modifiers.shift || is_flat && button != PointerButton::Primary => {
                let point = self.point_under(position);
                Some(Mode::Pan(self.views.active().point_size_at(point)))
            }
            _ => {
                let in_view = |&pivot: &DVec3| {
                    self.views.active().to_window(pivot).is_some_and(|at| self.views.active().rect.contains(at))
                };
                let selected = self
                    .session
                    .selection()
                    .active()
                    .map(|key| self.session.world_matrix(Some(key)).translation)
                    .filter(in_view);
                Some(Mode::Orbit(selected.unwrap_or_else(|| self.point_under(self.views.active().rect.center()))))
            }
        }
    }

    fn follow(&mut self, mode: Mode, delta: Vec2) {
        self.views.stop_looking_through();
        let (settings, navigator) = (&self.settings.steering, &mut self.views.view_panes[self.views.active].navigator);
        let (right, down) = (f64::from(delta.x), f64::from(delta.y));
        let tilt = if settings.invert_y { -down } else { down };
        match mode {
            Mode::Look => navigator.turn(right * settings.look.0, tilt * settings.look.0),
            Mode::Orbit(centre) => navigator.orbit(centre, right * settings.orbit.0, tilt * settings.orbit.0),
            Mode::Pan(scale) => navigator.eye += (navigator.frame().v * down - navigator.frame().u * right) * scale,
        }
    }

    /// A wheel zooms and two fingers pan. Ctrl makes either zoom, Shift pan, and Alt orbit.
    fn scroll(&mut self, unit: MouseWheelUnit, delta: Vec2, modifiers: Modifiers) {
        let is_trackpad = unit == MouseWheelUnit::Point;
        let points = if is_trackpad { delta } else { delta * POINTS_PER_NOTCH };
        let pivot = self.views.active().navigator.pivot();
        if modifiers.alt {
            self.follow(Mode::Orbit(pivot), points);
        } else if !modifiers.command && (is_trackpad || modifiers.shift || delta.y == 0.0) {
            self.follow(Mode::Pan(self.views.active().point_size_at(pivot)), points);
        } else {
            self.zoom((1.0 - self.settings.steering.zoom.0.min(0.9)).powf((points.y / POINTS_PER_NOTCH).into()));
        }
    }

    /// Toward what is under the pointer.
    fn zoom(&mut self, factor: f64) {
        self.views.stop_looking_through();
        let point = self.point_under(self.egui.pointer_hover_pos().unwrap_or(self.views.active().rect.center()));
        let (least_reach, navigator) =
            (self.views.steering.speed * 0.2, &mut self.views.view_panes[self.views.active].navigator);
        if navigator.is_orthographic {
            return navigator.zoom(point, factor);
        }
        // A least reach carries the camera through a wall, instead of ever more slowly up to it.
        let point = navigator.eye + (point - navigator.eye).clamp_length_min(least_reach);
        navigator.distance = (navigator.eye - point).dot(navigator.frame().n).max(1e-4);
        navigator.zoom(point, factor);
    }

    fn fly(&mut self, ui: &Ui) {
        let (keys, held) = (&self.settings.fly, &self.views.steering.held);
        let along = |[more, less]: [Key; 2]| f64::from(i8::from(held.contains(&more)) - i8::from(held.contains(&less)));
        let wanted = DVec3::from(
            [[keys.right.key, keys.left.key], [keys.up.key, keys.down.key], [keys.back.key, keys.forward.key]]
                .map(along),
        );
        let is_moving = self.views.is_looking() && wanted != DVec3::ZERO;
        let was_moving = std::mem::replace(&mut self.views.steering.was_moving, is_moving);
        if self.views.is_looking() {
            ui.ctx().set_cursor_icon(egui::CursorIcon::None);
        }
        if is_moving {
            self.views.stop_looking_through();
            // The time since the last frame means nothing if the window was asleep.
            let (seconds, is_fast) =
                ui.input(|input| (if was_moving { input.unstable_dt.min(0.5) } else { 0.0 }, input.modifiers.shift));
            let speed = self.fly_speed() * if is_fast { self.settings.steering.fast.0 } else { 1.0 };
            let navigator = &mut self.views.view_panes[self.views.active].navigator;
            let direction = navigator.frame().basis() * wanted.with_y(0.0) + DVec3::Y * wanted.y;
            navigator.eye += direction.normalize_or_zero() * speed * f64::from(seconds);
            navigator.is_orthographic = false;
            ui.ctx().request_repaint();
        }
    }

    fn fly_speed(&self) -> f64 {
        self.views.steering.speed * self.settings.steering.speed.0
    }

    /// What the status line says when it has no news.
    pub(crate) fn view_hint(&self) -> String {
        let fly = &self.settings.fly;
        let keys = format!("{}{}{}{}", fly.forward, fly.left, fly.back, fly.right);
        let [frame, toggle, help] =
            [Action::Frame, Action::Fly, Action::Keys].map(|action| self.settings.shortcut_text(action));
        match self.views.steering.mode {
            Some((Mode::Look, button)) => format!(
                "Flying at {} m/s    {keys} move    {} {} down and up    Shift faster    Wheel speed{}",
                theme::short(self.fly_speed(), 2),
                fly.down,
                fly.up,
                if button.is_none() { "    Escape stops" } else { "" }
            ),
            _ if let Some(mode) = self.views.mode => self.mode_hint(mode),
            _ if self.views.is_dragging() => "Ctrl turns snapping on or off    Escape cancels".into(),
            _ => format!(
                "Right drag + {keys} or {toggle}: fly    Middle or Alt drag: orbit, with Shift: pan    Wheel: zoom    {frame}: frame    {help}: all keys"
            ),
        }
    }
}
