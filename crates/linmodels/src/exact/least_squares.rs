//! Least squares and ridge: the shortest θ that solves the normal equations.
//!
//! Their matrix XᵀX has lost half the digits of X. So the solution is then tested on X itself, and
//! corrected until no more can be gained.

use nalgebra::{DMatrix, DVector};

use super::cholesky::{Factor, shortening};
use super::design::{Design, NormalEquations};
use crate::error::Error;
use crate::loss::Link;
use crate::scores::Scores;
use crate::settings::Precision;

const MAX_CORRECTIONS: usize = 20;
/// The share of the objective that may be left to gain.
const TOLERANCE: f64 = 1e-9;
/// How far a long sum of float64 numbers may be off, relative to its terms.
const ROUNDING: f64 = 10.0 * f64::EPSILON;

pub(super) fn solve(
    design: &Design,
    equations: &NormalEquations,
    l2: f64,
) -> Result<DMatrix<f64>, Error> {
    let a = design.with_ridge(equations.a.clone(), l2);
    // How large each column's values are, which decides their rounding.
    let size_of = |j: usize, _| a[(j, j)].sqrt() + design.cancelled.get(j).unwrap_or(&0.0);
    let sizes = DVector::from_fn(a.nrows(), size_of);

    let factor = Factor::new(a);
    let mut theta = shortest_solution(design, equations, &factor);
    for _ in 0..MAX_CORRECTIONS {
        let at = design.position(theta, l2);
        let noise = (ROUNDING * at.theta.abs().tr_mul(&sizes).norm()).powi(2);
        if at.objective <= noise {
            return Ok(at.theta);
        }

        let downhill = -design.gradient(&at, l2);
        let mut step = factor.solve_kept(&downhill);
        let neglected =
            neglected_columns(&factor, &downhill, &(&sizes * (ROUNDING * at.objective.sqrt())));
        if !neglected.is_empty() {
            step += step_along(&neglected, design, &factor, &downhill, l2);
        }
        if step.dot(&downhill) <= TOLERANCE * at.objective + noise {
            return Ok(at.theta);
        }
        theta = at.theta + step;
    }
    Err(Error::NearlyDependent)
}

/// Of all solutions, the shortest in the weights and the bias as they were before centring.
fn shortest_solution(
    design: &Design,
    equations: &NormalEquations,
    factor: &Factor,
) -> DMatrix<f64> {
    let basic = factor.solve(&equations.b) + equations.origin.select_rows(&factor.kept);
    let (mut m, mut uncentred) = (factor.m.clone(), basic.clone());
    if design.problem.bias {
        // The bias comes first among the kept columns. Before centring it was b − centre·w.
        let centre = design.centre.clone().push(0.0);
        let (kept, dropped) =
            (centre.select_rows(&factor.kept), centre.select_rows(&factor.dropped));
        m.set_row(0, &(m.row(0) - kept.tr_mul(&m) + dropped.transpose()));
        uncentred.set_row(0, &(basic.row(0) - kept.tr_mul(&basic)));
    }
    factor.combine(&basic, &shortening(&m, &uncentred))
}

/// Which of the dropped columns the data pull on by more than the `rounding` of the gradient can
/// explain. They are not quite combinations of the others.
fn neglected_columns(
    factor: &Factor,
    downhill: &DMatrix<f64>,
    rounding: &DVector<f64>,
) -> Vec<usize> {
    let pulls = downhill.select_rows(&factor.dropped)
        - factor.m.tr_mul(&downhill.select_rows(&factor.kept));
    let limits = rounding.select_rows(&factor.dropped)
        + factor.m.abs().tr_mul(&rounding.select_rows(&factor.kept));
    (0..limits.len()).filter(|&index| pulls.row(index).amax() > limits[index]).collect()
}

/// Newton's step for what the `neglected` columns have that the kept ones lack.
fn step_along(
    neglected: &[usize],
    design: &Design,
    factor: &Factor,
    downhill: &DMatrix<f64>,
    l2: f64,
) -> DMatrix<f64> {
    let times_a = |v: &DMatrix<f64>| {
        let mut z = Scores::default();
        design.scores(v, Precision::Double, &mut z);
        z.apply(Link::None);
        design.mean_of_rows(&z, Precision::Double) + design.ridge(v, l2)
    };
    // X·V is that remainder of each, once the rounding in M has been corrected.
    let each = DMatrix::from_fn(factor.dropped.len(), neglected.len(), |i, j| {
        f64::from(i == neglected[j])
    });
    let mut v = factor.combine(&DMatrix::zeros(factor.kept.len(), neglected.len()), &each);
    for _ in 0..2 {
        v -= factor.solve_kept(&times_a(&v));
    }
    let transposed = v.transpose();
    v.clone() * Factor::new(&transposed * times_a(&v)).solve_kept(&(transposed * downhill))
}
