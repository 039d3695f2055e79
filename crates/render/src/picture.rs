use glam::UVec2;

/// Snapped screen coordinates must fit in 22 bits.
pub const MAX_PICTURE_SIDE: u32 = 16_000;

/// Pixels as `0x00RRGGBB`, from the top row down.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Picture {
    size: UVec2,
    pixels: Vec<u32>,
}

impl Picture {
    /// In pixels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Row by row, from the top.
    pub fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    /// Counted from the top left.
    pub fn pixel(&self, x: u32, y: u32) -> u32 {
        self.pixels[(y * self.size.x + x) as usize]
    }

    /// The pixels at a new size, holding whatever was there before.
    pub(crate) fn resized(&mut self, size: UVec2) -> &mut [u32] {
        self.size = size;
        self.pixels.resize(size.element_product() as usize, 0);
        &mut self.pixels
    }

    /// Becomes a black picture of this size, with `small` in its middle at `zoom` pixels to each of its own.
    pub fn enlarge(&mut self, small: &Self, zoom: u32, size: UVec2) {
        let (margin, zoom) = ((size - small.size * zoom) / 2, zoom as usize);
        let (width, rows) = (size.x as usize, small.pixels.chunks(small.size.x as usize));
        let (above, mut rest) = self.resized(size).split_at_mut(margin.y as usize * width);
        above.fill(0);
        for row in rows {
            let band = rest.split_off_mut(..zoom * width).expect("the small picture fits");
            band[..width].fill(0);
            let runs = band[margin.x as usize..width].chunks_mut(zoom);
            runs.zip(row).for_each(|(run, &pixel)| run.fill(pixel));
            (1..zoom).for_each(|copy| band.copy_within(..width, copy * width));
        }
        rest.fill(0);
    }

    /// Becomes a picture of this size that is all `small`, which has a pixel for each `zoom` each way.
    pub fn stretch(&mut self, small: &Self, zoom: u32, size: UVec2) {
        use rayon::prelude::*;
        let (width, zoom) = (size.x as usize, zoom as usize);
        self.resized(size).par_chunks_mut(width * zoom).zip(small.pixels.par_chunks(small.size.x as usize)).for_each(
            |(band, row)| {
                band[..width].chunks_mut(zoom).zip(row).for_each(|(run, &pixel)| run.fill(pixel));
                (1..band.len() / width).for_each(|copy| band.copy_within(..width, copy * width));
            },
        );
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Picture {}x{}", self.size.x, self.size.y)
    }
}
