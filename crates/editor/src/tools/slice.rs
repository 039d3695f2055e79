//! Slices solids along a line that is dragged on a surface. The cut goes straight into that surface.

use std::sync::Arc;

use anyhow::Result;
use egui::Pos2;
use glam::DVec3;
use softbox_document::{Key, PlacedSolid, Selection};
use softbox_geometry::Plane;

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context, Ground},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, beside},
};

/// With more edges than this, the targets show only as the selection does.
const MAX_SHOWN_EDGES: usize = 1500;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<SliceTool>(
        ActionSpec::for_tool("slice", "Slice")
            .in_menu(MenuPlace::new("Build", 1, 1))
            .in_toolbar("Slice")
            .with_icon(egui_phosphor::regular::KNIFE)
            .with_help("Drag a line to split the selected solids, or with none the one under the pointer\nClick: chooses what to slice\nCtrl: no snapping"),
    );
}

#[derive(Default)]
struct SliceTool {
    work: Option<Slicing>,
    targets: Option<Targets>,
}

struct Slicing {
    ground: Ground,
    pressed_at: Pos2,
    has_moved: bool,
    /// Whether the press selected a solid, for want of any.
    has_selected: bool,
    /// In the world.
    ends: [DVec3; 2],
    /// The solids on the line that cannot be sliced.
    left_whole: Vec<Key>,
}

/// The selected solids, as of a selection and a revision.
struct Targets {
    selection: Arc<Selection>,
    revision: u64,
    solids: Vec<PlacedSolid>,
}

impl Tool for SliceTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let step = context.step_for(event);
        let on = |context: &Context, ground: &Ground| {
            Some(ground.to_world.transform_point3(ground.snapped(context.active_pane(), event.position, step)?))
        };
        match (event.phase, &mut self.work) {
            (Phase::Press, _) => {
                let ground = context.ground_at(event.position);
                let has_selected = self.selected(context).is_empty();
                if has_selected && let Some(key) = pointed_solid(context, event.position) {
                    context.session.select([key].into_iter().collect());
                }
                let slicing = |start| Slicing {
                    ground,
                    pressed_at: event.position,
                    has_moved: false,
                    has_selected,
                    ends: [start; 2],
                    left_whole: Vec::new(),
                };
                self.work = on(context, &ground).map(slicing);
            }
            (Phase::Move, Some(slicing)) => {
                slicing.has_moved |= event.position.distance(slicing.pressed_at) > 4.0;
                if !slicing.has_moved {
                    return Ok(());
                }
                slicing.ends[1] = on(context, &slicing.ground).unwrap_or(slicing.ends[1]);
                let [start, end] = slicing.ends;
                let plane = Plane::through(start, (end - start).cross(slicing.ground.normal()));
                slicing.left_whole.clear();
                let outcome = context.session.try_out(|session| {
                    if start != end {
                        slicing.left_whole = session.slice(plane)?;
                    }
                    Ok(())
                });
                // An earlier line is no longer what the pointer shows.
                return outcome.inspect_err(|_| context.session.discard_preview());
            }
            (_, Some(slicing)) => {
                let would_drop_it = slicing.has_selected && event.shift;
                if !slicing.has_moved && !would_drop_it {
                    choose(context, event);
                }
                context.session.keep_preview();
                if let [first, others @ ..] = slicing.left_whole.as_slice() {
                    let name = context.session.document.label(*first);
                    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
                    context.notify(format!("Sliced all but {name}{more}: only convex solids can be sliced"));
                }
                self.work = None;
            }
            _ => {}
        }
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_snapping("Drag a line across the outlined solids. Click to choose others")
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn put_down(&mut self) {
        self.targets = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        if let Some(slicing) = &self.work {
            return context.pane(index).paint_length(painter, slicing.ends, theme::HOT);
        }
        let Some(event) = pointer else { return };
        let mut solids = self.selected(context);
        let pointed;
        if solids.is_empty() {
            pointed = pointed_solid(context, event.position).and_then(|key| context.session.document.placed_solid(key));
            solids = pointed.as_slice();
        }
        let edges =
            solids.iter().flat_map(|placed| placed.shape.edges().map(|ends| ends.map(|end| placed.shape.points[end])));
        let edges: Vec<_> = edges.take(MAX_SHOWN_EDGES + 1).collect();
        if edges.len() <= MAX_SHOWN_EDGES {
            for ends in edges {
                context.pane(index).paint_line(painter, ends, theme::HOT);
            }
        }
        match solids {
            [] => {}
            [only] => beside(painter, event.position, &format!("Slice {}", context.session.document.label(only.key))),
            all => beside(painter, event.position, &format!("Slice {} solids", all.len())),
        }
        context.paint_cursor(painter, event);
    }
}

impl SliceTool {
    fn selected(&mut self, context: &Context) -> &[PlacedSolid] {
        let session = &context.session;
        let revision = session.document.revision();
        self.targets.take_if(|old| old.revision != revision || !Arc::ptr_eq(&old.selection, session.selection()));
        let fresh = || Targets { selection: session.selection().clone(), revision, solids: session.sliceable() };
        &self.targets.get_or_insert_with(fresh).solids
    }
}

/// It looks past cutters.
fn pointed_solid(context: &mut Context, position: Pos2) -> Option<Key> {
    context.ground_at(position).solid.filter(|&key| context.session.is_reshapable(key))
}

fn choose(context: &mut Context, event: PointerEvent) {
    let picked = pointed_solid(context, event.position).map(|key| context.session.document.picked_with(key));
    let selection = match picked {
        Some(key) if event.shift => context.session.selection().toggled(key),
        None if event.shift => return,
        _ => picked.into_iter().collect(),
    };
    context.session.select(selection);
}
