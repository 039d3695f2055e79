//! Moves, turns and mirrors that stay on the grid.
