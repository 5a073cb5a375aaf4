//! Real-valued features: a dot product for each score, and an axpy for each update.

use linkernels::{Batch, LANES, Real, axpy, dot, fetch, prefer_huge_pages, vectorized};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::interface::{Features, Parameters};
use super::unscaled::Unscaled;
use crate::samples::Samples;
use crate::scaling::Scaling;
use crate::scores::Scores;

/// Values that one thread scales at a time.
const BLOCK: usize = 1 << 16;
/// A table with no more values than this stays in cache.
pub(crate) const CACHED: usize = 1 << 20;

pub(crate) struct Reals<T> {
    /// The scaled features, one sample after another.
    values: Vec<T>,
    columns: usize,
    /// The length of a sample, with the zeros that fill up its last SIMD vector.
    stride: usize,
}

impl<T> Reals<T> {
    #[inline(always)]
    fn sample(&self, row: u32) -> &[T] {
        &self.values[row as usize * self.stride..][..self.stride]
    }

    /// Memory is slower than arithmetic. So each half of a step fetches half of a coming sample.
    #[inline(always)]
    fn fetch_half(&self, batch: Batch, index: usize, half: usize) {
        if self.values.len() > CACHED
            && let Some(row) = batch.in_next(index)
        {
            fetch(&self.sample(row)[half * self.stride / 2..][..self.stride / 2]);
        }
    }
}

impl<T: Real> Features for Reals<T> {
    /// The weights of each output.
    type Weights = Vec<Vec<f64>>;

    fn scores(&self, batch: Batch, w: &Parameters<Self>, z: &mut Scores) {
        z.resize(batch, w.bias.len());
        vectorized(
            #[inline(always)]
            || {
                for (k, (w, b)) in w.weights.iter().zip(&w.bias).enumerate() {
                    for (i, &row) in batch.rows().iter().enumerate() {
                        self.fetch_half(batch, i, 0);
                        z[(i, k)] = dot(w, self.sample(row)) + b;
                    }
                }
            },
        );
    }

    fn update(&self, weights: &mut Self::Weights, keep: f64, step: f64, batch: Batch, g: &Scores) {
        vectorized(
            #[inline(always)]
            || {
                for (k, w) in weights.iter_mut().enumerate() {
                    if keep != 1.0 {
                        w.iter_mut().for_each(|w| *w *= keep);
                    }
                    for (i, &row) in batch.rows().iter().enumerate() {
                        self.fetch_half(batch, i, 1);
                        // w += step · g · x
                        axpy(w, step * g[(i, k)], self.sample(row));
                    }
                }
            },
        );
    }

    fn new(samples: &Samples, scaling: &Scaling) -> Self {
        let (table, columns) = (Unscaled::new(samples, scaling), samples.columns());
        let stride = columns.next_multiple_of(LANES);
        let mut values = vec![T::default(); samples.len() * stride];
        prefer_huge_pages(&mut values);
        let rows = values.par_chunks_mut(stride).enumerate().with_min_len(BLOCK.div_ceil(stride));
        rows.for_each(|(row, x)| {
            vectorized(
                #[inline(always)]
                || table.scale(row, x),
            )
        });
        Self { values, columns, stride }
    }

    fn import(&self, weights: &DMatrix<f64>) -> Self::Weights {
        let padded = weights.clone().resize_horizontally(self.stride, 0.0);
        padded.row_iter().map(|row| row.iter().copied().collect()).collect()
    }

    fn export(&self, weights: &Self::Weights) -> DMatrix<f64> {
        DMatrix::from_fn(weights.len(), self.columns, |k, j| weights[k][j])
    }
}
