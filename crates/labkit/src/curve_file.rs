//! Curve files: our `curves.csv`, or whatever a student's script or spreadsheet saved.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use linmodels::Figures;
use mnist_io::{Table, number};

const FORMS: &str = "A curve file has columns named A, B and C (any of them, with or without an epoch \
    column), or three unnamed columns or rows in that order";
const MAX_POINTS: usize = 10_000_000;

/// One number of a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The epochs or iterations completed.
    pub step: usize,
    /// The value. Accuracies are fractions, even if the file had percentages.
    pub value: f64,
    /// What the last digit that the file prints is worth.
    pub resolution: f64,
}

/// The curves of one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CurveFile {
    /// Curves A, B and C. One that the file lacks is empty.
    pub curves: [Vec<Reading>; 3],
    /// The loss on the test set, if the file has it.
    pub test_loss: Vec<Reading>,
    /// The loss on each batch, if the file has it.
    pub batch_loss: Vec<Reading>,
    /// Whether its steps are iterations and not epochs.
    pub by_iterations: bool,
    /// Whether the first point might be that of the untrained weights: it is numbered 0, or not at all.
    may_start_untrained: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Curve(usize),
    TestLoss,
    BatchLoss,
    Step,
    /// Row numbers, which count the steps unless another column does.
    Index,
}

/// A column of the file, or a row if it was saved that way: a name, and cells with their lines.
struct Column {
    name: String,
    cells: Vec<(u64, String)>,
}

impl CurveFile {
    /// Reads a file in any of the accepted forms.
    pub fn read(path: &Path) -> Result<Self> {
        let table = Table::open(path).map_err(|problem| match problem {
            mnist_io::Problem::Io(_) => anyhow!(problem),
            _ => anyhow!("{problem}. {FORMS}"),
        });
        let parse = |table| Self::parse(table).map_err(|error| anyhow!("{error}. {FORMS}"));
        table.and_then(parse).with_context(|| path.display().to_string())
    }

    fn parse(table: Table) -> Result<Self> {
        let columns = columns(table)?;
        let roles = roles(&columns)?;
        let find =
            |role| roles.iter().position(|&found| found == Some(role)).map(|at| &columns[at]);
        let counter = find(Role::Step).or(find(Role::Index));
        let counted = counter.map_or_else(|| Ok((0..columns[0].cells.len()).collect()), steps)?;
        let may_start_untrained = counted[0] == 0;
        let steps =
            counted.iter().map(|step| step + usize::from(may_start_untrained)).collect_vec();

        let series = |role| {
            find(role).map_or(Ok(vec![]), |column| {
                readings(column, &steps, matches!(role, Role::Curve(0 | 1)))
            })
        };
        let file = Self {
            curves: [series(Role::Curve(0))?, series(Role::Curve(1))?, series(Role::Curve(2))?],
            test_loss: series(Role::TestLoss)?,
            batch_loss: series(Role::BatchLoss)?,
            by_iterations: counter
                .is_some_and(|column| column.name.to_lowercase().starts_with("iter")),
            may_start_untrained,
        };
        ensure!(
            file.steps() > 0,
            "line {} and those below have no values of A, B or C",
            columns[0].cells[0].0
        );
        Ok(file)
    }

    /// The last step that it has a value for.
    pub fn steps(&self) -> usize {
        self.curves
            .iter()
            .chain([&self.batch_loss])
            .filter_map(|curve| curve.last())
            .map(|last| last.step)
            .max()
            .unwrap_or(0)
    }

    /// Drops the first point if it shows the weights before training, whose figures are among `starts`.
    pub(crate) fn drop_untrained(&mut self, starts: &[Figures]) {
        let first = |curve: usize| self.curves[curve].first().filter(|first| first.step == 1);
        let is_untrained = |start: &Figures| match first(2) {
            Some(c) => c.is_near(start.objective, 1e-5 * start.objective),
            // With every score at 0, what is predicted depends on how the code breaks ties.
            None => [start.train_accuracy, start.test_accuracy].into_iter().enumerate().all(
                |(curve, share)| {
                    first(curve).is_none_or(|first| {
                        [share, 1.0 - share, 0.0].iter().any(|&share| first.is_near(share, 1e-6))
                    })
                },
            ),
        };
        if starts.iter().any(is_untrained) {
            self.drop_first();
        }
    }

    /// Drops the first point if it is what zero weights give for one of the labs' losses, whatever the data.
    pub fn drop_any_untrained(&mut self) {
        let mut at_zero =
            [0.5, 1.0].into_iter().chain((2..=10).map(|classes| f64::from(classes).ln()));
        let is_untrained =
            match (self.curves[2].first(), self.curves[..2].iter().find(|curve| curve.len() > 1)) {
                (Some(c), _) => at_zero.any(|loss| c.is_near(loss, 1e-6)),
                (None, accuracy) => {
                    accuracy.is_some_and(|a| a[0].value < 0.6 && a[1].value > a[0].value + 0.25)
                }
            };
        if is_untrained {
            self.drop_first();
        }
    }

    fn drop_first(&mut self) {
        if self.may_start_untrained && self.steps() > 1 {
            self.may_start_untrained = false;
            for series in self.curves.iter_mut().chain([&mut self.test_loss, &mut self.batch_loss])
            {
                series.retain(|reading| reading.step > 1);
                series.iter_mut().for_each(|reading| reading.step -= 1);
            }
        }
    }
}

impl Reading {
    /// Whether it has too few digits to show anything.
    pub(crate) fn is_vague(&self) -> bool {
        self.resolution > 0.005 && self.resolution > 0.005 * self.value.abs()
    }

    /// Whether `value`, give or take `tolerance`, would be printed as this.
    pub(crate) fn is_near(self, value: f64, tolerance: f64) -> bool {
        (self.value - value).abs() <= 0.500_001 * self.resolution + tolerance
    }
}

fn columns(mut table: Table) -> Result<Vec<Column>> {
    let mut header = table.header().unwrap_or_default().to_vec();
    let (mut rows, mut cells) = (Vec::new(), 0);
    while let Some(row) = table.next_row()? {
        rows.push((row.line(), row.cells()));
        cells += rows[rows.len() - 1].1.len();
        ensure!(
            rows.len() <= MAX_POINTS && cells <= 8 * MAX_POINTS,
            "line {} is past the limit of 10 million points",
            row.line()
        );
        ensure!(
            rows.len() <= 8 || rows[0].1.len() <= 100,
            "line {} has too many columns for curves",
            rows[0].0
        );
    }
    let width = if header.is_empty() { rows[0].1.len() } else { header.len() };
    if let Some((line, row)) =
        rows.iter().find(|(_, row)| row.len() > width || header.is_empty() && row.len() < width)
    {
        bail!("line {line} has {} cells where the table has {width}", row.len());
    }
    // pandas numbers the columns that have no names.
    if header.iter().skip(1).all(|name| number(name).is_some()) && header.len() > 1 {
        header.iter_mut().filter(|name| number(name).is_some()).for_each(|name| *name = "#".into());
    }
    let is_unnamed = header.iter().all(|name| name == "#" || role(name) == Some(Role::Index));
    let rows_are_named =
        rows.iter().all(|(_, row)| number(&row[0]).is_none() && !row[0].ends_with('%'))
            && rows.iter().any(|(_, row)| matches!(role(&row[0]), Some(Role::Curve(_))));
    let counts_up = rows
        .iter()
        .map(|(_, row)| number(&row[0]))
        .tuple_windows()
        .all(|(a, b)| a.map(|a| a + 1.0) == b);
    let indexed = header.first().is_some_and(|name| name.is_empty());
    if rows_are_named || is_unnamed && rows.len() == 3 && (width > 4 || width != 3 && !counts_up) {
        let skipped = usize::from(rows_are_named || indexed);
        let column = |(line, row): (u64, Vec<String>)| Column {
            name: if rows_are_named { row[0].clone() } else { "#".into() },
            cells: (skipped..width)
                .map(|at| (line, row.get(at).cloned().unwrap_or_default()))
                .collect(),
        };
        ensure!(width > skipped, "line {} has a name but no numbers", rows[0].0);
        return Ok(rows.into_iter().map(column).collect());
    }
    let column = |at: usize| Column {
        name: header.get(at).map_or("#".into(), String::clone),
        cells: rows
            .iter_mut()
            .map(|(line, row)| (*line, row.get_mut(at).map(std::mem::take).unwrap_or_default()))
            .collect(),
    };
    Ok((0..width).map(column).collect())
}

fn role(name: &str) -> Option<Role> {
    let name: String = name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    match name.trim_start_matches("curve") {
        "a" | "trainaccuracy" | "trainacc" | "trainingaccuracy" => Some(Role::Curve(0)),
        "b" | "testaccuracy" | "testacc" => Some(Role::Curve(1)),
        "c" | "objective" => Some(Role::Curve(2)),
        "testloss" => Some(Role::TestLoss),
        "batchloss" => Some(Role::BatchLoss),
        "epoch" | "epochs" | "iteration" | "iterations" | "step" => Some(Role::Step),
        "" | "index" | "unnamed0" => Some(Role::Index),
        _ => None,
    }
}

/// What each column holds. A column without a name is called `#`.
fn roles(columns: &[Column]) -> Result<Vec<Option<Role>>> {
    let line = columns[0].cells[0].0;
    let curves = (0..3).map(|curve| Some(Role::Curve(curve)));
    if columns.iter().skip(1).all(|column| column.name == "#")
        && role(&columns[0].name) == Some(Role::Index)
    {
        return match columns.len() {
            3 if is_three_by_three_ambiguous(columns) => bail!(
                "line {line} starts a 3 × 3 table that may be rows or columns; name the columns"
            ),
            3 => Ok(curves.collect()),
            4 => Ok([Some(Role::Index)].into_iter().chain(curves).collect()),
            count => bail!("line {line} has {count} unnamed columns"),
        };
    }
    let mut roles = columns.iter().map(|column| role(&column.name)).collect_vec();
    // Where there is no objective, the training loss stands for it.
    let is_loss = |column: &Column| {
        ["trainloss", "loss"].contains(&&*column.name.to_lowercase().replace(['_', ' '], ""))
    };
    if let Some(loss) =
        columns.iter().position(is_loss).filter(|_| !roles.contains(&Some(Role::Curve(2))))
    {
        roles[loss] = Some(Role::Curve(2));
    }
    let named = roles.iter().flatten().filter(|&&role| role != Role::Index);
    ensure!(named.clone().all_unique(), "the header above line {line} names one curve twice");
    ensure!(
        named.clone().any(|role| matches!(role, Role::Curve(_))),
        "the header above line {line} names none of A, B and C"
    );
    Ok(roles)
}

/// Three epochs without names read either way. In columns, A and B resemble each other in every row.
fn is_three_by_three_ambiguous(columns: &[Column]) -> bool {
    let cell = |row: usize, column: usize| {
        columns[column].cells.get(row).and_then(|cell| number(cell.1.trim_end_matches('%')))
    };
    let gap = |a: Option<f64>, b: Option<f64>| a.zip(b).map_or(0.0, |(a, b)| (a - b).abs());
    columns[0].cells.len() == 3 && gap(cell(0, 0), cell(2, 0)) >= gap(cell(0, 0), cell(0, 2))
}

fn steps(column: &Column) -> Result<Vec<usize>> {
    let mut steps: Vec<usize> = Vec::new();
    for (line, cell) in &column.cells {
        let step = number(cell)
            .filter(|step| step.fract() == 0.0 && (0.0..=MAX_POINTS as f64).contains(step));
        match step.map(|step| step as usize) {
            Some(step) if steps.last().is_none_or(|&last| last < step) => steps.push(step),
            _ => bail!(
                "line {line} has the epoch {:?}, but epochs are whole numbers that rise",
                shortened(cell)
            ),
        }
    }
    Ok(steps)
}

fn readings(column: &Column, steps: &[usize], is_accuracy: bool) -> Result<Vec<Reading>> {
    let (mut readings, mut decimals, mut digits, mut in_percent) = (Vec::new(), i32::MIN, 1, false);
    for ((line, cell), &step) in
        column.cells.iter().zip(steps).filter(|((_, cell), _)| !cell.is_empty())
    {
        let text = cell.trim_end_matches('%');
        let Some(value) = number(text)
            .filter(|value| !is_accuracy || value.is_nan() || (0.0..=100.0).contains(value))
        else {
            bail!(
                "line {line} has {:?} where {} should be",
                shortened(cell),
                if is_accuracy { "an accuracy" } else { "a number" }
            );
        };
        in_percent |= text.len() < cell.len() || is_accuracy && value > 1.0;
        if value.is_finite() {
            let printed = printed_digits(text);
            (decimals, digits) = (decimals.max(printed.0), digits.max(printed.1));
        }
        readings.push(Reading { step, value, resolution: 0.0 });
    }
    // Trailing zeros are often dropped, so the column's longest number tells its precision. That is
    // a count of decimals or of significant digits, and the coarser reading is the safe one.
    for Reading { value, resolution, .. } in &mut readings {
        let magnitude = if value.is_normal() { value.abs().log10().floor() as i32 } else { -400 };
        let divisor = if in_percent { 100.0 } else { 1.0 };
        *resolution =
            10f64.powi((magnitude + 1 - digits).max(decimals.saturating_neg()).min(300)) / divisor;
        *value /= divisor;
    }
    Ok(readings)
}

/// The decimal places and the significant digits of a number as it is written.
fn printed_digits(text: &str) -> (i32, i32) {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count().min(400) as i32;
    let decimals = mantissa.split_once(['.', ',']).map_or(0, |(_, fraction)| digits(fraction));
    let significant = mantissa.trim_start_matches(|c: char| !('1'..='9').contains(&c));
    (decimals.saturating_sub(exponent.trim().parse().unwrap_or(0)), digits(significant))
}

fn shortened(cell: &str) -> String {
    cell.chars().take(30).collect()
}
