//! The innermost loops, each written once for every width of vector. Their plain twins are in
//! [`crate::plain`]. G is the number of outputs that share a pass.

use fearless_simd::prelude::*;

use crate::lanes::{LANES, Lanes};
use crate::matrix::{Batch, Packed, TILE, Tile, place};
use crate::weights::{Cell, Real};

/// Rows in a pass: as many as the bits of a `u64`.
pub const RUN: usize = 64;

/// Some rows, and a group of outputs.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub packed: Packed<'a>,
    pub batch: Batch<'a>,
    pub outputs: usize,
    /// The first output of the group, and how many it has.
    pub first: usize,
    pub size: usize,
    /// Where its scores or coefficients begin.
    pub offset: usize,
}

#[inline(always)]
pub fn score_rows<S: Simd, T: Real, const G: usize>(
    simd: S,
    (pass, cells, bias, scores): (Pass, &[Cell<T>], &[f64], &mut [Lanes]),
) {
    let (cells, bias) = (cells.as_chunks::<G>().0, &bias[..G]);
    for (i, &row) in pass.batch.rows().iter().enumerate() {
        if pass.first == 0 {
            pass.packed.prefetch(pass.batch, i);
        }
        let sums = dot(simd, pass.packed.row(row), cells);
        let scores = &mut scores[i / LANES * pass.outputs..][..G];
        for k in 0..G {
            scores[k].0[i % LANES] = bias[k] + sums[k].reduce_sum().into();
        }
    }
}

/// The products of one row with G rows of weights, still spread over the lanes of a vector.
#[inline(always)]
fn dot<S: Simd, T: Real, const G: usize>(
    simd: S,
    row: &[Tile],
    cells: &[[Cell<T>; G]],
) -> [T::Vector<S>; G] {
    let mut sums = [T::Vector::<S>::splat(simd, T::default()); G];
    // A lone sum would wait for itself, so it takes tiles four at a time.
    let (fours, rest) = if G == 1 { row.as_chunks::<4>() } else { (&[][..], row) };
    for [a, b, c, d] in fours {
        let zero = [T::Vector::<S>::splat(simd, T::default()); G];
        let first = multiply_add(simd, b, cells, multiply_add(simd, a, cells, zero));
        sums[0] += multiply_add(simd, d, cells, multiply_add(simd, c, cells, first))[0];
    }
    for tile in rest {
        sums = multiply_add(simd, tile, cells, sums);
    }
    sums
}

#[inline(always)]
fn multiply_add<S: Simd, T: Real, const G: usize>(
    simd: S,
    tile: &Tile,
    cells: &[[Cell<T>; G]],
    mut sums: [T::Vector<S>; G],
) -> [T::Vector<S>; G] {
    let (width, cells) = (T::Vector::<S>::LEN, &cells[place(tile)]);
    for part in 0..TILE / width {
        let x = widen::<S, T>(simd, &tile[part * width..][..width]);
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
pub fn add_rows<S: Simd, T: Real, const G: usize>(
    simd: S,
    (pass, coefficients, factor, cells): (Pass, &[Lanes], f64, &mut [Cell<T>]),
) {
    let (rows, cells) = (pass.batch.rows(), cells.as_chunks_mut::<G>().0);
    if sums_in_registers(pass.outputs) && rows.len() >= 2 * LANES {
        let mut multiples = [[T::default(); RUN]; G];
        for block in 0..rows.len().div_ceil(LANES) {
            for k in 0..G {
                let lanes = coefficients[block * pass.outputs + k] * factor;
                multiples[k][block * LANES..][..LANES].copy_from_slice(&lanes.0.map(T::nearest));
            }
        }
        return add_by_place(simd, rows.iter().map(|&row| pass.packed.row(row)), &multiples, cells);
    }
    for (i, &row) in rows.iter().enumerate() {
        let coefficients = &coefficients[i / LANES * pass.outputs..][..G];
        let multiples = std::array::from_fn(|k| T::nearest(factor * coefficients[k].0[i % LANES]));
        add_multiples(simd, pass.packed.row(row), multiples, cells);
    }
}

/// Adds a multiple of one row to each of G rows of weights.
#[inline(always)]
fn add_multiples<S: Simd, T: Real, const G: usize>(
    simd: S,
    row: &[Tile],
    multiples: [T; G],
    cells: &mut [[Cell<T>; G]],
) {
    let width = T::Vector::<S>::LEN;
    for tile in row {
        let cells = &mut cells[place(tile)];
        for part in 0..TILE / width {
            let x = widen::<S, T>(simd, &tile[part * width..][..width]);
            for k in 0..G {
                let w = &mut cells[k].0[part * width..][..width];
                x.mul_add(multiples[k], T::Vector::<S>::from_slice(simd, w)).store_slice(w);
            }
        }
    }
}

/// Adds `multiples[k][i]` times row i to the weights of output k, for up to [`RUN`] rows.
/// It goes place by place, summing over the rows in registers.
#[inline(always)]
pub fn add_by_place<'a, S: Simd, T: Real, const G: usize>(
    simd: S,
    rows: impl Iterator<Item = &'a [Tile]>,
    multiples: &[[T; RUN]; G],
    cells: &mut [[Cell<T>; G]],
) {
    let width = T::Vector::<S>::LEN;
    // Bit i of holders[p] says that row i has a tile at place p; rest[i] is what is left of that row.
    let (mut holders, mut rest) = (vec![0u64; cells.len()], [&[][..]; RUN]);
    for (i, row) in rows.enumerate() {
        rest[i] = row;
        row.iter().for_each(|tile| holders[place(tile)] |= 1 << i);
    }
    for (cells, &holders) in cells.iter_mut().zip(&holders).filter(|(_, holders)| **holders != 0) {
        for part in 0..TILE / width {
            let (mut sums, mut left) = ([T::Vector::<S>::splat(simd, T::default()); G], holders);
            while left != 0 {
                let i = left.trailing_zeros() as usize;
                left &= left - 1;
                let x = widen::<S, T>(simd, &rest[i][0][part * width..][..width]);
                if (part + 1) * width == TILE {
                    rest[i] = &rest[i][1..];
                }
                for k in 0..G {
                    sums[k] = x.mul_add(multiples[k][i], sums[k]);
                }
            }
            for k in 0..G {
                let w = &mut cells[k].0[part * width..][..width];
                (T::Vector::<S>::from_slice(simd, w) + sums[k]).store_slice(w);
            }
        }
    }
}

#[inline(always)]
fn widen<S: Simd, T: Real>(simd: S, pixels: &[u8]) -> T::Vector<S> {
    T::Vector::<S>::from_fn(
        simd,
        #[inline(always)]
        |lane| T::from(pixels[lane]),
    )
}
