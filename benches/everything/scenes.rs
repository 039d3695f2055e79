//! Seeded scenes to time.

use std::{fmt::Write, path::Path};

use anyhow::Result;
use softbox::assets::Folder;

const SHAPES: [&str; 6] = ["box", "box", "box", "ramp", "stairs", "cylinder"];
const MODELS: [&str; 3] = ["crate", "bench", "tree"];
const TEXTURES: [&str; 3] = ["brick", "planks", "leaves"];
const HUT: &str = "[[entity]]\nname = \"Walls\"\nsolid = { size = [2, 2, 2], material = \"orange\" }\n\n\
                   [[entity]]\nparent = \"Walls\"\ntransform.translate = [0, 2, 0]\nsolid = { shape = \"ramp\", size = [2, 1, 2] }\n";

/// Writes what the towns refer to.
pub fn write_assets(folder: &Path) -> Result<()> {
    Folder::write_demo_beside(&folder.join("demo"))?;
    Ok(std::fs::write(folder.join("hut.toml"), HUT)?)
}

/// Lots of fifty entities: quads, solids, some with cutters, models, a prefab, and now and then a light or a loose crate.
pub fn town(entities: usize, random: &mut fastrand::Rng) -> Result<String> {
    let (mut text, across) = (String::new(), (entities / 50).isqrt() + 1);
    for (index, lot, place) in (0..entities).map(|index| (index, index / 50, index % 50)) {
        let (turn, [x, z]) = (random.u32(..360), [(); 2].map(|()| f64::from(random.i32(-80..80)) / 8.0));
        let transform =
            format!("parent = \"e{}\"\ntransform = {{ translate = [{x}, 0, {z}], rotate = [0, {turn}, 0] }}", lot * 50);
        let (choice, size) = (random.usize(..SHAPES.len()), [(); 3].map(|()| random.u8(1..4)));
        let body = match place {
            0 => format!(
                "transform.translate = [{}, 0, {}]\ntextured_quad = {{ corner = [-12, 0, -12], across = [24, 0, 0], down = [0, 0, 24], material = \"green\" }}",
                lot % across * 24,
                lot / across * 24
            ),
            1 => format!("{transform}\nsolid.size = [4, 3, 0.25]"),
            2 => format!("parent = \"e{}\"\nsolid = {{ size = [1, 2, 1], cut = true }}", index - 1),
            3 => format!("{transform}\nmodel.path = \"hut.toml\""),
            4 if lot % 20 == 0 => {
                format!("parent = \"e{}\"\ntransform.translate = [0, 3, 0]\nlight.range = 8", lot * 50)
            }
            5 if lot % 20 == 0 => format!("{transform}\nsolid = {{}}\nbody = {{}}\nproperties = {{ health = {turn} }}"),
            4..12 => format!("{transform}\nsolid = {{ shape = \"{}\", size = {size:?} }}", SHAPES[choice]),
            12..24 => format!("{transform}\nmodel.path = \"demo-assets/models/{}.glb\"", MODELS[choice % MODELS.len()]),
            _ => format!(
                "{transform}\ntextured_quad = {{ texture = \"demo-assets/textures/{}.png\", corner = [0, 1, 0] }}",
                TEXTURES[choice % TEXTURES.len()]
            ),
        };
        write!(text, "[[entity]]\nid = \"e{index}\"\nname = \"Thing {index}\"\n{body}\n\n")?;
    }
    Ok(
        text + "[[entity]]\nname = \"Camera\"\ntransform = { translate = [-9, 8, -9], rotate = [-15, -135, 0] }\ncamera = {}\n"
    )
}

/// Characters all round the player, who chase through a yard of pillars, ramps and stairs.
pub fn crowd(characters: usize, random: &mut fastrand::Rng) -> Result<String> {
    let mut text = String::from("[[entity]]\nplayer.view = \"third\"\n\n");
    text += "[[entity]]\ntransform.translate = [0, -1, 0]\nsolid.size = [120, 1, 120]\n\n";
    for index in 0..400 {
        let [x, z] = [index % 20, index / 20].map(|cell| f64::from(cell) * 6.0 - 57.0);
        let (shape, turn) = (SHAPES[random.usize(..SHAPES.len())], random.u32(..360));
        writeln!(text, "[[entity]]\ntransform = {{ translate = [{x}, 0, {z}], rotate = [0, {turn}, 0] }}")?;
        writeln!(text, "solid = {{ shape = \"{shape}\", size = [2, 1.2, 3] }}\n")?;
    }
    for _ in 0..characters {
        let (x, z) = (random.i32(-9..=9) * 6, random.i32(-54..=54));
        writeln!(
            text,
            "[[entity]]\ntransform.translate = [{x}, 0, {z}]\nmodel.path = \"demo-assets/models/figure.glb\""
        )?;
        writeln!(
            text,
            "character = {{}}\nchase = {{ range = 1000, angle = 360, memory = 1e6, catch = \"nothing\" }}\n"
        )?;
    }
    Ok(text)
}

/// Each entity is the parent of the next.
pub fn chain(entities: usize) -> String {
    let link = |index: usize| {
        let parent = index.checked_sub(1).map(|above| format!("parent = \"e{above}\"\n")).unwrap_or_default();
        format!(
            "[[entity]]\nid = \"e{index}\"\n{parent}transform = {{ translate = [1, 0.001, 0], rotate = [0, 1, 0] }}\ntextured_quad = {{}}\n\n"
        )
    };
    (0..entities).map(link).collect()
}

/// Rough ground, as an OBJ file.
pub fn terrain(triangles: usize, random: &mut fastrand::Rng) -> Result<String> {
    let (mut text, side) = (String::new(), (triangles / 2).isqrt() + 1);
    for index in 0..side * side {
        writeln!(text, "v {} {:.2} {}", index % side, random.f32(), index / side)?;
    }
    for corner in (1..=side * (side - 1)).filter(|corner| corner % side != 0) {
        writeln!(text, "f {corner} {} {} {}", corner + side, corner + side + 1, corner + 1)?;
    }
    Ok(text)
}
