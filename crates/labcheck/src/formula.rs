//! Losses as students get them wrong.

use linmodels::{Derivative, Exact, Guarded, Loss, SquaredError, Target, Task};

/// What stands in the place of the right loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    Right,
    Targets(Mixup),
    /// Softmax is applied to probabilities.
    SoftmaxTwice(Derivative),
}

/// How the targets are wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mixup {
    /// These two numbers stand for the classes, in the formula for −1 and +1.
    Signs(f64, f64),
    /// These two numbers stand for the classes, in the formula for 0 and 1.
    Shares(f64, f64),
}

/// A loss with the wrong targets.
pub struct Mistaken {
    pub right: &'static dyn Loss,
    pub mixup: Mixup,
    /// The right loss with a guard in its logarithm, if there is one.
    pub guard: Option<Guarded>,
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
        match self.mixup {
            Mixup::Signs(first, second) => {
                let (loss, y) = self.with_sign([first, second][y.class()]);
                loss.value(z, y)
            }
            Mixup::Shares(first, second) => {
                let y = [first, second][y.class()];
                (1.0 - y) * self.guarded(z, Target(0.0)) + y * self.guarded(z, Target(1.0))
            }
        }
    }

    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        match self.mixup {
            Mixup::Signs(first, second) => {
                let (loss, y) = self.with_sign([first, second][y.class()]);
                loss.gradient(z, y, g);
            }
            Mixup::Shares(first, second) => {
                let (y, mut other) = ([first, second][y.class()], [0.0]);
                self.right.gradient(z, Target(0.0), &mut other);
                self.right.gradient(z, Target(1.0), g);
                g[0] = (1.0 - y) * other[0] + y * g[0];
            }
        }
    }
}

#[test]
fn a_formula_that_is_measured_has_its_own_gradient() {
    use linmodels::{Logistic, Mce, Squared};
    let cases: [(&dyn Loss, _); 4] = [
        (&Logistic, Mixup::Shares(-1.0, 1.0)),
        (&Logistic, Mixup::Signs(0.0, 1.0)),
        (&Mce, Mixup::Signs(3.0, 8.0)),
        (&Squared, Mixup::Signs(3.0, 8.0)),
    ];
    for (right, mixup) in cases {
        let loss = Mistaken { right, mixup, guard: None };
        linmodels::check_gradient(&loss).unwrap();
    }
}
