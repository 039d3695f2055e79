//! The built-in panels, in the order of their tabs. None knows of another.

mod assets;
mod frame_time;
mod history;
mod inspector;
mod materials;
mod pipeline;
mod problems;
mod tree;

use crate::{action::MenuPlace, dock::DockArea, extensions::Extensions, panel::PanelSpec};

pub(crate) fn register(extensions: &mut Extensions) {
    tree::register(extensions);
    inspector::register(extensions);
    pipeline::register(extensions);
    assets::register(extensions);
    materials::register(extensions);
    problems::register(extensions);
    // It shows the running game, which only the shell has.
    let console = PanelSpec {
        name: "Console",
        area: DockArea::Bottom,
        key: "show_console",
        label: "Console",
        menu: MenuPlace::new("Play", 2, 1),
    };
    extensions.insert_panel(console, None);
    history::register(extensions);
    frame_time::register(extensions);
}
