//! A model in the form that the kernels use.
//!
//! The kernels see grey levels, so the scaling is folded into the model: with u = w / range,
//! w·x + b = u·pixels + (b − u·minimum).

use linkernels::{Batch, Lanes, Matrix, Real, Weights};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::loss::Loss;
use crate::model::{Model, Scaling};
use crate::problem::Problem;
use crate::samples::Samples;
use crate::scores::Scores;

/// Samples that one thread scores at a time.
pub(crate) const CHUNK: usize = 512;

#[derive(Clone)]
pub(crate) struct Parameters<T> {
    /// u.
    weights: Weights<T>,
    /// b − u·minimum.
    intercept: Vec<f64>,
}

impl<T: Real> Parameters<T> {
    pub fn new(model: &Model, samples: &Samples) -> Self {
        assert_eq!(model.weights.ncols(), samples.matrix.columns(), "pixels per image");
        let u = |k, pixel| model.weights[(k, pixel)] / model.scaling.of(pixel).1;
        let weights = Weights::from_fn(&samples.matrix, model.bias.len(), u);
        let mut intercept = model.bias.as_slice().to_vec();
        if let Scaling::MinMax { minimum, .. } = &model.scaling {
            for (k, intercept) in intercept.iter_mut().enumerate() {
                *intercept -=
                    (0..).zip(minimum).map(|(j, &low)| u(k, j) * f64::from(low)).sum::<f64>();
            }
        }
        Self { weights, intercept }
    }

    pub fn to_model(&self, problem: &Problem) -> Model {
        let mut model = problem.uniform_model(0.0);
        model.weights =
            DMatrix::from_vec(model.bias.len(), problem.pixels(), self.weights.to_vec());
        let mut bias = DVector::from_column_slice(&self.intercept);
        for (pixel, mut column) in model.weights.column_iter_mut().enumerate() {
            let (minimum, range) = problem.scaling.of(pixel);
            bias.axpy(minimum, &column, 1.0);
            column *= range;
        }
        if problem.bias {
            model.bias = bias;
        }
        model
    }

    #[inline]
    pub fn score(&self, samples: &Samples, batch: Batch, scores: &mut Scores) {
        scores.compute(samples, batch, &self.weights, &self.intercept);
    }

    /// The accuracy and the mean loss of each of `models`. They share one pass over the samples.
    pub fn assess(models: &[Self], samples: &Samples, loss: &dyn Loss) -> Vec<(f64, f64)> {
        let chunks: Vec<_> = samples.all().split(CHUNK).collect();
        let assess = |scores: &mut Scores, chunk| -> Vec<_> {
            let of_model = |model: &Self| {
                model.score(samples, chunk, scores);
                (scores.correct() as f64, scores.total_loss(loss))
            };
            models.iter().map(of_model).collect()
        };
        // Collected and then added in order, so that the number of threads changes no digit.
        let parts: Vec<_> =
            chunks.into_par_iter().with_min_len(4).map_init(Scores::default, assess).collect();
        let means = |model: usize| {
            let correct: f64 = parts.iter().map(|part| part[model].0).sum();
            let total: f64 = parts.iter().map(|part| part[model].1).sum();
            (correct / samples.len() as f64, total / samples.len() as f64)
        };
        (0..models.len()).map(means).collect()
    }
}

/// Parameters that SGD can move.
pub(crate) struct Learner<'a, T> {
    pub parameters: Parameters<T>,
    problem: &'a Problem<'a>,
    min_max: Option<MinMax<T>>,
}

/// What it takes to step when each pixel has its own scale.
struct MinMax<T> {
    /// The minimum of each pixel, as one image.
    darkest: Matrix,
    /// 1 / range².
    factors: Weights<T>,
    sum: Weights<T>,
    lanes: Vec<Lanes>,
}

impl<'a, T: Real> Learner<'a, T> {
    pub fn new(problem: &'a Problem<'a>, start: &Model) -> Self {
        let (samples, outputs) = (problem.train, start.bias.len());
        let min_max = match &problem.scaling {
            Scaling::Divide(_) => None,
            Scaling::MinMax { minimum, range } => Some(MinMax {
                darkest: Matrix::new(minimum, samples.shape.0, samples.shape.1).expect("one image"),
                factors: Weights::from_fn(&samples.matrix, outputs, |_, j| {
                    f64::from(range[j]).powi(-2)
                }),
                sum: Weights::zeros(&samples.matrix, outputs),
                lanes: vec![Lanes::ZERO; outputs],
            }),
        };
        Self { parameters: Parameters::new(start, samples), problem, min_max }
    }

    /// W ← W − decay·W + step·Σ g xᵀ and b ← b + step·Σ g, over the batch's samples x and gradients g.
    #[inline]
    pub fn update(&mut self, decay: f64, step: f64, batch: Batch, g: &Scores) {
        let (matrix, parameters) = (&self.problem.train.matrix, &mut self.parameters);
        if let Some(min_max) = &mut self.min_max {
            min_max.shift_intercept(parameters, 1.0);
        }
        if decay != 0.0 {
            parameters.weights.decay(decay);
        }
        if self.problem.bias {
            (0..).zip(&mut parameters.intercept).for_each(|(k, bias)| *bias += step * g.sum(k));
        }
        let Some(min_max) = &mut self.min_max else {
            let (_, range) = self.problem.scaling.of(0);
            return matrix.add_rows(
                batch,
                &g.lanes,
                step / (range * range),
                &mut parameters.weights,
            );
        };
        // Δu = step · Σ g (pixels − minimum) / range².
        matrix.add_rows(batch, &g.lanes, step, &mut min_max.sum);
        (0..).zip(&mut min_max.lanes).for_each(|(k, lanes)| lanes.0[0] = g.sum(k));
        min_max.darkest.add_rows(Batch::new(&[0]), &min_max.lanes, -step, &mut min_max.sum);
        parameters.weights.absorb(&mut min_max.sum, &min_max.factors);
        min_max.shift_intercept(parameters, -1.0);
    }
}

impl<T: Real> MinMax<T> {
    /// Adds sign · u·minimum to the intercept: +1 turns it into the bias, and −1 turns it back.
    fn shift_intercept(&mut self, parameters: &mut Parameters<T>, sign: f64) {
        let Parameters { weights, intercept } = parameters;
        intercept.iter_mut().for_each(|intercept| *intercept *= sign);
        self.darkest.scores(Batch::new(&[0]), weights, intercept, &mut self.lanes);
        intercept.iter_mut().zip(&self.lanes).for_each(|(intercept, z)| *intercept = sign * z.0[0]);
    }
}
