//! Logistic and softmax regression, by Newton's method.
//!
//! Each step solves H d = −g roughly, by conjugate gradients, which need only products with the
//! Hessian H (Lin, Weng and Keerthi, *Trust region Newton method for logistic regression*, 2008).
//! They are preconditioned by Xᵀ D X, where D is each sample's mean curvature over the outputs.
//! Only the gradient and the objective decide where the method ends, so only they need float64.

use linkernels::{Lanes, vectorized};
use nalgebra::{Cholesky, DMatrix, Dyn};

use super::design::Design;
use crate::error::Error;

use crate::scores::Scores;

const MAX_STEPS: usize = 200;
const MAX_PRODUCTS_PER_STEP: usize = 250;
/// Once a step takes this many products, a fresh preconditioner pays for itself.
const STALE: usize = 12;

/// The objective and its derivatives at one θ.
struct Position {
    theta: DMatrix<f64>,
    objective: f64,
    scores: Scores,
}

pub(super) fn solve(design: &Design) -> Result<DMatrix<f64>, Error> {
    let problem = design.problem;
    let is_empty = |class| !problem.train.classes().contains(&(class as u8));
    if problem.bias && (0..problem.train.class_count).any(is_empty) {
        return Err(Error::EmptyClass);
    }
    let mut at = Position::new(design, design.zeros());
    let (mut preconditioner, mut products) = (None, 0);
    for step in 0..MAX_STEPS {
        if problem.penalty.l2 == 0.0 && step > 0 && at.scores.correct() == problem.train.len() {
            return Err(Error::Separable);
        }
        let gradient = at.gradient(design);
        if gradient.amax() <= 1e-8 {
            return Ok(at.theta);
        }
        let hessian = Hessian::new(design, at.scores.clone());
        if step == 0 || products >= STALE {
            preconditioner = hessian.preconditioner().or(preconditioner);
        }
        let Some(preconditioner) = &preconditioner else { break };
        let direction;
        (direction, products) = hessian.solve(&-&gradient, preconditioner, at.objective);

        // Near the optimum, the objective is −g·d / 2 above it.
        let slope = gradient.dot(&direction);
        let is_last = !problem.loss.is_binary()
            && products < MAX_PRODUCTS_PER_STEP
            && -slope <= 2e-6 * at.objective;
        let mut lengths = (0..40).map(|halvings| 0.5f64.powi(halvings));
        let lower = lengths.find_map(|length| {
            let next = Position::new(design, &at.theta + &direction * length);
            let enough = at.objective * (1.0 + 1e-12) + 1e-4 * length * slope;
            (next.objective <= enough).then_some(next)
        });
        at = lower.ok_or(Error::NotConverged { steps: step })?;
        if is_last {
            return Ok(at.theta);
        }
    }
    Err(Error::NotConverged { steps: MAX_STEPS })
}

impl Position {
    fn new(design: &Design, theta: DMatrix<f64>) -> Self {
        let mut scores = Scores::default();
        design.scores::<f64>(&theta, &mut scores);
        let loss = scores.total_loss(design.problem.loss) / design.problem.train.len() as f64;
        Self { objective: loss + 0.5 * theta.dot(&design.ridge(&theta)), theta, scores }
    }

    fn gradient(&self, design: &Design) -> DMatrix<f64> {
        let mut g = self.scores.clone();
        g.differentiate(design.problem.loss);
        design.mean_of_rows::<f64>(&g) + design.ridge(&self.theta)
    }
}

struct Hessian<'a> {
    design: &'a Design<'a>,
    probabilities: Scores,
}

impl<'a> Hessian<'a> {
    fn new(design: &'a Design, mut scores: Scores) -> Self {
        let link = design.problem.loss.link();
        let blocks = scores.lanes.chunks_exact_mut(scores.outputs);
        vectorized(
            #[inline(always)]
            || {
                for z in blocks {
                    link.apply(z)
                }
            },
        );
        scores.clear_padding();
        Self { design, probabilities: scores }
    }

    /// H v. For one sample, the Hessian with respect to the scores is diag(p) − p pᵀ.
    fn times(&self, v: &DMatrix<f64>, z: &mut Scores) -> DMatrix<f64> {
        self.design.scores::<f32>(v, z);
        let blocks = z
            .lanes
            .chunks_exact_mut(z.outputs)
            .zip(self.probabilities.lanes.chunks_exact(z.outputs));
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
        self.design.mean_of_rows::<f32>(z) + self.design.ridge(v)
    }

    fn preconditioner(&self) -> Option<Cholesky<f64, Dyn>> {
        let (p, samples) = (&self.probabilities, self.design.problem.train.len());
        let curvature = |i| {
            (0..p.outputs).map(|k| p.get(i, k) * (1.0 - p.get(i, k))).sum::<f64>()
                / p.outputs as f64
        };
        let mut rows: Vec<_> = (0..samples).map(|i| (i as u32, curvature(i) as f32)).collect();
        let mean = rows.iter().map(|row| row.1).sum::<f32>() / samples as f32;
        rows.retain(|row| row.1 > 0.01 * mean);
        let mut matrix = self.design.weighted_gram(&rows);
        // Enough to outweigh float32's rounding where the matrix is singular.
        matrix.set_diagonal(&matrix.diagonal().map(|entry| entry * (1.0 + 1e-5) + 1e-12));
        matrix.cholesky()
    }

    /// Roughly H⁻¹ b, the more closely the nearer the optimum is, and the products that it took.
    fn solve(
        &self,
        b: &DMatrix<f64>,
        m: &Cholesky<f64, Dyn>,
        objective: f64,
    ) -> (DMatrix<f64>, usize) {
        let (mut x, mut residual, mut direction) = (self.design.zeros(), b.clone(), m.solve(b));
        let mut size = residual.dot(&direction);
        let least = if self.probabilities.outputs == 1 { 1e-4 } else { 0.02 };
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
            let preconditioned = m.solve(&residual);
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
