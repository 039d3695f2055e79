//! Light from the presets and from panoramas, and how a model is framed.

use std::path::Path;

use glam::{DVec3, Vec3};
use image::{Rgb, codecs::hdr::HdrEncoder};
use softbox::{
    document::Document,
    render::{RenderSettings, SimdLevel},
    scene::{Environment, Rendering},
};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

const PANORAMA: &str = "[environment]\npanorama.path = 'sky.hdr'\n";
const CHROME_BALL: &str = "[materials]\nchrome = { metallic = 1, roughness = 0, grid = false }\n\
    [[entity]]\nsolid = { shape = 'sphere', material = 'chrome' }\n";
const WHITE_FLOOR: &str =
    "[[entity]]\ntextured_quad = { corner = [-9, 0, -9], across = [18, 0, 0], down = [0, 0, 18] }\n";

fn write_hdr(folder: &Path, radiance: impl Fn(Vec3) -> Vec3) {
    let (width, height) = (512, 256);
    let mut pixels = Vec::new();
    for index in 0..width * height {
        let [turn, tilt] =
            [index % width, index / width].map(|place| (place as f32 + 0.5) * std::f32::consts::TAU / 512.0);
        pixels.push(Rgb(radiance(Vec3::new(-turn.sin() * tilt.sin(), tilt.cos(), turn.cos() * tilt.sin())).to_array()));
    }
    let mut bytes = Vec::new();
    HdrEncoder::new(&mut bytes).encode(&pixels, width, height).unwrap();
    write(folder, "sky.hdr", bytes);
}

fn under(scene: &str, radiance: impl Fn(Vec3) -> Vec3) -> Document {
    let folder = folder_with(scene);
    write_hdr(folder.path(), radiance);
    let document = open(&folder.path().join("a.toml"));
    assert_eq!(problems(&document), [""; 0]);
    document
}

/// Red toward +X, green toward +Y and blue toward +Z.
fn compass(direction: Vec3) -> Vec3 {
    direction * 0.25 + 0.25
}

fn seen(document: &mut Document, eye: [f64; 3], way: [f64; 3]) -> u32 {
    picture(document, [eye, (DVec3::from(eye) + DVec3::from(way)).into()], [33, 33]).pixel(16, 16)
}

fn look_of(document: &Document) -> RenderSettings {
    document.world.resource::<Environment>().look_with(document.world.resource())
}

#[track_caller]
fn assert_light(pixel: u32, linear: Vec3) {
    let expected = linear.to_array().map(|channel| softbox::render::linear_to_srgb(channel) * 255.0);
    let is_close =
        channels(pixel).into_iter().zip(expected).all(|(found, wanted)| (f32::from(found) - wanted).abs() < 4.0);
    assert!(is_close, "{:?} is not {expected:?}", channels(pixel));
}

#[test]
fn surfaces_that_meet_in_a_closed_grey_room_differ_by_six_levels() {
    for preset in ["day", "dusk", "night", "studio"] {
        let mut room = document(&format!(
            "environment = {{ preset = '{preset}', ambient_occlusion = false }}\n\
            materials.plain = {{ color = '#bcc0c6', grid = false }}\n\
            [[entity]]\nname = 'Block'\nsolid = {{ size = 8, material = 'plain' }}\n\
            [[entity]]\nparent = 'Block'\ntransform.translate = [0, 1, 0]\nsolid = {{ size = 6, cut = true }}\n"
        ));
        let ways =
            [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.01], [0.0, -1.0, 0.01]];
        let sides = ways.map(|way| channels(seen(&mut room, [0.0, 4.0, 0.0], way))[1]);
        for wall in 0..4 {
            assert!(
                [(wall + 1) % 4, 4, 5].iter().all(|&other| sides[wall].abs_diff(sides[other]) >= 6),
                "{preset}: {sides:?}"
            );
        }
    }
}

#[test]
fn a_panorama_is_the_background_with_its_strength_and_rotation() {
    for shading in ["pbr", "simple"] {
        let mut plain = under(&format!("{PANORAMA}shading = '{shading}'"), compass);
        for way in [[0.6, 0.0, -0.8], [0.0, 0.0, 1.0], [-0.48, -0.6, 0.64], [0.0, 0.8, -0.6]] {
            assert_light(seen(&mut plain, [0.0; 3], way), compass(DVec3::from(way).as_vec3()));
        }
    }
    let mut turned = under(&format!("{PANORAMA}panorama.rotation = 90\npanorama.strength = 0.5"), compass);
    assert_light(seen(&mut turned, [0.0; 3], [-0.8, 0.0, -0.6]), compass(Vec3::new(0.6, 0.0, -0.8)) * 0.5);
}

#[test]
fn an_ordinary_image_shows_as_it_is() {
    let folder = folder_with("environment.panorama.path = 'sky.png'");
    write_png(&folder.path().join("sky.png"), 1, &[0xfe80_11ff]);
    assert_eq!(seen(&mut open(&folder.path().join("a.toml")), [0.0; 3], [1.0, 0.3, 0.0]), 0xfe8011);
}

#[test]
fn a_panorama_lights_a_floor_and_shows_in_a_mirror_unless_ambient_is_given() {
    let down = |scene: &str| seen(&mut under(scene, compass), [0.0, 3.0, 0.0], [0.0, -1.0, 0.001]);
    assert_light(down(&format!("{PANORAMA}{WHITE_FLOOR}")), compass(Vec3::Y * 2.0 / 3.0));
    let mirror = "materials.chrome = { metallic = 1, roughness = 0, grid = false }\n";
    let mut block =
        under(&format!("{mirror}{PANORAMA}[[entity]]\nsolid = {{ size = 9, material = 'chrome' }}"), compass);
    assert_light(seen(&mut block, [0.0, 10.0, 0.0], [0.6, -0.8, 0.0]), compass(Vec3::new(0.6, 0.8, 0.0)));

    let given = "ambient = '#808080'\nbackground = '#000'\nsun.color = '#666'\n";
    assert_eq!(down(&format!("{PANORAMA}{given}{WHITE_FLOOR}")), down(&format!("[environment]\n{given}{WHITE_FLOOR}")));
}

#[test]
fn the_sun_of_an_hdr_becomes_the_sun_unless_the_scene_sets_its_own() {
    let toward_sun = Vec3::new(0.6, 0.8, 0.0);
    // Its disc has a solid angle of 0.002 π.
    let sunny = |direction: Vec3| Vec3::splat(if direction.dot(toward_sun) > 0.999 { 1000.0 } else { 0.1 });
    let sun = look_of(&under(&format!("{PANORAMA}panorama.rotation = 90"), sunny)).sun;
    assert!(sun.shadows && sun.direction.abs_diff_eq(DVec3::new(0.0, -0.8, 0.6), 0.005), "{sun:?}");
    assert!(sun.color.abs_diff_eq(Vec3::splat(2.0), 0.15), "{sun:?}");
    assert_eq!(look_of(&under(PANORAMA, compass)).sun.color, Vec3::ZERO);
    assert_eq!(look_of(&under(&format!("{PANORAMA}sun.direction = [1, 0, 0]"), sunny)).sun.direction, DVec3::X);
}

#[test]
fn a_sky_is_built_once_and_has_the_same_bytes_at_every_simd_level() {
    for scene in [CHROME_BALL.to_owned(), format!("{PANORAMA}{CHROME_BALL}")] {
        let mut document = under(&scene, compass);
        assert_eq!(look_of(&document), look_of(&document));
        let pictures = Vec::from_iter(SimdLevel::available().map(|simd| {
            document.world.resource_mut::<Rendering>().0.simd = simd;
            picture(&mut document, [[-1.0, 0.2, -1.0], [0.0, 0.5, 0.0]], [96, 64])
        }));
        assert!(pictures.iter().all(|other| *other == pictures[0]));
    }
}

#[test]
fn a_panorama_that_cannot_be_used_is_reported_at_its_line() {
    let folder = folder_with(PANORAMA);
    for (contents, message) in [
        (None, "cannot read `sky.hdr`"),
        (Some("#?RADIANCE\n\n-Y 30000 +X 60000\n"), "a panorama can be at most 8192×4096"),
        (Some("#?RGBE\n\n-Y 8 +X 16\ncut short"), "cannot read `sky.hdr`"),
        (Some("#?RGBE\n\n-Y 0 +X 0\n"), "cannot read `sky.hdr`"),
    ] {
        if let Some(contents) = contents {
            write(folder.path(), "sky.hdr", contents);
        }
        for command in ["check a.toml", "render a.toml --out a.png --size 16x16 --samples 1"] {
            let (status, _, errors) = softbox(folder.path(), command);
            assert!(status == 1 && errors.contains(message) && errors.contains("a.toml:2"), "{errors}");
        }
    }
}

#[test]
fn a_panorama_follows_a_scene_that_is_moved_or_collected() {
    let folder = folder_with(PANORAMA);
    write_hdr(folder.path(), compass);
    for command in ["convert a.toml moved/a.toml", "check moved/a.toml", "convert a.toml sent/a.toml --collect"] {
        assert_eq!(softbox(folder.path(), command).0, 0, "{command}");
    }
    std::fs::remove_file(folder.path().join("sky.hdr")).unwrap();
    assert_eq!(softbox(folder.path(), "check sent/a.toml").0, 0);
}

#[test]
fn a_model_alone_fills_the_picture_and_is_not_cut_off() {
    let folder = tempfile::tempdir().unwrap();
    for model in ["fountain", "tower", "bench"] {
        let file = project(&format!("assets/demo/models/{model}.glb"));
        let command = format!("render {} --out a.png --size 200x100 --samples 1 --transparent", file.display());
        assert_eq!(softbox(folder.path(), &command).0, 0);
        let picture = image::open(folder.path().join("a.png")).unwrap().into_rgba8();
        let covered = picture
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel[3] > 0)
            .map(|(x, y, _)| DVec3::new(x.into(), y.into(), 0.0));
        let span = softbox::geometry::Aabb::around(covered).size();
        assert!((0.86..0.95).contains(&(span.x / 200.0).max(span.y / 100.0)), "{model}: {span}");
    }
}
