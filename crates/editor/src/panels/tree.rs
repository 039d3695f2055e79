//! The entities as a tree. Only the rows in view are laid out, so its size does not matter.

mod layers;

use std::sync::Arc;

use anyhow::Result;
use egui::{Align2, Color32, FontId, Rect, Response, Sense, Stroke, Ui, WidgetInfo, WidgetType, pos2, vec2};
use egui_phosphor::regular as icons;
use foldhash::HashSet;
use softbox_document::{Destination, Document, EntityKind, InView, Key, Selection, Session};
use softbox_scene as scene;
use softbox_scene::{Children, Hidden, HiddenInView, Id, Locked, Name, WorldTransform};

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context, Regrouping, scope::Icon},
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
    theme,
    widgets::fields::text_field,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<TreePanel>(PanelSpec {
        name: "Tree",
        area: DockArea::Left,
        key: "show_tree",
        label: "Scene tree",
        menu: MenuPlace::new("Window", 0, 0),
    });
    extensions.add_action(
        ActionSpec::infallible("rename", "Rename", |context| context.visit(TreePanel::start_renaming))
            .in_menu(MenuPlace::new("Edit", 2, 0))
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("find", "Find an entity", |context| context.visit(TreePanel::start_searching))
            .in_menu(MenuPlace::new("Edit", 4, 2)),
    );
}

#[derive(Default)]
struct TreePanel {
    search: String,
    expanded: HashSet<Key>,
    rows: Vec<Row>,
    /// The outline revision that `rows` is for. None when they must be listed again.
    listed: Option<u64>,
    /// The selection that has been scrolled to.
    revealed: Arc<Selection>,
    scroll: f32,
    /// With whether its field is still to take the focus.
    renaming: Option<(Key, bool)>,
    wants_search: bool,
    /// While it is, the arrow keys belong to the tree.
    is_pointed_at: bool,
}

impl Panel for TreePanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Scene".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        layers::layer_bar(context, ui);
        let search =
            ui.add(egui::TextEdit::singleline(&mut self.search).hint_text("Search").desired_width(f32::INFINITY));
        search.widget_info(|| WidgetInfo::labeled(WidgetType::TextEdit, true, "Search the scene"));
        if search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            self.search.clear();
            self.listed = None;
            self.revealed = Arc::default();
        }
        self.listed.take_if(|_| search.changed());
        if std::mem::take(&mut self.wants_search) {
            search.request_focus();
        }
        let revealed = self.reveal(context.session).map(|row| row as f32 * ROW_HEIGHT);
        self.list(&context.session.document);

        let space = ui.available_rect_before_wrap();
        self.is_pointed_at = ui.rect_contains_pointer(space);
        let background = ui.interact(space, ui.id().with("below the rows"), Sense::CLICK);
        // egui has one offset for the trees of a level and of its prefab.
        let mut area = egui::ScrollArea::vertical()
            .vertical_scroll_offset(self.scroll)
            .auto_shrink(false)
            .scroll_source(egui::scroll_area::ScrollSource::SCROLL_BAR | egui::scroll_area::ScrollSource::MOUSE_WHEEL);
        if let Some(top) =
            revealed.filter(|top| !(self.scroll..self.scroll + space.height() - ROW_HEIGHT).contains(top))
        {
            area = area.vertical_scroll_offset((top - space.height() / 2.0).max(0.0));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        // One more row than there are leaves room to drop at the top level.
        let output = area.show_rows(ui, ROW_HEIGHT, self.rows.len() + 1, |ui, rows| {
            rows.for_each(|index| self.tree_row(context, ui, index))
        });
        self.scroll = output.state.offset.y;

        if background.clicked() {
            context.session.select(Selection::default());
        }
        if background.dnd_hover_payload::<DraggedRows>().is_some()
            && background.dnd_release_payload::<DraggedRows>().is_some()
        {
            context.regroup(Regrouping::Reparent(Destination::Into(None)), false);
        }
        background.context_menu(|ui| {
            context.menu_items(
                ui,
                &[
                    &[Action::Paste, Action::named("new_layer")],
                    &[Action::AddModel, Action::AddFloor, Action::AddWall, Action::AddEmpty],
                ],
            )
        });
    }

    fn take_key(&mut self, context: &mut Context, key: egui::Key) -> bool {
        self.is_pointed_at && self.step(context.session, key)
    }
}

const ROW_HEIGHT: f32 = 20.0;
const INDENT: f32 = 14.0;
const MAX_INDENTS: usize = 10;

const CONTEXT_MENU: &[&[Action]] = &[
    &[Action::Rename, Action::Frame],
    &[Action::Cut, Action::Copy, Action::Paste, Action::Duplicate, Action::Delete],
    &[
        Action::Group,
        Action::named("ungroup"),
        Action::named("enter_group"),
        Action::Unparent,
        Action::MakePrefab,
        Action::Repeat,
    ],
    &[Action::Hide, Action::Lock, Action::Isolate, Action::HideInScene],
];

/// The payload of a drag in the tree: the selection.
struct DraggedRows;

/// The switches at the end of a row, from right to left.
#[derive(Clone, Copy, PartialEq)]
enum Switch {
    HiddenInView,
    Locked,
    HiddenInScene,
}

impl Switch {
    const ALL: [Self; 3] = [Self::HiddenInView, Self::Locked, Self::HiddenInScene];

    fn is_set(self, document: &Document, key: Key) -> bool {
        match self {
            Self::HiddenInView => document.get::<HiddenInView>(key).is_some(),
            Self::Locked => document.get::<Locked>(key).is_some(),
            Self::HiddenInScene => document.get::<Hidden>(key).is_some(),
        }
    }

    fn icon(self, is_set: bool) -> &'static str {
        match (self, is_set) {
            (Self::HiddenInView, false) => icons::EYE,
            (Self::HiddenInView, true) => icons::EYE_CLOSED,
            (Self::Locked, false) => icons::LOCK_SIMPLE_OPEN,
            (Self::Locked, true) => icons::LOCK_SIMPLE,
            (Self::HiddenInScene, _) => icons::PROHIBIT,
        }
    }

    /// What a click does while it is off, and while it is on.
    fn verbs(self) -> [&'static str; 2] {
        match self {
            Self::HiddenInView => ["Hide", "Show"],
            Self::Locked => ["Lock", "Unlock"],
            Self::HiddenInScene => ["Set `hidden` on", "Clear `hidden` on"],
        }
    }
}

#[derive(Clone, Copy)]
struct Row {
    key: Key,
    depth: usize,
}

impl TreePanel {
    fn start_renaming(&mut self, context: &mut Context) -> Result<()> {
        context.show_panel("Tree");
        self.renaming = context.session.selection().active().map(|key| (key, true));
        self.revealed = Arc::default();
        Ok(())
    }

    fn start_searching(&mut self, context: &mut Context) -> Result<()> {
        context.show_panel("Tree");
        self.wants_search = true;
        Ok(())
    }

    fn list(&mut self, document: &Document) {
        if self.listed.replace(document.outline_revision()) == Some(document.outline_revision()) {
            return;
        }
        self.rows.clear();
        let query = self.search.trim().to_lowercase();
        if !query.is_empty() {
            let matches = |&key: &Key| {
                let texts =
                    [document.get::<Name>(key).map(Name::as_str), document.get::<Id>(key).map(|id| id.0.as_str())];
                texts.into_iter().flatten().any(|text| text.to_lowercase().contains(&query))
            };
            return self
                .rows
                .extend(document.entities().map(|(key, _)| key).filter(matches).map(|key| Row { key, depth: 0 }));
        }
        let mut pending: Vec<_> = document.roots().into_iter().rev().map(|key| Row { key, depth: 0 }).collect();
        while let Some(row) = pending.pop() {
            self.rows.push(row);
            if self.expanded.contains(&row.key) {
                pending
                    .extend(document.children(row.key).into_iter().rev().map(|key| Row { key, depth: row.depth + 1 }));
            }
        }
    }

    /// Up and Down go through the rows, and Right and Left open and close one. Returns whether `key` is among them.
    fn step(&mut self, session: &mut Session, key: egui::Key) -> bool {
        let active = session.selection().active();
        let row = self.rows.iter().position(|row| Some(row.key) == active);
        let next = match key {
            egui::Key::ArrowUp => self.rows.get(row.unwrap_or(0).saturating_sub(1)).map(|row| row.key),
            egui::Key::ArrowDown => self.rows.get(row.map_or(0, |row| row + 1)).map(|row| row.key),
            egui::Key::ArrowRight => active.inspect(|&key| _ = self.expanded.insert(key)),
            egui::Key::ArrowLeft => {
                active.filter(|key| !self.expanded.remove(key)).and_then(|key| session.document.parent(key))
            }
            _ => return false,
        };
        if let Some(key) = next {
            session.select([key].into_iter().collect());
        }
        self.listed = None;
        true
    }

    /// Opens the way to a selection that was made elsewhere. Returns its row.
    fn reveal(&mut self, session: &Session) -> Option<usize> {
        let is_new =
            !Arc::ptr_eq(&std::mem::replace(&mut self.revealed, session.selection().clone()), session.selection());
        let document = &session.document;
        let active = session.selection().active().filter(|_| is_new)?;
        for above in std::iter::successors(document.parent(active), |&key| document.parent(key)) {
            self.listed.take_if(|_| self.expanded.insert(above));
        }
        self.list(document);
        self.rows.iter().position(|row| row.key == active)
    }
}

impl TreePanel {
    fn tree_row(&mut self, context: &mut Context, ui: &mut Ui, index: usize) {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let Some(&Row { key, depth }) =
            self.rows.get(index).filter(|row| context.session.document.entity(row.key).is_some())
        else {
            return;
        };
        let id = egui::Id::new(("row", key));
        let document = &context.session.document;
        let label = document.label(key);
        let is_selected = context.session.selection().contains(key);
        let response = ui.interact(rect, id, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, is_selected, &label));
        if is_selected || response.contains_pointer() {
            ui.painter().rect_filled(
                rect,
                0,
                if is_selected { ui.visuals().selection.bg_fill } else { ui.visuals().widgets.inactive.weak_bg_fill },
            );
        }

        let is_hidden_in_scene = document.get::<WorldTransform>(key).is_some_and(|placed| placed.hidden);
        let is_dim = is_hidden_in_scene
            || document.entity(key).is_some_and(|entity| scene::is_out_of_view(&document.world, entity));
        let color = if is_dim {
            ui.visuals().weak_text_color()
        } else {
            Color32::from_gray(if is_selected { 255 } else { 215 })
        };
        let kind = document.entity(key).map_or(EntityKind::Empty, |entity| document.kind_of(entity));
        let icon = Icon::of(kind);
        let tint = if is_dim { icon.color.gamma_multiply(0.5) } else { icon.color };
        let color = if document.home() == Some(key) && !is_dim { theme::HOT } else { color };
        let left = rect.min.x + depth.min(MAX_INDENTS) as f32 * INDENT;
        let cell = |from: f32| Rect::from_x_y_ranges(from..=from + 18.0, rect.y_range());
        let switches = Switch::ALL.map(|switch| (switch, switch.is_set(document, key)));
        let children = document.get::<Children>(key).map_or(&[][..], Children::entities);
        let has_children = children.iter().any(|&child| document.key(child).is_some()) && self.search.trim().is_empty();
        ui.painter().text(
            cell(left + 14.0).center(),
            Align2::CENTER_CENTER,
            icon.glyph,
            FontId::proportional(14.0),
            tint,
        );

        let text_rect = rect.with_min_x(left + 34.0);
        if self.renaming.is_some_and(|(renaming, _)| renaming == key) {
            return self.rename_in_place(context, ui, key, text_rect);
        }
        // The file's `hidden` can only be cleared here, so that it is not taken for the eye.
        let is_shown = |&(switch, is_set): &(Switch, bool)| {
            is_set || ((response.contains_pointer() || kind == EntityKind::Layer) && switch != Switch::HiddenInScene)
        };
        let switch_left = |index: usize| rect.max.x - 20.0 - 18.0 * index as f32;
        let painter =
            ui.painter_at(text_rect.with_max_x(switches.iter().rposition(is_shown).map_or(rect.max.x, switch_left)));
        let written = painter.text(
            text_rect.left_center(),
            Align2::LEFT_CENTER,
            label.lines().next().unwrap_or_default(),
            FontId::proportional(13.0),
            color,
        );
        if is_hidden_in_scene {
            painter.hline(written.x_range(), written.center().y, Stroke::new(1.0, color));
        }

        let glyph = |area: Rect, name: String, text: &str, color: Color32| {
            let button = ui.interact(area, id.with(area.min.x as i32), Sense::CLICK);
            button.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &name));
            ui.painter().text(
                area.center(),
                Align2::CENTER_CENTER,
                text,
                FontId::proportional(13.0),
                if button.hovered() { Color32::WHITE } else { color },
            );
            button.clicked()
        };

        if has_children
            && glyph(
                cell(left - 2.0),
                format!("Expand {label}"),
                if self.expanded.contains(&key) { icons::CARET_DOWN } else { icons::CARET_RIGHT },
                color,
            )
        {
            self.listed = None;
            if !self.expanded.remove(&key) {
                self.expanded.insert(key);
            }
            ui.ctx().request_repaint();
        }
        for (index, (switch, is_set)) in switches.into_iter().enumerate().filter(|(_, switch)| is_shown(switch)) {
            let verb = switch.verbs()[usize::from(is_set)];
            let color = if is_set { theme::SELECTED } else { ui.visuals().weak_text_color() };
            if glyph(cell(switch_left(index)), format!("{verb} {label}"), switch.icon(is_set), color) {
                toggle(context, switch, key);
            }
        }
        self.click_row(context, ui, &response, index, key);
        self.drop_on_row(context, ui, &response, key, left + 14.0);
    }

    fn click_row(&mut self, context: &mut Context, ui: &Ui, response: &Response, index: usize, key: Key) {
        let old = context.session.selection();
        let rows = &self.rows;
        let modifiers = ui.input(|input| input.modifiers);
        let is_taken_up = (response.drag_started() || response.secondary_clicked()) && !old.contains(key);
        let anchor = || rows.iter().position(|row| Some(row.key) == old.active()).unwrap_or(index);
        let selection = match (response.clicked(), modifiers.shift, modifiers.command) {
            (true, true, _) => {
                Some(old.with(rows[anchor().min(index)..=anchor().max(index)].iter().map(|row| row.key)))
            }
            (true, _, true) => Some(old.toggled(key)),
            (is_clicked, ..) => (is_clicked || is_taken_up).then(|| [key].into_iter().collect()),
        };
        if let Some(selection) = selection {
            context.session.select(selection);
            self.revealed = context.session.selection().clone();
        }
        if response.double_clicked() && context.session.document.is_layer(key) {
            context.session.document.set_current_layer(Some(key));
        } else if response.double_clicked() {
            context.run(Action::Frame);
        }
        if response.drag_started_by(egui::PointerButton::Primary) {
            response.dnd_set_drag_payload(DraggedRows);
        }
        response.context_menu(|ui| {
            context.menu_items(ui, CONTEXT_MENU);
            ui.separator();
            context.menu_item(ui, Action::named("use_layer"));
            context.layer_menu(ui);
        });
    }

    /// The middle of a row takes children, and its edges take siblings.
    fn drop_on_row(&mut self, context: &mut Context, ui: &Ui, response: &Response, key: Key, left: f32) {
        let (Some(_), Some(pointer)) = (response.dnd_hover_payload::<DraggedRows>(), ui.ctx().pointer_latest_pos())
        else {
            return;
        };
        let rect = response.rect;
        let stroke = Stroke::new(2.0, theme::SELECTED);
        let (destination, line) = match (pointer.y - rect.min.y) / rect.height() {
            ..0.25 => (Destination::Before(key), Some(rect.min.y)),
            0.75.. => (Destination::After(key), Some(rect.max.y - 1.0)),
            _ => (Destination::Into(Some(key)), None),
        };
        match line {
            Some(y) => ui.painter().line_segment([pos2(left, y), pos2(rect.max.x, y)], stroke),
            None => ui.painter().rect_stroke(rect, 2, stroke, egui::StrokeKind::Inside),
        };
        if response.dnd_release_payload::<DraggedRows>().is_some() && !context.session.selection().contains(key) {
            context.regroup(Regrouping::Reparent(destination), false);
            self.revealed = Arc::default();
        }
    }

    fn rename_in_place(&mut self, context: &mut Context, ui: &mut Ui, key: Key, rect: Rect) {
        let name = context.session.document.get::<Name>(key).map(Name::to_string).unwrap_or_default();
        let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(rect).id(egui::Id::new("rename")));
        let (field, typed) = text_field(&mut ui, "new name", &name, "", rect.width());
        if self.renaming.replace((key, false)) == Some((key, true)) {
            field.request_focus();
            let mut state = egui::text_edit::TextEditState::default();
            state.cursor.set_char_range(Some(egui::text::CCursorRange::two(
                egui::text::CCursor::new(0),
                egui::text::CCursor::new(name.chars().count()),
            )));
            state.store(ui.ctx(), field.id);
        } else if !field.has_focus() {
            self.renaming = None;
            let outcome = typed.map_or(Ok(()), |typed| context.session.rename(key, &typed));
            context.report(outcome);
        }
    }
}

fn toggle(context: &mut Context, switch: Switch, key: Key) {
    let is_set = switch.is_set(&context.session.document, key);
    let flag = match switch {
        Switch::HiddenInView => {
            return context.session.document.set_in_view([key], if is_set { InView::Shown } else { InView::Hidden });
        }
        Switch::Locked => "locked",
        Switch::HiddenInScene => "hidden",
    };
    let outcome = context.session.set_flag(switch.verbs()[usize::from(is_set)], &[key], flag, !is_set);
    context.report(outcome);
}
