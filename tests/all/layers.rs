//! Holds `ARCHITECTURE.md` true.

use std::path::Path;

use crate::common::project;

/// Each with the crates that it must not use.
const LAYERS: [(&str, &[&str]); 10] = [
    ("geometry", &["bevy_ecs", "egui", "std::fs"]),
    ("raster", &["bevy_ecs", "egui", "std::fs"]),
    ("scene", &["egui", "std::fs"]),
    ("formats", &["egui", "std::fs"]),
    ("assets", &["egui"]),
    ("edit", &["egui"]),
    ("play", &["egui", "std::fs"]),
    ("window", &["bevy_ecs"]),
    ("editor", &["winit"]),
    ("cli", &[]),
];

fn code_under(folder: &Path) -> String {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { code_under(&path) } else { std::fs::read_to_string(path).unwrap() }).collect()
}

#[test]
fn a_layer_uses_only_those_before_it() {
    for (index, (layer, banned)) in LAYERS.into_iter().enumerate() {
        let code = code_under(&project("src").join(layer));
        for name in LAYERS[index + 1..].iter().map(|(later, _)| later).chain(banned) {
            let is_word_start = |(at, _): (usize, &str)| {
                !code[..at].ends_with(|before: char| before.is_alphanumeric() || before == '_')
            };
            assert!(!code.match_indices(&format!("{name}::")).any(is_word_start), "{layer} uses {name}");
        }
    }
}
