//! What the camera is being made to do.

use egui::{Key, PointerButton};
use foldhash::HashSet;
use glam::DVec3;

#[derive(Clone, Copy)]
pub enum CameraMove {
    Look,
    Orbit(DVec3),
    /// With the distance that each point of the pointer's movement covers.
    Pan(f64),
}

pub struct Steering {
    /// With the button that ends it. Flying that was switched on by a key has none.
    pub mode: Option<(CameraMove, Option<PointerButton>)>,
    /// By their place on the keyboard.
    pub held: HashSet<Key>,
    /// In metres a second, before the setting.
    pub speed: f64,
    pub was_moving: bool,
}

impl Default for Steering {
    fn default() -> Self {
        Self { mode: None, held: HashSet::default(), speed: 1.0, was_moving: false }
    }
}

impl Steering {
    pub fn stop(&mut self) {
        self.mode = None;
        self.held = HashSet::default();
    }

    pub fn set_scene_size(&mut self, radius: f64) {
        self.speed = radius / 3.0;
    }
}
