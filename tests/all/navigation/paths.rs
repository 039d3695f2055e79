//! What the mesh allows, and that the controller can walk it.

use proptest::prelude::*;
use softbox::{play::Navigation, scene::Hidden};

use super::*;
use crate::{
    common::{open, project, seeded},
    play::assert_near,
};

const SOUTH: [f64; 3] = [0.0, 0.0, 5.0];
const NORTH: [f64; 3] = [0.0, 0.0, -5.0];

fn tiles_made(game: &Running) -> usize {
    game.world.resource::<Navigation>().tiles_made()
}

#[test]
fn a_path_is_straight_in_the_open_and_taut_round_a_wall() {
    let mut game = Running::new(&(field() + &block([0.0; 3], [8.0, 3.0, 1.0])));
    let open = game.path([-25.0, 0.0, 3.0], [22.0, 0.0, 20.0]).unwrap();
    assert_eq!(open, [DVec3::new(-25.0, 0.0, 3.0), DVec3::new(22.0, 0.0, 20.0)]);
    // Round a wall that is wider by the radius, it is 2 × hypot(4.3, 4.2) + 1.6.
    assert_near(length(&game.path(SOUTH, NORTH).unwrap()), 13.62, 0.4);
    assert_eq!(game.path(SOUTH, [0.0, 0.0, 40.0]), None);
}

#[test]
fn a_character_and_the_player_go_round_walls_and_up_stairs_and_ramps() {
    for shape in ["stairs", "ramp"] {
        let way_up = entity("Way", [0.0, 0.0, -4.0], &format!("solid = {{ shape = '{shape}', size = [2, 3, 4] }}"));
        let deck = block([0.0, 2.7, -9.0], [10.0, 0.3, 6.0]);
        let mut game = Running::new(&(field() + &way_up + &deck + &walker("A", [0.0, 0.0, -10.0])));
        game.assert_walks("A", [0.0, 3.0, -10.0]);
        game.assert_walks("Player", [3.0, 3.0, -10.0]);
        game.assert_walks("A", [3.0, 0.0, -10.0]);
    }
}

#[test]
fn the_mesh_has_the_controllers_step_slope_width_and_height() {
    let outcome = |level: &str, keys: &str, height: f64| {
        let mut game = Running::new(&(field() + level + &entity("A", SOUTH, &format!("character = {{ {keys} }}"))));
        game.send("A", [0.0, height, -5.0]);
        // What it cannot walk it must refuse at once, and not after trying.
        game.wait(1.5);
        let is_refused = game.status("A") == JourneyStatus::NoPath;
        game.wait(8.0);
        assert_eq!(game.status("A") == JourneyStatus::Arrived, !is_refused, "{level} {keys}");
        !is_refused
    };
    let deck = |height: f64| block([0.0, 0.0, -5.0], [4.0, height, 4.0]);
    assert!(outcome(&deck(0.55), "", 0.55));
    assert!(!outcome(&deck(0.6), "", 0.6));
    assert!(!outcome(&deck(0.3), "step = 0.25", 0.3));

    let ramp = |run: f64| {
        deck(2.0)
            + &entity(
                "Ramp",
                [0.0, 0.0, run / 2.0 - 3.0],
                &format!("solid = {{ shape = 'ramp', size = [2, 2, {run}] }}"),
            )
    };
    assert!(outcome(&ramp(1.75), "", 2.0));
    assert!(!outcome(&ramp(1.55), "", 2.0));
    assert!(!outcome(&ramp(3.0), "slope = 30", 2.0));

    assert!(outcome(&wall_with_gap(0.8, 0.3), "", 0.0));
    assert!(!outcome(&wall_with_gap(0.6, 0.3), "", 0.0));
    assert!(!outcome(&wall_with_gap(0.9, 0.3), "radius = 0.5", 0.0));

    let lintel = |height: f64| wall_with_gap(2.0, 0.3) + &block([0.0, height, 0.0], [3.0, 1.0, 0.3]);
    assert!(outcome(&lintel(1.85), "", 0.0));
    assert!(!outcome(&lintel(1.75), "", 0.0));
    assert!(outcome(&lintel(1.3), "height = 1.2", 0.0));
}

#[test]
fn quads_and_carved_solids_are_walls_with_the_holes_that_they_have() {
    let quad =
        entity("Quad", [0.0; 3], "textured_quad = { corner = [-31, 3, 0], across = [62, 0, 0], down = [0, -3, 0] }");
    assert_eq!(Running::new(&(field() + &quad)).path(SOUTH, NORTH), None);
    let wall = entity("Wall", [0.0; 3], "solid.size = [62, 4, 0.5]");
    let hole = entity("Hole", [6.0, 0.0, 0.0], "parent = 'Wall'\nsolid = { size = [1, 2.1, 2], cut = true }");
    Running::new(&(field() + &wall + &hole + &walker("A", SOUTH))).assert_walks("A", NORTH);
}

#[test]
fn what_is_no_fixed_obstacle_is_not_in_the_mesh() {
    for keys in ["body.kind = 'none'", "body = {}", "pickup = {}", "character = {}", "chase = {}", "hidden = true"] {
        let thing = entity("Thing", [0.0; 3], &format!("solid.size = [2, 2, 2]\n{keys}"));
        assert_eq!(Running::new(&(field() + &thing)).path(SOUTH, NORTH).unwrap().len(), 2, "{keys}");
    }
}

#[test]
fn a_change_builds_only_its_own_tiles_again_and_a_walker_finds_the_new_way() {
    let plug = entity("Plug", [0.0; 3], "solid.size = [2, 3, 0.3]");
    let mut game = Running::new(&(field() + &wall_with_gap(2.0, 0.3) + &plug + &walker("A", SOUTH)));
    assert_eq!(game.travel("A", NORTH), JourneyStatus::NoPath);
    let before = tiles_made(&game);
    let plug = game.find("Plug");
    game.world.entity_mut(plug).insert(Hidden);
    game.assert_walks("A", NORTH);
    assert_eq!(tiles_made(&game) - before, 4);

    game.put("Plug", [0.0, 0.0, 8.0]);
    game.send("A", [0.0, 0.0, 12.0]);
    game.wait(1.0);
    game.world.entity_mut(plug).remove::<Hidden>();
    assert!(game.until(8.0, |game| game.status("A") == JourneyStatus::Arrived));
}

#[test]
fn a_scene_that_needs_no_mesh_builds_none() {
    let mut game = Running::new(&(field() + &walker("A", SOUTH)));
    game.wait(0.5);
    assert_eq!(tiles_made(&game), 0);
}

#[test]
fn a_huge_and_sparse_level_is_built_only_where_it_is_used() {
    let far = block([5e8, 0.0, -5e8], [4.0, 1.0, 4.0]);
    let pen = block([0.0, 0.0, 20.0], [4.0, 3.0, 4.0]);
    let level = entity("Player", [0.0; 3], "player = {}") + &block([0.0, -1.0, 0.0], [2e4, 1.0, 2e4]) + &far + &pen;
    let mut game = Running::new(&level);
    assert_near(length(&game.path([0.0; 3], [1200.0, 0.0, -900.0]).unwrap()), 1500.0, 5.0);
    assert_eq!(game.path([0.0; 3], [5e8, 1.0, -5e8]), None);
    assert_eq!(game.path([0.0, 3.0, 20.0], [50.0, 0.0, 0.0]), None);
    assert_eq!(game.path([0.0; 3], [1e300, 0.0, 0.0]), None);
    assert!(tiles_made(&game) < 20_000, "{}", tiles_made(&game));
}

#[test]
fn geometry_whose_colliders_are_built_late_is_in_the_mesh() {
    let posts = (0..10_100).map(|index| block([f64::from(index % 100), 50.0, f64::from(index / 100)], [0.1; 3]));
    let mut game = Running::new(&(field() + &block([20.0, 0.0, -20.0], [8.0, 3.0, 1.0]) + &posts.collect::<String>()));
    assert_eq!(game.path([20.0, 0.0, -15.0], [20.0, 0.0, -25.0]).unwrap().len(), 4);
}

fn clutter() -> impl Strategy<Value = String> {
    let shape = prop::sample::select(vec!["box", "box", "box", "ramp", "stairs", "cylinder", "arch", "sphere"]);
    let lift = prop::sample::select(vec![0.0, 0.0, 0.0, 0.0, -0.5, 1.0, 1.9]);
    let turn = prop_oneof![Just(0.0), 0.0..360.0];
    let piece = (shape, [-8.0..8.0, -8.0..8.0], lift, [0.3..5.0, 0.1..2.5, 0.3..5.0], turn);
    let text = piece.prop_map(|(shape, [x, z], lift, size, turn): (_, _, _, [f64; 3], f64)| {
        entity(
            "Piece",
            [x, lift, z],
            &format!("transform.rotate = [0, {turn}, 0]\nsolid = {{ shape = '{shape}', size = {size:?} }}"),
        )
    });
    prop::collection::vec(text, 5..30).prop_map(|pieces| pieces.concat())
}

/// Walks to each of the points that the mesh has a path to, and returns how many those were.
fn walk_all(game: &mut Running, name: &str, goals: &[DVec3]) -> Result<usize, String> {
    let mut walked = 0;
    for &goal in goals {
        let feet = game.feet(name);
        let Some(path) = game.path(feet, goal) else { continue };
        game.send(name, goal);
        game.until(length(&path) / 3.0 * 1.5 + 2.0, |game| game.status(name) != JourneyStatus::Moving);
        let (status, feet) = (game.status(name), game.feet(name));
        let miss = feet - path[path.len() - 1];
        if status != JourneyStatus::Arrived || miss.with_y(0.0).length() > 0.2 || miss.y.abs() > 0.8 {
            return Err(format!("{status:?} at {feet}, on {path:.2?}"));
        }
        walked += 1;
    }
    Ok(walked)
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 60, ..seeded(40) })]

    #[test]
    fn every_path_through_clutter_is_walked_to_its_end(
        level in clutter(),
        goals in prop::collection::vec([-9.0..9.0, 0.0..3.0, -9.0..9.0], 5),
    ) {
        let mut game = Running::new(&(field() + &level + &walker("A", [0.0, 0.0, 13.0])));
        game.step();
        let goals: Vec<_> = goals.into_iter().chain([[0.0, 0.0, -13.0]]).map(DVec3::from).collect();
        let walked = walk_all(&mut game, "A", &goals);
        prop_assert!(walked.as_ref().is_ok_and(|&count| count > 0), "{walked:?}");
    }
}

const QUAKE_LEVEL: &str = "../shared/data/quake/lq1/maps/src/e1/lq_e1m1.map";

pub(super) fn places_of_monsters() -> Vec<DVec3> {
    let text = std::fs::read_to_string(project(QUAKE_LEVEL)).unwrap();
    let monsters = text.split("// entity").filter(|entity| entity.contains("\"classname\" \"monster_"));
    let origins = monsters.filter_map(|entity| entity.split("\"origin\" \"").nth(1)?.split('"').next());
    let numbers = origins.map(|origin| Vec::from_iter(origin.split(' ').map(|number| number.parse::<f64>().unwrap())));
    numbers.map(|origin| DVec3::new(origin[0], origin[2], -origin[1]) / 32.0).collect()
}

#[test]
#[ignore = "reads ../shared/data"]
fn paths_through_a_quake_level_are_walked_to_their_ends() {
    let scene = open(&project(QUAKE_LEVEL));
    let mut game = Running::of(&scene);
    game.wait(1.0);
    let player = play::Game::of(&game.world).player;
    let name = game.world.get::<Name>(player).unwrap().to_string();
    game.world.get_mut::<softbox::scene::Player>(player).unwrap().speed = 3.0;
    let goals = places_of_monsters();
    // The player starts behind a door, so this starts where the most can be reached from.
    let reach_of = |from: &&DVec3| goals.iter().filter(|&&to| game.path(**from, to).is_some()).count();
    let start = *goals.iter().step_by(4).max_by_key(reach_of).unwrap();
    game.put(&name, start.into());
    game.wait(1.0);
    let walked = walk_all(&mut game, &name, &goals).unwrap();
    assert!(walked >= 10, "{walked}");
}
