//! The design matrix X as the exact solvers see it: through its products alone.
//!
//! Its columns are the features that are not blank, and last a column of ones if there is a bias.
//! With a bias they are centred, which changes no prediction and keeps a constant offset from
//! drowning their digits. The unknown θ has a row per column of X, and a column per output.

use nalgebra::{DMatrix, DVector};

use crate::columns::column_means;
use crate::error::Error;
use crate::features::{Features, Packed, Products, column_sums, products};
use crate::model::Model;
use crate::problem::Problem;
use crate::samples::Samples;
use crate::scaling::Scaling;
use crate::scores::Scores;
use crate::settings::Precision;

pub(super) struct Design<'a> {
    pub problem: &'a Problem<'a>,
    /// The feature behind each column of X but the bias.
    pub features: Vec<usize>,
    /// What was taken from each of them.
    pub centre: DVector<f64>,
    /// The part of each that cancels in the products or in the model, and leaves rounding behind.
    pub cancelled: DVector<f64>,
    double: Box<dyn Products>,
    single: Option<Packed<f32>>,
}

/// The objective at one θ, without any L1 penalty.
pub(super) struct Position {
    pub theta: DMatrix<f64>,
    pub objective: f64,
    pub scores: Scores,
}

impl<'a> Design<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (train, scaling) = (problem.train, &problem.scaling);
        let means = means_of(train);
        let is_blank = |j: usize| train.is_packed() && means[j] == 0.0 && scaling.of(j).0 == 0.0;
        let features: Vec<_> = (0..train.columns()).filter(|&j| !is_blank(j)).collect();

        let (mut offset, divisor): (Vec<_>, Vec<_>) =
            (0..means.len()).map(|j| scaling.of(j)).unzip();
        if problem.bias {
            // Whole offsets keep the Gram matrix of bytes exact.
            offset = means
                .iter()
                .map(|&mean| if train.is_packed() { mean.round() } else { mean })
                .collect();
        }
        let centre = features.iter().map(|&j| (offset[j] - scaling.of(j).0) / divisor[j]);
        let centre = DVector::from_iterator(features.len(), centre);
        let folded = |j: usize| if train.is_packed() { offset[j] / divisor[j] } else { 0.0 };
        let cancelled =
            centre.map_with_location(|row, _, centre| centre.abs().max(folded(features[row])));
        let centred = Scaling::PerColumn { offset, divisor };
        let single = train.is_packed().then(|| Packed::new(train, &centred));
        Self { problem, features, centre, cancelled, double: products(train, &centred), single }
    }

    pub fn zeros(&self) -> DMatrix<f64> {
        DMatrix::zeros(self.features.len() + usize::from(self.problem.bias), self.problem.outputs())
    }

    /// The model that θ stands for, on the features as they were before centring.
    pub fn model(&self, theta: &DMatrix<f64>) -> Model {
        let (weights, bias) = self.split(theta);
        let shift = theta.rows(0, self.features.len()).tr_mul(&self.centre);
        self.problem.model((weights, bias - shift))
    }

    /// The gradient of the L2 penalty: l2 · θ, but for the bias.
    pub fn ridge(&self, theta: &DMatrix<f64>, l2: f64) -> DMatrix<f64> {
        let mut ridge = theta * l2;
        ridge.rows_range_mut(self.features.len()..).fill(0.0);
        ridge
    }

    /// The Hessian of the L2 penalty, added to `gram`.
    pub fn with_ridge(&self, mut gram: DMatrix<f64>, l2: f64) -> DMatrix<f64> {
        (0..self.features.len()).for_each(|j| gram[(j, j)] += l2);
        gram
    }

    pub fn position(&self, theta: DMatrix<f64>, l2: f64) -> Position {
        let mut scores = Scores::default();
        self.scores(&theta, Precision::Double, &mut scores);
        let loss = scores.total_loss(self.problem.loss) / self.count();
        Position { objective: loss + 0.5 * theta.dot(&self.ridge(&theta, l2)), theta, scores }
    }

    pub fn gradient(&self, at: &Position, l2: f64) -> DMatrix<f64> {
        let mut g = at.scores.clone();
        g.differentiate(self.problem.loss);
        self.mean_of_rows(&g, Precision::Double) + self.ridge(&at.theta, l2)
    }

    /// X θ.
    pub fn scores(&self, theta: &DMatrix<f64>, precision: Precision, z: &mut Scores) {
        let (weights, bias) = self.split(theta);
        self.products(precision).times(self.problem.train, &weights, &bias, z);
    }

    /// Xᵀ G / N.
    pub fn mean_of_rows(&self, g: &Scores, precision: Precision) -> DMatrix<f64> {
        let sums = self.products(precision).weighted_sums(self.problem.train, g);
        let (rows, outputs) = (self.zeros().nrows(), g.outputs());
        let entry =
            |row: usize, k| self.features.get(row).map_or_else(|| g.sum(k), |&j| sums[(k, j)]);
        DMatrix::from_fn(rows, outputs, entry) / self.count()
    }

    /// Xᵀ D X / N, where D has the weights of the listed rows on its diagonal.
    pub fn gram(&self, rows: &[(u32, f32)]) -> DMatrix<f64> {
        let (mut gram, size) = (self.double.gram(rows, &self.features), self.zeros().nrows());
        gram /= self.count();
        if self.problem.bias { gram } else { gram.resize(size, size, 0.0) }
    }

    pub fn count(&self) -> f64 {
        self.problem.train.len() as f64
    }

    fn products(&self, precision: Precision) -> &dyn Products {
        match (&self.single, precision) {
            (Some(single), Precision::Single) => single,
            _ => &*self.double,
        }
    }

    /// The weights of all the features, and the bias.
    fn split(&self, theta: &DMatrix<f64>) -> (DMatrix<f64>, DVector<f64>) {
        let mut weights = DMatrix::zeros(theta.ncols(), self.problem.train.columns());
        for (row, &j) in self.features.iter().enumerate() {
            weights.column_mut(j).tr_copy_from(&theta.row(row));
        }
        let bias =
            |k: usize, _| if self.problem.bias { theta[(self.features.len(), k)] } else { 0.0 };
        (weights, DVector::from_fn(theta.ncols(), bias))
    }
}

fn means_of(samples: &Samples) -> Vec<f64> {
    let Some(matrix) = samples.packed() else {
        // Measured from the first row, a constant column's mean is exact.
        let values = samples.reals().expect("what is not packed is real");
        let first = &values[..samples.columns()];
        let above = column_means(values, first, &vec![1.0; first.len()], |x| x);
        return first.iter().zip(above).map(|(first, above)| first + above).collect();
    };
    let sums = column_sums(matrix, samples.all().rows(), &vec![1.0; samples.len()]);
    sums.into_iter().map(|sum| sum / samples.len() as f64).collect()
}

/// Least squares as ½ θᵀAθ − θᵀB + c, before any penalty.
pub(super) struct NormalEquations {
    pub a: DMatrix<f64>,
    pub b: DMatrix<f64>,
    pub c: f64,
    /// The θ from which they measure: no weights, and the best bias for that.
    pub origin: DMatrix<f64>,
}

impl NormalEquations {
    pub fn new(design: &Design) -> Result<Self, Error> {
        let Problem { train, loss, bias, .. } = *design.problem;
        let mut origin = design.zeros();
        if bias {
            // The gradient z − y is minus the target at z = 0. Centring it too keeps its digits.
            let mut z = Scores::constant(train, &vec![0.0; origin.ncols()]);
            let g = z.differentiate(loss);
            for k in 0..g.outputs() {
                origin[(design.features.len(), k)] = -g.sum(k) / design.count();
            }
        }
        let scores = Scores::constant(train, design.split(&origin).1.as_slice());
        let at =
            Position { objective: scores.total_loss(loss) / design.count(), theta: origin, scores };

        let rows: Vec<_> = train.all().rows().iter().map(|&row| (row, 1.0)).collect();
        let a = design.gram(&rows);
        if !at.objective.is_finite() || !a.diagonal().iter().all(|entry| entry.is_finite()) {
            return Err(Error::Overflow);
        }
        Ok(Self { a, b: -design.gradient(&at, 0.0), c: at.objective, origin: at.theta })
    }
}
