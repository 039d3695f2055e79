//! Moves the room beyond a wall along with it.

use softbox_geometry::Aabb;

use super::{
    Fate, Planner, Slab,
    layout::{Layout, Piece},
};
use crate::{Key, PlacedSolid, SAME_PLACE, Session, solid_edits::deforming::Follow};

/// In metres. What rises no more than this above the base of a room is the ground that it stands on.
const MAX_GROUND_RISE: f64 = 0.5;

/// One side of the moving walls.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    Low,
    High,
}

impl Beyond {
    fn of(level: f64, slab: Slab) -> Self {
        if level < slab.middle() { Self::Low } else { Self::High }
    }

    fn sign(self) -> f64 {
        if self == Self::Low { -1.0 } else { 1.0 }
    }

    /// How far a box reaches this way.
    fn reach(self, bounds: &Aabb) -> f64 {
        if self == Self::Low { -bounds.min.x } else { bounds.max.x }
    }
}

/// What is joined to a wall on one side of it.
struct Wing {
    members: Vec<usize>,
    /// The floors that pass under the wall, and end with the wing.
    floors: Vec<usize>,
}

impl Wing {
    /// All that touches the `starts`, and what is among it. None if it is built into something that passes the wall.
    fn find(layout: &Layout, starts: Vec<usize>, slab: Slab, side: Beyond) -> Option<Self> {
        let passes = |piece: &Piece| piece.low() < slab.low - SAME_PLACE && piece.high() > slab.high + SAME_PLACE;
        let is_beyond = |piece: &Piece| match side {
            Beyond::Low => piece.low() < slab.low - SAME_PLACE && !passes(piece),
            Beyond::High => piece.high() > slab.high + SAME_PLACE && !passes(piece),
        };
        let mut is_member = vec![false; layout.pieces.len()];
        let mut bounds = Aabb::EMPTY;
        let mut passing = Vec::new();
        let mut pending = starts;
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_member[index], true) {
                continue;
            }
            bounds = bounds.union(layout.pieces[index].bounds);
            for other in layout.touching(index) {
                let piece = &layout.pieces[other];
                if piece.matter().is_some() && passes(piece) {
                    passing.push(other);
                } else if piece.matter().is_some() && is_beyond(piece) {
                    pending.push(other);
                }
            }
        }
        if passing.iter().any(|&index| layout.pieces[index].bounds.max.y > bounds.min.y + MAX_GROUND_RISE) {
            return None;
        }
        passing.retain(|&index| side.reach(&layout.pieces[index].bounds) < side.reach(&bounds) + SAME_PLACE);

        let mut members = Vec::new();
        for (index, piece) in layout.pieces.iter().enumerate() {
            let is_inside = bounds.overlaps(&Aabb::around([piece.bounds.centre()]), -SAME_PLACE);
            if is_member[index] || is_inside && is_beyond(piece) {
                members.push(index);
            }
        }
        Some(Self { members, floors: passing })
    }
}

impl Planner<'_> {
    /// Where rooms meet at the moving walls, the narrower is carried. Of two alike, the one at `inside` is stretched.
    pub(super) fn carry_next_room(&mut self, inside: f64) {
        let layout = self.layout;
        let mut joined = self.those(|fate| fate == Fate::Stretched);
        joined.retain(|&index| layout.touching(index).into_iter().any(|other| self.fates[other] == Fate::Wall));
        let (low, high): (Vec<usize>, Vec<usize>) =
            joined.iter().partition(|&&index| Beyond::of(layout.pieces[index].middle(), self.slab) == Beyond::Low);
        if layout.is_vertical() || low.is_empty() || high.is_empty() {
            return;
        }
        let width = |side: &[usize]| side.iter().map(|&index| layout.pieces[index].bounds).collect::<Aabb>().size().z;
        let wider_by = width(&low) - width(&high);
        let low_stays = if wider_by.abs() < SAME_PLACE { inside < self.slab.middle() } else { wider_by > 0.0 };
        let (side, starts) = if low_stays { (Beyond::High, high) } else { (Beyond::Low, low) };

        let Some(wing) = Wing::find(layout, starts, self.slab, side) else { return };
        for index in wing.members {
            self.fates[index] = Fate::Carried;
        }
        for index in wing.floors {
            if let Some(end) = layout.pieces[index].matter().and_then(|it| it.side_facing(layout.way * side.sign())) {
                self.fates[index] = Fate::Pushed(end);
            }
        }
    }

    /// The rooms that are not selected, but that a doorway joins to a moving wall.
    pub(super) fn unselected_rooms(&self, session: &Session, seed: &PlacedSolid) -> Vec<(Key, Follow)> {
        let layout = self.layout;
        let walls = self.those(|fate| fate == Fate::Wall);
        let walls: Vec<_> = walls.iter().filter_map(|&index| layout.pieces[index].matter()).collect();
        if layout.is_vertical() || walls.iter().all(|wall| wall.solid.cut_sets.is_empty()) {
            return Vec::new();
        }
        let mut doorways = session.document.doorways(|_, solid| !solid.cut_sets.is_empty());
        doorways.retain(|doorway| walls.iter().any(|wall| doorway.may_carve(wall) && doorway.reaches_into(wall)));

        let rest = Layout::of_unselected(session, seed, layout.way);
        let mut starts = Vec::new();
        for (index, piece) in rest.pieces.iter().enumerate() {
            if let Some(wall) = piece.matter()
                && doorways.iter().any(|doorway| doorway.may_carve(wall) && doorway.reaches_into(wall))
                && (piece.low() > self.slab.high - SAME_PLACE || piece.high() < self.slab.low + SAME_PLACE)
            {
                starts.push(index);
            }
        }
        // The side that the selected room is on stays.
        let is_stretched_on = |side: Beyond| {
            let stretched = self.those(|fate| fate == Fate::Stretched);
            stretched.into_iter().any(|index| Beyond::of(layout.pieces[index].middle(), self.slab) == side)
        };
        let Some(side) = [Beyond::Low, Beyond::High].into_iter().find(|&side| !is_stretched_on(side)) else {
            return Vec::new();
        };
        starts.retain(|&index| Beyond::of(rest.pieces[index].middle(), self.slab) == side);
        let Some(wing) = Wing::find(&rest, starts, self.slab, side) else { return Vec::new() };
        wing.members.into_iter().map(|index| (rest.pieces[index].key, Follow::Whole)).collect()
    }
}
