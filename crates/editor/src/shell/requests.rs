//! Runs actions, and does what tools, panels and actions have asked for.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use softbox_assets::{AssetRef, UserFolders};

use super::Editor;
use crate::{
    action::{Action, ActionFlag},
    background::Done,
    context::{ActionSpec, Deferred, Request},
    dialogs::{
        Dialog,
        keys::KeyWindow,
        prompts::{Interrupted, Prompt},
        repeat::Repeat,
    },
    dock::default_layout,
    settings::Settings,
    shortcut::Shortcut,
    view::Activity,
};

impl Editor {
    pub(super) fn run(&mut self, action: Action) {
        let Some(spec) = self.extensions.action(action).cloned() else {
            return self.report(Err(anyhow::anyhow!("there is no action `{}`", action.key())));
        };
        let (mut context, toolbox) = self.split();
        if !toolbox.tool().intercept(&mut context, action) && self.prepare_for(&spec) {
            let mut context = self.context();
            let outcome = (spec.run)(&mut context);
            context.report(outcome);
        }
        self.serve_requests();
    }

    /// Does what an action's flags ask for. Returns whether it can run.
    fn prepare_for(&mut self, spec: &ActionSpec) -> bool {
        let was_working = self.toolbox.activity() != Activity::Idle;
        if !spec.has(ActionFlag::KeepsToolWork) {
            self.cancel_tool_work();
        }
        if (was_working && spec.has(ActionFlag::OnlyCancelsToolWork)) || !self.is_available(spec.action()) {
            return false;
        }
        self.outbox.notice = None;
        softbox_window::announce(&self.egui, spec.label());
        self.session.end_gesture();
        if spec.has(ActionFlag::StopsPlay) {
            self.stop_playing();
        }
        // A save would leave them out, and another round of play would take their place.
        if spec.has(ActionFlag::SettlesPlayEdits) && self.playing.is_none() && self.has_play_edits() {
            self.prompt(Prompt::PlayEdits(Interrupted::Action(spec.action())));
            return false;
        }
        true
    }

    pub(super) fn serve_requests(&mut self) {
        while !self.outbox.requests.is_empty() {
            for request in std::mem::take(&mut self.outbox.requests) {
                let outcome = self.serve(request);
                self.report(outcome);
            }
            self.egui.request_repaint();
        }
    }

    fn serve(&mut self, request: Request) -> Result<()> {
        match request {
            Request::TakeTool(tool) => {
                ensure!(self.toolbox.has_tool(tool), "there is no tool `{}`", tool.map_or("", Action::key));
                self.set_mode(tool);
            }
            Request::Visit(owner, visit) => {
                let (mut context, toolbox) = self.split();
                visit(toolbox.find(owner).context("no tool or panel of that type has been added")?, &mut context)?;
            }
            Request::ShowPane(pane) => {
                self.fills_window = false;
                self.show_pane(pane);
            }
            Request::ResetLayout => self.workspace.layout = default_layout(&self.extensions.panes()),
            Request::Leave(to) => self.leave(to),
            Request::Save => self.save(false, None),
            Request::AskForFile(purpose) => self.ask_for_file(purpose),
            Request::ConfirmShear(why, how) => self.prompt(Prompt::Shear(why, how)),
            Request::Rebind(action, shortcut) => self.rebind(action, shortcut)?,
            Request::OpenPalette => self.open_dialog(Dialog::Palette(Default::default())),
            Request::OpenKeys => {
                self.open_dialog(Dialog::Keys(KeyWindow::new(&self.extensions.bindings(), self.user.as_ref())))
            }
            Request::OpenRepeat => {
                let repeat = Repeat::new(&self.context());
                self.open_dialog(Dialog::Repeat(repeat));
            }
            Request::OpenScreenshot => self.open_dialog(Dialog::ScreenshotOptions),
            Request::StartPlay(start) => self.start_playing(start),
            Request::StopPlay => self.stop_playing(),
            Request::ToggleFilledWindow => self.fills_window ^= true,
            Request::AfterLoading(asset, then) => self.load_and_then(asset, then),
            Request::SetPaused(is_paused) => self.set_paused(is_paused),
            Request::StepOnce => self.step_once(),
            Request::KeepPlayEdits => _ = self.keep_play_edits(),
            Request::DropPlayEdits => self.drop_play_edits(),
        }
        Ok(())
    }

    fn load_and_then(&mut self, asset: AssetRef, then: Deferred) {
        if !self.session.document.has_loaded(&asset) {
            let folder = self.session.document.source.folder.clone();
            let asset = asset.clone();
            self.background.start(move |loader| Done::Assets(folder.clone(), vec![loader.load(&folder, asset)]));
        }
        self.waiting_for_assets.push((asset, then));
    }

    /// Runs what has waited for its asset, in order, unless that would break into other work.
    pub(super) fn run_deferred(&mut self) {
        while let Some((asset, _)) = self.waiting_for_assets.first()
            && (self.session.document.has_loaded(asset) || !self.background.is_busy())
            && self.toolbox.activity() == Activity::Idle
            && self.dialog.is_none()
        {
            let (_, then) = self.waiting_for_assets.remove(0);
            self.cancel_tool_work();
            let outcome = then(&mut self.context());
            self.report(outcome);
            self.serve_requests();
        }
    }

    fn rebind(&mut self, action: Action, shortcut: Option<Shortcut>) -> Result<()> {
        let Some(file) = self.user.as_ref().map(UserFolders::settings) else {
            self.notify("There is no folder to keep settings in");
            return Ok(());
        };
        let outcome = self.settings.rebind(&file, action, shortcut);
        self.read_settings(&file);
        outcome
    }

    pub(super) fn read_settings(&mut self, file: &Path) {
        (self.settings, self.settings_problems) = Settings::load_for(file, &self.extensions);
    }
}
