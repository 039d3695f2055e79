//! Saves what the active view sees, at any size and without the editor's marks.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use softbox_assets::{Output, Replace, extension_of};
use softbox_formats::image::encode_png;
use softbox_render::MAX_PICTURE_SIDE;
use softbox_scene::{self as scene, Solids, Viewport};

use crate::{Editor, file_dialog::Purpose};

pub struct Screenshot {
    pub is_open: bool,
    size: UVec2,
    is_transparent: bool,
}

impl Default for Screenshot {
    fn default() -> Self {
        Self { is_open: false, size: UVec2::new(1920, 1080), is_transparent: false }
    }
}

impl Editor {
    pub(crate) fn screenshot_window(&mut self) {
        let Screenshot { is_open: true, size, is_transparent } = &mut self.screenshot else { return };
        let was_typing = self.panels.was_typing;
        let modal = egui::Modal::new("screenshot".into()).show(&self.egui, |ui| {
            ui.strong("Screenshot");
            ui.horizontal(|ui| {
                ui.add(egui::DragValue::new(&mut size.x).range(1..=MAX_PICTURE_SIDE).suffix(" wide"));
                ui.add(egui::DragValue::new(&mut size.y).range(1..=MAX_PICTURE_SIDE).suffix(" high"));
            });
            ui.checkbox(is_transparent, "Transparent background");
            let enter = !was_typing && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, egui::Key::Enter));
            ui.horizontal(|ui| {
                [ui.add(egui::Button::new("Save…").selected(true)).clicked() || enter, ui.button("Cancel").clicked()]
            })
            .inner
        });
        self.screenshot.is_open = !modal.should_close() && modal.inner == [false; 2];
        if modal.inner[0] {
            self.ask_for_file(Purpose::Screenshot);
        }
    }

    pub(crate) fn save_screenshot(&mut self, file: &Path, replace: Replace) -> Result<()> {
        ensure!(extension_of(file) == "png", "the name must end in .png");
        let output = Output::begin(file, &self.session.document.inputs(), replace)?;
        softbox_window::announce(&self.egui, "Screenshot");
        let shown =
            self.views.viewport(self.views.active_index(), &self.session.document.world).context("no view is shown")?;
        let mut copy = Viewport::new(shown.eye, self.screenshot.size);
        (copy.cut_height, copy.shows_fog, copy.style, copy.screen, copy.samples) =
            (shown.cut_height, shown.shows_fog, shown.style, shown.screen, scene::USUAL_SAMPLES);
        let world = &mut self.session.document.world;
        self.views.let_go_of(world);
        world.resource_mut::<Solids>().show_cutters(false);
        let viewport = world.spawn(copy).id();
        let image = scene::photograph(world, viewport, self.screenshot.is_transparent);
        world.despawn(viewport);
        output.finish(&encode_png(&image)?)?;
        self.panels.assets = Default::default();
        self.notify(format!("Saved {}", file.display()));
        Ok(())
    }
}
