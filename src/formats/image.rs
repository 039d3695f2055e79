use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader,
    codecs::png::{CompressionType, FilterType, PngEncoder},
};

use crate::raster::{Image, MAX_TEXTURE_SIDE, Picture};

pub fn decode(bytes: &[u8]) -> Result<Image> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.format().context("it is not a PNG or JPEG image")?;
    let decoder = reader.into_decoder()?;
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

pub fn encode_png(picture: &Picture) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
    encoder.write_image(&picture.to_rgb(), picture.size().x, picture.size().y, ExtendedColorType::Rgb8)?;
    Ok(bytes)
}
