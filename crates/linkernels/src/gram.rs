//! The Gram matrix. Its plain twin is [`crate::plain::gram`].

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use crate::loops::{RUN, add_by_place};
use crate::matrix::{Matrix, PANEL, TILE};
use crate::weights::Cell;

/// 256 · 255² < 2²⁴, so float32 adds up this many products of bytes without rounding.
const EXACT_ROWS: usize = 256;
/// Rows that stay in cache while every tile takes its turn.
const CACHED_ROWS: usize = 1024;

/// The products of one tile's pixels with another's.
type Square = [[f64; TILE]; TILE];

impl Matrix {
    /// Σᵢ dᵢ xᵢ xᵢᵀ over the listed rows xᵢ with their weights dᵢ, as a full square matrix.
    /// Where every weight is 1 the result is exact.
    ///
    /// # Panics
    /// If a row does not exist.
    pub fn gram(&self, rows: &[(u32, f32)]) -> Vec<f64> {
        let tiles = self.tiling.tiles;
        // By symmetry a tile need only meet itself and those after it.
        let mut strips: Vec<Vec<Square>> =
            (0..tiles).map(|tile| vec![Square::default(); tiles - tile]).collect();
        for rows in rows.chunks(CACHED_ROWS) {
            strips.par_iter_mut().enumerate().with_max_len(1).for_each(|(place, strip)| {
                dispatch!(self.instructions.level, simd => add_strip(simd, self, rows, place, strip));
            });
        }

        let places: Vec<_> = self.tiling.places().collect();
        let mut gram = vec![0.0; places.len() * places.len()];
        gram.par_chunks_mut(places.len()).zip(&places).for_each(|(line, &a)| {
            for (entry, &b) in line.iter_mut().zip(&places) {
                let (low, high) = if a < b { (a, b) } else { (b, a) };
                *entry = strips[low.0][high.0 - low.0][low.1][high.1];
            }
        });
        gram
    }
}

/// Adds the products of the tile at `place` with itself and those after it.
#[inline(always)]
fn add_strip<S: Simd>(
    simd: S,
    x: &Matrix,
    rows: &[(u32, f32)],
    place: usize,
    strip: &mut [Square],
) {
    let (panel, bit, tiles) = (x.panel(place / PANEL), place % PANEL, place + strip.len());
    let has_ink = |&(row, _): &(u32, f32)| panel.span(row).places >> bit & 1 == 1;
    let (rows, weights): (Vec<_>, Vec<_>) = rows.iter().copied().filter(has_ink).unzip();
    for (rows, weights) in rows.chunks(EXACT_ROWS).zip(weights.chunks(EXACT_ROWS)) {
        let mut sums = vec![[Cell::<f32>::default(); TILE]; tiles];
        for (rows, weights) in rows.chunks(RUN).zip(weights.chunks(RUN)) {
            let mut multiples = [[0.0; RUN]; TILE];
            for (i, (&row, weight)) in rows.iter().zip(weights).enumerate() {
                let own = panel.tiles[panel.span(row).from(bit).start]
                    .map(|pixel| f32::from(pixel) * weight);
                (0..TILE).for_each(|at| multiples[at][i] = own[at]);
            }
            add_by_place(simd, x, rows, place, &multiples, &mut sums);
        }
        let sums = sums[place..].as_flattened();
        for (totals, sums) in strip.as_flattened_mut().iter_mut().zip(sums) {
            for (total, sum) in totals.iter_mut().zip(sums.0) {
                *total += f64::from(sum);
            }
        }
    }
}
