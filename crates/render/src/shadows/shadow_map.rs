//! A directional light's view of the render scene, as pages at many resolutions that are drawn when a pixel first needs them.
//!
//! Pages are fixed in the light's space, so they outlive a frame. Moving an object forgets those that it touches.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec2, DVec3, I64Vec2, UVec2};
use parking_lot::Mutex;
use softbox_geometry::{Aabb, CameraFrame, Lens};

use crate::{View, tile::TILE};

/// Texels round a page that repeat its neighbours, so that a filter never leaves it.
pub const APRON: u32 = 2;
pub const PAGE_INSIDE: u32 = TILE - 2 * APRON;

/// 320 MB, which a scene's maps share. Past it, those that were used longest ago are dropped, and drawn again if they are wanted.
const MAX_PAGES: usize = 5120;

/// How the light's space is laid over the render scene: x across, y down, and z as height toward the sun.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    frame: CameraFrame,
    /// A page's reversed depth runs from 0 at height `bottom` to 1 at `bottom + span`.
    pub bottom: f64,
    pub span: f64,
    cut_height: Option<f64>,
}

impl Layout {
    /// The heights snap to powers of two, so that they seldom change when something moves.
    pub fn new(direction: DVec3, cut_height: Option<f64>, bounds: &Aabb) -> Self {
        let frame = CameraFrame::looking_along(DVec3::ZERO, direction);
        let mut layout = Self { frame, bottom: 0.0, span: 1.0, cut_height };
        layout.span = libm::exp2(libm::ceil(libm::log2(bounds.radius().max(1e-9) * 4.0)));
        let step = layout.span / 8.0;
        layout.bottom = (((layout.to_light() * bounds.centre()).z / step).round() - 4.0) * step;
        layout
    }

    pub fn to_light(self) -> DMat3 {
        DMat3::from_cols(self.frame.u, -self.frame.v, self.frame.n).transpose()
    }

    pub fn view_of(&self, key: PageKey) -> View {
        let centre = (key.place.as_dvec2() + 0.5) * f64::from(PAGE_INSIDE) * key.texel();
        let eye = self.to_light().transpose() * centre.extend(self.bottom + self.span);
        let lens = Lens::Orthographic { height: f64::from(TILE) * key.texel(), near: 0.0, far: self.span };
        View::through(CameraFrame { eye, ..self.frame }, lens, UVec2::splat(TILE))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PageKey {
    /// A texel is 2 to this power across.
    pub level: i32,
    pub place: I64Vec2,
}

impl PageKey {
    pub fn texel(self) -> f64 {
        libm::ldexp(1.0, self.level)
    }

    /// Its corners in the light's space, with the apron.
    fn extent(self) -> [DVec2; 2] {
        let low = self.place.as_dvec2() * f64::from(PAGE_INSIDE) - f64::from(APRON);
        [low * self.texel(), (low + f64::from(TILE)) * self.texel()]
    }
}

#[derive(Default)]
pub struct Page {
    /// The bits of each texel's reversed depth, row by row.
    pub texels: OnceLock<Box<[u32]>>,
    last_used: AtomicU64,
}

#[derive(Default)]
struct Pages {
    layout: Option<Layout>,
    by_key: HashMap<PageKey, Arc<Page>>,
    /// Counts the uses of pages.
    clock: u64,
    /// Its share of [`MAX_PAGES`].
    capacity: usize,
}

#[derive(Default)]
pub struct ShadowMap(Mutex<Pages>);

/// The two share the pages that are drawn so far, until each forgets its own.
impl Clone for ShadowMap {
    fn clone(&self) -> Self {
        let pages = self.0.lock();
        let mut by_key = pages.by_key.clone();
        by_key.retain(|_, page| page.texels.get().is_some());
        Self(Mutex::new(Pages { by_key, ..*pages }))
    }
}

impl ShadowMap {
    /// Starts a frame, in a scene that has this many maps.
    pub fn begin(&self, layout: Layout, map_count: usize) {
        let mut pages = self.0.lock();
        pages.capacity = (MAX_PAGES / map_count).max(8);
        if pages.layout.replace(layout) != Some(layout) {
            pages.by_key.clear();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().by_key.is_empty()
    }

    /// The page may not be drawn yet.
    pub fn page(&self, layout: &Layout, key: PageKey) -> Arc<Page> {
        let mut pages = self.0.lock();
        if pages.layout.as_ref() != Some(layout) {
            return Arc::default(); // another thread is drawing this scene under a different sun
        }
        if pages.by_key.len() >= pages.capacity {
            let mut ages: Vec<_> = pages.by_key.values().map(|page| page.last_used.load(Relaxed)).collect();
            let dropped = ages.len() - pages.capacity * 7 / 8;
            let oldest_kept = *ages.select_nth_unstable(dropped).1;
            pages.by_key.retain(|_, page| page.last_used.load(Relaxed) >= oldest_kept);
        }
        pages.clock += 1;
        let now = pages.clock;
        let page = pages.by_key.entry(key).or_default();
        page.last_used.store(now, Relaxed);
        page.clone()
    }

    /// Forgets the pages that these boxes touch, or all of them.
    pub fn forget(&self, boxes: Option<&[Aabb]>) {
        let mut pages = self.0.lock();
        let (Some(boxes), Some(layout)) = (boxes, pages.layout) else { return pages.by_key.clear() };
        let to_light = DAffine3::from_mat3(layout.to_light());
        let boxes: Vec<_> = boxes.iter().map(|bounds| bounds.transformed(&to_light)).collect();
        pages.by_key.retain(|key, _| {
            let [low, high] = key.extent();
            !boxes
                .iter()
                .any(|bounds| bounds.min.truncate().cmple(high).all() && bounds.max.truncate().cmpge(low).all())
        });
    }
}
