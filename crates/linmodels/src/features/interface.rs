//! What a solver may ask of its samples, however they are stored.

use std::ops::{Mul, SubAssign};

use linkernels::Batch;
use nalgebra::{DMatrix, DVector};

use crate::samples::Samples;
use crate::scaling::Scaling;
use crate::scores::Scores;

/// The matrix X, with the scaled features of one sample in each row.
pub(crate) trait Features: Sized + Send + Sync + 'static {
    /// W, in the layout that suits X.
    type Weights: Clone + Send + Sync;

    fn new(samples: &Samples, scaling: &Scaling) -> Self;

    /// From a row of weights for each output, and back.
    fn import(&self, weights: &DMatrix<f64>) -> Self::Weights;
    fn export(&self, weights: &Self::Weights) -> DMatrix<f64>;

    /// z = Wx + b, for each sample x of the batch.
    fn scores(&self, batch: Batch, w: &Parameters<Self>, z: &mut Scores);

    /// W ← keep·W + step·Σ g xᵀ, over the samples x of the batch.
    fn update(&self, weights: &mut Self::Weights, keep: f64, step: f64, batch: Batch, g: &Scores);

    fn parameters(
        &self,
        weights: &DMatrix<f64>,
        bias: &DVector<f64>,
        has_bias: bool,
    ) -> Parameters<Self> {
        Parameters { weights: self.import(weights), bias: bias.as_slice().to_vec(), has_bias }
    }

    fn read(&self, w: &Parameters<Self>) -> (DMatrix<f64>, DVector<f64>) {
        (self.export(&w.weights), DVector::from_column_slice(&w.bias))
    }

    /// One model with the outputs of all these, so that each sample is read once for all of them.
    fn stack(&self, models: &[&Parameters<Self>]) -> Parameters<Self> {
        if let [only] = *models {
            return only.clone();
        }
        let parts: Vec<_> = models.iter().map(|w| self.export(&w.weights)).collect();
        let (outputs, columns) = parts[0].shape();
        let weight = |k: usize, j: usize| parts[k / outputs][(k % outputs, j)];
        Parameters {
            weights: self.import(&DMatrix::from_fn(parts.len() * outputs, columns, weight)),
            bias: models.iter().flat_map(|w| w.bias.clone()).collect(),
            has_bias: true,
        }
    }
}

/// W and b.
pub(crate) struct Parameters<X: Features> {
    pub weights: X::Weights,
    pub bias: Vec<f64>,
    /// Whether b is learned.
    has_bias: bool,
}

impl<X: Features> Clone for Parameters<X> {
    fn clone(&self) -> Self {
        Self { weights: self.weights.clone(), bias: self.bias.clone(), ..*self }
    }
}

/// The gradient Xᵀg / count + l2·W on a batch. It is never written out, but goes straight into W.
pub(crate) struct Gradient<'a, X> {
    pub x: &'a X,
    pub batch: Batch<'a>,
    pub g: &'a Scores,
    pub count: usize,
    pub l2: f64,
}

/// `lr * gradient`.
pub(crate) struct Step<'a, X>(f64, Gradient<'a, X>);

impl<'a, X> Mul<Gradient<'a, X>> for f64 {
    type Output = Step<'a, X>;

    fn mul(self, gradient: Gradient<'a, X>) -> Step<'a, X> {
        Step(self, gradient)
    }
}

impl<X: Features> SubAssign<Step<'_, X>> for Parameters<X> {
    #[inline]
    fn sub_assign(&mut self, Step(lr, Gradient { x, batch, g, count, l2 }): Step<X>) {
        let step = -lr / count as f64;
        x.update(&mut self.weights, 1.0 - lr * l2, step, batch, g);
        if self.has_bias {
            for (k, bias) in self.bias.iter_mut().enumerate() {
                *bias += step * g.sum(k);
            }
        }
    }
}

/// The same products over all the samples at once, on ordinary matrices.
pub(crate) trait Products: Sync {
    /// X Wᵀ + b, with the targets of `samples`.
    fn times(&self, samples: &Samples, weights: &DMatrix<f64>, bias: &DVector<f64>, z: &mut Scores);

    /// gᵀ X.
    fn weighted_sums(&self, samples: &Samples, g: &Scores) -> DMatrix<f64>;

    /// Σ d x xᵀ over the listed rows and their weights d, where x is the listed `columns` and a 1.
    fn gram(&self, rows: &[(u32, f32)], columns: &[usize]) -> DMatrix<f64>;
}
