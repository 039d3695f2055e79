//! Chamfers edges: of one solid, or of the corner that several make together.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use softbox_geometry::{Aabb, Plane, Polyhedron, corners_under};
use softbox_scene::Solid;

use super::{PlacedSolid, SAME_PLACE, placed::is_same_way, with_corners};
use crate::{Key, Session};

/// An edge of a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolidEdge {
    /// The solid.
    pub key: Key,
    /// In the world.
    pub ends: [DVec3; 2],
}

/// One of the two surfaces that meet at an edge.
#[derive(Clone, Copy)]
struct Flank {
    normal: DVec3,
    /// In the surface, square to the edge and away from it.
    away: DVec3,
    /// How far its face goes that way.
    width: f64,
}

/// A solid that one flank of a corner is the outside of.
#[derive(Clone, Copy)]
struct Wall {
    key: Key,
    thickness: f64,
}

enum Kind {
    /// These solids lose the corner.
    Outer(Vec<Key>),
    /// Two walls are cut back, and a third joins them. The floor and the ceiling lose the corner.
    Walls { walls: [Wall; 2], lids: Vec<Key> },
    /// A wedge fills the corner.
    Inner,
}

struct Corner {
    edge: SolidEdge,
    flanks: [Flank; 2],
    kind: Kind,
}

/// Edges that are to be bevelled, with the solids round them as they are now.
pub struct Bevel {
    corners: Vec<Corner>,
    solids: BTreeMap<Key, PlacedSolid>,
}

impl SolidEdge {
    fn way(&self) -> DVec3 {
        (self.ends[1] - self.ends[0]).normalize()
    }

    fn middle(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    /// The surfaces of a convex solid that leave the middle of the edge. A face that it lies in the midst of gives two.
    fn flanks_of(&self, placed: &PlacedSolid) -> Vec<Flank> {
        let shape = &placed.shape;
        let mut flanks = Vec::new();
        if shape.faces.iter().any(|face| face.plane.height_of(self.middle()) > SAME_PLACE) {
            return flanks;
        }
        for face in &shape.faces {
            if self.ends.iter().any(|&end| face.plane.height_of(end).abs() > SAME_PLACE) {
                continue;
            }
            let normal = face.plane.normal;
            let across = normal.cross(self.way()).normalize();
            for away in [across, -across] {
                let reaches = face.corners.iter().map(|&corner| (shape.points[corner] - self.ends[0]).dot(away));
                let width = reaches.fold(0.0, f64::max);
                if width > SAME_PLACE {
                    flanks.push(Flank { normal, away, width });
                }
            }
        }
        flanks
    }
}

fn is_upright_wall(placed: &PlacedSolid) -> bool {
    placed.is_sheet() && placed.thin_way().y.abs() < 1e-3
}

impl Corner {
    /// `near` are the convex solids that may share in it.
    fn new(edge: SolidEdge, own: &PlacedSolid, near: &[PlacedSolid]) -> Option<Self> {
        let alone = Self { edge, flanks: edge.flanks_of(own).try_into().ok()?, kind: Kind::Outer(vec![own.key]) };
        let sharing: Vec<_> = near.iter().filter(|placed| !edge.flanks_of(placed).is_empty()).collect();
        let all: Vec<_> = sharing.iter().flat_map(|placed| edge.flanks_of(placed)).collect();
        let mut open: Vec<Flank> = Vec::new();
        for flank in &all {
            let lies_along = |other: &Flank| is_same_way(other.away, flank.away);
            let is_covered = all.iter().any(|other| lies_along(other) && is_same_way(other.normal, -flank.normal));
            match open.iter_mut().find(|other| lies_along(other)) {
                _ if is_covered => {}
                Some(twin) => twin.width = twin.width.max(flank.width),
                None => open.push(*flank),
            }
        }
        let Ok(flanks) = <[Flank; 2]>::try_from(open) else { return Some(alone) };
        let opening = flanks[0].away.dot(flanks[1].normal);
        if opening.abs() < 1e-3 {
            return Some(alone);
        }
        let mut corner = Self { edge, flanks, kind: Kind::Inner };
        if opening < 0.0 {
            let outer = Kind::Outer(sharing.iter().map(|placed| placed.key).collect());
            corner.kind = corner.walls_among(near).unwrap_or(outer);
        }
        Some(corner)
    }

    fn plane_of(&self, flank: usize) -> Plane {
        Plane::through(self.edge.ends[0], self.flanks[flank].normal)
    }

    fn walls_among(&self, near: &[PlacedSolid]) -> Option<Kind> {
        let way = self.edge.way();
        let middle = self.edge.middle().dot(way);
        let is_within = |placed: &PlacedSolid| {
            [0, 1]
                .map(|flank| self.plane_of(flank))
                .iter()
                .all(|plane| placed.span_along(plane.normal)[1] < plane.offset + SAME_PLACE)
        };
        let wall_of = |flank: usize| {
            let plane = self.plane_of(flank);
            near.iter().find_map(|placed| {
                let [low, high] = placed.span_along(way);
                let [inside, outside] = placed.span_along(plane.normal);
                let thickness = outside - inside;
                let is_flush = (outside - plane.offset).abs() < SAME_PLACE && low < middle && middle < high;
                let is_long = placed.depth_along(self.flanks[flank].away) >= thickness * 2.0;
                (is_flush && is_long && is_within(placed)).then_some(Wall { key: placed.key, thickness })
            })
        };
        let walls = [wall_of(0)?, wall_of(1)?];
        let is_lid = |placed: &&PlacedSolid| {
            let has_corner =
                placed.corners.iter().any(|corner| self.edge.ends.iter().any(|end| end.distance(*corner) < SAME_PLACE));
            has_corner && is_within(placed) && placed.thin_way().dot(way).abs() > 0.999
        };
        let lids = near.iter().filter(is_lid).map(|placed| placed.key).collect();
        (walls[0].key != walls[1].key).then_some(Kind::Walls { walls, lids })
    }

    /// The prism along the edge over an outline at its first end.
    fn prism(&self, outline: &[DVec3]) -> Vec<DVec3> {
        let along = self.edge.ends[1] - self.edge.ends[0];
        outline.iter().flat_map(|&point| [point, point + along]).collect()
    }

    fn add_to(&self, work: &mut Work, size: f64) -> Result<()> {
        let start = self.edge.ends[0];
        let feet = self.flanks.map(|flank| start + flank.away * size);
        let chamfer = Plane::through(feet[0], -(self.flanks[0].away + self.flanks[1].away));
        let fits = self.flanks.iter().all(|flank| size < flank.width + SAME_PLACE);
        match &self.kind {
            Kind::Inner => work.added.push((self.edge.key, self.prism(&[start, feet[0], feet[1]]))),
            Kind::Outer(keys) => {
                ensure!(fits, "that bevel is wider than the face beside it");
                for &key in keys {
                    work.cut(key, chamfer);
                }
            }
            Kind::Walls { walls, lids } => {
                for &key in lids {
                    work.cut(key, chamfer);
                }
                // Where the inside of each wall meets that of the new one.
                let thickness = walls[0].thickness.min(walls[1].thickness);
                let heels = [0, 1].map(|side| {
                    let Flank { normal, away, .. } = self.flanks[side];
                    let inside = feet[side] - normal * walls[side].thickness;
                    inside - away * (chamfer.height_of(inside) + thickness) / away.dot(chamfer.normal)
                });
                let is_deep = size > walls[0].thickness.max(walls[1].thickness) - SAME_PLACE;
                let needs_wall = is_deep && (heels[1] - heels[0]).dot(feet[1] - feet[0]) > SAME_PLACE;
                for side in [0, 1] {
                    let across = (heels[side] - feet[side]).cross(self.edge.way());
                    let mitre = Plane::through(feet[side], across * -across.dot(self.flanks[side].away).signum());
                    work.cut(walls[side].key, if needs_wall { mitre } else { chamfer });
                }
                if needs_wall {
                    work.added.push((walls[0].key, self.prism(&[feet, heels].concat())));
                }
            }
        }
        Ok(())
    }
}

/// What a bevel of one size does, in the world.
#[derive(Default)]
struct Work {
    /// Each solid keeps what is under all of its planes.
    cuts: BTreeMap<Key, Vec<Plane>>,
    /// The corners of each new solid, with the solid that it takes after.
    added: Vec<(Key, Vec<DVec3>)>,
}

impl Work {
    fn cut(&mut self, key: Key, plane: Plane) {
        self.cuts.entry(key).or_default().push(plane);
    }
}

fn corners_left(shape: &Polyhedron, cuts: impl Iterator<Item = Plane>) -> Vec<DVec3> {
    let planes: Vec<_> = shape.faces.iter().map(|face| face.plane).chain(cuts).collect();
    corners_under(&planes, shape.bounds().centre(), shape.bounds().radius() * 4.0)
}

impl Session {
    /// Works out which solids share in each edge: those that are selected, and the walls that meet a wall.
    pub fn plan_bevel(&self, edges: &[SolidEdge]) -> Result<Bevel> {
        ensure!(!edges.is_empty(), "pick an edge to bevel");
        let selected: foldhash::HashSet<Key> = self.keys_with_descendants().into_iter().collect();
        let mut bevel = Bevel { corners: Vec::new(), solids: BTreeMap::new() };
        for &edge in edges {
            let label = self.document.label(edge.key);
            ensure!(self.is_reshapable(edge.key), "{label} is locked or hidden");
            let own = self.document.placed_solid(edge.key).context("it is not a solid")?;
            ensure!(own.shape.is_convex(), "only a convex solid can be bevelled: carve {label} with a cutter");

            let is_wall_corner = edge.way().y.abs() > 0.999 && is_upright_wall(&own);
            let margin = if is_wall_corner { own.depth_along(own.thin_way()) } else { 0.0 };
            let Aabb { min, max } = Aabb::around(edge.ends);
            let mut near = if own.solid.cut {
                Vec::new()
            } else {
                self.solids_touching(&Aabb { min: min - margin, max: max + margin })
            };
            near.retain(|placed| {
                let takes_part = selected.contains(&placed.key) || is_wall_corner && placed.is_sheet();
                placed.key != own.key && takes_part && placed.shape.is_convex()
            });
            near.insert(0, own);

            let corner =
                Corner::new(edge, &near[0], &near).with_context(|| format!("that is not an edge of {label}"))?;
            let is_known = |known: &Corner| {
                known.edge.middle().distance(edge.middle()) < SAME_PLACE && !matches!(known.kind, Kind::Outer(_))
            };
            if !bevel.corners.iter().any(is_known) {
                bevel.corners.push(corner);
            }
            bevel.solids.extend(near.into_iter().map(|placed| (placed.key, placed)));
        }
        Ok(bevel)
    }

    /// Cuts each edge back by `size` metres along both of its faces.
    pub fn bevel(&mut self, bevel: &Bevel, size: f64) -> Result<()> {
        ensure!((Solid::SIZE_LIMITS.0..=Solid::SIZE_LIMITS.1).contains(&size), "a bevel must be at least 1 mm wide");
        let mut work = Work::default();
        for corner in &bevel.corners {
            corner.add_to(&mut work, size)?;
        }
        let mut reshaped = BTreeMap::new();
        for (key, cuts) in work.cuts {
            let placed = &bevel.solids[&key];
            let to_own = placed.world.inverse();
            let corners = corners_left(&placed.own_shape, cuts.iter().map(|cut| cut.transformed(&to_own)));
            let too_wide = || format!("that bevel would leave nothing of {}", self.document.label(key));
            reshaped.insert(key, with_corners(&placed.solid, &corners, true).with_context(too_wide)?);
        }
        self.edit(format!("Bevel {}", self.subject()), |transaction| {
            for (key, corners) in work.added {
                let like = &bevel.solids[&key];
                let to_own = like.world.inverse();
                let corners: Vec<_> = corners.into_iter().map(|corner| to_own.transform_point3(corner)).collect();
                transaction.add_beside(key, with_corners(&like.solid, &corners, true)?, &reshaped)?;
            }
            transaction.reshape_all(reshaped)?;
            Ok(None)
        })
    }
}
