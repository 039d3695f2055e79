//! Folds families of actions into submenus, so that each menu fits a small window.

use egui_phosphor::regular as icons;

use crate::{action::Action, context::ActionSpec};

struct Family {
    title: &'static str,
    icon: &'static str,
    /// The names of its actions. A `*` at the end stands for any ending.
    names: &'static [&'static str],
}

const FAMILIES: &[Family] = &[
    Family {
        title: "Demos",
        icon: icons::HOUSE_LINE,
        names: &["open_demo", "open_maze", "open_house", "open_game", "open_characters"],
    },
    Family { title: "Mirror", icon: icons::FLIP_HORIZONTAL, names: &["mirror_*"] },
    Family { title: "Convert units", icon: icons::SWAP, names: &["from_*"] },
    Family { title: "Nudge", icon: icons::ARROWS_OUT_CARDINAL, names: &["nudge_*"] },
    Family { title: "Pivot", icon: icons::CROSSHAIR, names: &["place_pivot", "reset_pivot", "pivot_to_origin"] },
    Family { title: "Layers", icon: icons::STACK, names: &["new_layer", "move_to_layer", "use_layer"] },
    Family { title: "Go to a bookmark", icon: icons::BOOKMARK_SIMPLE, names: &["go_to_bookmark_*"] },
    Family { title: "Set a bookmark", icon: icons::BOOKMARKS_SIMPLE, names: &["set_bookmark_*"] },
    Family { title: "Justify", icon: icons::ALIGN_LEFT, names: &["justify_*"] },
];

/// A row of a menu.
pub(super) enum Entry {
    Item(Action),
    Submenu { title: &'static str, icon: &'static str, actions: Vec<Action> },
}

impl Family {
    fn has(&self, action: Action) -> bool {
        self.names.iter().any(|name| match name.strip_suffix('*') {
            Some(start) => action.key().starts_with(start),
            None => action.key() == *name,
        })
    }
}

fn family_of(action: Action) -> Option<usize> {
    FAMILIES.iter().position(|family| family.has(action))
}

/// The groups of rows of a menu. A family stands where its first action would.
pub(super) fn fold(menu: &[ActionSpec]) -> Vec<Vec<Entry>> {
    let mut groups = Vec::new();
    for specs in menu.chunk_by(|a, b| a.menu().is_grouped_with(b.menu())) {
        let group: Vec<_> = specs.iter().filter_map(|spec| entry_for(spec.action(), menu)).collect();
        if !group.is_empty() {
            groups.push(group);
        }
    }
    groups
}

/// None if the action is in the submenu of an earlier one.
fn entry_for(action: Action, menu: &[ActionSpec]) -> Option<Entry> {
    let Some(index) = family_of(action) else { return Some(Entry::Item(action)) };
    let actions: Vec<_> =
        menu.iter().map(ActionSpec::action).filter(|&other| family_of(other) == Some(index)).collect();
    if actions.len() == 1 {
        return Some(Entry::Item(action));
    }
    let Family { title, icon, .. } = FAMILIES[index];
    (actions[0] == action).then_some(Entry::Submenu { title, icon, actions })
}
