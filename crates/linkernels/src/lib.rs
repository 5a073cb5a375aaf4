//! The few loops in which a linear classifier spends its time, in SIMD.
//!
//! [`Matrix`] holds images, one per row, and offers three products: X·Wᵀ ([`Matrix::scores`]),
//! W += Cᵀ·X ([`Matrix::add_rows`]) and Xᵀ·X ([`Matrix::gram`]). Each is written once and compiled
//! for AVX-512, AVX2, NEON and the baseline; the processor picks at run time. [`plain`] has the same
//! products as ordinary loops: read those first. [`Lanes`] does arithmetic on eight samples at once.
//!
//! Work is split between threads at fixed places, so no result depends on their number.

mod dense;
mod gram;
mod lanes;
mod level;
mod loops;
mod matrix;
mod memory;
pub mod plain;
mod products;
mod vectors;
mod weights;

pub use lanes::{LANES, Lanes, exp, ln};
pub use level::{Instructions, vectorized};
pub use matrix::{Batch, Matrix};
pub use memory::prefer_huge_pages;
pub use products::Real;
pub use vectors::{are_finite, axpy, dot, fetch};
pub use weights::{Element, GROUP, Weights};
