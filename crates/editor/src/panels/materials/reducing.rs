//! Makes a texture small enough for a swatch.

use glam::UVec2;
use softbox_render::Image;

/// In pixels.
const MAX_SIDE: u32 = 192;

/// Each pixel is the mean of four texels, however large the image is.
pub(super) fn reduced(image: &Image) -> Image {
    let whole = image.size();
    let step = whole.max_element().div_ceil(MAX_SIDE);
    let size = (whole / step).max(UVec2::ONE);
    let mut pixels = Vec::with_capacity(size.element_product() as usize);
    for y in 0..size.y {
        for x in 0..size.x {
            let mut sum = [0_u32; 4];
            for corner in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
                let at = (UVec2::new(x, y) * step + corner * (step / 2)).min(whole - 1);
                let texel = image.pixels()[(at.y * whole.x + at.x) as usize].to_be_bytes();
                for (total, channel) in sum.iter_mut().zip(texel) {
                    *total += u32::from(channel);
                }
            }
            pixels.push(u32::from_be_bytes(sum.map(|total| (total / 4) as u8)));
        }
    }
    Image::new(size.x, size.y, pixels)
}
