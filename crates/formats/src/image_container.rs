//! The chunks of a PNG, the segments of a JPEG and the header of a TGA: what the decoders do not tell.

pub const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const JPEG_START: &[u8] = b"\xff\xd8";
const JPEG_END: &[u8] = b"\xff\xd9";

/// A PNG or JPEG with only what gives its pixels. Exif, comments, thumbnails and whatever follows the picture can be
/// private. None for another format, or a damaged file.
pub fn without_metadata(bytes: &[u8]) -> Option<Vec<u8>> {
    if bytes.starts_with(PNG_SIGNATURE) {
        return png_without_metadata(bytes);
    }
    let mut kept = JPEG_START.to_vec();
    for segment in jpeg_segments(bytes)? {
        if !segment.is_metadata() {
            kept.extend(segment.bytes);
        }
    }
    kept.extend(JPEG_END);
    Some(kept)
}

fn png_without_metadata(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut kept = PNG_SIGNATURE.to_vec();
    let mut rest = &bytes[PNG_SIGNATURE.len()..];
    loop {
        // A chunk is a length, a type, the data and a checksum.
        let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        let chunk = rest.split_off(..length.checked_add(12)?)?;
        let kind = &chunk[4..8];
        if matches!(kind, b"IHDR" | b"PLTE" | b"tRNS" | b"IDAT" | b"IEND") {
            kept.extend(chunk);
        }
        if kind == b"IEND" {
            return Some(kept);
        }
    }
}

struct JpegSegment<'a> {
    marker: u8,
    /// From its marker on. A scan has its compressed data too.
    bytes: &'a [u8],
}

impl JpegSegment<'_> {
    fn is_metadata(&self) -> bool {
        match self.marker {
            // The JFIF and Adobe segments say which colour space the samples are in.
            0xe0 => !self.bytes[4..].starts_with(b"JFIF\0"),
            0xee => !self.bytes[4..].starts_with(b"Adobe"),
            0xe1..=0xef | 0xfe => true,
            _ => false,
        }
    }
}

/// Those between the start and the end of the first picture.
fn jpeg_segments(bytes: &[u8]) -> Option<Vec<JpegSegment<'_>>> {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = bytes.strip_prefix(JPEG_START)?;
    let mut segments = Vec::new();
    while !rest.starts_with(JPEG_END) {
        if rest.starts_with(b"\xff\xff") {
            rest = &rest[1..];
            continue;
        }
        let &[0xff, marker, high, low] = rest.first_chunk()? else { return None };
        let mut length = 2 + usize::from(u16::from_be_bytes([high, low])).max(2);
        if marker == START_OF_SCAN {
            // Within a scan, 0xff is followed only by a zero or a restart marker.
            let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
            length += rest.get(length..)?.windows(2).position(is_marker)?;
        }
        segments.push(JpegSegment { marker, bytes: rest.split_off(..length)? });
    }
    Some(segments)
}

/// 1 for grey, 3 for colour and 4 for CMYK. None unless it is a whole JPEG.
pub fn jpeg_channel_count(bytes: &[u8]) -> Option<u8> {
    let segments = jpeg_segments(bytes)?;
    let frame = segments.iter().find(|segment| matches!(segment.marker, 0xc0..=0xc2))?;
    frame.bytes.get(9).copied()
}

/// Whether the fourth byte of a TGA's pixels is only padding.
pub fn tga_alpha_is_padding(bytes: &[u8]) -> bool {
    let Some(&[depth, descriptor]) = bytes.get(16..18) else { return false };
    match tga_attributes_type(bytes) {
        Some(0..=2) => true,
        Some(_) => false,
        None => depth == 32 && descriptor & 0x0f == 0,
    }
}

/// What the extension area of TGA 2.0, if there is one, says that the alpha bits hold.
fn tga_attributes_type(bytes: &[u8]) -> Option<u8> {
    const ATTRIBUTES_TYPE: usize = 494;
    let offsets: &[u8; 8] = bytes.strip_suffix(b"TRUEVISION-XFILE.\0")?.last_chunk()?;
    let extension_area = u32::from_le_bytes(*offsets.first_chunk()?) as usize;
    if extension_area == 0 {
        return None;
    }
    bytes.get(extension_area..)?.get(ATTRIBUTES_TYPE).copied()
}
