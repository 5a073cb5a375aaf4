//! Axes for several runs, on which one wild run does not flatten the rest.

use itertools::Itertools;

use super::axis::{Axis, Kind};
use super::trace::{Series, Trace};

/// Losses that span more than this factor get a logarithmic axis.
const LOG_FROM: f64 = 6.0;

/// How far a shared axis stretches for a run that does worse than the usual one.
#[derive(Clone, Copy)]
pub struct Patience {
    objective_factor: f64,
    extra_error: f64,
}

impl Patience {
    /// In an overlay, what is off the scale cannot be seen.
    pub const OVERLAY: Self = Self { objective_factor: 20.0, extra_error: 0.15 };
    /// A panel of its own can have a scale of its own.
    pub const CELLS: Self = Self { objective_factor: 2.5, extra_error: 0.05 };
}

/// An axis for the curves C of `traces`.
pub fn for_objectives(traces: &[&Trace], patience: Patience) -> Axis {
    let worst = |trace: &Trace| settled(&trace.curves[2]).reduce(f64::max);
    let values = |trace: &Trace| {
        let mut values = trace.curves[2].values().collect_vec();
        if !trace.batch_loss.points.is_empty() {
            // The losses of small batches scatter too widely for the axis to follow all the way.
            let usual = median(&trace.curves[2]).filter(|_| trace.diverged_at.is_none());
            let (low, high) = usual.map_or((0.0, f64::MAX), |usual| (usual / 2.0, usual * 2.5));
            let batch_losses = trace.batch_loss.values().map(|loss| loss.max(low).min(high));
            values.extend(trace.test_loss.values().chain(batch_losses));
        }
        values
    };
    let tame = tame(traces, worst, |usual| patience.objective_factor * usual);
    for_losses(&tame.into_iter().flat_map(values).collect_vec())
}

pub fn for_losses(values: &[f64]) -> Axis {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let (low, high) = finite().minmax().into_option().unwrap_or_default();
    let is_wide = low > 0.0 && (high > LOG_FROM * low || high > 1e4);
    Axis::around(finite(), if is_wide { Kind::Log } else { Kind::Plain })
}

/// An axis for the curves A and B of `traces`.
pub fn for_accuracies(traces: &[&Trace], patience: Patience) -> Axis {
    let worst = |trace: &Trace| {
        trace.curves[..2].iter().flat_map(settled).map(|share| 1.0 - share).reduce(f64::max)
    };
    let tame = tame(traces, worst, |usual| (2.5 * usual).max(usual + patience.extra_error));
    let values = tame.iter().flat_map(|trace| trace.curves[..2].iter().flat_map(Series::values));
    Axis::around(values, Kind::Percent)
}

/// Whether the series leaves the axis after it should have settled.
pub fn strays(series: &Series, axis: Axis) -> bool {
    settled(series).any(|value| !(0.0..=1.0).contains(&axis.share(value)))
}

/// The values after the first quarter of a run, in which every run is poor.
fn settled(series: &Series) -> impl Iterator<Item = f64> {
    series.points[series.points.len() / 4..].iter().map(|point| point.1)
}

/// The traces that did not diverge and whose `worst` is within the `limit` set by the usual one's.
fn tame<'a>(
    traces: &[&'a Trace],
    worst: impl Fn(&Trace) -> Option<f64>,
    limit: impl Fn(f64) -> f64,
) -> Vec<&'a Trace> {
    let sound = traces.iter().copied().filter(|trace| trace.diverged_at.is_none()).collect_vec();
    let ranked = sound.iter().filter(|trace| !trace.is_exact).filter_map(|trace| worst(trace));
    let Some(usual) = middle(ranked.collect()) else { return traces.to_vec() };
    let is_tame = |trace: &&Trace| worst(trace).is_none_or(|bad| bad <= limit(usual).max(usual));
    sound.into_iter().filter(is_tame).collect()
}

fn median(series: &Series) -> Option<f64> {
    middle(series.points.iter().map(|point| point.1).filter(|value| !value.is_nan()).collect())
}

/// The median, or of two the lower.
fn middle(mut values: Vec<f64>) -> Option<f64> {
    let index = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

#[test]
fn one_wild_run_does_not_flatten_the_rest() {
    let trace = |c: f64| {
        let series = Series::new(&[vec![(1.0, 2.0 * c), (2.0, c)]]);
        Trace { curves: [Series::default(), Series::default(), series], ..Trace::default() }
    };
    let [tame, wild] = [0.2, 5000.0].map(trace);
    let axis = for_objectives(&[&wild, &tame], Patience::OVERLAY);
    assert!(axis.high < 0.5 && strays(&wild.curves[2], axis) && !strays(&tame.curves[2], axis));
}
