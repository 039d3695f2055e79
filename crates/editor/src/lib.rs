//! The editor's interface. Tools, panels and actions turn input into edits of a [`Session`](softbox_document::Session).
//!
//! A [`Tool`] takes the pointer in a view, a [`Panel`] fills a tab of the dock, and an [`ActionSpec`] is a menu item with
//! a key. Each is added to [`Extensions`], as the built-in ones are, and works through a [`Context`]. The [`Editor`] is
//! the shell round them: it owns the window's layout, the files and the dialogs.
//!
//! ```
//! use softbox_editor::{Action, ActionSpec, Extensions, MenuPlace};
//!
//! let count = ActionSpec::new("count", "Count the entities", |context| {
//!     context.notify(format!("{} entities", context.session.document.entity_count()));
//!     Ok(())
//! });
//! let mut extensions = Extensions::default();
//! extensions.add_action(count.in_menu(MenuPlace::last_in("Help")));
//! assert_eq!(extensions.actions().last().unwrap().action(), Action::named("count"));
//! ```

mod action;
mod actions;
mod background;
mod built_in;
mod context;
mod dialogs;
mod dock;
mod extensions;
mod files;
mod flight;
#[cfg(test)]
mod import_rules;
mod keyboard;
mod overlays;
mod panel;
mod panels;
mod playing;
mod settings;
mod shell;
mod shortcut;
mod steering;
mod theme;
mod thumbnails;
mod tool;
mod tools;
mod view;
mod widgets;
mod workspace;

pub use action::{Action, ActionFlag, MenuPlace};
pub use context::{ActionSpec, Context, Ground, Pull};
pub use dock::DockArea;
pub use extensions::Extensions;
pub use flight::Flight;
pub use panel::{Panel, PanelSpec};
pub use playing::PlayWindow;
pub use settings::Settings;
pub use shell::{Editor, Startup};
pub use shortcut::Shortcut;
pub use tool::{Overlay, Tool};
pub use view::{Activity, Phase, PointerEvent, Typed, ViewPane};
pub use widgets::number_field;
