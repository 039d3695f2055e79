//! An allocator whose addresses have the same low 32 bits in every run.

use std::collections::{BTreeMap, BTreeSet};

use super::pages::{GRANULE, Pages};

const ALIGNMENT: usize = 16;
const CHUNK_BYTES: usize = 4 << 20;

/// A larger block has pages of its own, which go back to the system when it is freed.
const MAX_POOLED_BYTES: usize = CHUNK_BYTES / 2;

/// Sorts for a best fit. The high bits of an address vary between runs, so they come last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FreeBlock {
    size: usize,
    low_bits: u32,
    address: usize,
}

impl FreeBlock {
    fn new(address: usize, size: usize) -> Self {
        Self { size, low_bits: address as u32, address }
    }
}

#[derive(Default)]
pub struct Arena {
    /// By their first address.
    chunks: BTreeMap<usize, Pages>,
    next_low_bits: u32,
    free_by_size: BTreeSet<FreeBlock>,
    /// The size of each free block.
    free_by_address: BTreeMap<usize, usize>,
}

impl Arena {
    pub fn contains(&self, address: usize) -> bool {
        self.chunks.range(..=address).next_back().is_some_and(|(start, pages)| address < start + pages.size())
    }

    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let size = size.next_multiple_of(ALIGNMENT);
        if size > MAX_POOLED_BYTES {
            return self.add_chunk(size.next_multiple_of(GRANULE));
        }
        let block = match self.free_by_size.range(FreeBlock::new(0, size)..).next() {
            Some(block) => FreeBlock::new(block.address, block.size),
            None => FreeBlock::new(self.add_chunk(CHUNK_BYTES)?, CHUNK_BYTES),
        };
        self.mark_used(block.address, block.size);
        if block.size > size {
            self.mark_free(block.address + size, block.size - size);
        }
        Some(block.address)
    }

    /// `size` is what the block was allocated with.
    pub fn free(&mut self, mut address: usize, size: usize) {
        let mut size = size.next_multiple_of(ALIGNMENT);
        if size > MAX_POOLED_BYTES {
            self.chunks.remove(&address);
            return;
        }
        if let Some(&next_size) = self.free_by_address.get(&(address + size)) {
            self.mark_used(address + size, next_size);
            size += next_size;
        }
        if let Some((&previous, &previous_size)) = self.free_by_address.range(..address).next_back()
            && previous + previous_size == address
        {
            self.mark_used(previous, previous_size);
            address = previous;
            size += previous_size;
        }
        self.mark_free(address, size);
    }

    fn add_chunk(&mut self, size: usize) -> Option<usize> {
        let pages = Pages::with_low_bits(self.next_low_bits, size)?;
        // The gap keeps free blocks of different chunks from being joined.
        self.next_low_bits = self.next_low_bits.wrapping_add((size + GRANULE) as u32);
        let address = pages.address();
        self.chunks.insert(address, pages);
        Some(address)
    }

    fn mark_free(&mut self, address: usize, size: usize) {
        self.free_by_address.insert(address, size);
        self.free_by_size.insert(FreeBlock::new(address, size));
    }

    fn mark_used(&mut self, address: usize, size: usize) {
        self.free_by_address.remove(&address);
        self.free_by_size.remove(&FreeBlock::new(address, size));
    }
}
