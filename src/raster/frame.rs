//! Shares the tiles of a picture among the threads.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use fearless_simd::dispatch;
use foldhash::HashMap;
use glam::{DVec3, UVec2};

use super::{
    Look, ObjectId, Overlay, SimdLevel, Stage, View, Visible,
    overlay::draw_outline,
    tile::{Counts, Job, Purpose, Scratch, Sunlight, TILE, Tile},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct FrameStats {
    /// Summed over the threads. Shading includes the shadow pages that it draws.
    pub visibility: Duration,
    pub shading: Duration,
    /// Wall time during which the tiles were being drawn.
    pub tiles: Duration,
    pub counts: Counts,
}

/// What a pixel shows.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub object: ObjectId,
    /// For a model, the index of the part.
    pub part: Option<u32>,
    pub point: DVec3,
    /// A unit vector, on the side that is seen.
    pub normal: DVec3,
}

/// Draws stages, on the threads of the current rayon pool.
#[derive(Default)]
pub struct Renderer {
    pub simd: SimdLevel,
    /// One for each thread.
    scratches: Vec<Scratch>,
}

/// A tile's top left pixel, and its part of each row.
type TileTarget<'a> = (UVec2, Vec<&'a mut [u32]>);

impl Renderer {
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, scratches: Vec::new() }
    }

    /// Fills `rows` with `0x00RRGGBB` pixels. They must have the view's size, and may be part of a larger picture.
    pub fn draw<'a>(
        &mut self,
        stage: &Stage,
        (view, visible): (&View, &Visible),
        (look, overlay): (&Look, &Overlay),
        rows: impl Iterator<Item = &'a mut [u32]>,
    ) -> FrameStats {
        let sunlight = Sunlight::new(stage, view, look);
        let (outlined, marked) = (overlay.outlined.as_ref(), Mutex::new(HashMap::default()));
        let lines: Vec<_> = overlay.lines.iter().filter_map(|line| line.project(view)).collect();
        let job = Job { stage, view, visible, look, sunlight: sunlight.as_ref(), outlined, purpose: Purpose::Picture };
        let targets = split_into_tiles(view.size(), rows);
        let threads = rayon::current_num_threads().min(targets.len());
        self.scratches.resize_with(self.scratches.len().max(threads), Scratch::default);

        let (targets, total, level) = (Mutex::new(targets), Mutex::new(FrameStats::default()), self.simd.level);
        let work = |scratch: &mut Scratch| {
            let (mut tile, mut visibility, mut shading) = (Tile::new(job, scratch), Duration::ZERO, Duration::ZERO);
            let next = || targets.lock().ok()?.pop();
            while let Some((origin, mut rows)) = next() {
                let started = Instant::now();
                dispatch!(level, s => tile.walk(s, origin));
                let walked = Instant::now();
                dispatch!(level, s => tile.shade(s, &mut rows));
                lines.iter().for_each(|line| tile.draw_line(line, &mut rows));
                if let Some(bits) = tile.take_marked()
                    && let Ok(mut marked) = marked.lock()
                {
                    marked.insert(origin, (bits, rows));
                }
                visibility += walked - started;
                shading += walked.elapsed();
            }
            if let Ok(mut total) = total.lock() {
                total.visibility += visibility;
                total.shading += shading;
                total.counts += tile.counts;
            }
        };
        let started = Instant::now();
        match &mut self.scratches[..threads] {
            [only] => work(only),
            all => rayon::scope(|scope| all.iter_mut().for_each(|scratch| scope.spawn(|_| work(scratch)))),
        }
        let tiles = started.elapsed();
        if let (Some(outlined), Ok(marked)) = (outlined, marked.into_inner()) {
            draw_outline(marked, view.size(), outlined.color);
        }
        FrameStats { tiles, ..total.into_inner().unwrap_or_default() }
    }

    /// What the nearest face at a pixel belongs to, by the same code that draws it.
    pub fn pick(
        &mut self,
        stage: &Stage,
        (view, visible): (&View, &Visible),
        look: &Look,
        pixel: UVec2,
    ) -> Option<Hit> {
        if pixel.cmpge(view.size()).any() {
            return None;
        }
        self.scratches.resize_with(self.scratches.len().max(1), Scratch::default);
        let job = Job { stage, view, visible, look, sunlight: None, outlined: None, purpose: Purpose::Picture };
        let mut tile = Tile::new(job, &mut self.scratches[0]);
        dispatch!(self.simd.level, s => {
            tile.walk(s, pixel / TILE * TILE);
            tile.hit_at(s, pixel % TILE)
        })
    }
}

/// The tiles to draw first come last. Those are the middle rows: the horizon is usually there, and a slow tile
/// at the end would leave the other threads idle.
fn split_into_tiles<'a>(size: UVec2, rows: impl Iterator<Item = &'a mut [u32]>) -> Vec<TileTarget<'a>> {
    let (side, across) = (TILE as usize, size.x.div_ceil(TILE) as usize);
    let mut tiles: Vec<TileTarget> = (0..size.y.div_ceil(TILE))
        .flat_map(|y| (0..across as u32).map(move |x| (UVec2::new(x, y) * TILE, Vec::with_capacity(side))))
        .collect();
    let mut count = 0;
    for (y, row) in rows.enumerate() {
        assert!(row.len() == size.x as usize && y < size.y as usize, "the rows do not have the view's size");
        tiles[y / side * across..].iter_mut().zip(row.chunks_mut(side)).for_each(|(tile, part)| tile.1.push(part));
        count += 1;
    }
    assert_eq!(count, size.y, "the rows do not have the view's size");
    tiles.sort_by_key(|(origin, _)| std::cmp::Reverse((origin.y + TILE / 2).abs_diff(size.y * 2 / 5)));
    tiles
}
