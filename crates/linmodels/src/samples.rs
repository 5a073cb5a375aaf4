//! Labelled images, ready for the kernels.

use linkernels::{Batch, Matrix};

use crate::error::{Error, require};

/// Images, each with the index of its class.
pub struct Samples {
    pub(crate) matrix: Matrix,
    pub(crate) shape: (usize, usize),
    pub(crate) class_count: usize,
    classes: Vec<u8>,
    in_order: Vec<u32>,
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
        let count = classes.len();
        require(count > 0, "there must be at least one image")?;
        require((2..=256).contains(&class_count), "there must be 2 to 256 classes")?;
        let in_range = classes.iter().all(|&class| usize::from(class) < class_count);
        require(in_range, "each class must be below the number of classes")?;
        let matrix = Matrix::new(pixels, shape.0, shape.1).filter(|matrix| matrix.rows() == count);
        let rule = "there must be one image, of 1 to 65,536 pixels, for each entry of the classes";
        let matrix = matrix.ok_or_else(|| Error::Invalid(rule.into()))?;
        let matrix = if class_count == 2 { matrix.for_one_output() } else { matrix };
        Ok(Self { matrix, shape, class_count, classes, in_order: (0..count as u32).collect() })
    }

    /// The class of each image.
    pub fn classes(&self) -> &[u8] {
        &self.classes
    }

    pub(crate) fn len(&self) -> usize {
        self.classes.len()
    }

    pub(crate) fn all(&self) -> Batch<'_> {
        Batch::in_order(&self.in_order)
    }
}
