//! What the students were asked to train, and how one recipe is run on it.

use std::sync::{Arc, Mutex};

use linmodels::{
    AfterSoftmax, Curve, Error, Guarded, History, Key, Logged, Loss, Measure, Model, Orders,
    Penalty, Precision, Problem, RandomState, Reduction, Samples, Scaling, Set, Setup, Targets,
};

use crate::averages::mean;
use crate::formula::{Formula, Mistaken};
use crate::recipe::{Labels, Pixels, Recipe};

/// C as the mean of an epoch's batch losses, each taken just before its step.
pub const RUNNING_MEAN: Key = Key(Set::Batch, Measure::Objective);

/// The guards that students put in a logarithm, and the precisions that they work in. The seeds of a
/// family take turns with them.
const EPSILONS: [f64; 6] = [1e-12, 1e-9, 1e-15, 1e-10, 1e-7, 1e-8];
const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];

/// What the students were asked to train.
pub struct Exercise<'a> {
    /// The data, its scaling and whether there is a bias. Its loss and penalty are not used.
    pub problem: Problem<'a>,
    /// The loss.
    pub loss: &'static dyn Loss,
    /// What the data calls its first two classes, which students may take for targets.
    pub labels: (f64, f64),
}

/// The first epochs of a recipe.
#[derive(Default)]
pub struct Replay {
    pub history: Arc<History>,
    /// The model after them, unless there were none or the run overflowed.
    model: Option<Model>,
}

impl Exercise<'_> {
    pub(crate) fn samples(&self) -> usize {
        self.problem.train.targets().len()
    }

    /// The samples on which a curve is measured.
    pub(crate) fn set_of(&self, key: Key) -> &Samples {
        let held_out = self.problem.held_out.iter().find(|(set, _)| *set == key.0);
        held_out.map_or(self.problem.train, |(_, samples)| samples)
    }

    /// The lr / batch size at which right code takes the steps that this recipe takes.
    pub(crate) fn effective_rate(&self, recipe: Recipe) -> f64 {
        let gain = self.problem.scaling.of(0).1 / self.scaling(recipe.pixels).of(0).1;
        let count = if recipe.sgd.reduction == Reduction::Sum { 1 } else { recipe.sgd.batch_size };
        recipe.sgd.lr / count as f64 * gain * gain
    }

    /// The loss after `done` epochs. The right one stays wherever it can, because it is the fastest.
    fn loss_of(&self, recipe: Recipe, done: usize) -> Logged {
        let mut loss = Logged::new(self.loss);
        loss.gradients_from = self.mistaken(recipe);
        loss.values_from = match self.guarded(recipe) {
            _ if recipe.measures_formula => self.mistaken(recipe),
            Some(guarded) => Some(Box::new(guarded)),
            None => None,
        };
        if recipe.labels == Labels::InAnotherOrder {
            let all = self.problem.train.targets().to_vec();
            let rows = self.orders(recipe, RandomState::new(!recipe.sgd.seed)).skip(done).flatten();
            loss.targets_from = Some(Mutex::new(Box::new(rows.map(move |row| all[row as usize]))));
        }
        loss
    }

    fn guarded(&self, recipe: Recipe) -> Option<Guarded> {
        let epsilon = EPSILONS[recipe.sgd.seed as usize % EPSILONS.len()];
        let precision = PRECISIONS[recipe.sgd.seed as usize % PRECISIONS.len()];
        recipe.guards_logarithm.then_some(Guarded { loss: self.loss, epsilon, precision })
    }

    /// The loss that the recipe has in place of the right one.
    fn mistaken(&self, recipe: Recipe) -> Option<Box<dyn Loss>> {
        match recipe.formula {
            Formula::Right => None,
            Formula::SoftmaxTwice(derivative) => {
                Some(Box::new(AfterSoftmax { loss: self.loss, derivative }))
            }
            Formula::Targets(mixup) => {
                Some(Box::new(Mistaken { right: self.loss, mixup, guard: self.guarded(recipe) }))
            }
        }
    }

    /// Runs the epochs of the recipe that come after those of `earlier`.
    pub(crate) fn run(&self, recipe: Recipe, earlier: &Replay) -> Result<Replay, Error> {
        let done = earlier.history.steps();
        let (loss, mut random) = (self.loss_of(recipe, done), RandomState::new(recipe.sgd.seed));
        let shuffled = (recipe.labels == Labels::Shuffled)
            .then(|| self.with_shuffled_labels(&mut random))
            .transpose()?;
        let problem = Problem {
            train: shuffled.as_ref().unwrap_or(self.problem.train),
            loss: &loss,
            penalty: Penalty::l2(recipe.l2),
            bias: recipe.bias,
            scaling: self.scaling(recipe.pixels),
            held_out: self.problem.held_out.clone(),
        };

        // The start is drawn even if it is not used, because the orders come after it.
        let start = starting_model(recipe, &problem, &mut random);
        let setup = Setup {
            start: earlier.model.clone().unwrap_or(start),
            orders: Box::new(self.orders(recipe, random).skip(done)),
            divergence: f64::INFINITY,
            rescores_model: false,
            progress: &|_| {},
        };
        let trained = recipe.after(done).sgd.train_from(&problem, setup)?;

        let batches = self.walked(recipe).div_ceil(recipe.sgd.batch_size);
        let later = with_running_mean(&trained.curve, &loss.into_log(), batches);
        Ok(Replay { history: joined(&earlier.history, &later).into(), model: trained.model })
    }

    /// How many samples an epoch walks through.
    fn walked(&self, recipe: Recipe) -> usize {
        let (samples, size) = (self.samples(), recipe.sgd.batch_size);
        if recipe.drops_last_batch && size <= samples { samples / size * size } else { samples }
    }

    fn orders(&self, recipe: Recipe, mut random: RandomState) -> Orders<'static> {
        let (samples, walked) = (self.samples() as u32, self.walked(recipe));
        let mut draw = move || {
            let mut order = if recipe.shuffles() {
                random.permutation(samples)
            } else {
                (0..samples).collect()
            };
            order.truncate(walked);
            order
        };
        if recipe.shuffles_once {
            Box::new(std::iter::repeat(draw()))
        } else {
            Box::new(std::iter::repeat_with(draw))
        }
    }

    fn scaling(&self, pixels: Pixels) -> Scaling {
        match (pixels, &self.problem.scaling) {
            (Pixels::Unscaled, _) => Scaling::Divide(1.0),
            (Pixels::ScaledTwice, Scaling::Divide(divisor)) => Scaling::Divide(divisor * divisor),
            (_, scaling) => scaling.clone(),
        }
    }

    fn with_shuffled_labels(&self, random: &mut RandomState) -> Result<Samples, Error> {
        let (train, order) = (self.problem.train, random.permutation(self.samples() as u32));
        let targets = order.into_iter().map(|row| train.targets()[row as usize]);
        train.with_targets(match train.class_count() {
            Some(count) => Targets::Classes(targets.map(|y| y.class() as u8).collect(), count),
            None => Targets::Values(targets.map(|y| y.value()).collect()),
        })
    }
}

fn starting_model(recipe: Recipe, problem: &Problem, random: &mut RandomState) -> Model {
    let mut model = problem.uniform_model(recipe.sgd.initial_weight);
    if recipe.starts_at_random() {
        let draws = random.standard_normal(model.weights.len());
        model
            .weights
            .iter_mut()
            .zip(draws)
            .for_each(|(w, draw)| *w = recipe.start_deviation * draw);
    }
    if recipe.zeroes_bias {
        model.bias.fill(0.0);
    }
    model
}

/// The curves, and C as the mean of each epoch's entries in the `log` of batch losses.
fn with_running_mean(curve: &Curve, log: &[f64], batches: usize) -> History {
    let mut history = curve.history();
    for (point, losses) in curve.points.iter().zip(log.chunks(batches)) {
        let penalty = point.figures.objective - point.figures.train_loss;
        history.push(RUNNING_MEAN, point.step, mean(losses.iter().copied()) + penalty);
    }
    history
}

/// One history and then another, which counts its epochs from 1 again.
fn joined(earlier: &History, later: &History) -> History {
    let (mut whole, done) = (earlier.clone(), earlier.steps());
    whole.diverged_at = later.diverged_at.map(|epoch| done + epoch);
    for (&key, points) in &later.series {
        points.iter().for_each(|&(epoch, value)| whole.push(key, done + epoch, value));
    }
    whole
}
