//! Leaves notes in the level.

use anyhow::Result;
use egui::{Pos2, WidgetInfo, WidgetType, vec2};
use glam::DVec3;
use softbox_document::{Key, snap};
use softbox_scene::Note;

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_escape},
    view::{Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<NoteTool>(
        ActionSpec::for_tool("note", "Leave a note")
            .in_menu(MenuPlace::new("Build", 5, 0))
            .in_toolbar("Note")
            .with_icon(egui_phosphor::regular::NOTE)
            .with_help("Click and type, to leave a label that only the editor shows. Click a note to rewrite it"),
    );
}

#[derive(Default)]
struct NoteTool {
    draft: Option<Draft>,
}

/// A note that is being typed.
struct Draft {
    text: String,
    point: DVec3,
    /// The note that it rewrites.
    note: Option<Key>,
    pane: usize,
    has_focus: bool,
}

impl Tool for NoteTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        if event.phase == Phase::Release && self.draft.is_none() {
            self.draft = Some(Draft::at(context, event.position));
        }
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_escape(if self.draft.is_some() {
            "Type the note, and press Enter"
        } else {
            "Click where the note should be, or click a note to rewrite it"
        })
    }

    fn put_down(&mut self) {
        self.draft = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let Some(draft) = self.draft.as_mut().filter(|draft| draft.pane == overlay.pane) else { return };
        let pane = context.pane(overlay.pane);
        pane.paint_dot(overlay.painter, draft.point, 4.0, theme::HOT);
        let position = pane.to_window(draft.point).unwrap_or(pane.rect.center());
        if draft.show_field(context.egui, position) {
            return;
        }
        // Whatever else takes the focus keeps what was typed.
        let is_cancelled = context.egui.input(|input| input.key_pressed(egui::Key::Escape));
        let outcome = match draft.note {
            _ if is_cancelled => Ok(()),
            Some(note) => context.session.rewrite_note(note, &draft.text),
            None if draft.text.trim().is_empty() => Ok(()),
            None => context.session.add_note(draft.point, &draft.text),
        };
        context.report(outcome);
        self.draft = None;
        context.take_tool(None);
    }
}

impl Draft {
    fn at(context: &mut Context, position: Pos2) -> Self {
        let pointed = context.pointed_at(position, &[]);
        let document = &context.session.document;
        let pane = context.views.active;
        if let Some(key) = pointed.and_then(|pointed| document.key(pointed.entity))
            && let Some(note) = document.get::<Note>(key)
        {
            let point = document.world_matrix(Some(key)).translation;
            return Self { text: note.text.clone(), point, note: Some(key), pane, has_focus: false };
        }
        let point = match context.pick_surface(position) {
            Some((_, hit)) => hit.point.map(|along| snap(along, 0.01)),
            None => context.spot_at(position).point,
        };
        Self { text: String::new(), point, note: None, pane, has_focus: false }
    }

    /// Says whether it is still being typed.
    fn show_field(&mut self, egui: &egui::Context, position: Pos2) -> bool {
        let area = egui::Area::new(egui::Id::new("note")).fixed_pos(position + vec2(13.0, -10.0)).fade_in(false);
        let shown = area.show(egui, |ui| {
            let field = ui.add(egui::TextEdit::singleline(&mut self.text).hint_text("Note").desired_width(220.0));
            field.widget_info(|| WidgetInfo::labeled(WidgetType::TextEdit, true, "Text of the note"));
            // An area is measured, unseen, in its first frame, and nothing in it can have the focus then.
            if !self.has_focus {
                field.request_focus();
                self.has_focus = !ui.is_sizing_pass();
                ui.ctx().request_repaint();
                return true;
            }
            field.has_focus()
        });
        shown.inner
    }
}
