//! Small pictures that every SIMD level must match exactly. `SOFTBOX_BLESS=1 cargo test` draws them afresh.

use softbox::render::SimdLevel;

use crate::{cli::softbox, common::*};

/// Each picture's name in `tests/pictures`, and what `render` is given.
const PICTURES: [(&str, &str); 10] = [
    ("cloister", "assets/demo/cloister.toml --samples 1"),
    ("cloister-anti-aliased", "assets/demo/cloister.toml --samples 4"),
    ("game", "assets/demo/game.toml --samples 1"),
    ("house", "assets/demo/house.toml --samples 1"),
    ("house-plan", "assets/demo/house.toml --samples 1 --plan 1.5"),
    ("maze-columns", "assets/demo/maze.toml --samples 1 --renderer columns --resolution full"),
    ("solids", "tests/pictures/solids.toml --samples 1"),
    ("solids-normals", "tests/pictures/solids.toml --view normals"),
    ("solids-wireframe", "tests/pictures/solids.toml --view wireframe"),
    ("wall-mip", "docs/pipeline/wall.toml --view mip"),
];

#[test]
fn every_simd_level_draws_the_reference_pictures() {
    let levels = ["baseline", "sse4.2", "avx2", "avx512", "neon"];
    let levels: Vec<_> = levels.into_iter().filter(|level| level.parse::<SimdLevel>().is_ok()).collect();
    let folder = tempfile::tempdir().unwrap();
    let drawn = folder.path().join("drawn.png");
    for (name, arguments) in PICTURES {
        let reference = project(&format!("tests/pictures/{name}.png"));
        for level in &levels {
            let command = format!("render {arguments} --size 160x90 --simd {level} --out {}", drawn.display());
            assert_eq!(softbox(&project(""), &command).0, 0, "{command}");
            if std::env::var_os("SOFTBOX_BLESS").is_some() {
                std::fs::copy(&drawn, &reference).unwrap();
            }
            let [drawn, reference] = [&drawn, &reference].map(|file| image::open(file).unwrap().to_rgba8());
            let wrong = drawn.pixels().zip(reference.pixels()).filter(|(drawn, wanted)| drawn != wanted).count();
            assert_eq!(wrong, 0, "pixels of {name} differ with {level}");
        }
    }
}
