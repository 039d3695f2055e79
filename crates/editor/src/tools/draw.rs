//! Draws a solid: a drag for its base, and then a pull for its height.

use anyhow::{Result, ensure};
use egui::Ui;
use glam::{DAffine3, DMat3, DVec3};
use softbox_document::{Document, snap};
use softbox_geometry::Aabb;
use softbox_scene::{Solid, SolidShape, Solids, tidy};

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context, Ground, Pull},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, beside, sizes},
    widgets::length_field,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<DrawTool<false>>(
        ActionSpec::for_tool("draw", "Draw a solid").in_menu(MenuPlace::new("Build", 0, 0)).in_toolbar("Draw"),
    );
    extensions.add_tool::<DrawTool<true>>(
        ActionSpec::for_tool("opening", "Cut an opening").in_menu(MenuPlace::new("Build", 0, 1)).in_toolbar("Opening"),
    );
}

const SHAPES: &[SolidShape] = &[
    SolidShape::Box,
    SolidShape::Ramp,
    SolidShape::Stairs,
    SolidShape::Cylinder,
    SolidShape::Cone,
    SolidShape::Sphere,
    SolidShape::Arch,
];
const OPENINGS: &[SolidShape] = &[SolidShape::Box, SolidShape::Cylinder];

/// Draw, or Opening if it cuts through the solid that it is drawn on.
#[derive(Default)]
struct DrawTool<const CUTS_THROUGH: bool> {
    work: Option<Drawing>,
}

impl<const CUTS_THROUGH: bool> Tool for DrawTool<CUTS_THROUGH> {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let step = context.step_for(event);
        let Some(drawing) = &mut self.work else {
            return if event.phase == Phase::Press { self.start_drawing(context, event) } else { Ok(()) };
        };
        let pane = &context.views.panes[context.views.active];
        match (event.phase, drawing.pull) {
            (Phase::Move, None) if drawing.end.is_some() || event.position.distance(drawing.pressed_at) > 4.0 => {
                let Some((exact, mut end)) =
                    drawing.ground.exact(pane, event.position).zip(drawing.ground.snapped(pane, event.position, step))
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
                if CUTS_THROUGH && !pane.is_orthographic() {
                    drawing.follow_middle(&context.session.document);
                }
            }
            (Phase::Move, Some(pull)) => {
                let pulled = pull.distance(pane, event.position);
                let is_inward = pulled < -pane.point_size_at(pull.from) * 8.0;
                let depth = snap(pulled.abs(), step).max(step);
                drawing.depth = if is_inward { -depth.min(drawing.through.unwrap_or(depth)) } else { depth };
            }
            (Phase::Release, None) if !CUTS_THROUGH && !pane.is_orthographic() && drawing.end.is_some() => {
                let from = drawing.ground.to_world.transform_point3(drawing.end.unwrap_or_default());
                drawing.pull = Some(Pull { from, way: drawing.ground.normal(), start: event.position });
                return Ok(());
            }
            (Phase::Release, None) | (Phase::Press | Phase::Confirm, Some(_)) => {
                self.work = None;
                context.session.keep_preview();
                return Ok(());
            }
            _ => return Ok(()),
        }

        let (Some(bounds), shape) = (
            drawing.bounds(),
            if CUTS_THROUGH { context.workspace.tools.opening } else { context.workspace.tools.shape },
        ) else {
            return Ok(());
        };
        let cut = drawing.depth < 0.0 && drawing.through.is_some();
        let axes = drawing.axes(shape, bounds.size());
        let parent = drawing.ground.solid.filter(|_| cut);
        let size = tidy((axes.transpose() * bounds.size()).abs(), DVec3::ZERO);
        let world = drawing.ground.to_world
            * DAffine3::from_mat3_translation(axes, bounds.centre() - axes.y_axis * size.y / 2.0);
        let solid = Solid {
            shape,
            size,
            cut,
            material: if cut { String::new() } else { context.shared.brush.material.clone() },
            ..Solid::default()
        };
        context.session.try_out(|session| session.add_solid(&solid, &world, parent))
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_snapping(if CUTS_THROUGH {
            "Drag on a solid to cut right through it"
        } else if self.work.as_ref().is_some_and(Drawing::is_pulling) {
            "Move to pull it out, or push it into a solid to cut. Click to finish"
        } else {
            "Drag on the grid or on any surface"
        })
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        let Some(drawing) = &self.work else {
            if let Some(event) = pointer {
                context.paint_cursor(painter, event);
            }
            return;
        };
        let Some(bounds) = drawing.bounds() else { return };
        for ends in bounds.edges() {
            context.pane(index).paint_line(
                painter,
                ends.map(|end| drawing.ground.to_world.transform_point3(end)),
                theme::HOT,
            );
        }
        if let Some(event) = pointer {
            beside(painter, event.position, &sizes(bounds.size()));
        }
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        let tools = &mut context.workspace.tools;
        let (chosen, shapes) = if CUTS_THROUGH { (&mut tools.opening, OPENINGS) } else { (&mut tools.shape, SHAPES) };
        for &shape in shapes {
            ui.selectable_value(chosen, shape, format!("{shape:?}"));
        }
        if !CUTS_THROUGH && context.active_pane().is_orthographic() {
            length_field(
                ui,
                &mut context.workspace.tools.height,
                "depth ",
                "How far a solid reaches toward you in a flat view",
            );
        }
    }
}

struct Drawing {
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
    fn is_pulling(&self) -> bool {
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
        let out = DVec3::AXES[self.ground.axis] * self.ground.outward;
        let drag = self.end.unwrap_or_default() - self.start;
        let longer = if size.x > size.z { DVec3::X } else { DVec3::Z };
        let is_on_wall = self.ground.axis != 1;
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

impl<const CUTS_THROUGH: bool> DrawTool<CUTS_THROUGH> {
    fn start_drawing(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let ground = context.ground_at(event.position);
        let step = context.step_for(event);
        let pane = context.active_pane();
        let through = thickness_under(&ground, &context.session.document);
        ensure!(
            through.is_some() || !CUTS_THROUGH,
            "start the cut on a solid. A model cannot be cut, and a prefab only from inside"
        );
        let usual = if pane.is_orthographic() { context.workspace.tools.height } else { step };
        let depth = through.filter(|_| CUTS_THROUGH).map_or(usual, |through| -through);
        let drawing =
            |start| Drawing { ground, start, end: None, pressed_at: event.position, depth, through, pull: None };
        self.work = ground.snapped(pane, event.position, step).map(drawing);
        Ok(())
    }
}
