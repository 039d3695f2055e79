//! Draws a solid: a drag for its base, and then a pull for its height.

use anyhow::{Result, ensure};
use egui::Painter;
use glam::{DAffine3, DMat3, DVec3};
use softbox_document::{Document, snap};
use softbox_geometry::Aabb;
use softbox_scene::{Solid, SolidShape, Solids, tidy};

use super::{
    Editor,
    ground::{Ground, Pull},
    mode::{Phase, PointerEvent, ToolState},
    selection_outline::{beside, sizes},
};
use crate::theme;

pub struct Drawing {
    ground: Ground,
    /// Opposite corners of the base, in the ground's frame. There is no second until the pointer has moved.
    start: DVec3,
    end: Option<DVec3>,
    pressed_at: egui::Pos2,
    /// Out of the surface. Into a solid, it makes a cutter.
    depth: f64,
    /// How far it is through the solid that it is drawn on.
    through: Option<f64>,
    pull: Option<Pull>,
}

impl Drawing {
    pub fn is_pulling(&self) -> bool {
        self.pull.is_some()
    }

    fn bounds(&self) -> Option<Aabb> {
        Some(Aabb::around([self.start, self.end? + DVec3::AXES[self.ground.axis] * self.ground.outward * self.depth]))
    }

    /// An opening belongs to the solid under its middle. The press may have been on the edge of the floor below that.
    fn follow_middle(&mut self, document: &Document) {
        let middle = self.start.midpoint(self.end.unwrap_or(self.start));
        let inside = Aabb::around([self.ground.to_world.transform_point3(middle) - self.ground.normal() * 1e-3]);
        let solids = document.world.resource::<Solids>().all();
        let holders = solids.filter(|(_, built)| !built.is_cutter && built.bounds.union(inside) == built.bounds);
        let holders: Vec<_> = holders.filter_map(|(entity, _)| document.key(entity)).collect();
        if self.ground.solid.is_none_or(|own| !holders.contains(&own))
            && let Some(&other) = holders.iter().min()
        {
            self.ground.solid = Some(other);
            self.through = thickness_under(&self.ground, document);
            self.depth = self.through.map_or(self.depth, |through| -through);
        }
    }

    /// The shape's own axes, in the ground's frame.
    fn axes(&self, shape: SolidShape, size: DVec3) -> DMat3 {
        let (out, drag) =
            (DVec3::AXES[self.ground.axis] * self.ground.outward, self.end.unwrap_or_default() - self.start);
        let (longer, is_on_wall) = (if size.x > size.z { DVec3::X } else { DVec3::Z }, self.ground.axis != 1);
        let (up, back) = match shape {
            SolidShape::Cylinder | SolidShape::Cone if is_on_wall => (out, DVec3::NEG_Y),
            SolidShape::Ramp | SolidShape::Stairs | SolidShape::Arch if is_on_wall => (DVec3::Y, out),
            // They rise the way that the base was dragged.
            SolidShape::Ramp | SolidShape::Stairs => (DVec3::Y, longer * -longer.dot(drag).signum()),
            SolidShape::Arch if size.z > size.x => (DVec3::Y, DVec3::X),
            _ => (DVec3::Y, DVec3::Z),
        };
        DMat3::from_cols(up.cross(back), up, back)
    }
}

/// How far it is through the ground's solid.
fn thickness_under(ground: &Ground, document: &Document) -> Option<f64> {
    let to_ground = ground.to_world.inverse() * document.world_matrix(ground.solid);
    let shape = document.solid(ground.solid?).ok()?.1.transformed(&to_ground);
    shape.points.iter().map(|point| (ground.level - point[ground.axis]) * ground.outward).reduce(f64::max)
}

impl Editor {
    pub(super) fn draw_solid(&mut self, pointer_event: PointerEvent, cuts_through: bool) -> Result<()> {
        let step = self.step_for(pointer_event);
        let Some(ToolState::Drawing(drawing)) = &mut self.views.work else {
            return if pointer_event.phase == Phase::Press {
                self.start_drawing(pointer_event, cuts_through)
            } else {
                Ok(())
            };
        };
        let view_pane = &self.views.view_panes[self.views.active];
        match (pointer_event.phase, drawing.pull) {
            (Phase::Move, None)
                if drawing.end.is_some() || pointer_event.position.distance(drawing.pressed_at) > 4.0 =>
            {
                let Some((exact, mut end)) = drawing
                    .ground
                    .exact(view_pane, pointer_event.position)
                    .zip(drawing.ground.snapped(view_pane, pointer_event.position, step))
                else {
                    return Ok(());
                };
                // A side with no length gets one step.
                for axis in (0..3).filter(|&axis| axis != drawing.ground.axis) {
                    if (end[axis] - drawing.start[axis]).abs() < step / 2.0 {
                        end[axis] = drawing.start[axis] + step.copysign(exact[axis] - drawing.start[axis]);
                    }
                }
                drawing.end = Some(end);
                if cuts_through && !view_pane.is_orthographic() {
                    drawing.follow_middle(&self.session.document);
                }
            }
            (Phase::Move, Some(pull)) => {
                let pulled = pull.distance(view_pane, pointer_event.position);
                let is_inward = pulled < -view_pane.point_size_at(pull.from) * 8.0;
                let depth = snap(pulled.abs(), step).max(step);
                drawing.depth = if is_inward { -depth.min(drawing.through.unwrap_or(depth)) } else { depth };
            }
            (Phase::Release, None) if !cuts_through && !view_pane.is_orthographic() && drawing.end.is_some() => {
                let from = drawing.ground.to_world.transform_point3(drawing.end.unwrap_or_default());
                drawing.pull = Some(Pull { from, way: drawing.ground.normal(), start: pointer_event.position });
                return Ok(());
            }
            (Phase::Release, None) | (Phase::Press | Phase::Confirm, Some(_)) => {
                self.views.work = None;
                self.session.keep_preview();
                return Ok(());
            }
            _ => return Ok(()),
        }

        let (Some(bounds), shape) =
            (drawing.bounds(), if cuts_through { self.workspace.tools.opening } else { self.workspace.tools.shape })
        else {
            return Ok(());
        };
        let cut = drawing.depth < 0.0 && drawing.through.is_some();
        let (axes, parent) = (drawing.axes(shape, bounds.size()), drawing.ground.solid.filter(|_| cut));
        let size = tidy((axes.transpose() * bounds.size()).abs(), DVec3::ZERO);
        let world = drawing.ground.to_world
            * DAffine3::from_mat3_translation(axes, bounds.centre() - axes.y_axis * size.y / 2.0);
        let solid = Solid {
            shape,
            size,
            cut,
            material: if cut { String::new() } else { self.views.brush.material.clone() },
            ..Solid::default()
        };
        self.session.try_out(|session| session.add_solid(&solid, &world, parent))
    }

    fn start_drawing(&mut self, pointer_event: PointerEvent, cuts_through: bool) -> Result<()> {
        let (ground, step) = (self.ground_at(pointer_event.position), self.step_for(pointer_event));
        let (view_pane, through) = (self.views.active(), thickness_under(&ground, &self.session.document));
        ensure!(
            through.is_some() || !cuts_through,
            "start the cut on a solid. A model cannot be cut, and a prefab only from inside"
        );
        let usual = if view_pane.is_orthographic() { self.workspace.tools.height } else { step };
        let depth = through.filter(|_| cuts_through).map_or(usual, |through| -through);
        let drawing = |start| Drawing {
            ground,
            start,
            end: None,
            pressed_at: pointer_event.position,
            depth,
            through,
            pull: None,
        };
        self.views.work = ground.snapped(view_pane, pointer_event.position, step).map(drawing).map(ToolState::Drawing);
        Ok(())
    }

    pub(super) fn paint_drawing(&mut self, painter: &Painter, index: usize, pointer: Option<PointerEvent>) {
        let Some(ToolState::Drawing(drawing)) = &self.views.work else {
            return pointer.into_iter().for_each(|pointer_event| self.paint_cursor(painter, pointer_event));
        };
        let Some(bounds) = drawing.bounds() else { return };
        for ends in bounds.edges() {
            self.views.view_panes[index].paint_line(
                painter,
                ends.map(|end| drawing.ground.to_world.transform_point3(end)),
                theme::HOT,
            );
        }
        pointer.into_iter().for_each(|pointer_event| beside(painter, pointer_event.position, &sizes(bounds.size())));
    }
}
