//! The steps that several panels and actions have in common.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bevy_ecs::component::Component;
use egui::Pos2;
use softbox_assets::Watcher;
use softbox_document::{Brush, Session};
use softbox_scene::{AssetPath, Environment, Material, Materials};

use super::{Context, Stamp};
use crate::{action::Action, widgets::fields::Form};

/// In points. A sweep of the pointer looks for a face this often, and at most `MAX_SWEEP_STEPS` times in a move.
const SWEEP_STEP: f32 = 6.0;
const MAX_SWEEP_STEPS: f32 = 32.0;

impl Context<'_> {
    pub(crate) fn all_selected_have<T: Component>(&self) -> bool {
        let keys = self.session.selection().keys();
        !keys.is_empty() && keys.iter().all(|&key| self.session.document.get::<T>(key).is_some())
    }

    pub(crate) fn environment(&self) -> &Environment {
        self.session.document.world.resource()
    }

    pub(crate) fn set_path_field(&mut self, path: &[&str], file: &Path) {
        let value = self.session.document.source.folder.path_to(file);
        let outcome = match *path {
            ["materials", name, "texture"] => {
                let material = self.session.document.world.resource::<Materials>().find(None, name);
                self.session.set_material(name, Material { texture: value, ..material.unwrap_or_default() })
            }
            ["materials" | "environment", ..] => self.session.set_setting(path, Some(value.as_str().into())),
            _ => self.session.set_key("Set", path, Some(value.as_str().into())),
        };
        self.report(outcome);
    }

    /// The one that was last chosen, or else the scene's.
    pub(crate) fn asset_folder(&self) -> PathBuf {
        self.workspace.asset_folder.clone().unwrap_or_else(|| self.session.document.source.folder.on_disk())
    }

    pub(crate) fn browse(&mut self, folder: PathBuf) {
        self.workspace.asset_folder = Some(dunce::canonicalize(&folder).unwrap_or(folder));
        self.shared.forget_listing();
        self.egui.request_repaint();
    }

    /// One that wakes the window when a file changes.
    pub(crate) fn new_watcher(&self) -> Watcher {
        let egui = self.egui.clone();
        Watcher::new(move || egui.request_repaint())
    }

    /// The positions that the pointer passed on its way, so that a quick drag skips no face. None if it has not moved.
    pub(crate) fn sweep(from: Pos2, to: Pos2) -> Vec<Pos2> {
        let steps = (from.distance(to) / SWEEP_STEP).ceil().min(MAX_SWEEP_STEPS);
        (1..=steps as u32).map(|step| from.lerp(to, step as f32 / steps)).collect()
    }

    /// Takes a material in hand, and paints the selected faces with it.
    pub(crate) fn paint_with(&mut self, name: &str) {
        self.paint_with_found(|_| Ok(name.into()));
    }

    /// As [`Self::paint_with`], with the material that has this texture. One is added if there is none.
    pub(crate) fn paint_with_texture(&mut self, texture: AssetPath) {
        self.paint_with_found(|session| session.material_with(texture));
    }

    /// `find` gives the material's name. If it adds the material, that and the painting are one undo step.
    fn paint_with_found(&mut self, find: impl FnOnce(&mut Session) -> Result<String>) {
        let faces = self.selected_face_keys();
        let outcome = self.session.in_one_step(|session| {
            let name = find(session)?;
            let material = if name == Material::DEFAULT { String::new() } else { name };
            self.shared.brush = Brush { material, alignment: None };
            if faces.is_empty() { Ok(()) } else { session.paint_faces(&faces, &self.shared.brush.material) }
        });
        if outcome.is_err() || !faces.is_empty() {
            return self.report(outcome);
        }
        // Draw and Plan make their solids of it.
        if !matches!(self.tool_in_hand(), Some(Action::Draw | Action::Plan)) {
            self.take_tool(Some(Action::Paint));
            self.show_panel("Surface");
        }
    }

    pub(crate) fn stamp_with(&mut self, stamp: Stamp) {
        self.shared.stamp = Some(stamp);
        self.take_tool(Some(Action::Stamp));
    }

    /// Everything that one press of the button changes is one step.
    pub(crate) fn continue_gesture(&mut self, form: &Form) {
        if form.is_dragging {
            self.session.begin_gesture();
        }
    }

    /// Also brings the list of problems up to date.
    pub(crate) fn problem_count(&mut self) -> usize {
        let problems = &mut self.shared.problems;
        let document = &self.session.document;
        if problems.revision.replace(document.revision()) != Some(document.revision()) {
            problems.found = document.problems();
            problems.advice = document.advice();
        }
        problems.found.len() + self.file_problems.iter().map(|problems| problems.len()).sum::<usize>()
    }
}
