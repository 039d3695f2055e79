//! No verb replaces a file that the user did not mean to lose.

use std::{fs, path::Path};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

const BOX: &str = "[[entity]]\nsolid.material = \"wall\"\n[materials]\nwall.texture = \"wall.png\"\n";
pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";
const OUTPUTS: [&str; 5] = ["out.glb", "out.gltf", "out.obj", "out.toml", "send/out.toml --collect"];

fn textured_box() -> tempfile::TempDir {
    let folder = folder_with(BOX);
    write_png(&folder.path().join("wall.png"), 1, &[0xff0000ff]);
    folder
}

fn change_the_box(folder: &Path) {
    write(folder, "a.toml", BOX.replace("solid.", "solid.size = 3\nsolid."));
    write_png(&folder.join("wall.png"), 1, &[0x00ff00ff]);
}

fn file_of(output: &str) -> &str {
    output.split(' ').next().unwrap()
}

/// Every file under a folder, with its bytes.
pub fn contents(folder: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(contents(&path));
        } else {
            files.push((path.clone(), fs::read(path).unwrap()));
        }
    }
    files.sort();
    files
}

#[track_caller]
fn assert_refused(folder: &Path, command: &str, reason: &str) {
    let before = contents(folder);
    let (status, _, errors) = softbox(folder, command);
    assert_eq!(status, 1, "{command}");
    assert!(errors.contains(reason), "{command}: {errors}");
    assert_eq!(contents(folder), before, "{command}");
}

#[test]
fn a_file_that_softbox_did_not_export_needs_force() {
    for output in OUTPUTS {
        let folder = textured_box();
        let file = write(folder.path(), file_of(output), "# made by hand\n");
        assert_refused(folder.path(), &format!("convert a.toml {output}"), "--force");
        assert_eq!(softbox(folder.path(), &format!("convert a.toml {output} --force")).0, 0);
        assert_ne!(fs::read(file).unwrap(), b"# made by hand\n");
    }
}

#[test]
fn exporting_again_needs_no_flag() {
    for output in OUTPUTS {
        let folder = textured_box();
        let file = folder.path().join(file_of(output));
        assert_eq!(softbox(folder.path(), &format!("convert a.toml {output}")).0, 0);
        let first = fs::read(&file).unwrap();
        change_the_box(folder.path());
        let (status, _, errors) = softbox(folder.path(), &format!("convert a.toml {output}"));
        assert_eq!(status, 0, "{output}: {errors}");
        assert_ne!(fs::read(&file).unwrap(), first);
    }
}

#[test]
fn an_export_that_was_edited_is_somebodys_work() {
    let edits = [
        ("out.toml", "out.toml"),
        ("out.gltf", "out.gltf"),
        ("out.gltf", "out.gltf.bin"),
        ("out.obj", "out.obj"),
        ("out.obj", "out.mtl"),
        ("out.obj", "out-textures/0.png"),
        ("send/out.toml --collect", "send/out-assets/wall.png"),
    ];
    for (output, edited) in edits {
        let folder = textured_box();
        softbox(folder.path(), &format!("convert a.toml {output}"));
        let bytes = fs::read(folder.path().join(edited)).unwrap();
        write(folder.path(), edited, [&bytes[..], b"\n"].concat());
        change_the_box(folder.path());
        assert_refused(folder.path(), &format!("convert a.toml {output}"), edited);
    }
}

#[test]
fn an_export_is_still_ours_after_git_changes_its_line_ends() {
    let folder = textured_box();
    softbox(folder.path(), "convert a.toml out.toml");
    write(folder.path(), "out.toml", fs::read_to_string(folder.path().join("out.toml")).unwrap().replace('\n', "\r\n"));
    assert_eq!(softbox(folder.path(), "convert a.toml out.toml").0, 0);
    softbox(folder.path(), "convert out.toml again.toml");
    assert_eq!(fs::read_to_string(folder.path().join("again.toml")).unwrap().matches("checksums").count(), 1);
}

#[test]
fn a_gltf_is_ours_if_it_names_softbox_as_its_generator() {
    let folder = textured_box();
    let made_by = |generator: &str| format!(r#"{{"asset":{{"version":"2.0","generator":"{generator}"}}}}"#);
    write(folder.path(), "out.gltf", made_by("Blender"));
    assert_refused(folder.path(), "convert a.toml out.gltf", "did not export");
    write(folder.path(), "out.gltf", made_by("softbox 0.1.0"));
    write(folder.path(), "out.gltf.bin", "its buffer");
    assert_eq!(softbox(folder.path(), "convert a.toml out.gltf").0, 0);
}

#[test]
fn not_even_force_replaces_an_input() {
    let folder = folder_with("[[entity]]\nmodel.path = \"b.toml\"\n");
    write(folder.path(), "b.toml", "[[entity]]\nsolid = {}\n");
    assert_refused(folder.path(), "convert a.toml b.toml --force", "is read from");
    assert_refused(folder.path(), "convert a.toml a.toml --force", "is read from");
}

#[test]
fn a_picture_replaces_only_a_picture_that_no_input_names() {
    let folder = textured_box();
    write(folder.path(), "Makefile", "all:\n");
    assert_refused(folder.path(), "render a.toml --size 8x8 --out Makefile", "not a picture");
    assert_refused(folder.path(), "render a.toml --size 8x8 --out wall.png", "is read from");
    assert_refused(folder.path(), "run a.toml --seconds 0 --size 8x8 --out wall.png", "is read from");
    write_png(&folder.path().join("old.png"), 1, &[0]);
    assert_eq!(softbox(folder.path(), "render a.toml --size 8x8 --out old.png").0, 0);
    assert_eq!(image::image_dimensions(folder.path().join("old.png")).unwrap(), (8, 8));
}

#[test]
fn paths_in_another_letter_case_are_found_as_files_come_and_go() {
    let folder = tempfile::tempdir().unwrap();
    let disk = softbox::assets::Folder::Disk(folder.path().into());
    let first = write(folder.path(), "Textures/One.png", "1");
    assert_eq!(fs::read(disk.locate("TEXTURES/one.PNG").unwrap()).unwrap(), b"1");
    assert!(disk.read("textures/two.png").is_err());
    // A folder's time of change is as coarse as the kernel's tick.
    std::thread::sleep(std::time::Duration::from_millis(30));
    fs::rename(&first, first.with_file_name("Two.png")).unwrap();
    assert_eq!(disk.read("textures/two.png").unwrap(), b"1");
    assert!(disk.read("textures/one.png").is_err());
}

#[cfg(target_os = "linux")]
mod file_systems {
    use std::{
        os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink},
        process::Command,
    };

    use super::*;

    #[test]
    fn a_full_disk_leaves_every_file_of_an_export_as_it_was() {
        let folder = textured_box();
        softbox(folder.path(), "convert a.toml out.gltf");
        // The new buffer fits under the limit on a file's size, and the new .gltf does not.
        let long = format!("properties.text = \"{}\"\nsolid.size = 3\nsolid.", "long ".repeat(50_000));
        write(folder.path(), "a.toml", BOX.replace("solid.", &long));
        let before = contents(folder.path());
        let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" convert a.toml out.gltf";
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", script, env!("CARGO_BIN_EXE_softbox")]).current_dir(&folder).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write out.gltf:"), "{output:?}");
        assert_eq!(contents(folder.path()), before);
    }

    #[test]
    fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
        let folder = textured_box();
        symlink("game/level.glb", folder.path().join("out.glb")).unwrap();
        assert_eq!(softbox(folder.path(), "convert a.toml out.glb").0, 0);
        assert!(folder.path().join("out.glb").is_symlink());
        assert!(folder.path().join("game/level.glb").is_file());
    }

    #[test]
    #[ignore = "needs a C compiler at run time"]
    fn a_folder_that_cannot_be_synced_takes_every_file() {
        const SHARED_FOLDER: &str = "#include <errno.h>\n#include <sys/stat.h>\n\
            int fsync(int file) {\n struct stat about;\n fstat(file, &about);\n errno = EINVAL;\n\
            return S_ISDIR(about.st_mode) ? -1 : 0;\n}\n";
        let folder = textured_box();
        write(folder.path(), "mock.c", SHARED_FOLDER);
        let built =
            Command::new("cc").args(["-shared", "-fPIC", "-o", "mock.so", "mock.c"]).current_dir(&folder).status();
        assert!(built.unwrap().success());
        let mut convert = Command::new(env!("CARGO_BIN_EXE_softbox"));
        convert.args(["convert", "a.toml", "out.obj"]).env("LD_PRELOAD", folder.path().join("mock.so"));
        assert!(convert.current_dir(&folder).status().unwrap().success());
        assert_eq!(softbox(folder.path(), "check out.obj").0, 0);
    }

    #[test]
    #[ignore = "needs root, to act as other users"]
    fn another_users_file_is_not_taken_over() {
        let folder = textured_box();
        let set = |name: &str, owner: u32, group: u32, mode: u32| {
            let path = folder.path().join(name);
            chown(&path, Some(owner), Some(group)).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        };
        fs::copy(env!("CARGO_BIN_EXE_softbox"), folder.path().join("softbox")).unwrap();
        for name in ["theirs.glb", "team.glb", "locked/mine.glb"] {
            softbox(folder.path(), &format!("convert a.toml {name}"));
        }
        write(folder.path(), "locked/other.glb", "not an export");
        set("locked/other.glb", 2345, 2345, 0o644);
        set("", 0, 0, 0o777);
        set("theirs.glb", 1234, 1234, 0o644);
        set("team.glb", 1234, 4321, 0o660);
        set("locked/mine.glb", 2345, 2345, 0o644);
        set("locked", 0, 0, 0o755);
        let convert = |name: &str| {
            let mut command = Command::new("setpriv");
            command.args(["--reuid=2345", "--regid=2345", "--groups=4321", "./softbox", "convert", "a.toml", name]);
            String::from_utf8(command.current_dir(&folder).output().unwrap().stderr).unwrap()
        };
        assert!(convert("theirs.glb").contains("no permission"));
        assert_eq!(fs::metadata(folder.path().join("theirs.glb")).unwrap().uid(), 1234);
        assert_eq!(convert("team.glb"), "");
        let team = fs::metadata(folder.path().join("team.glb")).unwrap();
        assert_eq!((team.gid(), team.mode() & 0o777), (4321, 0o660));
        assert!(convert("locked/mine.glb").contains("its folder is read-only"));
        assert!(convert("locked/other.glb").contains("its folder is read-only"));
    }
}

#[test]
fn a_picture_never_replaces_a_map_that_is_named_and_not_drawn() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.obj", format!("mtllib a.mtl\n{TRIANGLE}"));
    write(folder.path(), "a.mtl", "newmtl m\nmap_Bump -bm 0.5 a.png\n");
    write_png(&folder.path().join("a.png"), 1, &[0x8080ffff]);
    assert_refused(folder.path(), "render a.obj --size 8x8 --out-dir .", "is read from");
}

#[test]
fn convert_lists_what_it_leaves_out() {
    let folder = folder_with("[[entity]]\nsolid = {}\n[[entity]]\nlight = {}\n");
    let (status, _, notes) = softbox(folder.path(), "convert a.toml a.obj");
    assert_eq!(status, 0);
    assert!(notes.contains("1 light"), "{notes}");
}

#[test]
fn a_picture_never_replaces_a_texture_that_a_script_names() {
    let folder = folder_with("[[entity]]\nname = 'Shot'\nscript.path = 's.luau'\n");
    write(folder.path(), "s.luau", "function on_use(name) return 'green.png', name .. '.png' end");
    for name in ["green.png", "shot.png"] {
        write_png(&folder.path().join(name), 1, &[0x00ff00ff]);
    }
    assert_refused(folder.path(), "render a.toml --size 8x8 --out green.png", "is read from");
    assert_eq!(softbox(folder.path(), "render a.toml --size 8x8 --out shot.png").0, 0);
}
