use std::path::{Path, PathBuf};

use bevy_ecs::entity::Entity;
use glam::{DAffine3, DVec3, UVec2};
use proptest::{prelude::*, test_runner::RngSeed};
use softbox::{
    assets::{Folder, Loader, SceneSource},
    document::{Document, Key, Session},
    render::{Picture, SimdLevel},
    scene::{self, ExtractedScene, Pose, Transform, Viewport, WorldTransform},
};

/// White light from everywhere and simple shading, so that pixels have their materials' own colours.
pub const PLAIN: &str =
    "[environment]\nbackground = \"#000\"\nambient = \"#fff\"\nsun = { color = \"#000\" }\nshading = \"simple\"\n";

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// `SOFTBOX_ROUNDS=50` makes the seeded searches for faults that many times as long.
pub fn rounds(usual: u64) -> u64 {
    usual * std::env::var("SOFTBOX_ROUNDS").map_or(1, |times| times.parse().unwrap())
}

pub fn vector(reach: f64) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-reach..reach).prop_map(DVec3::from)
}

pub fn load(source: SceneSource) -> Document {
    Document::load(source, Default::default(), SimdLevel::default(), &Loader::default())
}

/// Its paths lead into the demo's assets.
pub fn document(text: &str) -> Document {
    load(SceneSource::from_text("test.toml", Folder::Demo, text.into()))
}

pub fn open(path: &Path) -> Document {
    load(SceneSource::open(path).unwrap())
}

pub fn session(text: &str) -> Session {
    Session::new(document(text))
}

pub fn key(session: &Session, name: &str) -> Key {
    session.document.find(name).unwrap_or_else(|| panic!("no entity is called {name}"))
}

pub fn select(session: &mut Session, names: &[&str]) {
    session.select(names.iter().map(|name| key(session, name)).collect());
}

pub fn transform(session: &Session, name: &str) -> Transform {
    *session.document.get(key(session, name)).unwrap()
}

pub fn world(session: &Session, name: &str) -> DAffine3 {
    session.document.get::<WorldTransform>(key(session, name)).unwrap().matrix
}

pub fn problems(document: &Document) -> Vec<String> {
    document.problems().iter().map(|found| found.problem.to_string()).collect()
}

/// Adds a viewport, and draws it.
pub fn viewport(
    document: &mut Document,
    [eye, target]: [[f64; 3]; 2],
    size: [u32; 2],
    adjust: impl FnOnce(&mut Viewport),
) -> Entity {
    let world = &mut document.world;
    scene::run_without_drawing(world);
    let eye =
        Pose { eye: eye.into(), target: target.into(), fov: 60.0 }.eye(&world.resource::<ExtractedScene>().0.bounds());
    let mut viewport = Viewport::new(eye, UVec2::from(size));
    adjust(&mut viewport);
    let entity = world.spawn(viewport).id();
    scene::run_frame(world);
    entity
}

pub fn picture_with(
    document: &mut Document,
    pose: [[f64; 3]; 2],
    size: [u32; 2],
    adjust: impl FnOnce(&mut Viewport),
) -> Picture {
    let entity = viewport(document, pose, size, adjust);
    let picture = Viewport::of(&document.world, entity).picture().clone();
    document.world.despawn(entity);
    picture
}

pub fn picture(document: &mut Document, pose: [[f64; 3]; 2], size: [u32; 2]) -> Picture {
    picture_with(document, pose, size, |_| {})
}

pub fn channels(pixel: u32) -> [u8; 3] {
    [16, 8, 0].map(|shift| (pixel >> shift) as u8)
}

#[track_caller]
pub fn assert_color(pixel: u32, expected: u32) {
    let is_close = channels(pixel).into_iter().zip(channels(expected)).all(|(a, b)| a.abs_diff(b) <= 1);
    assert!(is_close, "{pixel:06x} is not {expected:06x}");
}

/// `pixels` are `0xRRGGBBAA`.
pub fn write_png(path: &Path, width: u32, pixels: &[u32]) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let bytes: Vec<u8> = pixels.iter().flat_map(|pixel| pixel.to_be_bytes()).collect();
    image::save_buffer(path, &bytes, width, pixels.len() as u32 / width, image::ColorType::Rgba8).unwrap();
}

pub fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
