//! Small pictures of models and textures, drawn in the background.

mod budget;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{Receiver, Sender, channel},
    },
};

use egui::{Color32, ColorImage, TextureHandle};
use foldhash::HashMap;
use glam::{DAffine3, DVec3, UVec2, Vec2};
use softbox_geometry::{Aabb, CameraFrame, Lens};
use softbox_render::{
    Alpha, Filter, Material, Overlay, Picture, Quad, RenderScene, RenderSettings, Renderer, Shape, SimdLevel, Sky,
    SkyRotation, Texture, Tone, ToneMapping, View, Visible,
};
use softbox_scene::{
    Asset, AssetKind, Color, Environment, ExtractedScene, Eye, FRAMING_DIRECTION, Registry, Viewport, default_lens,
    framing, run_frame,
};

pub use self::budget::NoThumbnail;
use self::budget::{load_asset, load_scene};
use crate::{background::Background, theme};

/// In points. It is drawn twice as large, so that it is smooth when reduced.
pub const SIDE: u32 = 72;

/// Few at a time, since each may spend its whole budget, and what is in view should not wait behind what was scrolled past.
const MAX_UNDER_WAY: usize = 2;

/// About 40 MB. Beyond this, those that have been out of view longest are forgotten.
const MAX_KEPT: usize = 500;

type Drawn = (PathBuf, Result<ColorImage, NoThumbnail>);

struct Thumbnail {
    /// None while it is being drawn.
    picture: Option<Result<TextureHandle, NoThumbnail>>,
    last_shown: u64,
}

pub struct Thumbnails {
    known: HashMap<PathBuf, Thumbnail>,
    results: (Sender<Drawn>, Receiver<Drawn>),
    under_way: usize,
    /// Counts the frames in which the panel was shown.
    frame: u64,
}

impl Default for Thumbnails {
    fn default() -> Self {
        Self { known: HashMap::default(), results: channel(), under_way: 0, frame: 0 }
    }
}

impl Thumbnails {
    /// Once a frame, before any [`Self::get`].
    pub fn receive(&mut self, egui: &egui::Context) {
        for (file, image) in self.results.1.try_iter() {
            self.under_way -= 1;
            if let Some(thumbnail) = self.known.get_mut(&file) {
                let texture = image.map(|image| egui.load_texture("thumbnail", image, egui::TextureOptions::LINEAR));
                thumbnail.picture = Some(texture);
            }
        }
        self.forget_oldest();
        self.frame += 1;
    }

    /// Has a file that has changed drawn again.
    pub fn forget(&mut self, file: &Path) {
        self.known.remove(file);
    }

    /// Those in view stay, however many they are.
    fn forget_oldest(&mut self) {
        if self.known.len() <= MAX_KEPT {
            return;
        }
        let mut times: Vec<u64> = self.known.values().map(|thumbnail| thumbnail.last_shown).collect();
        times.sort_unstable();
        let newest_to_forget = times[times.len() - MAX_KEPT - 1];
        self.known.retain(|_, thumbnail| thumbnail.last_shown > newest_to_forget || thumbnail.last_shown == self.frame);
    }

    /// The picture or why there is none, or None until that is known.
    pub fn get(
        &mut self,
        kind: AssetKind,
        file: &Path,
        background: &Background,
        simd: SimdLevel,
    ) -> Option<&Result<TextureHandle, NoThumbnail>> {
        if self.under_way < MAX_UNDER_WAY && !self.known.contains_key(file) {
            self.under_way += 1;
            self.known.insert(file.to_owned(), Thumbnail { picture: None, last_shown: self.frame });
            let results = self.results.0.clone();
            let file = file.to_owned();
            background.spawn_when_idle(move |loader| {
                let image = draw(kind, &file, loader.registry(), simd);
                drop(results.send((file, image)));
            });
        }
        let thumbnail = self.known.get_mut(file)?;
        thumbnail.last_shown = self.frame;
        thumbnail.picture.as_ref()
    }
}

fn draw(kind: AssetKind, file: &Path, registry: &Arc<Registry>, simd: SimdLevel) -> Result<ColorImage, NoThumbnail> {
    let (shape, frame, lens) = match load_asset(kind, file, registry)? {
        Asset::Model(softbox_scene::ModelAsset { model, .. }) => {
            let bounds = model.bounds();
            (Shape::Model(model), framing(&bounds, FRAMING_DIRECTION, 25.0, 1.0), default_lens(25.0, &bounds))
        }
        Asset::Script(_) => return Err(NoThumbnail::Unreadable("a script has no picture".into())),
        Asset::Panorama(panorama) => {
            let backdrop = panorama.backdrop(Tone { gain: 1.0, mapping: ToneMapping::Neutral });
            let sky = Some(Sky::Panorama { backdrop, rotation: SkyRotation::NONE });
            let view = View::through(CameraFrame::default(), default_lens(100.0, &Aabb::EMPTY), UVec2::splat(SIDE * 2));
            return Ok(photograph(&RenderScene::default(), &view, &RenderSettings { sky, ..Default::default() }, simd));
        }
        Asset::Prefab(scene) => {
            let mut document = load_scene(scene, file, registry, simd)?;
            let world = &mut document.world;
            let background = Color::rgb(theme::packed(theme::BAR));
            let bounds = world.resource::<ExtractedScene>().0.bounds();
            world.insert_resource(Environment { background: Some(background), ..Environment::default() });
            let eye = Eye::Free(framing(&bounds, FRAMING_DIRECTION, 25.0, 1.0), default_lens(25.0, &bounds));
            let viewport = world.spawn(Viewport::new(eye, UVec2::splat(SIDE * 2))).id();
            run_frame(world);
            return Ok(image_of(Viewport::of(world, viewport).picture()));
        }
        Asset::Texture(image) => {
            let size = image.size().as_dvec2() / f64::from(image.size().max_element());
            let material = Material {
                texture: Some(Texture::repeating(image, Filter::Linear)),
                alpha: Alpha::Blend,
                unlit: true,
                ..Material::default()
            };
            let corner = DVec3::new(-size.x / 2.0, size.y / 2.0, -1.0);
            let quad = Quad {
                corner,
                across: DVec3::X * size.x,
                down: DVec3::NEG_Y * size.y,
                tile: Vec2::ONE,
                billboard: Default::default(),
                material,
            };
            (Shape::Quad(quad), CameraFrame::default(), Lens::Orthographic { height: 1.0, near: 0.0, far: 2.0 })
        }
    };
    Ok(draw_shape(shape, frame, lens, simd))
}

/// One shape at the origin, in the default environment's light.
pub fn draw_shape(shape: Shape, frame: CameraFrame, lens: Lens, simd: SimdLevel) -> ColorImage {
    let mut render_scene = RenderScene::default();
    render_scene.insert(0, 0, DAffine3::IDENTITY, shape);
    render_scene.commit();
    let view = View::through(frame, lens, UVec2::splat(SIDE * 2));
    let mut look = RenderSettings { background: theme::packed(theme::BAR), ..Environment::default().look() };
    look.sun.shadows = false;
    photograph(&render_scene, &view, &look, simd)
}

fn photograph(render_scene: &RenderScene, view: &View, look: &RenderSettings, simd: SimdLevel) -> ColorImage {
    let mut picture = Picture::default();
    Renderer::new(simd).draw(render_scene, (view, &Visible::default()), (look, &Overlay::default()), &mut picture);
    image_of(&picture)
}

fn image_of(picture: &Picture) -> ColorImage {
    let pixels = picture
        .pixels()
        .iter()
        .map(|pixel| pixel.to_be_bytes())
        .map(|[_, red, green, blue]| Color32::from_rgb(red, green, blue));
    ColorImage::new([SIDE as usize * 2; 2], pixels.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_out_of_view_longest_are_forgotten() {
        let mut thumbnails = Thumbnails { frame: 2000, ..Thumbnails::default() };
        for last_shown in 0..2000 {
            thumbnails.known.insert(last_shown.to_string().into(), Thumbnail { picture: None, last_shown });
        }
        thumbnails.forget_oldest();
        assert_eq!(thumbnails.known.len(), MAX_KEPT);
        assert!(thumbnails.known.contains_key(Path::new("1999")));
    }
}
