//! The context, and the actions that it can run. Each needs the other's type.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use anyhow::Result;
use softbox_assets::AssetRef;
use softbox_document::Session;
use softbox_formats::Diagnostic;
use softbox_play::Start;
use softbox_render::SimdLevel;

use super::{Notice, Regrouping, Shared, Status};
use crate::{
    action::{Action, ActionFlag, MenuPlace},
    background::Background,
    dock::Pane,
    files::{Leaving, Purpose},
    settings::Settings,
    shortcut::Shortcut,
    view::{Activity, ViewPane, Views},
    workspace::Workspace,
};

/// What a tool, a panel or an action may see and change: the scene, the views and the grid.
///
/// Whatever else it wants, such as another tool in hand or a panel in front, it asks for, and the editor does that as soon
/// as the caller has returned.
pub struct Context<'a> {
    /// The scene, its selection and its history. In play, it is the copy that is being played.
    pub session: &'a mut Session,
    /// The user's settings.
    pub settings: &'a Settings,
    /// For input that is not a pointer event, and for repainting.
    pub egui: &'a egui::Context,
    pub(crate) views: &'a mut Views,
    pub(crate) workspace: &'a mut Workspace,
    pub(crate) shared: &'a mut Shared,
    pub(crate) background: &'a Background,
    pub(crate) simd: SimdLevel,
    pub(crate) status: Status,
    /// Those of the scene's file on disk, and those of the settings file.
    pub(crate) file_problems: [&'a [Diagnostic]; 2],
    pub(crate) specs: &'a [ActionSpec],
    pub(crate) outbox: &'a mut Outbox,
}

/// What has been said to the shell.
#[derive(Default)]
pub(crate) struct Outbox {
    pub notice: Option<Notice>,
    /// They run once every panel has taken its own input.
    pub actions: Vec<Action>,
    pub requests: Vec<Request>,
}

type Visit = Box<dyn FnOnce(&mut dyn Any, &mut Context) -> Result<()>>;

pub(crate) type Deferred = Box<dyn FnOnce(&mut Context) -> Result<()>>;

/// What only the shell can do.
pub(crate) enum Request {
    TakeTool(Option<Action>),
    /// Runs a function on the tool or panel of this type.
    Visit(TypeId, Visit),
    ShowPane(Pane),
    ResetLayout,
    Leave(Leaving),
    Save,
    AskForFile(Purpose),
    /// With why it would change a shape.
    ConfirmShear(String, Regrouping),
    Rebind(Action, Option<Shortcut>),
    OpenPalette,
    OpenKeys,
    OpenRepeat,
    OpenScreenshot,
    StartPlay(Start),
    StopPlay,
    ToggleFilledWindow,
    /// Loads an asset in the background, and then runs a function.
    AfterLoading(AssetRef, Deferred),
    SetPaused(bool),
    StepOnce,
    KeepPlayEdits,
    DropPlayEdits,
}

impl<'a> Context<'a> {
    /// The view that the pointer was last in.
    pub fn active_pane(&self) -> &ViewPane {
        self.views.active()
    }

    /// The view that an [`Overlay`](crate::Overlay) is for.
    pub fn pane(&self, index: usize) -> &ViewPane {
        &self.views.panes[index]
    }

    /// The grid's spacing, in metres.
    pub fn grid_cell(&self) -> f64 {
        self.workspace.tools.cell
    }

    /// The grid's height, in metres.
    pub fn grid_height(&self) -> f64 {
        self.views.grid_height
    }

    /// Shows a message in the status line until the next edit or action.
    pub fn notify(&mut self, text: impl Into<String>) {
        self.outbox.notice =
            Some(Notice { text: text.into(), is_error: false, revision: self.session.document.revision() });
    }

    /// Shows why an edit was refused, if it was.
    pub fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            let revision = self.session.document.revision();
            self.outbox.notice = Some(Notice { text: format!("{error:#}"), is_error: true, revision });
        }
    }

    /// Runs an action at the end of the frame, as its menu item would.
    pub fn run(&mut self, action: Action) {
        self.outbox.actions.push(action);
    }

    /// Whether an action has anything to work on.
    pub fn is_available(&self, action: Action) -> bool {
        self.spec(action).is_some_and(|spec| (spec.is_enabled)(self))
    }

    /// Whether an action's menu item shows as on.
    pub fn is_on(&self, action: Action) -> bool {
        self.spec(action).and_then(|spec| spec.is_checked.as_ref()).is_some_and(|test| test(self))
    }

    /// Whether anything is selected.
    pub fn has_selection(&self) -> bool {
        !self.session.selection().is_empty()
    }

    /// The action that took up the tool in hand. None for the default tool, which selects and moves.
    pub fn tool_in_hand(&self) -> Option<Action> {
        self.status.tool
    }

    /// Takes up the tool that was added with this action, or with None the default tool.
    pub fn take_tool(&mut self, tool: Option<Action>) {
        self.status.tool = tool;
        self.ask(Request::TakeTool(tool));
    }

    /// Takes up a tool, or puts it down if it is in hand.
    pub fn toggle_tool(&mut self, tool: Action) {
        self.take_tool(if self.status.tool == Some(tool) { None } else { Some(tool) });
    }

    /// Brings the panel of this name to the front.
    pub fn show_panel(&mut self, name: &'static str) {
        self.ask(Request::ShowPane(Pane::named(name)));
    }

    /// Has a function run on the tool or panel of type `T`. This is how their own actions reach their state.
    pub fn visit<T: Any>(&mut self, visit: impl FnOnce(&mut T, &mut Context) -> Result<()> + 'static) {
        let visit: Visit =
            Box::new(|owner, context| visit(owner.downcast_mut().expect("it was found by its type"), context));
        self.ask(Request::Visit(TypeId::of::<T>(), visit));
    }

    pub(crate) fn ask(&mut self, request: Request) {
        self.outbox.requests.push(request);
    }

    pub(crate) fn ask_for_file(&mut self, purpose: Purpose) {
        self.ask(Request::AskForFile(purpose));
    }

    pub(crate) fn spec(&self, action: Action) -> Option<&'a ActionSpec> {
        self.specs.iter().find(|spec| spec.action == action)
    }

    pub(crate) fn is_dragging(&self) -> bool {
        self.status.activity == Activity::Dragging
    }
}

type Test = Arc<dyn Fn(&Context) -> bool + Send + Sync>;
type Run = Arc<dyn Fn(&mut Context) -> Result<()> + Send + Sync>;

/// An action: a menu item, an entry of the palette, a key, and the function that they all run.
///
/// ```
/// use softbox_editor::{ActionSpec, MenuPlace};
///
/// let spec = ActionSpec::new("flip", "Flip", |context| context.session.mirror(0))
///     .in_menu(MenuPlace::last_in("Transform"))
///     .enabled_when(|context| context.has_selection());
/// assert_eq!(spec.action().key(), "flip");
/// ```
#[derive(Clone)]
pub struct ActionSpec {
    action: Action,
    label: &'static str,
    menu: MenuPlace,
    flags: Vec<ActionFlag>,
    pub(crate) shortcut: Option<Shortcut>,
    pub(crate) toolbar_text: Option<&'static str>,
    pub(crate) icon: Option<&'static str>,
    pub(crate) help: Option<&'static str>,
    is_enabled: Test,
    pub(crate) is_checked: Option<Test>,
    pub(crate) run: Run,
}

impl ActionSpec {
    /// `key` is what the settings file calls it. An error from `run` is shown in the status line.
    pub fn new(
        key: &'static str,
        label: &'static str,
        run: impl Fn(&mut Context) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            action: Action::named(key),
            label,
            menu: MenuPlace::last_in("Tools"),
            flags: Vec::new(),
            shortcut: None,
            toolbar_text: None,
            icon: None,
            help: None,
            is_enabled: Arc::new(|_| true),
            is_checked: None,
            run: Arc::new(run),
        }
    }

    /// An action that cannot be refused.
    pub fn infallible(
        key: &'static str,
        label: &'static str,
        run: impl Fn(&mut Context) + Send + Sync + 'static,
    ) -> Self {
        Self::new(key, label, move |context| {
            run(context);
            Ok(())
        })
    }

    /// An action that takes up the tool that it is added with, or puts it down.
    pub fn for_tool(key: &'static str, label: &'static str) -> Self {
        Self::infallible(key, label, move |context| context.toggle_tool(Action::named(key)))
    }

    /// Places its menu item. Without this, it is in a menu called Tools.
    pub fn in_menu(self, menu: MenuPlace) -> Self {
        Self { menu, ..self }
    }

    /// Gives it a button in the toolbar's row of tools, which follows the order and the groups of the menus.
    pub fn in_toolbar(self, text: &'static str) -> Self {
        Self { toolbar_text: Some(text), ..self }
    }

    /// Gives its button and its menu item an icon, which is a glyph of `egui_phosphor::regular`.
    pub fn with_icon(self, icon: &'static str) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// Gives it a tooltip, which says what it does. Each further line is a modifier, as in `Shift: adds to the selection`.
    pub fn with_help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }

    /// Gives it a key by default, and takes that key from any action that `settings.toml` gives it to by default.
    pub fn with_shortcut(self, shortcut: Shortcut) -> Self {
        Self { shortcut: Some(shortcut), ..self }
    }

    /// Adds a flag.
    pub fn with(mut self, flag: ActionFlag) -> Self {
        self.flags.push(flag);
        self
    }

    /// It is greyed out, and does not run, unless this holds.
    pub fn enabled_when(self, test: impl Fn(&Context) -> bool + Send + Sync + 'static) -> Self {
        Self { is_enabled: Arc::new(test), ..self }
    }

    /// Its menu item and its button show as on while this holds.
    pub fn checked_when(self, test: impl Fn(&Context) -> bool + Send + Sync + 'static) -> Self {
        Self { is_checked: Some(Arc::new(test)), ..self }
    }

    /// It is enabled only while something is selected.
    pub fn needs_selection(self) -> Self {
        self.enabled_when(|context| context.has_selection())
    }

    /// What names it.
    pub fn action(&self) -> Action {
        self.action
    }

    /// The text of its menu item.
    pub fn label(&self) -> &'static str {
        self.label
    }

    /// The place of its menu item.
    pub fn menu(&self) -> MenuPlace {
        self.menu
    }

    /// Whether it has this flag.
    pub fn has(&self, flag: ActionFlag) -> bool {
        self.flags.contains(&flag)
    }
}
