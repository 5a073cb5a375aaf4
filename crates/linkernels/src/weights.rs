//! Weights laid out to meet the tiles of a [`Matrix`].

use fearless_simd::{SimdFloatElement, prelude::*};

use crate::level::vectorized;
use crate::matrix::{Matrix, TILE, Tiling};

/// The type of a weight: `f32` or `f64`.
pub trait Element: SimdFloatElement + Send + Sync + Into<f64> + 'static {
    /// The widest vector of this type.
    #[doc(hidden)]
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    /// A vector of the first few `pixels`.
    #[doc(hidden)]
    fn widen<S: Simd>(simd: S, pixels: &[u8]) -> Self::Vector<S>;

    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

impl Element for f32 {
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

impl Element for f64 {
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
pub const GROUP: usize = 10;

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

impl<T: Element> Weights<T> {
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

    /// Multiplies every weight by `factor`.
    pub fn scale(&mut self, factor: f64) {
        for cell in &mut self.cells {
            cell.0 = cell.0.map(|w| T::nearest(factor * w.into()));
        }
    }

    /// The product of one output's weights with `row`, which has a single output.
    pub fn dot(&self, output: usize, row: &Self) -> f64 {
        let (first, stride) = self.cells_of(output);
        let mut sums = [0.0; TILE];
        for (cell, row) in self.cells[first..].iter().step_by(stride).zip(&row.cells) {
            (0..TILE).for_each(|at| sums[at] += cell.0[at].into() * row.0[at].into());
        }
        sums.iter().sum()
    }

    /// Adds `factor` times `row`, which has a single output, to one output's weights.
    pub fn axpy(&mut self, output: usize, factor: f64, row: &Self) {
        let ((first, stride), factor) = (self.cells_of(output), T::nearest(factor));
        for (cell, row) in self.cells[first..].iter_mut().step_by(stride).zip(&row.cells) {
            cell.0 = std::array::from_fn(|at| cell.0[at] + factor * row.0[at]);
        }
    }

    /// Adds `terms`, each times its pixel's entry of `factors`, and leaves zeros in `terms`.
    pub fn absorb(&mut self, terms: &mut Self, factors: &Self) {
        let size = GROUP * self.tiling.tiles;
        vectorized(
            #[inline(always)]
            || {
                for (cells, terms) in self.cells.chunks_mut(size).zip(terms.cells.chunks_mut(size))
                {
                    let outputs = cells.len() / self.tiling.tiles;
                    for (tile, factors) in factors.cells.iter().enumerate() {
                        for index in tile * outputs..(tile + 1) * outputs {
                            let (cell, terms) =
                                (&mut cells[index].0, std::mem::take(&mut terms[index]).0);
                            *cell = std::array::from_fn(|at| cell[at] + terms[at] * factors.0[at]);
                        }
                    }
                }
            },
        );
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (cell, other) in self.cells.iter_mut().zip(&other.cells) {
            cell.0 = std::array::from_fn(|position| cell.0[position] + other.0[position]);
        }
    }

    /// Where an output's first cell is, and how far apart its cells are.
    fn cells_of(&self, output: usize) -> (usize, usize) {
        let first = output / GROUP * GROUP;
        (first * self.tiling.tiles + (output - first), GROUP.min(self.outputs - first))
    }

    fn cell(&self, output: usize, tile: usize) -> usize {
        let (first, stride) = self.cells_of(output);
        first + tile * stride
    }
}
