//! A widget for each field of a reflected value.

use std::path::PathBuf;

use bevy_reflect::{NamedField, PartialReflect, structs::Struct};
use egui::{Align, DragValue, Layout, Response, RichText, Ui, WidgetInfo, vec2};
use softbox_formats::scene::{Field, FieldMut, KeyPath, entries_of, fields_of, set_optional, starting_value};
use softbox_scene::{AssetKind, AssetPath, Color, Limits, MaterialName, Materials, OnlyFor, Unit, Whole};

use super::{DraggedAsset, arithmetic};
use crate::theme;

const ROW_HEIGHT: f32 = 20.0;
const LABEL_WIDTH: f32 = 84.0;

/// What a widget wants besides changing the value. Paths start inside the component.
pub enum Request {
    Reset(KeyPath),
    Browse(AssetKind, KeyPath),
    SetFile(KeyPath, PathBuf),
}

#[derive(Default)]
pub struct Form {
    pub requests: Vec<Request>,
    path: KeyPath,
    /// The change is one of many that a drag is making.
    pub is_dragging: bool,
    /// The names that a material can have.
    materials: Vec<String>,
}

/// A number that can be dragged, or typed as a sum. Typing takes effect when it is finished.
pub fn number_field(value: &mut f64, speed: f64) -> DragValue<'_> {
    let show = |value: f64, _| theme::short(value, if value.abs() < 0.01 { 9 } else { 6 });
    DragValue::new(value)
        .speed(speed)
        .custom_parser(arithmetic::evaluate)
        .custom_formatter(show)
        .update_while_editing(false)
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

impl Form {
    pub fn with_materials(materials: &Materials) -> Self {
        Self { materials: materials.names().map(Into::into).collect(), ..Self::default() }
    }

    /// `others` are the same component of the other selected entities.
    pub fn table(&mut self, ui: &mut Ui, table: &mut dyn Struct, default: Option<&dyn Struct>, others: &[&dyn Struct]) {
        for (index, info) in fields_of(table).iter().enumerate() {
            if let Some(&OnlyFor(key, variants)) = info.get_attribute()
                && let Some(Field::Choice(choice)) = table.field(key).map(Field::of)
                && !variants.split(' ').any(|variant| variant == choice.variant_name())
            {
                continue;
            }
            if table.field_at(index).is_some_and(|value| matches!(Field::of(value), Field::Map(map) if map.is_empty()))
            {
                continue;
            }
            let (Some(value), default) =
                (table.field_at_mut(index), default.and_then(|default| default.field_at(index)))
            else {
                continue;
            };
            let differs = |other: &dyn PartialReflect| other.reflect_partial_eq(value) != Some(true);
            let (is_mixed, is_set) =
                (others.iter().filter_map(|other| other.field_at(index)).any(differs), default.is_some_and(differs));
            self.path.push(info.name().into());
            ui.push_id(info.name(), |ui| self.field(ui, info, value, default, is_mixed, is_set));
            self.path.pop();
        }
    }

    fn field(
        &mut self,
        ui: &mut Ui,
        info: &NamedField,
        value: &mut dyn PartialReflect,
        default: Option<&dyn PartialReflect>,
        is_mixed: bool,
        is_set: bool,
    ) {
        let label = RichText::new(format!("{}{}", "    ".repeat(self.path.len() - 1), sentence_case(info.name())));
        let mixed_note =
            if is_mixed { "\nIt differs among the selected entities. An edit sets it on all." } else { "" };
        let help = format!("{}{mixed_note}", info.docs().unwrap_or_default().trim());
        row(ui, if is_mixed { label.italics().color(theme::HOT) } else { label }, &help, |ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            let width = (ui.available_width() - 21.0).max(40.0);
            ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), Layout::left_to_right(Align::Center), |ui| {
                ui.set_min_width(width);
                self.value(ui, info, value);
            });
            if is_set || is_mixed {
                let reset = ui.add(egui::Button::new("↺").frame(false)).on_hover_text("Reset");
                reset.widget_info(|| {
                    WidgetInfo::labeled(egui::WidgetType::Button, true, format!("Reset {}", self.path.join(" ")))
                });
                self.requests.extend(reset.clicked().then(|| Request::Reset(self.path.clone())));
            }
        });
        let default =
            default.and_then(|default| if let Field::Table(table) = Field::of(default) { Some(table) } else { None });
        let inner = match FieldMut::of(value) {
            FieldMut::Optional(option) => option.field_at_mut(0).map(FieldMut::of),
            other => Some(other),
        };
        match inner {
            Some(FieldMut::Table(table)) => self.table(ui, table, default, &[]),
            Some(FieldMut::Points(points)) => self.points(ui, info, points),
            Some(FieldMut::Map(map)) => {
                let default = starting_value(info).and_then(|start| start.reflect_ref().as_struct().ok());
                for name in entries_of(map).map(|(name, _)| name.clone()).collect::<Vec<_>>() {
                    let Some(FieldMut::Table(table)) = map.get_mut(&name).map(FieldMut::of) else { continue };
                    self.path.push(name.clone());
                    egui::CollapsingHeader::new(&name).show_unindented(ui, |ui| self.table(ui, table, default, &[]));
                    self.path.pop();
                }
            }
            _ => {}
        }
    }

    /// A row for each, with a button that removes it.
    fn points(&mut self, ui: &mut Ui, info: &NamedField, points: &mut Vec<glam::DVec3>) {
        const MAX_SHOWN: usize = 64;
        let mut index = 0;
        points.retain_mut(|point| {
            index += 1;
            self.path.push(index.to_string());
            let label = RichText::new(format!("    {index}"));
            let is_removed = index <= MAX_SHOWN
                && row(ui, label, "", |ui| {
                    ui.spacing_mut().item_spacing.x = 3.0;
                    ui.allocate_ui(vec2((ui.available_width() - 21.0).max(40.0), ROW_HEIGHT), |ui| {
                        self.value(ui, info, point)
                    });
                    ui.add(egui::Button::new("🗑").frame(false)).on_hover_text("Remove this point").clicked()
                });
            self.path.pop();
            !is_removed
        });
    }

    fn value(&mut self, ui: &mut Ui, info: &NamedField, value: &mut dyn PartialReflect) {
        let (name, width) = (self.path.join(" "), ui.available_width());
        match FieldMut::of(value) {
            FieldMut::Flag(flag) => ui
                .checkbox(flag, "")
                .widget_info(|| WidgetInfo::selected(egui::WidgetType::Checkbox, true, *flag, &name)),
            FieldMut::Number(number) => drop(self.number(ui, info, number, &name, width)),
            FieldMut::Vector(parts) => {
                let width = (width + 3.0) / parts.len() as f32 - 3.0;
                for (axis, part) in parts.iter_mut().enumerate() {
                    let rect = self.number(ui, info, part, &format!("{name} {}", theme::AXIS_NAMES[axis]), width).rect;
                    ui.painter().rect_filled(rect.with_max_x(rect.min.x + 2.0), 0, theme::AXES[axis]);
                }
            }
            FieldMut::Text(text) if info.has_attribute::<MaterialName>() => {
                let shown = if text.is_empty() { "default".into() } else { text.clone() };
                egui::ComboBox::from_id_salt("material").selected_text(shown).width(width).show_ui(ui, |ui| {
                    self.materials.iter().for_each(|name| _ = ui.selectable_value(text, name.clone(), name));
                });
            }
            FieldMut::Points(points) => {
                if ui.button("Add a point").clicked() {
                    points.push(points.last().map_or(glam::DVec3::ZERO, |&last| last + glam::DVec3::Y));
                }
            }
            FieldMut::Text(text) => {
                text_field(ui, &name, text, "", width).1.into_iter().for_each(|typed| *text = typed)
            }
            FieldMut::Color(color) => self.color(ui, color, &name),
            FieldMut::Path(path) => self.path(ui, info, path, &name),
            FieldMut::Choice(choice) => {
                let current = choice.variant_name().to_owned();
                egui::ComboBox::from_id_salt("choice").selected_text(current.to_lowercase()).width(width).show_ui(
                    ui,
                    |ui| {
                        for variant in FieldMut::choices(choice) {
                            if ui.selectable_label(*variant == current, variant.to_lowercase()).clicked() {
                                FieldMut::choose(choice, variant);
                            }
                        }
                    },
                );
            }
            FieldMut::Optional(option) => {
                let mut is_set = option.field_len() > 0;
                let toggle = ui.checkbox(&mut is_set, "");
                toggle.widget_info(|| {
                    WidgetInfo::selected(egui::WidgetType::Checkbox, true, is_set, format!("set {name}"))
                });
                if toggle.changed() {
                    set_optional(option, info, is_set);
                }
                option.field_at_mut(0).into_iter().for_each(|content| self.value(ui, info, content));
            }
            FieldMut::Table(_) | FieldMut::Map(_) | FieldMut::Unsupported => {}
        }
    }

    fn number(&mut self, ui: &mut Ui, info: &NamedField, value: &mut f64, name: &str, width: f32) -> Response {
        let is_angle = info.get_attribute() == Some(&Unit::Degrees);
        let Limits(least, most) = Limits::of(Some(info));
        let mut edited = *value;
        let is_whole = info.has_attribute::<Whole>();
        let field = number_field(&mut edited, if is_angle || is_whole { 0.5 } else { 0.01 })
            .range(least..=most)
            .clamp_existing_to_range(false);
        let scope = ui.scope(|ui| {
            (ui.spacing_mut().interact_size, ui.spacing_mut().button_padding.x) = (vec2(width, ROW_HEIGHT), 2.0);
            // Decimals that do not fit are left off, until the number is being typed.
            let id = ui.next_auto_id();
            let room = (width as i32 - if is_angle { 12 } else { 6 }) / 7;
            let fitted = move |value: f64, _| {
                theme::short(value, (room - value.trunc().to_string().len() as i32 - 1).clamp(0, 6))
            };
            let may_be_typed =
                ui.input(|input| input.key_pressed(egui::Key::Tab)) || ui.memory(|memory| memory.has_focus(id));
            let field = if may_be_typed { field } else { field.custom_formatter(fitted) };
            ui.add(field.suffix(if is_angle { "°" } else { "" }))
        });
        let response = scope.inner;
        response.widget_info(|| WidgetInfo { label: Some(name.into()), ..WidgetInfo::drag_value(true, edited) });
        self.is_dragging |= response.dragged();
        if response.changed() {
            *value = if is_whole { edited.round() } else { edited };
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
        let response = if path.is_empty() { response } else { response.on_hover_text(path.as_str()) };
        typed.into_iter().for_each(|typed| *path = AssetPath::new(typed.trim()));
        let Some(&kind) = info.get_attribute::<AssetKind>() else { return };
        if let Some(asset) = response.dnd_release_payload::<DraggedAsset>().filter(|asset| asset.kind == kind) {
            self.requests.push(Request::SetFile(self.path.clone(), asset.file.clone()));
        }
        if ui.button("…").on_hover_text("Choose a file, or drag one here from Assets").clicked() {
            self.requests.push(Request::Browse(kind, self.path.clone()));
        }
    }
}
