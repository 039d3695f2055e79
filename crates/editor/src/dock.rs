//! The layout of the panels, which can be dragged by their tabs.

use std::borrow::Cow;

use egui_tiles::{Container, Linear, LinearDir, Tile, Tiles, Tree};
use serde::{Deserialize, Serialize};

/// A tab of the dock, by the name that saved layouts use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Pane(Cow<'static, str>);

impl Pane {
    /// The 3D views, which the shell lays out.
    pub const VIEW: Self = Self::named("View");

    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }
}

/// A group of tabs in the default layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DockArea {
    /// With the scene tree.
    Left,
    /// With the inspector.
    Right,
    /// Under the views.
    Bottom,
}

pub(crate) fn default_layout(panes: &[(Pane, DockArea)]) -> Tree<Pane> {
    let mut tiles = Tiles::default();
    let view = tiles.insert_pane(Pane::VIEW);
    let view = tiles.insert_tab_tile(vec![view]);
    let [left, right, bottom] = [DockArea::Left, DockArea::Right, DockArea::Bottom].map(|area| {
        let here = panes.iter().filter(|(_, own)| *own == area);
        let tabs = here.map(|(pane, _)| tiles.insert_pane(pane.clone())).collect();
        tiles.insert_tab_tile(tabs)
    });
    let middle = tiles.insert_container(Linear::new_binary(LinearDir::Vertical, [view, bottom], 0.79));
    let mut columns = Linear::new(LinearDir::Horizontal, vec![left, middle, right]);
    for (tile, share) in [(left, 0.16), (middle, 0.62), (right, 0.22)] {
        columns.shares.set_share(tile, share * 3.0);
    }
    let root = tiles.insert_container(Container::Linear(columns));
    Tree::new("dock", root, tiles)
}

/// Makes a saved layout hold just these panes. One that is new to it joins the tabs of another from its area.
pub(crate) fn adapt(layout: &mut Tree<Pane>, panes: &[(Pane, DockArea)]) {
    if layout.tiles.find_pane(&Pane::VIEW).is_none() {
        *layout = default_layout(panes);
        return;
    }
    let is_known = |pane: &Pane| *pane == Pane::VIEW || panes.iter().any(|(known, _)| known == pane);
    let unknown = layout.tiles.iter().filter(|(_, tile)| matches!(tile, Tile::Pane(pane) if !is_known(pane)));
    for id in unknown.map(|(&id, _)| id).collect::<Vec<_>>() {
        layout.remove_recursively(id);
    }
    for (pane, area) in panes {
        if layout.tiles.find_pane(pane).is_some() {
            continue;
        }
        let mut neighbours = panes.iter().filter(|(_, other)| other == area);
        let group = neighbours.find_map(|(other, _)| layout.tiles.parent_of(layout.tiles.find_pane(other)?));
        let id = layout.tiles.insert_pane(pane.clone());
        match group.and_then(|group| layout.tiles.get_mut(group)) {
            Some(Tile::Container(group)) => group.add_child(id),
            _ => return *layout = default_layout(panes),
        }
    }
}

pub(crate) fn bring_to_front(layout: &mut Tree<Pane>, pane: &Pane) {
    if let Some(id) = layout.tiles.find_pane(pane) {
        layout.set_visible(id, true);
    }
    layout.make_active(|_, tile| matches!(tile, Tile::Pane(other) if other == pane));
}

#[cfg(test)]
mod tests {
    use super::*;

    const TREE: (Pane, DockArea) = (Pane::named("Tree"), DockArea::Left);
    const INSPECTOR: (Pane, DockArea) = (Pane::named("Inspector"), DockArea::Right);
    const OWN: (Pane, DockArea) = (Pane::named("Own"), DockArea::Right);

    #[test]
    fn a_pane_is_saved_as_its_name() {
        assert_eq!(serde_json::to_string(&Tile::Pane(TREE.0)).unwrap(), r#"{"Pane":"Tree"}"#);
    }

    #[test]
    fn a_saved_layout_gains_and_loses_panes_and_keeps_the_rest() {
        let mut layout = default_layout(&[TREE, INSPECTOR]);
        let tree = layout.tiles.find_pane(&TREE.0).unwrap();
        layout.set_visible(tree, false);

        adapt(&mut layout, &[TREE, INSPECTOR, OWN]);
        let group_of = |pane| layout.tiles.parent_of(layout.tiles.find_pane(pane).unwrap());
        let (own, inspector) = (OWN.0, INSPECTOR.0);
        assert_eq!(group_of(&own), group_of(&inspector));

        adapt(&mut layout, &[TREE, INSPECTOR]);
        assert_eq!(layout.tiles.find_pane(&own), None);
        assert!(!layout.is_visible(tree));
    }
}
