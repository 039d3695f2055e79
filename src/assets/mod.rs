//! All reading and writing of files.

mod folder;
mod inputs;
mod loader;
mod recovery;
mod source;
mod user;
mod watcher;

pub use folder::{Folder, in_real_folder, read_file, read_text, write_file};
pub use inputs::Inputs;
pub use loader::{
    AssetRef, Loaded, Loader, extension_of, holds_entities, is_scene, kind_of_file, list_folder, split_choice,
};
pub use recovery::{Rescue, Rescuer, Unsaved};
pub use source::SceneSource;
pub use user::UserFolders;
pub use watcher::Watcher;
