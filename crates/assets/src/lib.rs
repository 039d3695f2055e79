//! All reading and writing of files.

pub mod entities;
mod folder;
mod images;
mod letter_case;
mod loader;
mod output;
mod recovery;
mod source;
mod user;
mod watcher;
mod writing;

pub use folder::{Folder, in_real_folder, read_file, read_text};
pub use images::MAX_TEXELS;
pub use loader::{
    AssetRef, Dependency, Loaded, Loader, holds_entities, is_scene, kind_of_file, list_folder, split_choice,
};
pub use output::{Inputs, Output, Replace, WouldReplace};
pub use recovery::{Rescue, Rescuer, Unsaved, UnsavedLater};
pub use softbox_formats::extension_of;
pub use source::SceneSource;
pub use user::UserFolders;
pub use watcher::Watcher;
pub use writing::write_file;
