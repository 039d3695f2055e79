//! PNG, JPEG, WebP, TGA and BMP.

use std::io::Cursor;

use anyhow::{Result, anyhow, ensure};
use image::{
    ColorType, DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader,
    codecs::png::{CompressionType, FilterType, PngEncoder},
    metadata::Orientation,
};
use softbox_render::{Image, MAX_TEXTURE_SIDE};

use crate::image_container::{PNG_SIGNATURE, jpeg_channel_count, tga_alpha_is_padding};

/// In the order in which a Quake map's textures are looked for.
pub const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "webp", "tga", "bmp"];

/// TGA alone has no signature to be known by.
fn format_of(bytes: &[u8]) -> ImageFormat {
    image::guess_format(bytes).unwrap_or(ImageFormat::Tga)
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    ensure!(!crate::hdr::is_hdr(bytes), "an .hdr picture can only be the `panorama` of `[environment]`");
    let format = format_of(bytes);
    ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(|error| {
        if format == ImageFormat::Tga { anyhow!("it is not a PNG, JPEG, WebP, TGA or BMP image") } else { error.into() }
    })
}

/// A damaged Exif block does not spoil the picture.
fn orientation(decoder: &mut impl ImageDecoder) -> Orientation {
    decoder.orientation().unwrap_or(Orientation::NoTransforms)
}

/// Before any memory is taken for an image of this size.
pub fn check_size(size: glam::UVec2) -> Result<()> {
    ensure!(
        size.min_element() >= 1 && size.max_element() <= MAX_TEXTURE_SIDE,
        "it is {}×{}, and a texture's sides must be from 1 to {MAX_TEXTURE_SIDE}",
        size.x,
        size.y
    );
    Ok(())
}

/// As [`decode`] gives it.
pub fn size(bytes: &[u8]) -> Result<glam::UVec2> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let mut decoder = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    Ok(match orientation(&mut decoder) {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => glam::UVec2::new(height, width),
        _ => glam::UVec2::new(width, height),
    })
}

/// Whether these bytes, once their metadata is gone, show in any program what [`decode`] gives. glTF allows no CMYK.
pub fn can_be_exported(bytes: &[u8]) -> bool {
    let is_allowed = bytes.starts_with(PNG_SIGNATURE) || matches!(jpeg_channel_count(bytes), Some(1 | 3));
    is_allowed && is_upright(bytes)
}

/// Whether its header can be read, and does not say to turn or flip it.
pub(crate) fn is_upright(bytes: &[u8]) -> bool {
    decoder(bytes).is_ok_and(|mut decoder| orientation(&mut decoder) == Orientation::NoTransforms)
}

/// The picture is turned as its Exif orientation says.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    let mut decoder = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    check_size(glam::UVec2::new(width, height))?;
    let orientation = orientation(&mut decoder);
    let is_plain = orientation == Orientation::NoTransforms && format_of(bytes) != ImageFormat::Tga;
    if is_plain && matches!(decoder.color_type(), ColorType::Rgb8 | ColorType::Rgba8) {
        return decode_in_place(decoder);
    }
    let mut decoded = DynamicImage::from_decoder(decoder)?;
    decoded.apply_orientation(orientation);
    if format_of(bytes) == ImageFormat::Tga && tga_alpha_is_padding(bytes) {
        decoded = decoded.into_rgb8().into();
    }
    let (width, height) = (decoded.width(), decoded.height());
    let pixels = match decoded {
        DynamicImage::ImageRgb8(rgb) => rgb.as_chunks().0.iter().map(|&[r, g, b]| pack(r, g, b, 255)).collect(),
        other => other.into_rgba8().as_chunks().0.iter().map(|&[r, g, b, a]| pack(r, g, b, a)).collect(),
    };
    Ok(Image::new(width, height, pixels))
}

fn pack(red: u8, green: u8, blue: u8, alpha: u8) -> u32 {
    u32::from_be_bytes([alpha, red, green, blue])
}

/// Decodes 8-bit RGB or RGBA into the image's own memory, so that a large one is never held twice.
fn decode_in_place(decoder: impl ImageDecoder) -> Result<Image> {
    let (width, height) = decoder.dimensions();
    let has_alpha = decoder.color_type().has_alpha();
    let mut pixels = vec![0_u32; width as usize * height as usize];
    let length = decoder.total_bytes() as usize;
    decoder.read_image(&mut bytemuck::cast_slice_mut(&mut pixels)[..length])?;
    if has_alpha {
        for pixel in &mut pixels {
            let [red, green, blue, alpha] = pixel.to_ne_bytes();
            *pixel = pack(red, green, blue, alpha);
        }
        return Ok(Image::new(width, height, pixels));
    }
    // From the bottom up, so that a widened row covers only rows that are done.
    let row_length = width as usize;
    let mut row = vec![[0_u8; 3]; row_length];
    for start in (0..pixels.len()).step_by(row_length).rev() {
        row.as_flattened_mut().copy_from_slice(&bytemuck::cast_slice(&pixels)[start * 3..][..row_length * 3]);
        for (pixel, &[red, green, blue]) in pixels[start..].iter_mut().zip(&row) {
            *pixel = pack(red, green, blue, 255);
        }
    }
    Ok(Image::new(width, height, pixels))
}

/// Whether it is an image at all, even of a kind that softbox does not draw.
pub fn is_image(bytes: &[u8]) -> bool {
    use ImageFormat::*;
    match image::guess_format(bytes) {
        Ok(Png | Jpeg | WebP | Gif | Tiff | Dds | Hdr | OpenExr | Avif) => true,
        _ => bytes.starts_with(b"\xabKTX ") || decode(bytes).is_ok(),
    }
}

/// With its alpha, if it has any.
pub fn encode_png(image: &Image) -> Result<Vec<u8>> {
    let (channels, layout): (Vec<_>, _) = match image.is_opaque() {
        true => (
            image.pixels().iter().flat_map(|pixel| [16, 8, 0].map(|shift| (pixel >> shift) as u8)).collect(),
            ExtendedColorType::Rgb8,
        ),
        false => (
            image.pixels().iter().flat_map(|pixel| pixel.rotate_left(8).to_be_bytes()).collect(),
            ExtendedColorType::Rgba8,
        ),
    };
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
    encoder.write_image(&channels, image.size().x, image.size().y, layout)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_tga_has_alpha_only_if_it_says_so() {
        for (alpha_bits, attributes_type, expected) in
            [(0, None, 0xff), (8, None, 0x40), (8, Some(2), 0xff), (8, Some(3), 0x40), (0, Some(3), 0x40)]
        {
            let mut bytes = vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 32, alpha_bits, 3, 2, 1, 0x40];
            if let Some(attributes_type) = attributes_type {
                bytes.extend(
                    [&[0; 494][..], &[attributes_type], &[22, 0, 0, 0, 0, 0, 0, 0], b"TRUEVISION-XFILE.\0"].concat(),
                );
            }
            assert_eq!(decode(&bytes).unwrap().pixels(), [u32::from_be_bytes([expected, 1, 2, 3])]);
        }
    }
}
