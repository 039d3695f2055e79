//! Finds the handle, the edge and the face that the pointer is on, and the corners in a box.

use egui::{Pos2, Rect, vec2};
use glam::DVec3;
use softbox_document::{Key, PlacedSolid, SAME_PLACE};
use softbox_geometry::Face;
use softbox_scene::Solids;

use super::{
    Mode,
    elements::{Element, Part, Subject},
};
use crate::{context::Context, view::ViewPane};

/// In points: how near the pointer must be to a handle, and to an edge, to take it.
const HANDLE_REACH: f32 = 9.0;
const EDGE_REACH: f32 = 6.0;

/// In points. The handles of corners, edges and hidden faces show only this near to the pointer.
const SHOWING_REACH: f32 = 60.0;

const MAX_NEARBY_HANDLES: usize = 16;

/// What is at the pointer.
#[derive(Default)]
pub(super) struct Pointed {
    pub handle: Option<Element>,
    pub edge: Option<Element>,
    /// In a flat view, it is one that is seen edge-on.
    pub face: Option<Element>,
    pub solid: Option<Key>,
    /// The handles to show, with the nearest first.
    pub nearby: Vec<Element>,
}

impl Pointed {
    pub fn at(context: &mut Context, subject: &Subject, mode: Mode, position: Pos2) -> Self {
        if context.active_pane().is_orthographic() {
            Self::in_flat_view(context, subject, mode, position)
        } else {
            Self::in_perspective(context, subject, mode, position)
        }
    }

    /// What a click picks.
    pub fn clicked(&self) -> Option<&Element> {
        // The square of a wall's narrow end covers the corner of the room, which is what a click there means.
        let is_upright = |edge: &Element| (edge.points[1] - edge.points[0]).normalize().y.abs() > 0.999;
        let is_on_side = self.handle.as_ref().is_some_and(|handle| matches!(handle.part, Part::Side { .. }));
        let corner = self.edge.as_ref().filter(|edge| is_on_side && is_upright(edge));
        corner.or(self.handle.as_ref()).or(self.edge.as_ref()).or(self.face.as_ref())
    }

    fn in_flat_view(context: &mut Context, subject: &Subject, mode: Mode, position: Pos2) -> Self {
        let mut strangers = solids_in_flat_view(context, position);
        let solid = strangers.first().map(|placed| placed.key);
        strangers.retain(|placed| !subject.holds(placed.key));
        let pane = context.active_pane();
        let near: Vec<_> = subject.solids.iter().filter(|placed| is_near(pane, placed, position)).collect();

        let mut handles = Vec::new();
        let others = strangers.iter().filter(|_| mode != Mode::Faces);
        for placed in near.iter().copied().chain(others).filter(|placed| placed.has_free_corners()) {
            for &corner in &placed.corners {
                if distance_to(pane, corner, position) > SHOWING_REACH {
                    continue;
                }
                let is_in_front =
                    |stack: &&mut Element| (stack.at - corner).reject_from(pane.frame.n).length() < SAME_PLACE;
                match handles.iter_mut().find(is_in_front) {
                    Some(stack) => stack.points.push(corner),
                    None => handles.push(Element::corner(placed.key, corner)),
                }
            }
        }
        if mode == Mode::Faces {
            handles.extend(subject.side_handles.iter().filter(|handle| !is_head_on(pane, handle)).cloned());
        }
        let mut pointed = Self { solid, ..Self::with_handles(pane, handles, position) };
        if mode == Mode::Faces {
            let selected = face_seen_edge_on(pane, near.iter().copied(), position);
            pointed.face = selected.or_else(|| face_seen_edge_on(pane, strangers.iter(), position));
        }
        pointed
    }

    fn in_perspective(context: &mut Context, subject: &Subject, mode: Mode, position: Pos2) -> Self {
        let hit = context.solid_at(position);
        let mut solids = solids_around(context, position);
        let lone = subject.lone_solid();
        if let Some(lone) = lone.filter(|lone| solids.iter().all(|placed| placed.key != lone.key)) {
            solids.push(lone.clone());
        }
        let pane = context.active_pane();

        let mut sides = Vec::new();
        let mut handles = Vec::new();
        let mut edges = Vec::new();
        if mode == Mode::Faces {
            sides.extend(subject.side_handles.iter().cloned());
        }
        for placed in &solids {
            let has_handles = placed.has_free_corners() && (subject.holds(placed.key) || mode == Mode::Corners);
            let in_front = edges_in_front(pane, placed);
            if has_handles && mode == Mode::Faces && lone.is_none() {
                let own = placed.sides().into_iter().map(|side| Element::side(placed, side));
                sides.extend(own.filter(|side| faces_eye(pane, side)));
            }
            for ends in in_front {
                if has_handles && mode != Mode::Bevel {
                    handles.extend(ends.map(|end| Element::corner(placed.key, end)));
                }
                if has_handles && mode == Mode::Faces {
                    handles.push(Element::edge(placed.key, ends));
                }
                if let Some((distance, at)) =
                    nearest_on(pane, ends, position).filter(|(distance, _)| *distance < EDGE_REACH)
                {
                    // Of edges that lie together, a selected solid's is meant.
                    let handicap = if subject.holds(placed.key) { 0.0 } else { 2.0 };
                    edges.push((distance + handicap, Element { at, ..Element::edge(placed.key, ends) }));
                }
            }
        }
        // The middle of an edge gives way to the square of a narrow face.
        let is_crowded = |edge: &Element| {
            let at = pane.to_window(edge.at);
            let mut shown = sides.iter().filter(|side| faces_eye(pane, side));
            edge.part == Part::Edge
                && shown.any(|side| at.is_some_and(|at| distance_to(pane, side.at, at) < HANDLE_REACH * 1.3))
        };
        handles.retain(|handle| !is_crowded(handle));
        let nearby = Self::with_handles(pane, [sides, handles].concat(), position).nearby;

        let mut face = None;
        if let Some(hit) = hit
            && let Some(placed) =
                solids.iter().find(|placed| placed.key == hit.key && hit.face < placed.shape.faces.len())
        {
            face = Some(Element { at: hit.point, ..Element::side(placed, placed.side_of(hit.face)) });
        }
        let selected = solids.iter().filter(|placed| subject.holds(placed.key));
        let face = narrow_face_at(pane, selected, position).or(face);

        let mut is_shown = |element: &Element| {
            lone.is_some_and(|lone| lone.key == element.key)
                || subject.side_handles.contains(element)
                || is_in_sight(context, element.at)
        };
        let nearby: Vec<_> = nearby.into_iter().filter(&mut is_shown).collect();
        // A corner comes before the seam beside it, where the edges of two solids lie together.
        let all: Vec<_> = edges.iter().map(|(_, edge)| edge.clone()).collect();
        for (distance, edge) in &mut edges {
            if all.iter().any(|other| other.key != edge.key && edge.is_among(std::slice::from_ref(other))) {
                *distance += EDGE_REACH / 2.0;
            }
        }
        edges.sort_by(|a, b| a.0.total_cmp(&b.0));
        let edge = edges.into_iter().map(|(_, edge)| edge).find(is_shown);
        Self {
            edge,
            face,
            solid: hit.map(|hit| hit.key),
            ..Self::with_handles(context.active_pane(), nearby, position)
        }
    }

    fn with_handles(pane: &ViewPane, mut handles: Vec<Element>, position: Pos2) -> Self {
        let distance = |handle: &Element| distance_to(pane, handle.at, position);
        handles.retain(|handle| distance(handle) < SHOWING_REACH);
        // A face that looks away gives way to whatever is in front of it.
        let order = |handle: &Element| distance(handle) + if faces_eye(pane, handle) { 0.0 } else { HANDLE_REACH };
        handles.sort_by(|a, b| order(a).total_cmp(&order(b)));
        handles.dedup_by(|a, b| a.at == b.at);
        handles.truncate(MAX_NEARBY_HANDLES);
        let handle = handles.iter().find(|handle| distance(handle) < HANDLE_REACH).cloned();
        Self { handle, nearby: handles, ..Self::default() }
    }
}

/// In points.
fn distance_to(pane: &ViewPane, point: DVec3, position: Pos2) -> f32 {
    pane.to_window(point).map_or(f32::INFINITY, |at| at.distance(position))
}

fn is_near(pane: &ViewPane, placed: &PlacedSolid, position: Pos2) -> bool {
    let mut area = Rect::NOTHING;
    for at in placed.corners.iter().filter_map(|&corner| pane.to_window(corner)) {
        area.extend_with(at);
    }
    area.expand(SHOWING_REACH).contains(position)
}

/// How far the pointer is from a segment in the window, and the point of it that is nearest.
fn nearest_on(pane: &ViewPane, ends: [DVec3; 2], position: Pos2) -> Option<(f32, DVec3)> {
    let (way, length) = (ends[1] - ends[0]).normalize_and_length();
    let point = ends[0] + way * pane.ray(position).closest_along(ends[0], way)?.clamp(0.0, length);
    Some((distance_to(pane, point, position), point))
}

fn to_eye(pane: &ViewPane, point: DVec3) -> DVec3 {
    if pane.is_orthographic() { pane.frame.n } else { pane.frame.eye - point }
}

/// False only for a side that looks away.
pub(super) fn faces_eye(pane: &ViewPane, element: &Element) -> bool {
    let Part::Side { plane, .. } = element.part else { return true };
    plane.normal.dot(to_eye(pane, element.at)) > -1e-6
}

/// Whether it is a side that a flat view looks straight at, so that it cannot be pulled there.
pub(super) fn is_head_on(pane: &ViewPane, element: &Element) -> bool {
    let Part::Side { plane, .. } = element.part else { return false };
    pane.is_orthographic() && plane.normal.dot(pane.frame.n).abs() > 0.99
}

fn is_face_in_front(pane: &ViewPane, placed: &PlacedSolid, face: &Face) -> bool {
    face.plane.normal.dot(to_eye(pane, placed.shape.points[face.corners[0]])) > 0.0
}

fn edges_round(placed: &PlacedSolid, face: &Face) -> Vec<[DVec3; 2]> {
    let next = face.corners.iter().cycle().skip(1);
    let ends = face.corners.iter().zip(next).map(|(&from, &to)| [from.min(to), from.max(to)]);
    ends.map(|ends| ends.map(|end| placed.shape.points[end])).collect()
}

/// The edges of the faces that look toward the eye, of a solid whose corners can move.
fn edges_in_front(pane: &ViewPane, placed: &PlacedSolid) -> Vec<[DVec3; 2]> {
    let faces =
        placed.shape.faces.iter().filter(|face| placed.has_free_corners() && is_face_in_front(pane, placed, face));
    faces.flat_map(|face| edges_round(placed, face)).collect()
}

/// The solids that are seen at the pointer, or a few points from it.
fn solids_around(context: &mut Context, position: Pos2) -> Vec<PlacedSolid> {
    let mut solids: Vec<PlacedSolid> = Vec::new();
    for offset in [vec2(0.0, 0.0), vec2(0.0, 1.0), vec2(-0.9, -0.5), vec2(0.9, -0.5)] {
        if let Some(hit) = context.solid_at(position + offset * EDGE_REACH)
            && solids.iter().all(|placed| placed.key != hit.key)
        {
            solids.extend(context.session.document.placed_solid(hit.key));
        }
    }
    solids
}

/// In a drawing, the solids whose edges are at the pointer or round it, with the likeliest first.
fn solids_in_flat_view(context: &mut Context, position: Pos2) -> Vec<PlacedSolid> {
    if !context.active_pane().is_drawing() {
        return solids_around(context, position);
    }
    let session = &*context.session;
    let picks = context.views.pick_by_edges(&session.document.world, position, &[]);
    let keys = picks.into_iter().filter_map(|pick| session.document.key(pick.entity));
    let keys = keys.filter(|&key| session.is_reshapable(key));
    keys.filter_map(|key| session.document.placed_solid(key)).take(MAX_NEARBY_HANDLES).collect()
}

/// Whether nothing stands well in front of a point.
fn is_in_sight(context: &mut Context, point: DVec3) -> bool {
    let Some(position) = context.active_pane().to_window(point) else { return false };
    let Some((_, hit)) = context.pick(position, &[]) else { return true };
    let pane = context.active_pane();
    hit.point.distance(pane.frame.eye) > point.distance(pane.frame.eye) - pane.point_size_at(point) * 8.0
}

/// The face whose line in a flat view is nearest to the pointer.
fn face_seen_edge_on<'a>(
    pane: &ViewPane,
    solids: impl Iterator<Item = &'a PlacedSolid>,
    position: Pos2,
) -> Option<Element> {
    let mut best = None;
    let mut least = EDGE_REACH;
    for placed in solids {
        for (index, face) in placed.shape.faces.iter().enumerate() {
            if face.plane.normal.dot(pane.frame.n).abs() > 0.01 {
                continue;
            }
            // Where lines lie together, a solid comes before a cutter, and a top before what rests on it.
            let handicap =
                if placed.solid.cut { 0.2 } else { 0.0 } + if face.plane.normal.y < -0.5 { 0.1 } else { 0.0 };
            for ends in edges_round(placed, face) {
                if let Some((distance, at)) = nearest_on(pane, ends, position)
                    && distance + handicap < least - 0.01
                {
                    least = distance + handicap;
                    best = Some(Element { at, ..Element::side(placed, placed.side_of(index)) });
                }
            }
        }
    }
    best
}

/// The top of a wall is a thin target, so a near miss counts.
fn narrow_face_at<'a>(
    pane: &ViewPane,
    solids: impl Iterator<Item = &'a PlacedSolid>,
    position: Pos2,
) -> Option<Element> {
    for placed in solids.filter(|placed| placed.has_free_corners()) {
        for (index, face) in placed.shape.faces.iter().enumerate() {
            if face.plane.normal.y < 0.99 || !is_face_in_front(pane, placed, face) {
                continue;
            }
            let near = edges_round(placed, face).into_iter().filter_map(|ends| nearest_on(pane, ends, position));
            let near: Vec<_> = near.filter(|(distance, _)| *distance < EDGE_REACH * 1.5).collect();
            if let [(_, at), _, ..] = near[..] {
                return Some(Element { at, ..Element::side(placed, placed.side_of(index)) });
            }
        }
    }
    None
}

fn is_inside(context: &Context, area: Rect, point: DVec3) -> bool {
    context.active_pane().to_window(point).is_some_and(|at| area.contains(at))
}

/// In a flat view, those behind count too.
fn is_boxed(context: &mut Context, area: Rect, point: DVec3) -> bool {
    is_inside(context, area, point) && (context.active_pane().is_orthographic() || is_in_sight(context, point))
}

pub(super) fn corners_in(context: &mut Context, subject: &Subject, area: Rect) -> Vec<Element> {
    let mut corners = Vec::new();
    for placed in &subject.solids {
        for &corner in &placed.corners {
            if is_boxed(context, area, corner) {
                corners.push(Element::corner(placed.key, corner));
            }
        }
    }
    corners
}

pub(super) fn solids_with_corners_in(context: &mut Context, area: Rect) -> Vec<Key> {
    let document = &context.session.document;
    let mut boxed = Vec::new();
    for (entity, built) in document.world.resource::<Solids>().all() {
        let (Some(key), Ok(shape)) = (document.key(entity), &built.shape) else { continue };
        let world = document.world_matrix(Some(key));
        let corners = shape.points.iter().map(|&point| world.transform_point3(point));
        boxed.extend(corners.filter(|&corner| is_inside(context, area, corner)).map(|corner| (key, corner)));
    }
    let mut keys = Vec::new();
    for (key, corner) in boxed {
        if keys.last() != Some(&key) && context.session.is_reshapable(key) && is_boxed(context, area, corner) {
            keys.push(key);
        }
    }
    keys.sort_unstable();
    keys
}
