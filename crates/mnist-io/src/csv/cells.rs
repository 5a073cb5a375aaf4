//! The cells of a CSV file, held in memory until it is known what each column is for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::plain::{Parsed, Precision, Role};
use super::table::{Block, Row, Table};
use crate::cell;
use crate::column::{Column, Fault};
use crate::error::{Problem, refuse};
use crate::grey::Greys;
use crate::layout::Layout;
use crate::limits::{self, MAX_CLASSES};
use crate::plan::Header;
use crate::set::Set;
use crate::values::{Targets, keep_columns};

/// So many blocks are shared among the cores at a time.
const BLOCKS: usize = 16;

/// A place for every cell, row after row, whatever its column's role.
enum Grid {
    Bytes(Greys),
    Reals(Vec<f64>),
}

pub(super) struct Cells {
    pub header: Header,
    roles: Vec<Role>,
    grid: Grid,
    apart: BTreeMap<usize, Column>,
    lines: Vec<u64>,
}

/// The columns of a table that has just been opened.
pub(super) fn header_of(table: &Table) -> Result<Header, Problem> {
    let names = table.header().unwrap_or_default().to_vec();
    let width = table.row.len().max(names.len());
    if !names.is_empty() && names.len() < width {
        let (line, count) = (table.row.line(), names.len());
        refuse!("line {line} has {width} cells, but the header names {count}; name every column");
    }
    // An index and one-hot labels do not count as features.
    if width > limits::MAX_COLUMNS + MAX_CLASSES + 1 {
        limits::check_columns(width)?;
    }
    Ok(Header { names, width })
}

impl Cells {
    /// Reads every row. None if a number does not fit in `precision`.
    pub fn read(
        mut table: Table,
        header: Header,
        roles: Vec<Role>,
        precision: Precision,
    ) -> Result<Option<Self>, Problem> {
        let grid = match precision {
            Precision::Bytes => Grid::Bytes(Greys::default()),
            Precision::Reals => Grid::Reals(Vec::new()),
        };
        let kept_apart = (0..header.width).filter(|&column| roles[column] == Role::Anything);
        let apart = kept_apart.map(|column| (column, Column::default())).collect();
        let mut cells = Self { header, roles, grid, apart, lines: Vec::new() };

        // While the cores parse some blocks, one of them stores the earlier ones and reads the next.
        let (delimiter, roles) = (table.delimiter, cells.roles.clone());
        let parse = |block| Parsed::new(block, delimiter, &roles, precision);
        let (mut blocks, mut parsed) = (Vec::new(), Vec::from_iter(table.next_block()?.map(parse)));
        while !blocks.is_empty() || !parsed.is_empty() {
            let (next, now_parsed) = rayon::join(
                || cells.store_and_read_on(parsed, &mut table),
                || blocks.into_par_iter().with_max_len(1).map(parse).collect(),
            );
            let Some(next) = next? else { return Ok(None) };
            (blocks, parsed) = (next, now_parsed);
        }
        Ok(Some(cells))
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn are_bytes(&self) -> bool {
        matches!(self.grid, Grid::Bytes(_))
    }

    /// The number in a cell, which is NaN if it has none.
    pub fn number(&self, row: usize, column: usize) -> f64 {
        let index = row * self.header.width + column;
        match (self.apart.get(&column), &self.grid) {
            (Some(apart), _) => apart.numbers[row],
            (None, Grid::Bytes(greys)) => greys.get(index),
            (None, Grid::Reals(reals)) => reals[index],
        }
    }

    pub fn column(&self, column: usize) -> Cow<'_, Column> {
        if let Some(apart) = self.apart.get(&column) {
            return Cow::Borrowed(apart);
        }
        let numbers = (0..self.rows()).map(|row| self.number(row, column)).collect();
        Cow::Owned(Column::of_numbers(numbers))
    }

    /// Whether a column goes up by one in each row, from 0 or from 1.
    pub fn counts_rows(&self, column: usize) -> bool {
        let first = self.number(0, column);
        (first == 0.0 || first == 1.0)
            && (0..self.rows()).all(|row| self.number(row, column) == first + row as f64)
    }

    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    pub fn problem(&self, column: usize, fault: Fault) -> Problem {
        let place = self.place(fault.row, column);
        fault.at(&place)
    }

    /// The set that has these columns as its features. None if that needs more than bytes.
    pub fn into_set(
        mut self,
        features: &[usize],
        layout: Layout,
        targets: Targets,
    ) -> Result<Option<Set>, Problem> {
        let width = self.header.width;
        for (column, apart) in std::mem::take(&mut self.apart) {
            if !features.contains(&column) {
                continue;
            }
            apart.check_numbers().map_err(|fault| self.problem(column, fault))?;
            for (row, &number) in apart.numbers.iter().enumerate() {
                if !self.grid.set(row * width + column, number) {
                    return Ok(None);
                }
            }
        }
        match self.grid {
            Grid::Bytes(mut greys) => {
                keep_columns(&mut greys.bytes, width, features);
                Set::of_greys(&layout, greys, &targets)
            }
            Grid::Reals(mut reals) => {
                keep_columns(&mut reals, width, features);
                Set::of_numbers(layout, reals, targets).map(Some)
            }
        }
    }

    fn place(&self, row: usize, column: usize) -> String {
        format!("line {}, {}", self.lines[row], self.header.place(column))
    }

    /// Takes any row, and says whether its numbers fit in the grid.
    fn push(&mut self, row: &Row) -> Result<bool, Problem> {
        self.check_length(row)?;
        let (width, index) = (self.header.width, self.rows());
        self.add_row(row.line())?;
        for (column, text) in row.texts().take(width).enumerate() {
            match self.roles[column] {
                Role::Ignored => {}
                Role::Anything => self.apart.entry(column).or_default().push(text),
                // Most pixels are blank, and their place already holds 0.
                Role::Numbers if matches!(text, "0" | "0.0") => {}
                Role::Numbers => {
                    let Some(number) = cell::feature(text) else {
                        refuse!("{} {}", self.place(index, column), cell::complaint(text));
                    };
                    if !self.grid.set(index * width + column, number) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn check_length(&self, row: &Row) -> Result<(), Problem> {
        let (line, length, width) = (row.line(), row.len(), self.header.width);
        if length > width {
            refuse!("line {line} has {length} cells, but the table has {width} columns");
        }
        if let Some(column) = (length..width).find(|&column| self.roles[column] != Role::Ignored) {
            refuse!(
                "line {line}, {} is empty: the line ends after {length} of the {width} columns. \
                 Fill in what is missing, or remove the row",
                self.header.place(column)
            );
        }
        Ok(())
    }

    /// The next blocks. None if a number of the `parsed` ones does not fit in the grid.
    fn store_and_read_on(
        &mut self,
        parsed: Vec<Parsed>,
        table: &mut Table,
    ) -> Result<Option<Vec<Block>>, Problem> {
        for parsed in parsed {
            if !self.store(parsed, table)? {
                return Ok(None);
            }
        }
        let blocks = std::iter::from_fn(|| table.next_block().transpose());
        blocks.take(BLOCKS).collect::<Result<_, _>>().map(Some)
    }

    /// Takes the rows of a block, and says whether their numbers fit in the grid.
    fn store(&mut self, parsed: Parsed, table: &mut Table) -> Result<bool, Problem> {
        let (width, mut start, mut words) = (self.header.width, 0, parsed.words.iter());
        for ((number, line), is_plain) in parsed.block.lines().zip(parsed.are_plain) {
            match &mut self.grid {
                Grid::Bytes(greys) if is_plain && !greys.is_divided => {
                    let row = extend(&mut greys.bytes, &parsed.bytes[start..][..width])?;
                    for (&column, apart) in &mut self.apart {
                        apart.numbers.push(std::mem::take(&mut row[column]).into());
                    }
                    self.add_row(number)?;
                }
                Grid::Reals(reals) if is_plain => {
                    let row = extend(reals, &parsed.reals[start..][..width])?;
                    for (&column, apart) in &mut self.apart {
                        if row[column].is_nan() {
                            apart.push(words.next().expect("each NaN has its word"));
                        } else {
                            apart.numbers.push(row[column]);
                        }
                    }
                    self.add_row(number)?;
                }
                _ => {
                    if let Some(row) = table.row_in(number, line)?
                        && !self.push(row)?
                    {
                        return Ok(false);
                    }
                }
            }
            start += width * usize::from(is_plain);
        }
        Ok(true)
    }

    /// Counts one more row against the limits, and fills its place with zeros if it is still empty.
    fn add_row(&mut self, line: u64) -> Result<(), Problem> {
        self.lines.push(line);
        let (rows, width) = (self.rows(), self.header.width);
        limits::check_rows(rows)?;
        match &mut self.grid {
            Grid::Bytes(greys) => {
                limits::check_bytes(rows, width)?;
                grow(&mut greys.bytes, rows * width)
            }
            Grid::Reals(reals) => {
                limits::check_reals(rows, width)?;
                grow(reals, rows * width)
            }
        }
    }
}

impl Grid {
    /// Stores a number, and says whether it fits.
    fn set(&mut self, index: usize, number: f64) -> bool {
        match self {
            Self::Bytes(greys) => greys.set(index, number),
            Self::Reals(reals) => {
                reals[index] = number;
                true
            }
        }
    }
}

/// Adds `row` at the end, and returns it there.
fn extend<'a, T: Copy>(grid: &'a mut Vec<T>, row: &[T]) -> Result<&'a mut [T], Problem> {
    let start = grid.len();
    reserve(grid, row.len())?;
    grid.extend_from_slice(row);
    Ok(&mut grid[start..])
}

fn grow<T: Copy + Default>(grid: &mut Vec<T>, len: usize) -> Result<(), Problem> {
    reserve(grid, len - grid.len())?;
    grid.resize(len, T::default());
    Ok(())
}

fn reserve<T>(grid: &mut Vec<T>, more: usize) -> Result<(), Problem> {
    if grid.len() + more > grid.capacity() {
        grid.try_reserve(more)?;
        linkernels::prefer_huge_pages(grid);
    }
    Ok(())
}
