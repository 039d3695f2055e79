//! A widget for each field of a reflected value.

use std::{cell::Cell, path::PathBuf, sync::Arc};

use bevy_reflect::{NamedField, PartialReflect, enums::Enum, list::List, map::Map, structs::Struct};
use egui::{Align, DragValue, Layout, Response, RichText, Ui, WidgetInfo, vec2};
use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_formats::scene::{
    Field, FieldMut, KeyPath, NumberMut, PartsMut, choose, clear_option, entries_of, option_content, push_item,
    variant_names,
};
use softbox_scene::{
    AssetKind, AssetPath, Color, MaterialName, Materials, Number, OnlyFor, Unit, Whole, key_of, starting_value,
};

use super::{DraggedAsset, arithmetic, layout_keeping_end};
use crate::theme;

const ROW_HEIGHT: f32 = 20.0;
const LABEL_WIDTH: f32 = 84.0;
/// A longer list shows this many items at a time.
const ITEMS_PER_PAGE: usize = 64;
/// A list that is longer when it is first shown starts folded. So do the points of every convex solid.
const MAX_UNFOLDED_ITEMS: usize = 3;

/// What a widget wants besides changing the value. Paths start inside the component.
pub enum Request {
    Reset(KeyPath),
    Browse(AssetKind, KeyPath),
    SetFile(KeyPath, PathBuf),
}

#[derive(Default)]
pub struct Form {
    /// Says, by its name, whether a field of the table has no row.
    pub leaves_out: Option<fn(&str) -> bool>,
    pub requests: Vec<Request>,
    /// Tells apart the values that are shown in one place, such as materials.
    pub subject: String,
    path: KeyPath,
    /// How many lists and variants the widget is in. What is in one has no key of its own for a [`Request`] to name.
    lists_entered: usize,
    /// The change is one of many that a drag is making.
    pub is_dragging: bool,
    /// The names that a material can have.
    materials: Vec<String>,
    /// The names that a clip can have.
    pub clips: Vec<String>,
    /// The fields of the outermost table that come first, in this order.
    pub leading: &'static [&'static str],
}

/// A number that can be dragged, or typed as a sum. Typing takes effect when it is finished.
pub fn number_field(value: &mut f64, speed: f64) -> DragValue<'_> {
    let current = *value;
    DragValue::new(value)
        .speed(speed)
        .custom_parser(move |text| typed_number(text, current))
        .custom_formatter(|value, _| number_text(value))
        .update_while_editing(false)
}

fn number_text(value: f64) -> String {
    theme::short(value, if value.abs() < 0.01 { 9 } else { 6 })
}

/// What is shown is rounded, so reading it back would make an edit of merely passing through the field.
fn typed_number(text: &str, current: f64) -> Option<f64> {
    if text == number_text(current) { None } else { arithmetic::evaluate(text) }
}

/// Adds a number of this width. Decimals that do not fit are left off, until the number is being typed.
fn add_fitted(ui: &mut Ui, field: DragValue, suffix: &str, width: f32) -> Response {
    let scope = ui.scope(|ui| {
        ui.spacing_mut().interact_size = vec2(width, ROW_HEIGHT);
        ui.spacing_mut().button_padding.x = 2.0;
        theme::sink_fields(ui);
        let id = ui.next_auto_id();
        let room = (width as i32 - if suffix.is_empty() { 6 } else { 12 }) / 7;
        let fitted =
            move |value: f64, _| theme::short(value, (room - value.trunc().to_string().len() as i32 - 1).clamp(0, 6));
        let may_be_typed =
            ui.input(|input| input.key_pressed(egui::Key::Tab)) || ui.memory(|memory| memory.has_focus(id));
        let field = if may_be_typed { field } else { field.custom_formatter(fitted) };
        ui.add(field.suffix(suffix))
    });
    scope.inner
}

/// A line of text. Returns what was typed when typing ends, unless it ends with Escape.
pub fn text_field(ui: &mut Ui, label: &str, current: &str, hint: &str, width: f32) -> (Response, Option<String>) {
    let id = ui.id().with(label);
    let typed = ui.data_mut(|data| data.remove_temp::<String>(id));
    let (was_typing, mut text) = (typed.is_some(), typed.unwrap_or_else(|| current.to_owned()));
    let response = ui.add(egui::TextEdit::singleline(&mut text).id(id).hint_text(hint).desired_width(width - 8.0));
    response
        .widget_info(|| WidgetInfo { label: Some(label.into()), ..WidgetInfo::text_edit(true, current, &text, hint) });
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
        return (response, None);
    }
    let is_cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
    (response, Some(text).filter(|text| was_typing && !is_cancelled && text != current))
}

pub fn sentence_case(key: &str) -> String {
    let (first, rest) = key.split_at(key.ceil_char_boundary(1));
    format!("{}{}", first.to_uppercase(), rest.replace('_', " "))
}

/// A label, and then `content` in the rest of the row.
pub fn row<R>(ui: &mut Ui, label: RichText, help: &str, content: impl FnOnce(&mut Ui) -> R) -> R {
    let inner = ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, ROW_HEIGHT), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(vec2(LABEL_WIDTH, ROW_HEIGHT));
            let response = ui.add(egui::Label::new(label).truncate());
            if !help.is_empty() {
                response.on_hover_text(help);
            }
        });
        content(ui)
    });
    inner.inner
}

/// Chooses one of these names. `usual` is shown for none.
fn name_menu(ui: &mut Ui, chosen: &mut String, usual: &str, names: &[String]) {
    let shown = if chosen.is_empty() { usual.into() } else { chosen.clone() };
    egui::ComboBox::from_id_salt("name").selected_text(shown).width(ui.available_width()).show_ui(ui, |ui| {
        for name in names {
            ui.selectable_value(chosen, name.clone(), name);
        }
    });
}

/// A button with no frame, and a name by which tests and screen readers find it.
fn icon_button(ui: &mut Ui, icon: &str, help: &str, name: String) -> bool {
    let button = ui.add(egui::Button::new(icon).frame(false)).on_hover_text(help);
    button.widget_info(|| WidgetInfo::labeled(egui::WidgetType::Button, true, &name));
    button.clicked()
}

/// Lays `content` out in the row, leaving room for one [`icon_button`].
fn before_button(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    ui.spacing_mut().item_spacing.x = 3.0;
    let width = (ui.available_width() - 21.0).max(40.0);
    ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_width(width);
        content(ui);
    });
}

/// Whether a field has a row, given the other fields of its table.
fn is_shown(fields: &[NamedField], parts: &PartsMut, index: usize) -> bool {
    let parts = parts.as_parts();
    if let Some(&OnlyFor(key, variants)) = fields[index].get_attribute()
        && let Some(other) = fields.iter().position(|field| key_of(field) == key)
        && let Field::Choice(choice) = parts.get(other)
    {
        return variants.split(' ').any(|variant| variant == choice.variant_name());
    }
    // The editor fills these in as the solid is worked on.
    match parts.get(index) {
        Field::Map(map) => !map.is_empty(),
        Field::List(list) if key_of(&fields[index]) == "cut_sets" => list.count() > 0,
        _ => true,
    }
}

/// What stands for a value that starts folded away, since its rows would push the other fields out of sight.
fn folded_summary(value: Field, name: &str) -> Option<String> {
    match value {
        Field::List(list) if list.count() > MAX_UNFOLDED_ITEMS => Some(format!("{} {name}", list.count())),
        Field::Map(map) if name == "faces" => Some(format!("{} of their own", map.len())),
        _ => None,
    }
}

/// Returns whether the rows that it folds are shown.
fn fold_button(ui: &mut Ui, summary: &str, name: &str) -> bool {
    let id = ui.id().with("fold");
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let caret = if is_open { icons::CARET_DOWN } else { icons::CARET_RIGHT };
    let button = ui.add(egui::Button::new((caret, summary)).frame_when_inactive(false));
    button.widget_info(|| WidgetInfo::selected(egui::WidgetType::Button, true, is_open, format!("Show {name}")));
    if button.clicked() {
        is_open = !is_open;
        ui.data_mut(|data| data.insert_temp(id, is_open));
    }
    is_open
}

/// The indices of the items that are shown, under a row that turns the pages of a long list.
fn shown_items(ui: &mut Ui, count: usize) -> std::ops::Range<usize> {
    if count <= ITEMS_PER_PAGE {
        return 0..count;
    }
    let id = ui.id().with("page");
    let pages = count.div_ceil(ITEMS_PER_PAGE);
    let mut page = ui.data(|data| data.get_temp(id)).unwrap_or(1).min(pages);
    row(ui, "    Page".into(), "", |ui| {
        ui.add(DragValue::new(&mut page).range(1..=pages).suffix(format!(" of {pages}")))
    });
    ui.data_mut(|data| data.insert_temp(id, page));
    (page - 1) * ITEMS_PER_PAGE..count.min(page * ITEMS_PER_PAGE)
}

impl Form {
    pub fn with_materials(materials: &Materials) -> Self {
        Self { materials: materials.names().map(Into::into).collect(), ..Self::default() }
    }

    /// `others` are the same component of the other selected entities.
    pub fn table(&mut self, ui: &mut Ui, table: &mut dyn Struct, default: Option<&dyn Struct>, others: &[&dyn Struct]) {
        if let FieldMut::Table(fields, parts) = FieldMut::of(table.as_partial_reflect_mut()) {
            self.fields(ui, fields, parts, default, others);
        }
    }

    fn fields(
        &mut self,
        ui: &mut Ui,
        fields: &[NamedField],
        mut parts: PartsMut,
        default: Option<&dyn Struct>,
        others: &[&dyn Struct],
    ) {
        let leading = if self.path.is_empty() { self.leading } else { &[] };
        let mut in_order: Vec<_> = fields.iter().enumerate().collect();
        in_order.sort_by_key(|(_, info)| leading.iter().position(|&name| name == key_of(info)).unwrap_or(usize::MAX));
        for (index, info) in in_order {
            let Some(value) = parts.as_parts().value(index) else { continue };
            let is_left_out =
                self.path.is_empty() && self.leaves_out.is_some_and(|leaves_out| leaves_out(key_of(info)));
            if is_left_out || !is_shown(fields, &parts, index) {
                continue;
            }
            let default = default.and_then(|default| default.field_at(index));
            let differs = |other: &dyn PartialReflect| other.reflect_partial_eq(value) != Some(true);
            let is_mixed = others.iter().filter_map(|other| other.field_at(index)).any(differs);
            let can_reset = self.lists_entered == 0 && (is_mixed || default.is_some_and(differs));

            self.path.push(key_of(info).into());
            let mut label = self.indented(&sentence_case(key_of(info)));
            let mut help = info.docs().unwrap_or_default().trim().to_owned();
            if is_mixed {
                label = label.italics().color(theme::HOT);
                help += "\nIt differs among the selected entities. An edit sets it on all.";
            }
            ui.push_id(key_of(info), |ui| {
                let mut is_open = true;
                row(ui, label, &help, |ui| {
                    before_button(ui, |ui| {
                        if let Some(summary) = folded_summary(parts.as_parts().get(index), key_of(info)) {
                            is_open = fold_button(ui, &summary, &self.name());
                        } else if let Field::List(_) = parts.as_parts().get(index) {
                            // It must not fold itself away as items are added.
                            ui.data_mut(|data| data.insert_temp(ui.id().with("fold"), true));
                        }
                        if is_open {
                            self.widget(ui, info, parts.get(index));
                        }
                    });
                    if can_reset
                        && icon_button(ui, icons::ARROW_COUNTER_CLOCKWISE, "Reset", format!("Reset {}", self.name()))
                    {
                        self.requests.push(Request::Reset(self.path.clone()));
                    }
                });
                if is_open {
                    self.rows_under(ui, info, parts.get(index), default);
                }
            });
            self.path.pop();
        }
    }

    /// What tests and screen readers call the current widget.
    fn name(&self) -> String {
        self.path.join(" ")
    }

    fn indented(&self, label: &str) -> RichText {
        RichText::new(format!("{}{label}", "    ".repeat(self.path.len() - 1)))
    }

    /// The rows of what a value holds.
    fn rows_under(&mut self, ui: &mut Ui, info: &NamedField, value: FieldMut, default: Option<&dyn PartialReflect>) {
        match value {
            FieldMut::Optional(option) => {
                if let Some(content) = FieldMut::of_variant(option) {
                    self.rows_under(ui, info, content, None);
                }
            }
            FieldMut::Table(fields, parts) => {
                let default = default.and_then(|default| default.reflect_ref().as_struct().ok());
                self.fields(ui, fields, parts, default, &[]);
            }
            FieldMut::Map(map) => self.entries(ui, info, map),
            FieldMut::Choice(choice) => self.in_list(|form| form.variant_data(ui, info, choice)),
            FieldMut::List(list) => self.in_list(|form| form.items(ui, info, list)),
            FieldMut::FixedList(mut parts) => self.in_list(|form| {
                for index in shown_items(ui, parts.count()) {
                    form.in_item(ui, (index + 1).to_string(), |form, ui, label| {
                        row(ui, label, "", |ui| before_button(ui, |ui| form.widget(ui, info, parts.get(index))));
                        form.rows_under(ui, info, parts.get(index), None);
                    });
                }
            }),
            _ => {}
        }
    }

    fn in_list(&mut self, show: impl FnOnce(&mut Self)) {
        self.lists_entered += 1;
        show(self);
        self.lists_entered -= 1;
    }

    /// Runs `show` one level down, and gives it the label for that level's row.
    fn in_item(&mut self, ui: &mut Ui, name: String, show: impl FnOnce(&mut Self, &mut Ui, RichText)) {
        self.path.push(name.clone());
        let label = self.indented(&name);
        ui.push_id(name, |ui| show(self, ui, label));
        self.path.pop();
    }

    /// A row for each, with a button that removes it.
    fn items(&mut self, ui: &mut Ui, info: &NamedField, list: &mut dyn List) {
        let mut removed = None;
        for index in shown_items(ui, list.len()) {
            let Some(item) = list.get_mut(index) else { continue };
            self.in_item(ui, (index + 1).to_string(), |form, ui, label| {
                row(ui, label, "", |ui| {
                    before_button(ui, |ui| form.widget(ui, info, FieldMut::of(item)));
                    let help = if item.represents::<DVec3>() { "Remove this point" } else { "Remove this item" };
                    if icon_button(ui, icons::TRASH, help, format!("Remove {}", form.name())) {
                        removed = Some(index);
                    }
                });
                form.rows_under(ui, info, FieldMut::of(item), None);
            });
        }
        if let Some(index) = removed {
            list.remove(index);
        }
    }

    fn variant_data(&mut self, ui: &mut Ui, info: &NamedField, choice: &mut dyn Enum) {
        match FieldMut::of_variant(choice) {
            None => {}
            Some(data @ (FieldMut::Table(..) | FieldMut::FixedList(_))) => self.rows_under(ui, info, data, None),
            Some(_) => self.in_item(ui, choice.variant_name().to_lowercase(), |form, ui, label| {
                if let Some(data) = FieldMut::of_variant(choice) {
                    row(ui, label, "", |ui| before_button(ui, |ui| form.widget(ui, info, data)));
                }
                if let Some(data) = FieldMut::of_variant(choice) {
                    form.rows_under(ui, info, data, None);
                }
            }),
        }
    }

    fn entries(&mut self, ui: &mut Ui, info: &NamedField, map: &mut dyn Map) {
        let names: Vec<String> = entries_of(map).map(|(name, _)| name.clone()).collect();
        for name in names {
            let Some(entry) = map.get_mut(&name) else { continue };
            if let FieldMut::Table(..) = FieldMut::of(entry) {
                self.path.push(name.clone());
                egui::CollapsingHeader::new(&name)
                    .show_unindented(ui, |ui| self.rows_under(ui, info, FieldMut::of(entry), starting_value(info)));
                self.path.pop();
                continue;
            }
            self.in_item(ui, name, |form, ui, label| {
                row(ui, label, "", |ui| before_button(ui, |ui| form.widget(ui, info, FieldMut::of(entry))));
                form.rows_under(ui, info, FieldMut::of(entry), None);
            });
        }
    }

    /// What stands in a value's own row.
    fn widget(&mut self, ui: &mut Ui, info: &NamedField, value: FieldMut) {
        let name = self.name();
        let width = ui.available_width();
        match value {
            FieldMut::Flag(flag) => ui
                .checkbox(flag, "")
                .widget_info(|| WidgetInfo::selected(egui::WidgetType::Checkbox, true, *flag, &name)),
            FieldMut::Number(number) => drop(self.number(ui, info, number, &name, width)),
            FieldMut::Vector(mut parts) => {
                let width = (width + 3.0) / parts.count() as f32 - 3.0;
                for axis in 0..parts.count() {
                    let FieldMut::Number(part) = parts.get(axis) else { continue };
                    let axis_name = theme::AXIS_NAMES.get(axis).unwrap_or(&"W");
                    let rect = self.number(ui, info, part, &format!("{name} {axis_name}"), width).rect;
                    if let Some(&color) = theme::AXES.get(axis) {
                        ui.painter().rect_filled(rect.with_max_x(rect.min.x + 2.0), 0, color);
                    }
                }
            }
            FieldMut::Text(text) if info.has_attribute::<MaterialName>() => {
                name_menu(ui, text, "default", &self.materials);
            }
            FieldMut::Text(text) if info.has_attribute::<softbox_scene::NameOrIndex>() && !self.clips.is_empty() => {
                name_menu(ui, text, &self.clips[0], &self.clips);
            }
            FieldMut::Text(text) => {
                if let (_, Some(typed)) = text_field(ui, &name, text, "", width) {
                    *text = typed;
                }
            }
            FieldMut::List(list) => match list.as_partial_reflect_mut().try_downcast_mut::<Vec<DVec3>>() {
                Some(points) => {
                    if ui.button("Add a point").clicked() {
                        points.push(points.last().map_or(DVec3::ZERO, |&last| last + DVec3::Y));
                    }
                }
                None => {
                    let button = ui.button("Add an item");
                    button
                        .widget_info(|| WidgetInfo::labeled(egui::WidgetType::Button, true, format!("Add to {name}")));
                    if button.clicked() {
                        push_item(list, Some(info));
                    }
                }
            },
            FieldMut::Color(color) => self.color(ui, color, &name),
            FieldMut::Path(path) => self.path(ui, info, path, &name),
            FieldMut::Choice(choice) => {
                let current = choice.variant_name().to_owned();
                let menu = egui::ComboBox::from_id_salt("choice").selected_text(current.to_lowercase()).width(width);
                menu.show_ui(ui, |ui| {
                    for variant in variant_names(choice) {
                        if ui.selectable_label(*variant == current, variant.to_lowercase()).clicked() {
                            choose(choice, variant, Some(info));
                        }
                    }
                });
            }
            FieldMut::Optional(option) => {
                if let Some(flag) = option.as_partial_reflect_mut().try_downcast_mut::<Option<bool>>() {
                    return automatic_flag(ui, flag, width);
                }
                let mut is_set = option.field_len() > 0;
                let toggle = ui.checkbox(&mut is_set, "");
                toggle.widget_info(|| {
                    WidgetInfo::selected(egui::WidgetType::Checkbox, true, is_set, format!("set {name}"))
                });
                if toggle.changed() {
                    swap_unticked(ui, ui.id().with(("unticked", &self.subject)), option);
                }
                if !is_set {
                    clear_option(option);
                } else if let Some(content) = option_content(option, Some(info)) {
                    self.widget(ui, info, content);
                }
            }
            FieldMut::Table(..) | FieldMut::FixedList(_) | FieldMut::Map(_) => {}
            FieldMut::Unsupported => drop(ui.weak("Scene files cannot hold this type.")),
        }
    }

    fn number(&mut self, ui: &mut Ui, info: &NamedField, mut target: NumberMut, name: &str, width: f32) -> Response {
        let number_type = target.number_type;
        let current = target.get();
        let is_whole = number_type.is_integer() || info.has_attribute::<Whole>();
        let (response, edited) = if current.fits_f64() {
            let (least, most) = number_type.range(Some(info)).into_inner();
            // The widget works in f64, which would round a long integer that is typed.
            let typed_integer = Cell::new(None);
            let mut float = current.as_f64();
            let is_angle = info.get_attribute() == Some(&Unit::Degrees);
            let field = number_field(&mut float, if is_angle || is_whole { 0.5 } else { 0.01 })
                .custom_parser(|text| {
                    let integer = if number_type.is_integer() { text.trim().parse().ok() } else { None };
                    typed_integer.set(integer.map(Number::Integer));
                    integer.map(|integer| integer as f64).or_else(|| typed_number(text, current.as_f64()))
                })
                .range(least.as_f64()..=most.as_f64())
                .clamp_existing_to_range(false);
            let response = add_fitted(ui, field, if is_angle { "°" } else { "" }, width);
            response.widget_info(|| WidgetInfo { label: Some(name.into()), ..WidgetInfo::drag_value(true, float) });
            self.is_dragging |= response.dragged();
            let edited = typed_integer.get().unwrap_or(Number::Float(if is_whole { float.round() } else { float }));
            let is_changed = response.changed();
            (response, is_changed.then_some(edited))
        } else {
            let (response, typed) = text_field(ui, name, &current.to_string(), "", width);
            (response, typed.and_then(|typed| typed.trim().parse().ok()).map(Number::Integer))
        };
        if let Some(edited) = edited {
            // After clamping, only NaN could be refused.
            _ = target.set(number_type.clamp(edited, Some(info)), Some(info));
        }
        response
    }

    fn color(&mut self, ui: &mut Ui, color: &mut Color, name: &str) {
        // The picker's own form is kept, since hue and alpha do not survive a round trip through bytes.
        let (id, [red, green, blue, alpha]) = (ui.id().with("picker"), color.0);
        let kept = ui.data(|data| data.get_temp::<(Color, egui::ecolor::Hsva)>(id)).filter(|(known, _)| known == color);
        let mut hsva = kept
            .map_or_else(|| egui::ecolor::Hsva::from_srgba_unmultiplied([red, green, blue, alpha]), |(_, hsva)| hsva);
        if egui::color_picker::color_edit_button_hsva(ui, &mut hsva, egui::color_picker::Alpha::OnlyBlend).changed() {
            color.0 = hsva.to_srgba_unmultiplied();
            ui.data_mut(|data| data.insert_temp(id, (*color, hsva)));
            self.is_dragging = true;
        }
        let (_, typed) = text_field(ui, name, &color.to_string(), "", ui.available_width());
        *color =
            typed.and_then(|typed| format!("#{}", typed.trim().trim_start_matches('#')).parse().ok()).unwrap_or(*color);
    }

    fn path(&mut self, ui: &mut Ui, info: &NamedField, path: &mut AssetPath, name: &str) {
        let (response, typed) = text_field(ui, name, path.as_str(), "none", ui.available_width() - 26.0);
        if !response.has_focus() {
            show_ending(ui, response.rect, path.as_str());
        }
        let response = if path.is_empty() { response } else { response.on_hover_text(path.as_str()) };
        if let Some(typed) = typed {
            *path = AssetPath::new(typed.trim());
        }
        let (Some(&kind), 0) = (info.get_attribute::<AssetKind>(), self.lists_entered) else { return };
        if let Some(asset) = response.dnd_release_payload::<DraggedAsset>().filter(|asset| kind.accepts(asset.kind)) {
            self.requests.push(Request::SetFile(self.path.clone(), asset.file.clone()));
        }
        if ui.button("…").on_hover_text("Choose a file, or drag one here from Assets").clicked() {
            self.requests.push(Request::Browse(kind, self.path.clone()));
        }
    }
}

/// Covers a text field whose text is too long for it with the end of that text.
fn show_ending(ui: &Ui, field: egui::Rect, text: &str) {
    let inside = field.shrink2(vec2(4.0, 1.0));
    let color = ui.visuals().widgets.inactive.text_color();
    let mut job =
        egui::text::LayoutJob::simple_singleline(text.into(), egui::TextStyle::Body.resolve(ui.style()), color);
    job.wrap = egui::text::TextWrapping::truncate_at_width(inside.width());
    let galley = layout_keeping_end(ui.painter(), job);
    if galley.text() != text {
        ui.painter().rect_filled(field.shrink2(vec2(2.0, 1.0)), 0, ui.visuals().text_edit_bg_color());
        ui.painter().galley(inside.left_center() - vec2(0.0, galley.size().y / 2.0), galley, color);
    }
}

/// What an optional value was when it was unticked. Ticking it again brings that back.
#[derive(Clone)]
struct Unticked(Arc<dyn PartialReflect>);

/// For when another scene is shown, whose fields have the same ids.
pub fn forget_unticked_values(egui: &egui::Context) {
    egui.data_mut(|data| data.remove_by_type::<Unticked>());
}

/// Keeps the value of an option that is about to be cleared, or gives an empty one back what it had.
fn swap_unticked(ui: &Ui, id: egui::Id, option: &mut dyn Enum) {
    if option.field_len() > 0 {
        if let Ok(value) = option.to_dynamic() {
            ui.data_mut(|data| data.insert_temp(id, Unticked(value.into())));
        }
    } else if let Some(Unticked(value)) = ui.data(|data| data.get_temp(id)) {
        // If it does not fit, the option starts from its default.
        _ = option.try_apply(&*value);
    }
}

/// A menu, since an empty checkbox would read as "off".
fn automatic_flag(ui: &mut Ui, flag: &mut Option<bool>, width: f32) {
    let label = |value: Option<bool>| value.map_or("automatic", |is_on| if is_on { "on" } else { "off" });
    egui::ComboBox::from_id_salt("flag").selected_text(label(*flag)).width(width).show_ui(ui, |ui| {
        for value in [None, Some(true), Some(false)] {
            ui.selectable_value(flag, value, label(value));
        }
    });
}

#[cfg(test)]
mod tests {
    use bevy_reflect::Reflect;
    use egui::{Key, Modifiers, accesskit::Role};
    use egui_kittest::{Harness, kittest::Queryable};

    use super::*;

    #[derive(Debug, Default, PartialEq, Reflect)]
    enum Attack {
        #[default]
        Idle,
        Melee {
            damage: u8,
        },
    }

    #[derive(Default, Reflect)]
    struct Monster {
        seed: u64,
        drops: Vec<u8>,
        attack: Attack,
    }

    fn inspector() -> Harness<'static, Monster> {
        Harness::new_ui_state(|ui, monster| Form::default().table(ui, monster, None, &[]), Monster::default())
    }

    fn click(harness: &mut Harness<Monster>, label: &str) {
        harness.get_by_label(label).click();
        harness.run_steps(4);
    }

    fn fill(harness: &mut Harness<Monster>, label: &str, text: &str) {
        click(harness, label);
        harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        harness.event(egui::Event::Text(text.into()));
        harness.key_press(Key::Enter);
        harness.run_steps(4);
    }

    #[test]
    fn items_are_added_edited_and_removed() {
        let mut harness = inspector();
        click(&mut harness, "Add to drops");
        click(&mut harness, "Add to drops");
        fill(&mut harness, "drops 2", "999");
        assert_eq!(harness.state().drops, [0, 255]);
        click(&mut harness, "Remove drops 1");
        assert_eq!(harness.state().drops, [255]);
    }

    #[test]
    fn a_variant_is_chosen_and_its_data_edited() {
        let mut harness = inspector();
        harness.get_by_role(Role::ComboBox).click();
        harness.run_steps(4);
        click(&mut harness, "melee");
        fill(&mut harness, "attack damage", "3 * 4");
        assert_eq!(harness.state().attack, Attack::Melee { damage: 12 });
    }

    #[test]
    fn a_long_integer_keeps_every_digit() {
        let mut harness = inspector();
        fill(&mut harness, "seed", "9007199254740993");
        assert_eq!(harness.state().seed, 9_007_199_254_740_993);
    }
}
