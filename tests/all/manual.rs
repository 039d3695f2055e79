//! Runs what the manual shows.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use softbox::{assets::Folder, editor::Settings};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let files = docs
        .filter(|file| file.extension() == Some("md".as_ref()))
        .chain(["README.md", "ARCHITECTURE.md"].map(project));
    files.map(|file| (file.clone(), fs::read_to_string(file).unwrap())).collect()
}

/// Each with the text before it.
fn toml_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts = page.match_indices("```toml\n").map(|(at, fence)| page.split_at(at + fence.len()));
    starts.map(|(before, rest)| (before, rest.split("```").next().unwrap()))
}

/// The files that the manual takes its reader to have, and those that it asks them to save.
fn readers_folder() -> tempfile::TempDir {
    let folder = folder_with("[[entity]]\nname = \"wall_doorway_door\"\nsolid = {}\n");
    for file in ["scene.toml", "level.toml", "chair.glb", "chair.obj", "truck.glb", "wall_doorway.glb", "kit/wall.glb"]
    {
        assert_eq!(softbox(folder.path(), &format!("convert a.toml {file}")).0, 0);
    }
    write_png(&folder.path().join("bricks.png"), 1, &[0xaa3311ff]);
    let demo = Folder::write_demo_beside(&folder.path().join("demo")).unwrap().on_disk();
    fs::create_dir(folder.path().join("assets")).unwrap();
    fs::rename(demo, folder.path().join("assets/demo")).unwrap();
    for file in ["assets/demo/game.toml", "assets/game.input.toml", "docs/pipeline/wall.toml"] {
        write(folder.path(), file, fs::read(project(file)).unwrap());
    }
    for (before, block) in toml_blocks(&fs::read_to_string(project("docs/tutorial.md")).unwrap()) {
        write(folder.path(), before.rsplit("Save this as `").next().unwrap().split('`').next().unwrap(), block);
    }
    folder
}

#[test]
fn every_command_in_the_manual_succeeds() {
    let mut count = 0;
    for (file, page) in pages() {
        let folder = readers_folder();
        let shown =
            page.lines().filter_map(|line| line.strip_prefix("    softbox ").or(line.strip_prefix("`softbox ")));
        let commands = shown.map(|line| line.split(['#', '>', '`']).next().unwrap().replace('*', "wall"));
        // The list of verbs has placeholders, and is checked against the help.
        for command in commands.filter(|command| !command.contains("FILE") && !file.ends_with("command-line.md")) {
            let (status, _, errors) = softbox(folder.path(), &command);
            assert_eq!(status, 0, "{}: softbox {command}\n{errors}", file.display());
            count += 1;
        }
    }
    assert!(count >= 18, "{count}");
}

#[test]
fn the_tutorials_player_walks_through_the_doorway() {
    let (_, report, _) = softbox(readers_folder().path(), "run yard.toml --seconds 3 --input walk.toml --json");
    let depth = serde_json::from_str::<Value>(&report).unwrap()["play"]["feet"][2].as_f64().unwrap();
    assert!((depth + 5.0).abs() < 0.2, "{depth}");
}

/// `scripts.rs` plays those of `play.md` and `scripts.md`.
#[test]
fn every_scene_and_setting_in_the_manual_is_free_of_problems() {
    let (folder, mut count) = (readers_folder(), 0);
    for (file, page) in
        pages().into_iter().filter(|(file, _)| !file.ends_with("play.md") && !file.ends_with("scripts.md"))
    {
        for (_, block) in toml_blocks(&page).filter(|(_, block)| !block.starts_with("[[hold]]")) {
            match file.ends_with("keys.md") {
                true => assert_eq!(Settings::with_overrides(block).1, []),
                false => assert_eq!(problems(&open(&write(folder.path(), "b.toml", block))), [""; 0]),
            }
            count += 1;
        }
    }
    assert!(count >= 5, "{count}");
}

#[test]
fn the_manual_has_the_verbs_and_flags_that_the_program_has() {
    let flags = |text: &str| -> BTreeSet<String> {
        let words = text.split(|letter: char| !letter.is_ascii_lowercase() && letter != '-');
        words.filter(|word| word.starts_with("--") && word.ends_with(char::is_alphabetic)).map(Into::into).collect()
    };
    let (manual, folder) = (fs::read_to_string(project("docs/command-line.md")).unwrap(), Path::new("."));
    let help = softbox(folder, "--help").1;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let verbs: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&verb| verb != "help").collect();
    let documented = manual.lines().filter_map(|line| line.strip_prefix("    softbox ")?.split(' ').next()).skip(1);
    assert_eq!(BTreeSet::from_iter(documented), verbs.iter().copied().collect());
    let helps: String = verbs.iter().map(|verb| softbox(folder, &format!("{verb} --help")).1).collect();
    assert_eq!(flags(&(manual + " --help")), flags(&helps));
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |title: &str| {
        title.to_lowercase().replace(' ', "-").replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for (file, page) in pages() {
        for link in
            page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"))
        {
            let (path, place) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            let has_place = |text: String| {
                text.lines().filter_map(|line| line.split_once("# ")).any(|(_, title)| anchor(title) == place)
            };
            assert!(
                target.exists() && (place.is_empty() || fs::read_to_string(&target).is_ok_and(has_place)),
                "{}: {link}",
                file.display()
            );
        }
    }
}

#[test]
#[ignore = "runs cargo"]
fn the_examples_do_what_the_manual_says() {
    let folder = folder_with("[[entity]]\nrise = { speed = 2 }\n");
    let run = |example: &str, arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--locked", "--example", example, "--manifest-path"]).arg(project("Cargo.toml"));
        let output = cargo.arg("--").args(arguments).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap_or(Value::Null)
    };
    run("render", &[]);
    let spiral = image::open(folder.path().join("spiral.png")).unwrap().into_rgb8();
    let [red, _, blue] = spiral.get_pixel(640, 360).0;
    assert!(red > blue + 40, "the middle is not orange");

    let risen = &run("own_component", &["run", "a.toml", "--seconds", "1", "--json"])["entities"][0];
    assert!((risen["world"][1][3].as_f64().unwrap() - 2.0).abs() < 1e-9 && risen["components"]["rise"]["speed"] == 2);
    assert!(
        run("own_component", &["schema"])
            .pointer("/properties/entity/items/properties/rise/properties/speed")
            .is_some()
    );
}

#[test]
fn the_tutorials_house_can_be_entered_and_climbed() {
    let hold = crate::play::hold;
    let folder = folder_with(&(hold("forward", 0.0, 0.9) + &hold("left", 1.0, 1.4) + &hold("forward", 1.5, 4.0)));
    fs::copy(project("assets/demo/house.toml"), folder.path().join("house.toml")).unwrap();
    let (_, report, _) = softbox(folder.path(), "run house.toml --seconds 4 --input a.toml --json");
    let feet = serde_json::from_str::<Value>(&report).unwrap()["play"]["feet"].take();
    assert!((feet[1].as_f64().unwrap() - 3.0).abs() < 0.01, "{feet}");
}
