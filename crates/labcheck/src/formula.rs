//! Losses as students get them wrong.

use std::sync::{Mutex, PoisonError};

use linmodels::{Exact, Guarded, Loss, SquaredError, Target, Task};

/// What stands in the place of the right loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    Right,
    /// These two numbers stand for the classes, in the formula for −1 and +1.
    Signs(f64, f64),
    /// These two numbers stand for the classes, in the formula for 0 and 1.
    Shares(f64, f64),
    /// Each sample meets the target of a random one.
    RandomTargets,
    /// Softmax is applied to probabilities, and differentiated rightly, as a framework does it.
    SoftmaxTwice,
    /// The same, with the usual gradient p − one-hot on the second softmax.
    SoftmaxTwiceByHand,
}

/// A loss with a wrong formula.
pub struct Mistaken {
    pub right: &'static dyn Loss,
    pub formula: Formula,
    /// The right loss with a guard in its logarithm, if there is one.
    pub guard: Option<Guarded>,
    /// The targets that [`Formula::RandomTargets`] meets, one after another.
    pub targets: Mutex<Box<dyn Iterator<Item = Target> + Send>>,
}

impl Mistaken {
    fn guarded(&self, z: &[f64], y: Target) -> f64 {
        match &self.guard {
            Some(guarded) => guarded.value(z, y),
            None => self.right.value(z, y),
        }
    }

    /// The loss that takes any number as y, and that number as its target.
    fn with_sign(&self, y: f64) -> (&dyn Loss, Target) {
        match self.right.exact() {
            Some(Exact::LeastSquares) => (&SquaredError, Target(y)),
            _ => (self.right, Target((y + 1.0) / 2.0)),
        }
    }

    fn random_target(&self) -> Target {
        let mut targets = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        targets.next().expect("there are epochs without end")
    }
}

impl Loss for Mistaken {
    fn name(&self) -> &'static str {
        self.right.name()
    }

    fn task(&self) -> Task {
        self.right.task()
    }

    fn reported_scale(&self) -> f64 {
        self.right.reported_scale()
    }

    fn value(&self, z: &[f64], y: Target) -> f64 {
        match self.formula {
            Formula::Right | Formula::RandomTargets => self.guarded(z, y),
            Formula::Signs(first, second) => {
                let (loss, y) = self.with_sign([first, second][y.class()]);
                loss.value(z, y)
            }
            Formula::Shares(first, second) => {
                let y = [first, second][y.class()];
                (1.0 - y) * self.guarded(z, Target(0.0)) + y * self.guarded(z, Target(1.0))
            }
            Formula::SoftmaxTwice | Formula::SoftmaxTwiceByHand => self.right.value(&softmax(z), y),
        }
    }

    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        match self.formula {
            Formula::Right => self.right.gradient(z, y, g),
            Formula::RandomTargets => self.right.gradient(z, self.random_target(), g),
            Formula::Signs(first, second) => {
                let (loss, y) = self.with_sign([first, second][y.class()]);
                loss.gradient(z, y, g);
            }
            Formula::Shares(first, second) => {
                let (y, mut other) = ([first, second][y.class()], [0.0]);
                self.right.gradient(z, Target(0.0), &mut other);
                self.right.gradient(z, Target(1.0), g);
                g[0] = (1.0 - y) * other[0] + y * g[0];
            }
            Formula::SoftmaxTwiceByHand => self.right.gradient(&softmax(z), y, g),
            Formula::SoftmaxTwice => {
                let p = softmax(z);
                self.right.gradient(&p, y, g);
                // The chain rule through the first softmax: (diag(p) − p pᵀ) g.
                let mean: f64 = p.iter().zip(&*g).map(|(p, g)| p * g).sum();
                g.iter_mut().zip(p).for_each(|(g, p)| *g = p * (*g - mean));
            }
        }
    }
}

fn softmax(z: &[f64]) -> Vec<f64> {
    let top = z.iter().copied().fold(f64::MIN, f64::max);
    let mut p: Vec<_> = z.iter().map(|z| (z - top).exp()).collect();
    let total: f64 = p.iter().sum();
    p.iter_mut().for_each(|p| *p /= total);
    p
}

#[test]
fn a_formula_that_is_measured_has_its_own_gradient() {
    use linmodels::{Logistic, Mce, Softmax, Squared};
    let cases: [(&dyn Loss, _); 5] = [
        (&Softmax, Formula::SoftmaxTwice),
        (&Logistic, Formula::Shares(-1.0, 1.0)),
        (&Logistic, Formula::Signs(0.0, 1.0)),
        (&Mce, Formula::Signs(3.0, 8.0)),
        (&Squared, Formula::Signs(3.0, 8.0)),
    ];
    for (right, formula) in cases {
        let targets = Mutex::new(Box::new(std::iter::empty()) as _);
        let loss = Mistaken { right, formula, guard: None, targets };
        linmodels::check_gradient(&loss).unwrap();
    }
}
