//! A user's component with fields of every supported type.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{IVec2, Vec3};
use serde_json::json;
use softbox::{
    assets::{Folder, Loader, SceneSource},
    document::{Document, Session},
    formats::scene::{json_schema, read_entity, repoint},
    play::type_definitions,
    scene::{AssetKind, AssetPath, Limits, Registry, check_component_type},
};

use crate::common::{key, problems, select};

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
enum Attack {
    #[default]
    Idle,
    Heal(u8),
    Dash(f32, bool),
    Melee {
        damage: u16,
        sound: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
struct Loot {
    #[reflect(@Limits(1.0, 99.0))]
    count: u32,
    #[reflect(@AssetKind::Texture)]
    icon: AssetPath,
}

#[derive(Component, Clone, Debug, PartialEq, Reflect)]
struct Monster {
    health: u8,
    offset: i64,
    seed: u64,
    speed: f32,
    aim: Vec3,
    cell: IVec2,
    slots: [Option<i8>; 2],
    tags: Vec<String>,
    loot: Vec<Loot>,
    armour: Option<usize>,
    attack: Attack,
}

impl Default for Monster {
    fn default() -> Self {
        Self {
            health: 10,
            offset: 0,
            seed: 0,
            speed: 1.0,
            aim: Vec3::ZERO,
            cell: IVec2::ZERO,
            slots: [None; 2],
            tags: vec!["enemy".into()],
            loot: Vec::new(),
            armour: Some(2),
            attack: Attack::Idle,
        }
    }
}

const EXAMPLE: &str = r#"health = 255
offset = -9007199254740993
seed = "18446744073709551615"
speed = 0.1
aim = [0.3, 1, -2.7]
cell = [-4, 5]
slots = [false, -128]
tags = []
loot = [{ count = 3, icon = "" }]
armour = false
attack = { melee = { damage = 7, sound = false } }
"#;

fn example() -> Monster {
    Monster {
        health: 255,
        offset: -9_007_199_254_740_993,
        seed: u64::MAX,
        speed: 0.1,
        aim: Vec3::new(0.3, 1.0, -2.7),
        cell: IVec2::new(-4, 5),
        slots: [None, Some(-128)],
        tags: Vec::new(),
        loot: vec![Loot { count: 3, icon: AssetPath::default() }],
        armour: None,
        attack: Attack::Melee { damage: 7, sound: None },
    }
}

fn registry() -> Arc<Registry> {
    let mut registry = Registry::default();
    registry.register::<Monster>("monster");
    registry.into()
}

fn scene(fields: &str) -> String {
    format!("[[entity]]\nname = \"Orc\"\n[entity.monster]\n{fields}")
}

fn session(fields: &str) -> Session {
    let source = SceneSource::from_text("test.toml", Folder::Demo, scene(fields));
    let mut session = Session::new(Document::load(source, registry(), Default::default(), &Loader::default()));
    select(&mut session, &["Orc"]);
    session
}

fn monster(session: &Session) -> Monster {
    session.document.get::<Monster>(key(session, "Orc")).unwrap().clone()
}

fn edit(session: &mut Session, after: &Monster) {
    let registry = session.document.registry().clone();
    let kind = registry.kinds().iter().find(|kind| kind.key == "monster").unwrap();
    session.edit_component(kind, &monster(session), after).unwrap();
}

#[test]
fn every_type_is_read() {
    let session = session(EXAMPLE);
    assert_eq!(problems(&session.document), [""; 0]);
    assert_eq!(monster(&session), example());
}

#[test]
fn every_type_is_written_without_noise_and_undone() {
    let mut session = session("");
    edit(&mut session, &example());
    assert_eq!(monster(&session), example());
    let sorted_lines = |text: &str| text.lines().map(String::from).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(sorted_lines(&session.document.text()), sorted_lines(&scene(EXAMPLE)));
    session.undo();
    assert_eq!(session.document.text(), scene(""));
    assert_eq!(monster(&session), Monster::default());
}

#[test]
fn small_edits_take_effect() {
    let mut session = session(EXAMPLE);
    for after in [
        Monster { offset: -9_007_199_254_740_992, ..example() },
        Monster { attack: Attack::Heal(3), ..example() },
        Monster { attack: Attack::Dash(0.7, true), armour: Some(0), ..example() },
        Monster { attack: Attack::Melee { damage: 1, sound: Some(String::new()) }, ..example() },
        Monster::default(),
    ] {
        edit(&mut session, &after);
        assert_eq!(monster(&session), after);
    }
}

#[test]
fn a_value_that_does_not_fit_is_reported_on_its_line() {
    for (field, message) in [
        ("health = 256", "`health` must be from 0 to 255"),
        ("health = 1.5", "`health` must be a whole number"),
        ("seed = -1", "`seed` must be from 0 to 18446744073709551615"),
        ("seed = 18446744073709551615", "`seed` must be in quotes, since TOML's integers end at 9223372036854775807"),
        ("cell = [1, 2147483648]", "`cell` must be from -2147483648 to 2147483647"),
        ("slots = [1]", "`slots` must be a list of 2 items"),
        ("tags = \"a\"", "`tags` must be a list in square brackets"),
        ("loot = [{ count = 0 }]", "`count` must be from 1 to 99"),
        ("attack = { heal = 300 }", "`heal` must be from 0 to 255"),
        ("attack = { idle = 1 }", "`attack` must be just \"idle\", which has no data"),
        ("attack = \"bite\"", "`attack` must be one of \"idle\", \"heal\", \"dash\", \"melee\""),
    ] {
        assert_eq!(problems(&session(field).document), [format!("test.toml:4: {message}")]);
    }
}

#[test]
fn a_new_item_starts_within_its_limits() {
    assert_eq!(monster(&session("loot = [{}]")).loot[0].count, 1);
}

#[test]
fn a_path_in_a_list_is_loaded_and_repointed() {
    let fields = "loot = [{ icon = \"gone.png\" }]";
    assert!(problems(&session(fields).document)[0].starts_with("test.toml:4: cannot read `gone.png`"));
    let moved = repoint(&scene(fields), true, &registry(), &|path| AssetPath::new(&format!("art/{}", path.as_str())));
    let record = read_entity(&moved.unwrap(), &registry());
    assert_eq!(record.get::<Monster>().unwrap().loot[0].icon.as_str(), "art/gone.png");
}

#[test]
fn inspect_spells_values_as_the_file_does() {
    let session = session(EXAMPLE);
    let components = session.document.components_as_json(session.document.entity(key(&session, "Orc")).unwrap());
    assert_eq!(components["monster"]["speed"], json!(0.1));
    assert_eq!(components["monster"]["offset"], json!(-9_007_199_254_740_993_i64));
    assert_eq!(components["monster"]["attack"], json!({ "melee": { "damage": 7, "sound": false } }));
}

#[test]
fn the_schema_and_the_type_definitions_describe_every_type() {
    let schema = json_schema(&registry());
    let fields = &schema["properties"]["entity"]["items"]["properties"]["monster"]["properties"];
    assert_eq!(fields["health"], json!({ "type": "integer", "minimum": 0, "maximum": 255, "default": 10 }));
    assert_eq!(fields["loot"]["items"]["properties"]["count"]["maximum"], 99);
    assert_eq!(fields["armour"]["anyOf"][1], json!({ "const": false }));
    assert_eq!(fields["attack"]["anyOf"][1]["properties"]["heal"]["maximum"], 255);

    let definitions = type_definitions(&registry());
    for line in [
        "cell: { x: number, y: number },",
        "slots: { number | false },",
        "attack: \"idle\" | { heal: number } | { dash: { number | boolean } } | { melee: {",
    ] {
        assert!(definitions.contains(line), "{line}");
    }
}

#[test]
fn every_type_of_the_example_can_be_in_a_scene() {
    for kind in registry().kinds() {
        assert_eq!(check_component_type(kind.key, kind.info), Ok(()));
    }
}

#[test]
fn an_edit_during_play_reaches_the_live_component() {
    let mut playing = session(EXAMPLE).copy_for_play();
    assert_eq!(monster(&playing), example());
    let after = Monster { slots: [Some(1), None], attack: Attack::Heal(3), ..example() };
    edit(&mut playing, &after);
    assert_eq!(monster(&playing), after);
}
