//! The materials to paint with, and the textures of WADs that can become materials.

mod ball;
mod pictures;
mod reducing;
mod wads;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use egui::{Color32, FontId, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, vec2};
use foldhash::HashSet;
use softbox_scene::{AssetStore, Material, Materials};

use self::{
    pictures::Pictures,
    wads::{Wad, WadShelf},
};
use crate::{
    action::MenuPlace,
    context::{Context, scope::LevelMaterial},
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
    theme,
    widgets::{fields::text_field, layout_keeping_end},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<MaterialsPanel>(PanelSpec {
        name: "Materials",
        area: DockArea::Bottom,
        key: "show_materials",
        label: "Materials",
        menu: MenuPlace::new("Window", 0, 3),
    });
}

/// Round a swatch's picture, with its name underneath. In points.
const MARGIN: egui::Vec2 = vec2(10.0, 22.0);

struct MaterialsPanel {
    search: String,
    source: Source,
    /// Of a swatch's picture, in points.
    side: f32,
    wads: WadShelf,
    pictures: Pictures,
    listing: Option<Listing>,
    /// The current material, as of the last frame.
    last_current: String,
}

impl Default for MaterialsPanel {
    fn default() -> Self {
        Self {
            search: String::new(),
            source: Source::All,
            side: 80.0,
            wads: WadShelf::default(),
            pictures: Pictures::default(),
            listing: None,
            last_current: Material::DEFAULT.into(),
        }
    }
}

/// Which swatches are shown.
#[derive(Clone, Debug, PartialEq, Hash)]
enum Source {
    All,
    Scene,
    Wad(PathBuf),
}

impl Source {
    fn label(&self) -> String {
        match self {
            Self::All => "Scene and WADs".into(),
            Self::Scene => "Scene only".into(),
            Self::Wad(file) => file.file_name().unwrap_or_default().to_string_lossy().into(),
        }
    }
}

struct Swatch {
    name: String,
    /// The WAD that it is a texture of. None for a material of the scene.
    wad: Option<Arc<Wad>>,
}

/// The swatches, and what they were listed for.
struct Listing {
    search: String,
    source: Source,
    scene_revision: u64,
    wads_revision: u64,
    materials: Materials,
    swatches: Arc<[Swatch]>,
}

impl Panel for MaterialsPanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Materials".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        self.wads.update(context);
        self.pictures.begin_frame();
        let current = context.current_material();
        ui.horizontal_wrapped(|ui| self.header(context, ui, &current));

        // Clicking a WAD's texture adds a material, which must not shift the swatches under the pointer.
        let is_pointed_at = ui.rect_contains_pointer(ui.available_rect_before_wrap());
        let swatches = match &self.listing {
            Some(listing) if is_pointed_at && self.is_current(listing) => listing.swatches.clone(),
            _ => self.swatches(context),
        };
        if let Source::Wad(file) = &self.source
            && let Some(problem) = self.wads.find(file).and_then(|wad| wad.problem.as_ref())
        {
            ui.colored_label(theme::ERROR, problem);
        } else if swatches.is_empty() {
            ui.weak("No material or texture matches the search.");
        }
        let cell = egui::Vec2::splat(self.side) + MARGIN;
        let across = (((ui.available_width() - 14.0) / cell.x) as usize).max(1);
        ui.spacing_mut().item_spacing = egui::Vec2::ZERO;
        let mut area = egui::ScrollArea::vertical().id_salt((&self.source, &self.search)).auto_shrink(false);
        // A material that was picked in the view is scrolled to.
        if self.last_current != current
            && !is_pointed_at
            && let Some(index) = swatches.iter().position(|swatch| Material::is_same_name(&swatch.name, &current))
        {
            area = area.vertical_scroll_offset((index / across) as f32 * cell.y);
        }
        self.last_current.clone_from(&current);
        area.show_rows(ui, cell.y, swatches.len().div_ceil(across), |ui, rows| {
            for row in swatches.chunks(across).take(rows.end).skip(rows.start) {
                ui.horizontal(|ui| {
                    for swatch in row {
                        self.show_swatch(context, ui, swatch, &current);
                    }
                });
            }
        });
    }
}

impl MaterialsPanel {
    fn header(&mut self, context: &mut Context, ui: &mut Ui, current: &str) {
        let hint = format!("{} Search", egui_phosphor::regular::MAGNIFYING_GLASS);
        let search = ui.add(egui::TextEdit::singleline(&mut self.search).hint_text(hint).desired_width(150.0));
        search.widget_info(|| WidgetInfo::labeled(WidgetType::TextEdit, true, "search materials"));

        if !self.wads.all().is_empty() {
            let wads = self.wads.all().iter().map(|wad| Source::Wad(wad.file.clone()));
            let sources: Vec<_> = [Source::All, Source::Scene].into_iter().chain(wads).collect();
            if !sources.contains(&self.source) {
                self.source = Source::All;
            }
            egui::ComboBox::from_id_salt("source").selected_text(self.source.label()).show_ui(ui, |ui| {
                for source in sources {
                    let label = source.label();
                    ui.selectable_value(&mut self.source, source, label);
                }
            });
        } else {
            self.source = Source::All;
        }

        if ui.add_enabled(context.has_selection(), egui::Button::new("Paint the selection")).clicked() {
            let keys = context.session.paintable_selection();
            let outcome = context.session.paint_whole(&keys, &context.shared.brush.material);
            context.report(outcome);
        }
        let (_, typed) = text_field(ui, "new material", "", "New material: type its name", 180.0);
        if let Some(name) = typed.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
            let outcome = add_material(context, name, current);
            context.report(outcome);
        }
        ui.spacing_mut().slider_width = 70.0;
        ui.add(egui::Slider::new(&mut self.side, 40.0..=192.0).show_value(false)).on_hover_text("The size of swatches");
    }

    /// Whether it is for this search, this source and these WADs.
    fn is_current(&self, listing: &Listing) -> bool {
        listing.search == self.search && listing.source == self.source && listing.wads_revision == self.wads.revision()
    }

    /// They are listed again only when the search, the source, the materials or the WADs have changed.
    fn swatches(&mut self, context: &Context) -> Arc<[Swatch]> {
        let document = &context.session.document;
        let materials = document.world.resource::<Materials>();
        let is_current = self.listing.as_ref().is_some_and(|listing| self.is_current(listing));
        if let Some(listing) = &mut self.listing
            && is_current
            && (listing.scene_revision == document.revision() || listing.materials == *materials)
        {
            listing.scene_revision = document.revision();
            return listing.swatches.clone();
        }

        let mut swatches = Vec::new();
        let mut listed_textures = HashSet::default();
        if !matches!(self.source, Source::Wad(_)) {
            swatches.extend(materials.names().map(|name| Swatch { name: name.into(), wad: None }));
            let of_level = context.shared.scope.level_materials.keys();
            let missing = of_level.filter(|name| materials.find(None, name).is_none());
            swatches.extend(missing.map(|name| Swatch { name: name.clone(), wad: None }));
            listed_textures.extend(materials.materials.values().map(|material| material.texture.as_str()));
        }
        for wad in self.wads.all() {
            if self.source == Source::All || self.source == Source::Wad(wad.file.clone()) {
                let names = wad.names.iter().filter(|name| !listed_textures.contains(wad.path_of(name).as_str()));
                swatches.extend(names.map(|name| Swatch { name: name.clone(), wad: Some(wad.clone()) }));
            }
        }
        let search = self.search.to_lowercase();
        swatches.retain(|swatch| {
            let name = swatch.name.to_lowercase();
            search.split_whitespace().all(|word| name.contains(word))
        });
        let swatches = Arc::<[Swatch]>::from(swatches);
        self.listing = Some(Listing {
            search: self.search.clone(),
            source: self.source.clone(),
            scene_revision: document.revision(),
            wads_revision: self.wads.revision(),
            materials: materials.clone(),
            swatches: swatches.clone(),
        });
        swatches
    }

    fn show_swatch(&mut self, context: &mut Context, ui: &mut Ui, swatch: &Swatch, current: &str) {
        let world = &context.session.document.world;
        let materials = world.resource::<Materials>();
        let is_current = match &swatch.wad {
            Some(wad) => materials.find(None, current).is_some_and(|own| own.texture == wad.path_of(&swatch.name)),
            None => Material::is_same_name(&swatch.name, current),
        };
        let (_, rect) = ui.allocate_space(egui::Vec2::splat(self.side) + MARGIN);
        let id = ui.id().with((&swatch.name, swatch.wad.as_ref().map(|wad| &wad.file)));
        let response = ui.interact(rect, id, Sense::CLICK);
        response.widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, is_current, &swatch.name));
        if is_current {
            ui.painter().rect_filled(rect, 3, ui.visuals().selection.bg_fill);
        } else if response.hovered() {
            ui.painter().rect_filled(rect, 3, ui.visuals().widgets.inactive.weak_bg_fill);
        }

        let square = Rect::from_min_size(rect.min + vec2(MARGIN.x / 2.0, 4.0), egui::Vec2::splat(self.side));
        let mut hint = swatch.name.clone();
        let of_level = level_material(context, swatch);
        let material = match (&swatch.wad, &of_level) {
            (Some(_), _) => Material::default(),
            (None, Some(of_level)) => of_level.material.clone(),
            (None, None) => materials.find(None, &swatch.name).unwrap_or_default(),
        };
        let image = match &of_level {
            Some(of_level) => of_level.image.clone(),
            None => material.image(world.resource::<AssetStore>()),
        };
        let picture = match &swatch.wad {
            Some(wad) => self.pictures.of_wad_texture(ui.ctx(), wad, &swatch.name),
            None => image.and_then(|image| self.pictures.of(ui.ctx(), &image)),
        };
        let tint = theme::unpacked(material.color.packed());
        if material.is_invisible() {
            ui.painter().rect_filled(square, 0, theme::BAR);
            let icon = egui_phosphor::regular::EYE_SLASH;
            ui.painter().text(
                square.center(),
                egui::Align2::CENTER_CENTER,
                icon,
                FontId::proportional(24.0),
                Color32::GRAY,
            );
        } else if of_level.is_none()
            && ball::needs_ball(&material)
            && let Some(ball) = self.pictures.ball(ui.ctx(), &swatch.name, &material, world.resource(), context.simd)
        {
            ui.painter().image(ball.id(), square, theme::WHOLE_TEXTURE, Color32::WHITE);
        } else if let Some(picture) = picture {
            let shape = vec2(picture.size.x as f32, picture.size.y as f32);
            let fitted = Rect::from_center_size(square.center(), shape * self.side / shape.max_elem());
            ui.painter().image(picture.texture.id(), fitted, theme::WHOLE_TEXTURE, tint);
            hint += &format!("\n{} × {}", picture.size.x, picture.size.y);
        } else {
            let is_plain = swatch.wad.is_none() && material.texture.is_empty();
            ui.painter().rect_filled(square, 0, if is_plain { tint } else { theme::BAR });
        }
        if let Some(wad) = &swatch.wad {
            hint += &format!("\nIn {}", wad.path.as_str());
        } else if of_level.is_some() {
            hint += "\nIn the level. A click adds it to the prefab.";
        }

        let color = if swatch.wad.is_some() { ui.visuals().text_color() } else { Color32::WHITE };
        let mut name = egui::text::LayoutJob::simple_singleline(swatch.name.clone(), FontId::proportional(11.0), color);
        name.wrap = egui::text::TextWrapping::truncate_at_width(rect.width() - 2.0);
        name.halign = egui::Align::Center;
        ui.painter().galley(square.center_bottom() + vec2(0.0, 2.0), layout_keeping_end(ui.painter(), name), color);

        respond(context, &response.on_hover_text(hint), swatch, current);
    }
}

/// None unless a prefab is open, and only its level has the material.
fn level_material(context: &Context, swatch: &Swatch) -> Option<LevelMaterial> {
    let of_level = context.shared.scope.level_materials.get(&swatch.name).filter(|_| swatch.wad.is_none())?;
    let own = context.session.document.world.resource::<Materials>();
    own.find(None, &swatch.name).is_none().then(|| of_level.clone())
}

/// Defines it in the prefab, which then looks right in any level.
fn adopt_level_material(context: &mut Context, swatch: &Swatch) -> Result<()> {
    let Some(of_level) = level_material(context, swatch) else { return Ok(()) };
    let mut all = context.session.document.world.resource::<Materials>().clone();
    all.materials.insert(swatch.name.clone(), of_level.material);
    context.session.set_materials(&all)
}

fn respond(context: &mut Context, response: &Response, swatch: &Swatch, current: &str) {
    if response.clicked() {
        let outcome = adopt_level_material(context, swatch);
        context.report(outcome);
        match &swatch.wad {
            Some(wad) => context.paint_with_texture(wad.path_of(&swatch.name)),
            None => context.paint_with(&swatch.name),
        }
    }
    if swatch.wad.is_none() {
        response.context_menu(|ui| {
            let outcome = material_menu(context, ui, swatch, current);
            context.report(outcome);
        });
    }
}

fn material_menu(context: &mut Context, ui: &mut Ui, swatch: &Swatch, current: &str) -> Result<()> {
    let name = swatch.name.as_str();
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    if ui.button(format!("Select solids with {name}")).clicked() {
        context.select_entities_with(name)?;
    }
    if ui.button(format!("Select faces with {name}")).clicked() {
        context.select_faces_with(name)?;
    }
    if !Material::is_same_name(name, current) {
        let scope = context.replacing_scope();
        if ui.button(format!("Replace {name} with {current} in {scope}")).clicked() {
            context.replace_material(name, current)?;
        }
        if ui.button(format!("Replace {current} with {name} in {scope}")).clicked() {
            adopt_level_material(context, swatch)?;
            context.replace_material(current, name)?;
        }
    }
    Ok(())
}

/// It starts as a copy of `like`, and is taken in hand.
fn add_material(context: &mut Context, name: &str, like: &str) -> Result<()> {
    let mut all = context.session.document.world.resource::<Materials>().clone();
    if all.find(None, name).is_none() {
        all.materials.insert(name.into(), all.find(None, like).unwrap_or_default());
        context.session.set_materials(&all)?;
    }
    context.paint_with(name);
    context.show_panel("Surface");
    Ok(())
}
