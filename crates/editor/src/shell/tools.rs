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
        let is_double_click = ui.input(|input| input.pointer.button_double_clicked(PointerButton::Primary));
        let event_at = |phase, position, held: Modifiers| PointerEvent {
            phase,
            position,
            is_down,
            shift: held.shift,
            ctrl: held.command,
            is_double_click: false,
            typed: Default::default(),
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
                    if pressed {
                        self.send_to_tool(event_at(Phase::Press, pos, modifiers));
                    } else {
                        self.send_to_tool(PointerEvent { is_double_click, ..event_at(Phase::Release, pos, modifiers) });
                    }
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
                Event::Key { key, physical_key, pressed: true, repeat: false, .. } if is_dragging => {
                    let mut event = self.with_typed(event_at(Phase::Move, position.unwrap_or_default(), modifiers));
                    // With Shift down for a copy, the key of a digit gives a sign.
                    if event.typed.press(key) || physical_key.is_some_and(|key| event.typed.press(key)) {
                        self.deliver(event);
                    }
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

    /// The event, with what has been typed so far in the drag that is going on.
    fn with_typed(&self, event: PointerEvent) -> PointerEvent {
        match self.toolbox.last_move {
            Some(last) if self.toolbox.activity() == Activity::Dragging => {
                PointerEvent { typed: last.event.typed, ..event }
            }
            _ => event,
        }
    }

    fn send_to_tool(&mut self, event: PointerEvent) {
        self.deliver(self.with_typed(event));
    }

    fn deliver(&mut self, event: PointerEvent) {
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
