//! What the effects need to know of each pixel once its tile is gone: its depth, and which surface it shows.

use fearless_simd::{mask8x64, u8x64, u16x16};
use glam::{IVec2, UVec2, Vec3};
use softbox_geometry::cross;

use super::{bloom, plane::Plane};
use crate::{
    color::decode_quickly,
    simd::lanes::*,
    tile::{
        BLOCK, CELL, CELLS, CELLS_ACROSS, CellMask, TILE, Tile, blocks_with_pixels,
        rect::{cell_origin, pixel_at},
    },
    visibility::faces::{FaceId, Faces},
};

/// A tag with this bit is of a lit face. The other bits are a hash, which differs between most surfaces.
pub const TAKES_OCCLUSION: u8 = 0x80;
const BACKGROUND: u8 = 0;
const BLENDED: u8 = 1;

#[derive(Default)]
pub struct Surfaces {
    /// Reversed, and 0 where nothing solid was drawn.
    pub depth: Plane<f32>,
    pub tags: Plane<u8>,
}

impl Surfaces {
    pub fn resize(&mut self, size: UVec2) {
        // Tiles are written whole, and are read up to a few pixels beyond.
        let margin = UVec2::new(size.x.next_multiple_of(TILE) - size.x + LANES as u32, 2);
        self.depth.resize(size, margin);
        self.tags.resize(size, margin);
    }
}

/// A thread's memory for tags.
#[derive(Default)]
pub struct TileTags {
    /// Of the faces of each slot that shows.
    of_slots: Vec<Option<[u8; LANES]>>,
    /// The cells, and the pixels of their blocks, that blended faces hide more than half of.
    behind_blended: Vec<(usize, CellMask)>,
}

impl TileTags {
    pub fn clear(&mut self) {
        self.behind_blended.clear();
    }

    /// Cells must come in order.
    #[inline(always)]
    pub fn hide_behind_blended(&mut self, cell: usize, block: usize, pixels: u16) {
        match self.behind_blended.last_mut() {
            Some((last, hidden)) if *last == cell => hidden[block] |= pixels,
            _ => self.behind_blended.push_mut((cell, CellMask::default())).1[block] = pixels,
        }
    }
}

/// A byte for each pixel of a cell. A vector has a row of blocks.
type CellTags<S> = [u8x64<S>; 4];

#[inline(always)]
fn write_tag<S: Simd>(s: S, tags: &mut CellTags<S>, pixels: CellMask, tag: u8) {
    let rows: [u64; 4] = bytemuck::cast(pixels);
    *tags = each!(row in 4 => mask8x64::from_bitmask(s, rows[row]).select(u8x64::splat(s, tag), tags[row]));
}

impl Tile<'_> {
    /// Fills `rows`, which are the tile's part of [`Surfaces::depth`].
    #[simd]
    pub fn save_depth<S: Simd>(&self, s: S, rows: &mut [&mut [f32]]) {
        let zero = Floats::splat(s, 0.0);
        for (y, row) in rows.iter_mut().enumerate() {
            for (column, out) in row[..TILE as usize].as_chunks_mut::<CELL>().0.iter_mut().enumerate() {
                let cell = y / CELL * CELLS_ACROSS + column;
                let mut line = zero;
                if self.scratch.depth.is_ready(cell) {
                    let blocks = &self.scratch.depth.reversed_depth[cell][y % CELL / BLOCK * 4..][..4];
                    let [a, b, c, d] =
                        each!(i in 4 => fearless_simd::f32x4::from_slice(s, &blocks[i][y % BLOCK * BLOCK..][..BLOCK]));
                    line = a.combine(b).combine(c.combine(d));
                }
                // Outside the picture it is infinite.
                line.simd_lt(f32::INFINITY).select(line, zero).store_array(out);
            }
        }
    }

    /// Starts the tile at `origin` with the depth that was saved.
    #[simd]
    pub fn restore_depth<S: Simd>(&mut self, s: S, origin: UVec2, saved: &Plane<f32>) {
        self.start(origin);
        let depth = &mut self.scratch.depth;
        for cell in 0..CELLS {
            let corner = IVec2::from(cell_origin(cell));
            if corner.cmpge(self.size.as_ivec2()).any() {
                continue;
            }
            depth.make_ready(s, cell);
            let blocks = &mut depth.reversed_depth[cell];
            for y in 0..CELL.min((self.size.y as i32 - corner.y) as usize) {
                let line = &saved.at(origin.as_ivec2() + corner + IVec2::new(0, y as i32))[..CELL];
                for (block, saved) in blocks[y / BLOCK * 4..][..4].iter_mut().zip(line.chunks_exact(BLOCK)) {
                    let row = &mut block[y % BLOCK * BLOCK..][..BLOCK];
                    fearless_simd::f32x4::from_slice(s, row)
                        .max(fearless_simd::f32x4::from_slice(s, saved))
                        .store_slice(row);
                }
            }
            let farthest = least_of_each(s, blocks);
            depth.set_farthest(s, cell, farthest);
        }
    }

    /// Fills `rows`, which are the tile's part of [`Surfaces::tags`].
    #[simd]
    pub fn save_tags<S: Simd>(&mut self, s: S, rows: &mut [&mut [u8]]) {
        self.scratch.tags.of_slots.clear();
        self.scratch.tags.of_slots.resize(self.scratch.slots.len(), None);
        let mut next_blended = 0;
        for cell in 0..CELLS {
            let [x, y] = cell_origin(cell).map(|place| place as usize);
            let Some(rows) = rows.get_mut(y..) else { break };
            let mut tags = [u8x64::splat(s, BACKGROUND); 4];
            let mut cursor = self.scratch.depth.newest_patch[cell];
            let mut open = u16x16::splat(s, u16::MAX);
            while let Some(patch) = self.scratch.depth.next_patch(&mut cursor) {
                let face = patch.face;
                let pixels = u16x16::load_array_ref(s, &patch.pixels) & open;
                if blocks_with_pixels(pixels) != 0 {
                    open ^= pixels;
                    write_tag(s, &mut tags, pixels.to_array(), self.tag_of(s, face));
                }
            }
            if let Some(&(in_cell, pixels)) = self.scratch.tags.behind_blended.get(next_blended)
                && in_cell == cell
            {
                write_tag(s, &mut tags, pixels, BLENDED);
                next_blended += 1;
            }
            for (rows, blocks) in rows.chunks_mut(BLOCK).zip(tags) {
                // A word is one row of one block.
                let words: Words<S> = blocks.bitcast();
                let halfway = words.unzip_low(words).split().0.combine(words.unzip_high(words).split().0);
                let by_row = halfway.unzip_low(halfway).split().0.combine(halfway.unzip_high(halfway).split().0);
                let bytes = by_row.bitcast::<u8x64<S>>().to_array();
                for (row, line) in rows.iter_mut().zip(bytes.as_chunks::<CELL>().0) {
                    row[x..][..CELL].copy_from_slice(line);
                }
            }
        }
    }

    #[inline(always)]
    fn tag_of<S: Simd>(&mut self, s: S, face: FaceId) -> u8 {
        if self.scratch.tags.of_slots[face.slot()].is_none() {
            self.scratch.tags.of_slots[face.slot()] = Some(self.tags_of_slot(s, face.slot()));
        }
        self.scratch.tags.of_slots[face.slot()].as_ref().map_or(BACKGROUND, |tags| tags[face.lane()])
    }

    /// Faces of one object with one material, which face roughly the same way, are one surface.
    /// Nothing here depends on the camera, or on the order in which things were loaded.
    #[simd]
    fn tags_of_slot<S: Simd>(&self, s: S, slot: usize) -> [u8; LANES] {
        let slot = self.scratch.slots[slot];
        let faces = self.faces(slot.placement, slot.index);
        let placement = &self.placements[slot.placement as usize];
        let paints = faces.paints();
        let [_, across, down] = faces.vectors(s);

        let mut hash = Words::splat(s, 0);
        if let Some(placed) = placement.mesh {
            let place = self.job.render_scene.models.matrix(placed.slot as usize).translation.as_vec3();
            hash = mixed(paints.texture.load(s), Words::splat(s, place.dot(Vec3::new(1.0, 3.7, 13.1)).to_bits()));
            hash = mixed(hash, Words::splat(s, placed.part));
        }
        if let Faces::Quads(..) = faces {
            let area = softbox_geometry::dot(across, across) * 3.7 + softbox_geometry::dot(down, down);
            hash = round_to_int(clamp(area * 16.0, 0.0, 1e6)).cast_unsigned();
            for channel in &paints.color[..3] {
                hash = mixed(hash, channel.load(s).bitcast());
            }
        }
        let normal = cross(down, across);
        let normal = each!(axis in 3 => row_times_direction(placement.normal_to_world[axis], normal));
        let side = mask(s, slot.counter_clockwise).select(Floats::splat(s, 1.7), Floats::splat(s, -1.7));
        let scale = side / normal[0].abs().max(normal[1].abs()).max(normal[2].abs());
        let [x, y, z] = each!(axis in 3 => round_to_int(clamp(normal[axis] * scale, -2.0, 2.0) + 2.0).cast_unsigned());
        // The direction is added last, so that two sides of one object never share a tag.
        let surface = ((mixed(hash, hash >> 15) >> 25) + x * 25 + y * 5 + z) & 0x7f;

        let mut has_own_light = mask(s, paints.unlit);
        if let Some(emissive) = &paints.emissive {
            has_own_light |= (emissive[0].load(s) + emissive[1].load(s) + emissive[2].load(s)).simd_gt(0.0);
        }
        let tags = has_own_light.select(surface.max(u32::from(BLENDED) + 1), surface | u32::from(TAKES_OCCLUSION));
        tags.to_array().map(|tag| tag as u8)
    }

    /// Simple shading clips light before it reaches a pixel, so its bloom comes from the faces that glow.
    #[simd]
    pub fn bloom_glowing_faces<S: Simd>(&mut self, s: S, rows: &[&mut [u32]]) {
        for cell in 0..CELLS {
            let mut cursor = self.scratch.depth.newest_patch[cell];
            let mut open = u16x16::splat(s, u16::MAX);
            while let Some(patch) = self.scratch.depth.next_patch(&mut cursor) {
                let face = patch.face;
                let pixels = u16x16::load_array_ref(s, &patch.pixels) & open;
                open ^= pixels;
                let slot = self.scratch.slots[face.slot()];
                let Some(emissive) = &self.faces(slot.placement, slot.index).paints().emissive else { continue };
                let emissive = Vec3::from(each!(channel in 3 => emissive[channel][face.lane()]));
                if emissive.max_element() <= bloom::THRESHOLD {
                    continue;
                }
                for block in ones(blocks_with_pixels(pixels)) {
                    let corner = pixel_at(cell, block, 0);
                    let mut colors = Lanes::<u32>::default();
                    for (line, row) in colors.chunks_mut(BLOCK).zip(rows.iter().skip(corner.y as usize)) {
                        line.iter_mut().zip(row.iter().skip(corner.x as usize)).for_each(|(out, &color)| *out = color);
                    }
                    let light = each!(channel in 3 => {
                        let level = ((colors.load(s) >> (16 - 8 * channel as u32)) & 0xff).cast_signed();
                        decode_quickly(level.to_float::<Floats<S>>() * (1.0 / 255.0)) * emissive[channel]
                    });
                    let reversed_depth = self.scratch.depth.reversed_depth[cell][block].load(s);
                    let bright = self.bright.bright_among(pixels[block], light);
                    self.bright.add(s, (cell, block), bright, light, reversed_depth);
                }
            }
        }
    }
}

#[inline(always)]
fn mixed<S: Simd>(hash: Words<S>, value: Words<S>) -> Words<S> {
    (((hash << 5) | (hash >> 27)) ^ value) * 0x9e37_79b9
}
