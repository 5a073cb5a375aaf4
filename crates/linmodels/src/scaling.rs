//! How the values in a file become features.

use crate::columns::{Value, column_means, extremes};
use crate::error::{Error, require};

/// x = (value − offset) / divisor.
#[derive(Clone, Debug, PartialEq)]
pub enum Scaling {
    /// One divisor for every column, and no offset.
    Divide(f64),
    /// Each column has its own.
    PerColumn {
        /// One per column.
        offset: Vec<f64>,
        /// One per column, above 0.
        divisor: Vec<f64>,
    },
}

/// The values of some samples, one after another.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    /// Whole numbers from 0 to 255.
    Bytes(&'a [u8]),
    /// Any numbers.
    Reals(&'a [f64]),
}

impl Scaling {
    /// Brings each column to 0 to 1. A constant column becomes 0.
    pub fn min_max(rows: Rows, columns: usize) -> Self {
        let (offset, ranges) = match rows {
            Rows::Bytes(values) => extremes(values, columns),
            Rows::Reals(values) => extremes(values, columns),
        };
        Self::PerColumn { offset, divisor: ranges.into_iter().map(or_one).collect() }
    }

    /// Gives each column the mean 0 and the standard deviation 1. A constant column becomes 0.
    pub fn standard(rows: Rows, columns: usize) -> Self {
        let (offset, deviations) = match rows {
            Rows::Bytes(values) => moments(values, columns),
            Rows::Reals(values) => moments(values, columns),
        };
        Self::PerColumn { offset, divisor: deviations.into_iter().map(or_one).collect() }
    }

    /// What is subtracted from this column, and what it is then divided by. Both are NaN for a
    /// column that does not exist.
    pub fn of(&self, column: usize) -> (f64, f64) {
        let entry = |list: &[f64]| list.get(column).copied().unwrap_or(f64::NAN);
        match self {
            Self::Divide(divisor) => (0.0, *divisor),
            Self::PerColumn { offset, divisor } => (entry(offset), entry(divisor)),
        }
    }

    /// The features of `rows`, row by row.
    pub fn apply(&self, rows: Rows, columns: usize) -> Vec<f64> {
        let (offset, divisor): (Vec<_>, Vec<_>) = (0..columns).map(|j| self.of(j)).unzip();
        let mut features = match rows {
            Rows::Bytes(values) => values.iter().map(|&value| value.into()).collect(),
            Rows::Reals(values) => values.to_vec(),
        };
        for row in features.chunks_exact_mut(columns.max(1)) {
            for ((value, offset), divisor) in row.iter_mut().zip(&offset).zip(&divisor) {
                *value = (*value - offset) / divisor;
            }
        }
        features
    }

    /// Checks that it suits samples with so many columns.
    ///
    /// # Errors
    /// If a column has no finite offset, or no finite divisor above 0.
    pub fn validate(&self, columns: usize) -> Result<(), Error> {
        let is_sound = |(offset, divisor): (f64, f64)| {
            offset.is_finite() && divisor.is_finite() && divisor > 0.0
        };
        let fits = match self {
            Self::Divide(_) => true,
            Self::PerColumn { offset, divisor } => [offset.len(), divisor.len()] == [columns; 2],
        };
        let rule = "the scaling must give every column a finite offset and a divisor above 0";
        require(fits && (0..columns).all(|j| is_sound(self.of(j))), rule)
    }

    pub(crate) fn has_offsets(&self) -> bool {
        matches!(self, Self::PerColumn { offset, .. } if offset.iter().any(|&offset| offset != 0.0))
    }
}

/// Each column's mean, and its standard deviation.
fn moments<T: Value>(values: &[T], columns: usize) -> (Vec<f64>, Vec<f64>) {
    // Measured from the least value and in units of the range, no sum can overflow.
    let (least, ranges) = extremes(values, columns);
    let units: Vec<_> = ranges.into_iter().map(or_one).collect();
    let above = column_means(values, &least, &units, |x| x);
    let means: Vec<_> = (0..above.len()).map(|j| least[j] + units[j] * above[j]).collect();
    let variances = column_means(values, &means, &units, |x| x * x);
    (means, units.iter().zip(variances).map(|(unit, variance)| unit * variance.sqrt()).collect())
}

fn or_one(divisor: f64) -> f64 {
    if divisor == 0.0 { 1.0 } else { divisor }
}
