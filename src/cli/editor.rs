use std::path::PathBuf;

use anyhow::{Context as _, Result};
use glam::UVec2;
use softbox_assets::{SceneSource, UserFolders};
use softbox_editor::{Editor, Flight, Startup};
use softbox_scene::TimedPose;
use softbox_window as window;

use super::{Context, bench::frame_times};

fn show(context: &Context, source: SceneSource, size: Option<UVec2>, flight: Option<Flight>) -> Result<Editor> {
    // A timed flight uses the default layout, and leaves the user's files alone.
    let user = UserFolders::standard().filter(|_| flight.is_none());
    let startup = Startup {
        source,
        registry: context.registry.clone(),
        simd: context.simd,
        texture_folders: context.texture_folders.clone(),
        user,
        flight,
    };
    window::run(size, |egui| {
        let editor = Editor::with_extensions(egui, startup, context.extensions.clone());
        if let Some(flush) = editor.recovery_flusher() {
            window::before_shutdown(egui, flush)?;
        }
        Ok(editor)
    })
}

pub fn run(context: &Context, file: Option<PathBuf>) -> Result<bool> {
    let open = |file: PathBuf| {
        let help = (!file.exists()).then(|| "to start a scene, run `softbox` alone and choose File > New scene".into());
        context
            .source(&file)
            .map_err(|problem| softbox_formats::Diagnostic { help: problem.help.clone().or(help), ..problem })
    };
    let source = file.map_or_else(|| Ok(SceneSource::demo("cloister")), open)?;
    show(context, source, None, None).map(|_| true)
}

/// Flies the poses in a window of this size, and reports the frames' times and the size of the view in it.
pub fn time(
    context: &Context,
    source: SceneSource,
    size: UVec2,
    poses: Option<Vec<TimedPose>>,
) -> Result<serde_json::Value> {
    let flight = show(context, source, Some(size), Some(Flight::new(poses)))?.into_flight();
    let report = flight.and_then(|flight| {
        let mut report = frame_times(flight.frames()?);
        report["size"] = flight.viewport_size.to_array().into();
        Some(report)
    });
    report.context("the window was closed before the flight ended")
}
