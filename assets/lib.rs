//! The demo scenes and their files, built into the binary.

use include_dir::{Dir, include_dir};

/// The `demo` folder.
pub static DEMO: Dir = include_dir!("$CARGO_MANIFEST_DIR/demo");
