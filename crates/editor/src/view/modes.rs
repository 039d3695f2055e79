//! How a pane is drawn.

use serde::{Deserialize, Serialize};
use softbox_render::DebugView;

/// Each mode with the name of its action, and its label.
pub(crate) const MODES: [(&str, &str, DebugView); 13] = [
    ("view_lit", "Lit", DebugView::Lit),
    ("view_edges", "Edges", DebugView::Edges),
    ("view_unlit", "Unlit", DebugView::Unlit),
    ("view_wireframe", "Wireframe", DebugView::Wireframe),
    ("view_depth", "Depth", DebugView::Depth),
    ("view_normals", "Normals", DebugView::Normals),
    ("view_mapped_normals", "Mapped normals", DebugView::MappedNormals),
    ("view_roughness", "Roughness", DebugView::Roughness),
    ("view_metallic", "Metallic", DebugView::Metallic),
    ("view_uv", "UV checker", DebugView::UvChecker),
    ("view_mip", "Mip level", DebugView::MipLevel),
    ("view_overdraw", "Overdraw", DebugView::Overdraw),
    ("view_affine", "Affine mapping", DebugView::Affine),
];

/// A pane keeps one mode for perspective and one for flat views, so each comes back as it was left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PaneModes {
    pub perspective: DebugView,
    pub flat: DebugView,
}

impl Default for PaneModes {
    fn default() -> Self {
        Self { perspective: DebugView::Lit, flat: DebugView::Edges }
    }
}
