//! The two products of a training step. Their plain twins are in [`crate::plain`].

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use crate::lanes::{LANES, Lanes};
use crate::matrix::{Batch, Matrix, TILE, Tile};
use crate::weights::{Cell, GROUP, Real, Weights};

/// A batch of more rows than this is shared between threads, in parts of at most this size.
const PART: usize = 1024;
/// Rows that one group of outputs passes over before the next does, while they are in cache.
const RUN: usize = 128;

/// Calls `$kernel` with the size of the group as a constant, so that its sums live in registers.
macro_rules! for_group_of {
    ($size:expr, $level:expr, $kernel:ident $arguments:tt) => {
        for_group_of!($size, $level, $kernel $arguments, 1 2 3 4 5 6 7 8 9 10)
    };
    ($size:expr, $level:expr, $kernel:ident $arguments:tt, $($n:literal)*) => {
        match $size {
            $($n => dispatch!($level, simd => $kernel::<_, T, $n>(simd, $arguments)),)*
            _ => unreachable!("a group has 1 to {GROUP} outputs"),
        }
    };
}

impl Matrix {
    /// Scores the rows of `batch`: Z = X·Wᵀ + bias.
    ///
    /// With K outputs, output k of the batch's row i goes to lane `i % 8` of `scores[i / 8 * K + k]`.
    /// Lanes past the last row are left alone.
    ///
    /// # Panics
    /// If a row does not exist, `weights` suit another image shape, or `scores` is too short.
    #[inline]
    pub fn scores<T: Real>(
        &self,
        batch: Batch,
        weights: &Weights<T>,
        bias: &[f64],
        scores: &mut [Lanes],
    ) {
        assert!(weights.tiling == self.tiling);
        let outputs = weights.outputs;
        let scores = &mut scores[..batch.rows().len().div_ceil(LANES) * outputs];
        if batch.rows().len() <= PART {
            return T::score_part(self, batch, weights, bias, scores);
        }
        scores.par_chunks_mut(PART / LANES * outputs).enumerate().for_each(|(part, scores)| {
            T::score_part(self, batch.part(part * PART, PART), weights, bias, scores);
        });
    }

    /// Adds multiples of the rows of `batch` to the weights: W += factor · Cᵀ·X.
    ///
    /// The coefficients C are laid out as [`Self::scores`] lays out scores.
    ///
    /// # Panics
    /// As [`Self::scores`] does.
    #[inline]
    pub fn add_rows<T: Real>(
        &self,
        batch: Batch,
        coefficients: &[Lanes],
        factor: f64,
        weights: &mut Weights<T>,
    ) {
        assert!(weights.tiling == self.tiling);
        if batch.rows().len() <= PART {
            return T::add_part(self, batch, coefficients, factor, weights);
        }
        // Each term of a large batch is tiny, and would be rounded away if added to a weight.
        weights.add(&self.sum_rows(batch, coefficients, factor, weights.outputs));
    }

    fn sum_rows<T: Real>(&self, batch: Batch, c: &[Lanes], factor: f64, k: usize) -> Weights<T> {
        let rows = batch.rows().len();
        if rows <= PART {
            let mut sum = Weights::zeros(self, k);
            T::add_part(self, batch, c, factor, &mut sum);
            return sum;
        }
        let half = (rows / 2).next_multiple_of(LANES);
        let (mut sum, rest) = rayon::join(
            || self.sum_rows(batch.part(0, half), c, factor, k),
            || self.sum_rows(batch.part(half, rows), &c[half / LANES * k..], factor, k),
        );
        sum.add(&rest);
        sum
    }
}

/// Gives the kernels a home that is not generic, so that they are compiled once, in this crate.
pub trait Kernels: Sized {
    fn score_part(
        x: &Matrix,
        batch: Batch,
        weights: &Weights<Self>,
        bias: &[f64],
        scores: &mut [Lanes],
    );
    fn add_part(x: &Matrix, batch: Batch, c: &[Lanes], factor: f64, weights: &mut Weights<Self>);
}

macro_rules! compile_kernels {
    ($($real:ty),*) => {$(
        impl Kernels for $real {
            fn score_part(x: &Matrix, batch: Batch, weights: &Weights<Self>, bias: &[f64], scores: &mut [Lanes]) {
                score_part(x, batch, weights, bias, scores);
            }

            fn add_part(x: &Matrix, batch: Batch, c: &[Lanes], by: f64, w: &mut Weights<Self>) {
                add_part(x, batch, c, by, w);
            }
        }
    )*};
}
compile_kernels!(f32, f64);

/// Rows to pass over, and where their scores or coefficients are.
#[derive(Clone, Copy)]
struct Pass<'a> {
    matrix: &'a Matrix,
    batch: Batch<'a>,
    outputs: usize,
    /// The first output of the group.
    first: usize,
}

#[inline(always)]
fn score_part<T: Real>(
    matrix: &Matrix,
    batch: Batch,
    weights: &Weights<T>,
    bias: &[f64],
    scores: &mut [Lanes],
) {
    let (outputs, tiles) = (weights.outputs, weights.tiling.tiles());
    for (run, batch) in batch.split(RUN).enumerate() {
        let scores = &mut scores[run * RUN / LANES * outputs..];
        for first in (0..outputs).step_by(GROUP) {
            let pass = Pass { matrix, batch, outputs, first };
            let size = GROUP.min(outputs - first);
            let cells = &weights.cells[first * tiles..][..size * tiles];
            for_group_of!(
                size,
                matrix.instructions.level,
                score_group(pass, cells, bias, &mut *scores)
            );
        }
    }
}

#[inline(always)]
fn add_part<T: Real>(matrix: &Matrix, batch: Batch, c: &[Lanes], by: f64, w: &mut Weights<T>) {
    let (outputs, tiles) = (w.outputs, w.tiling.tiles());
    for (run, batch) in batch.split(RUN).enumerate() {
        let c = &c[run * RUN / LANES * outputs..];
        for first in (0..outputs).step_by(GROUP) {
            let pass = Pass { matrix, batch, outputs, first };
            let size = GROUP.min(outputs - first);
            let cells = &mut w.cells[first * tiles..][..size * tiles];
            for_group_of!(size, matrix.instructions.level, add_group(pass, c, by, &mut *cells));
        }
    }
}

#[inline(always)]
fn score_group<S: Simd, T: Real, const G: usize>(
    simd: S,
    (pass, cells, bias, scores): (Pass, &[Cell<T>], &[f64], &mut [Lanes]),
) {
    let (cells, bias) = (cells.as_chunks::<G>().0, &bias[pass.first..][..G]);
    for (i, &row) in pass.batch.rows().iter().enumerate() {
        if pass.first == 0 {
            pass.matrix.prefetch(pass.batch, i);
        }
        let sums = dot(simd, pass.matrix.row(row), cells);
        let scores = &mut scores[i / LANES * pass.outputs + pass.first..][..G];
        for k in 0..G {
            scores[k].0[i % LANES] = bias[k] + sums[k].reduce_sum().into();
        }
    }
}

#[inline(always)]
fn add_group<S: Simd, T: Real, const G: usize>(
    simd: S,
    (pass, coefficients, factor, cells): (Pass, &[Lanes], f64, &mut [Cell<T>]),
) {
    let cells = cells.as_chunks_mut::<G>().0;
    for (i, &row) in pass.batch.rows().iter().enumerate() {
        let coefficients = &coefficients[i / LANES * pass.outputs + pass.first..][..G];
        let multiples = std::array::from_fn(|k| T::nearest(factor * coefficients[k].0[i % LANES]));
        add_multiples(simd, pass.matrix.row(row), multiples, cells);
    }
}

/// The products of one row with G rows of weights, still spread over the lanes of a vector.
#[inline(always)]
fn dot<S: Simd, T: Real, const G: usize>(
    simd: S,
    row: &[Tile],
    cells: &[[Cell<T>; G]],
) -> [T::Vector<S>; G] {
    let width = T::Vector::<S>::LEN;
    let mut sums = [T::Vector::<S>::splat(simd, T::default()); G];
    for tile in row {
        let cells = &cells[usize::from(tile.place)];
        for part in 0..TILE / width {
            let x = widen::<S, T>(simd, &tile.pixels[part * width..][..width]);
            for k in 0..G {
                let w = T::Vector::<S>::from_slice(simd, &cells[k].0[part * width..][..width]);
                sums[k] = x.mul_add(w, sums[k]);
            }
        }
    }
    sums
}

/// Adds a multiple of one row to each of G rows of weights.
#[inline(always)]
pub(crate) fn add_multiples<S: Simd, T: Real, const G: usize>(
    simd: S,
    row: &[Tile],
    multiples: [T; G],
    cells: &mut [[Cell<T>; G]],
) {
    let width = T::Vector::<S>::LEN;
    for tile in row {
        let cells = &mut cells[usize::from(tile.place)];
        for part in 0..TILE / width {
            let x = widen::<S, T>(simd, &tile.pixels[part * width..][..width]);
            for k in 0..G {
                let w = &mut cells[k].0[part * width..][..width];
                x.mul_add(multiples[k], T::Vector::<S>::from_slice(simd, w)).store_slice(w);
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
