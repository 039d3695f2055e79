//! Shares the tiles of a picture among the threads.

use std::time::{Duration, Instant};

use fearless_simd::dispatch;
use glam::UVec2;
use parking_lot::Mutex;

use crate::{
    DebugView, Overlay, Picture, Rasterizer, RenderScene, RenderSettings, SimdLevel, View, Visible,
    edges::drawing::EdgePass,
    post_processing::overlay::lines_by_tile,
    tile::{Counts, Job, RayTables, Scratch, Sunlight, TILE, Tile},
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
    /// The work that was done.
    pub counts: Counts,
}

impl std::ops::AddAssign for FrameStats {
    fn add_assign(&mut self, other: Self) {
        self.visibility += other.visibility;
        self.shading += other.shading;
        self.tiles += other.tiles;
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
}

/// A tile's top left pixel, and its part of each row.
type TileTarget<'a> = (UVec2, Vec<&'a mut [u32]>);

impl Renderer {
    /// A renderer that draws with these instructions.
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, scratches: Vec::new(), rays: RayTables::default() }
    }

    /// Gives the picture the view's size, and draws all of it.
    pub fn draw(
        &mut self,
        render_scene: &RenderScene,
        (view, visible): (&View, &Visible),
        (settings, overlay): (&RenderSettings, &Overlay),
        picture: &mut Picture,
    ) -> FrameStats {
        self.draw_with_depth(render_scene, (view, visible), (settings, overlay), picture, None)
    }

    /// The pixels of `depth` get the bits of their reversed depth.
    pub(crate) fn draw_with_depth(
        &mut self,
        render_scene: &RenderScene,
        (view, visible): (&View, &Visible),
        (settings, overlay): (&RenderSettings, &Overlay),
        picture: &mut Picture,
        depth: Option<&mut Picture>,
    ) -> FrameStats {
        let punctual_lighting = crate::tile::PunctualLighting::new(render_scene, view, settings);
        let sunlight = Sunlight::new(render_scene, view, settings);
        let highlight = overlay.highlight.as_ref().map(|highlight| (highlight, highlight.area(render_scene, view)));
        let lines = lines_by_tile(&overlay.lines, view, settings.style);
        let edges = EdgePass::new(render_scene, view, settings, overlay);
        let has_faces = settings.style != DebugView::Edges;

        let targets = (Targets::new(picture, view.size()), depth.map(|depth| Targets::new(depth, view.size())));
        let threads = rayon::current_num_threads().min(view.tiles().element_product() as usize);
        let (targets, total, level) = (Mutex::new(targets), Mutex::new(FrameStats::default()), self.simd.level);
        let (scratches, rays) = self.prepare(view, settings, threads);
        let job = Job {
            sunlight: sunlight.as_ref(),
            punctual_lighting: punctual_lighting.as_ref(),
            highlight,
            rays,
            ..Job::plain(render_scene, (view, visible), settings)
        };

        let work = |scratch: &mut Scratch| {
            let (mut tile, mut visibility, mut shading) = (Tile::new(job, scratch), Duration::ZERO, Duration::ZERO);
            let next = || {
                let mut targets = targets.lock();
                Some((targets.0.next()?, targets.1.as_mut().and_then(Targets::next)))
            };
            while let Some(((origin, mut rows), depth)) = next() {
                let started = Instant::now();
                if has_faces {
                    dispatch!(level, s => tile.walk(s, origin));
                } else {
                    tile.start(origin);
                }
                let walked = Instant::now();
                dispatch!(level, s => tile.paint(s, &mut rows));
                if has_faces && settings.cut_height.is_some() {
                    dispatch!(level, s => tile.draw_caps(s, &mut rows));
                }
                depth
                    .into_iter()
                    .flat_map(|(_, rows)| rows)
                    .zip(0..)
                    .for_each(|(row, y)| tile.copy_reversed_depth(y, row));
                lines.in_tile(origin).for_each(|line| tile.draw_line(line, &mut rows));
                if let Some(edges) = &edges {
                    dispatch!(level, s => tile.draw_edges(s, edges, &mut rows));
                }
                visibility += walked - started;
                shading += walked.elapsed();
            }
            *total.lock() += FrameStats { visibility, shading, tiles: Duration::ZERO, counts: tile.counts };
        };
        let started = Instant::now();
        match scratches {
            [only] => work(only),
            all => rayon::in_place_scope(|scope| all.iter_mut().for_each(|scratch| scope.spawn(|_| work(scratch)))),
        }
        FrameStats { tiles: started.elapsed(), ..total.into_inner() }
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

/// Hands out the tiles of a picture. A band is cut up only when it is reached, so the other threads are busy by then.
struct Targets<'a> {
    width: usize,
    /// Each with its top row. The next is last.
    bands: Vec<(u32, &'a mut [u32])>,
    tiles: Vec<TileTarget<'a>>,
}

impl<'a> Targets<'a> {
    fn new(picture: &'a mut Picture, size: UVec2) -> Self {
        let bands = picture.resized(size).chunks_mut((size.x * TILE) as usize);
        let mut bands: Vec<_> = (0..).step_by(TILE as usize).zip(bands).collect();
        // The middle goes first: the horizon is usually there, and a slow tile at the end would leave threads idle.
        bands.sort_by_key(|(top, _): &(u32, _)| std::cmp::Reverse((top + TILE / 2).abs_diff(size.y * 2 / 5)));
        Self { width: size.x as usize, bands, tiles: Vec::new() }
    }

    fn next(&mut self) -> Option<TileTarget<'a>> {
        if self.tiles.is_empty() {
            let (top, band) = self.bands.pop()?;
            let mut rows: Vec<_> = band.chunks_mut(self.width).collect();
            self.tiles.extend((0..self.width).step_by(TILE as usize).rev().map(|left| {
                let parts = rows.iter_mut().map(|row| row.split_off_mut(left..).unwrap_or_default());
                (UVec2::new(left as u32, top), parts.collect())
            }));
        }
        self.tiles.pop()
    }
}
