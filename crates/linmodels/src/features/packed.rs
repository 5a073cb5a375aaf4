//! Features that stay bytes, for the kernels.
//!
//! The kernels see grey levels p, so the scaling is folded into the weights: with u = w / divisor,
//! w·x = u·p − u·offset. The L2 penalty shrinks one float64 factor on all of u, as in Bottou's
//! *Stochastic gradient descent tricks* (2012). Float32 weights would round a small penalty away.

use std::sync::Arc;

use linkernels::{Batch, LANES, Lanes, Matrix, Real, Weights};
use nalgebra::{DMatrix, DVector};

use super::interface::{Features, Parameters, Products};
use crate::samples::Samples;
use crate::scaling::Scaling;
use crate::scores::Scores;

/// Outside this range the factor is multiplied into the weights, before they can overflow.
const FACTORS: std::ops::Range<f64> = 1e-3..1e3;
/// Enough to outweigh float32's rounding in a Gram matrix whose weights are fractions.
const GRAM_ROUNDING: f64 = 1e-5;

pub(crate) struct Packed<T> {
    matrix: Arc<Matrix>,
    scaling: Scaling,
    /// Each pixel's offset, unless all are 0.
    offsets: Option<Weights<T>>,
    /// Each pixel's 1 / divisor², unless one divisor is all the scaling.
    inverse_squares: Option<Weights<T>>,
}

/// u = factor · `weights`.
#[derive(Clone)]
pub(crate) struct Folded<T> {
    weights: Weights<T>,
    factor: f64,
    /// Zeros, in which a step is added up where each pixel has its own scale.
    sums: Option<Weights<T>>,
}

impl<T: Real> Features for Packed<T> {
    type Weights = Folded<T>;

    fn new(samples: &Samples, scaling: &Scaling) -> Self {
        let matrix = samples.packed().expect("bytes were checked for").clone();
        let offsets = Weights::from_fn(&matrix, 1, |_, j| scaling.of(j).0);
        let inverse_squares = Weights::from_fn(&matrix, 1, |_, j| scaling.of(j).1.powi(-2));
        Self {
            offsets: scaling.has_offsets().then_some(offsets),
            inverse_squares: (!matches!(scaling, Scaling::Divide(_))).then_some(inverse_squares),
            scaling: scaling.clone(),
            matrix,
        }
    }

    fn import(&self, w: &DMatrix<f64>) -> Folded<T> {
        let u = |k, j| w[(k, j)] / self.scaling.of(j).1;
        Folded { weights: Weights::from_fn(&self.matrix, w.nrows(), u), factor: 1.0, sums: None }
    }

    fn export(&self, u: &Folded<T>) -> DMatrix<f64> {
        let (all, columns) = (u.weights.to_vec(), self.matrix.columns());
        let mut w = DMatrix::from_vec(all.len() / columns, columns, all);
        for (j, mut column) in w.column_iter_mut().enumerate() {
            column *= u.factor * self.scaling.of(j).1;
        }
        w
    }

    #[inline]
    fn scores(&self, batch: Batch, w: &Parameters<Self>, z: &mut Scores) {
        let Folded { weights, factor, .. } = &w.weights;
        z.resize(batch, w.bias.len());
        let Some(offsets) = &self.offsets else {
            return self.matrix.scores(batch, weights, *factor, &w.bias, z.lanes_mut());
        };
        let intercept = |k: usize| w.bias[k] - factor * weights.dot(k, offsets);
        let intercepts: Vec<_> = (0..w.bias.len()).map(intercept).collect();
        self.matrix.scores(batch, weights, *factor, &intercepts, z.lanes_mut());
    }

    #[inline]
    fn update(&self, u: &mut Folded<T>, keep: f64, step: f64, batch: Batch, g: &Scores) {
        u.factor *= keep;
        if !FACTORS.contains(&u.factor) {
            u.weights.scale(std::mem::replace(&mut u.factor, 1.0));
        }
        // Δu = step · Σ g (p − offset) / divisor².
        let step = step / u.factor;
        let Some(inverse_squares) = &self.inverse_squares else {
            let divisor = self.scaling.of(0).1;
            return self.matrix.add_rows(
                batch,
                g.lanes(),
                step / (divisor * divisor),
                &mut u.weights,
            );
        };
        let sums = u.sums.get_or_insert_with(|| Weights::zeros(&self.matrix, g.outputs()));
        self.matrix.add_rows(batch, g.lanes(), step, sums);
        if let Some(offsets) = &self.offsets {
            (0..g.outputs()).for_each(|k| sums.axpy(k, -step * g.sum(k), offsets));
        }
        u.weights.absorb(sums, inverse_squares);
    }
}

impl<T: Real> Products for Packed<T> {
    fn times(
        &self,
        samples: &Samples,
        weights: &DMatrix<f64>,
        bias: &DVector<f64>,
        z: &mut Scores,
    ) {
        self.scores(samples.all(), &self.parameters(weights, bias, true), z);
        z.set_targets(samples.targets(), samples.all());
    }

    fn weighted_sums(&self, samples: &Samples, g: &Scores) -> DMatrix<f64> {
        let mut sums = self.import(&DMatrix::zeros(g.outputs(), samples.columns()));
        self.update(&mut sums, 1.0, 1.0, samples.all(), g);
        self.export(&sums)
    }

    /// It is exact where the weights are 1 and the offsets whole. Otherwise it errs on the large side.
    fn gram(&self, rows: &[(u32, f32)], columns: &[usize]) -> DMatrix<f64> {
        let (raw, pixels) = (self.matrix.gram(rows), self.matrix.columns());
        let (order, d): (Vec<u32>, Vec<f64>) =
            rows.iter().map(|&(row, d)| (row, f64::from(d))).unzip();
        let (sums, total) = (column_sums(&self.matrix, &order, &d), d.iter().sum::<f64>());
        let rounding = if d.iter().all(|&d| d == 1.0) { 0.0 } else { GRAM_ROUNDING };

        let scales: Vec<_> = columns.iter().map(|&j| self.scaling.of(j)).collect();
        let shares: Vec<_> = scales.iter().map(|(_, divisor)| 1.0 / divisor).collect();
        let ones = columns.len();
        let mut gram = DMatrix::from_element(ones + 1, ones + 1, total);
        for (b, &j) in columns.iter().enumerate() {
            let (line, above) = (&raw[j * pixels..][..pixels], sums[j] - scales[b].0 * total);
            let column = &mut gram.as_mut_slice()[b * (ones + 1)..][..ones + 1];
            for (a, &i) in columns.iter().enumerate() {
                let centred = line[i] - scales[b].0 * sums[i] - scales[a].0 * above;
                column[a] = centred * (shares[a] * shares[b]);
            }
            column[b] += rounding * line[j] * (shares[b] * shares[b]);
            column[ones] = above * shares[b];
            gram[(b, ones)] = above * shares[b];
        }
        gram
    }
}

/// Σ d·p over the listed rows p and their weights d.
pub(crate) fn column_sums(matrix: &Matrix, rows: &[u32], d: &[f64]) -> Vec<f64> {
    let mut lanes = vec![Lanes::ZERO; d.len().div_ceil(LANES)];
    for (lanes, d) in lanes.iter_mut().zip(d.chunks(LANES)) {
        lanes.0[..d.len()].copy_from_slice(d);
    }
    let mut sums = Weights::<f64>::zeros(matrix, 1);
    matrix.add_rows(Batch::in_order(rows), &lanes, 1.0, &mut sums);
    sums.to_vec()
}
