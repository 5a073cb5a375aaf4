//! From a file and our replays to a verdict.

use itertools::Itertools;
use serde::Serialize;

use super::gauge::{Gauge, Observed, in_full, printed_like, within};
use super::mistake::Mistake;
use super::replays::Replay;
use super::statistics::Fit;
use crate::curve_file::Reading;

/// Fewer points than this cannot be told from luck.
const MIN_POINTS: usize = 5;
const NAMES: [&str; 3] = ["A", "B", "C"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Identical,
    Consistent,
    Explained,
    Inconclusive,
    Different,
    Unreadable,
}

impl Verdict {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub(super) struct Judgement {
    pub verdict: Verdict,
    pub mistake: Option<Mistake>,
    /// The other mistakes that would give a file like this.
    pub not_ruled_out: Vec<Mistake>,
    pub message: String,
}

/// The runs that one file is held against. In each family the first has the chosen seed.
pub(super) struct Judge<'a> {
    pub file: &'a Observed,
    pub gauge: Gauge,
    pub right: &'a [Replay],
    pub mistakes: Vec<(Mistake, &'a [Replay])>,
}

impl Judge<'_> {
    /// Whether the file could be a right run's.
    pub fn looks_right(&self) -> bool {
        self.gauge.matches(self.file, &self.right[0]) || self.fit(self.right).holds()
    }

    pub fn judge(&self) -> Judgement {
        let matching =
            self.mistakes.iter().filter(|(_, runs)| self.gauge.matches(self.file, &runs[0]));
        let matching = matching.map(|&(mistake, _)| mistake).collect_vec();
        // A match says little if another seed gives one too.
        let is_telling = !self.right[1..].iter().any(|run| self.gauge.matches(self.file, run));
        let is_identical = self.gauge.matches(self.file, &self.right[0]);
        if is_identical && is_telling {
            return self.pass(Verdict::Identical, matching);
        }
        if is_telling && !matching.is_empty() {
            return explained(matching, "reproduces your curve point for point");
        }

        if let Some(message) = self.mismeasured() {
            return different(message);
        }

        let right = self.fit(self.right);
        // Without shuffling there is one curve for every seed, so only a match can show it.
        let seeded = self.mistakes.iter().filter(|(mistake, _)| *mistake != Mistake::NoShuffle);
        let fits = seeded
            .map(|&(mistake, runs)| (mistake, self.fit(runs)))
            .filter(|(_, fit)| fit.explains());
        let fits = fits.sorted_by(|a, b| a.1.cost.total_cmp(&b.1.cost)).collect_vec();
        let suspects = fits.iter().map(|fit| fit.0).chain(matching).unique().collect_vec();
        // One right seed in a hundred is somewhat past the limit, so a file there has the benefit of the
        // doubt unless a mistake is clearly likelier.
        let is_doubtful = right.distance <= 1.6 * right.limit
            && !right.is_too_smooth
            && fits.first().is_none_or(|(_, fit)| fit.cost + 0.7 > right.cost);
        // A mistake that changes nothing, as ones do in softmax, is one more family of right runs.
        let fits_harmless = self.mistakes.iter().any(|(mistake, runs)| {
            fits.iter().any(|fit| fit.0 == *mistake)
                && self.gauge.matches(&in_full(&runs[0], self.epochs()), &self.right[0])
        });
        if is_identical || (right.holds() || is_doubtful || fits_harmless) && self.stray().is_none()
        {
            if self.file.iter().all(|curve| curve.len() < MIN_POINTS) && !is_identical {
                return inconclusive(
                    suspects,
                    &format!(
                        "save at least {MIN_POINTS} epochs, or call np.random.seed as --seed does"
                    ),
                );
            }
            return self.pass(
                if is_identical { Verdict::Identical } else { Verdict::Consistent },
                suspects,
            );
        }
        // A curve that is right but for a stray point has none of the mistakes.
        if suspects.is_empty() || right.holds() {
            return different(self.departure(right));
        }
        explained(suspects, "reproduces your curve, as closely as one seed does another")
    }

    fn fit(&self, family: &[Replay]) -> Fit {
        Fit::new(self.file, family, self.right, self.gauge)
    }

    /// The earliest point that no seed could give, and its curve.
    fn stray(&self) -> Option<(usize, Reading)> {
        let of = |curve| Some((curve, self.gauge.stray(curve, self.file, self.right)?));
        [2, 0, 1].into_iter().filter_map(of).min_by_key(|(_, reading)| reading.step)
    }

    /// If C shows that the file has our very weights, luck cannot excuse an A or B that differs.
    fn mismeasured(&self) -> Option<String> {
        let (ours, c) = (&self.right[0], within(&self.file[2], self.right[0].len()));
        let agreeing = |run: &Replay| {
            within(c, run.len()).iter().filter(|r| self.gauge.agrees(2, r, run, 1.0)).count()
        };
        let is_ours = c.len() >= MIN_POINTS
            && agreeing(ours) == c.len()
            && self.right[1..].iter().all(|run| 2 * agreeing(run) < c.len());
        let differing = |curve: usize| {
            let mut readings = within(&self.file[curve], ours.len()).iter();
            Some((curve, readings.find(|r| !self.gauge.agrees(curve, r, ours, 1.5))?))
        };
        let (curve, reading) = (0..2).filter(|_| is_ours).find_map(differing)?;
        Some(format!(
            "Curve C matches ours point for point, but curve {} is {} ours at epoch {}. Check how you measure accuracy on the {} set.",
            NAMES[curve],
            side(reading.value > ours[reading.step - 1][curve]),
            reading.step,
            ["training", "test"][curve],
        ))
    }

    fn epochs(&self) -> usize {
        self.file.iter().flatten().map(|reading| reading.step).max().unwrap_or(0)
    }

    /// The file looks right. That counts unless it hides a mistake that a fuller file would show.
    fn pass(&self, verdict: Verdict, suspects: Vec<Mistake>) -> Judgement {
        let is_hidden = |(mistake, runs): &(Mistake, &[Replay])| {
            let stands_out = |file: &Observed| {
                let fit = Fit::new(file, self.right, &[], self.gauge);
                fit.distance / fit.limit
            };
            let is_plain_in_full =
                runs.iter().all(|run| stands_out(&in_full(run, self.epochs())) > 1.5);
            let is_lost_in_print =
                runs.iter().any(|run| stands_out(&printed_like(self.file, run)) <= 1.0);
            suspects.contains(mistake)
                && *mistake != Mistake::NoShuffle
                && is_plain_in_full
                && is_lost_in_print
        };
        let is_vague = |curve: &Vec<_>| curve.iter().all(Reading::is_vague);
        if self.mistakes.iter().any(is_hidden) || self.file.iter().all(is_vague) {
            return inconclusive(
                suspects,
                "save A, B and C after every epoch, with at least five digits",
            );
        }
        let message = match verdict {
            Verdict::Identical => "Your curve matches ours point for point.",
            _ => "Your curve differs from ours no more than one seed does from another.",
        };
        let absent = (0..3).filter(|&curve| self.file[curve].is_empty()).map(|curve| NAMES[curve]);
        let message = match absent.collect_vec().join(" or ") {
            absent if absent.is_empty() => message.into(),
            absent => format!("{message} No column is named {absent}, so that was not judged."),
        };
        Judgement { verdict, mistake: None, not_ruled_out: suspects, message }
    }

    /// Which curve leaves the band of right runs, from which epoch, and which way.
    fn departure(&self, right: Fit) -> String {
        let broken = |curve: usize| {
            Some((curve, self.file[curve].iter().find(|r| !r.value.is_finite())?.step))
        };
        if let Some((curve, step)) = [2, 0, 1].into_iter().find_map(broken) {
            return format!(
                "Curve {} is missing or not finite at epoch {step}; look for an overflow or a division by zero.",
                NAMES[curve]
            );
        }
        let (curve, is_higher, from) = match self.stray() {
            Some((curve, Reading { step, value, .. })) => {
                (curve, value > self.right[0][step - 1][curve], step)
            }
            None => (right.worst.0, right.worst.1, self.first_beyond(right.worst)),
        };
        let accuracies = [self.file[0].clone(), self.file[1].clone(), vec![]];
        let without_c = Judge { file: &accuracies, mistakes: vec![], ..*self };
        let advice = if curve == 2 && without_c.looks_right() && without_c.stray().is_none() {
            "The accuracies look right, so check your formula for C against the lab's README"
        } else {
            "Check your settings against those assumed"
        };
        format!(
            "Curve {} is {} right runs from epoch {from}, and no common mistake explains it. {advice}.",
            NAMES[curve],
            side(is_higher),
        )
    }

    /// The epoch from which a curve stays above, or below, every right run.
    fn first_beyond(&self, (curve, is_higher): (usize, bool)) -> usize {
        let readings = &self.file[curve];
        let is_beyond = |reading: &Reading| {
            let mut ours = self.right.iter().filter_map(|run| run.get(reading.step - 1));
            ours.all(|ours| (reading.value > ours[curve]) == is_higher)
        };
        let lasting =
            readings.windows(3).find(|three| three.iter().all(is_beyond)).map(|three| &three[0]);
        lasting
            .or(readings.iter().find(|reading| is_beyond(reading)))
            .or(readings.first())
            .map_or(1, |reading| reading.step)
    }
}

fn side(is_higher: bool) -> &'static str {
    if is_higher { "above" } else { "below" }
}

fn different(message: String) -> Judgement {
    Judgement { verdict: Verdict::Different, mistake: None, not_ruled_out: vec![], message }
}

fn explained(mut suspects: Vec<Mistake>, how: &str) -> Judgement {
    let mistake = suspects.remove(0);
    let message = format!("The mistake {} {how}. To mend it, {}.", mistake.name(), mistake.cure());
    Judgement {
        verdict: Verdict::Explained,
        mistake: Some(mistake),
        not_ruled_out: suspects,
        message,
    }
}

fn inconclusive(suspects: Vec<Mistake>, advice: &str) -> Judgement {
    let message = format!("This file is too coarse to tell right from wrong; {advice}.");
    Judgement { verdict: Verdict::Inconclusive, mistake: None, not_ruled_out: suspects, message }
}
