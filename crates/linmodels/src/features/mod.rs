//! The two kinds of features. Read `reals.rs` first: `packed.rs` does the same, faster, on bytes.

mod interface;
mod packed;
mod reals;
mod unscaled;

pub(crate) use interface::{Features, Gradient, Parameters, Products};
pub(crate) use packed::{Packed, column_sums};
pub(crate) use reals::{CACHED, Reals};

use crate::samples::Samples;
use crate::scaling::Scaling;

/// The scaled features of `samples`, in float64.
pub(crate) fn products(samples: &Samples, scaling: &Scaling) -> Box<dyn Products> {
    if samples.is_packed() {
        Box::new(Packed::<f64>::new(samples, scaling))
    } else {
        Box::new(unscaled::Unscaled::new(samples, scaling))
    }
}
