//! Journeys, paths, overlap tests and shape casts in scripts.

use super::*;
use crate::{
    cli::folder_with,
    common::{open, write},
};

/// What the script of an entity at (0, 0, 5) with these keys prints.
fn printed(level: &str, keys: &str, script: &str, seconds: f64) -> Vec<String> {
    let folder =
        folder_with(&(field() + level + &entity("A", [0.0, 0.0, 5.0], &format!("script.path = 's.luau'\n{keys}"))));
    write(folder.path(), "s.luau", script);
    let mut game = Running::of(&open(&folder.path().join("a.toml")));
    game.wait(seconds);
    play::Game::of(&game.world).console.iter().map(|line| line.text.clone()).collect()
}

#[test]
fn a_shut_door_blocks_and_an_open_one_lets_through() {
    let script = "
        local door, tries = game.find('Door'), 0
        function start() print(self.journey) self:move_to(vector.create(0, 0, -5)) print(self.journey) end
        function on_no_path()
            print(self.journey, math.round(self.position.z))
            tries += 1
            if tries == 1 then door:activate() self:move_to(vector.create(0, 0, -5)) end
        end
        function on_arrive()
            print(self.journey, math.round(self.position.z))
            door:close()
            game.after(1, function() self:move_to(vector.create(0, 0, 5)) end)
        end";
    for door in ["door.hinge = 'left'", "door.slide = [0, 3, 0]"] {
        let level =
            wall_with_gap(1.5, 0.3) + &entity("Door", [0.0; 3], &format!("solid.size = [1.5, 2.5, 0.1]\n{door}"));
        assert_eq!(
            printed(&level, "character = {}", script, 8.0),
            ["nil", "moving", "no_path  5", "arrived  -5", "no_path  -5"]
        );
    }
}

#[test]
fn a_script_may_send_a_character_in_every_step_stop_it_and_send_a_new_copy() {
    let follow = "
        function update()
            local time = game.time()
            if time < 4 then self:move_to(vector.create(time * 2, 0, 0)) else self:stop() end
        end
        game.after(5, function() print(self.journey, self.position.x > 6.5 and self.position.x < 8.2) end)";
    assert_eq!(printed("", "character = {}", follow, 5.5), ["nil  true"]);
    let spawn = "
        local copy
        function start() copy = game.spawn(game.find('B'), vector.create(9, 0, 9)) copy:move_to(vector.create(12, 0, 9)) end
        game.after(1.6, function() print(copy.journey, math.round(copy.position.x)) end)";
    assert_eq!(printed(&walker("B", [0.0; 3]), "", spawn, 2.0), ["arrived  12"]);
}

#[test]
fn a_script_hears_what_its_guard_does_and_may_send_it_elsewhere() {
    let script = "
        function start() game.player().position = vector.create(0, 0, 0) end
        function on_spot_player() print('spot') end
        function on_catch_player() print('catch') game.player().position = vector.create(-28, 0, 28) end
        function on_lose_player() print('lose') self:move_to(vector.create(5, 0, 0)) end
        function on_arrive() print('arrive', math.round(self.position.x)) end";
    assert_eq!(
        printed("", "chase = { catch = 'nothing', memory = 0 }", script, 12.0),
        ["spot", "catch", "lose", "arrive  5"]
    );
}

#[test]
fn a_script_gets_paths_for_the_size_that_it_asks_for() {
    let script = "
        local from, to = vector.create(3, 0, 5), vector.create(3, 0, -5)
        local path = game.find_path(from, to)
        print(path[1] == from, path[#path] == to, math.abs(path[2].x) < 0.25, game.find_path(from, to, game.find('Giant')))";
    let level = wall_with_gap(1.0, 0.3) + &entity("Giant", [9.0, 0.0, 9.0], "character = { radius = 0.8, height = 3 }");
    assert_eq!(printed(&level, "", script, 0.1), ["true  true  true  nil"]);
}

#[test]
fn overlap_tests_and_shape_casts_find_obstacles_bodies_and_characters() {
    let level = entity("Wall", [0.0; 3], "solid.size = [4, 3, 1]")
        + &entity("Crate", [2.0, 0.0, 5.0], "solid = {}\nbody = {}")
        + &walker("B", [-2.0, 0.0, 5.0]);
    let script = "
        local function names(found) for index, entity in found do found[index] = entity.name end return table.concat(found, ' ') end
        game.after(0.1, function()
            local middle = vector.create(0, 0.9, 5)
            print(names(game.overlap(middle, vector.create(4, 1, 1))), names(game.overlap(middle, 1)), #game.overlap(middle, 0.8))
            local past = vector.create(2.3, 2, 5)
            local hit = game.shapecast(past, vector.create(0, 0, -2), vector.create(1, 1, 1))
            print(hit.entity.name, string.format('%.2f %.2f %.2f', hit.distance, hit.point.z, hit.normal.z))
            print(game.shapecast(past, vector.create(0, 0, -1), 0.25), game.shapecast(past, vector.create(0, 0, -1), 0.5, 3))
            print(game.shapecast(middle, vector.create(-1, 0, 0), 0.2).entity.name)
        end)";
    assert_eq!(
        printed(&level, "solid = {}", script, 0.3),
        ["Crate B  Block  0", "Wall  4.00 0.50 1.00", "nil  nil", "B"]
    );
}

#[test]
fn wrong_calls_say_what_is_wrong() {
    for (call, expected) in [
        ("self:move_to(vector.zero)", "only a character or the player can walk"),
        ("game.player():move_to(vector.create(0 / 0, 0, 0))", "point"),
        ("game.find_path(vector.zero, vector.one, self)", "only a character or the player can walk"),
        ("game.overlap(vector.zero, -1)", "`size` must be more than 0"),
        ("game.overlap(vector.zero, 0 / 0)", "`size` must be more than 0"),
        ("game.shapecast(vector.zero, vector.zero, 1)", "a cast needs a direction"),
        ("game.player().journey = 'moving'", "`journey` cannot be set"),
    ] {
        let said = printed("", "", call, 0.05).concat();
        assert!(said.contains(expected), "{call}: {said}");
    }
}

#[test]
fn a_character_goes_through_a_door_that_opens_as_it_comes() {
    let script = "
        function start() self:move_to(vector.create(0, 0, -5)) end
        function on_no_path() print(self.journey, math.round(self.position.z)) end
        function on_arrive() print(self.journey, math.round(self.position.z)) end";
    for (door, trigger_at, outcome) in [
        ("door.slide = [0, 3, 0]", 0.0, "arrived  -5"),
        ("door = { hinge = 'left', opens_away = true }", 0.0, "arrived  -5"),
        ("door = { slide = [0, 3, 0], key = 'gold' }", 0.0, "no_path  5"),
        ("door.slide = [0, 3, 0]", 9.0, "no_path  5"),
    ] {
        let level = wall_with_gap(1.5, 0.3)
            + &entity("Door", [0.0; 3], &format!("solid.size = [1.5, 2.5, 0.1]\n{door}"))
            + &entity("Mat", [trigger_at, 0.0, 0.0], "trigger = { size = [3, 2, 4], target = 'Door' }");
        assert_eq!(printed(&level, "character = {}", script, 8.0), [outcome], "{door} {trigger_at}");
    }
}
