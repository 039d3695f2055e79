//! Leaves notes in the level.

use crate::extensions::Extensions;

pub(super) fn register(_extensions: &mut Extensions) {}
