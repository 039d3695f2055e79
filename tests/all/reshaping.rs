//! Editing the shapes of many solids at once.
