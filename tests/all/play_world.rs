//! Play as a world of systems: plugins and messages, the copy that it runs in, and colliders that are built late.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::DVec3;
use softbox::{
    assets::{Folder, Loader, SceneSource, entities::LazyNameIndex},
    document::{Change, Document, Position, Session},
    play::{
        Blocked, Contact, ContactListener, Control, Controls, Game, Input, Play, Start, Step, StepSet, TriggerEntered,
        TriggerExited, Usable, Used, cast_ray,
    },
    scene::{self, Body, Frame, FrameSet, Name, Registry, Transform, WorldTransform},
};

use crate::{
    cli::folder_with,
    common::{document, key, open, picture, problems, select, write},
    play::{YARD, assert_near, entity},
};

#[derive(Component, Reflect, Default, PartialEq)]
#[require(ContactListener, Usable)]
struct Sensor {
    range: f64,
}

#[derive(Resource, Default)]
struct Log(Vec<String>);

fn log_messages<M: Message>(
    describe: fn(&M) -> (&'static str, Entity),
) -> impl FnMut(MessageReader<M>, Query<&Name>, ResMut<Log>) {
    move |mut messages, names, mut log| {
        for (what, entity) in messages.read().map(describe) {
            log.0.push(format!("{what} {}", names.get(entity).unwrap()));
        }
    }
}

fn logging_plugin(app: &mut App) {
    app.init_resource::<Log>();
    let readers = (
        log_messages::<Contact>(|contact| ("touched", contact.entity)),
        log_messages::<Contact>(|contact| ("by", contact.other)),
        log_messages::<TriggerEntered>(|entry| ("entered", entry.trigger)),
        log_messages::<TriggerExited>(|exit| ("left", exit.trigger)),
        log_messages::<Used>(|used| ("used", used.entity)),
        log_messages::<Blocked>(|blocked| ("blocked", blocked.entity)),
        |input: Res<Input>, mut log: ResMut<Log>| {
            if input.just_pressed(Control::Forward) {
                log.0.push("set out".into());
            }
        },
    );
    app.add_systems(Step, readers.chain().in_set(StepSet::Update));
}

fn with_plugin(text: &str, plugin: fn(&mut App)) -> Document {
    let mut registry = Registry::default();
    registry.register::<Sensor>("sensor");
    registry.add_plugin(plugin);
    let source = SceneSource::from_text("a.toml", Folder::Demo, text.into());
    Document::load(source, Arc::new(registry), Default::default(), &Loader::default())
}

struct Running {
    world: World,
    play: Play,
}

impl Running {
    fn new(scene: &Document) -> Self {
        let mut world = scene.world_for_play();
        let play = Play::new(&mut world, Start::Feet(DVec3::ZERO));
        Self { world, play }
    }

    fn hold(&mut self, held: &[Control], steps: u32) {
        for _ in 0..steps {
            self.play.step(&mut self.world, Controls::holding(|control| held.contains(&control)));
        }
    }

    fn find(&mut self, name: &str) -> Entity {
        LazyNameIndex::all(&mut self.world, name)[0]
    }

    fn place(&mut self, name: &str) -> DVec3 {
        let entity = self.find(name);
        self.world.get::<WorldTransform>(entity).unwrap().matrix.translation
    }

    fn put(&mut self, name: &str, place: DVec3) {
        let entity = self.find(name);
        self.world.get_mut::<Transform>(entity).unwrap().translate = place;
    }
}

#[test]
fn a_plugin_reads_input_and_each_message_once_in_every_reader() {
    let text = YARD.to_owned()
        + &entity("Gate", [0.0, 0.0, -3.0], "trigger.size = 1")
        + &entity("Wall", [0.0, 0.0, -6.0], "solid.size = [4, 3, 1]\nsensor.range = 7");
    let mut game = Running::new(&with_plugin(&text, logging_plugin));
    game.hold(&[Control::Forward], 120);
    game.hold(&[Control::Use], 5);
    let expected = ["set out", "entered Gate", "left Gate", "touched Wall", "by Player", "used Wall"];
    assert_eq!(game.world.resource::<Log>().0, expected);
    let wall = game.find("Wall");
    assert_eq!(game.world.get::<Sensor>(wall).unwrap().range, 7.0);
}

#[test]
fn a_plugin_hears_that_the_player_blocks_a_lift() {
    let lift = entity("Lift", [0.0, 2.0, 0.0], "solid.size = [3, 0.2, 3]\nmover = { points = [[0, -2, 0]], wait = 0 }");
    let mut game = Running::new(&with_plugin(&(YARD.to_owned() + &lift), logging_plugin));
    game.hold(&[], 14);
    assert_eq!(game.world.resource::<Log>().0, ["blocked Lift"]);
}

#[test]
fn a_plugins_frame_system_runs_in_the_edited_world() {
    fn raise(mut sensors: Query<(&Sensor, &mut Transform)>) {
        for (sensor, mut transform) in &mut sensors {
            transform.translate.y = sensor.range;
        }
    }
    let scene = with_plugin(&entity("S", [0.0; 3], "sensor.range = 7"), |app| {
        app.add_systems(Frame, raise.before(FrameSet::Transforms));
    });
    assert_eq!(scene.get::<WorldTransform>(scene.find("S").unwrap()).unwrap().matrix.translation.y, 7.0);
}

#[test]
fn the_copy_of_an_edited_scene_looks_as_its_text_does_and_can_be_edited() {
    let text = YARD.to_owned()
        + &entity("Wall", [0.0, 0.0, -3.0], "solid.size = [4, 3, 1]")
        + &entity("Hole", [0.0; 3], "parent = 'Wall'\nsolid = { size = 2, cut = true }")
        + &entity("Sign", [2.0, 1.0, 0.0], "textured_quad.color = '#f00'");
    let mut session = Session::new(document(&text));
    select(&mut session, &["Wall"]);
    session.delete().unwrap();
    session.undo();
    session.document.world.resource_mut::<scene::Solids>().show_cutters(true);
    // Nor does play show what the editor adds to its views.
    session.document.world.spawn(scene::TexturedQuad::default());
    let mut copy = session.copy_for_play();
    let pose = [[3.0, 2.0, 4.0], [0.0; 3]];
    assert!(picture(&mut copy.document, pose, [64, 48]) == picture(&mut document(&text), pose, [64, 48]));

    select(&mut copy, &["Hole"]);
    copy.delete().unwrap();
    let mut expected = document(&copy.document.text());
    assert!(picture(&mut copy.document, pose, [64, 48]) == picture(&mut expected, pose, [64, 48]));
    assert_eq!(session.document.text(), text);
    assert!(session.document.entity(key(&session, "Hole")).is_some());
}

#[test]
fn what_a_script_spawns_is_as_written_and_can_be_tuned_until_it_is_removed() {
    let text = YARD.to_owned()
        + &entity("Kit", [5.0, 0.0, 0.0], "hidden = true\nsolid = {}\nbody.mass = 3\nscript.path = 's.luau'")
        + &entity("Lid", [0.0, 1.0, 0.0], "parent = 'Kit'\nsolid = {}");
    let folder = folder_with(&text);
    let script = "if self.hidden then self.body.mass = 99 game.spawn(self, vector.create(9, 0, 0)) end
        function update() if self.body.mass == 8 then self:remove() end end";
    write(folder.path(), "s.luau", script);
    let mut copy = open(&folder.path().join("a.toml")).copy_for_play();
    let mut play = Play::new(&mut copy.world, Start::Feet(DVec3::ZERO));
    play.step(&mut copy.world, Controls::default());
    copy.follow_play();

    let kit = copy.find("Kit 2").unwrap();
    assert_eq!(copy.get::<Body>(kit).unwrap().mass, 3.0);
    assert_eq!(copy.children(kit).len(), 1);
    assert_eq!(problems(&copy), [""; 0]);
    let tuned = copy.block_text(kit).unwrap().replace("mass = 3", "mass = 8");
    copy.apply(vec![Change { key: kit, to: Some((tuned.into(), Position::Unchanged)) }]);
    assert_near(copy.get::<Transform>(kit).unwrap().translate.x, 9.0, 0.01);
    assert_eq!(copy.children(kit).len(), 1);

    play.step(&mut copy.world, Controls::default());
    copy.follow_play();
    assert_eq!(copy.entity(kit), None);
    assert_eq!(copy.text(), text);
}

#[test]
fn names_are_found_alike_before_and_after_all_are_listed() {
    let text: String =
        (0..100).map(|index| entity(&format!("N{}", index % 50), [f64::from(index), 0.0, 0.0], "")).collect();
    let mut game = Running::new(&document(&text));
    for index in 0..50 {
        let name = format!("N{index}");
        assert_eq!(game.place(&name).x, f64::from(index));
        let first = game.find(&name);
        softbox::play::remove_entity(&mut game.world, first);
        assert_eq!(game.place(&name).x, f64::from(index + 50));
    }
    assert_eq!(LazyNameIndex::all(&mut game.world, "N0").len(), 1);
}

/// A floor of so many tiles that their colliders wait. It reaches 400 m along −Z and along +X.
fn large_scene(entities: &str) -> Document {
    let tile = |index: u32| {
        let place = [f64::from(index % 101) * 4.0, 0.0, f64::from(index / 101) * -4.0];
        entity("Tile", place, "textured_quad = { corner = [-2, 0, -2], across = [4, 0, 0], down = [0, 0, 4] }")
    };
    let tiles: String = (0..101 * 101).map(tile).collect();
    document(&(entity("Player", [0.0; 3], "player = {}") + &tiles + entities))
}

#[test]
fn in_a_large_scene_distant_geometry_stops_rays_bodies_and_the_player() {
    let scene = large_scene(
        &(entity("Crate", [200.0, 30.0, -200.0], "solid = {}\nbody.velocity = [0, -150, 0]")
            + &entity("Wall", [0.0, 0.0, -60.5], "solid.size = [4, 3, 1]")
            + &entity("Tower", [300.0, 0.0, -300.5], "solid.size = [4, 9, 1]")
            + &entity("Moved", [100.0, 0.0, -100.0], "solid.size = [4, 2, 4]")),
    );
    let mut game = Running::new(&scene);
    let hit = cast_ray(&mut game.world, DVec3::new(300.0, 5.0, 0.0), DVec3::NEG_Z, 1e4, |_, _| false).unwrap();
    assert_eq!(hit.entity, game.find("Tower"));
    assert_near(hit.distance, 300.0, 1e-3);

    game.hold(&[Control::Forward, Control::Sprint], 520);
    assert_near(game.place("Player").z, -59.7, 0.03);
    assert_near(game.place("Player").y, 0.0, 0.01);
    assert_near(game.place("Crate").y, 0.0, 0.02);

    game.put("Moved", DVec3::new(360.0, 0.0, -40.0));
    game.put("Player", DVec3::new(100.0, 3.0, -100.0));
    game.hold(&[], 60);
    assert_near(game.place("Player").y, 0.0, 0.01);
    game.put("Player", DVec3::new(360.0, 2.0, -40.0));
    game.hold(&[], 1);
    assert!(Game::of(&game.world).is_grounded());
    assert_near(game.place("Player").y, 2.0, 0.01);
}

#[test]
fn a_system_carries_what_touches_a_belt_and_lets_it_go_at_the_end() {
    use softbox::play::{Contacts, Physics};

    fn convey(belts: Query<Entity, With<Sensor>>, contacts: Res<Contacts>, mut physics: ResMut<Physics>) {
        for rider in belts.iter().flat_map(|belt| contacts.touching(belt)) {
            if let Some(velocity) = physics.velocity(rider) {
                physics.set_velocity(rider, velocity.with_x(2.0));
            }
        }
    }
    let belt = entity("Belt", [5.0, 0.0, 0.0], "solid.size = [4, 0.5, 2]\nsensor = {}");
    let load = entity("Crate", [4.0, 0.6, 0.0], "solid.size = 0.5\nbody = {}");
    let document = with_plugin(&format!("{YARD}{belt}{load}"), |app| {
        app.add_systems(Step, convey.in_set(StepSet::Update));
    });
    let mut world = document.world_for_play();
    let mut play = Play::new(&mut world, Start::Feet(DVec3::ZERO));
    for _ in 0..480 {
        play.step(&mut world, Controls::default());
    }
    let load = scene::twin_of(document.entity(document.find("Crate").unwrap()).unwrap());
    let place = world.get::<WorldTransform>(load).unwrap().matrix.translation;
    assert!((7.0..9.5).contains(&place.x), "{place}");
    assert!(world.resource::<Physics>().velocity(load).unwrap().length() < 0.05);
}

#[test]
fn a_model_that_is_too_large_to_collide_is_an_error() {
    let corners = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": Vec::from_iter(0..2501) }],
        "nodes": vec![serde_json::json!({ "mesh": 0 }); 2501],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5121, "count": 60_000, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 60_036 }],
        "buffers": [{ "uri": "a.bin", "byteLength": 60_036 }],
    });
    for (body, is_error) in [("", true), ("body.kind = 'none'", false)] {
        let folder = folder_with(&format!("[[entity]]\nmodel.path = 'forest.gltf'\n{body}"));
        write(folder.path(), "forest.gltf", gltf.to_string());
        write(folder.path(), "a.bin", [corners.clone(), [0, 1, 2].repeat(20_000)].concat());
        let mut world = open(&folder.path().join("a.toml")).world_for_play();
        Play::new(&mut world, Start::Feet(DVec3::Y * 9.0));
        assert_eq!(world.resource::<softbox::play::Console>().has_errors(), is_error);
    }
}
