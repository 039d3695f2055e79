//! Finds what a click means in a drawing, where no face hides anything.

use fearless_simd::dispatch;
use glam::{DVec2, DVec3, UVec2};
use softbox_geometry::Ray;

use super::{
    mesh::UNIT_BOX,
    outline::{Outline, section_height},
    search::Search,
};
use crate::{Line, ObjectId, RenderScene, Renderer, View, Visible, tile::TILE};

/// Edges whose distances from the pointer differ by less than this many pixels are equally near.
const SAME_DISTANCE: f64 = 0.25;

/// An object under the pointer in a drawing.
#[derive(Clone, Copy, Debug)]
pub struct EdgeHit {
    /// The object.
    pub object: ObjectId,
    /// For a model that is no solid, the index of the part.
    pub part: Option<u32>,
    /// In the world: under the pointer, and as far away as the object is there.
    pub point: DVec3,
    /// Whether one of its edges is within reach. If not, its outline is round the pointer.
    pub is_on_edge: bool,
}

/// A hit, and what it is ranked by.
struct Candidate {
    hit: EdgeHit,
    /// In steps of [`SAME_DISTANCE`]. It is infinite if no edge is within reach.
    edge_distance: f64,
    is_round_pointer: bool,
    /// Of its outline, in pixels.
    area: f32,
    depth: f64,
}

/// Where a click is.
struct Pointer<'a> {
    view: &'a View,
    place: DVec2,
    reach: f64,
    /// Nothing above this is drawn.
    top: f64,
}

impl Renderer {
    /// Everything at a place in a drawing, best first: the objects with an edge within `reach` pixels, from the nearest
    /// edge, and then those whose outline is round the place, from the smallest.
    pub fn pick_by_edges(
        &self,
        scene: &RenderScene,
        view: &View,
        cut_height: Option<f64>,
        place: DVec2,
        reach: f64,
    ) -> Vec<EdgeHit> {
        let pointer = Pointer { view, place, reach, top: cut_height.map_or(f64::INFINITY, section_height) };
        let size = UVec2::splat((reach * 2.0 + 2.0).clamp(1.0, TILE.into()) as u32);
        let mut search = Search::new(view, (place - reach).as_uvec2(), size);
        search.heights = f64::NEG_INFINITY..=pointer.top;
        let mut candidates = Vec::new();
        for object in dispatch!(self.simd.level, s => search.objects(s, scene, &Visible::default())) {
            let Some(placed) = scene.placed(object.id, view.frame()) else { continue };
            if placed.part_count() == 0 {
                candidates.extend(pointer.judge(&placed.outline(), object.id, None));
            }
            for part in 0..placed.part_count() as u32 {
                if let Some(outline) = placed.outline_of_part(part) {
                    candidates.extend(pointer.judge(&outline, object.id, Some(part)));
                }
            }
        }
        // Flush solids share an edge, and the side of it that the pointer is on chooses between them.
        candidates.sort_by(|a, b| {
            (a.edge_distance.total_cmp(&b.edge_distance))
                .then(b.is_round_pointer.cmp(&a.is_round_pointer))
                .then(a.area.total_cmp(&b.area))
                .then(a.depth.total_cmp(&b.depth))
                .then_with(|| scene.rank_of(a.hit.object).cmp(&scene.rank_of(b.hit.object)))
        });
        candidates.into_iter().map(|candidate| candidate.hit).collect()
    }
}

impl Pointer<'_> {
    /// None if the outline is neither near the pointer nor round it.
    fn judge(&self, outline: &Outline, object: ObjectId, part: Option<u32>) -> Option<Candidate> {
        let ray = self.view.ray(self.place);
        let mut first_hit = f64::INFINITY;
        let mut area = 0.0;
        for [a, b, c] in triangles_of(outline) {
            // A closed surface covers its outline twice.
            area += (b - a).cross(c - a).dot(ray.direction).abs() / 4.0;
            if let Some(distance) = distance_to_triangle(&ray, [a, b, c])
                && ray.at(distance).y <= self.top
            {
                first_hit = first_hit.min(distance);
            }
        }
        let is_round_pointer = first_hit.is_finite();
        let edge = self.nearest_edge(outline);
        let point = match edge {
            _ if is_round_pointer => ray.at(first_hit),
            Some((_, point)) => point,
            None => return None,
        };
        Some(Candidate {
            hit: EdgeHit { object, part, point, is_on_edge: edge.is_some() },
            edge_distance: edge.map_or(f64::INFINITY, |(distance, _)| (distance / SAME_DISTANCE).round()),
            is_round_pointer,
            area: (area / self.view.pixel_size_at(point).powi(2)) as f32,
            depth: ray.origin.distance(point),
        })
    }

    /// If an edge is within reach: how many pixels away it is, and the point under the pointer at its depth.
    fn nearest_edge(&self, outline: &Outline) -> Option<(f64, DVec3)> {
        let mut nearest = None;
        let mut reach = self.reach;
        // The section is taken a little lower, so that rounding does not put it above the top.
        for ends in outline.edges().edges().chain(outline.section(self.top - 1e-9)) {
            let [a, b] = ends.map(|end| outline.to_world.transform_point3(end));
            let [low, mut high] = if a.y <= b.y { [a, b] } else { [b, a] };
            if low.y > self.top {
                continue;
            }
            if high.y > self.top {
                high = low.lerp(high, (self.top - low.y) / (high.y - low.y));
            }
            let Some(line) = Line::solid([low, high], 0).project(self.view) else { continue };
            let [from, to] = line.ends.map(|end| end.as_dvec3() - (self.place - 0.5).extend(0.0));
            let run = (to - from).truncate();
            let share = (-from.truncate().dot(run) / run.length_squared().max(1e-12)).clamp(0.0, 1.0);
            let closest = from.lerp(to, share);
            if closest.truncate().length() <= reach {
                reach = closest.truncate().length();
                nearest = Some((reach, self.view.relative_point(self.place, closest.z) + self.view.frame().eye));
            }
        }
        nearest
    }
}

/// The closed surface that an outline stands for, in the world.
fn triangles_of(outline: &Outline) -> Vec<[DVec3; 3]> {
    let mut triangles = Vec::new();
    let mut add = |corners: [DVec3; 3]| triangles.push(corners.map(|corner| outline.to_world.transform_point3(corner)));
    match outline.solid {
        Some(solid) => solid.for_each_triangle(add),
        None => {
            let corners = UNIT_BOX.corners();
            for [a, b, c, d] in [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]] {
                add([corners[a], corners[b], corners[c]]);
                add([corners[a], corners[c], corners[d]]);
            }
        }
    }
    triangles
}

/// How far along the ray it meets either side of a triangle.
fn distance_to_triangle(ray: &Ray, [a, b, c]: [DVec3; 3]) -> Option<f64> {
    let normal = (b - a).cross(c - a);
    let point = ray.meet_plane(a, normal)?;
    // A point on a diagonal must not fall between its two triangles.
    let slack = normal.length_squared() * 1e-9;
    let is_inside =
        [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| (to - from).cross(point - from).dot(normal) >= -slack);
    is_inside.then(|| ray.origin.distance(point))
}
