//! Widgets that panels, tools and dialogs share.

mod arithmetic;
pub(crate) mod buttons;
mod dragged_asset;
mod endings;
pub(crate) mod fields;
mod length;
mod list;
pub(crate) mod matrix;
mod section;

pub use self::fields::number_field;
pub(crate) use self::{
    dragged_asset::DraggedAsset,
    endings::layout_keeping_end,
    length::length_field,
    list::{list, short_list},
    section::{Section, section},
};
