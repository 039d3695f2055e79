//! glTF 2.0 and GLB. [`Root`] has the document's structure, and a [`Decoder`] gives what is in its buffers.

mod animation;
mod compression;
mod decoder;
mod material;
mod primitive;
mod schema;

use anyhow::{Context, Result};
use serde_json::Value;

pub use self::{
    animation::{Clip, Interpolation, Joint, Property, Track},
    decoder::Decoder,
    primitive::PrimitiveDecoder,
    schema::*,
};
use crate::Bytes;

/// A glTF file, with its buffers and images.
pub struct Gltf {
    /// The document, typed. A data URI in it is cut off after its comma, since its bytes are below.
    pub root: Root,
    /// The document as it was written.
    pub json_bytes: Bytes,
    /// One for each of the root's buffers.
    pub buffers: Vec<Bytes>,
    /// One for each of the root's images.
    pub images: Vec<ImageData>,
}

/// An image, still encoded.
pub enum ImageData {
    /// Its original bytes.
    Bytes(Bytes),
    /// A file of its own that is not drawn, so it has not been read. The path starts from the model's folder.
    File(String),
    /// Why it could not be read.
    Unreadable(String),
}

impl Gltf {
    /// The whole document, with what [`Root`] has no field for, such as an unknown extension on a node.
    /// Each call parses it.
    pub fn json(&self) -> Result<Value> {
        Ok(serde_json::from_str(&schema::text_of(&self.json_bytes))?)
    }

    /// How many bytes a [`Decoder`] unpacks from meshopt's streams.
    pub fn meshopt_size(&self) -> usize {
        let streams = self.root.buffer_views.iter().filter_map(|view| view.extensions.meshopt.as_ref());
        streams.map(|stream| stream.count.saturating_mul(stream.byte_stride)).fold(0, usize::saturating_add)
    }

    /// A buffer view's bytes as they are stored.
    pub fn stored_view(&self, index: usize) -> Result<Bytes> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let bytes = item(&self.buffers, view.buffer, "buffer")?.part(view.byte_offset, view.byte_length);
        bytes.with_context(|| format!("buffer view {index} runs past the end of its buffer"))
    }
}

/// Looks up an index that the file gave. An error calls the item `what`.
pub fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    items.get(index).with_context(|| format!("there is no {what} {index}"))
}
