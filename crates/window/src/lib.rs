//! The window: winit for events, softbuffer for pixels, and egui painted by the processor.
//!
//! Implement [`Application`], and hand it to [`run`].
//!
//! ```no_run
//! use std::time::Duration;
//!
//! struct Hello;
//!
//! impl softbox_window::Application for Hello {
//!     fn update(&mut self, ui: &mut egui::Ui) {
//!         ui.label("Hello");
//!     }
//!     fn draw(&mut self) {}
//!     fn picture(&self, _: u64) -> Option<(&softbox_render::Picture, u64)> {
//!         None
//!     }
//!     fn holds_pointer(&self) -> bool {
//!         false
//!     }
//!     fn is_timing(&self) -> bool {
//!         false
//!     }
//!     fn presented(&mut self, _: Duration) {}
//! }
//!
//! softbox_window::run(None, |_| Ok(Hello))?;
//! # anyhow::Ok(())
//! ```

mod display;
mod fonts;
mod host;
mod painter;
mod pointer;
mod progress;
mod screen;
mod shapes;
mod shutdown;

use std::time::Duration;

pub use host::run;
pub use painter::{Painter, PixelRect};
pub use progress::announce;
pub use shutdown::before_shutdown;
use softbox_render::Picture;

/// What the window shows.
pub trait Application {
    /// Takes the frame's input and lays out the interface.
    fn update(&mut self, ui: &mut egui::Ui);

    /// Brings the pictures that the interface refers to up to date.
    fn draw(&mut self);

    /// The picture for `TextureId::User(index)`, and a number that changes when it does. It is shown unscaled.
    fn picture(&self, index: u64) -> Option<(&Picture, u64)>;

    /// Whether the pointer should be hidden and kept from leaving, for looking around.
    fn holds_pointer(&self) -> bool;

    /// Whether frames should follow each other at once, rather than at the display's rate.
    fn is_timing(&self) -> bool;

    /// Called with the whole time of each frame, from taking input to presenting.
    fn presented(&mut self, took: Duration);
}
