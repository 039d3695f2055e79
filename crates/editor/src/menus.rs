//! The bars at the top and bottom of the window.

use egui::{Align, Button, Layout, RichText, Ui};

use crate::{Action, Editor, files::Leaving, prompts::Prompt, theme};

impl Editor {
    pub(crate) fn menu_bar(&mut self, ui: &mut Ui) {
        bar(egui::Panel::top("menus")).show(ui, |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                for (title, groups) in Action::MENUS {
                    ui.menu_button(*title, |ui| self.menu_items(ui, groups));
                }
                ui.add_space((ui.max_rect().center().x - 40.0 - ui.cursor().left()).max(12.0));
                self.play_buttons(ui);
            });
        });
    }

    pub(crate) fn menu_items(&mut self, ui: &mut Ui, groups: &[&[Action]]) {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for (index, group) in groups.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            for &action in *group {
                let button = Button::new(action.label()).shortcut_text(self.settings.shortcut_text(action));
                if ui.add_enabled(self.is_available(action), button.selected(self.is_on(action))).clicked() {
                    self.actions.push(action);
                }
                if action == Action::Open {
                    ui.add_enabled_ui(!self.workspace.recent.is_empty(), |ui| {
                        ui.menu_button("Open recent", |ui| self.recent_files(ui))
                    });
                }
            }
        }
    }

    fn recent_files(&mut self, ui: &mut Ui) {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for file in self.workspace.recent.clone() {
            let folder = file.parent().unwrap_or(&file).display().to_string();
            if ui
                .add(Button::new(file.file_name().unwrap_or_default().to_string_lossy()).shortcut_text(folder))
                .clicked()
            {
                self.leave(Leaving::Open(file));
            }
        }
    }

    /// A button that shows whether its action is on, and its key when it is pointed at.
    pub(crate) fn action_button(&mut self, ui: &mut Ui, action: Action, text: &str) {
        let hint = |ui: &mut Ui| _ = ui.label(format!("{}   {}", action.label(), self.settings.shortcut_text(action)));
        if ui.selectable_label(self.is_on(action), text).on_hover_ui(hint).clicked() {
            self.actions.push(action);
        }
    }

    /// Buttons for what is easy to forget because it cannot be seen.
    fn reminders(&mut self, ui: &mut Ui) {
        let mut reminder = |text: &str, help: &str| {
            ui.small_button(RichText::new(text).color(theme::SELECTED)).on_hover_text(help).clicked()
        };
        let hidden = self.session.document.hidden_in_view_count();
        let help = "Only the editor's views leave things out. Click to show all";
        if hidden > 0 && reminder(&format!("{} hidden", theme::grouped(hidden)), help) {
            self.actions.push(Action::ShowAll);
        }
        if self.is_on(Action::Isolate) && reminder("Isolated", help) {
            self.actions.push(Action::ShowAll);
        }
        if self.session.history().replaced_edits().next().is_some()
            && reminder("Unsaved edits before the reload", "Click to go back to them, or to drop them")
        {
            self.prompt = Some(Prompt::ReplacedEdits(None));
        }
    }

    pub(crate) fn status_line(&mut self, ui: &mut Ui) {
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
                let text = match &self.notice {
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
                    None => RichText::new(
                        self.play_hint().filter(|_| self.views.mode.is_none()).unwrap_or_else(|| self.view_hint()),
                    )
                    .weak(),
                };
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(text).truncate()));
            });
        });
    }
}

fn bar(panel: egui::Panel) -> egui::Panel {
    panel
        .frame(egui::Frame::NONE.fill(theme::BAR).inner_margin(egui::Margin::symmetric(8, 3)))
        .show_separator_line(false)
}
