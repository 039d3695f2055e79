//! The two rows over the views: the tools with the grid and view controls, and the options of the tool in hand.
//!
//! Neither row's height depends on the tool, so the views stay where they are when it changes.

use egui::{Margin, RichText, Ui, vec2};

use super::Editor;
use crate::{
    action::Action,
    context::{ActionSpec, Context},
    theme,
    widgets::{
        buttons::{ButtonKind, ICON_BUTTON_SIZE},
        number_field,
    },
};

const GIZMOS: [(Action, &str); 3] =
    [(Action::MoveTool, "Move"), (Action::RotateTool, "Rotate"), (Action::ScaleTool, "Scale")];

const CONTROL_HEIGHT: f32 = 22.0;
const OPTIONS_HEIGHT: f32 = 28.0;
/// The options start after this much room for the tool's name, whichever tool it is.
const TOOL_NAME_WIDTH: f32 = 84.0;

/// A button that takes up a tool, with the word for it.
struct ToolButton<'a> {
    spec: &'a ActionSpec,
    name: &'static str,
}

impl Editor {
    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        let way_back = self.files.way_back();
        let (mut context, toolbox) = self.split();
        let tools = tool_buttons(&context);
        let spacing = std::mem::take(&mut ui.spacing_mut().item_spacing.y);
        egui::Frame::NONE.fill(theme::PANEL).inner_margin(Margin::symmetric(6, 4)).show(ui, |ui| {
            ui.set_min_width(ui.available_width());
            theme::sink_fields(ui);
            ui.spacing_mut().item_spacing = vec2(3.0, 4.0);
            ui.spacing_mut().interact_size.y = ICON_BUTTON_SIZE;
            ui.horizontal_wrapped(|ui| {
                show_tools(&mut context, ui, &tools);
                grid_controls(&mut context, ui);
                view_controls(&mut context, ui);
            });
        });
        options_row(ui, |ui| {
            if let Some(name) = way_back {
                context.action_button(ui, Action::BackToScene, &format!("⏴ {name}"));
            }
            tool_name(&context, ui, &tools);
            if context.tool_in_hand().is_none() {
                context.action_button(ui, Action::LocalSpace, "Local");
                context.action_button(ui, Action::SnapToVertex, "Vertex");
            }
            toolbox.tool().options(&mut context, ui);
        });
        ui.spacing_mut().item_spacing.y = spacing;
    }
}

/// The gizmos, and then the rest in the order of the menus.
fn tool_buttons<'a>(context: &Context<'a>) -> Vec<ToolButton<'a>> {
    let gizmos = GIZMOS.iter().filter_map(|&(action, name)| Some(ToolButton { spec: context.spec(action)?, name }));
    let others = context.specs.iter().filter_map(|spec| Some(ToolButton { spec, name: spec.toolbar_text? }));
    gizmos.chain(others).collect()
}

/// A line follows each menu's buttons, and those that shape solids.
fn show_tools(context: &mut Context, ui: &mut Ui, tools: &[ToolButton]) {
    /// Of the Build menu. The groups before it shape solids.
    const FIRST_SURFACE_GROUP: u32 = 2;
    let section = |tool: &ToolButton| (tool.spec.menu().menu, tool.spec.menu().group < FIRST_SURFACE_GROUP);
    for group in tools.chunk_by(|a, b| section(a) == section(b)) {
        let ground = ui.painter().add(egui::Shape::Noop);
        let start = ui.cursor().min;
        let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 1.0);
        for tool in group {
            context.icon_button_as(ui, tool.spec, tool.name, ButtonKind::Tool);
        }
        ui.spacing_mut().item_spacing.x = spacing;
        // A group that has wrapped is not one rectangle.
        if ui.cursor().min.y == start.y {
            let well = egui::Rect::from_min_size(start, vec2(ui.cursor().min.x - start.x - 1.0, ICON_BUTTON_SIZE));
            ui.painter().set(ground, egui::Shape::rect_filled(well.expand(1.0), 4, theme::BAR));
        }
        ui.add_space(6.0);
    }
}

fn grid_controls(context: &mut Context, ui: &mut Ui) {
    context.icon_button(ui, Action::Snap, "Snap");
    context.icon_button(ui, Action::Grid, "Grid");
    let mut cell = context.grid_cell();
    metres_field(ui, &mut cell, "cell ", "The size of a cell, and of a step when snapping or nudging");
    context.workspace.tools.set_cell(cell);
    metres_field(ui, &mut context.views.grid_height, "at ", "The height of the grid");
    ui.separator();
}

fn view_controls(context: &mut Context, ui: &mut Ui) {
    context.icon_button(ui, Action::CutAway, "Cut away");
    if let Some(height) = &mut context.views.cut_height {
        metres_field(ui, height, "above ", "Everything above this height is hidden");
    }
    context.icon_button(ui, Action::FourViews, "Four views");
}

fn metres_field(ui: &mut Ui, metres: &mut f64, prefix: &str, help: &str) {
    let row_height = std::mem::replace(&mut ui.spacing_mut().interact_size.y, CONTROL_HEIGHT);
    ui.add(number_field(metres, 0.02).prefix(prefix).suffix(" m")).on_hover_text(help);
    ui.spacing_mut().interact_size.y = row_height;
}

/// One line, which scrolls if the options are wider than it.
fn options_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), OPTIONS_HEIGHT), egui::Sense::hover());
    ui.painter().rect_filled(rect, 0, theme::PANEL);
    ui.painter().hline(rect.x_range(), rect.top(), egui::Stroke::new(1.0, theme::BAR));
    let mut row = ui.new_child(egui::UiBuilder::new().id_salt("options").max_rect(rect.shrink2(vec2(8.0, 0.0))));
    row.shrink_clip_rect(rect);
    theme::sink_fields(&mut row);
    row.spacing_mut().interact_size.y = CONTROL_HEIGHT;
    row.spacing_mut().item_spacing.x = 4.0;
    row.spacing_mut().scroll = egui::style::ScrollStyle { bar_width: 4.0, ..egui::style::ScrollStyle::thin() };
    row.style_mut().always_scroll_the_only_direction = true;
    egui::ScrollArea::horizontal().auto_shrink(false).show(&mut row, |ui| ui.horizontal_centered(contents));
}

fn tool_name(context: &Context, ui: &mut Ui, tools: &[ToolButton]) {
    let in_hand = context.tool_in_hand();
    let is_in_hand = |tool: &&ToolButton| match in_hand {
        Some(action) => tool.spec.action() == action,
        None => context.is_on(tool.spec.action()),
    };
    let name = match tools.iter().find(is_in_hand) {
        Some(tool) => format!("{} {}", tool.spec.icon.unwrap_or_default(), tool.name),
        None => in_hand.map_or("", |action| context.label(action)).to_owned(),
    };
    let label = ui.label(RichText::new(name.trim()).color(egui::Color32::WHITE));
    label.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Label, true, "The tool in hand"));
    ui.add_space((TOOL_NAME_WIDTH - label.rect.width()).max(0.0));
    ui.separator();
}
