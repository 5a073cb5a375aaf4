//! LASSO: minimise ½ wᵀAw − wᵀb + c + l1‖w‖₁, for each output.
//!
//! Coordinate descent (Friedman, Hastie and Tibshirani, 2010) finds which weights are non-zero, and
//! their signs. Given those, the optimum solves a linear system. The duality gap says when to stop.

use linkernels::{axpy, vectorized};
use nalgebra::{DMatrix, DVector};

use super::cholesky::{DEPENDENT, Factor, shortening};
use super::design::{Design, NormalEquations};
use super::progress::Progress;
use crate::error::Error;
use crate::problem::Penalty;

/// The share of the objective that may be left to gain.
const TOLERANCE: f64 = 1e-7;
const MAX_ROUNDS: usize = 1000;
const SWEEPS_PER_ROUND: usize = 20;
const ROUNDS_PER_JUMP: usize = 4;
const SMALLEST_SHARE: f64 = 1e-12;

pub(super) fn solve(
    design: &Design,
    NormalEquations { a: gram, b, c, origin }: &NormalEquations,
    Penalty { l2, l1 }: Penalty,
    start: &DMatrix<f64>,
    progress: &mut Progress,
) -> Result<DMatrix<f64>, Error> {
    let (features, bias, c) = (design.features.len(), design.problem.bias, *c);
    // The best bias is mean(y) − w·mean(x). Putting that in leaves only the weights to find.
    let mean_x = DVector::from_fn(features, |j, _| if bias { gram[(j, features)] } else { 0.0 });
    let mut a = design.with_ridge(gram.clone().resize(features, features, 0.0), l2);
    for j in 0..features {
        axpy(a.column_mut(j).as_mut_slice(), -mean_x[j], mean_x.as_slice());
        if a[(j, j)] <= DEPENDENT * gram[(j, j)] {
            a[(j, j)] = 0.0;
        }
    }

    let (b, mut w) = (b.rows(0, features).into_owned(), start.rows(0, features).into_owned());
    for round in 1..=MAX_ROUNDS {
        let residual = &b - &a * &w;
        let (gap, objective) = duality_gap(&w, &b, &residual, c, l1);
        progress.narrow(gap / objective, TOLERANCE);
        if gap <= TOLERANCE * objective + 1e-15 * c {
            let mut theta = origin.clone();
            theta.rows_mut(0, features).copy_from(&w);
            if bias {
                theta.set_row(features, &(origin.row(features) - mean_x.transpose() * w));
            }
            return Ok(theta);
        }
        for (mut column, residual) in w.column_iter_mut().zip(residual.column_iter()) {
            let (mut w, mut residual) = (column.clone_owned(), residual.clone_owned());
            vectorized(
                #[inline(always)]
                || {
                    for _ in 0..SWEEPS_PER_ROUND {
                        sweep(&a, w.as_mut_slice(), residual.as_mut_slice(), l1)
                    }
                },
            );
            if round % ROUNDS_PER_JUMP == 0 {
                // A jump that is cut short drops some weights. The longer it takes, the more are tried.
                for _ in 0..round / ROUNDS_PER_JUMP {
                    if jump(&a, &mut w, &mut residual, l1) {
                        break;
                    }
                }
            }
            column.copy_from(&w);
        }
    }
    Err(Error::NotConverged { steps: MAX_ROUNDS * SWEEPS_PER_ROUND })
}

/// Moves each weight in turn to its best value, keeping `residual` equal to b − A w.
#[inline(always)]
fn sweep(a: &DMatrix<f64>, w: &mut [f64], residual: &mut [f64], l1: f64) {
    for (j, column) in a.as_slice().chunks_exact(w.len().max(1)).enumerate() {
        let pull = residual[j] + column[j] * w[j];
        // A constant feature has no variance, and keeps the weight 0.
        let best = if column[j] > 0.0 { (pull - pull.clamp(-l1, l1)) / column[j] } else { 0.0 };
        let change = best - std::mem::replace(&mut w[j], best);
        if change != 0.0 {
            axpy(residual, -change, column);
        }
    }
}

/// Moves towards the optimum for the present signs, and says whether it arrived: it stops short if a
/// sign would change.
fn jump(a: &DMatrix<f64>, w: &mut DVector<f64>, residual: &mut DVector<f64>, l1: f64) -> bool {
    let used: Vec<usize> = (0..w.len()).filter(|&j| w[j] != 0.0).collect();
    let downhill =
        DMatrix::from_fn(used.len(), 1, |i, _| residual[used[i]] - l1 * w[used[i]].signum());
    let mut system = DMatrix::from_fn(used.len(), used.len(), |i, j| a[(used[i], used[j])]);
    // Where the system is singular, this makes the step run along its flat directions to a zero.
    system.set_diagonal(&(system.diagonal() * (1.0 + 1e-9)));
    let mut step = DVector::zeros(w.len());
    let factor = Factor::new(system);
    let basic = factor.solve(&downhill);
    let solution = factor.combine(&basic, &shortening(&factor.m, &basic));
    used.iter().zip(&solution).for_each(|(&j, &change)| step[j] = change);
    let to_zero = used.iter().map(|&j| (j, -w[j] / step[j]));
    let first_zero =
        to_zero.filter(|&(_, share)| share > 0.0 && share < 1.0).min_by(|a, b| a.1.total_cmp(&b.1));
    if let Some((j, share)) = first_zero {
        step = best_cut(a, w, residual, l1, &step, (j, share));
    }
    *w += &step;
    *residual -= a * step;
    first_zero.is_none()
}

/// The best of some parts of a step that changes signs, with each such weight stopped at 0. The
/// shortest part ends where weight `first` reaches 0; a longer one drops many weights at once.
fn best_cut(
    a: &DMatrix<f64>,
    w: &DVector<f64>,
    residual: &DVector<f64>,
    l1: f64,
    step: &DVector<f64>,
    (first, least): (usize, f64),
) -> DVector<f64> {
    let rise = |cut: &DVector<f64>| {
        cut.dot(&(0.5 * (a * cut) - residual)) + l1 * ((w + cut).abs().sum() - w.abs().sum())
    };
    let mut best = step * least;
    best[first] = -w[first];
    let (mut lowest, mut share) = (rise(&best), 1.0);
    while share > least.max(SMALLEST_SHARE) {
        let cut =
            w.zip_map(step, |w, step| if (w + share * step) * w > 0.0 { share * step } else { -w });
        let found = rise(&cut);
        if found < lowest {
            (best, lowest) = (cut, found);
        }
        share /= 2.0;
    }
    best
}

/// How far the objective is above a lower bound, the dual at the scaled residual; and the objective.
fn duality_gap(
    w: &DMatrix<f64>,
    b: &DMatrix<f64>,
    residual: &DMatrix<f64>,
    c: f64,
    l1: f64,
) -> (f64, f64) {
    let loss = c - 0.5 * (w.dot(b) + w.dot(residual));
    let objective = loss + l1 * w.abs().sum();
    let scale = l1 / residual.iter().fold(l1, |largest, entry| entry.abs().max(largest));
    let dual = scale * (2.0 * c - w.dot(b)) - scale * scale * loss;
    (objective - dual, objective)
}
