//! From the values in a file to the features that a model sees.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use linmodels::{Rows, Samples, Scaling, Targets};
use mnist_io::{EDGE_FEATURES, Label, Layout, Set, Values};

use crate::text::short;

/// Whole numbers that reach this are taken for 8-bit grey levels.
const BRIGHT: f64 = 128.0;

/// On a table with no larger value, such as scikit-learn's diabetes, the usual rates hardly learn.
const TINY: f64 = 0.25;

/// The settings of a run that decide its samples. Runs with one view share them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct View {
    pub deskew: bool,
    pub edges: bool,
    pub scale: Option<Scale>,
    pub train_size: Option<usize>,
}

impl View {
    pub fn needs_images(self) -> bool {
        self.deskew || self.edges
    }

    /// The rule that was asked for, or else the one that suits its features.
    pub fn scale_for(self, train: &Set) -> Scale {
        match self.scale {
            Some(scale) => scale,
            None if self.edges => Scale::Divide(255.0),
            None => Scale::suiting(train),
        }
    }
}

/// A rule for scaling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    None,
    Divide(f64),
    Standard,
    MinMax,
}

impl Scale {
    /// The rule that suits these training values.
    pub fn suiting(train: &Set) -> Self {
        let (least, greatest) = train.range();
        let is_whole = match train.values() {
            Values::Bytes(_) => true,
            Values::Reals(values) => {
                least >= 0.0 && greatest <= 255.0 && values.iter().all(|value| value.fract() == 0.0)
            }
        };
        match greatest {
            _ if train.was_divided_by_255() => Self::None,
            _ if is_whole && greatest >= BRIGHT => Self::Divide(255.0),
            _ if is_whole && greatest > 0.0 => Self::Divide(greatest),
            _ if matches!(train.layout(), Layout::Table { .. }) && greatest.max(-least) < TINY => {
                Self::Standard
            }
            _ if least >= -1.0 && greatest <= 1.0 => Self::None,
            _ => Self::Standard,
        }
    }

    /// The scaling of `features`, in which one unit of the file has become `unit`.
    pub fn fit(self, features: &Set, unit: f64) -> Scaling {
        let columns = features.layout().len();
        match self {
            Self::None => Scaling::Divide(unit),
            Self::Divide(divisor) => Scaling::Divide(unit * divisor),
            Self::Standard => Scaling::standard(rows(features), columns),
            Self::MinMax => Scaling::min_max(rows(features), columns),
        }
    }

    /// What it does, to follow the words "Features are".
    pub fn explanation(self) -> String {
        match self {
            Self::None => "used as they are".into(),
            Self::Divide(divisor) => format!("divided by {}", short(divisor)),
            Self::Standard => "standardised by the training set's means and deviations".into(),
            Self::MinMax => "scaled by their ranges in the training set".into(),
        }
    }
}

impl FromStr for Scale {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text.trim(), text.trim().parse::<f64>()) {
            ("none", _) => Ok(Self::None),
            ("standard", _) => Ok(Self::Standard),
            ("min-max", _) => Ok(Self::MinMax),
            (_, Ok(divisor)) if divisor.is_normal() && divisor > 0.0 => Ok(Self::Divide(divisor)),
            _ => Err("it must be none, standard, min-max, or a number above 0 to divide by"),
        }
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => formatter.write_str("none"),
            Self::Divide(divisor) => formatter.write_str(&short(*divisor)),
            Self::Standard => formatter.write_str("standard"),
            Self::MinMax => formatter.write_str("min-max"),
        }
    }
}

/// What is done to images before they are scaled. A model carries it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preparation {
    /// Whether they are straightened.
    pub deskew: bool,
    /// Whether they are then normalised by their moments, and replaced by their edge directions.
    pub edges: bool,
    /// The least and greatest training value, for images that are not in grey levels from 0 to 255.
    pub range: Option<(f64, f64)>,
}

impl Preparation {
    pub(crate) fn new(view: View, train: &Set) -> Self {
        let range = matches!(train.layout(), Layout::Image { .. }).then(|| train.range());
        let is_bytes = matches!(train.values(), Values::Bytes(_));
        let is_grey = |&(_, greatest): &(f64, f64)| {
            is_bytes && (greatest >= BRIGHT || greatest == 0.0) || train.was_divided_by_255()
        };
        Self {
            deskew: view.deskew,
            edges: view.edges,
            range: range.filter(|range| !is_grey(range) && range.0 < range.1),
        }
    }

    /// The images in grey levels from 0 to 255.
    pub fn in_grey_levels<'a>(&self, images: &'a Set) -> Cow<'a, Set> {
        match (self.range, images.values()) {
            (Some((black, white)), _) => Cow::Owned(images.in_grey_levels(black, white)),
            (None, Values::Reals(_)) => Cow::Owned(images.in_grey_levels(0.0, 255.0)),
            (None, Values::Bytes(_)) => Cow::Borrowed(images),
        }
    }

    /// The images as the model looks at them, in grey levels.
    pub fn as_seen(&self, images: &Set) -> Set {
        let mut images = self.in_grey_levels(images);
        if self.deskew {
            images = Cow::Owned(images.deskewed());
        }
        if self.edges { images.normalised() } else { images.into_owned() }
    }

    /// The values that are then scaled.
    pub fn apply<'a>(&self, set: &'a Set) -> Cow<'a, Set> {
        if self.edges {
            Cow::Owned(self.as_seen(set).edge_directions())
        } else if self.deskew {
            Cow::Owned(self.as_seen(set))
        } else {
            Cow::Borrowed(set)
        }
    }

    /// What one unit of the training file becomes.
    pub(crate) fn unit(&self, train: &Set) -> f64 {
        match self.range {
            _ if self.edges => 1.0,
            _ if train.was_divided_by_255() => 255.0,
            Some((black, white)) if self.deskew => 255.0 / (white - black),
            _ => 1.0,
        }
    }
}

/// How many features a model sees in each sample.
pub(crate) fn feature_count(layout: &Layout, edges: bool) -> usize {
    if edges { EDGE_FEATURES } else { layout.len() }
}

/// The height and width of a sample. A row of a table has the height 1.
pub(crate) fn shape(layout: &Layout) -> (usize, usize) {
    match layout {
        Layout::Image { height, width } => (*height, *width),
        Layout::Table { columns } => (1, columns.len()),
    }
}

/// The samples of a set whose labels, if it has any, are all among `classes`.
pub(crate) fn pack(set: &Set, classes: &[Label]) -> Result<Samples> {
    let index = |label| classes.iter().position(|class| class == label).map(|index| index as u8);
    let targets = match set.targets() {
        mnist_io::Targets::Labels(labels) => {
            Targets::Classes(labels.iter().filter_map(index).collect(), classes.len())
        }
        mnist_io::Targets::Values(values) => Targets::Values(values.clone()),
    };
    pack_with(set, targets)
}

pub(crate) fn pack_with(set: &Set, targets: Targets) -> Result<Samples> {
    Ok(match set.values() {
        Values::Bytes(bytes) => Samples::from_bytes(bytes, shape(set.layout()), targets)?,
        Values::Reals(reals) => Samples::from_reals(reals.clone(), set.layout().len(), targets)?,
    })
}

/// Every value of a set, scaled.
pub(crate) fn scaled(set: &Set, scaling: &Scaling) -> Vec<f64> {
    scaling.apply(rows(set), set.layout().len())
}

fn rows(set: &Set) -> Rows<'_> {
    match set.values() {
        Values::Bytes(bytes) => Rows::Bytes(bytes),
        Values::Reals(reals) => Rows::Reals(reals),
    }
}
