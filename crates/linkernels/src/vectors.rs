//! Loops on plain vectors. Call the two products inside [`vectorized`].

use rayon::prelude::*;

use crate::lanes::{LANES, Lanes};
use crate::level::{prefetch, vectorized};

/// Σ w·x, added up in the same order on every processor.
#[inline(always)]
pub fn dot<T: Copy + Into<f64>>(w: &[f64], x: &[T]) -> f64 {
    let ((w, w_rest), (x, x_rest)) = (w.as_chunks::<LANES>(), x.as_chunks::<LANES>());
    // Two sums take turns, so that neither waits for itself.
    let (mut sum, mut other) = (Lanes::ZERO, Lanes::ZERO);
    for (&w, x) in w.iter().zip(x) {
        (sum, other) = (other, sum + Lanes(w) * widen(x));
    }
    w_rest.iter().zip(x_rest).fold((sum + other).sum(), |sum, (w, &x)| sum + w * x.into())
}

/// w += a·x.
#[inline(always)]
pub fn axpy<T: Copy + Into<f64>>(w: &mut [f64], a: f64, x: &[T]) {
    let ((w, w_rest), (x, x_rest)) = (w.as_chunks_mut::<LANES>(), x.as_chunks::<LANES>());
    for (w, x) in w.iter_mut().zip(x) {
        *w = (Lanes(*w) + widen(x) * a).0;
    }
    w_rest.iter_mut().zip(x_rest).for_each(|(w, &x)| *w += a * x.into());
}

/// Whether no value is infinite or NaN.
pub fn are_finite(values: &[f64]) -> bool {
    values.par_chunks(1 << 16).all(|part| {
        // Without an early end, the loop becomes SIMD.
        vectorized(
            #[inline(always)]
            || part.iter().fold(true, |all, value| all & value.is_finite()),
        )
    })
}

/// Starts fetching `x`, so that it has arrived by the time it is read.
#[inline(always)]
pub fn fetch<T>(x: &[T]) {
    for line in x.chunks(64 / size_of::<T>()) {
        prefetch(line.as_ptr().cast());
    }
}

#[inline(always)]
fn widen<T: Copy + Into<f64>>(x: &[T; LANES]) -> Lanes {
    let mut lanes = Lanes::ZERO;
    for (lane, &x) in lanes.0.iter_mut().zip(x) {
        *lane = x.into();
    }
    lanes
}
