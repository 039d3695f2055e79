//! The demo scenes and their files, built into the binary.

use include_dir::{Dir, include_dir};

/// The `demo` folder: the scenes, and their models, textures and scripts.
pub static DEMO: Dir = include_dir!("$CARGO_MANIFEST_DIR/demo");
