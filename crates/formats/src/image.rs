use std::io::Cursor;

use anyhow::{Result, anyhow, ensure};
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader,
    codecs::png::{CompressionType, FilterType, PngEncoder},
    metadata::Orientation,
};
use softbox_render::{Image, MAX_TEXTURE_SIDE};

use crate::image_container::{PNG_SIGNATURE, jpeg_channel_count, tga_alpha_is_padding};

pub const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "webp", "tga", "bmp"];

/// TGA alone has no signature to be known by.
fn format_of(bytes: &[u8]) -> ImageFormat {
    image::guess_format(bytes).unwrap_or(ImageFormat::Tga)
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    let format = format_of(bytes);
    ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(|error| {
        if format == ImageFormat::Tga { anyhow!("it is not a PNG, JPEG, WebP, TGA or BMP image") } else { error.into() }
    })
}

/// A damaged Exif block does not spoil the picture.
fn orientation(decoder: &mut impl ImageDecoder) -> Orientation {
    decoder.orientation().unwrap_or(Orientation::NoTransforms)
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
    is_allowed && decoder(bytes).is_ok_and(|mut decoder| orientation(&mut decoder) == Orientation::NoTransforms)
}

/// The picture is turned as its Exif orientation says.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    let mut decoder = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        [width, height].iter().all(|side| (1..=MAX_TEXTURE_SIDE).contains(side)),
        "it is {width}×{height}, and a texture's sides must be from 1 to {MAX_TEXTURE_SIDE}"
    );
    let pack = |red: u8, green: u8, blue: u8, alpha: u8| u32::from_be_bytes([alpha, red, green, blue]);
    let orientation = orientation(&mut decoder);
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
