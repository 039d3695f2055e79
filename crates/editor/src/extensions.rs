//! The door through which tools, panels and actions enter the editor.

use crate::{
    action::Action,
    context::ActionSpec,
    dock::{DockArea, Pane},
    panel::{Panel, PanelSpec},
    settings::Binding,
    tool::Tool,
};

#[derive(Clone)]
pub(crate) struct ToolEntry {
    /// The action that takes it up. None for the tool that is in hand when no other is.
    pub action: Option<Action>,
    pub make: fn() -> Box<dyn Tool>,
}

#[derive(Clone)]
pub(crate) struct PanelEntry {
    pub pane: Pane,
    pub area: DockArea,
    pub make: fn() -> Box<dyn Panel>,
}

/// The tools, panels and actions that an editor has. `Extensions::default()` holds the built-in ones.
///
/// Adding one whose key or name is taken replaces the earlier one.
#[derive(Clone)]
pub struct Extensions {
    /// In the order of the menus.
    actions: Vec<ActionSpec>,
    pub(crate) tools: Vec<ToolEntry>,
    pub(crate) panels: Vec<PanelEntry>,
}

impl Extensions {
    pub(crate) fn empty() -> Self {
        Self { actions: Vec::new(), tools: Vec::new(), panels: Vec::new() }
    }

    /// Gives an action its menu item, its entry in the palette and its key in the settings.
    pub fn add_action(&mut self, spec: ActionSpec) {
        self.actions.retain(|other| other.action() != spec.action());
        let place = spec.menu().sort_key();
        let index = self.actions.partition_point(|other| other.menu().sort_key() <= place);
        self.actions.insert(index, spec);
    }

    /// Adds a tool and the action that takes it up, which is usually an [`ActionSpec::for_tool`]. Unless that
    /// has a test of its own, it shows as on while the tool is in hand.
    pub fn add_tool<T: Tool + Default>(&mut self, spec: ActionSpec) {
        let action = spec.action();
        self.insert_tool::<T>(Some(action));
        if spec.is_checked.is_some() {
            self.add_action(spec);
        } else {
            self.add_action(spec.checked_when(move |context| context.tool_in_hand() == Some(action)));
        }
    }

    /// Sets the tool that is in hand when no other is.
    pub fn set_default_tool<T: Tool + Default>(&mut self) {
        self.insert_tool::<T>(None);
    }

    fn insert_tool<T: Tool + Default>(&mut self, action: Option<Action>) {
        self.tools.retain(|other| other.action != action);
        self.tools.push(ToolEntry { action, make: || Box::new(T::default()) });
    }

    /// Adds a panel and the action that shows it.
    pub fn add_panel<P: Panel + Default>(&mut self, spec: PanelSpec) {
        let pane = Pane::named(spec.name);
        self.panels.retain(|other| other.pane != pane);
        self.panels.push(PanelEntry { pane, area: spec.area, make: || Box::new(P::default()) });
        let show = ActionSpec::infallible(spec.key, spec.label, move |context| context.show_panel(spec.name));
        self.add_action(show.in_menu(spec.menu));
    }

    /// Every action, in the order of the menus.
    pub fn actions(&self) -> &[ActionSpec] {
        &self.actions
    }

    /// Whether an action takes up a tool.
    pub fn is_tool(&self, action: Action) -> bool {
        self.tools.iter().any(|tool| tool.action == Some(action))
    }

    pub(crate) fn action(&self, action: Action) -> Option<&ActionSpec> {
        self.actions.iter().find(|spec| spec.action() == action)
    }

    pub(crate) fn bindings(&self) -> Vec<Binding> {
        self.actions.iter().map(|spec| Binding { action: spec.action(), shortcut: spec.shortcut }).collect()
    }

    pub(crate) fn panes(&self) -> Vec<(Pane, DockArea)> {
        self.panels.iter().map(|panel| (panel.pane.clone(), panel.area)).collect()
    }
}
