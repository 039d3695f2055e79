//! Shares the tiles of a picture among the threads.

use std::time::{Duration, Instant};

use fearless_simd::{Level, dispatch};
use glam::UVec2;
use parking_lot::Mutex;

use crate::{
    DebugView, Overlay, Picture, Rasterizer, RenderScene, RenderSettings, SimdLevel, View, Visible,
    edges::drawing::EdgePass,
    post_processing::{
        effects::{Pass, PostProcessor},
        overlay::{ScreenLine, TileBins, lines_by_tile},
    },
    tile::{
        Counts, Job, RayTables, Scratch, Sunlight, Tile,
        targets::{Targets, TileRows},
    },
};

/// What one picture cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameStats {
    /// Summed over the threads. Shading includes the shadow pages that it draws.
    pub visibility: Duration,
    /// Summed over the threads too.
    pub shading: Duration,
    /// Wall time during which the tiles were being drawn.
    pub tiles: Duration,
    /// Wall time after that, for anti-aliasing, ambient occlusion and bloom, and the overlay on top of them.
    pub effects: Duration,
    /// The work that was done.
    pub counts: Counts,
}

impl std::ops::AddAssign for FrameStats {
    fn add_assign(&mut self, other: Self) {
        self.visibility += other.visibility;
        self.shading += other.shading;
        self.tiles += other.tiles;
        self.effects += other.effects;
        self.counts += other.counts;
    }
}

/// Draws render scenes, on the threads of the current rayon pool.
#[derive(Default)]
pub struct Renderer {
    /// The instructions that it draws with.
    pub simd: SimdLevel,
    /// One for each thread.
    scratches: Vec<Scratch>,
    rays: RayTables,
    pub(crate) post: PostProcessor,
}

impl Renderer {
    /// A renderer that draws with these instructions.
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, ..Self::default() }
    }

    /// Gives the picture the view's size, and draws all of it.
    pub fn draw(
        &mut self,
        render_scene: &RenderScene,
        (view, visible): (&View, &Visible),
        (settings, overlay): (&RenderSettings, &Overlay),
        picture: &mut Picture,
    ) -> FrameStats {
        self.draw_pass(render_scene, (view, visible), (settings, overlay), Pass::ONLY, picture)
    }

    /// Draws one of the frames that a picture is the mean of.
    pub(crate) fn draw_pass(
        &mut self,
        render_scene: &RenderScene,
        (view, visible): (&View, &Visible),
        (settings, overlay): (&RenderSettings, &Overlay),
        pass: Pass,
        picture: &mut Picture,
    ) -> FrameStats {
        let punctual_lighting = crate::tile::PunctualLighting::new(render_scene, view, settings);
        let sunlight = Sunlight::new(render_scene, view, settings);
        let highlight = overlay.highlight.as_ref().map(|highlight| (highlight, highlight.area(render_scene, view)));
        let overlay_pass = OverlayPass {
            lines: lines_by_tile(&overlay.lines, view, settings.style),
            edges: EdgePass::new(render_scene, view, settings, overlay),
        };
        let has_faces = settings.style != DebugView::Edges;
        let effects = settings.effects;
        let needs_tags = effects.anti_aliasing || effects.ambient_occlusion;
        // The overlay goes on top of the effects, so with any of them it waits for a pass of its own.
        let has_effects = needs_tags || effects.bloom;
        let overlay_waits = has_effects && (overlay_pass.edges.is_some() || !overlay.lines.is_empty());
        let needs_depth = needs_tags || overlay_waits || (settings.has_occlusion && pass.count > 1);

        let size = view.size();
        let level = self.simd.level;
        let mut post = std::mem::take(&mut self.post);
        if needs_depth {
            post.surfaces.resize(size);
        }
        let threads = rayon::current_num_threads().min(view.tiles().element_product() as usize);
        let (scratches, rays) = self.prepare(view, settings, threads);
        let job = Job {
            sunlight: sunlight.as_ref(),
            punctual_lighting: punctual_lighting.as_ref(),
            highlight,
            rays,
            ..Job::plain(render_scene, (view, visible), settings)
        };

        let mut depths = needs_depth.then(|| Targets::new(post.surfaces.depth.rows_mut(), size));
        let mut tags = needs_tags.then(|| Targets::new(post.surfaces.tags.rows_mut(), size));
        let targets = Mutex::new(Targets::new(picture.resized(size), size).map(|colors| Outputs {
            colors,
            depth: depths.as_mut().and_then(Iterator::next),
            tags: tags.as_mut().and_then(Iterator::next),
        }));
        let total = Mutex::new(FrameStats::default());
        let bright = Mutex::new(Vec::new());
        let started = Instant::now();
        on_each_thread(scratches, |scratch| {
            let mut tile = Tile::new(job, scratch);
            let mut stats = FrameStats::default();
            let next = || targets.lock().next();
            while let Some(Outputs { colors: TileRows { origin, mut rows }, depth, tags }) = next() {
                let started = Instant::now();
                if has_faces {
                    dispatch!(level, s => tile.walk(s, origin));
                } else {
                    tile.start(origin);
                }
                let walked = Instant::now();
                dispatch!(level, s => tile.paint(s, &mut rows));
                if effects.bloom && !settings.is_physically_based() {
                    dispatch!(level, s => tile.bloom_glowing_faces(s, &rows));
                }
                if has_faces && settings.cut_height.is_some() {
                    dispatch!(level, s => tile.draw_caps(s, &mut rows));
                }
                if let Some(mut depth) = depth {
                    dispatch!(level, s => tile.save_depth(s, &mut depth.rows));
                }
                if let Some(mut tags) = tags {
                    dispatch!(level, s => tile.save_tags(s, &mut tags.rows));
                }
                if let Some(light) = tile.bright.finish(origin) {
                    bright.lock().push(light);
                }
                if !has_effects {
                    overlay_pass.draw(level, &mut tile, &mut rows);
                }
                stats.visibility += walked - started;
                stats.shading += walked.elapsed();
            }
            *total.lock() += FrameStats { counts: tile.counts, ..stats };
        });
        let mut stats = FrameStats { tiles: started.elapsed(), ..total.into_inner() };
        drop(targets);

        let bright = bright.into_inner();
        let started = Instant::now();
        if needs_tags || !bright.is_empty() {
            // On one of the pool's threads, no step has to wake the others anew.
            rayon::scope(|_| post.apply(level, (view, settings), pass, &bright, picture));
        }
        if overlay_waits {
            let targets = Mutex::new(Targets::new(picture.resized(size), size));
            on_each_thread(scratches, |scratch| {
                let mut tile = Tile::new(job, scratch);
                let next = || targets.lock().find(|target| overlay_pass.may_reach(target.origin));
                while let Some(TileRows { origin, mut rows }) = next() {
                    dispatch!(level, s => tile.restore_depth(s, origin, &post.surfaces.depth));
                    overlay_pass.draw(level, &mut tile, &mut rows);
                }
            });
        }
        stats.effects = started.elapsed();
        self.post = post;
        stats
    }

    /// Memory for this many threads, and the column renderer's tables if it is wanted.
    pub(crate) fn prepare(
        &mut self,
        view: &View,
        settings: &RenderSettings,
        threads: usize,
    ) -> (&mut [Scratch], Option<&RayTables>) {
        self.scratches.resize_with(self.scratches.len().max(threads), Scratch::default);
        let by_columns = settings.method == Rasterizer::Columns && !view.is_orthographic();
        if by_columns {
            self.rays.update(view);
        }
        (&mut self.scratches[..threads], by_columns.then_some(&self.rays))
    }
}

/// Where one tile's results go.
struct Outputs<'a> {
    colors: TileRows<'a, u32>,
    depth: Option<TileRows<'a, f32>>,
    tags: Option<TileRows<'a, u8>>,
}

/// What the tiles need to draw the overlay.
struct OverlayPass<'a> {
    lines: TileBins<ScreenLine>,
    edges: Option<EdgePass<'a>>,
}

impl OverlayPass<'_> {
    fn may_reach(&self, origin: UVec2) -> bool {
        self.lines.in_tile(origin).next().is_some() || self.edges.as_ref().is_some_and(|edges| edges.may_reach(origin))
    }

    fn draw(&self, level: Level, tile: &mut Tile, rows: &mut [&mut [u32]]) {
        for line in self.lines.in_tile(tile.origin) {
            tile.draw_line(line, rows);
        }
        if let Some(edges) = &self.edges {
            dispatch!(level, s => tile.draw_edges(s, edges, rows));
        }
    }
}

fn on_each_thread(scratches: &mut [Scratch], work: impl Fn(&mut Scratch) + Sync) {
    match scratches {
        [only] => work(only),
        all => rayon::in_place_scope(|scope| all.iter_mut().for_each(|scratch| scope.spawn(|_| work(scratch)))),
    }
}
