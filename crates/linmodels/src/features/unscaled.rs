//! Real values that are scaled as they are read. For a few passes, that is faster than a scaled copy.

use std::sync::Arc;

use linkernels::{Element, LANES, axpy, dot, vectorized};
use nalgebra::{DMatrix, DMatrixView, DVector};
use rayon::prelude::*;

use super::interface::Products;
use crate::samples::Samples;
use crate::scaling::Scaling;
use crate::scores::Scores;

/// Rows that go into one matrix product, or that one thread scores at a time.
const BLOCK: usize = 256;
/// A sum over the rows has this many parts, whatever the number of threads.
const PARTS: usize = 8;

pub(crate) struct Unscaled {
    values: Arc<Vec<f64>>,
    offset: Vec<f64>,
    divisor: Vec<f64>,
}

impl Unscaled {
    pub fn new(samples: &Samples, scaling: &Scaling) -> Self {
        let (offset, divisor) = (0..samples.columns()).map(|j| scaling.of(j)).unzip();
        Self { values: samples.reals().expect("reals were checked for").clone(), offset, divisor }
    }

    /// Writes the features of one row to the start of `x`.
    #[inline(always)]
    pub fn scale<T: Element>(&self, row: usize, x: &mut [T]) {
        let values = &self.values[row * self.columns()..][..self.columns()];
        for (((x, value), offset), divisor) in
            x.iter_mut().zip(values).zip(&self.offset).zip(&self.divisor)
        {
            *x = T::nearest((value - offset) / divisor);
        }
    }

    fn columns(&self) -> usize {
        self.offset.len()
    }

    /// gᵀX over some rows, with a column for each output.
    fn sums_of(&self, rows: &[u32], g: &Scores) -> DMatrix<f64> {
        let (mut x, mut sums) =
            (vec![0.0; self.columns()], DMatrix::zeros(self.columns(), g.outputs()));
        vectorized(
            #[inline(always)]
            || {
                for &row in rows {
                    self.scale(row as usize, &mut x);
                    for (k, sums) in sums.as_mut_slice().chunks_exact_mut(x.len()).enumerate() {
                        axpy(sums, g[(row as usize, k)], &x);
                    }
                }
            },
        );
        sums
    }

    /// The Gram matrix of every column and a 1, over some rows.
    fn gram_of(&self, rows: &[(u32, f32)]) -> DMatrix<f64> {
        let size = self.columns() + 1;
        let (mut x, mut gram) = (vec![0.0; size * BLOCK], DMatrix::zeros(size, size));
        for block in rows.chunks(BLOCK) {
            vectorized(
                #[inline(always)]
                || {
                    for (x, &(row, weight)) in x.chunks_exact_mut(size).zip(block) {
                        let root = f64::from(weight).sqrt();
                        self.scale(row as usize, x);
                        x[size - 1] = 1.0;
                        x.iter_mut().for_each(|x| *x *= root);
                    }
                },
            );
            let transposed = DMatrixView::from_slice_with_strides(&x, block.len(), size, size, 1);
            gram.gemm(1.0, &DMatrixView::from_slice(&x, size, block.len()), &transposed, 1.0);
        }
        gram
    }
}

impl Products for Unscaled {
    fn times(
        &self,
        samples: &Samples,
        weights: &DMatrix<f64>,
        bias: &DVector<f64>,
        z: &mut Scores,
    ) {
        let (weights, outputs) = (weights.transpose(), bias.len());
        z.resize(samples.all(), outputs);
        z.lanes_mut().par_chunks_mut(BLOCK / LANES * outputs).enumerate().for_each(|(block, z)| {
            let mut x = vec![0.0; self.columns()];
            vectorized(
                #[inline(always)]
                || {
                    for (i, row) in (block * BLOCK..samples.len()).take(BLOCK).enumerate() {
                        self.scale(row, &mut x);
                        for (k, w) in weights.as_slice().chunks_exact(x.len()).enumerate() {
                            z[i / LANES * outputs + k].0[i % LANES] = dot(w, &x) + bias[k];
                        }
                    }
                },
            );
        });
        z.set_targets(samples.targets(), samples.all());
    }

    fn weighted_sums(&self, samples: &Samples, g: &Scores) -> DMatrix<f64> {
        let zeros = DMatrix::zeros(self.columns(), g.outputs());
        sum_of_parts(samples.all().rows(), PARTS, zeros, |rows| self.sums_of(rows, g)).transpose()
    }

    fn gram(&self, rows: &[(u32, f32)], columns: &[usize]) -> DMatrix<f64> {
        let (size, wanted) = (self.columns() + 1, [columns, &[self.columns()]].concat());
        // Each part has a matrix of its own, which may be large.
        let gram = sum_of_parts(rows, 2, DMatrix::zeros(size, size), |rows| self.gram_of(rows));
        gram.select_columns(&wanted).select_rows(&wanted)
    }
}

/// Adds in order, so that the number of threads changes no digit.
fn sum_of_parts<R: Sync>(
    rows: &[R],
    parts: usize,
    zeros: DMatrix<f64>,
    of_part: impl Fn(&[R]) -> DMatrix<f64> + Sync + Send,
) -> DMatrix<f64> {
    let parts: Vec<_> =
        rows.par_chunks(rows.len().div_ceil(parts).max(BLOCK)).map(of_part).collect();
    parts.into_iter().fold(zeros, |sum, part| sum + part)
}
