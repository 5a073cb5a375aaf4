//! The two products for one output, on images that keep their blank tiles.
//!
//! With one output, finding a tile costs more than multiplying it. While the images fit in cache it is
//! faster to keep them whole, and let several rows share the finding, and each load and store of a weight.

use fearless_simd::prelude::*;

use crate::lanes::{LANES, Lanes};
use crate::level::prefetch;
use crate::matrix::{Batch, Matrix, PANEL, TILE, Tile, take_lowest};
use crate::weights::{Cell, Element};

/// Rows that go together. A short last group repeats its last row.
pub const ROWS: usize = 4;
/// So many rows can be added straight to the weights, which rounds them only once for each group.
pub const DIRECT: usize = 8 * ROWS;

#[inline(always)]
fn images<'a>(all: &'a [Tile], tiles: usize, rows: &[u32]) -> [&'a [Tile]; ROWS] {
    let mut images = [all; ROWS];
    for i in 0..ROWS {
        images[i] = &all[rows[i.min(rows.len() - 1)] as usize * tiles..][..tiles];
    }
    images
}

/// The places where any of `rows` has ink, or all of them if so few are blank that looking is slower.
#[inline(always)]
fn inked(x: &Matrix, rows: &[u32]) -> u64 {
    if x.is_mostly_ink {
        return u64::MAX >> (PANEL - x.tiling.tiles);
    }
    rows.iter().fold(0, |places, &row| places | x.panel(0).span(row).places)
}

#[inline(always)]
pub fn score_rows<S: Simd, T: Element>(
    simd: S,
    x: &Matrix,
    batch: Batch,
    cells: &[Cell<T>],
    bias: f64,
    scores: &mut [Lanes],
) {
    let width = T::Vector::<S>::LEN;
    for (first, rows) in (0..).step_by(ROWS).zip(batch.rows().chunks(ROWS)) {
        let images = images(&x.dense, cells.len(), rows);
        let coming = batch.queue.get(first + 2 * ROWS..first + 3 * ROWS).unwrap_or(rows);
        let coming = self::images(&x.dense, cells.len(), coming);
        let mut sums = [T::Vector::<S>::splat(simd, T::default()); ROWS];
        let (mut places, mut fetched) = (inked(x, rows), 0);
        while places != 0 {
            // Four tiles make a cache line, so the four coming rows can take turns.
            if fetched < cells.len() {
                prefetch(coming[fetched % ROWS].as_ptr().wrapping_add(fetched).cast());
                prefetch(coming[(fetched + 1) % ROWS].as_ptr().wrapping_add(fetched).cast());
                fetched += 2;
            }
            let place = take_lowest(&mut places);
            let cell = &cells[place];
            for part in 0..TILE / width {
                let w = T::Vector::<S>::from_slice(simd, &cell.0[part * width..][..width]);
                for i in 0..ROWS {
                    sums[i] = T::widen(simd, &images[i][place][part * width..]).mul_add(w, sums[i]);
                }
            }
        }
        let scores = &mut scores[first / LANES].0[first % LANES..][..ROWS];
        for i in 0..ROWS {
            scores[i] = bias + sums[i].reduce_sum().into();
        }
    }
}

#[inline(always)]
pub fn add_rows<S: Simd, T: Element>(
    simd: S,
    x: &Matrix,
    batch: Batch,
    coefficients: &[Lanes],
    factor: f64,
    cells: &mut [Cell<T>],
) {
    let width = T::Vector::<S>::LEN;
    for (first, rows) in (0..).step_by(ROWS).zip(batch.rows().chunks(ROWS)) {
        let images = images(&x.dense, cells.len(), rows);
        let coefficients = &coefficients[first / LANES].0[first % LANES..][..ROWS];
        let multiples: [T; ROWS] = std::array::from_fn(|i| {
            T::nearest(if i < rows.len() { factor * coefficients[i] } else { 0.0 })
        });
        let mut places = inked(x, rows);
        while places != 0 {
            let place = take_lowest(&mut places);
            let cell = &mut cells[place];
            for part in 0..TILE / width {
                let mut sum = T::widen(simd, &images[0][place][part * width..]) * multiples[0];
                for i in 1..ROWS {
                    sum = T::widen(simd, &images[i][place][part * width..])
                        .mul_add(multiples[i], sum);
                }
                let w = &mut cell.0[part * width..][..width];
                (T::Vector::<S>::from_slice(simd, w) + sum).store_slice(w);
            }
        }
    }
}
