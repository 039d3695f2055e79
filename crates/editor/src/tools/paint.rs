//! Paints faces, and picks their materials up.

use anyhow::Result;
use egui::{Pos2, Ui};
use softbox_document::{Brush, FaceKey, PaintTarget};
use softbox_scene::{Material, TexturedQuad};

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    tool::{Overlay, Tool, hint_with_escape},
    view::{Activity, Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<PaintTool>(
        ActionSpec::infallible("paint", "Paint", toggle)
            .in_menu(MenuPlace::new("Build", 2, 0))
            .in_toolbar("Paint")
            .with_icon(egui_phosphor::regular::PAINT_ROLLER)
            .with_help(
                "Click or drag over faces to give them the material in hand\n\
                 Shift: paints whole solids\n\
                 Ctrl: picks up a material and its alignment, to carry round corners",
            ),
    );
}

#[derive(Default)]
struct PaintTool {
    stroke: Option<Stroke>,
}

/// What one drag has painted so far.
struct Stroke {
    targets: Vec<PaintTarget>,
    /// Where the pointer last was.
    position: Pos2,
    /// As the last face has left it.
    brush: Brush,
}

impl Stroke {
    /// Paints what is under these positions. Shift paints whole solids.
    fn extend(&mut self, context: &mut Context, positions: &[Pos2], event: PointerEvent) -> Result<()> {
        let count = self.targets.len();
        for &position in positions {
            // A stroke goes on past a prefab, which cannot be painted.
            let Ok(Some((key, face, _))) = context.paintable_at(position) else { continue };
            let target = match face {
                Some(face) if !event.shift => PaintTarget::Face(FaceKey { key, face }),
                _ => PaintTarget::Whole(key),
            };
            if !self.targets.contains(&target) {
                self.targets.push(target);
            }
        }
        self.position = event.position;
        if self.targets.len() == count {
            return Ok(());
        }
        self.brush = context.shared.brush.clone();
        context.session.try_out(|session| session.paint_stroke(&self.targets, &mut self.brush))
    }
}

impl Tool for PaintTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match (event.phase, &mut self.stroke) {
            (Phase::Press, _) if event.ctrl => pick_up(context, event.position),
            (Phase::Press, _) => {
                context.paintable_at(event.position)?;
                let brush = context.shared.brush.clone();
                let stroke = self.stroke.insert(Stroke { targets: Vec::new(), position: event.position, brush });
                stroke.extend(context, &[event.position], event)
            }
            (Phase::Move, Some(stroke)) => {
                stroke.extend(context, &Context::sweep(stroke.position, event.position), event)
            }
            (Phase::Release | Phase::Confirm, Some(stroke)) => {
                context.shared.brush = stroke.brush.clone();
                context.session.keep_preview();
                self.stroke = None;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_escape("Click or drag over faces    Shift: whole solids    Ctrl-click: pick up, with its alignment")
    }

    fn activity(&self) -> Activity {
        if self.stroke.is_some() { Activity::Dragging } else { Activity::Idle }
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.stroke = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        if let Some(event) = overlay.pointer {
            context.paint_pointed_face(overlay.painter, event.position);
        }
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        let brush = &context.shared.brush;
        let name = Material::name_or_default(&brush.material);
        ui.label(format!("with {name}{}", if brush.alignment.is_some() { ", as it was aligned" } else { "" }));
    }
}

fn pick_up(context: &mut Context, position: Pos2) -> Result<()> {
    let Some((key, face, point)) = context.paintable_at(position)? else { return Ok(()) };
    let document = &context.session.document;
    if let Some(face) = face {
        let surface = document.surface(key, face, Some(point))?;
        context.shared.brush =
            Brush { material: surface.material, alignment: Some((surface.alignment, surface.plane)) };
    } else if let Some(quad) = document.get::<TexturedQuad>(key) {
        context.shared.brush = Brush { material: quad.material.clone(), alignment: None };
    }
    Ok(())
}

fn toggle(context: &mut Context) {
    context.toggle_tool(Action::Paint);
    if context.tool_in_hand().is_some() {
        context.show_panel("Materials");
        context.show_panel("Surface");
    }
}
