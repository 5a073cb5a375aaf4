//! The steps from a file to its verdict.

use linmodels::{Error, Key, Problem, Set};

use crate::case::Case;
use crate::conventions::Translation;
use crate::exercise::Exercise;
use crate::judgement::{Judgement, Settings, Submission, Verdict};
use crate::naming::{NEAR, Rivals};
use crate::observed::Observed;
use crate::recipe::Recipe;
use crate::replays::Replays;
use crate::search::{Finding, Search};
use crate::suspects::Suspects;
use crate::symptoms::{self, Symptom};
use crate::wording::{Outcome, judgement};

/// What it takes for fitted settings to overrule a fit that holds: each point nearly twice as likely.
const FAR_LIKELIER: f64 = 0.6;
/// Above this misfit, settings that nobody stated are fitted before the handout's are believed.
const DOUBTFUL: f64 = 0.7;

/// Judges curves. All the files that it judges share its replays.
pub struct Checker<'a> {
    replays: Replays<'a>,
    handout: Vec<Settings>,
    /// C for zero weights, and for ones.
    starts: [f64; 2],
}

impl<'a> Checker<'a> {
    /// `handout` has the runs that are tried when no settings are stated.
    ///
    /// # Errors
    /// If there are none, or the exercise makes no sense.
    pub fn new(mut exercise: Exercise<'a>, handout: Vec<Settings>) -> Result<Self, Error> {
        if handout.is_empty() {
            return Err(Error::Invalid("a check needs a run of SGD".into()));
        }
        exercise.problem =
            Problem { loss: exercise.loss, penalty: Default::default(), ..exercise.problem };
        let start = |weight| {
            Ok(exercise
                .problem
                .try_measure(&exercise.problem.uniform_model(weight))?
                .figures
                .objective)
        };
        Ok(Self { starts: [start(0.0)?, start(1.0)?], replays: Replays::new(exercise), handout })
    }

    /// Judges one file.
    ///
    /// # Errors
    /// If its stated settings make no sense, or it has none of the curves that the exercise has.
    pub fn judge(&self, submission: &Submission) -> Result<Judgement, Error> {
        let settings =
            submission.stated.map_or_else(|| self.handout.clone(), |stated| vec![stated]);
        let bias = self.replays.exercise.problem.bias;
        let recipes: Vec<_> =
            settings.iter().map(|settings| Recipe::new(settings.sgd, settings.l2, bias)).collect();
        let curves = self.curves_of(submission, recipes[0]);
        let Some(epochs) =
            curves.iter().filter_map(|curve| curve.readings.last()).map(|last| last.epoch).max()
        else {
            return Err(Error::Invalid("it has none of the curves that this lab measures".into()));
        };
        let search = Search { replays: &self.replays, curves, epochs, start: self.starts[0] };
        let case = Case { search, recipes, is_stated: submission.stated.is_some() };
        judgement(&case, self.decide(&case)?, submission)
    }

    fn decide(&self, case: &Case) -> Result<Outcome, Error> {
        // 1. Point for point: right code, or a mistake that seeds alone would hide.
        if let Some(right) = case.identical()? {
            return Ok(Outcome::new(Verdict::Identical, right));
        }
        if let Some(mistaken) = case.first_match(&case.mistaken(|mistake| mistake.is_subtle))? {
            return Ok(Outcome::new(Verdict::Explained, mistaken));
        }

        // 2. Right code with another seed.
        let right = case.right()?;
        if right.fit.holds() && (case.is_stated || case.shows_right_code(&right)) {
            return self.second_opinion(case, right);
        }

        // 3. Any other mistake, point for point.
        if let Some(mistaken) = case.first_match(&case.mistaken(|mistake| !mistake.is_subtle))? {
            return Ok(Outcome::new(Verdict::Explained, mistaken));
        }

        // 4. Right code at other settings. Unless settings were stated, that ends the matter.
        let looks_sound =
            |file: &Translation| !case.symptoms(file).into_iter().any(Symptom::is_fatal);
        let is_worth_fitting = case.search.translations(case.recipes[0]).iter().any(looks_sound);
        let fitted = if is_worth_fitting { case.right_at_any_settings()? } else { right.clone() };
        let is_other_settings = case.shows_right_code(&fitted) && looks_sound(&fitted.translation);
        if is_other_settings && !case.is_stated {
            return Ok(other_settings(case, fitted));
        }

        // 5. One mistake or two, with another seed. If right code diverges too, nothing shows one.
        let right_diverges = right
            .family
            .iter()
            .any(|run| run.last(Key::C).is_none_or(|c| c > 1e3 * self.starts[0]));
        let rivals = Rivals {
            right: right.fit.cost,
            right_holds: right.fit.holds(),
            fitted: if fitted.fit.misfit() < NEAR { fitted.fit.cost } else { f64::INFINITY },
        };
        // A gross mistake in training would show in A or C too, and no right run would come near.
        let is_slight = symptoms::of_fit(&right.fit) == Some(Symptom::TEST_DIFFERS)
            || !case.is_stated && case.comes_near(&fitted);
        let Suspects { named, not_ruled_out } = if right_diverges {
            Suspects::default()
        } else {
            case.suspects(|mistake| mistake.is_subtle || !is_slight, rivals)?
        };
        if let Some(mistaken) = named {
            return Ok(Outcome { not_ruled_out, ..Outcome::new(Verdict::Explained, mistaken) });
        }

        // 6. Say what the file shows.
        let verdict = if is_other_settings { Verdict::OtherSettings } else { Verdict::Different };
        let is_believable = fitted.translation.habits.is_empty() || case.shows_habits(&fitted);
        let is_nearer = !case.is_stated && is_believable && fitted.fit.cost < right.fit.cost;
        let nearest = if is_other_settings || is_nearer { fitted } else { right };
        Ok(Outcome { not_ruled_out, ..Outcome::new(verdict, case.search.in_full(nearest)?) })
    }

    /// One shuffle and random starting weights widen the band of right runs a great deal. A file that
    /// needs that room is right only if no plain mistake, and no other settings, fit it better.
    fn second_opinion(&self, case: &Case, right: Finding) -> Result<Outcome, Error> {
        let recipe = right.candidate.recipe;
        let needs_room = right.fit.is_smooth || recipe.shuffles_once || recipe.starts_at_random();
        if needs_room && case.is_stated {
            let once = case.search.with_one_shuffle(&right)?;
            let cost = once.map_or(f64::INFINITY, |once| once.fit.cost).min(right.fit.cost);
            let rivals = Rivals { right: cost, right_holds: true, fitted: f64::INFINITY };
            if let Some(mistaken) = case.simpler_than_habit(rivals)? {
                return Ok(Outcome::new(Verdict::Explained, mistaken));
            }
        }
        if right.fit.is_smooth || !case.is_stated && right.fit.misfit() > DOUBTFUL {
            let fitted = case.right_at_any_settings()?;
            if case.shows_right_code(&fitted)
                && !fitted.fit.is_smooth
                && fitted.fit.cost + FAR_LIKELIER < right.fit.cost
            {
                return Ok(other_settings(case, fitted));
            }
        }
        Ok(Outcome {
            not_ruled_out: case.hidden_in(&right)?,
            ..Outcome::new(Verdict::Consistent, right)
        })
    }

    /// The curves that the exercise has too, without a first point for the untrained weights.
    fn curves_of(&self, submission: &Submission, recipe: Recipe) -> Vec<Observed> {
        let (exercise, mut curves) = (&self.replays.exercise, Observed::all(&submission.history));
        let has_test = exercise.problem.held_out.iter().any(|(set, _)| *set == Set::Test);
        let has_classes = exercise.problem.train.class_count().is_some();
        curves.retain(|curve| {
            curve.key == Key::C || has_classes && (curve.key == Key::A || has_test)
        });

        let is_untrained = |file: &Translation| match (file.loss(), file.accuracy()) {
            (Some(loss), _) => {
                self.starts.iter().any(|&start| begins_at(loss, start, 1e-5 * start))
            }
            // With every score at 0, what is predicted depends on how the code breaks ties.
            (None, Some(accuracy)) => {
                let shares = symptoms::shares_for(accuracy.key, exercise);
                shares.into_iter().chain([0.0]).any(|share| begins_at(accuracy, share, 1e-6))
            }
            (None, None) => false,
        };
        if submission.may_start_untrained
            && submission.history.steps() > 1
            && Translation::all(&curves, recipe, self.starts[0], exercise).iter().any(is_untrained)
        {
            for curve in &mut curves {
                curve.readings.retain(|reading| reading.epoch > 1);
                curve.readings.iter_mut().for_each(|reading| reading.epoch -= 1);
            }
        }
        curves.retain(|curve| !curve.readings.is_empty());
        curves
    }
}

fn other_settings(case: &Case, fitted: Finding) -> Outcome {
    let not_ruled_out = case.hidden_behind(&fitted);
    Outcome { not_ruled_out, ..Outcome::new(Verdict::OtherSettings, fitted) }
}

fn begins_at(curve: &Observed, value: f64, tolerance: f64) -> bool {
    let first = curve.readings[0];
    first.epoch == 1
        && (first.value - value).abs()
            <= tolerance + first.resolution.min(0.01 * value.max(0.1)) / 2.0
}
