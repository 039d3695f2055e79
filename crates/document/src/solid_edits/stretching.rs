//! Decides what a pull on one face does to the rest of the selection.
//!
//! Every face in its plane goes with it. If the face is a wall's, on either side, the wall moves whole, what runs into
//! it gets longer, and what is on it is carried. If it is a top, whatever rests on it is carried.

mod layout;
mod neighbours;

use anyhow::{Context, Result};
use glam::{DMat3, DVec3};
use softbox_geometry::Aabb;
use softbox_scene::{Solid, SolidShape};

use self::layout::{Layout, Piece};
use super::{
    Deformation, PlacedSolid, SAME_PLACE, Side,
    deforming::{Follow, Stop},
};
use crate::{Key, Session};

/// In metres. Lights and props this near to a wall go with it.
const CARRYING_REACH: f64 = 0.75;

/// In metres along the pull. A slanting wall up to this long is a chamfer, and goes with the wall that it joins.
const MAX_CHAMFER: f64 = 4.0;

/// What happens to a piece.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    /// It moves whole, and takes along what is on it.
    Wall,
    Carried,
    /// Pushed along once a wall has come `gap` metres `toward` it, which is 1 or −1 along the layout.
    Swept {
        toward: f64,
        gap: f64,
    },
    Pushed(Side),
    /// Its corners that are in the slab move.
    Stretched,
}

/// The stretch of the pull that the moving walls fill. With no wall, it is the face's plane.
#[derive(Clone, Copy)]
struct Slab {
    low: f64,
    high: f64,
}

impl Slab {
    fn holds(self, level: f64) -> bool {
        level > self.low - SAME_PLACE && level < self.high + SAME_PLACE
    }

    fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }
}

/// The way that the corners above and below a point slide, for each metre of the pull.
struct Rail {
    point: DVec3,
    slide: DVec3,
}

struct Planner<'a> {
    layout: &'a Layout,
    slab: Slab,
    fates: Vec<Fate>,
}

impl Session {
    /// Takes hold of a side of a solid, and of all that follows it in the selection. The drag goes along its normal.
    pub fn hold_side(&self, key: Key, side: Side) -> Result<Deformation> {
        let seed = self.document.placed_solid(key).context("it is not a solid")?;
        if seed.is_inside_of_arch(side) {
            return Ok(self.deformation("Resize", vec![(key, Follow::Side(seed.into(), side))], Vec::new()));
        }
        let plane = seed.plane_of(side);
        let layout = Layout::new(self, &seed, plane.normal);
        let level = plane.offset * plane.normal.dot(layout.way).signum();
        let fates = vec![Fate::Stays; layout.pieces.len()];
        let mut planner = Planner { layout: &layout, slab: Slab { low: level, high: level }, fates };

        for (index, piece) in layout.pieces.iter().enumerate() {
            if piece.key == key {
                planner.fates[index] = Fate::Pushed(side);
            } else if let Some(placed) = &piece.placed
                && placed.solid.cut == seed.solid.cut
                && (placed.span_along(plane.normal)[1] - plane.offset).abs() < SAME_PLACE
                && let Some(flush) = placed.side_facing(plane.normal)
            {
                planner.fates[index] = Fate::Pushed(flush);
            }
        }
        if !seed.solid.cut {
            planner.spread(seed.shape.bounds().centre().dot(layout.way).midpoint(level));
        }
        let mut follows = planner.follows();
        follows.extend(planner.unselected_rooms(self, &seed));
        Ok(self.deformation("Resize", follows, planner.stops(self)))
    }
}

impl Planner<'_> {
    /// Starts from the solids whose faces are in the plane. `inside` is a level just behind the face that is pulled.
    fn spread(&mut self, inside: f64) {
        let flush = self.those(|fate| fate != Fate::Stays);
        let walls: Vec<_> = flush.iter().copied().filter(|&index| self.layout.is_wall(index)).collect();
        if walls.is_empty() {
            self.carry_what_is_above();
            self.follow_faces(&flush);
        } else {
            self.move_walls(&walls, &flush);
            self.carry_next_room(inside);
        }
        self.follow_with_cutters();
        self.carry_loose_things();
    }

    fn those(&self, test: impl Fn(Fate) -> bool) -> Vec<usize> {
        (0..self.fates.len()).filter(|&index| test(self.fates[index])).collect()
    }

    fn resized(&self) -> Vec<usize> {
        self.those(|fate| matches!(fate, Fate::Pushed(_) | Fate::Stretched))
    }

    fn add_wall(&mut self, index: usize) {
        let wall = &self.layout.pieces[index];
        self.slab = Slab { low: self.slab.low.min(wall.low()), high: self.slab.high.max(wall.high()) };
        self.fates[index] = Fate::Wall;
    }

    fn move_walls(&mut self, walls: &[usize], flush: &[usize]) {
        let layout = self.layout;
        for &wall in walls {
            self.add_wall(wall);
        }
        let core = self.slab;
        // The next room's wall, a skirting board or a chamfer.
        for other in walls.iter().flat_map(|&wall| layout.touching(wall)) {
            if self.fates[other] != Fate::Wall && (layout.is_wall(other) || self.is_chamfer(&layout.pieces[other])) {
                self.add_wall(other);
            }
        }

        let mut abutting = Vec::new();
        for (index, piece) in layout.pieces.iter().enumerate() {
            let [holds_low, holds_high] = [piece.low(), piece.high()].map(|end| self.slab.holds(end));
            if piece.matter().is_none() || self.fates[index] == Fate::Wall {
                continue;
            }
            if holds_low && holds_high {
                self.fates[index] = Fate::Carried;
            } else if holds_low || holds_high {
                let is_in_plane = piece.has_end_at(core.low) || piece.has_end_at(core.high);
                let is_joined = layout.touching(index).into_iter().any(|other| self.fates[other] == Fate::Wall);
                let is_structure = (is_in_plane || is_joined) && layout.is_structure(index, self.slab.middle());
                let passes_wall = flush.contains(&index) && piece.low() < core.middle() && piece.high() > core.middle();
                if is_structure && self.can_stretch(piece) || passes_wall {
                    abutting.push(index);
                } else {
                    self.fates[index] = Fate::Stays;
                }
            }
        }
        // What is under a ceiling is known first, since it decides whether what stands on that is carried or stretched.
        let (under, over): (Vec<usize>, Vec<usize>) =
            abutting.iter().partition(|&&index| layout.pieces[index].middle() < core.low);
        for index in under {
            self.fates[index] = Fate::Stretched;
        }
        for &index in &over {
            self.fates[index] = Fate::Stays;
        }
        self.carry_what_is_above();
        for index in over {
            if self.fates[index] == Fate::Stays {
                self.fates[index] = Fate::Stretched;
            }
        }
    }

    fn can_stretch(&self, piece: &Piece) -> bool {
        piece.matter().is_some_and(|placed| placed.has_free_corners() || placed.side_facing(self.layout.way).is_some())
    }

    fn is_chamfer(&self, piece: &Piece) -> bool {
        let Some(placed) = piece.matter() else { return false };
        let is_short = piece.length() <= MAX_CHAMFER && piece.length() * 3.0 <= self.layout.length + SAME_PLACE;
        let thin_way = placed.thin_way();
        let slants = thin_way.y.abs() < 1e-3 && (0.2..0.98).contains(&thin_way.dot(self.layout.way).abs());
        is_short && slants && placed.is_sheet()
    }

    /// With no wall to move, a face takes along the solids that lie against it or share its corners.
    fn follow_faces(&mut self, flush: &[usize]) {
        let layout = self.layout;
        let level = self.slab.low;
        for &index in flush {
            let piece = &layout.pieces[index];
            for other in layout.touching(index) {
                let neighbour = &layout.pieces[other];
                if self.fates[other] != Fate::Stays || !neighbour.has_end_at(level) || neighbour.cutter().is_some() {
                    continue;
                }
                let is_opposite = (neighbour.middle() < level) != (piece.middle() < level);
                if is_opposite && neighbour.is_in_line_with(piece) {
                    let stretches = layout.is_structure(other, level) && self.can_stretch(neighbour);
                    self.fates[other] = if stretches { Fate::Stretched } else { Fate::Carried };
                } else if !is_opposite && self.shares_corner(piece, neighbour) {
                    self.fates[other] = Fate::Stretched;
                }
            }
        }
    }

    fn shares_corner(&self, one: &Piece, other: &Piece) -> bool {
        let (Some(one), Some(other)) = (one.matter(), other.matter()) else { return false };
        let is_shared = |&corner: &DVec3| {
            self.slab.holds(corner.dot(self.layout.way))
                && one.corners.iter().any(|own| own.distance(corner) < SAME_PLACE)
        };
        other.has_free_corners() && other.corners.iter().any(is_shared)
    }

    /// When tops are pulled, lifts the ceiling, the roof and the storeys that rest on them.
    fn carry_what_is_above(&mut self) {
        let layout = self.layout;
        let mut supports = self.resized();
        supports.retain(|&index| layout.pieces[index].middle() < self.slab.low);
        if !layout.is_vertical() || supports.is_empty() {
            return;
        }
        // Eaves hang a little below the tops that they rest on.
        let lowest = supports.iter().map(|&index| layout.pieces[index].middle()).fold(f64::MIN, f64::max);
        let slab = self.slab;
        let is_above = |piece: &Piece| piece.low() > lowest && piece.high() > slab.high + SAME_PLACE;

        let mut pending = [supports, self.those(|fate| fate == Fate::Wall)].concat();
        let mut lifted = Aabb::EMPTY;
        while let Some(index) = pending.pop() {
            let holder = &layout.pieces[index];
            for other in layout.touching(index) {
                let piece = &layout.pieces[other];
                let Some(placed) = piece.matter().filter(|_| self.fates[other] == Fate::Stays) else { continue };
                if is_above(piece) {
                    self.fates[other] = Fate::Wall;
                    lifted = lifted.union(piece.bounds);
                    pending.push(other);
                } else if self.fates[index] == Fate::Wall
                    && (holder.low() - SAME_PLACE..holder.high() + SAME_PLACE).contains(&piece.high())
                    && piece.low() < slab.low - SAME_PLACE
                    && layout.is_structure(other, piece.high())
                    && let Some(top) = placed.side_facing(layout.way)
                {
                    // Stairs or a taller wall, which must still reach what is lifted.
                    self.fates[other] = Fate::Pushed(top);
                }
            }
        }
        for (index, piece) in layout.pieces.iter().enumerate() {
            let is_inside = lifted.overlaps(&Aabb::around([piece.bounds.centre()]), 0.0);
            if self.fates[index] == Fate::Stays && is_inside && piece.low() > slab.low - SAME_PLACE {
                self.fates[index] = Fate::Carried;
            }
        }
    }

    fn follow_with_cutters(&mut self) {
        for (index, piece) in self.layout.pieces.iter().enumerate() {
            if self.fates[index] == Fate::Stays
                && let Some(cutter) = piece.cutter()
            {
                self.fates[index] = self.fate_of_cutter(index, cutter);
            }
        }
    }

    fn fate_of_cutter(&self, index: usize, cutter: &PlacedSolid) -> Fate {
        let layout = self.layout;
        let piece = &layout.pieces[index];
        let mut fate = Fate::Stays;
        for other in layout.touching(index) {
            let host = &layout.pieces[other];
            match self.fates[other] {
                _ if host.matter().is_none() => {}
                // A door goes with the floor that it stands on, but not with a ceiling that it reaches up to.
                Fate::Wall | Fate::Carried
                    if !layout.is_vertical() || piece.middle() > host.low() || piece.spans(host, 0) =>
                {
                    fate = Fate::Carried;
                }
                Fate::Pushed(_) | Fate::Stretched if piece.bounds.overlaps(&host.bounds, SAME_PLACE) => {
                    let is_door = piece.spans(host, 1) || piece.spans(host, 2);
                    let moves_high_end =
                        (host.high() - self.slab.middle()).abs() < (host.low() - self.slab.middle()).abs();
                    let (outward, inset) = match moves_high_end {
                        true => (layout.way, host.high() - piece.high()),
                        false => (-layout.way, piece.low() - host.low()),
                    };
                    let is_hollow =
                        inset > SAME_PLACE && piece.length() * 2.0 > host.length() && inset < piece.length() / 2.0;
                    if is_door {
                        continue;
                    }
                    if (piece.spans(host, 0) || is_hollow)
                        && let Some(side) = cutter.side_facing(outward)
                    {
                        return Fate::Pushed(side);
                    }
                    // A niche in the face that moves.
                    if inset < SAME_PLACE {
                        fate = Fate::Carried;
                    }
                }
                _ => {}
            }
        }
        fate
    }

    /// Lights, props and crates go with a wall that they are on, and are pushed along by one that comes at them.
    fn carry_loose_things(&mut self) {
        let layout = self.layout;
        for index in self.those(|fate| fate == Fate::Wall) {
            let wall = &layout.pieces[index];
            let reach = if self.slab.holds(wall.middle()) { layout.length } else { CARRYING_REACH };
            for other in layout.near(index, reach) {
                let piece = &layout.pieces[other];
                let is_undecided = matches!(self.fates[other], Fate::Stays | Fate::Swept { .. });
                if !is_undecided || !piece.is_in_line_with(wall) || !layout.is_loose(other, wall.middle()) {
                    continue;
                }
                let gap = (piece.low() - wall.high()).max(wall.low() - piece.high());
                // What stands on the floor does not hang from the ceiling, however near it comes.
                let stands = layout.is_vertical() && piece.length() > gap.max(0.0) && piece.middle() < wall.low();
                if gap <= CARRYING_REACH && (gap < SAME_PLACE || !stands) {
                    self.fates[other] = Fate::Carried;
                } else if !stands
                    && (piece.placed.is_none() || layout.is_loose(other, piece.middle() * 2.0 - wall.middle()))
                {
                    let clearance = if piece.length() > 0.0 { 0.0 } else { CARRYING_REACH };
                    self.fates[other] =
                        Fate::Swept { toward: (piece.middle() - wall.middle()).signum(), gap: gap - clearance };
                }
            }
        }
    }

    fn is_in_slab(&self, corner: DVec3) -> bool {
        self.slab.holds(corner.dot(self.layout.way))
    }

    /// A slanting wall that is mitred to a moving one grows along its own length, and so keeps its thickness.
    fn rails(&self) -> Vec<Rail> {
        let way = self.layout.way;
        let mut rails = Vec::new();
        for index in self.those(|fate| fate == Fate::Stretched) {
            let Some(placed) = self.layout.pieces[index].matter() else { continue };
            let thin_way = placed.thin_way();
            let along = thin_way.cross(DVec3::Y);
            let is_upright = way.y.abs() < 1e-6 && thin_way.y.abs() < 1e-6;
            if is_upright && placed.is_sheet() && (0.2..1.0 - 1e-8).contains(&along.dot(way).abs()) {
                let ends = placed.corners.iter().filter(|&&corner| self.is_in_slab(corner));
                rails.extend(ends.map(|&point| Rail { point, slide: along / along.dot(way) }));
            }
        }
        rails
    }

    fn follows(&self) -> Vec<(Key, Follow)> {
        let way = self.layout.way;
        let rails = self.rails();
        let rail_at = |corner: DVec3| {
            let rail = rails.iter().find(|rail| (rail.point - corner).with_y(0.0).length() < SAME_PLACE)?;
            Some(DMat3::from_cols(rail.slide * way.x, rail.slide * way.y, rail.slide * way.z))
        };
        let by_corners = |placed: &PlacedSolid| {
            let rail_of = |&corner: &DVec3| self.is_in_slab(corner).then(|| rail_at(corner).unwrap_or(DMat3::IDENTITY));
            Follow::Corners(placed.clone().into(), placed.corners.iter().map(rail_of).collect())
        };
        let is_mitred = |placed: &PlacedSolid| {
            placed.solid.shape == SolidShape::Convex && placed.corners.iter().any(|&corner| rail_at(corner).is_some())
        };

        let mut follows = Vec::new();
        for (piece, &fate) in self.layout.pieces.iter().zip(&self.fates) {
            let follow = match (fate, &piece.placed) {
                (Fate::Wall, Some(placed)) if is_mitred(placed) => by_corners(placed),
                (Fate::Wall | Fate::Carried, _) => Follow::Whole,
                (Fate::Swept { toward, gap }, _) => Follow::Swept { toward: way * toward, gap },
                (Fate::Pushed(side), Some(placed)) => Follow::Side(placed.clone().into(), side),
                (Fate::Stretched, Some(placed)) => by_corners(placed),
                _ => continue,
            };
            follows.push((piece.key, follow));
        }
        follows
    }

    /// No end may pass a corner that stays, and no wall may pass a door or a window.
    fn stops(&self, session: &Session) -> Vec<Stop> {
        let layout = self.layout;
        let moves_wall = self.slab.high > self.slab.low;
        let mut stops = Vec::new();
        for index in self.those(|fate| fate == Fate::Stretched) {
            let piece = &layout.pieces[index];
            let Some(placed) = piece.matter() else { continue };
            let inward = (piece.middle() - self.slab.middle()).signum();
            let toward = layout.way * inward;
            let mut moving = f64::MIN;
            let mut staying = f64::MAX;
            for &corner in &placed.corners {
                if self.is_in_slab(corner) {
                    moving = moving.max(corner.dot(toward));
                } else {
                    staying = staying.min(corner.dot(toward));
                }
            }
            let reason = format!("that would leave nothing of {}", session.document.label_to_find(piece.key));
            stops.push(Stop { toward, gap: (staying - moving - Solid::SIZE_LIMITS.0).max(0.0), reason });

            for other in layout.touching(index) {
                let hole = &layout.pieces[other];
                if moves_wall
                    && self.fates[other] == Fate::Stays
                    && hole.bounds.overlaps(&piece.bounds, SAME_PLACE)
                    && let Some(cutter) = hole.cutter()
                {
                    let reason = format!("{} is in the way: move it first", session.document.label_to_find(hole.key));
                    let face = (self.slab.low * inward).max(self.slab.high * inward);
                    stops.push(Stop { toward, gap: (cutter.span_along(toward)[0] - face).max(0.0), reason });
                }
            }
        }
        stops
    }
}
