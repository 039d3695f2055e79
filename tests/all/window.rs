//! The real window under Xvfb, with real key and mouse events.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use crate::common::*;

/// Ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Desktop {
    display: String,
    home: tempfile::TempDir,
    server: Process,
}

impl Desktop {
    fn new() -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1920x1080x24"]);
        let (mut server, mut number) =
            (Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()), String::new());
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { display: format!(":{}", number.trim()), home: tempfile::tempdir().unwrap(), server }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        command
            .env("DISPLAY", &self.display)
            .env("HOME", self.home.path())
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .current_dir(&self.home);
        command
    }

    /// The window is 1600×960, at the top left.
    fn start(&self, file: Option<&Path>, title: &str) -> Process {
        let editor = Process(self.command(env!("CARGO_BIN_EXE_softbox")).args(file).spawn().unwrap());
        self.until_titled(title);
        self.xdotool("search --name softbox windowfocus --sync");
        editor
    }

    /// Gives each command a few frames.
    fn xdotool(&self, commands: &str) {
        for command in commands.split(", ") {
            assert!(self.command("xdotool").args(command.split(' ')).status().unwrap().success(), "{command}");
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    #[track_caller]
    fn until_titled(&self, title: &str) {
        let titles =
            || self.command("xdotool").args(["search", "--name", "softbox", "getwindowname"]).output().unwrap().stdout;
        until(|| titles().trim_ascii() == format!("{title} - softbox").as_bytes());
    }

    /// The middle of the 3D view.
    fn view(&self) -> Vec<u8> {
        self.pixels("500x400+500+200")
    }

    fn pixels(&self, area: &str) -> Vec<u8> {
        self.command("import").args(["-window", "root", "-crop", area, "-depth", "8", "rgb:-"]).output().unwrap().stdout
    }

    #[track_caller]
    fn changes_the_view(&self, commands: &str) {
        let before = self.view();
        self.xdotool(commands);
        until(|| self.view().iter().zip(&before).filter(|(a, b)| a.abs_diff(**b) > 16).count() > before.len() / 20);
    }
}

#[track_caller]
fn until(is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn flying_and_editing_a_transform_change_the_picture() {
    let desktop = Desktop::new();
    let file = write(desktop.home.path(), "a.toml", "[[entity]]\nname = \"Sign\"\ntextured_quad.color = \"#f00\"\n");
    let _editor = desktop.start(Some(&file), "a.toml");
    desktop.changes_the_view("mousemove 750 400, mousedown 3, keydown shift keydown s, keyup s keyup shift, mouseup 3");
    desktop.changes_the_view("mousedown 3, mousemove_relative 90 0, mousemove_relative 90 0, mouseup 3");
    desktop.xdotool("mousemove 90 109 click 1, key f");
    desktop.changes_the_view("mousemove 1460 449 click 1, type 2*1.5, key Return");
    desktop.xdotool("key ctrl+s");
    until(|| std::fs::read_to_string(&file).unwrap().ends_with("transform = { translate = [0, 3, 0] }\n"));
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn an_empty_scene_becomes_a_saved_file() {
    let desktop = Desktop::new();
    let mut editor = desktop.start(None, "cloister");
    desktop.xdotool("mousemove 750 400, key ctrl+n");
    desktop.until_titled("untitled");
    desktop.xdotool("key ctrl+p, type floor, key Return, key ctrl+d, key Right, key Right, key ctrl+s, key ctrl+a, type room, key Return");
    desktop.until_titled("room.toml");
    let saved = softbox::document::Session::new(open(&desktop.home.path().join("room.toml")));
    assert_eq!(transform(&saved, "Floor").translate.distance(transform(&saved, "Floor 2").translate), 2.0);
    desktop.xdotool("key Delete, key ctrl+q, sleep 1, key Escape");
    assert!(editor.0.try_wait().unwrap().is_none(), "it asks before it loses an edit");
    desktop.xdotool("key ctrl+z, key ctrl+q");
    assert!(editor.0.wait().unwrap().success());
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn work_is_recovered_after_the_editor_is_killed() {
    let desktop = Desktop::new();
    let file = write(desktop.home.path(), "a.toml", "# mine\n");
    let editor = desktop.start(Some(&file), "a.toml");
    desktop.xdotool("mousemove 750 400, key ctrl+p, type wall, key Return, key ctrl+d");
    let copies =
        || std::fs::read_dir(desktop.home.path().join(".local/state/softbox/recovery")).into_iter().flatten().flatten();
    until(|| {
        copies().any(|copy| {
            copy.path().extension().is_some_and(|end| end == "json")
                && std::fs::read_to_string(copy.path()).is_ok_and(|text| text.contains("Wall 2"))
        })
    });
    drop(editor);

    let _editor = desktop.start(None, "cloister");
    desktop.xdotool("sleep 1, key Return");
    desktop.until_titled("*a.toml");
    desktop.xdotool("key ctrl+s");
    desktop.until_titled("a.toml");
    assert!(std::fs::read_to_string(&file).unwrap().starts_with("# mine\n") && open(&file).entity_count() == 2);
    until(|| copies().all(|copy| copy.path().extension().is_none_or(|end| end != "json")));
}

impl Desktop {
    /// Starts an editor and makes two edits, of which the second adds "Wall 2". The last key is not waited for.
    fn start_editing(&self, scene: &str) -> Process {
        let editor = self.start(Some(&write(self.home.path(), "a.toml", scene)), "a.toml");
        self.xdotool("mousemove 750 400, key ctrl+p, type wall, key Return");
        self.until_titled("*a.toml");
        assert!(self.command("xdotool").args(["key", "ctrl+d"]).status().unwrap().success());
        editor
    }

    fn recovery_copy(&self) -> String {
        let mut copies = softbox::assets::Rescue::find_all(&self.home.path().join(".local/state/softbox/recovery"));
        assert_eq!(copies.len(), 1);
        let unsaved = copies.remove(0).unsaved;
        unsaved.text_with_play_edits.unwrap_or(unsaved.text)
    }
}

fn send_signal(name: &str, process: &Process) {
    let command = format!("kill -{name} {}", process.0.id());
    assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn a_signal_writes_the_last_edit_before_it_ends_the_editor() {
    for signal in ["TERM", "HUP"] {
        let desktop = Desktop::new();
        let mut editor = desktop.start_editing("");
        send_signal(signal, &editor);
        assert_eq!(editor.0.wait().unwrap().code(), None, "{signal} still ends it");
        assert!(desktop.recovery_copy().contains("Wall 2"), "{signal}");
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn losing_the_display_writes_the_last_edit() {
    let desktop = Desktop::new();
    let mut editor = desktop.start_editing("");
    desktop.xdotool("key ctrl+d");
    send_signal("TERM", &desktop.server);
    assert!(!editor.0.wait().unwrap().success());
    assert!(desktop.recovery_copy().contains("Wall 3"));
}

#[test]
#[ignore = "needs Xvfb, xdotool and ImageMagick"]
fn a_long_frame_shows_a_bar_which_goes_when_it_ends() {
    let desktop = Desktop::new();
    // A script that waits for its time limit holds a frame for three seconds, on any machine.
    write(
        desktop.home.path(),
        "slow.luau",
        "function on_message() while true do string.rep(\"a\", 1e7) end end\nfunction start() game.after(2, function() self:send(\"go\") end) end",
    );
    let scene = write(desktop.home.path(), "a.toml", "[[entity]]\nscript.path = \"slow.luau\"\n");
    let _editor = desktop.start(Some(&scene), "a.toml");
    let shows_bar = || desktop.pixels("1x1+1000+955") == [38, 66, 106];
    assert!(!shows_bar());
    desktop.xdotool("mousemove 700 400, key F5, key Escape");
    until(shows_bar);
    until(|| !shows_bar());
}

#[test]
#[ignore = "needs Xvfb, xdotool, ImageMagick and a font for Chinese"]
fn names_in_other_scripts_are_drawn_with_the_systems_fonts() {
    let desktop = Desktop::new();
    let scene = write(desktop.home.path(), "a.toml", "[[entity]]\nname = \"門\"\n[[entity]]\nname = \"窓\"\n");
    let _editor = desktop.start(Some(&scene), "a.toml");
    // Without a font, both rows of the tree would have the same box.
    until(|| desktop.pixels("60x20+30+80") != desktop.pixels("60x20+30+100"));
}
