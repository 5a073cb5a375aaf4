//! Rows of CSV for a model to predict.

use std::path::Path;

use super::cells::{Cells, header_of};
use super::choose::TARGET_NAMES;
use super::plain::{Precision, Role};
use super::table::Table;
use crate::emnist::is_emnist;
use crate::error::{Error, Problem, refuse};
use crate::layout::Layout;
use crate::plan::Header;
use crate::set::Set;
use crate::values::Targets;

impl Set {
    /// Reads rows without targets, such as Kaggle's `test.csv`, for a model with that `layout`.
    /// Every target is the label 0.
    ///
    /// Named columns are matched to a table's by name, and the others are left out. Otherwise the
    /// number of columns must fit, apart from an index and a column that is called the label.
    ///
    /// # Errors
    /// If the file is damaged or past a limit, or its columns do not fit the layout.
    pub fn load_unlabelled(path: &Path, layout: &Layout) -> Result<Self, Error> {
        let mut set = read(path, layout).map_err(|problem| problem.at(path))?;
        if is_emnist(path) && matches!(layout, Layout::Image { height, width } if height == width) {
            set.transpose();
        }
        Ok(set)
    }
}

fn read(path: &Path, layout: &Layout) -> Result<Set, Problem> {
    layout.check_size(0)?;
    if let Some(set) = read_in(Precision::Bytes, Table::open(path)?, layout)? {
        return Ok(set);
    }
    let set = read_in(Precision::Reals, Table::open(path)?, layout)?;
    Ok(set.expect("every finite number fits in a real"))
}

fn read_in(precision: Precision, table: Table, layout: &Layout) -> Result<Option<Set>, Problem> {
    let header = header_of(&table)?;
    let mut features = candidates(&header, layout)?;
    let (count, may_have_index) = (features.len(), features.len() == layout.len() + 1);
    if count != layout.len() && !may_have_index {
        return Err(wrong_count(count, layout));
    }

    let mut roles = vec![Role::Ignored; header.width];
    for &column in &features {
        roles[column] = Role::Numbers;
    }
    if may_have_index {
        roles[features[0]] = Role::Anything;
    }
    let Some(cells) = Cells::read(table, header, roles, precision)? else { return Ok(None) };
    if may_have_index {
        // One row cannot show that its first cell is a count.
        if cells.rows() < 2 || !cells.counts_rows(features[0]) {
            return Err(wrong_count(count, layout));
        }
        features.remove(0);
    }
    let targets = Targets::Labels(vec![0; cells.rows()]);
    cells.into_set(&features, layout.clone(), targets)
}

/// The columns that may be the model's features, in the model's order.
fn candidates(header: &Header, layout: &Layout) -> Result<Vec<usize>, Problem> {
    let mut columns: Vec<usize> = (header.index_columns()..header.width).collect();
    if let Layout::Table { columns: wanted } = layout {
        let model_has_names = !wanted.iter().all(|name| name.starts_with("column "));
        let are_in_order = header.names.get(header.index_columns()..) == Some(wanted);
        if model_has_names && !header.names.is_empty() && !are_in_order {
            return header.find_each(wanted, "the model");
        }
    }
    if columns.len() > layout.len() {
        let labels = header.find_any(&TARGET_NAMES);
        columns.retain(|column| !labels.contains(column));
    }
    if columns.is_empty() {
        refuse!("has an index, but no features");
    }
    Ok(columns)
}

fn wrong_count(count: usize, layout: &Layout) -> Problem {
    Problem::Invalid(format!(
        "has {count} columns, but the model takes {}; give exactly those, without the target",
        layout.describe()
    ))
}
