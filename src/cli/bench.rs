use std::{
    fmt::Write,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use bevy_ecs::prelude::*;
use clap::Args;
use glam::DVec3;
use serde_json::{Value, json};
use softbox_assets::read_text;
use softbox_document::Document;
use softbox_formats::Diagnostic;
use softbox_render::Counts;
use softbox_scene::{ExtractedScene, Pose, SceneTime, TimedPose, Timings, Transform, Viewport, run_frame};

use super::{
    Context, action_bench, drag_bench, edit_bench, editor,
    image_writer::{parse_png_path, save_picture},
    numbers::number_in,
    pose::Size,
    report,
    screen::ScreenFlags,
};

#[derive(Args)]
pub struct Bench {
    /// A scene or model
    file: PathBuf,
    /// A JSON list of {"eye": [x,y,z], "target": [x,y,z], "fov": 60, "time": 0} [default: an orbit]
    #[arg(long, value_name = "P.json")]
    poses: Option<PathBuf>,
    #[command(flatten)]
    size: Size,
    #[command(flatten)]
    screen: ScreenFlags,
    /// Move and turn this share of the entities in every frame
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = |text: &str| number_in(0.0..=100.0)(text.trim_end_matches('%')))]
    moving: f64,
    /// Time the first pass, with no untimed one to warm the caches
    #[arg(long)]
    cold: bool,
    /// Fly the poses in the editor, in a window of --size, and time whole frames. It needs a display
    #[arg(long, conflicts_with_all = ["moving", "cold", "out", "renderer", "resolution"])]
    window: bool,
    /// Time picking, dragging, undoing and saving in the editor, in a window of --size. It needs no display
    #[arg(long, conflicts_with_all = ["poses", "moving", "cold", "window", "out", "renderer", "resolution"])]
    edits: bool,
    /// Time every action of the editor, with one entity selected and with all. It needs no display
    #[arg(long, value_name = "NAME", num_args = 0.., require_equals = true, value_delimiter = ',', value_parser = action_bench::parse_action, conflicts_with_all = ["poses", "moving", "cold", "window", "edits", "play", "out", "renderer", "resolution"])]
    actions: Option<Vec<softbox_editor::Action>>,
    /// Time starting Play, and each of this many steps, with nothing drawn
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(1..=1_000_000), conflicts_with_all = ["poses", "moving", "cold", "window", "edits", "out", "renderer", "resolution"])]
    play: Option<u32>,
    /// Time the frames of a drag in the editor, of this many solids or of `all` entities. It needs no display
    #[arg(long, value_name = "SOLIDS", value_parser = drag_bench::Dragged::parse, conflicts_with_all = ["poses", "moving", "cold", "window", "edits", "actions", "play", "out", "renderer", "resolution"])]
    drag: Option<drag_bench::Dragged>,
    /// Show four views during --drag
    #[arg(long, requires = "drag")]
    four_views: bool,
    /// Save the last frame
    #[arg(long, short, value_name = "A.png", value_parser = parse_png_path)]
    out: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long)]
    json: bool,
}

pub fn read_poses(path: &Path) -> Result<Vec<TimedPose>, Diagnostic> {
    let file = path.display().to_string();

    let poses: Vec<TimedPose> = serde_json::from_str(&read_text(path)?.0)
        .map_err(|error| Diagnostic::in_file(&file, format!("it is not a list of poses: {error}")))?;
    match poses.iter().enumerate().find_map(|(index, pose)| Some((index, pose.pose.fault()?))) {
        Some((index, fault)) => Err(Diagnostic::in_file(file, format!("pose {index}: {fault}"))),
        None if poses.is_empty() => Err(Diagnostic::in_file(file, "it lists no poses")),
        None => Ok(poses),
    }
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// Each frame's time, with their mean, median and worst.
pub fn frame_times(frames: &[Duration]) -> Value {
    let mut sorted = frames.to_vec();
    sorted.sort();
    json!({
        "frame_ms": frames.iter().copied().map(milliseconds).collect::<Vec<_>>(),
        "mean_ms": milliseconds(frames.iter().sum()) / frames.len() as f64,
        "median_ms": milliseconds(sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0,
        "worst_ms": sorted.last().copied().map(milliseconds),
    })
}

#[derive(Default)]
struct Pass {
    frames: Vec<Duration>,
    moving: Duration,
    stages: [Duration; Timings::STAGES.len()],
    counts: Counts,
    /// The time that threads spent on tiles, summed.
    busy: Duration,
    kept: usize,
    culled: usize,
}

impl Bench {
    pub fn run(self, context: &Context) -> Result<bool> {
        if let Some(actions) = self.actions {
            return action_bench::run(context, context.source(&self.file)?, self.size.size, actions, self.json)
                .map(|()| true);
        }
        let poses = self.poses.as_deref().map(read_poses).transpose()?;
        let (mut found, is_clean) = match self.window {
            true => (editor::time(context, context.source(&self.file)?, self.size.size, poses)?, true),
            false if self.edits => (edit_bench::time(context, context.source(&self.file)?, self.size.size)?, true),
            false if let Some(dragged) = self.drag => {
                let layout = if self.four_views { drag_bench::Layout::FourViews } else { drag_bench::Layout::OneView };
                (drag_bench::time(context, context.source(&self.file)?, self.size.size, dragged, layout)?, true)
            }
            false if let Some(steps) = self.play => super::play::time(context, &self.file, steps)?,
            false => self.time(context, poses)?,
        };
        found["threads"] = rayon::current_num_threads().into();
        found["simd"] = context.simd.to_string().into();
        report::output(if self.json { found.to_string() } else { as_text(&found)? })?;
        Ok(is_clean)
    }

    fn time(&self, context: &Context, poses: Option<Vec<TimedPose>>) -> Result<(Value, bool)> {
        let (document, is_clean) = context.open(&self.file)?;
        document.hide_hidden_layers();
        self.screen.apply(document);
        let bounds = document.world.resource::<ExtractedScene>().0.bounds();
        let poses = poses.unwrap_or_else(|| Pose::orbit(&bounds, self.size.size).into_iter().map(Into::into).collect());
        let mut motion = Motion::new(document, self.moving);
        let world = &mut document.world;
        let viewport = world.spawn(Viewport::new(poses[0].pose.eye(&bounds), self.size.size)).id();

        let mut pass = Pass::default();
        for _ in 0..if self.cold { 1 } else { 2 } {
            pass = Pass::default();
            for TimedPose { pose, time } in &poses {
                let started = Instant::now();
                world.resource_mut::<SceneTime>().0 = *time;
                motion.step(world);
                let moving = started.elapsed();
                let mut target = Viewport::of_mut(world, viewport);
                target.eye = pose.eye(&bounds);
                target.invalidate();
                run_frame(world);
                pass.frames.push(started.elapsed());
                pass.add(moving, world.resource(), Viewport::of(world, viewport));
            }
        }
        self.out.iter().try_for_each(|out| save_picture(document, viewport, out))?;

        let mut found = pass.report();
        found["size"] = Viewport::of(&document.world, viewport).view().size().to_array().into();
        Ok((found, is_clean))
    }
}

impl Pass {
    fn add(&mut self, moving: Duration, timings: &Timings, viewport: &Viewport) {
        let stats = viewport.stats();
        self.moving += moving;
        self.stages.iter_mut().zip(timings.stages(stats)).for_each(|(total, stage)| *total += stage);
        self.counts += stats.counts;
        self.busy += stats.visibility + stats.shading;
        self.kept += viewport.visible().kept;
        self.culled += viewport.visible().culled;
    }

    /// Stages and counts are means for a frame.
    fn report(&self) -> Value {
        let (mut report, frames) = (frame_times(&self.frames), self.frames.len() as f64);
        let stages = std::iter::once(("moving", self.moving)).chain(Timings::STAGES.into_iter().zip(self.stages));
        report["stage_ms"] = stages.map(|(name, total)| (name, milliseconds(total) / frames)).collect();
        let in_tiles: Duration = self.stages[self.stages.len() - 2..].iter().sum();
        report["outside_tiles_percent"] = (100.0 - 100.0 * in_tiles.div_duration_f64(self.frames.iter().sum())).into();
        report["busy_threads"] = self.busy.div_duration_f64(self.frames.iter().sum()).into();
        let mut counts = json!({ "objects_kept": self.kept, "objects_culled": self.culled });
        json!(self.counts).as_object().into_iter().flatten().for_each(|(name, count)| counts[name] = count.clone());
        let mean = |(name, count): (&String, &Value)| (name.clone(), count.as_f64().map(|count| count / frames));
        report["counts"] = counts.as_object().into_iter().flatten().map(mean).collect();
        report
    }
}

fn as_text(report: &Value) -> Result<String> {
    let number = |value: &Value| value.as_f64().unwrap_or_default();
    let (size, frames) = (&report["size"], report["frame_ms"].as_array().map_or(0, Vec::len));
    let (threads, simd) = (&report["threads"], report["simd"].as_str().unwrap_or_default());
    let what = match report["start_ms"].as_f64() {
        Some(start) => format!("play started in {start:.0} ms; {frames} steps"),
        None => format!("{frames} frames at {}x{}", size[0], size[1]),
    };
    let mut text = format!("{what}, {threads} threads, {simd}\n");
    let [mean, median, worst] = ["mean_ms", "median_ms", "worst_ms"].map(|key| number(&report[key]));
    write!(text, "mean {mean:.2} ms ({:.0} a second), median {median:.2} ms, worst {worst:.2} ms", 1000.0 / mean)?;
    for (key, title, decimals) in [
        ("added_ms", "milliseconds that each edit adds", 2),
        ("drag", "what was dragged, and what the resolution was divided by", 0),
        ("around_ms", "milliseconds of the longest frames around the drag", 2),
        ("stage_ms", "milliseconds in each stage", 3),
        ("counts", "counts for a frame", 0),
    ] {
        let Some(rows) = report[key].as_object() else { continue };
        write!(text, "\n\n{title}")?;
        for (name, value) in rows {
            write!(text, "\n  {:<22}{:>10.decimals$}", name.replace('_', " "), number(value))?;
        }
    }
    Ok(text)
}

#[derive(Component)]
struct Moving;

/// Sways entities that are spread evenly through the file.
struct Motion {
    moving: QueryState<&'static mut Transform, With<Moving>>,
    frame: u32,
}

impl Motion {
    fn new(document: &mut Document, percent: f64) -> Self {
        let chosen_before = |place: usize| (place as f64 * percent / 100.0).ceil();
        let chosen =
            document.entities().enumerate().filter(|&(place, _)| chosen_before(place + 1) > chosen_before(place));
        let chosen: Vec<_> = chosen.map(|(_, (_, entity))| (entity, Moving)).collect();
        document.world.insert_batch(chosen);
        Self { moving: document.world.query_filtered(), frame: 0 }
    }

    fn step(&mut self, world: &mut World) {
        self.frame += 1;
        let (sin, cos) = libm::sincos(f64::from(self.frame) * 0.3);
        for mut transform in self.moving.iter_mut(world) {
            transform.translate += DVec3::new(cos, 0.0, sin) * 0.05;
            transform.rotate.y += cos;
        }
    }
}
