//! Least squares and ridge: the shortest θ that solves A θ = B.
//!
//! A is often singular, since some pixels are combinations of others. Cholesky's factorisation with
//! pivoting finds a largest independent set of them (Higham, *Analysis of the Cholesky decomposition
//! of a semi-definite matrix*, 1990), for a twentieth of the work of an eigendecomposition.

use linkernels::vectorized;
use nalgebra::DMatrix;

use super::design::Design;
use crate::error::Error;

/// A column is a combination of earlier ones when less than this share of its square is left.
/// A is exact up to rounding, which leaves about 1e-14.
const DEPENDENT: f64 = 1e-11;

pub(super) fn solve(design: &Design) -> Result<DMatrix<f64>, Error> {
    let (a, b, _) = design.normal_equations();
    shortest_solution(&a, &b).ok_or(Error::NotConverged { steps: 1 })
}

pub(super) fn shortest_solution(a: &DMatrix<f64>, b: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let (l, order, rank) = vectorized(
        #[inline(always)]
        || pivoted_cholesky(a),
    );
    let (top, bottom) = (l.view_range(..rank, ..rank), l.view_range(rank.., ..rank));
    // A solution that uses the independent columns alone.
    let halfway = top.solve_lower_triangular(&b.select_rows(&order[..rank]))?;
    let basic = top.tr_solve_lower_triangular(&halfway)?;

    // The other columns are these times M, so any (basic − M t, t) is a solution too. The shortest
    // has t = (I + MᵀM)⁻¹ Mᵀ basic = Mᵀ (I + M Mᵀ)⁻¹ basic; take the smaller inverse.
    let m = top.tr_solve_lower_triangular(&bottom.transpose())?;
    let (mt, others) = (m.transpose(), m.ncols());
    let t = if others < rank {
        (&mt * &m + DMatrix::identity(others, others)).cholesky()?.solve(&(&mt * &basic))
    } else {
        &mt * (&m * &mt + DMatrix::identity(rank, rank)).cholesky()?.solve(&basic)
    };
    let (kept, mut theta) = (basic - m * &t, b.clone());
    for (row, &place) in kept.row_iter().chain(t.row_iter()).zip(&order) {
        theta.set_row(place, &row);
    }
    Some(theta)
}

/// L, the order of its rows, and the rank: in that order A = L Lᵀ, and L has `rank` columns.
#[inline(always)]
fn pivoted_cholesky(a: &DMatrix<f64>) -> (DMatrix<f64>, Vec<usize>, usize) {
    let size = a.nrows();
    let (mut l, mut order) = (DMatrix::zeros(size, size), (0..size).collect::<Vec<_>>());
    // What the columns taken so far leave unexplained of each diagonal entry.
    let (whole, mut left) = (a.diagonal(), a.diagonal());
    for rank in 0..size {
        let share = |i: usize| left[order[i]] / whole[order[i]];
        let pivot =
            (rank..size).fold(rank, |best, i| if share(i) > share(best) { i } else { best });
        if share(pivot) < DEPENDENT {
            return (l, order, rank);
        }
        order.swap(rank, pivot);
        l.columns_mut(0, rank).swap_rows(rank, pivot);

        let (earlier, rest) = l.as_mut_slice().split_at_mut(rank * size);
        let column = &mut rest[rank..size];
        column.iter_mut().zip(&order[rank..]).for_each(|(entry, &i)| *entry = a[(i, order[rank])]);
        for earlier in earlier.chunks_exact(size) {
            for (entry, below) in column.iter_mut().zip(&earlier[rank..]) {
                *entry -= earlier[rank] * below;
            }
        }
        let scale = 1.0 / column[0].sqrt();
        for (entry, &i) in column.iter_mut().zip(&order[rank..]) {
            *entry *= scale;
            left[i] -= *entry * *entry;
        }
    }
    (l, order, size)
}
