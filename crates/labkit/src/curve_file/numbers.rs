//! From a column of text to steps or readings, and how many digits those have.

use anyhow::{Result, bail};
use itertools::Itertools;
use mnist_io::number;

use super::layout::Column;
use super::{MAX_POINTS, Reading};

pub(super) fn steps(column: &Column) -> Result<Vec<usize>> {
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

pub(super) fn readings(
    column: &Column,
    steps: &[usize],
    is_accuracy: bool,
) -> Result<Vec<Reading>> {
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
    // pandas saves NaN as an empty cell. So a curve that stops when its next value was due has failed.
    let last = readings.last().map_or(usize::MAX, |last| last.step);
    let filled = [0].into_iter().chain(readings.iter().map(|reading| reading.step));
    let interval = filled.tuple_windows().map(|(a, b)| b - a).max().unwrap_or(0);
    let overdue = steps.iter().filter(|&&step| step >= last.saturating_add(interval));
    readings.extend(overdue.map(|&step| Reading { step, value: f64::NAN, resolution: 0.0 }));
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
