//! Solving A θ = B where A is often singular, since some features are combinations of others.
//!
//! Cholesky's factorisation with pivoting finds a largest independent set of them (Higham, *Analysis
//! of the Cholesky decomposition of a semi-definite matrix*, 1990), for a twentieth of the work of
//! an eigendecomposition.

use linkernels::{axpy, dot, vectorized};
use nalgebra::DMatrix;

/// A column counts as a combination of earlier ones when less than this share of its square is
/// left. Rounding in A leaves about 1e-14.
pub(super) const DEPENDENT: f64 = 1e-11;

pub(super) struct Factor {
    /// The independent columns of A, and the others.
    pub kept: Vec<usize>,
    pub dropped: Vec<usize>,
    /// Among the kept columns, A = L Lᵀ.
    l: DMatrix<f64>,
    /// The dropped columns are the kept ones times M.
    pub m: DMatrix<f64>,
}

impl Factor {
    /// The last column is the first to be kept.
    pub fn new(a: &DMatrix<f64>) -> Self {
        let (l, mut kept, rank) = vectorized(
            #[inline(always)]
            || pivoted_cholesky(a),
        );
        let (top, mut m) = (l.view_range(..rank, ..rank), l.view_range(rank.., ..rank).transpose());
        top.tr_solve_lower_triangular_unchecked_mut(&mut m);
        Self { dropped: kept.split_off(rank), kept, l: top.into_owned(), m }
    }

    /// A solution that uses the kept columns alone, with a row for each of them.
    pub fn solve(&self, b: &DMatrix<f64>) -> DMatrix<f64> {
        let mut solution = b.select_rows(&self.kept);
        for x in solution.as_mut_slice().chunks_exact_mut(self.kept.len().max(1)) {
            vectorized(
                #[inline(always)]
                || substitute(self.l.as_slice(), x),
            );
        }
        solution
    }

    /// The same solution, with zeros for the dropped columns.
    pub fn solve_kept(&self, b: &DMatrix<f64>) -> DMatrix<f64> {
        self.combine(&self.solve(b), &DMatrix::zeros(self.dropped.len(), b.ncols()))
    }

    /// Any (basic − M t, t) is a solution too. This puts its rows in the order of A.
    pub fn combine(&self, basic: &DMatrix<f64>, t: &DMatrix<f64>) -> DMatrix<f64> {
        let mut theta = DMatrix::zeros(self.kept.len() + self.dropped.len(), basic.ncols());
        let (kept, places) = (basic - &self.m * t, self.kept.iter().chain(&self.dropped));
        for (row, &place) in kept.row_iter().chain(t.row_iter()).zip(places) {
            theta.set_row(place, &row);
        }
        theta
    }
}

/// The t that makes (basic − M t, t) shortest: (I + MᵀM)⁻¹ Mᵀ basic = Mᵀ (I + M Mᵀ)⁻¹ basic.
/// It is 0 if M is too large for that to be computed.
pub(super) fn shortening(m: &DMatrix<f64>, basic: &DMatrix<f64>) -> DMatrix<f64> {
    let (mt, (rank, others)) = (m.transpose(), m.shape());
    let t = if others < rank {
        (&mt * m + DMatrix::identity(others, others)).cholesky().map(|c| c.solve(&(&mt * basic)))
    } else {
        (m * &mt + DMatrix::identity(rank, rank)).cholesky().map(|c| &mt * c.solve(basic))
    };
    t.unwrap_or_else(|| DMatrix::zeros(others, basic.ncols()))
}

/// Replaces b by the x with L Lᵀ x = b: forwards through the columns of L, and then backwards.
#[inline(always)]
fn substitute(l: &[f64], x: &mut [f64]) {
    for (j, column) in l.chunks_exact(x.len()).enumerate() {
        x[j] /= column[j];
        let (known, rest) = x.split_at_mut(j + 1);
        axpy(rest, -known[j], &column[j + 1..]);
    }
    for (j, column) in l.chunks_exact(x.len()).enumerate().rev() {
        x[j] = (x[j] - dot(&x[j + 1..], &column[j + 1..])) / column[j];
    }
}

/// L, the order of its rows, and the rank: in that order A = L Lᵀ, and L has `rank` columns.
#[inline(always)]
fn pivoted_cholesky(a: &DMatrix<f64>) -> (DMatrix<f64>, Vec<usize>, usize) {
    let size = a.nrows();
    let (mut l, mut order) = (DMatrix::zeros(size, size), (0..size).collect::<Vec<_>>());
    order.rotate_right(size.min(1));
    // What the columns taken so far leave unexplained of each diagonal entry.
    let (whole, mut left) = (a.diagonal(), a.diagonal());
    for rank in 0..size {
        let share = |i: usize| left[order[i]] / whole[order[i]].max(f64::MIN_POSITIVE);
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
        // Four columns at a time share each load and store of this one.
        let mut fours = earlier.chunks_exact(4 * size);
        for four in &mut fours {
            let [a, b, c, d] = [0, 1, 2, 3].map(|k| &four[k * size + rank..][..column.len()]);
            for (i, entry) in column.iter_mut().enumerate() {
                *entry -= (a[0] * a[i] + b[0] * b[i]) + (c[0] * c[i] + d[0] * d[i]);
            }
        }
        for earlier in fours.remainder().chunks_exact(size) {
            axpy(column, -earlier[rank], &earlier[rank..]);
        }
        let scale = 1.0 / column[0].sqrt();
        for (entry, &i) in column.iter_mut().zip(&order[rank..]) {
            *entry *= scale;
            left[i] -= *entry * *entry;
        }
    }
    (l, order, size)
}
