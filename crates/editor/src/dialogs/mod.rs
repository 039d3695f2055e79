//! The dialogs. Each shows itself and says how it ended, and the shell acts on that.

pub(crate) mod file_chooser;
pub(crate) mod keys;
pub(crate) mod palette;
mod prompt_guard;
pub(crate) mod prompts;
pub(crate) mod repeat;
pub(crate) mod screenshot;
pub(crate) mod wait;

use self::{
    file_chooser::FileChooser, keys::KeyWindow, palette::Palette, prompts::OpenPrompt, repeat::Repeat,
    screenshot::Exposure,
};

/// The dialog that has the user's attention.
pub(crate) enum Dialog {
    Prompt(Box<OpenPrompt>),
    File(Box<FileChooser>),
    Palette(Palette),
    Keys(KeyWindow),
    Repeat(Repeat),
    ScreenshotOptions,
    Screenshot(Box<Exposure>),
}
