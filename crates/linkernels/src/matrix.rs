//! Images packed for the kernels.
//!
//! An image is cut into tiles of 4 × 4 pixels, and blank tiles are dropped: a digit keeps about 20
//! of its 49. One tile fills one AVX-512 vector. Pixels stay bytes until they reach a register, so
//! the data is a ninth of its size in float32, and far more of it stays in cache.

use std::mem::replace;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::level::{Instructions, prefetch};
use crate::memory::prefer_huge_pages;

/// Pixels in a tile.
pub(crate) const TILE: usize = 16;
const SIDE: usize = 4;
/// Bytes of images that one thread packs at a time.
const BLOCK: usize = 1 << 17;
/// A matrix smaller than this stays in cache.
const CACHED_BYTES: usize = 1 << 20;
/// The most that a dense copy may take, about a laptop's last level of cache.
const DENSE_BYTES: usize = 12 << 20;

/// Places that one `u64` keeps track of. A larger image has several such panels.
pub(crate) const PANEL: usize = 64;

pub(crate) type Tile = [u8; TILE];

/// The tiles with ink in one panel of one image.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    /// A bit for each place that has ink.
    pub places: u64,
    /// Where their tiles begin, one after another.
    pub start: usize,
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

    pub fn panels(self) -> usize {
        self.tiles.div_ceil(PANEL)
    }

    /// Packs several images into the start of `tiles`, and returns how many tiles that took.
    fn pack_all(self, images: &[u8], tiles: &mut [Tile], spans: &mut [Span]) -> usize {
        let (mut padded, mut end) = (vec![0; self.tiles * TILE], 0);
        for (mut image, spans) in
            images.chunks_exact(self.pixels).zip(spans.chunks_mut(self.panels()))
        {
            if self.pixels < padded.len() {
                padded[..self.pixels].copy_from_slice(image);
                image = &padded;
            }
            end = self.pack(image, tiles, end, spans);
        }
        end
    }

    /// Writes the tiles of `image` that have ink to `tiles`, from `end` on, and returns the new end.
    #[inline]
    fn pack(self, image: &[u8], tiles: &mut [Tile], mut end: usize, spans: &mut [Span]) -> usize {
        let (across, mut place, mut span) = (self.width / SIDE, 0, Span { places: 0, start: end });
        for strip in image.as_chunks::<SIDE>().0.chunks_exact(SIDE * across) {
            for column in 0..across {
                let square = [0, 1, 2, 3].map(|line| strip[line * across + column]);
                // Always write, and count only ink: a branch here would be unpredictable.
                tiles[end].copy_from_slice(square.as_flattened());
                let has_ink = square != [[0; SIDE]; SIDE];
                span.places |= u64::from(has_ink) << (place % PANEL);
                end += usize::from(has_ink);
                place += 1;
                if place % PANEL == 0 || place == self.tiles {
                    spans[(place - 1) / PANEL] = replace(&mut span, Span { places: 0, start: end });
                }
            }
        }
        end
    }
}

/// A matrix of bytes with one image per row.
pub struct Matrix {
    /// The tiles with ink. Blocks of images follow one another in any order.
    tiles: Vec<Tile>,
    /// For each row, one per panel.
    spans: Vec<Span>,
    /// How many cache lines of a row are worth fetching early.
    lines: usize,
    /// Every tile of every row, if [`Self::for_one_output`] found that worth keeping.
    pub(crate) dense: Vec<Tile>,
    /// Whether over two thirds of the tiles have ink.
    pub(crate) is_mostly_ink: bool,
    pub(crate) tiling: Tiling,
    pub(crate) instructions: Instructions,
}

impl Matrix {
    /// The most pixels that an image may have.
    pub const MAX_COLUMNS: usize = 1 << 16;

    /// Packs `images`: one after another, each row by row. Returns `None` if an image has no pixels
    /// or more than [`Self::MAX_COLUMNS`], if the last is incomplete, or if there are 2³² of them.
    pub fn new(images: &[u8], height: usize, width: usize) -> Option<Self> {
        let pixels =
            height.checked_mul(width).filter(|pixels| (1..=Self::MAX_COLUMNS).contains(pixels))?;
        let (tiling, rows) = (Tiling::new(height, width), images.len() / pixels);
        u32::try_from(rows).ok().filter(|_| rows * pixels == images.len())?;

        // Memory that is never written takes no room.
        let mut tiles = Vec::with_capacity(rows * tiling.tiles);
        prefer_huge_pages(&mut tiles);
        let (tiles, mut spans) = (Mutex::new(tiles), vec![Span::default(); rows * tiling.panels()]);
        let block_rows = (BLOCK / pixels).min(rows).max(1);
        let blocks = (
            images.par_chunks(block_rows * pixels),
            spans.par_chunks_mut(block_rows * tiling.panels()),
        );
        let room = || vec![[0; TILE]; block_rows * tiling.tiles];
        blocks.into_par_iter().for_each_init(room, |room, (images, spans)| {
            let end = tiling.pack_all(images, room, spans);
            let mut tiles = tiles.lock().expect("packing does not panic");
            spans.iter_mut().for_each(|span| span.start += tiles.len());
            tiles.extend_from_slice(&room[..end]);
        });
        let tiles = tiles.into_inner().ok()?;
        let size = tiles.len() * TILE;
        let lines = if size < CACHED_BYTES { 0 } else { size / spans.len() / 64 + 2 };
        Some(Self {
            tiles,
            spans,
            lines,
            dense: Vec::new(),
            is_mostly_ink: 3 * size > 2 * rows * tiling.tiles * TILE,
            tiling,
            instructions: Instructions::chosen(),
        })
    }

    /// The same matrix, made faster for products with a single output if it is small enough.
    pub fn for_one_output(self) -> Self {
        let tiles = self.tiling.tiles;
        if tiles > PANEL || self.rows() * tiles * TILE > DENSE_BYTES {
            return self;
        }
        let mut dense = vec![[0; TILE]; self.rows() * tiles];
        prefer_huge_pages(&mut dense);
        dense.par_chunks_mut(tiles).enumerate().with_min_len(1024).for_each(|(row, image)| {
            let (mut places, tiles) = self.panel(0).ink(row as u32);
            tiles.iter().for_each(|&tile| image[take_lowest(&mut places)] = tile);
        });
        Self { dense, ..self }
    }

    /// The same matrix, whose products use `instructions`.
    pub fn using(self, instructions: Instructions) -> Self {
        Self { instructions, ..self }
    }

    /// The number of images.
    pub fn rows(&self) -> usize {
        self.spans.len() / self.tiling.panels()
    }

    /// The number of pixels in an image.
    pub fn columns(&self) -> usize {
        self.tiling.pixels
    }

    #[inline(always)]
    pub(crate) fn panel(&self, index: usize) -> Panel<'_> {
        let spans = self.spans.get(index..).unwrap_or_default();
        Panel { tiles: &self.tiles, spans, stride: self.tiling.panels(), lines: self.lines }
    }
}

/// One panel of every row.
#[derive(Clone, Copy)]
pub(crate) struct Panel<'a> {
    pub tiles: &'a [Tile],
    spans: &'a [Span],
    stride: usize,
    lines: usize,
}

impl Span {
    /// The part of it from `place` on, where a place past the panel leaves nothing.
    #[inline(always)]
    pub fn from(self, place: usize) -> Self {
        let places = self.places & u64::MAX.unbounded_shl(place as u32);
        Self { places, start: self.start + (self.places ^ places).count_ones() as usize }
    }
}

impl<'a> Panel<'a> {
    #[inline(always)]
    pub fn span(self, row: u32) -> Span {
        self.spans[row as usize * self.stride]
    }

    /// The places that have ink in a row, and their tiles.
    #[inline(always)]
    pub fn ink(self, row: u32) -> (u64, &'a [Tile]) {
        let Span { places, start } = self.span(row);
        (places, &self.tiles[start..][..places.count_ones() as usize])
    }

    /// Starts fetching the rows that follow the `index`th of `batch`.
    #[inline(always)]
    pub fn prefetch(self, batch: Batch, index: usize) {
        if batch.scattered
            && self.lines > 0
            && let Some(&[soon, .., later]) = batch.queue.get(index + 8..index + 17)
        {
            // Finding a row is itself a read from memory, so that is asked for earlier still.
            prefetch(self.spans.as_ptr().wrapping_add(later as usize * self.stride).cast());
            let start = self.tiles.as_ptr().wrapping_add(self.span(soon).start).cast::<u8>();
            for line in 0..self.lines {
                prefetch(start.wrapping_add(64 * line));
            }
        }
    }
}

/// Some row numbers, with a view of those that come next so that they can be fetched early.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub(crate) queue: &'a [u32],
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

    /// The `index`th row of the next batch, if it is worth fetching early.
    #[inline]
    pub fn in_next(self, index: usize) -> Option<u32> {
        self.queue.get(self.len + index).copied().filter(|_| self.scattered)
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

/// Clears the lowest bit that is set, and returns its position.
#[inline(always)]
pub fn take_lowest(bits: &mut u64) -> usize {
    let position = bits.trailing_zeros() as usize;
    *bits &= bits.wrapping_sub(1);
    position
}
