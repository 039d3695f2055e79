//! The state of the 3D views: their cameras, and the way from a point of the window to the world and back.

mod modes;
mod navigator;
pub(crate) mod pacing;
mod paint;
mod pane;
mod pointer;
mod shown_selection;
mod steering;
mod views;

pub(crate) use self::{
    modes::{MODES, PaneModes},
    navigator::{Direction, Navigator},
    paint::{badge, beside, metres, on_dark_ground, readout, sizes},
    shown_selection::Motion,
    steering::CameraMove,
    views::{Bookmark, NavigationOverlay, Views},
};
pub use self::{
    pane::ViewPane,
    pointer::{Activity, Phase, PointerEvent, Typed},
};
