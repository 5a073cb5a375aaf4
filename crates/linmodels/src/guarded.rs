//! Cross-entropy as it is often written, with a guard in the logarithm.

use linkernels::{exp, ln};

use crate::blocks::Blocks;
use crate::loss::{Loss, Task};
use crate::losses_in_lanes as twins;
use crate::samples::Target;

/// −ln(p + ε) in place of a loss −ln p. This caps the loss of a sample, and the gradient ignores it.
pub struct Guarded {
    /// The loss without a guard.
    pub loss: &'static dyn Loss,
    /// ε, which is above 0.
    pub epsilon: f64,
}

impl Guarded {
    #[inline(always)]
    pub(crate) fn cap(&self, value: f64) -> f64 {
        -ln(exp(-value) + self.epsilon)
    }
}

impl Loss for Guarded {
    fn name(&self) -> &'static str {
        self.loss.name()
    }

    fn value(&self, z: &[f64], y: Target) -> f64 {
        self.cap(self.loss.value(z, y))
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
