//! What the player does in one step, and how that goes to and from an input file.

use glam::DVec3;
use softbox_formats::input::{Control, Hold, InputFile, Look};

use crate::STEPS_PER_SECOND;

/// What the player does in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    held: [bool; Control::ALL.len()],
    /// In degrees to the left of −Z, if it is set in this step.
    pub yaw: Option<f64>,
    /// In degrees up, if it is set in this step.
    pub pitch: Option<f64>,
}

impl Controls {
    /// It leaves the head as it is.
    pub fn holding(is_held: impl FnMut(Control) -> bool) -> Self {
        Self { held: Control::ALL.map(is_held), yaw: None, pitch: None }
    }

    pub(crate) fn only_looking(self) -> Self {
        Self { held: Default::default(), ..self }
    }

    /// Whether a control is down.
    pub fn holds(&self, control: Control) -> bool {
        self.held[control as usize]
    }
}

/// The first step that does not start before this time. A recorded time has only four decimals.
fn step_at(seconds: f64) -> u64 {
    (seconds * STEPS_PER_SECOND - 0.01).ceil() as u64
}

/// Plays an input file back.
pub struct Replay {
    /// Each a step, a control, and 1 as a hold begins or −1 as it ends. The next is last, as it is in `looks`.
    changes: Vec<(u64, Control, i32)>,
    looks: Vec<Look>,
    holds: [i32; Control::ALL.len()],
}

impl Replay {
    /// From the first step.
    pub fn new(InputFile { hold, mut look, .. }: InputFile) -> Self {
        let ends = |hold: Hold| {
            let first = step_at(hold.from);
            // However short it is, a press lasts a step.
            [(first, hold.action, 1), (hold.to.map_or(u64::MAX, step_at).max(first.saturating_add(1)), hold.action, -1)]
        };
        let mut changes: Vec<_> = hold.into_iter().flat_map(ends).collect();
        changes.sort_by_key(|&(step, ..)| std::cmp::Reverse(step));
        look.sort_by(|a, b| a.at.total_cmp(&b.at));
        look.reverse();
        Self { changes, looks: look, holds: Default::default() }
    }

    /// Steps must be asked for in order.
    pub fn controls_at(&mut self, step: u64) -> Controls {
        while let Some((_, control, change)) = self.changes.pop_if(|&mut (at, ..)| at <= step) {
            self.holds[control as usize] += change;
        }
        let mut controls = Controls::holding(|control| self.holds[control as usize] > 0);
        while let Some(Look { yaw, pitch, .. }) = self.looks.pop_if(|look| step_at(look.at) <= step) {
            (controls.yaw, controls.pitch) = (yaw.or(controls.yaw), pitch.or(controls.pitch));
        }
        controls
    }
}

/// Writes down the controls of each step, as an input file.
pub struct Recorder(pub InputFile);

impl Recorder {
    /// `start` is where the feet began, in a scene with no player.
    pub fn new(start: Option<DVec3>) -> Self {
        Self(InputFile { start, ..InputFile::default() })
    }

    /// Passes the controls on.
    pub fn add(&mut self, step: u64, controls: Controls) -> Controls {
        let time = |step: u64| (step as f64 / STEPS_PER_SECOND * 1e4).round() / 1e4;
        for action in Control::ALL.into_iter().filter(|&control| controls.holds(control)) {
            match self.0.hold.iter_mut().rfind(|hold| hold.action == action).filter(|hold| hold.to == Some(time(step)))
            {
                Some(hold) => hold.to = Some(time(step + 1)),
                None => self.0.hold.push(Hold { action, from: time(step), to: Some(time(step + 1)) }),
            }
        }
        self.0.look.extend(controls.yaw.or(controls.pitch).map(|_| Look {
            at: time(step),
            yaw: controls.yaw,
            pitch: controls.pitch,
        }));
        controls
    }
}
