//! The measure of fit between a file's curves and a family: runs of one recipe with several seeds.
//!
//! Each point's distance from the family's middle is counted in the family's own spread, and a
//! stretch of epochs is judged by the median distance, which a spike cannot move. The *misfit* is
//! that of the worst stretch, scaled so that the limit is 1.

use std::ops::Range;
use std::sync::Arc;

use linmodels::{History, Key};

use crate::averages::{deviation, mean, median};
use crate::conventions::{LEARNED, Translation};
use crate::exercise::Exercise;
use crate::gap::Levels;
use crate::levels::{grain, level_at, level_of, may_overflow_to, objective_at, rounding};
use crate::observed::Observed;

/// The limit, in standard deviations. A file has about twenty stretches, and the spread is itself
/// estimated from a few seeds.
const LIMIT: f64 = 4.5;
/// Noise nearly always makes a curve worse, with a long tail. So this much more is allowed on the
/// worse side of a single point, and less as a stretch has more points.
const TAIL: f64 = 1.2;
/// Epochs on each side that share an estimate of the spread.
const WINDOW: usize = 3;
/// One point may be this many spreads better or worse than the middle. A short last batch can throw
/// a right run a long way, but only for the worse.
const STRAY: Range<f64> = -15.0..200.0;
/// A curve that zigzags this many times more than any run of a family, or less, is not like it.
const ROUGHER: f64 = 3.0;
const SMOOTHER: f64 = 2.2;
/// A curve may cost this much more than any run of the family. One right curve in a hundred goes beyond.
const SURPRISE: f64 = 2.0;
/// A spike raises ln C, or the error rate, by this much.
const SPIKE: (f64, f64) = (1.0, 0.15);
/// If a larger share of a family's points are spikes, they can fill most of a stretch by luck. Then
/// only the whole curve is judged.
const SPIKY: f64 = 0.05;
/// Float32 alone makes ln C zigzag about this much.
const FLOAT_NOISE: f64 = 1e-5;
/// Harmless details change the step from one epoch to the next by about this share.
const STEP_GRAIN: f64 = 0.02;
/// Above this C, accuracies mean nothing.
const BLOWN_UP: f64 = 1e30;

/// How a file stands to a family.
#[derive(Clone, Debug, Default)]
pub struct Fit {
    /// The misfit of each curve.
    pub curves: Vec<(Key, f64)>,
    /// The mean negative log-likelihood of the points, which ranks families that fit.
    pub cost: f64,
    /// Whether C is far smoother than the family's, as it is when all epochs share one order.
    pub is_smooth: bool,
    /// How many times more C zigzags than the family's roughest run, or less than its smoothest.
    pub roughness: f64,
    /// The family's usual spread in ln C, relative to ln C itself where that is above 5.
    pub loss_spread: f64,
    /// Its usual spread in accuracy.
    pub accuracy_spread: f64,
    /// How many values of C could be compared.
    pub losses: usize,
}

/// One point of a file, beside the family's.
#[derive(Clone)]
struct Point {
    epoch: usize,
    level: f64,
    members: Vec<f64>,
    middle: f64,
    /// How far members lie from the middle, and how far apart curves may be without any noise.
    noise: f64,
    grain: f64,
    /// How exactly the level is known.
    precision: f64,
    /// How much worse than the middle a spike is.
    spike: f64,
}

impl Point {
    fn spread(&self) -> f64 {
        self.noise.hypot(self.grain)
    }

    /// For each member, whether it spikes here.
    fn spikes(&self) -> impl Iterator<Item = bool> {
        self.members.iter().map(|level| level - self.middle > self.spike)
    }

    fn distance(&self, level: f64) -> f64 {
        (level - self.middle) / self.spread()
    }

    /// By Student's t with three degrees of freedom, whose tails forgive a spike.
    fn cost(&self, level: f64) -> f64 {
        self.spread().ln() + 2.0 * (self.distance(level).powi(2) / 3.0).ln_1p()
    }

    /// This point less another. Its middle and noise are still to be found.
    fn less(&self, other: &Self) -> Self {
        Self {
            level: self.level - other.level,
            members: self.members.iter().zip(&other.members).map(|(a, b)| a - b).collect(),
            grain: self.grain.hypot(other.grain),
            ..*self
        }
    }
}

impl Fit {
    /// `shift` is how far the family was moved from its replays, and `start` is C for zero weights.
    pub fn new(
        file: &Translation,
        family: &[Arc<History>],
        shift: &Levels,
        exercise: &Exercise,
        start: f64,
    ) -> Self {
        let all: Vec<_> = file
            .curves
            .iter()
            .map(|curve| (curve, points(curve, family, shift, exercise, start)))
            .collect();
        let mut fit = Self::default();
        for (curve, points) in
            all.iter().filter(|(curve, _)| !curve.is_accuracy() || curve.key == all[0].0.key)
        {
            if curve.is_accuracy() {
                fit.accuracy_spread = median(points.iter().map(|point| point.noise));
            } else {
                fit.roughness = roughness(points, |point| point.precision);
                fit.is_smooth = fit.roughness < 1.0 / SMOOTHER;
                fit.loss_spread =
                    median(points.iter().map(|point| point.noise / (point.middle / 5.0).max(1.0)));
                fit.losses = points.len();
            }
        }

        let mut evidence = Vec::new();
        for (curve, points) in &all {
            let (mut worst, mut news) = (misfit(points, fit.is_smooth), innovations(points));
            if !fit.is_smooth {
                worst = worst.max(surprise(&news) / SURPRISE);
            }
            // The same weights make all three curves, so much of their noise cancels between them.
            if curve.key != Key::A && all[0].0.key == Key::A && fit.curves[0].1 <= 1.0 {
                let a = if curve.is_accuracy() { all[0].1.clone() } else { logarithms(&all[0].1) };
                let gaps = gaps(&a, points);
                worst = worst.max(misfit(&gaps, fit.is_smooth));
                let given_a = innovations(&gaps);
                if given_a.len() == news.len() && vagueness(&given_a) < vagueness(&news) {
                    news = given_a;
                }
            }
            fit.curves.push((curve.key, worst));
            evidence.extend(news);
        }
        fit.cost = mean(evidence.iter().map(|point| point.cost(point.level))).min(f64::MAX);
        fit
    }

    /// The misfit of the worst curve.
    pub fn misfit(&self) -> f64 {
        self.curves.iter().map(|curve| curve.1).fold(0.0, f64::max)
    }

    /// The misfit of the curves that settings are fitted to.
    pub fn misfit_without_b(&self) -> f64 {
        self.curves
            .iter()
            .filter(|curve| curve.0 != Key::B)
            .map(|curve| curve.1)
            .fold(0.0, f64::max)
    }

    pub fn holds(&self) -> bool {
        self.misfit() <= 1.0
    }

    /// Whether C zigzags far more than the family's, even if by too little to spoil the fit.
    pub fn is_rough(&self) -> bool {
        self.roughness > 2.0 * SMOOTHER
    }

    /// Whether it holds without the room that one shuffle is given.
    pub fn holds_strictly(&self) -> bool {
        self.holds() && !self.is_smooth
    }

    /// Whether the family's spreads in ln C and in accuracy are within these.
    pub fn spreads_less_than(&self, (loss, accuracy): (f64, f64)) -> bool {
        self.loss_spread <= loss && self.accuracy_spread <= accuracy
    }
}

fn points(
    curve: &Observed,
    family: &[Arc<History>],
    shift: &Levels,
    exercise: &Exercise,
    start: f64,
) -> Vec<Point> {
    let (mut points, doubt) = (Vec::new(), shift.doubt(curve.key, exercise));
    for reading in &curve.readings {
        let (epoch, level) = (reading.epoch, level_of(curve, reading));
        let cs = || family.iter().map(|run| objective_at(run, epoch));
        let is_excused = if curve.is_accuracy() {
            // Once a run has blown up, what code predicts depends on how it treats infinities.
            // Before it has learned anything, a tiny change of the bias flips half of its answers.
            median(cs().map(|c| c.abs().min(f64::MAX))) > BLOWN_UP
                || cs().all(|c| (LEARNED * start..start).contains(&c))
        } else {
            2 * cs().filter(|&c| may_overflow_to(reading.value, c, exercise)).count()
                >= family.len()
        };
        if !is_excused {
            let members = family.iter().map(|run| level_at(run, curve, epoch)).collect();
            let grain = grain(curve, reading, exercise) + doubt;
            let precision =
                if curve.is_accuracy() { grain } else { rounding(curve, reading) + FLOAT_NOISE };
            let spike = if curve.is_accuracy() { SPIKE.1 } else { SPIKE.0 };
            points.push(Point {
                epoch,
                level,
                members,
                middle: 0.0,
                noise: 0.0,
                grain,
                precision,
                spike,
            });
        }
    }
    with_middle_and_noise(points)
}

/// The points of `b` less those of `a`.
fn gaps(a: &[Point], b: &[Point]) -> Vec<Point> {
    let mut gaps = Vec::new();
    for b in b {
        if let Ok(index) = a.binary_search_by_key(&b.epoch, |a| a.epoch) {
            gaps.push(b.less(&a[index]));
        }
    }
    with_middle_and_noise(gaps)
}

/// The logarithms of error rates, which rise and fall with that of C.
fn logarithms(errors: &[Point]) -> Vec<Point> {
    let of = |point: &Point| Point {
        level: (point.level + point.grain).ln(),
        members: point.members.iter().map(|error| (error + point.grain).ln()).collect(),
        grain: point.grain / (point.middle + point.grain),
        ..*point
    };
    errors.iter().map(of).collect()
}

/// The points in the form in which each says something new. Where seeds set whole curves apart, that
/// is the first point and then the steps, so that the gap between two curves counts only once.
fn innovations(points: &[Point]) -> Vec<Point> {
    let mut steps = with_middle_and_noise(
        points.array_windows().map(|[before, after]| after.less(before)).collect(),
    );
    for step in &mut steps {
        // Harmless details move a whole curve, and its steps only in proportion.
        step.grain = step.grain.min(step.precision + STEP_GRAIN * step.middle.abs());
    }
    if steps.is_empty() || vagueness(&steps) >= vagueness(&points[1..]) {
        points.to_vec()
    } else {
        [&points[..1], &steps].concat()
    }
}

/// The mean logarithm of the spread, which is the cost of a file that lies right in the middle.
fn vagueness(points: &[Point]) -> f64 {
    mean(points.iter().map(|point| point.spread().ln()))
}

/// How much less likely the file is than the least likely of the family's own runs, by its innovations.
fn surprise(news: &[Point]) -> f64 {
    let cost =
        |level: &dyn Fn(&Point) -> f64| mean(news.iter().map(|point| point.cost(level(point))));
    let seeds = 0..news.first().map_or(0, |point| point.members.len());
    let ours = seeds.map(|seed| cost(&|point| point.members[seed])).reduce(f64::max);
    ours.map_or(0.0, |ours| cost(&|point| point.level) - ours)
}

fn with_middle_and_noise(mut points: Vec<Point>) -> Vec<Point> {
    let deviations: Vec<_> = points.iter().map(|point| deviation(&point.members)).collect();
    for (index, point) in points.iter_mut().enumerate() {
        let window =
            &deviations[index.saturating_sub(WINDOW)..deviations.len().min(index + WINDOW + 1)];
        (point.middle, point.noise) =
            (median(point.members.iter().copied()), mean(window.iter().copied()));
    }
    points
}

fn misfit(points: &[Point], is_smooth: bool) -> f64 {
    let mut worst = roughness(points, |point| point.grain + point.precision).ln() / ROUGHER.ln();
    for point in points {
        let distance = point.distance(point.level);
        if !distance.is_finite() {
            return f64::INFINITY;
        }
        worst = worst.max(distance / if distance < 0.0 { STRAY.start } else { STRAY.end });
    }
    let is_spiky = mean(points.iter().flat_map(Point::spikes).map(f64::from)) > SPIKY;
    let parts: Vec<_> = if is_spiky {
        vec![]
    } else {
        stretches(points.len()).map(|stretch| &points[stretch]).collect()
    };
    for part in parts.iter().chain([&points]).filter(|part| !part.is_empty()) {
        worst = worst.max(level_misfit(part, is_smooth));
    }
    if let [first, .., last] = parts[..] {
        worst = worst.max(trend_misfit(first, last, points));
    }
    worst.max(0.0)
}

/// The first three points, where curves are steep, and each third of the rest.
fn stretches(len: usize) -> impl Iterator<Item = Range<usize>> {
    let start = len.min(3);
    let parts = ((len - start) / 3).clamp(1, 3);
    let end = move |part: usize| start + part * (len - start) / parts;
    std::iter::once(0..start)
        .chain((0..parts).map(move |part| end(part)..end(part + 1)))
        .filter(|stretch| !stretch.is_empty())
}

/// How far the file lies from the middle over a stretch.
fn level_misfit(points: &[Point], is_smooth: bool) -> f64 {
    let theirs = median(points.iter().map(|point| point.distance(point.level)));
    let member =
        |seed: usize| median(points.iter().map(|point| point.distance(point.members[seed])));
    let members: Vec<_> = (0..points[0].members.len()).map(member).collect();

    // Fresh noise in each epoch averages out. With one order for all epochs, it does not.
    let independent = if is_smooth { 1.0 } else { points.len() as f64 };
    let mut of_noise =
        mean(points.iter().map(|point| point.noise / point.spread())) / independent.sqrt();
    if theirs > 0.0 {
        of_noise *= 1.0 + TAIL / independent;
    }
    let of_grain = mean(points.iter().map(|point| point.grain / point.spread()));
    scaled(theirs, &members, of_noise, of_grain)
}

/// How far the file's change from one stretch to another is from the family's. Where starting weights
/// set runs far apart, this still tells one kind of run from another.
fn trend_misfit(first: &[Point], last: &[Point], all: &[Point]) -> f64 {
    let change = |level: &dyn Fn(&Point) -> f64| {
        let [first, last] =
            [first, last].map(|part| median(part.iter().map(|point| level(point) - point.middle)));
        last - first
    };
    let members: Vec<_> =
        (0..all[0].members.len()).map(|seed| change(&|point| point.members[seed])).collect();
    // The noise that is new in each epoch, which is largest at the start.
    let jump = |[before, after]: &[Point; 2]| {
        deviation(
            &before.members.iter().zip(&after.members).map(|(a, b)| a - b).collect::<Vec<_>>(),
        )
    };
    let of_noise = (1.0 + TAIL) * mean(all.array_windows().take(2 * WINDOW).map(jump));
    scaled(change(&|point| point.level), &members, of_noise, first[0].grain.hypot(last[0].grain))
}

/// A distance as a share of the limit. The members give its spread, which is at least `of_noise`.
fn scaled(distance: f64, members: &[f64], of_noise: f64, of_grain: f64) -> f64 {
    let spread = deviation(members).max(of_noise).hypot(of_grain);
    distance.abs() / (LIMIT * spread * (1.0 + 1.0 / members.len() as f64).sqrt())
}

/// How many times more the file zigzags than the family's nearest run. Below `floor`, nothing counts.
fn roughness(points: &[Point], floor: impl Fn(&Point) -> f64) -> f64 {
    if points.len() < 8 {
        return 1.0;
    }
    // The third difference of a smooth descent is nearly 0, once it is past its steep start.
    let of = |level: &dyn Fn(&Point) -> f64| {
        let bend = |[a, b, c, d]: &[Point; 4]| {
            (level(a) - 3.0 * level(b) + 3.0 * level(c) - level(d)).abs()
        };
        mean(points[2..].array_windows().map(|four| (bend(four) + 2.0 * floor(&four[0])).ln()))
    };
    let (mut least, mut most) = (f64::MAX, f64::MIN);
    for seed in 0..points[0].members.len() {
        let ours = of(&|point| point.members[seed]);
        (least, most) = (least.min(ours), most.max(ours));
    }
    let theirs = of(&|point| point.level);
    (theirs - theirs.max(least).min(most)).exp()
}

#[test]
fn stretches_cover_every_point() {
    for len in 0..40 {
        assert!(stretches(len).flatten().eq(0..len));
    }
}
