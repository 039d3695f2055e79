use glam::DVec3;
use softbox::{
    assets::SceneSource,
    editor::{Extensions, Settings},
    scene::{Color, Environment, TexturedQuad},
};

use crate::common::*;

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let found = problems(&document(text));
    assert_eq!(found.iter().map(|problem| problem.strip_prefix("test.toml:").unwrap()).collect::<Vec<_>>(), expected);
}

#[test]
fn the_demo_has_no_problems() {
    assert_eq!(problems(&load(SceneSource::demo("cloister"))), [""; 0]);
}

#[test]
fn every_problem_is_reported_with_its_line_and_cause() {
    check(
        "[environment]\nbackgrund = \"#fff\"\n\n[[entity]]\ntransform = { scale = [1, 2] }\ntranslate = [0, 0, 0]\n\n[[entity]]\ntextured_quad = { color = \"red\", alpha = \"glass\" }\ncamera.fov = 500\n\n[environment.sun]\nshadows = 1\n",
        &[
            "2: `environment` has no key `backgrund` (did you mean `background`?)",
            "5: `scale` must be a list of 3 numbers, like [1, 1, 1]",
            "6: an entity has no key `translate` (it belongs inside `transform = { translate = … }`)",
            "9: `color` must be a colour: \"#rgb\", \"#rrggbb\" or \"#rrggbbaa\"",
            "9: `alpha` must be one of \"auto\", \"opaque\", \"mask\", \"blend\"",
            "10: `fov` must be from 0.01 to 179",
            "13: `shadows` must be true or false",
        ],
    );
    check("[[entity]]\ntransform.translate = [nan, 0, 0]", &["2: `translate` must be a number between -1e15 and 1e15"]);
    check("[entity]\nname = \"a\"", &["1: each entity must start with `[[entity]]`, in double brackets"]);
    let lines: Vec<_> = document("[[entity]]\nname = Chair\ntransform = { translate = (1, 2, 3) }")
        .problems()
        .into_iter()
        .map(|found| found.problem.place.unwrap().line)
        .collect();
    assert_eq!(lines, [2, 3]);
    check("format = 2", &["1: this scene has format 2, and this softbox reads up to 1 (open it with a newer softbox)"]);
    check("[[entity]]\n\nmodel.path = \"gone.glb\"", &["3: cannot read `gone.glb`: the demo has no such file"]);
}

#[test]
fn broken_parents_are_problems_and_the_entity_stands_alone() {
    check(
        "[[entity]]\nname = \"Wall\"\n[[entity]]\nparent = \"wal\"",
        &["4: no entity has the id or name `wal` (did you mean `Wall`?)"],
    );
    check(
        "[[entity]]\nname = \"a\"\n[[entity]]\nname = \"a\"\n[[entity]]\nparent = \"a\"",
        &["6: more than one entity is called `a` (give the parent an `id` of its own, and use that here)"],
    );
    let cycle = "is under this entity, so it cannot also be its parent";
    check(
        "[[entity]]\nid = \"a\"\nparent = \"b\"\n[[entity]]\nid = \"b\"\nparent = \"a\"\n[[entity]]\nparent = \"a\"",
        &[&format!("3: `b` {cycle}"), &format!("6: `a` {cycle}")],
    );
}

#[test]
fn a_world_matrix_is_the_parents_times_translate_rotate_scale() {
    let session = session(
        "[[entity]]\nname = \"child\"\nparent = \"top\"\ntransform.translate = [1, 0, 0]\n[[entity]]\nid = \"top\"\ntransform = { translate = [0, 5, 0], rotate = [0, 90, 0], scale = 2, order = \"XYZ\" }",
    );
    assert_eq!(world(&session, "child").transform_point3(DVec3::Z), DVec3::new(2.0, 5.0, -2.0));
}

#[test]
fn a_long_chain_of_parents_loads() {
    let text: String = (0..10_000)
        .map(|i| format!("[[entity]]\nid = \"{i}\"\nparent = \"{}\"\ntransform.translate = [1, 0, 0]\n", i + 1))
        .collect();
    assert_eq!(world(&session(&(text + "[[entity]]\nid = \"10000\"")), "0").translation.x, 10_000.0);
}

#[test]
fn every_way_of_writing_a_table_means_the_same() {
    for text in [
        "environment.fog.end = 9\n[[entity]]\nname = \"a\"\ntransform.translate = [1, 2, 3]",
        "[[ \"entity\" ]] # [[entity]]\nname = \"a\"\n[environment.fog]\nend = 9\n[entity.transform]\ntranslate = [\n1.0,\n0x2,\n3]",
        "entity = [{ name = \"a\", transform = { translate = [1, 2, 3] } }]\n[environment]\nfog = {\n  end = 9,\n}",
        "[[entity]]\nname = \"a\"\nproperties.note = '''\n[[entity]]\n'''\nproperties.grid = [\n[1],\n[[2]]]\ntransform = { translate = [1, 2, 3] }\n[environment]\nfog.end = 9",
    ] {
        let session = session(text);
        assert_eq!((problems(&session.document), session.document.entity_count()), (vec![], 1), "{text}");
        assert_eq!(transform(&session, "a").translate, DVec3::new(1.0, 2.0, 3.0));
        assert_eq!(
            session.document.world.resource::<Environment>().fog.as_ref().map(|fog| [fog.start, fog.end]),
            Some([20.0, 9.0])
        );
    }
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("textures/bricks.png"), 1, &[0x336699ff]);
    let text = |path: &str| {
        format!(
            "{PLAIN}\n[[entity]]\nname = \"Tür\"\ntextured_quad = {{ texture = {path}, color = \"#FFF\", filter = \"Nearest\" }}\n"
        )
    };
    let clean = text("\"textures/bricks.png\"");
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n\r\n"),
        text(r"'Textures\Bricks.PNG'"),
        text(r#""textures\bricks.png""#),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let mut scene = open(&write(folder.path(), "scene.toml", bytes));
        assert_eq!(problems(&scene), [""; 0]);
        assert_eq!(scene.get::<TexturedQuad>(scene.find("Tür").unwrap()).unwrap().color, Color::WHITE);
        assert_eq!(picture(&mut scene, [[0.0, 0.0, 1.0], [0.0; 3]], [3, 3]).pixel(1, 1), 0x336699);
    }
    let latin1 = write(folder.path(), "old.toml", b"[[entity]]\nname = \"T\xfcr\"");
    assert!(
        SceneSource::open(&latin1)
            .unwrap_err()
            .to_string()
            .ends_with("old.toml:2: this is not UTF-8 text (save the file as UTF-8)")
    );
}

#[test]
fn the_manual_lists_every_action_with_its_keys() {
    let (settings, manual) = (Settings::default(), std::fs::read_to_string(project("docs/keys.md")).unwrap());
    let extensions = Extensions::default();
    let rows = extensions.actions().iter().map(|spec| {
        let (menu, action) = (spec.menu().menu, spec.action());
        let keys: Vec<_> = settings.shortcuts(action).iter().map(ToString::to_string).collect();
        assert!(settings.shortcuts(action).iter().all(|&shortcut| settings.action_for(shortcut) == Some(action)));
        format!("| {menu} | {} | {} | `{}` |\n", spec.label(), keys.join(", "), action.key())
    });
    let table: String = rows.collect();
    assert!(manual.replace("\r\n", "\n").contains(&table), "docs/keys.md should have these rows:\n{table}");
}

#[test]
fn a_bracket_that_is_left_open_is_named_and_spoils_only_its_own_entity() {
    for (line, bracket) in [("solid = { size = [1, 2, 3]", '{'), ("transform.translate = [1, 2, 3", '[')] {
        for end in ["\n", "\r\n"] {
            let text = format!("[[entity]]\nname = \"A\"\n{line}\nhidden = true\n\n[[entity]]\nname = \"B\"\n")
                .replace('\n', end);
            let found = document(&text);
            assert_eq!(problems(&found), [format!("test.toml:3: this `{bracket}` is never closed")]);
            assert!(found.find("B").is_some() && found.text() == text);
        }
    }
}

#[test]
fn entities_that_an_open_quote_has_swallowed_cannot_be_deleted_unseen() {
    let mut session = session("[[entity]]\nname = \"\"\"A\n\n[[entity]]\nname = \"B\"\n");
    session.select(session.document.entities().map(|(key, _)| key).collect());
    assert!(
        session.delete().unwrap_err().to_string().contains("never closed") && session.document.text().contains("\"B\"")
    );
}
