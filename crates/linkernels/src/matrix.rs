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
/// Bytes of images that one thread packs at a time.
const BLOCK: usize = 1 << 19;
/// A matrix smaller than this stays in cache.
const CACHED_BYTES: usize = 1 << 20;

/// A tile's pixels, and then two bytes that say which of the image's tiles it is.
pub(crate) type Tile = [u8; TILE + 2];

#[inline(always)]
pub(crate) fn place(tile: &Tile) -> usize {
    u16::from_le_bytes([tile[TILE], tile[TILE + 1]]).into()
}

/// Where each pixel of an image goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tiling {
    pub pixels: usize,
    pub tiles: usize,
    /// The image's width, or 4 if squares do not suit it: a tile is then 16 pixels in a row.
    width: usize,
}

impl Tiling {
    fn new(height: usize, width: usize) -> Self {
        let squares_fit = width.is_multiple_of(SIDE) && height >= SIDE;
        let (pixels, width) = (height * width, if squares_fit { width } else { SIDE });
        Self { pixels, tiles: pixels.div_ceil(SIDE * width) * (width / SIDE), width }
    }

    /// Each pixel's tile, and its position in that tile.
    pub fn places(self) -> impl Iterator<Item = (usize, usize)> {
        let across = self.width / SIDE;
        let rows = (0..).flat_map(move |row| (0..self.width).map(move |column| (row, column)));
        rows.take(self.pixels).map(move |(row, column)| {
            (row / SIDE * across + column / SIDE, row % SIDE * SIDE + column % SIDE)
        })
    }

    /// Writes the tiles of `image` that have ink to the start of `tiles`, and counts them.
    #[inline]
    fn pack(self, image: &[u8], tiles: &mut [Tile]) -> usize {
        let (across, mut place, mut count) = (self.width / SIDE, 0u16, 0);
        for strip in image.as_chunks::<SIDE>().0.chunks_exact(SIDE * across) {
            for column in 0..across {
                let square = [0, 1, 2, 3].map(|line| strip[line * across + column]);
                // Always write, and count only ink: a branch here would be unpredictable.
                tiles[count][..TILE].copy_from_slice(square.as_flattened());
                tiles[count][TILE..].copy_from_slice(&place.to_le_bytes());
                count += usize::from(square != [[0; SIDE]; SIDE]);
                place += 1;
            }
        }
        count
    }
}

/// A matrix of bytes with one image per row.
pub struct Matrix {
    /// The tiles. Each block of images has room for all of its own, and uses only the start of it.
    bytes: Vec<u8>,
    /// Each row's first tile, and the one after its last.
    spans: Vec<[u32; 2]>,
    /// How many cache lines of a row are worth fetching early.
    lines: usize,
    pub(crate) tiling: Tiling,
    pub(crate) instructions: Instructions,
}

impl Matrix {
    /// The most pixels that an image may have.
    pub const MAX_COLUMNS: usize = 1 << 16;

    /// Packs `images`: one after another, each row by row. Returns `None` if an image has no pixels
    /// or more than [`Self::MAX_COLUMNS`], if the last is incomplete, or if there are 2³² tiles.
    pub fn new(images: &[u8], height: usize, width: usize) -> Option<Self> {
        let pixels =
            height.checked_mul(width).filter(|pixels| (1..=Self::MAX_COLUMNS).contains(pixels))?;
        let (tiling, rows) = (Tiling::new(height, width), images.len() / pixels);
        let (tiles, block_rows) = (tiling.tiles, BLOCK / pixels);
        u32::try_from(rows * tiles).ok().filter(|_| rows * pixels == images.len())?;

        // Zeroed memory that is never written takes no room.
        let (mut bytes, mut spans) =
            (vec![0; rows * tiles * size_of::<Tile>()], vec![[0; 2]; rows]);
        let rooms = bytes.as_chunks_mut().0.par_chunks_mut(block_rows * tiles);
        let blocks =
            (images.par_chunks(block_rows * pixels), rooms, spans.par_chunks_mut(block_rows));
        let pack_block =
            |(block, (images, room, spans)): (usize, (&[u8], &mut [Tile], &mut [[u32; 2]]))| {
                let (mut padded, mut used) = (vec![0; tiles * TILE], 0);
                for (mut image, span) in images.chunks_exact(pixels).zip(spans) {
                    if pixels < padded.len() {
                        padded[..pixels].copy_from_slice(image);
                        image = &padded;
                    }
                    let count = tiling.pack(image, &mut room[used..]);
                    *span = [used, used + count].map(|at| (block * block_rows * tiles + at) as u32);
                    used += count;
                }
                used * size_of::<Tile>()
            };
        let size: usize = blocks.into_par_iter().enumerate().map(pack_block).sum();
        let lines = if size < CACHED_BYTES { 0 } else { (size / rows / 64 + 2).min(16) };
        Some(Self { bytes, spans, lines, tiling, instructions: Instructions::chosen() })
    }

    /// The same matrix, whose products use `instructions`.
    pub fn using(self, instructions: Instructions) -> Self {
        Self { instructions, ..self }
    }

    /// The number of images.
    pub fn rows(&self) -> usize {
        self.spans.len()
    }

    /// The number of pixels in an image.
    pub fn columns(&self) -> usize {
        self.tiling.pixels
    }

    #[inline(always)]
    pub(crate) fn packed(&self) -> Packed<'_> {
        Packed { tiles: self.bytes.as_chunks().0, spans: &self.spans, lines: self.lines }
    }
}

/// A view of a [`Matrix`] that a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    tiles: &'a [Tile],
    spans: &'a [[u32; 2]],
    lines: usize,
}

impl<'a> Packed<'a> {
    #[inline(always)]
    pub fn row(self, row: u32) -> &'a [Tile] {
        let [start, end] = self.spans[row as usize];
        &self.tiles[start as usize..end as usize]
    }

    /// Starts fetching the rows that follow the `index`th of `batch`.
    #[inline(always)]
    pub fn prefetch(self, batch: Batch, index: usize) {
        if batch.scattered
            && self.lines > 0
            && let Some(&[soon, .., later]) = batch.queue.get(index + 8..index + 17)
        {
            // Finding a row is itself a read from memory, so that is asked for earlier still.
            prefetch(self.spans.as_ptr().wrapping_add(later as usize).cast());
            let start = self
                .tiles
                .as_ptr()
                .wrapping_add(self.spans[soon as usize][0] as usize)
                .cast::<u8>();
            for line in 0..self.lines {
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
    scattered: bool,
}

impl<'a> Batch<'a> {
    /// All of `rows`.
    pub fn new(rows: &'a [u32]) -> Self {
        Self { queue: rows, len: rows.len(), scattered: true }
    }

    /// Rows that follow one another, which the processor fetches early by itself.
    pub fn in_order(rows: &'a [u32]) -> Self {
        Self { scattered: false, ..Self::new(rows) }
    }

    /// The row numbers.
    #[inline]
    pub fn rows(self) -> &'a [u32] {
        &self.queue[..self.len]
    }

    /// At most `len` rows, from the `start`th on.
    #[inline]
    pub fn part(self, start: usize, len: usize) -> Self {
        Self { queue: &self.queue[start..], len: len.min(self.len - start), ..self }
    }

    /// Consecutive batches of `size` rows; the last may be short.
    #[inline]
    pub fn split(self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(size).map(move |start| self.part(start, size))
    }
}
