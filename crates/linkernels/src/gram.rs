//! The Gram matrix. Its plain twin is [`crate::plain::gram`].

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use crate::loops::{RUN, add_by_place};
use crate::matrix::{Matrix, TILE, Tile, place};
use crate::weights::Cell;

/// 256 · 255² < 2²⁴, so float32 adds up this many products of bytes without rounding.
const EXACT_ROWS: usize = 256;
/// Rows that stay in cache while every tile takes its turn.
const CACHED_ROWS: usize = 2048;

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
            let mut holders = vec![Vec::new(); tiles];
            for &(row, weight) in rows {
                let row = self.packed().row(row);
                for (index, tile) in row.iter().enumerate() {
                    holders[place(tile)].push((&row[index..], weight));
                }
            }
            strips.par_iter_mut().zip(holders).with_max_len(1).for_each(|(strip, holders)| {
                dispatch!(self.instructions.level, simd => add_strip(simd, &holders, tiles, strip));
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

/// Adds to the strip of the tile with which each of `rows` begins.
#[inline(always)]
fn add_strip<S: Simd>(simd: S, rows: &[(&[Tile], f32)], tiles: usize, strip: &mut [Square]) {
    for rows in rows.chunks(EXACT_ROWS) {
        let mut sums = vec![[Cell::<f32>::default(); TILE]; tiles];
        for rows in rows.chunks(RUN) {
            let mut multiples = [[0.0; RUN]; TILE];
            for (i, (row, weight)) in rows.iter().enumerate() {
                let own: [f32; TILE] = std::array::from_fn(|at| f32::from(row[0][at]) * weight);
                (0..TILE).for_each(|at| multiples[at][i] = own[at]);
            }
            add_by_place(simd, rows.iter().map(|row| row.0), &multiples, &mut sums);
        }
        let sums = sums[tiles - strip.len()..].as_flattened();
        for (totals, sums) in strip.as_flattened_mut().iter_mut().zip(sums) {
            for (total, sum) in totals.iter_mut().zip(sums.0) {
                *total += f64::from(sum);
            }
        }
    }
}
