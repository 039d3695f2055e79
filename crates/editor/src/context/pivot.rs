//! The point that the selection turns round.

use std::sync::Arc;

use glam::DVec3;
use softbox_document::{self as document, Key, Selection};
use softbox_scene::tidy;

use super::Context;

#[derive(Default)]
pub(crate) struct Pivot {
    placed: Option<Placed>,
    known: Option<Known>,
}

/// Where the user has put the pivot. It lasts as long as the selection does.
struct Placed {
    selection: Arc<Selection>,
    /// The pivot is held in this entity's space, so that it follows moves and their undoing.
    anchor: Key,
    offset: DVec3,
}

/// The selection's own pivot, kept so that a frame does not visit each selected entity.
struct Known {
    selection: Arc<Selection>,
    revision: u64,
    cell: f64,
    pivot: Option<document::Pivot>,
}

impl Context<'_> {
    /// None if nothing is selected that can move.
    pub(crate) fn pivot(&mut self) -> Option<document::Pivot> {
        let own = self.own_pivot()?;
        Some(match self.placed_pivot() {
            Some(point) => document::Pivot { point, foot: point, cell: None, ..own },
            None => own,
        })
    }

    fn own_pivot(&mut self) -> Option<document::Pivot> {
        let selection = self.session.selection();
        let revision = self.session.document.revision();
        let cell = self.grid_cell();
        if let Some(known) = &self.shared.pivot.known
            && Arc::ptr_eq(&known.selection, selection)
            && known.revision == revision
            && known.cell == cell
            // A game moves things without an edit.
            && !self.status.is_playing
        {
            return known.pivot;
        }
        let pivot = self.session.pivot(cell);
        self.shared.pivot.known = Some(Known { selection: selection.clone(), revision, cell, pivot });
        pivot
    }

    /// Where the user has put the pivot of this selection, if anywhere.
    pub(crate) fn placed_pivot(&self) -> Option<DVec3> {
        let placed = self.shared.pivot.placed.as_ref()?;
        let point = self.session.world_matrix(Some(placed.anchor)).transform_point3(placed.offset);
        (Arc::ptr_eq(&placed.selection, self.session.selection()) && point.is_finite())
            .then(|| tidy(point, DVec3::ZERO))
    }

    /// With None, the selection has its own pivot again.
    pub(crate) fn place_pivot(&mut self, point: Option<DVec3>) {
        self.shared.pivot.placed = None;
        if let Some(point) = point
            && let Some(&anchor) = self.session.movable().last()
        {
            let offset = self.session.world_matrix(Some(anchor)).inverse().transform_point3(point);
            self.shared.pivot.placed = Some(Placed { selection: self.session.selection().clone(), anchor, offset });
        }
    }

    /// After a turn, keeps the pivot where that was made until the next edit, so that turning back returns exactly.
    pub(crate) fn keep_pivot_at(&mut self, point: DVec3) {
        self.own_pivot();
        if let Some(Known { pivot: Some(pivot), .. }) = &mut self.shared.pivot.known {
            pivot.point = point;
        }
    }
}
