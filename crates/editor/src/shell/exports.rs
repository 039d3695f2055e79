//! Runs exports in the background, one at a time, and keeps the editor open until they are written.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{Result, ensure};
use softbox_assets::is_scene;
use softbox_document::{ExportOptions, ExportReport};

use super::Editor;
use crate::{
    background::Done,
    dialogs::{prompts::Prompt, wait::show_wait},
    files::{ExportKind, FileRequest, Leaving, Purpose},
};

/// The thread that writes an export counts its steps here.
#[derive(Default)]
struct Progress {
    done: AtomicUsize,
    steps: AtomicUsize,
}

#[derive(Default)]
pub struct Exports {
    /// These wait for assets that are still loading, or for the export before them.
    waiting: VecDeque<FileRequest>,
    running: Option<Arc<Progress>>,
    /// Quitting waits for these too.
    pub screenshots_being_written: usize,
    /// The user has asked to quit, and has been asked about any unsaved work.
    pub quits_after: bool,
    /// What was last said of an export. Exporting again does not stop to say the same.
    last_notes: Vec<String>,
}

impl Exports {
    pub fn enqueue(&mut self, request: FileRequest) {
        self.waiting.push_back(request);
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some() || self.screenshots_being_written > 0 || !self.waiting.is_empty()
    }

    /// An edit now would get into an export that was asked for before it, or be lost as the editor quits.
    pub fn holds_input(&self) -> bool {
        self.quits_after || !self.waiting.is_empty()
    }

    pub fn percent_done(&self) -> Option<usize> {
        let Progress { done, steps } = self.running.as_deref()?;
        Some(100 * done.load(Ordering::Relaxed) / steps.load(Ordering::Relaxed).max(1))
    }
}

impl Editor {
    pub(super) fn run_exports(&mut self) {
        if !self.background.is_busy()
            && let Some(request) = self.exports.waiting.pop_front()
            && let Err(error) = self.start_export(request.clone())
        {
            self.finish_export(request, Err(error));
        }
        if self.exports.quits_after && !self.exports.is_busy() {
            self.exports.quits_after = false;
            self.leave_now(Leaving::Quit);
        }
        if self.exports.holds_input() {
            self.show_export_wait();
        }
    }

    fn show_export_wait(&mut self) {
        let text = if self.exports.quits_after {
            "softbox quits as soon as the export is written…"
        } else {
            "The export starts as soon as the scene's files are read…"
        };
        if show_wait(&self.egui, "exporting", text, None) && !std::mem::take(&mut self.exports.quits_after) {
            self.exports.waiting.clear();
        }
    }

    fn start_export(&mut self, request: FileRequest) -> Result<()> {
        let Purpose::Export(kind) = request.purpose else { return Ok(()) };
        let is_selection = kind == ExportKind::Selection;
        ensure!(!is_selection || !is_scene(&request.file), "for a scene file of the selection, make a prefab");
        ensure!(kind != ExportKind::Collected || is_scene(&request.file), "the name must end in .toml");
        ensure!(!self.session.document.shows_a_missing_model(), "the model could not be read");
        // Copying the scene is quicker than going through it, and nothing in the copy is hidden in a view.
        let copy = self.session.copy_for_play();
        let progress = self.exports.running.insert(Arc::default()).clone();
        self.background.start(move |loader| {
            let only = is_selection.then(|| copy.with_descendants());
            let options = ExportOptions {
                only: only.as_deref(),
                for_godot: kind == ExportKind::ForGodot,
                collects: kind == ExportKind::Collected,
                consent: request.consent,
            };
            let export = copy.document.export(&request.file, options);
            drop(copy);
            let report = export.and_then(|export| {
                progress.steps.store(export.steps(), Ordering::Relaxed);
                export.write(loader, &|step| progress.done.store(step, Ordering::Relaxed))
            });
            Done::Export(request, report)
        });
        Ok(())
    }

    pub(super) fn finish_export(&mut self, request: FileRequest, outcome: Result<ExportReport>) {
        self.exports.running = None;
        self.shared.forget_listing();
        let file = request.file.display();
        match outcome {
            Err(error) => {
                self.exports.quits_after = false;
                self.ask_or_explain("Nothing was exported", &error, request);
            }
            Ok(report) if report.is_incomplete => {
                self.exports.quits_after = false;
                let text = format!("{file} was written, but lacks what the Problems panel names.");
                self.prompt(Prompt::Failure("The export is incomplete", text));
            }
            Ok(report) => {
                self.notify(format!("Wrote {file}"));
                if !report.notes.is_empty() && report.notes != self.exports.last_notes {
                    self.prompt(Prompt::Notes(format!("Wrote {file}\n\n{}", report.notes.join("\n"))));
                }
                self.exports.last_notes = report.notes;
            }
        }
    }
}
