//! A collected scene works anywhere, and takes nothing private with it.

use std::{fs, path::Path};

use crate::{
    cli::softbox,
    common::*,
    outputs::{TRIANGLE, contents},
};

const SECRET: &[u8] = b"the password is swordfish, and this line is long enough for three corners";
const BLUE: u32 = 0x0000ffff;
const COLLECT: &str = "convert game/a.toml send/a.toml --collect";

/// `game` holds the scene, and `private` stands beside it.
fn machine(scene: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().to_string_lossy().replace('\\', "/");
    write(folder.path(), "game/a.toml", format!("{PLAIN}{}", scene.replace("HOME", &home)));
    write(folder.path(), "private/notes.txt", SECRET);
    write(folder.path(), "private/keys.toml", format!("token = \"{}\"\n", String::from_utf8_lossy(SECRET)));
    write_png(&folder.path().join("private/photo.png"), 1, &[0x123456ff]);
    write_png(&folder.path().join("textures/blue.png"), 1, &[BLUE]);
    folder
}

fn sent(folder: &Path) -> Vec<String> {
    let name = |file: &Path| file.file_name().unwrap().to_string_lossy().into_owned();
    let mut names: Vec<_> = contents(&folder.join("send")).iter().map(|(file, _)| name(file)).collect();
    names.sort();
    names
}

/// Moves what was sent to another machine, where the sender's files are not.
fn received(sender: tempfile::TempDir) -> tempfile::TempDir {
    let receiver = tempfile::tempdir().unwrap();
    fs::rename(sender.path().join("send"), receiver.path().join("mail")).unwrap();
    receiver
}

#[track_caller]
fn assert_blue_anywhere(sender: tempfile::TempDir) {
    let (status, _, errors) = softbox(sender.path(), COLLECT);
    assert_eq!(status, 0, "{errors}");
    let receiver = received(sender);
    let mut document = open(&receiver.path().join("mail/a.toml"));
    assert_eq!(problems(&document), [""; 0]);
    assert_color(picture(&mut document, [[0.2, 0.2, 1.0], [0.2, 0.2, 0.0]], [9, 9]).pixels()[40], BLUE >> 8);
}

fn gltf_with_buffer(uri: &str) -> String {
    let text = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "URI", "byteLength": 36}]}"#;
    text.replace("URI", uri)
}

#[test]
fn absolute_paths_are_followed_wherever_they_stand() {
    assert_blue_anywhere(machine("[[entity]]\ntextured_quad.texture = \"HOME/textures/blue.png\"\n"));

    let in_prefab = machine("[[entity]]\nmodel.path = \"parts/sign.toml\"\n");
    let texture = in_prefab.path().join("textures/blue.png");
    write(
        in_prefab.path(),
        "game/parts/sign.toml",
        format!("[[entity]]\ntextured_quad.texture = '{}'\n", texture.display()),
    );
    assert_blue_anywhere(in_prefab);

    let in_library = machine("[[entity]]\nmodel.path = \"sign.obj\"\n");
    let texture = in_library.path().join("textures/blue.png");
    write(in_library.path(), "game/sign.obj", format!("mtllib looks/sign.mtl\n{TRIANGLE}"));
    write(in_library.path(), "game/looks/sign.mtl", format!("newmtl m\nmap_Kd {}\n", texture.display()));
    assert_blue_anywhere(in_library);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_becomes_a_real_one() {
    let folder = machine("[[entity]]\nmodel.path = \"parts/sign.toml\"\n");
    write(folder.path(), "game/parts/sign.toml", "[[entity]]\ntextured_quad.texture = \"art/blue.png\"\n");
    std::os::unix::fs::symlink(folder.path().join("textures"), folder.path().join("game/parts/art")).unwrap();
    assert_blue_anywhere(folder);
}

#[test]
fn an_ordinary_folder_of_textures_goes_along_and_is_listed() {
    let scene = "[materials]\nspare.texture = \"../textures/red.png\"\n[[entity]]\ntextured_quad.texture = \"../textures/blue.png\"\n";
    let folder = machine(scene);
    write_png(&folder.path().join("textures/red.png"), 1, &[0xff0000ff]);
    for command in [COLLECT, "convert game/a.toml a.glb"] {
        assert!(softbox(folder.path(), command).2.contains("blue.png"), "{command}");
    }
    assert_blue_anywhere(folder);
}

#[test]
fn a_file_that_is_not_what_it_is_named_as_never_goes_in() {
    let scene = "[[entity]]\nmodel.path = \"a.obj\"\n[[entity]]\nmodel.path = \"../private/keys.toml\"\n\
        [[entity]]\ntextured_quad.texture = \"../private/notes.txt\"\n[[entity]]\nmodel.path = \"b.obj\"\n";
    let folder = machine(scene);
    write(folder.path(), "game/a.obj", format!("mtllib ../private/notes.txt\nmtllib ../private/photo.png\n{TRIANGLE}"));
    write(folder.path(), "game/b.obj", format!("mtllib b.mtl\n{TRIANGLE}"));
    write(folder.path(), "game/b.mtl", "newmtl m\nmap_Bump ../private/notes.txt\n");
    softbox(folder.path(), &format!("{COLLECT} --allow-outside"));
    assert_eq!(sent(folder.path()), ["a.obj", "a.toml", "b.mtl", "b.obj"]);
}

#[test]
fn a_buffer_from_outside_its_models_folder_needs_consent() {
    for command in [COLLECT, "convert game/a.toml send/a.glb", "convert game/a.gltf send/a.obj"] {
        let folder = machine("[[entity]]\nmodel.path = \"a.gltf\"\n");
        write(folder.path(), "game/a.gltf", gltf_with_buffer("../private/notes.txt"));
        let (status, _, errors) = softbox(folder.path(), command);
        assert_eq!(status, 1);
        assert!(errors.contains("notes.txt"), "{errors}");
        assert!(errors.contains("--allow-outside"), "{errors}");
        assert!(!folder.path().join("send").exists());
        assert_eq!(softbox(folder.path(), &format!("{command} --allow-outside")).0, 0);
    }
}

#[test]
fn an_outside_file_that_nothing_shows_needs_consent() {
    let scenes = [
        "[[entity]]\nhidden = true\ntextured_quad.texture = \"../private/photo.png\"\n",
        "[[entity]]\nname = \"A\"\nhidden = true\n[[entity]]\nparent = \"A\"\nmodel.path = \"shown.toml\"\n",
        "[[entity]]\nmodel.path = \"hidden.toml\"\n",
        "[materials]\nunused.texture = \"../private/photo.png\"\n",
        "[materials]\nm.texture = \"HOME/private/photo.png\"\n[[entity]]\nhidden = true\nsolid.material = \"m\"\n",
    ];
    for scene in scenes {
        let folder = machine(scene);
        let quad = "[[entity]]\ntextured_quad.texture = \"../private/photo.png\"\n";
        write(folder.path(), "game/shown.toml", quad);
        write(folder.path(), "game/hidden.toml", format!("{quad}hidden = true\n"));
        let (status, _, errors) = softbox(folder.path(), COLLECT);
        assert_eq!(status, 1, "{scene}");
        assert!(errors.contains("photo.png"), "{errors}");
        assert!(!folder.path().join("send").exists());
        assert_eq!(softbox(folder.path(), "convert game/a.toml a.glb").0, 0, "it holds nothing hidden");
        assert_eq!(softbox(folder.path(), &format!("{COLLECT} --allow-outside")).0, 0);
        assert!(sent(folder.path()).contains(&"photo.png".into()));
    }
}

#[test]
fn a_shown_prefab_takes_along_what_it_names_in_its_own_folder() {
    let folder = machine("[[entity]]\nmodel.path = \"../textures/kit.toml\"\n");
    write(folder.path(), "textures/kit.toml", "[[entity]]\nhidden = true\ntextured_quad.texture = \"blue.png\"\n");
    assert_eq!(softbox(folder.path(), COLLECT).0, 0);
    assert_eq!(sent(folder.path()), ["a.toml", "blue.png", "kit.toml"]);
}

#[test]
fn what_a_deleted_entity_used_stays_behind() {
    let folder = machine("[[entity]]\nname = \"Photo\"\ntextured_quad.texture = \"../private/photo.png\"\n");
    let mut session = softbox::document::Session::new(open(&folder.path().join("game/a.toml")));
    select(&mut session, &["Photo"]);
    session.delete().unwrap();
    let options = softbox::document::ExportOptions { collects: true, ..Default::default() };
    let export = session.document.export(&folder.path().join("send/a.toml"), options).unwrap();
    export.write(&Default::default(), &|_| {}).unwrap();
    assert_eq!(sent(folder.path()), ["a.toml"]);
}

#[test]
fn files_that_scripts_can_spell_go_along_and_others_stay() {
    let folder = machine("[[entity]]\ntextured_quad = {}\nscript.path = \"s.luau\"\nproperties.team = \"green\"\n");
    let script = "local a, b = `frames/walk_{1 + 1}.png`, properties.team .. \".png\"\nlocal c = 'crate.obj'";
    write(folder.path(), "game/s.luau", script);
    for name in ["frames/walk_2.png", "green.png", "wood.png", "passport.png", "holiday/green.png"] {
        write_png(&folder.path().join("game").join(name), 1, &[BLUE]);
    }
    write(folder.path(), "game/crate.obj", format!("mtllib wood.mtl\n{TRIANGLE}"));
    write(folder.path(), "game/wood.mtl", "newmtl m\nmap_Kd wood.png\n");
    let (status, _, notes) = softbox(folder.path(), COLLECT);
    assert_eq!(status, 0);
    assert!(notes.contains("walk_2.png"), "{notes}");
    let expected = ["a.toml", "crate.obj", "green.png", "s.luau", "walk_2.png", "wood.mtl", "wood.png"];
    assert_eq!(sent(folder.path()), expected);
}

#[test]
fn a_script_finds_its_files_wherever_the_scene_goes() {
    let scene = "[[entity]]\nsolid.size = [9, 0.1, 9]\n[[entity]]\nplayer = {}\n[[entity]]\n\
        transform.translate = [0, 1.7, -1]\ntextured_quad.texture = \"red.png\"\nscript.path = \"logic/s.luau\"\n\
        [[entity]]\ntransform.translate = [0, 0, 9]\ntextured_quad.texture = \"../textures/blue.png\"\n";
    let script = "assert(self.textured_quad.texture == 'red.png')\nself.textured_quad.texture = '../textures/spare.png'\n\
        assert(self.textured_quad.texture == '../textures/spare.png')\nself.textured_quad.texture = 'art/blue' .. 1 .. '.png'";
    let folder = machine(scene);
    write(folder.path(), "game/logic/s.luau", script);
    write_png(&folder.path().join("game/red.png"), 1, &[0xff0000ff]);
    write_png(&folder.path().join("textures/spare.png"), 1, &[0x00ff00ff]);
    write_png(&folder.path().join("game/art/blue1.png"), 1, &[BLUE]);
    let assert_plays = |folder: &Path, scene: &str| {
        let (status, _, errors) = softbox(folder, &format!("run {scene} --seconds 0.1 --size 9x9 --out seen.png"));
        assert_eq!(status, 0, "{scene}: {errors}");
        assert_eq!(image::open(folder.join("seen.png")).unwrap().to_rgb8()[(4, 4)].0, [0, 0, 255], "{scene}");
    };
    assert_plays(folder.path(), "game/a.toml");

    softbox(folder.path(), "convert game/a.toml moved/far/a.toml");
    assert_plays(folder.path(), "moved/far/a.toml");
    let mut session = softbox::document::Session::new(open(&folder.path().join("moved/far/a.toml")));
    session.save_as(&folder.path().join("saved/a.toml"), Default::default()).unwrap();
    assert_plays(folder.path(), "saved/a.toml");

    assert_eq!(softbox(folder.path(), "convert game/a.toml first/a.toml --collect").0, 0);
    assert_eq!(softbox(folder.path(), "convert first/a.toml send/b.toml --collect").0, 0);
    assert_plays(received(folder).path(), "mail/b.toml");
}

#[test]
fn a_prefab_that_a_script_loads_takes_what_its_own_script_names() {
    let folder = machine("[[entity]]\nscript.path = 's.luau'\n");
    write(folder.path(), "game/s.luau", "self.model = { path = 'blast.toml' }");
    write(
        folder.path(),
        "game/blast.toml",
        "[[entity]]\ntextured_quad.texture = '../textures/blue.png'\nscript.path = 'z.luau'\n",
    );
    write(folder.path(), "game/z.luau", "self.textured_quad.texture = '../textures/blue2.png'");
    write_png(&folder.path().join("textures/blue2.png"), 1, &[BLUE]);
    write_png(&folder.path().join("game/2026-03-14.png"), 1, &[BLUE]);
    assert_eq!(softbox(folder.path(), &format!("{COLLECT} --allow-outside")).0, 0);
    assert_eq!(sent(folder.path()), ["a.toml", "blast.toml", "blue.png", "blue2.png", "s.luau", "z.luau"]);
}

#[test]
fn a_picture_that_leaves_the_scene_leaves_the_export() {
    for (command, left) in
        [(COLLECT, &["a.toml", "mine.png"][..]), ("convert game/a.toml send/a.obj", &["a.mtl", "a.obj", "mine.png"])]
    {
        let folder = machine("[[entity]]\ntextured_quad.texture = '../private/photo.png'\n");
        assert_eq!(softbox(folder.path(), command).0, 0);
        let (exported, bytes) =
            contents(&folder.path().join("send")).into_iter().find(|(_, bytes)| bytes.starts_with(b"\x89PNG")).unwrap();
        fs::write(exported.with_file_name("mine.png"), bytes).unwrap();
        write(folder.path(), "game/a.toml", "[[entity]]\ntextured_quad = {}\n");
        assert_eq!(softbox(folder.path(), command).0, 0);
        assert_eq!(sent(folder.path()), left);
    }
}
