//! Damages good files in seeded ways. Whatever is left must open or be refused, and never panic.

use softbox::{
    assets::SceneSource,
    play::{Play, Start},
};

use crate::{cli::softbox, common::*};

const ODD_WORDS: [&str; 12] =
    ["0", "-1", "1e39", "-1e308", "nan", "inf", "4294967295", "99999999999999999999", "1e-320", "", "\"\"", "3"];
const MAP: &str = "{\n\"classname\" \"worldspawn\"\n\"wad\" \"a.wad\"\n{\n( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) a [ 0 1 0 0 ] [ 0 0 -1 0 ] 0 1 1\n\
    ( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) a 0 0 30 1 1\n( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) a 0 0 0 1 1\n( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) a 0 0 0 1 1\n}\n}\n\
    {\n\"classname\" \"light\"\n\"origin\" \"1 2 3\"\n\"light\" \"200\"\n}\n";
const OBJ: &str = "mtllib d.mtl\nv 0 0 0 1 0 0\nv 2 0 0\nv 1 1 0\nv 2 2 0\nv 0 2 0\nvt 0 1\nvn 0 0 1\nusemtl gray\nf 1/1/1 2/1/1 3 4 -1\nl 1 2 3\np 4\n";

fn damaged(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        match (random.u8(..10), bytes[at..].iter().position(u8::is_ascii_digit)) {
            (0, _) => bytes.truncate(at),
            (3, _) => {
                let odd = random.choice([f32::from_bits(u32::MAX), f32::INFINITY, f32::MAX, 1e-40]).unwrap();
                bytes[at / 4 * 4..].iter_mut().zip(odd.to_le_bytes()).for_each(|(byte, odd)| *byte = odd);
            }
            (1 | 2, _) | (_, None) => bytes.get_mut(at).into_iter().for_each(|byte| *byte = random.u8(..)),
            (_, Some(gap)) => {
                let length =
                    bytes[at + gap..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
                bytes.splice(at + gap..at + gap + length, random.choice(ODD_WORDS).unwrap().bytes());
            }
        }
    }
    bytes
}

#[test]
fn no_damaged_file_causes_a_panic() {
    let folder = crate::exchange::level();
    for output in ["b.gltf", "c.glb", "d.obj"] {
        assert_eq!(softbox(folder.path(), &format!("convert a.toml {output}")).0, 0);
    }
    let lump = [&[0; 16][..], &[2, 2, 40, 0, 0, 0].map(u32::to_le_bytes).concat(), &[1, 2, 3, 4]].concat();
    let entry = [&[12, 44, 44, 0x44].map(u32::to_le_bytes).concat()[..], b"a", &[0; 15]].concat();
    write(folder.path(), "a.wad", [&b"WAD2"[..], &[1, 56].map(u32::to_le_bytes).concat(), &lump, &entry].concat());
    [("a.map", MAP), ("d.obj", OBJ)].into_iter().for_each(|(name, text)| _ = write(folder.path(), name, text));
    std::fs::copy(project("assets/demo/game.toml"), folder.path().join("a-assets/game.toml")).unwrap();
    let files = [
        ["a.toml"; 2],
        ["a-assets/game.toml"; 2],
        ["b.gltf"; 2],
        ["b.gltf.bin", "b.gltf"],
        ["c.glb"; 2],
        ["d.obj"; 2],
        ["d.mtl", "d.obj"],
        ["a.map"; 2],
        ["a.wad", "a.map"],
    ];
    for [victim, opened] in files.map(|names| names.map(|name| folder.path().join(name))) {
        assert_eq!(problems(&open(&opened)), [""; 0]);
        let good = std::fs::read(&victim).unwrap();
        for seed in 0..rounds(25) {
            std::fs::write(&victim, damaged(&good, &mut fastrand::Rng::with_seed(seed))).unwrap();
            let outcome = std::panic::catch_unwind(|| {
                let Ok(mut document) = SceneSource::open(&opened).map(load) else { return };
                problems(&document);
                picture(&mut document, [[3.0, 2.0, 4.0], [0.0; 3]], [48, 32]);
                let _ = softbox::formats::gltf::write_glb(
                    &document.export_nodes(None, false),
                    "",
                    &|_| Some(Vec::new()),
                    &|_| {},
                );
                let mut play = Play::new(&mut document.world, Start::Feet(glam::DVec3::Y));
                (0..3).for_each(|_| play.step(&mut document.world, Default::default()));
            });
            assert!(outcome.is_ok(), "{} with seed {seed}", victim.display());
        }
        std::fs::write(&victim, good).unwrap();
    }
}
