use std::io::Cursor;

use anyhow::{Result, anyhow, ensure};
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader,
    codecs::png::{CompressionType, FilterType, PngEncoder},
};

use crate::raster::{Image, MAX_TEXTURE_SIDE};

pub const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "webp", "tga", "bmp"];

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    // TGA alone has no signature to be known by.
    let reader = ImageReader::with_format(Cursor::new(bytes), ImageFormat::Tga).with_guessed_format()?;
    let is_unsigned = reader.format() == Some(ImageFormat::Tga);
    reader.into_decoder().map_err(|error| {
        if is_unsigned { anyhow!("it is not a PNG, JPEG, WebP, TGA or BMP image") } else { error.into() }
    })
}

pub fn size(bytes: &[u8]) -> Result<glam::UVec2> {
    Ok(decoder(bytes)?.dimensions().into())
}

/// Whether an export can hold these bytes as they are.
pub fn can_be_exported(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8")
}

pub fn decode(bytes: &[u8]) -> Result<Image> {
    let decoder = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        [width, height].iter().all(|side| (1..=MAX_TEXTURE_SIDE).contains(side)),
        "it is {width}×{height}, and a texture's sides must be from 1 to {MAX_TEXTURE_SIDE}"
    );
    let pack = |red: u8, green: u8, blue: u8, alpha: u8| u32::from_be_bytes([alpha, red, green, blue]);
    let pixels = match DynamicImage::from_decoder(decoder)? {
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
