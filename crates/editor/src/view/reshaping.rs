//! Drags the faces, edges and corners of a solid.

use anyhow::Result;
use egui::{Color32, Painter, Pos2, Rect, Stroke, StrokeKind, vec2};
use glam::{DAffine3, DVec3};
use softbox_document::{Key, Side, snap};
use softbox_scene::SolidShape;

use super::{
    Editor, ViewPane,
    ground::Pull,
    mode::{Phase, PointerEvent, ToolState},
    selection_outline::{beside, metres},
};
use crate::theme;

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

pub struct Reshaping {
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

impl Editor {
    /// Those of the active solid, with its sides first.
    fn handles(&self, view_pane: &ViewPane) -> Vec<Handle> {
        let Some((key, Ok((solid, shape)))) =
            self.session.selection().active().map(|key| (key, self.session.document.solid(key)))
        else {
            return Vec::new();
        };
        let (world, bounds) = (self.session.world_matrix(Some(key)), shape.bounds());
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
        let is_head_on = |way: DVec3| {
            view_pane.is_orthographic() && (world.matrix3 * way).normalize_or_zero().dot(view_pane.frame.n).abs() > 0.99
        };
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
            let edges = shape.edges().filter(|_| !view_pane.is_orthographic());
            grips.extend(edges.map(|ends| (Grip::Corners(ends.into()), middle(&ends.map(|end| shape.points[end])))));
        }
        // Handles that would crowd each other give way: hidden faces first, then edges, then corners, and the far to the near.
        let mut all: Vec<_> =
            grips.into_iter().map(|(grip, at)| Handle { key, grip, at: world.transform_point3(at) }).collect();
        let order = |handle: &Handle| {
            let to_eye = if view_pane.is_orthographic() { view_pane.frame.n } else { view_pane.frame.eye - handle.at };
            let kind = match &handle.grip {
                Grip::Side(side) if (world.matrix3 * side.way).dot(to_eye) < -1e-6 => 3,
                Grip::Side(_) => 0,
                Grip::Corners(corners) => corners.len().min(2),
            };
            (kind, -handle.at.dot(view_pane.frame.n))
        };
        all.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal));
        let mut taken: Vec<Pos2> = Vec::new();
        all.retain(|handle| {
            let free =
                view_pane.to_window(handle.at).filter(|at| taken.iter().all(|other| other.distance(*at) > REACH * 1.3));
            free.inspect(|&at| taken.push(at)).is_some()
        });
        all
    }

    /// A handle of the active solid, or else a face of any.
    fn handle_at(&mut self, position: Pos2) -> Option<Handle> {
        let view_pane = self.views.active();
        let placed = self
            .handles(view_pane)
            .into_iter()
            .filter_map(|handle| Some((view_pane.to_window(handle.at)?.distance(position), handle)));
        if let Some((_, handle)) = placed.filter(|(distance, _)| *distance < REACH).min_by(|a, b| a.0.total_cmp(&b.0)) {
            return Some(handle);
        }
        let found = self.pick(position, &[])?;
        let (face, document) = (self.face_of(found)?, &self.session.document);
        let key = document.key(face.entity)?;
        let (solid, shape) = document.solid(key).ok()?;
        Some(Handle { key, grip: Grip::Side(Side::of_face(&solid, &shape, face.face)), at: found.1.point })
    }

    pub(super) fn reshape(&mut self, pointer_event: PointerEvent) -> Result<()> {
        let (step, ground) = (self.step_for(pointer_event), DVec3::Y * self.views.grid_height);
        let Some(ToolState::Reshaping(work)) = &mut self.views.work else {
            if pointer_event.phase == Phase::Press {
                let handle = self.handle_at(pointer_event.position);
                self.session.select(handle.iter().map(|handle| handle.key).collect());
                let world = self.session.world_matrix(handle.as_ref().map(|handle| handle.key));
                let work = |handle| Reshaping {
                    handle,
                    world,
                    start: pointer_event.position,
                    extrudes: pointer_event.shift,
                    moved: DVec3::ZERO,
                };
                self.views.work = handle.map(work).map(ToolState::Reshaping);
            }
            return Ok(());
        };
        if pointer_event.phase != Phase::Move {
            self.views.work = None;
            self.session.keep_preview();
            return Ok(());
        }
        let (view_pane, &Handle { key, at, ref grip }, start) =
            (&self.views.view_panes[self.views.active], &work.handle, work.start);
        match grip {
            Grip::Side(side) => {
                let (way, scale) = (work.world.matrix3 * side.way).normalize_and_length();
                let pulled = Pull { from: at, way, start }.distance(view_pane, pointer_event.position);
                let is_square = way.abs().max_element() > 1.0 - 1e-9;
                let face = side.face.filter(|_| work.extrudes);
                self.session.try_out(|session| {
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
                let normal = if view_pane.is_orthographic() { view_pane.frame.n } else { DVec3::Y };
                let [from, to] =
                    [start, pointer_event.position].map(|position| view_pane.ray(position).meet_plane(at, normal));
                let free = match pointer_event.shift && !view_pane.is_orthographic() {
                    true => {
                        DVec3::Y * Pull { from: at, way: DVec3::Y, start }.distance(view_pane, pointer_event.position)
                    }
                    false => to.zip(from).map_or(work.moved, |(to, from)| to - from),
                };
                self.session.try_out(|session| {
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

    pub(super) fn paint_reshaping(&mut self, painter: &Painter, index: usize, pointer: Option<PointerEvent>) {
        let pointed = pointer
            .filter(|_| !self.views.is_working())
            .and_then(|pointer_event| self.handle_at(pointer_event.position));
        let (view_pane, document) = (&self.views.view_panes[index], &self.session.document);
        if let Some(Handle { key, grip: Grip::Side(Side { face: Some(face), .. }), .. }) = pointed {
            document
                .surface(key, face, None)
                .iter()
                .for_each(|surface| view_pane.paint_loop(painter, &surface.corners, theme::HOT));
        }
        if let Some((key, (_, shape))) =
            self.session.selection().active().and_then(|key| Some((key, document.solid(key).ok()?)))
        {
            // Its sizes, along the edges from the low corner that is nearest the eye.
            let corners =
                shape.bounds().corners().map(|corner| self.session.world_matrix(Some(key)).transform_point3(corner));
            let nearest = [0, 1, 4, 5]
                .into_iter()
                .max_by(|&a, &b| corners[a].dot(view_pane.frame.n).total_cmp(&corners[b].dot(view_pane.frame.n)))
                .unwrap_or(0);
            [1, 2, 4].into_iter().for_each(|bit| {
                view_pane.paint_length(painter, [corners[nearest], corners[nearest ^ bit]], theme::SELECTED)
            });
        }
        if let (Some(ToolState::Reshaping(work)), Some(pointer_event)) = (&self.views.work, pointer) {
            return beside(painter, pointer_event.position, &metres(work.moved.length()));
        }
        for handle in self.handles(view_pane).iter().rev() {
            let color = if pointed.as_ref() == Some(handle) { theme::HOT } else { Color32::WHITE };
            match (&handle.grip, view_pane.to_window(handle.at)) {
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
                (Grip::Corners(corners), _) => view_pane.paint_dot(
                    painter,
                    handle.at,
                    if corners.len() == 1 || view_pane.is_orthographic() { 4.5 } else { 3.0 },
                    color,
                ),
                _ => {}
            }
        }
    }
}
