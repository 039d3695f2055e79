//! Draws a solid: a drag for its base, and then a pull for its height.

use anyhow::{Context as _, Result, ensure};
use egui::{Pos2, Ui};
use egui_phosphor::regular as icons;
use glam::{DAffine3, DMat3, DVec3};
use softbox_document::{Document, SAME_PLACE, snap};
use softbox_geometry::Aabb;
use softbox_scene::{Solid, SolidShape, Solids, tidy};

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context, Ground, Pull},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, beside, sizes},
    widgets::length_field,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<DrawTool<false>>(
        ActionSpec::for_tool("draw", "Draw a solid").in_menu(MenuPlace::new("Build", 0, 0)).in_toolbar("Draw").with_icon(icons::CUBE).with_help("Drag a base, and pull it out into a solid or push it in to cut\nQ: turns a ramp, stairs or an arch\nCtrl: no snapping"),
    );
    extensions.add_tool::<DrawTool<true>>(
        ActionSpec::for_tool("opening", "Cut an opening").in_menu(MenuPlace::new("Build", 0, 1)).in_toolbar("Opening").with_icon(icons::DOOR_OPEN).with_help("Drag on a wall to cut a door or a window through it, and through the walls behind it\nCtrl: no snapping"),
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

/// In metres. An arch that is drawn narrower than this is a doorway in a wall, and not a tunnel along the drag.
const MIN_TUNNEL_WIDTH: f64 = 1.5;

/// Draw, or Opening if it cuts through the solid that it is drawn on.
#[derive(Default)]
struct DrawTool<const CUTS_THROUGH: bool> {
    work: Option<Drawing>,
    last: Option<Finished>,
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
                drawing.choose_surface(context, event.position);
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
                if drawing.end.replace(end) == Some(end) {
                    return Ok(());
                }
                if pane.is_orthographic() {
                    drawing.choose_ground_in_flat_view(context);
                } else if CUTS_THROUGH {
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
                self.finish(context);
                return Ok(());
            }
            _ => return Ok(()),
        }

        drawing.preview(context, Self::shape(context))
    }

    fn hint(&self, context: &Context) -> String {
        let text = if CUTS_THROUGH {
            "Drag on a solid to cut right through it"
        } else if self.work.as_ref().is_some_and(Drawing::is_pulling) {
            "Move to pull it out, or push it into a solid to cut. Click to finish"
        } else {
            "Drag on the grid or on any surface"
        };
        if can_turn(Self::shape(context)) {
            return hint_with_snapping(&format!(
                "{text}    {}: turn it",
                context.settings.shortcut_text(Action::TurnStamp)
            ));
        }
        hint_with_snapping(text)
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn put_down(&mut self) {
        self.last = None;
    }

    fn intercept(&mut self, context: &mut Context, action: Action) -> bool {
        if CUTS_THROUGH || action != Action::TurnStamp {
            return false;
        }
        let outcome = self.turn(context);
        context.report(outcome);
        true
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
                &mut context.workspace.tools.depth,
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
    pressed_at: Pos2,
    /// Out of the surface. Into a solid, it makes a cutter.
    depth: f64,
    /// How far it is through the solid that it is drawn on.
    through: Option<f64>,
    pull: Option<Pull>,
    cuts_through: bool,
    foot: Option<Foot>,
    /// From the way that the drag suggests.
    quarter_turns: u32,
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

    /// A shape stands on what is just inside its first corner. An opening goes into what is under its middle, unless
    /// that is deeper, as it is when seen through a hole.
    fn choose_ground_in_flat_view(&mut self, context: &mut Context) {
        let Some(mut end) = self.end else { return };
        let axis = self.ground.axis;
        let mut inward = (end - self.start).signum();
        inward[axis] = 0.0;
        // It must not find its own preview.
        context.session.discard_preview();
        let to_world = self.ground.to_world;
        let mut ground_inside = |point| context.ground_inside(to_world.transform_point3(point), inward.normalize());
        let Some(mut ground) = ground_inside(self.start) else { return };
        if self.cuts_through {
            let is_as_near = |middle: &Ground| (middle.level - ground.level) * ground.outward > -SAME_PLACE;
            let middle = ground_inside(self.start.midpoint(end)).filter(|middle| middle.solid.is_some());
            ground = middle.filter(|middle| ground.solid.is_none() || is_as_near(middle)).unwrap_or(ground);
            self.through = thickness_under(&ground, &context.session.document);
            self.depth = -self.through.unwrap_or_default();
        }
        self.ground = ground;
        self.start[axis] = ground.level;
        end[axis] = ground.level;
        self.end = Some(end);
    }

    /// A drag from the foot of a wall is on the wall while the pointer is, and otherwise on the floor.
    fn choose_surface(&mut self, context: &Context, position: Pos2) {
        let Some(Foot { floor, wall }) = self.foot else { return };
        let on_wall = wall.ground.exact(context.active_pane(), position);
        let Start { ground, point } = if on_wall.is_some_and(|at| at.y > wall.point.y) { wall } else { floor };
        if ground.axis != self.ground.axis {
            self.ground = ground;
            self.start = point;
            self.end = None;
            self.through = thickness_under(&ground, &context.session.document);
            self.depth = -self.through.unwrap_or_default();
        }
    }

    /// The shape's own axes, in the ground's frame.
    fn axes(&self, shape: SolidShape, size: DVec3) -> DMat3 {
        let out = DVec3::AXES[self.ground.axis] * self.ground.outward;
        let drag = self.end.unwrap_or_default() - self.start;
        let (longer, shorter) = if size.x > size.z { (DVec3::X, DVec3::Z) } else { (DVec3::Z, DVec3::X) };
        let is_on_wall = self.ground.axis != 1;
        let (up, mut back) = match shape {
            SolidShape::Cylinder | SolidShape::Cone if is_on_wall => (out, DVec3::NEG_Y),
            SolidShape::Ramp | SolidShape::Stairs | SolidShape::Arch if is_on_wall => (DVec3::Y, out),
            // They rise the way that the base was dragged.
            SolidShape::Ramp | SolidShape::Stairs => (DVec3::Y, longer * -longer.dot(drag).signum()),
            SolidShape::Arch if size.x != size.z && size.dot(shorter) < MIN_TUNNEL_WIDTH => (DVec3::Y, shorter),
            SolidShape::Arch => (DVec3::Y, longer),
            _ => (DVec3::Y, DVec3::Z),
        };
        if can_turn(shape) {
            for _ in 0..self.quarter_turns % 4 {
                back = up.cross(back);
            }
        }
        DMat3::from_cols(up.cross(back), up, back)
    }

    fn preview(&self, context: &mut Context, shape: SolidShape) -> Result<()> {
        let Some(mut bounds) = self.bounds() else { return Ok(()) };
        let wall = self.ground.solid.filter(|_| self.depth < 0.0 && self.through.is_some());
        let mut others = Vec::new();
        if self.cuts_through {
            let Some(wall) = wall else {
                context.session.discard_preview();
                return Ok(());
            };
            ensure!(context.session.is_reshapable(wall), "{} is locked", context.session.document.label(wall));
            let inward = DVec3::AXES[self.ground.axis] * -self.ground.outward;
            (others, bounds) = context.session.walls_behind(wall, bounds, &self.ground.to_world, inward);
        }
        let axes = self.axes(shape, bounds.size());
        let size = tidy((axes.transpose() * bounds.size()).abs(), DVec3::ZERO);
        let base = bounds.centre() - axes.y_axis * size.y / 2.0;
        let world = self.ground.to_world * DAffine3::from_mat3_translation(axes, base);
        let solid = Solid { shape, size, wrap: shape.can_wrap(), ..Solid::default() };
        let material = context.shared.brush.material.clone();
        context.session.try_out(|session| match wall {
            Some(wall) => session.add_opening(&Solid { cut: true, ..solid }, &world, wall, &others),
            None => session.add_solid(&Solid { material, ..solid }, &world, None),
        })
    }
}

fn can_turn(shape: SolidShape) -> bool {
    matches!(shape, SolidShape::Ramp | SolidShape::Stairs | SolidShape::Arch)
}

/// How far it is through the ground's solid.
fn thickness_under(ground: &Ground, document: &Document) -> Option<f64> {
    let to_ground = ground.to_world.inverse() * document.world_matrix(ground.solid);
    let shape = document.solid(ground.solid?).ok()?.1.transformed(&to_ground);
    shape.points.iter().map(|point| (ground.level - point[ground.axis]) * ground.outward).reduce(f64::max)
}

impl<const CUTS_THROUGH: bool> DrawTool<CUTS_THROUGH> {
    fn shape(context: &Context) -> SolidShape {
        if CUTS_THROUGH { context.workspace.tools.opening } else { context.workspace.tools.shape }
    }

    fn start_drawing(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let ground = context.ground_at(event.position);
        let step = context.step_for(event);
        let Some(start) = ground.snapped(context.active_pane(), event.position, step) else { return Ok(()) };
        let foot = if CUTS_THROUGH { Foot::at(context, Start { ground, point: start }, event) } else { None };
        let through = thickness_under(&ground, &context.session.document);
        ensure!(
            through.is_some() || foot.is_some() || !CUTS_THROUGH,
            "start the cut on a solid. A model cannot be cut, and a prefab only from inside"
        );
        let depth = match through {
            Some(through) if CUTS_THROUGH => -through,
            _ if context.active_pane().is_orthographic() => context.workspace.tools.depth,
            _ => step,
        };
        self.work = Some(Drawing {
            ground,
            start,
            end: None,
            pressed_at: event.position,
            depth,
            through,
            pull: None,
            cuts_through: CUTS_THROUGH,
            foot,
            quarter_turns: 0,
        });
        Ok(())
    }

    fn finish(&mut self, context: &mut Context) {
        let before = context.session.history().done();
        context.session.keep_preview();
        let drawing = self.work.take().filter(|_| context.session.history().done() > before);
        let revision = context.session.document.revision();
        self.last = drawing.map(|drawing| Finished { drawing, shape: Self::shape(context), revision });
    }

    /// Turns what is being drawn within its box, or else what has just been.
    fn turn(&mut self, context: &mut Context) -> Result<()> {
        if let Some(drawing) = &mut self.work {
            drawing.quarter_turns += 1;
            return drawing.preview(context, Self::shape(context));
        }
        let last = self.last.as_mut().filter(|last| last.revision == context.session.document.revision());
        let last = last.filter(|last| can_turn(last.shape)).context("draw a ramp, stairs or an arch to turn")?;
        last.drawing.quarter_turns += 1;
        context.session.undo();
        let outcome = last.drawing.preview(context, last.shape);
        if outcome.is_ok() {
            context.session.keep_preview();
        } else {
            context.session.redo();
        }
        last.revision = context.session.document.revision();
        outcome
    }
}

/// What was last drawn, which can be turned until the scene is edited again.
struct Finished {
    drawing: Drawing,
    shape: SolidShape,
    revision: u64,
}

/// Where a drag begins on a surface.
#[derive(Clone, Copy)]
struct Start {
    ground: Ground,
    /// In the ground's frame.
    point: DVec3,
}

/// A press where a wall meets the floor, which may begin a door or a hole in the floor.
#[derive(Clone, Copy)]
struct Foot {
    floor: Start,
    wall: Start,
}

impl Foot {
    fn at(context: &mut Context, floor: Start, event: PointerEvent) -> Option<Self> {
        let step = context.step_for(event);
        let ground = context.wall_rising_at(&floor.ground, event.position, step)?;
        let pressed = floor.ground.exact(context.active_pane(), event.position)?;
        let exact = (ground.to_world.inverse() * floor.ground.to_world).transform_point3(pressed);
        let mut point = exact.map(|along| snap(along, step)).with_y(exact.y);
        point[ground.axis] = ground.level;
        Some(Self { floor, wall: Start { ground, point } })
    }
}
