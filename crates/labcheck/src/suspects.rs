//! The questions that are asked of one file about mistakes.

use linmodels::Error;
use rayon::prelude::*;

use crate::case::{Case, TIGHT, TIGHT_ROOM};
use crate::edits::{MISTAKES, Mistake};
use crate::fit::Fit;
use crate::gap::Levels;
use crate::naming::{NEAR, Rivals};
use crate::recipe::Recipe;
use crate::search::{Candidate, Finding, MANY_SEEDS, rank};

/// A match point for point says little unless other seeds are this many tolerances away.
const TELLING: f64 = 3.0;
/// How many of the nearest mistakes are tried again with a habit or a second mistake.
const TRIED_AGAIN: usize = 2;

/// What the mistakes make of a file.
#[derive(Default)]
pub struct Suspects {
    pub named: Option<Finding>,
    pub not_ruled_out: Vec<&'static Mistake>,
}

impl Case<'_> {
    /// Every way to make one of the `wanted` mistakes at the case's settings.
    pub fn mistaken(&self, wanted: impl Fn(&Mistake) -> bool) -> Vec<Candidate> {
        let right = self.recipes.iter().map(|&recipe| Candidate::right(recipe));
        right.flat_map(|right| self.with_another(&right, &wanted)).collect()
    }

    /// The first of `candidates` that the file matches point for point, where right runs do not.
    pub fn first_match(&self, candidates: &[Candidate]) -> Result<Option<Finding>, Error> {
        let findings: Result<Vec<_>, _> =
            candidates.par_iter().map(|candidate| self.search.exactly(candidate)).collect();
        for finding in findings?.into_iter().flatten() {
            let (search, file) = (&self.search, &finding.translation);
            let others =
                search.roughly(&Candidate::right(self.origin_of(&finding.candidate)))?.family;
            if file.moves()
                && others
                    .iter()
                    .all(|run| search.tolerances(&file.curves, run, search.epochs) > TELLING)
            {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }

    /// The one of the `wanted` mistakes, or else the two, that the file shows.
    pub fn suspects(
        &self,
        wanted: impl Fn(&Mistake) -> bool,
        rivals: Rivals,
    ) -> Result<Suspects, Error> {
        let mut findings = self.nearest(&self.mistaken(wanted))?;
        if self.named(&findings, rivals).is_none() {
            let mut nearest: Vec<_> =
                findings.iter().filter(|found| found.candidate.habits.is_empty()).collect();
            nearest.sort_by(|a, b| a.fit.cost.total_cmp(&b.fit.cost));
            let nearest = nearest.iter().take(TRIED_AGAIN).map(|finding| &finding.candidate);
            let pairs: Vec<_> = nearest
                .clone()
                .flat_map(|first| self.with_another(first, |second| second.is_subtle))
                .collect();
            if let Some(named) = self.first_match(&pairs)? {
                return Ok(Suspects { named: Some(named), not_ruled_out: vec![] });
            }
            let habits: Vec<_> =
                nearest.flat_map(|first| first.with_habits().into_iter().skip(1)).collect();
            for candidates in [habits, pairs] {
                if self.is_stated && self.named(&findings, rivals).is_none() {
                    findings.extend(self.nearest(&candidates)?);
                    findings.sort_by(|a, b| rank(&a.fit, &b.fit));
                }
            }
        }

        let named = self.named(&findings, rivals);
        let mut not_ruled_out = Vec::new();
        // A second mistake changes so little that it would always be listed.
        for finding in findings.iter().filter(|finding| finding.fit.holds()) {
            let mistake = finding.candidate.mistakes[0];
            if !not_ruled_out.contains(&mistake)
                && named.is_none_or(|named| !named.candidate.mistakes.contains(&mistake))
            {
                not_ruled_out.push(mistake);
            }
        }
        Ok(Suspects { named: named.cloned(), not_ruled_out })
    }

    /// The fits of those candidates that are anywhere near, the best first.
    fn nearest(&self, candidates: &[Candidate]) -> Result<Vec<Finding>, Error> {
        let findings: Result<Vec<_>, Error> =
            candidates.par_iter().with_max_len(1).map(|candidate| self.fits(candidate)).collect();
        let mut findings: Vec<_> = findings?.into_iter().flatten().collect();
        findings.sort_by(|a, b| rank(&a.fit, &b.fit));
        Ok(findings)
    }

    /// The fit of one candidate, with no more replays than it deserves, and perhaps again with one shuffle.
    fn fits(&self, candidate: &Candidate) -> Result<Vec<Finding>, Error> {
        // Without shuffling every seed gives one curve, so only a match can show it.
        if !candidate.recipe.shuffles() || !self.may_be_near(candidate.recipe)? {
            return Ok(vec![]);
        }
        // Without stated settings only a tight fit is named, and that shows from the start.
        if !self.is_stated
            && let Some(beginning) = self.search.at_first(candidate)?
            && beginning.fit.misfit() > NEAR
        {
            return Ok(vec![beginning]);
        }
        let rough = self.search.roughly(candidate)?;
        // An accusation never rests on a few seeds.
        let is_far = rough.is_clear()
            && !rough.fit.holds()
            && !(self.is_stated && candidate.recipe.is_erratic());
        let may_be_tight = rough.fit.spreads_less_than((2.0 * TIGHT.0, 2.0 * TIGHT.1));
        let is_nameless = !self.is_stated
            && (candidate.is_like_settings() || rough.fit.is_smooth || !may_be_tight);
        if is_far || is_nameless {
            return Ok(vec![rough]);
        }
        let close = self.search.thoroughly(candidate)?;
        let once = if self.is_stated { self.search.with_one_shuffle(&close)? } else { None };
        Ok([close].into_iter().chain(once).collect())
    }

    /// Whether the file begins anything like the recipe, or like one of its seeds if they differ widely.
    fn may_be_near(&self, recipe: Recipe) -> Result<bool, Error> {
        if !self.is_stated {
            return self.search.is_worth_replaying(recipe, TIGHT_ROOM);
        }
        for further in 0..if recipe.is_erratic() { MANY_SEEDS } else { 1 } {
            if self.search.is_worth_replaying(recipe.reseeded(further), 1.0)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn with_another(
        &self,
        candidate: &Candidate,
        wanted: impl Fn(&Mistake) -> bool,
    ) -> Vec<Candidate> {
        let mut all = Vec::new();
        for mistake in MISTAKES.iter().filter(|mistake| wanted(mistake)) {
            let is_made =
                |known: &&Mistake| *known == mistake || candidate.mistakes.contains(known);
            let mistakes: Vec<_> = MISTAKES.iter().filter(is_made).collect();
            for recipe in mistake.made_in(candidate.recipe, &self.search.replays.exercise) {
                all.push(Candidate {
                    recipe,
                    habits: candidate.habits.clone(),
                    mistakes: mistakes.clone(),
                });
            }
        }
        all
    }

    /// The subtle mistakes whose own curves would pass in the file's place.
    pub fn hidden_in(&self, right: &Finding) -> Result<Vec<&'static Mistake>, Error> {
        let (search, mut hidden) = (&self.search, Vec::new());
        let candidates = self.with_another(&right.candidate, |mistake| mistake.is_subtle);
        for candidate in candidates.into_iter().filter(|candidate| candidate.recipe.shuffles()) {
            let (replay, mut file) =
                (search.replays.of(candidate.recipe, search.epochs)?, right.translation.clone());
            for curve in &mut file.curves {
                for reading in &mut curve.readings {
                    reading.value = replay.at(curve.key, reading.epoch).unwrap_or(f64::NAN);
                }
            }
            let (unmoved, exercise) = (Levels::default(), &search.replays.exercise);
            if Fit::new(&file, &right.family, &unmoved, exercise, search.start).holds() {
                hidden.extend(candidate.mistakes);
            }
        }
        Ok(hidden)
    }

    /// The mistakes that amount to these fitted settings, if the student meant to follow the handout.
    pub fn like_settings(&self, fitted: &Finding) -> Vec<&'static Mistake> {
        let (found, exercise) = (fitted.candidate.recipe, &self.search.replays.exercise);
        let mut mistakes = Vec::new();
        for candidate in self.mistaken(|mistake| mistake.is_like_settings) {
            let factor = exercise.effective_rate(candidate.recipe) / found.lr_per_sample();
            let is_near = (0.5..2.0).contains(&factor)
                && (candidate.recipe.annealing() - found.annealing()).abs() < 0.02;
            if is_near && !mistakes.contains(&candidate.mistakes[0]) {
                mistakes.extend(candidate.mistakes);
            }
        }
        mistakes
    }
}
