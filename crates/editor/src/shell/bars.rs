//! The bars at the top and bottom of the window.

mod submenus;

use egui::{Align, Button, Layout, RichText, Ui};
use egui_phosphor::regular as icons;

use self::submenus::Entry;
use super::Editor;
use crate::{
    action::Action,
    context::{ActionSpec, Context, Request},
    dialogs::prompts::Prompt,
    files::Leaving,
    steering::flying_hint,
    theme,
    widgets::buttons::submenu,
};

impl Editor {
    pub(super) fn menu_bar(&mut self, ui: &mut Ui) {
        bar(egui::Panel::top("menus")).show(ui, |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                let mut context = self.context();
                for menu in context.specs.chunk_by(|a, b| a.menu().menu == b.menu().menu) {
                    ui.menu_button(menu[0].menu().menu, |ui| menu_contents(&mut context, ui, menu));
                }
                context.show_view_menu();
                ui.add_space((ui.max_rect().center().x - 40.0 - ui.cursor().left()).max(12.0));
                self.play_buttons(ui);
            });
        });
    }

    pub(crate) fn action_button(&mut self, ui: &mut Ui, action: Action, text: &str) {
        self.context().action_button(ui, action, text);
    }

    /// What the status line says when it has no news.
    fn hint(&mut self) -> String {
        if self.toolbox.in_hand.is_none()
            && let Some(hint) = self.play_hint()
        {
            return hint;
        }
        let (context, toolbox) = self.split();
        flying_hint(&context).unwrap_or_else(|| toolbox.tool().hint(&context))
    }

    /// Buttons for what is easy to forget because it cannot be seen.
    fn reminders(&mut self, ui: &mut Ui) {
        let mut reminder = |text: &str, help: &str| {
            ui.small_button(RichText::new(text).color(theme::SELECTED)).on_hover_text(help).clicked()
        };
        let hidden = self.session.document.hidden_in_view_count();
        let help = "Only the editor's views leave things out. Click to show all";
        if hidden > 0 && reminder(&format!("{} hidden", theme::grouped(hidden)), help) {
            self.outbox.actions.push(Action::ShowAll);
        }
        if self.is_on(Action::Isolate) && reminder("Isolated", help) {
            self.outbox.actions.push(Action::ShowAll);
        }
        if self.session.history().replaced_edits().next().is_some()
            && reminder("Unsaved edits before the reload", "Click to go back to them, or to drop them")
        {
            self.prompt(Prompt::ReplacedEdits(None));
        }
    }

    pub(super) fn status_line(&mut self, ui: &mut Ui) {
        bar(egui::Panel::bottom("status")).show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let visible = self
                    .views
                    .viewport(self.views.active_index(), &self.session.document.world)
                    .map(|viewport| viewport.visible());
                let [drawn, culled] =
                    visible.map_or([0; 2], |visible| [visible.kept, visible.culled]).map(theme::grouped);
                let figures =
                    format!("{drawn} drawn    {culled} culled    {:.1} ms", self.frame_time.as_secs_f64() * 1000.0);
                let meaning =
                    "Entities inside this view's frustum and outside it, and the whole time of the last frame";
                ui.label(figures).on_hover_text(format!(
                    "{meaning}, on {} threads with {}",
                    rayon::current_num_threads(),
                    self.simd
                ));
                ui.add_space(12.0);
                self.reminders(ui);
                let text = match &self.outbox.notice {
                    Some(notice) => RichText::new(&notice.text).color(if notice.is_error {
                        theme::ERROR
                    } else {
                        egui::Color32::WHITE
                    }),
                    None if let Some(percent) = self.exports.percent_done() => {
                        ui.request_repaint_after(std::time::Duration::from_millis(100));
                        RichText::new(format!("Exporting… {percent}%"))
                    }
                    None if self.background.is_busy() => RichText::new("Loading…"),
                    None => RichText::new(self.hint()).weak(),
                };
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(text).truncate()));
            });
        });
    }
}

fn menu_contents(context: &mut Context, ui: &mut Ui, menu: &[ActionSpec]) {
    // A user's own actions can make a menu of any length.
    let room = ui.ctx().content_rect().height() - 50.0;
    ui.set_max_height(room);
    egui::ScrollArea::vertical().max_height(room).show(ui, |ui| {
        for (index, group) in submenus::fold(menu).iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            for entry in group {
                menu_entry(context, ui, entry);
            }
        }
    });
}

fn menu_entry(context: &mut Context, ui: &mut Ui, entry: &Entry) {
    match entry {
        Entry::Item(action) => {
            context.menu_item(ui, *action);
            if *action == Action::Open {
                ui.add_enabled_ui(!context.workspace.recent.is_empty(), |ui| {
                    submenu(ui, icons::CLOCK_COUNTER_CLOCKWISE, "Open recent", |ui| recent_files(context, ui));
                });
            }
        }
        Entry::Submenu { title, icon, actions } => submenu(ui, icon, title, |ui| context.menu_items(ui, &[actions])),
    }
}

fn recent_files(context: &mut Context, ui: &mut Ui) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    for file in context.workspace.recent.clone() {
        let folder = file.parent().unwrap_or(&file).display().to_string();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if ui.add(Button::new(name).shortcut_text(folder)).clicked() {
            context.ask(Request::Leave(Leaving::Open(file)));
        }
    }
}

fn bar(panel: egui::Panel) -> egui::Panel {
    panel
        .frame(egui::Frame::NONE.fill(theme::BAR).inner_margin(egui::Margin::symmetric(8, 3)))
        .show_separator_line(false)
}
