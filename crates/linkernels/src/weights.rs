//! Weights laid out to meet the tiles of a [`Matrix`].

use fearless_simd::{SimdFloatElement, prelude::*};

use crate::level::vectorized;
use crate::matrix::{Matrix, TILE, Tiling};
use crate::products::Kernels;

/// The precision of a product: `f32` or `f64`.
pub trait Real: Kernels + SimdFloatElement + Send + Sync + Into<f64> {
    /// The widest vector of this type.
    #[doc(hidden)]
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    /// A vector of the first few `pixels`.
    #[doc(hidden)]
    fn widen<S: Simd>(simd: S, pixels: &[u8]) -> Self::Vector<S>;

    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;

    #[inline(always)]
    fn widen<S: Simd>(simd: S, pixels: &[u8]) -> S::f32s {
        S::i32s::from_fn(
            simd,
            #[inline(always)]
            |lane| pixels[lane].into(),
        )
        .to_float()
    }

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn widen<S: Simd>(simd: S, pixels: &[u8]) -> S::f64s {
        S::f64s::from_fn(
            simd,
            #[inline(always)]
            |lane| pixels[lane].into(),
        )
    }

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Outputs that share one pass over a row. Ten running sums fit in AVX2's sixteen registers.
pub(crate) const GROUP: usize = 10;

/// One output's weights for one tile, aligned so that a vector never straddles cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Cell<T>(pub [T; TILE]);

/// One weight for each output and pixel.
#[derive(Clone)]
pub struct Weights<T> {
    /// Ordered by group of outputs, then tile, then output within the group.
    pub(crate) cells: Vec<Cell<T>>,
    pub(crate) tiling: Tiling,
    pub(crate) outputs: usize,
}

impl<T: Real> Weights<T> {
    /// Zeros, for use with `matrix` or any other whose images have the same shape.
    pub fn zeros(matrix: &Matrix, outputs: usize) -> Self {
        let tiling = matrix.tiling;
        Self { cells: vec![Cell::default(); tiling.tiles * outputs], tiling, outputs }
    }

    /// The weights that `weight(output, pixel)` gives.
    pub fn from_fn(matrix: &Matrix, outputs: usize, weight: impl Fn(usize, usize) -> f64) -> Self {
        let mut weights = Self::zeros(matrix, outputs);
        for (pixel, (tile, position)) in matrix.tiling.places().enumerate() {
            for output in 0..outputs {
                let cell = weights.cell(output, tile);
                weights.cells[cell].0[position] = T::nearest(weight(output, pixel));
            }
        }
        weights
    }

    /// Every weight, ordered by pixel and then by output.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut all = Vec::with_capacity(self.tiling.pixels * self.outputs);
        for (tile, position) in self.tiling.places() {
            let weight = |output| self.cells[self.cell(output, tile)].0[position].into();
            all.extend((0..self.outputs).map(weight));
        }
        all
    }

    /// Takes this share off every weight. (A factor of 1 − share would round a small share away.)
    pub fn decay(&mut self, share: f64) {
        let share = T::nearest(share);
        vectorized(
            #[inline(always)]
            || self.cells.iter_mut().for_each(|cell| cell.0 = cell.0.map(|w| w - w * share)),
        );
    }

    /// Adds `terms` times `factors`, entry by entry, and leaves zeros in `terms`.
    pub fn absorb(&mut self, terms: &mut Self, factors: &Self) {
        let cells = self.cells.iter_mut().zip(&mut terms.cells).zip(&factors.cells);
        vectorized(
            #[inline(always)]
            || {
                for ((cell, terms), factors) in cells {
                    let terms = std::mem::take(terms);
                    cell.0 = std::array::from_fn(|at| cell.0[at] + terms.0[at] * factors.0[at]);
                }
            },
        );
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (cell, other) in self.cells.iter_mut().zip(&other.cells) {
            cell.0 = std::array::from_fn(|position| cell.0[position] + other.0[position]);
        }
    }

    fn cell(&self, output: usize, tile: usize) -> usize {
        let first = output / GROUP * GROUP;
        first * self.tiling.tiles + tile * GROUP.min(self.outputs - first) + (output - first)
    }
}
