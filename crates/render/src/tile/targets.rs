//! Hands out the tiles of an image to the threads.

use glam::UVec2;

use super::TILE;

/// A tile's part of each of its rows.
pub struct TileRows<'a, T> {
    /// The top left pixel.
    pub origin: UVec2,
    pub rows: Vec<&'a mut [T]>,
}

/// Images of one size give their tiles in the same order.
/// A band is cut up only when it is reached, so the other threads are busy by then.
pub struct Targets<'a, T> {
    width: usize,
    stride: usize,
    /// Each with its top row. The next is last.
    bands: Vec<(u32, &'a mut [T])>,
    tiles: Vec<TileRows<'a, T>>,
}

impl<'a, T> Targets<'a, T> {
    /// Where rows are longer than the image is wide, the last tile has the rest.
    pub fn new(values: &'a mut [T], size: UVec2) -> Self {
        let stride = values.len() / size.y as usize;
        let mut bands: Vec<_> = (0..).step_by(TILE as usize).zip(values.chunks_mut(stride * TILE as usize)).collect();
        // The middle goes first: the horizon is usually there, and a slow tile at the end would leave threads idle.
        bands.sort_by_key(|(top, _): &(u32, _)| std::cmp::Reverse((top + TILE / 2).abs_diff(size.y * 2 / 5)));
        Self { width: size.x as usize, stride, bands, tiles: Vec::new() }
    }
}

impl<'a, T> Iterator for Targets<'a, T> {
    type Item = TileRows<'a, T>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.tiles.is_empty() {
            let (top, band) = self.bands.pop()?;
            let mut rows: Vec<_> = band.chunks_mut(self.stride).collect();
            self.tiles.extend((0..self.width).step_by(TILE as usize).rev().map(|left| {
                let parts = rows.iter_mut().map(|row| row.split_off_mut(left..).unwrap_or_default());
                TileRows { origin: UVec2::new(left as u32, top), rows: parts.collect() }
            }));
        }
        self.tiles.pop()
    }
}
