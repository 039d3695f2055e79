//! Looks pixels up in the shadow map.

use std::sync::Arc;

use glam::{DMat4, I64Vec2, UVec2, Vec2, Vec4};

use super::{BLOCK, Job, Purpose, TILE, Tile, rect::pixel_places};
use crate::raster::{
    Look, Stage, View, Visible,
    color::pack,
    lanes::*,
    primitives::fetch_four,
    shadow_map::{APRON, Layout, PAGE_INSIDE, Page, PageKey, ShadowMap},
};

const LEVELS: usize = 32;

/// A texel spans between half this many pixels and this many.
const PIXELS_PER_TEXEL: f64 = 2.0;

/// Texels are no finer than 2 to this power in metres, which is what makes near shadows soft.
/// A scene too small for that has this many levels below its own size.
const SOFTEST_LEVEL: i32 = -5;
const LEVELS_BELOW_SCENE: std::ops::RangeInclusive<i32> = 12..=20;

/// A lift is stored in bytes that span this many texels either way.
const LIFT_RANGE: f32 = 4.0;

/// Within this many texels of height, a caster is taken to touch what it shades.
const CONTACT: f32 = 8.0;

#[derive(Clone, Copy)]
struct Level {
    per_texel: f32,
    /// The page that the eye is over, and where in it.
    eye_page: I64Vec2,
    eye_place: Vec2,
}

/// What one picture needs to find its pixels in the shadow map.
pub struct Sunlight<'a> {
    map: &'a ShadowMap,
    layout: Layout,
    /// The rows of the matrix from (x, y, nearness, 1) to the light's space, relative to the eye.
    from_screen: [Vec4; 4],
    to_light: [Vec4; 3],
    texel_per_w: f32,
    /// The eye's nearness in a page, and how that grows with height.
    eye_nearness: f32,
    per_span: f32,
    finest: i32,
    levels: [Level; LEVELS],
}

impl<'a> Sunlight<'a> {
    pub fn new(stage: &'a Stage, view: &View, look: &Look) -> Option<Self> {
        let bounds = stage.bounds().non_empty().filter(|_| look.sun.shadows)?;
        let layout = Layout::new(look, &bounds);
        stage.shadows.begin(layout);
        let (eye, scene_level) = (layout.to_light() * view.frame().eye, libm::ilogb(layout.span));
        let finest =
            SOFTEST_LEVEL.clamp(scene_level - LEVELS_BELOW_SCENE.end(), scene_level - LEVELS_BELOW_SCENE.start());
        let from_screen = DMat4::from_mat3(layout.to_light()) * view.from_screen;
        Some(Self {
            map: &stage.shadows,
            layout,
            from_screen: [0, 1, 2, 3].map(|row| from_screen.row(row).as_vec4()),
            to_light: [0, 1, 2].map(|row| layout.to_light().row(row).as_vec3().extend(0.0)),
            texel_per_w: (view.pixel_size_per_w() * PIXELS_PER_TEXEL) as f32,
            eye_nearness: ((eye.z - layout.bottom) / layout.span) as f32,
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
    pub fn lift<S: Simd>(&self, normal: [Floats<S>; 3]) -> Words<S> {
        let normal = each!(axis in 3 => row_times_direction(self.to_light[axis], normal));
        let scale = ((normal[0].abs() + normal[1].abs()) * 1.5 + 0.55) * (0.5 / LIFT_RANGE);
        let [x, y, z] = each!(axis in 3 => limit(normal[axis] * scale + 0.5, 0.0, 1.0));
        pack([z, y, x, x])
    }
}

/// The pages that a thread used last, which spares it the map's lock.
#[derive(Default)]
pub struct RecentPages([Option<(PageKey, Arc<Page>)>; 32]);

impl Tile<'_> {
    /// How much of the sun is blocked at the `wanted` pixels of a block, from 0 to 1.
    #[inline(always)]
    pub(super) fn shadow<S: Simd>(
        &mut self,
        s: S,
        sun: &Sunlight,
        (cell, block): (usize, usize),
        mut wanted: u16,
        nearness: Floats<S>,
        lift: Words<S>,
    ) -> Floats<S> {
        let [x, y] = pixel_places(s, self.origin, cell, block);
        let w = (nearness * sun.from_screen[3].z + sun.from_screen[3].w).recip();
        let point = each!(axis in 3 => row_times_point(sun.from_screen[axis], [x, y, nearness]) * w);
        let lift = each!(axis in 3 => {
            let byte: Floats<S> = ((lift >> (8 * axis as u32)) & 0xff).cast_signed().to_float();
            byte * (2.0 * LIFT_RANGE / 255.0) - LIFT_RANGE
        });
        let exponent = (w * sun.texel_per_w).bitcast::<Ints<S>>() >> 23;
        let levels = (exponent - (127 + sun.finest)).max(0).min(LEVELS as i32 - 1);

        // Nearly always the lanes share a page, and this goes round once.
        let mut shadow = Floats::splat(s, 0.0);
        while wanted != 0 {
            let lane = wanted.trailing_zeros() as usize % LANES;
            let index = Lanes::from(levels)[lane];
            let level = &sun.levels[index as usize % LEVELS];
            let mut here = mask(s, wanted) & levels.simd_eq(index);
            let mut page = [0; 2];
            let place = each!(axis in 2 => {
                let place = limit(point[axis] * level.per_texel + lift[axis] + level.eye_place[axis], -4e6, 4e6);
                let pages = (place * (1.0 / PAGE_INSIDE as f32)).floor();
                let chosen = Lanes::from(pages)[lane];
                here &= pages.simd_eq(chosen);
                page[axis] = level.eye_page[axis].wrapping_add(chosen as i64);
                limit(place - chosen * PAGE_INSIDE as f32, 0.0, PAGE_INSIDE as f32 - 1e-3)
            });
            wanted &= !bits(here);

            let texels_per_nearness = level.per_texel / sun.per_span;
            let height = point[2] * sun.per_span + sun.eye_nearness + lift[2] * texels_per_nearness.recip();
            let texels = self.page_texels(s, sun, PageKey { level: sun.finest + index, place: page.into() });
            shadow = here.select(filter(s, texels, place, height, texels_per_nearness, here), shadow);
        }
        shadow
    }

    #[inline(always)]
    fn page_texels<S: Simd>(&mut self, s: S, sun: &Sunlight, key: PageKey) -> &[u32] {
        let index = ((key.place.x & 3) | (key.place.y & 3) << 2 | i64::from(key.level & 1) << 4) as usize;
        if self.pages.0[index].as_ref().is_none_or(|(known, _)| *known != key) {
            self.pages.0[index] = Some((key, self.drawn_page(s, sun, key)));
        }
        self.pages.0[index].as_ref().and_then(|(_, page)| page.texels.get()).expect("the page was just drawn")
    }

    #[cold]
    #[inline(never)]
    fn drawn_page<S: Simd>(&mut self, s: S, sun: &Sunlight, key: PageKey) -> Arc<Page> {
        let page = sun.map.page(&sun.layout, key);
        page.texels.get_or_init(|| {
            self.counts.shadow_pages_drawn += 1;
            let (view, visible) = (sun.layout.view_of(key), Visible::default());
            let job = Job { view: &view, visible: &visible, sunlight: None, purpose: Purpose::Shadow, ..self.job };
            let mut tile = Tile::new(job, self.scratch.nested.get_or_insert_default());
            tile.walk(s, UVec2::ZERO);
            let mut texels = vec![0; (TILE * TILE) as usize];
            for (run, out) in texels.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
                let first = (run * BLOCK) as u32;
                let (cell, block, lane) = super::rect::locate(UVec2::new(first % TILE, first / TILE));
                out.copy_from_slice(bytemuck::cast_slice(&tile.scratch.depth.nearness[cell][block][lane..][..BLOCK]));
            }
            texels.into()
        });
        page
    }
}

/// The share of the 3×3 texels round `place` that are above `height`, weighted by a quadratic B-spline.
#[inline(always)]
fn filter<S: Simd>(
    s: S,
    texels: &[u32],
    place: [Floats<S>; 2],
    height: Floats<S>,
    texels_per_nearness: f32,
    wanted: Mask<S>,
) -> Floats<S> {
    let whole: [Ints<S>; 2] = each!(axis in 2 => place[axis].to_int());
    let start = Lanes::from((whole[1] * TILE as i32 + whole[0] + ((APRON - 1) * (TILE + 1)) as i32).cast_unsigned());
    let taps: [[Floats<S>; 3]; 3] = each!(row in 3 => {
        let four = fetch_four(s, &texels[row * TILE as usize..], &start);
        each!(column in 3 => four[column].bitcast())
    });
    let (zero, one) = (Floats::splat(s, 0.0), Floats::splat(s, 1.0));
    let [a, b, c] = each!(row in 3 => taps[row][0].max(taps[row][1]).max(taps[row][2]));
    let any_above = a.max(b).max(c).simd_gt(height);
    if !(wanted & any_above).any_true() {
        return zero;
    }
    let [a, b, c] = each!(row in 3 => taps[row][0].min(taps[row][1]).min(taps[row][2]));
    let all_above = a.min(b).min(c).simd_gt(height);
    if (!wanted | all_above).all_true() {
        return one;
    }

    let weights = each!(axis in 2 => {
        let after = place[axis] - whole[axis].to_float::<Floats<S>>();
        let (first, last) = ((one - after) * (one - after) * 0.5, after * after * 0.5);
        [first, one - first - last, last]
    });
    let (mut share, mut contact) = (zero, zero);
    for (row, down) in taps.into_iter().zip(weights[1]) {
        for (tap, across) in row.into_iter().zip(weights[0]) {
            let (above, weight) = (((tap - height) * texels_per_nearness).max(-CONTACT), across * down);
            share += above.simd_gt(0.0).select(weight, zero);
            contact += above.simd_lt(CONTACT).select(above * weight, zero);
        }
    }
    // Beside a wall, some taps are below the point whichever side it is on, which would let light under the wall.
    // The spline reproduces a plane exactly, so the weighted height tells the side.
    any_above.select(limit(share.max(contact * 2.0 + 1.0), 0.0, 1.0), zero)
}
