//! The editor's interface. Panels, gizmos and keys turn input into edits, and never write to components.

mod action;
mod background;
mod commands;
mod dock;
mod exports;
mod file_dialog;
mod file_drops;
mod files;
mod flight;
mod key_window;
mod keyboard;
mod menus;
mod palette;
mod panels;
mod playing;
mod prompt_guard;
mod prompts;
mod repeating;
mod rescuing;
mod screenshot;
mod settings;
mod shortcut;
mod texture_folders;
mod theme;
mod view;
mod workspace;

use std::{sync::Arc, time::Duration};

pub use action::Action;
use anyhow::Result;
pub use flight::Flight;
pub use playing::PlayWindow;
pub use settings::Settings;
pub use shortcut::Shortcut;
use softbox_assets::{Loader, SceneSource, UserFolders};
use softbox_document::{Document, Session};
use softbox_formats::Diagnostic;
use softbox_render::{Picture, SimdLevel, View};
use softbox_scene::{self as scene, Registry};
use softbox_window::Application;

use self::{background::Background, files::Files, panels::Panels, prompts::Prompt, view::Views, workspace::Workspace};

/// What the editor is started with.
pub struct Startup {
    pub source: SceneSource,
    pub registry: Arc<Registry>,
    pub simd: SimdLevel,
    /// Where to look for the textures of Quake maps.
    pub texture_folders: Vec<std::path::PathBuf>,
    /// Without these, nothing is remembered or rescued.
    pub user: Option<UserFolders>,
    /// A path to fly and time, after which the window closes.
    pub flight: Option<Flight>,
}

/// A message in the status line, which stays until the next edit or action.
struct Notice {
    text: String,
    is_error: bool,
    revision: u64,
}

pub struct Editor {
    egui: egui::Context,
    /// In play, a copy.
    session: Session,
    playing: Option<playing::Playing>,
    last_play: playing::LastPlay,
    simd: SimdLevel,
    user: Option<UserFolders>,
    texture_folders: Vec<std::path::PathBuf>,
    settings: Settings,
    settings_problems: Vec<Diagnostic>,
    workspace: Workspace,
    background: Background,
    exports: exports::Exports,
    files: Files,
    file_dialog: Option<(egui_file_dialog::FileDialog, file_dialog::Purpose)>,
    rescuing: rescuing::Rescuing,
    views: Views,
    panels: Panels,
    prompt: Option<Prompt>,
    prompt_guard: Option<prompt_guard::PromptGuard>,
    palette: Option<palette::Palette>,
    key_window: Option<key_window::KeyWindow>,
    repeat: Option<repeating::Repeat>,
    screenshot: screenshot::Screenshot,
    notice: Option<Notice>,
    /// Asked for in this frame. They run once every panel has taken its own input.
    actions: Vec<Action>,
    flight: Option<Flight>,
    /// Of the last frame in which a view was drawn.
    frame_time: Duration,
    has_drawn: bool,
}

impl Editor {
    /// The scene loads in the background.
    pub fn new(
        egui: &egui::Context,
        Startup { source, registry, simd, texture_folders, user, flight }: Startup,
    ) -> Self {
        theme::apply(egui);
        let (settings, settings_problems) =
            user.as_ref().map(|user| Settings::load(&user.settings())).unwrap_or_default();
        let mut editor = Self {
            egui: egui.clone(),
            session: Session::new(Document::load(SceneSource::empty(), registry.clone(), simd, &Loader::default())),
            simd,
            texture_folders,
            settings,
            settings_problems,
            workspace: Workspace::load(user.as_ref()),
            background: Background::new(egui, Loader::new(registry)),
            exports: Default::default(),
            files: Files::new(egui),
            file_dialog: None,
            rescuing: rescuing::Rescuing::new(user.as_ref()),
            views: Views::default(),
            panels: Panels::default(),
            user,
            playing: None,
            last_play: Default::default(),
            prompt: None,
            prompt_guard: None,
            palette: None,
            key_window: None,
            repeat: None,
            screenshot: Default::default(),
            notice: None,
            actions: Vec::new(),
            flight,
            frame_time: Duration::ZERO,
            has_drawn: false,
        };
        let has_own_textures = editor.use_texture_folders_of(&source.folder);
        match source.opened_file() {
            Some(map) if has_own_textures && source.map_lines.is_some() => editor.start_opening_file(map),
            _ => editor.start_opening(move || Ok(source), None),
        }
        editor
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Whether a scene or an asset is still on its way.
    pub fn is_loading(&self) -> bool {
        self.background.is_busy() || self.exports.is_busy()
    }

    /// The active view's camera, and where it is in the window.
    pub fn active_view(&self) -> (&View, egui::Rect) {
        (&self.views.active().view, self.views.active().rect)
    }

    pub fn select(&mut self, keys: impl IntoIterator<Item = softbox_document::Key>) {
        self.session.select(keys.into_iter().collect());
    }

    /// Selects an entity, and frames it in the views.
    pub fn focus(&mut self, key: softbox_document::Key) {
        self.select([key]);
        self.frame(true);
    }

    /// Runs an action in the next frame, as its menu item would.
    pub fn request(&mut self, action: Action) {
        if !self.is_in_dialog() && !self.views.is_dragging() {
            self.actions.push(action);
        }
    }

    /// Why the last edit or action was refused, while a dialog or the status line says so.
    pub fn refusal(&self) -> Option<&str> {
        if let Some(Prompt::Failure(_, why)) = &self.prompt {
            return Some(why);
        }
        self.notice.as_ref().filter(|notice| notice.is_error).map(|notice| notice.text.as_str())
    }

    pub fn into_flight(self) -> Option<Flight> {
        self.flight
    }

    fn notify(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_error: false, revision: self.session.document.revision() });
    }

    /// Shows why an edit was refused.
    fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.notice =
                Some(Notice { text: format!("{error:#}"), is_error: true, revision: self.session.document.revision() });
        }
    }

    /// Whether there is anything that closing the editor would lose.
    pub fn has_unsaved_work(&self) -> bool {
        let edited = self.edited();
        edited.has_unsaved_edits() || self.has_play_edits() || edited.history().replaced_edits().next().is_some()
    }

    /// Whether the keyboard is going into a field.
    fn is_typing(&self) -> bool {
        let has_field = self.egui.text_edit_focused() || self.panels.was_typing;
        has_field && self.egui.input(|input| input.focused)
    }

    /// Whether a dialog has the user's attention.
    fn is_in_dialog(&self) -> bool {
        self.prompt.is_some()
            || self.palette.is_some()
            || self.key_window.is_some()
            || self.repeat.is_some()
            || self.screenshot.is_open
            || self.file_dialog.is_some()
            || self.exports.holds_input()
            || self.background.is_opening()
    }
}

impl Application for Editor {
    fn update(&mut self, ui: &mut egui::Ui) {
        let before = (self.session.document.revision(), self.session.selection().clone());
        self.take_background_results();
        self.follow_files();
        self.take_shortcuts();
        let dropped = self.dropped_files();
        if !dropped.is_empty() {
            // Losing the focus commits what was typed, before a drop changes the selection or the scene.
            self.egui.memory_mut(|memory| memory.stop_text_input());
        }
        self.keep_rescue_copies();
        self.step_flight();
        self.run_game();
        if ui.input(|input| input.pointer.any_pressed()) {
            self.session.end_gesture();
        }

        self.menu_bar(ui);
        self.status_line(ui);
        self.dock(ui);
        self.keep_rescue_copies();
        self.take_files(dropped);
        self.dialogs();
        self.command_palette();
        self.keys_window();
        self.repeat_window();
        self.screenshot_window();

        let has_acted = !self.actions.is_empty();
        self.keep_rescue_copies();
        for action in std::mem::take(&mut self.actions) {
            self.run(action);
            self.keep_rescue_copies();
        }
        self.load_new_assets();
        self.run_exports();
        self.keep_rescue_copies();
        self.update_title();
        self.remember_workspace();
        self.notice.take_if(|notice| notice.revision != self.session.document.revision());
        // Panels that were laid out before the change show it in the next frame.
        if has_acted
            || before.0 != self.session.document.revision()
            || !Arc::ptr_eq(&before.1, self.session.selection())
        {
            ui.ctx().request_repaint();
        }
    }

    fn draw(&mut self) {
        self.prepare_viewports();
        scene::run_frame(&mut self.session.document.world);
        self.has_drawn = self.follow_pace();
    }

    fn picture(&self, index: u64) -> Option<(&Picture, u64)> {
        let viewport = self.views.viewport(index as usize, &self.session.document.world)?;
        Some((viewport.picture(), viewport.serial()))
    }

    fn holds_pointer(&self) -> bool {
        self.views.is_looking() || self.is_in_game()
    }

    fn is_timing(&self) -> bool {
        self.flight.is_some()
    }

    fn presented(&mut self, took: Duration) {
        if self.has_drawn {
            self.frame_time = took;
            self.record_frame(took);
            self.egui.request_repaint_after(Duration::from_millis(100)); // for the status line
        }
        self.flight.iter_mut().for_each(|flight| flight.record(took));
    }
}
