use glam::UVec2;
use softbox_geometry::{CameraFrame, Lens};
use softbox_render::{Rasterizer, View};

/// How a camera's picture is made: by which renderer, and at what resolution.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Screen {
    /// Which rasteriser draws.
    pub method: Rasterizer,
    /// Without one, every pixel is drawn.
    pub resolution: Option<UVec2>,
}

impl Screen {
    /// The size that is drawn for a picture of `size`, and how many times it is enlarged.
    pub fn fit(self, size: UVec2) -> (UVec2, u32) {
        let drawn = self.resolution.unwrap_or(size).min(size).max(UVec2::ONE);
        (drawn, (size / drawn).min_element().max(1))
    }

    /// The drawn pixel that a pixel of the picture shows. None in the margin round an enlarged one.
    pub fn drawn_pixel(self, size: UVec2, pixel: UVec2) -> Option<UVec2> {
        let (drawn, zoom) = self.fit(size);
        Some(pixel.checked_sub(size.saturating_sub(drawn * zoom) / 2)? / zoom).filter(|pixel| pixel.cmplt(drawn).all())
    }

    /// What a camera sees on this screen, in a window of `size` pixels.
    pub fn view(self, frame: CameraFrame, lens: Lens, size: UVec2) -> View {
        let view = View::through(frame, lens, self.fit(size).0);
        if self.method == Rasterizer::Columns { view.with_slid_horizon() } else { view }
    }
}
