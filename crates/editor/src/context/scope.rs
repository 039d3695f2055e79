//! Where clicks pick, and where new things go.

mod icons;
mod markers;

use std::{collections::BTreeMap, sync::Arc};

use egui::Ui;
use softbox_document::{Document, Key, NeedsShear, Selection, Session};
use softbox_render::Image;
use softbox_scene::{AssetStore, Material, Materials};

pub(crate) use self::{
    icons::Icon,
    markers::{Marker, MarkerLayout, Markers},
};
use super::{Context, Regrouping, Request};
use crate::{action::Action, files::Leaving};

/// The document knows the current layer and the entered group. This is what only the editor needs.
#[derive(Default)]
pub(crate) struct Scope {
    pub markers: Markers,
    /// The prefab that was last edited in place, so that its edits can still be undone on going back in.
    pub left_prefab: Option<Session>,
    /// While a prefab is edited in place, the materials of the levels round it, by name.
    pub level_materials: BTreeMap<String, LevelMaterial>,
}

/// A material that a prefab can take from its level.
#[derive(Clone)]
pub(crate) struct LevelMaterial {
    /// With paths from the prefab's folder.
    pub material: Material,
    pub image: Option<Arc<Image>>,
}

impl Scope {
    /// An outer level comes first, as it does when the prefab is drawn there.
    pub fn offer_materials_of(&mut self, level: &Document, prefab: &Document) {
        for (name, material) in &level.world.resource::<Materials>().materials {
            self.level_materials.entry(name.clone()).or_insert_with(|| LevelMaterial {
                material: level.material_for_folder(material, &prefab.source.folder),
                image: material.image(level.world.resource::<AssetStore>()),
            });
        }
    }
}

impl Context<'_> {
    /// Gives the selection other parents, and asks first if that would change a shape.
    pub(crate) fn regroup(&mut self, how: Regrouping, allow_shear: bool) {
        let outcome = match how {
            Regrouping::Reparent(destination) => self.session.reparent(destination, allow_shear),
            Regrouping::Group => self.session.group_on_grid(self.grid_cell(), allow_shear),
            Regrouping::Ungroup => self.session.ungroup(allow_shear),
            Regrouping::ToLayer(layer) => self.session.move_to_layer(layer, allow_shear),
        };
        match (outcome, how) {
            (Err(error), _) if error.is::<NeedsShear>() => self.ask(Request::ConfirmShear(error.to_string(), how)),
            // Nothing in the view shows that it has happened.
            (Ok(()), Regrouping::ToLayer(layer)) => self.notify(format!("Moved to {}", self.layer_name(layer))),
            (outcome, _) => self.report(outcome),
        }
    }

    /// Enters a group, or opens a prefab in its level. Says whether the entity is either.
    pub(crate) fn enter(&mut self, key: Key) -> bool {
        if self.session.document.is_prefab_instance(key) {
            self.session.select([key].into_iter().collect());
            self.run(Action::OpenPrefab);
        } else if self.session.document.is_group(key) {
            self.session.document.enter_group(Some(key));
            self.session.select(Selection::default());
        } else {
            return false;
        }
        true
    }

    /// Whether a group has been entered, or a prefab is open in its level.
    pub(crate) fn is_inside_something(&self) -> bool {
        self.session.document.entered_group().is_some() || self.status.is_in_prefab
    }

    /// Leaves the entered group, or else the prefab.
    pub(crate) fn go_out(&mut self) {
        if self.session.document.entered_group().is_some() {
            self.session.document.leave_group();
        } else if self.status.is_in_prefab && !self.status.is_playing {
            self.ask(Request::Leave(Leaving::Back));
        }
    }

    pub(crate) fn layer_name(&self, layer: Option<Key>) -> String {
        layer.map_or_else(|| "the top level".into(), |layer| self.session.document.label(layer))
    }

    /// Lists the top level and each layer in a menu, and returns the one that was clicked.
    pub(crate) fn choose_layer(&self, ui: &mut Ui, chosen: Option<Option<Key>>) -> Option<Option<Key>> {
        let document = &self.session.document;
        let mut clicked = None;
        egui::ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
            for layer in [None].into_iter().chain(document.layers().into_iter().map(Some)) {
                let name = layer.map_or_else(|| "No layer".into(), |layer| document.label(layer));
                if ui.selectable_label(chosen == Some(layer), name).clicked() {
                    clicked = Some(layer);
                }
            }
        });
        clicked
    }

    /// A submenu that moves the selection to any layer.
    pub(crate) fn layer_menu(&mut self, ui: &mut Ui) {
        ui.add_enabled_ui(self.has_selection(), |ui| {
            ui.menu_button("Move to layer", |ui| {
                if let Some(layer) = self.choose_layer(ui, None) {
                    self.regroup(Regrouping::ToLayer(layer), false);
                }
            })
        });
    }
}
