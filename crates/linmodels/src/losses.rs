//! The losses of the labs: for each, its formula, its value and its derivative.

use linkernels::{Lanes, exp, ln};

use crate::loss::{Exact, Link, Loss, MarginLoss, largest, sigmoid};

/// Least squares for two classes: ½(z − y)², which is ½(m − 1)² since y = ±1.
pub struct Squared;

impl MarginLoss for Squared {
    const NAME: &str = "squared";
    const EXACT: Option<Exact> = Some(Exact::LeastSquares);
    /// Doubled, it reads as the mean square error.
    const REPORTED_SCALE: f64 = 2.0;

    #[inline(always)]
    fn at(margin: f64) -> f64 {
        0.5 * (margin - 1.0) * (margin - 1.0)
    }

    #[inline(always)]
    fn slope(margin: f64) -> f64 {
        margin - 1.0
    }
}

/// Logistic regression: −ln σ(m).
pub struct Logistic;

impl MarginLoss for Logistic {
    const NAME: &str = "logistic";
    const LINK: Link = Link::Sigmoid;
    const EXACT: Option<Exact> = Some(Exact::CrossEntropy);

    /// This is ln(1 + e⁻ᵐ), arranged so that the exponential cannot overflow.
    #[inline(always)]
    fn at(margin: f64) -> f64 {
        (-margin).max(0.0) + ln(1.0 + exp(-margin.abs()))
    }

    #[inline(always)]
    fn slope(margin: f64) -> f64 {
        -sigmoid(-margin)
    }
}

/// Minimum classification error: σ(−m), a smooth count of the errors.
pub struct Mce;

impl MarginLoss for Mce {
    const NAME: &str = "mce";

    #[inline(always)]
    fn at(margin: f64) -> f64 {
        sigmoid(-margin)
    }

    #[inline(always)]
    fn slope(margin: f64) -> f64 {
        -sigmoid(margin) * sigmoid(-margin)
    }
}

/// Softmax regression: −ln softmax(z)\[class\], which is ln Σ eᶻ − z\[class\].
pub struct Softmax;

impl Loss for Softmax {
    fn name(&self) -> &'static str {
        "softmax"
    }

    #[inline(always)]
    fn value(&self, z: &[Lanes], class: Lanes) -> Lanes {
        let top = largest(z);
        let (mut total, mut own) = (Lanes::ZERO, Lanes::ZERO);
        for (k, &z) in z.iter().enumerate() {
            total += (z - top).map(exp);
            own += class.is(k) * z;
        }
        total.map(ln) + (top - own)
    }

    /// softmax(z) − one-hot.
    #[inline(always)]
    fn to_gradient(&self, z: &mut [Lanes], class: Lanes) {
        Link::Softmax.apply(z);
        subtract_one_hot(z, class);
    }

    fn link(&self) -> Link {
        Link::Softmax
    }

    fn exact(&self) -> Option<Exact> {
        Some(Exact::CrossEntropy)
    }
}

/// Least squares for many classes: ½‖z − one-hot‖².
pub struct OneHotSquared;

impl Loss for OneHotSquared {
    fn name(&self) -> &'static str {
        "one-hot-squared"
    }

    #[inline(always)]
    fn value(&self, z: &[Lanes], class: Lanes) -> Lanes {
        let mut total = Lanes::ZERO;
        for (k, &z) in z.iter().enumerate() {
            let error = z - class.is(k);
            total += error * error;
        }
        total * 0.5
    }

    /// z − one-hot.
    #[inline(always)]
    fn to_gradient(&self, z: &mut [Lanes], class: Lanes) {
        subtract_one_hot(z, class);
    }

    fn exact(&self) -> Option<Exact> {
        Some(Exact::LeastSquares)
    }
}

#[inline(always)]
fn subtract_one_hot(z: &mut [Lanes], class: Lanes) {
    for (k, z) in z.iter_mut().enumerate() {
        *z = *z - class.is(k);
    }
}
