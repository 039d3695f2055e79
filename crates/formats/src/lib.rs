//! File formats: bytes in, a value and its problems out. Nothing here touches the disk.
//!
//! [`IMPORTERS`] and [`EXPORTERS`] list the formats. A model's importer gives an [`Import`](softbox_import::Import),
//! from which [`derive_model`] makes the renderer's copy. [`scene`] reads and edits scene files.
//!
//! ```
//! use softbox_formats::scene::read_entity;
//! use softbox_scene::{Registry, Transform};
//!
//! let record = read_entity("[[entity]]\ntransform.translate = [1, 2, 3]", &Registry::default());
//! assert_eq!(record.get::<Transform>().unwrap().translate.y, 2.0);
//! ```

mod diagnostic;
pub mod export;
mod exporters;
mod extension;
pub mod gltf;
pub mod hdr;
pub mod image;
mod image_container;
mod importers;
pub mod input;
mod line_mesh;
mod model;
pub mod obj;
pub mod quake;
pub mod scene;
mod sources;
pub mod stamp;
mod tangents;
mod text;
mod unread;
mod uv_sets;

pub use diagnostic::{Diagnostic, Lines, Place, Severity, Suggestions, suggestion};
pub use exporters::{EXPORTERS, Exporter, ModelWriter, Structure, WriteModel, exportable_formats};
pub use extension::{extension_of, list_extensions};
pub use importers::{Content, IMPORTERS, Importer, openable_formats};
pub use model::{derive_model, unread};
pub use sources::{FileRole, Sources};
pub use text::{TextStyle, decode_text};
pub use unread::{Unread, UnreadCounts};
