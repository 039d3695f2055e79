//! Trying a layout on foot.
