//! The binary side of glTF: the GLB container, buffers and accessors. Every offset and count is checked.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use rayon::prelude::*;

use super::{
    Sources,
    compression::{Unpacked, unpack_meshopt},
    item,
    schema::{Elements, Root},
};
use crate::FileRole;

/// An accessor with no data of its own could otherwise ask for any amount of memory.
const MAX_IMPLIED_ELEMENTS: usize = 1 << 24;

/// The JSON, and the binary chunk if this is a GLB.
pub fn unpack(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, &[]));
    }
    const CUT_SHORT: &str = "the file is cut short";
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let version = word(4).context(CUT_SHORT)?;
    ensure!(version == 2, "it is glTF {version}, and softbox reads glTF 2");
    let chunk = |at: usize| bytes.get(at + 8..)?.get(..word(at)?);
    let json = chunk(12).context(CUT_SHORT)?;
    let next = 20 + json.len();
    let has_binary = bytes.get(next + 4..next + 8) == Some(b"BIN\0");
    Ok((json, if has_binary { chunk(next).context(CUT_SHORT)? } else { &[] }))
}

/// The file that a URI names, unless it is a data URI.
pub fn path_of(uri: &str) -> Option<Cow<'_, str>> {
    (!uri.starts_with("data:")).then(|| percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
}

pub fn read_uri(uri: &str, role: FileRole, sources: &dyn Sources) -> Result<Vec<u8>> {
    if let Some(path) = path_of(uri) {
        return sources.read(&path, role).with_context(|| format!("cannot read `{path}`"));
    }
    let encoded = uri.split_once(',').map_or("", |(_, encoded)| encoded);
    let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
    engine.decode(encoded.trim_end_matches('=')).context("a data URI is not valid base64")
}

pub struct Data<'a> {
    pub root: &'a Root,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each buffer view that is compressed.
    unpacked_views: Vec<Option<Vec<u8>>>,
}

/// A component type's size, the value that normalises to 1, and how to read one.
type Component = (usize, f64, fn(&[u8]) -> f64);

fn component(code: u32) -> Result<Component> {
    Ok(match code {
        5120 => (1, 127.0, |b| (b[0] as i8).into()),
        5121 => (1, 255.0, |b| b[0].into()),
        5122 => (2, 32_767.0, |b| i16::from_le_bytes([b[0], b[1]]).into()),
        5123 => (2, 65_535.0, |b| u16::from_le_bytes([b[0], b[1]]).into()),
        5125 => (4, u32::MAX.into(), |b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
        5126 => (4, 1.0, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
        _ => bail!("{code} is not a component type"),
    })
}

impl<'a> Data<'a> {
    pub fn new(root: &'a Root, binary: &'a [u8], sources: &dyn Sources) -> Result<Self> {
        let buffers = root.buffers.iter().map(|buffer| match &buffer.uri {
            Some(uri) => read_uri(uri, FileRole::Buffer, sources).map(Cow::Owned),
            None => Ok(Cow::Borrowed(binary)),
        });
        let buffers: Vec<_> = buffers.collect::<Result<_>>()?;
        let views = root.buffer_views.par_iter().enumerate().map(|(index, view)| {
            let Some(packed) = &view.extensions.meshopt else { return Ok(None) };
            let bytes = item(&buffers, packed.buffer, "buffer")?
                .get(packed.byte_offset..)
                .and_then(|rest| rest.get(..packed.byte_length));
            let unpacked =
                bytes.context("it runs past the end of its buffer").and_then(|bytes| unpack_meshopt(bytes, packed));
            unpacked.map(Some).with_context(|| format!("the meshopt data of buffer view {index}"))
        });
        Ok(Self { root, unpacked_views: views.collect::<Result<_>>()?, buffers })
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        if let Some(unpacked) = &self.unpacked_views[index] {
            return Ok(unpacked);
        }
        let rest = item(&self.buffers, view.buffer, "buffer")?.get(view.byte_offset..);
        rest.and_then(|rest| rest.get(..view.byte_length))
            .with_context(|| format!("buffer view {index} runs past the end of its buffer"))
    }

    /// The bytes of each of `count` elements.
    fn elements(&self, place: &Elements, count: usize, size: usize) -> Result<impl Iterator<Item = &[u8]>> {
        let index = place.buffer_view.context("it has no buffer view")?;
        let bytes = self.view(index)?.get(place.byte_offset..).unwrap_or_default();
        let stride = self.root.buffer_views[index].byte_stride.filter(|&stride| stride > 0).unwrap_or(size);
        let end = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        ensure!(end <= bytes.len(), "it runs past the end of buffer view {index}");
        Ok((0..count).map(move |element| &bytes[element * stride..][..size]))
    }

    /// An accessor's elements, which must have one of these numbers of components. Missing ones are 1.
    pub fn read<T>(&self, index: usize, widths: &[usize], convert: impl Fn([f64; 4]) -> T) -> Result<Vec<T>> {
        self.read_from(None, index, widths, |&[x, y, z, w, ..]| convert([x, y, z, w]))
    }

    pub fn read_from<T>(
        &self,
        unpacked: Option<&Unpacked>,
        index: usize,
        widths: &[usize],
        convert: impl Fn(&[f64; 16]) -> T,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let shapes = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
            let width = shapes
                .into_iter()
                .find(|(shape, width)| *shape == accessor.shape && widths.contains(width))
                .map(|(_, width)| width);
            let width = width.with_context(|| format!("its type cannot be {} here", accessor.shape))?;
            let (size, one, read) =
                component(unpacked.map_or(accessor.elements.component_type, |unpacked| unpacked.component_type))?;
            let element = |bytes: &[u8]| {
                let mut values = [1.0; 16];
                for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(size)) {
                    *value = if accessor.normalized { (read(bytes) / one).max(-1.0) } else { read(bytes) };
                }
                convert(&values)
            };
            let mut values: Vec<T> = if let Some(unpacked) = unpacked {
                unpacked.bytes.chunks_exact(size * width).map(element).collect()
            } else if accessor.elements.buffer_view.is_some() {
                self.elements(&accessor.elements, accessor.count, size * width)?.map(element).collect()
            } else {
                ensure!(accessor.count <= MAX_IMPLIED_ELEMENTS, "it has {} elements and no data", accessor.count);
                (0..accessor.count).map(|_| element(&[0; 64][..size * width])).collect()
            };
            if let Some(sparse) = &accessor.sparse {
                let (place_size, _, read_place) = component(sparse.indices.component_type)?;
                let places = self.elements(&sparse.indices, sparse.count, place_size)?;
                for (place, bytes) in places.zip(self.elements(&sparse.values, sparse.count, size * width)?) {
                    *values.get_mut(read_place(place) as usize).context("a sparse index is out of range")? =
                        element(bytes);
                }
            }
            Ok::<_, anyhow::Error>(values)
        };
        read().with_context(|| format!("accessor {index}"))
    }
}
