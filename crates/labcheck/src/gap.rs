//! How far a file is from one smooth curve. This is far cheaper than a fit, so it guides the search for settings.

use std::collections::BTreeMap;

use linmodels::{History, Key, Measure};

use crate::averages::{mean, median};
use crate::conventions::Translation;
use crate::exercise::Exercise;
use crate::levels::{grain, level, level_of, set_size};
use crate::observed::{Observed, Reading};

/// The gap to a run that has overflowed.
const OVERFLOWED: f64 = 1e3;
/// A habit must explain this much, in the logarithm of the gaps, to be assumed.
const HABIT_COST: f64 = 0.1;
/// Steps that are too short and steps that are too long both leave C high, but only long ones make it
/// zigzag. So it counts against a curve if the file's C rises more than twice as much, at this weight.
const MORE_RISE: f64 = 2.0;
const RISE_COST: f64 = 0.5;
/// An interpolated change of ln C is wrong by about this share of itself.
const DOUBT_OF_LOSS: f64 = 0.05;
/// Samples change sides at random, so an interpolated change of n errors is wrong by this times √n.
const DOUBT_OF_COUNT: f64 = 0.5;

/// The levels of each curve, epoch by epoch.
#[derive(Clone, Default)]
pub struct Levels(BTreeMap<Key, Vec<f64>>);

/// One reading of a file, as levels.
pub struct Goal {
    habits: usize,
    curves: Vec<(Key, Vec<Point>)>,
}

struct Point {
    epoch: usize,
    level: f64,
    grain: f64,
}

impl Goal {
    /// B is left out if it can be, so that it stays independent evidence.
    pub fn new(file: &Translation, epochs: usize, exercise: &Exercise) -> Self {
        let points = |curve: &Observed| {
            let point = |reading: &Reading| Point {
                level: level_of(curve, reading),
                grain: grain(curve, reading, exercise),
                epoch: reading.epoch,
            };
            (curve.key, curve.until(epochs).iter().map(point).collect())
        };
        let curves = file.accuracy().into_iter().chain(file.loss());
        Self { habits: file.habits.len(), curves: curves.map(points).collect() }
    }

    /// The sum of the logarithms of the mean gaps in A and in C, and a cost if C is too smooth.
    pub fn gap(&self, levels: &Levels) -> f64 {
        let mut total = HABIT_COST * self.habits as f64;
        for (key, points) in &self.curves {
            let Some(ours) = levels.0.get(key) else { return f64::INFINITY };
            let gap = |point: &Point| {
                let apart = point.level - ours[point.epoch - 1];
                (apart * apart + point.grain * point.grain).sqrt().min(OVERFLOWED)
            };
            // The root keeps spikes from ruling the mean.
            let root = mean(points.iter().map(|point| gap(point).sqrt()));
            total += 2.0 * root.max(f64::MIN_POSITIVE).ln();
            if key.1 != Measure::Accuracy {
                let theirs = rise(points, |point| point.level);
                let excess = theirs / rise(points, |point| ours[point.epoch - 1]) / MORE_RISE;
                if excess > 1.0 {
                    total += RISE_COST * excess.min(OVERFLOWED).ln();
                }
            }
        }
        total
    }
}

/// How much a level rises from one point to the next, on average. A fall counts as nothing.
fn rise(points: &[Point], level: impl Fn(&Point) -> f64) -> f64 {
    let step = |[before, after]: &[Point; 2]| (level(after) - level(before)).max(0.0) + after.grain;
    mean(points.array_windows().map(step))
}

impl Levels {
    pub fn of(history: &History, epochs: usize) -> Self {
        let mut all = BTreeMap::new();
        for (&key, points) in &history.series {
            let value = |epoch: usize| points.get(epoch).map_or(f64::NAN, |point| point.1);
            let levels = (0..epochs).map(|epoch| level(value(epoch), key.1 == Measure::Accuracy));
            all.insert(key, levels.collect());
        }
        Self(all)
    }

    /// The median of `members`, point by point.
    pub fn middle(members: &[Self]) -> Self {
        let mut middle = members[0].clone();
        for (key, levels) in &mut middle.0 {
            for (epoch, level) in levels.iter_mut().enumerate() {
                *level = median(members.iter().filter_map(|run| Some(run.0.get(key)?[epoch])));
            }
        }
        middle
    }

    /// These levels plus `weight` times the others.
    pub fn plus(mut self, weight: f64, others: &Self) -> Self {
        for (key, levels) in &others.0 {
            let sums = self.0.entry(*key).or_insert_with(|| vec![0.0; levels.len()]);
            sums.iter_mut().zip(levels).for_each(|(sum, level)| *sum += weight * level);
        }
        self
    }

    /// How wrong one curve of a run may be, once it has been moved by these levels.
    pub fn doubt(&self, key: Key, exercise: &Exercise) -> f64 {
        let sizes = self.0.get(&key).into_iter().flatten().map(|level| level.abs());
        let size = mean(sizes.filter(|size| size.is_finite()));
        if key.1 == Measure::Accuracy {
            DOUBT_OF_COUNT * (size / set_size(key, exercise)).sqrt()
        } else {
            DOUBT_OF_LOSS * size
        }
    }

    /// A run whose levels have all moved by these.
    pub fn applied_to(&self, history: &History) -> History {
        let mut moved = history.clone();
        for (key, points) in &mut moved.series {
            for ((_, value), by) in points.iter_mut().zip(self.0.get(key).into_iter().flatten()) {
                *value = if key.1 == Measure::Accuracy { *value - by } else { *value * by.exp() };
            }
        }
        moved
    }
}

#[test]
fn of_two_curves_that_are_equally_far_a_zigzag_is_nearer_to_another() {
    let point = |(index, level)| Point { epoch: index + 1, level, grain: 1e-3 };
    let points = [0.1, -0.1, 0.1, -0.1].into_iter().enumerate().map(point).collect();
    let goal = Goal { habits: 0, curves: vec![(Key::C, points)] };
    let gap = |levels: [f64; 4]| goal.gap(&Levels([(Key::C, levels.into())].into()));
    assert!(gap([0.2, -0.2, 0.2, -0.2]) + 1.0 < gap([0.0; 4]));
}
