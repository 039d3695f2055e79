use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::common::*;

const SCENE: &str = "[[entity]]\nname = \"Wall\"\ntransform.translate = [0, 0, -4]\ntextured_quad = {}\nproperties.hp = 3\n\n[[entity]]\nid = \"back\"\nparent = \"Wall\"\ntransform.translate = [0, 0, 9]\ntextured_quad = {}\n\n[[entity]]\nname = \"Cam\"\ncamera.fov = 90\n";

/// The exit status, standard output and standard error, with no display.
pub fn softbox(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_softbox"));
    let output = command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn folder_with(scene: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.toml", scene);
    folder
}

#[test]
fn inspect_reports_matrices_bounds_and_what_is_culled() {
    let report: Value =
        serde_json::from_str(&softbox(folder_with(SCENE).path(), "inspect --json a.toml --size 100x100").1).unwrap();
    let [wall, back, camera] = &report["entities"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(
        json!([wall["id"], wall["culled"], back["parent"], back["culled"], camera["bounds"]]),
        json!(["#0", false, "#0", true, null])
    );
    assert_eq!(back["world"][2], json!([0.0, 0.0, 1.0, 5.0]));
    assert_eq!(wall["bounds"], json!({ "min": [-0.5, -0.5, -4.0], "max": [0.5, 0.5, -4.0] }));
    assert_eq!(
        json!([wall["components"]["properties"], wall["components"]["textured_quad"]["color"]]),
        json!([{ "hp": 3 }, "#ffffff"])
    );
    assert!((report["camera"]["projection"][0][0].as_f64().unwrap() - 1.0).abs() < 1e-12);
}

#[test]
fn the_last_frame_of_bench_is_what_render_draws() {
    let (folder, demo) = (folder_with(""), project("assets/demo"));
    let poses = write(
        folder.path(),
        "p.json",
        r#"[{"eye": [9, 9, 9], "target": [0, 0, 0]}, {"eye": [-3, 2, 6], "target": [0, 1, 0], "fov": 50}]"#,
    );
    let [timed, rendered] = ["timed.png", "rendered.png"].map(|name| folder.path().join(name));
    let report = softbox(
        &demo,
        &format!("bench cloister.toml --poses {} --size 300x200 --out {} --json", poses.display(), timed.display()),
    )
    .1;
    let flags = "--size 300x200 --samples 1 --eye=-3,2,6 --target 0,1,0 --fov=50 --threads 1 --simd baseline";
    assert_eq!(softbox(&demo, &format!("render cloister.toml --out {} {flags}", rendered.display())).0, 0);
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap()["frame_ms"].as_array().unwrap().len(), 2);
    assert_eq!(std::fs::read(timed).unwrap(), std::fs::read(rendered).unwrap());
}

#[test]
fn a_missing_model_gets_a_placeholder_and_exit_status_1() {
    let folder = folder_with("[[entity]]\nmodel.path = \"gone.glb\"");
    let (status, _, message) = softbox(folder.path(), "render a.toml --out a.png");
    assert!(status == 1 && message.contains("a.toml:2:14") && message.contains("gone.glb"), "{message}");
    let picture = image::open(folder.path().join("a.png")).unwrap().into_rgb8();
    assert!(picture.pixels().filter(|pixel| pixel[0] > 120 && pixel[1] < pixel[0] / 4).count() > 10_000);
}

#[test]
fn check_goes_through_every_file() {
    let folder = folder_with("[[entity]]\nnmae = \"a\"");
    let (status, report, _) = softbox(folder.path(), "check a.toml gone.toml --json");
    let problems = &serde_json::from_str::<Value>(&report).unwrap()["problems"];
    assert_eq!(
        json!([status, problems[0]["line"], problems[0]["help"], problems[1]["file"]]),
        json!([1, 2, "did you mean `name`?", "gone.toml"])
    );
}

#[test]
fn wrong_calls_exit_2_and_bad_input_exits_1() {
    let folder = folder_with(SCENE);
    for (arguments, status, words) in [
        ("render a.toml", 2, "--out"),
        ("render a.toml --out a.toml", 2, ".png"),
        ("render a.toml --out a.png --size 0x5", 2, "1280x720"),
        ("render a.toml --out a.png --eye=1,1,1 --target=1,1,1", 2, "same point"),
        ("inspect a.toml --simd mmx", 2, "baseline"),
        ("inspect a.toml --camera cam", 1, "did you mean `Cam`?"),
        ("inspect .", 1, "it is a folder"),
        ("bench a.toml --poses a.toml", 1, "not a list of poses"),
    ] {
        let (found, _, message) = softbox(folder.path(), arguments);
        assert!(found == status && message.contains(words), "{arguments}: {found} {message}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_the_editor_points_to_render() {
    let (status, _, message) = softbox(folder_with("").path(), "");
    assert!(status == 1 && message.contains("softbox render"), "{message}");
}

#[test]
fn inspect_explains_a_pixel_and_what_is_not_seen() {
    let folder = folder_with(SCENE);
    let report: Value =
        serde_json::from_str(&softbox(folder.path(), "inspect --json a.toml --size 101x101 --pixel=50,50").1).unwrap();
    let (pixel, back) = (&report["pixel"], &report["entities"][1]["visibility"]);
    assert_eq!(
        json!([pixel["name"], pixel["P"], back["reason"], back["plane"]]),
        json!(["Wall", [-0.5, 0.5, -4.0], "outside_frustum", "near"])
    );
    assert!(
        [("u", 0.5), ("v", 0.5), ("depth", 4.0)]
            .iter()
            .all(|(key, value)| (pixel[key].as_f64().unwrap() - value).abs() < 1e-5)
    );

    assert_eq!(softbox(folder.path(), "render a.toml --size 101x101 --out a.png --renderer COLUMNS --view lit").0, 0);
    assert_eq!(softbox(folder.path(), "render a.toml --size 101x101 --out a.png --samples 1").0, 0);
    let [red, green, blue] = image::open(folder.path().join("a.png")).unwrap().into_rgb8().get_pixel(50, 50).0;
    assert!(
        softbox(folder.path(), "inspect a.toml --size 101x101 --pixel 50,50")
            .1
            .contains(&format!("#{red:02x}{green:02x}{blue:02x}"))
    );
    assert_eq!(softbox(folder.path(), "inspect a.toml --size 101x101 --pixel=101,0").0, 2);
}

#[test]
fn the_schema_and_the_completions_follow_the_code() {
    let schema: Value = serde_json::from_str(&softbox(Path::new("."), "schema").1).unwrap();
    let solid = &schema["properties"]["entity"]["items"]["properties"]["solid"]["properties"];
    assert_eq!(
        json!([solid["shape"]["enum"][1], solid["sides"]["maximum"], solid["cut"]["default"]]),
        json!(["ramp", 128.0, false])
    );
    assert_eq!(schema["properties"]["materials"]["additionalProperties"]["properties"]["grid"]["type"], "boolean");
    assert!(softbox(Path::new("."), "completions bash").1.contains("--turntable"));
}

#[test]
fn a_batch_replaces_old_pictures_but_never_a_later_scenes_texture() {
    let folder = folder_with(SCENE);
    write(folder.path(), "b.toml", "[[entity]]\ntextured_quad.texture = \"a.png\"\n");
    ["a.png", "b.png"].into_iter().for_each(|name| write_png(&folder.path().join(name), 1, &[0xff0000ff]));
    let (status, _, errors) = softbox(folder.path(), "render a.toml b.toml --out-dir . --size 8x8");
    assert!(status == 1 && errors.contains("a scene is read from"), "{errors}");
    assert_eq!(["a.png", "b.png"].map(|name| image::image_dimensions(folder.path().join(name)).unwrap().0), [1, 8]);
}

#[test]
fn timing_the_actions_leaves_the_scene_and_its_folder_alone() {
    let folder = folder_with("[[entity]]\nsolid = {}\n");
    let (status, report, _) =
        softbox(folder.path(), "bench a.toml --actions=delete,save,export,make_prefab,new,pause --json");
    let report: Value = serde_json::from_str(&report).unwrap();
    let timings = report["actions"].as_array().unwrap();
    assert!(status == 0 && timings.len() == 12 && timings.iter().all(|timing| timing["refusal"].is_null()), "{report}");
    assert!(timings.iter().filter(|timing| timing["action"] == "delete").all(|timing| timing["undo_ms"].is_number()));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(std::fs::read_to_string(folder.path().join("a.toml")).unwrap(), "[[entity]]\nsolid = {}\n");
}

#[test]
fn timing_a_drag_reports_its_frames_and_their_resolution() {
    let crates = (0..3).map(|x| format!("[[entity]]\ntransform.translate = [{}, 0, 0]\nsolid = {{}}\n", x * 20));
    let folder = folder_with(&crates.collect::<String>());
    for (flags, selected, views) in [("--drag 2", 2, 1), ("--drag all --four-views", 3, 4)] {
        let (status, report, message) = softbox(folder.path(), &format!("bench a.toml {flags} --json"));
        assert_eq!(status, 0, "{message}");
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["drag"]["selected"], selected);
        assert_eq!(report["drag"]["views"], views);
        assert!(report["drag"]["greatest_divisor"].is_number());
        assert!(report["frame_ms"].as_array().unwrap().len() > 5);
    }
    let (status, _, message) = softbox(folder.path(), "bench a.toml --drag 4");
    assert_eq!(status, 1);
    assert!(message.contains("only 3 solids"), "{message}");
}

#[test]
fn slips_get_a_message_that_names_them_and_spoil_no_file() {
    let folder = folder_with("[[entity]]\nsolid = {}\ntransform.translation = [0, 0, 1]\n");
    write(folder.path(), "good.glb", "an earlier export");
    write(folder.path(), "lfs.glb", "version https://git-lfs.github.com/spec/v1\n");
    write(folder.path(), "old.obj", "v 0 0 0\nvn -1.#IND00 1.#QNAN0 0\n");
    for (call, status, message) in [
        ("chek a.toml", 2, "did you mean `check`?"),
        ("render a.toml --out new/", 2, "--out-dir"),
        ("new.toml", 1, "File > New scene"),
        ("check lfs.glb", 1, "git lfs pull"),
        ("check old.obj", 0, ""),
        ("convert a.toml good.glb", 1, "good.glb is left as it was"),
        ("convert a.toml new.glb", 1, "new.glb was written"),
    ] {
        let found = softbox(folder.path(), call);
        assert!(found.0 == status && found.2.contains(message), "{call}: {found:?}");
    }
    assert_eq!(std::fs::read(folder.path().join("good.glb")).unwrap(), b"an earlier export");
}
