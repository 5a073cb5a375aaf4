//! The questions that are asked of one file about mistakes.

use linmodels::Error;
use rayon::prelude::*;

use crate::case::{Case, TIGHT, TIGHT_ROOM};
use crate::edits::{MISTAKES, Mistake};
use crate::fit::Fit;
use crate::gap::Levels;
use crate::naming::{NEAR, Rivals};
use crate::search::{BEGINNING, Candidate, Finding, MANY_SEEDS, rank};

/// A match point for point says little unless other seeds are this many tolerances away.
const TELLING: f64 = 3.0;
/// How many of the nearest mistakes are tried again with a habit or a second mistake.
const TRIED_AGAIN: usize = 2;
/// How many forms of a mistake that may be named are replayed in full, if no settings are stated.
const FORMS: usize = 2;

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
        // Many mistakes leave a model stuck in the same way.
        if !self.search.translations(self.recipes[0])[0].moves() {
            return Ok(None);
        }
        let findings: Result<Vec<_>, _> =
            candidates.par_iter().map(|candidate| self.search.exactly(candidate)).collect();
        for finding in findings?.into_iter().flatten() {
            let (search, file) = (&self.search, &finding.translation);
            let others =
                search.roughly(&Candidate::right(self.origin_of(&finding.candidate)))?.family;
            if others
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
        if self.copies_a_as_b() {
            return Ok(Suspects::default());
        }
        let candidates = self.mistaken(wanted);
        if self.is_stated {
            return self.among(&candidates, rivals);
        }
        // Only a tight fit is named here, and the early epochs show that.
        let Suspects { named, not_ruled_out } = self.early().among(&candidates, rivals)?;
        let named = named.map(|early| self.confirmed(early, rivals)).transpose()?.flatten();
        Ok(Suspects { named, not_ruled_out })
    }

    /// A mistake that the early epochs show, if the whole file fits it too, in that form or another.
    fn confirmed(&self, early: Finding, rivals: Rivals) -> Result<Option<Finding>, Error> {
        let gravest = early.candidate.mistakes[0];
        let whole = if early.is_exact() {
            self.search.exactly(&early.candidate)?
        } else {
            Some(self.search.in_full(early)?).filter(|whole| whole.fit.holds_strictly())
        };
        if whole.is_some() {
            return Ok(whole);
        }
        Ok(self.among(&self.mistaken(|mistake| mistake == gravest), rivals)?.named)
    }

    /// A subtle mistake that explains the file by itself, and better than right code with a habit does.
    pub fn simpler_than_habit(&self, rivals: Rivals) -> Result<Option<Finding>, Error> {
        if self.copies_a_as_b() {
            return Ok(None);
        }
        let findings = self.nearest(&self.mistaken(|mistake| mistake.is_subtle))?;
        let named = self.named(&findings, rivals);
        Ok(named.filter(|named| named.candidate.assumptions() == 0).cloned())
    }

    /// What these candidates make of the file, with a habit or a second mistake if need be.
    fn among(&self, candidates: &[Candidate], rivals: Rivals) -> Result<Suspects, Error> {
        let mut findings = self.nearest(candidates)?;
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
        // Without shuffling every seed gives one curve, so only a match can show it.
        let candidates: Vec<_> = candidates.iter().filter(|c| c.recipe.shuffles()).collect();
        if self.is_stated {
            ranked(candidates, |candidate| self.fits(candidate))
        } else {
            self.sifted(candidates)
        }
    }

    /// The fit of one candidate at stated settings, with no more replays than it deserves, and perhaps
    /// again with one shuffle.
    fn fits(&self, candidate: &Candidate) -> Result<Vec<Finding>, Error> {
        if !self.may_be_near(candidate)? {
            return Ok(vec![]);
        }
        let rough = self.search.roughly(candidate)?;
        if rough.is_clear() && !rough.fit.holds() && !candidate.recipe.is_erratic() {
            return Ok(vec![rough]);
        }
        let close = self.search.thoroughly(candidate)?;
        let once = self.search.with_one_shuffle(&close)?;
        Ok([close].into_iter().chain(once).collect())
    }

    /// Whether the file begins anything like the recipe, or like one of its seeds if they differ widely.
    fn may_be_near(&self, candidate: &Candidate) -> Result<bool, Error> {
        let recipe = candidate.recipe;
        for further in 0..if recipe.is_erratic() { MANY_SEEDS } else { 1 } {
            let reseeded = Candidate { recipe: recipe.reseeded(further), ..candidate.clone() };
            if self.search.is_worth_replaying(&reseeded, 1.0)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Without stated settings only a tight fit is named, and that shows from the start. So few
    /// candidates are replayed in full, and only the best gets many seeds.
    fn sifted(&self, candidates: Vec<&Candidate>) -> Result<Vec<Finding>, Error> {
        let (search, beginning) = (&self.search, self.search.first(BEGINNING));
        let at_first = |candidate: &Candidate| {
            let is_near = search.is_worth_replaying(candidate, TIGHT_ROOM)?;
            Ok(if is_near { vec![beginning.roughly(candidate)?] } else { vec![] })
        };
        let (mut near, mut far) = (Vec::<Finding>::new(), Vec::new());
        for finding in ranked(candidates, at_first)? {
            let is_same = |known: &&Finding| known.candidate.mistakes == finding.candidate.mistakes;
            let forms = if may_be_named(&finding) { FORMS } else { 1 };
            if finding.fit.misfit() > NEAR {
                far.push(finding);
            } else if near.iter().filter(is_same).count() < forms {
                near.push(finding);
            }
        }
        let mut findings = ranked(near, |finding| Ok(vec![search.in_full(finding)?]))?;
        if let Some(best) = findings.iter_mut().find(|finding| may_be_named(finding)) {
            *best = search.thoroughly(&best.candidate)?;
        }
        findings.extend(far);
        findings.sort_by(|a, b| rank(&a.fit, &b.fit));
        Ok(findings)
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

    /// The mistakes that could hide behind these fitted settings. Some amount to them, if the student
    /// meant to follow the handout. A subtle one is made up for by slightly different settings.
    pub fn hidden_behind(&self, fitted: &Finding) -> Vec<&'static Mistake> {
        let (found, exercise) = (fitted.candidate.recipe, &self.search.replays.exercise);
        let is_subtle = |mistake: &Mistake| mistake.is_subtle && !mistake.is_like_settings;
        let mut mistakes = Vec::new();
        for candidate in self.mistaken(|mistake| mistake.is_like_settings || is_subtle(mistake)) {
            let factor = exercise.effective_rate(candidate.recipe) / found.lr_per_sample();
            let is_near = (0.5..2.0).contains(&factor)
                && (candidate.recipe.annealing() - found.annealing()).abs() < 0.02;
            let mistake = candidate.mistakes[0];
            if (is_near || is_subtle(mistake)) && !mistakes.contains(&mistake) {
                mistakes.push(mistake);
            }
        }
        mistakes
    }
}

/// The findings for all the items, worked out side by side, the best first.
fn ranked<T: Send>(
    items: Vec<T>,
    find: impl Fn(T) -> Result<Vec<Finding>, Error> + Send + Sync,
) -> Result<Vec<Finding>, Error> {
    let found: Result<Vec<_>, _> = items.into_par_iter().with_max_len(1).map(find).collect();
    let mut findings: Vec<_> = found?.into_iter().flatten().collect();
    findings.sort_by(|a, b| rank(&a.fit, &b.fit));
    Ok(findings)
}

/// Whether more seeds may show a rough finding to be close and tight enough, with no settings stated.
fn may_be_named(finding @ Finding { candidate, fit, .. }: &Finding) -> bool {
    let may_hold = fit.holds() || !finding.is_clear();
    let may_be_tight = fit.spreads_less_than((2.0 * TIGHT.0, 2.0 * TIGHT.1));
    may_hold && may_be_tight && !fit.is_smooth && !candidate.is_like_settings()
}
