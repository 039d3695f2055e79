//! Whatever a script sets takes effect or is an error with its line, and the same input gives the same result.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use serde_json::json;
use softbox::{
    assets::Loader,
    document::{Change, Document, Position},
    editor::{PlayWindow, Settings},
    play::{Controls, Game, Play, Start},
    window::Application,
};
use tempfile::TempDir;

use crate::{
    cli::{folder_with, softbox},
    common::{open, write, write_png},
    play::{Played, YARD, entity},
};

const RED: u32 = 0xff0000ff;
const BLUE: u32 = 0x0000ffff;
const TRIANGLE: &str = "v 0 0 0\nv 5 0 0\nv 0 7 0\nf 1 2 3\n";

/// An entity `S`, with these keys, runs `s.luau`. More entities may follow the keys.
fn game(keys: &str, script: &str) -> TempDir {
    let scripted = entity("S", [0.0, 0.0, -3.0], &format!("script.path = \"s.luau\"\n{keys}"));
    let folder = folder_with(&format!("{YARD}{scripted}"));
    write(folder.path(), "s.luau", script);
    folder
}

fn play(folder: &TempDir) -> Played {
    Played::in_folder(folder.path(), "", 0.2)
}

#[track_caller]
fn assert_prints(played: &Played, printed: &str) {
    assert_eq!(played.errors, printed);
    assert_eq!(played.status, 0);
}

/// Fills the middle of the player's view.
const SCREEN: &str = "textured_quad = { corner = [-3, 5, 0], across = [6, 0, 0], down = [0, -5, 0], unlit = true }";

fn middle_of_picture(folder: &Path, scene: &str) -> u32 {
    let (status, _, errors) = softbox(folder, &format!("run {scene} --seconds 0.1 --size 32x18 --out got.png"));
    assert_eq!((status, &*errors), (0, ""));
    u32::from_be_bytes(image::open(folder.join("got.png")).unwrap().to_rgba8().get_pixel(16, 8).0)
}

#[test]
fn what_can_have_no_effect_is_an_error_with_its_line() {
    let cases = [
        ("self.solid.material = 'gren'", "there is no material `gren`: did you mean `green`?"),
        ("self.textured_quad = { material = 'nope' }", "no material `nope`"),
        ("self.solid.faces.top = { material = 'gren' }", "no material `gren`"),
        ("self.solid.faces.topp = { material = 'red' }", "no face `topp`: did you mean `top`?"),
        ("self.solid.faces.top = { colour = 'red' }", "has no `colour`"),
        ("self.solid.shape = 'convex'", "four `points`"),
        ("self.solid.points = { vector.one }", "only for a convex solid"),
        ("self.mover = {} self.mover.points[5] = vector.one", "no gaps"),
        ("self.mover = {} self.mover.points[1] = 'up'", "`points` must be a vector"),
        ("self.position += vector.normalize(vector.zero)", "`position` is not a number (NaN)"),
        ("self.position = vector.create(1 / 0, 0, 0)", "`position` is infinite"),
        ("game.player().velocity = vector.create(0, 0 / 0, 0)", "`velocity` is not a number (NaN)"),
        ("game.player().velocity = vector.one * 1e6", "`velocity` must be at most"),
        ("self.transform.rotate = { 0 / 0, 0, 0 }", "`rotate` is not a number (NaN)"),
        ("game.after(0 / 0, print)", "`seconds` is not a number (NaN)"),
        ("game.raycast(vector.zero, vector.zero / 0)", "`direction` is not a number (NaN)"),
        ("self.velocity = vector.one", "only the player, characters and dynamic bodies"),
        (
            "self.body = { kind = 'kinematic' } self.velocity = vector.one",
            "only the player, characters and dynamic bodies",
        ),
        ("self.name = 'T'", "`name` cannot be set"),
        ("self.properties = {}", "set its keys"),
        ("self.positon = vector.one", "did you mean `position`?"),
        ("self.trigger = { target = 'Nobody' }", "no entity has the id or name `Nobody`"),
        ("self.trigger = { target = 'Floor' }", "`Floor` has no door or mover"),
        ("self.teleport = { to = 'Nowhere' }", "no entity has the id or name `Nowhere`"),
        ("self:activate()", "door or a mover"),
        ("self:close()", "with a door"),
        ("game.player():remove()", "cannot be removed"),
        ("self.player = {}", "which entity is the player"),
        ("local floor = game.find('Floor') floor:remove() floor.hidden = false", "has been removed"),
        ("local floor = game.find('Floor') floor:remove() floor.solid.material = 'red'", "has been removed"),
        ("self.textured_quad = { texture = 'none.png' }", "cannot read `none.png`"),
        ("self.textured_quad = { texture = 's.luau' }", "cannot read `s.luau`"),
        ("self.textured_quad = { material = 'red', texture = 'red.png' }", "takes the place of its `texture`"),
        ("self.model = { path = 'none.glb' }", "cannot read `none.glb`"),
        ("self.model = { path = 'a.toml' }", "cannot hold itself"),
        ("self.script.path = 'none.luau'", "cannot read `none.luau`"),
        ("self:send('m', { print })", "a message cannot hold a function"),
        ("local t = {} t.t = t self:send('m', t)", "a message cannot hold a table that holds itself"),
        ("function update() while true do end end", "it was stopped for running too long: is a loop endless?"),
    ];
    for (line, message) in cases {
        let folder = game("solid = {}", &format!("local first = 1\n{line}\nlocal third = 3\n"));
        write_png(&folder.path().join("red.png"), 1, &[RED]);
        let played = play(&folder);
        assert!(played.errors.starts_with("error: s.luau:2: "), "{line}: {}", played.errors);
        assert!(played.errors.contains(message), "{line}: {}", played.errors);
        assert_eq!(played.errors.lines().count(), 1, "{line}: {}", played.errors);
        assert_eq!(played.status, 1, "{line}");
    }
}

#[test]
fn fields_that_depend_on_each_other_are_set_in_any_order() {
    let script = "self.solid.shape = 'convex'
        self.solid.points = { vector.zero, vector.create(1, 0, 0), vector.create(0, 2, 0), vector.create(0, 0, 1) }
        self.trigger = { target = 'Floor' }
        game.find('Floor').door = {}
        function Update() end
        function update() Update() end
        function restart() end";
    let played = play(&game("solid = {}", script));
    assert_prints(&played, "");
    assert_eq!(played.entity("S")["bounds"]["max"][1], 2.0);
}

#[test]
fn tables_inside_components_are_set_in_place() {
    let script = "local points = self.mover.points
        self.solid.faces.top.material = 'green'
        self.solid.faces.left = { material = 'blue' }
        self.mover.points[1] = vector.create(1, 2, 3)
        game.after(0.1, function() table.insert(points, vector.one) end)";
    let played = play(&game("solid.faces.top.material = \"red\"\nmover.start = \"use\"", script));
    assert_prints(&played, "");
    let components = &played.entity("S")["components"];
    assert_eq!(components["solid"]["faces"], json!({ "left": { "material": "blue" }, "top": { "material": "green" } }));
    assert_eq!(components["mover"]["points"], json!([[1, 2, 3], [1, 1, 1]]));
}

#[test]
fn a_table_that_was_replaced_keeps_its_old_items() {
    let script = "local old = self.mover.points
        self.mover.points = { vector.one }
        game.after(0.1, function() print(old[1].y, self.mover.points[1].y) self.mover.points = old end)";
    let played = play(&game("mover.points = [[0, 4, 0]]", script));
    assert_prints(&played, "4  1\n");
    assert_eq!(played.entity("S")["components"]["mover"]["points"], json!([[0, 4, 0]]));
}

#[test]
fn properties_are_the_same_in_every_script_and_in_the_report() {
    let keys = "properties = { hp = 3, bag = [\"map\"], stats.speed = 1, old = true }".to_owned()
        + &entity("T", [0.0; 3], "script.path = \"t.luau\"");
    let own = "self.properties.hp = 1
        local bag = properties.bag
        properties.greet = function() return 'hello' end
        print(properties.hp, self.properties == properties)
        game.after(0.1, function() print(properties.hp, bag[2], properties.old, properties.greet()) end)";
    let folder = game(&keys, own);
    let other = "local theirs = game.find('S').properties
        theirs.hp += 10
        theirs.stats.speed = 2.5
        theirs.old = nil
        table.insert(theirs.bag, 'key')
        game.find('Floor').properties.wet = true
        print((pcall(theirs.greet)))";
    write(folder.path(), "t.luau", other);
    let played = play(&folder);
    assert_prints(&played, "1  true\nfalse\n11  key  nil  hello\n");
    assert_eq!(
        played.entity("S")["components"]["properties"],
        json!({ "hp": 11, "bag": ["map", "key"], "stats": { "speed": 2.5 }, "greet": "(a function)" })
    );
    assert_eq!(played.entity("Floor")["components"]["properties"], json!({ "wet": true }));
}

fn step(play: &mut Play, document: &mut Document) -> String {
    play.step(&mut document.world, Controls::default());
    document.follow_play();
    Game::of(&document.world).status.into()
}

#[test]
fn an_edit_during_play_changes_only_what_was_edited() {
    let script = "properties.hp = 1 self.spin = nil
        function update() game.status(`{properties.hp} {properties.speed} {self.spin}`) end";
    let folder = game("spin = {}\nproperties = { hp = 3, speed = 4 }", script);
    let mut document = open(&folder.path().join("a.toml")).copy_for_play();
    let mut play = Play::new(&mut document.world, Start::Feet(glam::DVec3::ZERO));
    assert_eq!(step(&mut play, &mut document), "1 4 nil");
    let key = document.find("S").unwrap();
    let text = document.block_text(key).unwrap().replace("speed = 4", "speed = 9");
    document.apply(vec![Change { key, to: Some((text.into(), Position::Unchanged)) }]);
    assert_eq!(step(&mut play, &mut document), "1 9 nil");
}

#[test]
fn a_message_arrives_as_it_was_sent() {
    let script = "function start()
            self:send('go', {
                at = vector.create(1, 2, 3), who = game.player(), text = string.rep('x', 5000),
                list = { 'a', nil, 'c', named = true, [10] = 0.5 }, by = { [self] = math.huge },
            })
        end
        function on_message(name, value)
            print(typeof(value.at), value.at.y, value.who == game.player(), #value.text)
            print(value.list[3], value.list.named, value.list[10], value.by[self] == math.huge)
        end";
    assert_prints(&play(&game("", script)), "vector  2  true  5000\nc  true  0.5  true\n");
}

#[test]
fn any_texture_in_the_games_folder_shows() {
    let folder = game(SCREEN, "self.textured_quad.texture = 'art/blue.png'");
    write_png(&folder.path().join("art/blue.png"), 1, &[BLUE]);
    assert_eq!(middle_of_picture(folder.path(), "a.toml"), BLUE);
}

#[test]
fn a_script_reaches_only_the_folders_that_the_scene_uses() {
    let folder = tempfile::tempdir().unwrap();
    let keys = SCREEN.replace("unlit", "texture = \"../textures/red.png\", unlit") + "\nscript.path = \"s.luau\"";
    write(folder.path(), "level/a.toml", YARD.to_owned() + &entity("S", [0.0, 0.0, -3.0], &keys));
    write_png(&folder.path().join("textures/red.png"), 1, &[RED]);
    write_png(&folder.path().join("textures/blue.png"), 1, &[BLUE]);
    let photo = folder.path().join("other/photo.png");
    write_png(&photo, 1, &[BLUE]);
    let set = |path: &str| write(folder.path(), "level/s.luau", format!("self.textured_quad.texture = [[{path}]]"));

    set("../textures/blue.png");
    assert_eq!(middle_of_picture(folder.path(), "level/a.toml"), BLUE);
    for path in ["../other/photo.png", "../textures/../other/photo.png", photo.to_str().unwrap()] {
        set(path);
        let (status, _, errors) = softbox(folder.path(), "run level/a.toml --seconds 0.1");
        assert!(errors.contains("is outside the scene's folder"), "{path}: {errors}");
        assert_eq!(status, 1);
    }
}

#[test]
fn a_script_in_a_prefab_looks_beside_the_prefab_first() {
    let folder = folder_with(&(YARD.to_owned() + &entity("P", [0.0, 0.0, -3.0], "model.path = \"props/sign.toml\"")));
    write(folder.path(), "props/sign.toml", entity("Face", [0.0; 3], &format!("{SCREEN}\nscript.path = \"s.luau\"")));
    write(folder.path(), "props/s.luau", "self.textured_quad.texture = 'on.png'");
    write_png(&folder.path().join("on.png"), 1, &[RED]);
    assert_eq!(middle_of_picture(folder.path(), "a.toml"), RED);
    write_png(&folder.path().join("props/on.png"), 1, &[BLUE]);
    assert_eq!(middle_of_picture(folder.path(), "a.toml"), BLUE);
}

#[test]
fn a_model_a_prefab_and_a_script_take_effect_when_they_are_set() {
    let script = "game.find('Old').model.path = 'triangle.obj'
        print(game.find('Inner'))
        self.model = { path = 'props/outer.toml' }
        print(game.find('Inner').parent.name)
        self.script.path = 'next.luau'";
    let others = entity("Old", [20.0, 0.0, 0.0], "model.path = \"props/inner.toml\"")
        + &entity("Bystander", [-20.0, 0.0, 0.0], "model.path = \"bystander.toml\"");
    let folder = game(&others, script);
    write(folder.path(), "triangle.obj", TRIANGLE);
    write(folder.path(), "props/outer.toml", entity("Outer", [0.0; 3], "model.path = \"inner.toml\""));
    write(folder.path(), "props/inner.toml", entity("Inner", [0.0; 3], "solid.size = [1, 4, 1]"));
    write(folder.path(), "bystander.toml", entity("Counter", [0.0; 3], "script.path = \"count.luau\""));
    write(folder.path(), "count.luau", "print('started')");
    write(folder.path(), "next.luau", "print('next')");
    let played = play(&folder);
    assert_prints(&played, "started\nnil\nOuter\nnext\n");
    assert_eq!(played.entity("Old")["bounds"]["max"], json!([25.0, 7.0, 0.0]));
    assert_eq!(played.entity("S")["bounds"]["max"][1], 4.0);
}

#[test]
fn tables_keyed_by_references_have_the_same_order_in_every_run() {
    let keys: String = (0..8).map(|index| entity("Key", [f64::from(index), 0.0, 9.0], "")).collect();
    let script = "local weak = setmetatable({}, { __mode = 'k' })
        function update()
            local set, order = { [print] = 'p', [tostring] = 't', [math.abs] = 'm', name = 'n' }, {}
            for index, key in game.find_all('Key') do
                for litter = 1, 2000 do weak[{ litter }] = litter % 7 == 0 or nil end
                set[key] = `e{index}`
                set[{}] = `t{index}`
                set[function() return index end] = `f{index}`
                set[coroutine.create(print)] = `c{index}`
                set[buffer.create(index * 200)] = `b{index}`
            end
            for _, name in set do table.insert(order, name) end
            for _, name in pairs(set) do table.insert(order, name) end
            local alive = 0
            for _ in weak do alive += 1 end
            print(table.concat(order), select(2, next(set)), alive, math.random(1000), `{set}`)
        end";
    let folder = game(&keys, script);
    let first = play(&folder);
    assert_eq!(first.status, 0, "{}", first.errors);
    assert_eq!(first.errors.lines().count(), 12);
    for _ in 0..4 {
        assert_eq!(play(&folder).errors, first.errors);
    }
}

#[test]
fn the_memory_limit_counts_what_is_held_and_not_garbage() {
    let holding = |megabytes: u32| {
        let script = format!(
            "local kept = {{}}
            for index = 1, {megabytes} do kept[index] = buffer.create(2 ^ 20) end
            function update() for size = 1, 6 do kept.scratch = buffer.create(size * 2 ^ 20) end end"
        );
        play(&game("", &script))
    };
    assert_prints(&holding(112), "");
    assert_eq!(holding(150).errors, "error: s.luau:2: it was stopped for using more than 128 MB\n");
    let at_once = play(&game("", "\nlocal all = buffer.create(2 ^ 29)"));
    assert_eq!(at_once.errors, "error: s.luau:2: it was stopped for using more than 128 MB\n");
}

#[test]
fn far_from_the_origin_a_small_move_is_made_or_is_an_error() {
    let moved = |from: f64, line: &str| {
        let script = format!("self.position = vector.create({from}, 0, 0)\nfunction update(dt) {line} end");
        Played::in_folder(game("", &script).path(), "", 1.0)
    };
    for line in ["self.position += vector.create(dt, 0, 0)", "self.transform.translate += vector.create(dt, 0, 0)"] {
        let far = moved(1e6, line);
        assert!(far.errors.starts_with("error: s.luau:2: "), "{}", far.errors);
        assert!(far.errors.contains("16384 m from the origin"), "{}", far.errors);
    }
    let precise = moved(1e6, "self:move_by(vector.create(dt, 0, 0))");
    assert_prints(&precise, "");
    assert!((precise.place("S").x - 1_000_001.0).abs() < 1e-6);
    assert_prints(&moved(9000.0, "self.position = self.position"), "");
}

/// Runs a frame, and returns the colour in the middle of it.
fn frame(egui: &egui::Context, window: &mut PlayWindow, events: Vec<egui::Event>) -> u32 {
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(32.0, 18.0)));
    let input = egui::RawInput { screen_rect, events, ..Default::default() };
    egui.run_ui(input, |ui| window.update(ui)).drop_without_applying_deltas();
    window.draw();
    window.picture(0).unwrap().0.pixel(16, 8) & 0xff_ffff
}

#[test]
fn the_play_window_follows_saved_files() {
    let folder = game(SCREEN, "self.textured_quad.color = '#f00'");
    let egui = egui::Context::default();
    let mut window = PlayWindow::new(
        &egui,
        open(&folder.path().join("a.toml")),
        std::time::SystemTime::now(),
        Loader::default(),
        Settings::default(),
    );
    let mut until_it_shows = |color: u32, mut events: Vec<egui::Event>| {
        let started = Instant::now();
        while frame(&egui, &mut window, std::mem::take(&mut events)) != color {
            assert!(started.elapsed() < Duration::from_secs(60), "it never showed {color:06x}");
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    until_it_shows(0xff0000, Vec::new());
    write_png(&folder.path().join("new.png"), 1, &[BLUE]);
    write(folder.path(), "s.luau", "self.textured_quad = { color = '#fff', texture = 'new.png' }");
    until_it_shows(0x0000ff, Vec::new());
    write_png(&folder.path().join("new.png"), 2, &[RED, RED]);
    until_it_shows(0xff0000, Vec::new());

    let green = SCREEN.replace("unlit", "color = \"#0f0\", unlit");
    write(folder.path(), "a.toml", YARD.to_owned() + &entity("S", [0.0, 0.0, -3.0], &green));
    let modifiers = egui::Modifiers::NONE;
    let f5 = egui::Event::Key { key: egui::Key::F5, physical_key: None, pressed: true, repeat: false, modifiers };
    until_it_shows(0x00ff00, vec![f5]);
}
