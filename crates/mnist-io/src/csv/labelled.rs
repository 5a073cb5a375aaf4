//! Samples in CSV: one per row, with a column of targets.

use std::collections::BTreeMap;

use super::cells::{Cells, header_of};
use super::choose;
use super::plain::{Precision, Role};
use super::table::Table;
use crate::error::{Problem, refuse};
use crate::file_name::Part;
use crate::loaded::Loaded;
use crate::one_hot;
use crate::options::{Options, Task};
use crate::plan::{Header, Plan};
use crate::values::{Label, Targets};

/// Reads the table that `open` opens. A test file follows the plan of its `training` file.
pub(crate) fn read(
    open: impl Fn() -> Result<Table, Problem>,
    part: Part,
    options: &Options,
    training: Option<&Plan>,
) -> Result<Loaded, Problem> {
    if let Some(loaded) = read_in(Precision::Bytes, open()?, part, options, training)? {
        return Ok(loaded);
    }
    let loaded = read_in(Precision::Reals, open()?, part, options, training)?;
    Ok(loaded.expect("every finite number fits in a real"))
}

fn read_in(
    precision: Precision,
    table: Table,
    part: Part,
    options: &Options,
    training: Option<&Plan>,
) -> Result<Option<Loaded>, Problem> {
    let Some((cells, plan)) = read_cells(precision, table, options, training)? else {
        return Ok(None);
    };
    let layout = plan.layout();
    let (targets, class_names) = match plan.target[..] {
        [at] => {
            let (column, locate) = (cells.column(at), |fault| cells.problem(at, fault));
            let targets = column.targets(options.task).map_err(locate)?;
            if options.task == Task::Classes && part == Part::Train && !layout.is_image() {
                column.check_is_no_quantity().map_err(locate)?;
            }
            targets
        }
        _ => (one_hot_labels(&cells, &plan)?, one_hot_names(&plan)),
    };
    let has_text_labels = plan.target.len() == 1 && !class_names.is_empty();
    let set = cells.into_set(&plan.features, layout, targets)?;
    Ok(set.map(|set| Loaded { set, class_names, has_text_labels, plan: Some(plan) }))
}

/// The cells, and what each column is for. None if the numbers do not fit in `precision`.
fn read_cells(
    precision: Precision,
    table: Table,
    options: &Options,
    training: Option<&Plan>,
) -> Result<Option<(Cells, Plan)>, Problem> {
    let header = header_of(&table)?;
    if let Some(training) = training
        && let Some(plan) = training.for_test_file(&header)?
    {
        let cells = Cells::read(table, header, planned_roles(&plan), precision)?;
        return Ok(cells.map(|cells| (cells, plan)));
    }

    let named = choose::named_target(&header, options)?;
    let roles = open_roles(&header, named);
    let Some(cells) = Cells::read(table, header, roles, precision)? else { return Ok(None) };
    let plan = match (choose::plan(&cells, named, options), training) {
        // A few images may not show which end has the labels, but the training file did.
        (Err(Problem::Ambiguous(_)), Some(plan)) if plan.header == cells.header => plan.clone(),
        (plan, _) => plan?,
    };
    Ok(Some((cells, plan)))
}

fn planned_roles(plan: &Plan) -> Vec<Role> {
    let mut roles = vec![Role::Ignored; plan.header.width];
    for &column in plan.features.iter().chain(&plan.target) {
        roles[column] = Role::Numbers;
    }
    roles[plan.target[0]] = Role::Anything;
    roles
}

/// Before there is a plan, the first column may be an index, and either end may be the target.
fn open_roles(header: &Header, named: Option<usize>) -> Vec<Role> {
    let start = header.index_columns();
    let undecided = match named {
        Some(target) => vec![start, target],
        None => vec![start, start + 1, header.width - 1],
    };
    let role = |column: usize| match column {
        _ if undecided.contains(&column) => Role::Anything,
        _ if column < start => Role::Ignored,
        _ => Role::Numbers,
    };
    (0..header.width).map(role).collect()
}

fn one_hot_labels(cells: &Cells, plan: &Plan) -> Result<Targets, Problem> {
    let cell = |row, class: usize| cells.number(row, plan.target[class]);
    match one_hot::labels(cells.rows(), plan.target.len(), cell) {
        Ok(labels) => Ok(Targets::Labels(labels)),
        Err(row) => {
            refuse!("line {} needs exactly one 1 in {}", cells.line(row), plan.describe_target())
        }
    }
}

/// The names of the one-hot columns, unless they only number the classes, as `y0` and `y1` do.
fn one_hot_names(plan: &Plan) -> BTreeMap<Label, String> {
    let names: Vec<String> = plan.target.iter().map(|&column| plan.header.name(column)).collect();
    if names.iter().all(|name| name.ends_with(|c: char| c.is_ascii_digit())) {
        return BTreeMap::new();
    }
    (0..).zip(names).collect()
}
