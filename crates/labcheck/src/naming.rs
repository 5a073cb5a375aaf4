//! When a mistake may be named: it fits closely in its own right, and nothing else does.

use linmodels::Exact;

use crate::case::{Case, TIGHT, UNSTABLE};
use crate::observed::Observed;
use crate::search::{Finding, MANY_SEEDS};

/// The wider a family is, the more other bugs it takes in at its edge, and with each assumption.
/// These are from the narrowest to the widest.
const WIDTHS: [Width; 5] = [
    Width { spreads: (UNSTABLE.0, 0.015), assumptions: 2, misfit: 1.0 },
    Width { spreads: (UNSTABLE.0, WILD.1), assumptions: 1, misfit: 0.85 },
    Width { spreads: (WILD.0, UNSTABLE.1), assumptions: 1, misfit: 0.85 },
    Width { spreads: WILD, assumptions: 1, misfit: 0.3 },
    Width { spreads: (f64::INFINITY, f64::INFINITY), assumptions: 0, misfit: 0.6 },
];
/// Beyond these spreads in ln C and in accuracy, only the ties between its curves mark a family out.
const WILD: (f64, f64) = (1.0, 0.2);
/// A family that just fails to fit is still a rival. Beyond this misfit it is none.
pub const NEAR: f64 = 1.5;
/// A mistake must be this much likelier than any other, in the mean of the logarithm, to be named.
const UNIQUE: f64 = 0.1;
/// A mistake must be this much likelier than right code, unless it fits by itself where right code does
/// not. Fitted settings must in turn be this much likelier than the mistake to clear a file of it: they
/// have two free numbers, and it has none.
const LIKELIER: f64 = 0.3;

/// What a family may need to fit, if it spreads less than `spreads` in ln C and in accuracy.
struct Width {
    spreads: (f64, f64),
    assumptions: usize,
    misfit: f64,
}

/// The costs of the nearest right code: at the case's settings, and at any.
#[derive(Clone, Copy)]
pub struct Rivals {
    pub right: f64,
    /// Whether right code fits at the case's settings.
    pub right_holds: bool,
    pub fitted: f64,
}

impl Case<'_> {
    /// The best of the ranked `findings`, if the file shows it.
    pub fn named<'f>(&self, findings: &'f [Finding], rivals: Rivals) -> Option<&'f Finding> {
        let is_nameable = |found: &&Finding| self.is_stated || !found.candidate.is_like_settings();
        let fits = |found: &&Finding| found.fit.holds_strictly() && !is_catch_all(found);
        let best = findings.iter().filter(is_nameable).find(fits)?;
        let has_rival = findings.iter().filter(is_nameable).any(|other| self.rivals(other, best));
        let is_shown = self.has_evidence(best) && self.is_close(best) && beats(best, rivals);
        (is_shown && !has_rival).then_some(best)
    }

    /// Whether the file says enough to tell one mistake from another.
    fn has_evidence(&self, Finding { fit, candidate, translation, family, .. }: &Finding) -> bool {
        // An accusation never rests on a few seeds.
        if family.len() < MANY_SEEDS as usize {
            return false;
        }
        // Right code with a column of ones penalises the bias, which then nearly vanishes.
        if !candidate.recipe.bias && candidate.recipe.l2 > 0.0 {
            return false;
        }
        // With one shuffle C only drifts, as it does in any model that gives one class throughout.
        if candidate.recipe.shuffles_once && !translation.accuracy().is_some_and(Observed::moves) {
            return false;
        }
        // Squares overflow only if the weights blow up, but `exp` and `log` do so in many ways.
        let is_squared = self.search.replays.exercise.loss.exact() == Some(Exact::LeastSquares);
        fit.losses > 0 || translation.loss().is_none() || self.is_stated && is_squared
    }

    /// Whether the family covers little but the file.
    fn is_close(&self, Finding { fit, candidate, translation, .. }: &Finding) -> bool {
        let assumptions = candidate.assumptions() + translation.guesses();
        let is_allowed = |width: &Width| {
            fit.spreads_less_than(width.spreads)
                && assumptions <= width.assumptions
                && fit.misfit() <= width.misfit
        };
        let widest =
            match (self.is_stated, translation.moves() || translation.learns(self.search.start)) {
                // The file may have come from any settings.
                (false, _) => TIGHT,
                // A file that never moves or learns shows no ties between its curves.
                (true, false) => (WILD.0, TIGHT.1),
                (true, true) => (f64::INFINITY, f64::INFINITY),
            };
        !fit.is_rough() && fit.spreads_less_than(widest) && WIDTHS.iter().any(is_allowed)
    }

    /// Whether another mistake explains the file about as well.
    fn rivals(&self, other: &Finding, best: &Finding) -> bool {
        if other.candidate.mistakes[0] == best.candidate.mistakes[0] {
            return false;
        }
        let is_near = other.fit.misfit() < NEAR && !other.fit.is_smooth;
        let is_as_likely = is_near && other.fit.cost <= best.fit.cost + UNIQUE;
        // A family's middle hides the few seeds that get stuck.
        is_as_likely || !best.translation.moves() && self.search.has_twin(other)
    }
}

/// Long steps with one shuffle make runs that are wild and yet smooth. So do many other bugs, such as
/// a gradient that is never reset.
fn is_catch_all(Finding { fit, candidate, .. }: &Finding) -> bool {
    let recipe = candidate.recipe;
    recipe.shuffles_once && recipe.is_erratic() && !fit.spreads_less_than(UNSTABLE)
}

/// Whether a mistake is likelier than right code.
fn beats(Finding { fit, candidate, .. }: &Finding, rivals: Rivals) -> bool {
    let allowance = if candidate.is_like_settings() {
        2.0 * LIKELIER
    } else if fit.spreads_less_than(UNSTABLE) {
        LIKELIER
    } else {
        0.0
    };
    let is_simple = candidate.assumptions() == 0 && !candidate.is_like_settings();
    let margin = if is_simple && !rivals.right_holds { 0.0 } else { LIKELIER };
    fit.cost <= (rivals.fitted + allowance).min(rivals.right - margin)
}
