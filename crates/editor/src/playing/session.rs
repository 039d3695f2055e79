//! A person at the controls: keys and the mouse go in, and what they need to read is drawn over the view.

use std::time::Duration;

use bevy_ecs::world::World;
use egui::{Align2, Color32, Event, FontId, Key, Painter, Rect, vec2};
use foldhash::HashSet;
use glam::DVec2;
use softbox_assets::entities::written_owner;
use softbox_formats::input::{Control, InputFile};
use softbox_play::{Controls, Game, Play, Recorder, Start};

use crate::{
    context::walk::Walk,
    settings::Settings,
    theme,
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
    fn controls(&mut self, game: Game, settings: &Settings) -> Controls {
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

/// How many kinds of item are listed.
const MAX_ITEMS_SHOWN: usize = 12;

/// What is drawn over the view, as the last step left it.
struct Overlay {
    has_crosshair: bool,
    can_use: bool,
    has_ended: bool,
    message: Option<String>,
    status: String,
    /// A line for each.
    items: String,
}

impl Overlay {
    fn of(game: Game) -> Self {
        let item =
            |(name, &count): (&String, &u64)| if count == 1 { name.clone() } else { format!("{name} × {count}") };
        let items: Vec<_> = game.inventory.iter().take(MAX_ITEMS_SHOWN).map(item).collect();
        Self {
            has_crosshair: game.is_first_person(),
            can_use: game.usable.is_some(),
            has_ended: game.ending.is_some(),
            message: game.message().map(String::from),
            status: game.status.into(),
            items: items.join("\n"),
        }
    }
}

pub struct PlaySession {
    pub play: Play,
    pub has_mouse: bool,
    pub is_paused: bool,
    pub walk: Walk,
    input_state: InputState,
    recorder: Recorder,
    overlay: Overlay,
    /// egui's time at the last frame in which the game ran.
    last_frame: Option<f64>,
}

impl PlaySession {
    pub fn new(world: &mut World, start: Start) -> Self {
        let play = Play::new(world, start);
        let game = Game::of(world);
        let is_player_added = written_owner(world, game.player).is_none();
        let mut recorder = Recorder::new((is_player_added || start.is_forced()).then(|| game.home()));
        recorder.0.overrides_player = start.is_forced();
        Self {
            play,
            has_mouse: true,
            is_paused: false,
            walk: Walk::default(),
            input_state: InputState::default(),
            recorder,
            overlay: Overlay::of(game),
            last_frame: None,
        }
    }

    pub fn recording(&self) -> &InputFile {
        &self.recorder.0
    }

    /// How far the head has turned since the last step.
    pub fn turned(&self) -> DVec2 {
        self.input_state.turned
    }

    /// Takes the frame's input, and the steps that are due.
    pub fn update(&mut self, egui: &egui::Context, world: &mut World, settings: &Settings) {
        egui.input(|input| input.events.iter().for_each(|event| self.take(event, settings)));
        if !self.has_mouse {
            self.input_state = InputState::default();
        }
        if self.is_paused {
            self.last_frame = None;
            return self.play.hold_still(world);
        }
        let now = egui.input(|input| input.time);
        let elapsed = Duration::from_secs_f64((now - self.last_frame.replace(now).unwrap_or(now)).max(0.0));
        self.play.advance(world, elapsed, |game| {
            self.walk.follow(game);
            self.recorder.add(game.steps, self.input_state.controls(game, settings))
        });
        self.overlay = Overlay::of(Game::of(world));
        egui.request_repaint();
    }

    pub fn step_once(&mut self, world: &mut World, settings: &Settings) {
        let game = Game::of(world);
        self.walk.follow(game);
        let controls = self.recorder.add(game.steps, self.input_state.controls(game, settings));
        self.play.step(world, controls);
        self.overlay = Overlay::of(Game::of(world));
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
        let overlay = &self.overlay;
        let large = |text: &str, size: f32| {
            painter.layout(text.into(), FontId::proportional(size), Color32::WHITE, rect.width() * 0.8)
        };
        let color = if overlay.can_use { theme::HOT } else { Color32::WHITE };
        if overlay.has_crosshair {
            painter.circle(rect.center(), 2.5, color, (1.0, theme::SHADE));
        }
        if overlay.can_use && !overlay.has_ended {
            let text = format!("{}: use", settings.play.key(Control::Use));
            badge(painter, rect.center() + vec2(0.0, 18.0), Align2::CENTER_TOP, &text);
        }
        if let Some(message) = &overlay.message {
            let (height, size) = if overlay.has_ended { (0.35, 32.0) } else { (0.75, 20.0) };
            on_dark_ground(painter, rect.lerp_inside(vec2(0.5, height)), Align2::CENTER_CENTER, large(message, size));
        }
        if !overlay.status.is_empty() {
            on_dark_ground(painter, rect.min + vec2(10.0, 10.0), Align2::LEFT_TOP, large(&overlay.status, 18.0));
        }
        if !overlay.items.is_empty() {
            on_dark_ground(
                painter,
                rect.right_top() + vec2(-10.0, 10.0),
                Align2::RIGHT_TOP,
                large(&overlay.items, 18.0),
            );
        }
    }

    /// How long the round has taken, and how far the player has walked.
    pub fn paint_timer(&self, painter: &Painter, rect: Rect) {
        badge(painter, rect.right_bottom() - vec2(10.0, 10.0), Align2::RIGHT_BOTTOM, &self.walk.summary());
    }

    pub fn hint(settings: &Settings) -> String {
        let [forward, back, left, right, jump, sprint, crouch, using] =
            Control::ALL.map(|control| settings.play.key(control).to_string().replace("ShiftLeft", "Shift"));
        format!(
            "{forward}{left}{back}{right}: walk    {jump}: jump    {sprint}: sprint    {crouch}: crouch    {using}: use"
        )
    }
}
