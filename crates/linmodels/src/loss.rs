//! What a loss is. It sees one sample's scores and its target, never features or weights.

use std::any::Any;

use linkernels::{Lanes, exp};

use crate::blocks::Blocks;
use crate::samples::Target;

/// A two-class loss that depends only on the margin m = y·z, where y is −1 for the first class and
/// +1 for the second. Every `MarginLoss` is a [`Loss`].
///
/// Mark the two functions `#[inline]`, and they are compiled to SIMD along with their caller.
pub trait MarginLoss: Sync + 'static {
    /// A label for tables and files.
    const NAME: &str;
    /// See [`Loss::link`].
    const LINK: Link = Link::None;
    /// See [`Loss::exact`].
    const EXACT: Option<Exact> = None;
    /// See [`Loss::reported_scale`].
    const REPORTED_SCALE: f64 = 1.0;

    /// The loss of one sample.
    fn at(margin: f64) -> f64;

    /// The derivative of [`Self::at`].
    fn slope(margin: f64) -> f64;
}

/// The loss of one sample, as a function of its scores `z` and its target `y`.
pub trait Loss: Any + Sync {
    /// A label for tables and files.
    fn name(&self) -> &'static str;

    /// The loss.
    fn value(&self, z: &[f64], y: Target) -> f64;

    /// Writes the derivative of the loss with respect to each score into `g`.
    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]);

    /// What it is for, which decides the number of scores.
    fn task(&self) -> Task {
        Task::ManyClasses
    }

    /// How scores become probabilities.
    fn link(&self) -> Link {
        Link::None
    }

    /// Which exact solver minimises it, if any does.
    fn exact(&self) -> Option<Exact> {
        None
    }

    /// A factor on the losses and the objective that curves show. Training ignores it.
    fn reported_scale(&self) -> f64 {
        1.0
    }

    /// The total of [`Self::value`] over a batch.
    #[doc(hidden)]
    fn batch_total(&self, batch: &Blocks) -> f64 {
        batch.total_by_sample(|z, y| self.value(z, y))
    }

    /// Replaces the scores of a batch by [`Self::gradient`].
    #[doc(hidden)]
    fn batch_gradient(&self, batch: &mut Blocks) {
        batch.replace_by_sample(|z, y, g| self.gradient(z, y, g));
    }
}

impl<M: MarginLoss> Loss for M {
    fn name(&self) -> &'static str {
        M::NAME
    }

    #[inline(always)]
    fn value(&self, z: &[f64], y: Target) -> f64 {
        M::at(y.sign() * z[0])
    }

    #[inline(always)]
    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        g[0] = y.sign() * M::slope(y.sign() * z[0]);
    }

    fn task(&self) -> Task {
        Task::TwoClasses
    }

    fn link(&self) -> Link {
        M::LINK
    }

    fn exact(&self) -> Option<Exact> {
        M::EXACT
    }

    fn reported_scale(&self) -> f64 {
        M::REPORTED_SCALE
    }

    // With one score a sample, the compiler can run the two functions on eight samples at once.
    fn batch_total(&self, batch: &Blocks) -> f64 {
        batch.total(
            #[inline(always)]
            |z, y| {
                z[0].zip(
                    y,
                    #[inline(always)]
                    |z, y| self.value(&[z], Target(y)),
                )
            },
        )
    }

    fn batch_gradient(&self, batch: &mut Blocks) {
        batch.replace(
            #[inline(always)]
            |z, y| {
                z[0] = z[0].zip(
                    y,
                    #[inline(always)]
                    |z, y| {
                        let mut g = [0.0];
                        self.gradient(&[z], Target(y), &mut g);
                        g[0]
                    },
                );
            },
        );
    }
}

/// What a loss is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// One score, which is above 0 for the second class.
    TwoClasses,
    /// A score for each class.
    ManyClasses,
    /// One score, which is the predicted value.
    Regression,
}

/// The kinds of loss that have an exact solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exact {
    /// ½‖z − target‖².
    LeastSquares,
    /// −ln p(class), where the loss's [`Link`] gives p.
    CrossEntropy,
}

/// How scores become probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// They do not.
    None,
    /// σ(z) is the probability of the second class.
    Sigmoid,
    /// Class k has probability `e^z[k] / Σ e^z`.
    Softmax,
}

impl Link {
    /// As [`Self::apply`], for a whole batch. Any padding becomes 0.
    pub(crate) fn apply_to(self, batch: &mut Blocks) {
        batch.replace(
            #[inline(always)]
            |z, _| self.apply(z),
        );
    }

    /// Replaces scores by probabilities; [`Link::None`] leaves them.
    #[inline(always)]
    pub(crate) fn apply(self, z: &mut [Lanes]) {
        match self {
            Self::None => {}
            Self::Sigmoid => z[0] = z[0].map(sigmoid),
            Self::Softmax => {
                // Taking away the largest score changes no probability, and prevents overflow.
                let top = largest(z);
                let mut total = Lanes::ZERO;
                for z in z.iter_mut() {
                    *z = (*z - top).map(exp);
                    total += *z;
                }
                let share = Lanes::splat(1.0) / total;
                z.iter_mut().for_each(|z| *z = *z * share);
            }
        }
    }
}

/// σ(x) = 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + exp(-x))
}

#[inline(always)]
pub(crate) fn largest(z: &[Lanes]) -> Lanes {
    let mut top = z[0];
    for &z in &z[1..] {
        top = top.max(z);
    }
    top
}
