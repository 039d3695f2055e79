//! The scene file. It is split into blocks of text, one for each entity, that are read and changed on their own.
//! That keeps large files quick, and leaves everything that an edit does not touch exactly as it was.

mod field;
mod read;
mod split;
mod value;
mod write;

pub use field::{Field, FieldMut, asset_paths, fields_of, optional_content, set_optional};
pub use read::{EntityRecord, FORMAT, read_entity, read_settings, span_of};
pub use split::{Block, split};
pub use value::{changed_values, number, repeat_edit, to_json, to_value};
pub use write::{BlockEditor, KeyPath};
