//! A set of samples.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use crate::deskew::deskew;
use crate::edges::{EDGE_DIRECTIONS, EDGE_GRID, edges};
use crate::error::{Problem, refuse};
use crate::grey::Greys;
use crate::layout::Layout;
use crate::limits;
use crate::normalise::normalise;
use crate::values::{Label, Targets, Values};

/// Samples, one per row, each with a target.
#[derive(Clone, Debug, PartialEq)]
pub struct Set {
    layout: Layout,
    values: Values,
    targets: Targets,
    was_divided_by_255: bool,
}

impl Set {
    /// A set from its values, row after row, which are kept just as they are given.
    ///
    /// # Errors
    /// If the values do not make one row per target, a number is not finite, or a limit is passed.
    pub fn new(layout: Layout, values: Values, targets: Targets) -> Result<Self, Problem> {
        let rows = targets.len();
        layout.check_size(rows)?;
        if values.len() != rows * layout.len() {
            refuse!("has {} values for {rows} samples of {}", values.len(), layout.describe());
        }
        if let Values::Reals(reals) = &values {
            limits::check_reals(rows, layout.len())?;
            check_finite(reals, layout.len())?;
        }
        if let Targets::Values(targets) = &targets {
            check_finite(targets, 1)?;
        }
        let set = Self { layout, values, targets, was_divided_by_255: false };
        limits::check_classes(set.classes().len())?;
        Ok(set)
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the features of each row are.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Every feature, row after row.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The target of each sample.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// The label of each sample. There are none in regression.
    pub fn labels(&self) -> &[Label] {
        match &self.targets {
            Targets::Labels(labels) => labels,
            Targets::Values(_) => &[],
        }
    }

    /// The labels that occur, in rising order.
    pub fn classes(&self) -> Vec<Label> {
        let mut classes = BTreeSet::new();
        for &label in self.labels() {
            classes.insert(label);
        }
        classes.into_iter().collect()
    }

    /// Whether the file had images from 0 to 1, which are here grey levels from 0 to 255.
    pub fn was_divided_by_255(&self) -> bool {
        self.was_divided_by_255
    }

    /// The bytes of one row. It is empty if the values are not bytes, or there is no such row.
    pub fn image(&self, index: usize) -> &[u8] {
        match &self.values {
            Values::Bytes(bytes) => bytes.chunks(self.layout.len()).nth(index).unwrap_or_default(),
            Values::Reals(_) => &[],
        }
    }

    /// The least and the greatest value. Both are 0 for an empty set.
    pub fn range(&self) -> (f64, f64) {
        match &self.values {
            _ if self.is_empty() => (0.0, 0.0),
            Values::Bytes(bytes) => {
                let least = bytes.iter().copied().fold(u8::MAX, u8::min);
                let greatest = bytes.iter().copied().fold(u8::MIN, u8::max);
                (least.into(), greatest.into())
            }
            Values::Reals(reals) => {
                let widen = |a: (f64, f64), b: (f64, f64)| {
                    (if b.0 < a.0 { b.0 } else { a.0 }, if b.1 > a.1 { b.1 } else { a.1 })
                };
                reals
                    .par_iter()
                    .with_min_len(1 << 16)
                    .map(|&real| (real, real))
                    .reduce(|| (f64::MAX, f64::MIN), widen)
            }
        }
    }

    /// The first `limit` samples that belong to `classes`, in the order that they had.
    /// Regression has no classes, so there it is simply the first `limit` samples.
    pub fn select(mut self, classes: &[Label], limit: usize) -> Self {
        let is_wanted = |row: &usize| match &self.targets {
            Targets::Labels(labels) => classes.contains(&labels[*row]),
            Targets::Values(_) => true,
        };
        let rows: Vec<usize> = (0..self.len()).filter(is_wanted).take(limit).collect();
        self.values.keep_rows(&rows, self.layout.len());
        self.targets = self.targets.rows(&rows);
        self
    }

    /// Those rows, in that order.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            layout: self.layout.clone(),
            values: self.values.rows(rows, self.layout.len()),
            targets: self.targets.rows(rows),
            was_divided_by_255: self.was_divided_by_255,
        }
    }

    /// The same samples as bytes: `black` becomes 0 and `white` 255, and the values between them
    /// the nearest level. Values outside that range become black or white.
    pub fn in_grey_levels(&self, black: f64, white: f64) -> Self {
        // The cast clamps, and makes 0 of the NaN that a range of one value gives.
        let level = |value: f64| ((value - black) / (white - black) * 255.0).round() as u8;
        let bytes = match &self.values {
            Values::Bytes(bytes) => bytes.iter().map(|&byte| level(byte.into())).collect(),
            Values::Reals(reals) => reals.iter().map(|&real| level(real)).collect(),
        };
        Self { was_divided_by_255: false, ..self.with_bytes(bytes) }
    }

    /// The same images, each centred on its centre of mass and sheared upright. Real values first
    /// become grey levels over their own range. A table comes back unchanged.
    pub fn deskewed(&self) -> Self {
        self.map_images(deskew, self.layout.clone())
    }

    /// As [`Self::deskewed`], but the ink is also stretched or shrunk to fill the image.
    pub fn normalised(&self) -> Self {
        self.map_images(normalise, self.layout.clone())
    }

    /// The edge directions of each image, as bytes: a square plane for each direction, one below
    /// another. Real values and tables are treated as in [`Self::deskewed`].
    pub fn edge_directions(&self) -> Self {
        let planes = Layout::Image { height: EDGE_DIRECTIONS * EDGE_GRID, width: EDGE_GRID };
        Self { was_divided_by_255: false, ..self.map_images(edges, planes) }
    }

    /// A CRC-32 of the width, the values and the targets.
    pub fn fingerprint(&self) -> u32 {
        let width = match &self.layout {
            Layout::Image { width, .. } => *width,
            Layout::Table { columns } => columns.len(),
        };
        let mut crc = crc32fast::Hasher::new();
        crc.update(&(width as u32).to_le_bytes());
        match &self.values {
            Values::Bytes(bytes) => crc.update(bytes),
            Values::Reals(reals) => hash_all(&mut crc, reals, f64::to_le_bytes),
        }
        match &self.targets {
            Targets::Labels(labels) => hash_all(&mut crc, labels, Label::to_le_bytes),
            Targets::Values(values) => hash_all(&mut crc, values, f64::to_le_bytes),
        }
        crc.finalize()
    }

    /// Calls `change` with each image, its width, and a blank image of `layout` to write to.
    fn map_images(&self, change: fn(&[u8], usize, &mut [u8]), layout: Layout) -> Self {
        let Layout::Image { width, .. } = self.layout else { return self.clone() };
        let Values::Bytes(images) = &self.values else {
            let (black, white) = self.range();
            return self.in_grey_levels(black, white).map_images(change, layout);
        };
        let mut changed = vec![0; self.len() * layout.len()];
        let pairs = changed.par_chunks_mut(layout.len()).zip(images.par_chunks(self.layout.len()));
        pairs.for_each(|(out, image)| change(image, width, out));
        Self { layout, ..self.with_bytes(changed) }
    }

    fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self {
            layout: self.layout.clone(),
            values: Values::Bytes(bytes),
            targets: self.targets.clone(),
            was_divided_by_255: self.was_divided_by_255,
        }
    }
}

/// What the readers need.
impl Set {
    /// A set of bytes. None if `layout` needs the numbers more exactly than `greys` has them.
    pub(crate) fn of_greys(
        layout: &Layout,
        greys: Greys,
        targets: &Targets,
    ) -> Result<Option<Self>, Problem> {
        let Some(greys) = greys.finish(layout) else { return Ok(None) };
        let set = Self::new(layout.clone(), Values::Bytes(greys.bytes), targets.clone())?;
        Ok(Some(Self { was_divided_by_255: greys.is_divided, ..set }))
    }

    /// A set of the numbers that a file has: as bytes if they are grey levels, else as they are.
    pub(crate) fn of_numbers(
        layout: Layout,
        numbers: Vec<f64>,
        targets: Targets,
    ) -> Result<Self, Problem> {
        if let Some(greys) = Greys::from_reals(&numbers)
            && let Some(set) = Self::of_greys(&layout, greys, &targets)?
        {
            return Ok(set);
        }
        Self::new(layout, Values::Reals(numbers.into()), targets)
    }

    /// The numbers that the file had, row after row.
    pub(crate) fn numbers(&self) -> Result<Vec<f64>, Problem> {
        limits::check_reals(self.len(), self.layout.len())?;
        let divisor = if self.was_divided_by_255 { 255.0 } else { 1.0 };
        let mut numbers = Vec::new();
        numbers.try_reserve_exact(self.values.len())?;
        match &self.values {
            Values::Bytes(bytes) => numbers.extend(bytes.iter().map(|&b| f64::from(b) / divisor)),
            Values::Reals(reals) => numbers.extend(reals.iter()),
        }
        Ok(numbers)
    }

    /// Turns bytes back into the numbers that the file had.
    pub(crate) fn promote_to_reals(&mut self) -> Result<(), Problem> {
        if let Values::Bytes(_) = self.values {
            self.values = Values::Reals(self.numbers()?.into());
            self.was_divided_by_255 = false;
        }
        Ok(())
    }

    pub(crate) fn mark_as_divided_by_255(&mut self) {
        self.was_divided_by_255 = true;
    }

    /// The same rows, read as `layout`, which has the same length.
    pub(crate) fn with_layout(self, layout: &Layout) -> Result<Self, Problem> {
        if layout.is_image() == self.layout.is_image() {
            return Ok(Self { layout: layout.clone(), ..self });
        }
        Self::of_numbers(layout.clone(), self.numbers()?, self.targets)
    }

    pub(crate) fn relabel(&mut self, new_label: impl Fn(Label) -> Label) {
        if let Targets::Labels(labels) = &mut self.targets {
            for label in labels {
                *label = new_label(*label);
            }
        }
    }

    /// Swaps the rows and the columns of each image.
    pub(crate) fn transpose(&mut self) {
        let Layout::Image { height, width } = self.layout else { return };
        match &mut self.values {
            Values::Bytes(bytes) => transpose_each(bytes, height, width),
            Values::Reals(reals) => transpose_each(&mut Arc::make_mut(reals)[..], height, width),
        }
        self.layout = Layout::Image { height: width, width: height };
    }
}

fn check_finite(numbers: &[f64], width: usize) -> Result<(), Problem> {
    if !linkernels::are_finite(numbers)
        && let Some(at) = numbers.iter().position(|number| !number.is_finite())
    {
        refuse!("row {} has {}; every number must be finite", at / width + 1, numbers[at]);
    }
    Ok(())
}

fn hash_all<T: Copy + Sync, const N: usize>(
    crc: &mut crc32fast::Hasher,
    numbers: &[T],
    to_bytes: impl Fn(T) -> [u8; N] + Sync,
) {
    let hash_part = |part: &[T]| {
        let mut crc = crc32fast::Hasher::new();
        for chunk in part.chunks(2048) {
            let bytes: Vec<[u8; N]> = chunk.iter().map(|&number| to_bytes(number)).collect();
            crc.update(bytes.as_flattened());
        }
        crc
    };
    for part in numbers.par_chunks(1 << 18).map(hash_part).collect::<Vec<_>>() {
        crc.combine(&part);
    }
}

fn transpose_each<T: Copy>(pixels: &mut [T], height: usize, width: usize) {
    let mut turned = Vec::new();
    for image in pixels.chunks_mut(height * width) {
        turned.clear();
        for column in 0..width {
            turned.extend(image[column..].iter().step_by(width));
        }
        image.copy_from_slice(&turned);
    }
}
