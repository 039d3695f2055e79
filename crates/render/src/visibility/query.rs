//! Finds out why objects do or do not show, by drawing each alone and comparing that with the whole picture.

use fearless_simd::dispatch;
use glam::UVec2;
use rayon::prelude::*;

use crate::{
    Look, ObjectId, Renderer, Stage, Style, View, Visible,
    tile::{Job, Purpose, Scratch, TILE, Tally, Tile},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    Shown {
        pixels: u64,
    },
    LostInFog,
    /// With the object that hides the most of it.
    Behind(ObjectId),
    CutOut,
    FacingAway,
    CutAway,
    /// No face of it holds the centre of a pixel.
    NoPixel,
}

impl Renderer {
    /// One for each of the objects.
    pub fn census(&self, stage: &Stage, view: &View, look: &Look, objects: &[ObjectId]) -> Vec<Coverage> {
        let (everything, look) = (Visible::default(), Look { style: Style::Lit, ..look.clone() });
        let (job, uncut) = (Job::plain(stage, (view, &everything), &look), Look { cut_height: None, ..look.clone() });
        let mut found = vec![Coverage::NoPixel; objects.len()];
        // Each round drops one more rule, for the objects that still have no pixel.
        for (alone, excuse) in [
            (Job { purpose: Purpose::Unblended, ..job }, None),
            (Job { purpose: Purpose::WithoutAlpha, ..job }, Some(Coverage::CutOut)),
            (Job { purpose: Purpose::BothSides, ..job }, Some(Coverage::FacingAway)),
            (Job { purpose: Purpose::BothSides, look: &uncut, ..job }, Some(Coverage::CutAway)),
        ] {
            let open: Vec<_> = (0..objects.len()).filter(|&index| found[index] == Coverage::NoPixel).collect();
            let tallies = self.tally(job, alone, &open.iter().map(|&index| objects[index]).collect::<Vec<_>>());
            for (index, Tally { shown, fogged, blockers }) in open.into_iter().zip(tallies) {
                let coverage = match blockers.into_iter().max_by_key(|&(object, pixels)| (pixels, object)) {
                    _ if shown > 0 => Coverage::Shown { pixels: shown },
                    _ if fogged > 0 => Coverage::LostInFog,
                    Some((blocker, _)) => Coverage::Behind(blocker),
                    None => continue,
                };
                found[index] = excuse.unwrap_or(coverage);
            }
        }
        found
    }

    fn tally(&self, whole: Job, alone: Job, objects: &[ObjectId]) -> Vec<Tally> {
        let (stage, tiles) = (whole.stage, whole.view.tiles());
        let mut in_tiles = vec![Vec::new(); tiles.element_product() as usize];
        for (index, &object) in objects.iter().enumerate() {
            let Some(bounds) = stage.bounds_of(object).and_then(|bounds| bounds.non_empty()) else { continue };
            whole.view.tiles_in(whole.view.area_of(&bounds)).for_each(|tile| in_tiles[tile].push(index));
        }

        let occupied = in_tiles.par_iter().enumerate().filter(|(_, here)| !here.is_empty());
        let by_tile = occupied.map_init(<[Scratch; 2]>::default, |[one, other], (tile, here)| {
            let origin = UVec2::new(tile as u32 % tiles.x, tile as u32 / tiles.x) * TILE;
            let (mut whole, mut alone) = (Tile::new(whole, one), Tile::new(alone, other));
            dispatch!(self.simd.level, s => whole.walk(s, origin));
            let tally = |&index: &usize| {
                let (object, rank) = (objects[index], stage.rank_of(objects[index]).unwrap_or_default());
                dispatch!(self.simd.level, s => alone.walk_alone(s, origin, object));
                (index, dispatch!(self.simd.level, s => alone.tally(s, rank, &whole)))
            };
            here.iter().map(tally).collect::<Vec<_>>()
        });
        let mut totals = vec![Tally::default(); objects.len()];
        by_tile.collect::<Vec<_>>().into_iter().flatten().for_each(|(index, tally)| totals[index].add(tally));
        totals
    }
}
