//! The losses of `losses.rs` that are not margin losses, again, on eight samples at once.
//!
//! The compiler cannot do that by itself for a loss that takes slices. These twins are found by
//! type, so a copy of a loss always runs as it is written. The tests hold each to the plain one.

use std::any::Any;

use linkernels::{Lanes, exp, ln};

use crate::blocks::Blocks;
use crate::guarded::Guarded;
use crate::loss::{Loss, largest};
use crate::losses::{Logistic, OneHotSquared, Softmax, SquaredError};

#[allow(clippy::redundant_closure, reason = "only a closure can be forced inline")]
pub(crate) fn total(loss: &dyn Loss, batch: &Blocks) -> f64 {
    if is::<Softmax>(loss) {
        batch.total(
            #[inline(always)]
            |z, class| cross_entropy(z, class),
        )
    } else if is::<OneHotSquared>(loss) {
        batch.total(
            #[inline(always)]
            |z, class| half_squared_error(z, class),
        )
    } else if is::<SquaredError>(loss) {
        batch.total(
            #[inline(always)]
            |z, y| (z[0] - y) * (z[0] - y) * 0.5,
        )
    } else {
        loss.batch_total(batch)
    }
}

pub(crate) fn guarded_total(guarded: &Guarded, batch: &Blocks) -> f64 {
    let is_logistic = is::<Logistic>(guarded.loss);
    if !is_logistic && !is::<Softmax>(guarded.loss) {
        return batch.total_by_sample(|z, y| guarded.value(z, y));
    }
    let lost = guarded.lost();
    batch.total(
        #[inline(always)]
        |z, class| {
            // A lone score competes with zero.
            let values = if is_logistic {
                cross_entropy(&[Lanes::ZERO, z[0]], class)
            } else {
                cross_entropy(z, class)
            };
            values.zip(
                class,
                #[inline(always)]
                |value, class| guarded.cap(value, class, lost),
            )
        },
    )
}

#[inline]
pub(crate) fn gradient(loss: &dyn Loss, batch: &mut Blocks) {
    if is::<SquaredError>(loss) {
        return batch.replace(
            #[inline(always)]
            |z, y| z[0] = z[0] - y,
        );
    }
    if !is::<Softmax>(loss) && !is::<OneHotSquared>(loss) {
        return loss.batch_gradient(batch);
    }
    // Both gradients are the prediction less the one-hot target.
    let link = loss.link();
    batch.replace(
        #[inline(always)]
        |z, class| {
            link.apply(z);
            for (k, z) in z.iter_mut().enumerate() {
                *z = *z - class.is(k);
            }
        },
    );
}

#[inline]
fn is<L: Loss>(loss: &dyn Loss) -> bool {
    (loss as &dyn Any).is::<L>()
}

#[inline(always)]
fn cross_entropy(z: &[Lanes], class: Lanes) -> Lanes {
    let top = largest(z);
    let (mut total, mut own) = (Lanes::ZERO, Lanes::ZERO);
    for (k, &z) in z.iter().enumerate() {
        total += (z - top).map(exp);
        own += class.is(k) * z;
    }
    total.map(ln) + (top - own)
}

#[inline(always)]
fn half_squared_error(z: &[Lanes], class: Lanes) -> Lanes {
    let mut total = Lanes::ZERO;
    for (k, &z) in z.iter().enumerate() {
        let error = z - class.is(k);
        total += error * error;
    }
    total * 0.5
}
