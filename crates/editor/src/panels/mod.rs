//! The built-in panels, in the order of their tabs. None knows of another.

mod assets;
mod console;
mod frame_time;
mod history;
mod inspector;
mod materials;
mod pipeline;
mod problems;
mod surface;
mod tree;

use crate::extensions::Extensions;

pub(crate) fn register(extensions: &mut Extensions) {
    tree::register(extensions);
    inspector::register(extensions);
    surface::register(extensions);
    pipeline::register(extensions);
    assets::register(extensions);
    materials::register(extensions);
    problems::register(extensions);
    console::register(extensions);
    history::register(extensions);
    frame_time::register(extensions);
}
