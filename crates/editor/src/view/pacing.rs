//! Gives up pixels while the view moves on a slow machine, and refines the picture once it rests.

use std::time::Duration;

use softbox_scene::Viewport;

use crate::Editor;

/// In seconds. A pointer that moves slowly leaves gaps shorter than this between its events.
const REST: f64 = 0.1;
const MAX_DIVISOR: u32 = 4;
/// One slow frame may only have been drawing shadows.
const SLOW_FRAMES_IN_A_ROW: u32 = 3;

#[derive(Default)]
pub struct Pacing {
    /// The coarseness, less one.
    extra: u32,
    slow_frames: u32,
    /// The views' changes, and egui's time when they last grew.
    changes: u64,
    last_change: f64,
}

impl Pacing {
    /// `took` is how long a changed picture took to draw.
    fn follow(&mut self, took: Duration, slowest: Duration) {
        self.slow_frames = if took > slowest { self.slow_frames + 1 } else { 0 };
        let finer = took.mul_f64((f64::from(self.extra + 1) / f64::from(self.extra.max(1))).powi(2));
        if self.slow_frames == SLOW_FRAMES_IN_A_ROW {
            (self.extra, self.slow_frames) = ((self.extra + 1).min(MAX_DIVISOR - 1), 0);
        } else if finer < slowest.mul_f64(0.7) {
            self.extra = self.extra.saturating_sub(1);
        }
    }
}

impl Editor {
    /// A viewport's coarseness, its samples, and whether it may settle. A timed flight draws every pixel once.
    pub(super) fn pace(&self) -> (u32, u32, bool) {
        let (pacing, is_timed) = (&self.views.pacing, self.flight.is_some());
        let is_at_rest =
            self.running_session().is_none() && self.egui.input(|input| input.time) - pacing.last_change >= REST;
        (if is_timed { 1 } else { pacing.extra + 1 }, self.settings.view.samples.get().into(), is_at_rest && !is_timed)
    }

    pub(super) fn divisor_note(&self, index: usize) -> Option<String> {
        let resolution_divisor = self.views.viewport(index, &self.session.document.world).map(Viewport::shown_divisor);
        resolution_divisor
            .filter(|&resolution_divisor| resolution_divisor > 1)
            .map(|resolution_divisor| format!("1/{resolution_divisor} resolution while moving"))
    }

    /// After a frame is drawn. Returns whether a picture has changed.
    pub(crate) fn follow_pace(&mut self) -> bool {
        let (world, now) = (&self.session.document.world, self.egui.input(|input| input.time));
        let viewports: Vec<_> = (0..4).filter_map(|index| self.views.viewport(index, world)).collect();
        let (pacing, changes) = (&mut self.views.pacing, viewports.iter().map(|viewport| viewport.changes()).sum());
        let has_changed = std::mem::replace(&mut pacing.changes, changes) != changes;
        if has_changed {
            pacing.last_change = now;
            pacing.follow(
                world.resource::<softbox_scene::Timings>().render,
                Duration::from_secs_f64(self.settings.view.slowest_frame.0 / 1000.0),
            );
        }
        if viewports.iter().any(|viewport| viewport.is_settling(world.resource())) {
            self.egui.request_repaint_after(Duration::from_secs_f64((pacing.last_change + REST - now).max(0.0)));
        }
        has_changed
    }
}
