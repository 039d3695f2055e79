//! Small pictures of models and textures, drawn in the background.

use std::{
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, Sender, channel},
};

use egui::{Color32, ColorImage, TextureHandle};
use foldhash::HashMap;
use glam::{DAffine3, DVec3, UVec2, Vec2};

use crate::{
    assets::{Folder, Loader, SceneSource},
    edit::Document,
    editor::{background::Background, theme},
    geometry::{CameraFrame, Lens},
    raster::{
        Alpha, Filter, Look, Material, Overlay, Picture, Quad, Renderer, Shape, SimdLevel, Stage, Texture, View,
        Visible,
    },
    scene::{
        Asset, AssetKind, AssetPath, Color, Environment, Eye, FRAMING_DIRECTION, Staged, Viewport, default_lens,
        framing, run_frame,
    },
};

/// In points. It is drawn twice as large, so that it is smooth when reduced.
pub const SIDE: u32 = 72;

/// Few at a time, so that what is in view now does not wait behind what was scrolled past.
const MOST_UNDER_WAY: usize = 4;

/// Reading a larger file can take gigabytes, which looking at its folder should not.
const MOST_BYTES: u64 = 32 << 20;

pub enum NoThumbnail {
    TooLarge,
    Unreadable(String),
}

type Drawn = (PathBuf, Result<ColorImage, NoThumbnail>);

pub struct Thumbnails {
    /// None while it is being drawn.
    known: HashMap<PathBuf, Option<Result<TextureHandle, NoThumbnail>>>,
    results: (Sender<Drawn>, Receiver<Drawn>),
    under_way: usize,
}

impl Default for Thumbnails {
    fn default() -> Self {
        Self { known: HashMap::default(), results: channel(), under_way: 0 }
    }
}

impl Thumbnails {
    pub fn receive(&mut self, egui: &egui::Context) {
        for (file, image) in self.results.1.try_iter() {
            self.under_way -= 1;
            self.known.insert(
                file,
                Some(image.map(|image| egui.load_texture("thumbnail", image, egui::TextureOptions::LINEAR))),
            );
        }
    }

    /// The picture or why there is none, or None until that is known.
    pub fn get(
        &mut self,
        kind: AssetKind,
        file: &Path,
        background: &Background,
        simd: SimdLevel,
    ) -> Option<&Result<TextureHandle, NoThumbnail>> {
        if self.under_way < MOST_UNDER_WAY && !self.known.contains_key(file) {
            self.under_way += 1;
            self.known.insert(file.to_owned(), None);
            let (results, file) = (self.results.0.clone(), file.to_owned());
            background.spawn_when_idle(move |loader| {
                let image = match file.metadata() {
                    Ok(metadata) if metadata.len() > MOST_BYTES => Err(NoThumbnail::TooLarge),
                    _ => draw(kind, &file, loader, simd).map_err(NoThumbnail::Unreadable),
                };
                drop(results.send((file, image)));
            });
        }
        self.known.get(file)?.as_ref()
    }
}

fn draw(kind: AssetKind, file: &Path, loader: &Loader, simd: SimdLevel) -> Result<ColorImage, String> {
    let name = AssetPath::new(&file.file_name().unwrap_or_default().to_string_lossy());
    let loaded = loader.load(&Folder::of_file(file), (kind, name));
    let (shape, frame, lens) = match loaded.asset.ok_or_else(|| loaded.problems.join("\n"))? {
        Asset::Model(model) => {
            let bounds = model.bounds();
            (Shape::Model(model), framing(&bounds, FRAMING_DIRECTION, 25.0, 1.0), default_lens(25.0, &bounds))
        }
        Asset::Script(_) => return Err("a script has no picture".into()),
        Asset::Prefab(_) => {
            let mut document = Document::load(
                SceneSource::open(file).map_err(|problem| problem.to_string())?,
                loader.registry().clone(),
                simd,
                loader,
            );
            let (world, background) = (&mut document.world, Color::rgb(theme::packed(theme::BAR)));
            let bounds = world.resource::<Staged>().0.bounds();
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
    let mut stage = Stage::default();
    stage.insert(0, 0, DAffine3::IDENTITY, shape);
    stage.commit();
    let (view, mut picture) = (View::through(frame, lens, UVec2::splat(SIDE * 2)), Picture::default());
    let mut look = Look { background: theme::packed(theme::BAR), ..Environment::default().look() };
    look.sun.shadows = false;
    Renderer::new(simd).draw(&stage, (&view, &Visible::default()), (&look, &Overlay::default()), &mut picture);
    Ok(image_of(&picture))
}

fn image_of(picture: &Picture) -> ColorImage {
    let pixels = picture
        .pixels()
        .iter()
        .map(|pixel| pixel.to_be_bytes())
        .map(|[_, red, green, blue]| Color32::from_rgb(red, green, blue));
    ColorImage::new([SIDE as usize * 2; 2], pixels.collect())
}
