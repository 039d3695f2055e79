//! A person at the controls: keys and the mouse go in, and what they need to read is drawn over the view.

use std::time::Duration;

use egui::{Align2, Color32, Event, FontId, Key, Painter, Rect, vec2};
use foldhash::HashSet;
use glam::DVec2;
use softbox_document::Document;
use softbox_formats::input::{Control, InputFile};
use softbox_play::{Controls, Game, Play, Recorder, Start};

use crate::{
    Settings, theme,
    view::{badge, on_dark_ground},
};

/// What has been done since the last step.
#[derive(Default)]
struct InputState {
    /// By their place on the keyboard. A tap that is over before the next step still counts for it.
    held: HashSet<Key>,
    tapped: HashSet<Key>,
    /// Yaw and pitch, in degrees.
    turned: DVec2,
}

impl InputState {
    fn controls(&mut self, game: &Game, settings: &Settings) -> Controls {
        let tapped = std::mem::take(&mut self.tapped);
        let is_down = |key: Key| self.held.contains(&key) || tapped.contains(&key);
        let mut controls = Controls::holding(|control| is_down(settings.play.key(control).key));
        let turned = std::mem::take(&mut self.turned);
        if turned != DVec2::ZERO || game.steps == 0 {
            // Rounded here, so that a recording holds exactly what was played.
            let look = ((game.look() + turned) * 100.0).round() / 100.0;
            (controls.yaw, controls.pitch) = (Some(look.x), Some(look.y.clamp(-90.0, 90.0)));
        }
        controls
    }
}

pub struct PlaySession {
    pub play: Play,
    pub has_mouse: bool,
    pub is_paused: bool,
    input_state: InputState,
    recorder: Recorder,
    /// egui's time at the last frame in which the game ran.
    last_frame: Option<f64>,
}

impl PlaySession {
    pub fn new(document: &mut Document, start: Start) -> Self {
        let play = Play::new(document, start);
        let recorder = Recorder::new(document.owner(play.game().player).is_none().then(|| play.game().home()));
        Self { play, has_mouse: true, is_paused: false, input_state: InputState::default(), recorder, last_frame: None }
    }

    pub fn recording(&self) -> &InputFile {
        &self.recorder.0
    }

    /// How far the head has turned since the last step.
    pub fn turned(&self) -> DVec2 {
        self.input_state.turned
    }

    /// Takes the frame's input, and the steps that are due.
    pub fn update(&mut self, egui: &egui::Context, document: &mut Document, settings: &Settings) {
        egui.input(|input| input.events.iter().for_each(|event| self.take(event, settings)));
        if !self.has_mouse {
            self.input_state = InputState::default();
        }
        if self.is_paused {
            self.last_frame = None;
            return self.play.hold_still(document);
        }
        let now = egui.input(|input| input.time);
        let elapsed = Duration::from_secs_f64((now - self.last_frame.replace(now).unwrap_or(now)).max(0.0));
        self.play.advance(document, elapsed, |game| {
            self.recorder.add(game.steps, self.input_state.controls(game, settings))
        });
        egui.request_repaint();
    }

    pub fn step_once(&mut self, document: &mut Document, settings: &Settings) {
        let controls = self.recorder.add(self.play.game().steps, self.input_state.controls(self.play.game(), settings));
        self.play.step(document, controls);
    }

    fn take(&mut self, event: &Event, settings: &Settings) {
        match *event {
            // A window that has only just opened may not have been given the focus yet.
            Event::WindowFocused(false) => self.has_mouse &= self.last_frame.is_none(),
            Event::Key { key: Key::Escape, pressed: true, .. } => self.has_mouse = false,
            Event::Key { key, physical_key, pressed: true, .. } => {
                self.input_state.held.insert(physical_key.unwrap_or(key));
                self.input_state.tapped.insert(physical_key.unwrap_or(key));
            }
            Event::Key { key, physical_key, .. } => _ = self.input_state.held.remove(&physical_key.unwrap_or(key)),
            Event::MouseMoved(delta) => {
                let down = if settings.steering.invert_y { -delta.y } else { delta.y };
                self.input_state.turned -= DVec2::new(delta.x.into(), down.into()) * settings.steering.look.0;
            }
            _ => {}
        }
    }

    /// The crosshair, the inventory, and what the game has to say.
    pub fn paint(&self, painter: &Painter, rect: Rect, settings: &Settings) {
        let game = self.play.game();
        let large = |text: &str, size: f32| {
            painter.layout(text.into(), FontId::proportional(size), Color32::WHITE, rect.width() * 0.8)
        };
        let color = if game.usable.is_some() { theme::HOT } else { Color32::WHITE };
        painter.circle(rect.center(), 2.5, color, (1.0, theme::SHADE));
        if game.usable.is_some() && game.ending.is_none() {
            let text = format!("{}: use", settings.play.key(Control::Use));
            badge(painter, rect.center() + vec2(0.0, 18.0), Align2::CENTER_TOP, &text);
        }
        if let Some(message) = game.message() {
            let (height, size) = if game.ending.is_some() { (0.35, 32.0) } else { (0.75, 20.0) };
            on_dark_ground(painter, rect.lerp_inside(vec2(0.5, height)), Align2::CENTER_CENTER, large(message, size));
        }
        if !game.status.is_empty() {
            on_dark_ground(painter, rect.min + vec2(10.0, 10.0), Align2::LEFT_TOP, large(&game.status, 18.0));
        }
        let item =
            |(name, &count): (&String, &u64)| if count == 1 { name.clone() } else { format!("{name} × {count}") };
        let items: Vec<_> = game.inventory.iter().take(12).map(item).collect();
        if !items.is_empty() {
            on_dark_ground(
                painter,
                rect.right_top() + vec2(-10.0, 10.0),
                Align2::RIGHT_TOP,
                large(&items.join("\n"), 18.0),
            );
        }
    }

    pub fn hint(settings: &Settings) -> String {
        let [forward, back, left, right, jump, sprint, crouch, using] =
            Control::ALL.map(|control| settings.play.key(control).to_string().replace("ShiftLeft", "Shift"));
        format!(
            "{forward}{left}{back}{right}: walk    {jump}: jump    {sprint}: sprint    {crouch}: crouch    {using}: use"
        )
    }
}
