//! Hiding and isolating entities in order to work on others. None of it is an edit, and none of it is saved.

use bevy_ecs::change_detection::DetectChangesMut;
use softbox_scene::{self as scene, HiddenInView, Isolation};

use crate::{Document, Key, Session, document::set_or_remove};

const LAYER_HIDDEN: &str = "_tb_layer_hidden";

/// Whether the editor's views show an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InView {
    /// It is drawn and picked.
    Shown,
    /// It is neither drawn nor picked.
    Hidden,
}

impl Document {
    /// Gives entities [`HiddenInView`], or takes it away. It stays with a key through edits, undo and reloads.
    pub fn set_in_view(&mut self, keys: impl IntoIterator<Item = Key>, state: InView) {
        for key in keys {
            match state {
                InView::Hidden => self.hidden_in_view.insert(key),
                InView::Shown => self.hidden_in_view.remove(&key),
            };
            if let Some(entity) = self.entity(key) {
                set_or_remove(&mut self.world.entity_mut(entity), (state == InView::Hidden).then_some(HiddenInView));
            }
        }
        self.revision += 1;
        scene::run_without_drawing(&mut self.world);
    }

    /// In a Quake map, hides the layers that were hidden in TrenchBroom. They are still part of the level.
    pub fn hide_hidden_layers(&mut self) {
        if self.source.map.is_none() {
            return;
        }
        let mut layers = Vec::new();
        for (key, _) in self.entities() {
            if self.text_property(key, LAYER_HIDDEN).as_deref() == Some("1") {
                layers.push(key);
            }
        }
        self.set_in_view(layers, InView::Hidden);
    }

    /// How many entities have [`HiddenInView`] themselves.
    pub fn hidden_in_view_count(&self) -> usize {
        self.hidden_in_view.iter().filter(|&&key| self.entity(key).is_some()).count()
    }

    /// Ends hiding and isolating. What the file hides stays hidden.
    pub fn show_all_in_view(&mut self) {
        self.world.resource_mut::<Isolation>().set_if_neq(Isolation(None));
        self.set_in_view(self.hidden_in_view.clone(), InView::Shown);
    }
}

impl Session {
    /// Draws only the selection, or everything again.
    pub fn isolate(&mut self, is_on: bool) {
        let only = is_on.then(|| self.with_descendants().into_iter().collect());
        self.document.world.resource_mut::<Isolation>().set_if_neq(Isolation(only));
    }
}
