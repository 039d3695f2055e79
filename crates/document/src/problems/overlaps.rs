//! Searches a survey for coplanar faces, buried things and cutters that cut nothing.

use std::cell::Cell;

use glam::DVec3;
use softbox_geometry::{Aabb, BoxTree, ClippedPolygon, Face, Plane, TOLERANCE, triangulate_in_space};
use softbox_scene::Material;

use super::{
    LayoutAdvice, LayoutSurvey, Mistake,
    survey::{Role, SurveyedSolid},
};
use crate::Key;

/// In metres. Solids that share less than this depth only touch.
const MIN_DEPTH: f64 = 1e-3;
/// In metres. A narrower strip of shared face is a joint, such as the edge of a floor in its wall.
const MIN_WIDTH: f64 = 0.3;
/// The same for faces of one material, which do not flicker: walls a metre thick may cross, and pillars pierce floors.
const MIN_WIDTH_IF_ALIKE: f64 = 1.01;
/// Floors of one material that overlap along this length are reported, however narrow they are past a joint.
const MIN_FLOOR_LENGTH: f64 = 1.99;
/// The search ends after this many steps for each thing, so that a heap of solids in one place is not quadratic.
const MAX_STEPS_EACH: usize = 200;
const MAX_STEPS_BESIDES: usize = 2_000_000;
/// Two caps of 128 sides can share a polygon of twice as many.
const MAX_CORNERS: usize = 260;

struct Search<'a> {
    solids: &'a [SurveyedSolid],
    /// All but the cutters.
    tree: BoxTree<usize>,
    steps_left: Cell<usize>,
}

impl LayoutSurvey {
    /// What is probably a mistake, with each kind together.
    pub fn advice(self) -> Vec<LayoutAdvice> {
        let drawn = self.solids.iter().enumerate().filter(|(_, solid)| solid.role != Role::Cutter);
        let search = Search {
            solids: &self.solids,
            tree: BoxTree::new(drawn.map(|(index, solid)| (solid.bounds, index))),
            steps_left: Cell::new(MAX_STEPS_BESIDES + MAX_STEPS_EACH * (self.solids.len() + self.props.len())),
        };
        let mut found = search.idle_cutters();
        let mut coplanar = Vec::new();
        for (index, solid) in self.solids.iter().enumerate() {
            if let (Some(key), Role::Structure | Role::Loose) = (solid.key, solid.role) {
                search.compare_with_larger(index, key, &mut coplanar, &mut found);
            }
        }
        for prop in &self.props {
            let corners = prop.bounds.corners();
            let mut holders = search.near(&prop.bounds, 0.0).into_iter().map(|index| &self.solids[index]);
            found.extend(holders.find_map(|holder| search.burial(prop.key, &corners, holder)));
        }
        [coplanar, found, self.found].concat()
    }
}

impl Search<'_> {
    /// Returns whether there were as many left.
    fn take_steps(&self, count: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(count));
        self.steps_left.get() > 0
    }

    /// The solids whose boxes reach this deep into a box, in file order.
    fn near(&self, bounds: &Aabb, depth: f64) -> Vec<usize> {
        if !self.take_steps(1) {
            return Vec::new();
        }
        let mut near = self.tree.overlapping(bounds, depth);
        self.take_steps(near.len());
        near.sort_unstable();
        near
    }

    /// Whether a point is in what the cutters leave of a solid.
    fn fills(&self, solid: &SurveyedSolid, point: DVec3) -> bool {
        self.take_steps(solid.cutters.len() + 1);
        solid.encloses(point) && !solid.cutters.iter().any(|&cutter| self.solids[cutter].encloses(point))
    }

    fn idle_cutters(&self) -> Vec<LayoutAdvice> {
        let mut is_used = vec![false; self.solids.len()];
        for &cutter in self.solids.iter().flat_map(|solid| &solid.cutters) {
            is_used[cutter] = true;
        }
        let mut found = Vec::new();
        for (cutter, is_used) in self.solids.iter().zip(is_used) {
            let (Some(key), Role::Cutter, false) = (cutter.key, cutter.role, is_used) else { continue };
            let near: Vec<_> = self.near(&cutter.bounds, TOLERANCE).iter().map(|&index| &self.solids[index]).collect();
            if !self.take_steps(1) || near.iter().any(|solid| solid.has_unseen_holes) {
                continue;
            }
            let is_reached = |solid: &&&SurveyedSolid| {
                let shared = intersection(&solid.bounds, &cutter.bounds).corners();
                sample_points(&shared).any(|point| cutter.encloses(point) && self.fills(solid, point))
            };
            let shared_volume = |solid: &SurveyedSolid| volume(&intersection(&solid.bounds, &cutter.bounds));
            let reached = near.iter().filter(|solid| solid.key.is_some()).filter(is_reached);
            let inside =
                reached.max_by(|a, b| shared_volume(a).total_cmp(&shared_volume(b))).and_then(|solid| solid.key);
            found.push(LayoutAdvice { key, mistake: Mistake::IdleCutter { inside } });
        }
        found
    }

    /// Of two solids the larger is trimmed, so that a path that is laid in a lawn shows. Of equals, the later is.
    fn compare_with_larger(
        &self,
        index: usize,
        key: Key,
        coplanar: &mut Vec<LayoutAdvice>,
        buried: &mut Vec<LayoutAdvice>,
    ) {
        let solid = &self.solids[index];
        let order = |index: usize| ((volume(&self.solids[index].bounds) * 1e6).round(), index);
        let mut burial = None;
        let mut does_fight = false;
        for other_index in self.near(&solid.bounds, MIN_DEPTH) {
            let other = &self.solids[other_index];
            let Some(other_key) = other.key else { continue };
            if order(other_index) <= order(index) || other.role != Role::Structure {
                continue;
            }
            if solid.role == Role::Structure && !self.is_inlay(index, other_index) && self.do_faces_fight(solid, other)
            {
                coplanar.push(LayoutAdvice { key: other_key, mistake: Mistake::Coplanar { other: key } });
                does_fight = true;
                // In a stack of copies, each is then trimmed by the one before it.
                if order(other_index).0 == order(index).0 && other.bounds == solid.bounds {
                    break;
                }
            } else if burial.is_none() {
                burial = self.burial(key, &solid.in_world().points, other);
            }
        }
        if !does_fight {
            buried.extend(burial);
        }
    }

    /// Whether a slab lies in thicker ground and looks as it should, as the floor of a plan does. At equal depth the
    /// earlier solid shows, so it must be that one or have the ground's material.
    fn is_inlay(&self, slab_index: usize, ground_index: usize) -> bool {
        let (slab, ground) = (&self.solids[slab_index], &self.solids[ground_index]);
        let is_alike = slab.solid.material_names().eq(ground.solid.material_names());
        holds(&ground.bounds, &slab.bounds)
            && slab.bounds.min.y > ground.bounds.min.y + MIN_DEPTH
            && (slab_index < ground_index || is_alike)
    }

    /// The advice for something with these corners, if a solid hides it.
    fn burial(&self, key: Key, corners: &[DVec3], holder: &SurveyedSolid) -> Option<LayoutAdvice> {
        let bounds = Aabb::around(corners.iter().copied());
        if holder.role != Role::Structure || !holder.is_convex() || !holds(&holder.bounds, &bounds) {
            return None;
        }
        let faces = &holder.in_world().faces;
        let has_hole = holder.has_unseen_holes
            || holder.cutters.iter().any(|&cutter| self.solids[cutter].bounds.overlaps(&bounds, -TOLERANCE));
        if has_hole || !self.take_steps(corners.len() * faces.len() / 8 + holder.cutters.len()) {
            return None;
        }
        for face in faces {
            // What comes up to the surface can be seen, unless that is where both stand.
            let allowed = if face.plane.normal.y < -0.99 { TOLERANCE } else { -TOLERANCE };
            if corners.iter().any(|&corner| face.plane.height_of(corner) > allowed) {
                return None;
            }
        }
        let rise_of = |corner: &DVec3| {
            let tops = faces.iter().filter(|face| face.plane.normal.y > 1e-6);
            tops.map(|face| -face.plane.height_of(*corner) / face.plane.normal.y).fold(f64::INFINITY, f64::min)
        };
        let lift = corners.iter().map(rise_of).fold(0.0, f64::max);
        Some(LayoutAdvice { key, mistake: Mistake::Buried { holder: holder.key?, lift } })
    }

    /// Whether two solids have faces that look the same way in one plane, and share a patch that can be seen.
    fn do_faces_fight(&self, a: &SurveyedSolid, b: &SurveyedSolid) -> bool {
        let shared = intersection(&a.bounds, &b.bounds);
        if shared.size().max_element() < MIN_WIDTH {
            return false;
        }
        let [faces_a, faces_b] =
            [a, b].map(|solid| Vec::from_iter(solid.in_world().faces.iter().filter(|face| face.curve.is_none())));
        if !self.take_steps(faces_a.len() * faces_b.len() / 8) {
            return false;
        }
        for face_a in &faces_a {
            let corner = a.in_world().points[face_a.corners[0]];
            for face_b in &faces_b {
                let is_coplanar = face_a.plane.normal.dot(face_b.plane.normal) > 1.0 - 1e-9
                    && face_b.plane.height_of(corner).abs() < TOLERANCE * 5.0;
                if is_coplanar && self.is_shared_patch_seen([(a, face_a), (b, face_b)]) {
                    return true;
                }
            }
        }
        false
    }

    fn is_shared_patch_seen(&self, faces: [(&SurveyedSolid, &Face); 2]) -> bool {
        let [(a, face_a), (b, face_b)] = faces;
        let [material_a, material_b] = faces.map(|(own, face)| Material::name_or_default(own.solid.material_of(face)));
        let is_alike = material_a.eq_ignore_ascii_case(material_b) && a.bounds != b.bounds;
        let normal = face_a.plane.normal;
        let is_large = |patch: &[DVec3]| {
            let length = Aabb::around(patch.iter().copied()).size().max_element();
            let is_floor = normal.y > 0.99 && length > MIN_FLOOR_LENGTH;
            width_of(patch, normal) > if is_alike && !is_floor { MIN_WIDTH_IF_ALIKE } else { MIN_WIDTH }
        };
        let is_seen = |point: DVec3| {
            let behind = point - normal * MIN_DEPTH / 2.0;
            self.fills(a, behind) && self.fills(b, behind) && self.is_open(point + normal * MIN_DEPTH, normal)
        };
        let pieces_b = convex_pieces(b, face_b);
        for piece_a in convex_pieces(a, face_a) {
            if !self.take_steps(pieces_b.len()) {
                return false;
            }
            for piece_b in &pieces_b {
                let patch = shared_polygon(&piece_a, piece_b, normal);
                if is_large(&patch) && sample_points(&patch).any(is_seen) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether someone could see a face from this point in front of it.
    fn is_open(&self, point: DVec3, normal: DVec3) -> bool {
        let here = Aabb { min: point, max: point };
        let mut around = self.near(&here, 0.0).into_iter().map(|index| &self.solids[index]);
        if around.any(|solid| solid.role == Role::Structure && self.fills(solid, point)) {
            return false;
        }
        // Nobody stands under the level.
        let below = Aabb { min: point.with_y(-1e15), ..here };
        normal.y > -0.99 || !self.near(&below, 0.0).is_empty()
    }
}

fn intersection(a: &Aabb, b: &Aabb) -> Aabb {
    Aabb { min: a.min.max(b.min), max: a.max.min(b.max) }
}

fn holds(outer: &Aabb, inner: &Aabb) -> bool {
    (outer.min - inner.min).max(inner.max - outer.max).max_element() <= TOLERANCE
}

fn volume(bounds: &Aabb) -> f64 {
    bounds.size().element_product()
}

/// The middle of a convex shape, and points between that and a few of its corners.
fn sample_points(corners: &[DVec3]) -> impl Iterator<Item = DVec3> {
    let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
    let some_corners = corners.iter().step_by(corners.len().div_ceil(8));
    std::iter::once(middle).chain(some_corners.map(move |&corner| middle.lerp(corner, 0.7)))
}

fn convex_pieces(solid: &SurveyedSolid, face: &Face) -> Vec<Vec<DVec3>> {
    let corners = solid.in_world().corners_of(face);
    if solid.is_convex() || corners.len() <= 4 {
        return vec![corners];
    }
    triangulate_in_space(&corners).into_iter().map(|triangle| triangle.map(|corner| corners[corner]).into()).collect()
}

/// The planes through a convex polygon's edges, facing inward.
fn edge_planes(polygon: &[DVec3], normal: DVec3) -> impl Iterator<Item = Plane> {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let real_edges = edges.filter(|(from, to)| from.distance(**to) > TOLERANCE);
    real_edges.map(move |(&from, &to)| Plane::through(from, normal.cross(to - from)))
}

/// Both are convex, and wind counter-clockwise round `normal`.
fn shared_polygon(a: &[DVec3], b: &[DVec3], normal: DVec3) -> Vec<DVec3> {
    let planes: Vec<_> = edge_planes(b, normal).map(|plane| plane.normal.extend(-plane.offset)).collect();
    let shared = ClippedPolygon::<MAX_CORNERS>::new(a.iter().map(|corner| corner.extend(1.0)), &planes);
    shared.corners().iter().map(|corner| corner.truncate()).collect()
}

/// How wide a convex polygon is where it is narrowest.
fn width_of(polygon: &[DVec3], normal: DVec3) -> f64 {
    let reach = |plane: Plane| polygon.iter().map(|&corner| plane.height_of(corner)).fold(0.0, f64::max);
    edge_planes(polygon, normal).map(reach).reduce(f64::min).unwrap_or(0.0)
}
