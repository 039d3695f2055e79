//! The texture archives of Quake (WAD2) and Half-Life (WAD3).

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use softbox_render::{Image, MAX_TEXTURE_SIDE};

use super::parse::decode_name;

/// A game's folders are beside its maps, or above them.
pub(super) const ANCESTORS: [&str; 4] = ["", "../", "../../", "../../../"];
const CUT_SHORT: &str = "the WAD is cut short";

fn word(bytes: &[u8], at: usize) -> Result<usize> {
    Ok(u32::from_le_bytes(*bytes.get(at..).and_then(<[u8]>::first_chunk).context(CUT_SHORT)?) as usize)
}

pub(super) struct Lump<'a> {
    pub name: Cow<'a, str>,
    /// From its start to the end of the WAD.
    pub bytes: &'a [u8],
}

pub(super) fn lumps(wad: &[u8]) -> Result<impl DoubleEndedIterator<Item = Lump<'_>>> {
    ensure!(wad.starts_with(b"WAD2") || wad.starts_with(b"WAD3"), "it is not a WAD of textures");
    let entries = wad.get(word(wad, 8)?..).context(CUT_SHORT)?.chunks_exact(32).take(word(wad, 4)?);
    Ok(entries.filter_map(|entry| {
        let name = entry[16..].split(|&byte| byte == 0).next()?;
        Some(Lump { name: decode_name(name), bytes: wad.get(word(entry, 0).ok()?..)? })
    }))
}

pub(super) fn size_of(lump: &[u8]) -> Result<UVec2> {
    let size = UVec2::new(word(lump, 16)? as u32, word(lump, 20)? as u32);
    ensure!(size.min_element() > 0 && size.max_element() <= MAX_TEXTURE_SIDE, "it is not a texture");
    Ok(size)
}

fn find<'a>(wad: &'a [u8], name: &str) -> Result<Lump<'a>> {
    lumps(wad)?.find(|lump| lump.name.eq_ignore_ascii_case(name)).context("the WAD has no such texture")
}

/// The names of a WAD's textures, in lower case and sorted.
pub fn texture_names(wad: &[u8]) -> Result<Vec<String>> {
    let textures = lumps(wad)?.filter(|lump| size_of(lump.bytes).is_ok());
    let mut names: Vec<_> = textures.map(|lump| lump.name.to_ascii_lowercase()).collect();
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// The keys of a map's world that list its WADs.
pub const WAD_KEYS: [&str; 2] = ["wad", "_wad"];

/// The paths in the value of one of the [`WAD_KEYS`].
pub fn listed_wads(list: &str) -> impl Iterator<Item = String> {
    list.split(';').map(str::trim).filter(|path| !path.is_empty()).map(|path| path.replace('\\', "/"))
}

/// Where to look for a WAD that a map lists, from the map's folder. Each of the `user_folders` has its final slash.
///
/// The path that a map gives is often one on its author's machine, so the file's name alone is tried too.
pub fn places_of_wad(written: &str, user_folders: &[String]) -> Vec<String> {
    let name = written.rsplit('/').next().unwrap_or_default();
    let by_name = |folder: &str| ["", "wads/", "gfx/"].map(|inner| format!("{folder}{inner}{name}"));
    let mut places = Vec::new();
    for folder in user_folders {
        places.extend(by_name(folder));
        places.push(format!("{folder}{written}"));
    }
    places.extend(ANCESTORS.map(|above| format!("{above}{written}")));
    places.extend(ANCESTORS.into_iter().flat_map(by_name));
    places
}

/// The size that [`read_texture`] would give, without decoding it.
pub fn texture_size(wad: &[u8], name: &str) -> Result<UVec2> {
    size_of(find(wad, name)?.bytes)
}

/// Decodes the texture that has this name.
pub fn read_texture(wad: &[u8], name: &str) -> Result<Image> {
    let lump = find(wad, name)?;
    let size = size_of(lump.bytes)?;
    let count = size.element_product() as usize;
    let from = |at: usize| lump.bytes.get(at..).context(CUT_SHORT);
    let palette: &[[u8; 3]] = if wad.starts_with(b"WAD3") {
        // Half-Life's palette follows the smallest mip level and a count.
        from(word(lump.bytes, 36)? + count / 64 + 2)?.as_chunks().0.get(..256).context(CUT_SHORT)?
    } else {
        &quake_util::QUAKE_PALETTE
    };
    let is_cut_out = name.starts_with('{');
    let indices = from(word(lump.bytes, 24)?)?.get(..count).context(CUT_SHORT)?;
    let pixels = indices.iter().map(|&index| match palette[usize::from(index)] {
        _ if is_cut_out && index == 255 => 0,
        [red, green, blue] => u32::from_be_bytes([255, red, green, blue]),
    });
    let mut image = Image::new(size.x, size.y, pixels.collect());
    image.bleed_into_clear_pixels();
    Ok(image)
}
