//! The tools and panels that an editor has made from its extensions.

use std::any::{Any, TypeId};

use softbox_geometry::CameraFrame;

use crate::{
    action::Action,
    dock::Pane,
    extensions::Extensions,
    panel::Panel,
    tool::Tool,
    view::{Activity, PointerEvent},
};

struct ToolSlot {
    action: Option<Action>,
    tool: Box<dyn Tool>,
}

pub(super) struct PanelSlot {
    pub pane: Pane,
    pub panel: Box<dyn Panel>,
    /// Whether it has been laid out in this frame, and whether it was in the last.
    pub is_shown: bool,
    pub was_shown: bool,
}

/// The last move that the tool in hand was given, with what else decides the point that it means.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SeenMove {
    pub event: PointerEvent,
    pub camera: CameraFrame,
    pub cell: f64,
}

pub(super) struct Toolbox {
    tools: Vec<ToolSlot>,
    /// None for the default tool.
    pub in_hand: Option<Action>,
    pub last_move: Option<SeenMove>,
    pub panels: Vec<PanelSlot>,
    /// The panels of each level that waits while one of its prefabs is edited.
    waiting_panels: Vec<Vec<PanelSlot>>,
}

impl Toolbox {
    pub fn new(extensions: &Extensions) -> Self {
        let tools = extensions.tools.iter().map(|entry| ToolSlot { action: entry.action, tool: (entry.make)() });
        let mut toolbox = Self {
            tools: tools.collect(),
            in_hand: None,
            last_move: None,
            panels: Vec::new(),
            waiting_panels: Vec::new(),
        };
        toolbox.renew_panels(extensions);
        toolbox
    }

    pub fn renew_panels(&mut self, extensions: &Extensions) {
        self.panels.clear();
        for entry in &extensions.panels {
            self.panels.push(PanelSlot {
                pane: entry.pane.clone(),
                panel: (entry.make)(),
                is_shown: false,
                was_shown: false,
            });
        }
    }

    /// There are none then, until they are renewed.
    pub fn set_panels_aside(&mut self) {
        self.waiting_panels.push(std::mem::take(&mut self.panels));
    }

    pub fn bring_panels_back(&mut self) {
        if let Some(panels) = self.waiting_panels.pop() {
            self.panels = panels;
        }
    }

    pub fn has_tool(&self, action: Option<Action>) -> bool {
        self.tools.iter().any(|slot| slot.action == action)
    }

    fn index_in_hand(&self) -> usize {
        self.tools.iter().position(|slot| slot.action == self.in_hand).expect("only a tool that exists is taken up")
    }

    /// The one in hand.
    pub fn tool(&mut self) -> &mut dyn Tool {
        let index = self.index_in_hand();
        self.tools[index].tool.as_mut()
    }

    pub fn activity(&self) -> Activity {
        self.tools[self.index_in_hand()].tool.activity()
    }

    pub fn panel(&mut self, pane: &Pane) -> Option<&mut PanelSlot> {
        self.panels.iter_mut().find(|slot| slot.pane == *pane)
    }

    /// The tool or panel of a type.
    pub fn find(&mut self, wanted: TypeId) -> Option<&mut dyn Any> {
        let tools = self.tools.iter_mut().map(|slot| slot.tool.as_mut() as &mut dyn Any);
        let panels = self.panels.iter_mut().map(|slot| slot.panel.as_mut() as &mut dyn Any);
        tools.chain(panels).find(|owner| (**owner).type_id() == wanted)
    }
}
