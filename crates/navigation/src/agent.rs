//! The size of character that a mesh is for.

/// In metres beyond the radius and the height. A controller keeps a gap round itself.
const CLEARANCE: f64 = 0.012;

/// What a character can walk over and through. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agent {
    /// Of its upright capsule.
    pub radius: f64,
    /// From its feet to the top of its head.
    pub height: f64,
    /// The highest step that it takes.
    pub step: f64,
    /// The steepest ground that it walks on, in degrees.
    pub slope: f64,
}

impl Agent {
    /// The side of a cell. Five of them span the agent.
    pub(crate) fn cell(&self) -> f64 {
        (self.radius + CLEARANCE) / 2.5
    }

    pub(crate) fn headroom(&self) -> f64 {
        self.height + CLEARANCE
    }

    /// Neighbouring floors differ by less than half the height, which tells them from the storeys above and below.
    pub(crate) fn max_rise(&self) -> f64 {
        self.height * 0.4
    }

    pub(crate) fn climb(&self) -> f64 {
        self.step.min(self.max_rise()) + 1e-3
    }

    pub(crate) fn is_same_storey(&self, one: f64, other: f64) -> bool {
        (one - other).abs() < self.height * 0.5
    }

    /// The rise of the steepest ground in a metre.
    pub(crate) fn max_gradient(&self) -> f64 {
        libm::tan(self.slope.to_radians()) + 1e-6
    }
}
