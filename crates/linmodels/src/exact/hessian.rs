//! The Hessian H of a cross-entropy, and conjugate gradients on it.

use linkernels::{Lanes, vectorized};
use nalgebra::{DMatrix, DVector};

use super::cholesky::Factor;
use super::design::{Design, Position};
use crate::error::Error;
use crate::scores::Scores;
use crate::settings::Precision;

pub(super) const MAX_PRODUCTS_PER_STEP: usize = 250;

pub(super) struct Preconditioner {
    /// Xᵀ D X / N, and the factor of that with the penalty.
    pub gram: DMatrix<f64>,
    factor: Factor,
    /// The curvature along each column at the start, which says how large its values are.
    curvatures: DVector<f64>,
    /// What is added to the diagonal of H.
    added: DVector<f64>,
}

impl Preconditioner {
    pub fn new(design: &Design, gram: DMatrix<f64>, l2: f64) -> Result<Self, Error> {
        let matrix = design.with_ridge(gram.clone(), l2);
        let curvatures = matrix.diagonal().map(|entry| if entry > 0.0 { entry } else { 1.0 });
        if !curvatures.iter().all(|entry| entry.is_finite()) {
            return Err(Error::Overflow);
        }
        let added = DVector::zeros(curvatures.len());
        Ok(Self { factor: Self::factorise(matrix, &curvatures, 0.0), gram, curvatures, added })
    }

    pub fn refresh(&mut self, design: &Design, l2: f64, damping: f64) {
        let matrix = design.with_ridge(self.gram.clone(), l2);
        self.factor = Self::factorise(matrix, &self.curvatures, damping);
        self.added = &self.curvatures * damping;
    }

    fn factorise(mut matrix: DMatrix<f64>, curvatures: &DVector<f64>, damping: f64) -> Factor {
        // The matrix may be singular.
        matrix.set_diagonal(&(matrix.diagonal() + curvatures * (damping + 1e-10)));
        Factor::new(matrix)
    }

    /// About twice what the objective would lose if the best single weight moved.
    pub fn steepest(&self, gradient: &DMatrix<f64>) -> f64 {
        let rows = gradient.row_iter().zip(&self.curvatures);
        rows.map(|(row, curvature)| row.amax().powi(2) / curvature).fold(0.0, f64::max)
    }

    /// Whether no entry of the gradient is above 1e-8, and that is not just because a feature is
    /// tiny. For a feature far above 1, the limit grows with it.
    pub fn finds_flat(&self, design: &Design, gradient: &DMatrix<f64>, objective: f64) -> bool {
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

pub(super) struct Hessian<'a> {
    design: &'a Design<'a>,
    probabilities: Scores,
    l2: f64,
}

impl<'a> Hessian<'a> {
    pub fn new(design: &'a Design, at: &Position, l2: f64) -> Self {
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
    pub fn approximation(&self) -> DMatrix<f64> {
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
    pub fn solve(
        &self,
        b: &DMatrix<f64>,
        preconditioner: &Preconditioner,
        objective: f64,
    ) -> (DMatrix<f64>, usize) {
        let Preconditioner { factor: m, added, .. } = preconditioner;
        let (mut x, mut residual, mut direction) =
            (self.design.zeros(), b.clone(), m.solve_kept(b));
        let mut size = residual.dot(&direction);
        let least = if self.probabilities.outputs() == 1 { 1e-4 } else { 0.02 };
        let target = size * (size / objective).sqrt().clamp(least, 0.1);
        let mut z = Scores::default();
        for products in 1..=MAX_PRODUCTS_PER_STEP {
            let bent = self.times(&direction, &mut z)
                + direction.map_with_location(|j, _, entry| added[j] * entry);
            let curvature = direction.dot(&bent);
            if curvature <= 0.0 {
                return (if products == 1 { direction } else { x }, products);
            }
            x += &direction * (size / curvature);
            residual -= bent * (size / curvature);
            let preconditioned = m.solve_kept(&residual);
            let next_size = residual.dot(&preconditioned);
            // The residual is about the next gradient, which need not be far flatter than is asked.
            if next_size <= target
                || preconditioner.finds_flat(self.design, &(3.0 * &residual), objective)
            {
                return (x, products);
            }
            direction = preconditioned + direction * (next_size / size);
            size = next_size;
        }
        (x, MAX_PRODUCTS_PER_STEP)
    }
}
