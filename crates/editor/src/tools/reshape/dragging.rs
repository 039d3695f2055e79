//! Turns the pointer's travel into a distance, and shows what that does.

use anyhow::{Context as _, Result};
use egui::Pos2;
use glam::DVec3;
use softbox_document::{Bevel, Deformation, Key, SAME_PLACE, Session, SolidEdge, snap};

use super::elements::{Element, Part};
use crate::{
    context::{Context, Pull},
    view::{PointerEvent, ViewPane},
};

/// How many times the way from the last valid place to the pointer is halved, to find where a drag must stop.
const MAX_BISECTIONS: u32 = 12;

pub(super) struct Drag {
    edit: Edit,
    travel: Travel,
    /// Where it was taken hold of, in the world.
    from: DVec3,
    start: Pos2,
    /// As far as is shown, in the world.
    pub moved: DVec3,
    /// Why it does not go as far as the pointer.
    pub refusal: Option<String>,
    /// Where the pointer last asked it to go.
    wanted: DVec3,
}

enum Edit {
    Deform(Deformation),
    /// `scale` is how long one of the solid's own metres is in the world.
    Extrude {
        key: Key,
        face: usize,
        scale: f64,
    },
    Bevel(Bevel),
}

enum Travel {
    /// Along a unit vector. With a `level`, the distance brings that onto the grid, and is not itself whole steps.
    Line { way: DVec3, level: Option<f64>, steps_per_cell: f64 },
    /// Level or in the plane of a flat view, with these corners.
    Free(Vec<DVec3>),
}

/// Faces in one plane that go along their normal stretch the selection. Anything else moves its corners.
pub(super) fn hold(session: &Session, elements: &[Element], way: DVec3) -> Result<Deformation> {
    let first = elements.first().context("nothing is picked")?;
    if let Part::Side { side, plane } = first.part {
        let is_in_plane = |other: &Element| {
            matches!(other.part, Part::Side { .. })
                && other.points.iter().all(|&point| plane.height_of(point).abs() < SAME_PLACE)
        };
        if plane.normal.dot(way).abs() > 0.999 && elements.iter().all(is_in_plane) {
            return session.hold_side(first.key, side);
        }
    }
    Ok(session.hold_corners(&points_of(elements)))
}

fn points_of(elements: &[Element]) -> Vec<DVec3> {
    elements.iter().flat_map(|element| element.points.iter().copied()).collect()
}

/// How far to move something at `from` for it to be on the grid, or else where it began.
fn onto_grid(from: f64, by: f64, step: f64) -> f64 {
    let snapped = snap(from + by, step) - from;
    if (snapped - by).abs() < by.abs() { snapped } else { 0.0 }
}

impl Drag {
    fn new(edit: Edit, travel: Travel, target: &Element, press: PointerEvent) -> Self {
        Self {
            edit,
            travel,
            from: target.at,
            start: press.position,
            moved: DVec3::ZERO,
            refusal: None,
            wanted: DVec3::ZERO,
        }
    }

    /// A drag of `target`, with whatever else is picked.
    pub fn reshape(context: &Context, picked: &[Element], target: &Element, press: PointerEvent) -> Result<Self> {
        let session = &*context.session;
        let elements = if picked.is_empty() { std::slice::from_ref(target) } else { picked };
        let Part::Side { side, plane } = target.part else {
            let points = [target.points.clone(), points_of(elements)].concat();
            return Ok(Self::new(Edit::Deform(session.hold_corners(&points)), Travel::Free(points), target, press));
        };
        let placed = session.document.placed_solid(target.key).context("it is not a solid")?;
        let edit = match side.face {
            Some(face) if press.shift => {
                Edit::Extrude { key: target.key, face, scale: (placed.world.matrix3 * side.way).length() }
            }
            _ => Edit::Deform(hold(session, elements, plane.normal)?),
        };
        let way = plane.normal;
        let travel = if placed.is_inside_of_arch(side) {
            Travel::Line { way, level: Some(placed.solid.thickness), steps_per_cell: 4.0 }
        } else {
            let carries = matches!(&edit, Edit::Deform(deformation) if deformation.carries_anything());
            let lands_on_grid = way.abs().max_element() > 1.0 - 1e-9 && !carries && elements.len() == 1;
            Travel::Line {
                way,
                level: lands_on_grid.then_some(plane.offset - way.y * context.grid_height()),
                steps_per_cell: 1.0,
            }
        };
        Ok(Self::new(edit, travel, target, press))
    }

    pub fn bevel(context: &Context, edges: &[SolidEdge], target: &Element, press: PointerEvent) -> Result<Self> {
        let bevel = context.session.plan_bevel(edges)?;
        let travel = Travel::Line { way: DVec3::X, level: None, steps_per_cell: 1.0 };
        Ok(Self::new(Edit::Bevel(bevel), travel, target, press))
    }

    pub fn is_bevel(&self) -> bool {
        matches!(self.edit, Edit::Bevel(_))
    }

    /// How far the pointer has gone in the world, before snapping.
    fn pulled(&self, pane: &ViewPane, event: PointerEvent) -> DVec3 {
        let along = |way: DVec3| way * Pull { from: self.from, way, start: self.start }.distance(pane, event.position);
        match &self.travel {
            // A chamfer grows toward or away from the eye as often as not, so any direction will do.
            Travel::Line { way, .. } if self.is_bevel() => {
                way * f64::from(event.position.distance(self.start)) * pane.point_size_at(self.from) * 2_f64.sqrt()
            }
            Travel::Line { way, .. } => along(*way),
            Travel::Free(_) => match event.typed.axis() {
                Some(axis) => along(DVec3::AXES[axis]),
                None if event.shift && !pane.is_orthographic() => along(DVec3::Y),
                None => {
                    let normal = if pane.is_orthographic() { pane.frame.n } else { DVec3::Y };
                    let [from, to] = [self.start, event.position].map(|at| pane.ray(at).meet_plane(self.from, normal));
                    to.zip(from).map_or(self.moved, |(to, from)| to - from)
                }
            },
        }
    }

    /// A typed amount goes the way that the pointer has, or else outward.
    fn typed(&self, pulled: DVec3, event: PointerEvent) -> Option<DVec3> {
        let way = match self.travel {
            Travel::Line { way, .. } => way,
            Travel::Free(_) => DVec3::AXES[event.typed.axis().unwrap_or(pulled.abs().max_position())],
        };
        Some(way * event.typed.amount()? * if pulled.dot(way) < -1e-9 { -1.0 } else { 1.0 })
    }

    fn snapped(&self, by: DVec3, step: f64, grid_height: f64) -> DVec3 {
        match &self.travel {
            Travel::Line { way, level, steps_per_cell } => {
                way * onto_grid(level.unwrap_or(0.0), by.dot(*way), step / steps_per_cell)
            }
            Travel::Free(points) => DVec3::from([0, 1, 2].map(|axis| {
                // What is on the grid stays on it. If nothing is, the corner in hand lands on it.
                let level_of = |point: &DVec3| (point - DVec3::Y * grid_height)[axis];
                let is_on_grid = |point: &DVec3| (snap(level_of(point), step) - level_of(point)).abs() < SAME_PLACE;
                onto_grid(if points.iter().any(is_on_grid) { 0.0 } else { level_of(&points[0]) }, by[axis], step)
            })),
        }
    }

    pub fn follow(&mut self, context: &mut Context, event: PointerEvent) {
        let step = context.step_for(event);
        let grid_height = context.grid_height();
        let pulled = self.pulled(context.active_pane(), event);
        let typed = self.typed(pulled, event);
        let wanted = typed.unwrap_or_else(|| self.snapped(pulled, step, grid_height));
        if std::mem::replace(&mut self.wanted, wanted) == wanted {
            return;
        }
        self.refusal = self.show(context.session, wanted).err().map(|error| format!("{error:#}"));
        if self.refusal.is_none() {
            return;
        }
        if typed.is_some() {
            // Less than was typed is not what was meant.
            let outcome = self.show(context.session, DVec3::ZERO);
            return context.report(outcome);
        }
        // The pointer may have jumped over the last valid place.
        let mut refused = wanted;
        for _ in 0..MAX_BISECTIONS {
            let between = self.snapped(self.moved.midpoint(refused), step, grid_height);
            if between == self.moved || between == refused {
                break;
            }
            if self.show(context.session, between).is_err() {
                refused = between;
            }
        }
    }

    fn show(&mut self, session: &mut Session, by: DVec3) -> Result<()> {
        let distance = match self.travel {
            Travel::Line { way, .. } => by.dot(way),
            Travel::Free(_) => by.length(),
        };
        match &self.edit {
            Edit::Deform(deformation) => session.preview_deformation(deformation, by)?,
            _ if distance == 0.0 => session.discard_preview(),
            &Edit::Extrude { key, face, scale } => {
                session.try_out(|session| session.extrude_face(key, face, distance / scale))?
            }
            Edit::Bevel(bevel) => session.try_out(|session| session.bevel(bevel, distance))?,
        }
        self.moved = by;
        Ok(())
    }

    /// Makes a step of what is shown. Returns how far the picked elements have gone.
    pub fn finish(self, context: &mut Context) -> Result<DVec3> {
        let mut moved = DVec3::ZERO;
        if let Edit::Deform(deformation) = &self.edit {
            context.session.deform(deformation, self.moved)?;
            moved = self.moved;
        } else {
            context.session.keep_preview();
        }
        if let Some(refusal) = self.refusal {
            context.report(Err(anyhow::anyhow!(refusal)));
        }
        Ok(moved)
    }

    pub fn cancel(mut self, context: &mut Context) {
        let outcome = self.show(context.session, DVec3::ZERO);
        context.report(outcome);
    }
}
