//! All reading and writing of files.

mod folder;
mod loader;
mod source;

pub use folder::{Folder, read_file, write_file};
pub use loader::{AssetRef, Loaded, Loader, kind_of_file};
pub use source::SceneSource;
