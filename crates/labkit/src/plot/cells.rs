//! The book's two panels for each run, on shared scales. A wild run gets scales of its own.

use anyhow::Result;
use itertools::Itertools;
use plotters::style::RGBColor;

use super::axis::Axis;
use super::curves::{NAMES, band_key, sharing, steps};
use super::figure::{BLUE, Figure, GREEN, INK, ORANGE, Pen, RED};
use super::panel::{HEADING, LEFT, Panel};
use super::scale::{Patience, for_accuracies, for_objectives, strays};
use super::trace::Trace;

const BATCH: RGBColor = RGBColor(160, 166, 175);

pub(super) fn cells(mut frame: Figure, traces: &[&Trace], with_batches: bool) -> Result<Vec<u8>> {
    let is_level_elsewhere = |trace: &Trace| {
        trace.is_exact && sharing(traces, &trace.objective).iter().any(|other| !other.is_exact)
    };
    let (optima, shown): (Vec<&Trace>, Vec<&Trace>) =
        traces.iter().partition(|trace| is_level_elsewhere(trace));
    let columns = columns_for(&shown.iter().map(|trace| trace.label.as_str()).collect_vec());
    let (width, height) = match columns {
        1 => (900.0, 290.0),
        2 | 3 => (1200.0 / columns as f32, 230.0),
        4 | 5 => (340.0, 170.0),
        _ => (270.0, 150.0),
    };
    let ((x, x_label), accuracy) = (steps(traces), for_accuracies(traces, Patience::CELLS));
    let mut cells = shown
        .iter()
        .map(|trace| cell(trace, traces, (x, &x_label), accuracy, width, with_batches))
        .collect_vec();
    // The same number of lines above every cell keeps their axes in line.
    let heading_lines = cells.iter().map(|(upper, _)| upper.heading.len()).max().unwrap_or(0);
    let blank_warning = cells.iter().any(|(upper, _)| upper.warning.is_some()).then(String::new);
    for (upper, _) in &mut cells {
        upper.heading.resize(heading_lines, String::new());
        upper.warning = upper.warning.take().or(blank_warning.clone());
    }

    frame.legend =
        [BLUE, RED, GREEN].map(Pen::Solid).into_iter().zip(NAMES.map(String::from)).collect();
    if with_batches {
        frame.legend.extend([
            (Pen::Dashed(ORANGE), "test loss".into()),
            (Pen::Thin(BATCH), "batch loss".into()),
        ]);
    }
    frame.legend.extend(optima.first().map(|_| (Pen::Dashed(INK), "optimum".into())));
    frame.legend.extend(band_key(traces));
    let upper_height = height + cells[0].0.room_above();
    let cell_height = upper_height + height + 28.0;
    frame.render(
        (width * columns as f32, cell_height * cells.len().div_ceil(columns) as f32),
        |area| {
            cells.iter().enumerate().try_for_each(|(index, (upper, lower))| {
                let (x, y) =
                    (width * (index % columns) as f32, cell_height * (index / columns) as f32);
                upper.draw(area, (x, y), (width, upper_height))?;
                lower.draw(area, (x, y + upper_height), (width, height + 20.0))
            })
        },
    )
}

/// The panel of C, and that of A and B, for one of `all`, which share these axes of steps and accuracy.
fn cell(
    trace: &Trace,
    all: &[&Trace],
    (shared_x, x_label): (Axis, &str),
    accuracy: Axis,
    width: f32,
    with_batches: bool,
) -> (Panel, Panel) {
    let ([a, b, c], peers) = (&trace.curves, sharing(all, &trace.objective));
    let objective = for_objectives(&peers, Patience::CELLS);
    let diverged = trace.diverged_at.is_some();
    let (own_c, own_ab) =
        (diverged || strays(c, objective), diverged || strays(a, accuracy) || strays(b, accuracy));

    let x = if diverged { Axis::steps(trace.last_step()) } else { shared_x };
    let objective = if own_c { for_objectives(&[trace], Patience::CELLS) } else { objective };
    let accuracy = match own_ab {
        true if diverged => Axis::ALL_SHARES,
        true => for_accuracies(&[trace], Patience::CELLS),
        false => accuracy,
    };
    let mut upper =
        Panel::new((x, ""), (objective, if with_batches { "loss" } else { "objective" }));
    let mut lower = Panel::new((x, x_label), (accuracy, "accuracy"));
    upper.heading = HEADING.wrap(&trace.label, width - LEFT);
    upper.warning =
        trace.divergence().or((own_c || own_ab).then(|| "on a scale of its own".into()));

    upper.lines.push((Pen::Thin(BATCH), trace.batch_loss.points.clone()));
    for optimum in peers.iter().filter(|peer| peer.is_exact) {
        optimum.add_to(&mut upper, 2, INK);
    }
    trace.add_to(&mut upper, 2, GREEN);
    if with_batches {
        // Dashed, since it mostly lies on curve C.
        upper.lines.push((Pen::Dashed(ORANGE), trace.test_loss.points.clone()));
    }
    trace.add_to(&mut lower, 0, BLUE);
    trace.add_to(&mut lower, 1, RED);
    (upper, lower)
}

/// As many columns as the fastest-changing setting has values, so that a grid reads as a table.
pub(super) fn columns_for(labels: &[&str]) -> usize {
    let others = |label: &str| label.rsplit_once(", ").map(|(others, _)| others.to_owned());
    let row = labels.iter().take_while(|label| others(label) == others(labels[0])).count();
    match labels.len() {
        all if (2..=10).contains(&row) && row < all && all / row <= 3 * row => row,
        all @ ..=4 => all,
        all => (1.3 * all as f64).sqrt().round() as usize,
    }
}
