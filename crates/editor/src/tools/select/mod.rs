//! The default tool: clicks and boxes select, and the gizmo moves, turns and scales.

mod clicking;
mod gizmo;
mod hold;

use std::sync::Arc;

use anyhow::Result;
use egui::{Pos2, Rect, Stroke};
use glam::{DAffine3, DMat3, DVec3};
use softbox_document::{Key, Selection};
use softbox_geometry::CameraFrame;

use self::{
    clicking::{click, select_in_box},
    gizmo::Gizmo,
    hold::{Hold, take_hold},
};
use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool},
    view::{Activity, Phase, PointerEvent},
    workspace::GizmoMode,
};

/// A press that moves fewer points than this is a click.
const SLOP: f32 = 4.0;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.set_default_tool::<SelectTool>();
    extensions.add_action(
        ActionSpec::infallible("move_tool", "Move", |context| take_gizmo(context, GizmoMode::Move))
            .in_menu(MenuPlace::new("Transform", 0, 0))
            .checked_when(|context| has_gizmo(context, GizmoMode::Move)),
    );
    extensions.add_action(
        ActionSpec::infallible("rotate_tool", "Rotate", |context| take_gizmo(context, GizmoMode::Rotate))
            .in_menu(MenuPlace::new("Transform", 0, 1))
            .checked_when(|context| has_gizmo(context, GizmoMode::Rotate)),
    );
    extensions.add_action(
        ActionSpec::infallible("scale_tool", "Scale", |context| take_gizmo(context, GizmoMode::Scale))
            .in_menu(MenuPlace::new("Transform", 0, 2))
            .checked_when(|context| has_gizmo(context, GizmoMode::Scale)),
    );
    extensions.add_action(
        ActionSpec::infallible("local_space", "Local axes", |context| context.workspace.tools.local_space ^= true)
            .in_menu(MenuPlace::new("Transform", 1, 0))
            .checked_when(|context| context.workspace.tools.local_space),
    );
    extensions.add_action(
        ActionSpec::infallible("snap", "Snap", |context| context.workspace.tools.is_snapping ^= true)
            .in_menu(MenuPlace::new("Transform", 1, 1))
            .checked_when(|context| context.workspace.tools.is_snapping),
    );
    extensions.add_action(
        ActionSpec::infallible("snap_to_vertex", "Snap to vertices", |context| {
            context.shared.snaps_to_vertices ^= true
        })
        .in_menu(MenuPlace::new("Transform", 1, 2))
        .checked_when(|context| context.shared.snaps_to_vertices),
    );
}

fn take_gizmo(context: &mut Context, mode: GizmoMode) {
    context.workspace.tools.tool = mode;
    context.take_tool(None);
}

fn has_gizmo(context: &Context, mode: GizmoMode) -> bool {
    context.workspace.tools.tool == mode && context.tool_in_hand().is_none()
}

#[derive(Default)]
struct SelectTool {
    drag: Option<Drag>,
    cache: Option<SelectionCache>,
}

struct Drag {
    start: Pos2,
    pointer: Pos2,
    has_moved: bool,
    /// None for a click or a box.
    hold: Option<Hold>,
}

/// It is kept until the selection or the tree changes, so that a frame does not visit each selected entity.
struct SelectionCache {
    selection: Arc<Selection>,
    outline_revision: u64,
    movable: Vec<Key>,
    /// The mean of their origins, as of `revision`. It is not finite if nothing can move.
    pivot: DVec3,
    revision: Option<u64>,
}

impl Tool for SelectTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match event.phase {
            Phase::Press => {
                self.cancel(context);
                let by_vertex = context.shared.snaps_to_vertices;
                let hold = self.gizmo(context).and_then(|gizmo| take_hold(context, gizmo, event.position, by_vertex));
                self.drag = Some(Drag { start: event.position, pointer: event.position, has_moved: false, hold });
            }
            Phase::Move => {
                let Some(drag) = &mut self.drag else { return Ok(()) };
                drag.pointer = event.position;
                drag.has_moved |= event.position.distance(drag.start) > SLOP;
                if let Some(hold) = &mut drag.hold
                    && drag.has_moved
                {
                    let snaps = context.workspace.tools.is_snapping != event.ctrl;
                    hold.follow(context, [drag.start, drag.pointer], snaps);
                }
            }
            Phase::Release => return self.release(context, event),
            Phase::Confirm => {}
        }
        Ok(())
    }

    fn hint(&self, context: &Context) -> String {
        if self.drag.is_some() {
            return "Ctrl turns snapping on or off    Escape cancels".into();
        }
        let keys = context.settings.fly.level_keys();
        let [frame, fly, help] =
            [Action::Frame, Action::Fly, Action::Keys].map(|action| context.settings.shortcut_text(action));
        format!(
            "Right drag + {keys} or {fly}: fly    Middle or Alt drag: orbit, with Shift: pan    Wheel: zoom    {frame}: frame    {help}: all keys"
        )
    }

    fn activity(&self) -> Activity {
        if self.drag.is_some() { Activity::Dragging } else { Activity::Idle }
    }

    fn cancel(&mut self, context: &mut Context) {
        if let Some(Drag { hold: Some(hold), .. }) = self.drag.take() {
            context.session.preview(&hold.grab, None);
        }
    }

    fn put_down(&mut self) {
        self.cache = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        if !context.views.is_looking() {
            self.paint_gizmo(context, overlay);
        }
        let Some(drag) = &self.drag else { return };
        if !drag.has_moved || overlay.pane != context.views.active {
            return;
        }
        if let Some(hold) = &drag.hold {
            hold.paint(context, overlay.painter, drag.pointer);
        } else {
            let area = Rect::from_two_pos(drag.start, drag.pointer);
            let color = theme::SELECTED;
            overlay.painter.rect(
                area,
                0,
                color.gamma_multiply(0.12),
                Stroke::new(1.0, color),
                egui::StrokeKind::Inside,
            );
        }
    }
}

impl SelectTool {
    fn release(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let Some(drag) = self.drag.take() else { return Ok(()) };
        let adds = event.shift || event.ctrl;
        match drag.hold {
            _ if !drag.has_moved => click(context, drag.start, event),
            None => select_in_box(context, Rect::from_two_pos(drag.start, drag.pointer), adds),
            Some(Hold { grab, motion: Some(motion), .. }) => context.session.release(&grab, motion)?,
            Some(_) => {}
        }
        Ok(())
    }

    /// The mean of the origins of what can move.
    fn pivot(&mut self, context: &Context) -> Option<DVec3> {
        let session = &context.session;
        let selection = session.selection();
        let outline_revision = session.document.outline_revision();
        self.cache
            .take_if(|cache| cache.outline_revision != outline_revision || !Arc::ptr_eq(&cache.selection, selection));
        let cache = self.cache.get_or_insert_with(|| SelectionCache {
            selection: selection.clone(),
            outline_revision,
            movable: session.movable(),
            pivot: DVec3::NAN,
            revision: None,
        });
        let revision = session.document.revision();
        // A game moves things without an edit.
        if cache.revision.replace(revision) != Some(revision) || context.status.is_playing {
            let sum: DVec3 = cache.movable.iter().map(|&key| session.world_matrix(Some(key)).translation).sum();
            cache.pivot = sum / cache.movable.len() as f64;
        }
        cache.pivot.is_finite().then_some(cache.pivot)
    }

    /// It takes its axes from the active entity.
    fn gizmo(&mut self, context: &Context) -> Option<Gizmo> {
        let pivot = self.pivot(context)?;
        let tools = &context.workspace.tools;
        let document = &context.session.document;
        let active = context.session.selection().active()?;
        let axes = if tools.local_space || tools.tool == GizmoMode::Scale {
            // Without the entity's own scale, which may be 0 or negative.
            let rotation = document.get::<softbox_scene::Transform>(active)?.rotation();
            let parent = document.world_matrix(document.parent(active));
            CameraFrame::of_matrix(&(parent * DAffine3::from_mat3(rotation))).basis()
        } else {
            DMat3::IDENTITY
        };
        Some(Gizmo { tool: tools.tool, pivot, axes })
    }

    fn paint_gizmo(&mut self, context: &Context, overlay: &Overlay) {
        let pane = context.pane(overlay.pane);
        if let Some(Drag { hold: Some(hold), .. }) = &self.drag {
            hold.carried_gizmo().paint(overlay.painter, pane, Some(hold.handle), true);
        } else if let Some(gizmo) = self.gizmo(context) {
            let pointer = overlay.pointer.filter(|_| self.drag.is_none());
            let pointed = pointer.and_then(|event| gizmo.handle_at(pane, event.position));
            gizmo.paint(overlay.painter, pane, pointed, false);
        }
    }
}
