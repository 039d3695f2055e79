//! What a panel is: the contents of a tab of the dock.

use std::{any::Any, time::Duration};

use egui::{Key, Ui};

use crate::{action::MenuPlace, context::Context, dock::DockArea, tool::Overlay};

/// Fills a tab of the dock. It starts afresh, from its `Default`, with each scene.
pub trait Panel: Any {
    /// The text of its tab.
    fn title(&mut self, context: &mut Context) -> egui::WidgetText;

    /// Lays it out, in each frame in which its tab is in front.
    fn show(&mut self, context: &mut Context, ui: &mut Ui);

    /// Sees each plain key before the shortcuts do, while the panel is shown. Returns whether it took the key.
    fn take_key(&mut self, _context: &mut Context, _key: Key) -> bool {
        false
    }

    /// Paints over a view, while the panel is shown.
    fn paint(&mut self, _context: &mut Context, _overlay: &Overlay) {}

    /// Is told how long each frame took in which a view changed, whether the panel is shown or not.
    fn frame_presented(&mut self, _context: &Context, _took: Duration) {}
}

/// Where a panel stands, and the action that brings it to the front.
#[derive(Clone, Copy)]
pub struct PanelSpec {
    /// What saved layouts call it.
    pub name: &'static str,
    /// Where it stands until the user moves it.
    pub area: DockArea,
    /// What the settings file calls its action.
    pub key: &'static str,
    /// The text of its menu item.
    pub label: &'static str,
    /// The place of its menu item.
    pub menu: MenuPlace,
}
