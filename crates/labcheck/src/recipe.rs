//! Everything that decides a run.

use linmodels::{Reduction, Schedule, Sgd};

use crate::formula::Formula;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub sgd: Sgd,
    pub l2: f64,
    pub bias: bool,
    pub pixels: Pixels,
    /// The standard deviation of random starting weights.
    pub start_deviation: f64,
    /// Whether the bias starts at zero even if the weights do not.
    pub zeroes_bias: bool,
    pub shuffles_once: bool,
    pub drops_last_batch: bool,
    pub formula: Formula,
    /// Whether curve C is measured by a wrong formula too.
    pub measures_formula: bool,
    /// Whether C adds a tiny number to each probability, which caps the loss of a sample.
    pub guards_logarithm: bool,
    pub labels: Labels,
}

/// How often the values were scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pixels {
    Unscaled,
    Scaled,
    ScaledTwice,
}

/// Which labels the training samples meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Labels {
    Own,
    /// They were shuffled before training, so A and C are measured with the wrong ones too.
    Shuffled,
    /// The batches take them in an order of their own.
    InAnotherOrder,
}

impl Recipe {
    /// Right code, without habits.
    pub fn new(sgd: Sgd, l2: f64, bias: bool) -> Self {
        Self {
            sgd,
            l2,
            bias,
            pixels: Pixels::Scaled,
            start_deviation: 0.0,
            zeroes_bias: false,
            shuffles_once: false,
            drops_last_batch: false,
            formula: Formula::Right,
            measures_formula: false,
            guards_logarithm: false,
            labels: Labels::Own,
        }
    }

    /// The same, with the seed that is so many further on.
    pub fn reseeded(self, further: u32) -> Self {
        Self { sgd: Sgd { seed: self.sgd.seed.wrapping_add(further), ..self.sgd }, ..self }
    }

    /// The same, at other settings.
    pub fn at(self, lr_per_sample: f64, annealing: f64, batch_size: usize) -> Self {
        let lr = lr_per_sample * batch_size as f64;
        Self { sgd: Sgd { lr, batch_size, ..self.sgd }, ..self }.scheduled(
            1,
            annealing,
            self.shuffles(),
        )
    }

    pub fn scheduled(self, count: usize, annealing: f64, shuffle: bool) -> Self {
        Self {
            sgd: Sgd { schedule: Schedule::Epochs { count, annealing, shuffle }, ..self.sgd },
            ..self
        }
    }

    pub fn lasting(self, epochs: usize) -> Self {
        self.scheduled(epochs, self.annealing(), self.shuffles())
    }

    /// What is left of it after so many epochs.
    pub fn after(mut self, epochs: usize) -> Self {
        for _ in 0..epochs {
            self.sgd.lr *= self.annealing();
        }
        // Annealing may have worn the rate down to 0, which no run may start with.
        self.sgd.lr = self.sgd.lr.abs().max(f64::MIN_POSITIVE).copysign(self.sgd.lr);
        self.lasting(self.sgd.schedule.steps() - epochs)
    }

    pub fn lr_per_sample(self) -> f64 {
        self.sgd.lr / self.sgd.batch_size as f64
    }

    pub fn annealing(self) -> f64 {
        self.sgd.schedule.annealing()
    }

    pub fn starts_at_random(self) -> bool {
        self.start_deviation > 0.0
    }

    /// Whether its steps are so long that some seeds get stuck while others learn.
    pub fn is_erratic(self) -> bool {
        self.pixels == Pixels::Unscaled || self.sgd.reduction == Reduction::Sum
    }

    pub fn shuffles(self) -> bool {
        matches!(self.sgd.schedule, Schedule::Epochs { shuffle: true, .. })
    }
}
