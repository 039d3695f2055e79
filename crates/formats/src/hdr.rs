//! Radiance's `.hdr` pictures, which hold panoramas.

use anyhow::{Context, Result, ensure};
use glam::{UVec2, Vec3};
use image::{ImageDecoder, codecs::hdr::HdrDecoder};
use softbox_render::{Image, pack_radiance};

/// Of a panorama in any format.
pub const MAX_PANORAMA_SIZE: UVec2 = UVec2::new(8192, 4096);

/// Programs write their own name after these two letters: `RADIANCE` and `RGBE` are both common.
pub fn is_hdr(bytes: &[u8]) -> bool {
    bytes.starts_with(b"#?")
}

/// Before any memory is taken for a panorama of this size.
pub fn check_panorama_size(size: UVec2) -> Result<()> {
    let most = MAX_PANORAMA_SIZE;
    ensure!(size.cmple(most).all(), "it is {}×{}, and a panorama can be at most {}×{}", size.x, size.y, most.x, most.y);
    Ok(())
}

/// From its header.
pub fn size(bytes: &[u8]) -> Result<UVec2> {
    Ok(HdrDecoder::new_nonstrict(bytes)?.dimensions().into())
}

/// Its pixels are packed by [`pack_radiance`].
pub fn decode(bytes: &[u8]) -> Result<Image> {
    let decoder = HdrDecoder::new_nonstrict(bytes)?;
    let size = UVec2::from(decoder.dimensions());
    check_panorama_size(size)?;
    crate::image::check_size(size)?;
    let mut colors = vec![[0.0_f32; 3]; size.element_product() as usize];
    decoder.read_image(bytemuck::cast_slice_mut(&mut colors)).context("its pixels are cut short or damaged")?;
    Ok(Image::new(size.x, size.y, colors.iter().map(|&color| pack_radiance(Vec3::from(color))).collect()))
}
