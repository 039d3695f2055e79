use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beam {
    Point,
    /// Along −Z. It fades between these angles from its axis, in degrees.
    Spot {
        inner: f64,
        outer: f64,
    },
    /// Along −Z, from far away.
    Parallel,
}

/// A punctual light, as glTF has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lamp {
    pub beam: Beam,
    /// Linear.
    pub color: Vec3,
    /// In candelas, or for a parallel beam in lux.
    pub intensity: f64,
    pub range: Option<f64>,
    pub shadows: bool,
}
