//! Gives up pixels while the view moves on a slow machine, and refines the picture once it rests.

use std::time::Duration;

use super::Activity;

/// In seconds. A pointer that moves slowly leaves gaps shorter than this between its events.
const REST: f64 = 0.1;
/// A hand pauses in the middle of a drag, and a sharp picture that is slow to draw would then hold it up.
const REST_IN_COARSE_DRAG: f64 = 0.4;
/// The share of the slowest frame that a drag leaves for drawing. The edit takes time too.
const DRAWING_SHARE: f64 = 0.4;
const MAX_DIVISOR: u32 = 4;
/// One slow frame may only have been drawing shadows.
const SLOW_FRAMES_IN_A_ROW: u32 = 3;

/// What has become of the sun's shadows since the last picture.
#[derive(Clone, Copy)]
pub enum Shadows {
    /// Most of them, or there are none.
    Kept,
    /// So much has changed that all must be drawn again, which takes about as long as the picture.
    Lost,
}

#[derive(Default)]
pub struct Pacing {
    /// The resolution divisor, less one.
    extra: u32,
    slow_frames: u32,
    /// The least that a picture at full resolution has taken, since the views last changed.
    quickest_at_rest: Option<Duration>,
    is_dragging: bool,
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
        let rest = if self.is_dragging && self.extra > 0 { REST_IN_COARSE_DRAG } else { REST };
        Duration::from_secs_f64((self.last_change + rest - now).max(0.0))
    }

    /// Comes before each frame. If the views were slow even at rest, a drag or a large edit is coarse from its first frame.
    pub fn foresee(&mut self, activity: Activity, shadows: Shadows, slowest: Duration) {
        self.is_dragging = activity == Activity::Dragging;
        let Some(at_rest) = self.quickest_at_rest else { return };
        let expected = match shadows {
            Shadows::Lost => at_rest * 2,
            Shadows::Kept if self.is_dragging => at_rest,
            Shadows::Kept => return,
        };
        if expected > slowest {
            // Views this slow are bound by geometry, whose cost falls about as the divisor grows.
            let divisor = at_rest.div_duration_f64(slowest.mul_f64(DRAWING_SHARE)).ceil() as u32;
            self.extra = self.extra.max(divisor.clamp(2, MAX_DIVISOR) - 1);
        }
    }

    /// `took` is how long a picture at full resolution took to draw again, as it settled.
    pub fn follow_rest(&mut self, took: Duration) {
        self.quickest_at_rest = Some(self.quickest_at_rest.map_or(took, |quickest| quickest.min(took)));
    }

    /// Takes the views' count of changes, and returns whether it has grown.
    pub fn note_changes(&mut self, changes: u64, now: f64) -> bool {
        let has_changed = std::mem::replace(&mut self.changes, changes) != changes;
        if has_changed {
            self.last_change = now;
            self.quickest_at_rest = None;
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
        } else if finer < slowest.mul_f64(if self.is_dragging { DRAWING_SHARE } else { 0.7 }) {
            self.extra = self.extra.saturating_sub(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOWEST: Duration = Duration::from_millis(40);

    fn divisor_after_resting(milliseconds: &[u64], activity: Activity, shadows: Shadows) -> u32 {
        let mut pacing = Pacing::default();
        for &took in milliseconds {
            pacing.follow_rest(Duration::from_millis(took));
        }
        pacing.foresee(activity, shadows, SLOWEST);
        pacing.resolution_divisor()
    }

    #[test]
    fn a_drag_starts_coarse_in_views_that_are_slow_at_rest() {
        assert_eq!(divisor_after_resting(&[45, 55], Activity::Dragging, Shadows::Kept), 3);
        assert_eq!(divisor_after_resting(&[5000], Activity::Dragging, Shadows::Kept), MAX_DIVISOR);
        assert_eq!(divisor_after_resting(&[45, 55], Activity::Idle, Shadows::Kept), 1);
    }

    #[test]
    fn one_slow_pass_does_not_make_a_drag_coarse() {
        assert_eq!(divisor_after_resting(&[200, 10], Activity::Dragging, Shadows::Kept), 1);
    }

    #[test]
    fn lost_shadows_count_as_much_as_the_picture() {
        assert_eq!(divisor_after_resting(&[30], Activity::Dragging, Shadows::Kept), 1);
        assert_eq!(divisor_after_resting(&[30], Activity::Idle, Shadows::Lost), 2);
        assert_eq!(divisor_after_resting(&[15], Activity::Dragging, Shadows::Lost), 1);
    }
}
