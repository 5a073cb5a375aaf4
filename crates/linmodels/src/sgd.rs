//! Mini-batch stochastic gradient descent. The algorithm is the first function.

use linkernels::Batch;

use crate::curve::Trained;
use crate::error::{Error, require};
use crate::features::{CACHED, Features, Gradient, Packed, Parameters, Reals};
use crate::observer::Observer;
use crate::problem::Problem;
use crate::scores::Scores;
use crate::settings::{Precision, Reduction, Setup, Sgd};

/// Trains the weights `w` on the samples `x`, and shows them to the observer after each epoch.
fn descend<X: Features>(
    sgd: &Sgd,
    problem: &Problem,
    x: &X,
    w: &mut Parameters<X>,
    orders: impl Iterator<Item = Vec<u32>>,
    observer: &mut Observer<X>,
) {
    let (y, loss, l2) = (problem.train.targets(), problem.loss, problem.penalty.l2);
    let mut lr = sgd.lr;
    let mut z = Scores::default();

    for order in orders {
        for batch in Batch::new(&order).split(sgd.batch_size) {
            // z = Wx + b, for each sample x of the batch.
            x.scores(batch, w, &mut z);

            // g = ∂loss/∂z.
            let g = z.set_targets(y, batch).differentiate(loss);

            // Xᵀg / count + l2·W.
            let count = if sgd.reduction == Reduction::Mean { batch.rows().len() } else { 1 };
            let gradient = Gradient { x, batch, g, count, l2 };

            *w -= lr * gradient;
        }
        lr *= sgd.schedule.annealing();

        if observer.see(w, &order).is_break() {
            break;
        }
    }
}

impl Sgd {
    /// Trains a model. A run that diverges is no error: its [`Curve`](crate::Curve) says so.
    ///
    /// # Errors
    /// As [`Self::validate`], or if the problem makes no sense.
    pub fn train(&self, problem: &Problem) -> Result<Trained, Error> {
        self.train_reporting(problem, |_| {})
    }

    /// As [`Self::train`], calling `progress` with each number of further epochs or iterations done.
    ///
    /// # Errors
    /// As [`Self::train`].
    pub fn train_reporting(
        &self,
        problem: &Problem,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Trained, Error> {
        self.train_from(problem, Setup { progress: &progress, ..Setup::new(self, problem) })
    }

    /// As [`Self::train`], with starting weights and batches of your own.
    ///
    /// # Errors
    /// As [`Self::train`], or if the setup does not fit the problem.
    pub fn train_from(&self, problem: &Problem, setup: Setup) -> Result<Trained, Error> {
        self.validate()?;
        problem.validate(&setup.start)?;
        require(problem.penalty.l1 == 0.0, "SGD does not support an L1 penalty")?;

        let is_single = self.precision == Precision::Single && suits_float32(problem);
        match (problem.train.is_packed(), is_single) {
            (false, true) => self.train_on::<Reals<f32>>(problem, setup),
            (false, false) => self.train_on::<Reals<f64>>(problem, setup),
            (true, true) => self.train_on::<Packed<f32>>(problem, setup),
            (true, false) => self.train_on::<Packed<f64>>(problem, setup),
        }
    }

    fn train_on<X: Features>(&self, problem: &Problem, setup: Setup) -> Result<Trained, Error> {
        Observer::<X>::watch(self, problem, setup, |x, w, orders, observer| {
            descend(self, problem, x, w, orders, observer);
        })
    }
}

fn suits_float32(Problem { train, scaling, .. }: &Problem) -> bool {
    match train.reals() {
        // Taking offsets away after the products would cancel most of float32's digits.
        None => !scaling.has_offsets(),
        // Only a table that overflows the cache is read faster in float32.
        Some(values) => values.len() > CACHED,
    }
}
