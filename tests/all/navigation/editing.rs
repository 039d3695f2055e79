//! Guards and meshes in the editor.

use softbox::{
    document::{NewEntity, Spot},
    play::{GuardOutlines, MapView, NavigationMap},
    scene::Viewport,
};

use super::*;
use crate::{
    common::{key, problems, select, session},
    driver::Driver,
};

/// The player on a deck of 8 by 8 m whose top is at 0, over nothing.
fn deck(player: &str) -> String {
    entity("Player", [0.0; 3], &format!("player = {{ {player} }}")) + &block([0.0, -1.0, 0.0], [8.0, 1.0, 8.0])
}

fn is_reached(text: &str, point: [f64; 3]) -> bool {
    let mut map = NavigationMap::default();
    map.update(document(text).world_for_play(), MapView::Reach);
    assert_eq!(map.is_reached(DVec3::ZERO), Some(true));
    map.is_reached(point.into()).expect("there is room to stand")
}

/// Whether the player gets to an island that is `gap` beyond the deck, with its top at `height`.
fn reaches_island(player: &str, gap: f64, height: f64, more: &str) -> bool {
    let island = block([6.0 + gap, height - 1.0, 0.0], [4.0, 1.0, 4.0]);
    is_reached(&(deck(player) + &island + more), [6.0 + gap, height, 0.0])
}

#[test]
fn the_player_reaches_what_they_can_jump_or_drop_to() {
    assert!(reaches_island("", 0.0, 1.5, ""));
    assert!(!reaches_island("", 0.0, 1.7, ""));
    assert!(reaches_island("air_jumps = 1", 0.0, 2.4, ""));
    assert!(reaches_island("", 6.0, 0.0, ""));
    assert!(!reaches_island("", 9.5, 0.0, ""));
    assert!(!reaches_island("speed = 2", 6.0, 0.0, ""));
    assert!(reaches_island("", 9.5, -6.0, ""));
    assert!(reaches_island("jump = 0", 0.0, -20.0, ""));
}

#[test]
fn walls_keep_the_player_out_but_doors_and_low_fences_do_not() {
    let wall = |height: f64, keys: &str| {
        entity("Wall", [4.5, -1.0, 0.0], &format!("solid.size = [0.2, {}, 20]\n{keys}", height + 1.0))
    };
    assert!(!reaches_island("", 1.0, 0.0, &wall(3.0, "")));
    assert!(reaches_island("", 1.0, 0.0, &wall(1.2, "")));
    assert!(reaches_island("", 1.0, 0.0, &wall(3.0, "door = {}")));
    let cellar = block([0.0, -5.0, 0.0], [3.0, 1.0, 3.0]);
    assert!(!is_reached(&(deck("") + &cellar), [0.0, -4.0, 0.0]));
}

#[test]
fn lifts_and_teleports_take_the_player_further() {
    let lift = |rise: f64| {
        entity("Lift", [5.0, -0.2, 0.0], &format!("solid.size = [2, 0.2, 2]\nmover.points = [[0, {rise}, 0]]"))
    };
    assert!(reaches_island("", 2.0, 8.0, &lift(8.0)));
    assert!(!reaches_island("", 2.0, 8.0, &lift(5.0)));
    let teleport =
        |x: f64| entity("Gate", [x, 0.0, 2.0], "teleport.to = 'Exit'") + &entity("Exit", [56.0, 9.5, 0.0], "");
    assert!(reaches_island("", 50.0, 9.0, &teleport(2.0)));
    assert!(!reaches_island("", 50.0, 9.0, &teleport(-30.0)));
}

#[test]
fn a_map_builds_again_only_what_was_edited() {
    let mut session = session(&(field() + &entity("Post", [10.0, 0.0, 10.0], "solid.shape = 'stairs'")));
    let view = MapView::Mesh { character: None, centre: DVec3::ZERO };
    let mut map = NavigationMap::default();
    map.update(session.document.world_for_play(), view);
    let (tiles, lines) = (map.tiles_made(), map.lines());
    map.update(session.document.world_for_play(), view);
    assert_eq!(map.tiles_made(), tiles);

    select(&mut session, &["Post"]);
    session.set_key("Set", &["solid", "size"], Some(2.into())).unwrap();
    softbox::scene::run_without_drawing(&mut session.document.world);
    map.update(session.document.world_for_play(), view);
    assert_eq!(map.tiles_made(), tiles + 1);
    let mut fresh = NavigationMap::default();
    fresh.update(session.document.world_for_play(), view);
    assert!(map.lines() == fresh.lines() && map.lines() != lines);
}

#[test]
fn a_new_guard_patrols_and_its_copy_has_a_route_of_its_own() {
    let mut session = session(&field());
    session.create(NewEntity::Guard, Spot { point: DVec3::ZERO, normal: DVec3::Y }).unwrap();
    session.duplicate().unwrap();
    let copy = session.document.label(session.selection().active().unwrap());
    session.set_key("Set", &["transform", "translate"], Some([15, 0, 0].into_iter().collect())).unwrap();
    softbox::scene::run_without_drawing(&mut session.document.world);
    assert_eq!(problems(&session.document), [""; 0]);
    // Three arrows and a fan for each.
    assert_eq!(GuardOutlines::new(&mut session.document.world).lines(&session.document.world).len(), 2 * (9 + 34));

    let mut game = Running::of(&session.document);
    game.wait(2.6);
    assert!(game.feet("Guard").distance(DVec3::new(0.0, 0.0, -3.0)) < 0.2);
    assert!(game.feet(&copy).distance(DVec3::new(15.0, 0.0, -3.0)) < 0.2);
}

#[test]
fn a_route_survives_being_renamed_and_a_missing_one_is_a_problem() {
    let guard = |route: &str| {
        entity("Guard", [0.0; 3], &format!("patrol.route = '{route}'")) + &entity("Gate", [4.0, 0.0, 0.0], "")
    };
    let mut session = session(&(field() + &guard("Gate")));
    session.rename(key(&session, "Gate"), "Porch").unwrap();
    assert_eq!(problems(&session.document), [""; 0]);
    assert!(Running::of(&session.document).until(4.0, |game| game.feet("Guard").x > 3.8));
    for (route, expected) in
        [("Gaet", "no entity has the id or name `Gaet`"), ("", "has no route"), ("Guard", "is this patrol itself")]
    {
        let found = problems(&document(&guard(route))).concat();
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn the_editor_shows_the_mesh_and_what_is_out_of_reach_and_follows_edits() {
    let has_lines_of = |color: u32| {
        move |driver: &mut Driver| {
            let world = &driver.session().document.world;
            let viewports = world.iter_entities().filter_map(|entity| entity.get::<Viewport>());
            viewports.flat_map(|viewport| &viewport.overlay.lines).any(|line| line.color == color)
        }
    };
    let [blue, green, red, orange] = [0x20d8ff, 0x30e070, 0xff3838, 0xffb030].map(has_lines_of);
    let mut driver = Driver::new(&(deck("") + &entity("Tower", [2.0, 0.0, 2.0], "solid.size = [2, 3, 2]")));
    assert!(!blue(&mut driver));
    driver.menu("Play", "Show the navigation mesh");
    driver.until(blue);
    driver.menu("Play", "Show what is out of reach");
    driver.until(red);
    assert!(green(&mut driver) && !blue(&mut driver));
    driver.click("Tower");
    driver.press(egui::Modifiers::NONE, egui::Key::Delete);
    driver.until(|driver| !red(driver));
    driver.menu("Add", "Guard");
    driver.until(orange);
}
