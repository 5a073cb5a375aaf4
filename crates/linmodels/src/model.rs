//! A trained classifier.

use linkernels::Lanes;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::loss::Link;
use crate::parameters::{CHUNK, Parameters};
use crate::samples::Samples;
use crate::scores::{Scores, winner};

/// How a grey level becomes a feature.
#[derive(Clone, Debug, PartialEq)]
pub enum Scaling {
    /// pixel / divisor.
    Divide(f64),
    /// (pixel − minimum) / range, for each pixel separately.
    MinMax {
        /// One per pixel.
        minimum: Vec<u8>,
        /// One per pixel, at least 1.
        range: Vec<u8>,
    },
}

impl Scaling {
    /// The min-max scaling of images of `area` pixels. A constant pixel gets the range 1.
    pub fn min_max(pixels: &[u8], area: usize) -> Self {
        let (mut minimum, mut maximum) = (vec![u8::MAX; area], vec![0u8; area]);
        for image in pixels.chunks_exact(area) {
            for ((low, high), &pixel) in minimum.iter_mut().zip(&mut maximum).zip(image) {
                (*low, *high) = (pixel.min(*low), pixel.max(*high));
            }
        }
        let range = minimum.iter().zip(maximum).map(|(&low, high)| high.saturating_sub(low).max(1));
        Self::MinMax { range: range.collect(), minimum }
    }

    /// What is subtracted from this pixel, and what it is then divided by.
    pub fn of(&self, pixel: usize) -> (f64, f64) {
        match self {
            Self::Divide(divisor) => (0.0, *divisor),
            Self::MinMax { minimum, range } => (minimum[pixel].into(), range[pixel].into()),
        }
    }
}

/// The classifier z = Wx + b, where x is an image's scaled pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// W, with a column per pixel: one row for a binary loss, and otherwise a row per class.
    pub weights: DMatrix<f64>,
    /// b, with an entry per row of W.
    pub bias: DVector<f64>,
    /// How pixels become x.
    pub scaling: Scaling,
    /// How z becomes probabilities.
    pub link: Link,
}

impl Model {
    /// The scores, with one column per sample.
    ///
    /// # Panics
    /// If the images do not have a pixel for each column of the weights.
    pub fn scores(&self, samples: &Samples) -> DMatrix<f64> {
        let (parameters, outputs) = (Parameters::<f64>::new(self, samples), self.bias.len());
        let mut all = DMatrix::zeros(outputs, samples.len());
        all.as_mut_slice().par_chunks_mut(CHUNK * outputs).enumerate().for_each(|(chunk, out)| {
            let mut scores = Scores::default();
            parameters.score(samples, samples.all().part(chunk * CHUNK, CHUNK), &mut scores);
            for (sample, out) in out.chunks_mut(outputs).enumerate() {
                out.iter_mut().enumerate().for_each(|(k, out)| *out = scores.get(sample, k));
            }
        });
        all
    }

    /// The class of each sample.
    ///
    /// # Panics
    /// As [`Self::scores`].
    pub fn predict(&self, samples: &Samples) -> Vec<usize> {
        self.scores(samples).as_slice().chunks(self.bias.len()).map(class_of).collect()
    }

    /// The probability of each class, given one sample's scores, if the link gives any.
    pub fn probabilities(&self, scores: &[f64]) -> Option<Vec<f64>> {
        let mut z = lanes(scores);
        self.link.apply(&mut z);
        let p = z.iter().map(|p| p.0[0]);
        match self.link {
            Link::None => None,
            Link::Sigmoid => Some(p.flat_map(|p| [1.0 - p, p]).collect()),
            Link::Softmax => Some(p.collect()),
        }
    }
}

/// The class that one sample's scores stand for: that of the highest, or the earlier in a tie.
/// A lone score stands for class 1 if it is positive.
pub fn class_of(scores: &[f64]) -> usize {
    winner(&lanes(scores)).0[0] as usize
}

fn lanes(scores: &[f64]) -> Vec<Lanes> {
    scores.iter().map(|&z| Lanes::splat(z)).collect()
}
