//! A game with a person at the controls, in the editor or in a window of its own.

mod session;
mod standalone;

pub(crate) use self::session::PlaySession;
pub use self::standalone::PlayWindow;
