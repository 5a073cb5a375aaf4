//! Right code at settings that nobody stated: the ladder finds them, and replays confirm them.

use std::ops::Range;

use linmodels::{Error, Key};

use crate::case::{Case, FAR, HOPELESS};
use crate::fit::Fit;
use crate::gap::Levels;
use crate::ladder::{Anchor, Ladder, Place};
use crate::recipe::Recipe;
use crate::search::{Candidate, Finding, MANY_SEEDS, rank};

/// A fit below this is not worth improving.
const GOOD: f64 = 0.8;
/// Below this, a variant or more seeds often close the gap.
const PROMISING: f64 = 3.0;
/// Two seeds settle most files, and four most of the rest.
const FIRST_SEEDS: u32 = 2;
const MORE_SEEDS: u32 = 4;
/// Between these misfits, four seeds may change the answer of two, and many seeds that of four.
const OPEN: Range<f64> = 0.7..FAR;
const STILL_OPEN: Range<f64> = 0.9..1.5;
/// Between these misfits, the search may have begun with the wrong reading. Below them a variant
/// is the likelier cure. Above them, the other starts are hopeless too, since the likeliest comes first.
const ASTRAY: Range<f64> = PROMISING..HOPELESS;
const PLAIN: Variant =
    Variant { batch_size: 32, start_deviation: 0.0, anneals: true, reach: f64::INFINITY };
const VARIANTS: [Variant; 5] = [
    // A noisy file is no nearer to another noisy run than to a calm one, so the ladder may anneal it.
    Variant { anneals: false, reach: PROMISING, ..PLAIN },
    Variant { start_deviation: 0.01, reach: 8.0, ..PLAIN },
    // The batch size still decides the last batch, and at a high rate the first steps.
    Variant { batch_size: 128, reach: 6.0, ..PLAIN },
    Variant { batch_size: 64, reach: FAR, ..PLAIN },
    Variant { batch_size: 256, reach: FAR, ..PLAIN },
];
/// A file must be this much rougher than its fit to suggest that it does not anneal.
const NOISIER: f64 = 1.3;
/// Right curves with one shuffle fit families whose ln C spreads less than this.
const LOOSE: f64 = 0.1;

/// What is tried in turn if the settings that the ladder finds do not fit.
#[derive(Clone, Copy)]
struct Variant {
    batch_size: usize,
    start_deviation: f64,
    anneals: bool,
    /// It is tried only if the best misfit so far is below this.
    reach: f64,
}

impl Case<'_> {
    /// The best fit to right code at any settings. One that is far off may be for the early epochs only.
    pub fn right_at_any_settings(&self) -> Result<Finding, Error> {
        let early = self.early();
        let ladder = early.ladder();
        let (plain, place) = early.first_fit(&ladder)?;
        if early.search.epochs == self.search.epochs {
            return self.improved(&ladder, place, plain);
        }
        if !early.is_promising(&ladder, place, &plain)? {
            // If it is ever drawn in full, other files can share those replays.
            return Ok(Finding { candidate: PLAIN.at(&ladder, place.snapped()), ..plain });
        }

        let (ladder, mut readings) =
            (self.ladder(), self.search.translations(plain.candidate.recipe));
        readings.retain(|reading| reading.habits == plain.translation.habits);
        let place = ladder.search(&readings, place, None)?;
        self.improved(&ladder, place, self.fit_near(&ladder, place, PLAIN, FIRST_SEEDS)?)
    }

    fn ladder(&self) -> Ladder<'_> {
        Ladder::new(self.search.replays, self.recipes[0], self.search.epochs)
    }

    /// The best fit that few seeds give from the likeliest starts, and its place.
    fn first_fit(&self, ladder: &Ladder) -> Result<(Finding, Place), Error> {
        let mut found = Vec::new();
        for (start, reading) in ladder.starts(&self.search.translations(self.recipes[0]))? {
            let place = ladder.search(&[reading], start, None)?;
            let finding = self.fit_near(ladder, place, PLAIN, FIRST_SEEDS)?;
            let is_decided = !ASTRAY.contains(&finding.fit.misfit());
            found.push((finding, place));
            if is_decided {
                break;
            }
        }
        let best = found.into_iter().min_by(|(a, _), (b, _)| {
            self.may_work(b).cmp(&self.may_work(a)).then(rank(&a.fit, &b.fit))
        });
        Ok(best.expect("a file has its plain reading"))
    }

    /// Whether these settings, in some variant, come near enough to be followed to the last epoch.
    fn is_promising(&self, ladder: &Ladder, place: Place, plain: &Finding) -> Result<bool, Error> {
        if !self.is_stable(plain) || is_loose(&plain.fit) {
            return Ok(false);
        }
        let mut misfit = plain.fit.misfit_without_b();
        for variant in VARIANTS {
            if (PROMISING..variant.reach).contains(&misfit) {
                let other = self.fit_near(ladder, place, variant, FIRST_SEEDS)?;
                misfit = misfit.min(other.fit.misfit_without_b());
            }
        }
        Ok(misfit < PROMISING)
    }

    /// The fit with the best variant, and with as many seeds as it takes.
    fn improved(&self, ladder: &Ladder, place: Place, mut best: Finding) -> Result<Finding, Error> {
        if self.copies_a_as_b() {
            return Ok(best);
        }
        if OPEN.contains(&best.fit.misfit()) {
            best = self.fit_near(ladder, place, PLAIN, MORE_SEEDS)?;
        }
        // If these settings do not train steadily, no variant will.
        if best.fit.holds() || !self.may_work(&best) || is_loose(&best.fit) {
            return Ok(best);
        }
        let mut chosen = PLAIN;
        for variant in VARIANTS {
            if variant.may_improve(&best.fit) {
                let other = self.fit_near(ladder, place, variant, FIRST_SEEDS)?;
                if other.fit.misfit() < best.fit.misfit() {
                    (best, chosen) = (other, variant);
                }
            }
        }
        for (seeds, open) in [(MORE_SEEDS, OPEN), (MANY_SEEDS, STILL_OPEN)] {
            if open.contains(&best.fit.misfit()) {
                best = self.fit_near(ladder, place, chosen, seeds)?;
            }
        }
        Ok(best)
    }

    /// The fit at the settings near `place` that suit the file best. Replays that other files can
    /// share correct the ladder, and the ladder moves them the last bit.
    fn fit_near(
        &self,
        ladder: &Ladder,
        place: Place,
        variant: Variant,
        seeds: u32,
    ) -> Result<Finding, Error> {
        let place = if variant.anneals { place } else { place.without_annealing() };
        let (search, snapped) = (&self.search, place.snapped());
        let recipe = variant.at(ladder, snapped).recipe;
        let family = search.family(recipe, seeds)?;
        let members: Vec<_> = family.iter().map(|run| Levels::of(run, search.epochs)).collect();
        let on_ladder = ladder.levels(snapped)?;
        let correction = Levels::middle(&members).plus(-1.0, &on_ladder);
        let anchor = Anchor { place: snapped, correction, anneals: variant.anneals };

        let place = ladder.search(&search.translations(recipe), place, Some(&anchor))?;
        let shift = ladder.levels(place)?.plus(-1.0, &on_ladder);
        let family = family.iter().map(|run| shift.applied_to(run).into()).collect();
        Ok(search.against(&variant.at(ladder, place), family, &shift))
    }
}

impl Variant {
    /// Random weights also make room for other harmless details, so they are not reported as a habit.
    fn at(self, ladder: &Ladder, place: Place) -> Candidate {
        let Self { batch_size, start_deviation, .. } = self;
        Candidate::right(Recipe { start_deviation, ..ladder.recipe(place, batch_size) })
    }

    fn may_improve(self, fit: &Fit) -> bool {
        (GOOD..self.reach).contains(&fit.misfit())
            && !has_lone_gap(fit)
            && (self.anneals || fit.roughness > NOISIER)
    }
}

/// Whether a smooth file fits only because the family is so wide.
fn is_loose(fit: &Fit) -> bool {
    fit.is_smooth && fit.loss_spread > LOOSE
}

/// Whether one accuracy is far while the other curves fit. A variant would only hide that gap.
fn has_lone_gap(fit: &Fit) -> bool {
    let off: Vec<_> = fit.curves.iter().filter(|(_, misfit)| *misfit >= GOOD).collect();
    fit.curves.len() > 1 && matches!(off[..], [&(Key::A | Key::B, misfit)] if misfit > FAR)
}
