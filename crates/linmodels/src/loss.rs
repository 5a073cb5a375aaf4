//! What a loss is. It sees scores and classes, never pixels or weights.

use linkernels::{Lanes, exp, vectorized};

/// A two-class loss that depends only on the margin m = y·z, where y is −1 for the first class and
/// +1 for the second. Every `MarginLoss` is a [`Loss`].
///
/// Mark the two functions `#[inline]`, and they are compiled to SIMD along with their caller.
pub trait MarginLoss: Sync {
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

/// A loss, as a function of a sample's scores `z` and the index of its class.
///
/// It works on eight samples at once: `z[k]` holds score k of each of them.
pub trait Loss: Sync {
    /// A label for tables and files.
    fn name(&self) -> &'static str;

    /// The loss of each sample.
    fn value(&self, z: &[Lanes], class: Lanes) -> Lanes;

    /// Replaces each score by the derivative of the loss with respect to that score.
    fn to_gradient(&self, z: &mut [Lanes], class: Lanes);

    /// Whether it separates two classes with one score, and does not give each class its own.
    fn is_binary(&self) -> bool {
        false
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

    /// The total of [`Self::value`] over a batch. Lanes with a negative class are padding.
    #[doc(hidden)]
    fn batch_total(&self, z: &[Lanes], classes: &[Lanes], outputs: usize) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                let mut total = Lanes::ZERO;
                for (block, &class) in classes.iter().enumerate() {
                    let value = self.value(&z[block * outputs..][..outputs], class);
                    total += value.zip(class, |value, class| if class < 0.0 { 0.0 } else { value });
                }
                total.sum()
            },
        )
    }

    /// [`Self::to_gradient`] over a batch.
    #[doc(hidden)]
    fn batch_to_gradient(&self, z: &mut [Lanes], classes: &[Lanes], outputs: usize) {
        // A gradient this small moves nothing, and would become a slow subnormal in float32.
        let keep =
            |slope: f64, class: f64| if class < 0.0 || slope.abs() < 1e-20 { 0.0 } else { slope };
        vectorized(
            #[inline(always)]
            || {
                for (block, &class) in classes.iter().enumerate() {
                    let z = &mut z[block * outputs..][..outputs];
                    self.to_gradient(z, class);
                    z.iter_mut().for_each(|slope| *slope = slope.zip(class, keep));
                }
            },
        );
    }
}

impl<M: MarginLoss> Loss for M {
    fn name(&self) -> &'static str {
        M::NAME
    }

    #[inline(always)]
    fn value(&self, z: &[Lanes], class: Lanes) -> Lanes {
        let y = class * 2.0 - 1.0;
        (y * z[0]).map(M::at)
    }

    #[inline(always)]
    fn to_gradient(&self, z: &mut [Lanes], class: Lanes) {
        let y = class * 2.0 - 1.0;
        z[0] = y * (y * z[0]).map(M::slope);
    }

    fn is_binary(&self) -> bool {
        true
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
    /// Replaces scores by probabilities; [`Link::None`] leaves them.
    #[inline(always)]
    pub fn apply(self, z: &mut [Lanes]) {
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

#[inline(always)]
pub(crate) fn sigmoid(x: f64) -> f64 {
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
