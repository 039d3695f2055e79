//! Quake maps open as their authors see them.

mod edited;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use glam::{DVec3, UVec2};
use serde_json::{Value, json};
use softbox::{
    assets::{Folder, SceneSource},
    document::Document,
    formats::{Diagnostic, FileRole, Sources, quake},
    render::Image,
    scene::{self, Body, Light, LightKind, Locked, Material, Materials, Player, Solid, WorldTransform},
};

use crate::{cli::softbox, common::*};

/// A box. Each face is a texture and its alignment, and they are reused in turn.
fn brush_with(min: [i32; 3], max: [i32; 3], faces: &[&str]) -> String {
    let sides = [(min, 1, 2), (min, 2, 0), (min, 0, 1), (max, 1, 0), (max, 0, 2), (max, 2, 1)];
    let mut text = String::from("{\n");
    for ((corner, first, second), face) in sides.into_iter().zip(faces.iter().cycle()) {
        let corner = glam::IVec3::from(corner);
        for point in [corner, corner + glam::IVec3::AXES[first], corner + glam::IVec3::AXES[second]] {
            text += &format!("( {} {} {} ) ", point.x, point.y, point.z);
        }
        text += &format!("{face}\n");
    }
    text + "}\n"
}

/// Across the way of a player who starts at the origin and faces Quake's +Y.
fn wall(textures: &[&str]) -> String {
    let faces: Vec<_> = textures.iter().map(|texture| format!("{texture} 0 0 0 1 1")).collect();
    brush_with([-128, 64, 0], [128, 96, 128], &faces.iter().map(String::as_str).collect::<Vec<_>>())
}

fn floor() -> String {
    brush_with([-512, -512, -16], [512, 512, 0], &["rock 0 0 0 1 1"])
}

/// `keys` is spelled `key=value;key=value`.
fn entity(class: &str, keys: &str, brushes: &str) -> String {
    let mut text = format!("{{\n\"classname\" \"{class}\"\n");
    for (key, value) in keys.split(';').filter_map(|pair| pair.split_once('=')) {
        text += &format!("\"{key}\" \"{}\"\n", value.replace('|', ";"));
    }
    text + brushes + "}\n"
}

fn world_of(brushes: &str) -> String {
    entity("worldspawn", "", brushes)
}

fn layer(name: &str, id: usize, keys: &str, brushes: &str) -> String {
    entity("func_group", &format!("_tb_type=_tb_layer;_tb_name={name};_tb_id={id};{keys}"), brushes)
}

fn group(name: &str, id: usize, keys: &str, brushes: &str) -> String {
    entity("func_group", &format!("_tb_type=_tb_group;_tb_name={name};_tb_id={id};{keys}"), brushes)
}

/// A WAD2 of square textures, each given by its name and its palette indices.
fn wad(textures: &[(&str, &[u8])]) -> Vec<u8> {
    let words = |words: &[usize]| -> Vec<u8> { words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect() };
    let mut lumps = Vec::new();
    let mut directory = Vec::new();
    for (name, indices) in textures {
        let name = format!("{name:\0<16}").into_bytes();
        let side = indices.len().isqrt();
        directory.extend(words(&[12 + lumps.len(), 40 + indices.len(), 40 + indices.len(), 0x44]));
        directory.extend(&name);
        lumps.extend([name, words(&[side, side, 40, 0, 0, 0]), indices.to_vec()].concat());
    }
    [b"WAD2".to_vec(), words(&[textures.len(), 12 + lumps.len()]), lumps, directory].concat()
}

/// A map in a folder that has the texture `rock`.
struct Level(tempfile::TempDir);

impl Level {
    fn new(map: impl AsRef<[u8]>) -> Self {
        let level = Self(tempfile::tempdir().unwrap());
        write(level.path(), "a.map", map);
        level.with_images(&["rock"])
    }

    fn with_images(self, names: &[&str]) -> Self {
        for name in names {
            write_png(&self.path().join(format!("textures/{name}.png")), 1, &[0x00c8_00ff]);
        }
        self
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    #[track_caller]
    fn open(&self) -> Document {
        let mut document = open(&self.path().join("a.map"));
        scene::run_without_drawing(&mut document.world);
        assert_eq!(problems(&document), [""; 0]);
        document
    }

    /// Where the feet are after walking forward for a second.
    fn walk(&self) -> DVec3 {
        write(self.path(), "input.toml", "[[hold]]\naction = \"forward\"\n");
        let (status, report, errors) = softbox(self.path(), "run a.map --seconds 1 --input input.toml --json");
        assert_eq!(status, 0, "{errors}");
        serde_json::from_value(serde_json::from_str::<Value>(&report).unwrap()["play"]["feet"].clone()).unwrap()
    }
}

fn opened(entities: &[String]) -> Document {
    Level::new(entities.concat()).open()
}

fn parent_of(document: &Document, name: &str) -> Option<String> {
    document.parent(document.find(name).unwrap()).map(|parent| document.label(parent))
}

fn placed(document: &Document, name: &str) -> WorldTransform {
    *document.get(document.find(name).unwrap()).unwrap()
}

/// Quake's X, Y and Z.
fn in_quake_axes(vector: DVec3) -> DVec3 {
    DVec3::new(vector.x, -vector.z, vector.y)
}

fn facing(document: &Document, name: &str) -> DVec3 {
    in_quake_axes(-placed(document, name).matrix.matrix3.z_axis)
}

#[track_caller]
fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 1e-3), "{found} is not {expected:?}");
}

fn material(document: &Document, name: &str) -> Material {
    document.world.resource::<Materials>().materials[name].clone()
}

#[derive(Debug, PartialEq)]
struct BrushFacts {
    drawn_faces: usize,
    is_obstacle: bool,
}

const WALL: BrushFacts = BrushFacts { drawn_faces: 6, is_obstacle: true };
const CLEAR_WALL: BrushFacts = BrushFacts { drawn_faces: 0, is_obstacle: true };
const MIST: BrushFacts = BrushFacts { drawn_faces: 6, is_obstacle: false };
const MARKER: BrushFacts = BrushFacts { drawn_faces: 0, is_obstacle: false };

/// Of the level's only brush.
fn facts(level: &Level) -> BrushFacts {
    let document = level.open();
    let key = document.find("Brush").unwrap();
    let solid: &Solid = document.get(key).unwrap();
    let faces = solid.polyhedron().unwrap().faces;
    BrushFacts {
        drawn_faces: faces.iter().filter(|face| !material(&document, solid.material_of(face)).is_invisible()).count(),
        is_obstacle: document.get::<Body>(key).is_none(),
    }
}

/// Files in memory.
#[derive(Default)]
struct Files {
    by_path: BTreeMap<String, Vec<u8>>,
    texture_folders: Vec<PathBuf>,
    reads: AtomicUsize,
}

impl Sources for Files {
    fn read(&self, path: &str, _: FileRole) -> anyhow::Result<Vec<u8>> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.by_path.get(path).cloned().ok_or_else(|| anyhow::anyhow!("there is no such file"))
    }

    fn mention_image(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    fn decode_image(&self, bytes: softbox::import::Bytes) -> anyhow::Result<Arc<Image>> {
        Ok(softbox::formats::image::decode(&bytes)?.into())
    }

    fn texture_folders(&self) -> &[PathBuf] {
        &self.texture_folders
    }
}

fn syntax_error(map: &str) -> Diagnostic {
    quake::read_map("a.map", map.as_bytes(), &Files::default()).err().unwrap()
}

#[test]
fn groups_nest_and_hold_their_entities() {
    let document = opened(&[
        world_of(""),
        entity("item_key", "origin=32 64 96;_tb_group=3", ""),
        layer("Upstairs", 1, "", ""),
        group("House", 2, "_tb_layer=1", ""),
        group("Porch", 3, "_tb_group=2", &wall(&["rock"])),
        entity("func_door", "_tb_layer=1", &floor()),
        entity("item_health", "", ""),
    ]);
    assert_eq!(parent_of(&document, "item_key").unwrap(), "Porch");
    assert_eq!(parent_of(&document, "Porch").unwrap(), "House");
    assert_eq!(parent_of(&document, "House").unwrap(), "Upstairs");
    assert_eq!(parent_of(&document, "func_door").unwrap(), "Upstairs");
    assert_eq!(parent_of(&document, "item_health"), None);
    // A group with no brushes must not turn its members, as a point entity would.
    assert_near(placed(&document, "item_key").matrix.translation, [1.0, 3.0, -2.0]);
}

#[test]
fn the_members_of_a_linked_group_are_not_moved_twice() {
    let keys = "_tb_linked_group_id={a};_tb_transformation=1 0 0 320 0 1 0 0 0 0 1 0 0 0 0 1";
    let document = opened(&[group("Copy", 1, keys, ""), entity("item_key", "origin=320 0 0;_tb_group=1", "")]);
    assert_near(placed(&document, "item_key").matrix.translation, [10.0, 0.0, 0.0]);
}

#[test]
fn a_group_that_is_missing_or_inside_itself_loses_no_entity() {
    let document = opened(&[
        group("A", 1, "_tb_group=2", ""),
        group("B", 2, "_tb_group=1", ""),
        group("C", 3, "_tb_group=3", ""),
        entity("item_key", "_tb_group=9", ""),
    ]);
    assert_eq!(parent_of(&document, "A"), None);
    assert_eq!(parent_of(&document, "B").unwrap(), "A");
    assert_eq!(parent_of(&document, "C"), None);
    assert_eq!(parent_of(&document, "item_key"), None);
}

#[test]
fn layers_keep_their_order_and_their_states() {
    let document = opened(&[
        world_of(""),
        layer("Unsorted", 1, "", ""),
        layer("Roof", 2, "_tb_layer_sort_index=10;_tb_layer_hidden=1", ""),
        layer("Ground", 3, "_tb_layer_sort_index=2;_tb_layer_locked=1;_tb_layer_omit_from_export=0", ""),
    ]);
    let names: Vec<_> = document.roots().into_iter().map(|key| document.label(key)).collect();
    assert_eq!(names, ["worldspawn", "Ground", "Roof", "Unsorted"]);
    assert!(document.get::<Locked>(document.find("Ground").unwrap()).is_some());
    assert!(!placed(&document, "Ground").hidden);
    assert!(!placed(&document, "Roof").hidden, "a hidden layer is still part of the level");
    let roof = document.entity(document.find("Roof").unwrap()).unwrap();
    assert_eq!(document.components_as_json(roof)["properties"]["_tb_layer_hidden"], "1");
}

#[test]
fn an_omitted_layer_is_no_obstacle_has_no_spawn_and_is_not_exported() {
    let map = [
        world_of(&floor()),
        layer("Scrap", 1, "_tb_layer_omit_from_export=1", &wall(&["rock"])),
        group("Old", 2, "_tb_layer=1", ""),
        entity("func_wall", "_tb_group=2", &wall(&["rock"])),
        entity("info_player_start", "origin=320 0 24;_tb_group=2", ""),
        entity("info_player_deathmatch", "origin=0 0 24;angle=90", ""),
    ];
    let level = Level::new(map.concat());
    let feet = level.walk();
    assert!(feet.z < -3.5, "{feet}");
    assert!(feet.x.abs() < 0.01, "{feet}");
    assert_eq!(softbox(level.path(), "convert a.map a.gltf").0, 0);
    let gltf: Value = serde_json::from_slice(&std::fs::read(level.path().join("a.gltf")).unwrap()).unwrap();
    assert_eq!(gltf["nodes"].as_array().unwrap().iter().filter(|node| node.get("mesh").is_some()).count(), 1);
}

#[test]
fn the_world_holds_the_state_of_the_default_layer() {
    let document = opened(&[
        entity("worldspawn", "_tb_layer_omit_from_export=1;_tb_layer_locked=1", ""),
        entity("item_key", "", ""),
        layer("Kept", 1, "", ""),
        entity("item_health", "_tb_layer=1", ""),
    ]);
    assert!(document.get::<Locked>(document.find("worldspawn").unwrap()).is_some());
    assert!(placed(&document, "item_key").hidden);
    assert!(!placed(&document, "item_health").hidden);
}

#[test]
fn tool_textures_are_known_by_their_whole_names_in_any_folder_and_case() {
    let of = |name: &str| facts(&Level::new(world_of(&wall(&[name]))));
    for name in ["clip", "CLIP", "special/clip", "skip", "sky", "sky4", "e1u1/sky1", "NULL", "common\\caulk"] {
        assert_eq!(of(name), CLEAR_WALL, "{name}");
    }
    for name in ["hint", "HintSkip", "special/origin", "common/areaportal", "AAATRIGGER", "*waterskip", "monsterclip"] {
        assert_eq!(of(name), MARKER, "{name}");
    }
    for name in ["props/paperclip", "city/skyscraper", "skylight", "trigger_plate", "hinterland", "hint/wall", "skip2"]
    {
        assert_eq!(facts(&Level::new(world_of(&wall(&[name]))).with_images(&[name])), WALL, "{name}");
    }
    for name in ["*lava1", "liquids/*water", "!toxic"] {
        let level = Level::new(world_of(&wall(&[name]))).with_images(&[&name.replace('*', "#")]);
        assert_eq!(facts(&level), MIST, "{name}");
    }
}

#[test]
fn in_a_wad_any_name_that_starts_with_sky_is_a_sky() {
    let level = Level::new(entity("worldspawn", "wad=a.wad", &wall(&["sky_night"])));
    assert_eq!(facts(&level), CLEAR_WALL, "with the WAD missing");
    write(level.path(), "a.wad", wad(&[("SKY_NIGHT", &[1])]));
    assert_eq!(facts(&level.with_images(&["sky_night"])), CLEAR_WALL);
}

#[test]
fn the_first_telling_face_decides_whether_a_mixed_brush_is_an_obstacle() {
    let of = |names: &[&str]| facts(&Level::new(world_of(&wall(names))).with_images(&["#water"]));
    assert_eq!(of(&["skip", "rock"]), BrushFacts { drawn_faces: 3, is_obstacle: true });
    assert_eq!(of(&["rock", "e1u1/hint"]), BrushFacts { drawn_faces: 3, is_obstacle: false });
    assert_eq!(of(&["skip", "*water"]), BrushFacts { drawn_faces: 3, is_obstacle: false });
    assert_eq!(of(&["clip", "hint"]), CLEAR_WALL);
}

#[test]
fn quake_2_flags_decide_what_is_drawn_and_what_is_solid() {
    let level = |flags: &str| Level::new(world_of(&brush_with([0; 3], [32; 3], &[&format!("rock 0 0 0 1 1 {flags}")])));
    for flags in ["0 0 0", "1 1 300", "2 32 0", "134217728 0 0", "-2147483648 0 0", "-1"] {
        assert_eq!(facts(&level(flags)), WALL, "{flags}");
    }
    for flags in ["8 0 0", "16 0 0", "32 8 0", "64 0 0", "134217760 0 0"] {
        assert_eq!(facts(&level(flags)), MIST, "{flags}");
    }
    for flags in ["65536 0 0", "196608 0 0", "1 4 0", "0 128 0"] {
        assert_eq!(facts(&level(flags)), CLEAR_WALL, "{flags}");
    }
    for flags in ["131072 0 0", "32768 0 0", "16777216 0 0", "0 256 0"] {
        assert_eq!(facts(&level(flags)), MARKER, "{flags}");
    }
    assert_eq!(material(&level("2 16 0").open(), "rock (33%)").color.0[3], 85);
}

#[test]
fn some_classes_are_no_obstacles() {
    let of = |class: &str| facts(&Level::new(entity(class, "", &wall(&["rock"]))));
    for class in ["func_wall", "func_detail", "func_detail_fence", "func_group", "func_door"] {
        assert_eq!(of(class), WALL, "{class}");
    }
    for class in ["func_illusionary", "Func_Detail_Illusionary", "func_illusionary_visblocker", "func_water"] {
        assert_eq!(of(class), MIST, "{class}");
    }
    for class in ["trigger_once", "func_areaportal", "func_ladder"] {
        assert_eq!(of(class), MARKER, "{class}");
    }
}

fn walk_at(texture: &str) -> DVec3 {
    let map = world_of(&(floor() + &wall(&[texture]))) + &entity("info_player_start", "origin=0 0 24;angle=90", "");
    Level::new(map).with_images(&["#water"]).walk()
}

#[test]
fn the_player_passes_through_hints_and_liquids() {
    for texture in ["e1u1/hint", "*water"] {
        assert!(walk_at(texture).z < -3.5, "{texture}");
    }
}

#[test]
fn clip_sky_and_skip_brushes_stop_the_player() {
    for texture in ["rock", "clip", "sky1", "skip"] {
        let feet = walk_at(texture);
        assert!((feet.z + 1.69).abs() < 0.02, "{texture}: {feet}");
    }
}

#[test]
fn an_untextured_face_is_drawn_grey() {
    let level = Level::new(world_of(&wall(&["__TB_empty", "\"\""])));
    assert_eq!(facts(&level), WALL);
    assert_eq!(Some(material(&level.open(), "__tb_empty")), Material::built_in("gray"));
}

#[test]
fn the_best_spawn_point_becomes_the_player() {
    let player_among = |classes: &[&str]| {
        let document = opened(&classes.iter().map(|class| entity(class, "", "")).collect::<Vec<_>>());
        let players = document.entities().filter(|&(key, _)| document.get::<Player>(key).is_some());
        players.map(|(key, _)| document.label(key)).collect::<Vec<_>>()
    };
    for class in ["info_player_deathmatch", "info_player_team2", "team_CTF_redplayer", "player_spawn"] {
        assert_eq!(player_among(&["info_player_intermission", class]), [class]);
    }
    assert_eq!(player_among(&["info_player_deathmatch", "info_player_coop"]), ["info_player_coop"]);
    assert_eq!(player_among(&["info_player_coop", "info_player_start", "info_player_start"]), ["info_player_start"]);
    assert_eq!(player_among(&["info_intermission", "monster_spawner", "player_weaponstrip"]), [""; 0]);
}

#[test]
fn the_players_feet_never_start_inside_the_floor() {
    for (origin, feet) in [(56, 1.0), (24, 0.0), (8, 0.0), (0, 0.0)] {
        let document = opened(&[world_of(&floor()), entity("info_player_start", &format!("origin=0 0 {origin}"), "")]);
        assert_near(placed(&document, "info_player_start").matrix.translation, [0.0, feet, 0.0]);
    }
}

#[test]
fn each_class_reads_its_angles_in_its_own_way() {
    let (sin, cos) = (0.5, 0.75_f64.sqrt());
    let rows = [
        ("monster_dog", "", [1.0, 0.0, 0.0]),
        ("monster_dog", "angle=270", [0.0, -1.0, 0.0]),
        ("monster_dog", "angle=180;angles=0 0 0", [-1.0, 0.0, 0.0]),
        ("trap_shooter", "angle=-1", [0.0, 0.0, 1.0]),
        ("trap_shooter", "angle=-2", [0.0, 0.0, -1.0]),
        ("misc_model", "angles=0 -1 0", [1.0, -0.01745, 0.0]),
        ("misc_model", "angles=30 90 0", [0.0, cos, -sin]),
        ("misc_model", "angles=30 90 0;model=progs/tree.MDL", [0.0, cos, sin]),
        ("info_intermission", "mangle=30 180 0", [-cos, 0.0, -sin]),
        ("light", "mangle=180 30 0;angle=90", [-cos, 0.0, sin]),
        ("light", "target=aim;origin=64 32 0", [0.0, -1.0, 0.0]),
        ("light_spot", "angles=-30 90 0", [0.0, cos, -sin]),
        ("light_environment", "angles=0 180 0;pitch=-30", [-cos, 0.0, -sin]),
    ];
    for (class, keys, expected) in rows {
        let document = opened(&[entity(class, keys, ""), entity("info_null", "targetname=aim;origin=64 0 0", "")]);
        assert_near(facing(&document, class), expected);
    }
    // Rolling about +X tips the top toward −Y.
    let rolled = placed(&opened(&[entity("misc_model", "angles=0 0 30", "")]), "misc_model");
    assert_near(in_quake_axes(rolled.matrix.matrix3.y_axis), [0.0, -sin, cos]);
}

fn light(class: &str, keys: &str) -> Option<Light> {
    let document = opened(&[entity(class, keys, ""), entity("info_null", "targetname=aim;origin=0 0 -64", "")]);
    document.get(document.find(class).unwrap()).cloned()
}

#[test]
fn a_spot_light_has_its_cone() {
    let rows = [
        ("light", "mangle=0 -90 0", [20.0, 20.0]),
        ("light", "target=aim;angle=90;_softangle=30", [15.0, 45.0]),
        ("light", "target=aim;angle=270", [90.0, 90.0]),
        ("light", "target=aim;_cone=25", [25.0, 25.0]),
        ("light_spot", "_cone=30;_cone2=50", [30.0, 50.0]),
    ];
    for (class, keys, angles) in rows {
        let light = light(class, keys).unwrap();
        assert_eq!(light.kind, LightKind::Spot, "{keys}");
        assert_eq!([light.inner_angle, light.outer_angle], angles, "{keys}");
    }
    assert_eq!(light("light", "target=nothing;angle=90").unwrap().kind, LightKind::Point);
}

#[test]
fn a_light_has_its_colour_and_its_reach() {
    let rows = [
        ("", "#ffffff", Some(9.38)),
        ("light=0;_color=1 0.5 0", "#ff8000", Some(9.38)),
        ("light=320;wait=2;_color=0 64 255", "#0040ff", Some(5.0)),
        ("light=100;wait=2;_falloff=640", "#ffffff", Some(20.0)),
        ("_light=255 0 0 160", "#ff0000", Some(5.0)),
        ("_light=255 128 0", "#ff8000", Some(7.97)),
        ("light=100;delay=2;_falloff=640", "#ffffff", None),
    ];
    for (keys, color, range) in rows {
        let light = light("light", keys).unwrap();
        assert_eq!(light.color.to_string(), color, "{keys}");
        assert_eq!(light.range, range, "{keys}");
        assert!(light.intensity > 1.0, "{keys}");
    }
    // It lights a face fully from 128 / 2 units, which is 2 m.
    assert_eq!(light("light", "light=255;delay=2;wait=2").unwrap().intensity, 12.57);
    assert_eq!(light("light", "_surface=lamp1"), None);
}

#[test]
fn a_sun_is_a_directional_light() {
    assert_eq!(light("light", "_sun=1;target=aim").unwrap().kind, LightKind::Directional);
    assert_eq!(light("light_environment", "_light=255 255 128 255").unwrap().kind, LightKind::Directional);
    let document = opened(&[entity("worldspawn", "_sunlight=255;_sun_mangle=90 -45 0;_sunlight_color=1 0 0", "")]);
    let sun: &Light = document.get(document.find("Sun").unwrap()).unwrap();
    assert_eq!(sun.kind, LightKind::Directional);
    assert_eq!(sun.color.to_string(), "#ff0000");
    assert_near(facing(&document, "Sun"), [0.0, 0.5_f64.sqrt(), -(0.5_f64.sqrt())]);
}

#[test]
fn lights_start_hidden_and_stay_in_their_groups() {
    let document =
        opened(&[group("Lamp", 1, "", ""), entity("light", "_tb_group=1", ""), entity("light_globe", "", "")]);
    assert_eq!(parent_of(&document, "light").unwrap(), "Lamp");
    assert_eq!(parent_of(&document, "light_globe").unwrap(), "Lights");
    assert!(placed(&document, "light").hidden);
    assert!(placed(&document, "light_globe").hidden);
}

/// The brush that touches a ball of 64 units at each of these directions.
fn brush_round(normals: impl Iterator<Item = DVec3>) -> String {
    let mut text = String::from("{\n");
    for normal in normals {
        let (across, up) = normal.any_orthonormal_pair();
        for point in [normal + across, normal, normal + up].map(|point| point * 64.0) {
            text += &format!("( {} {} {} ) ", point.x, point.y, point.z);
        }
        text += "rock 0 0 0 1 1\n";
    }
    text + "}\n"
}

fn ball(faces: usize) -> String {
    brush_round((0..faces).map(|index| {
        let height = 1.0 - (2 * index + 1) as f64 / faces as f64;
        (glam::DVec2::from_angle(index as f64 * 2.399963) * (1.0 - height * height).sqrt()).extend(height)
    }))
}

fn solids(document: &Document) -> Vec<&Solid> {
    document.entities().filter_map(|(key, _)| document.get(key)).collect()
}

fn volume(solid: &Solid) -> f64 {
    let shape = solid.polyhedron().unwrap();
    let tetrahedron = |[a, b, c]: [usize; 3]| shape.points[a].dot(shape.points[b].cross(shape.points[c])) / 6.0;
    shape.triangles().into_iter().map(|(_, corners)| tetrahedron(corners)).sum()
}

#[test]
fn a_brush_may_have_hundreds_of_faces() {
    let document = opened(&[world_of(&ball(300))]);
    assert_eq!(solids(&document)[0].points.len(), 2 * 300 - 4);

    let around = |sides: usize| {
        let ring = (0..sides).map(|side| glam::DVec2::from_angle(side as f64 / sides as f64 * std::f64::consts::TAU));
        brush_round(ring.map(|way| way.extend(0.0)).chain([DVec3::Z, DVec3::NEG_Z]))
    };
    assert_eq!(solids(&opened(&[world_of(&around(300))]))[0].points.len(), 600);

    // These have more corners than one solid can.
    let pi = std::f64::consts::PI;
    for (brush, expected) in [(ball(1000), pi * 32.0 / 3.0), (around(600), pi * 16.0)] {
        let found: f64 = solids(&opened(&[world_of(&brush)])).into_iter().map(volume).sum();
        assert!((found / expected - 1.0).abs() < 0.005, "{found} is not {expected}");
    }
}

#[test]
fn text_that_is_not_utf8_is_read_as_latin1() {
    let keys = [&b"\"gold\" \"\xc7\xef\xec\xe4 \x85\x10\"\n"[..], "\"plain\" \"дверь\"\n".as_bytes()].concat();
    let document = Level::new([&b"\xef\xbb\xbf// caf\xe9\n{\n"[..], &keys, b"}\n"].concat()).open();
    let (_, entity) = document.entities().next().unwrap();
    assert_eq!(
        document.components_as_json(entity)["properties"],
        json!({ "gold": "Çïìä \u{85}\u{10}", "plain": "дверь" })
    );
}

#[test]
fn the_last_wad_wins() {
    let level = Level::new(entity("worldspawn", "wad=C:\\quake\\base.wad|extra.wad", &wall(&["Door", "roof"])));
    write(level.path(), "base.wad", wad(&[("door", &[1; 16]), ("roof", &[1; 16])]));
    write(level.path(), "extra.wad", wad(&[("DOOR", &[2; 64])]));
    let document = level.open();
    assert_eq!(material(&document, "door").texture.as_str(), "extra.wad#door");
    assert_eq!(material(&document, "door").size.x, 0.25);
    assert_eq!(material(&document, "roof").texture.as_str(), "base.wad#roof");
}

#[test]
fn clear_texels_of_a_fence_take_the_colour_beside_them() {
    let mut indices = [255; 16];
    indices[0] = 254;
    let image = quake::read_texture(&wad(&[("{bars", &indices)]), "{bars").unwrap();
    assert_eq!(image.size(), UVec2::splat(4));
    assert_eq!(image.pixels()[0], 0xffff_ffff);
    assert_eq!(image.pixels()[1..], [0x00ff_ffff; 15]);
}

fn png() -> Vec<u8> {
    softbox::formats::image::encode_png(&Image::new(1, 1, vec![u32::MAX])).unwrap()
}

#[test]
fn the_users_folders_are_searched_first() {
    let by_path = [
        ("/art/a.png", png()),
        ("textures/a.png", png()),
        ("/game/textures/set/B.png", png()),
        ("/game/wads/named.wad", wad(&[("c", &[1]), ("a", &[1])])),
        ("named.wad", wad(&[("c", &[1])])),
        ("/art/spare.wad", wad(&[("c", &[1]), ("d", &[1])])),
        ("textures/d.png", png()),
    ];
    let files = Files {
        by_path: by_path.map(|(path, bytes)| (path.to_owned(), bytes)).into(),
        texture_folders: ["/art", "/art/spare.wad", "/game/"].map(PathBuf::from).into(),
        ..Files::default()
    };
    let map = entity("worldspawn", "wad=named.wad", &wall(&["a", "set/B", "c", "d"]));
    let document = document(&quake::scene_text(map.as_bytes(), &files).unwrap());
    let paths = ["a", "set/b", "c", "d"].map(|name| material(&document, name).texture.as_str().to_owned());
    assert_eq!(paths, ["/art/a.png", "/game/textures/set/B.png", "/game/wads/named.wad#c", "/art/spare.wad#d"]);
}

#[test]
fn each_texture_is_looked_for_once() {
    let reads_for = |textures: usize, brushes: usize| {
        let files = Files::default();
        let walls: String = (0..brushes).map(|index| wall(&[&format!("t{}", index % textures)])).collect();
        quake::scene_text(world_of(&walls).as_bytes(), &files).unwrap();
        files.reads.into_inner()
    };
    assert_eq!(reads_for(50, 200), reads_for(1, 1) * 50);
}

#[test]
fn a_mistake_in_the_syntax_names_its_line() {
    let good = entity("worldspawn", "message=Hello", &wall(&["rock"]));
    let rows = [
        (good.replacen("0 0 0 1 1", "0 0 0 1", 1), 5, "expected a number after this"),
        (good.replacen("0 0 0 1 1", "0 nan 0 1 1", 1), 5, "expected a number, but found `nan`"),
        (good.replace("\"worldspawn\"", "\"worldspawn"), 2, "this quote is never closed"),
        (good.replace(" \"worldspawn\"", ""), 2, "expected a value in quotes after this"),
        (good.replace("}\n}\n", "}\n\n"), 11, "expected a key in quotes, a brush or `}`, but the map ends here"),
        (good.replace("}\n}\n", "}\n{\npatchDef2\n"), 13, "expected a face or `}`, but found `patchDef2`"),
    ];
    for (map, line, message) in rows {
        for map in [map.replace('\n', "\r\n"), map] {
            let problem = syntax_error(&map);
            assert_eq!(problem.message, message);
            assert_eq!(problem.place.unwrap().line, line, "{message}");
        }
    }
}

#[test]
fn a_broken_brush_or_a_missing_texture_leads_back_to_its_line() {
    let flat = brush_with([0; 3], [32, 32, 0], &["clip 0 0 0 1 1"]);
    let open = wall(&["clip"]).replacen('(', "// (", 1);
    let map = world_of(&(flat + &open + &wall(&["clip", "lost"])));
    let scene = quake::read_map("a.map", map.as_bytes(), &Files::default()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let document = load(SceneSource::from_text("a.map", Folder::Disk(folder.path().into()), scene.text.clone()));

    let mut found = Vec::new();
    for problem in document.problems().into_iter().map(|found| found.problem) {
        let line = scene.text.lines().nth(problem.place.unwrap().line - 1).unwrap();
        found
            .push(scene.source_map.locate("a.map", line, &Diagnostic::new(0..1, problem.message)).unwrap().to_string());
    }
    assert_eq!(found.len(), 3);
    assert!(found[0].starts_with("a.map:21: cannot read `textures/lost.png`"), "{}", found[0]);
    assert!(found[0].contains("--textures"), "{}", found[0]);
    assert_eq!(found[1], "a.map:3: this brush encloses no space");
    assert!(found[2].starts_with("a.map:11: this brush is open on one side"), "{}", found[2]);
}

#[test]
fn a_hidden_layer_is_out_of_sight_and_still_part_of_the_level() {
    let start = entity("info_player_start", "origin=0 0 24;angle=90", "");
    let level =
        Level::new([world_of(&floor()), start, layer("Roof", 1, "_tb_layer_hidden=1", &wall(&["rock"]))].concat());
    let report = softbox(level.path(), "inspect a.map --json").1;
    assert_eq!(report.matches(r#""reason":"hidden_in_view""#).count(), 2, "the layer and its brush");
    assert!(level.walk().z > -2.0);
    softbox(level.path(), "convert a.map a.obj");
    assert_eq!(std::fs::read_to_string(level.path().join("a.obj")).unwrap().matches("\nf ").count(), 24);
}

#[test]
fn the_user_names_the_folder_of_textures() {
    let level = Level::new(world_of(&wall(&["moss", "slate"])));
    write_png(&level.path().join("far/art/moss.png"), 1, &[0x00c8_00ff]);
    write(level.path(), "far/art/any.wad", wad(&[("slate", &[4; 16])]));
    let (status, _, errors) = softbox(level.path(), "check a.map");
    assert_eq!(status, 1);
    assert!(errors.contains("--textures"), "{errors}");
    assert!(errors.contains("a.map:4"), "{errors}");
    assert_eq!(softbox(level.path(), "check a.map --textures nowhere").0, 2);
    assert_eq!(softbox(level.path(), "convert a.map a.toml --textures far/art").0, 0);
    assert_eq!(softbox(level.path(), "check a.toml").0, 0, "the scene keeps the paths");
    assert!(std::fs::read_to_string(level.path().join("a.toml")).unwrap().contains("\"far/art/moss.png\""));

    let mut driver = crate::driver::Driver::new("");
    driver.run(softbox::editor::Action::Open);
    driver.choose_file(&level.path().join("a.map").to_string_lossy());
    driver.until(|driver| !driver.editor().is_loading());
    assert_eq!(problems(&driver.session().document).len(), 2);
    driver.run(softbox::editor::Action::TextureFolder);
    driver.choose_file(&level.path().join("far/art").to_string_lossy());
    driver.until(|driver| !driver.editor().is_loading());
    assert_eq!(problems(&driver.session().document), [""; 0]);
}
