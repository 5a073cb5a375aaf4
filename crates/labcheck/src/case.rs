//! The questions that are asked of one file about right code. Each is a search over some recipes.

use linmodels::{Error, Key};

use crate::averages::{mean, median};
use crate::conventions::{LEARNED, Translation};
use crate::recipe::Recipe;
use crate::search::{BEGINNING, Candidate, Finding, Search, rank};
use crate::symptoms::{self, Symptom};

/// Beyond this misfit, no habit or batch size will close the gap.
pub const HOPELESS: f64 = 25.0;
/// Beyond this misfit, luck is no likely cause.
pub const FAR: f64 = 2.0;
/// Runs whose ln C or accuracy spreads more than this between seeds are not stable, and cover almost anything.
pub const UNSTABLE: (f64, f64) = (0.25, 0.06);
/// Runs that spread less than this cover little but themselves.
pub const TIGHT: (f64, f64) = (0.02, 0.02);
/// The first points of a tight family must be this much nearer to the file than those of any other.
pub const TIGHT_ROOM: f64 = 0.2;
/// Random starting weights and free settings together cover many wrong curves. Nearly all the right
/// ones are within this misfit.
const WITH_RANDOM_START: f64 = 0.7;
/// Epochs in which most wrong turns of a search show. Only what fits them is followed to the end.
const EARLY: usize = 10;

pub struct Case<'a> {
    pub search: Search<'a>,
    /// The stated settings, or else those of the handout's runs.
    pub recipes: Vec<Recipe>,
    pub is_stated: bool,
}

impl Case<'_> {
    /// The case of the file's early epochs, or of all if it is short.
    pub fn early(&self) -> Self {
        Self { search: self.search.first(EARLY), recipes: self.recipes.clone(), ..*self }
    }

    /// What one reading of the file shows by itself.
    pub fn symptoms(&self, file: &Translation) -> Vec<Symptom> {
        symptoms::of_curves(file, self.search.start, &self.search.replays.exercise)
    }

    /// Whether B is a mere copy of A. Such a file cannot pass, and fits some mistakes by accident.
    pub fn copies_a_as_b(&self) -> bool {
        self.symptoms(&self.search.translations(self.recipes[0])[0])
            .contains(&Symptom::TEST_DIFFERS)
    }

    /// A right run that the file matches point for point.
    pub fn identical(&self) -> Result<Option<Finding>, Error> {
        for right in self.recipes.iter().map(|&recipe| Candidate::right(recipe)) {
            // Random starting weights are drawn in too many ways to be matched.
            for candidate in right.with_habits().iter().filter(|c| !c.recipe.starts_at_random()) {
                if let Some(finding) = self.search.exactly(candidate)? {
                    return Ok(Some(finding));
                }
            }
        }
        Ok(None)
    }

    /// The right recipe that a candidate was made from.
    pub fn origin_of(&self, candidate: &Candidate) -> Recipe {
        let size = |recipe: &Recipe| (recipe.sgd.lr.abs(), recipe.sgd.batch_size);
        *self
            .recipes
            .iter()
            .find(|recipe| size(recipe) == size(&candidate.recipe))
            .unwrap_or(&self.recipes[0])
    }

    /// The best fit to right code at the case's own settings.
    pub fn right(&self) -> Result<Finding, Error> {
        let mut best = self.first_look(self.recipes[0])?;
        for &recipe in &self.recipes[1..] {
            if self.search.is_worth_replaying(&Candidate::right(recipe), 1.0)? {
                best = better(best, self.first_look(recipe)?);
            }
        }
        // Without stated settings, habits and near misses are left to the search over all settings.
        if !self.is_stated {
            return if best.fit.holds() { self.search.closely(best) } else { Ok(best) };
        }
        best = self.search.closely(best)?;
        for candidate in best.candidate.with_habits().iter().skip(1) {
            let is_settled =
                best.fit.holds() && (!best.fit.is_smooth || !candidate.recipe.drops_last_batch);
            // At a low rate, starting weights set a curve far apart from runs that hardly differ.
            let is_near = || self.search.is_worth_replaying(candidate, TIGHT_ROOM);
            if !is_settled
                && (best.fit.misfit() <= HOPELESS
                    || candidate.recipe.starts_at_random() && is_near()?)
            {
                best = better(best, self.search.closely(self.search.roughly(candidate)?)?);
            }
        }
        Ok(best)
    }

    /// A rough fit. Most files that state nothing are far from the handout, and their beginning shows it.
    fn first_look(&self, recipe: Recipe) -> Result<Finding, Error> {
        let candidate = Candidate::right(recipe);
        if !self.is_stated {
            let beginning = self.search.first(BEGINNING).roughly(&candidate)?;
            if beginning.fit.misfit() > FAR {
                return Ok(beginning);
            }
        }
        self.search.roughly(&candidate)
    }

    /// Whether C stays below its start, on the whole. A running mean is steady even where C is not.
    pub fn is_stable(&self, finding: &Finding) -> bool {
        let points =
            finding.family.iter().flat_map(|run| run.get(Key::C).iter().take(self.search.epochs));
        mean(points.map(|point| point.1)) < self.search.start
    }

    /// Whether these settings train steadily.
    pub fn may_work(&self, finding: &Finding) -> bool {
        self.is_stable(finding) && finding.fit.spreads_less_than(UNSTABLE)
    }

    /// Whether steady runs miss the file by no more than luck may, without the room for one shuffle.
    pub fn comes_near(&self, finding: &Finding) -> bool {
        finding.fit.misfit() < FAR && !finding.fit.is_smooth && self.may_work(finding)
    }

    /// Whether a fit that fails still shows how the file was written: some of its curves fit closely.
    /// Wild runs, or the room for one shuffle, fit under any habit.
    pub fn shows_habits(&self, finding @ Finding { fit, .. }: &Finding) -> bool {
        let fits_in_part = fit.curves.iter().any(|curve| curve.1 <= 1.0) && fit.misfit() < 10.0;
        fits_in_part && !fit.is_smooth && self.may_work(finding)
    }

    /// Whether a fit at settings that nobody stated shows right code: it holds, and those settings work.
    pub fn shows_right_code(&self, finding: &Finding) -> bool {
        let last =
            |run: &linmodels::History| run.at(Key::C, self.search.epochs).unwrap_or(f64::INFINITY);
        let learns =
            median(finding.family.iter().map(|run| last(run))) < LEARNED * self.search.start;
        // One shuffle and another way to measure C can together pass a slow, smooth run off as a noisy one.
        let is_stretched = finding.fit.is_smooth && finding.translation.guesses() > 0;
        let limit =
            if finding.candidate.recipe.starts_at_random() { WITH_RANDOM_START } else { 1.0 };
        finding.epochs == self.search.epochs
            && finding.fit.misfit() <= limit
            && finding.fit.spreads_less_than(if is_stretched { TIGHT } else { UNSTABLE })
            && learns
            && self.is_stable(finding)
    }
}

fn better(a: Finding, b: Finding) -> Finding {
    if rank(&b.fit, &a.fit).is_lt() { b } else { a }
}
