//! The extensions of files' names.

use std::path::Path;

/// In lower case, without the dot.
pub fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Extensions as a message lists them.
///
/// ```
/// assert_eq!(softbox_formats::list_extensions(&["a", "b", "c"]), ".a, .b or .c");
/// ```
pub fn list_extensions(extensions: &[&str]) -> String {
    match extensions {
        [] => String::new(),
        [only] => format!(".{only}"),
        [others @ .., last] => format!(".{} or .{last}", others.join(", .")),
    }
}
