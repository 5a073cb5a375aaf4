//! Keeping the other cores busy while one descends.
//!
//! A small batch cannot be shared between threads. So the work goes in rounds: while one core trains
//! on this round's legs, the others draw the next round's and measure snapshots from the last.

use std::time::Instant;

use linkernels::{Batch, Real};
use rayon::prelude::*;

use super::batches::{Leg, legs};
use super::descent::Descent;
use super::{Precision, Schedule, Sgd, Timing, Trained};
use crate::curve::{Curve, Point, is_wild};
use crate::parameters::Parameters;
use crate::problem::Problem;

/// A run has diverged at this many times the loss of its starting weights.
const DIVERGENCE: f64 = 1e6;
/// A round ends at this many samples, which outweigh handing work between threads,
const ROUND_SAMPLES: usize = 10_000;
/// or at this many legs, which bounds the memory of its snapshots.
const ROUND_LEGS: usize = 16;

pub(super) fn train(sgd: &Sgd, problem: &Problem, progress: &(dyn Fn(usize) + Sync)) -> Trained {
    // Inside the pool, a round need not wake and wait for it.
    rayon::scope(|_| match sgd.precision {
        Precision::Single => run::<f32>(sgd, problem, progress),
        Precision::Double => run::<f64>(sgd, problem, progress),
    })
}

/// What a round of training leaves to be measured.
struct Round<T> {
    snapshots: Vec<(usize, Parameters<T>)>,
    batch_losses: Vec<f64>,
    end: usize,
}

fn run<T: Real>(sgd: &Sgd, problem: &Problem, progress: &(dyn Fn(usize) + Sync)) -> Trained {
    let mut descent = Descent::<T>::new(sgd, problem);
    let mut legs = legs(*sgd, problem.train.len() as u32);
    let starting_loss = || descent.parameters().assess(problem.train, problem.loss).1;
    let (starting_loss, mut next) = rayon::join(starting_loss, || draw_round(&mut legs));
    let ceiling = DIVERGENCE * problem.loss.reported_scale() * starting_loss.abs();

    let (mut curve, mut timing) = (Curve::default(), Timing::default());
    let mut last = Round { snapshots: Vec::new(), batch_losses: Vec::new(), end: 0 };
    let mut checked = 0;
    while checked < sgd.schedule.steps() {
        let measure = || {
            let start = Instant::now();
            let points = last.snapshots.par_iter().map(|(step, at)| point(sgd, problem, *step, at));
            (points.collect::<Vec<_>>(), start.elapsed())
        };
        let (trained, (drawn, (points, measuring))) = rayon::join(
            || train_round(&mut descent, sgd, &next, ceiling, &mut timing),
            || rayon::join(|| draw_round(&mut legs), measure),
        );
        timing.measuring += measuring;
        if curve.extend(points, last.batch_losses, ceiling) {
            progress(sgd.schedule.steps() - checked);
            return Trained { model: None, curve, timing };
        }
        progress(last.end - checked);
        (checked, last, next) = (last.end, trained, drawn);
    }
    Trained { model: Some(descent.parameters().to_model(problem)), curve, timing }
}

fn draw_round(legs: &mut impl Iterator<Item = Leg>) -> Vec<Leg> {
    let (mut round, mut samples) = (Vec::new(), 0);
    while samples < ROUND_SAMPLES
        && round.len() < ROUND_LEGS
        && let Some(leg) = legs.next()
    {
        samples += leg.order.len();
        round.push(leg);
    }
    round
}

fn train_round<T: Real>(
    descent: &mut Descent<T>,
    sgd: &Sgd,
    legs: &[Leg],
    ceiling: f64,
    timing: &mut Timing,
) -> Round<T> {
    let end = legs.last().map_or(sgd.schedule.steps(), |leg| leg.end);
    let mut round = Round { snapshots: Vec::new(), batch_losses: Vec::new(), end };
    for leg in legs {
        let pauses = matches!(sgd.schedule, Schedule::Iterations { .. });
        let stretch = if pauses { sgd.batch_size } else { leg.order.len() };
        for stretch in Batch::new(&leg.order).split(stretch) {
            let start = Instant::now();
            descent.descend(stretch);
            let stepped = Instant::now();
            timing.training += stepped - start;
            timing.steps += stretch.rows().len().div_ceil(sgd.batch_size);
            if pauses {
                let loss = descent.loss_on(stretch);
                round.batch_losses.push(loss);
                timing.measuring += stepped.elapsed();
                if is_wild(loss, ceiling) {
                    return round;
                }
            }
        }
        if leg.measured {
            round.snapshots.push((leg.end, descent.parameters().clone()));
        }
    }
    round
}

fn point<T: Real>(sgd: &Sgd, problem: &Problem, step: usize, parameters: &Parameters<T>) -> Point {
    let figures = if step == sgd.schedule.steps() {
        // Measured as the model that is returned, so that it will score exactly the same again.
        problem.measure(&parameters.to_model(problem))
    } else if problem.penalty.l2 > 0.0 {
        problem.figures(parameters, problem.penalty.of(&parameters.to_model(problem).weights))
    } else {
        problem.figures(parameters, 0.0)
    };
    Point { step, figures }
}
