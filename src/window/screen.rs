//! The window's pixels, which a frame and the progress bar take turns at.

use std::{num::NonZeroU32, sync::Arc, time::Instant};

use anyhow::{Result, anyhow};
use egui::epaint::ClippedShape;
use glam::{IVec2, UVec2};
use winit::window::Window;

use super::{Painter, PixelRect, painter::Pictures};

pub struct Screen {
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    pub painter: Painter,
    /// Of the last frame: in pixels, and pixels to a point.
    pub scale: (UVec2, f32),
    /// The system has lost what the window showed.
    pub is_exposed: bool,
    /// When the frame that is still being made began.
    pub busy_since: Option<Instant>,
}

/// softbuffer's errors cannot cross threads, which anyhow requires.
fn surface_error(error: softbuffer::SoftBufferError) -> anyhow::Error {
    anyhow!("cannot draw in the window, which needs a display with 24-bit colour: {error}")
}

fn present(buffer: softbuffer::Buffer<Arc<Window>, Arc<Window>>, damage: &[PixelRect]) -> Result<()> {
    let rects = damage.iter().filter_map(|rect| {
        let (min, size) = (rect.min.as_uvec2(), (rect.end - rect.min).as_uvec2());
        Some(softbuffer::Rect { x: min.x, y: min.y, width: NonZeroU32::new(size.x)?, height: NonZeroU32::new(size.y)? })
    });
    buffer.present_with_damage(&rects.collect::<Vec<_>>()).map_err(surface_error)
}

impl Screen {
    pub fn new(window: &Arc<Window>) -> Result<Self> {
        let context = softbuffer::Context::new(window.clone()).map_err(surface_error)?;
        let surface = softbuffer::Surface::new(&context, window.clone()).map_err(surface_error)?;
        Ok(Self { surface, painter: Painter::default(), scale: (UVec2::ZERO, 1.0), is_exposed: true, busy_since: None })
    }

    pub fn show_frame(
        &mut self,
        egui: &egui::Context,
        (size, pixels_per_point): (UVec2, f32),
        shapes: Vec<ClippedShape>,
        pictures: Pictures,
    ) -> Result<()> {
        let (Some(width), Some(height)) = (NonZeroU32::new(size.x), NonZeroU32::new(size.y)) else { return Ok(()) };
        self.surface.resize(width, height).map_err(surface_error)?;
        self.scale = (size, pixels_per_point);
        let mut buffer = self.surface.buffer_mut().map_err(surface_error)?;
        let age = buffer.age();
        let damage = self.painter.paint(egui, (&mut buffer, size, age), (shapes, pixels_per_point), pictures);
        let whole = [PixelRect { min: IVec2::ZERO, end: size.as_ivec2() }];
        present(buffer, if std::mem::take(&mut self.is_exposed) { &whole } else { &damage })
    }

    /// Covers the bottom of the last frame with whole rows of pixels, until the next frame.
    /// Where the system keeps no copy of a frame, as on macOS, the rest of the window is blank.
    pub fn show_strip(&mut self, pixels: &[u32]) -> Result<()> {
        let (mut buffer, end) = (self.surface.buffer_mut().map_err(surface_error)?, self.scale.0.as_ivec2());
        let start = buffer.len() - pixels.len();
        buffer[start..].copy_from_slice(pixels);
        self.painter.forget_last_frame();
        present(buffer, &[PixelRect { min: IVec2::Y * (start as i32 / end.x), end }])?;
        // On X11 nothing is sent until the event loop runs, or until the buffer is asked for again.
        self.surface.buffer_mut().map(drop).map_err(surface_error)
    }
}
