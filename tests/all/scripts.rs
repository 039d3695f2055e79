use serde_json::json;

use crate::{
    cli::{folder_with, softbox},
    common::{project, write},
    play::{Played, YARD, entity, hold},
};

/// Each script goes on an entity of its own, a box called S0, S1 and so on.
fn run(scripts: &[&str], more: &str, seconds: f64) -> Played {
    let holder = |index: usize| {
        entity(
            &format!("S{index}"),
            [0.0, 0.0, -3.0 - index as f64],
            &format!("solid = {{}}\nscript.path = \"{index}.luau\""),
        )
    };
    let folder = folder_with(&format!("{YARD}{}{more}", (0..scripts.len()).map(holder).collect::<String>()));
    scripts.iter().enumerate().for_each(|(index, script)| _ = write(folder.path(), &format!("{index}.luau"), script));
    Played::in_folder(folder.path(), &hold("forward", 0.0, 9.0), seconds)
}

#[test]
fn every_example_in_the_manual_does_what_it_says() {
    let manual =
        ["docs/play.md", "docs/scripts.md"].map(|page| std::fs::read_to_string(project(page)).unwrap()).concat();
    let manual = manual.replace("\r\n", "\n");
    let blocks = manual.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1);
    // The scenes before the input file have no scripts, and `manual.rs` checks them.
    let blocks: Vec<_> = blocks.skip_while(|block| !block.starts_with("[[hold]]")).collect();
    let walked = Played::in_folder(folder_with(YARD).path(), blocks[0], 3.0).feet();
    assert!(walked.x < -6.0 && walked.z < -4.0, "{walked}");
    for example in blocks[1..].chunks(2) {
        let name = example[0].split("path = \"").nth(1).unwrap().split('"').next().unwrap();
        let folder = folder_with(&format!("{YARD}\n{}", example[0]));
        write(folder.path(), name, example[1]);
        let play =
            |seconds| Played::in_folder(folder.path(), &(hold("forward", 0.0, 0.3) + &hold("use", 0.5, 0.6)), seconds);
        let played = play(1.2);
        let has_worked = match name {
            "pad.luau" => played.feet().y > 3.0,
            "button.luau" => {
                played.place("Gate").y == 3.0
                    && played.entity("Button")["components"]["solid"]["material"] == "green"
                    && play(7.0).place("Gate").y == 0.0
            }
            "chute.luau" => {
                played.report["play"]["status"] == "Balls: 2"
                    && play(15.2).report["entities"].as_array().unwrap().len() == 24
            }
            "zapper.luau" => {
                played.report["play"]["message"] == "Hit Target"
                    && played.entity("Target")["components"]["hidden"] == true
            }
            _ => false,
        };
        assert!(has_worked && played.status == 0, "{name}: {} {}", played.errors, played.report["play"]);
    }
}

#[test]
fn the_type_definitions_are_current() {
    let shipped = std::fs::read_to_string(project("assets/softbox.d.luau")).unwrap().replace("\r\n", "\n");
    assert_eq!(softbox(&project(""), "types").1, shipped, "`softbox types` prints the new file");
}

#[test]
fn an_error_names_its_line_and_stops_only_that_script() {
    let played = run(
        &[
            "function update()\n  self.solid.sise = 2\nend",
            "function update(dt) self.position += vector.create(dt, 0, 0) end",
        ],
        "",
        1.0,
    );
    assert!(played.status == 1 && played.errors.lines().count() == 1, "{}", played.errors);
    assert!(played.errors.contains("0.luau:2") && played.errors.contains("`size`"), "{}", played.errors);
    assert!((played.place("S1").x - 1.0).abs() < 1e-4);
}

#[test]
fn scripts_hear_of_collisions_and_messages_and_change_components() {
    let bumper = "function on_collide(other) game.find('S1'):send('bump', { by = other.name }) end";
    let listener = "function on_message(name, value, sender) print(name, value.by, sender.name) self.spin = { speed = vector.create(0, 10, 0) } self.solid = nil end";
    let played = run(&[bumper, listener], "", 1.0);
    assert_eq!(played.errors, "bump  Player  S0\n");
    let components = &played.entity("S1")["components"];
    assert_eq!(json!([components["spin"]["speed"][1].as_f64(), components["solid"]]), json!([10.0, null]));
}

#[test]
fn a_script_has_no_way_out_and_cannot_run_away() {
    let ways_out = "for _, way in { 'io', 'require', 'package', 'loadstring', 'dofile', 'loadfile', 'getfenv', 'setfenv' } do assert(_G[way] == nil, way) end\n\
        assert(os == nil or (os.execute == nil and os.getenv == nil and os.remove == nil)) print('sealed')";
    let endless = "while true do pcall(function() while true do end end) end";
    let greedy = "local all = {} while true do table.insert(all, string.rep('x', 1e6) .. #all) end";
    let played = run(
        &[
            ways_out,
            endless,
            greedy,
            "local function f() return 1 + f() end f()",
            "function update() game.status('alive') end",
        ],
        "",
        0.1,
    );
    let lines: Vec<_> = played.errors.lines().collect();
    assert!(
        lines.len() == 4 && lines[0] == "sealed" && lines[1].contains("1.luau:1: ") && lines[2].contains("128 MB"),
        "{lines:?}"
    );
    assert_eq!(played.report["play"]["status"], "alive");
}

#[test]
fn opening_a_scene_runs_nothing() {
    let folder = folder_with(&entity("S", [0.0; 3], "script.path = \"s.luau\""));
    write(folder.path(), "s.luau", "error('it ran')");
    for call in ["check a.toml", "inspect a.toml", "render a.toml --out a.png --size 8x8"] {
        assert_eq!(softbox(folder.path(), call).0, 0);
    }
    assert!(softbox(folder.path(), "run a.toml --seconds 0.1").2.contains("it ran"));
}

#[test]
fn a_misspelt_event_gets_a_hint_and_is_no_error_with_a_hint() {
    let played = run(&["function on_entre() end function once() end"], "", 0.1);
    assert_eq!(played.errors, "0.luau:1: the game never calls `on_entre`: did you mean `on_enter`?\n");
    let played = run(&["function Update() end\nlocal function start() end"], "", 0.1);
    let hints = [
        "0.luau:1: the game never calls `Update`: did you mean `update`?",
        "0.luau:2: the game never calls `start`: a callback must not be `local`",
    ];
    assert_eq!(Vec::from_iter(played.errors.lines()), hints);
}
