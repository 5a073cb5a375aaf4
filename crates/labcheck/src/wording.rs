//! From where the steps ended to what the student is told.

use linmodels::{Error, History, Key};

use crate::case::Case;
use crate::conventions::Translation;
use crate::edits::{Habit, Mistake};
use crate::judgement::{Judgement, Settings, Submission, Verdict};
use crate::observed::Observed;
use crate::search::{Candidate, Finding};
use crate::symptoms::{self, Symptom};

/// Fewer points than this cannot be told from luck.
const MIN_POINTS: usize = 5;

/// Where the steps ended.
pub struct Outcome {
    pub verdict: Verdict,
    pub finding: Finding,
    pub not_ruled_out: Vec<&'static Mistake>,
}

impl Outcome {
    pub fn new(verdict: Verdict, finding: Finding) -> Self {
        Self { verdict, finding, not_ruled_out: vec![] }
    }
}

/// Adds the symptoms and the words, and withholds a pass that the file has not earned.
pub fn judgement(
    case: &Case,
    outcome: Outcome,
    submission: &Submission,
) -> Result<Judgement, Error> {
    let Outcome { mut verdict, finding, not_ruled_out } = outcome;
    let is_exact = finding.is_exact();
    let file = if verdict == Verdict::Different {
        plainest(case, &finding)
    } else {
        finding.translation.clone()
    };
    let mut symptoms = case.symptoms(&file);
    let is_right =
        matches!(verdict, Verdict::Identical | Verdict::Consistent | Verdict::OtherSettings);
    let mut opening = opening(verdict, &finding, submission.stated.is_some());

    if is_right
        && (symptoms.iter().any(|s| s.is_fatal() || *s == Symptom::TEST_DIFFERS)
            || never_learns(&file, case.search.start))
    {
        (verdict, opening) = (
            Verdict::Different,
            "Right code can give such a curve, but it shows no working model, so it cannot pass."
                .into(),
        );
    } else if let Some(advice) = too_little(&file, is_exact, submission)
        .filter(|_| is_right || verdict == Verdict::Explained && !is_exact)
    {
        (verdict, opening) = (
            Verdict::Inconclusive,
            format!("This file does not show enough to tell right from wrong; {advice}."),
        );
    } else if is_right {
        symptoms.clear();
    } else if verdict == Verdict::Different && symptoms.is_empty() {
        symptoms.extend(symptoms::of_fit(&finding.fit));
    }

    let habits = if verdict == Verdict::Different { vec![] } else { habits(&finding) };
    let mistakes =
        if verdict == Verdict::Explained { finding.candidate.mistakes.clone() } else { vec![] };
    let is_mistaken = !finding.candidate.mistakes.is_empty();
    let recipe =
        if is_mistaken { case.origin_of(&finding.candidate) } else { finding.candidate.recipe };
    let right = if is_mistaken {
        case.search.roughly(&Candidate::right(recipe))?.family
    } else {
        finding.family.clone()
    };

    let mut sentences = vec![opening];
    sentences.extend(habits.iter().map(|habit| habit.explanation.into()));
    sentences.extend(
        symptoms.iter().filter(|_| mistakes.is_empty()).map(|symptom| symptom.explanation.into()),
    );
    let passes = matches!(verdict, Verdict::Identical | Verdict::Consistent)
        || verdict == Verdict::OtherSettings && submission.stated.is_none();
    Ok(Judgement {
        verdict,
        passes,
        mistaken: finding.family.first().filter(|_| !mistakes.is_empty()).cloned(),
        mistakes,
        not_ruled_out,
        habits,
        symptoms,
        message: sentences.join(" "),
        settings: Some(Settings { sgd: recipe.lasting(case.search.epochs).sgd, l2: recipe.l2 }),
        is_fitted: case.recipes.iter().all(|known| known.sgd != recipe.sgd),
        curves: history_of(&file),
        right,
    })
}

/// Whether a file without accuracies has a C that never leaves that of zero weights.
fn never_learns(file: &Translation, start: f64) -> bool {
    file.accuracy().is_none() && file.loss().is_some() && !file.learns(start)
}

/// Where nothing fits, the file is read as it stands, unless the nearest fit shows its habits.
fn plainest(case: &Case, nearest: &Finding) -> Translation {
    if case.shows_habits(nearest) {
        return nearest.translation.clone();
    }
    Translation { curves: case.search.curves.clone(), habits: vec![] }
}

/// What the file lacks, if it shows too little for a verdict.
fn too_little(file: &Translation, is_exact: bool, submission: &Submission) -> Option<String> {
    if let Some(column) = submission.unread.first() {
        Some(format!(
            "the column {column:?} was not understood, so call it A, B or C, or leave it out"
        ))
    } else if file.curves.iter().all(Observed::is_vague) {
        Some("save A, B and C after every epoch, with at least five digits".into())
    } else if !is_exact && file.curves.iter().all(|curve| curve.readings.len() < MIN_POINTS) {
        Some(format!("save at least {MIN_POINTS} epochs, or call np.random.seed as --seed does"))
    } else {
        None
    }
}

fn habits(finding: &Finding) -> Vec<Habit> {
    let readings = finding.translation.loss().map_or(&[][..], |loss| &loss.readings);
    let is_rounded = readings.iter().any(|reading| reading.resolution > 1e-4 * reading.value.abs());
    let seen = [
        (!finding.is_exact() && finding.translation.moves(), Habit::OTHER_GENERATOR),
        (finding.fit.is_smooth && !finding.candidate.recipe.shuffles_once, Habit::ONE_SHUFFLE),
        (is_rounded, Habit::ROUNDED),
    ];
    let seen = seen.into_iter().filter(|seen| seen.0).map(|seen| seen.1);
    finding
        .candidate
        .habits
        .iter()
        .chain(&finding.translation.habits)
        .copied()
        .chain(seen)
        .collect()
}

fn opening(verdict: Verdict, finding: &Finding, is_stated: bool) -> String {
    let (recipe, mistakes) = (finding.candidate.recipe, &finding.candidate.mistakes);
    let absent: Vec<_> = [(Key::A, "A"), (Key::B, "B")]
        .into_iter()
        .filter(|&(key, _)| {
            !finding.family[0].get(key).is_empty()
                && finding.translation.curves.iter().all(|curve| curve.key != key)
        })
        .map(|curve| curve.1)
        .chain(finding.translation.loss().is_none().then_some("C"))
        .collect();
    let unjudged = if absent.is_empty() {
        String::new()
    } else {
        format!(" The file has no curve {}, so that was not judged.", absent.join(" or "))
    };
    match verdict {
        Verdict::Identical => format!("Your curve matches ours point for point.{unjudged}"),
        Verdict::Consistent => format!(
            "Your curve differs from ours no more than one seed does from another.{unjudged}"
        ),
        Verdict::OtherSettings => format!(
            "Right code gives your curve with lr / batch size near {:.1e} and annealing near {:.2}{}.{unjudged}",
            recipe.lr_per_sample(),
            recipe.annealing(),
            if is_stated { ", but not with the settings that were stated" } else { "" }
        ),
        Verdict::Explained => format!(
            "The {} {} {} your curve{}. To mend it, {}.",
            if mistakes.len() == 1 { "mistake" } else { "mistakes" },
            mistakes.iter().map(|mistake| mistake.name).collect::<Vec<_>>().join(" and "),
            if mistakes.len() == 1 { "reproduces" } else { "reproduce" },
            if finding.is_exact() {
                " point for point"
            } else {
                ", as closely as one seed does another"
            },
            mistakes.iter().map(|mistake| mistake.cure).collect::<Vec<_>>().join("; and ")
        ),
        _ => {
            let name = |key: Key| {
                if key == Key::A {
                    "A"
                } else if key == Key::B {
                    "B"
                } else {
                    "C"
                }
            };
            let worst = finding
                .fit
                .curves
                .iter()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map_or("C", |curve| name(curve.0));
            let tried =
                if is_stated { "at the stated settings" } else { "at any settings that we tried" };
            format!(
                "Right code does not give your curve {tried}, and no listed mistake is shown. Curve {worst} is furthest off."
            )
        }
    }
}

fn history_of(file: &Translation) -> History {
    let mut history = History::default();
    for curve in &file.curves {
        curve
            .readings
            .iter()
            .for_each(|reading| history.push(curve.key, reading.epoch, reading.value));
    }
    history
}
