//! How close a student's curves are to ours: to one run, or to a family of runs over seeds.
//!
//! Single points are noisy, so a run is reduced to a few traits: for each third of its epochs, the
//! level of A, of B and of ln C, and how C stands to the error 1 − A; and how rough C is. A file's
//! distance from a family is that of its furthest trait, in standard deviations between the family's seeds.

use itertools::Itertools;

use super::replays::Replay;
use crate::curve_file::Reading;

/// Curves A, B and C as a file gives them.
pub(super) type Observed = [Vec<Reading>; 3];

/// Beyond this, C has simply blown up.
const HUGE: f64 = 1e300;
const PARTS: usize = 3;

fn has_blown_up(c: f64) -> bool {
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
    fn may_overflow(self, observed: &Observed, c: f64) -> bool {
        self.has_logarithm && c > 5.0 && !observed[0].is_empty()
    }

    /// Whether every reading equals the replay's, within the tolerance and the digits printed.
    pub fn matches(self, observed: &Observed, replay: &Replay) -> bool {
        let agrees = |curve: usize, reading: &Reading| {
            let ours = replay[reading.step - 1];
            let is_textbook_overflow =
                curve == 2 && has_blown_up(reading.value) && self.may_overflow(observed, ours[2]);
            // Every run that has blown up looks the same, so none matches.
            !has_blown_up(ours[2])
                && (is_textbook_overflow
                    || reading.is_near(ours[curve], self.tolerance(curve, ours[curve])))
        };
        let mut readings = (0..3)
            .flat_map(|curve| {
                within(&observed[curve], replay.len()).iter().map(move |r| (curve, r))
            })
            .peekable();
        readings.peek().is_some() && readings.all(|(curve, reading)| agrees(curve, reading))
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

fn within(readings: &[Reading], epochs: usize) -> &[Reading] {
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

#[derive(Clone, Copy)]
struct Trait {
    /// 0 to 2 for A, B and C, and 3 for what is derived from them.
    curve: usize,
    value: f64,
    /// The least that it can be trusted to vary.
    grain: f64,
}

fn traits(observed: &Observed, epochs: usize, gauge: Gauge) -> Vec<Trait> {
    let [a, b, c] = [0, 1, 2].map(|curve| within(&observed[curve], epochs));
    let accuracy = |curve: usize, r: &Reading| {
        (
            if r.value.is_nan() { 0.0 } else { r.value },
            1.0 / gauge.samples[curve] as f64 + r.resolution / 5.0,
        )
    };
    let ln_c = |r: &Reading| {
        let c =
            if r.value.is_nan() { HUGE } else { r.value.clamp(1e-12 + r.resolution / 4.0, HUGE) };
        (c.ln(), 1e-4 + r.resolution / c / 5.0)
    };
    let against_error = |(a, c): (&Reading, &Reading)| {
        let ((a, a_grain), (c, c_grain)) = (accuracy(0, a), ln_c(c));
        let error = 1.0 - a + a_grain;
        (c - error.ln(), c_grain + a_grain / error)
    };
    let series: [Vec<(f64, f64)>; 4] = [
        a.iter().map(|r| accuracy(0, r)).collect(),
        b.iter().map(|r| accuracy(1, r)).collect(),
        c.iter().map(ln_c).collect(),
        a.iter().zip(c).map(against_error).collect(),
    ];
    let roughness = roughness(&series[2]);
    let of_series = |(curve, series): (usize, Vec<(f64, f64)>)| {
        let parts = PARTS.min(series.len());
        (0..parts).map(move |part| {
            let part = &series[part * series.len() / parts..(part + 1) * series.len() / parts];
            let grain = part.iter().map(|point| point.1).sum::<f64>() / part.len() as f64;
            Trait { curve, value: midmean(part.iter().map(|point| point.0)), grain }
        })
    };
    series.into_iter().enumerate().flat_map(of_series).chain(roughness).collect()
}

/// The logarithm of how much ln C zigzags, which tells slow descent from wild steps.
fn roughness(ln_c: &[(f64, f64)]) -> Option<Trait> {
    let bend = |(a, b, c): (&(f64, f64), &(f64, f64), &(f64, f64))| {
        (a.0 - 2.0 * b.0 + c.0).abs() + 5.0 * b.1
    };
    let bends = ln_c.iter().tuple_windows().map(bend);
    (ln_c.len() >= 5).then(|| Trait { curve: 3, value: midmean(bends).ln(), grain: 0.2 })
}

/// The mean of the middle half, which a few spikes cannot move.
fn midmean(values: impl Iterator<Item = f64>) -> f64 {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    let outer = (sorted.len() + 1) / 4;
    mean_and_deviation(&sorted[outer..sorted.len() - outer]).0
}

/// The mean, and the sample standard deviation, which is 0 for one value.
pub(crate) fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (values.len().max(2) - 1) as f64).sqrt())
}

/// How a file stands to a family of runs.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The furthest trait's distance.
    pub distance: f64,
    /// Whether the traits as a whole are near, and not merely each within the limit.
    is_near_throughout: bool,
    /// The distance up to which a run belongs to the family.
    pub limit: f64,
    /// The mean negative log-likelihood of the traits: lower is likelier.
    pub cost: f64,
    /// The curve that is furthest, and whether the file's is the higher.
    pub worst: (usize, bool),
}

impl Fit {
    /// `least` is a family whose spread this one is taken to have at least: few seeds can understate it.
    pub fn new(observed: &Observed, family: &[Replay], least: &[Replay], gauge: Gauge) -> Self {
        let epochs = family.iter().map(Vec::len).min().unwrap_or(0);
        // Once C overflows, A and B depend on how code treats NaN, and mean nothing.
        let overflows =
            family.iter().any(|replay| replay.iter().any(|point| has_blown_up(point[2])));
        let mut observed = observed.clone();
        if overflows && !observed[2].is_empty() {
            observed[..2].iter_mut().for_each(Vec::clear);
        } else if !overflows
            && family.iter().all(|replay| gauge.may_overflow(&observed, replay[0][2]))
        {
            observed[2].retain(|reading| reading.value.is_finite());
        }
        let of_replays = |replays: &[Replay]| {
            replays
                .iter()
                .map(|replay| traits(&printed_like(&observed, replay), epochs, gauge))
                .collect_vec()
        };
        let (theirs, members) = (traits(&observed, epochs, gauge), of_replays(family));
        let least = of_replays(least)
            .into_iter()
            .filter(|traits| traits.len() == theirs.len())
            .collect_vec();
        let spread = |runs: &[&Vec<Trait>], at: usize| {
            mean_and_deviation(&runs.iter().map(|run| run[at].value).collect_vec())
        };
        let floors =
            (0..theirs.len()).map(|at| spread(&least.iter().collect_vec(), at).1).collect_vec();
        let scores = |run: &[Trait], others: Vec<&Vec<Trait>>| {
            let score = |at: usize| {
                let (mean, deviation) = spread(&others, at);
                let deviation = deviation.max(floors[at]).hypot(others[0][at].grain);
                ((run[at].value - mean) / deviation, deviation)
            };
            (0..run.len()).map(score).collect_vec()
        };
        let furthest =
            |scores: &[(f64, f64)]| scores.iter().map(|score| score.0.abs()).fold(0.0, f64::max);
        let left_out = |out: usize| {
            furthest(&scores(
                &members[out],
                members
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| *at != out)
                    .map(|(_, run)| run)
                    .collect(),
            ))
        };
        let usual =
            (0..members.len()).filter(|_| members.len() > 1).map(left_out).fold(0.0, f64::max);

        let scores = scores(&theirs, members.iter().collect());
        let own_curves = theirs.iter().zip(&scores).filter(|(of, _)| of.curve < 3);
        let worst = own_curves.max_by(|a, b| a.1.0.abs().total_cmp(&b.1.0.abs()));
        let has_gaps = !overflows
            && observed
                .iter()
                .flatten()
                .any(|reading| reading.step <= epochs && !reading.value.is_finite());
        // Student's t has longer tails the fewer seeds there are.
        let floor = 4.0 + 24.0 / family.len() as f64;
        let mean_square = scores.iter().map(|(z, _)| z * z).sum::<f64>() / scores.len() as f64;
        Self {
            distance: if scores.is_empty() || has_gaps { f64::INFINITY } else { furthest(&scores) },
            is_near_throughout: mean_square.sqrt() <= floor / 2.0,
            limit: (1.3 * usual).clamp(floor, 2.0 * floor),
            cost: scores
                .iter()
                .map(|(z, deviation)| 3.0 * (z * z / 5.0).ln_1p() + deviation.ln())
                .sum::<f64>()
                / scores.len() as f64,
            worst: worst.map_or((2, true), |(of, score)| (of.curve, score.0 > 0.0)),
        }
    }

    pub fn holds(self) -> bool {
        self.distance <= self.limit
    }

    /// It takes more to name a mistake than to pass a curve.
    pub fn explains(self) -> bool {
        self.holds() && self.is_near_throughout
    }
}
