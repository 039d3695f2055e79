//! The pictures of the swatches that are in view, or lately were.

use std::sync::{Arc, Weak};

use egui::{Color32, ColorImage, TextureHandle, TextureOptions};
use foldhash::HashMap;
use glam::UVec2;
use softbox_render::Image;

use super::wads::Wad;

/// In pixels. A larger texture is reduced.
const MAX_SIDE: u32 = 192;
/// Beyond this, those that are out of view are forgotten.
const MAX_KEPT: usize = 400;
/// The rest wait for the next frame, so that scrolling stays smooth.
const MAX_MADE_PER_FRAME: usize = 12;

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

#[derive(Default)]
pub(super) struct Pictures {
    kept: HashMap<Subject, Kept>,
    frame: u64,
    made_in_frame: usize,
}

impl Pictures {
    pub fn begin_frame(&mut self) {
        if self.kept.len() > MAX_KEPT {
            self.kept.retain(|_, kept| kept.last_shown == self.frame);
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
        if self.made_in_frame == MAX_MADE_PER_FRAME {
            egui.request_repaint();
            return None;
        }
        self.made_in_frame += 1;
        let image = load();
        let picture = image.as_ref().map(|image| Picture {
            texture: egui.load_texture("swatch", reduced(image), TextureOptions::LINEAR),
            size: image.size(),
        });
        let _image = image.as_ref().map_or(Weak::new(), Arc::downgrade);
        self.kept.insert(subject, Kept { picture: picture.clone(), last_shown: self.frame, _image });
        picture
    }
}

/// Each pixel is the mean of four texels, however large the image is.
fn reduced(image: &Image) -> ColorImage {
    let whole = image.size();
    let step = whole.max_element().div_ceil(MAX_SIDE);
    let size = (whole / step).max(UVec2::ONE);
    let mut pixels = Vec::with_capacity(size.element_product() as usize);
    for y in 0..size.y {
        for x in 0..size.x {
            let mut sum = [0_u32; 4];
            for corner in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
                let at = (UVec2::new(x, y) * step + corner * (step / 2)).min(whole - 1);
                let texel = image.pixels()[(at.y * whole.x + at.x) as usize].to_be_bytes();
                for (total, channel) in sum.iter_mut().zip(texel) {
                    *total += u32::from(channel);
                }
            }
            let [alpha, red, green, blue] = sum.map(|total| (total / 4) as u8);
            pixels.push(Color32::from_rgba_unmultiplied(red, green, blue, alpha));
        }
    }
    ColorImage::new([size.x as usize, size.y as usize], pixels)
}
