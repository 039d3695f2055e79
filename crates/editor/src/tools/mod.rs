//! The built-in tools. None knows of another.

mod align;
mod draw;
mod figure;
mod measure;
mod note;
mod paint;
mod plan;
mod probe;
mod reshape;
mod select;
mod slice;
mod stamp;

use crate::extensions::Extensions;

pub(crate) fn register(extensions: &mut Extensions) {
    select::register(extensions);
    draw::register(extensions);
    plan::register(extensions);
    reshape::register(extensions);
    slice::register(extensions);
    paint::register(extensions);
    align::register(extensions);
    stamp::register(extensions);
    measure::register(extensions);
    note::register(extensions);
    figure::register(extensions);
    probe::register(extensions);
}
