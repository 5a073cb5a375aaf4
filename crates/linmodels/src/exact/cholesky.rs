//! Solving A θ = B where A is often singular, since some features are combinations of others.
//!
//! Cholesky's factorisation with pivoting finds a largest independent set of them (Higham, *Analysis
//! of the Cholesky decomposition of a semi-definite matrix*, 1990), for a twentieth of the work of
//! an eigendecomposition.

use linkernels::{axpy, dot, vectorized};
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};
use rayon::prelude::*;

/// A column counts as a combination of earlier ones when less than this share of its square is
/// left. Rounding in A leaves about 1e-14.
pub(super) const DEPENDENT: f64 = 1e-11;

/// So many columns of L are subtracted from the later ones at once, in strips of so many columns.
const BLOCK: usize = 48;
const STRIP: usize = 64;

pub(super) struct Factor {
    /// The independent columns of A, and the others.
    pub kept: Vec<usize>,
    pub dropped: Vec<usize>,
    /// Among the kept columns, A = L Lᵀ. What is above its diagonal means nothing.
    l: DMatrix<f64>,
    /// The dropped columns are the kept ones times M.
    pub m: DMatrix<f64>,
}

impl Factor {
    /// The last column is the first to be kept.
    pub fn new(mut a: DMatrix<f64>) -> Self {
        let (mut kept, rank) = pivoted_cholesky(&mut a);
        let mut m = a.view_range(rank.., ..rank).transpose();
        let l = a.resize(rank, rank, 0.0);
        l.tr_solve_lower_triangular_unchecked_mut(&mut m);
        Self { dropped: kept.split_off(rank), kept, l, m }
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

/// A column of A, and what the columns taken so far leave unexplained of its diagonal entry.
struct Candidate {
    index: usize,
    whole: f64,
    left: f64,
}

/// Replaces the lower triangle of A by L, and returns the order of its rows and the rank: in that
/// order A = L Lᵀ, and L has `rank` columns.
fn pivoted_cholesky(a: &mut DMatrix<f64>) -> (Vec<usize>, usize) {
    let (size, mut rank) = (a.nrows(), 0);
    let candidate = |index| Candidate {
        index,
        whole: a[(index, index)].max(f64::MIN_POSITIVE),
        left: a[(index, index)],
    };
    let mut candidates: Vec<_> = (0..size).map(candidate).collect();
    while let Some(pivot) = best_pivot(&candidates, rank) {
        candidates.swap(rank, pivot);
        swap_symmetric(a, rank, pivot);
        vectorized(
            #[inline(always)]
            || finish_column(a, rank),
        );
        for (candidate, entry) in candidates.iter_mut().zip(a.column(rank).as_slice()).skip(rank) {
            candidate.left -= entry * entry;
        }
        rank += 1;
        if rank % BLOCK == 0 {
            subtract_block(a, rank);
        }
    }
    (candidates.iter().map(|candidate| candidate.index).collect(), rank)
}

/// The last of the columns from `first` on that have the largest share left, if that is enough.
fn best_pivot(candidates: &[Candidate], first: usize) -> Option<usize> {
    let (mut best, mut largest) = (None, DEPENDENT);
    for (place, Candidate { whole, left, .. }) in candidates.iter().enumerate().skip(first) {
        if left / whole >= largest {
            (best, largest) = (Some(place), left / whole);
        }
    }
    best
}

/// Swaps the rows and the columns j ≤ p of a symmetric matrix that has only its lower triangle.
fn swap_symmetric(a: &mut DMatrix<f64>, j: usize, p: usize) {
    let (size, entries) = (a.nrows(), a.as_mut_slice());
    let lower = |row: usize, column: usize| row.min(column) * size + row.max(column);
    for i in (0..size).filter(|&i| i != j && i != p) {
        entries.swap(lower(i, j), lower(i, p));
    }
    entries.swap(lower(j, j), lower(p, p));
}

/// Makes column j of L. The blocks before its own have been subtracted from it already.
#[inline(always)]
fn finish_column(a: &mut DMatrix<f64>, j: usize) {
    let size = a.nrows();
    let (earlier, rest) = a.as_mut_slice().split_at_mut(j * size);
    let column = &mut rest[j..size];
    for earlier in earlier.chunks_exact(size).skip(j - j % BLOCK) {
        axpy(column, -earlier[j], &earlier[j..]);
    }
    let scale = 1.0 / column[0].sqrt();
    column.iter_mut().for_each(|entry| *entry *= scale);
}

/// Subtracts B Bᵀ from the columns from `end` on, where B is the block of L that ends there.
fn subtract_block(a: &mut DMatrix<f64>, end: usize) {
    let size = a.nrows();
    let (done, rest) = a.as_mut_slice().split_at_mut(end * size);
    let block = &done[(end - BLOCK) * size..];
    rest.par_chunks_mut(STRIP * size).enumerate().for_each(|(index, strip)| {
        let (first, width) = (end + index * STRIP, strip.len() / size);
        let (b, height) = (&block[first..], size - first);
        let left = DMatrixView::from_slice_with_strides(b, height, BLOCK, 1, size);
        let right = DMatrixView::from_slice_with_strides(b, BLOCK, width, size, 1);
        DMatrixViewMut::from_slice_with_strides_mut(&mut strip[first..], height, width, 1, size)
            .gemm(-1.0, &left, &right, 1.0);
    });
}
