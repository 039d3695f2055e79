//! Gives up pixels while the view moves on a slow machine, and refines the picture once it rests.

use std::time::Duration;

/// In seconds. A pointer that moves slowly leaves gaps shorter than this between its events.
const REST: f64 = 0.1;
const MAX_DIVISOR: u32 = 4;
/// One slow frame may only have been drawing shadows.
const SLOW_FRAMES_IN_A_ROW: u32 = 3;

#[derive(Default)]
pub struct Pacing {
    /// The resolution divisor, less one.
    extra: u32,
    slow_frames: u32,
    /// The views' changes, and egui's time when they last grew.
    changes: u64,
    last_change: f64,
}

impl Pacing {
    pub fn resolution_divisor(&self) -> u32 {
        self.extra + 1
    }

    /// How long it is until the views count as resting. `now` is egui's time.
    pub fn time_to_rest(&self, now: f64) -> Duration {
        Duration::from_secs_f64((self.last_change + REST - now).max(0.0))
    }

    /// Takes the views' count of changes, and returns whether it has grown.
    pub fn note_changes(&mut self, changes: u64, now: f64) -> bool {
        let has_changed = std::mem::replace(&mut self.changes, changes) != changes;
        if has_changed {
            self.last_change = now;
        }
        has_changed
    }

    /// `took` is how long a changed picture took to draw.
    pub fn follow(&mut self, took: Duration, slowest: Duration) {
        self.slow_frames = if took > slowest { self.slow_frames + 1 } else { 0 };
        let finer = took.mul_f64((f64::from(self.extra + 1) / f64::from(self.extra.max(1))).powi(2));
        if self.slow_frames == SLOW_FRAMES_IN_A_ROW {
            self.extra = (self.extra + 1).min(MAX_DIVISOR - 1);
            self.slow_frames = 0;
        } else if finer < slowest.mul_f64(0.7) {
            self.extra = self.extra.saturating_sub(1);
        }
    }
}
