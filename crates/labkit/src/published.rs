//! The sources' figures beside ours.

use linmodels::Figures;
use serde::Serialize;

use crate::data::Data;

/// The sources' SGD runs were unseeded, so their figures can only be approached.
const TOLERANCE: f64 = 0.003;

/// A figure that a source reports.
#[derive(Clone, Copy)]
pub(crate) enum Claim {
    A(f64),
    B(f64),
    C(f64),
    TrainCorrect(u32),
    TestCorrect(u32),
}

#[derive(Serialize)]
pub(crate) struct Comparison {
    pub what: String,
    pub published: f64,
    pub measured: Option<f64>,
    pub holds: bool,
}

impl Claim {
    pub fn compare(self, run: &str, figures: Option<Figures>, data: &Data) -> Comparison {
        let (a, b) = (figures.map(|f| f.train_accuracy), figures.map(|f| f.test_accuracy));
        let count = |share: Option<f64>, of: usize| share.map(|share| (share * of as f64).round());
        let (what, published, measured, tolerance) = match self {
            Self::A(published) => ("A", published, a, TOLERANCE),
            Self::B(published) => ("B", published, b, TOLERANCE),
            Self::C(published) => ("C", published, figures.map(|f| f.objective), TOLERANCE),
            Self::TrainCorrect(n) => ("training images right", n.into(), count(a, data.train), 0.0),
            Self::TestCorrect(n) => ("test images right", n.into(), count(b, data.test), 0.0),
        };
        let holds = measured.is_some_and(|measured| (measured - published).abs() <= tolerance);
        Comparison { what: format!("{run}: {what}"), published, measured, holds }
    }
}
