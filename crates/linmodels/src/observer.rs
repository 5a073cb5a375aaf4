//! Watching a descent from the other cores.
//!
//! A small batch cannot be shared between threads. So while one core takes steps, the others
//! measure copies of the weights, and draw the next batches.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use linkernels::{Batch, GROUP};
use rayon::prelude::*;

use crate::curve::{Ceiling, Curve, Point, Quality, Timing, Trained};
use crate::error::{Error, require};
use crate::features::{Features, Parameters};
use crate::problem::Problem;
use crate::samples::Samples;
use crate::scores::Scores;
use crate::settings::{Orders, Schedule, Setup, Sgd};

/// Copies are handed over after an epoch's worth of samples, but at least this many, so that several
/// share a pass over the data; or when there are [`MAX_COPIES`], which bounds their memory.
const MIN_SAMPLES: usize = 60_000;
const MAX_COPIES: usize = 16;
/// With more hand-overs than this waiting, the training thread helps to measure.
const MAX_WAITING: usize = 2;
/// Samples that stay in cache while each model takes its turn, as bytes and as real values.
const CHUNK_OF_BYTES: usize = 512;
const CHUNK_OF_REALS: usize = 128;

/// What the training thread keeps.
pub(crate) struct Observer<'a, 'scope, 'data, X: Features> {
    scope: &'a rayon::Scope<'scope>,
    shared: &'scope Shared<'data, X>,
    step: usize,
    /// The weights that are still to be handed over, and the steps and samples that led to them.
    copies: Vec<(usize, Parameters<X>)>,
    steps: usize,
    samples: usize,
    batch_losses: Vec<f64>,
    timing: Timing,
    resumed: Instant,
}

/// What all threads see.
struct Shared<'a, X> {
    sgd: &'a Sgd,
    problem: &'a Problem<'a>,
    progress: &'a (dyn Fn(usize) + Sync),
    /// The features of each of [`Problem::sets`].
    features: Vec<X>,
    ceiling: Ceiling,
    rescores_model: bool,
    /// The orders that have not been drawn, and those that are drawn and waiting.
    orders: Mutex<Orders<'a>>,
    drawn: Mutex<VecDeque<Vec<u32>>>,
    measured: Mutex<(Vec<Point>, Duration)>,
    waiting: AtomicUsize,
    has_diverged: AtomicBool,
}

impl<X: Features> Observer<'_, '_, '_, X> {
    /// Gives `descend` the training set, the weights, the orders and an observer.
    pub fn watch(
        sgd: &Sgd,
        problem: &Problem,
        setup: Setup,
        descend: impl FnOnce(
            &X,
            &mut Parameters<X>,
            &mut dyn Iterator<Item = Vec<u32>>,
            &mut Observer<X>,
        ) + Send,
    ) -> Result<Trained, Error> {
        let features: Vec<X> =
            problem.sets().map(|(_, set)| X::new(set, &problem.scaling)).collect();
        let mut w = features[0].parameters(&setup.start.weights, &setup.start.bias, problem.bias);
        let starting_loss =
            || assess(&features[0], problem.train, std::slice::from_ref(&w), problem)[0].loss;
        let ceiling = Ceiling::new(starting_loss, setup.divergence);
        let shared = Shared {
            sgd,
            problem,
            progress: setup.progress,
            features,
            ceiling,
            rescores_model: setup.rescores_model,
            orders: Mutex::new(Box::new(setup.orders.take(sgd.schedule.steps()))),
            drawn: Mutex::default(),
            measured: Mutex::default(),
            waiting: 0.into(),
            has_diverged: false.into(),
        };

        let (step, batch_losses, mut timing, model, last) = rayon::scope(|scope| {
            scope.spawn(|_| shared.draw_ahead());
            let mut observer = Observer {
                scope,
                shared: &shared,
                step: 0,
                copies: Vec::new(),
                steps: 0,
                samples: 0,
                batch_losses: Vec::new(),
                timing: Timing::default(),
                resumed: Instant::now(),
            };
            let mut orders = std::iter::from_fn(|| shared.next_order());
            descend(&shared.features[0], &mut w, &mut orders, &mut observer);
            observer.hand_over();
            (shared.progress)(sgd.schedule.steps() - observer.step);

            let model = problem.model(shared.features[0].read(&w));
            let is_complete = observer.step == sgd.schedule.steps();
            let last = (is_complete && shared.rescores_model).then(|| problem.try_measure(&model));
            (observer.step, observer.batch_losses, observer.timing, model, last)
        });

        let mut curve = Curve { batch_losses, ..Curve::default() };
        (curve.points, timing.measuring) = std::mem::take(&mut *lock(&shared.measured));
        curve.points.sort_by_key(|point| point.step);
        curve.points.extend(last.transpose()?.map(|last| Point { step, ..last }));
        curve.end_at_divergence(shared.ceiling);
        let rule = "each epoch needs an order that lists rows of the training set";
        require(step == sgd.schedule.steps() || curve.diverged_at.is_some(), rule)?;
        Ok(Trained { model: curve.diverged_at.is_none().then_some(model), curve, timing })
    }

    /// Takes note of the weights after a walk through `order`, and says whether to go on.
    pub fn see(&mut self, w: &Parameters<X>, order: &[u32]) -> ControlFlow<()> {
        let (shared, paused) = (self.shared, Instant::now());
        self.timing.training += paused - self.resumed;
        self.timing.steps += order.len().div_ceil(shared.sgd.batch_size);
        (self.step, self.steps) = (self.step + 1, self.steps + 1);
        self.samples += order.len();

        let mut is_due = true;
        if let Schedule::Iterations { eval_every, .. } = shared.sgd.schedule {
            is_due = self.step.is_multiple_of(eval_every);
            self.batch_losses.push(shared.batch_loss(w, Batch::new(order)));
            lock(&shared.measured).1 += paused.elapsed();
        }
        if self.step == shared.sgd.schedule.steps() {
            is_due = !shared.rescores_model;
        }
        if is_due {
            self.copies.push((self.step, w.clone()));
        }
        if self.samples >= shared.samples_per_hand_over() || self.copies.len() == MAX_COPIES {
            self.hand_over();
        }
        self.resumed = Instant::now();
        if shared.has_diverged.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn hand_over(&mut self) {
        let (shared, copies) = (self.shared, std::mem::take(&mut self.copies));
        (shared.progress)(self.steps);
        (self.steps, self.samples) = (0, 0);
        let waiting = shared.waiting.fetch_add(1, Relaxed);
        self.scope.spawn(move |_| {
            shared.draw_ahead();
            shared.measure(&copies);
            shared.waiting.fetch_sub(1, Relaxed);
        });
        if waiting >= MAX_WAITING {
            rayon::yield_local();
        }
    }
}

impl<X: Features> Shared<'_, X> {
    fn samples_per_hand_over(&self) -> usize {
        MIN_SAMPLES.max(self.problem.train.len())
    }

    fn next_order(&self) -> Option<Vec<u32>> {
        if lock(&self.drawn).is_empty() {
            self.draw();
        }
        lock(&self.drawn).pop_front()
    }

    fn draw_ahead(&self) {
        let mut samples: usize = lock(&self.drawn).iter().map(Vec::len).sum();
        while samples < 2 * self.samples_per_hand_over()
            && let Some(more) = self.draw()
        {
            samples += more;
        }
    }

    /// Draws one more order, and returns its length. An order that makes no sense ends them all.
    fn draw(&self) -> Option<usize> {
        let mut orders = lock(&self.orders);
        let order = orders.next()?;
        if order.iter().copied().max().is_none_or(|row| row as usize >= self.problem.train.len()) {
            *orders = Box::new(std::iter::empty());
            return None;
        }
        let len = order.len();
        lock(&self.drawn).push_back(order);
        Some(len)
    }

    fn batch_loss(&self, w: &Parameters<X>, batch: Batch) -> f64 {
        let (mut z, loss) = (Scores::default(), self.problem.loss);
        self.features[0].scores(batch, w, &mut z);
        let total = z.set_targets(self.problem.train.targets(), batch).total_loss(loss);
        let mean = loss.reported_scale() * total / batch.rows().len() as f64;
        self.has_diverged.fetch_or(self.ceiling.is_passed_by(mean), Relaxed);
        mean
    }

    fn measure(&self, copies: &[(usize, Parameters<X>)]) {
        let (problem, start) = (self.problem, Instant::now());
        let models: Vec<_> = copies.iter().map(|(_, w)| w).collect();
        let groups = models.chunks((GROUP / problem.outputs()).max(1));
        let stacks: Vec<_> = groups.map(|group| self.features[0].stack(group)).collect();
        let mut sets = vec![Vec::new(); copies.len()];
        for ((set, samples), x) in problem.sets().zip(&self.features) {
            for (sets, quality) in sets.iter_mut().zip(assess(x, samples, &stacks, problem)) {
                sets.push((set, quality));
            }
        }
        for ((step, w), sets) in copies.iter().zip(sets) {
            let is_penalised = problem.penalty.l2 > 0.0;
            let penalty = if is_penalised {
                problem.reported_penalty(&self.features[0].read(w).0)
            } else {
                0.0
            };
            let point = Point::new(*step, sets, penalty);
            self.has_diverged.fetch_or(self.ceiling.is_passed_by(point.figures.objective), Relaxed);
            lock(&self.measured).0.push(point);
        }
        lock(&self.measured).1 += start.elapsed();
    }
}

/// How good each model in `stacks` is on `samples`, whose features are `x`. They share one pass over them.
fn assess<X: Features>(
    x: &X,
    samples: &Samples,
    stacks: &[Parameters<X>],
    problem: &Problem,
) -> Vec<Quality> {
    let outputs = problem.outputs();
    let models = stacks.iter().map(|stack| stack.bias.len() / outputs).sum();
    let totals_of = |(stacked, z): &mut (Scores, Scores), chunk: Batch| {
        let mut totals = Vec::with_capacity(models);
        z.resize(chunk, outputs);
        z.set_targets(samples.targets(), chunk);
        for stack in stacks {
            x.scores(chunk, stack, stacked);
            for first in (0..stacked.outputs()).step_by(outputs) {
                z.copy_outputs(stacked, first);
                totals.push((z.correct(), z.total_loss(problem.loss)));
            }
        }
        totals
    };
    let size = if samples.is_packed() { CHUNK_OF_BYTES } else { CHUNK_OF_REALS };
    let chunks: Vec<_> = samples.all().split(size).collect();
    let parts: Vec<_> = chunks
        .into_par_iter()
        .with_min_len(2048 / size)
        .map_init(Default::default, totals_of)
        .collect();

    // Added in order, so that the number of threads changes no digit.
    let quality = |model: usize| {
        let correct = parts.iter().map(|part| part[model].0).sum();
        problem.quality(samples, correct, parts.iter().map(|part| part[model].1).sum())
    };
    (0..models).map(quality).collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
