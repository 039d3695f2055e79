//! OBJ and MTL, in and out.

use std::{f64::consts::TAU, fmt::Write, path::Path, sync::Arc};

use glam::{DAffine3, DVec2, DVec3, Vec3};
use serde_json::json;
use softbox::{
    document::Document,
    render::{Alpha, DebugView, Model},
    scene,
};

use crate::{
    common::*,
    exchange::{difference, export},
};

const SQUARE: &str = "mtllib a.mtl\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n\
    usemtl m\nf 1/1 2/2 3/3 4/4\n";

/// `a.obj` is a square in the material of these statements, and each image is one row of `0xRRGGBBAA`.
pub fn square(statements: &str, images: &[(&str, &[u32])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.obj", SQUARE);
    write(folder.path(), "a.mtl", format!("newmtl m\n{statements}\n"));
    for (name, pixels) in images {
        write_png(&folder.path().join(name), pixels.len() as u32, pixels);
    }
    folder
}

/// The colours a quarter and three quarters of the way across the square, seen from this Z.
fn halves_from(file: &Path, z: f64) -> [u32; 2] {
    let scene = format!("{PLAIN}[[entity]]\nmodel.path = '{}'\n", file.file_name().unwrap().display());
    let mut document = open(&write(file.parent().unwrap(), "view.toml", scene));
    assert_eq!(problems(&document), [""; 0]);
    [-0.5, 0.5].map(|x| picture(&mut document, [[x, 0.0, z], [x, 0.0, 0.0]], [33, 33]).pixel(16, 16))
}

/// In `a.obj`, and after each step of a round trip through glTF.
#[track_caller]
fn assert_halves(folder: &Path, expected: [u32; 2]) {
    let source = folder.join("a.obj");
    let gltf = export(&source, "b.glb");
    for file in [export(&source, "c.obj"), export(&gltf, "d.obj"), gltf, source] {
        for z in [1.0, -1.0] {
            let found = halves_from(&file, z);
            assert_color(found[0], expected[0]);
            assert_color(found[1], expected[1]);
        }
    }
}

fn read(text: impl AsRef<[u8]>) -> Document {
    open(&write(tempfile::tempdir().unwrap().path(), "a.obj", text))
}

fn model(document: &Document) -> Arc<Model> {
    scene::model_of(&document.world, document.entities().next().unwrap().1).unwrap()
}

#[test]
fn the_alpha_of_a_diffuse_map_is_no_opacity() {
    let images: &[(&str, &[u32])] = &[("gloss.png", &[0xff000010])];
    assert_halves(square("map_Kd gloss.png", images).path(), [0xff0000; 2]);
    assert_halves(square("d 0.4\nmap_Kd gloss.png", images).path(), [0x660000; 2]);
}

#[test]
fn an_opacity_map_multiplies_the_opacity() {
    let images: &[(&str, &[u32])] =
        &[("grey.png", &[0x666666ff]), ("red.png", &[0xff000066]), ("holes.png", &[0xff, 0xff, u32::MAX, u32::MAX])];
    for (statements, expected) in [
        ("Kd 1 0 0\nmap_d grey.png", [0x660000; 2]),
        ("Kd 1 0 0\nd 0.5\nmap_d grey.png", [0x330000; 2]),
        ("map_Kd red.png\nmap_d red.png", [0x660000; 2]),
        ("Kd 0 1 0\nmap_d -imfchan r red.png", [0x00ff00; 2]),
        ("Kd 0 1 0\nmap_d -mm 0 0.5 grey.png", [0x003300; 2]),
        ("map_Kd red.png\nmap_d holes.png", [0, 0xff0000]),
        ("map_Kd red.png\nmap_d -o 0.5 0 0 holes.png", [0xff0000, 0]),
    ] {
        assert_halves(square(statements, images).path(), expected);
    }
    let cut_out = open(&square("map_d holes.png", images).path().join("a.obj"));
    assert_eq!(model(&cut_out).materials()[1].alpha, Alpha::Mask { cutoff: 0.5 });
}

#[test]
fn an_emissive_map_multiplies_the_emission() {
    let images: &[(&str, &[u32])] = &[("sign.png", &[0xff, 0xff, u32::MAX, u32::MAX])];
    for (statements, expected) in [
        ("Kd 0.05 0.05 0.05\nKe 1 1 1\nmap_Ke sign.png", [0x3f3f3f, 0xffffff]),
        ("Kd 0 0 0\nKe 0 1 0\nmap_Ke sign.png", [0, 0x00ff00]),
        ("Kd 0 0 0\nmap_Ke -o 0.5 0 sign.png", [0xffffff, 0]),
        ("Kd 1 0 0\nKe 0 0 1\nmap_Kd sign.png\nmap_Ke sign.png", [0, 0xff00ff]),
    ] {
        assert_halves(square(statements, images).path(), expected);
    }
}

#[test]
fn a_clamped_map_stays_clamped() {
    let folder = square("map_Kd -clamp on -s 3 3 1 t.png", &[("t.png", &[0x0000ffff, 0xff0000ff])]);
    assert_halves(folder.path(), [0xff0000; 2]);
    assert!(std::fs::read_to_string(folder.path().join("d.mtl")).unwrap().contains("map_Kd -clamp on "));
}

#[test]
fn a_gltf_material_is_drawn_alike_from_obj() {
    for (pointer, value) in [
        ("/samplers/0", json!({ "magFilter": 9728, "wrapS": 33648 })),
        ("/materials/0/alphaMode", json!("OPAQUE")),
        ("/materials/0/alphaMode", json!("BLEND")),
        ("/materials/0/alphaCutoff", json!(0.9)),
        ("/materials/0/extensions", json!({ "KHR_materials_unlit": {} })),
        ("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0, 0, 0, 1])),
        ("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([1, 1, 1, 0.6])),
    ] {
        let mut gltf = crate::gltf::square();
        gltf["samplers"][0] = json!({});
        gltf["materials"][0] = json!({
            "alphaMode": "MASK", "alphaCutoff": 0.5, "extensions": {},
            "pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 1], "baseColorTexture": { "index": 0, "texCoord": 1 } },
        });
        *gltf.pointer_mut(pointer).unwrap() = value;
        let folder = tempfile::tempdir().unwrap();
        write_png(&folder.path().join("two colours.png"), 2, &[0xff0000ff, 0x0000ff40]);
        let source = write(folder.path(), "a.gltf", gltf.to_string());
        let found = difference(&source, &export(&source, "b.obj"), 1.5, DebugView::Lit);
        assert!(found < 0.001, "{pointer}: {found}");
    }
}

#[test]
fn every_exported_material_and_object_has_a_name_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = String::new();
    for (index, name) in ["a b", "a#b", "a_b.001", "A\\nB"].into_iter().enumerate() {
        writeln!(scene, "[materials.\"{name}{}\"]\ncolor = '#{index}00'", if index == 3 { ".002" } else { "" })
            .unwrap();
    }
    for name in ["a b", "a#b", "a_b.001", "A\\nB.002"] {
        writeln!(scene, "[[entity]]\nname = \"{name}\"\ntextured_quad.material = \"{name}\"").unwrap();
    }
    let exported = model(&open(&export(&write(folder.path(), "a.toml", scene), "b.obj")));
    let expected = ["a_b", "a_b.001", "a_b.001.001", "A_B.002"];
    assert_eq!(Vec::from_iter(exported.parts().iter().map(|part| part.name.as_str())), expected);
    let materials = &exported.materials()[1..];
    assert_eq!(Vec::from_iter(materials.iter().map(|material| material.name.as_deref().unwrap())), expected);
    assert!(materials.is_sorted_by(|a, b| a.color.x < b.color.x));
}

#[test]
fn surveyed_coordinates_survive_export() {
    let folder = tempfile::tempdir().unwrap();
    let near = ["v 500000 0 5400000", "v 500000.2 0 5400000", "v 500000 0 5400000.2"];
    let far = ["v -712345.678 3 9876543.21", "v -712345.001 3 9876543.21", "v -712345.678 3 9876543.999"];
    let source =
        write(folder.path(), "a.obj", format!("{}\nf 1 2 3\no far\n{}\nf 4 5 6", near.join("\n"), far.join("\n")));
    for output in [export(&source, "b.obj"), export(&export(&source, "c.glb"), "d.obj")] {
        let text = std::fs::read_to_string(output).unwrap();
        assert_eq!(Vec::from_iter(text.lines().filter(|line| line.starts_with("v "))), [near, far].concat());
    }
    let quad = write(folder.path(), "e.toml", "[[entity]]\ntextured_quad.corner = [5400000.2, 0, 0]\n");
    assert!(std::fs::read_to_string(export(&quad, "e.obj")).unwrap().contains("v 5400001.2 -1 0\n"));
}

#[test]
fn a_face_may_come_before_its_vertices() {
    let document = read("f 1/1/1 2/1/1 3/1/1\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 9 9 9\nvt 0.5 0\nvn 1 0 0\n");
    assert_eq!(problems(&document), [""; 0]);
    let model = model(&document);
    assert_eq!(Vec::from_iter(model.triangles(DAffine3::IDENTITY)), [[DVec3::ZERO, DVec3::X, DVec3::Y]; 2]);
    assert_eq!(model.parts()[0].mesh.surfaces()[0].normals[0], Vec3::X);
}

#[test]
fn a_faulty_line_is_a_problem_and_the_rest_is_kept() {
    for (line, message, triangle_count) in [
        ("f 1 2 9", "line 5: there is no vertex 9", 1),
        ("f 1 2 -4", "line 5: there is no vertex -4", 1),
        ("f 0 1 2", "line 5: there is no vertex 0", 1),
        ("f 1 2 x", "line 5: `x` is not a corner like 1/2/3", 1),
        ("f 1/1 2/7 3/1", "line 5: there is no texture coordinate 7", 2),
        ("v 1 2", "line 5: it needs 3 numbers", 1),
        ("surf 0 1 0 1 1 2 3", "line 5: softbox does not read free-form curves and surfaces", 1),
        ("curv 0 1 1 2", "line 5: softbox does not read free-form curves and surfaces", 1),
    ] {
        let document = read(format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n{line}\nf 1 2 3\n"));
        let found = problems(&document);
        assert_eq!(found.len(), 1, "{line}");
        assert!(found[0].contains(message), "{found:?}");
        assert_eq!(model(&document).triangle_count(), triangle_count, "{line}");
    }
    let found = problems(&read(format!("v 0 0 0\n{}", "f 1 2 3\n".repeat(500))));
    assert_eq!(found.len(), 11);
    assert!(found.iter().any(|problem| problem.ends_with("500 in all")));
}

#[test]
fn faces_of_one_smoothing_group_share_normals() {
    let points = "v -1 0 -1\nv -1 0 1\nv 0 1 1\nv 0 1 -1\nv 1 0 1\nv 1 0 -1\n";
    for (faces, is_smooth) in [
        ("s 1\nf 1 2 3 4\nf 4 3 5 6", true),
        ("s on\nf 1 2 3\nf 1 3 4\no other\nusemtl other\nf 4 3 5 6", true),
        ("s 1\nf 1 2 3 4\ns 2\nf 4 3 5 6", false),
        ("s 1\ns off\nf 1 2 3 4\nf 4 3 5 6", false),
        ("vn 1 0 0\ns 1\nf 1//1 2//1 3//1 4//1\nf 4//1 3//1 5//1 6//1", false),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let exported = model(&open(&export(&write(folder.path(), "a.obj", format!("{points}{faces}")), "b.obj")));
        let surfaces = exported.parts().iter().flat_map(|part| part.mesh.surfaces());
        let vertices = surfaces.flat_map(|surface| surface.positions.iter().zip(&surface.normals));
        let ridge: Vec<_> = vertices.filter(|(position, _)| position.y == 1.0).collect();
        assert!(ridge.len() >= 2);
        for (_, normal) in ridge {
            assert_eq!(normal.abs_diff_eq(Vec3::Y, 1e-5), is_smooth, "{faces}: {normal}");
        }
    }
}

/// The triangles of the face all look its way, and add up to its area.
#[track_caller]
fn assert_is_filled(outline: &[DVec2]) {
    let mut text = String::new();
    for point in outline {
        writeln!(text, "v {} 0 {}", point.y, point.x).unwrap();
    }
    text.push('f');
    for index in 1..=outline.len() {
        write!(text, " {index}").unwrap();
    }
    let document = read(text);
    assert_eq!(problems(&document), [""; 0]);
    let area: f64 = outline.iter().zip(outline.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum();
    let mut covered = 0.0;
    for [a, b, c] in model(&document).triangles(DAffine3::IDENTITY) {
        let own = (b - a).cross(c - a).y * area.signum();
        assert!(own > 0.0);
        covered += own;
    }
    assert_eq!(covered, area.abs());
}

#[test]
fn a_concave_face_of_many_corners_is_filled_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    let star = (0..100_000).map(|corner| {
        (DVec2::from_angle(f64::from(corner) / 1e5 * TAU) * f64::from(random.u32(100_000..200_000))).round()
    });
    assert_is_filled(&Vec::from_iter(star));

    let mut comb = vec![DVec2::new(0.0, -1.0), DVec2::new(10_000.0, -1.0)];
    for tooth in (0..5000).rev().map(|tooth| f64::from(tooth * 2)) {
        let height = f64::from(random.u8(1..4));
        comb.extend([[2.0, 0.0], [2.0, height], [1.0, height], [1.0, 0.0]].map(|[x, y]| DVec2::new(tooth + x, y)));
    }
    for _ in 0..4 {
        comb = comb.into_iter().map(DVec2::perp).rev().collect();
        assert_is_filled(&comb);
    }

    // Each hole is joined to the border by an edge that is walked both ways, or touches it at a corner.
    for gap in [1.0, 0.0] {
        let mut holed = Vec::new();
        for x in (0..3000).map(|hole| f64::from(hole * 4 + 2)) {
            let hole = [[0.0, 0.0], [0.0, gap], [-1.0, 2.0], [1.0, 2.0], [0.0, gap], [0.0, 0.0]];
            holed.extend(hole.map(|[across, up]| DVec2::new(x + across, up)));
        }
        holed.extend([[12_000.0, 0.0], [12_000.0, 3.0], [0.0, 3.0], [0.0, 0.0]].map(DVec2::from));
        assert_is_filled(&holed);
        assert_is_filled(&Vec::from_iter(holed.into_iter().map(DVec2::perp)));
    }
}

#[test]
fn a_huge_face_that_crosses_itself_is_a_problem() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut text = String::new();
    for _ in 0..200 {
        writeln!(text, "v {} {} 0", random.u8(..20), random.u8(..20)).unwrap();
    }
    text.push('f');
    for _ in 0..20_000 {
        write!(text, " {}", random.u8(1..=200)).unwrap();
    }
    assert!(problems(&read(text))[0].ends_with("line 201: a face of more than 10000 corners cannot cross itself"));
}

#[test]
fn every_image_that_an_mtl_names_is_an_input() {
    let statements = "bump -bm 0.5 my bump.png\nmap_Ks -s 2 2 -o 1 C:\\art\\shine.png\nrefl -type sphere sky.png\n\
        norm normal.png\ndisp gone.png\nnewmtl unused\nmap_Kd -clamp on unused.png";
    let names = ["my bump.png", "textures/shine.png", "sky.png", "normal.png", "unused.png"];
    let folder = square(statements, &names.map(|name| (name, &[u32::MAX][..])));
    let document = open(&folder.path().join("a.obj"));
    assert_eq!(problems(&document), [""; 0]);
    for name in names {
        assert!(document.asset_files().any(|file| file.ends_with(name)), "{name}");
    }
}

#[test]
fn a_file_that_is_no_mtl_is_a_problem_that_quotes_none_of_it() {
    let folder = square("", &[]);
    for text in ["d secret\nKd secret\n", "# secret\n"] {
        write(folder.path(), "a.mtl", text);
        let found = problems(&open(&folder.path().join("a.obj"))).concat();
        assert!(found.contains("cannot read `a.mtl`"), "{found}");
        assert!(!found.contains("secret"), "{found}");
    }
}

#[test]
fn names_that_are_not_utf8_stay_apart() {
    let document = read(b"v 0 0 0\nv 1 0 0\nv 0 1 0\no T\xfcr\nf 1 2 3\no T\xf6r\nf 1 2 3\no \xe6\x89\x89\nf 1 2 3\n");
    assert_eq!(Vec::from_iter(model(&document).parts().iter().map(|part| part.name.as_str())), ["Tür", "Tör", "扉"]);
}
