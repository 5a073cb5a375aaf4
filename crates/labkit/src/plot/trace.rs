//! The curves of one run, or of one setting over several seeds, ready to draw.

use itertools::Itertools;
use linmodels::{Curve, Figures};
use plotters::style::RGBColor;

use super::figure::Pen;
use super::panel::{Panel, Points};
use crate::output::summary::Summary;

/// One quantity over the steps of training.
#[derive(Clone, Default)]
pub struct Series {
    /// Each step and its value, which over several seeds is their mean.
    pub points: Points,
    /// The lowest and highest value at each point, if there are several seeds.
    range: Vec<(f64, f64)>,
}

impl Series {
    /// The mean and range of `runs`, as far as the shortest goes.
    pub fn new(runs: &[Points]) -> Self {
        let len = runs.iter().map(Vec::len).min().unwrap_or(0);
        let values = |at: usize| runs.iter().map(move |run| run[at].1);
        let range = |at| {
            (values(at).fold(f64::INFINITY, f64::min), values(at).fold(f64::NEG_INFINITY, f64::max))
        };
        Self {
            points: (0..len)
                .map(|at| (runs[0][at].0, values(at).sum::<f64>() / runs.len() as f64))
                .collect(),
            range: (0..len).filter(|_| runs.len() > 1).map(range).collect(),
        }
    }

    /// Every value that the series reaches.
    pub(super) fn values(&self) -> impl Iterator<Item = f64> {
        self.points
            .iter()
            .map(|point| point.1)
            .chain(self.range.iter().flat_map(|&(low, high)| [low, high]))
    }

    pub(super) fn has_band(&self) -> bool {
        !self.range.is_empty()
    }

    /// Draws the range, beneath every line of the panel.
    pub(super) fn add_band(&self, panel: &mut Panel, color: RGBColor) {
        let stride = self.range.len().div_ceil(1000).max(1);
        let steps = self
            .points
            .iter()
            .zip(&self.range)
            .step_by(stride)
            .map(|(point, &range)| (point.0, range));
        let mut steps = steps.collect_vec();
        if let [(step, range)] = steps[..] {
            steps = vec![(step * 0.99, range), (step * 1.01, range)];
        }
        let (lows, highs) = (
            steps.iter().map(|&(x, range)| (x, range.0)),
            steps.iter().map(|&(x, range)| (x, range.1)),
        );
        panel.lines.insert(0, (Pen::Band(color), lows.chain(highs.rev()).collect()));
    }
}

/// Curves A, B and C under one label. An exact run has one point in each.
#[derive(Clone, Default)]
pub struct Trace {
    /// What tells it from the others.
    pub label: String,
    /// What its curve C measures. Only traces that agree on this share an axis.
    pub objective: String,
    /// `epoch` or `iteration`.
    pub unit: &'static str,
    /// Whether it is an optimum, to be drawn as a level.
    pub is_exact: bool,
    /// Whether it is a curve file among runs of ours, to be dashed so that both show where they agree.
    pub is_file: bool,
    /// Curves A, B and C.
    pub curves: [Series; 3],
    /// The loss on each batch, in the study.
    pub batch_loss: Series,
    /// The loss on the test set, which is drawn along with the batch loss.
    pub test_loss: Series,
    /// The step at which it diverged.
    pub diverged_at: Option<usize>,
}

impl Trace {
    /// The trace of runs that differ only in their seed. If only some diverged, it shows the others.
    pub(crate) fn of_runs(label: &str, runs: &[(&Summary, &Curve)]) -> Self {
        let first = runs[0].0;
        let mut shown =
            runs.iter().map(|run| run.1).filter(|curve| curve.diverged_at.is_none()).collect_vec();
        let label = match runs.len() - shown.len() {
            lost if lost > 0 && !shown.is_empty() => {
                format!("{label}, {lost} of {} seeds diverged", runs.len())
            }
            _ => label.into(),
        };
        if shown.is_empty() {
            shown.extend(runs.iter().map(|run| run.1).min_by_key(|curve| curve.diverged_at));
        }
        let over_seeds = |points: &dyn Fn(&Curve) -> Points| {
            Series::new(&shown.iter().map(|curve| points(curve)).collect_vec())
        };
        let series = |pick: fn(Figures) -> f64| {
            over_seeds(&|curve| {
                curve.points.iter().map(|point| (point.step as f64, pick(point.figures))).collect()
            })
        };
        let trace = Self {
            curves: [
                series(|f| f.train_accuracy),
                series(|f| f.test_accuracy),
                series(|f| f.objective),
            ],
            batch_loss: over_seeds(&|curve| {
                (1..).map(f64::from).zip(curve.batch_losses.iter().copied()).collect()
            }),
            test_loss: series(|f| f.test_loss),
            diverged_at: shown[0].diverged_at,
            ..Self::default()
        };
        trace.described_by(label.trim_start_matches(", "), first)
    }

    /// The same curves, known to be those of `run`. For an exact run, its figures take their place.
    pub fn described_by(mut self, label: &str, run: &Summary) -> Self {
        self.is_exact = run.seed.is_none();
        if self.is_exact {
            let level = |value: Option<f64>| {
                Series::new(&[value.map(|value| (0.0, value)).into_iter().collect()])
            };
            self.curves = [run.train_accuracy, run.test_accuracy, run.objective].map(level);
        }
        Self { label: label.into(), objective: run.objective_name(), unit: run.unit(), ..self }
    }

    /// The final value of curve A (0), B (1) or C (2).
    pub fn last(&self, curve: usize) -> Option<f64> {
        self.curves[curve].points.last().map(|point| point.1)
    }

    /// Draws curve A (0), B (1) or C (2).
    pub(super) fn add_to(&self, panel: &mut Panel, curve: usize, color: RGBColor) {
        if let Some(level) = self.last(curve).filter(|_| self.is_exact) {
            return panel.level(self.pen(color), level);
        }
        self.curves[curve].add_band(panel, color);
        panel.lines.push((self.pen(color), self.curves[curve].points.clone()));
    }

    pub(super) fn pen(&self, color: RGBColor) -> Pen {
        if self.is_exact || self.is_file { Pen::Dashed(color) } else { Pen::Solid(color) }
    }

    pub(super) fn last_step(&self) -> f64 {
        let ends =
            self.curves.iter().chain([&self.batch_loss]).filter_map(|series| series.points.last());
        ends.map(|point| point.0).fold(0.0, f64::max)
    }

    pub(super) fn divergence(&self) -> Option<String> {
        self.diverged_at.map(|step| format!("diverged at {} {step}, lower --lr", self.unit))
    }
}
