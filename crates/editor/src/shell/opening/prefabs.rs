//! Edits a prefab in place.
//!
//! The prefab is opened as a scene of its own, with its level drawn round it, so saving, reloading and recovery treat it
//! as any other. The level waits in the trail with its history and its unsaved edits. Each way out of the editor leads
//! back through it, and it is never on another thread, so those edits are always asked about and always have a copy.

use std::{path::PathBuf, sync::Arc};

use glam::{DAffine3, DVec3};
use softbox_document::Session;
use softbox_geometry::CameraFrame;

use crate::{background::LeftScene, dialogs::prompts::Prompt, files::Leaving, shell::Editor, view::Views};

/// Moves the cameras to another space, in which they see what they saw.
fn carry_cameras(views: &mut Views, change: &DAffine3) {
    let growth = change.matrix3.determinant().abs().cbrt();
    for pane in &mut views.panes {
        if pane.through.take().is_some() {
            pane.navigator.take_place_of(&pane.frame);
        }
        let navigator = &mut pane.navigator;
        let pivot = change.transform_point3(navigator.pivot());
        let eye = change.transform_point3(navigator.eye);
        if navigator.is_orthographic {
            navigator.set_pivot(pivot, navigator.distance * growth);
        } else {
            navigator.take_place_of(&CameraFrame::looking_along(eye, pivot - eye));
            navigator.distance = pivot.distance(eye);
        }
    }
    views.cut_height = views.cut_height.map(|height| change.transform_point3(DVec3::Y * height).y);
    views.frozen = None;
}

impl Editor {
    /// The selected entity is the instance.
    pub(super) fn start_entering_prefab(&mut self, file: PathBuf) {
        let is_wanted = |prefab: &mut Session| prefab.document.source.file.as_ref() == Some(&file);
        if let Some(mut prefab) = self.shared.scope.left_prefab.take_if(is_wanted) {
            // Nothing has watched its files meanwhile.
            let assets: Vec<_> = prefab.document.asset_files().cloned().collect();
            for asset in &assets {
                prefab.document.file_changed(asset);
            }
            return self.enter_prefab(prefab);
        }
        self.start_opening_file(file);
        self.files.is_entering_prefab = true;
    }

    pub(super) fn enter_prefab(&mut self, mut prefab: Session) {
        let instance = self.session.selection().active();
        let mut to_level = DAffine3::IDENTITY;
        if let Some(backdrop) = instance.and_then(|instance| self.session.document.backdrop_for(instance)) {
            to_level = backdrop.to_prefab.inverse();
            prefab.document.show_backdrop(backdrop);
        }
        let prefab_text = prefab.document.source.text.clone();
        let grid_height = self.views.grid_height;
        self.toolbox.set_panels_aside();
        let level = self.swap_in_place(prefab, &to_level.inverse());
        self.files.trail.push(LeftScene { session: level, instance, to_level, grid_height, prefab_text });
        self.views.grid_height = 0.0;
        self.offer_level_materials();
        self.after_swapping();
    }

    /// Leaving saves the prefab. If that cannot be done, the user chooses what becomes of the edits.
    pub(super) fn save_prefab_and_leave(&mut self) {
        match self.session.save(false) {
            Ok(()) => self.leave_now(Leaving::Back),
            Err(error) => {
                self.report(Err(error));
                self.prompt(Prompt::Unsaved(Leaving::Back));
            }
        }
    }

    /// The prefab's edits have been saved or given up.
    pub(super) fn return_to_level(&mut self) {
        let Some(mut left) = self.files.trail.pop() else { return };
        let outcome = left.session.reload_prefabs(&self.background.loader);
        let mut prefab = self.swap_in_place(left.session, &left.to_level);
        self.views.grid_height = left.grid_height;
        self.toolbox.bring_panels_back();
        self.offer_level_materials();
        prefab.revert();
        self.shared.scope.left_prefab = Some(prefab);
        self.after_swapping();
        self.report(outcome);
    }

    fn offer_level_materials(&mut self) {
        for left in &self.files.trail {
            self.shared.scope.offer_materials_of(&left.session.document, &self.session.document);
        }
    }

    /// Shows another scene from the same place, and returns the one that was shown.
    fn swap_in_place(&mut self, session: Session, change: &DAffine3) -> Session {
        let (left, mut views) = self.swap_scene(session);
        carry_cameras(&mut views, change);
        self.views = views;
        left
    }

    /// Once the prefab has been saved or reloaded, its other instances show that.
    pub(super) fn follow_saved_prefab(&mut self) {
        let text = &self.session.document.source.text;
        let Some(left) = self.files.trail.last_mut() else { return };
        if self.playing.is_some() || Arc::ptr_eq(&left.prefab_text, text) {
            return;
        }
        left.prefab_text = text.clone();
        let outcome = left.session.reload_prefabs(&self.background.loader);
        softbox_scene::run_without_drawing(&mut left.session.document.world);
        if let Some(backdrop) = left.instance.and_then(|instance| left.session.document.backdrop_for(instance)) {
            self.session.document.show_backdrop(backdrop);
        }
        // The level may have followed the prefab's materials, which is an edit.
        self.write_rescue_copies(None);
        self.report(outcome);
        self.egui.request_repaint();
    }
}
