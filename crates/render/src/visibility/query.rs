//! Finds out why objects do or do not show, by drawing each alone and comparing that with the whole picture.

use fearless_simd::dispatch;
use glam::UVec2;
use rayon::prelude::*;

use crate::{
    DebugView, ObjectId, RenderScene, RenderSettings, Renderer, View, Visible,
    tile::{Job, Purpose, Scratch, TILE, Tile, VisibilityCounts},
};

/// Whether an object shows in a picture, and if not, why not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    /// It shows.
    Shown {
        /// How many it shows in.
        pixels: u64,
    },
    /// The fog hides all of it.
    LostInFog,
    /// With the object that hides the most of it.
    Behind(ObjectId),
    /// Its alpha cuts out all that is in view.
    CutOut,
    /// Only the backs of its faces are in view.
    FacingAway,
    /// It is above the cut-away.
    CutAway,
    /// No face of it holds the centre of a pixel.
    NoPixel,
}

impl Renderer {
    /// One for each of the objects.
    pub fn query_visibility(
        &self,
        render_scene: &RenderScene,
        view: &View,
        settings: &RenderSettings,
        objects: &[ObjectId],
    ) -> Vec<Coverage> {
        let (everything, settings) = (Visible::default(), RenderSettings { style: DebugView::Lit, ..settings.clone() });
        let (job, uncut) = (
            Job::plain(render_scene, (view, &everything), &settings),
            RenderSettings { cut_height: None, ..settings.clone() },
        );
        let mut found = vec![Coverage::NoPixel; objects.len()];
        // Each round drops one more rule, for the objects that still have no pixel.
        for (alone, excuse) in [
            (Job { purpose: Purpose::Unblended, ..job }, None),
            (Job { purpose: Purpose::WithoutAlpha, ..job }, Some(Coverage::CutOut)),
            (Job { purpose: Purpose::BothSides, ..job }, Some(Coverage::FacingAway)),
            (Job { purpose: Purpose::BothSides, settings: &uncut, ..job }, Some(Coverage::CutAway)),
        ] {
            let open: Vec<_> = (0..objects.len()).filter(|&index| found[index] == Coverage::NoPixel).collect();
            let all_counts =
                self.visibility_counts(job, alone, &open.iter().map(|&index| objects[index]).collect::<Vec<_>>());
            for (index, VisibilityCounts { shown, fogged, blockers }) in open.into_iter().zip(all_counts) {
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

    fn visibility_counts(&self, whole: Job, alone: Job, objects: &[ObjectId]) -> Vec<VisibilityCounts> {
        let (render_scene, tiles) = (whole.render_scene, whole.view.tiles());
        let mut in_tiles = vec![Vec::new(); tiles.element_product() as usize];
        for (index, &object) in objects.iter().enumerate() {
            let Some(bounds) = render_scene.bounds_of(object).and_then(|bounds| bounds.non_empty()) else { continue };
            whole.view.tiles_in(whole.view.area_of(&bounds)).for_each(|tile| in_tiles[tile].push(index));
        }

        let occupied = in_tiles.par_iter().enumerate().filter(|(_, here)| !here.is_empty());
        let by_tile = occupied.map_init(<[Scratch; 2]>::default, |[one, other], (tile, here)| {
            let origin = UVec2::new(tile as u32 % tiles.x, tile as u32 / tiles.x) * TILE;
            let (mut whole, mut alone) = (Tile::new(whole, one), Tile::new(alone, other));
            dispatch!(self.simd.level, s => whole.walk(s, origin));
            let visibility_counts = |&index: &usize| {
                let (object, rank) = (objects[index], render_scene.rank_of(objects[index]).unwrap_or_default());
                dispatch!(self.simd.level, s => alone.walk_alone(s, origin, object));
                (index, dispatch!(self.simd.level, s => alone.visibility_counts(s, rank, &whole)))
            };
            here.iter().map(visibility_counts).collect::<Vec<_>>()
        });
        let mut totals = vec![VisibilityCounts::default(); objects.len()];
        by_tile
            .collect::<Vec<_>>()
            .into_iter()
            .flatten()
            .for_each(|(index, visibility_counts)| totals[index].add(visibility_counts));
        totals
    }
}
