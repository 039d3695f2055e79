//! Playing a scene, with no display or in a window of its own.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::Result;
use bevy_ecs::world::World;
use clap::Args;
use glam::DVec2;
use softbox_assets::{UserFolders, read_text};
use softbox_editor::{PlayWindow, Settings};
use softbox_formats::{Diagnostic, input::InputFile};
use softbox_play::{Console, Game, Play, Replay, STEPS_PER_SECOND, Start, record_properties};
use softbox_scene::{self as scene, Camera, Viewport};
use softbox_window as window;

use super::{
    Context,
    bench::{frame_times, milliseconds},
    image_writer::{parse_png_path, save_picture},
    inspect_report,
    numbers::number_in,
    pose::Size,
    report,
};

const MAX_SECONDS: f64 = 86_400.0;

#[derive(Args)]
pub struct Run {
    /// A scene or model
    file: PathBuf,
    /// How long to play, in the game's own time
    #[arg(long, value_name = "S", value_parser = number_in(0.0..=MAX_SECONDS), allow_negative_numbers = true)]
    seconds: f64,
    /// What the player presses, and where they look
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Save what the player sees at the end
    #[arg(long, short, value_name = "A.png", value_parser = parse_png_path)]
    out: Option<PathBuf>,
    #[command(flatten)]
    size: Size,
    /// Print one JSON object on standard output
    #[arg(long)]
    json: bool,
}

fn read_input(file: &Path) -> Result<InputFile, Diagnostic> {
    InputFile::read(&file.display().to_string(), &read_text(file)?.0)
}

fn print_news(world: &World, printed: &mut usize) {
    for line in world.resource::<Console>().take_news(printed) {
        eprintln!("{line}");
    }
}

impl Run {
    pub fn run(self, context: &Context) -> Result<bool> {
        let input = self.input.as_deref().map(read_input).transpose()?.unwrap_or_default();
        let (document, is_clean) = context.open(&self.file)?;
        let world = &mut document.world;
        let start = match input.start {
            Some(feet) if input.overrides_player => Start::ForcedFeet(feet),
            Some(feet) => Start::Feet(feet),
            None => Start::in_scene(world),
        };
        let mut play = Play::new(world, start);
        let mut replay = Replay::new(input);
        let mut printed = 0;
        for step in 0..(self.seconds * STEPS_PER_SECOND).round() as u64 {
            play.step(world, replay.controls_at(step));
            print_news(world, &mut printed);
        }
        record_properties(world);
        scene::run_without_drawing(world);
        let eye = play.eye(world, DVec2::ZERO, Camera::default().fov);
        let viewport = world.spawn(Viewport::new(eye, self.size.size)).id();
        match &self.out {
            Some(file) => save_picture(document, viewport, file)?,
            None => scene::run_without_drawing(&mut document.world),
        }
        let game = Game::of(&document.world);
        inspect_report::print(document, viewport, None, Some(game), self.json)?;
        Ok(is_clean && !game.console.has_errors())
    }
}

/// Starts as the editor does, on a copy. The report's frames are the steps, with the scene made ready to draw after each.
pub fn time(context: &Context, file: &Path, steps: u32) -> Result<(serde_json::Value, bool)> {
    let (scene, is_clean) = context.open(file)?;
    let started = Instant::now();
    let mut document = scene.copy_for_play();
    let world = &mut document.world;
    let mut play = Play::new(world, Start::in_scene(&scene.world));
    let mut step = || {
        let started = Instant::now();
        play.step(world, Default::default());
        scene::run_without_drawing(world);
        started.elapsed()
    };
    step();
    let start = started.elapsed();
    let mut report = frame_times(&(0..steps).map(|_| step()).collect::<Vec<_>>());
    report["start_ms"] = milliseconds(start).into();
    print_news(world, &mut 0);
    Ok((report, is_clean && !world.resource::<Console>().has_errors()))
}

pub fn in_window(context: Context, file: &Path) -> Result<bool> {
    let started = std::time::SystemTime::now();
    let document = context.load(file)?;
    let is_clean = report::scene_problems(&document)?;
    let (settings, problems) = UserFolders::standard()
        .map(|user| Settings::load_for(&user.settings(), &context.extensions))
        .unwrap_or_default();
    report::problems(problems.iter());
    window::run(None, |egui| Ok(PlayWindow::new(egui, document, started, context.loader, settings))).map(|_| is_clean)
}
