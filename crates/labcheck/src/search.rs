//! Holding one file to one recipe, with no more replays than it takes to be sure.

use std::sync::Arc;

use linmodels::{Error, History, Key};

use crate::conventions::Translation;
use crate::edits::{Habit, Mistake, with_habits};
use crate::fit::Fit;
use crate::gap::Levels;
use crate::levels::{furthest, level_at, level_of};
use crate::observed::{Observed, probe_epochs};
use crate::recipe::Recipe;
use crate::replays::Replays;

/// Epochs that are enough to rule out most recipes.
pub const BEGINNING: usize = 5;
/// A few seeds settle a clear case: a misfit below the first number, or above the second.
const FEW_SEEDS: u32 = 3;
const CLEAR: (f64, f64) = (0.7, 4.0);
/// Random starting weights set whole curves apart, and a few seeds may lie close together by luck.
const CLEAR_OF_RANDOM_STARTS: f64 = 20.0;
pub const MANY_SEEDS: u32 = 10;
/// Every listed mistake is made in training, so it is A and C that must show it. B gets this much more room.
const ROOM_FOR_B: f64 = 2.0;
/// A habit or a second mistake must make the points this much likelier, in the mean of the logarithm,
/// to be assumed.
const ASSUMPTION_COST: f64 = 0.05;

/// A recipe, and what makes it differ from right code without habits.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub recipe: Recipe,
    pub habits: Vec<Habit>,
    pub mistakes: Vec<&'static Mistake>,
}

/// How a file stands to a candidate.
#[derive(Clone)]
pub struct Finding {
    pub candidate: Candidate,
    /// The reading of the file that fits best.
    pub translation: Translation,
    pub family: Vec<Arc<History>>,
    pub fit: Fit,
    /// How many epochs were compared.
    pub epochs: usize,
}

pub struct Search<'a> {
    pub replays: &'a Replays<'a>,
    pub curves: Vec<Observed>,
    pub epochs: usize,
    /// C for zero weights.
    pub start: f64,
}

impl Candidate {
    pub fn right(recipe: Recipe) -> Self {
        Self { recipe, habits: vec![], mistakes: vec![] }
    }

    /// How many habits it has, and mistakes after the first.
    pub fn assumptions(&self) -> usize {
        self.habits.len() + self.mistakes.len().saturating_sub(1)
    }

    /// Whether its mistakes are, or nearly are, just other settings.
    pub fn is_like_settings(&self) -> bool {
        self.mistakes.iter().all(|mistake| mistake.is_like_settings)
    }

    /// The candidate itself, and then with each habit that changes training.
    pub fn with_habits(&self) -> Vec<Self> {
        let mut all = vec![self.clone()];
        for (recipe, habit) in with_habits(self.recipe) {
            let has_own_start =
                self.recipe.starts_at_random() || self.recipe.sgd.initial_weight != 0.0;
            if habit != Habit::SMALL_INIT || !has_own_start {
                all.push(Self { recipe, habits: vec![habit], ..self.clone() });
            }
        }
        all
    }
}

impl Search<'_> {
    pub fn translations(&self, recipe: Recipe) -> Vec<Translation> {
        Translation::all(&self.curves, recipe, self.start, &self.replays.exercise)
    }

    /// The readings that a candidate may use. With a mistake, each freedom makes a false match likelier.
    fn readings_for(&self, candidate: &Candidate) -> Vec<Translation> {
        let mut readings = self.translations(candidate.recipe);
        if !candidate.mistakes.is_empty() {
            readings.retain(|reading| {
                reading.habits.iter().filter(|&&habit| habit != Habit::RUNNING_LOSS).count() <= 1
            });
        }
        readings
    }

    /// The candidate's replay with its own seed, if the file matches it point for point.
    pub fn exactly(&self, candidate: &Candidate) -> Result<Option<Finding>, Error> {
        let mut readings = self.translations(candidate.recipe);
        // Nearly every replay strays in its first epoch.
        let (first, exercise) = (self.replays.of(candidate.recipe, 1)?, &self.replays.exercise);
        readings
            .retain(|file| furthest(&file.curves, &first, 1, exercise).is_none_or(|n| n <= 1.0));
        let mut family = Vec::new();
        for epochs in [probe_epochs(&self.curves), self.epochs] {
            if readings.is_empty() {
                return Ok(None);
            }
            family = vec![self.replays.of(candidate.recipe, epochs)?];
            readings.retain(|reading| self.tolerances(&reading.curves, &family[0], epochs) <= 1.0);
        }
        let finding = |translation| Finding {
            candidate: candidate.clone(),
            translation,
            family,
            fit: Fit::default(),
            epochs: self.epochs,
        };
        Ok(readings.into_iter().next().map(finding))
    }

    /// How many tolerances these curves are from a replay, at their furthest.
    pub fn tolerances(&self, curves: &[Observed], replay: &History, epochs: usize) -> f64 {
        furthest(curves, replay, epochs, &self.replays.exercise).unwrap_or(f64::INFINITY)
    }

    /// Whether any one run of the family gives the file point for point.
    pub fn has_twin(&self, Finding { candidate, family, .. }: &Finding) -> bool {
        let is_twin = |file: &Translation| {
            family.iter().any(|run| self.tolerances(&file.curves, run, self.epochs) <= 1.0)
        };
        self.translations(candidate.recipe).iter().any(is_twin)
    }

    /// Whether the first points of one replay are anywhere near the file's. A wild run spikes, so the
    /// nearer point counts; a run that blows up is compared by how fast it does. `room` scales the limits.
    pub fn is_worth_replaying(&self, candidate: &Candidate, room: f64) -> Result<bool, Error> {
        let (recipe, epochs) = (candidate.recipe, probe_epochs(&self.curves));
        let replay = self.replays.of(recipe, epochs)?;
        let is_near = |curve: &Observed| {
            let is_near_at = |reading| {
                let (theirs, ours) =
                    (level_of(curve, reading), level_at(&replay, curve, reading.epoch));
                let room = if recipe.starts_at_random() { 2.0 * room } else { room };
                let limit =
                    room * if curve.is_accuracy() { 0.25 } else { 1.2 + 0.3 * ours.max(0.0) };
                (theirs - ours).abs() <= limit
                    || theirs.is_infinite() && !(-25.0..0.0).contains(&ours)
                    || ours.is_infinite() && curve.is_accuracy()
            };
            curve.until(epochs).is_empty() || curve.until(epochs).iter().any(is_near_at)
        };
        // Two runs that both end worse than they start may spike at any time, unless they must be tight.
        let is_wild = |value: f64| value > self.start;
        let is_both_wild = room >= 1.0
            && replay.get(Key::C).iter().take(epochs).any(|point| is_wild(point.1))
            && self.curves.iter().any(|curve| {
                !curve.is_accuracy()
                    && curve.until(epochs).iter().any(|reading| is_wild(reading.value))
            });
        Ok(is_both_wild
            || self
                .readings_for(candidate)
                .iter()
                .any(|reading| reading.curves.iter().all(is_near)))
    }

    /// The same search on the first `epochs` alone, or on all if the file is short or skips some.
    pub fn first(&self, epochs: usize) -> Self {
        let has_each = |curve: &Observed| curve.until(epochs).len() == epochs;
        let can_cut = self.epochs >= epochs + BEGINNING && self.curves.iter().all(has_each);
        let epochs = if can_cut { epochs } else { self.epochs };
        let cut =
            |curve: &Observed| Observed { key: curve.key, readings: curve.until(epochs).to_vec() };
        Self { curves: self.curves.iter().map(cut).collect(), epochs, ..*self }
    }

    /// A finding for the whole file, where this one may be for its beginning.
    pub fn in_full(&self, finding: Finding) -> Result<Finding, Error> {
        if finding.epochs < self.epochs { self.roughly(&finding.candidate) } else { Ok(finding) }
    }

    /// The fit to a few seeds.
    pub fn roughly(&self, candidate: &Candidate) -> Result<Finding, Error> {
        Ok(self.against(candidate, self.family(candidate.recipe, FEW_SEEDS)?, &Levels::default()))
    }

    /// The fit to as many seeds as it takes.
    pub fn closely(&self, rough: Finding) -> Result<Finding, Error> {
        if rough.is_clear() {
            return Ok(rough);
        }
        self.thoroughly(&rough.candidate)
    }

    /// The fit to many seeds.
    pub fn thoroughly(&self, candidate: &Candidate) -> Result<Finding, Error> {
        Ok(self.against(candidate, self.family(candidate.recipe, MANY_SEEDS)?, &Levels::default()))
    }

    /// A smooth file is allowed the room that one shuffle takes. This replays the habit itself, which
    /// shows whether it gives so smooth a curve, and how likely it makes the file.
    pub fn with_one_shuffle(&self, finding: &Finding) -> Result<Option<Finding>, Error> {
        if !finding.fit.is_smooth || !finding.fit.holds() {
            return Ok(None);
        }
        let mut candidate = finding.candidate.clone();
        candidate.recipe.shuffles_once = true;
        candidate.habits.push(Habit::ONE_SHUFFLE);
        self.thoroughly(&candidate).map(Some)
    }

    /// Runs of one recipe with so many seeds.
    pub fn family(&self, recipe: Recipe, seeds: u32) -> Result<Vec<Arc<History>>, Error> {
        let recipes: Vec<_> = (0..seeds).map(|further| recipe.reseeded(further)).collect();
        self.replays.of_each(&recipes, self.epochs)
    }

    fn fit(
        &self,
        candidate: &Candidate,
        file: &Translation,
        family: &[Arc<History>],
        shift: &Levels,
    ) -> Fit {
        let mut fit = Fit::new(file, family, shift, &self.replays.exercise, self.start);
        if !candidate.mistakes.is_empty() {
            for (_, misfit) in fit.curves.iter_mut().filter(|curve| curve.0 == Key::B) {
                *misfit /= ROOM_FOR_B;
            }
        }
        fit.cost += ASSUMPTION_COST * (candidate.assumptions() + file.habits.len()) as f64;
        fit
    }

    /// Of the readings that fit, the likeliest; or if none does, the nearest.
    pub fn against(
        &self,
        candidate: &Candidate,
        family: Vec<Arc<History>>,
        shift: &Levels,
    ) -> Finding {
        let fits = self.readings_for(candidate).into_iter().map(|translation| {
            let fit = self.fit(candidate, &translation, &family, shift);
            (translation, fit)
        });
        let (translation, fit) =
            fits.min_by(|a, b| rank(&a.1, &b.1)).expect("a file has its plain reading");
        Finding { candidate: candidate.clone(), translation, family, fit, epochs: self.epochs }
    }
}

impl Finding {
    /// Whether the file matches one replay point for point, so that no fit was measured.
    pub fn is_exact(&self) -> bool {
        self.fit.curves.is_empty()
    }

    /// Whether more seeds would hardly change the answer.
    pub fn is_clear(&self) -> bool {
        let far =
            if self.candidate.recipe.starts_at_random() { CLEAR_OF_RANDOM_STARTS } else { CLEAR.1 };
        !(CLEAR.0..far).contains(&self.fit.misfit())
    }
}

/// Fits that hold come first, by their cost; then the others, by their misfit.
pub fn rank(a: &Fit, b: &Fit) -> std::cmp::Ordering {
    a.misfit().max(1.0).total_cmp(&b.misfit().max(1.0)).then(a.cost.total_cmp(&b.cost))
}
