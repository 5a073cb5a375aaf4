//! What training leaves: the model, and what was measured on the way.

use std::time::Duration;

use crate::history::{History, Key, Measure, Set, Unit};
use crate::model::Model;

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

/// How good a model is on one set. Losses are means, times
/// [`Loss::reported_scale`](crate::Loss::reported_scale).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    /// The share of the samples that is classified right. In regression it is NaN.
    pub accuracy: f64,
    /// The loss.
    pub loss: f64,
}

/// The figures that every lab reports. One that does not exist is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// Curve A: the share of the training set that is classified right.
    pub train_accuracy: f64,
    /// Curve B: the same for the test set.
    pub test_accuracy: f64,
    /// Curve C: the training loss plus the penalty.
    pub objective: f64,
    /// The loss on the training set.
    pub train_loss: f64,
    /// The loss on the test set.
    pub test_loss: f64,
}

/// All that was measured at one moment of training.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Epochs or iterations completed.
    pub step: usize,
    /// The main figures.
    pub figures: Figures,
    /// The training set, and then each set that is held out.
    pub sets: Vec<(Set, Quality)>,
}

impl Point {
    /// `sets` begins with the training set.
    pub(crate) fn new(step: usize, sets: Vec<(Set, Quality)>, penalty: f64) -> Self {
        let train = sets[0].1;
        let test = sets.iter().find(|(set, _)| *set == Set::Test).map(|(_, test)| test);
        let figures = Figures {
            train_accuracy: train.accuracy,
            test_accuracy: test.map_or(f64::NAN, |test| test.accuracy),
            objective: train.loss + penalty,
            train_loss: train.loss,
            test_loss: test.map_or(f64::NAN, |test| test.loss),
        };
        Self { step, figures, sets }
    }
}

/// What was measured during training.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    /// The measurements on the whole sets.
    pub points: Vec<Point>,
    /// The loss on each batch after its step, under [`Schedule::Iterations`](crate::Schedule).
    pub batch_losses: Vec<f64>,
    /// The step at which the objective or the batch loss stopped being finite, or passed 10⁶ times
    /// the loss of the starting weights. The curve ends there.
    pub diverged_at: Option<usize>,
}

impl Curve {
    /// The curve of points that you measured yourself, ended where it diverges from `starting_loss`.
    pub fn new(points: Vec<Point>, starting_loss: f64) -> Self {
        let mut curve = Self { points, ..Self::default() };
        curve.end_at_divergence(Ceiling::new(|| starting_loss, Ceiling::FACTOR));
        curve
    }

    /// The same measurements, as a series for each set and measure.
    pub fn history(&self) -> History {
        let unit = if self.batch_losses.is_empty() { Unit::Epoch } else { Unit::Iteration };
        let mut history = History { unit, diverged_at: self.diverged_at, ..History::default() };
        for Point { step, figures, sets } in &self.points {
            history.push(Key::C, *step, figures.objective);
            for &(set, quality) in sets {
                history.push(Key(set, Measure::Loss), *step, quality.loss);
                if !quality.accuracy.is_nan() {
                    history.push(Key(set, Measure::Accuracy), *step, quality.accuracy);
                }
            }
        }
        for (step, &loss) in (1..).zip(&self.batch_losses) {
            history.push(Key::BATCH_LOSS, step, loss);
        }
        history
    }

    /// Ends the curve at the first loss that has diverged, if there is one.
    pub(crate) fn end_at_divergence(&mut self, ceiling: Ceiling) {
        let objectives = self.points.iter().map(|point| (point.step, point.figures.objective));
        let losses = objectives.chain((1..).zip(self.batch_losses.iter().copied()));
        let diverged = losses.filter(|&(_, loss)| ceiling.is_passed_by(loss));
        self.diverged_at = diverged.map(|(step, _)| step).min();
        if let Some(step) = self.diverged_at {
            self.points.retain(|point| point.step <= step);
            self.batch_losses.truncate(step);
        }
    }
}

/// The loss above which a run has diverged.
#[derive(Clone, Copy)]
pub(crate) struct Ceiling(f64);

impl Ceiling {
    /// How many times its starting loss that usually is.
    pub const FACTOR: f64 = 1e6;

    pub fn new(starting_loss: impl FnOnce() -> f64, factor: f64) -> Self {
        if factor == f64::INFINITY {
            return Self(factor);
        }
        let size = starting_loss().abs();
        // A loss that starts at or near 0, as the perceptron's does, gives no scale of its own.
        Self(factor * if size < 0.01 { 1.0 } else { size })
    }

    pub fn is_passed_by(self, loss: f64) -> bool {
        loss > self.0 || !loss.is_finite()
    }
}
