use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args};
use glam::DQuat;
use softbox_document::Document;
use softbox_formats::Diagnostic;
use softbox_geometry::CameraFrame;
use softbox_render::{DebugView, MAX_SAMPLES};
use softbox_scene::{
    self as scene, Camera, ExtractedScene, Eye, SceneTime, Solids, USUAL_SAMPLES, Viewport, WorldTransform,
};

use super::{
    Context,
    image_writer::{ImageWriter, parse_png_path},
    moment::{MomentFlags, longest_cycle},
    numbers::number_in,
    pose::{Fit, ViewFlags},
    report,
};

#[derive(Args)]
#[command(group = ArgGroup::new("where").required(true))]
pub struct Render {
    /// Scenes or models
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The picture to write
    #[arg(long, short, value_name = "A.png", value_parser = parse_png_path, group = "where")]
    out: Option<PathBuf>,
    /// The folder to write a picture of each file in, under the file's own path
    #[arg(long, value_name = "D", group = "where")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    moment: MomentFlags,
    /// What to show of the faces. `edges` draws the outlines of solids, and hides none
    #[arg(long = "view", value_name = "NAME", default_value = "lit", ignore_case = true, value_parser = super::screen::parse_debug_view())]
    style: DebugView,
    /// Samples for each pixel. 1 is the frame that the window draws while moving
    #[arg(long, value_name = "N", default_value_t = USUAL_SAMPLES, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SAMPLES)))]
    samples: u32,
    /// Leave the background clear
    #[arg(long)]
    transparent: bool,
    /// Draw a plan from above, cut at this height
    #[arg(long, value_name = "HEIGHT", allow_negative_numbers = true, value_parser = number_in(-1e12..=1e12), conflicts_with_all = ["eye", "target", "camera", "fov", "turntable"])]
    plan: Option<f64>,
    /// Draw this many numbered frames, once round the scene
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..=9999))]
    turntable: Option<u32>,
    /// Draw this many numbered frames from --time on, once through the longest clip that is playing
    #[arg(long, value_name = "N", conflicts_with = "turntable", value_parser = clap::value_parser!(u32).range(1..=9999))]
    frames: Option<u32>,
    /// Take --frames at this many a second instead
    #[arg(long, value_name = "RATE", requires = "frames", value_parser = number_in(0.001..=1e4))]
    fps: Option<f64>,
}

impl Render {
    /// How many pictures each file gets, if they are numbered.
    fn numbered(&self) -> Option<u32> {
        self.turntable.or(self.frames)
    }

    /// From one numbered picture to the next.
    fn seconds_between_frames(&self, document: &mut Document) -> Result<f64, Diagnostic> {
        let Some(frames) = self.frames else { return Ok(0.0) };
        let cycle = longest_cycle(document).ok_or_else(|| {
            Diagnostic::in_file(&document.source.label, "no clip is playing, so all of the frames would be the same")
                .with_help(Some("choose one with `--clip`".into()))
        })?;
        Ok(self.fps.map_or(cycle / f64::from(frames), f64::recip))
    }

    /// Each file's path stays under the folder, however it was written. Namesakes keep their own extensions too.
    fn pictures(&self) -> Vec<PathBuf> {
        let Some(folder) = &self.out_dir else { return Vec::from_iter(self.out.clone()) };
        let mirrored = |file: &PathBuf| {
            folder.join(file.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
        };
        let (mut namesakes, mut taken) = (foldhash::HashMap::<PathBuf, usize>::default(), foldhash::HashSet::default());
        self.files.iter().for_each(|file| *namesakes.entry(mirrored(file).with_extension("")).or_default() += 1);
        let picture = |path: PathBuf| {
            let stem = if namesakes[&path.with_extension("")] > 1 { path } else { path.with_extension("") };
            let mut names =
                [stem.clone()].into_iter().chain((2..).map(|number| stem.with_added_extension(number.to_string())));
            names.find(|name| taken.insert(name.clone())).unwrap_or_default().with_added_extension("png")
        };
        self.files.iter().map(mirrored).map(picture).collect()
    }

    pub fn run(self, context: &Context) -> Result<bool> {
        if self.files.len() > 1 && self.out.is_some() {
            report::wrong_call("--out is for one file: use --out-dir".into());
        }
        let (steps, mut is_clean) = (self.files.len() as u64 * u64::from(self.numbered().unwrap_or(1)), true);
        let progress = if steps > 1 { report::progress("Drawing") } else { indicatif::ProgressBar::hidden() };
        progress.set_length(steps);
        let mut writer = ImageWriter { is_batch: self.files.len() > 1, ..ImageWriter::default() };
        writer.inputs.add(&self.files);
        for (file, picture) in self.files.iter().zip(self.pictures()) {
            let outcome = self.draw(context, file, &picture, &mut writer, &progress);
            is_clean &= outcome.inspect_err(|error| progress.suspend(|| report::error(error))).unwrap_or(false);
        }
        drop(progress);
        Ok(writer.finish() && is_clean)
    }

    fn draw(
        &self,
        context: &Context,
        file: &Path,
        out: &Path,
        writer: &mut ImageWriter,
        progress: &indicatif::ProgressBar,
    ) -> Result<bool> {
        let mut document = context.load(file)?;
        document.hide_hidden_layers();
        document.add_inputs_to(&mut writer.inputs);
        let is_clean = progress.suspend(|| report::scene_problems(&document))?;
        self.moment.apply(&mut document)?;
        let interval = self.seconds_between_frames(&mut document)?;
        let fit = if self.numbered().is_some() { Fit::Centred } else { Fit::Close };
        let viewport = self.view.spawn(&mut document, fit)?;
        let mut shown = Viewport::of_mut(&mut document.world, viewport);
        shown.style = self.style;
        shown.samples = self.samples;
        if let Some(height) = self.plan {
            scene::make_plan(&mut document.world, viewport, height);
        }
        // After the camera is placed, so that a drawing lines up with the lit picture.
        document.world.resource_mut::<Solids>().show_cutters(self.style == DebugView::Edges);
        let (first, bounds) =
            (Viewport::of(&document.world, viewport).eye, document.world.resource::<ExtractedScene>().0.bounds());
        let (frame, lens) = match first {
            Eye::Free(frame, lens) => (frame, lens),
            Eye::Through(camera) => {
                let placed = document.world.get::<WorldTransform>(camera).copied().unwrap_or_default();
                document.world.get::<Camera>(camera).cloned().unwrap_or_default().optics(&placed.matrix, &bounds)
            }
        };
        let pivot = self.view.target.unwrap_or(bounds.non_empty().map_or(frame.eye, |bounds| bounds.centre()));
        for number in 0..self.numbered().unwrap_or(1) {
            document.world.insert_resource(SceneTime(self.moment.time + interval * f64::from(number)));
            let (mut shown, mut out) = (Viewport::of_mut(&mut document.world, viewport), out.to_owned());
            if let Some(frames) = self.turntable {
                let (sin, cos) = libm::sincos(std::f64::consts::PI * f64::from(number) / f64::from(frames));
                let turn = DQuat::from_xyzw(0.0, sin, 0.0, cos);
                shown.eye = Eye::Free(
                    CameraFrame {
                        eye: pivot + turn * (frame.eye - pivot),
                        u: turn * frame.u,
                        v: turn * frame.v,
                        n: turn * frame.n,
                    },
                    lens,
                );
            }
            if self.numbered().is_some() {
                out.set_file_name(format!(
                    "{}-{:04}.png",
                    out.file_stem().unwrap_or_default().to_string_lossy(),
                    number + 1
                ));
            }
            writer.add(out, &scene::photograph(&mut document.world, viewport, self.transparent))?;
            progress.inc(1);
        }
        if self.files.len() == 1 {
            // The process is about to end, and freeing a large scene would only delay that.
            std::mem::forget(document);
        }
        Ok(is_clean)
    }
}
