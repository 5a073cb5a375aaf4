//! Images packed for the kernels.
//!
//! An image is cut into tiles of 4 × 4 pixels, and blank tiles are dropped: a digit keeps about 20
//! of its 49. One tile fills one AVX-512 vector. Pixels stay bytes until they reach a register, so
//! the data is a ninth of its size in float32, and far more of it stays in cache.

use rayon::prelude::*;

use crate::level::{Instructions, prefetch};

/// Pixels in a tile.
pub(crate) const TILE: usize = 16;
const SIDE: usize = 4;
/// Rows that are packed, and stored, together.
const BLOCK: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tile {
    pub pixels: [u8; TILE],
    /// Which of the image's tiles this is.
    pub place: u16,
}

/// Where each pixel of an image goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tiling {
    pub pixels: usize,
    /// The image's width, or 4 if squares do not suit it: a tile is then 16 pixels in a row.
    width: usize,
}

impl Tiling {
    fn new(height: usize, width: usize) -> Self {
        let squares_fit = width.is_multiple_of(SIDE) && height >= SIDE;
        Self { pixels: height * width, width: if squares_fit { width } else { SIDE } }
    }

    pub fn tiles(self) -> usize {
        self.pixels.div_ceil(SIDE * self.width) * (self.width / SIDE)
    }

    /// Each pixel's tile, and its position in that tile.
    pub fn places(self) -> impl Iterator<Item = (usize, usize)> {
        let across = self.width / SIDE;
        let rows = (0..).flat_map(move |row| (0..self.width).map(move |column| (row, column)));
        rows.take(self.pixels).map(move |(row, column)| {
            (row / SIDE * across + column / SIDE, row % SIDE * SIDE + column % SIDE)
        })
    }
}

struct Block {
    tiles: Vec<Tile>,
    /// Row i owns `tiles[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
}

impl Block {
    fn pack(images: &[u8], tiling: Tiling) -> Self {
        let mut tiles = Vec::with_capacity(images.len() / tiling.pixels * tiling.tiles());
        let mut starts = vec![0];
        let mut padded = vec![0; tiling.tiles() * TILE];
        let mut kept = vec![Tile::default(); tiling.tiles()];
        for mut image in images.chunks_exact(tiling.pixels) {
            if image.len() < padded.len() {
                padded[..image.len()].copy_from_slice(image);
                image = &padded;
            }
            let (mut place, mut count) = (0, 0);
            let across = tiling.width / SIDE;
            for strip in image.as_chunks::<SIDE>().0.chunks_exact(SIDE * across) {
                for column in 0..across {
                    let square = [0, 1, 2, 3].map(|line| strip[line * across + column]);
                    let mut pixels = [0; TILE];
                    pixels.copy_from_slice(square.as_flattened());
                    // Always write, and count only ink: a branch here would be unpredictable.
                    kept[count] = Tile { pixels, place };
                    count += usize::from(pixels != [0; TILE]);
                    place += 1;
                }
            }
            tiles.extend_from_slice(&kept[..count]);
            starts.push(tiles.len() as u32);
        }
        tiles.shrink_to_fit();
        Self { tiles, starts }
    }
}

/// A matrix of bytes with one image per row.
pub struct Matrix {
    blocks: Vec<Block>,
    rows: usize,
    pub(crate) tiling: Tiling,
    pub(crate) instructions: Instructions,
}

impl Matrix {
    /// The most pixels that an image may have.
    pub const MAX_COLUMNS: usize = 1 << 18;

    /// Packs `images`: one after another, each row by row.
    ///
    /// # Panics
    /// If an image has no pixels or more than [`Self::MAX_COLUMNS`], or the last is incomplete.
    pub fn new(images: &[u8], height: usize, width: usize) -> Self {
        let tiling = Tiling::new(height, width);
        assert!((1..=Self::MAX_COLUMNS).contains(&tiling.pixels));
        assert!(images.len().is_multiple_of(tiling.pixels));
        let blocks = images.par_chunks(BLOCK * tiling.pixels);
        Self {
            blocks: blocks.map(|images| Block::pack(images, tiling)).collect(),
            rows: images.len() / tiling.pixels,
            tiling,
            instructions: Instructions::chosen(),
        }
    }

    /// The same matrix, whose products use `instructions`.
    pub fn using(self, instructions: Instructions) -> Self {
        Self { instructions, ..self }
    }

    /// The number of images.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of pixels in an image.
    pub fn columns(&self) -> usize {
        self.tiling.pixels
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: u32) -> &[Tile] {
        let (block, row) = (&self.blocks[row as usize / BLOCK], row as usize % BLOCK);
        &block.tiles[block.starts[row] as usize..block.starts[row + 1] as usize]
    }

    /// Starts fetching the rows that follow the `index`th of `batch`.
    #[inline(always)]
    pub(crate) fn prefetch(&self, batch: Batch, index: usize) {
        // Finding a row is itself a read from memory, so that is asked for earlier still.
        if let Some(&row) = batch.queue.get(index + 16) {
            let starts = &self.blocks[row as usize / BLOCK].starts;
            prefetch(starts.as_ptr().wrapping_add(row as usize % BLOCK).cast());
        }
        if let Some(&row) = batch.queue.get(index + 8) {
            let start = self.row(row).as_ptr().cast::<u8>();
            // The same count for every row keeps this loop predictable.
            for line in 0..=(self.tiling.tiles() / 6).min(16) {
                prefetch(start.wrapping_add(64 * line));
            }
        }
    }
}

/// Some row numbers, with a view of those that come next so that they can be fetched early.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    queue: &'a [u32],
    len: usize,
}

impl<'a> Batch<'a> {
    /// All of `rows`.
    pub fn new(rows: &'a [u32]) -> Self {
        Self { queue: rows, len: rows.len() }
    }

    /// The row numbers.
    #[inline]
    pub fn rows(self) -> &'a [u32] {
        &self.queue[..self.len]
    }

    /// At most `len` rows, from the `start`th on.
    #[inline]
    pub fn part(self, start: usize, len: usize) -> Self {
        Self { queue: &self.queue[start..], len: len.min(self.len - start) }
    }

    /// Consecutive batches of `size` rows; the last may be short.
    #[inline]
    pub fn split(self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(size).map(move |start| self.part(start, size))
    }
}
