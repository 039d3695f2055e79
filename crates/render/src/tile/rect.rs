use glam::UVec2;

use super::{BLOCK, CELL, CELLS_ACROSS};
use crate::simd::lanes::*;

/// Pixels of a tile, with both ends included.
#[derive(Clone, Copy, Default)]
pub struct Rect {
    pub left: u8,
    pub top: u8,
    pub right: u8,
    pub bottom: u8,
}

impl Rect {
    /// Packs one rectangle for each lane. Those that are not empty must lie inside the tile.
    #[inline(always)]
    pub fn pack<S: Simd>([left, top]: [Ints<S>; 2], [right, bottom]: [Ints<S>; 2]) -> Lanes<i32> {
        (left | (top << 8) | (right << 16) | (bottom << 24)).into()
    }

    #[inline(always)]
    pub fn unpack(packed: i32) -> Self {
        let [left, top, right, bottom] = packed.to_le_bytes();
        Self { left, top, right, bottom }
    }

    #[inline(always)]
    pub fn is_large(self) -> bool {
        (u32::from(self.right - self.left) + 1) * (u32::from(self.bottom - self.top) + 1) > (CELL * CELL * 4) as u32
    }

    /// A bit for each cell that it touches.
    #[inline(always)]
    pub fn cells(self) -> u64 {
        let [left, top, right, bottom] =
            [self.left, self.top, self.right, self.bottom].map(|v| u32::from(v) / CELL as u32);
        let columns = ((2u64 << right) - (1 << left)) * 0x0101_0101_0101_0101;
        columns & (u64::MAX << (top * 8)) & (u64::MAX >> (56 - bottom * 8))
    }

    /// A bit for each block that it touches in one of its cells.
    #[inline(always)]
    pub fn blocks_in(self, cell: usize) -> u16 {
        let [x, y] = cell_origin(cell);
        let first = |edge: u8, origin: i32| (i32::from(edge) - origin).max(0) as u32 / BLOCK as u32;
        let last = |edge: u8, origin: i32| (i32::from(edge) - origin).min(CELL as i32 - 1) as u32 / BLOCK as u32;
        let columns = ((2u32 << last(self.right, x)) - (1 << first(self.left, x))) * 0x1111;
        (columns & ((16 << (last(self.bottom, y) * 4)) - (1 << (first(self.top, y) * 4)))) as u16
    }
}

/// The top left pixel of a cell.
#[inline(always)]
pub fn cell_origin(cell: usize) -> [i32; 2] {
    [(cell % CELLS_ACROSS * CELL) as i32, (cell / CELLS_ACROSS * CELL) as i32]
}

/// The top left pixel of each block of a cell.
#[inline(always)]
pub fn block_origins<S: Simd>(s: S, cell: usize) -> [Floats<S>; 2] {
    let (grid, origin) = (grid(s), cell_origin(cell));
    each!(axis in 2 => grid[axis] * BLOCK as f32 + origin[axis] as f32)
}

/// The x and y of each pixel of a block, when the tile starts at `tile`.
#[inline(always)]
pub fn pixel_positions<S: Simd>(s: S, tile: UVec2, cell: usize, block: usize) -> [Floats<S>; 2] {
    let (grid, origin, within) = (grid(s), cell_origin(cell), [block % 4, block / 4]);
    each!(axis in 2 => grid[axis] + (tile[axis] as i32 + origin[axis] + (within[axis] * BLOCK) as i32) as f32)
}

/// Undoes [`locate`].
#[inline]
pub fn pixel_at(cell: usize, block: usize, lane: usize) -> UVec2 {
    let [x, y] = cell_origin(cell).map(|place| place as usize);
    UVec2::new((x + block % 4 * BLOCK + lane % BLOCK) as u32, (y + block / 4 * BLOCK + lane / BLOCK) as u32)
}

/// The cell, block and lane of a pixel.
#[inline]
pub fn locate(pixel: UVec2) -> (usize, usize, usize) {
    let (x, y) = (pixel.x as usize, pixel.y as usize);
    (y / CELL * CELLS_ACROSS + x / CELL, y % CELL / BLOCK * 4 + x % CELL / BLOCK, y % BLOCK * BLOCK + x % BLOCK)
}
