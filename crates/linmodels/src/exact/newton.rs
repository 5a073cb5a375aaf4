//! Logistic and softmax regression, by Newton's method.
//!
//! Each step solves H d = −g roughly, by conjugate gradients, which need only products with the
//! Hessian H (Lin, Weng and Keerthi, *Trust region Newton method for logistic regression*, 2008).
//! They are preconditioned by Xᵀ D X, where D is each sample's mean curvature over the outputs.
//! Only the gradient and the objective decide where the method ends, so only they need float64.

use linkernels::{Lanes, vectorized};
use nalgebra::{DMatrix, DVector};

use super::cholesky::Factor;
use super::design::{Design, Position};
use crate::error::Error;
use crate::scores::Scores;
use crate::settings::Precision;

const MAX_STEPS: usize = 200;
const MAX_PRODUCTS_PER_STEP: usize = 250;
/// Once a step takes this many products, a fresh preconditioner pays for itself.
const STALE: usize = 12;

/// `earlier` is what the solve for a stronger penalty left, if there was one.
pub(super) fn solve(
    design: &Design,
    l2: f64,
    start: &DMatrix<f64>,
    earlier: &mut Option<Preconditioner>,
) -> Result<DMatrix<f64>, Error> {
    let train = design.problem.train;
    let is_empty = |class| train.targets().iter().all(|target| target.class() != class);
    if design.problem.bias && (0..train.class_count().unwrap_or(0)).any(is_empty) {
        return Err(Error::EmptyClass);
    }
    let mut at = design.position(start.clone(), l2);
    let gram = earlier
        .take()
        .map_or_else(|| Hessian::new(design, &at, l2).approximation(), |earlier| earlier.gram);
    let preconditioner = earlier.insert(Preconditioner::new(design, gram, l2)?);
    let mut products = 0;
    for step in 0..MAX_STEPS {
        if l2 == 0.0 && step > 0 && at.scores.correct() == train.len() {
            return Err(Error::Separable);
        }
        let gradient = design.gradient(&at, l2);
        if preconditioner.finds_flat(design, &gradient, at.objective) {
            return Ok(at.theta);
        }
        let hessian = Hessian::new(design, &at, l2);
        if products >= STALE {
            preconditioner.refresh(design, hessian.approximation(), l2);
        }
        let direction;
        (direction, products) = hessian.solve(&-&gradient, &preconditioner.factor, at.objective);

        // Near the optimum, the objective is −g·d / 2 above it.
        let slope = gradient.dot(&direction);
        let is_last = design.problem.outputs() > 1
            && products < MAX_PRODUCTS_PER_STEP
            && -slope <= 2e-6 * at.objective;
        at = line_search(design, &at, &direction, slope, l2)
            .ok_or(Error::NotConverged { steps: step })?;
        if is_last {
            return Ok(at.theta);
        }
    }
    Err(Error::NotConverged { steps: MAX_STEPS })
}

/// Halves the step until the objective falls by enough.
fn line_search(
    design: &Design,
    from: &Position,
    direction: &DMatrix<f64>,
    slope: f64,
    l2: f64,
) -> Option<Position> {
    for halvings in 0..40 {
        let length = 0.5f64.powi(halvings);
        let next = design.position(&from.theta + direction * length, l2);
        if next.objective <= from.objective * (1.0 + 1e-12) + 1e-4 * length * slope {
            return Some(next);
        }
    }
    None
}

pub(super) struct Preconditioner {
    /// Xᵀ D X / N, and the factor of that with the penalty.
    gram: DMatrix<f64>,
    factor: Factor,
    /// The curvature along each column at the start, which says how large its values are.
    curvatures: DVector<f64>,
}

impl Preconditioner {
    fn new(design: &Design, gram: DMatrix<f64>, l2: f64) -> Result<Self, Error> {
        let matrix = design.with_ridge(gram.clone(), l2);
        let curvatures = matrix.diagonal().map(|entry| if entry > 0.0 { entry } else { 1.0 });
        if !curvatures.iter().all(|entry| entry.is_finite()) {
            return Err(Error::Overflow);
        }
        Ok(Self { factor: Self::factorise(matrix, &curvatures), gram, curvatures })
    }

    fn refresh(&mut self, design: &Design, gram: DMatrix<f64>, l2: f64) {
        self.factor = Self::factorise(design.with_ridge(gram.clone(), l2), &self.curvatures);
        self.gram = gram;
    }

    fn factorise(mut matrix: DMatrix<f64>, curvatures: &DVector<f64>) -> Factor {
        // The matrix may be singular.
        matrix.set_diagonal(&(matrix.diagonal() + curvatures * 1e-10));
        Factor::new(&matrix)
    }

    /// Whether no entry of the gradient is above 1e-8, and that is not just because a feature is
    /// tiny. For a feature far above 1, the limit grows with it.
    fn finds_flat(&self, design: &Design, gradient: &DMatrix<f64>, objective: f64) -> bool {
        for j in 0..gradient.nrows() {
            // Centring took this much of the bias's gradient out of the feature's.
            let centre = design.centre.get(j).map_or(0.0, |centre| centre.abs().min(1.0));
            let entry = gradient.row(j).amax() + centre * gradient.row(gradient.nrows() - 1).amax();
            if entry > 1e-8 * self.curvatures[j].sqrt().max(1.0) {
                return false;
            }
        }
        gradient.dot(&self.factor.solve_kept(gradient)) <= 1e-7 * objective
    }
}

struct Hessian<'a> {
    design: &'a Design<'a>,
    probabilities: Scores,
    l2: f64,
}

impl<'a> Hessian<'a> {
    fn new(design: &'a Design, at: &Position, l2: f64) -> Self {
        let mut probabilities = at.scores.clone();
        probabilities.apply(design.problem.loss.link());
        Self { design, probabilities, l2 }
    }

    /// H v. For one sample, the Hessian with respect to the scores is diag(p) − p pᵀ.
    fn times(&self, v: &DMatrix<f64>, z: &mut Scores) -> DMatrix<f64> {
        self.design.scores(v, Precision::Single, z);
        let outputs = z.outputs();
        let blocks = z
            .lanes_mut()
            .chunks_exact_mut(outputs)
            .zip(self.probabilities.lanes().chunks_exact(outputs));
        vectorized(
            #[inline(always)]
            || {
                for (z, p) in blocks {
                    let mut mean = Lanes::ZERO;
                    z.iter().zip(p).for_each(|(&z, &p)| mean += p * z);
                    z.iter_mut().zip(p).for_each(|(z, &p)| *z = p * (*z - mean));
                }
            },
        );
        self.design.mean_of_rows(z, Precision::Single) + self.design.ridge(v, self.l2)
    }

    /// Xᵀ D X / N, leaving out the samples that hardly curve the objective.
    fn approximation(&self) -> DMatrix<f64> {
        let (p, samples) = (&self.probabilities, self.design.problem.train.len());
        let mut rows = Vec::with_capacity(samples);
        for i in 0..samples {
            let total: f64 = (0..p.outputs()).map(|k| p[(i, k)] * (1.0 - p[(i, k)])).sum();
            rows.push((i as u32, (total / p.outputs() as f64) as f32));
        }
        let mean = rows.iter().map(|row| row.1).sum::<f32>() / samples as f32;
        rows.retain(|row| row.1 > 0.01 * mean);
        self.design.gram(&rows)
    }

    /// Roughly H⁻¹ b, the more closely the nearer the optimum is, and the products that it took.
    fn solve(&self, b: &DMatrix<f64>, m: &Factor, objective: f64) -> (DMatrix<f64>, usize) {
        let (mut x, mut residual, mut direction) =
            (self.design.zeros(), b.clone(), m.solve_kept(b));
        let mut size = residual.dot(&direction);
        let least = if self.probabilities.outputs() == 1 { 1e-4 } else { 0.02 };
        let target = size * (size / objective).sqrt().clamp(least, 0.1);
        let mut z = Scores::default();
        for products in 1..=MAX_PRODUCTS_PER_STEP {
            let bent = self.times(&direction, &mut z);
            let curvature = direction.dot(&bent);
            if curvature <= 0.0 {
                return (if products == 1 { direction } else { x }, products);
            }
            x += &direction * (size / curvature);
            residual -= bent * (size / curvature);
            let preconditioned = m.solve_kept(&residual);
            let next_size = residual.dot(&preconditioned);
            if next_size <= target {
                return (x, products);
            }
            direction = preconditioned + direction * (next_size / size);
            size = next_size;
        }
        (x, MAX_PRODUCTS_PER_STEP)
    }
}
