//! Paints egui's output. The window is cut into patches, and only those whose shapes changed are painted again.

use std::hash::BuildHasher;

use egui::{
    ClippedPrimitive, ColorImage, ImageData, TextureId, TexturesDelta,
    epaint::{Primitive, Vertex},
};
use foldhash::{HashMap, quality::FixedState};
use glam::{IVec2, UVec2};
use rayon::prelude::*;

use super::shapes::{Canvas, Outline, Shape, Source, first_pixel};
use crate::raster::Picture;

const PATCH: IVec2 = IVec2::new(128, 32);

/// `end` is just past the last pixel.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct PixelRect {
    pub min: IVec2,
    pub end: IVec2,
}

impl PixelRect {
    fn of(rect: egui::Rect) -> Self {
        let [min, end] = [rect.min, rect.max].map(|corner| IVec2::new(first_pixel(corner.x), first_pixel(corner.y)));
        Self { min, end }
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), end: self.end.min(other.end) }
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpge(self.end).any()
    }

    pub fn rows(self) -> std::ops::Range<i32> {
        self.min.y..if self.is_empty() { self.min.y } else { self.end.y }
    }
}

#[derive(Clone, Default)]
struct Patch {
    shapes: Vec<u32>,
    /// Of its shapes in this frame, the last one, and the one before.
    hashes: [u64; 3],
}

/// Finds a viewport's picture, and a number that changes when it does.
pub type Pictures<'a> = &'a dyn Fn(u64) -> Option<(&'a Picture, u64)>;

#[derive(Default)]
pub struct Painter {
    /// Each with the number of times that it has been set.
    textures: HashMap<TextureId, (ColorImage, u64)>,
    size: UVec2,
    shapes: Vec<Shape>,
    patches: Vec<Patch>,
}

impl Painter {
    /// Takes the new textures. Those to be freed stay in `delta` for [`Self::free_textures`], after painting.
    pub fn set_textures(&mut self, delta: &mut TexturesDelta) {
        for (id, changes) in delta.set.drain() {
            let (image, version) = self.textures.entry(id).or_default();
            *version += 1;
            for change in changes {
                let ImageData::Color(new) = change.image;
                let Some([x, y]) = change.pos else {
                    *image = std::sync::Arc::unwrap_or_clone(new);
                    continue;
                };
                for (row, pixels) in new.pixels.chunks(new.size[0].max(1)).enumerate() {
                    image.pixels[(y + row) * image.size[0] + x..][..pixels.len()].copy_from_slice(pixels);
                }
            }
        }
    }

    pub fn free_textures(&mut self, delta: &mut TexturesDelta) {
        delta.free.drain().for_each(|id| drop(self.textures.remove(&id)));
    }

    /// Paints into `pixels`, which were painted `age` frames ago, or never if that is 0.
    /// Returns what differs from the last frame.
    pub fn paint(
        &mut self,
        (pixels, size, age): (&mut [u32], UVec2, u8),
        (primitives, pixels_per_point): (&[ClippedPrimitive], f32),
        pictures: Pictures,
    ) -> Vec<PixelRect> {
        let counts = (size.as_ivec2() + PATCH - 1) / PATCH;
        if std::mem::replace(&mut self.size, size) != size {
            self.patches = vec![Patch::default(); counts.element_product() as usize];
        }
        self.shapes.clear();
        for patch in &mut self.patches {
            patch.shapes.clear();
            patch.hashes = [1, patch.hashes[0], patch.hashes[1]];
        }
        let mut sources = HashMap::default();
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let source = match mesh.texture_id {
                TextureId::User(index) => pictures(index).map(|(picture, version)| (Source::Picture(picture), version)),
                id => self.textures.get(&id).map(|(image, version)| (Source::Image(image), *version)),
            };
            let Some((source, version)) = source else { continue };
            sources.insert(mesh.texture_id, source);
            let clip = PixelRect::of(*clip_rect * pixels_per_point)
                .intersect(PixelRect { min: IVec2::ZERO, end: size.as_ivec2() });
            let hasher = FixedState::with_seed(FixedState::default().hash_one((mesh.texture_id, version, clip)));
            for_each_outline(mesh, pixels_per_point, |outline, vertices| {
                let around = vertices
                    .iter()
                    .fold(egui::Rect::NOTHING, |rect, vertex| rect.union(egui::Rect::from_pos(vertex.pos)));
                let shape = Shape { outline, bounds: PixelRect::of(around).intersect(clip), texture: mesh.texture_id };
                if !shape.bounds.is_empty() {
                    add_to_patches(
                        &mut self.patches,
                        counts.x,
                        &shape,
                        self.shapes.len() as u32,
                        hasher.hash_one(bytemuck::cast_slice::<_, u8>(vertices)),
                    );
                    self.shapes.push(shape);
                }
            });
        }

        let is_stale =
            |patch: &Patch, age: u8| age == 0 || patch.hashes.get(usize::from(age)) != Some(&patch.hashes[0]);
        let area = |column: usize, row: usize| {
            let min = IVec2::new(column as i32, row as i32) * PATCH;
            PixelRect { min, end: (min + PATCH).min(size.as_ivec2()) }
        };
        let bands =
            pixels.par_chunks_mut(size.x as usize * PATCH.y as usize).zip(self.patches.par_chunks(counts.x as usize));
        bands.enumerate().for_each(|(row, (pixels, patches))| {
            let mut canvas = Canvas { pixels, width: size.x as usize, top: row as i32 * PATCH.y };
            let mut column = 0;
            // Neighbours with the same shapes, such as those inside a viewport, are painted in long spans.
            for run in patches.chunk_by(|a, b| a.shapes == b.shapes && is_stale(a, age) == is_stale(b, age)) {
                let clip = PixelRect { end: area(column + run.len() - 1, row).end, ..area(column, row) };
                column += run.len();
                if is_stale(&run[0], age) {
                    let shapes = run[0].shapes.iter().map(|&index| &self.shapes[index as usize]);
                    if shapes
                        .clone()
                        .next()
                        .is_none_or(|first| !first.is_opaque() || first.bounds.intersect(clip) != clip)
                    {
                        clip.rows().for_each(|y| canvas.span(y, clip.min.x, clip.end.x).fill(0));
                    }
                    shapes.for_each(|shape| shape.paint(&mut canvas, clip, sources[&shape.texture]));
                }
            }
        });

        let mut damage: Vec<PixelRect> = Vec::new();
        for (row, patches) in self.patches.chunks(counts.x as usize).enumerate() {
            let mut changed = (0..patches.len()).filter(|&column| is_stale(&patches[column], age.min(1)));
            let Some(first) = changed.next() else { continue };
            let span = PixelRect { end: area(changed.next_back().unwrap_or(first), row).end, ..area(first, row) };
            match damage.last_mut() {
                Some(above) if (above.min.x, above.end.x, above.end.y) == (span.min.x, span.end.x, span.min.y) => {
                    above.end = span.end
                }
                _ => damage.push(span),
            }
        }
        damage
    }
}

fn add_to_patches(patches: &mut [Patch], across: i32, shape: &Shape, index: u32, hash: u64) {
    let (first, last, is_opaque) = (shape.bounds.min / PATCH, (shape.bounds.end - 1) / PATCH, shape.is_opaque());
    for y in first.y..=last.y {
        for x in first.x..=last.x {
            let (patch, min) = (&mut patches[(y * across + x) as usize], IVec2::new(x, y) * PATCH);
            if is_opaque && shape.bounds.min.cmple(min).all() && shape.bounds.end.cmpge(min + PATCH).all() {
                patch.shapes.clear();
                patch.hashes[0] = 1;
            }
            patch.shapes.push(index);
            patch.hashes[0] = patch.hashes[0].rotate_left(5).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ hash;
        }
    }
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
