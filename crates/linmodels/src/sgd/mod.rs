//! Mini-batch stochastic gradient descent. The algorithm itself is in `descent.rs`.

mod batches;
mod descent;
mod pipeline;

use std::time::Duration;

use crate::curve::Curve;
use crate::error::{Error, require};
use crate::model::Model;
use crate::problem::Problem;

/// The settings of SGD.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sgd {
    /// The learning rate at the start.
    pub lr: f64,
    /// Samples per step.
    pub batch_size: usize,
    /// How batches are drawn, and for how long.
    pub schedule: Schedule,
    /// Gives the batches that NumPy draws after `np.random.seed(seed)`.
    pub seed: u32,
    /// What every weight, and the bias, starts from.
    pub initial_weight: f64,
    /// How the losses of a batch are combined.
    pub reduction: Reduction,
    /// The precision of the weights.
    pub precision: Precision,
}

/// How batches are drawn, and for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// Passes over the whole training set, with a measurement after each.
    Epochs {
        /// How many.
        count: usize,
        /// What the learning rate is multiplied by after each.
        annealing: f64,
        /// Whether each takes the order `np.random.permutation(n)`, or else the data's own.
        shuffle: bool,
    },
    /// Steps at a constant rate, each on `np.random.choice(n, batch_size)`: with replacement.
    Iterations {
        /// How many.
        count: usize,
        /// Steps between measurements. The last step is measured too.
        eval_every: usize,
    },
}

impl Schedule {
    /// The number of epochs or iterations.
    pub fn steps(self) -> usize {
        let (Self::Epochs { count, .. } | Self::Iterations { count, .. }) = self;
        count
    }
}

/// How the losses of a batch are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Their mean, so that the rate need not change with the batch size.
    Mean,
    /// Their sum.
    Sum,
}

/// The precision of the weights. Losses and their totals are always float64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// float32, which is about twice as fast.
    Single,
    /// float64.
    Double,
}

/// The outcome of SGD.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The final model, unless the run diverged.
    pub model: Option<Model>,
    /// What was measured on the way.
    pub curve: Curve,
    /// Where the time went.
    pub timing: Timing,
}

/// Where the time went. Training and measuring overlap, on different cores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// Steps taken. A run that diverges takes a few more before that is noticed.
    pub steps: usize,
    /// The time of those steps alone.
    pub training: Duration,
    /// The time spent measuring.
    pub measuring: Duration,
}

impl Sgd {
    /// The largest batch that may be drawn with replacement.
    pub const MAX_DRAWN_BATCH: usize = 1_000_000;

    /// Shuffled epochs from zero weights, with seed 0.
    pub const fn new(lr: f64, annealing: f64, batch_size: usize, epochs: usize) -> Self {
        Self {
            lr,
            batch_size,
            schedule: Schedule::Epochs { count: epochs, annealing, shuffle: true },
            seed: 0,
            initial_weight: 0.0,
            reduction: Reduction::Mean,
            precision: Precision::Single,
        }
    }

    /// Iterations on batches drawn with replacement, from zero weights, with seed 0.
    pub const fn with_replacement(
        lr: f64,
        batch_size: usize,
        iterations: usize,
        eval_every: usize,
    ) -> Self {
        Self {
            schedule: Schedule::Iterations { count: iterations, eval_every },
            ..Self::new(lr, 1.0, batch_size, 1)
        }
    }

    /// Trains a model. A run that diverges is no error: its [`Curve`] says so.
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
        self.validate()?;
        problem.validate()?;
        require(problem.penalty.l1 == 0.0, "SGD does not support an L1 penalty")?;
        Ok(pipeline::train(self, problem, &progress))
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If a rate is zero or not finite, a count is zero, or a drawn batch is past its limit.
    pub fn validate(&self) -> Result<(), Error> {
        require(self.lr.is_finite() && self.lr != 0.0, "the learning rate is finite and not 0")?;
        require(self.batch_size > 0 && self.schedule.steps() > 0, "counts are at least 1")?;
        require(self.initial_weight.is_finite(), "the initial weight is finite")?;
        match self.schedule {
            Schedule::Epochs { annealing, .. } => require(
                annealing.is_finite() && annealing > 0.0,
                "annealing is positive and finite",
            ),
            Schedule::Iterations { eval_every, .. } => {
                require(eval_every > 0, "counts are at least 1")?;
                let fits = self.batch_size <= Self::MAX_DRAWN_BATCH;
                require(fits, "a batch drawn with replacement has at most 1,000,000 samples")
            }
        }
    }
}
