//! The settings of SGD, and the batches that they lead to.

use crate::curve::Ceiling;
use crate::error::{Error, require};
use crate::model::Model;
use crate::problem::Problem;
use crate::random::RandomState;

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

    /// What the learning rate is multiplied by after each of them.
    pub fn annealing(self) -> f64 {
        match self {
            Self::Epochs { annealing, .. } => annealing,
            Self::Iterations { .. } => 1.0,
        }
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

/// The precision of the weights on bytes, and of a table of over 2²⁰ real values. All else is float64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// float32, which is about twice as fast.
    Single,
    /// float64.
    Double,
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

    /// The rows that each epoch, or each iteration, walks through, for a training set of `samples`.
    pub fn orders(&self, samples: u32) -> Orders<'static> {
        let (Self { schedule, batch_size, .. }, mut random) = (*self, RandomState::new(self.seed));
        Box::new(std::iter::repeat_with(move || match schedule {
            // The order within a batch changes nothing, so a batch of everything needs none.
            Schedule::Epochs { shuffle: true, .. } if batch_size < samples as usize => {
                random.permutation(samples)
            }
            Schedule::Epochs { .. } => (0..samples).collect(),
            Schedule::Iterations { .. } => random.choice(samples, batch_size),
        }))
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

/// The rows that each epoch, or each iteration, walks through.
pub type Orders<'a> = Box<dyn Iterator<Item = Vec<u32>> + Send + 'a>;

/// What [`Sgd::train_from`] lets you choose.
pub struct Setup<'a> {
    /// The starting weights.
    pub start: Model,
    /// The batches.
    pub orders: Orders<'a>,
    /// The run stops, as diverged, at this many times its starting loss.
    pub divergence: f64,
    /// Whether the last point comes from the returned model, so that it will score the same again.
    /// Otherwise it is measured as the others are, which is faster.
    pub rescores_model: bool,
    /// Is called with each number of further epochs or iterations done.
    pub progress: &'a (dyn Fn(usize) + Sync),
}

impl Setup<'_> {
    /// What [`Sgd::train`] uses.
    pub fn new(sgd: &Sgd, problem: &Problem) -> Self {
        Self {
            start: problem.uniform_model(sgd.initial_weight),
            orders: sgd.orders(problem.train.len() as u32),
            divergence: Ceiling::FACTOR,
            rescores_model: true,
            progress: &|_| {},
        }
    }
}
