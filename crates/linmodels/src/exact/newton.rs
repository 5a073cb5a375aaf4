//! Logistic and softmax regression, by Newton's method.
//!
//! Each step solves H d = −g roughly, by conjugate gradients, which need only products with the
//! Hessian H (Lin, Weng and Keerthi, *Trust region Newton method for logistic regression*, 2008).
//! They are preconditioned by Xᵀ D X, where D is each sample's mean curvature over the outputs.
//! Only the gradient and the objective decide where the method ends, so only they need float64.

use nalgebra::DMatrix;

use super::design::{Design, Position};
use super::hessian::{Hessian, MAX_PRODUCTS_PER_STEP, Preconditioner};
use super::progress::Progress;
use crate::error::Error;

const MAX_STEPS: usize = 200;
/// Once a step takes this many products, a fresh preconditioner pays for itself.
const STALE: usize = 12;
/// The share of each column's curvature at the start that is added to H after a step that was too long.
const FIRST_DAMPING: f64 = 1e-4;
/// Softmax ends when a step gains less than this share of the objective, or if there may be no
/// optimum, less than that.
const NEAR: f64 = 2e-6;
const SLOW: f64 = 5e-4;

/// `earlier` is what the solve for a stronger penalty left, if there was one.
pub(super) fn solve(
    design: &Design,
    l2: f64,
    start: &DMatrix<f64>,
    earlier: &mut Option<Preconditioner>,
    progress: &mut Progress,
) -> Result<DMatrix<f64>, Error> {
    let train = design.problem.train;
    let is_empty = |class| train.targets().iter().all(|target| target.class() != class);
    if design.problem.bias && (0..train.class_count().unwrap_or(0)).any(is_empty) {
        return Err(Error::EmptyClass);
    }
    let mut at = design.position(start.clone(), l2);
    let gram = earlier
        .take()
        .map_or_else(|| Hessian::new(design, &at, l2).approximation(), |earlier| earlier.gram);
    let preconditioner = earlier.insert(Preconditioner::new(design, gram, l2)?);
    let (mut products, mut most_products, mut damping) = (0, 0, 0.0);
    for step in 0..MAX_STEPS {
        if l2 == 0.0 && step > 0 && at.scores.correct() == train.len() {
            return Err(Error::Separable);
        }
        let gradient = design.gradient(&at, l2);
        if preconditioner.finds_flat(design, &gradient, at.objective) {
            return Ok(at.theta);
        }
        let hessian = Hessian::new(design, &at, l2);
        if products >= STALE {
            preconditioner.gram = hessian.approximation();
        }
        if products >= STALE || damping > 0.0 {
            preconditioner.refresh(design, l2, damping);
        }
        let direction;
        (direction, products) = hessian.solve(&-&gradient, preconditioner, at.objective);
        most_products = most_products.max(products);

        // Near the optimum, the objective is −g·d / 2 above it. But a few rare features can end the
        // conjugate gradients far too soon, and then d says little.
        let slope = gradient.dot(&direction);
        let gain = (-slope).max(preconditioner.steepest(&gradient)) / at.objective;
        progress.narrow(gain, NEAR);
        let is_near =
            gain <= NEAR && 2 * products >= most_products && damping <= FIRST_DAMPING / 100.0;
        // Without a penalty, the objective may fall for ever, by less and less.
        let is_endless = l2 == 0.0 && products == MAX_PRODUCTS_PER_STEP && gain <= SLOW;
        let is_last = design.problem.outputs() > 1 && (is_near || is_endless);
        let length;
        (at, length) = line_search(design, &at, &direction, slope, l2)
            .ok_or(Error::NotConverged { steps: step })?;
        if is_last {
            return Ok(at.theta);
        }
        // Where the objective is nearly flat, Newton's step is far too long (Levenberg, 1944).
        damping = if length < 0.5 {
            (4.0 * damping).max(FIRST_DAMPING)
        } else if length == 1.0 {
            damping / 4.0
        } else {
            damping
        };
    }
    Err(Error::NotConverged { steps: MAX_STEPS })
}

/// Halves the step until the objective falls by enough, and also returns its length.
fn line_search(
    design: &Design,
    from: &Position,
    direction: &DMatrix<f64>,
    slope: f64,
    l2: f64,
) -> Option<(Position, f64)> {
    for halvings in 0..40 {
        let length = 0.5f64.powi(halvings);
        let next = design.position(&from.theta + direction * length, l2);
        if next.objective <= from.objective * (1.0 + 1e-12) + 1e-4 * length * slope {
            return Some((next, length));
        }
    }
    None
}
