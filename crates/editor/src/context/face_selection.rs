//! The faces that are selected. They are in hand only while the Align tool is.

mod hatching;

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use foldhash::HashSet;
use softbox_document::{FaceGrouping, FaceKey, Selection, Surface, TextureEdit};
use softbox_render::Line;
use softbox_scene::Material;

pub(crate) use self::hatching::{in_view, is_facing};
use super::Context;
use crate::{action::Action, theme};

/// Faces in the order in which they were chosen. The last is the active one.
pub(crate) type SelectedFaces = Arc<[(FaceKey, Surface)]>;

#[derive(Default)]
pub(crate) struct FaceSelection {
    faces: Vec<FaceKey>,
    /// What textures are fitted and justified to.
    pub grouping: FaceGrouping,
    /// The faces as of a revision of the scene.
    cached: Option<(u64, SelectedFaces)>,
}

impl FaceSelection {
    /// A face that is listed twice takes its later place.
    fn set(&mut self, mut faces: Vec<FaceKey>) {
        let mut seen = HashSet::default();
        faces.reverse();
        faces.retain(|&face| seen.insert(face));
        faces.reverse();
        self.faces = faces;
        self.cached = None;
    }

    pub fn clear(&mut self) {
        self.set(Vec::new());
    }
}

impl Context<'_> {
    pub(crate) fn has_selected_faces(&self) -> bool {
        self.tool_in_hand() == Some(Action::Align) && !self.shared.faces.faces.is_empty()
    }

    /// Faces that are gone, locked or hidden leave the selection.
    pub(crate) fn selected_faces(&mut self) -> SelectedFaces {
        if !self.has_selected_faces() {
            return SelectedFaces::default();
        }
        let revision = self.session.document.revision();
        let selection = &mut self.shared.faces;
        if let Some((known, faces)) = &selection.cached
            && *known == revision
        {
            return faces.clone();
        }
        let keys = selection.faces.iter().map(|face| face.key).collect();
        let reachable: HashSet<_> = self.session.within_reach(keys).into_iter().collect();
        selection.faces.retain(|face| reachable.contains(&face.key));
        let faces = SelectedFaces::from(self.session.document.surfaces(&selection.faces));
        selection.faces = faces.iter().map(|&(face, _)| face).collect();
        selection.cached = Some((revision, faces.clone()));
        faces
    }

    /// The lines in the scene that mark the selected faces in a view.
    pub(crate) fn selected_face_lines(&self, index: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        if self.has_selected_faces()
            && let Some((_, faces)) = &self.shared.faces.cached
        {
            let pane = self.pane(index);
            let facing = faces.iter().map(|(_, surface)| surface).filter(|surface| is_facing(pane, surface));
            for surface in in_view(pane, facing) {
                hatching::hatch(pane, surface, &mut lines);
            }
        }
        lines
    }

    pub(crate) fn selected_face_keys(&mut self) -> Vec<FaceKey> {
        self.selected_faces().iter().map(|&(face, _)| face).collect()
    }

    /// Takes the faces in hand, in place of any entities, so that no key acts on a solid elsewhere.
    pub(crate) fn select_faces(&mut self, faces: Vec<FaceKey>) {
        if !faces.is_empty() && self.has_selection() {
            self.session.select(Selection::default());
        }
        self.shared.faces.set(faces);
        if self.tool_in_hand() != Some(Action::Align) {
            self.take_tool(Some(Action::Align));
            self.show_panel("Surface");
        }
        self.egui.request_repaint();
    }

    /// The selected faces, or else those that Paint or Align is pointing at as a key is pressed.
    pub(crate) fn faces_to_edit(&mut self) -> Result<Vec<FaceKey>> {
        let mut faces = self.selected_face_keys();
        // After a click on a menu item, the pointer is over whatever the menu hid.
        let (position, has_clicked) =
            self.egui.input(|input| (input.pointer.hover_pos(), input.pointer.any_released()));
        if faces.is_empty()
            && self.is_texturing()
            && !has_clicked
            && let Some(position) = position
            && let Some((key, Some(face), _)) = self.paintable_at(position)?
        {
            faces = self.session.document.faces_joined_to(FaceKey { key, face })?;
        }
        ensure!(!faces.is_empty(), "select a face with Align first");
        Ok(faces)
    }

    /// Whether Paint or Align is in hand.
    pub(crate) fn is_texturing(&self) -> bool {
        matches!(self.tool_in_hand(), Some(Action::Paint | Action::Align))
    }

    pub(crate) fn edit_textures(&mut self, edit: TextureEdit) -> Result<()> {
        let faces = self.faces_to_edit()?;
        self.session.edit_textures(&faces, edit)
    }

    /// The name of the active face's material, or else of the one in hand.
    pub(crate) fn current_material(&mut self) -> String {
        let faces = self.selected_faces();
        let name = faces.last().map_or(&self.shared.brush.material, |(_, surface)| &surface.material);
        Material::name_or_default(name).into()
    }

    pub(crate) fn select_faces_with(&mut self, material: &str) -> Result<()> {
        let mut faces = self.session.faces_with_material(material);
        ensure!(!faces.is_empty(), "no face in view has the material `{material}`");
        self.notify(format!("Faces with {material}: {}", theme::grouped(faces.len())));
        // The active face stays so, and keeps its handles.
        if let Some(&(active, _)) = self.selected_faces().last()
            && faces.contains(&active)
        {
            faces.push(active);
        }
        self.select_faces(faces);
        Ok(())
    }

    pub(crate) fn select_entities_with(&mut self, material: &str) -> Result<()> {
        let keys = self.session.entities_with_material(material);
        ensure!(!keys.is_empty(), "nothing in view has the material `{material}`");
        self.notify(format!("Entities with {material}: {}", theme::grouped(keys.len())));
        self.session.select(keys.into_iter().collect());
        self.take_tool(None);
        Ok(())
    }

    /// Within the selected faces, or else the selected entities, or else the scene.
    pub(crate) fn replace_material(&mut self, old: &str, new: &str) -> Result<()> {
        let selected = self.selected_faces();
        if selected.is_empty() {
            let instances = self.session.count_instances_with_material(old);
            let skipped = match instances {
                0 => String::new(),
                _ => format!(". Prefab instances that keep {old}: {instances}. Double-click one to edit its prefab"),
            };
            let outcome = self.session.replace_material(old, new);
            let count = outcome.map_err(|error| anyhow!("{error:#}{skipped}"))?;
            self.notify(format!("Entities repainted: {}{skipped}", theme::grouped(count)));
            return Ok(());
        }
        let with_old = selected.iter().filter(|(_, surface)| Material::is_same_name(&surface.material, old));
        let faces: Vec<_> = with_old.map(|&(face, _)| face).collect();
        ensure!(!faces.is_empty(), "no selected face has the material `{old}`");
        self.session.paint_faces(&faces, new)
    }

    /// What [`Self::replace_material`] would work within.
    pub(crate) fn replacing_scope(&self) -> &'static str {
        if self.has_selected_faces() || self.has_selection() { "the selection" } else { "the scene" }
    }
}
