//! Looks pixels up in the shadow map.

use std::sync::Arc;

use glam::{DMat4, DVec3, I64Vec2, UVec2, Vec2, Vec4};

use super::{
    flat_cell::{CORNER_BLOCKS, FlatCell, PlacedPage, Verdict},
    shadow_map::{APRON, Layout, PAGE_INSIDE, Page, PageKey, ShadowMap},
};
use crate::{
    DebugView, RenderScene, RenderSettings, View,
    color::pack,
    shading::pixels::{Blocks, CellColors, CellPass},
    simd::{lanes::*, primitives::Gather},
    tile::{CellMask, Job, Purpose, TILE, Tile, blocks_of, rect::pixel_positions},
    visibility::depth::DepthTile,
};

const LEVELS: usize = 32;

/// A texel spans between half this many pixels and this many.
const PIXELS_PER_TEXEL: f64 = 2.0;

/// Texels are no finer than 2 to this power in metres, which is what makes near shadows soft.
/// A scene too small for that has this many levels below its own size.
const SOFTEST_LEVEL: i32 = -6;
const SOFTEST_SIMPLE_LEVEL: i32 = -5;
const LEVELS_BELOW_SCENE: std::ops::RangeInclusive<i32> = 12..=20;

/// The normal-offset bias is stored in bytes that span this many texels either way.
const NORMAL_OFFSET_RANGE: f32 = 4.0;

/// Within this many texels of height, a caster is taken to touch what it shades.
const CONTACT: f32 = 8.0;

#[derive(Clone, Copy)]
struct Level {
    per_texel: f32,
    /// The page that the eye is over, and where in it.
    eye_page: I64Vec2,
    eye_place: Vec2,
}

/// What one picture needs to find its pixels in the shadow map of the sun, or of another directional light.
pub struct Sunlight<'a> {
    map: &'a ShadowMap,
    layout: Layout,
    /// The rows of the matrix from (x, y, reversed depth, 1) to the light's space, relative to the eye.
    from_screen: [Vec4; 4],
    to_light: [Vec4; 3],
    texel_per_w: f32,
    /// The eye's reversed depth in a page, and how that grows with height.
    eye_reversed_depth: f32,
    per_span: f32,
    finest: i32,
    levels: [Level; LEVELS],
}

impl<'a> Sunlight<'a> {
    /// The sun's, if it casts shadows.
    pub fn new(render_scene: &'a RenderScene, view: &View, settings: &RenderSettings) -> Option<Self> {
        if !settings.sun.shadows {
            return None;
        }
        Self::along(settings.sun.direction, &render_scene.shadows, render_scene, view, settings)
    }

    /// For light that travels in this direction. None if there is nothing to cast a shadow.
    pub fn along(
        direction: DVec3,
        map: &'a ShadowMap,
        render_scene: &RenderScene,
        view: &View,
        settings: &RenderSettings,
    ) -> Option<Self> {
        let layout = Layout::new(direction, settings.cut_height, &render_scene.bounds().non_empty()?);
        map.begin(layout, render_scene.shadow_map_count());
        let (eye, scene_level) = (layout.to_light() * view.frame().eye, libm::ilogb(layout.span.min(f64::MAX)));
        let softest = if settings.is_physically_based() { SOFTEST_LEVEL } else { SOFTEST_SIMPLE_LEVEL };
        let finest = softest.clamp(scene_level - LEVELS_BELOW_SCENE.end(), scene_level - LEVELS_BELOW_SCENE.start());
        let from_screen = DMat4::from_mat3(layout.to_light()) * view.from_screen;
        Some(Self {
            map,
            layout,
            from_screen: [0, 1, 2, 3].map(|row| from_screen.row(row).as_vec4()),
            to_light: [0, 1, 2].map(|row| layout.to_light().row(row).as_vec3().extend(0.0)),
            texel_per_w: (view.pixel_size_per_w() * PIXELS_PER_TEXEL) as f32,
            eye_reversed_depth: ((eye.z - layout.bottom) / layout.span) as f32,
            per_span: layout.span.recip() as f32,
            finest,
            levels: std::array::from_fn(|index| {
                let per_texel = libm::ldexp(1.0, -finest - index as i32);
                let pages = eye.truncate() * per_texel / f64::from(PAGE_INSIDE);
                let eye_place = ((pages - pages.floor()) * f64::from(PAGE_INSIDE)).as_vec2();
                Level { per_texel: per_texel as f32, eye_page: pages.floor().as_i64vec2(), eye_place }
            }),
        })
    }

    /// How far to move a point off its face, in the light's space, for the face to be below it at all nine taps.
    /// That is what prevents acne. It is packed as a colour.
    #[inline(always)]
    pub fn normal_offset<S: Simd>(&self, normal: [Floats<S>; 3]) -> Words<S> {
        let normal = each!(axis in 3 => row_times_direction(self.to_light[axis], normal));
        let scale = ((normal[0].abs() + normal[1].abs()) * 1.5 + 0.25) * (0.5 / NORMAL_OFFSET_RANGE);
        let [x, y, z] = each!(axis in 3 => clamp(normal[axis] * scale + 0.5, 0.0, 1.0));
        pack([z, y, x, x])
    }
}

impl Sunlight<'_> {
    /// The page that has a point, which is in texels from the eye, and where the eye is in that page.
    #[inline(always)]
    fn page_at(&self, level_index: i32, point: Vec2) -> (PageKey, Vec2) {
        let (level, inside) = (&self.levels[level_index as usize % LEVELS], PAGE_INSIDE as f32);
        let page = Vec2::from(each!(axis in 2 => ((point[axis] + level.eye_place[axis]) / inside).floor()));
        let key = PageKey { level: self.finest + level_index, place: level.eye_page.wrapping_add(page.as_i64vec2()) };
        (key, level.eye_place - page * inside)
    }

    #[inline(always)]
    fn texels_per_reversed_depth(&self, level_index: i32) -> f32 {
        self.levels[level_index as usize % LEVELS].per_texel / self.per_span
    }

    /// Finds where some blocks of a cell are in the light's space.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, s: S, points: CellPoints, blocks: u16, out: &mut [Lookup; LANES]) {
        for block in ones(blocks) {
            let [x, y] = pixel_positions(s, points.tile, points.cell, block);
            let reversed_depth = points.reversed_depth[block].load(s);
            let w = (reversed_depth * self.from_screen[3].z + self.from_screen[3].w).recip();
            let exponent = (w * self.texel_per_w).bitcast::<Ints<S>>() >> 23;
            let level = (exponent - (127 + self.finest)).max(0).min(LEVELS as i32 - 1);
            let per_texel: Floats<S> = ((-level + (127 - self.finest)) << 23).bitcast();
            let (normal_offset, scale) = (points.normal_offsets[block].load(s), w * per_texel);
            out[block] = Lookup {
                level: level.into(),
                from_eye: each!(axis in 3 => {
                    let byte: Floats<S> = ((normal_offset >> (8 * axis as u32)) & 0xff).cast_signed().to_float();
                    let point = row_times_point(self.from_screen[axis], [x, y, reversed_depth]) * scale;
                    (point + (byte * (2.0 * NORMAL_OFFSET_RANGE / 255.0) - NORMAL_OFFSET_RANGE)).into()
                }),
            };
        }
    }
}

/// What the pixels of a cell show.
#[derive(Clone, Copy)]
pub struct CellPoints<'a> {
    /// The tile's top left pixel.
    pub tile: UVec2,
    pub cell: usize,
    pub reversed_depth: &'a [Lanes<f32>; LANES],
    /// From [`Sunlight::normal_offset`].
    pub normal_offsets: &'a Blocks,
}

impl<'a> CellPoints<'a> {
    /// With the sun's normal offsets.
    #[inline(always)]
    pub fn of(tile: UVec2, pass: &CellPass, depth: &'a DepthTile, colors: &'a CellColors) -> Self {
        let normal_offsets = &colors.fragments[pass.cell % 2].normal_offsets;
        Self { tile, cell: pass.cell, reversed_depth: pass.reversed_depth(depth, colors), normal_offsets }
    }
}

/// Where the pixels of a block are in the light's space, with the bias, in texels of their level.
#[derive(Clone, Copy, Default)]
pub struct Lookup {
    /// Counted from the finest.
    pub level: Lanes<i32>,
    pub from_eye: [Lanes<f32>; 3],
}

/// The pages that a thread used last, each with its map's address, which spares it the map's lock.
#[derive(Default)]
pub struct RecentPages([Option<(usize, PageKey, Arc<Page>)>; 32]);

impl RecentPages {
    #[inline(always)]
    fn texels(&self, index: usize) -> &[u32] {
        self.0[index].as_ref().and_then(|(.., page)| page.texels.get()).expect("the page was just drawn")
    }
}

impl Tile<'_> {
    /// Fills the scratch's `shadow` for the pixels that face the sun. Returns the blocks that have any.
    #[inline(always)]
    pub(crate) fn find_sun_shadows<S: Simd>(&mut self, s: S, pass: &CellPass, facing_sun: CellMask) -> u16 {
        match self.job.sunlight {
            Some(sun) if blocks_of(s, &facing_sun) != 0 => self.find_shadows_of(s, sun, pass, facing_sun),
            _ => 0,
        }
    }

    #[simd]
    fn find_shadows_of<S: Simd>(&mut self, s: S, sun: &Sunlight, pass: &CellPass, facing_sun: CellMask) -> u16 {
        let scratch = &mut *self.scratch;
        let points = CellPoints::of(self.origin, pass, &scratch.depth, &scratch.colors);
        let mut remaining = blocks_of(s, &facing_sun);
        let mut flat = None;
        if facing_sun == [u16::MAX; LANES] {
            sun.look_up(s, points, CORNER_BLOCKS, &mut scratch.lookups);
            remaining ^= CORNER_BLOCKS;
            flat = FlatCell::through_corners(s, &scratch.lookups);
        }
        if flat.is_none() || !scratch.colors.fragments[pass.cell % 2].is_one_face {
            sun.look_up(s, points, remaining, &mut scratch.lookups);
            if let Some(cell) = flat {
                flat = cell.including(s, &scratch.lookups, remaining);
            }
            remaining = 0;
        }
        if let Some(flat) = flat {
            match self.judge_flat_cell(s, sun, &flat) {
                Verdict::Lit => return 0,
                Verdict::InShadow => {
                    self.scratch.shadow.fill(Lanes([1.0; LANES]));
                    return u16::MAX;
                }
                Verdict::Unknown => {}
            }
        }
        let scratch = &mut *self.scratch;
        sun.look_up(
            s,
            CellPoints::of(self.origin, pass, &scratch.depth, &scratch.colors),
            remaining,
            &mut scratch.lookups,
        );
        self.filter_shadows(s, sun, facing_sun)
    }

    #[inline(always)]
    fn judge_flat_cell<S: Simd>(&mut self, s: S, sun: &Sunlight, flat: &FlatCell) -> Verdict {
        let (key, eye_place) = sun.page_at(flat.level, flat.low.truncate());
        let is_inside = (flat.low.truncate() + eye_place).min_element() >= 0.0
            && (flat.high.truncate() + eye_place).max_element() < PAGE_INSIDE as f32;
        if !is_inside {
            return Verdict::Unknown;
        }
        let recent = self.fetch_page(s, sun, key);
        let page = PlacedPage {
            texels: self.pages.texels(recent),
            eye_place,
            eye_reversed_depth: sun.eye_reversed_depth,
            texels_per_reversed_depth: sun.texels_per_reversed_depth(flat.level),
        };
        flat.judge(s, &page)
    }

    /// Fills the scratch's `shadow` from its `lookups`, for the pixels that face the light. Returns the blocks that have any.
    #[simd]
    pub(crate) fn filter_shadows<S: Simd>(&mut self, s: S, sun: &Sunlight, mut facing_sun: CellMask) -> u16 {
        let (mut blocks, mut shadowed) = (blocks_of(s, &facing_sun), 0);
        // A page at a time. Most cells lie in one.
        while blocks != 0 {
            let first = blocks.trailing_zeros() as usize % LANES;
            let (lookup, lane) = (&self.scratch.lookups[first], facing_sun[first].trailing_zeros() as usize % LANES);
            let (index, inside) = (lookup.level[lane], PAGE_INSIDE as f32);
            let (key, eye_place) = sun.page_at(index, Vec2::new(lookup.from_eye[0][lane], lookup.from_eye[1][lane]));
            let recent = self.fetch_page(s, sun, key);
            let texels = self.pages.texels(recent);
            let (texels_per_reversed_depth, mut must_take) = (sun.texels_per_reversed_depth(index), 1 << lane);

            for block in ones(blocks) {
                let lookup = &self.scratch.lookups[block];
                let mut fits = lookup.level.load(s).simd_eq(index);
                let place = each!(axis in 2 => {
                    let place = lookup.from_eye[axis].load(s) + eye_place[axis];
                    fits &= (place - inside / 2.0).abs().simd_le(inside / 2.0);
                    clamp(place, 0.0, inside - 1e-3)
                });
                // Rounding must not leave out the very pixel that chose the page.
                let here = facing_sun[block] & (bits(fits) | std::mem::take(&mut must_take));
                facing_sun[block] ^= here;
                blocks ^= u16::from(facing_sun[block] == 0) << block;
                if here == 0 {
                    continue;
                }
                let height = lookup.from_eye[2].load(s) * texels_per_reversed_depth.recip() + sun.eye_reversed_depth;
                if let Some(shadow) = filter(s, texels, place, height, texels_per_reversed_depth, mask(s, here)) {
                    let out = &mut self.scratch.shadow[block];
                    let before = if shadowed >> block & 1 != 0 { out.load(s) } else { Floats::splat(s, 0.0) };
                    *out = mask(s, here).select(shadow, before).into();
                    shadowed |= 1 << block;
                }
            }
        }
        shadowed
    }

    /// Returns the page's index among the recent ones.
    #[inline(always)]
    fn fetch_page<S: Simd>(&mut self, s: S, sun: &Sunlight, key: PageKey) -> usize {
        let index = ((key.place.x & 3) | (key.place.y & 3) << 2 | i64::from(key.level & 1) << 4) as usize;
        let map = std::ptr::from_ref(sun.map).addr();
        if self.pages.0[index].as_ref().is_none_or(|(known_map, known, _)| (*known_map, *known) != (map, key)) {
            self.pages.0[index] = Some((map, key, self.drawn_page(s, sun, key)));
        }
        index
    }

    #[cold]
    #[inline(never)]
    fn drawn_page<S: Simd>(&mut self, s: S, sun: &Sunlight, key: PageKey) -> Arc<Page> {
        let page = sun.map.page(&sun.layout, key);
        page.texels.get_or_init(|| {
            self.counts.shadow_pages_drawn += 1;
            let mut texels = vec![0; (TILE * TILE) as usize];
            self.draw_casters(s, &sun.layout.view_of(key), self.job.settings.cut_height, &mut texels);
            texels.into()
        });
        page
    }

    /// Fills `texels` with the bits of the reversed depth of what casts shadows, row by row.
    pub(crate) fn draw_casters<S: Simd>(&mut self, s: S, view: &View, cut_height: Option<f64>, texels: &mut [u32]) {
        let (visible, settings, width) = (
            &self.job.render_scene.casters,
            RenderSettings { style: DebugView::Lit, cut_height, ..self.job.settings.clone() },
            view.size().x,
        );
        let job = Job { purpose: Purpose::Shadow, ..Job::plain(self.job.render_scene, (view, visible), &settings) };
        let mut tile = Tile::new(job, self.scratch.nested.get_or_insert_default());
        for top in (0..view.size().y).step_by(TILE as usize) {
            for left in (0..width).step_by(TILE as usize) {
                tile.walk(s, UVec2::new(left, top));
                for y in 0..tile.size.y {
                    let start = ((top + y) * width + left) as usize;
                    tile.copy_reversed_depth(y, &mut texels[start..][..tile.size.x as usize]);
                }
            }
        }
    }
}

/// The share of the 3×3 texels round `place` that are above `height`, weighted by a quadratic B-spline.
/// None if it is 0 for all that are `wanted`.
#[inline(always)]
fn filter<S: Simd>(
    s: S,
    texels: &[u32],
    place: [Floats<S>; 2],
    height: Floats<S>,
    texels_per_reversed_depth: f32,
    wanted: Mask<S>,
) -> Option<Floats<S>> {
    let whole: [Ints<S>; 2] = each!(axis in 2 => place[axis].to_int());
    let start = (whole[1] * TILE as i32 + whole[0] + ((APRON - 1) * (TILE + 1)) as i32).cast_unsigned();
    let starts = each!(row in 3 => Lanes::from(start + row as u32 * TILE));
    let places = Gather::new(s, texels, &starts);
    let taps: [[Floats<S>; 3]; 3] = each!(row in 3 => {
        let four = places.words(s, row);
        each!(column in 3 => four[column].bitcast())
    });
    let (zero, one) = (Floats::splat(s, 0.0), Floats::splat(s, 1.0));
    let [a, b, c] = each!(row in 3 => taps[row][0].max(taps[row][1]).max(taps[row][2]));
    let any_above = a.max(b).max(c).simd_gt(height);
    if !(wanted & any_above).any_true() {
        return None;
    }
    let [a, b, c] = each!(row in 3 => taps[row][0].min(taps[row][1]).min(taps[row][2]));
    let all_above = a.min(b).min(c).simd_gt(height);
    if (!wanted | all_above).all_true() {
        return Some(one);
    }

    let weights = each!(axis in 2 => {
        let after = place[axis] - whole[axis].to_float::<Floats<S>>();
        let (first, last) = ((one - after) * (one - after) * 0.5, after * after * 0.5);
        [first, one - first - last, last]
    });
    let (mut share, mut near_share, mut side) = (zero, zero, zero);
    for (row, down) in taps.into_iter().zip(weights[1]) {
        for (tap, across) in row.into_iter().zip(weights[0]) {
            let (above, weight) = ((tap - height) * texels_per_reversed_depth, across * down);
            let near_weight = above.abs().simd_lt(CONTACT).select(weight, zero);
            share += clamp(above, 0.0, 1.0) * weight;
            near_share += above.simd_gt(0.0).select(near_weight, zero);
            // What is above counts double, since the ridge of a corner is higher than its taps.
            side += (above + above.max(0.0)) * near_weight;
        }
    }
    // Beside a wall, some taps are below the point whichever side it is on, which would let light under the wall.
    // The spline reproduces a plane exactly, so the weighted height tells the side.
    Some(clamp(share.max((near_share * 8.0).min(side * 2.5 + 1.3)), 0.0, 1.0))
}
