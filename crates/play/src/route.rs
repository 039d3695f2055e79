//! Where a mover is on its way through its points.

use glam::DVec3;
use softbox_scene::{Mover, Start};

use crate::STEP;

/// In metres. Rounding errors must not make it arrive a step late.
const ARRIVAL_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Default, PartialEq)]
enum Heading {
    #[default]
    Outward,
    Homeward,
}

/// Stop 0 is where the mover starts, and the others are its points.
#[derive(Clone, Copy, Default)]
pub struct RoutePosition {
    /// The stop that it has left, and the metres since then.
    stop: usize,
    along: f64,
    heading: Heading,
    /// Seconds spent at that stop.
    rested: f64,
}

fn place_of(mover: &Mover, stop: usize) -> DVec3 {
    if stop == 0 { DVec3::ZERO } else { mover.points[stop - 1] }
}

impl RoutePosition {
    pub fn is_home(&self) -> bool {
        self.stop == 0 && self.along == 0.0 && self.heading == Heading::Outward
    }

    fn next_stop(&self, mover: &Mover) -> usize {
        let stops = mover.points.len() + 1;
        match self.heading {
            Heading::Outward => (self.stop + 1) % stops,
            Heading::Homeward => (self.stop + stops - 1) % stops,
        }
    }

    /// The ends of the leg that it is on. A script may have taken points away since it set out.
    fn leg(&self, mover: &Mover) -> [DVec3; 2] {
        [self.stop.min(mover.points.len()), self.next_stop(mover)].map(|stop| place_of(mover, stop))
    }

    /// From where the mover starts. At a stop it is exactly that point.
    pub fn offset(&self, mover: &Mover) -> DVec3 {
        let [from, to] = self.leg(mover);
        if self.along == 0.0 { from } else { from.move_towards(to, self.along) }
    }

    /// Goes on for one step. Returns whether it came home.
    pub fn advance(&mut self, mover: &Mover) -> bool {
        let last = mover.points.len();
        self.stop = self.stop.min(last);
        let mut time = STEP;
        let mut came_home = false;
        // A route of no length would go round for ever.
        for _ in 0..(last + 1) * 2 {
            let is_at_an_end = self.along == 0.0 && (self.stop == 0 || (self.stop == last && !mover.circuit));
            if is_at_an_end {
                let rest = (mover.wait - self.rested).clamp(0.0, time);
                self.rested += rest;
                time -= rest;
            }
            if time == 0.0 {
                break;
            }
            let [from, to] = self.leg(mover);
            let left = (from.distance(to) - self.along).max(0.0);
            if time * mover.speed < left - ARRIVAL_TOLERANCE {
                self.along += time * mover.speed;
                break;
            }
            time = (time - left / mover.speed.max(1e-9)).max(0.0);
            self.arrive(mover);
            came_home |= self.stop == 0;
            if came_home && mover.start != Start::Always {
                break;
            }
        }
        came_home
    }

    fn arrive(&mut self, mover: &Mover) {
        *self = Self { stop: self.next_stop(mover), along: 0.0, heading: self.heading, rested: 0.0 };
        if self.stop == 0 {
            self.heading = Heading::Outward;
        } else if self.stop == mover.points.len() && !mover.circuit {
            self.heading = Heading::Homeward;
        }
    }

    /// It goes back the way that it came, from where it is.
    pub fn turn_back(&mut self, mover: &Mover) {
        let [from, to] = self.leg(mover);
        self.stop = self.next_stop(mover);
        self.along = (from.distance(to) - self.along).max(0.0);
        self.heading = match self.heading {
            Heading::Outward => Heading::Homeward,
            Heading::Homeward => Heading::Outward,
        };
    }
}
