//! Drags the faces, edges and corners of a solid.

use anyhow::Result;
use egui::{Color32, Pos2, Rect, Stroke, StrokeKind, vec2};
use glam::{DAffine3, DVec3};
use softbox_document::{Key, Side, snap};
use softbox_scene::SolidShape;

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context, Pull},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, ViewPane, beside, metres},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<ReshapeTool>(
        ActionSpec::for_tool("reshape", "Reshape").in_menu(MenuPlace::new("Build", 1, 0)).in_toolbar("Reshape"),
    );
}

#[derive(Default)]
struct ReshapeTool {
    work: Option<Reshaping>,
}

impl Tool for ReshapeTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let step = context.step_for(event);
        let ground = DVec3::Y * context.grid_height();
        let Some(work) = &mut self.work else {
            if event.phase == Phase::Press {
                let handle = handle_at(context, event.position);
                context.session.select(handle.iter().map(|handle| handle.key).collect());
                let world = context.session.world_matrix(handle.as_ref().map(|handle| handle.key));
                let work = |handle| Reshaping {
                    handle,
                    world,
                    start: event.position,
                    extrudes: event.shift,
                    moved: DVec3::ZERO,
                };
                self.work = handle.map(work);
            }
            return Ok(());
        };
        if event.phase != Phase::Move {
            self.work = None;
            context.session.keep_preview();
            return Ok(());
        }
        let (pane, &Handle { key, at, ref grip }, start) =
            (&context.views.panes[context.views.active], &work.handle, work.start);
        match grip {
            Grip::Side(side) => {
                let (way, scale) = (work.world.matrix3 * side.way).normalize_and_length();
                let pulled = Pull { from: at, way, start }.distance(pane, event.position);
                let is_square = way.abs().max_element() > 1.0 - 1e-9;
                let face = side.face.filter(|_| work.extrudes);
                context.session.try_out(|session| {
                    // The side's own place, since the pointer may have met a step or a slope short of it.
                    let (solid, shape) = session.document.solid(key)?;
                    let is_inside = side.face.and_then(|face| shape.faces.get(face)?.curve) == Some("inside");
                    let reach = shape
                        .points
                        .iter()
                        .map(|&point| (work.world.transform_point3(point) - ground).dot(way))
                        .fold(f64::MIN, f64::max);
                    let distance = match (is_inside, is_square) {
                        (true, _) => onto_grid(solid.thickness, pulled, step / 4.0),
                        (_, true) => onto_grid(reach, pulled, step),
                        _ => snap(pulled, step),
                    };
                    work.moved = way * distance;
                    match face {
                        Some(_) if distance == 0.0 => Ok(()),
                        Some(face) => session.extrude_face(key, face, distance / scale),
                        None => session.push_side(key, *side, distance / scale),
                    }
                })
            }
            Grip::Corners(corners) => {
                let normal = if pane.is_orthographic() { pane.frame.n } else { DVec3::Y };
                let [from, to] = [start, event.position].map(|position| pane.ray(position).meet_plane(at, normal));
                let free = match event.shift && !pane.is_orthographic() {
                    true => DVec3::Y * Pull { from: at, way: DVec3::Y, start }.distance(pane, event.position),
                    false => to.zip(from).map_or(work.moved, |(to, from)| to - from),
                };
                context.session.try_out(|session| {
                    let first = session
                        .document
                        .solid(key)?
                        .1
                        .points
                        .get(corners[0])
                        .map_or(at, |&point| work.world.transform_point3(point));
                    work.moved = DVec3::from([0, 1, 2].map(|axis| onto_grid((first - ground)[axis], free[axis], step)));
                    session.move_corners(key, corners, work.world.matrix3.inverse() * work.moved)
                })
            }
        }
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_snapping("Drag a face, with Shift to extrude. Drag a corner or an edge, with Shift for up and down")
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        let pointed = pointer.filter(|_| self.work.is_none()).and_then(|event| handle_at(context, event.position));
        let pane = context.pane(index);
        let document = &context.session.document;
        if let Some(Handle { key, grip: Grip::Side(Side { face: Some(face), .. }), .. }) = pointed
            && let Ok(surface) = &document.surface(key, face, None)
        {
            pane.paint_loop(painter, &surface.corners, theme::HOT);
        }
        if let Some((key, (_, shape))) =
            context.session.selection().active().and_then(|key| Some((key, document.solid(key).ok()?)))
        {
            // Its sizes, along the edges from the low corner that is nearest the eye.
            let corners =
                shape.bounds().corners().map(|corner| context.session.world_matrix(Some(key)).transform_point3(corner));
            let nearest = [0, 1, 4, 5]
                .into_iter()
                .max_by(|&a, &b| corners[a].dot(pane.frame.n).total_cmp(&corners[b].dot(pane.frame.n)))
                .unwrap_or(0);
            for bit in [1, 2, 4] {
                pane.paint_length(painter, [corners[nearest], corners[nearest ^ bit]], theme::SELECTED);
            }
        }
        if let (Some(work), Some(event)) = (&self.work, pointer) {
            return beside(painter, event.position, &metres(work.moved.length()));
        }
        for handle in handles(context, pane).iter().rev() {
            let color = if pointed.as_ref() == Some(handle) { theme::HOT } else { Color32::WHITE };
            match (&handle.grip, pane.to_window(handle.at)) {
                (Grip::Side(side), Some(at)) => {
                    let color = if color == theme::HOT { color } else { theme::AXES[side.way.abs().max_position()] };
                    painter.rect(
                        Rect::from_center_size(at, vec2(10.0, 10.0)),
                        1,
                        color,
                        Stroke::new(1.0, theme::SHADE),
                        StrokeKind::Outside,
                    );
                }
                (Grip::Corners(corners), _) => pane.paint_dot(
                    painter,
                    handle.at,
                    if corners.len() == 1 || pane.is_orthographic() { 4.5 } else { 3.0 },
                    color,
                ),
                _ => {}
            }
        }
    }
}

/// In points.
const REACH: f32 = 9.0;

/// A solid with more corners than this shows no handles on them.
const MAX_CORNERS: usize = 64;

#[derive(Clone, PartialEq)]
enum Grip {
    Side(Side),
    Corners(Vec<usize>),
}

#[derive(Clone, PartialEq)]
struct Handle {
    key: Key,
    grip: Grip,
    /// In the world.
    at: DVec3,
}

struct Reshaping {
    handle: Handle,
    /// The solid's, before the drag.
    world: DAffine3,
    start: Pos2,
    extrudes: bool,
    moved: DVec3,
}

/// How far to move something at `from` for it to be on the grid, or else where it began.
fn onto_grid(from: f64, by: f64, step: f64) -> f64 {
    Some(snap(from + by, step) - from).filter(|snapped| (snapped - by).abs() < by.abs()).unwrap_or(0.0)
}

/// Those of the active solid, with its sides first.
fn handles(context: &Context, pane: &ViewPane) -> Vec<Handle> {
    let Some((key, Ok((solid, shape)))) =
        context.session.selection().active().map(|key| (key, context.session.document.solid(key)))
    else {
        return Vec::new();
    };
    let world = context.session.world_matrix(Some(key));
    let bounds = shape.bounds();
    let middle = |points: &[DVec3]| points.iter().sum::<DVec3>() / points.len() as f64;
    let mut grips: Vec<(Grip, DVec3)> = match solid.shape {
        SolidShape::Convex => {
            let faces = shape.faces.iter().enumerate().take(MAX_CORNERS);
            faces
                .map(|(index, face)| {
                    (Grip::Side(Side::of_face(&solid, &shape, index)), middle(&shape.corners_of(face)))
                })
                .collect()
        }
        _ => (DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]))
            .map(|way| {
                let at = bounds.centre() + way * bounds.size() / 2.0;
                let face = shape
                    .faces
                    .iter()
                    .position(|face| face.plane.normal.dot(way) > 0.999 && face.plane.height_of(at).abs() < 1e-6);
                (Grip::Side(Side { face, way }), at)
            })
            .collect(),
    };
    let is_head_on =
        |way: DVec3| pane.is_orthographic() && (world.matrix3 * way).normalize_or_zero().dot(pane.frame.n).abs() > 0.99;
    grips.retain(|(grip, _)| !matches!(grip, Grip::Side(side) if is_head_on(side.way)));
    let has_corners = matches!(solid.shape, SolidShape::Box | SolidShape::Ramp | SolidShape::Convex);
    if has_corners && shape.points.len() <= MAX_CORNERS {
        // In a flat view, the corners that are behind one another move together.
        let stacked = |corner: usize| {
            (0..shape.points.len())
                .filter(|&other| other == corner || is_head_on(shape.points[other] - shape.points[corner]))
                .collect()
        };
        grips.extend((0..shape.points.len()).map(|corner| (Grip::Corners(stacked(corner)), shape.points[corner])));
        let edges = shape.edges().filter(|_| !pane.is_orthographic());
        grips.extend(edges.map(|ends| (Grip::Corners(ends.into()), middle(&ends.map(|end| shape.points[end])))));
    }
    // Handles that would crowd each other give way: hidden faces first, then edges, then corners, and the far to the near.
    let mut all: Vec<_> =
        grips.into_iter().map(|(grip, at)| Handle { key, grip, at: world.transform_point3(at) }).collect();
    let order = |handle: &Handle| {
        let to_eye = if pane.is_orthographic() { pane.frame.n } else { pane.frame.eye - handle.at };
        let kind = match &handle.grip {
            Grip::Side(side) if (world.matrix3 * side.way).dot(to_eye) < -1e-6 => 3,
            Grip::Side(_) => 0,
            Grip::Corners(corners) => corners.len().min(2),
        };
        (kind, -handle.at.dot(pane.frame.n))
    };
    all.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal));
    let mut taken: Vec<Pos2> = Vec::new();
    all.retain(|handle| {
        let free = pane.to_window(handle.at).filter(|at| taken.iter().all(|other| other.distance(*at) > REACH * 1.3));
        free.inspect(|&at| taken.push(at)).is_some()
    });
    all
}

/// A handle of the active solid, or else a face of any.
fn handle_at(context: &mut Context, position: Pos2) -> Option<Handle> {
    let pane = context.active_pane();
    let placed = handles(context, pane)
        .into_iter()
        .filter_map(|handle| Some((pane.to_window(handle.at)?.distance(position), handle)));
    if let Some((_, handle)) = placed.filter(|(distance, _)| *distance < REACH).min_by(|a, b| a.0.total_cmp(&b.0)) {
        return Some(handle);
    }
    let found = context.pick(position, &[])?;
    let face = context.face_of(found)?;
    let document = &context.session.document;
    let key = document.key(face.entity)?;
    let (solid, shape) = document.solid(key).ok()?;
    Some(Handle { key, grip: Grip::Side(Side::of_face(&solid, &shape, face.face)), at: found.1.point })
}
