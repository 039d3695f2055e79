//! Gives the pointer to the tool in hand.

use egui::{Event, Key, Modifiers, Painter, PointerButton, Ui};

use super::{Editor, toolbox::SeenMove};
use crate::{
    action::Action,
    tool::Overlay,
    view::{Activity, Phase, PointerEvent},
};

impl Editor {
    /// Puts down the tool in hand, and takes up this one, or with None the default tool.
    pub(crate) fn set_mode(&mut self, tool: Option<Action>) {
        self.cancel_tool_work();
        self.toolbox.tool().put_down();
        self.toolbox.in_hand = tool;
    }

    pub(super) fn cancel_tool_work(&mut self) {
        let (mut context, toolbox) = self.split();
        context.session.discard_preview();
        toolbox.tool().cancel(&mut context);
        toolbox.last_move = None;
    }

    /// Turns this frame's input into the pointer events of the active view.
    pub(super) fn follow_pointer(&mut self, ui: &Ui, is_pointed_at: bool) {
        if self.is_in_dialog() || self.views.is_steering() {
            if self.toolbox.activity() == Activity::Dragging {
                self.cancel_tool_work();
            }
            return;
        }
        let (modifiers, is_down, position) =
            ui.input(|input| (input.modifiers, input.pointer.primary_down(), input.pointer.latest_pos()));
        let event_at = |phase, position, held: Modifiers| PointerEvent {
            phase,
            position,
            is_down,
            shift: held.shift,
            ctrl: held.command,
        };
        for event in ui.input(|input| input.events.clone()) {
            let activity = self.toolbox.activity();
            let is_dragging = activity == Activity::Dragging;
            // Alt and a drag orbit the camera.
            let is_for_tool = |pressed: bool, held: Modifiers| match pressed {
                true => is_pointed_at && !held.alt,
                false => is_dragging || (!held.alt && (is_pointed_at || activity == Activity::Working)),
            };
            match event {
                Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers }
                    if is_for_tool(pressed, modifiers) =>
                {
                    self.send_to_tool(PointerEvent { is_down: !pressed, ..event_at(Phase::Move, pos, modifiers) });
                    self.send_to_tool(event_at(if pressed { Phase::Press } else { Phase::Release }, pos, modifiers));
                }
                Event::Key { key: Key::Enter, pressed: true, .. } if !self.was_typing => {
                    self.send_to_tool(event_at(Phase::Confirm, position.unwrap_or_default(), modifiers));
                }
                Event::Key { key: Key::Escape, pressed: true, .. }
                | Event::PointerButton { pressed: true, .. }
                | Event::WindowFocused(false)
                    if is_dragging =>
                {
                    self.cancel_tool_work()
                }
                _ => {}
            }
        }
        let is_busy = self.toolbox.activity() != Activity::Idle;
        match position {
            Some(position) if is_pointed_at || is_busy => self.send_to_tool(event_at(Phase::Move, position, modifiers)),
            // A preview that follows the pointer leaves with it.
            _ if !is_busy && self.toolbox.last_move.is_some() => self.cancel_tool_work(),
            _ => {}
        }
    }

    fn send_to_tool(&mut self, event: PointerEvent) {
        let (mut context, toolbox) = self.split();
        let seen = SeenMove { event, camera: context.active_pane().frame, cell: context.grid_cell() };
        if event.phase == Phase::Move && toolbox.last_move.replace(seen) == Some(seen) {
            return;
        }
        let outcome = toolbox.tool().pointer(&mut context, event);
        context.report(outcome);
    }

    /// What the tool in hand, and the panels that are shown, paint over a view.
    pub(super) fn paint_overlays(&mut self, painter: &Painter, index: usize) {
        let (mut context, toolbox) = self.split();
        let has_pointer = index == context.views.active && !context.views.is_steering();
        let pointer = if has_pointer { toolbox.last_move.map(|seen| seen.event) } else { None };
        let overlay = Overlay { painter, pane: index, pointer };
        toolbox.tool().paint(&mut context, &overlay);
        for slot in toolbox.panels.iter_mut().filter(|slot| slot.was_shown) {
            slot.panel.paint(&mut context, &overlay);
        }
    }
}
