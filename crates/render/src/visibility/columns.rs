//! The column renderer. With a level camera, an upright wall has one depth down each column of the picture, and a
//! floor has one along each row. Call such a column or row a line.
//!
//! A line's ends come from a DDA along the face's edges. One division then gives its place in the texture, and a second
//! DDA steps along it. A vector holds four steps of four lines. Depth, light and fog are shared with all other faces.

use fearless_simd::u32x4;
use foldhash::HashMap;
use glam::{DMat4, DVec2, DVec3, UVec2};
use softbox_geometry::Dda;

use super::{face_setup::FaceSetup, faces::FaceId};
use crate::{
    View,
    shading::sample::Coordinates,
    simd::lanes::*,
    tile::{BLOCK, CELL, CELLS_ACROSS, TILE, Tile, rect::cell_origin},
};

const SIDE: usize = TILE as usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lines {
    Columns,
    Rows,
}

impl Lines {
    /// The axis of the picture that numbers the lines, and the one that runs along them.
    fn axes(self) -> [usize; 2] {
        if self == Self::Columns { [0, 1] } else { [1, 0] }
    }

    /// Puts a value for each of a block's four lines into all of that line's pixels.
    #[inline(always)]
    fn spread<S: Simd>(self, s: S, four: &[u32]) -> Words<S> {
        let [a, b, c, d] = match self {
            Self::Columns => [u32x4::from_slice(s, &four[..BLOCK]); BLOCK],
            Self::Rows => each!(row in 4 => u32x4::splat(s, four[row])),
        };
        a.combine(b).combine(c.combine(d))
    }

    /// How far along its line each pixel of a block is.
    #[inline(always)]
    fn steps<S: Simd>(self, s: S) -> Words<S> {
        if self == Self::Columns { GRID_Y } else { GRID_X }.load(s).cast_unsigned()
    }
}

/// The x of the ray S for each column of a picture, and its y for each row.
#[derive(Default)]
pub struct RayTables {
    made_for: Option<(DMat4, UVec2)>,
    rays: [Vec<f32>; 2],
    /// From one column, or row, to the next.
    step: DVec3,
}

impl RayTables {
    pub fn update(&mut self, view: &View) {
        let wanted = (*view.projection(), view.size());
        if self.made_for.replace(wanted) != Some(wanted) {
            let ray = |index: u32| view.camera_ray(DVec2::splat(f64::from(index) + 0.5));
            self.rays =
                [0, 1].map(|axis| (0..view.size()[axis].next_multiple_of(TILE)).map(|i| ray(i)[axis] as f32).collect());
            self.step = ray(1) - ray(0);
        }
    }
}

/// Where a face starts and ends on each line of a tile.
pub struct Spans {
    lines: Lines,
    firsts: [u32; SIDE],
    /// Just past the last pixel.
    ends: [u32; SIDE],
}

impl Spans {
    /// They hold exactly the pixels that the edge functions do, so no crack opens beside any other face.
    #[inline(always)]
    fn new(outline: &FaceSetup, lines: Lines) -> Self {
        let ([across, along], rect) = (lines.axes(), outline.rect);
        let (low, high) = ([rect.left, rect.top].map(usize::from), [rect.right, rect.bottom].map(usize::from));
        let (mut spans, drawn) = (Self { lines, firsts: [0; SIDE], ends: [0; SIDE] }, low[across]..=high[across]);
        let (firsts, ends) = (&mut spans.firsts[drawn.clone()], &mut spans.ends[drawn]);
        ends.fill(high[along] as u32 + 1);
        for k in 0..4 {
            let [step, slope, constant] = [across, along, 2].map(|term| outline.edges[term][k]);
            let edge = Dda::new(constant + step * low[across] as i32, step, slope.abs().max(1));
            let place = |at: i32| at.clamp(0, TILE as i32) as u32;
            match slope {
                1.. => firsts.iter_mut().zip(edge).for_each(|(first, at)| *first = place(-at).max(*first)),
                0 => ends.iter_mut().zip(edge).filter(|(_, at)| *at < 0).for_each(|(end, _)| *end = 0),
                _ => ends.iter_mut().zip(edge).for_each(|(end, at)| *end = place(at + 1).min(*end)),
            }
        }
        spans
    }

    #[inline(always)]
    pub fn inside<S: Simd>(&self, s: S, cell: usize, block: usize) -> Mask<S> {
        let ([across, along], [x, y]) = (self.lines.axes(), cell_origin(cell));
        let corner = [x as usize + block % 4 * BLOCK, y as usize + block / 4 * BLOCK];
        let [first, end] = each!(i in 2 => self.lines.spread(s, &[&self.firsts, &self.ends][i][corner[across]..]));
        let place = self.lines.steps(s) + corner[along] as u32;
        place.simd_ge(first) & place.simd_lt(end)
    }
}

/// A face's texture on each line of a tile: u and v where the line enters the tile, and their steps along it.
/// They count 2³² to one repeat, so they wrap by overflowing.
struct LineTexture {
    lines: Lines,
    starts: [[Lanes<u32>; CELLS_ACROSS]; 2],
    steps: [[Lanes<u32>; CELLS_ACROSS]; 2],
}

/// Those of the faces that have been drawn by lines in a tile.
#[derive(Default)]
pub struct LineTextures {
    index_of: HashMap<FaceId, usize>,
    textures: Vec<LineTexture>,
}

impl LineTextures {
    pub fn clear(&mut self) {
        self.index_of.clear();
        self.textures.clear();
    }

    /// How the face was drawn, unless that was by the general path.
    pub fn lines_of(&self, face: FaceId) -> Option<Lines> {
        Some(self.textures[*self.index_of.get(&face)?].lines)
    }

    /// Steps a face's texture through a cell. Returns whether the face was drawn by lines.
    #[inline(always)]
    pub fn step<S: Simd>(&self, s: S, face: FaceId, cell: usize, out: &mut Coordinates) -> bool {
        let Some(LineTexture { lines, starts, steps }) = self.index_of.get(&face).map(|&i| &self.textures[i]) else {
            return false;
        };
        let ([across, along], origin) = (lines.axes(), cell_origin(cell));
        let (strip, block_strides) = (origin[across] as usize / CELL, [1, 4]);
        for ((out, starts), steps) in out.iter_mut().zip(starts).zip(steps) {
            for group in 0..4 {
                let step = lines.spread(s, &steps[strip][group * BLOCK..]);
                let skipped = lines.steps(s) + origin[along] as u32;
                let mut value = lines.spread(s, &starts[strip][group * BLOCK..]) + step * skipped;
                for block in 0..4 {
                    out[group * block_strides[across] + block * block_strides[along]] = value.into();
                    value += step << BLOCK.ilog2();
                }
            }
        }
        true
    }
}

impl Tile<'_> {
    /// The lines along which a face has one depth, if the column renderer is on and there are any.
    #[inline(always)]
    pub(crate) fn lines_for(&self, outline: &FaceSetup) -> Option<Lines> {
        self.job.rays?;
        let is_level = |axis: usize| outline.plane[axis].abs() * TILE as f32 <= outline.range[0] * 1e-5;
        let is_exact = |axis: usize| outline.plane[axis].abs() <= outline.plane[1 - axis].abs() * 1e-7;
        [Lines::Columns, Lines::Rows].into_iter().find(|lines| is_level(lines.axes()[1]) || is_exact(lines.axes()[1]))
    }

    #[simd]
    pub(crate) fn draw_by_lines<S: Simd>(&mut self, s: S, outline: &FaceSetup, lines: Lines, is_tested: bool) {
        self.counts.faces_drawn_by_lines += 1;
        if let (Some(rays), None) = (self.job.rays, self.scratch.line_textures.lines_of(outline.face)) {
            let texture = self.line_texture(s, outline.face, lines, rays);
            let known = &mut self.scratch.line_textures;
            known.index_of.insert(outline.face, known.textures.len());
            known.textures.push(texture);
        }
        self.draw_covered(s, outline, Some(&Spans::new(outline, lines)), is_tested);
    }

    #[inline(always)]
    fn line_texture<S: Simd>(&self, s: S, face: FaceId, lines: Lines, rays: &RayTables) -> LineTexture {
        let ([across, along], view, placed) = (lines.axes(), self.job.view, self.placed_face(face));
        let vectors = view.plane_vectors(placed.in_camera(view));
        let scale = DVec3::from(vectors.c).length().recip();
        let [c, u, v] = [vectors.c, vectors.numerator(placed.uv[0]), vectors.numerator(placed.uv[1])]
            .map(|vector| DVec3::from(vector) * scale);
        // Each dot product with S is the table's value times the first of these, plus the second.
        let entry = f64::from(rays.rays[along][self.origin[along] as usize]);
        let terms = [c, u, v].map(|vector| [vector[across], vector[along] * entry - vector.z].map(|term| term as f32));
        let steps = [u, v].map(|vector| (vector[along] * rays.step[along]) as f32);

        let mut texture = LineTexture { lines, starts: Default::default(), steps: Default::default() };
        let table = rays.rays[across][self.origin[across] as usize..].chunks_exact(CELL).take(CELLS_ACROSS);
        for (strip, ray) in table.enumerate() {
            let [c, u, v] = each!(i in 3 => Floats::from_slice(s, ray) * terms[i][0] + terms[i][1]);
            let per_c = c.recip();
            for (axis, numerator) in [u, v].into_iter().enumerate() {
                texture.starts[axis][strip] = crate::shading::sample::to_fixed(numerator * per_c).into();
                texture.steps[axis][strip] = crate::shading::sample::to_fixed(per_c * steps[axis]).into();
            }
        }
        texture
    }
}
