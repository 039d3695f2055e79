//! All reading and writing of files.
//!
//! A [`Loader`] reads the assets that a scene names in its [`Folder`], and a [`Watcher`] says when they change. Every file
//! whose name the user chose is written through [`Output`], which replaces nothing that they did not mean to lose.
//!
//! ```
//! use softbox_assets::{Inputs, Output, Replace, WouldReplace};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("notes.txt");
//! Output::begin(&file, &Inputs::default(), Replace::Nothing)?.finish(b"first")?;
//! let second = Output::begin(&file, &Inputs::default(), Replace::Nothing);
//! assert!(second.is_err_and(|error| error.is::<WouldReplace>()));
//! # anyhow::Ok(())
//! ```

pub mod entities;
mod folder;
mod images;
mod letter_case;
mod loader;
mod opened_map;
mod output;
mod recovery;
mod source;
mod user;
mod watcher;
mod writing;

pub use folder::{Folder, read_file, read_text, without_dots};
pub use images::MAX_TEXELS;
pub use loader::{
    AssetRef, Dependency, Loaded, Loader, holds_entities, is_scene, kind_of_file, list_folder, split_choice,
};
pub use opened_map::OpenedMap;
pub use output::{Inputs, Output, Replace, WouldReplace};
pub use recovery::{Rescue, Rescuer, Unsaved, UnsavedLater};
pub use softbox_formats::extension_of;
pub use source::SceneSource;
pub use user::UserFolders;
pub use watcher::Watcher;
pub use writing::write_file;
