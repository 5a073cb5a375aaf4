//! NumPy's `.npz`: a zip archive of arrays, named as in Keras's `mnist.npz`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use zip::ZipArchive;

use crate::column::Fault;
use crate::error::{Error, Problem, refuse};
use crate::file_name::Part;
use crate::foreign;
use crate::layout::Layout;
use crate::limits::{self, MAX_CLASSES};
use crate::loaded::Loaded;
use crate::npy::Array;
use crate::one_hot;
use crate::options::Task;
use crate::set::Set;
use crate::values::{Label, Targets, Values};

pub(crate) type Archive = ZipArchive<BufReader<File>>;

/// An array, and the archive that it is in.
pub(crate) struct Entry<'a> {
    pub path: &'a Path,
    pub name: String,
}

impl<'a> Entry<'a> {
    /// The features and the targets in an archive that has both parts.
    pub fn of_part(path: &'a Path, part: Part) -> [Self; 2] {
        ["x", "y"].map(|letter| Self { path, name: format!("{letter}_{}", part.name()) })
    }

    /// The array of an archive that has only one, as KMNIST's do.
    pub fn only(path: &'a Path) -> Self {
        Self { path, name: "arr_0".into() }
    }

    pub fn exists(&self) -> bool {
        open(self.path).is_ok_and(|archive| self.index_in(&archive).is_some())
    }

    fn index_in(&self, archive: &Archive) -> Option<usize> {
        let file = format!("{}.npy", self.name);
        let capital = file.replace("x_", "X_").replace("y_", "Y_");
        archive.index_for_name(&file).or(archive.index_for_name(&capital))
    }

    /// Opens the array for `read`, whose problems are then this archive's.
    fn read<T>(&self, read: impl FnOnce(Array) -> Result<T, Problem>) -> Result<T, Error> {
        let result = open(self.path).and_then(|mut archive| {
            let Some(index) = self.index_in(&archive) else {
                return Err(foreign::refusal(&describe(&archive, &self.name)));
            };
            read(Array::open(&self.name, archive.by_index(index).map_err(Problem::damaged)?)?)
        });
        result.map_err(|problem| problem.at(self.path))
    }
}

pub(crate) fn open(path: &Path) -> Result<Archive, Problem> {
    Archive::new(BufReader::new(File::open(path)?)).map_err(Problem::damaged)
}

pub(crate) fn read([x, y]: [Entry; 2], part: Part, task: Task) -> Result<Loaded, Error> {
    let (rows, layout) = x.read(|array| layout_of(&array))?;
    let may_be_quantity = task == Task::Classes && part == Part::Train && !layout.is_image();
    let (targets, names) = y.read(|array| read_targets(array, rows, task, may_be_quantity))?;

    let set = match x.read(|array| read_bytes(array, &layout, &targets))? {
        Some(set) => set,
        None => x.read(|array| read_reals(array, layout, targets))?,
    };
    Ok(Loaded::new(set, names))
}

/// The number of samples, and what each of them is.
fn layout_of(array: &Array) -> Result<(usize, Layout), Problem> {
    let Array { name, shape, .. } = array;
    let layout = match shape[..] {
        [0, ..] => refuse!("{name} has no samples; check how it was saved"),
        [_] => Layout::of_flat(1)?,
        [_, columns] => Layout::of_flat(columns)?,
        [_, height, width] | [_, height, width, 1] | [_, 1, height, width] => {
            Layout::Image { height, width }
        }
        _ => refuse!(
            "{name} has shape {shape:?}; grey images are N × height × width, and a table is \
             N × features"
        ),
    };
    layout.check_size(shape[0])?;
    Ok((shape[0], layout))
}

fn read_targets(
    array: Array,
    rows: usize,
    task: Task,
    may_be_quantity: bool,
) -> Result<(Targets, BTreeMap<Label, String>), Problem> {
    let name = array.name.clone();
    let columns = match array.shape[..] {
        [count] | [count, 1] if count == rows => 1,
        [count, classes @ 2..=MAX_CLASSES] if count == rows && task == Task::Classes => classes,
        ref shape => {
            refuse!("{name} has shape {shape:?}, for {rows} samples; save one target per sample")
        }
    };
    limits::check_reals(rows, columns)?;
    if columns > 1 {
        let cells = array.reals()?;
        return match one_hot::labels(rows, columns, |row, class| cells[row * columns + class]) {
            Ok(labels) => Ok((Targets::Labels(labels), BTreeMap::new())),
            Err(row) => refuse!("{name}[{row}] is not one-hot; save one label per sample"),
        };
    }

    let locate = |fault: Fault| {
        let place = format!("{name}[{}]", fault.row);
        fault.at(&place)
    };
    let column = array.column()?;
    let targets = column.targets(task).map_err(locate)?;
    if may_be_quantity {
        column.check_is_no_quantity().map_err(locate)?;
    }
    Ok(targets)
}

/// None if the values are not bytes.
fn read_bytes(array: Array, layout: &Layout, targets: &Targets) -> Result<Option<Set>, Problem> {
    match array.greys()? {
        Some(greys) => Set::of_greys(layout, greys, targets),
        None => Ok(None),
    }
}

fn read_reals(array: Array, layout: Layout, targets: Targets) -> Result<Set, Problem> {
    limits::check_reals(targets.len(), layout.len())?;
    let name = array.name.clone();
    let reals = array.reals()?;
    if let Some(at) = reals.iter().position(|real| !real.is_finite()) {
        let (row, column, value) = (at / layout.len(), at % layout.len() + 1, reals[at]);
        refuse!("{name}[{row}] has {value} in column {column}; every feature must be finite");
    }
    Set::new(layout, Values::Reals(reals.into()), targets)
}

/// Says what an archive without the array `wanted` holds instead.
fn describe(archive: &Archive, wanted: &str) -> String {
    let files: Vec<String> = archive.file_names().flatten().map(String::from).collect();
    let arrays: Vec<_> = files.iter().filter_map(|file| file.strip_suffix(".npy")).collect();
    if !arrays.is_empty() {
        let shown = arrays[..arrays.len().min(8)].join(", ");
        format!("has no array {wanted}; its arrays are called {shown}")
    } else if files.iter().any(|file| file.ends_with("data.pkl")) {
        format!("is {} saved by PyTorch", foreign::PICKLE)
    } else if files.iter().any(|file| file == "xl/workbook.xml" || file == "content.xml") {
        format!("is {}", foreign::SPREADSHEET)
    } else {
        format!("is {}", foreign::ZIP)
    }
}
