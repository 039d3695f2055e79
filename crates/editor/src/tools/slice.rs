//! Slices solids along a line that is dragged on a surface. The cut goes straight into that surface.

use anyhow::Result;
use glam::DVec3;
use softbox_geometry::Plane;
use softbox_scene::Solid;

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context, Ground},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<SliceTool>(
        ActionSpec::for_tool("slice", "Slice").in_menu(MenuPlace::new("Build", 1, 1)).in_toolbar("Slice"),
    );
}

#[derive(Default)]
struct SliceTool {
    work: Option<Slicing>,
}

impl Tool for SliceTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let step = context.step_for(event);
        let on = |context: &Context, ground: &Ground| {
            Some(ground.to_world.transform_point3(ground.snapped(context.active_pane(), event.position, step)?))
        };
        match (event.phase, self.work.take()) {
            (Phase::Press, _) => {
                let ground = context.ground_at(event.position);
                let selection = context.session.selection().clone();
                let has_solids =
                    selection.keys().iter().any(|&key| context.session.document.get::<Solid>(key).is_some());
                if let Some(key) =
                    ground.solid.filter(|&key| !has_solids || selection.keys().len() == 1 && !selection.contains(key))
                {
                    context.session.select([key].into_iter().collect());
                }
                self.work = on(context, &ground).map(|start| Slicing { ground, ends: [start; 2] });
            }
            (Phase::Move, Some(Slicing { ground, ends: [start, end] })) => {
                let end = on(context, &ground).unwrap_or(end);
                self.work = Some(Slicing { ground, ends: [start, end] });
                let plane = Plane::through(start, (end - start).cross(ground.normal()));
                let outcome =
                    context.session.try_out(|session| if start == end { Ok(()) } else { session.slice(plane) });
                // An earlier line is no longer what the pointer shows.
                return outcome.inspect_err(|_| context.session.discard_preview());
            }
            (_, Some(_)) => context.session.keep_preview(),
            _ => {}
        }
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_snapping("Drag a line across the selected solids")
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        if let Some(slicing) = &self.work {
            context.pane(index).paint_length(painter, slicing.ends, theme::HOT);
        } else if let Some(event) = pointer {
            context.paint_cursor(painter, event);
        }
    }
}

struct Slicing {
    ground: Ground,
    /// In the world.
    ends: [DVec3; 2],
}
