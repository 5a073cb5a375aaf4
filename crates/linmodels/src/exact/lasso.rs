//! LASSO: minimise ½ wᵀAw − wᵀb + c + l1‖w‖₁, for each output.
//!
//! Coordinate descent (Friedman, Hastie and Tibshirani, 2010) finds which weights are non-zero, and
//! their signs. Given those, the optimum solves a linear system. The duality gap says when to stop.

use nalgebra::{DMatrix, DVector};

use super::design::Design;
use super::least_squares::shortest_solution;
use crate::error::Error;

const MAX_SWEEPS: usize = 20_000;
const SWEEPS_PER_JUMP: usize = 100;

pub(super) fn solve(design: &Design) -> Result<DMatrix<f64>, Error> {
    let (full_a, full_b, mut c) = design.normal_equations();
    let (features, l1) = (design.pixels.len(), design.problem.penalty.l1);
    let (mut a, mut b) = (
        full_a.resize(features + 1, features + 1, 0.0),
        full_b.resize_vertically(features + 1, 0.0),
    );
    // The best bias is mean(y) − w·mean(x). Putting that in centres the data.
    let (mean_x, mean_y) =
        (a.view_range(..features, features).into_owned(), b.row(features).into_owned());
    a = a.resize(features, features, 0.0) - &mean_x * mean_x.transpose();
    b = b.resize_vertically(features, 0.0) - &mean_x * &mean_y;
    c -= 0.5 * mean_y.norm_squared();

    let mut w = DMatrix::zeros(features, b.ncols());
    for sweep in 1..=MAX_SWEEPS {
        let mut residual = &b - &a * &w;
        if is_optimal(&w, &b, &residual, c, l1) {
            let mut theta = design.zeros();
            theta.rows_mut(0, features).copy_from(&w);
            if design.problem.bias {
                theta.set_row(features, &(mean_y - mean_x.transpose() * w));
            }
            return Ok(theta);
        }
        for (mut w, mut residual) in w.column_iter_mut().zip(residual.column_iter_mut()) {
            // A constant pixel has no variance, and keeps the weight 0.
            for j in (0..features).filter(|&j| a[(j, j)] > 1e-14) {
                let pull = residual[j] + a[(j, j)] * w[j];
                let best = (pull - pull.clamp(-l1, l1)) / a[(j, j)];
                if best != w[j] {
                    residual.axpy(w[j] - best, &a.column(j), 1.0);
                    w[j] = best;
                }
            }
            if sweep % SWEEPS_PER_JUMP == 0 {
                w += jump(&a, &w.clone_owned(), &residual.clone_owned(), l1);
            }
        }
    }
    Err(Error::NotConverged { steps: MAX_SWEEPS })
}

/// The step to the optimum for the present signs, cut short where a sign would change.
fn jump(a: &DMatrix<f64>, w: &DVector<f64>, residual: &DVector<f64>, l1: f64) -> DVector<f64> {
    let used: Vec<usize> = (0..w.len()).filter(|&j| w[j] != 0.0).collect();
    let downhill =
        DMatrix::from_fn(used.len(), 1, |i, _| residual[used[i]] - l1 * w[used[i]].signum());
    let mut system = a.select_rows(&used).select_columns(&used);
    // Where the system is singular, this makes the step run along its flat directions to a zero.
    system.set_diagonal(&(system.diagonal() * (1.0 + 1e-9)));
    let mut step = DVector::zeros(w.len());
    if let Some(solution) = shortest_solution(&system, &downhill) {
        used.iter().zip(&solution).for_each(|(&j, &change)| step[j] = change);
    }
    let to_zero = used.iter().map(|&j| -w[j] / step[j]).filter(|&share| share > 0.0);
    &step * to_zero.fold(1.0, f64::min)
}

/// Whether the objective is within 1e-7 of a lower bound on it: the dual, at the scaled residual.
fn is_optimal(
    w: &DMatrix<f64>,
    b: &DMatrix<f64>,
    residual: &DMatrix<f64>,
    c: f64,
    l1: f64,
) -> bool {
    let loss = c - 0.5 * (w.dot(b) + w.dot(residual));
    let objective = loss + l1 * w.abs().sum();
    let scale = l1 / residual.iter().fold(l1, |largest, entry| entry.abs().max(largest));
    let dual = scale * (2.0 * c - w.dot(b)) - scale * scale * loss;
    objective - dual <= 1e-7 * objective + 1e-15
}
