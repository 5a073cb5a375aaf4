//! The innermost loops, each written once for every width of vector. Their plain twins are in
//! [`crate::plain`]. G is the number of outputs that share a pass.

use fearless_simd::prelude::*;

use crate::lanes::{LANES, Lanes};
use crate::matrix::{Batch, Matrix, PANEL, TILE, Tile, take_lowest};
use crate::weights::{Cell, Element};

/// Rows in a pass: as many as the bits of a `u64`.
pub const RUN: usize = 64;
/// So few rows can be added to the weights one by one, with no loss of precision to speak of.
pub const FEW: usize = 6;

/// Some rows, and a group of outputs.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub matrix: &'a Matrix,
    pub batch: Batch<'a>,
    pub outputs: usize,
    /// The first output of the group, and how many it has.
    pub first: usize,
    pub size: usize,
    /// Where its scores or coefficients begin.
    pub offset: usize,
}

#[inline(always)]
pub fn score_rows<S: Simd, T: Element, const G: usize>(
    simd: S,
    (pass, cells, bias, scores): (Pass, &[Cell<T>], &[f64], &mut [Lanes]),
) {
    let (cells, bias) = (cells.as_chunks::<G>().0, &bias[..G]);
    for block in 0..pass.batch.rows().len().div_ceil(LANES) {
        for k in 0..G {
            scores[block * pass.outputs + k] = Lanes::splat(bias[k]);
        }
    }
    for (index, cells) in cells.chunks(PANEL).enumerate() {
        let panel = pass.matrix.panel(index);
        for (i, &row) in pass.batch.rows().iter().enumerate() {
            if pass.first == 0 {
                panel.prefetch(pass.batch, i);
            }
            let sums = dot(simd, panel.ink(row), cells);
            let scores = &mut scores[i / LANES * pass.outputs..][..G];
            for k in 0..G {
                scores[k].0[i % LANES] += sums[k].reduce_sum().into();
            }
        }
    }
}

/// The products of one row with G rows of weights, still spread over the lanes of a vector.
#[inline(always)]
fn dot<S: Simd, T: Element, const G: usize>(
    simd: S,
    (mut places, tiles): (u64, &[Tile]),
    cells: &[[Cell<T>; G]],
) -> [T::Vector<S>; G] {
    let zero = [T::Vector::<S>::splat(simd, T::default()); G];
    let mut sums = zero;
    // A lone sum would wait for itself, so it takes tiles four at a time.
    let (fours, rest) = if G == 1 { tiles.as_chunks::<4>() } else { (&[][..], tiles) };
    for four in fours {
        let mut sum = zero;
        for tile in four {
            sum = multiply_add(simd, tile, &cells[take_lowest(&mut places)], sum);
        }
        sums[0] += sum[0];
    }
    for tile in rest {
        sums = multiply_add(simd, tile, &cells[take_lowest(&mut places)], sums);
    }
    sums
}

#[inline(always)]
fn multiply_add<S: Simd, T: Element, const G: usize>(
    simd: S,
    tile: &Tile,
    cells: &[Cell<T>; G],
    mut sums: [T::Vector<S>; G],
) -> [T::Vector<S>; G] {
    let width = T::Vector::<S>::LEN;
    for part in 0..TILE / width {
        let x = T::widen(simd, &tile[part * width..][..width]);
        for k in 0..G {
            let w = T::Vector::<S>::from_slice(simd, &cells[k].0[part * width..][..width]);
            sums[k] = x.mul_add(w, sums[k]);
        }
    }
    sums
}

/// Whether it pays to sort a pass's tiles by place, so that each weight is written only once.
#[inline(always)]
pub fn sums_in_registers(outputs: usize) -> bool {
    outputs >= 3
}

#[inline(always)]
pub fn add_rows<S: Simd, T: Element, const G: usize>(
    simd: S,
    (pass, coefficients, factor, cells): (Pass, &[Lanes], f64, &mut [Cell<T>]),
) {
    let (rows, cells) = (pass.batch.rows(), cells.as_chunks_mut::<G>().0);
    if sums_in_registers(pass.outputs) && rows.len() > FEW {
        let mut multiples = [[T::default(); RUN]; G];
        for block in 0..rows.len().div_ceil(LANES) {
            for k in 0..G {
                let lanes = coefficients[block * pass.outputs + k] * factor;
                multiples[k][block * LANES..][..LANES].copy_from_slice(&lanes.0.map(T::nearest));
            }
        }
        return add_by_place(simd, pass.matrix, rows, 0, &multiples, cells);
    }
    for (index, cells) in cells.chunks_mut(PANEL).enumerate() {
        let panel = pass.matrix.panel(index);
        for (i, &row) in rows.iter().enumerate() {
            let coefficients = &coefficients[i / LANES * pass.outputs..][..G];
            let multiples =
                std::array::from_fn(|k| T::nearest(factor * coefficients[k].0[i % LANES]));
            add_multiples(simd, panel.ink(row), multiples, cells);
        }
    }
}

/// Adds a multiple of one panel of a row to each of G rows of weights.
#[inline(always)]
fn add_multiples<S: Simd, T: Element, const G: usize>(
    simd: S,
    (mut places, tiles): (u64, &[Tile]),
    multiples: [T; G],
    cells: &mut [[Cell<T>; G]],
) {
    let width = T::Vector::<S>::LEN;
    for tile in tiles {
        let cells = &mut cells[take_lowest(&mut places)];
        for part in 0..TILE / width {
            let x = T::widen(simd, &tile[part * width..][..width]);
            for k in 0..G {
                let w = &mut cells[k].0[part * width..][..width];
                x.mul_add(multiples[k], T::Vector::<S>::from_slice(simd, w)).store_slice(w);
            }
        }
    }
}

/// Adds `multiples[k][i]` times row i to the weights of output k, for up to [`RUN`] rows.
/// It goes place by place, from `first_place` on, and sums over the rows in registers.
#[inline(always)]
pub fn add_by_place<S: Simd, T: Element, const G: usize>(
    simd: S,
    matrix: &Matrix,
    rows: &[u32],
    first_place: usize,
    multiples: &[[T; RUN]; G],
    cells: &mut [[Cell<T>; G]],
) {
    for (index, cells) in cells.chunks_mut(PANEL).enumerate().skip(first_place / PANEL) {
        let panel = matrix.panel(index);
        // Each row's places, and its first tile that has not been added.
        let (mut bits, mut next) = ([0; RUN], [0; RUN]);
        for (i, &row) in rows.iter().enumerate() {
            let span = panel.span(row).from(first_place.saturating_sub(index * PANEL));
            (bits[i], next[i]) = (span.places, span.start);
        }
        // Now each place's rows.
        transpose(&mut bits);
        for (cells, &holders) in cells.iter_mut().zip(&bits).filter(|(_, holders)| **holders != 0) {
            add_at_place(simd, panel.tiles, holders, &mut next, multiples, cells);
        }
    }
}

/// Adds multiples of the next tile of each row in `holders` to the weights of one place.
#[inline(always)]
fn add_at_place<S: Simd, T: Element, const G: usize>(
    simd: S,
    tiles: &[Tile],
    holders: u64,
    next: &mut [usize; RUN],
    multiples: &[[T; RUN]; G],
    cells: &mut [Cell<T>; G],
) {
    let (width, zero) = (T::Vector::<S>::LEN, T::Vector::<S>::splat(simd, T::default()));
    // Each output's sums take as many registers as the tile does. Those that do not fit take turns.
    let has_32 = cfg!(target_arch = "aarch64") || size_of::<T>() * width == 64;
    let (registers, parts) = (if has_32 { 32 } else { 16 }, TILE / width);
    let turns = G.div_ceil(((registers - 1 - parts) / parts).max(1));
    let outputs = G.div_ceil(turns);
    for turn in 0..turns {
        // A last turn that would be short begins early, so that the inner loop has one length.
        let first = (turn * outputs).min(G - outputs);
        let multiples = &multiples[first..][..outputs];
        let (mut sums, mut left) = ([[zero; TILE / 2]; G], holders);
        while left != 0 {
            let i = take_lowest(&mut left);
            let tile = &tiles[next[i]];
            next[i] += usize::from(turn + 1 == turns);
            let mut pixels = [zero; TILE / 2];
            for part in 0..parts {
                pixels[part] = T::widen(simd, &tile[part * width..][..width]);
            }
            for k in 0..outputs {
                for part in 0..parts {
                    sums[k][part] = pixels[part].mul_add(multiples[k][i], sums[k][part]);
                }
            }
        }
        for k in 0..outputs {
            if first + k >= turn * outputs {
                for part in 0..parts {
                    let w = &mut cells[first + k].0[part * width..][..width];
                    (T::Vector::<S>::from_slice(simd, w) + sums[k][part]).store_slice(w);
                }
            }
        }
    }
}

/// Transposes 64 × 64 bits, by swapping ever smaller blocks across the diagonal.
#[inline(always)]
fn transpose(bits: &mut [u64; 64]) {
    for side in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << side) + 1);
        for block in bits.chunks_exact_mut(2 * side) {
            let (upper, lower) = block.split_at_mut(side);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> side ^ *lower) & low_halves;
                *upper ^= differing << side;
                *lower ^= differing;
            }
        }
    }
}
