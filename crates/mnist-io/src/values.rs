//! The numbers of a set: its features and its targets.

use std::sync::Arc;

/// A class, numbered as the data numbers it.
pub type Label = i32;

/// The features of every sample, row after row.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Whole numbers from 0 to 255.
    Bytes(Vec<u8>),
    /// Any finite numbers. A clone shares them.
    Reals(Arc<Vec<f64>>),
}

/// What is to be predicted for each sample.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// A class.
    Labels(Vec<Label>),
    /// A number, for regression.
    Values(Vec<f64>),
}

impl Values {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Reals(reals) => reals.len(),
        }
    }

    pub(crate) fn rows(&self, rows: &[usize], width: usize) -> Self {
        match self {
            Self::Bytes(bytes) => Self::Bytes(copy_rows(bytes, rows, width)),
            Self::Reals(reals) => Self::Reals(copy_rows(reals, rows, width).into()),
        }
    }

    /// Keeps only `rows`, which are in rising order, without a second copy in memory.
    pub(crate) fn keep_rows(&mut self, rows: &[usize], width: usize) {
        match self {
            Self::Bytes(bytes) => keep_rows(bytes, rows, width),
            Self::Reals(reals) => keep_rows(Arc::<Vec<_>>::make_mut(reals), rows, width),
        }
    }
}

impl Targets {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Labels(labels) => labels.len(),
            Self::Values(values) => values.len(),
        }
    }

    pub(crate) fn rows(&self, rows: &[usize]) -> Self {
        match self {
            Self::Labels(labels) => Self::Labels(copy_rows(labels, rows, 1)),
            Self::Values(values) => Self::Values(copy_rows(values, rows, 1)),
        }
    }
}

/// The label that `value` stands for, if it is a whole number.
pub(crate) fn label_of(value: f64) -> Option<Label> {
    (f64::from(value as Label) == value).then_some(value as Label)
}

/// Keeps only `columns` of each row, in that order, without a second copy in memory.
pub(crate) fn keep_columns<T: Copy>(values: &mut Vec<T>, width: usize, columns: &[usize]) {
    // Neighbouring columns move together, which is much faster than one by one.
    let runs: Vec<&[usize]> = columns.chunk_by(|a, b| a + 1 == *b).collect();
    let (mut kept, mut end) = (Vec::new(), 0);
    for start in (0..values.len()).step_by(width) {
        kept.clear();
        for run in &runs {
            kept.extend_from_slice(&values[start + run[0]..][..run.len()]);
        }
        values[end..][..kept.len()].copy_from_slice(&kept);
        end += kept.len();
    }
    values.truncate(end);
}

fn copy_rows<T: Copy>(values: &[T], rows: &[usize], width: usize) -> Vec<T> {
    let mut copy = Vec::with_capacity(rows.len() * width);
    for row in rows {
        copy.extend_from_slice(&values[row * width..][..width]);
    }
    copy
}

fn keep_rows<T: Copy>(values: &mut Vec<T>, rows: &[usize], width: usize) {
    for (place, &row) in rows.iter().enumerate() {
        if place < row {
            values.copy_within(row * width..(row + 1) * width, place * width);
        }
    }
    values.truncate(rows.len() * width);
    values.shrink_to_fit();
}
