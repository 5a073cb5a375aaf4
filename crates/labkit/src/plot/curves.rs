//! Learning curves: one run in the book's two panels, a few overlaid, or many side by side.

use anyhow::Result;
use itertools::Itertools;

use super::axis::{Axis, Kind};
use super::cells::cells;
use super::figure::{Figure, GREY, PALETTE, Pen};
use super::lessons::optima;
use super::overlay::overlay;
use super::trace::Trace;

/// The most runs in one picture.
pub const MAX_DRAWN: usize = 64;

pub(super) const NAMES: [&str; 3] =
    ["A: training accuracy", "B: test accuracy", "C: training objective"];

/// Curves A, B and C of `traces`, in the layout that suits their number.
pub fn curves(data: &str, settings: &str, traces: &[Trace]) -> Result<Vec<u8>> {
    let mut subtitle = settings.to_owned();
    if traces.len() > MAX_DRAWN {
        subtitle += &format!(" (the first {MAX_DRAWN} of {} runs)", traces.len());
    }
    let traces = traces.iter().take(MAX_DRAWN).collect_vec();
    let descents = traces.iter().filter(|trace| !trace.is_exact).count();
    if descents == 0 {
        return optima(data, &subtitle, &traces);
    }
    let frame =
        Figure { title: &format!("Learning curves: {data}"), subtitle: &subtitle, legend: vec![] };
    let is_study = traces.iter().all(|trace| trace.is_exact || !trace.batch_loss.points.is_empty());
    if traces.len() == 1 || traces.len() > PALETTE.len() || is_study {
        cells(frame, &traces, is_study)
    } else {
        overlay(frame, &traces)
    }
}

/// The axis of steps. It is logarithmic if a short run would otherwise be squeezed out of sight.
pub(super) fn steps(traces: &[&Trace]) -> (Axis, String) {
    let descents = traces.iter().filter(|trace| !trace.is_exact).collect_vec();
    let longest = descents.iter().map(|trace| trace.last_step()).fold(1.0, f64::max);
    let is_squeezed =
        |trace: &&&Trace| trace.diverged_at.is_none() && 15.0 * trace.last_step() < longest;
    let axis = if descents.iter().any(is_squeezed) {
        Axis::around([1.0, longest], Kind::Log)
    } else {
        Axis::steps(longest)
    };
    (axis, descents.iter().map(|trace| trace.unit).unique().join(" or "))
}

pub(super) fn sharing<'a>(traces: &[&'a Trace], objective: &str) -> Vec<&'a Trace> {
    traces.iter().copied().filter(|trace| trace.objective == objective).collect()
}

pub(super) fn band_key(traces: &[&Trace]) -> Option<(Pen, String)> {
    traces
        .iter()
        .any(|trace| trace.curves[2].has_band())
        .then(|| (Pen::Band(GREY), "range over the seeds".into()))
}
