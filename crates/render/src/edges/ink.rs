//! A tile's edges, before they go over its colours. Each pixel keeps its strongest mark, so their order does not matter.

use glam::{IVec2, UVec2, Vec2, Vec3, Vec4};

use super::mesh::EdgePacket;
use crate::{
    View, mix_pixels,
    simd::lanes::*,
    tile::TILE,
    visibility::{depth::DepthTile, placement::Rows},
};

/// In pixels. A line that strays less than this from a row or a column is drawn sharp, in the nearest one.
const STRAIGHT: f32 = 0.01;
/// In pixels. A line marks none that is further from it than this.
pub const MAX_REACH: f32 = 2.0;
/// Casting rounds toward zero, so a place just outside a tile is first made positive by adding this.
const SHIFT: i32 = 8;
/// An edge is tested as if it were this many pixels nearer, since both faces of an inside corner are in front of it.
const DEPTH_BIAS_PIXELS: f64 = 2.0;

/// What an edge belongs to. Later kinds go over earlier ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Ink {
    /// A solid that has no drawn face.
    Clear,
    /// A model or a quad.
    Model,
    Solid,
    /// A solid's edge over its faces, which is dark or light to stand out from them.
    Contrast,
    /// Where the cut-away passes through a solid.
    Section,
    Cutter,
    Selected,
}

impl Ink {
    const ALL: [Self; 7] =
        [Self::Clear, Self::Model, Self::Solid, Self::Contrast, Self::Section, Self::Cutter, Self::Selected];

    fn color(self, under: u32, selected: u32) -> u32 {
        let brightness = (under >> 16 & 0xff) + (under >> 8 & 0xff) * 2 + (under & 0xff);
        match self {
            Self::Clear => 0x8070b8,
            Self::Model => 0x4fb0a0,
            Self::Solid => 0x98a2b4,
            Self::Contrast if brightness < 4 * 88 => 0xc8d0dc,
            Self::Contrast => 0x080a10,
            Self::Section => 0xffffff,
            Self::Cutter => 0xff4a40,
            Self::Selected => selected,
        }
    }
}

/// How edges grow faint with distance.
#[derive(Clone, Copy)]
pub struct Fade {
    /// The reversed depth at which nothing is left.
    pub gone_at: f32,
    gain: f32,
}

impl Fade {
    pub const NONE: Self = Self { gone_at: -1.0, gain: 1.0 };

    /// Edges are at full strength for a sixth of the `distance`.
    pub fn over(distance: f64, view: &View) -> Self {
        if view.is_orthographic() {
            return Self::NONE;
        }
        let reversed_depth = |depth: f64| view.to_screen.project_point3(view.frame().n * -depth).z as f32;
        let gone_at = reversed_depth(distance);
        Self { gone_at, gain: (reversed_depth(distance / 6.0) - gone_at).recip() }
    }
}

/// How the edges of one object are drawn.
#[derive(Clone, Copy)]
pub struct Pen {
    pub ink: Ink,
    /// From 0 to 1.
    pub opacity: f32,
    /// The opacity behind faces.
    pub hidden_opacity: f32,
    pub fade: Fade,
    /// Whether lines are two pixels wide, and not one.
    pub is_bold: bool,
}

impl Pen {
    pub fn opaque(ink: Ink) -> Self {
        Self { ink, opacity: 1.0, hidden_opacity: 0.0, fade: Fade::NONE, is_bold: ink == Ink::Selected }
    }
}

/// Brings a reversed depth [`DEPTH_BIAS_PIXELS`] nearer.
#[derive(Clone, Copy)]
pub struct DepthBias {
    scale: f32,
    offset: f32,
}

impl DepthBias {
    pub fn new(view: &View) -> Self {
        let pull = DEPTH_BIAS_PIXELS * view.pixel_size_per_w();
        if view.is_orthographic() {
            Self { scale: 1.000_001, offset: (pull / view.from_screen.z_axis.truncate().length()) as f32 }
        } else {
            Self { scale: (1.0 + pull) as f32, offset: 0.0 }
        }
    }
}

/// The nearest pixel centre. A grid often puts lines exactly between two, where rounding errors must not decide.
#[inline]
fn nearest_pixel(place: f32) -> i32 {
    (place + (SHIFT as f32 + 0.513)) as i32 - SHIFT
}

/// Moves a line that runs along a row or a column onto the nearest one, where it is sharp.
#[inline]
pub fn snap_straight_line([from, to]: &mut [Vec3; 2]) {
    for axis in 0..2 {
        if (to[axis] - from[axis]).abs() < STRAIGHT {
            from[axis] = nearest_pixel(from[axis]) as f32;
            to[axis] = from[axis];
        }
    }
}

/// For each pixel of a tile: an [`Ink`] in the high byte, and its opacity in the low one. It is blank between tiles.
#[derive(Default)]
pub struct InkTile {
    marks: Vec<u16>,
    size: UVec2,
}

impl InkTile {
    pub fn start(&mut self, size: UVec2) {
        self.marks.resize((TILE * TILE) as usize, 0);
        self.size = size;
    }

    #[inline(always)]
    fn mark(&mut self, pixel: IVec2, ink: Ink, opacity: u8) {
        if opacity != 0 && (pixel.x as u32) < self.size.x && (pixel.y as u32) < self.size.y {
            let mark = &mut self.marks[(pixel.y * TILE as i32 + pixel.x) as usize];
            *mark = (*mark).max((ink as u16) << 8 | u16::from(opacity));
        }
    }

    /// The sides of a rectangle of a few pixels, which stands for an object that is too small to have a shape.
    #[inline]
    pub fn draw_speck(&mut self, middle: Vec2, half_size: Vec2, ink: Ink) {
        let [low, high] =
            [middle - half_size, middle + half_size].map(|at| IVec2::new(nearest_pixel(at.x), nearest_pixel(at.y)));
        for x in low.x..high.x + 1 {
            self.mark(IVec2::new(x, low.y), ink, u8::MAX);
            self.mark(IVec2::new(x, high.y), ink, u8::MAX);
        }
        for y in low.y + 1..high.y {
            self.mark(IVec2::new(low.x, y), ink, u8::MAX);
            self.mark(IVec2::new(high.x, y), ink, u8::MAX);
        }
    }

    /// Clips sixteen edges at once, and draws what is left.
    #[simd]
    pub fn draw_packet<S: Simd>(&mut self, s: S, packet: &EdgePacket, stroke: &Stroke) {
        let points = each!(end in 2 => load3(s, &packet.ends[end]));
        let ends = each!(end in 2 => each!(row in 4 => row_times_point(stroke.rows[row], points[end])));
        let size = self.size.as_vec2();
        let [starts, stops] = each!(end in 2 => {
            let [x, y, z, w] = ends[end];
            [w - z, z, x + w * MAX_REACH, w * size.x - x, y + w * MAX_REACH, w * size.y - y, row_times_point(stroke.under_cut, points[end])]
        });
        let mut enter = Floats::splat(s, 0.0);
        let mut leave = Floats::splat(s, 1.0);
        let mut lanes = packet.occupied;
        for (start, stop) in starts.into_iter().zip(stops) {
            let starts_inside = start.simd_ge(0.0);
            let stops_inside = stop.simd_ge(0.0);
            let crossing = start / (start - stop);
            enter = (!starts_inside & crossing.simd_gt(enter)).select(crossing, enter);
            leave = (!stops_inside & crossing.simd_lt(leave)).select(crossing, leave);
            lanes &= bits(starts_inside | stops_inside);
        }
        let [from, to] = each!(end in 2 => {
            let along = [enter, leave][end];
            let [x, y, z, w] = each!(row in 4 => ends[0][row] + (ends[1][row] - ends[0][row]) * along);
            [x / w, y / w, z / w]
        });
        // An edge that is seen end on adds nothing. Nor does one that rounding has thrown far out of the tile.
        let length = (to[0] - from[0]).abs() + (to[1] - from[1]).abs();
        let distance = from[0].abs() + from[1].abs() + length;
        lanes &= bits(enter.simd_lt(leave) & length.simd_gt(STRAIGHT) & distance.simd_lt(TILE as f32 * 8.0));

        let clipped: [[Lanes<f32>; 3]; 2] = each!(end in 2 => each!(axis in 3 => [from, to][end][axis].into()));
        for lane in ones(lanes) {
            let mut ends = each!(end in 2 => Vec3::from(each!(axis in 3 => clipped[end][axis][lane])));
            snap_straight_line(&mut ends);
            let delta = (ends[1] - ends[0]).abs();
            if delta.x >= delta.y {
                self.draw_line::<0>(ends, stroke);
            } else {
                self.draw_line::<1>(ends, stroke);
            }
        }
    }

    /// Steps along the line's `LONG` axis, and shares each step among the nearest pixels.
    #[inline]
    fn draw_line<const LONG: usize>(&mut self, [from, to]: [Vec3; 2], stroke: &Stroke) {
        let short = 1 - LONG;
        let pixel = |along: i32, across: i32| match LONG {
            0 => IVec2::new(along, across),
            _ => IVec2::new(across, along),
        };
        let Pen { ink, opacity, hidden_opacity, fade, is_bold } = stroke.pen;
        let width = if is_bold { 2 } else { 1 };
        let first = nearest_pixel(from[LONG].min(to[LONG])).max(0);
        let end = (nearest_pixel(from[LONG].max(to[LONG])) + width).min(self.size[LONG] as i32);
        if stroke.occluders.is_none() && from[short] == to[short] {
            for across in from[short] as i32..from[short] as i32 + width {
                for along in first..end {
                    self.mark(pixel(along, across), ink, (opacity * 255.0) as u8);
                }
            }
            return;
        }

        let per_step = (to[LONG] - from[LONG]).recip();
        let last_pixel = self.size.as_ivec2() - 1;
        for along in first..end {
            let share_done = ((along as f32 - from[LONG]) * per_step).clamp(0.0, 1.0);
            let point = from + (to - from) * share_done;
            let before = (point[short] + SHIFT as f32) as i32 - SHIFT;
            let share = point[short] - before as f32;
            let mut strength = opacity;
            if let Some((depth, bias)) = stroke.occluders {
                // A surface that the edge lies on passes it between these two pixels.
                let behind = |across: i32| depth.at(pixel(along, across).clamp(IVec2::ZERO, last_pixel).as_uvec2());
                if point.z * bias.scale + bias.offset < behind(before).min(behind(before + 1)) {
                    strength = hidden_opacity;
                }
                strength *= ((point.z - fade.gone_at) * fade.gain).min(1.0);
            }
            self.mark(pixel(along, before), ink, (strength * (1.0 - share) * 255.0) as u8);
            self.mark(pixel(along, before + width), ink, (strength * share * 255.0) as u8);
            if is_bold {
                self.mark(pixel(along, before + 1), ink, (strength * 255.0) as u8);
            }
        }
    }

    /// Puts the marks over `rows`, which are the tile's part of the picture, and wipes them.
    pub fn finish(&mut self, rows: &mut [&mut [u32]], selected: u32) {
        const RUN: usize = 8;
        for (row, marks) in rows.iter_mut().zip(self.marks.chunks_exact_mut(TILE as usize)) {
            for (pixels, marks) in row.chunks_mut(RUN).zip(marks.as_chunks_mut::<RUN>().0) {
                if *marks == [0; RUN] {
                    continue;
                }
                for (pixel, mark) in pixels.iter_mut().zip(std::mem::take(marks)) {
                    let [opacity, ink] = mark.to_le_bytes();
                    if opacity != 0 {
                        let color = Ink::ALL[usize::from(ink)].color(*pixel, selected);
                        *pixel = mix_pixels(*pixel, color, u32::from(opacity) + u32::from(opacity >> 7));
                    }
                }
            }
        }
    }
}

/// What all the packets of one outline share.
pub struct Stroke<'a> {
    /// From the packets to the tile.
    pub rows: Rows,
    /// Its dot product with a point of a packet is negative above the cut-away.
    pub under_cut: Vec4,
    pub pen: Pen,
    /// The faces that hide edges. A drawing has none.
    pub occluders: Option<(&'a DepthTile, DepthBias)>,
}
