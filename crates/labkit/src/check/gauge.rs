//! A student's curves beside one run of ours, point by point.

use super::replays::Replay;
use crate::curve_file::Reading;

/// Curves A, B and C as a file gives them.
pub(super) type Observed = [Vec<Reading>; 3];

/// Beyond this, C has simply blown up.
pub(super) const HUGE: f64 = 1e300;

/// Beyond this C a run is wild: it spikes often, and the textbook −ln σ may overflow.
pub(super) const WILD: f64 = 5.0;

pub(super) fn has_blown_up(c: f64) -> bool {
    c.is_nan() || c >= HUGE
}

/// What limits how closely any curve can be compared.
#[derive(Clone, Copy)]
pub(super) struct Gauge {
    /// The sizes of the training and test sets, which give accuracies their grain.
    pub samples: [usize; 2],
    /// Whether the loss has a logarithm, which the textbook formula lets overflow.
    pub has_logarithm: bool,
}

impl Gauge {
    /// How far float32 may stray from float64: two samples, or 1e-4 of C.
    fn tolerance(self, curve: usize, value: f64) -> f64 {
        self.samples.get(curve).map_or(1e-4 * value.abs(), |&samples| 2.000_001 / samples as f64)
    }

    /// Whether the file's C may be infinite where ours is merely `c`, and A is there to judge by.
    pub fn may_overflow(self, observed: &Observed, c: f64) -> bool {
        self.has_logarithm && c > WILD && !observed[0].is_empty()
    }

    /// Whether a reading equals the replay's, within so many tolerances and the digits printed.
    pub fn agrees(self, curve: usize, reading: &Reading, replay: &Replay, tolerances: f64) -> bool {
        let ours = replay[reading.step - 1][curve];
        ours.is_finite() && reading.is_near(ours, tolerances * self.tolerance(curve, ours))
    }

    /// Whether every reading equals the replay's.
    pub fn matches(self, observed: &Observed, replay: &Replay) -> bool {
        let is_excused = |curve: usize, reading: &Reading| {
            let (c, overflowed) = (replay[reading.step - 1][2], has_blown_up(reading.value));
            if curve < 2 {
                has_blown_up(c)
            } else {
                overflowed && (has_blown_up(c) || self.may_overflow(observed, c))
            }
        };
        let readings = || {
            (0..3).flat_map(|curve| {
                within(&observed[curve], replay.len()).iter().map(move |r| (curve, r))
            })
        };
        // Every run that has blown up looks the same, so that alone is no match.
        readings().any(|(curve, reading)| !is_excused(curve, reading))
            && readings().all(|(curve, reading)| {
                is_excused(curve, reading) || self.agrees(curve, reading, replay, 1.0)
            })
    }

    /// The first reading of a curve that is many times further from the family than any of its own
    /// points ever is.
    pub fn stray(self, curve: usize, observed: &Observed, family: &[Replay]) -> Option<Reading> {
        let epochs = family.iter().map(Vec::len).min()?;
        let level = |value: f64| if curve == 2 { value.max(1e-12).ln() } else { value };
        let levels = |step: usize| family.iter().map(move |run| level(run[step - 1][curve]));
        let range = |step: usize| {
            (
                levels(step).fold(f64::INFINITY, f64::min),
                levels(step).fold(-f64::INFINITY, f64::max),
            )
        };
        let widest = (1..=epochs).map(range).map(|(low, high)| high - low).fold(0.0, f64::max);
        let is_stray = |reading: &&Reading| {
            let slack = reading.resolution + 3.0 * self.tolerance(curve, reading.value);
            let (low, high) = range(reading.step);
            level(reading.value + slack) < low - 5.0 * widest
                || level(reading.value - slack) > high + 5.0 * widest
        };
        within(&observed[curve], epochs).iter().find(is_stray).copied()
    }

    /// The least factor between the file and the replay over the file's first `points`, in C or else
    /// in the error.
    pub fn early_gap(self, observed: &Observed, replay: &Replay, points: usize) -> f64 {
        let curve = [2, 0].into_iter().find(|&curve| !observed[curve].is_empty()).unwrap_or(1);
        let gap = |reading: &Reading| {
            let ours = replay.get(reading.step - 1)?[curve];
            let slack = reading.resolution / 2.0 + self.tolerance(curve, ours);
            let [theirs, ours] =
                [reading.value, ours].map(|v| if curve == 2 { v } else { 1.0 - v });
            // Runs that have diverged differ by many powers of ten from seed to seed.
            let is_unknown = has_blown_up(theirs) || has_blown_up(ours) || theirs.min(ours) > 1e6;
            Some(if is_unknown {
                1.0
            } else {
                (theirs.max(ours) - slack) / (theirs.min(ours) + slack)
            })
        };
        observed[curve].iter().take(points).filter_map(gap).reduce(f64::min).unwrap_or(1.0)
    }
}

pub(super) fn within(readings: &[Reading], epochs: usize) -> &[Reading] {
    &readings[..readings.partition_point(|reading| reading.step <= epochs)]
}

/// The replay as this file would have printed it.
pub(super) fn printed_like(observed: &Observed, replay: &Replay) -> Observed {
    [0, 1, 2].map(|curve| {
        let print = |reading: &Reading| {
            let ours = replay[reading.step - 1][curve];
            let rounded = (ours / reading.resolution).round() * reading.resolution;
            Reading {
                value: if rounded.is_finite() && reading.value.is_finite() {
                    rounded
                } else {
                    ours
                },
                ..*reading
            }
        };
        within(&observed[curve], replay.len()).iter().map(print).collect()
    })
}

/// The replay as a file with every curve and every digit, up to `epochs`.
pub(super) fn in_full(replay: &Replay, epochs: usize) -> Observed {
    [0, 1, 2].map(|curve| {
        (1..=epochs)
            .zip(replay)
            .map(|(step, point)| Reading { step, value: point[curve], resolution: 0.0 })
            .collect()
    })
}
