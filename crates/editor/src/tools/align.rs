//! Selects faces, and slides, stretches, shears and turns their textures.

mod actions;
mod handles;
mod highlight;

use anyhow::Result;
use egui::{Pos2, Ui};
use glam::{DAffine2, DVec2, DVec3};
use softbox_document::{FaceKey, Surface, TextureEdit};
use softbox_geometry::Aabb;

use self::handles::HandleDrag;
use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    tool::{Overlay, Tool, hint_with_escape, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, ViewPane, beside},
};

/// Textures want finer steps than walls do.
const STEPS_PER_CELL: f64 = 8.0;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<AlignTool>(
        ActionSpec::infallible("align", "Align a texture", toggle)
            .in_menu(MenuPlace::new("Build", 2, 1))
            .in_toolbar("Align")
            .with_icon(egui_phosphor::regular::CHECKERBOARD)
            .with_help(
                "Click or drag over faces to select them, then paint them or align their textures\n\
                 Shift: adds to the selection\n\
                 Ctrl: selects one facet of a curve\n\
                 Double click: selects every face of the solid\n\
                 Arrows: nudge the textures",
            ),
    );
    actions::register(extensions);
}

fn toggle(context: &mut Context) {
    if context.tool_in_hand() == Some(Action::Align) {
        context.take_tool(None);
    } else {
        context.select_faces(Vec::new());
        context.show_panel("Materials");
    }
}

#[derive(Default)]
struct AlignTool {
    /// The handles are on the repeat that holds this point of this face, while it is the active one.
    handles_near: Option<(FaceKey, DVec3)>,
    work: Option<Work>,
}

enum Work {
    Handle(Box<HandleDrag>),
    /// Selects the faces that the pointer passes over. It was last here.
    Sweep(Pos2),
}

impl Tool for AlignTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match (event.phase, &mut self.work) {
            (Phase::Press, None) => self.press(context, event)?,
            (Phase::Move, Some(Work::Handle(drag))) => {
                if let Some(near) = drag.follow(context, event)? {
                    self.handles_near = context.selected_faces().last().map(|&(face, _)| (face, near));
                }
            }
            (Phase::Move, Some(Work::Sweep(last))) => {
                for position in Context::sweep(std::mem::replace(last, event.position), event.position) {
                    add_faces_at(context, PointerEvent { position, ..event })?;
                }
            }
            (Phase::Move, None) => {}
            _ => {
                let was_sweeping = matches!(self.work.take(), Some(Work::Sweep(_)));
                context.session.keep_preview();
                if event.is_double_click && was_sweeping && !event.ctrl {
                    add_solid_at(context, event.position)?;
                }
            }
        }
        Ok(())
    }

    fn hint(&self, context: &Context) -> String {
        if context.has_selected_faces() {
            hint_with_snapping("P slides, M and N stretch, the ring turns, arrows nudge    Shift: more faces")
        } else {
            hint_with_escape("Click or drag over faces to select them    Double click: the whole solid")
        }
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn intercept(&mut self, context: &mut Context, action: Action) -> bool {
        if action == Action::SelectNone && self.work.is_none() && context.has_selected_faces() {
            context.shared.faces.clear();
            return true;
        }
        if action == Action::Frame && context.has_selected_faces() {
            let faces = context.selected_faces();
            let corners = faces.iter().flat_map(|(_, surface)| surface.corners.iter().copied());
            context.frame(Aabb::around(corners));
            return true;
        }
        let on_screen = match action.key() {
            "nudge_left" => DVec2::NEG_X,
            "nudge_right" => DVec2::X,
            "nudge_away" | "nudge_up" => DVec2::NEG_Y,
            "nudge_closer" | "nudge_down" => DVec2::Y,
            _ => return false,
        };
        if self.work.is_none() {
            let outcome = nudge(context, on_screen);
            context.report(outcome);
        }
        true
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane, pointer } = overlay;
        let faces = context.selected_faces();
        highlight::paint(painter, context.pane(pane), &faces);
        let active = self.active_surface(context);
        let mut pointed = None;
        if let Some(surface) = &active {
            pointed = pointer.and_then(|event| handles::at(context.pane(pane), surface, event.position));
            handles::paint(painter, context.pane(pane), surface, pointed);
        }
        match (&self.work, pointer) {
            (Some(Work::Handle(drag)), Some(event)) => beside(painter, event.position, &drag.amount),
            (None, Some(event)) if pointed.is_none() => context.paint_pointed_face(painter, event.position),
            _ => {}
        }
    }

    fn put_down(&mut self) {
        self.handles_near = None;
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        context.action_button(ui, Action::FitTexture, "Fit");
        context.action_button(ui, Action::ResetTexture, "Reset");
    }
}

impl AlignTool {
    /// The face that has the handles.
    fn active_surface(&self, context: &mut Context) -> Option<Surface> {
        let &(active, _) = context.selected_faces().last()?;
        let near = self.handles_near.filter(|&(face, _)| face == active).map(|(_, near)| near);
        context.session.document.surface(active.key, active.face, near).ok()
    }

    fn press(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        if !event.shift
            && let Some(surface) = self.active_surface(context)
            && let Some(handle) = handles::at(context.active_pane(), &surface, event.position)
        {
            self.work = Some(Work::Handle(Box::new(HandleDrag::new(handle, surface, event.position))));
            return Ok(());
        }
        let mut selected = if event.shift { context.selected_face_keys() } else { Vec::new() };
        let pointed = faces_at(context, event)?;
        if let Some(pointed) = &pointed
            && selected.contains(&pointed.face)
        {
            selected.retain(|face| !pointed.joined.contains(face));
        } else {
            if let Some(pointed) = pointed {
                selected.extend(pointed.joined);
                self.handles_near = Some((pointed.face, pointed.point));
            }
            self.work = Some(Work::Sweep(event.position));
        }
        context.select_faces(selected);
        Ok(())
    }
}

struct PointedFace {
    face: FaceKey,
    point: DVec3,
    /// Those that are selected with it. It is the last.
    joined: Vec<FaceKey>,
}

fn faces_at(context: &mut Context, event: PointerEvent) -> Result<Option<PointedFace>> {
    let Some((key, Some(face), point)) = context.paintable_at(event.position)? else { return Ok(None) };
    let face = FaceKey { key, face };
    let mut joined = if event.ctrl { Vec::new() } else { context.session.document.faces_joined_to(face)? };
    joined.push(face);
    Ok(Some(PointedFace { face, point, joined }))
}

fn add_faces_at(context: &mut Context, event: PointerEvent) -> Result<()> {
    let mut selected = context.selected_face_keys();
    if let Some(pointed) = faces_at(context, event)?
        && !selected.contains(&pointed.face)
    {
        selected.extend(pointed.joined);
        context.select_faces(selected);
    }
    Ok(())
}

fn add_solid_at(context: &mut Context, position: Pos2) -> Result<()> {
    if let Some((key, Some(face), _)) = context.paintable_at(position)? {
        let mut selected = context.selected_face_keys();
        selected.extend(context.session.faces_of_solids(&[key]));
        selected.push(FaceKey { key, face });
        context.select_faces(selected);
    }
    Ok(())
}

/// Slides the textures one step, the way on the active face that looks most like `on_screen`.
fn nudge(context: &mut Context, on_screen: DVec2) -> Result<()> {
    let faces = context.faces_to_edit()?;
    let Some(active) = faces.last() else { return Ok(()) };
    let surface = context.session.document.surface(active.key, active.face, None)?;
    let step = screen_to_face(context.active_pane(), &surface, on_screen) * context.grid_cell() / STEPS_PER_CELL;
    context.session.end_gesture();
    context.session.edit_textures(&faces, TextureEdit::Transform(DAffine2::from_translation(step)))
}

/// Turns a direction in the window by whole quarters, into one in the face's basis. Both have y down.
fn screen_to_face(pane: &ViewPane, surface: &Surface, direction: DVec2) -> DVec2 {
    let frame = pane.view.frame();
    let sight = if pane.is_orthographic() { -frame.n } else { surface.middle() - frame.eye };
    let seen = |edge: DVec3| {
        // Moving along the line of sight shows as no move.
        let flat = edge - sight * edge.dot(frame.n) / sight.dot(frame.n).min(-1e-6);
        DVec2::new(flat.dot(frame.u), -flat.dot(frame.v)).normalize_or_zero()
    };
    let across = seen(surface.basis.across);
    let down = seen(surface.basis.down);
    if across.x.abs() >= down.x.abs() {
        direction * DVec2::new(across.x.signum(), down.y.signum())
    } else {
        DVec2::new(direction.y * across.y.signum(), direction.x * down.x.signum())
    }
}
