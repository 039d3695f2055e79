//! The texture archives of Quake (WAD2) and Half-Life (WAD3).

use anyhow::{Context, Result, ensure};
use glam::UVec2;

use crate::raster::{Image, MAX_TEXTURE_SIDE};

const CUT_SHORT: &str = "the WAD is cut short";

fn word(bytes: &[u8], at: usize) -> Result<usize> {
    Ok(u32::from_le_bytes(*bytes.get(at..).and_then(<[u8]>::first_chunk).context(CUT_SHORT)?) as usize)
}

/// The name of each lump, in lower case, and the bytes from its start.
pub fn lumps(wad: &[u8]) -> Result<impl Iterator<Item = (String, &[u8])>> {
    ensure!(wad.starts_with(b"WAD2") || wad.starts_with(b"WAD3"), "it is not a WAD of textures");
    let entries = wad.get(word(wad, 8)?..).context(CUT_SHORT)?.chunks_exact(32).take(word(wad, 4)?);
    Ok(entries.filter_map(|entry| {
        let name = entry[16..].split(|&byte| byte == 0).next()?;
        Some((String::from_utf8_lossy(name).to_lowercase(), wad.get(word(entry, 0).ok()?..)?))
    }))
}

pub fn size_of(lump: &[u8]) -> Result<UVec2> {
    let size = UVec2::new(word(lump, 16)? as u32, word(lump, 20)? as u32);
    ensure!(size.min_element() > 0 && size.max_element() <= MAX_TEXTURE_SIDE, "it is not a texture");
    Ok(size)
}

pub fn read_texture(wad: &[u8], name: &str) -> Result<Image> {
    let (_, lump) =
        lumps(wad)?.find(|(known, _)| *known == name.to_lowercase()).context("the WAD has no such texture")?;
    let size = size_of(lump)?;
    let (count, from) = (size.element_product() as usize, |at: usize| lump.get(at..).context(CUT_SHORT));
    // Half-Life's palette follows the smallest mip level and a count.
    let palette: &[[u8; 3]] = match wad.starts_with(b"WAD3") {
        true => from(word(lump, 36)? + count / 64 + 2)?.as_chunks().0.get(..256).context(CUT_SHORT)?,
        false => &quake_util::QUAKE_PALETTE,
    };
    let pixels = from(word(lump, 24)?)?.get(..count).context(CUT_SHORT)?.iter().map(|&index| {
        match palette[usize::from(index)] {
            _ if index == 255 && name.starts_with('{') => 0,
            [red, green, blue] => u32::from_be_bytes([255, red, green, blue]),
        }
    });
    Ok(Image::new(size.x, size.y, pixels.collect()))
}
