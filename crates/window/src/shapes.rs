//! Fills egui's triangles, with a quick way for the upright rectangles that most of them make up.

use egui::{Color32, ColorImage, Pos2, TextureId, epaint::Vertex};
use glam::{IVec2, Vec2, Vec4};
use softbox_render::{Picture, mix_pixels};

use crate::PixelRect;

/// In pixels.
#[derive(Clone, Copy)]
pub enum Outline {
    /// The top left corner and the bottom right one, which have the same colour.
    Rectangle([Vertex; 2]),
    Triangle([Vertex; 3]),
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub outline: Outline,
    /// The pixels that it may touch.
    pub bounds: PixelRect,
    pub texture: TextureId,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Image(&'a ColorImage),
    Picture(&'a Picture),
}

/// Part of the window: whole rows, from row `top`.
pub struct Canvas<'a> {
    pub pixels: &'a mut [u32],
    pub width: usize,
    pub top: i32,
}

impl Canvas<'_> {
    pub fn span(&mut self, y: i32, left: i32, right: i32) -> &mut [u32] {
        &mut self.pixels[(y - self.top) as usize * self.width..][left as usize..right.max(left) as usize]
    }
}

fn vec2(point: Pos2) -> Vec2 {
    Vec2::new(point.x, point.y)
}

/// The first pixel whose centre is not before this coordinate.
pub fn first_pixel(coordinate: f32) -> i32 {
    (coordinate - 0.5).ceil() as i32
}

fn channels(color: Color32) -> Vec4 {
    Vec4::from(color.to_array().map(f32::from))
}

/// `color` is premultiplied.
fn blend(pixel: &mut u32, [red, green, blue, alpha]: [u8; 4]) {
    let behind = mix_pixels(*pixel, 0, u32::from(alpha) + u32::from(alpha >> 7)).to_be_bytes();
    *pixel = u32::from_be_bytes([
        0,
        red.saturating_add(behind[1]),
        green.saturating_add(behind[2]),
        blue.saturating_add(behind[3]),
    ]);
}

fn fill(span: &mut [u32], color: Color32) {
    match color.to_array() {
        [red, green, blue, 255] => span.fill(u32::from_be_bytes([0, red, green, blue])),
        [0, 0, 0, 0] => {}
        color => span.iter_mut().for_each(|pixel| blend(pixel, color)),
    }
}

fn sample(image: &ColorImage, uv: Vec2) -> Vec4 {
    let size = IVec2::new(image.size[0] as i32, image.size[1] as i32);
    let place = uv * size.as_vec2() - 0.5;
    let texel = |at: IVec2| {
        let at = at.clamp(IVec2::ZERO, size - 1);
        channels(image.pixels[(at.y * size.x + at.x) as usize])
    };
    // Glyphs fall on whole texels.
    let nearest = (place + 0.5).as_ivec2();
    if place.abs_diff_eq(nearest.as_vec2(), 0.01) {
        return texel(nearest);
    }
    let (first, between) = (place.floor().as_ivec2(), place - place.floor());
    let [upper, lower] = [first, first + IVec2::Y].map(|left| texel(left).lerp(texel(left + IVec2::X), between.x));
    upper.lerp(lower, between.y)
}

fn blend_channels(pixel: &mut u32, color: Vec4) {
    blend(pixel, (color + 0.5).to_array().map(|channel| channel as u8));
}

impl Shape {
    /// Whether it hides everything under its bounds.
    pub fn is_opaque(&self) -> bool {
        let is_picture = matches!(self.texture, TextureId::User(_));
        matches!(self.outline, Outline::Rectangle([first, last]) if is_picture || (self.is_plain(&[first, last]) && first.color.is_opaque()))
    }

    fn is_plain(&self, vertices: &[Vertex]) -> bool {
        self.texture == TextureId::default() && vertices.iter().all(|vertex| vertex.uv == egui::epaint::WHITE_UV)
    }

    pub fn paint(&self, canvas: &mut Canvas, clip: PixelRect, source: Source) {
        let area = self.bounds.intersect(clip);
        match (self.outline, source) {
            (Outline::Rectangle([first, _]), Source::Picture(picture)) => {
                let corner = IVec2::new(first_pixel(first.pos.x), first_pixel(first.pos.y));
                let area = area.intersect(PixelRect { min: corner, end: corner + picture.size().as_ivec2() });
                for y in area.rows() {
                    let span = canvas.span(y, area.min.x, area.end.x);
                    let start = (y - corner.y) as usize * picture.size().x as usize + (area.min.x - corner.x) as usize;
                    span.copy_from_slice(&picture.pixels()[start..][..span.len()]);
                }
            }
            (Outline::Rectangle(corners), _) if self.is_plain(&corners) => {
                area.rows().for_each(|y| fill(canvas.span(y, area.min.x, area.end.x), corners[0].color));
            }
            (Outline::Rectangle([first, last]), Source::Image(image)) => {
                let (per_pixel, tint) = (
                    (vec2(last.uv) - vec2(first.uv)) / (vec2(last.pos) - vec2(first.pos)),
                    channels(first.color) / 255.0,
                );
                for y in area.rows() {
                    for (pixel, x) in canvas.span(y, area.min.x, area.end.x).iter_mut().zip(area.min.x..) {
                        let uv = vec2(first.uv) + (IVec2::new(x, y).as_vec2() + 0.5 - vec2(first.pos)) * per_pixel;
                        blend_channels(pixel, sample(image, uv) * tint);
                    }
                }
            }
            (Outline::Triangle(corners), Source::Image(image)) => self.paint_triangle(canvas, area, corners, image),
            (Outline::Triangle(_), Source::Picture(_)) => {}
        }
    }

    fn paint_triangle(&self, canvas: &mut Canvas, area: PixelRect, mut corners: [Vertex; 3], image: &ColorImage) {
        corners.sort_unstable_by(|a, b| a.pos.y.total_cmp(&b.pos.y));
        let ([top, middle, bottom], colors) =
            (corners.map(|corner| vec2(corner.pos)), corners.map(|corner| channels(corner.color)));
        let (is_plain, twice_area) = (self.is_plain(&corners), (middle - top).perp_dot(bottom - top));
        let is_flat = is_plain && colors[0] == colors[1] && colors[0] == colors[2];
        for y in area.rows().filter(|_| twice_area != 0.0) {
            // Both triangles of a shared edge follow it from its top, so they agree on each pixel.
            let centre = y as f32 + 0.5;
            let crossing =
                |from: Vec2, to: Vec2| first_pixel(from.x + (to.x - from.x) * ((centre - from.y) / (to.y - from.y)));
            let ends = [
                crossing(top, bottom),
                if centre < middle.y { crossing(top, middle) } else { crossing(middle, bottom) },
            ];
            let [left, right] = [ends[0].min(ends[1]), ends[0].max(ends[1])].map(|x| x.clamp(area.min.x, area.end.x));
            let span = canvas.span(y, left, right);
            if is_flat {
                fill(span, corners[0].color);
                continue;
            }
            for (pixel, x) in span.iter_mut().zip(left..) {
                let from_top = Vec2::new(x as f32 + 0.5, centre) - top;
                let (u, v) =
                    (from_top.perp_dot(bottom - top) / twice_area, (middle - top).perp_dot(from_top) / twice_area);
                let color = colors[0] * (1.0 - u - v) + colors[1] * u + colors[2] * v;
                let uv = || vec2(corners[0].uv) * (1.0 - u - v) + vec2(corners[1].uv) * u + vec2(corners[2].uv) * v;
                blend_channels(pixel, if is_plain { color } else { color * sample(image, uv()) / 255.0 });
            }
        }
    }
}
