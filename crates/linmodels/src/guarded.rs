//! Cross-entropy as it is often written, with a guard in the logarithm.

use linkernels::{exp, ln};

use crate::blocks::Blocks;
use crate::loss::{Loss, Task};
use crate::losses_in_lanes as twins;
use crate::samples::Target;
use crate::settings::Precision;

/// −ln(p + ε) in place of a loss −ln p. This caps the loss of a sample, and the gradient ignores it.
pub struct Guarded {
    /// The loss without a guard.
    pub loss: &'static dyn Loss,
    /// ε, which is above 0.
    pub epsilon: f64,
    /// The precision of p. With two classes, the first has 1 − p, which float32 soon rounds to 0.
    pub precision: Precision,
}

impl Guarded {
    #[inline(always)]
    pub(crate) fn cap(&self, value: f64, class: f64, lost: f64) -> f64 {
        let p = exp(-value);
        -ln(if class == 0.0 && p < lost { 0.0 } else { p } + self.epsilon)
    }

    /// The probability of the first class below which it is rounded to 0.
    pub(crate) fn lost(&self) -> f64 {
        let is_rounded = self.precision == Precision::Single && self.task() == Task::TwoClasses;
        if is_rounded { f64::from(f32::EPSILON) / 2.0 } else { 0.0 }
    }
}

impl Loss for Guarded {
    fn name(&self) -> &'static str {
        self.loss.name()
    }

    fn value(&self, z: &[f64], y: Target) -> f64 {
        self.cap(self.loss.value(z, y), y.0, self.lost())
    }

    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        self.loss.gradient(z, y, g);
    }

    fn task(&self) -> Task {
        self.loss.task()
    }

    fn batch_total(&self, batch: &Blocks) -> f64 {
        twins::guarded_total(self, batch)
    }
}

#[test]
fn a_guard_in_single_precision_gives_what_float32_does() {
    let guarded = Guarded { loss: &crate::Logistic, epsilon: 1e-12, precision: Precision::Single };
    for z in [-40.0, -20.0, -3.0, 0.5, 9.0, 17.0, 20.0, 40.0] {
        let p = 1.0 / (1.0 + f32::exp(-z));
        for (y, right) in [(Target(0.0), 1.0 - p), (Target(1.0), p)] {
            let expected = -f64::from(right + 1e-12).ln();
            let in_lanes = guarded.batch_total(&Blocks::of_sample(&[z.into()], y));
            assert!((guarded.value(&[z.into()], y) - expected).abs() < 1e-3, "{z} {y:?}");
            assert!((in_lanes - expected).abs() < 1e-3, "{z} {y:?}");
        }
    }
}
