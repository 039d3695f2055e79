//! The kinds of button. A tool, a toggle and a command each have a look of their own.

use egui::{
    Atom, AtomExt, Button, Color32, Response, RichText, Stroke, Ui, WidgetInfo, WidgetType,
    containers::menu::SubMenuButton, vec2,
};
use egui_phosphor::regular as icons;

use crate::theme;

/// The side of a button that shows only an icon.
pub const ICON_BUTTON_SIZE: f32 = 26.0;

/// What pressing a button does, which decides its look.
#[derive(Clone, Copy, PartialEq)]
pub enum ButtonKind {
    /// Takes up a tool. It is filled while the tool is in hand.
    Tool,
    /// Turns something on or off. It is lit and underlined while that is on.
    Toggle,
    /// Acts at once. It is raised.
    Command,
}

/// A button of a toolbar.
pub struct BarButton<'a> {
    pub kind: ButtonKind,
    pub icon: Option<&'a str>,
    /// Shown after the icon, unless it is empty.
    pub text: &'a str,
    /// What tests and screen readers call it.
    pub name: &'a str,
    pub is_on: bool,
}

impl BarButton<'_> {
    pub fn show(self, ui: &mut Ui) -> Response {
        let tint = |text: RichText| match self.kind {
            ButtonKind::Tool if self.is_on => text.color(Color32::WHITE),
            ButtonKind::Toggle if self.is_on => text.color(theme::ACCENT),
            _ => text,
        };
        let text = tint(RichText::new(self.text));
        let button = match self.icon {
            Some(icon) if self.text.is_empty() => {
                Button::new((Atom::grow(), tint(RichText::new(icon).size(18.0)), Atom::grow()))
                    .gap(0.0)
                    .min_size(vec2(ICON_BUTTON_SIZE, ui.spacing().interact_size.y))
            }
            Some(icon) => Button::new((tint(RichText::new(icon).size(15.0)), text)),
            None => Button::new(text),
        };
        let button = match self.kind {
            ButtonKind::Tool if self.is_on => button.fill(theme::IN_HAND),
            ButtonKind::Tool | ButtonKind::Toggle => button.frame_when_inactive(false),
            ButtonKind::Command => button,
        };
        let around = ui.visuals().widgets.inactive.weak_bg_fill;
        ui.visuals_mut().widgets.inactive.weak_bg_fill = theme::BUTTON;
        let response = ui.add(button);
        ui.visuals_mut().widgets.inactive.weak_bg_fill = around;

        if self.kind == ButtonKind::Toggle && self.is_on {
            let rect = response.rect.shrink2(vec2(4.0, 1.0));
            ui.painter().hline(rect.x_range(), rect.bottom(), Stroke::new(2.0, theme::ACCENT));
        }
        response.widget_info(|| WidgetInfo::selected(WidgetType::Button, response.enabled(), self.is_on, self.name));
        response
    }
}

/// An item of a menu. Labels line up whether or not they have icons.
#[derive(Default)]
pub struct MenuRow<'a> {
    pub icon: Option<&'a str>,
    pub label: &'a str,
    pub shortcut: &'a str,
    /// A tick then takes the icon's place.
    pub is_on: bool,
}

impl MenuRow<'_> {
    pub fn show(self, ui: &mut Ui) -> Response {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let mut icon = RichText::new(self.icon.unwrap_or_default());
        let mut label = RichText::new(self.label);
        if self.is_on {
            icon = RichText::new(icons::CHECK).color(theme::ACCENT);
            label = label.color(theme::ACCENT);
        }
        let response = ui.add(Button::new((icon_column(icon), label)).shortcut_text(format!("   {}", self.shortcut)));
        let name = format!("{} {}", self.label, self.shortcut);
        response.widget_info(|| WidgetInfo::selected(WidgetType::Button, response.enabled(), self.is_on, &name));
        response
    }
}

/// An item of a menu that opens another.
pub fn submenu(ui: &mut Ui, icon: &str, title: &str, contents: impl FnOnce(&mut Ui)) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let button = Button::new((icon_column(RichText::new(icon)), title)).right_text(icons::CARET_RIGHT);
    let (response, _) = SubMenuButton::from_button(button).ui(ui, contents);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, response.enabled(), format!("{title} menu")));
}

fn icon_column(icon: RichText) -> Atom<'static> {
    icon.size(15.0).atom_size(vec2(19.0, 16.0))
}
