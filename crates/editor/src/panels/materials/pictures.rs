//! The pictures of the swatches that are in view, or lately were.

use std::sync::{Arc, Weak};

use egui::{Color32, ColorImage, TextureHandle, TextureOptions};
use foldhash::HashMap;
use glam::UVec2;
use softbox_render::{Image, SimdLevel};
use softbox_scene::{AssetStore, Material};

use super::{ball, reducing::reduced, wads::Wad};

/// Beyond this, those that are out of view are forgotten.
const MAX_KEPT: usize = 400;
/// The rest wait for the next frame, so that scrolling stays smooth.
const MAX_MADE_PER_FRAME: usize = 12;
/// Drawing a ball counts as making this many pictures.
const BALL_COST: usize = 6;

#[derive(Clone)]
pub(super) struct Picture {
    pub texture: TextureHandle,
    /// Of the texture that it shows, in texels.
    pub size: UVec2,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    /// By its address.
    Image(usize),
    /// By the WAD's serial, and the texture's name.
    InWad(u64, String),
}

struct Kept {
    /// None if it could not be decoded.
    picture: Option<Picture>,
    last_shown: u64,
    /// Keeps the image's address from being used again.
    _image: Weak<Image>,
}

struct KeptBall {
    texture: TextureHandle,
    /// What it was drawn from.
    material: Material,
    store_serial: u64,
    last_shown: u64,
}

#[derive(Default)]
pub(super) struct Pictures {
    kept: HashMap<Subject, Kept>,
    frame: u64,
    made_in_frame: usize,
    /// By the names of their materials.
    balls: HashMap<String, KeptBall>,
}

impl Pictures {
    pub fn begin_frame(&mut self) {
        if self.kept.len() > MAX_KEPT {
            self.kept.retain(|_, kept| kept.last_shown == self.frame);
        }
        if self.balls.len() > MAX_KEPT {
            self.balls.retain(|_, kept| kept.last_shown == self.frame);
        }
        self.frame += 1;
        self.made_in_frame = 0;
    }

    pub fn of(&mut self, egui: &egui::Context, image: &Arc<Image>) -> Option<Picture> {
        self.get(egui, Subject::Image(Arc::as_ptr(image).addr()), || Some(image.clone()))
    }

    pub fn of_wad_texture(&mut self, egui: &egui::Context, wad: &Wad, name: &str) -> Option<Picture> {
        self.get(egui, Subject::InWad(wad.serial, name.into()), || wad.decode(name).ok().map(Arc::new))
    }

    /// The material of this name on a ball. Until there is time to draw it again, it is the last such picture.
    pub fn ball(
        &mut self,
        egui: &egui::Context,
        name: &str,
        material: &Material,
        store: &AssetStore,
        simd: SimdLevel,
    ) -> Option<&TextureHandle> {
        let is_current = |kept: &KeptBall| kept.material == *material && kept.store_serial == store.serial;
        if !self.balls.get(name).is_some_and(is_current) && self.spend(egui, BALL_COST) {
            let texture = egui.load_texture("ball", ball::draw(material, store, simd), TextureOptions::LINEAR);
            let kept = KeptBall { texture, material: material.clone(), store_serial: store.serial, last_shown: 0 };
            self.balls.insert(name.into(), kept);
        }
        let kept = self.balls.get_mut(name)?;
        kept.last_shown = self.frame;
        Some(&kept.texture)
    }

    /// Whether this frame has time left. If not, another frame is asked for.
    fn spend(&mut self, egui: &egui::Context, cost: usize) -> bool {
        if self.made_in_frame >= MAX_MADE_PER_FRAME {
            egui.request_repaint();
            return false;
        }
        self.made_in_frame += cost;
        true
    }

    fn get(
        &mut self,
        egui: &egui::Context,
        subject: Subject,
        load: impl FnOnce() -> Option<Arc<Image>>,
    ) -> Option<Picture> {
        if let Some(kept) = self.kept.get_mut(&subject) {
            kept.last_shown = self.frame;
            return kept.picture.clone();
        }
        if !self.spend(egui, 1) {
            return None;
        }
        let image = load();
        let picture = image.as_ref().map(|image| Picture {
            texture: egui.load_texture("swatch", for_egui(&reduced(image)), TextureOptions::LINEAR),
            size: image.size(),
        });
        let _image = image.as_ref().map_or(Weak::new(), Arc::downgrade);
        self.kept.insert(subject, Kept { picture: picture.clone(), last_shown: self.frame, _image });
        picture
    }
}

fn for_egui(image: &Image) -> ColorImage {
    let pixels = image.pixels().iter().map(|pixel| {
        let [alpha, red, green, blue] = pixel.to_be_bytes();
        Color32::from_rgba_unmultiplied(red, green, blue, alpha)
    });
    ColorImage::new(image.size().to_array().map(|side| side as usize), pixels.collect())
}
