//! Where the player went, step by step.

use std::collections::VecDeque;

use glam::DVec3;
use softbox_play::{Game, STEP};

/// Ten minutes of moving. Older footprints make way.
const MAX_FOOTPRINTS: usize = 36_000;
/// In metres. Farther than this in one step is a teleport or a respawn.
const MAX_STRIDE: f64 = 2.0;
/// In metres. Less than this is standing still.
const MIN_STRIDE: f64 = 1e-3;
/// In seconds. Less than this off the ground is a step down or a bump.
const MIN_JUMP_TIME: f64 = 0.25;

/// Where the feet were after a step.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub feet: DVec3,
    pub seconds: f64,
    pub is_grounded: bool,
    /// Whether the player walked here from the footprint before.
    pub is_joined: bool,
}

/// From leaving the ground to landing.
pub(crate) struct Jump {
    pub from: DVec3,
    pub top: DVec3,
    pub to: DVec3,
}

/// The path of one round of play.
#[derive(Default)]
pub(crate) struct Walk {
    pub footprints: VecDeque<Footprint>,
    /// It stops when the game ends.
    pub seconds: f64,
    /// Along the ground.
    pub metres: f64,
}

impl Walk {
    pub fn follow(&mut self, game: Game) {
        if game.ending.is_none() {
            self.add(game.feet(), game.time(), game.is_grounded());
        }
    }

    fn add(&mut self, feet: DVec3, seconds: f64, is_grounded: bool) {
        self.seconds = seconds;
        let mut is_joined = false;
        if let Some(last) = self.footprints.back() {
            let stride = feet - last.feet;
            if stride.length() < MIN_STRIDE && is_grounded == last.is_grounded {
                return;
            }
            is_joined = stride.length() <= MAX_STRIDE;
            if is_joined {
                self.metres += stride.with_y(0.0).length();
            }
        }
        if self.footprints.len() == MAX_FOOTPRINTS {
            self.footprints.pop_front();
        }
        self.footprints.push_back(Footprint { feet, seconds, is_grounded, is_joined });
    }

    /// Each stretch that was walked or flown, from one footprint to the next.
    pub fn strides(&self) -> impl Iterator<Item = (&Footprint, &Footprint)> {
        self.footprints.iter().zip(self.footprints.iter().skip(1)).filter(|(_, to)| to.is_joined)
    }

    /// The jumps and drops that began and ended on the ground.
    pub fn jumps(&self) -> Vec<Jump> {
        let mut jumps = Vec::new();
        // With the time at which it began.
        let mut under_way: Option<(Jump, f64)> = None;
        let mut last_on_ground = None;
        for footprint in &self.footprints {
            let feet = footprint.feet;
            if !footprint.is_joined {
                under_way = None;
                last_on_ground = None;
            }
            if footprint.is_grounded {
                if let Some((jump, began)) = under_way.take()
                    && footprint.seconds - began >= MIN_JUMP_TIME
                {
                    jumps.push(Jump { to: feet, ..jump });
                }
                last_on_ground = Some(feet);
            } else if let Some(from) = last_on_ground {
                let first = (Jump { from, top: from, to: feet }, footprint.seconds - STEP);
                let (jump, _) = under_way.get_or_insert(first);
                if feet.y > jump.top.y {
                    jump.top = feet;
                }
            }
        }
        jumps
    }

    /// Such as `1:05.2    212 m`.
    pub fn summary(&self) -> String {
        let tenths = (self.seconds * 10.0).round() as u64;
        format!("{}:{:02}.{}    {:.0} m", tenths / 600, tenths / 10 % 60, tenths % 10, self.metres)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A footprint each tenth of a second, as x, y and whether it is on the ground.
    fn walk(steps: &[(f64, f64, bool)]) -> Walk {
        let mut walk = Walk::default();
        for (index, &(x, y, is_grounded)) in steps.iter().enumerate() {
            walk.add(DVec3::new(x, y, 0.0), index as f64 / 10.0, is_grounded);
        }
        walk
    }

    #[test]
    fn a_jump_runs_from_the_last_footprint_on_the_ground_to_the_next() {
        let air = [(2.0, 0.5, false), (3.0, 1.0, false), (4.0, 0.8, false)];
        let walk = walk(&[&[(0.0, 0.0, true), (1.0, 0.0, true)], &air[..], &[(5.0, 0.5, true)]].concat());
        let [jump] = &walk.jumps()[..] else { panic!("there is one jump") };
        assert_eq!(jump.from, DVec3::new(1.0, 0.0, 0.0));
        assert_eq!(jump.top, DVec3::new(3.0, 1.0, 0.0));
        assert_eq!(jump.to, DVec3::new(5.0, 0.5, 0.0));
        assert_eq!(walk.summary(), "0:00.5    5 m");
    }

    #[test]
    fn a_step_down_is_no_jump() {
        assert!(walk(&[(0.0, 0.2, true), (0.3, 0.1, false), (0.6, 0.0, true)]).jumps().is_empty());
    }

    #[test]
    fn a_respawn_is_neither_walked_nor_a_landing() {
        let fall = [(0.0, 0.0, true), (1.0, -1.0, false), (1.0, -2.0, false), (1.0, -3.0, false), (50.0, 0.0, true)];
        let walk = walk(&fall);
        assert_eq!(walk.metres, 1.0);
        assert_eq!(walk.strides().count(), 3);
        assert!(walk.jumps().is_empty());
    }
}
