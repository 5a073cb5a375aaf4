//! What a file shows without any replay that fits.

use linmodels::Key;

use crate::averages::median;
use crate::conventions::Translation;
use crate::exercise::Exercise;
use crate::fit::Fit;
use crate::observed::Observed;

/// A run has diverged at this many times the loss of zero weights, as in training.
const DIVERGED: f64 = 1e6;
/// An accuracy within this of always giving the commonest class has learned nothing.
const CHANCE: f64 = 0.05;
/// C has risen or fallen if it has changed by this share.
const CHANGE: f64 = 0.02;

/// Something that is wrong with a curve, whatever the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symptom {
    /// Its name in `verdicts.csv`.
    pub name: &'static str,
    /// What the file shows, and the usual causes.
    pub explanation: &'static str,
}

macro_rules! symptoms {
    ($($constant:ident $name:literal $explanation:literal)*) => {
        impl Symptom {
            $(pub(crate) const $constant: Self = Self { name: $name, explanation: $explanation };)*
        }
    };
}
symptoms! {
    DIVERGED "diverged" "C blows up or is not a number. The usual causes are too high a rate, features \
        that are not scaled, a gradient that is summed or never reset, or an overflow in exp or log."
    ONE_CLASS "one-class" "The model gives every sample the same class. The usual causes are targets \
        that do not suit the formula, labels that no longer match their samples, or a rate far too low or high."
    CHANCE "chance" "The accuracy is no better than guessing. The usual causes are a wrong sign, labels that \
        no longer match their samples, or arrays of shapes (n, 1) and (n,) that were broadcast together. \
        If you saved error rates, save accuracies and check again."
    RISING_LOSS "rising-loss" "C rises. The usual causes are a wrong sign, too high a rate, a gradient \
        that is never reset, or a softmax over the wrong axis."
    STALLED "stalled" "C stops falling almost at once. The usual causes are annealing after every batch, \
        a rate far too low, weights that are never updated, or a sigmoid that has saturated."
    LOSS_DIFFERS "loss-differs" "A and B look right, but C does not. Check your formula for C, and the \
        samples on which you measure it."
    TEST_DIFFERS "test-differs" "B departs from what A and C lead us to expect. Check that you measure it on \
        the test set, scaled like the training set. A B that is too good suggests training on the test set."
}

impl Symptom {
    /// Whether a curve with it can never pass.
    pub(crate) fn is_fatal(self) -> bool {
        [Self::DIVERGED, Self::ONE_CLASS, Self::CHANCE].contains(&self)
    }
}

/// The symptoms of the curves themselves. `start` is C for zero weights.
pub(crate) fn of_curves(file: &Translation, start: f64, exercise: &Exercise) -> Vec<Symptom> {
    let mut symptoms = Vec::new();
    if let Some(loss) = file.loss() {
        symptoms.extend(of_loss(loss, start));
    }
    if let Some(accuracy) = file.accuracy() {
        symptoms.extend(of_accuracy(accuracy, exercise));
    }
    let values = |key: Key| {
        let curve = file.curves.iter().find(|curve| curve.key == key && !curve.is_vague())?;
        Some(curve.readings.iter().map(|reading| reading.value).collect::<Vec<_>>())
    };
    let varies =
        |values: &Vec<f64>| values.len() >= 5 && values.iter().any(|&value| value != values[0]);
    if values(Key::A).filter(varies).is_some_and(|a| Some(a) == values(Key::B)) {
        symptoms.push(Symptom::TEST_DIFFERS);
    }
    symptoms
}

/// The symptom of a fit to right code in which one curve alone is far off.
pub(crate) fn of_fit(fit: &Fit) -> Option<Symptom> {
    let &(key, worst) = fit.curves.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let others_are_near = fit
        .curves
        .iter()
        .all(|&(other, misfit)| other == key || misfit <= (worst / 2.0).clamp(1.0, 1.5));
    match key {
        _ if worst <= 1.0 || fit.curves.len() < 2 || !others_are_near => None,
        Key::A => None,
        Key::B => Some(Symptom::TEST_DIFFERS),
        _ => Some(Symptom::LOSS_DIFFERS),
    }
}

fn of_loss(loss: &Observed, start: f64) -> Option<Symptom> {
    let values: Vec<_> = loss.readings.iter().map(|reading| reading.value).collect();
    let first = values[0];
    if values.iter().any(|value| !value.is_finite() || value.abs() > DIVERGED * start.max(0.01)) {
        return Some(Symptom::DIVERGED);
    }
    if values.len() < 5 {
        return None;
    }
    let (early, late) = (median(values[..values.len() / 3].iter().copied()), ending(loss));
    let is_flat = values.iter().all(|value| (value - first).abs() <= CHANGE / 4.0 * first.abs());
    if late > early + CHANGE * early.abs() {
        Some(Symptom::RISING_LOSS)
    } else {
        (is_flat && !loss.is_vague()).then_some(Symptom::STALLED)
    }
}

fn of_accuracy(accuracy: &Observed, exercise: &Exercise) -> Option<Symptom> {
    let shares = shares_for(accuracy.key, exercise);
    let (last, late) = (accuracy.readings.last()?, ending(accuracy));
    if shares.iter().any(|share| (late - share).abs() <= 1e-6 + last.resolution.min(0.01) / 2.0) {
        return Some(Symptom::ONE_CLASS);
    }
    let commonest = shares.into_iter().fold(0.0, f64::max);
    (late < commonest + 2.0 * CHANCE * (1.0 - commonest)).then_some(Symptom::CHANCE)
}

/// The usual value in the last third of a curve.
fn ending(curve: &Observed) -> f64 {
    median(curve.readings[2 * curve.readings.len() / 3..].iter().map(|reading| reading.value))
}

/// The share of each class in the set on which a curve is measured.
pub(crate) fn shares_for(key: Key, exercise: &Exercise) -> Vec<f64> {
    let samples = exercise.set_of(key);
    let mut shares = vec![0.0; samples.class_count().unwrap_or(0)];
    for target in samples.targets() {
        if let Some(share) = shares.get_mut(target.class()) {
            *share += 1.0 / samples.targets().len() as f64;
        }
    }
    shares
}
