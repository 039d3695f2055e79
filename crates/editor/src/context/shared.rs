//! The state that more than one tool or panel needs.

use glam::{DVec3, UVec2};
use softbox_document::{Brush, Destination, Key, SceneDiagnostic};
use softbox_play::ConsoleLine;
use softbox_render::Probe;

use super::{face_selection::FaceSelection, navigation_view::NavigationView, pivot::Pivot, scope::Scope, walk::Walk};
use crate::{action::Action, thumbnails::Thumbnails, view::Activity, workspace::Bookmarks};

/// It starts afresh with each scene.
#[derive(Default)]
pub(crate) struct Shared {
    /// What Paint paints with, and what Draw and Plan make their solids of.
    pub brush: Brush,
    pub faces: FaceSelection,
    pub scope: Scope,
    pub pivot: Pivot,
    /// Of the last round of play, as is `last_console`.
    pub walk: Walk,
    pub last_console: Vec<ConsoleLine>,
    pub navigation: NavigationView,
    pub bookmarks: Bookmarks,
    pub stamp: Option<Stamp>,
    pub snaps_to_vertices: bool,
    pub probed: Option<Probed>,
    /// Which of an entity's triangle corners the pipeline panel follows.
    pub followed_vertex: Option<(Key, usize)>,
    pub clip_preview: Option<super::ClipPreview>,
    /// The name of the joint whose matrices the inspector shows.
    pub joint: String,
    pub thumbnails: Thumbnails,
    /// Grows whenever a folder's listing may be out of date.
    pub listing_revision: u64,
    pub problems: Problems,
}

impl Shared {
    /// Has the asset browser look at its folder again.
    pub fn forget_listing(&mut self) {
        self.thumbnails = Thumbnails::default();
        self.listing_revision += 1;
    }
}

/// What the stamp tool makes copies of.
pub(crate) struct Stamp {
    pub name: String,
    /// As the clipboard would hold it.
    pub text: String,
    /// The point of the original that goes under the pointer.
    pub anchor: DVec3,
}

/// A pixel of one of the views.
pub(crate) struct Probed {
    pub pane: usize,
    pub pixel: UVec2,
    /// With the serial of the picture that it is for.
    pub found: Option<(u64, Option<Probe>)>,
}

/// The scene's problems, as of a revision.
#[derive(Default)]
pub(crate) struct Problems {
    pub revision: Option<u64>,
    pub found: Vec<SceneDiagnostic>,
    pub advice: Vec<SceneDiagnostic>,
}

/// A message in the status line, which stays until the next edit or action.
pub(crate) struct Notice {
    pub text: String,
    pub is_error: bool,
    pub revision: u64,
}

/// A change of parents, which may need the user's leave to alter a shape.
#[derive(Clone, Copy)]
pub enum Regrouping {
    Reparent(Destination),
    Group,
    Ungroup,
    /// With None, to the top level.
    ToLayer(Option<Key>),
}

/// What the shell is doing.
#[derive(Clone, Copy)]
pub(crate) struct Status {
    /// The action that took up the tool in hand. None for the default tool.
    pub tool: Option<Action>,
    pub activity: Activity,
    pub is_in_dialog: bool,
    pub is_in_prefab: bool,
    pub is_playing: bool,
    pub is_paused: bool,
    pub has_play_edits: bool,
    pub has_recording: bool,
    pub fills_window: bool,
}
