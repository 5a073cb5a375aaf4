//! One run: everything that decides it, as a handout states it.

use linmodels::{Key, Link, Loss, Penalty, Sgd};

use crate::own::Function;
use crate::preparation::View;

/// The sources' SGD runs were unseeded, so their figures can only be approached.
const UNSEEDED: f64 = 0.003;

/// A loss, a trainer and their settings.
#[derive(Clone)]
pub struct Run {
    pub(crate) name: String,
    /// Its name without the settings that a sweep varies.
    pub(crate) family: String,
    pub(crate) loss: &'static dyn Loss,
    /// Without these, the exact solver trains it.
    pub(crate) sgd: Option<Sgd>,
    /// A student's function, which trains it in place of ours.
    pub(crate) own: Option<Function>,
    pub(crate) penalty: Penalty,
    /// This decides the L2 penalty, once the data is known.
    pub(crate) sklearn_c: Option<f64>,
    pub(crate) view: View,
    pub(crate) claims: Vec<Claim>,
}

/// A figure that a source reports.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub what: &'static str,
    pub key: Key,
    pub published: f64,
    /// How far ours may be from it. Without one, it is an exact count of samples.
    pub tolerance: Option<f64>,
}

impl Run {
    /// A run of SGD. Its name, of `a-z 0-9 . _ -`, becomes its folder's.
    pub fn sgd(name: &str, loss: &'static dyn Loss, settings: Sgd) -> Self {
        Self { sgd: Some(settings), ..Self::exact(name, loss) }
    }

    /// A run of your own training function, which is then checked against ours.
    pub fn own(name: &str, loss: &'static dyn Loss, settings: Sgd, train: Function) -> Self {
        Self { own: Some(train), ..Self::sgd(name, loss, settings) }
    }

    /// A run of the loss's exact solver.
    pub fn exact(name: &str, loss: &'static dyn Loss) -> Self {
        let (penalty, view) = Default::default();
        Self {
            name: name.into(),
            family: name.into(),
            loss,
            sgd: None,
            own: None,
            penalty,
            sklearn_c: None,
            view,
            claims: vec![],
        }
    }

    /// Adds the penalty (l2 / 2)‖w‖².
    pub fn l2(self, l2: f64) -> Self {
        Self { penalty: Penalty { l2, ..self.penalty }, sklearn_c: None, ..self }
    }

    /// Adds the L2 penalty that scikit-learn calls C: l2 = 1 / (N·C), for N training samples.
    pub fn sklearn_c(self, c: f64) -> Self {
        Self { sklearn_c: Some(c), ..self.l2(0.0) }
    }

    /// Adds the penalty l1‖w‖₁.
    pub fn l1(self, l1: f64) -> Self {
        Self { penalty: Penalty { l1, ..self.penalty }, ..self }
    }

    /// Straightens the images first.
    pub fn deskewed(self) -> Self {
        Self { view: View { deskew: true, ..self.view }, ..self }
    }

    /// Uses the directions of each image's edges in place of its pixels.
    pub fn edges(self) -> Self {
        Self { view: View { edges: true, ..self.view }, ..self }
    }

    /// The final A, B and C that the source reports, to be compared with ours.
    pub fn published(self, a: f64, b: f64, c: f64) -> Self {
        self.claiming(&[("A", Key::A, a), ("B", Key::B, b), ("C", Key::C, c)], Some(UNSEEDED))
    }

    /// How many training and test images the source classifies right, to be compared with ours.
    pub fn published_counts(self, train: u32, test: u32) -> Self {
        let claims = [
            ("training images right", Key::A, train.into()),
            ("test images right", Key::B, test.into()),
        ];
        self.claiming(&claims, None)
    }

    /// The optimum that the source reports, which ours must meet in all of so many decimals.
    pub fn published_optimum(self, c: f64, decimals: i32) -> Self {
        self.claiming(&[("C", Key::C, c)], Some(0.5 * 0.1f64.powi(decimals)))
    }

    fn claiming(self, claims: &[(&'static str, Key, f64)], tolerance: Option<f64>) -> Self {
        let claim = |&(what, key, published)| Claim { what, key, published, tolerance };
        Self { claims: claims.iter().map(claim).collect(), ..self }
    }

    /// Its penalty on a training set of this size.
    pub(crate) fn penalty_on(&self, samples: usize, classes: usize) -> Penalty {
        let Some(c) = self.sklearn_c else { return self.penalty };
        // scikit-learn gives two classes one w. Softmax has ±w / 2, with half its squared length.
        let factor = if classes == 2 && self.loss.link() == Link::Softmax { 2.0 } else { 1.0 };
        Penalty { l2: factor / (samples as f64 * c), ..self.penalty }
    }

    /// The steps in which its progress is counted.
    pub(crate) fn steps(&self) -> usize {
        self.sgd.map_or(linmodels::STEPS_PER_SOLVE, |sgd| sgd.schedule.steps())
    }

    pub(crate) fn does_the_same_as(&self, other: &Self) -> bool {
        let work = |run: &Self| (run.sgd, run.own.is_some(), run.penalty, run.sklearn_c, run.view);
        work(self) == work(other) && self.loss.name() == other.loss.name()
    }
}
