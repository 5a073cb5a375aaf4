//! How close a student's curves are to a family of our runs, over seeds.
//!
//! Single points are noisy, so a run is reduced to a few traits: for each third of its epochs, the
//! level of A, of B and of ln C, and how C stands to the error 1 − A; and how rough C is. A file's
//! distance from a family is that of its furthest trait, in standard deviations between the family's seeds.

use itertools::Itertools;

use super::gauge::{Gauge, HUGE, Observed, WILD, has_blown_up, printed_like, within};
use super::replays::Replay;
use crate::curve_file::Reading;

const PARTS: usize = 3;
const ROUGHNESS: usize = 4;

#[derive(Clone, Copy)]
struct Trait {
    /// 0 to 2 for A, B and C, 3 for C against the error, or [`ROUGHNESS`].
    curve: usize,
    value: f64,
    /// The least that it can be trusted to vary.
    grain: f64,
}

fn traits(observed: &Observed, epochs: usize, gauge: Gauge, is_wild: bool) -> Vec<Trait> {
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
            // A spike lowers an accuracy, and raises the rest.
            let sign = if curve < 2 { -1.0 } else { 1.0 };
            Trait {
                curve,
                value: sign * typical(part.iter().map(|point| sign * point.0), is_wild),
                grain,
            }
        })
    };
    series.into_iter().enumerate().flat_map(of_series).chain(roughness).collect()
}

/// The logarithm of how much ln C zigzags, which tells slow descent from wild steps.
fn roughness(ln_c: &[(f64, f64)]) -> Option<Trait> {
    // At first even a smooth descent bends, so that part is left out if enough remains.
    let early = (ln_c.len() / 3).min(ln_c.len().saturating_sub(7));
    let bends =
        ln_c[early..].iter().tuple_windows().map(|(&(before, _), &(now, grain), &(after, _))| {
            (before - 2.0 * now + after).abs() + 5.0 * grain
        });
    (ln_c.len() >= 5).then(|| Trait {
        curve: ROUGHNESS,
        value: typical(bends, false).ln(),
        grain: 0.2,
    })
}

/// A mean that spikes cannot move: of the middle half, or of the lower half where they are common.
fn typical(values: impl Iterator<Item = f64>, is_wild: bool) -> f64 {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    let (len, outer) = (sorted.len(), (sorted.len() + 1) / 4);
    mean_and_deviation(&sorted[if is_wild { 0..len.div_ceil(2) } else { outer..len - outer }]).0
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
    /// Whether the file's C is far smoother than that of every run, as with a lower rate.
    pub is_too_smooth: bool,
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
        let is_wild = family.iter().all(|replay| replay[0][2] > WILD);
        let of_replays = |replays: &[Replay]| {
            replays
                .iter()
                .map(|replay| traits(&printed_like(&observed, replay), epochs, gauge, is_wild))
                .collect_vec()
        };
        let (theirs, members) = (traits(&observed, epochs, gauge, is_wild), of_replays(family));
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
        let is_too_smooth = theirs.iter().position(|of| of.curve == ROUGHNESS).is_some_and(|at| {
            members.iter().all(|run| run[at].value - theirs[at].value > 3f64.ln())
        });
        let mean_square = scores.iter().map(|(z, _)| z * z).sum::<f64>() / scores.len() as f64;
        Self {
            distance: if scores.is_empty() || has_gaps { f64::INFINITY } else { furthest(&scores) },
            is_near_throughout: mean_square.sqrt() <= floor / 2.0,
            is_too_smooth,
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
        self.holds() && self.is_near_throughout && !self.is_too_smooth
    }
}
