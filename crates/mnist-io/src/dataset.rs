//! A training set and a test set, from whatever form they come in.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::csv_images::{self, LabelColumn};
use crate::error::{Error, Problem};
use crate::folder::{Folder, words};
use crate::grey::{Loaded, Scale};
use crate::idx::{self, Idx};
use crate::images::{Images, check_classes};
use crate::known::Known;
use crate::npz;
use crate::source::{self, Kind};

/// Images to learn from, and images to be tested on.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The training set.
    pub train: Images,
    /// The test set.
    pub test: Images,
    /// Which data set this is, if its content is a well-known one's.
    pub known: Option<Known>,
    /// Where the test set came from.
    pub split: Split,
}

/// Where a test set came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// It was supplied as such.
    Given,
    /// One file held a [`Known`] data set, whose last 10,000 rows are its test set.
    Standard,
    /// It is the last seventh of each class, rounded down, of one file.
    LastSeventh,
}

/// What [`Dataset::load`] may need to be told.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A test set to use: a whole CSV file, or the test part of a folder or an `.npz`.
    pub test: Option<PathBuf>,
    /// Which column of a CSV file holds the labels.
    pub label_column: Option<LabelColumn>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Train,
    Test,
}

impl Part {
    pub fn name(self) -> &'static str {
        if self == Self::Train { "train" } else { "test" }
    }
}

impl Dataset {
    /// The full MNIST, which is built into this crate.
    pub fn mnist() -> Self {
        macro_rules! built_in {
            ($name:literal) => {{
                let bytes: &[u8] = include_bytes!(concat!("../data/", $name, "-ubyte.gz"));
                Idx::open(Path::new($name), source::unpack(Box::new(bytes)))?
            }};
        }
        let (train, test) = rayon::join(
            || idx::read(built_in!("train-images-idx3"), built_in!("train-labels-idx1")),
            || idx::read(built_in!("t10k-images-idx3"), built_in!("t10k-labels-idx1")),
        );
        let [train, test] = [train, test].map(|part| part.expect("MNIST is sound").images);
        Self { train, test, known: Some(Known::Mnist), split: Split::Given }
    }

    /// MNIST's training set, with the test set that [`Self::load_test`] finds at `path`.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn mnist_tested_on(path: &Path, options: &Options) -> Result<Self, Error> {
        let test = locate(path, Part::Test)?.read(options)?;
        Self::pair(Loaded { images: Self::mnist().train, scale: Scale::Bytes, names: vec![] }, test)
            .map_err(|problem| problem.at(path))
    }

    /// Reads a folder of IDX or CSV files, an `.npz` archive or a CSV file.
    ///
    /// # Errors
    /// If the data is missing, damaged, ambiguous or past a limit.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Error> {
        let test_path = options.test.as_deref().unwrap_or(path);
        if options.test.is_none() && Self::is_one_table(path) {
            let all = locate(path, Part::Train)?.read(options)?;
            return Self::split(all.images).map_err(|problem| problem.at(path));
        }
        let (train, test) = (locate(path, Part::Train)?, locate(test_path, Part::Test)?);
        // The smaller file first, so that its faults are reported without a wait.
        let (test, train) = (test.read(options)?, train.read(options)?);
        Self::pair(train, test).map_err(|problem| problem.at(test_path))
    }

    /// Whether `path` holds a single CSV file, which [`Self::load`] would split.
    pub fn is_one_table(path: &Path) -> bool {
        let parts = (locate(path, Part::Train), locate(path, Part::Test));
        matches!(parts, (Ok(Files::Csv(train)), Ok(Files::Csv(test))) if train == test)
    }

    /// Reads only the test part of a folder or an `.npz`, or the whole of a CSV file.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn load_test(path: &Path, options: &Options) -> Result<Images, Error> {
        Ok(locate(path, Part::Test)?.read(options)?.images)
    }

    fn pair(train: Loaded, test: Loaded) -> Result<Self, Problem> {
        check_match(&train, &test)?;
        let known = Known::recognise(&train.images, &test.images);
        Ok(Self { train: train.images, test: test.images, known, split: Split::Given })
    }

    fn split(all: Images) -> Result<Self, Problem> {
        if all.len() == 70_000 {
            let (train, test) = (all.filter(|i| i < 60_000), all.filter(|i| i >= 60_000));
            if let known @ Some(_) = Known::recognise(&train, &test) {
                return Ok(Self { train, test, known, split: Split::Standard });
            }
        }
        // By class, because files sorted by class are common.
        let mut members: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, label) in all.labels().iter().enumerate() {
            members.entry(label).or_default().push(index);
        }
        let mut is_test = vec![false; all.len()];
        for class in members.values() {
            class.iter().rev().take(class.len() / 7).for_each(|&index| is_test[index] = true);
        }
        let (train, test) = (all.filter(|i| !is_test[i]), all.filter(|i| is_test[i]));
        if test.is_empty() {
            let message =
                "has under 7 images of each class, too few to spare a test set; add --test-data";
            return Err(Problem::Invalid(message.into()));
        }
        Ok(Self { train, test, known: None, split: Split::LastSeventh })
    }
}

/// Where one part of a data set is.
enum Files {
    Idx { images: PathBuf, labels: PathBuf },
    Npz(PathBuf, Part),
    Csv(PathBuf),
}

fn locate(path: &Path, part: Part) -> Result<Files, Error> {
    if !path.is_dir() {
        return match source::open(path).map_err(|problem| problem.at(path))?.0 {
            Kind::Zip => Ok(Files::Npz(path.into(), part)),
            Kind::Text => Ok(Files::Csv(path.into())),
            Kind::Idx => {
                let message =
                    "is one IDX file; name the folder that holds the images and the labels";
                Err(Problem::Invalid(message.into()).at(path))
            }
        };
    }
    let folder = Folder::list(path)?;
    if folder.has_idx() {
        let labels = folder.idx(part, "labels")?.into();
        return Ok(Files::Idx { images: folder.idx(part, "images")?.into(), labels });
    }
    let file = match (folder.csv(part)?, folder.npz()?) {
        (Some(csv), Some(npz)) => {
            let (csv, npz) = (csv.display(), npz.display());
            let message = format!("holds several data sets, {csv} and {npz}; name the file to use");
            return Err(Problem::Ambiguous(message).at(path));
        }
        (Some(file), None) | (None, Some(file)) => Some(file),
        (None, None) => folder.only_csv()?,
    };
    locate(
        file.ok_or_else(|| folder.lacks("IDX, npz or CSV data; unpack any zip archive first"))?,
        part,
    )
}

impl Files {
    fn read(&self, options: &Options) -> Result<Loaded, Error> {
        match self {
            Self::Csv(path) => {
                csv_images::read(path, options.label_column.as_ref()).map_err(|e| e.at(path))
            }
            Self::Npz(path, part) => npz::read(path, *part).map_err(|e| e.at(path)),
            Self::Idx { images, labels } => {
                let open = |path| Idx::open(path, source::open(path));
                let mut loaded = idx::read(open(images)?, open(labels)?)?;
                // EMNIST stores its images column by column.
                if words(images).iter().any(|word| word == "emnist") {
                    loaded.images = loaded.images.transposed();
                }
                Ok(loaded)
            }
        }
    }
}

fn check_match(train: &Loaded, test: &Loaded) -> Result<(), Problem> {
    let ((height, width), (test_height, test_width)) = (train.images.shape(), test.images.shape());
    if (height, width) != (test_height, test_width) {
        return Err(Problem::Invalid(format!(
            "the test images are {test_height} × {test_width} but the training images are \
             {height} × {width}; use sets that belong together"
        )));
    }
    let [names, test_names] = [train, test].map(|set| BTreeSet::from_iter(&set.names));
    if names == test_names && train.names != test.names {
        let message = "the test columns are in another order than the training columns; save both in one order";
        return Err(Problem::Invalid(message.into()));
    }
    let range = |scale| if scale == Scale::Unit { "0 to 1" } else { "0 to 255" };
    if train.scale != test.scale && ![train.scale, test.scale].contains(&Scale::Blank) {
        return Err(Problem::Invalid(format!(
            "the test pixels run from {} but the training pixels from {}; save both on one scale",
            range(test.scale),
            range(train.scale)
        )));
    }
    let classes = [&train.images, &test.images].into_iter().flat_map(Images::classes);
    check_classes(classes.collect::<BTreeSet<_>>().len())
}
