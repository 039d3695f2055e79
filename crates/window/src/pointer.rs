//! Turns whatever the platform reports into pointer motion that can be trusted.
//!
//! Raw deltas are used only while the pointer is locked, and while they look like deltas: VMs and remote desktops pass
//! absolute positions off as deltas. Otherwise motion is the cursor's own, so it works where nothing can be grabbed.

use glam::DVec2;
use winit::{
    dpi::PhysicalPosition,
    window::{CursorGrabMode, Window},
};

/// No hand moves a mouse this far between two reports.
const ABSURD_DELTA: f64 = 600.0;

/// This many absurd reports in a row, none of them negative, are positions.
const MAX_ABSURD_REPORTS: u32 = 4;

/// Works out the motion, in pixels.
#[derive(Default)]
struct Motion {
    cursor: Option<DVec2>,
    is_locked: bool,
    /// Since the last report that was certainly a delta.
    absurd_reports: u32,
    /// After a warp, a step longer than this is the warp, or a remote desktop undoing it.
    longest_step: Option<f64>,
    /// Where the cursor was last put back. Its arrival there is not motion.
    put_back: Option<DVec2>,
}

impl Motion {
    fn cursor_moved(&mut self, to: DVec2) -> Option<DVec2> {
        let step = to - self.cursor.replace(to)?;
        let is_put_back = self.put_back.take_if(|place| place.distance(to) < 1.0).is_some();
        (!self.is_locked && !is_put_back && self.longest_step.is_none_or(|longest| step.length() < longest))
            .then_some(step)
    }

    fn raw(&mut self, delta: DVec2) -> Option<DVec2> {
        let is_absurd = delta.length() > ABSURD_DELTA;
        if delta.min_element() < 0.0 {
            // No position is negative.
            self.absurd_reports = 0;
        } else if is_absurd {
            self.absurd_reports = self.absurd_reports.saturating_add(1);
        } else if self.trusts_raw() {
            self.absurd_reports = 0;
        }
        (self.is_locked && self.trusts_raw() && !is_absurd).then_some(delta)
    }

    fn trusts_raw(&self) -> bool {
        self.absurd_reports < MAX_ABSURD_REPORTS
    }
}

#[derive(Default)]
pub struct Pointer {
    motion: Motion,
    /// While it is held, where it will be put back.
    held_at: Option<DVec2>,
}

impl Pointer {
    pub fn cursor_moved(&mut self, window: &Window, size: DVec2, to: DVec2) -> Option<DVec2> {
        let step = self.motion.cursor_moved(to);
        let is_near_edge = ((to - size / 2.0).abs() / size).max_element() > 0.45;
        if self.held_at.is_some()
            && !self.motion.is_locked
            && is_near_edge
            && step.is_some()
            && warp(window, size / 2.0)
        {
            self.motion.longest_step = Some(size.min_element() * 0.3);
        }
        step
    }

    pub fn cursor_left(&mut self) {
        self.motion.cursor = None;
    }

    pub fn raw_motion(&mut self, window: &Window, delta: DVec2) -> Option<DVec2> {
        let was_trusted = self.motion.trusts_raw();
        let step = self.motion.raw(delta);
        if self.held_at.is_some() && self.motion.trusts_raw() != was_trusted {
            self.grab(window);
        }
        step
    }

    pub fn hold(&mut self, window: &Window, is_held: bool) {
        if is_held && self.held_at.is_none() {
            self.held_at = Some(self.motion.cursor.unwrap_or_default());
            self.grab(window);
        } else if let Some(place) = self.held_at.take_if(|_| !is_held) {
            if !self.motion.is_locked && warp(window, place) {
                self.motion.put_back = Some(place);
            }
            let _ = window.set_cursor_grab(CursorGrabMode::None);
            (self.motion.is_locked, self.motion.longest_step) = (false, None);
        }
    }

    /// A platform may refuse either kind of grab, and looking around works without them.
    fn grab(&mut self, window: &Window) {
        self.motion.is_locked = self.motion.trusts_raw() && window.set_cursor_grab(CursorGrabMode::Locked).is_ok();
        if !self.motion.is_locked {
            let _ = window.set_cursor_grab(CursorGrabMode::None).and(window.set_cursor_grab(CursorGrabMode::Confined));
        }
    }
}

fn warp(window: &Window, to: DVec2) -> bool {
    window.set_cursor_position(PhysicalPosition::new(to.x, to.y)).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_large_delta_is_dropped_and_the_next_is_used() {
        let mut motion = Motion { is_locked: true, ..Motion::default() };
        for _ in 0..10 {
            assert_eq!(motion.raw(DVec2::new(900.0, 40.0)), None);
            assert_eq!(motion.raw(DVec2::new(3.0, 2.0)), Some(DVec2::new(3.0, 2.0)));
        }
    }

    #[test]
    fn positions_passed_off_as_deltas_are_ignored_until_a_real_delta_comes() {
        let mut motion = Motion { is_locked: true, ..Motion::default() };
        for step in 0..MAX_ABSURD_REPORTS {
            assert_eq!(motion.raw(DVec2::new(39128.0 + f64::from(step), 25325.0)), None);
        }
        assert_eq!(motion.raw(DVec2::new(200.0, 100.0)), None, "a position near the corner");
        assert_eq!(motion.raw(DVec2::new(3.0, -2.0)), Some(DVec2::new(3.0, -2.0)));
    }

    #[test]
    fn without_a_lock_motion_is_the_cursors() {
        let mut motion = Motion::default();
        assert_eq!(motion.raw(DVec2::X), None);
        assert_eq!(motion.cursor_moved(DVec2::splat(100.0)), None);
        assert_eq!(motion.cursor_moved(DVec2::new(104.0, 97.0)), Some(DVec2::new(4.0, -3.0)));
    }

    #[test]
    fn being_put_back_is_not_motion_even_after_other_moves() {
        let mut motion = Motion { cursor: Some(DVec2::X * 900.0), put_back: Some(DVec2::ZERO), ..Motion::default() };
        let steps = [905.0, 0.0, 2.0].map(|x| motion.cursor_moved(DVec2::X * x));
        assert_eq!(steps, [Some(DVec2::X * 5.0), None, Some(DVec2::X * 2.0)]);
    }

    #[test]
    fn a_warp_and_its_undoing_are_not_motion() {
        let mut motion = Motion { cursor: Some(DVec2::X * 990.0), longest_step: Some(200.0), ..Motion::default() };
        let steps = [500.0, 992.0, 995.0].map(|x| motion.cursor_moved(DVec2::X * x));
        assert_eq!(steps, [None, None, Some(DVec2::X * 3.0)]);
    }
}
