//! Samples and their targets.

use std::sync::Arc;

use linkernels::{Batch, Matrix, are_finite};

use crate::error::{Error, require};

/// What a sample's scores should say: the index of its class, or in regression a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target(pub f64);

impl Target {
    /// The index of the class.
    #[inline(always)]
    pub fn class(self) -> usize {
        self.0 as usize
    }

    /// y for two classes: −1 for the first, and +1 for the second.
    #[inline(always)]
    pub fn sign(self) -> f64 {
        2.0 * self.0 - 1.0
    }

    /// Entry `k` of the one-hot vector: 1 for the class, and 0 for the others.
    #[inline(always)]
    pub fn one_hot(self, k: usize) -> f64 {
        f64::from(k == self.class())
    }

    /// The value, in regression.
    #[inline(always)]
    pub fn value(self) -> f64 {
        self.0
    }
}

/// The targets of some samples.
#[derive(Clone, Debug)]
pub enum Targets {
    /// The index of each sample's class, and the number of classes.
    Classes(Vec<u8>, usize),
    /// The value of each sample.
    Values(Vec<f64>),
}

/// Rows of values, each with a target. A clone shares the values.
#[derive(Clone)]
pub struct Samples {
    values: Values,
    /// The height and width of an image; a row of a table has the height 1.
    pub(crate) shape: (usize, usize),
    targets: Vec<Target>,
    class_count: Option<usize>,
    in_order: Vec<u32>,
}

#[derive(Clone)]
enum Values {
    Packed(Arc<Matrix>),
    Reals(Arc<Vec<f64>>),
}

impl Samples {
    /// Packs `pixels`: one image of `shape` (height, width) after another, each row by row.
    /// `classes` has one entry per image, below `class_count`.
    ///
    /// # Errors
    /// If there are no images, or the sizes or classes do not agree.
    pub fn new(
        pixels: &[u8],
        shape: (usize, usize),
        classes: Vec<u8>,
        class_count: usize,
    ) -> Result<Self, Error> {
        Self::from_bytes(pixels, shape, Targets::Classes(classes, class_count))
    }

    /// As [`Self::new`], with any targets.
    ///
    /// # Errors
    /// As [`Self::new`], or if a target is not finite.
    pub fn from_bytes(
        bytes: &[u8],
        shape: (usize, usize),
        targets: Targets,
    ) -> Result<Self, Error> {
        let rule = "each image must be whole, and have 1 to 65,536 pixels";
        let mut matrix = Matrix::new(bytes, shape.0, shape.1).ok_or(Error::Invalid(rule.into()))?;
        if matches!(targets, Targets::Classes(_, 2) | Targets::Values(_)) {
            matrix = matrix.for_one_output();
        }
        Self::assemble(matrix.rows(), Values::Packed(matrix.into()), shape, targets)
    }

    /// Any finite `values`: one sample of so many `columns` after another.
    ///
    /// # Errors
    /// If there are no samples, a number is not finite, or the sizes or classes do not agree.
    pub fn from_reals(
        values: impl Into<Arc<Vec<f64>>>,
        columns: usize,
        targets: Targets,
    ) -> Result<Self, Error> {
        let values = values.into();
        require(columns > 0 && values.len().is_multiple_of(columns), "each row must be whole")?;
        require(are_finite(&values), "every feature must be finite")?;
        Self::assemble(values.len() / columns, Values::Reals(values), (1, columns), targets)
    }

    /// The same values, with other targets.
    ///
    /// # Errors
    /// If there is not one sound target per sample.
    pub fn with_targets(&self, targets: Targets) -> Result<Self, Error> {
        Self::assemble(self.len(), self.values.clone(), self.shape, targets)
    }

    fn assemble(
        rows: usize,
        values: Values,
        shape: (usize, usize),
        targets: Targets,
    ) -> Result<Self, Error> {
        let (targets, class_count): (Vec<_>, _) = match targets {
            Targets::Classes(classes, count) => {
                require((2..=256).contains(&count), "there must be 2 to 256 classes")?;
                let in_range = classes.iter().all(|&class| usize::from(class) < count);
                require(in_range, "each class must be below the number of classes")?;
                (classes.into_iter().map(|class| Target(class.into())).collect(), Some(count))
            }
            Targets::Values(values) => {
                require(
                    values.iter().all(|value| value.is_finite()),
                    "every target must be finite",
                )?;
                (values.into_iter().map(Target).collect(), None)
            }
        };
        require((1..=u32::MAX as usize).contains(&rows), "there must be at least one sample")?;
        require(targets.len() == rows, "there must be one target for each sample")?;
        Ok(Self { values, shape, targets, class_count, in_order: (0..rows as u32).collect() })
    }

    /// The target of each sample.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// The number of classes, or `None` in regression.
    pub fn class_count(&self) -> Option<usize> {
        self.class_count
    }

    /// The number of values in a sample.
    pub fn columns(&self) -> usize {
        self.shape.0 * self.shape.1
    }

    pub(crate) fn len(&self) -> usize {
        self.targets.len()
    }

    pub(crate) fn all(&self) -> Batch<'_> {
        Batch::in_order(&self.in_order)
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.packed().is_some()
    }

    pub(crate) fn packed(&self) -> Option<&Arc<Matrix>> {
        let Values::Packed(matrix) = &self.values else { return None };
        Some(matrix)
    }

    pub(crate) fn reals(&self) -> Option<&Arc<Vec<f64>>> {
        let Values::Reals(values) = &self.values else { return None };
        Some(values)
    }
}
