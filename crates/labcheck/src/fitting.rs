//! Right code at settings that nobody stated: the ladder finds them, and replays confirm them.

use linmodels::{Error, Key};

use crate::case::{Case, FAR, HOPELESS, better};
use crate::edits::Habit;
use crate::fit::Fit;
use crate::gap::Levels;
use crate::ladder::{Ladder, Place};
use crate::recipe::Recipe;
use crate::search::{Candidate, Finding};

/// A fit below this is not worth improving.
const GOOD: f64 = 0.8;
/// The batch size still decides the last batch, and at a high rate the first steps. So these sizes
/// are tried in turn, some with small random starting weights.
const VARIANTS: [Variant; 7] = [
    Variant { batch_size: 32, start_deviation: 0.0, reach: f64::INFINITY },
    Variant { batch_size: 32, start_deviation: 0.01, reach: HOPELESS },
    Variant { batch_size: 10, start_deviation: 0.0, reach: 6.0 },
    Variant { batch_size: 128, start_deviation: 0.0, reach: 6.0 },
    Variant { batch_size: 32, start_deviation: 0.03, reach: 6.0 },
    Variant { batch_size: 64, start_deviation: 0.0, reach: FAR },
    Variant { batch_size: 256, start_deviation: 0.0, reach: FAR },
];

#[derive(Clone, Copy)]
struct Variant {
    batch_size: usize,
    start_deviation: f64,
    /// It is tried only if the best misfit so far is below this.
    reach: f64,
}

impl Case<'_> {
    /// The best fit to right code at any settings.
    pub fn right_at_any_settings(&self) -> Result<Finding, Error> {
        let search = &self.search;
        let ladder = Ladder::new(search.replays, self.recipes[0], search.epochs);
        let mut findings: Vec<Finding> = Vec::new();
        for (start, reading) in ladder.starts(&search.translations(self.recipes[0]))? {
            if !findings.iter().any(|finding| self.shows_right_code(finding)) {
                findings.push(
                    self.right_near(&ladder, ladder.search(&reading, start, &Levels::default())?)?,
                );
            }
        }
        let prefer = |a, b| if self.shows_right_code(&b) { b } else { better(a, b) };
        Ok(findings.into_iter().reduce(prefer).expect("a file has its plain reading"))
    }

    /// The best fit near one place on the ladder.
    fn right_near(&self, ladder: &Ladder, start: Place) -> Result<Finding, Error> {
        let fit = |place, variant, is_thorough| {
            self.search.at_best_settings(
                ladder,
                place,
                &|place| candidate(ladder, place, variant),
                is_thorough,
            )
        };
        let (mut best, mut chosen) = (fit(start, VARIANTS[0], false)?, VARIANTS[0]);
        if !self.is_stable(&best.0) {
            // No habit makes such settings work.
            return Ok(best.0);
        }
        for &variant in &VARIANTS[1..] {
            if (GOOD..variant.reach).contains(&best.0.fit.misfit()) && !only_b_is_far(&best.0.fit) {
                let other = fit(start, variant, false)?;
                if other.0.fit.misfit() < best.0.fit.misfit() {
                    (best, chosen) = (other, variant);
                }
            }
        }
        Ok(if best.0.is_clear() { best.0 } else { fit(best.1, chosen, true)?.0 })
    }
}

fn candidate(
    ladder: &Ladder,
    place: Place,
    Variant { batch_size, start_deviation, .. }: Variant,
) -> Candidate {
    Candidate {
        recipe: Recipe { start_deviation, ..ladder.recipe(place, batch_size) },
        habits: Vec::from_iter((start_deviation > 0.0).then_some(Habit::SMALL_INIT)),
        mistakes: vec![],
    }
}

/// B is not fitted, so that it stays evidence. Noisier runs would only hide its gap.
fn only_b_is_far(fit: &Fit) -> bool {
    fit.misfit() > FAR && fit.curves.iter().all(|&(key, misfit)| key == Key::B || misfit < GOOD)
}
