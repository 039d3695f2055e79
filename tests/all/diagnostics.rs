//! What `check` finds, and the place that it gives for each finding.

use std::path::Path;

use serde_json::{Value, json};
use softbox::{
    assets::SceneSource,
    document::Document,
    formats::scene::read_json_prefab,
    scene::{AssetPath, Registry},
};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

const PLAYER: &str = "[[entity]]\nplayer = {}\n";

fn advice(document: &Document) -> Vec<String> {
    document.advice().iter().map(|found| found.problem.to_string()).collect()
}

/// The line and column of each problem.
fn places(document: &Document) -> Vec<[usize; 2]> {
    let places = document.problems().into_iter().map(|found| found.problem.place.unwrap());
    places.map(|place| [place.line, place.column]).collect()
}

/// The line and column at which `word` first stands.
fn place_of(text: &str, word: &str) -> [usize; 2] {
    let before = &text[..text.find(word).unwrap()];
    [before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().chars().count() + 1]
}

fn open_text(folder: &Path, name: &str, text: &str) -> Document {
    open(&write(folder, name, text))
}

#[test]
fn a_reference_that_can_do_nothing_is_a_problem() {
    let aimed_at = |keys: &str| {
        problems(&document(&format!("[[entity]]\ntrigger.target = 'It'\n[[entity]]\nname = 'It'\n{keys}")))
    };
    assert!(aimed_at("solid = {}")[0].starts_with("test.toml:2: `It` has no door or mover"));
    assert!(aimed_at("mover = {}")[0].starts_with("test.toml:2: the mover of `It` runs all the time"));
    assert!(aimed_at("[[entity]]\nname = 'Hinge'\nparent = 'It'\ndoor = {}")[0].contains("did you mean `Hinge`"));
    for keys in ["door = {}", "mover.start = 'use'", "mover.start = 'trigger'", "script.path = 'scripts/goal.luau'"] {
        assert_eq!(aimed_at(keys), [""; 0], "{keys}");
    }
    let teleport = |keys: &str| problems(&document(&format!("[[entity]]\nname = 'Pad'\n{keys}")));
    assert!(teleport("teleport.to = 'Pad'")[0].starts_with("test.toml:3: `Pad` is this teleport itself"));
    assert!(teleport("teleport = {}")[0].starts_with("test.toml:3: this teleport leads nowhere"));
}

#[test]
fn what_nothing_can_set_off_gets_advice_unless_a_script_activates_it() {
    for waits in ["door.usable = false", "mover.start = 'trigger'"] {
        let waiting = format!("[[entity]]\nname = 'It'\n{waits}\n");
        let counts = |rest: &str| {
            let document = document(&format!("{waiting}{rest}"));
            [problems(&document).len(), advice(&document).len()]
        };
        assert_eq!(document(&format!("{waiting}{PLAYER}")).advice()[0].problem.place.as_ref().unwrap().line, 3);
        assert_eq!(counts(PLAYER), [0, 1], "it may be scenery");
        assert_eq!(counts(&format!("{PLAYER}script.path = 'scripts/goal.luau'")), [0, 1]);
        assert_eq!(counts(""), [0, 1], "without a player it may be a prefab");
        assert_eq!(counts(&format!("trigger = {{}}\n{PLAYER}")), [0, 0]);
        assert_eq!(counts(&format!("{PLAYER}[[entity]]\ntrigger.target = 'It'")), [0, 0]);

        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "s.luau", "game.find('It'):activate()");
        let scripted = open_text(folder.path(), "a.toml", &format!("{waiting}{PLAYER}script.path = 's.luau'"));
        assert_eq!(advice(&scripted), [""; 0]);
    }
}

#[test]
fn the_demos_need_no_advice() {
    for name in ["characters", "cloister", "game", "house"] {
        let demo = load(SceneSource::demo(name));
        assert_eq!(problems(&demo), [""; 0]);
        assert_eq!(advice(&demo), [""; 0]);
    }
}

#[test]
fn a_key_that_no_pickup_gives_is_advice_and_fails_nothing() {
    let folder = folder_with("[[entity]]\ndoor.key = 'silver'\n[[entity]]\npickup.item = 'sliver'\n");
    let (status, output, errors) = softbox(folder.path(), "check a.toml");
    assert_eq!(status, 0);
    assert_eq!(output, "0 problems in 1 file, and 1 piece of advice\n");
    assert!(errors.starts_with("advice: no pickup gives `silver`, and the scene has no scripts"), "{errors}");

    let report: Value = serde_json::from_str(&softbox(folder.path(), "check a.toml --json").1).unwrap();
    assert_eq!(report["problems"], json!([]));
    assert_eq!(report["advice"][0]["line"], 2);
    assert_eq!(report["advice"][0]["help"], "did you mean `sliver`?");
    assert_eq!(softbox(folder.path(), "run a.toml --seconds 0.1").0, 0);

    write(folder.path(), "key.toml", "[[entity]]\nname = 'SILVER'\npickup = {}");
    write(folder.path(), "s.luau", "");
    for giver in ["model.path = 'key.toml'", "script.path = 's.luau'"] {
        let scene =
            open_text(folder.path(), "b.toml", &format!("[[entity]]\ndoor.key = 'Silver'\n[[entity]]\n{giver}"));
        assert_eq!(advice(&scene), [""; 0]);
    }
}

const FLAWED_JSON: &str = r#"{
  "entity": [
    {"name": "Tür", "hidden": null, "solid": {"size": [1, null, "two", 3], "colour": 1}},
    {"name": "B",
     "parent": "nobody",
     "model": {"path": "gone.glb"}, "solid": {"material": "wod", "faces": {"lid": {}}}}
  ],
  "environment": {"fog": {"strat": 1}},
  "materials": {"m": {"texture": "gone.png"}}, "extra": 1
}"#;

#[test]
fn problems_in_json_have_its_own_lines_and_columns() {
    let folder = tempfile::tempdir().unwrap();
    let words = ["\"two", "\"colour", "\"nobody", "\"gone.glb", "\"wod", "{}}}}", "\"strat", "\"gone.png", "\"extra"];
    for text in [FLAWED_JSON.to_owned(), FLAWED_JSON.replace('\n', " "), FLAWED_JSON.replace('\n', "\r\n")] {
        assert_eq!(places(&open_text(folder.path(), "a.json", &text)), words.map(|word| place_of(&text, word)));
    }
    for (text, word) in
        [("{\"é\": 1,\n \"é2\": oops}", "oops"), ("{\n\"entity\": 7}", "7"), ("{\"entity\": [{},\n 7]}", "7")]
    {
        let place = SceneSource::open(&write(folder.path(), "a.json", text)).unwrap_err().place.unwrap();
        assert_eq!([place.line, place.column], place_of(text, word), "{text}");
    }
}

#[test]
fn problems_in_a_json_prefab_have_its_own_lines_and_columns() {
    let at = |word: &str| {
        let [line, column] = place_of(FLAWED_JSON, word);
        format!("line {line}, column {column}: ")
    };
    let (_, found) = read_json_prefab(FLAWED_JSON, &AssetPath::new("p.json"), &Registry::default()).unwrap();
    for word in ["\"two", "\"colour", "\"nobody", "\"strat", "\"extra"] {
        assert!(found.iter().any(|problem| problem.starts_with(&at(word))), "{word}: {found:?}");
    }
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "p.json", FLAWED_JSON);
    let found = problems(&open_text(folder.path(), "a.toml", "[[entity]]\nmodel.path = 'p.json'"));
    for word in ["\"gone.glb", "\"wod", "\"gone.png", "\"two", "\"nobody", "\"strat"] {
        let start = format!("a.toml:2: in `p.json`: {}", at(word));
        assert!(found.iter().any(|problem| problem.contains(&start)), "{word}: {found:?}");
    }
}

#[test]
fn problems_in_a_prefab_name_its_file_and_line() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "kit/inner.toml", "[[entity]]\nname = 'Post'\n\nsolid.material = 'wod'\n");
    write(
        folder.path(),
        "kit/outer.toml",
        "materials.m.texture = 'gone.png'\n[[entity]]\nname = 'In'\nmodel.path = 'inner.toml'\n\
         [[entity]]\nparent = 'In'\npart = 'Post'\ntrigger.target = 'nothing'\n\
         [[entity]]\nparent = 'In'\npart = 'Pole'\n[[entity]]\nparent = 'nobody'\n",
    );
    let found = problems(&open_text(folder.path(), "a.toml", "[[entity]]\nmodel.path = 'kit/outer.toml'"));
    let expected = [
        "in `kit/outer.toml`: line 1: cannot read `kit/gone.png`",
        "in `kit/inner.toml`: line 4: there is no material `wod`",
        "in `kit/outer.toml`: line 8: no entity has the id or name `nothing`",
        "in `kit/outer.toml`: line 11: the parent has no part `Pole`",
        "in `kit/outer.toml`: line 13: the parent `nobody`",
    ];
    assert_eq!(found.len(), expected.len(), "{found:?}");
    for text in expected {
        assert!(found.iter().any(|problem| problem.contains(&format!("a.toml:2: {text}"))), "{text}: {found:?}");
    }
}

#[test]
fn the_forms_that_are_tidied_keep_their_lines_and_their_comments() {
    let list = "format = 1\n# All of them.\nentity = [\n  # The first.\n  { name = 'A' }, # Beside it.\n  { name = 'B', oops = 1 },\n  # The end.\n]\n[environment]\nwhat = 1\n";
    let scene = document(list);
    assert_eq!(places(&scene), [place_of(list, "oops"), place_of(list, "what")]);
    let text = scene.text();
    assert!(text.contains("# All of them.\n# The first.\n# Beside it.\n[[entity]]"), "{text}");
    assert!(text.contains("# The end.\n[[entity]]"), "{text}");

    let apart = "[[entity]]\n[environment]\nwhat = 1\n[entity.solid]\noops = 1\n";
    assert_eq!(places(&document(apart)), [place_of(apart, "what"), place_of(apart, "oops")]);
}

/// At this size, a search or a copy of the text for each mistake would take minutes and gigabytes.
#[test]
fn each_of_very_many_mistakes_has_its_place() {
    const COUNT: usize = 30_000;
    let repeated =
        |pattern: &str| (0..COUNT).map(|number| pattern.replace('%', &number.to_string())).collect::<String>();
    let last = format!("q{}", COUNT - 1);
    let quoted = format!("'{last}");
    let folder = tempfile::tempdir().unwrap();
    for (name, text, word) in [
        ("a.toml", format!("[[entity]]\n{}", repeated("q% = 1\n")), last.clone()),
        ("a.toml", format!("[[entity]]\nsolid = {{ {} }}", repeated("q% = 'é', ")), last.clone()),
        ("a.toml", repeated("q% = 1\n"), last.clone()),
        ("a.toml", format!("[materials]\n{}", repeated("m% = { q% = 1 }\n")), last.clone()),
        ("a.toml", repeated("[[entity]]\n[q%]\n"), last.clone()),
        ("a.toml", repeated("[[entity]]\nname = 'n%'\ntrigger.target = 'q%'\n"), quoted.clone()),
        ("a.toml", repeated("[[entity]]\ntextured_quad.material = 'q%'\n"), quoted),
        ("a.toml", format!("[[entity]]\n[entity.solid.faces]\n{}", repeated("q% = { }\n")) + "#", "{ }\n#".into()),
        ("a.json", format!("{{\"entity\": [{} {{}}]}}", repeated("{\"q%\": 1},")), format!("\"{last}")),
    ] {
        let found = places(&open_text(folder.path(), name, &text));
        assert_eq!(found.len(), COUNT, "{}", &text[..40]);
        assert_eq!(found[COUNT - 1], place_of(&text, &word), "{}", &text[..40]);
    }
}

#[test]
fn only_the_part_of_a_long_line_round_the_mistake_is_quoted() {
    let text = format!("[[entity]]\nsolid = {{ material = 'red',{} oops = 1 }}", " ".repeat(5000));
    let (_, _, errors) = softbox(folder_with(&text).path(), "check a.toml");
    assert!(errors.contains(&format!("a.toml:2:{}", place_of(&text, "oops")[1])), "{errors}");
    assert!(errors.contains("oops = 1"), "{errors}");
    assert!(errors.len() < 1000, "{errors}");
}

#[test]
fn advice_gives_the_path_of_an_entity_whose_name_is_shared() {
    let mut session = session(
        "[[entity]]\nname = 'Wing'\n[[entity]]\nname = 'Hole'\nparent = 'Wing'\nsolid.cut = true\n\
        [[entity]]\nname = 'Pit'\ntransform.translate = [9, 0, 0]\nsolid.cut = true\n",
    );
    select(&mut session, &["Wing"]);
    session.duplicate().unwrap();
    let advice: Vec<_> = session.document.layout_advice().into_iter().map(|found| found.problem.message).collect();
    assert_eq!(advice, ["`Wing / Hole` cuts nothing", "`Pit` cuts nothing", "`Wing 2 / Hole` cuts nothing"]);
}

#[test]
fn a_strength_with_nothing_to_multiply_is_a_problem() {
    let found = problems(&document(
        "[materials]\nlamp.emissive_strength = 5\nrock.normal_strength = 2\n\
        lit = { emissive = '#ffffff', emissive_strength = 5 }\n",
    ));
    assert_eq!(found.len(), 2);
    assert!(found[0].contains("`emissive_strength` does nothing in `lamp`"), "{}", found[0]);
    assert!(found[1].contains("`normal_strength` does nothing in `rock`"), "{}", found[1]);
}
