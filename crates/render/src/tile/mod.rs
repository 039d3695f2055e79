//! Draws one tile of a picture from start to finish, in memory that stays in one core's cache.
//!
//! A tile is 8×8 cells, a cell is 4×4 blocks, and a block is 4×4 pixels: one vector. First [`walk`] visits the render scene
//! from near to far, skipping what is hidden, and records which face wins each pixel. Then [`shade`] colours each
//! pixel once.

pub mod rect;
pub mod targets;

use std::{collections::BinaryHeap, ops::AddAssign};

use glam::{DVec4, UVec2, Vec2, Vec4};

use crate::{
    DebugView, Highlight, RenderScene, RenderSettings, View, Visible,
    edges::{caps::Windings, ink::InkTile},
    post_processing::{bloom::BrightPass, surfaces::TileTags},
    scene::texel_store::TexelStore,
    shading::{
        face_attributes::Shading,
        pbr::{EyeRays, PbrScratch, tone::Tone},
        pixels::CellColors,
    },
    simd::lanes::*,
    visibility::{depth::DepthTile, face_setup::FaceSetup, faces::Slot, placement::Placement, traversal::Visit},
};
pub use crate::{
    shading::punctual_lighting::PunctualLighting,
    shadows::sunlight::Sunlight,
    visibility::{columns::RayTables, query_tile::VisibilityCounts},
};

pub const TILE: u32 = 128;
pub const CELL: usize = 16;
pub const BLOCK: usize = 4;
pub const CELLS_ACROSS: usize = TILE as usize / CELL;
pub const CELLS: usize = CELLS_ACROSS * CELLS_ACROSS;

/// The pixels of each block of a cell that something applies to.
pub type CellMask = [u16; LANES];

#[inline(always)]
pub fn blocks_with_pixels<S: Simd>(pixels: fearless_simd::u16x16<S>) -> u16 {
    pixels.simd_ne(0).to_bitmask() as u16
}

#[inline(always)]
pub fn blocks_of<S: Simd>(s: S, pixels: &CellMask) -> u16 {
    blocks_with_pixels(fearless_simd::u16x16::load_array_ref(s, pixels))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Picture,
    /// Both sides of every face count, and blended faces and sprites do not.
    Shadow,
    /// Blended faces are solid wherever they are not quite clear.
    Unblended,
    WithoutAlpha,
    /// Without alpha too.
    BothSides,
}

/// What all the tiles of one picture share.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub render_scene: &'a RenderScene,
    pub texels: &'a TexelStore,
    pub view: &'a View,
    pub visible: &'a Visible,
    pub settings: &'a RenderSettings,
    pub sunlight: Option<&'a Sunlight<'a>>,
    pub punctual_lighting: Option<&'a PunctualLighting<'a>>,
    /// With its [`Highlight::area`].
    pub highlight: Option<(&'a Highlight, [Vec2; 2])>,
    pub purpose: Purpose,
    /// With these, walls and floors go to the column renderer.
    pub rays: Option<&'a RayTables>,
}

impl<'a> Job<'a> {
    /// For finding which faces show where, without shadows or an overlay.
    pub fn plain(
        render_scene: &'a RenderScene,
        (view, visible): (&'a View, &'a Visible),
        settings: &'a RenderSettings,
    ) -> Self {
        let purpose = match settings.style {
            style if style.is_blank() => Purpose::WithoutAlpha,
            style if style.shows_materials() => Purpose::Unblended,
            DebugView::Normals | DebugView::MipLevel => Purpose::Unblended,
            _ => Purpose::Picture,
        };
        Self {
            render_scene,
            texels: render_scene.prepare_for_drawing(),
            view,
            visible,
            settings,
            sunlight: None,
            punctual_lighting: None,
            highlight: None,
            purpose,
            rays: None,
        }
    }
}

/// Work done, summed over tiles. What reaches into several tiles counts in each.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Counts {
    /// Nodes and packets that were skipped as hidden.
    pub boxes_hidden: u64,
    /// Packets whose corners were projected.
    pub packets_set_up: u64,
    /// Faces that were tested against the depth buffer.
    pub faces_rasterised: u64,
    /// Those among them that the column renderer drew.
    pub faces_drawn_by_lines: u64,
    /// A 4×4 block counts once for each face that shows in it.
    pub blocks_shaded: u64,
    /// Pages of the sun's shadow map.
    pub shadow_pages_drawn: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.boxes_hidden += other.boxes_hidden;
        self.packets_set_up += other.packets_set_up;
        self.faces_rasterised += other.faces_rasterised;
        self.faces_drawn_by_lines += other.faces_drawn_by_lines;
        self.blocks_shaded += other.blocks_shaded;
        self.shadow_pages_drawn += other.shadow_pages_drawn;
    }
}

/// A thread's memory, kept from frame to frame.
#[derive(Default)]
pub struct Scratch {
    pub depth: DepthTile,
    pub visits: Vec<Visit>,
    /// Reversed depth in the high half, and an index into `visits` in the low half.
    pub queue: BinaryHeap<u64>,
    pub slots: Vec<Slot>,
    /// Only the first `shadings_used` belong to this tile.
    pub shadings: Vec<Shading>,
    pub shadings_used: usize,
    pub waiting: Vec<FaceSetup>,
    /// With the reversed depth of each face's centre.
    pub blended: Vec<(f32, FaceSetup)>,
    pub colors: Box<CellColors>,
    /// For each block of a cell: where its alphas are, and their weights.
    pub alpha_test: Box<[[Lanes<u32>; LANES]; 2]>,
    pub line_textures: crate::visibility::columns::LineTextures,
    /// Of the face and cell that were last stepped.
    pub coordinates: Box<crate::shading::sample::Coordinates>,
    pub lookups: Box<[crate::shadows::sunlight::Lookup; LANES]>,
    /// For each block that a shadow map was found to darken: the share of the light that is blocked.
    pub shadow: Box<[Lanes<f32>; LANES]>,
    pub pbr: Box<PbrScratch>,
    pub lit: Box<crate::shading::punctual_lighting::LitBlocks>,
    pub ink: InkTile,
    pub windings: Windings,
    pub tags: TileTags,
    /// For the shadow pages that are drawn in the middle of shading.
    pub nested: Option<Box<Scratch>>,
}

/// One thread's work on a picture, a tile at a time.
pub struct Tile<'a> {
    pub job: Job<'a>,
    pub scratch: &'a mut Scratch,
    /// The top left pixel.
    pub origin: UVec2,
    pub size: UVec2,
    /// The first is for quads, which are in world space already.
    pub placements: Vec<Placement<'a>>,
    pub pages: crate::shadows::sunlight::RecentPages,
    /// What is under the cut-away has a positive dot product with this, as (x, y, reversed depth, 1) in the picture.
    pub cut: Option<Vec4>,
    /// If any of it may be in this tile.
    pub highlight: Option<&'a Highlight>,
    /// The pixels that show it, in the even and the odd cell that are being shaded.
    pub marked: [CellMask; 2],
    /// If any light may reach this tile.
    pub punctual_lighting: Option<&'a PunctualLighting<'a>>,
    /// Whether any texture may go without the division.
    pub may_step: bool,
    /// Whether faces go through the physically based kernel.
    pub uses_pbr: bool,
    pub eye_rays: EyeRays,
    pub tone: Tone,
    pub is_probed: bool,
    pub bright: BrightPass,
    pub counts: Counts,
}

impl<'a> Tile<'a> {
    pub fn new(job: Job<'a>, scratch: &'a mut Scratch) -> Self {
        let (origin, size, pages) = (UVec2::ZERO, UVec2::ZERO, Default::default());
        let below = |height: f64| DVec4::new(0.0, -1.0, 0.0, height - job.view.frame().eye.y);
        let cut = job.settings.cut_height.map(|height| (job.view.from_screen.transpose() * below(height)).as_vec4());
        Self {
            job,
            scratch,
            origin,
            size,
            placements: Vec::new(),
            pages,
            cut,
            highlight: None,
            marked: Default::default(),
            punctual_lighting: None,
            may_step: job.rays.is_some() || job.settings.style == DebugView::Affine,
            uses_pbr: job.purpose != Purpose::Shadow
                && (job.settings.is_physically_based() || job.settings.style.shows_materials()),
            eye_rays: EyeRays::new(job.view),
            tone: Tone::new(job.settings),
            is_probed: false,
            bright: BrightPass::new(job.view, job.settings),
            counts: Counts::default(),
        }
    }

    pub fn start(&mut self, origin: UVec2) {
        self.origin = origin;
        self.size = (self.job.view.size() - origin).min(UVec2::splat(TILE));
        let reaches =
            |[low, high]: [Vec2; 2]| low.cmple((origin + TILE).as_vec2()).all() && high.cmpge(origin.as_vec2()).all();
        self.highlight = self.job.highlight.and_then(|(highlight, area)| reaches(area).then_some(highlight));
        self.punctual_lighting =
            self.job.punctual_lighting.filter(|punctual_lights| punctual_lights.areas().any(reaches));
        self.placements.clear();
        self.placements.push(Placement::of_quads(self.job.view, origin));
        let scratch = &mut *self.scratch;
        scratch.depth.clear(self.size);
        scratch.visits.clear();
        scratch.queue.clear();
        scratch.slots.clear();
        scratch.shadings_used = 0;
        scratch.waiting.clear();
        scratch.blended.clear();
        scratch.tags.clear();
        scratch.line_textures.clear();
    }

    /// The bits of the reversed depth of each pixel in a row of the tile.
    pub fn copy_reversed_depth(&self, y: u32, row: &mut [u32]) {
        for (x, out) in (0..).step_by(BLOCK).zip(row.chunks_mut(BLOCK)) {
            let (cell, block, lane) = rect::locate(UVec2::new(x, y));
            match self.scratch.depth.is_ready(cell) {
                true => out
                    .iter_mut()
                    .zip(&self.scratch.depth.reversed_depth[cell][block][lane..])
                    .for_each(|(out, reversed_depth)| *out = reversed_depth.to_bits()),
                false => out.fill(0),
            }
        }
    }

    /// The reversed depth of a pixel of the tile, or 0 where nothing solid was drawn.
    #[inline]
    pub fn reversed_depth(&self, pixel: UVec2) -> f32 {
        self.scratch.depth.at(pixel)
    }
}
