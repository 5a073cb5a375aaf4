//! The common mistakes. Each is an ordinary change of settings.

use linmodels::{Problem, Reduction, Scaling, Schedule, Sgd};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mistake {
    SummedGradient,
    FlippedSign,
    NoAnnealing,
    NoBias,
    UnscaledPixels,
    OnesInit,
    NoShuffle,
}

impl Mistake {
    pub const ALL: [Self; 7] = [
        Self::SummedGradient,
        Self::FlippedSign,
        Self::NoAnnealing,
        Self::NoBias,
        Self::UnscaledPixels,
        Self::OnesInit,
        Self::NoShuffle,
    ];

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn cure(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::SummedGradient => {
                ("summed-gradient", "divide the gradient by the number of samples in the batch")
            }
            Self::FlippedSign => (
                "flipped-sign",
                "subtract the gradient from the weights, and check the gradient's own sign",
            ),
            Self::NoAnnealing => (
                "no-annealing",
                "multiply the learning rate by the annealing rate after each epoch",
            ),
            Self::NoBias => {
                ("no-bias", "add a bias to the score, or a column of ones to the pixels")
            }
            Self::UnscaledPixels => ("unscaled-pixels", "divide the pixels by 255"),
            Self::OnesInit => ("ones-init", "start the weights and the bias at zero"),
            Self::NoShuffle => {
                ("no-shuffle", "draw a new permutation of the training set in each epoch")
            }
        }
    }

    /// Makes the mistake.
    pub fn apply(self, sgd: &mut Sgd, problem: &mut Problem) {
        match (self, &mut sgd.schedule) {
            (Self::SummedGradient, _) => sgd.reduction = Reduction::Sum,
            (Self::FlippedSign, _) => sgd.lr = -sgd.lr,
            (Self::NoBias, _) => problem.bias = false,
            (Self::UnscaledPixels, _) => problem.scaling = Scaling::Divide(1.0),
            (Self::OnesInit, _) => sgd.initial_weight = 1.0,
            (Self::NoAnnealing, Schedule::Epochs { annealing, .. }) => *annealing = 1.0,
            (Self::NoShuffle, Schedule::Epochs { shuffle, .. }) => *shuffle = false,
            (Self::NoAnnealing | Self::NoShuffle, Schedule::Iterations { .. }) => {}
        }
    }
}

impl Serialize for Mistake {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
