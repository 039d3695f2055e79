//! The models and textures in a folder, to drag into the scene.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use egui::{Align2, Color32, FontId, Pos2, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, vec2};
use foldhash::{HashMap, HashSet};
use glam::DVec3;
use softbox_assets::{Watcher, list_folder};
use softbox_scene::{AssetKind, AssetPath};

use crate::{
    action::MenuPlace,
    context::{Context, Request, Stamp},
    dock::DockArea,
    extensions::Extensions,
    files::Purpose,
    panel::{Panel, PanelSpec},
    theme,
    thumbnails::{NoThumbnail, SIDE},
    widgets::{DraggedAsset, fields::text_field, layout_keeping_end},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<AssetsPanel>(PanelSpec {
        name: "Assets",
        area: DockArea::Bottom,
        key: "show_assets",
        label: "Assets",
        menu: MenuPlace::new("Window", 0, 2),
    });
}

#[derive(Default)]
struct AssetsPanel {
    filter: String,
    /// A folder and what is in it.
    listing: Option<(PathBuf, Vec<Entry>)>,
    /// One for each entry of the listing.
    labels: Vec<String>,
    /// The shared revision that the listing is from.
    listing_revision: u64,
    /// Of the folder, and of the files that have turned up in it, which may still have been half copied.
    watcher: Option<Watcher>,
    arrivals: Vec<PathBuf>,
    /// The time and the place of the click that last opened a folder.
    opened_at: Option<(f64, Pos2)>,
}

impl Panel for AssetsPanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Assets".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        let folder = context.asset_folder();
        ui.horizontal(|ui| {
            if ui.button("Folder…").clicked() {
                context.ask_for_file(Purpose::AssetFolder);
            }
            let up = ui
                .add_enabled(folder.parent().is_some(), egui::Button::new("Up"))
                .clicked()
                .then(|| folder.parent())
                .flatten();
            let again = ui.button("⟳").on_hover_text("Look again").clicked().then_some(folder.as_path());
            let (_, typed) =
                text_field(ui, "asset folder", &folder.to_string_lossy(), "", (ui.available_width() - 140.0).max(60.0));
            if let Some(folder) = typed.map(PathBuf::from).or(up.or(again).map(Path::to_owned)) {
                context.browse(folder);
            }
            ui.add(egui::TextEdit::singleline(&mut self.filter).hint_text("Filter").desired_width(f32::INFINITY));
        });

        let folder = context.asset_folder();
        context.shared.thumbnails.receive(ui.ctx());
        self.update_listing(context, &folder);
        let Some((_, entries)) = &self.listing else { return };
        let filter = self.filter.trim().to_lowercase();
        let label = |index: usize| self.labels[index].to_lowercase();
        let words: Vec<_> = filter.split([' ', '_']).collect();
        let mut shown: Vec<usize> = (0..entries.len())
            .filter(|&index| filter.is_empty() || words.iter().all(|word| label(index).contains(word)))
            .collect();
        if !filter.is_empty() {
            shown.sort_by_cached_key(|&index| (!label(index).starts_with(&words.join(" ")), label(index)));
        }
        if entries.is_empty() {
            ui.weak("Nothing to place here. Choose a folder that has models, scenes, images or scripts.");
        } else if shown.is_empty() {
            ui.weak("Nothing here matches the filter.");
        }
        let across = (((ui.available_width() - 14.0) / CELL.x) as usize).max(1);
        ui.spacing_mut().item_spacing = egui::Vec2::ZERO;
        let area = egui::ScrollArea::vertical().id_salt((&folder, &filter)).auto_shrink(false);
        area.show_rows(ui, CELL.y, shown.len().div_ceil(across), |ui, rows| {
            for row in shown.chunks(across).take(rows.end).skip(rows.start) {
                ui.horizontal(|ui| row.iter().for_each(|&index| self.asset_cell(context, ui, index)));
            }
        });
    }
}

const CELL: egui::Vec2 = vec2(SIDE as f32 + 20.0, SIDE as f32 + 34.0);

const DOUBLE_CLICK_SECONDS: f64 = 0.45;
/// In points.
const DOUBLE_CLICK_REACH: f32 = 6.0;

/// A sub-folder has no kind.
type Entry = (PathBuf, Option<AssetKind>);

fn label_of((path, kind): &Entry) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if kind.is_some() { AssetPath::new(&name).stem().replace('_', " ") } else { name.into_owned() }
}

/// Files that would have one label keep their extensions.
fn labels_of(entries: &[Entry]) -> Vec<String> {
    let mut labels: Vec<_> = entries.iter().map(label_of).collect();
    let mut counts = HashMap::<String, usize>::default();
    for label in &labels {
        *counts.entry(label.clone()).or_default() += 1;
    }
    for (label, (path, _)) in labels.iter_mut().zip(entries) {
        if counts[label.as_str()] > 1 {
            *label = path.file_name().unwrap_or_default().to_string_lossy().into();
        }
    }
    labels
}

impl AssetsPanel {
    /// Lists the folder if it is another one, or if anything in it has changed.
    fn update_listing(&mut self, context: &mut Context, folder: &Path) {
        if self.listing_revision != context.shared.listing_revision {
            self.listing_revision = context.shared.listing_revision;
            self.filter.clear();
            self.listing = None;
        }
        self.listing.take_if(|(listed, _)| listed != folder);
        let watcher = self.watcher.get_or_insert_with(|| context.new_watcher());
        let changed = watcher.take_changed();
        if self.listing.is_some() && changed.is_empty() {
            return;
        }
        for file in &changed {
            context.shared.thumbnails.forget(file);
        }

        let listed_at = SystemTime::now();
        let mut entries = list_folder(folder);
        // A scene cannot be placed in itself.
        entries.retain(|(file, _)| context.session.document.source.file.as_ref() != Some(file));
        match &self.listing {
            Some((_, before)) => {
                let known: HashSet<_> = before.iter().map(|(file, _)| file).collect();
                self.arrivals
                    .extend(entries.iter().map(|(file, _)| file).filter(|file| !known.contains(file)).cloned());
            }
            None => self.arrivals.clear(),
        }
        watcher.watch_since(self.arrivals.iter().cloned().chain([folder.to_owned()]), listed_at);
        self.labels = labels_of(&entries);
        self.listing = Some((folder.to_owned(), entries));
    }

    /// The second click of a double click on a folder lands on whatever has taken the folder's place, and is ignored.
    fn is_clicked(&self, response: &Response) -> bool {
        let now = response.ctx.input(|input| input.time);
        let is_second = |(time, place): (f64, Pos2)| {
            let is_same_place =
                response.interact_pointer_pos().is_some_and(|at| at.distance(place) < DOUBLE_CLICK_REACH);
            is_same_place && now - time < DOUBLE_CLICK_SECONDS
        };
        response.clicked() && !self.opened_at.is_some_and(is_second)
    }

    fn asset_cell(&mut self, context: &mut Context, ui: &mut Ui, index: usize) {
        let Some((file, kind)) = self.listing.as_ref().and_then(|(_, entries)| entries.get(index)).cloned() else {
            return;
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (_, rect) = ui.allocate_space(CELL);
        let response = ui.interact(rect, ui.id().with(&file), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &name));
        if response.hovered() {
            ui.painter().rect_filled(rect, 3, ui.visuals().widgets.inactive.weak_bg_fill);
        }
        let square = Rect::from_min_size(rect.min + vec2(10.0, 3.0), egui::Vec2::splat(SIDE as f32));
        let mut job = egui::text::LayoutJob::simple(
            self.labels[index].clone(),
            FontId::proportional(11.0),
            ui.visuals().text_color(),
            CELL.x - 4.0,
        );
        job.wrap.max_rows = 2;
        job.halign = egui::Align::Center;
        ui.painter().galley(
            square.center_bottom() + vec2(0.0, 2.0),
            layout_keeping_end(ui.painter(), job),
            Color32::WHITE,
        );
        let symbol = |text: &str, color| {
            _ = ui.painter().text(square.center(), Align2::CENTER_CENTER, text, FontId::proportional(38.0), color)
        };

        let Some(kind) = kind else {
            symbol("🗀", Color32::from_rgb(130, 170, 220));
            if self.is_clicked(&response) {
                self.opened_at = response.interact_pointer_pos().map(|place| (ui.input(|input| input.time), place));
                context.browse(file);
            }
            return;
        };
        let on_click = match kind {
            AssetKind::Model => "and then stamp it",
            AssetKind::Panorama => "to make it the sky",
            _ => "and then paint with it",
        };
        let mut hint = format!("{name}\nDrag it into the view, or click {on_click}.");
        match context.shared.thumbnails.get(kind, &file, context.background, context.simd) {
            _ if kind == AssetKind::Script => {
                symbol("📄", Color32::from_rgb(150, 210, 160));
                hint = format!("{name}\nDrag it onto an entity, or click to give it to the selection.");
            }
            Some(Ok(texture)) => {
                ui.painter().image(texture.id(), square, theme::WHOLE_TEXTURE, Color32::WHITE);
                if let Some(pointer) = ui.ctx().pointer_latest_pos().filter(|_| response.dragged()) {
                    let above_all = ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Tooltip, response.id));
                    above_all.image(
                        texture.id(),
                        Rect::from_min_size(pointer + vec2(24.0, 12.0), square.size() * 0.66),
                        theme::WHOLE_TEXTURE,
                        Color32::WHITE,
                    );
                }
            }
            Some(Err(NoThumbnail::TooLarge)) => {
                symbol("📦", Color32::GRAY);
                hint += "\nIt is too large for a thumbnail.";
            }
            Some(Err(NoThumbnail::Unreadable(why))) => {
                symbol("⚠", theme::ERROR);
                hint.clone_from(why);
            }
            None => drop(ui.painter().rect_filled(square, 0, theme::BAR)),
        }
        response.dnd_set_drag_payload(DraggedAsset { kind, file: file.clone() });
        if !self.is_clicked(&response.on_hover_text(hint)) {
            return;
        }
        match kind {
            AssetKind::Model => stamp_file(context, &file),
            AssetKind::Script | AssetKind::Panorama => context.place_file(kind, &file, None),
            AssetKind::Texture => context.paint_with_texture(context.session.document.source.folder.path_to(&file)),
        }
    }
}

fn stamp_file(context: &mut Context, file: &Path) {
    let path = context.session.document.source.folder.path_to(file);
    let [name, quoted] = [path.stem(), path.as_str()].map(toml_edit::Value::from);
    let text = format!("[[entity]]\nname = {name}\nmodel = {{ path = {quoted} }}\n");
    let stamp = Stamp { name: path.stem().into(), text, anchor: DVec3::ZERO };
    let take_stamp = move |context: &mut Context| {
        context.stamp_with(stamp);
        Ok(())
    };
    context.ask(Request::AfterLoading((AssetKind::Model, path), Box::new(take_stamp)));
}
