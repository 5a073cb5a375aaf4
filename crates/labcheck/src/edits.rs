//! The habits and the mistakes: each a name, an explanation, and a small edit to a recipe.

use linmodels::{Derivative, Exact, Link, Reduction, Scaling, Sgd, Task};

use crate::exercise::Exercise;
use crate::formula::{Formula, Mixup};
use crate::recipe::{Labels, Pixels, Recipe};

/// A harmless way in which right code differs from ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Habit {
    /// Its name in `verdicts.csv`.
    pub name: &'static str,
    /// A line of explanation.
    pub explanation: &'static str,
}

macro_rules! habits {
    ($($constant:ident $name:literal $explanation:literal)*) => {
        impl Habit {
            $(pub(crate) const $constant: Self = Self { name: $name, explanation: $explanation };)*
        }
    };
}
habits! {
    OTHER_GENERATOR "other-generator" "Your batches come from another seed or random generator."
    ONE_SHUFFLE "one-shuffle" "You seem to keep one order of the samples for all epochs."
    DROPPED_LAST_BATCH "dropped-last-batch" "You seem to leave out the last, short batch."
    SMALL_INIT "small-init" "You seem to start from small random weights."
    ROUNDED "rounded" "Your values are rounded."
    ERROR_RATES "error-rates" "Your A and B are error rates."
    RUNNING_LOSS "running-loss" "Your C is the mean of the epoch's batch losses."
    NO_PENALTY "loss-without-penalty" "Your C leaves out the penalty."
    SUMMED "summed-loss" "Your C is a sum, and ours a mean."
    HALVED "halved-loss" "Your C is half of ours."
    DOUBLED "doubled-loss" "Your C is twice ours."
    NEGATED "negated-loss" "Your C is minus ours."
    IN_BITS "loss-in-bits" "Your C uses logarithms to base 2."
    PER_CLASS "loss-per-class" "Your C is averaged over the classes too."
}

/// The habits that change training, and the recipes that they lead to.
pub(crate) fn with_habits(right: Recipe) -> [(Recipe, Habit); 4] {
    [
        (Recipe { drops_last_batch: true, ..right }, Habit::DROPPED_LAST_BATCH),
        (Recipe { shuffles_once: true, ..right }, Habit::ONE_SHUFFLE),
        // The usual 0.01 · randn, and about 1 / √784, which frameworks use.
        (Recipe { start_deviation: 0.01, ..right }, Habit::SMALL_INIT),
        (Recipe { start_deviation: 0.03, ..right }, Habit::SMALL_INIT),
    ]
}

/// A common mistake.
#[derive(Debug)]
pub struct Mistake {
    /// Its name in `verdicts.csv`.
    pub name: &'static str,
    /// How to mend it.
    pub cure: &'static str,
    /// Whether it can hide among right runs with other seeds.
    pub(crate) is_subtle: bool,
    /// Whether it is, or nearly is, just other settings.
    pub(crate) is_like_settings: bool,
    /// Whether it drives probabilities to 0 and 1, where a guard in the logarithm changes C.
    saturates: bool,
    /// The recipes of the ways in which it is made.
    edit: fn(Recipe, &Exercise) -> Vec<Recipe>,
}

impl PartialEq for Mistake {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const GROSS: Mistake = Mistake {
    name: "",
    cure: "",
    is_subtle: false,
    is_like_settings: false,
    saturates: false,
    edit: |_, _| vec![],
};

/// The graver ones come first.
pub(crate) static MISTAKES: [Mistake; 12] = [
    Mistake {
        name: "flipped-sign",
        cure: "subtract the gradient from the weights, and check the gradient's own sign",
        saturates: true,
        edit: |r, _| vec![Recipe { sgd: Sgd { lr: -r.sgd.lr, ..r.sgd }, ..r }],
        ..GROSS
    },
    Mistake {
        name: "labels-shuffled-apart",
        cure: "index the samples and their labels with one and the same permutation. If you do, \
            check that the scores and the labels have the same shape, because broadcasting mixes them up too",
        edit: |r, _| {
            vec![
                Recipe { labels: Labels::InAnotherOrder, ..r },
                Recipe { labels: Labels::Shuffled, ..r },
            ]
        },
        ..GROSS
    },
    Mistake {
        name: "wrong-targets",
        cure: "give the two classes the targets that your formula expects, −1 and +1 or 0 and 1",
        saturates: true,
        edit: wrong_targets,
        ..GROSS
    },
    Mistake {
        name: "softmax-twice",
        cure: "give the loss the scores themselves, not probabilities",
        edit: softmax_twice,
        ..GROSS
    },
    Mistake {
        name: "unscaled-pixels",
        cure: "scale the features as the lab does; pixels are divided by 255",
        saturates: true,
        edit: |r, exercise| {
            let is_scaled = exercise.problem.scaling != Scaling::Divide(1.0);
            Vec::from_iter(is_scaled.then_some(Recipe { pixels: Pixels::Unscaled, ..r }))
        },
        ..GROSS
    },
    Mistake {
        name: "scaled-twice",
        cure: "divide the pixels by 255 only once",
        is_like_settings: true,
        edit: |r, exercise| {
            let is_divided = matches!(exercise.problem.scaling, Scaling::Divide(by) if by != 1.0);
            Vec::from_iter(is_divided.then_some(Recipe { pixels: Pixels::ScaledTwice, ..r }))
        },
        ..GROSS
    },
    Mistake {
        name: "summed-gradient",
        cure: "divide the gradient by the number of samples in the batch",
        saturates: true,
        is_like_settings: true,
        edit: |r, _| {
            let summed = Recipe { sgd: Sgd { reduction: Reduction::Sum, ..r.sgd }, ..r };
            Vec::from_iter((r.sgd.batch_size > 1).then_some(summed))
        },
        ..GROSS
    },
    Mistake {
        name: "ones-init",
        cure: "start the weights and the bias at zero",
        saturates: true,
        edit: |r, exercise| {
            // In softmax, what all classes share cancels.
            let matters = exercise.loss.link() != Link::Softmax || r.l2 > 0.0;
            let ones = Recipe { sgd: Sgd { initial_weight: 1.0, ..r.sgd }, ..r };
            if matters { vec![ones, Recipe { zeroes_bias: true, ..ones }] } else { vec![] }
        },
        ..GROSS
    },
    Mistake {
        name: "large-init",
        cure: "start the weights at zero, or multiply your random ones by 0.01",
        saturates: true,
        edit: |r, _| vec![Recipe { start_deviation: 1.0, ..r }],
        ..GROSS
    },
    Mistake {
        name: "no-bias",
        cure: "add a bias to the score, or a column of ones to the features",
        is_subtle: true,
        edit: |r, _| vec![Recipe { bias: false, ..r }],
        ..GROSS
    },
    Mistake {
        name: "no-annealing",
        cure: "multiply the learning rate by the annealing rate after each epoch",
        is_subtle: true,
        is_like_settings: true,
        saturates: false,
        edit: |r, _| vec![r.scheduled(r.sgd.schedule.steps(), 1.0, r.shuffles())],
    },
    Mistake {
        name: "no-shuffle",
        cure: "draw a new permutation of the training set in each epoch",
        is_subtle: true,
        edit: |r, _| vec![r.scheduled(r.sgd.schedule.steps(), r.annealing(), false)],
        ..GROSS
    },
];

impl Mistake {
    /// The recipes with this mistake. There are none where it would change nothing.
    pub(crate) fn made_in(&self, recipe: Recipe, exercise: &Exercise) -> Vec<Recipe> {
        let mut recipes = (self.edit)(recipe, exercise);
        recipes.retain(|edited| *edited != recipe);
        if self.saturates && exercise.loss.exact() == Some(Exact::CrossEntropy) {
            let has_guard = |edited: &&Recipe| {
                !edited.measures_formula
                    || matches!(edited.formula, Formula::Targets(Mixup::Shares(..)))
            };
            let guarded: Vec<_> = recipes
                .iter()
                .filter(has_guard)
                .map(|&edited| Recipe { guards_logarithm: true, ..edited })
                .collect();
            recipes.extend(guarded);
        }
        recipes
    }
}

fn wrong_targets(recipe: Recipe, exercise: &Exercise) -> Vec<Recipe> {
    if exercise.loss.task() != Task::TwoClasses {
        return Vec::new();
    }
    let (first, second) = exercise.labels;
    let (mut mixed_up, mut labels) =
        (vec![Mixup::Signs(0.0, 1.0)], vec![Mixup::Signs(first, second)]);
    if exercise.loss.exact() != Some(Exact::LeastSquares) {
        mixed_up.push(Mixup::Shares(-1.0, 1.0));
        labels.push(Mixup::Shares(first, second));
    }
    labels.retain(|mixup| {
        !mixed_up.contains(mixup)
            && ![Mixup::Signs(-1.0, 1.0), Mixup::Shares(0.0, 1.0)].contains(mixup)
    });
    let mut recipes = measured_both_ways(recipe, mixed_up.into_iter().map(Formula::Targets));
    // Code that never turns the labels into targets has nothing else to measure C with.
    for formula in labels.into_iter().map(Formula::Targets) {
        recipes.push(Recipe { formula, measures_formula: true, ..recipe });
    }
    recipes
}

fn softmax_twice(recipe: Recipe, exercise: &Exercise) -> Vec<Recipe> {
    if exercise.loss.link() != Link::Softmax {
        return Vec::new();
    }
    measured_both_ways(
        recipe,
        [Derivative::Chained, Derivative::Unchained].map(Formula::SoftmaxTwice),
    )
}

/// A student may measure C by the wrong formula, or by the right one.
fn measured_both_ways(recipe: Recipe, formulas: impl IntoIterator<Item = Formula>) -> Vec<Recipe> {
    let both = |formula| {
        [true, false].map(|measures_formula| Recipe { formula, measures_formula, ..recipe })
    };
    formulas.into_iter().flat_map(both).collect()
}
