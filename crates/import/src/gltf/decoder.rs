//! Reads buffer views and accessors. Every offset and count is checked.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::{
    Accessor, Elements, Gltf, Root,
    compression::{Unpacked, unpack_meshopt},
    item,
};
use crate::Bytes;

/// An accessor with no data of its own could otherwise ask for any amount of memory.
const MAX_IMPLIED_ELEMENTS: usize = 1 << 24;

/// Decodes what is in a glTF file's buffers. It holds the views that meshopt had compressed, so drop it when done.
pub struct Decoder<'a> {
    /// The file.
    pub gltf: &'a Gltf,
    /// Its document.
    pub root: &'a Root,
    /// For each buffer view that is compressed.
    unpacked_views: Vec<Option<Bytes>>,
}

impl Accessor {
    /// How many numbers an element has. None for a matrix smaller than 4×4, which nothing in a model uses.
    pub fn width(&self) -> Option<usize> {
        let shapes = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        shapes.into_iter().find(|(shape, _)| *shape == self.shape).map(|(_, width)| width)
    }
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

/// Elements of one size, a stride apart.
struct Strided {
    bytes: Bytes,
    stride: usize,
    size: usize,
    count: usize,
}

impl Strided {
    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let bytes: &[u8] = &self.bytes;
        (0..self.count).map(move |element| &bytes[element * self.stride..][..self.size])
    }
}

impl<'a> Decoder<'a> {
    /// Unpacks the file's meshopt streams, if it has any.
    pub fn new(gltf: &'a Gltf) -> Result<Self> {
        let views = gltf.root.buffer_views.par_iter().enumerate().map(|(index, view)| {
            let Some(packed) = &view.extensions.meshopt else { return Ok(None) };
            let bytes = item(&gltf.buffers, packed.buffer, "buffer")?.part(packed.byte_offset, packed.byte_length);
            let unpacked =
                bytes.context("it runs past the end of its buffer").and_then(|bytes| unpack_meshopt(&bytes, packed));
            unpacked.map(|bytes| Some(bytes.into())).with_context(|| format!("the meshopt data of buffer view {index}"))
        });
        Ok(Self { gltf, root: &gltf.root, unpacked_views: views.collect::<Result<_>>()? })
    }

    /// A buffer view's bytes, unpacked.
    pub fn view(&self, index: usize) -> Result<Bytes> {
        match self.unpacked_views.get(index) {
            Some(Some(unpacked)) => Ok(unpacked.clone()),
            _ => self.gltf.stored_view(index),
        }
    }

    fn elements(&self, place: &Elements, count: usize, size: usize) -> Result<Strided> {
        let index = place.buffer_view.context("it has no buffer view")?;
        let view = self.view(index)?;
        let stride = self.root.buffer_views[index].byte_stride.filter(|&stride| stride > 0).unwrap_or(size);
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = view.part(place.byte_offset.min(view.len()), length);
        let bytes = bytes.with_context(|| format!("it runs past the end of buffer view {index}"))?;
        Ok(Strided { bytes, stride, size, count })
    }

    /// An accessor's elements, which must have one of these numbers of components. Missing ones are 1.
    pub fn read<T>(&self, index: usize, widths: &[usize], convert: impl Fn([f64; 4]) -> T) -> Result<Vec<T>> {
        self.read_from(None, index, widths, |&[x, y, z, w, ..]| convert([x, y, z, w]))
    }

    pub(super) fn read_from<T>(
        &self,
        unpacked: Option<&Unpacked>,
        index: usize,
        widths: &[usize],
        convert: impl Fn(&[f64; 16]) -> T,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let width = accessor.width().filter(|width| widths.contains(width));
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
                self.elements(&accessor.elements, accessor.count, size * width)?.iter().map(element).collect()
            } else {
                ensure!(accessor.count <= MAX_IMPLIED_ELEMENTS, "it has {} elements and no data", accessor.count);
                (0..accessor.count).map(|_| element(&[0; 64][..size * width])).collect()
            };
            if let Some(sparse) = &accessor.sparse {
                let (place_size, _, read_place) = component(sparse.indices.component_type)?;
                let places = self.elements(&sparse.indices, sparse.count, place_size)?;
                for (place, bytes) in
                    places.iter().zip(self.elements(&sparse.values, sparse.count, size * width)?.iter())
                {
                    *values.get_mut(read_place(place) as usize).context("a sparse index is out of range")? =
                        element(bytes);
                }
            }
            Ok::<_, anyhow::Error>(values)
        };
        read().with_context(|| format!("accessor {index}"))
    }
}
