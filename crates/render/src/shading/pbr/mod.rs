//! Physically based shading: glTF's materials, lit at each pixel.
//!
//! The faces of a cell first write what they are into a [`g_buffer`]. The cell then goes through short loops, a stage
//! at a time: [`surface`] applies the maps, [`lighting`] sums the sky, the sun and the lights, and [`resolve`] multiplies
//! that by the base colour and hands it to [`tone`].

mod ambient;
mod brdf;
mod channel;
pub mod faces;
pub mod g_buffer;
mod lighting;
pub mod probe;
mod resolve;
mod surface;
pub mod tone;

use glam::Vec3;

use self::{brdf::ReflectedLanes, g_buffer::GBuffer, surface::SurfaceLanes};
use super::pixels::Blocks;
use crate::{View, scene::map_set::Layer, simd::lanes::*};

/// A thread's memory for it.
#[derive(Default)]
pub struct PbrScratch {
    /// For even and odd cells, as [`super::pixels::CellColors::fragments`] are.
    pub g_buffers: [GBuffer; 2],
    /// The rest is for the cell that is being resolved.
    base_texels: Blocks,
    map_texels: [Blocks; Layer::COUNT],
    surfaces: [SurfaceLanes; LANES],
    reflected: [ReflectedLanes; LANES],
    /// Linear, after tone mapping.
    shown: [[Lanes<f32>; 3]; LANES],
}

/// The way from each pixel to the eye, which does not depend on what is there.
#[derive(Clone, Copy)]
pub struct EyeRays {
    /// The rows of the matrix from (x, y, 1, 1).
    rows: [glam::Vec4; 3],
    /// In radians, between neighbours in the middle of the picture.
    pixel_angle: f32,
}

impl EyeRays {
    pub fn new(view: &View) -> Self {
        if view.is_orthographic() {
            let rows = view.frame().n.to_array().map(|part| Vec3::ZERO.extend(part as f32));
            return Self { rows, pixel_angle: 0.0 };
        }
        let rows = [0, 1, 2].map(|axis| -view.from_screen.row(axis).as_vec4());
        Self { rows, pixel_angle: view.pixel_size_per_w() as f32 }
    }

    /// As unit vectors.
    #[inline(always)]
    fn at<S: Simd>(&self, s: S, [x, y]: [Floats<S>; 2]) -> [Floats<S>; 3] {
        normalize(each!(axis in 3 => row_times_point(self.rows[axis], [x, y, Floats::splat(s, 1.0)])))
    }
}
