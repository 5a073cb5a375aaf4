//! The habits that change only how curves are written down.

use std::f64::consts::LN_2;

use linmodels::{Exact, Key};

use crate::edits::Habit;
use crate::exercise::{Exercise, RUNNING_MEAN};
use crate::observed::{Observed, Reading};
use crate::recipe::Recipe;

/// After one epoch, C is nearly always within these multiples of its start, even with a mistake.
const LIKELY: std::ops::Range<f64> = 0.003..3000.0;
/// A run that learns brings C below this share of where it starts.
pub const LEARNED: f64 = 0.98;

/// A file's curves in our terms, if it was written with these habits.
#[derive(Clone, Debug)]
pub struct Translation {
    pub curves: Vec<Observed>,
    pub habits: Vec<Habit>,
}

/// A way to measure C: the curve of ours, and the factor on it.
struct Convention {
    key: Key,
    factor: f64,
    habits: Vec<Habit>,
}

impl Translation {
    /// Every way to read `curves`, beginning with the plain one. `start` is C for zero weights.
    pub fn all(curves: &[Observed], recipe: Recipe, start: f64, exercise: &Exercise) -> Vec<Self> {
        let mut conventions = conventions(recipe, exercise);
        let c = curves.iter().find(|curve| curve.key == Key::C);
        // A wrong formula can itself make C negative, or tiny.
        let is_odd = recipe.measures_formula;
        if is_odd || c.is_some_and(|c| c.readings.iter().any(|reading| reading.value < 0.0)) {
            let negated = |of: &Convention| Convention {
                factor: -of.factor,
                habits: [&of.habits[..], &[Habit::NEGATED]].concat(),
                ..*of
            };
            conventions.extend(conventions.iter().map(negated).collect::<Vec<_>>());
        }
        let first = c.and_then(|c| c.readings.first()).map_or(f64::NAN, |first| first.value);
        let is_likely = |convention: &Convention| {
            convention.factor.abs() == 1.0
                || is_odd && !convention.habits.contains(&Habit::SUMMED)
                || LIKELY.contains(&(first / convention.factor / start).abs())
        };
        conventions.retain(is_likely);
        conventions.truncate(if c.is_some() { usize::MAX } else { 1 });

        let mut all: Vec<_> = conventions.iter().map(|c| Self::new(curves, c, false)).collect();
        if curves.iter().any(Observed::is_accuracy) {
            all.extend(conventions.iter().map(|c| Self::new(curves, c, true)));
        }
        all
    }

    fn new(curves: &[Observed], convention: &Convention, are_errors: bool) -> Self {
        let mut translation = Self { curves: curves.to_vec(), habits: convention.habits.clone() };
        translation.habits.extend(are_errors.then_some(Habit::ERROR_RATES));
        for curve in &mut translation.curves {
            if curve.key == Key::C {
                curve.key = convention.key;
                for Reading { value, resolution, .. } in &mut curve.readings {
                    *value /= convention.factor;
                    *resolution /= convention.factor.abs();
                }
            } else if are_errors {
                curve.readings.iter_mut().for_each(|reading| reading.value = 1.0 - reading.value);
            }
        }
        translation
    }

    /// How many of its habits are guesses. A minus sign, a sum or an error rate is plain to see.
    pub fn guesses(&self) -> usize {
        let plain = [Habit::NEGATED, Habit::SUMMED, Habit::ERROR_RATES];
        self.habits.iter().filter(|habit| !plain.contains(habit)).count()
    }

    /// Curve C, under whichever key.
    pub fn loss(&self) -> Option<&Observed> {
        self.curves.iter().find(|curve| !curve.is_accuracy())
    }

    /// Whether the model changes at all. Many mistakes leave it stuck, or not a number.
    pub fn moves(&self) -> bool {
        self.loss().or(self.accuracy()).is_some_and(Observed::moves)
    }

    /// Whether C ever comes below `start`, which is that of zero weights.
    pub fn learns(&self, start: f64) -> bool {
        let is_lower = |reading: &Reading| reading.value <= LEARNED * start;
        self.loss().is_some_and(|loss| loss.readings.iter().any(is_lower))
    }

    /// Curve A, or else curve B.
    pub fn accuracy(&self) -> Option<&Observed> {
        self.curves.iter().find(|curve| curve.is_accuracy())
    }
}

fn conventions(recipe: Recipe, exercise: &Exercise) -> Vec<Convention> {
    let (samples, outputs) = (exercise.samples(), exercise.problem.outputs());
    let mut singles =
        vec![(samples as f64, Habit::SUMMED), (0.5, Habit::HALVED), (2.0, Habit::DOUBLED)];
    if exercise.loss.exact() == Some(Exact::CrossEntropy) {
        singles.push((1.0 / LN_2, Habit::IN_BITS));
    }
    if outputs > 2 {
        singles.push((1.0 / outputs as f64, Habit::PER_CLASS));
    }
    let mut factors = vec![(1.0, vec![])];
    factors.extend(singles.iter().map(|&(factor, habit)| (factor, vec![habit])));
    for (index, first) in singles.iter().enumerate() {
        for second in singles[..index].iter().filter(|second| first.0 * second.0 != 1.0) {
            factors.push((first.0 * second.0, vec![second.1, first.1]));
        }
    }

    let mut sources = vec![(Key::C, None), (RUNNING_MEAN, Some(Habit::RUNNING_LOSS))];
    if recipe.l2 > 0.0 {
        sources.push((Key::TRAIN_LOSS, Some(Habit::NO_PENALTY)));
    }

    let mut all = Vec::new();
    for (key, habit) in sources {
        for (factor, habits) in &factors {
            all.push(Convention {
                key,
                factor: *factor,
                habits: habit.into_iter().chain(habits.clone()).collect(),
            });
        }
    }
    // Adding up the batches' means is the usual way to a running loss.
    let batches = samples.div_ceil(recipe.sgd.batch_size) as f64;
    all.push(Convention {
        key: RUNNING_MEAN,
        factor: batches,
        habits: vec![Habit::RUNNING_LOSS, Habit::SUMMED],
    });
    all
}
