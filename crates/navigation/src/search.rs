//! A* over polygons. It can be paused, and then sent on toward another target with all that it has found.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashMap;
use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::{
    NavMesh, Obstacles, Place,
    mesh::{Link, PolygonId},
    tile::{Portal, Side},
};

/// A search gives up when it has met this many polygons, or has done this much work, most of which is building tiles.
const MAX_NODES: usize = 40_000;
const MAX_WORK: u64 = 2_000_000;

/// On open ground many ways are as short as each other. This keeps to one of them.
const GREED: f64 = 1.05;

struct Node {
    /// Where the polygon is entered.
    place: Place,
    /// In metres from the root.
    cost: f64,
    /// The node before it, and the portal out of that.
    parent: Option<(u32, Portal)>,
    is_closed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Found,
    /// All that can be reached has been seen.
    Exhausted,
    /// It has reached its limit.
    GaveUp,
    Paused,
}

/// One polygon on the way to the root, and the portal by which it is left.
pub struct Crossing {
    pub polygon: PolygonId,
    pub portal: Portal,
}

pub struct Search {
    nodes: Vec<Node>,
    index_of: HashMap<PolygonId, u32>,
    /// By the bits of each one's estimate, which sort as positive numbers do.
    open: BinaryHeap<Reverse<(u64, u32)>>,
    target: DVec3,
    work: u64,
}

impl Search {
    pub fn new(root: Place) -> Self {
        Self {
            nodes: vec![Node { place: root, cost: 0.0, parent: None, is_closed: false }],
            index_of: HashMap::from_iter([(root.polygon, 0)]),
            open: BinaryHeap::from([Reverse((0, 0))]),
            target: root.point,
            work: 0,
        }
    }

    pub fn root(&self) -> PolygonId {
        self.nodes[0].place.polygon
    }

    fn entry(&self, index: u32) -> Reverse<(u64, u32)> {
        let node = &self.nodes[index as usize];
        Reverse(((node.cost + node.place.point.distance(self.target) * GREED).to_bits(), index))
    }

    fn has_closed(&self, polygon: PolygonId) -> bool {
        self.index_of.get(&polygon).is_some_and(|&index| self.nodes[index as usize].is_closed)
    }

    /// Goes on until it finds the target, or the mesh's work comes to `deadline`.
    pub fn advance(&mut self, mesh: &mut NavMesh, obstacles: &Obstacles, target: Place, deadline: u64) -> Status {
        if self.has_closed(target.polygon) {
            return Status::Found;
        }
        if std::mem::replace(&mut self.target, target.point) != target.point {
            mesh.work += self.open.len() as u64 / 8;
            let open = self.open.iter().map(|&Reverse((_, index))| index);
            self.open =
                open.filter(|&index| !self.nodes[index as usize].is_closed).map(|index| self.entry(index)).collect();
        }
        let mut links = Vec::new();
        loop {
            if self.nodes.len() > MAX_NODES || self.work > MAX_WORK {
                return Status::GaveUp;
            }
            let Some(Reverse((_, index))) = self.open.pop() else { return Status::Exhausted };
            if std::mem::replace(&mut self.nodes[index as usize].is_closed, true) {
                continue;
            }
            let polygon = self.nodes[index as usize].place.polygon;
            let work_before = mesh.work;
            mesh.find_links(obstacles, polygon, &Side::ALL, &mut links);
            let plane = mesh.polygon(obstacles, polygon);
            for link in &links {
                let from = self.nodes[index as usize].place.point.xz();
                self.reach(index, link, plane.point_at(best_crossing(&link.portal, from, self.target.xz())));
            }
            self.work += mesh.work - work_before;
            if polygon == target.polygon {
                return Status::Found;
            }
            if mesh.work >= deadline {
                return Status::Paused;
            }
        }
    }

    fn reach(&mut self, from: u32, link: &Link, point: DVec3) {
        let before = &self.nodes[from as usize];
        let node = Node {
            place: Place { polygon: link.to, point },
            cost: before.cost + before.place.point.distance(point),
            parent: Some((from, link.portal)),
            is_closed: false,
        };
        let index = *self.index_of.entry(link.to).or_insert(self.nodes.len() as u32);
        let estimate = |node: &Node| node.cost + node.place.point.distance(self.target);
        match self.nodes.get(index as usize) {
            None => self.nodes.push(node),
            Some(known) if !known.is_closed && estimate(&node) < estimate(known) => self.nodes[index as usize] = node,
            Some(_) => return,
        }
        self.open.push(self.entry(index));
    }

    /// The way from a polygon that has been found to the root.
    pub fn corridor_from(&self, polygon: PolygonId) -> Vec<Crossing> {
        let mut corridor = Vec::new();
        let mut node = &self.nodes[self.index_of[&polygon] as usize];
        while let Some((parent, portal)) = node.parent {
            let portal = Portal { side: portal.side.opposite(), ..portal };
            corridor.push(Crossing { polygon: node.place.polygon, portal });
            node = &self.nodes[parent as usize];
        }
        corridor
    }
}

/// The point of a portal that makes the shortest way between two points.
fn best_crossing(portal: &Portal, from: DVec2, to: DVec2) -> DVec2 {
    let axis = portal.side.axis();
    let [before, after] = [from, to].map(|point| (point[axis] - portal.min[axis]).abs());
    from.lerp(to, before / (before + after).max(1e-12)).max(portal.min).min(portal.max)
}
