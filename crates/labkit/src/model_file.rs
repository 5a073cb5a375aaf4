//! `model.json`: a trained model with all that it takes to use it.

use std::borrow::Cow;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use linmodels::nalgebra::{DMatrix, DVector};
use linmodels::{Link, Model, Scaling, Targets, Task};
use mnist_io::{Label, Layout, MAX_CLASSES, MAX_COLUMNS, Set, Values};
use serde::{Deserialize, Serialize};

use crate::data::feature_names;
use crate::preparation::{Preparation, feature_count, pack_with, scaled, shape};

const FORMAT: &str = "linear-labs-model";
const VERSION: u64 = 2;
/// Twice the size of the largest model.
const MAX_BYTES: u64 = 256 << 20;
/// Images whose values span this many times more than the training images did are on another scale.
const OTHER_SCALE: f64 = 4.0;

/// A model and what it was trained on.
#[derive(Debug, PartialEq)]
pub struct SavedModel {
    /// The name of its loss, which is only a label.
    pub loss: String,
    /// The classes, in the model's order. There are none in regression.
    pub classes: Vec<Label>,
    /// What each class is called.
    pub class_names: Vec<String>,
    /// The size of its images, or the columns of its table.
    pub layout: Layout,
    /// What is done to images first.
    pub preparation: Preparation,
    /// The weights and the scaling.
    pub model: Model,
}

/// What every version of the file begins with.
#[derive(Deserialize)]
struct Preamble {
    format: String,
    version: u64,
}

/// Version 1 has the same keys, but for those with a default.
#[derive(Deserialize, Serialize)]
struct Document {
    format: String,
    version: u64,
    loss: String,
    #[serde(with = "LinkName")]
    link: Link,
    classes: Vec<Label>,
    class_names: Vec<String>,
    height: usize,
    width: usize,
    #[serde(default)]
    feature_names: Option<Vec<String>>,
    preprocessing: Preprocessing,
    bias: Vec<f64>,
    weights: Vec<Vec<f64>>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Link", rename_all = "lowercase")]
enum LinkName {
    None,
    Sigmoid,
    Softmax,
}

/// x = (value − offset) / divisor, after the [`Preparation`].
#[derive(Deserialize, Serialize)]
struct Preprocessing {
    deskew: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    edges: bool,
    #[serde(default)]
    range: Option<(f64, f64)>,
    offset: PerColumn,
    divisor: PerColumn,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum PerColumn {
    All(f64),
    Each(Vec<f64>),
}

impl SavedModel {
    /// Reads and checks a model file.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let metadata = path.metadata().context("cannot be read")?;
            ensure!(
                metadata.is_file() && metadata.len() <= MAX_BYTES,
                "is not a model; name the model.json in a run's folder"
            );
            let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new()
                .strip_bom(true)
                .build(File::open(path)?);
            Self::parse(
                &std::io::read_to_string(BufReader::new(decoder)).context("is not a model.json")?,
            )
        };
        read().with_context(|| path.display().to_string())
    }

    /// Checks the text of a model file.
    pub fn parse(json: &str) -> Result<Self> {
        const DAMAGED: &str =
            "is damaged, or is not a model.json; run the lab again to write a new one";
        let Preamble { format, version } = serde_json::from_str(json).context(DAMAGED)?;
        ensure!(format == FORMAT && version > 0, DAMAGED);
        ensure!(
            version <= VERSION,
            "has format version {version}, newer than this program's {VERSION}; update Linear Labs"
        );
        serde_json::from_str(json)
            .map_err(Into::into)
            .and_then(Document::into_model)
            .context(DAMAGED)
    }

    /// The text of the file.
    pub fn to_json(&self) -> Result<String> {
        let (offset, divisor) = match self.model.scaling.clone() {
            Scaling::Divide(divisor) => (PerColumn::All(0.0), PerColumn::All(divisor)),
            Scaling::PerColumn { offset, divisor } => {
                (PerColumn::Each(offset), PerColumn::Each(divisor))
            }
        };
        let (Preparation { deskew, edges, range }, (height, width)) =
            (self.preparation, shape(&self.layout));
        let document = Document {
            format: FORMAT.into(),
            version: VERSION,
            loss: self.loss.clone(),
            link: self.model.link,
            classes: self.classes.clone(),
            class_names: self.class_names.clone(),
            height,
            width,
            feature_names: feature_names(&self.layout).cloned(),
            preprocessing: Preprocessing { deskew, edges, range, offset, divisor },
            bias: self.model.bias.as_slice().to_vec(),
            weights: self
                .model
                .weights
                .row_iter()
                .map(|row| row.iter().copied().collect())
                .collect(),
        };
        Ok(serde_json::to_string(&document)? + "\n")
    }

    /// What it is for.
    pub fn task(&self) -> Task {
        match (self.classes.len(), self.model.bias.len()) {
            (0, _) => Task::Regression,
            (_, 1) => Task::TwoClasses,
            _ => Task::ManyClasses,
        }
    }

    /// The scores of samples like those that it was trained on, with a column per sample.
    pub fn scores(&self, set: &Set) -> Result<DMatrix<f64>> {
        let samples =
            pack_with(&self.preparation.apply(set), Targets::Values(vec![0.0; set.len()]))?;
        let scores = self.model.scores(&samples)?;
        ensure!(
            scores.iter().all(|z| z.is_finite()),
            "the model's weights or these values are so large that the scores overflow"
        );
        Ok(scores)
    }

    /// Other data, in the columns and on the scale that the model was trained on.
    pub fn align<'a>(&self, set: &'a Set) -> Result<Cow<'a, Set>> {
        let rebuilt = |values: Values| {
            Ok(Cow::Owned(Set::new(self.layout.clone(), values, set.targets().clone())?))
        };
        let numbers =
            || scaled(set, &Scaling::Divide(if set.was_divided_by_255() { 255.0 } else { 1.0 }));
        let order = self.columns_in(set.layout())?;
        if let Layout::Table { .. } = self.layout {
            let (numbers, width) = (numbers(), set.layout().len());
            let ordered = numbers.chunks(width).flat_map(|row| order.iter().map(|&j| row[j]));
            return rebuilt(Values::Reals(Vec::from_iter(ordered).into()));
        }

        let (least, greatest) = set.range();
        let is_bytes = matches!(set.values(), Values::Bytes(_));
        let (black, white) = self.preparation.range.unwrap_or((0.0, 255.0));
        let unit =
            if set.was_divided_by_255() && self.preparation.range.is_some() { 255.0 } else { 1.0 };
        let (span, slack) = ((greatest - least) / unit, (white - black) / OTHER_SCALE);
        let is_unit =
            !is_bytes && self.preparation.range.is_none() && least >= 0.0 && greatest <= 1.0;
        ensure!(
            is_unit
                || least / unit >= black - slack
                    && span <= OTHER_SCALE * (white - black)
                    && (is_bytes || span == 0.0 || span >= slack / 2.0),
            "the model was trained on values from {black} to {white}, but these run from {least} to {greatest}; save both on one scale"
        );
        match (is_unit, unit == 1.0) {
            (true, _) => rebuilt(set.in_grey_levels(0.0, 1.0).values().clone()),
            (false, false) => rebuilt(Values::Reals(numbers().into())),
            (false, true) if *set.layout() == self.layout => Ok(Cow::Borrowed(set)),
            (false, true) => rebuilt(set.values().clone()),
        }
    }

    /// Where each of the model's columns is in `found`.
    fn columns_in(&self, found: &Layout) -> Result<Vec<usize>> {
        let named = |layout| {
            feature_names(layout)
                .filter(|names| !names.iter().all(|name| name.starts_with("column ")))
        };
        if let (Some(wanted), Some(names)) = (named(&self.layout), named(found))
            && wanted != names
        {
            let place = |name: &String| {
                names.iter().position(|found| found == name).with_context(|| {
                    format!("the model needs a column {name:?}, which this data lacks")
                })
            };
            return wanted.iter().map(place).collect();
        }
        let describe = |layout: &Layout| match layout {
            Layout::Image { height, width } => format!("images of {height} × {width}"),
            Layout::Table { columns } => format!("rows of {} features", columns.len()),
        };
        let are_images = feature_names(&self.layout).or(feature_names(found)).is_none();
        ensure!(
            if are_images { self.layout == *found } else { self.layout.len() == found.len() },
            "the model takes {}, but these are {}; give --data the data that it was trained on",
            describe(&self.layout),
            describe(found)
        );
        Ok((0..found.len()).collect())
    }
}

impl Document {
    fn into_model(self) -> Result<SavedModel> {
        let (size, outputs, classes) =
            (self.height.saturating_mul(self.width), self.bias.len(), self.classes.len());
        ensure!((1..=MAX_COLUMNS).contains(&size), "its image size is impossible");
        ensure!(
            classes != 1 && classes <= MAX_CLASSES && self.classes.iter().all_unique(),
            "it needs 2 to 256 different classes"
        );
        ensure!(self.class_names.len() == classes, "it needs one name per class");
        let (is_binary, has_one_each) =
            (outputs == 1 && classes == 2, outputs == classes && classes > 0);
        let suits_link = match self.link {
            Link::None => is_binary || has_one_each || (outputs, classes) == (1, 0),
            Link::Sigmoid => is_binary,
            Link::Softmax => has_one_each,
        };
        ensure!(suits_link, "its bias does not fit its classes and link");

        let Preprocessing { deskew, edges, range, offset, divisor } = self.preprocessing;
        let layout = self
            .feature_names
            .map_or(Layout::Image { height: self.height, width: self.width }, |columns| {
                Layout::Table { columns }
            });
        ensure!(layout.len() == size, "it needs one name per feature");
        let features = feature_count(&layout, edges);
        let is_whole =
            self.weights.len() == outputs && self.weights.iter().all(|row| row.len() == features);
        ensure!(is_whole, "its weights are not {outputs} × {features}");
        let scaling = match (offset, divisor) {
            (PerColumn::All(0.0), PerColumn::All(divisor)) => Scaling::Divide(divisor),
            (PerColumn::Each(offset), PerColumn::Each(divisor)) => {
                Scaling::PerColumn { offset, divisor }
            }
            _ => bail!("its preprocessing mixes numbers and lists"),
        };
        let fits =
            scaling.validate(features).is_ok() && range.is_none_or(|(black, white)| black < white);
        ensure!(
            fits && (feature_names(&layout).is_none() || !(deskew || edges)),
            "its preprocessing does not fit its samples"
        );

        let weights =
            DMatrix::from_fn(outputs, features, |output, column| self.weights[output][column]);
        Ok(SavedModel {
            loss: self.loss,
            classes: self.classes,
            class_names: self.class_names,
            layout,
            preparation: Preparation { deskew, edges, range },
            model: Model { weights, bias: DVector::from_vec(self.bias), scaling, link: self.link },
        })
    }
}
