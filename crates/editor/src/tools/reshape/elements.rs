//! The selected solids, and the faces, edges and corners of them that can be picked.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DVec3, I64Vec3};
use softbox_document::{Key, PlacedSolid, SAME_PLACE, Selection, Session, Side, SolidEdge};
use softbox_geometry::{Aabb, Plane};

/// What of a solid an element is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// `plane` is in the world.
    Side {
        side: Side,
        plane: Plane,
    },
    Edge,
    /// In a flat view, it includes those behind it.
    Corner,
}

/// A face, an edge or a corner.
#[derive(Clone, PartialEq)]
pub(super) struct Element {
    pub key: Key,
    pub part: Part,
    /// The corners that it moves, in the world.
    pub points: Vec<DVec3>,
    /// Where it is taken hold of.
    pub at: DVec3,
}

/// Equal for points that are in the same place.
fn place_of(point: &DVec3) -> I64Vec3 {
    // Offset, so that no round number is on the border between two places.
    (point / SAME_PLACE + 0.37).floor().as_i64vec3()
}

impl Element {
    pub fn side(placed: &PlacedSolid, side: Side) -> Self {
        let points = placed.corners_of(side);
        let at = points.iter().sum::<DVec3>() / points.len() as f64;
        Self { key: placed.key, part: Part::Side { side, plane: placed.plane_of(side) }, points, at }
    }

    pub fn edge(key: Key, ends: [DVec3; 2]) -> Self {
        Self { key, part: Part::Edge, points: ends.into(), at: ends[0].midpoint(ends[1]) }
    }

    pub fn corner(key: Key, at: DVec3) -> Self {
        Self { key, part: Part::Corner, points: vec![at], at }
    }

    pub fn shift(&mut self, by: DVec3) {
        self.at += by;
        for point in &mut self.points {
            *point += by;
        }
    }

    /// Whether all of its corners are picked.
    pub fn is_among(&self, picked: &[Self]) -> bool {
        let is_picked =
            |point| picked.iter().flat_map(|other| &other.points).any(|other| place_of(other) == place_of(point));
        self.points.iter().all(is_picked)
    }

    /// Picks it, or if it is picked drops it.
    pub fn toggle_in(self, picked: &mut Vec<Self>) {
        let count = picked.len();
        let is_same = |other: &Self| {
            let is_alike = std::mem::discriminant(&other.part) == std::mem::discriminant(&self.part);
            is_alike && other.is_among(std::slice::from_ref(&self))
        };
        picked.retain(|other| !is_same(other));
        if picked.len() == count {
            picked.push(self);
        }
    }
}

/// The solids in and under the selection. It is kept until the selection or the scene changes.
pub(super) struct Subject {
    selection: Option<Arc<Selection>>,
    revision: u64,
    index_of: HashMap<Key, usize>,
    pub solids: Vec<PlacedSolid>,
    /// Of those that are not cutters, if there are any.
    pub bounds: Aabb,
    /// The sides that always have a handle: a lone solid's own, or else those of the box round them all.
    pub side_handles: Vec<Element>,
}

impl Default for Subject {
    fn default() -> Self {
        Self {
            selection: None,
            revision: 0,
            index_of: HashMap::default(),
            solids: Vec::new(),
            bounds: Aabb::EMPTY,
            side_handles: Vec::new(),
        }
    }
}

impl Subject {
    pub fn of(session: &Session) -> Self {
        let solids = session.selected_solids();
        let mut matter: Vec<_> = solids.iter().filter(|placed| !placed.solid.cut).collect();
        if matter.is_empty() {
            matter = solids.iter().collect();
        }
        let bounds = matter.iter().map(|placed| placed.shape.bounds()).collect();
        let side_handles = match matter[..] {
            [only] => only.sides().into_iter().map(|side| Element::side(only, side)).collect(),
            _ => outer_sides(&matter, &bounds),
        };
        Self {
            selection: Some(session.selection().clone()),
            revision: session.document.revision(),
            index_of: solids.iter().enumerate().map(|(index, placed)| (placed.key, index)).collect(),
            solids,
            bounds,
            side_handles,
        }
    }

    pub fn is_current(&self, session: &Session) -> bool {
        self.revision == session.document.revision()
            && self.selection.as_ref().is_some_and(|selection| Arc::ptr_eq(selection, session.selection()))
    }

    pub fn get(&self, key: Key) -> Option<&PlacedSolid> {
        Some(&self.solids[*self.index_of.get(&key)?])
    }

    pub fn holds(&self, key: Key) -> bool {
        self.index_of.contains_key(&key)
    }

    /// The solid that is selected alone, apart from its cutters.
    pub fn lone_solid(&self) -> Option<&PlacedSolid> {
        let mut matter = self.solids.iter().filter(|placed| !placed.solid.cut || self.solids.len() == 1);
        matter.next().filter(|_| matter.next().is_none())
    }

    /// Those of the elements that these solids still have. A face is followed to wherever it is now.
    pub fn still_there(&self, elements: &[Element]) -> Vec<Element> {
        let mut kept = Vec::new();
        for element in elements {
            let Some(placed) = self.get(element.key) else { continue };
            if let Part::Side { plane, .. } = element.part {
                kept.extend(placed.side_facing(plane.normal).map(|side| Element::side(placed, side)));
                continue;
            }
            let is_its_own = |point: &&DVec3| placed.corners.iter().any(|corner| corner.distance(**point) < SAME_PLACE);
            if element.points.iter().filter(is_its_own).count() >= if element.part == Part::Edge { 2 } else { 1 } {
                kept.push(element.clone());
            }
        }
        kept
    }

    /// The picked edges, those of picked faces, and those between picked corners.
    pub fn edges_of(&self, picked: &[Element]) -> Vec<SolidEdge> {
        let mut edges = Vec::new();
        let mut add_between = |placed: &PlacedSolid, places: &HashSet<I64Vec3>| {
            for ends in placed.shape.edges().map(|ends| ends.map(|end| placed.shape.points[end])) {
                let edge = SolidEdge { key: placed.key, ends };
                if ends.iter().all(|end| places.contains(&place_of(end))) && !edges.contains(&edge) {
                    edges.push(edge);
                }
            }
        };
        let mut corners = HashSet::default();
        for element in picked {
            let places = element.points.iter().map(place_of);
            if element.part == Part::Corner {
                corners.extend(places);
            } else if let Some(placed) = self.get(element.key) {
                add_between(placed, &places.collect());
            }
        }
        if !corners.is_empty() {
            for placed in self.solids.iter().filter(|placed| placed.has_free_corners()) {
                add_between(placed, &corners);
            }
        }
        edges
    }
}

/// For each side of the box round the solids, the largest face in it, with its handle at the middle of that side.
fn outer_sides(solids: &[&PlacedSolid], bounds: &Aabb) -> Vec<Element> {
    let mut sides = Vec::new();
    for way in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let at = bounds.centre() + way * bounds.size() / 2.0;
        let outermost = solids.iter().filter(|placed| placed.span_along(way)[1] > at.dot(way) - SAME_PLACE);
        let faces = outermost.filter_map(|placed| Some(Element::side(placed, placed.side_facing(way)?)));
        let breadth = |face: &Element| Aabb::around(face.points.iter().copied()).size().element_sum();
        if let Some(largest) = faces.max_by(|a, b| breadth(a).total_cmp(&breadth(b))) {
            sides.push(Element { at, ..largest });
        }
    }
    sides
}
