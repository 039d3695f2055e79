//! Paints egui's output. Only where a shape differs from the last frame's is anything tessellated or painted.

use std::sync::Arc;

use egui::{
    ClippedPrimitive, ColorImage, ImageData, TextureId, TexturesDelta,
    epaint::{ClippedShape, Primitive, TextShape, Vertex},
};
use foldhash::HashMap;
use glam::{IVec2, UVec2};
use rayon::prelude::*;
use softbox_render::Picture;

use crate::shapes::{Canvas, Outline, Shape, Source, first_pixel};

/// Threads share out bands of this many rows.
const BAND: usize = 32;

/// `end` is just past the last pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelRect {
    /// The first pixel.
    pub min: IVec2,
    /// One past the last, each way.
    pub end: IVec2,
}

impl PixelRect {
    fn of(rect: egui::Rect) -> Self {
        let [min, end] = [rect.min, rect.max].map(|corner| IVec2::new(first_pixel(corner.x), first_pixel(corner.y)));
        Self { min, end }
    }

    /// What both cover.
    pub fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), end: self.end.min(other.end) }
    }

    /// Whether it covers no pixel.
    pub fn is_empty(self) -> bool {
        self.min.cmpge(self.end).any()
    }

    /// From top to bottom.
    pub fn rows(self) -> std::ops::Range<i32> {
        self.min.y..if self.is_empty() { self.min.y } else { self.end.y }
    }
}

/// Rectangles that do not overlap.
#[derive(Clone, Default)]
struct Damage(Vec<PixelRect>);

impl Damage {
    fn add(&mut self, mut rect: PixelRect) {
        if rect.is_empty() {
            return;
        }
        while let Some(index) = self.0.iter().position(|other| !other.intersect(rect).is_empty()) {
            let other = self.0.swap_remove(index);
            rect = PixelRect { min: rect.min.min(other.min), end: rect.end.max(other.end) };
        }
        self.0.push(rect);
    }
}

/// One of egui's shapes, as it was painted.
struct Painted {
    shape: ClippedShape,
    /// Of its picture, if it shows one.
    version: u64,
    bounds: PixelRect,
}

impl PartialEq for Painted {
    fn eq(&self, other: &Self) -> bool {
        match (&self.shape.shape, &other.shape.shape) {
            // egui keeps a text's layout while it is unchanged, which spares comparing every glyph.
            (egui::Shape::Text(one), egui::Shape::Text(two)) if Arc::ptr_eq(&one.galley, &two.galley) => {
                let look = |text: &TextShape| {
                    (
                        text.pos,
                        text.underline,
                        text.fallback_color,
                        text.override_text_color,
                        text.opacity_factor,
                        text.angle,
                    )
                };
                look(one) == look(two) && self.shape.clip_rect == other.shape.clip_rect
            }
            _ => self.version == other.version && self.shape == other.shape,
        }
    }
}

/// Finds a viewport's picture, and a number that changes when it does.
pub type Pictures<'a> = &'a dyn Fn(u64) -> Option<(&'a Picture, u64)>;

/// Paints egui's shapes with the processor, and only where they have changed.
#[derive(Default)]
pub struct Painter {
    textures: HashMap<TextureId, ColorImage>,
    /// The size in pixels, and pixels to a point. None if everything must be painted again.
    scale: Option<(UVec2, f32)>,
    last: Vec<Painted>,
    last_damage: Damage,
}

impl Painter {
    /// Takes the new textures. Those to be freed stay in `delta` for [`Self::free_textures`], after painting.
    pub fn set_textures(&mut self, delta: &mut TexturesDelta) {
        for (id, changes) in delta.set.drain() {
            let image = self.textures.entry(id).or_default();
            for change in changes {
                let ImageData::Color(new) = change.image;
                let Some([x, y]) = change.pos else {
                    self.scale.take_if(|_| !image.pixels.is_empty());
                    *image = Arc::unwrap_or_clone(new);
                    continue;
                };
                for (row, pixels) in new.pixels.chunks(new.size[0].max(1)).enumerate() {
                    image.pixels[(y + row) * image.size[0] + x..][..pixels.len()].copy_from_slice(pixels);
                }
            }
        }
    }

    /// Drops the textures that egui has finished with.
    pub fn free_textures(&mut self, delta: &mut TexturesDelta) {
        delta.free.drain().for_each(|id| drop(self.textures.remove(&id)));
    }

    /// Something else has drawn over the pixels, so the next frame is painted whole.
    pub fn forget_last_frame(&mut self) {
        self.scale = None;
    }

    /// Paints into `pixels`, which were painted `age` frames ago, or never if that is 0.
    /// Returns what differs from the last frame.
    pub fn paint(
        &mut self,
        egui: &egui::Context,
        (pixels, size, age): (&mut [u32], UVec2, u8),
        (shapes, pixels_per_point): (Vec<ClippedShape>, f32),
        pictures: Pictures,
    ) -> Vec<PixelRect> {
        let window = PixelRect { min: IVec2::ZERO, end: size.as_ivec2() };
        let clip_of = |rect: egui::Rect| PixelRect::of(rect * pixels_per_point).intersect(window);
        let describe = |shape: ClippedShape| {
            let version = if let TextureId::User(index) = shape.shape.texture_id() {
                pictures(index).map_or(0, |picture| picture.1)
            } else {
                0
            };
            // Smoothing and snapping take a shape a little past its own bounds.
            Painted {
                version,
                bounds: clip_of(shape.shape.visual_bounding_rect().expand(2.0).intersect(shape.clip_rect)),
                shape,
            }
        };
        let last = std::mem::replace(&mut self.last, shapes.into_iter().map(describe).collect());
        let is_comparable = self.scale.replace((size, pixels_per_point)) == Some((size, pixels_per_point));
        let damage = if is_comparable && age > 0 { differences(&last, &self.last) } else { Damage(vec![window]) };
        let mut stale = std::mem::replace(&mut self.last_damage, damage.clone());
        match age {
            1 => stale = damage.clone(),
            2 => damage.0.iter().for_each(|&rect| stale.add(rect)),
            _ => stale = Damage(vec![window]),
        }

        let needed =
            self.last.iter().filter(|painted| stale.0.iter().any(|rect| !rect.intersect(painted.bounds).is_empty()));
        let mut shapes = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in
            egui.tessellate(needed.map(|painted| painted.shape.clone()).collect(), pixels_per_point)
        {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let source = match mesh.texture_id {
                TextureId::User(index) => pictures(index).map(|(picture, _)| Source::Picture(picture)),
                id => self.textures.get(&id).map(Source::Image),
            };
            let (Some(source), clip) = (source, clip_of(clip_rect)) else { continue };
            for_each_outline(&mesh, pixels_per_point, |outline, vertices| {
                let around = vertices
                    .iter()
                    .fold(egui::Rect::NOTHING, |rect, vertex| rect.union(egui::Rect::from_pos(vertex.pos)));
                shapes.push((
                    Shape { outline, bounds: PixelRect::of(around).intersect(clip), texture: mesh.texture_id },
                    source,
                ));
            });
        }

        let paint_band = |(band, pixels): (usize, &mut [u32])| {
            let mut canvas = Canvas { pixels, width: size.x as usize, top: (band * BAND) as i32 };
            let band = PixelRect { min: IVec2::Y * canvas.top, end: window.end.with_y(canvas.top + BAND as i32) };
            for clip in stale.0.iter().map(|rect| rect.intersect(band)).filter(|clip| !clip.is_empty()) {
                let lowest =
                    shapes.iter().rposition(|(shape, _)| shape.bounds.intersect(clip) == clip && shape.is_opaque());
                if lowest.is_none() {
                    clip.rows().for_each(|y| canvas.span(y, clip.min.x, clip.end.x).fill(0));
                }
                let showing =
                    shapes[lowest.unwrap_or(0)..].iter().filter(|(shape, _)| !shape.bounds.intersect(clip).is_empty());
                showing.for_each(|(shape, source)| shape.paint(&mut canvas, clip, *source));
            }
        };
        // The progress bar must not wait for threads that a slow frame is keeping busy.
        let bands =
            pixels.par_chunks_mut(size.x as usize * BAND).with_min_len(if size.y < 128 { usize::MAX } else { 1 });
        bands.enumerate().for_each(paint_band);
        damage.0
    }
}

/// Where two frames' shapes differ. A few that come or go do not put the rest out of step.
fn differences(mut old: &[Painted], mut new: &[Painted]) -> Damage {
    const LOOKAHEAD: usize = 24;
    let mut damage = Damage::default();
    while !old.is_empty() || !new.is_empty() {
        let mut skips = (0..LOOKAHEAD).flat_map(|total| (0..=total).map(move |in_old| (in_old, total - in_old)));
        let is_match = |&(in_old, in_new): &(usize, usize)| matches!((old.get(in_old), new.get(in_new)), (Some(a), Some(b)) if a.bounds == b.bounds && a == b);
        let found = skips.find(is_match);
        let (in_old, in_new) = found.unwrap_or((old.len().min(LOOKAHEAD / 2), new.len().min(LOOKAHEAD / 2)));
        old[..in_old].iter().chain(&new[..in_new]).for_each(|painted| damage.add(painted.bounds));
        (old, new) = (&old[in_old + usize::from(found.is_some())..], &new[in_new + usize::from(found.is_some())..]);
    }
    damage
}

/// Gives each outline of a mesh, in pixels, with its vertices.
fn for_each_outline(mesh: &egui::Mesh, pixels_per_point: f32, mut visit: impl FnMut(Outline, &[Vertex])) {
    let vertex = |index: u32| {
        let vertex = mesh.vertices[index as usize];
        Vertex { pos: vertex.pos * pixels_per_point, ..vertex }
    };
    let mut indices = &mesh.indices[..];
    while let Some((&triangle, rest)) = indices.split_first_chunk::<3>() {
        let [a, b, c] = triangle.map(vertex);
        // egui writes a rectangle as top left, top right, bottom left, and then those last two again.
        if let Some((&[c_again, b_again, d], rest)) = rest.split_first_chunk::<3>()
            && [b_again, c_again] == triangle[1..]
            && let d = vertex(d)
            && [b, c]
                == [(d, a), (a, d)].map(|(x, y)| Vertex {
                    pos: egui::pos2(x.pos.x, y.pos.y),
                    uv: egui::pos2(x.uv.x, y.uv.y),
                    color: a.color,
                })
            && a.color == d.color
        {
            visit(Outline::Rectangle([a, d]), &[a, d]);
            indices = rest;
        } else {
            visit(Outline::Triangle([a, b, c]), &[a, b, c]);
            indices = rest;
        }
    }
}
