//! Finds the maps that belong to a texture, by the ways in which texture sites and painting programs name them.

use softbox_assets::{Folder, extension_of};
use softbox_formats::image;
use softbox_scene::{AssetPath, Material, NormalFormat};

// Each list of words has the best first. They are in lower case, with no separators.
const COLOR: &[&str] = &[
    "basecolor",
    "basecolour",
    "albedotransparency",
    "albedo",
    "diffuse",
    "color",
    "colour",
    "diff",
    "col",
    "alb",
    "bc",
    "d",
];
const OPENGL_NORMAL: &[&str] =
    &["normalgl", "norgl", "normalopengl", "normalogl", "normal", "normals", "normalmap", "norm", "nrm", "nor", "n"];
const DIRECTX_NORMAL: &[&str] = &["normaldx", "nordx", "normaldirectx"];
const ORM: &[&str] = &["orm", "occlusionroughnessmetallic", "arm"];
const ROUGHNESS: &[&str] = &["roughness", "rough", "rgh"];
const METALLIC: &[&str] = &["metallic", "metalness", "metal"];
const OCCLUSION: &[&str] = &["ambientocclusion", "occlusion", "ao", "mixedao", "occ"];
const EMISSION: &[&str] = &["emission", "emissive", "emit"];
/// Beside a plain `wall.png`, a file with one of these may well be another wall.
const AMBIGUOUS: &[&str] = &["n", "arm", "rough", "metal"];

/// Gives a material the maps of its new texture. Those that did not come with its `old_texture` are kept.
pub fn change_maps(material: &mut Material, old_texture: &AssetPath, folder: &Folder) {
    let old = maps_beside(old_texture, folder);
    let new = maps_beside(&material.texture, folder);
    let is_free = |own: &AssetPath, old: &AssetPath| own.is_empty() || own == old;
    if is_free(&material.normal_map, &old.normal_map) {
        material.normal_format = new.normal_format;
    }
    for (own, old, new) in [
        (&mut material.normal_map, old.normal_map, new.normal_map),
        (&mut material.orm_map, old.orm_map, new.orm_map),
        (&mut material.roughness_map, old.roughness_map, new.roughness_map),
        (&mut material.metallic_map, old.metallic_map, new.metallic_map),
        (&mut material.occlusion_map, old.occlusion_map, new.occlusion_map),
        (&mut material.emissive_map, old.emissive_map, new.emissive_map),
    ] {
        if is_free(own, &old) {
            *own = new;
        }
    }
}

fn maps_beside(texture: &AssetPath, folder: &Folder) -> Material {
    let file = folder.locate(texture.as_str()).filter(|_| !texture.is_empty());
    let entries = file.and_then(|file| std::fs::read_dir(file.parent()?).ok()).into_iter().flatten().flatten();
    let images = entries.filter(|entry| image::EXTENSIONS.contains(&extension_of(&entry.path()).as_str()));
    let mut names: Vec<String> = images.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    maps_among(texture, &names)
}

/// A material that has only the maps. `names` are those of the images in the texture's folder.
fn maps_among(texture: &AssetPath, names: &[String]) -> Material {
    let words = words_of(texture.stem());
    // The last word for a colour, or pair of words such as `base_color`, is where a map has its own word.
    let runs = (1..=words.len()).rev().flat_map(|end| [end.saturating_sub(2)..end, end - 1..end]);
    let color = runs.into_iter().find(|run| COLOR.contains(&words[run.clone()].concat().as_str()));
    let is_plain = color.is_none();
    let color = color.unwrap_or(words.len()..words.len());
    let before = words[..color.start].concat();
    let after = words[color.end..].concat();

    let mut kin = Vec::new();
    for name in names {
        let whole = words_of(AssetPath::new(name).stem()).concat();
        if let Some(word) = whole.strip_prefix(&before).and_then(|rest| rest.strip_suffix(&after))
            && !(is_plain && AMBIGUOUS.contains(&word))
        {
            kin.push((word.to_owned(), AssetPath::new(name).seen_through(texture)));
        }
    }
    let find = |words: &[&str]| {
        let found = words.iter().find_map(|word| kin.iter().find(|(own, _)| own == word));
        found.map(|(_, path)| path.clone()).unwrap_or_default()
    };

    let mut maps = Material {
        normal_map: find(OPENGL_NORMAL),
        orm_map: find(ORM),
        emissive_map: find(EMISSION),
        ..Material::default()
    };
    if maps.normal_map.is_empty() && !find(DIRECTX_NORMAL).is_empty() {
        maps.normal_map = find(DIRECTX_NORMAL);
        maps.normal_format = NormalFormat::Directx;
    }
    if maps.orm_map.is_empty() {
        maps.roughness_map = find(ROUGHNESS);
        maps.metallic_map = find(METALLIC);
        maps.occlusion_map = find(OCCLUSION);
    }
    maps
}

/// In lower case. A word ends at a separator, and before a capital that follows a small letter or a digit.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && !previous.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first name is the texture. The result has the normal, ORM, roughness, metallic, occlusion and emissive maps.
    fn found(names: &str) -> String {
        let names: Vec<String> = names.split(' ').map(Into::into).collect();
        let maps = maps_among(&AssetPath::new(&names[0]), &names);
        let all = [
            maps.normal_map,
            maps.orm_map,
            maps.roughness_map,
            maps.metallic_map,
            maps.occlusion_map,
            maps.emissive_map,
        ];
        all.each_ref().map(AssetPath::stem).join(",")
    }

    #[test]
    fn each_way_of_naming_a_set_is_known() {
        for (names, expected) in [
            ("wall_albedo.png WALL_Normal.JPG wall2_normal.png wall_ao.png", "WALL_Normal,,,,wall_ao,"),
            (
                "Metal01_1K-JPG_Color.jpg Metal01_1K-JPG_NormalDX.jpg Metal01_1K-JPG_NormalGL.jpg Metal01_1K-JPG_Metalness.jpg",
                "Metal01_1K-JPG_NormalGL,,,Metal01_1K-JPG_Metalness,,",
            ),
            (
                "metal_plate_diff_2k.jpg metal_plate_nor_gl_1k.png metal_plate_nor_gl_2k.png metal_plate_arm_2k.jpg metal_plate_rough_2k.jpg",
                "metal_plate_nor_gl_2k,metal_plate_arm_2k,,,,",
            ),
            (
                "Gun_Base_Color.png Gun_Normal_OpenGL.png Gun_Mixed_AO.png Gun_Emissive.png",
                "Gun_Normal_OpenGL,,,,Gun_Mixed_AO,Gun_Emissive",
            ),
            ("T_Rock_D.tga T_Rock_N.tga T_Rock_ORM.tga", "T_Rock_N,T_Rock_ORM,,,,"),
            ("WallAlbedo.png WallRoughness.png", ",,WallRoughness,,,"),
            ("albedo.png normal.png", "normal,,,,,"),
            ("wall.png wall_normal.png wall_metal.png wall_n.png metallic_wall.png", "wall_normal,,,,,"),
        ] {
            assert_eq!(found(names), expected, "{names}");
        }
    }
}
