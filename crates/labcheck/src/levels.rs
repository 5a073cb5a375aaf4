//! Curves are compared by their *levels*: the error rate, and the logarithm of C. So higher is always
//! worse, and the same gap means the same at any size of C.

use std::ops::Range;

use linmodels::{Exact, History, Key};

use crate::exercise::Exercise;
use crate::observed::{Observed, Reading};

/// The least spread of an accuracy, in samples, and of ln C. Runs that differ only in harmless
/// details, such as the size of the last batch, are about this far apart.
const LEAST_SAMPLES: f64 = 1.0;
const LEAST_LOG: f64 = 5e-4;
/// Above this C, the textbook formulas may overflow in `exp` or `log`.
const EXP_OVERFLOWS: f64 = 3.0;
/// The C at which squares of float32 scores are infinite while the scores themselves are not.
const SQUARES_OVERFLOW: Range<f64> = 1e33..1e78;

/// The level of a value. One that has overflowed is infinite.
pub fn level(value: f64, is_accuracy: bool) -> f64 {
    match is_accuracy {
        _ if !value.is_finite() => f64::INFINITY,
        true => 1.0 - value,
        // Wrong targets can make a loss negative. Its levels then go on below those of 1e-12.
        false => value.signum() * (value.abs().max(1e-12) / 1e-12).ln() + 1e-12f64.ln(),
    }
}

/// The level of a replay's curve at an epoch.
pub fn level_at(replay: &History, curve: &Observed, epoch: usize) -> f64 {
    level(
        replay.get(curve.key).get(epoch - 1).map_or(f64::NAN, |point| point.1),
        curve.is_accuracy(),
    )
}

/// The level of a reading.
pub fn level_of(curve: &Observed, reading: &Reading) -> f64 {
    let is_lost = reading.value == 0.0 && !curve.is_accuracy();
    level(if is_lost { reading.resolution / 4.0 } else { reading.value }, curve.is_accuracy())
}

/// A replay's C at an epoch. One that has overflowed stays as it ended.
pub fn objective_at(replay: &History, epoch: usize) -> f64 {
    replay.at(Key::C, epoch).or(replay.last(Key::C)).unwrap_or(f64::NAN)
}

/// Whether a student's code, in either precision, may print `value` where our float64 C is `c`.
pub fn may_overflow_to(value: f64, c: f64, exercise: &Exercise) -> bool {
    match exercise.loss.exact() {
        _ if value.is_finite() => false,
        Some(Exact::LeastSquares) if value.is_infinite() => {
            SQUARES_OVERFLOW.contains(&c) || c > f64::MAX / 1e6
        }
        Some(Exact::LeastSquares) => c.is_nan() || c > SQUARES_OVERFLOW.end / 1e8,
        _ => c.is_nan() || c.abs() > EXP_OVERFLOWS,
    }
}

/// How much of a reading's level is lost in rounding.
pub fn rounding(curve: &Observed, reading: &Reading) -> f64 {
    // The error is at most half a unit, and all the points of a flat curve may share it.
    let size =
        if curve.is_accuracy() { 1.0 } else { reading.value.abs().max(reading.resolution / 4.0) };
    if size.is_normal() { reading.resolution / 6.0 / size } else { 0.0 }
}

/// How far apart two levels may be without any noise.
pub fn grain(curve: &Observed, reading: &Reading, exercise: &Exercise) -> f64 {
    rounding(curve, reading)
        + if curve.is_accuracy() {
            LEAST_SAMPLES / set_size(curve.key, exercise)
        } else {
            LEAST_LOG
        }
}

/// How many samples a curve is measured on.
pub fn set_size(key: Key, exercise: &Exercise) -> f64 {
    exercise.set_of(key).targets().len() as f64
}

/// How many tolerances the file is from one replay at its furthest point in the first `epochs`, or
/// `None` if nothing could be compared. A tolerance is how far float32 may stray from float64.
pub fn furthest(
    curves: &[Observed],
    replay: &History,
    epochs: usize,
    exercise: &Exercise,
) -> Option<f64> {
    let mut furthest = None;
    for curve in curves {
        for reading in curve.until(epochs) {
            let c = objective_at(replay, reading.epoch);
            if curve.is_accuracy() && !c.is_finite() || may_overflow_to(reading.value, c, exercise)
            {
                continue;
            }
            let ours = replay.at(curve.key, reading.epoch).unwrap_or(f64::NAN);
            let tolerance = if curve.is_accuracy() {
                2.0 / set_size(curve.key, exercise)
            } else {
                1e-4 * ours.abs()
            };
            let gap =
                (reading.value - ours).abs() / (1.000_001 * (tolerance + reading.resolution / 2.0));
            furthest =
                Some(if gap.is_nan() { f64::INFINITY } else { gap }.max(furthest.unwrap_or(0.0)));
        }
    }
    furthest
}
