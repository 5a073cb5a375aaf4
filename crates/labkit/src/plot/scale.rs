//! Axes for several runs, on which one wild run does not flatten the rest.

use itertools::Itertools;

use super::axis::{Axis, Kind};
use super::trace::{Series, Trace};

/// Losses that span more than this factor get a logarithmic axis.
const LOG_FROM: f64 = 6.0;

/// An axis for the curves C of `traces`, but for those over `tolerance` times the usual.
pub fn for_objectives(traces: &[&Trace], tolerance: f64) -> Axis {
    let tame = tame(traces, |trace| median(&trace.curves[2]), |usual| tolerance * usual);
    let with_batches = |trace: &&Trace| !trace.batch_loss.points.is_empty();
    let values = tame.iter().flat_map(|trace| trace.curves[2].values());
    let values = values.chain(tame.iter().copied().filter(with_batches).flat_map(|trace| {
        // The losses of small batches scatter too widely for the axis to follow them all the way.
        let usual = median(&trace.curves[2]).filter(|_| trace.diverged_at.is_none());
        let (low, high) = usual.map_or((0.0, f64::INFINITY), |usual| (usual / 2.0, usual * 2.5));
        trace
            .test_loss
            .values()
            .chain(trace.batch_loss.values().map(move |loss| loss.max(low).min(high)))
    }));
    for_losses(&values.collect_vec())
}

pub fn for_losses(values: &[f64]) -> Axis {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let (low, high) = finite().minmax().into_option().unwrap_or_default();
    Axis::around(finite(), if low > 0.0 && high > LOG_FROM * low { Kind::Log } else { Kind::Plain })
}

/// An axis for the curves A and B of `traces`.
pub fn for_accuracies(traces: &[&Trace]) -> Axis {
    let error = |trace: &Trace| {
        median(&trace.curves[1]).or(median(&trace.curves[0])).map(|accuracy| 1.0 - accuracy)
    };
    let tame = tame(traces, error, |usual| (3.0 * usual).max(usual + 0.15));
    Axis::around(
        tame.iter().flat_map(|trace| trace.curves[..2].iter().flat_map(Series::values)),
        Kind::Percent,
    )
}

/// Whether most of the series lies outside the axis.
pub fn is_off(series: &Series, axis: Axis) -> bool {
    median(series).is_some_and(|value| !(0.0..=1.0).contains(&axis.share(value)))
}

/// The traces that did not diverge and whose `badness` is within the `limit` set by the usual one.
fn tame<'a>(
    traces: &[&'a Trace],
    badness: impl Fn(&Trace) -> Option<f64>,
    limit: impl Fn(f64) -> f64,
) -> Vec<&'a Trace> {
    let sound = traces.iter().copied().filter(|trace| trace.diverged_at.is_none()).collect_vec();
    let ranked = sound.iter().filter(|trace| !trace.is_exact).filter_map(|trace| badness(trace));
    let Some(usual) = middle(ranked.collect()) else { return traces.to_vec() };
    sound
        .into_iter()
        .filter(|trace| badness(trace).is_none_or(|bad| bad <= limit(usual).max(usual)))
        .collect()
}

fn median(series: &Series) -> Option<f64> {
    middle(series.points.iter().map(|point| point.1).filter(|value| !value.is_nan()).collect())
}

/// The median, or of two the lower.
fn middle(mut values: Vec<f64>) -> Option<f64> {
    let index = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
