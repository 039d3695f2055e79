//! The shell round the tools, panels and actions: the frame, the window's layout, the files and the dialogs.

mod answers;
mod bars;
mod dock;
mod exports;
mod file_drops;
mod file_requests;
mod frame;
mod keyboard;
mod map_textures;
mod opening;
mod play;
mod remembering;
mod requests;
mod rescuing;
mod saving;
mod screenshots;
mod texture_folders;
mod toolbar;
mod toolbox;
mod tools;
mod view_area;
mod viewports;

use std::{collections::VecDeque, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use softbox_assets::{AssetRef, Loader, SceneSource, UserFolders};
use softbox_document::{Document, Session};
use softbox_formats::Diagnostic;
use softbox_render::{SimdLevel, View};
use softbox_scene::Registry;

use self::{exports::Exports, rescuing::Rescuing, saving::Files, toolbox::Toolbox};
use crate::{
    action::Action,
    background::Background,
    context::{Context, Deferred, Outbox, Shared, Status},
    dialogs::{Dialog, prompts::Prompt, screenshot::ScreenshotOptions},
    extensions::Extensions,
    flight::Flight,
    settings::Settings,
    theme,
    view::{Activity, Views},
    workspace::Workspace,
};

/// What the editor is started with.
pub struct Startup {
    /// The scene to open.
    pub source: SceneSource,
    /// The components that scenes may have.
    pub registry: Arc<Registry>,
    /// The instructions that the renderer may use.
    pub simd: SimdLevel,
    /// Where to look for the textures of Quake maps.
    pub texture_folders: Vec<PathBuf>,
    /// Without these, nothing is remembered or rescued.
    pub user: Option<UserFolders>,
    /// A path to fly and time, after which the window closes.
    pub flight: Option<Flight>,
}

/// The editor's window. It is an [`Application`](softbox_window::Application), which a window or a test drives.
pub struct Editor {
    pub(crate) egui: egui::Context,
    /// In play, a copy.
    pub(crate) session: Session,
    pub(crate) playing: Option<play::Playing>,
    pub(crate) last_play: play::LastPlay,
    pub(crate) settings: Settings,
    pub(crate) background: Background,
    pub(crate) views: Views,
    pub(crate) simd: SimdLevel,
    user: Option<UserFolders>,
    texture_folders: Vec<PathBuf>,
    settings_problems: Vec<Diagnostic>,
    workspace: Workspace,
    shared: Shared,
    outbox: Outbox,
    extensions: Extensions,
    toolbox: Toolbox,
    exports: Exports,
    files: Files,
    rescuing: Rescuing,
    dialog: Option<Dialog>,
    /// They open in turn, as soon as no other dialog is.
    waiting_prompts: VecDeque<Prompt>,
    screenshot_options: ScreenshotOptions,
    /// Whether a text field had the focus after the last frame's panels.
    was_typing: bool,
    /// Whether the views have the whole window.
    fills_window: bool,
    waiting_for_assets: Vec<(AssetRef, Deferred)>,
    flight: Option<Flight>,
    /// Of the last frame in which a view was drawn.
    frame_time: Duration,
    has_drawn: bool,
}

impl Editor {
    /// An editor with the built-in tools, panels and actions. The scene loads in the background.
    pub fn new(egui: &egui::Context, startup: Startup) -> Self {
        Self::with_extensions(egui, startup, Extensions::default())
    }

    /// An editor with these tools, panels and actions.
    pub fn with_extensions(egui: &egui::Context, startup: Startup, extensions: Extensions) -> Self {
        let Startup { source, registry, simd, texture_folders, user, flight } = startup;
        theme::apply(egui);
        let (settings, settings_problems) = match &user {
            Some(user) => Settings::load_for(&user.settings(), &extensions),
            None => (Settings::parse("", &extensions.bindings()).0, Vec::new()),
        };
        let mut editor = Self {
            egui: egui.clone(),
            session: Session::new(Document::load(SceneSource::empty(), registry.clone(), simd, &Loader::default())),
            playing: None,
            last_play: Default::default(),
            settings,
            background: Background::new(egui, Loader::new(registry)),
            views: Views::default(),
            simd,
            texture_folders,
            settings_problems,
            workspace: Workspace::load(user.as_ref(), &extensions.panes()),
            shared: Shared::default(),
            outbox: Outbox::default(),
            toolbox: Toolbox::new(&extensions),
            extensions,
            exports: Exports::default(),
            files: Files::new(egui),
            rescuing: Rescuing::new(user.as_ref()),
            user,
            dialog: None,
            waiting_prompts: VecDeque::new(),
            screenshot_options: ScreenshotOptions::default(),
            was_typing: false,
            fills_window: false,
            waiting_for_assets: Vec::new(),
            flight,
            frame_time: Duration::ZERO,
            has_drawn: false,
        };
        editor.restore_window();
        let has_own_textures = editor.use_texture_folders_of(&source.folder);
        match source.opened_file() {
            Some(map) if has_own_textures && source.map.is_some() => editor.start_opening_file(map),
            _ => editor.start_opening(move || Ok(source), None),
        }
        editor
    }

    /// The scene that is shown. In play, it is the copy that is being played.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Its tools, panels and actions.
    pub fn extensions(&self) -> &Extensions {
        &self.extensions
    }

    /// Whether a scene, an asset, an export or a screenshot is still on its way.
    pub fn is_loading(&self) -> bool {
        self.background.is_busy() || self.exports.is_busy() || self.is_taking_screenshot()
    }

    /// Whether something is to be placed as soon as its file has loaded.
    pub fn is_placing(&self) -> bool {
        !self.waiting_for_assets.is_empty()
    }

    /// The active view's camera, and where it is in the window.
    pub fn active_view(&self) -> (&View, egui::Rect) {
        (&self.views.active().view, self.views.active().rect)
    }

    /// Where the gizmo stands. None if nothing is selected that can move.
    pub fn pivot(&mut self) -> Option<glam::DVec3> {
        self.context().pivot().map(|pivot| pivot.point)
    }

    /// Selects these entities. The last is the active one.
    pub fn select(&mut self, keys: impl IntoIterator<Item = softbox_document::Key>) {
        self.session.select(keys.into_iter().collect());
    }

    /// Selects an entity, and frames it in the views.
    pub fn focus(&mut self, key: softbox_document::Key) {
        self.select([key]);
        self.context().frame_selection();
    }

    /// Runs an action in the next frame, as its menu item would.
    pub fn request(&mut self, action: Action) {
        if !self.is_in_dialog() && self.toolbox.activity() != Activity::Dragging {
            self.outbox.actions.push(action);
        }
    }

    /// Whether an action has anything to work on.
    pub fn is_available(&mut self, action: Action) -> bool {
        self.context().is_available(action)
    }

    /// Whether an action's menu item shows as on.
    pub fn is_on(&mut self, action: Action) -> bool {
        self.context().is_on(action)
    }

    /// The action that took up the tool in hand. None for the default tool.
    pub fn tool_in_hand(&self) -> Option<Action> {
        self.toolbox.in_hand
    }

    /// Why the last edit or action was refused, while a dialog or the status line says so.
    pub fn refusal(&self) -> Option<&str> {
        if let Some(Prompt::Failure(_, why)) = self.next_prompt() {
            return Some(why);
        }
        self.outbox.notice.as_ref().filter(|notice| notice.is_error).map(|notice| notice.text.as_str())
    }

    /// The flight that it was started with, and the times of its frames.
    pub fn into_flight(self) -> Option<Flight> {
        self.flight
    }

    /// Whether there is anything that closing the editor would lose.
    pub fn has_unsaved_work(&self) -> bool {
        let edited = self.edited();
        edited.has_unsaved_edits() || self.has_play_edits() || edited.history().replaced_edits().next().is_some()
    }

    /// What tools, panels and actions work through.
    pub(crate) fn context(&mut self) -> Context<'_> {
        self.split().0
    }

    /// The context, and those that use it.
    fn split(&mut self) -> (Context<'_>, &mut Toolbox) {
        let status = Status {
            tool: self.toolbox.in_hand,
            activity: self.toolbox.activity(),
            is_in_dialog: self.is_in_dialog(),
            is_in_prefab: self.files.is_in_prefab(),
            is_playing: self.playing.is_some(),
            is_paused: self.playing.is_some() && self.running_session().is_none(),
            has_play_edits: self.has_play_edits(),
            fills_window: self.fills_window,
            has_recording: self.recording().is_some(),
        };
        let context = Context {
            session: &mut self.session,
            settings: &self.settings,
            egui: &self.egui,
            views: &mut self.views,
            workspace: &mut self.workspace,
            shared: &mut self.shared,
            background: &self.background,
            simd: self.simd,
            status,
            file_problems: [&self.files.disk_problems, &self.settings_problems],
            specs: self.extensions.actions(),
            outbox: &mut self.outbox,
        };
        (context, &mut self.toolbox)
    }

    pub(crate) fn notify(&mut self, text: impl Into<String>) {
        self.context().notify(text);
    }

    pub(crate) fn report(&mut self, outcome: Result<()>) {
        self.context().report(outcome);
    }

    /// Whether the keyboard is going into a field.
    fn is_typing(&self) -> bool {
        let has_field = self.egui.text_edit_focused() || self.was_typing;
        has_field && self.egui.input(|input| input.focused)
    }

    /// Whether a dialog has the user's attention, or is about to.
    pub(crate) fn is_in_dialog(&self) -> bool {
        self.dialog.is_some()
            || !self.waiting_prompts.is_empty()
            || self.exports.holds_input()
            || self.background.is_opening()
    }
}
