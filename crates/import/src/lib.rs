//! All that a model's file said, as plain data. Nothing here knows the renderer or the disk.
//!
//! `softbox-formats` makes an [`Import`] from a file, and derives the renderer's model from it. Vertices, keys and
//! images stay in the file's own [`Bytes`], and are decoded when they are asked for.
//!
//! ```
//! use softbox_import::gltf::{Gltf, Root};
//!
//! let json = r#"{ "nodes": [{ "name": "Door", "extensions": { "ACME_lock": { "pins": 5 } } }] }"#;
//! let gltf = Gltf {
//!     root: Root::parse(json.as_bytes())?,
//!     json_bytes: json.as_bytes().to_vec().into(),
//!     buffers: Vec::new(),
//!     images: Vec::new(),
//! };
//! assert_eq!(gltf.root.nodes[0].name.as_deref(), Some("Door"));
//! assert_eq!(gltf.json()?["nodes"][0]["extensions"]["ACME_lock"]["pins"], 5);
//! # anyhow::Ok(())
//! ```

mod bytes;
pub mod gltf;
pub mod obj;

pub use bytes::Bytes;

/// A model's file, with the files that it names.
pub enum Import {
    /// glTF 2.0 or GLB.
    Gltf(Box<gltf::Gltf>),
    /// Wavefront OBJ with MTL.
    Obj(obj::Obj),
}
