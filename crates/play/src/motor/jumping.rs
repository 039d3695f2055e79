//! When a character jumps, and how high.

use softbox_scene::Character;

use super::DT;
use crate::STEPS_PER_SECOND;

/// The least share of its speed that a jump keeps when the key is let go, so that it does not seem to hit a ceiling.
const MIN_KEPT_SPEED: f32 = 0.4;

#[derive(Default)]
pub struct Jumping {
    was_held: bool,
    /// The present press has had its jump.
    is_spent: bool,
    /// A script has asked for a whole jump.
    is_asked: bool,
    /// In steps: how much longer a press waits for the ground, and how much longer the ground counts as there.
    buffer: u32,
    grace: u32,
    air_jumps_made: f64,
    /// The upward speed that a jump began with, while letting go of the key can still shorten it.
    take_off: Option<f32>,
    /// What is in the buffer came from a script.
    is_whole: bool,
}

/// This step, and those that follow within some seconds.
fn steps_within(seconds: f64) -> u32 {
    (seconds * STEPS_PER_SECOND).round() as u32 + 1
}

impl Jumping {
    pub fn ask(&mut self) {
        self.is_asked = true;
    }

    pub fn is_idle(&self) -> bool {
        !self.is_asked && !self.was_held && self.buffer == 0
    }

    /// It has solid footing in this step.
    pub fn stand(&mut self, rules: &Character) {
        self.grace = steps_within(rules.coyote_time);
        self.air_jumps_made = 0.0;
    }

    /// It has been thrown, which is no jump to shorten and no edge to jump from.
    pub fn leave_ground(&mut self) {
        self.grace = 0;
        self.take_off = None;
    }

    /// Takes a step in which the key is as given. Returns the upward speed, if a jump begins.
    pub fn start(&mut self, rules: &Character, is_held: bool) -> Option<f32> {
        let is_pressed = self.is_asked || (is_held && !self.was_held);
        self.was_held = is_held;
        self.is_spent &= is_held;
        if is_pressed {
            self.buffer = steps_within(rules.jump_buffer);
            self.is_whole = std::mem::take(&mut self.is_asked);
        }
        let is_wanted = self.buffer > 0 || (is_held && !self.is_spent);
        let has_ground = self.grace > 0;
        self.buffer = self.buffer.saturating_sub(1);
        self.grace = self.grace.saturating_sub(1);
        if !has_ground && is_pressed && self.air_jumps_made < rules.air_jumps {
            self.air_jumps_made += 1.0;
        } else if !has_ground || !is_wanted {
            return None;
        }
        self.is_spent = is_held;
        self.buffer = 0;
        self.grace = 0;
        let gravity = rules.gravity as f32;
        let speed = (2.0 * gravity * rules.jump as f32).sqrt();
        self.take_off = (!self.is_whole).then_some(speed);
        // Half a step's gravity makes up for stepping the arc.
        Some(speed + gravity * DT / 2.0)
    }

    /// What is left of an upward speed, which is less if the key has just been let go.
    pub fn shorten(&mut self, rules: &Character, speed: f32) -> f32 {
        let (Some(take_off), Some(hop)) = (self.take_off.take_if(|_| !self.was_held), rules.short_hop) else {
            return speed;
        };
        let gravity = rules.gravity as f32;
        let half_step = gravity * DT / 2.0;
        let risen = (take_off * take_off - (speed - half_step).powi(2)) / (2.0 * gravity);
        let enough = (2.0 * gravity * (hop as f32 - risen).max(0.0)).sqrt() + half_step;
        speed.min(enough.max(speed * MIN_KEPT_SPEED))
    }
}
