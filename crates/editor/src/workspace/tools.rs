//! What the toolbar sets.

use serde::{Deserialize, Serialize};
use softbox_scene::SolidShape;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum GizmoMode {
    Move,
    Rotate,
    Scale,
}

/// What the toolbar sets.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct ToolSettings {
    pub tool: GizmoMode,
    pub local_space: bool,
    pub is_snapping: bool,
    pub shows_grid: bool,
    /// The grid's spacing, which is also the step of snapping and nudging.
    pub cell: f64,
    pub shows_cutters: bool,
    /// What Draw makes, and what Opening cuts.
    pub shape: SolidShape,
    pub opening: SolidShape,
    /// Of what Draw makes in a flat view.
    pub depth: f64,
    /// Of a plan's walls.
    pub height: f64,
    /// Of walls and floors.
    pub thickness: f64,
    pub raises_floor: bool,
    pub raises_walls: bool,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            tool: GizmoMode::Move,
            local_space: false,
            is_snapping: true,
            shows_grid: true,
            cell: 1.0,
            shows_cutters: true,
            shape: SolidShape::Box,
            opening: SolidShape::Box,
            depth: 3.0,
            height: 3.0,
            thickness: 0.25,
            raises_floor: true,
            raises_walls: true,
        }
    }
}

impl ToolSettings {
    pub fn set_cell(&mut self, cell: f64) {
        self.cell = cell.clamp(1.0 / 1024.0, 1e6);
    }
}
