//! Figures for each column of a table whose rows follow one another.

use linkernels::vectorized;
use rayon::prelude::*;

/// About so many values go to one thread at a time. The parts do not depend on the number of threads.
const PART: usize = 1 << 19;

/// A byte or a real number.
pub(crate) trait Value: Copy + PartialOrd + Into<f64> + Send + Sync {}

impl Value for u8 {}
impl Value for f64 {}

/// Each column's mean of `power((value − centre) / unit)`.
pub(crate) fn column_means<T: Value>(
    values: &[T],
    centres: &[f64],
    units: &[f64],
    power: impl Fn(f64) -> f64 + Sync,
) -> Vec<f64> {
    let columns = units.len().max(1);
    let totals_of = |part: &[T]| {
        let mut totals = vec![0.0; units.len()];
        vectorized(
            #[inline(always)]
            || {
                for row in part.chunks_exact(columns) {
                    for (((total, &value), centre), unit) in
                        totals.iter_mut().zip(row).zip(centres).zip(units)
                    {
                        *total += power((value.into() - centre) / unit);
                    }
                }
            },
        );
        totals
    };
    let parts: Vec<_> = values.par_chunks(PART.next_multiple_of(columns)).map(totals_of).collect();
    let mean = |j: usize| {
        parts.iter().map(|totals| totals[j]).sum::<f64>() / (values.len() / columns) as f64
    };
    (0..units.len()).map(mean).collect()
}

/// Each column's least value, and its range.
pub(crate) fn extremes<T: Value>(values: &[T], columns: usize) -> (Vec<f64>, Vec<f64>) {
    let parts = values.par_chunks(PART.next_multiple_of(columns.max(1)));
    let bounds_of_parts: Vec<_> = parts.map(|part| bounds(part, columns).concat()).collect();
    let [least, greatest] = bounds(&bounds_of_parts.concat(), columns);
    least
        .into_iter()
        .zip(greatest)
        .map(|(low, high)| (low.into(), high.into() - low.into()))
        .unzip()
}

/// A row of the least values, and a row of the greatest.
fn bounds<T: Value>(values: &[T], columns: usize) -> [Vec<T>; 2] {
    let first = values.get(..columns).unwrap_or_default();
    let (mut least, mut greatest) = (first.to_vec(), first.to_vec());
    for row in values.chunks_exact(columns.max(1)) {
        for ((low, high), &value) in least.iter_mut().zip(&mut greatest).zip(row) {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    [least, greatest]
}
