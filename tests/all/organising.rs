//! Layers, groups, prefabs in place, markers and notes.
