//! The menu of a right click in a view.

use egui::{Event, Id, LayerId, Order, PointerButton, Popup, PopupKind, Pos2, Ui, containers::menu::menu_style};
use egui_phosphor::regular as icons;
use softbox_scene::{Children, Solid};

use crate::{
    action::Action,
    context::{Context, Regrouping},
    view::Activity,
    widgets::buttons::submenu,
};

/// A press of the right button that moves the mouse this many points flies or pans.
const MAX_CLICK_TRAVEL: f32 = 4.0;

/// Names of actions, in groups that lines part. One that does not exist, or has nothing to work on, is left out.
type Groups = &'static [&'static [&'static str]];

struct Submenu {
    title: &'static str,
    icon: &'static str,
    groups: Groups,
    /// It is left out for a light or a model.
    needs_solid: bool,
}

const EDITING: Groups = &[&["enter_group", "open_prefab", "frame"], &["cut", "copy", "paste", "duplicate", "delete"]];
const WITHOUT_SELECTION: Groups = &[&["paste", "select_all", "show_all", "frame_all", "leave_group"]];

const FOR_SELECTION: &[Submenu] = &[
    Submenu {
        title: "Transform",
        icon: icons::ARROWS_OUT_CARDINAL,
        groups: &[
            &["snap_to_grid", "drop_to_floor"],
            &["turn_right", "turn_left"],
            &["mirror_x", "mirror_y", "mirror_z", "mirror_copy"],
            &["place_pivot", "reset_pivot", "pivot_to_origin"],
        ],
        needs_solid: false,
    },
    Submenu {
        title: "Build",
        icon: icons::HAMMER,
        groups: &[&["reshape", "slice", "bevel_tool", "bevel", "merge", "hollow"]],
        needs_solid: true,
    },
    Submenu {
        title: "Faces",
        icon: icons::PAINT_ROLLER,
        groups: &[
            &["paint", "align"],
            &["select_all_faces", "select_coplanar", "select_faces_by_material", "select_by_material"],
            &["fit_texture", "turn_texture_right", "reset_texture", "texture_lock"],
        ],
        needs_solid: true,
    },
    Submenu {
        title: "Copies and prefabs",
        icon: icons::COPY_SIMPLE,
        groups: &[&["stamp", "repeat"], &["make_prefab", "unpack"]],
        needs_solid: false,
    },
    Submenu {
        title: "Groups and layers",
        icon: icons::STACK,
        groups: &[&["group", "ungroup", "leave_group", "unparent"], &["new_layer", "use_layer"]],
        needs_solid: false,
    },
    Submenu {
        title: "Hide and lock",
        icon: icons::EYE_SLASH,
        groups: &[&["hide", "isolate", "show_all"], &["lock"]],
        needs_solid: false,
    },
];

/// Where the menu is in its life. egui's memory holds it.
#[derive(Clone, Copy, Default)]
enum MenuState {
    #[default]
    Closed,
    /// The right button is down, and has not steered the camera yet.
    Pressed {
        position: Pos2,
        travel: f32,
    },
    Open(Pos2),
    /// It closed in this frame, at whose end the chosen action runs.
    Closing(Pos2),
}

fn id() -> Id {
    Id::new("view menu")
}

impl Context<'_> {
    fn menu_state(&self) -> MenuState {
        self.egui.data(|data| data.get_temp(id())).unwrap_or_default()
    }

    fn set_menu_state(&self, state: MenuState) {
        self.egui.data_mut(|data| data.insert_temp(id(), state));
    }

    /// Where the right click was, while the view's menu is open or an action that was chosen from it runs.
    pub fn menu_position(&self) -> Option<Pos2> {
        match self.menu_state() {
            MenuState::Open(position) | MenuState::Closing(position) => Some(position),
            MenuState::Closed | MenuState::Pressed { .. } => None,
        }
    }

    /// Sees each event of the active view, and opens the menu at a right click that neither flies nor pans.
    pub(crate) fn watch_for_right_click(&mut self, event: &Event, is_pointed_at: bool) {
        if let Event::PointerButton { pos, button: PointerButton::Secondary, pressed: true, .. } = *event {
            if is_pointed_at && self.status.activity == Activity::Idle && !self.views.is_steering() {
                self.set_menu_state(MenuState::Pressed { position: pos, travel: 0.0 });
            }
            return;
        }
        let MenuState::Pressed { position, travel } = self.menu_state() else { return };
        match *event {
            Event::PointerButton { button: PointerButton::Secondary, .. } => {
                if self.views.steering.held.is_empty() && !self.status.is_in_dialog {
                    self.open_view_menu(position);
                } else {
                    self.set_menu_state(MenuState::Closed);
                }
            }
            Event::MouseMoved(delta) if travel + delta.length() < MAX_CLICK_TRAVEL => {
                self.set_menu_state(MenuState::Pressed { position, travel: travel + delta.length() });
            }
            Event::MouseMoved(_)
            | Event::MouseWheel { .. }
            | Event::Key { .. }
            | Event::PointerButton { .. }
            | Event::WindowFocused(false) => self.set_menu_state(MenuState::Closed),
            _ => {}
        }
    }

    /// What is under the pointer is selected, unless it or something above it already is.
    fn open_view_menu(&mut self, position: Pos2) {
        if let Some(key) = self.key_at(position) {
            let document = &self.session.document;
            let mut above = std::iter::successors(Some(key), |&key| document.parent(key));
            if !above.any(|key| self.session.selection().contains(key)) {
                self.session.select([key].into_iter().collect());
            }
        }
        self.set_menu_state(MenuState::Open(position));
        Popup::open_id(self.egui, id());
        self.egui.request_repaint();
    }

    /// Called in every frame, before the views take their input.
    pub(crate) fn show_view_menu(&mut self) {
        let position = match self.menu_state() {
            MenuState::Open(position) => position,
            MenuState::Closing(_) => return self.set_menu_state(MenuState::Closed),
            MenuState::Closed | MenuState::Pressed { .. } => return,
        };
        if self.is_backdrop_clicked() || self.status.is_in_dialog {
            Popup::close_id(self.egui, id());
        }
        Popup::new(id(), self.egui.clone(), position, LayerId::background())
            .kind(PopupKind::Menu)
            .layout(egui::Layout::top_down_justified(egui::Align::Min))
            .style(menu_style)
            .open_memory(None)
            .show(|ui| self.view_menu_contents(ui));
        if !Popup::is_id_open(self.egui, id()) {
            self.set_menu_state(MenuState::Closing(position));
            self.egui.request_repaint();
        }
    }

    /// Covers the window, so that the click which dismisses the menu does not also select or draw.
    fn is_backdrop_clicked(&self) -> bool {
        let window = self.egui.content_rect();
        let area = egui::Area::new(id().with("backdrop")).order(Order::Middle).fixed_pos(window.min);
        let backdrop = area.show(self.egui, |ui| ui.allocate_rect(window, egui::Sense::CLICK | egui::Sense::DRAG));
        backdrop.inner.clicked() || backdrop.inner.drag_stopped()
    }

    fn view_menu_contents(&mut self, ui: &mut Ui) {
        ui.set_min_width(190.0);
        if self.has_selection() {
            ui.add(egui::Label::new(egui::RichText::new(self.session.subject()).weak()).truncate());
            self.available_items(ui, &self.available_in(EDITING));
            ui.separator();
            let may_hold_solids = self.may_hold_solids();
            for Submenu { title, icon, groups, needs_solid } in FOR_SELECTION {
                let groups = self.available_in(groups);
                if !groups.is_empty() && (may_hold_solids || !needs_solid) {
                    submenu(ui, icon, title, |ui| self.available_items(ui, &groups));
                }
            }
            submenu(ui, icons::STACK_SIMPLE, "Move to layer", |ui| {
                if let Some(layer) = self.choose_layer(ui, None) {
                    self.regroup(Regrouping::ToLayer(layer), false);
                }
            });
        } else {
            self.available_items(ui, &self.available_in(WITHOUT_SELECTION));
        }
        ui.separator();
        submenu(ui, icons::PLUS, "Add here", |ui| self.available_items(ui, &self.things_to_add()));
        self.available_items(ui, &self.available_in(&[&["play_from_here"]]));
    }

    /// It looks no deeper than the selected entities themselves, since it is asked in each frame.
    fn may_hold_solids(&self) -> bool {
        let document = &self.session.document;
        let mut keys = self.session.selection().keys().iter();
        keys.any(|&key| document.get::<Solid>(key).is_some() || document.get::<Children>(key).is_some())
    }

    fn available_in(&self, groups: Groups) -> Vec<Vec<Action>> {
        let mut available = Vec::new();
        for names in groups {
            let actions = names.iter().map(|&name| Action::named(name));
            let group: Vec<_> = actions.filter(|&action| self.is_available(action)).collect();
            if !group.is_empty() {
                available.push(group);
            }
        }
        available
    }

    /// The Add menu, less what asks for a file first or is not put at a point.
    fn things_to_add(&self) -> Vec<Vec<Action>> {
        let is_placed = |spec: &&super::ActionSpec| {
            spec.menu().menu == "Add" && !spec.label().ends_with('…') && spec.action().key() != "add_camera"
        };
        let specs: Vec<_> = self.specs.iter().filter(is_placed).collect();
        let groups = specs.chunk_by(|a, b| a.menu().is_grouped_with(b.menu()));
        groups.map(|group| group.iter().map(|spec| spec.action()).collect()).collect()
    }

    fn available_items(&mut self, ui: &mut Ui, groups: &[Vec<Action>]) {
        let groups: Vec<_> = groups.iter().map(Vec::as_slice).collect();
        self.menu_items(ui, &groups);
    }
}
