//! The built-in actions that belong to no tool or panel, in a file for each menu.

mod add;
mod bookmarks;
mod build;
mod edit;
mod file;
mod organise;
mod pipeline;
mod play;
mod transform;
mod view;
mod window;

use crate::extensions::Extensions;

pub(crate) fn register(extensions: &mut Extensions) {
    file::register(extensions);
    edit::register(extensions);
    organise::register(extensions);
    add::register(extensions);
    build::register(extensions);
    transform::register(extensions);
    view::register(extensions);
    bookmarks::register(extensions);
    pipeline::register(extensions);
    play::register(extensions);
    window::register(extensions);
}
