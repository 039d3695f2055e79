//! The scene file. It is split into blocks of text, one for each entity, that are read and changed on their own.
//! That keeps large files quick, and leaves everything that an edit does not touch exactly as it was.

mod copy;
mod field;
mod json;
mod new_values;
mod original;
mod paths;
mod prefab;
mod read;
mod read_value;
mod schema;
mod spans;
mod split;
mod value;
mod write;

pub use copy::text_of_copy;
pub use field::{Field, FieldMut, NumberMut, Parts, PartsMut, entries_of, fields_of, variant_names};
pub use json::{JsonError, from_json, text_from_json};
pub use new_values::{choose, clear_option, map_entry, option_content, push_item};
pub use original::Original;
pub use paths::{remembering, replace_asset_paths, repoint, visit_asset_paths};
pub use prefab::{read_json_prefab, read_prefab};
pub use read::{EntityRecord, FORMAT, Settings, read_entity, read_entity_over, read_settings};
pub use schema::json_schema;
pub use spans::Spans;
pub use split::{Block, check_entity_count, split};
pub use value::{changed_values, changes_as_table, cleared_values, none_value, number, repeat_edit, to_json, to_value};
pub use write::{BlockEditor, KeyPath};
