//! Patrols and chases.

use softbox::{play::Game, scene::WorldTransform};

use super::*;

const CORNERS: [[f64; 3]; 3] = [[0.0, 0.0, -4.0], [4.0, 0.0, -4.0], [4.0, 0.0, 0.0]];

fn route(keys: &str) -> String {
    entity("Route", [0.0; 3], keys) + &CORNERS.map(|at| entity("Point", at, "parent = 'Route'")).concat()
}

/// The indices of the corners that the guard comes to, in order.
fn visits(game: &mut Running, seconds: f64) -> Vec<usize> {
    let mut visits = Vec::new();
    game.until(seconds, |game| {
        let feet = game.feet("Guard");
        visits.extend(CORNERS.iter().position(|&corner| feet.distance(corner.into()) < 0.2));
        false
    });
    visits.dedup();
    visits
}

#[test]
fn a_patrol_goes_round_or_there_and_back_wherever_its_route_is_in_the_tree() {
    for parent in ["", "parent = 'Guard'"] {
        for (circuit, expected) in [(true, [0, 1, 2, 0, 1]), (false, [0, 1, 2, 1, 0])] {
            let guard = entity("Guard", [0.0; 3], &format!("patrol = {{ route = 'Route', circuit = {circuit} }}"));
            let visits = visits(&mut Running::new(&(field() + &guard + &route(parent))), 20.0);
            assert_eq!(visits, expected, "{parent} {circuit}");
        }
    }
}

#[test]
fn a_route_of_one_point_is_walked_there_and_back() {
    let guard = entity("Guard", CORNERS[0], "patrol = { route = 'Gate', wait = 0, pace = 1 }");
    assert_eq!(visits(&mut Running::new(&(field() + &guard + &entity("Gate", CORNERS[1], ""))), 5.0), [0, 1, 0, 1]);
}

#[test]
fn a_patrol_skips_a_point_that_it_cannot_reach_and_says_so_once() {
    let guard = entity("Guard", [0.0; 3], "patrol = { route = 'Route', wait = 0, pace = 1 }");
    let nowhere = entity("Cloud", [0.0, 30.0, 0.0], "parent = 'Route'");
    let mut game = Running::new(&(field() + &guard + &route("") + &nowhere));
    assert_eq!(visits(&mut game, 14.0)[..6], [0, 1, 2, 0, 1, 2]);
    let said: Vec<_> = Game::of(&game.world).console.iter().map(|line| line.text.clone()).collect();
    assert_eq!(said, ["Guard finds no way to Cloud, and goes on to the next point"]);
}

#[test]
fn a_guard_sees_within_its_range_and_cone_unless_a_wall_is_between() {
    let gives_chase = |level: &str, player: [f64; 3]| {
        let mut game = Running::new(&(field() + level + &entity("Guard", [0.0; 3], "chase = {}")));
        game.put("Player", player);
        game.until(1.0, |game| game.feet("Guard").length() > 0.2)
    };
    assert!(gives_chase("", [0.0, 0.0, -9.5]));
    assert!(!gives_chase("", [0.0, 0.0, -10.5]));
    assert!(gives_chase("", [5.0, 0.0, -3.2]));
    assert!(!gives_chase("", [5.0, 0.0, -2.6]));
    assert!(!gives_chase("", [0.0, 0.0, 2.0]));
    assert!(!gives_chase(&block([0.0, 0.0, -3.0], [2.0, 2.0, 0.2]), [0.0, 0.0, -6.0]));
    assert!(gives_chase(&block([0.0, 0.0, -3.0], [2.0, 1.0, 0.2]), [0.0, 0.0, -6.0]));
    assert!(gives_chase(&walker("Bystander", [0.0, 0.0, -3.0]), [0.0, 0.0, -6.0]));
}

#[test]
fn a_guard_that_catches_the_player_sends_them_back_or_ends_the_game() {
    let mut game = Running::new(&(field() + &entity("Guard", [0.0; 3], "chase = {}")));
    game.put("Player", [0.0, 0.0, -6.0]);
    assert!(game.until(3.0, |game| game.feet("Player").distance(DVec3::new(-28.0, 0.0, 28.0)) < 0.1));
    assert_eq!(Game::of(&game.world).message(), Some("Caught!"));
    assert!(game.feet("Guard").length() < 0.2, "the guard starts again too");
    game.wait(6.0);
    assert!(game.feet("Guard").length() < 0.2);
    let guard = game.find("Guard");
    assert!(game.world.get::<WorldTransform>(guard).unwrap().matrix.matrix3.z_axis.z > 0.999);

    let mut game =
        Running::new(&(field() + &entity("Guard", [0.0; 3], "chase = { catch = 'finish', message = 'Over' }")));
    game.put("Player", [0.0, 0.0, -6.0]);
    game.wait(3.0);
    assert_eq!(Game::of(&game.world).ending, Some("Over"));
}

#[test]
fn a_guard_catches_nobody_through_a_wall() {
    let guard = entity("Guard", [0.0, 0.0, 3.0], "chase = { reach = 2, memory = 99 }");
    let mut game = Running::new(&(field() + &guard + &block([0.0; 3], [62.0, 3.0, 0.1])));
    game.put("Player", [0.0, 0.0, -0.4]);
    game.put("Guard", [0.0, 0.0, -8.0]);
    game.wait(0.1);
    game.put("Player", [0.0, 0.0, -14.0]);
    game.wait(0.3);
    assert!(game.feet("Guard").z < -8.1);
    game.put("Player", [0.0, 0.0, 0.4]);
    game.put("Guard", [0.0, 0.0, -0.4]);
    game.wait(2.0);
    assert!(game.feet("Player").z < 1.0);
}

#[test]
fn a_guard_leaves_its_patrol_to_give_chase_and_goes_back_when_it_loses_the_player() {
    let guard = entity("Guard", [0.0; 3], "patrol.route = 'Route'\nchase.memory = 1");
    let mut game = Running::new(&(field() + &guard + &route("")));
    game.put("Player", [-4.0, 0.0, -9.0]);
    assert!(game.until(3.0, |game| game.feet("Guard").x < -2.0));
    game.put("Player", [-25.0, 0.0, -9.0]);
    game.wait(0.8);
    assert!(game.feet("Guard").x < -3.5, "it remembers the player");
    game.wait(0.5);
    game.put("Player", [-28.0, 0.0, 28.0]);
    assert_eq!(visits(&mut game, 14.0), [0, 1, 2]);
}
