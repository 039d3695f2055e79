//! Layers and groups.

use crate::extensions::Extensions;

pub(super) fn register(_extensions: &mut Extensions) {}
