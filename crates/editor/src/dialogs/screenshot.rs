//! Asks for a screenshot's size, and draws it a pass in each frame, without the editor's marks.

use anyhow::{Context as _, Result, ensure};
use bevy_ecs::{entity::Entity, world::World};
use glam::UVec2;
use softbox_assets::{Output, Replace, extension_of};
use softbox_formats::image::encode_png;
use softbox_render::{MAX_PICTURE_SIDE, Picture};
use softbox_scene as scene;
use softbox_scene::Viewport;

use crate::{
    context::Context,
    files::{FileRequest, Purpose},
};

#[derive(Clone, Copy)]
pub struct ScreenshotOptions {
    size: UVec2,
    is_transparent: bool,
}

impl Default for ScreenshotOptions {
    fn default() -> Self {
        Self { size: UVec2::new(1920, 1080), is_transparent: false }
    }
}

impl ScreenshotOptions {
    /// Returns whether the dialog stays open. `was_typing` is whether a field had the focus in the last frame.
    pub fn show(&mut self, context: &mut Context, was_typing: bool) -> bool {
        let mut is_open = true;
        let modal = egui::Modal::new("screenshot".into()).show(context.egui, |ui| {
            ui.strong("Screenshot");
            ui.horizontal(|ui| {
                ui.add(egui::DragValue::new(&mut self.size.x).range(1..=MAX_PICTURE_SIDE).suffix(" wide"));
                ui.add(egui::DragValue::new(&mut self.size.y).range(1..=MAX_PICTURE_SIDE).suffix(" high"));
            });
            ui.checkbox(&mut self.is_transparent, "Transparent background");
            let enter = !was_typing && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, egui::Key::Enter));
            ui.horizontal(|ui| {
                if ui.add(egui::Button::new("Save…").selected(true)).clicked() || enter {
                    context.ask_for_file(Purpose::Screenshot);
                    is_open = false;
                }
                is_open &= !ui.button("Cancel").clicked();
            });
        });
        is_open && !modal.should_close()
    }
}

/// A screenshot that is being drawn. A transparent one is drawn on black and then on white.
pub struct Exposure {
    pub request: FileRequest,
    pub output: Output,
    viewport: Entity,
    is_transparent: bool,
    /// The finished picture on black, while the one on white is drawn.
    on_black: Option<Picture>,
    /// Of the picture that is being drawn.
    passes: u32,
}

/// The finished pictures of an [`Exposure`].
pub struct Negative {
    picture: Picture,
    on_white: Option<Picture>,
}

impl Exposure {
    /// Starts on what the active view sees.
    pub fn start(context: &mut Context, options: &ScreenshotOptions, request: FileRequest) -> Result<Self> {
        ensure!(extension_of(&request.file) == "png", "the name must end in .png");
        let document = &mut context.session.document;
        let output = Output::begin(&request.file, &document.inputs(), request.consent.replace_or(Replace::Nothing))?;
        let shown = context.views.viewport(context.views.active, &document.world).context("no view is shown")?;
        let mut copy = Viewport::new(shown.eye, options.size);
        copy.cut_height = shown.cut_height;
        copy.shows_fog = shown.shows_fog;
        copy.style = shown.style;
        copy.screen = shown.screen;
        copy.samples = scene::USUAL_SAMPLES;
        copy.backdrop = options.is_transparent.then_some(0);
        if let Some(figure) = context.views.figure.take() {
            document.world.despawn(figure);
        }
        let viewport = document.world.spawn(copy).id();
        Ok(Self { request, output, viewport, is_transparent: options.is_transparent, on_black: None, passes: 0 })
    }

    /// From 0 to 1.
    pub fn share_done(&self) -> f32 {
        let of_picture = (self.passes as f32 / (scene::USUAL_SAMPLES + 1) as f32).min(1.0);
        match (self.is_transparent, &self.on_black) {
            (false, _) => of_picture,
            (true, None) => of_picture / 2.0,
            (true, Some(_)) => 0.5 + of_picture / 2.0,
        }
    }

    /// Follows each frame that is drawn.
    pub fn count_pass(&mut self) {
        self.passes += 1;
    }

    /// The pictures, once the last has settled.
    pub fn take_negative(&mut self, world: &mut World) -> Option<Negative> {
        let viewport = Viewport::of(world, self.viewport);
        if self.passes == 0 || viewport.is_settling(world.resource()) {
            return None;
        }
        let picture = viewport.picture().clone();
        match self.on_black.take() {
            Some(on_black) => Some(Negative { picture: on_black, on_white: Some(picture) }),
            None if self.is_transparent => {
                self.on_black = Some(picture);
                self.passes = 0;
                Viewport::of_mut(world, self.viewport).backdrop = Some(0xff_ffff);
                None
            }
            None => Some(Negative { picture, on_white: None }),
        }
    }

    pub fn stop_drawing(&self, world: &mut World) {
        world.despawn(self.viewport);
    }
}

impl Negative {
    pub fn to_png(&self) -> Result<Vec<u8>> {
        encode_png(&scene::develop(&self.picture, self.on_white.as_ref()))
    }
}
