//! The two products of a training step: how their work is divided. The loops are in `loops.rs`.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::dense;
use crate::lanes::{LANES, Lanes};
use crate::loops::{FEW, Pass, RUN, add_rows, score_rows, sums_in_registers};
use crate::matrix::{Batch, Matrix};
use crate::weights::{Element, GROUP, Weights};

/// A batch of more rows than this is shared between threads, in parts of at most this size.
const PART: usize = 1024;
/// The most outputs of a product with a factor.
const MAX_OUTPUTS: usize = 256;

/// The precision of a product: `f32` or `f64`.
pub trait Real: Element + Kernels {}

impl<T: Element + Kernels> Real for T {}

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
    /// Scores the rows of `batch`: Z = factor·X·Wᵀ + bias.
    ///
    /// With K outputs, output k of the batch's row i goes to lane `i % 8` of `scores[i / 8 * K + k]`.
    /// Lanes past the last row get values that mean nothing.
    ///
    /// # Panics
    /// If a row does not exist, `weights` suit another image shape, or `scores` is too short.
    #[inline]
    pub fn scores<T: Real>(
        &self,
        batch: Batch,
        weights: &Weights<T>,
        factor: f64,
        bias: &[f64],
        scores: &mut [Lanes],
    ) {
        if factor == 1.0 {
            return self.score_parts(batch, weights, bias, scores);
        }
        self.score_parts(batch, weights, &[0.0; MAX_OUTPUTS], scores);
        for block in scores.chunks_exact_mut(weights.outputs) {
            block.iter_mut().zip(bias).for_each(|(z, &bias)| *z = *z * factor + bias);
        }
    }

    #[inline]
    fn score_parts<T: Real>(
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
        let (rows, outputs) = (batch.rows().len(), weights.outputs);
        let direct = if sums_in_registers(outputs) {
            PART
        } else if is_dense(self, batch, outputs) {
            dense::DIRECT
        } else {
            FEW
        };
        if rows <= direct {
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

#[inline(always)]
fn score_part<T: Real>(
    x: &Matrix,
    batch: Batch,
    w: &Weights<T>,
    bias: &[f64],
    scores: &mut [Lanes],
) {
    if is_dense(x, batch, w.outputs) {
        return dispatch!(x.instructions.level, simd => dense::score_rows(simd, x, batch, &w.cells, bias[0], scores));
    }
    for (pass, cells) in passes(x, batch, w.outputs) {
        let (cells, scores) = (&w.cells[cells], &mut scores[pass.offset..]);
        for_group_of!(
            pass.size,
            x.instructions.level,
            score_rows(pass, cells, &bias[pass.first..], scores)
        );
    }
}

#[inline(always)]
fn add_part<T: Real>(x: &Matrix, batch: Batch, c: &[Lanes], factor: f64, w: &mut Weights<T>) {
    if is_dense(x, batch, w.outputs) {
        return dispatch!(x.instructions.level, simd => dense::add_rows(simd, x, batch, c, factor, &mut w.cells));
    }
    for (pass, cells) in passes(x, batch, w.outputs) {
        let (cells, c) = (&mut w.cells[cells], &c[pass.offset..]);
        for_group_of!(pass.size, x.instructions.level, add_rows(pass, c, factor, cells));
    }
}

#[inline(always)]
fn is_dense(x: &Matrix, batch: Batch, outputs: usize) -> bool {
    outputs == 1 && !x.dense.is_empty() && batch.rows().len() >= dense::ROWS
}

/// Each run of rows with each group of outputs, and where that group's weights are.
#[inline(always)]
fn passes<'a>(
    matrix: &'a Matrix,
    batch: Batch<'a>,
    outputs: usize,
) -> impl Iterator<Item = (Pass<'a>, Range<usize>)> {
    let (mut row, mut first) = (0, 0);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            (row < batch.rows().len()).then(|| {
                let (size, tiles) = (GROUP.min(outputs - first), matrix.tiling.tiles);
                let pass = Pass {
                    matrix,
                    batch: batch.part(row, RUN),
                    outputs,
                    first,
                    size,
                    offset: row / LANES * outputs + first,
                };
                (row, first) =
                    if first + size < outputs { (row, first + size) } else { (row + RUN, 0) };
                (pass, pass.first * tiles..(pass.first + size) * tiles)
            })
        },
    )
}
