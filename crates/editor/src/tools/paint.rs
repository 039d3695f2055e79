//! Paints faces, and picks their materials up.

use anyhow::Result;
use egui::Ui;
use softbox_document::Brush;
use softbox_scene::{Material, TexturedQuad};

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    tool::{Overlay, Tool, hint_with_escape},
    view::{Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<PaintTool>(
        ActionSpec::infallible("paint", "Paint", toggle).in_menu(MenuPlace::new("Build", 2, 0)).in_toolbar("Paint"),
    );
}

#[derive(Default)]
struct PaintTool;

impl Tool for PaintTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        if event.phase != Phase::Press {
            return Ok(());
        }
        let Some((key, face, point)) = context.paintable_at(event.position)? else { return Ok(()) };
        match face {
            Some(face) if event.ctrl => {
                let surface = context.session.document.surface(key, face, Some(point))?;
                context.shared.brush =
                    Brush { material: surface.material, alignment: Some((surface.alignment, surface.plane)) };
            }
            None if event.ctrl => {
                let quad = context.session.document.get::<TexturedQuad>(key);
                context.shared.brush =
                    Brush { material: quad.map(|quad| quad.material.clone()).unwrap_or_default(), alignment: None };
            }
            Some(face) if !event.shift => context.session.paint_face(key, face, &mut context.shared.brush)?,
            _ => context.session.paint_whole(&[key], &context.shared.brush.material)?,
        }
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_escape("Click a face, or with Shift a whole solid. Ctrl-click picks up a material and its alignment")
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

fn toggle(context: &mut Context) {
    context.toggle_tool(Action::Paint);
    if context.tool_in_hand().is_some() {
        context.show_panel("Materials");
    }
}
