//! The window's pixels, which a frame and the progress bar take turns at.

use std::{num::NonZeroU32, sync::Arc, time::Instant};

use anyhow::{Result, anyhow};
use egui::epaint::ClippedShape;
use glam::{IVec2, UVec2};
use winit::window::Window;

use crate::{Painter, PixelRect, painter::Pictures};

pub struct Screen {
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    pub painter: Painter,
    /// Of the last frame: in pixels, and pixels to a point.
    pub scale: (UVec2, f32),
    /// The system has lost what the window showed.
    pub is_exposed: bool,
    /// When the frame that is still being made began.
    pub busy_since: Option<Instant>,
    last_frame: FrameCopy,
}

/// The last frame, kept only where the system hands out blank buffers: always on macOS, and under Wayland after a resize.
#[derive(Default)]
struct FrameCopy(Vec<u32>);

impl FrameCopy {
    /// `age` is that of the buffer before the frame was painted into it.
    fn remember(&mut self, frame: &[u32], age: u8) {
        self.0.clear();
        if age == 0 {
            self.0.extend_from_slice(frame);
        }
    }

    /// Puts `strip` at the bottom of the last frame. Returns the first pixel that changed, or None if that frame is lost.
    fn compose(&self, buffer: &mut [u32], age: u8, strip: &[u32]) -> Option<usize> {
        let start = buffer.len() - strip.len();
        let first_changed = if age > 0 {
            start
        } else if self.0.len() == buffer.len() {
            buffer.copy_from_slice(&self.0);
            0
        } else {
            return None;
        };
        buffer[start..].copy_from_slice(strip);
        Some(first_changed)
    }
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
        Ok(Self {
            surface,
            painter: Painter::default(),
            scale: (UVec2::ZERO, 1.0),
            is_exposed: true,
            busy_since: None,
            last_frame: FrameCopy::default(),
        })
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
        self.last_frame.remember(&buffer, age);
        let whole = [PixelRect { min: IVec2::ZERO, end: size.as_ivec2() }];
        present(buffer, if std::mem::take(&mut self.is_exposed) { &whole } else { &damage })
    }

    /// Covers the bottom of the last frame with whole rows of pixels, until the next frame.
    pub fn show_strip(&mut self, pixels: &[u32]) -> Result<()> {
        let (mut buffer, end) = (self.surface.buffer_mut().map_err(surface_error)?, self.scale.0.as_ivec2());
        let age = buffer.age();
        let Some(start) = self.last_frame.compose(&mut buffer, age, pixels) else { return Ok(()) };
        self.painter.forget_last_frame();
        present(buffer, &[PixelRect { min: IVec2::Y * (start as i32 / end.x), end }])?;
        // On X11 nothing is sent until the event loop runs, or until the buffer is asked for again.
        self.surface.buffer_mut().map(drop).map_err(surface_error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_covers_the_last_frame_in_a_blank_buffer() {
        let mut copy = FrameCopy::default();
        copy.remember(&[1, 2, 3, 4], 0);
        let mut buffer = [0; 4];
        assert_eq!(copy.compose(&mut buffer, 0, &[9]), Some(0));
        assert_eq!(buffer, [1, 2, 3, 9]);
    }

    #[test]
    fn without_a_copy_only_a_buffer_that_holds_a_frame_gets_the_bar() {
        let mut copy = FrameCopy::default();
        let mut buffer = [1, 2, 3, 4];
        copy.remember(&buffer, 1);
        assert_eq!(copy.compose(&mut buffer, 0, &[9]), None);
        assert_eq!(copy.compose(&mut buffer, 1, &[9]), Some(3));
        assert_eq!(buffer, [1, 2, 3, 9]);
    }
}
