//! Times every action of the editor, on a copy of the scene in a temporary folder.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result, ensure};
use egui::{Event, Key, Modifiers, vec2};
use glam::UVec2;
use serde::Serialize;
use softbox_assets::{Folder, SceneSource};
use softbox_editor::{Action, ActionSpec, Extensions};
use softbox_scene::Solid;

use super::{Context, bench::milliseconds, headless_editor::HeadlessEditor, report};

pub fn parse_action(name: &str) -> Result<Action> {
    let extensions = Extensions::default();
    let mut all = extensions.actions().iter().map(ActionSpec::action);
    all.find(|action| action.key().eq_ignore_ascii_case(name)).context("no action has that name in the settings file")
}

#[derive(Serialize)]
struct Timing {
    action: &'static str,
    selected: usize,
    /// How long the window would have stood still.
    longest_frame_ms: f64,
    /// With what went on in the background.
    total_ms: f64,
    /// The longest frame of taking it back.
    undo_ms: Option<f64>,
    refusal: Option<String>,
}

struct Trials<'a> {
    headless: HeadlessEditor,
    folder: &'a Path,
    scene: PathBuf,
    /// The demo's, to place.
    assets: PathBuf,
    files_named: u32,
}

/// What must come first for an action to have something to do.
fn lead_in(action: Action) -> &'static [Action] {
    match action {
        Action::Undo => &[Action::NudgeUp],
        Action::Redo => &[Action::NudgeUp, Action::Undo],
        Action::Paste => &[Action::Copy],
        Action::ShowAll => &[Action::Hide],
        Action::Pause | Action::Step | Action::SaveInput | Action::ShowColliders => &[Action::Play],
        Action::KeepChanges => &[Action::Play, Action::NudgeUp],
        Action::DropChanges => &[Action::Play, Action::NudgeUp, Action::Play],
        Action::TurnStamp => &[Action::Stamp],
        Action::FitTexture | Action::ResetTexture => &[Action::Align],
        Action::BackToScene => &[Action::OpenPrefab],
        _ => &[],
    }
}

impl Trials<'_> {
    fn file_for(&mut self, action: Action) -> PathBuf {
        self.files_named += 1;
        let new = |extension: &str| self.folder.join(format!("{}.{extension}", self.files_named));
        match action {
            Action::Open | Action::SaveAs => self.scene.clone(),
            Action::AddModel => self.assets.join("models/crate.glb"),
            Action::AddPicture | Action::AddSprite => self.assets.join("textures/banner.png"),
            Action::Export | Action::ExportSelection | Action::ExportGodot => new("glb"),
            Action::Screenshot => new("png"),
            _ => new("toml"),
        }
    }

    /// Goes through with an action as a user would. Returns its longest frame.
    fn perform(&mut self, action: Action) -> Duration {
        let (file, stage) = (self.file_for(action), &mut self.headless);
        stage.editor.request(action);
        let mut frames = vec![stage.frame(Vec::new())];
        match action {
            Action::Paste => frames.push(stage.frame(vec![Event::Paste(stage.clipboard.clone())])),
            Action::Find | Action::Rename | Action::Palette => {
                frames.extend([stage.settle(), stage.frame(vec![Event::Text("1".into())])]);
                frames.push(
                    stage.press(Modifiers::NONE, if action == Action::Rename { Key::Enter } else { Key::Escape }),
                );
            }
            Action::Screenshot | Action::Repeat => {
                frames.extend([stage.settle(), stage.press(Modifiers::NONE, Key::Enter)])
            }
            // A drag from the middle of the view, where the gizmo is or a box of the selection begins, and then a click.
            _ if (stage.editor.extensions().is_tool(action) && action != Action::Figure)
                || matches!(action, Action::MoveTool | Action::RotateTool | Action::ScaleTool | Action::SelectNone) =>
            {
                let middle = stage.editor.active_view().1.center();
                let [from, to] = [0.0, 1.0].map(|step| middle + vec2(60.0, 30.0) * step);
                frames.extend([stage.frame(vec![Event::PointerMoved(from)]), stage.button(from, true)]);
                frames.extend([stage.frame(vec![Event::PointerMoved(to)]), stage.button(to, false)]);
                frames.extend([true, false].map(|pressed| stage.button(to - vec2(0.0, 40.0), pressed)));
            }
            _ => {}
        }
        let started = Instant::now();
        stage.editor.choose_file(file);
        frames.push(started.elapsed() + stage.frame(Vec::new()));
        frames.into_iter().fold(stage.settle(), Duration::max)
    }

    /// Selects a prefab or a solid, whichever suits the action, with or without all the rest. Returns how many.
    fn select_for(&mut self, action: Action, takes_all: bool) -> usize {
        let document = &self.headless.editor.session().document;
        let keys = || document.entities().map(|(key, _)| key);
        let suits = |&key: &_| match action {
            Action::OpenPrefab | Action::BackToScene | Action::Unpack => document.is_prefab_instance(key),
            _ => document.get::<Solid>(key).is_some_and(|solid| !solid.cut),
        };
        let active = keys().rfind(suits).or(keys().next_back());
        let chosen: Vec<_> = keys().filter(|&key| takes_all && Some(key) != active).chain(active).collect();
        self.headless.editor.select(chosen.iter().copied());
        self.perform(Action::Frame);
        chosen.len()
    }

    fn time(&mut self, action: Action, takes_all: bool) -> Timing {
        let selected = self.select_for(action, takes_all);
        let was_on = self.headless.editor.is_on(action);
        lead_in(action).iter().for_each(|&before| _ = self.perform(before));
        let (is_available, started) = (self.headless.editor.is_available(action), Instant::now());
        let (longest_frame_ms, total_ms) = (milliseconds(self.perform(action)), milliseconds(started.elapsed()));
        let refusal = self.headless.editor.refusal().or((!is_available).then_some("it has nothing to work on"));
        let refusal = refusal.map(String::from);
        Timing {
            action: action.key(),
            selected,
            longest_frame_ms,
            total_ms,
            refusal,
            undo_ms: self.put_back(action, was_on).map(milliseconds),
        }
    }

    /// Returns the longest frame of stopping play and undoing, if there was any need to.
    fn put_back(&mut self, action: Action, was_on: bool) -> Option<Duration> {
        let mut frames = Vec::new();
        self.headless.press(Modifiers::NONE, Key::Escape);
        frames.extend(self.headless.editor.is_on(Action::Play).then(|| self.perform(Action::Play)));
        while self.headless.editor.session().has_unsaved_edits()
            && self.headless.editor.is_available(Action::Undo)
            && frames.len() < 9
        {
            frames.push(self.perform(Action::Undo));
        }
        if self.headless.editor.is_on(action) != was_on && action != Action::HideInScene {
            self.perform(if matches!(action, Action::RotateTool | Action::ScaleTool) {
                Action::MoveTool
            } else {
                action
            });
        }
        if self.headless.editor.session().document.source.file.as_ref() != Some(&self.scene) {
            self.perform(Action::Open);
        }
        [Action::ShowAll, Action::Perspective, Action::ResetLayout]
            .into_iter()
            .for_each(|reset| _ = self.perform(reset));
        frames.into_iter().max()
    }
}

/// With no `actions`, all of them.
pub fn run(context: &Context, source: SceneSource, size: UVec2, mut actions: Vec<Action>, json: bool) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let scene = folder.path().join("scene.toml");
    let assets = Folder::write_demo_beside(&folder.path().join("demo"))?.on_disk();
    let headless = HeadlessEditor::new(context, source, size);
    let mut trials = Trials { headless, folder: folder.path(), scene, assets, files_named: 0 };
    trials.perform(Action::SaveAs);
    ensure!(trials.scene.exists(), "the scene could not be copied to {}", trials.scene.display());
    if actions.is_empty() {
        actions.extend(context.extensions.actions().iter().map(ActionSpec::action));
    }
    let progress = report::progress("Timing");
    progress.set_length(actions.len() as u64);
    let each =
        progress.wrap_iter(actions.into_iter()).flat_map(|action| [false, true].map(|all| trials.time(action, all)));
    let mut timings: Vec<_> = each.collect();
    timings.sort_by(|a, b| b.longest_frame_ms.total_cmp(&a.longest_frame_ms));
    report::output(if json { serde_json::json!({ "actions": timings }).to_string() } else { as_text(&timings) })
}

fn as_text(timings: &[Timing]) -> String {
    let row = |Timing { action, selected, longest_frame_ms, total_ms, undo_ms, refusal }: &Timing| {
        let (undo, refusal) =
            (undo_ms.map(|time| format!("{time:.0}")).unwrap_or_default(), refusal.as_deref().unwrap_or_default());
        format!("\n{action:<18}{selected:>9}{longest_frame_ms:>15.0}{total_ms:>8.0}{undo:>8}  {refusal}")
            .trim_end()
            .to_owned()
    };
    let header = format!("{:<18}{:>9}{:>15}{:>8}{:>8}", "milliseconds", "selected", "longest frame", "total", "undo");
    header + &timings.iter().map(row).collect::<String>()
}
