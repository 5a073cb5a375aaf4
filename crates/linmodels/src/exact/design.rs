//! The design matrix X as the exact solvers see it: through its products alone.
//!
//! Its columns are the features that are not zero throughout, and last a column of ones if there is
//! a bias. The unknown θ has a row per column of X, and a column per output.

use linkernels::{LANES, Lanes, Real, Weights};
use nalgebra::{DMatrix, DVector};

use crate::model::Model;
use crate::parameters::Parameters;
use crate::problem::Problem;
use crate::scores::Scores;

pub(super) struct Design<'a> {
    pub problem: &'a Problem<'a>,
    /// The pixel behind each column of X but the bias.
    pub pixels: Vec<usize>,
    /// The sum of each pixel over the training set.
    totals: Vec<f64>,
}

impl<'a> Design<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let count = problem.train.len();
        let totals = raw_sums::<f64>(problem, &vec![Lanes::splat(1.0); count.div_ceil(LANES)], 1);
        let is_used = |&pixel: &usize| totals[pixel] != count as f64 * problem.scaling.of(pixel).0;
        Self { problem, pixels: (0..problem.pixels()).filter(is_used).collect(), totals }
    }

    pub fn zeros(&self) -> DMatrix<f64> {
        DMatrix::zeros(self.pixels.len() + usize::from(self.problem.bias), self.problem.outputs())
    }

    pub fn model(&self, theta: &DMatrix<f64>) -> Model {
        let mut model = self.problem.uniform_model(0.0);
        for (row, &pixel) in self.pixels.iter().enumerate() {
            model.weights.column_mut(pixel).tr_copy_from(&theta.row(row));
        }
        if self.problem.bias {
            model.bias.tr_copy_from(&theta.row(self.pixels.len()));
        }
        model
    }

    /// The gradient of the L2 penalty: l2 · θ, but for the bias.
    pub fn ridge(&self, theta: &DMatrix<f64>) -> DMatrix<f64> {
        let mut ridge = theta * self.problem.penalty.l2;
        ridge.rows_range_mut(self.pixels.len()..).fill(0.0);
        ridge
    }

    /// X θ.
    pub fn scores<T: Real>(&self, theta: &DMatrix<f64>, scores: &mut Scores) {
        let train = self.problem.train;
        Parameters::<T>::new(&self.model(theta), train).score(train, train.all(), scores);
    }

    /// Xᵀ G / N.
    pub fn mean_of_rows<T: Real>(&self, g: &Scores) -> DMatrix<f64> {
        let (sums, mut mean) = (raw_sums::<T>(self.problem, &g.lanes, g.outputs), self.zeros());
        for (output, mut column) in mean.column_iter_mut().enumerate() {
            let total = g.sum(output);
            column.fill(total);
            for (entry, &pixel) in column.iter_mut().zip(&self.pixels) {
                let (minimum, range) = self.problem.scaling.of(pixel);
                *entry = (sums[pixel * g.outputs + output] - minimum * total) / range;
            }
        }
        mean / self.problem.train.len() as f64
    }

    /// Least squares as ½ θᵀAθ − θᵀB + a constant: A, B, and the constant.
    pub fn normal_equations(&self) -> (DMatrix<f64>, DMatrix<f64>, f64) {
        let (train, loss) = (self.problem.train, self.problem.loss);
        let rows: Vec<_> = train.all().rows().iter().map(|&row| (row, 1.0)).collect();
        let a = self.assemble(&train.matrix.gram(&rows), &self.totals, train.len() as f64);
        // At θ = 0 the gradient z − y is minus the target.
        let mut z = Scores::default();
        self.scores::<f32>(&self.zeros(), &mut z);
        let constant = z.total_loss(loss) / train.len() as f64;
        z.differentiate(loss);
        (a, -self.mean_of_rows::<f64>(&z), constant)
    }

    /// Xᵀ D X / N + l2 I, where D has the weights of the listed rows on its diagonal.
    pub fn weighted_gram(&self, rows: &[(u32, f32)]) -> DMatrix<f64> {
        let mut weights = vec![Lanes::ZERO; self.problem.train.len().div_ceil(LANES)];
        for &(row, weight) in rows {
            weights[row as usize / LANES].0[row as usize % LANES] = weight.into();
        }
        let total = weights.iter().map(|lanes| lanes.sum()).sum();
        let gram = self.problem.train.matrix.gram(rows);
        self.assemble(&gram, &raw_sums::<f32>(self.problem, &weights, 1), total)
    }

    /// From Σ d·pixels·pixelsᵀ, Σ d·pixels and Σ d, in grey levels, to features.
    fn assemble(&self, gram: &[f64], sums: &[f64], total: f64) -> DMatrix<f64> {
        let (problem, features, size) = (self.problem, self.pixels.len(), self.zeros().nrows());
        let of = |f: &dyn Fn(usize) -> f64| {
            DVector::from_iterator(features, self.pixels.iter().map(|&j| f(j)))
        };
        let (low, share) =
            (of(&|j| problem.scaling.of(j).0), of(&|j| 1.0 / problem.scaling.of(j).1));
        let above = of(&|j| sums[j]) - &low * total;
        let count = problem.train.len() as f64;
        let entry = |a: usize, b: usize| match (self.pixels.get(a), self.pixels.get(b)) {
            (Some(&i), Some(&j)) => {
                (gram[j * sums.len() + i] - low[a] * sums[j] - low[b] * above[a])
                    * (share[a] * share[b])
            }
            (None, None) => total,
            _ => above[a.min(b)] * share[a.min(b)],
        };
        let mut matrix = DMatrix::from_fn(size, size, |a, b| entry(a, b) * (1.0 / count));
        (0..features).for_each(|j| matrix[(j, j)] += problem.penalty.l2);
        matrix
    }
}

/// Σ c · pixels over the training set, ordered by pixel and then by output.
fn raw_sums<T: Real>(problem: &Problem, c: &[Lanes], outputs: usize) -> Vec<f64> {
    let mut sums = Weights::<T>::zeros(&problem.train.matrix, outputs);
    problem.train.matrix.add_rows(problem.train.all(), c, 1.0, &mut sums);
    sums.to_vec()
}
