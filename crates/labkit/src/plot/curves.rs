//! Learning curves: one run in the book's two panels, a few overlaid, or many side by side.

use anyhow::Result;
use itertools::Itertools;
use plotters::style::RGBColor;

use super::axis::{Axis, Kind};
use super::figure::{BLUE, Figure, GREEN, GREY, INK, ORANGE, PALETTE, Pen, RED, Type};
use super::lessons::optima;
use super::panel::{LEFT, Panel};
use super::scale::{for_accuracies, for_objectives, is_off};
use super::trace::Trace;
use crate::output::text::figure;

/// The most runs in one picture.
pub const MAX_DRAWN: usize = 64;

pub(super) const NAMES: [&str; 3] =
    ["A: training accuracy", "B: test accuracy", "C: training objective"];
const BATCH: RGBColor = RGBColor(160, 166, 175);

/// Curves A, B and C of `traces`, in the layout that suits their number.
pub fn curves(data: &str, settings: &str, traces: &[Trace]) -> Result<Vec<u8>> {
    let mut subtitle = settings.to_owned();
    if traces.len() > MAX_DRAWN {
        subtitle += &format!(" (the first {MAX_DRAWN} of {} runs)", traces.len());
    }
    let traces = traces.iter().take(MAX_DRAWN).collect_vec();
    let descents = traces.iter().filter(|trace| !trace.is_exact).count();
    if descents == 0 {
        return optima(data, &subtitle, &traces);
    }
    let frame =
        Figure { title: &format!("Learning curves: {data}"), subtitle: &subtitle, legend: vec![] };
    let is_study = traces.iter().all(|trace| trace.is_exact || !trace.batch_loss.points.is_empty());
    if traces.len() == 1 || traces.len() > PALETTE.len() || is_study {
        cells(frame, &traces, is_study)
    } else {
        overlay(frame, &traces)
    }
}

/// The axis of steps. It is logarithmic if a short run would otherwise be squeezed out of sight.
fn steps(traces: &[&Trace]) -> (Axis, String) {
    let descents = traces.iter().filter(|trace| !trace.is_exact).collect_vec();
    let longest = descents.iter().map(|trace| trace.last_step()).fold(1.0, f64::max);
    let is_squeezed =
        |trace: &&&Trace| trace.diverged_at.is_none() && 15.0 * trace.last_step() < longest;
    let axis = if descents.iter().any(is_squeezed) {
        Axis::around([1.0, longest], Kind::Log)
    } else {
        Axis::steps(longest)
    };
    (axis, descents.iter().map(|trace| trace.unit).unique().join(" or "))
}

fn sharing<'a>(traces: &[&'a Trace], objective: &str) -> Vec<&'a Trace> {
    traces.iter().copied().filter(|trace| trace.objective == objective).collect()
}

fn band_key(traces: &[&Trace]) -> Option<(Pen, String)> {
    traces
        .iter()
        .any(|trace| trace.curves[2].has_band())
        .then(|| (Pen::Band(GREY), "range over the seeds".into()))
}

/// A colour per run: above, a panel of C for each objective; below, A and B.
fn overlay(mut frame: Figure, traces: &[&Trace]) -> Result<Vec<u8>> {
    const WIDTH: f32 = 1200.0;
    const HEIGHT: f32 = 340.0;
    let panel = |curve: usize, members: &[&Trace], y: Axis, y_label: &str| {
        let (x, x_label) = steps(members);
        let mut panel = Panel::new((x, &x_label), (y, y_label));
        // The first run goes on top.
        for (trace, color) in traces
            .iter()
            .zip(PALETTE)
            .rev()
            .filter(|(trace, _)| members.iter().any(|m| std::ptr::eq(*m, **trace)))
        {
            match trace.last(curve).filter(|_| trace.is_exact) {
                Some(level) => panel.level(Pen::Dashed(color), level),
                None => trace.curves[curve].add_to(&mut panel, color),
            }
        }
        panel
    };
    let drawn = traces.iter().filter(|trace| !trace.is_exact && trace.last(2).is_some());
    let objectives = drawn.map(|trace| trace.objective.as_str()).unique().collect_vec();
    let objective_panel = |objective: &&str| {
        let members = sharing(traces, objective);
        panel(2, &members, for_objectives(&members, 20.0), "training objective")
            .headed(&format!("C: {objective}"))
    };
    let uppers = objectives.iter().map(objective_panel).collect_vec();
    let accuracy = for_accuracies(traces);
    let has = |curve: &usize| traces.iter().any(|trace| trace.last(*curve).is_some());
    let lowers = (0..2)
        .filter(has)
        .map(|curve| panel(curve, traces, accuracy, "accuracy").headed(NAMES[curve]))
        .collect_vec();

    for (trace, color) in traces.iter().zip(PALETTE) {
        let own_axis = objectives
            .iter()
            .position(|&objective| objective == trace.objective)
            .map(|at| uppers[at].y);
        let off = own_axis.is_some_and(|axis| is_off(&trace.curves[2], axis))
            || is_off(&trace.curves[1], accuracy);
        let remark = match trace.divergence() {
            Some(divergence) => format!(" ({divergence})"),
            None if trace.is_exact && trace.last(2).is_none() => " (did not converge)".into(),
            None if trace.is_exact => format!(" (optimum, C = {})", figure(trace.last(2))),
            None if off => format!(
                " (off the scale: ends at B {}, C {})",
                figure(trace.last(1)),
                figure(trace.last(2))
            ),
            None => String::new(),
        };
        let pen = if trace.is_exact { Pen::Dashed(color) } else { Pen::Solid(color) };
        frame.legend.push((pen, format!("{}{remark}", trace.label)));
    }
    frame.legend.extend(band_key(traces));

    let per_row = uppers.len().div_ceil(uppers.len().div_ceil(3).max(1)).max(1);
    let rows = uppers.chunks(per_row).chain(lowers.chunks(2)).collect_vec();
    frame.render((WIDTH, HEIGHT * rows.len() as f32), |area| {
        for (row, panels) in rows.iter().enumerate() {
            let width = WIDTH / panels.len() as f32;
            for (column, panel) in panels.iter().enumerate() {
                panel.draw(
                    area,
                    (width * column as f32, HEIGHT * row as f32),
                    (width, HEIGHT - 8.0),
                )?;
            }
        }
        Ok(())
    })
}

/// The book's two panels for each run, on shared scales. A wild run gets scales of its own.
fn cells(mut frame: Figure, traces: &[&Trace], is_study: bool) -> Result<Vec<u8>> {
    let is_level_elsewhere = |trace: &Trace| {
        trace.is_exact && sharing(traces, &trace.objective).iter().any(|other| !other.is_exact)
    };
    let (optima, shown): (Vec<&Trace>, Vec<&Trace>) =
        traces.iter().partition(|trace| is_level_elsewhere(trace));
    let columns = columns(&shown);
    let (width, height) = match columns {
        1 => (900.0, 290.0),
        2 | 3 => (1200.0 / columns as f32, 230.0),
        4 | 5 => (340.0, 170.0),
        _ => (270.0, 140.0),
    };
    let heading = Type { size: 14.0, ..Type::HEADING };
    let mixed = !shown.iter().map(|trace| &trace.objective).all_equal();
    let headings = shown.iter().map(|trace| heading.wrap(&trace.label, width - LEFT)).collect_vec();
    let heading_lines = headings.iter().map(Vec::len).max().unwrap_or(0);
    let (shared_x, x_label) = steps(traces);
    let accuracy = for_accuracies(traces);

    let cell = |(trace, mut heading): (&&Trace, Vec<String>)| {
        let peers = sharing(traces, &trace.objective);
        let [a, b, c] = &trace.curves;
        // A cell can have a scale of its own, so the shared one need not stretch far.
        let (objective, diverged) = (for_objectives(&peers, 3.0), trace.diverged_at.is_some());
        let (wild_c, wild_b) = (diverged || is_off(c, objective), is_off(b, accuracy));
        let x = if diverged { Axis::steps(trace.last_step()) } else { shared_x };
        let c_label = if is_study {
            "loss"
        } else if mixed && columns < 4 {
            &trace.objective
        } else if columns == 1 {
            "objective"
        } else {
            "C"
        };
        let mut upper = Panel::new(
            (x, ""),
            (if wild_c { for_objectives(&[trace], 1.0) } else { objective }, c_label),
        );
        let mut lower = Panel::new(
            (x, &x_label),
            (if wild_b { for_accuracies(&[trace]) } else { accuracy }, "accuracy"),
        );
        heading.resize(heading_lines, String::new());
        upper.heading = heading;
        upper.warning =
            trace.divergence().or((wild_c || wild_b).then(|| "note its own scale".into()));
        if is_study {
            upper.lines.push((Pen::Thin(BATCH), trace.batch_loss.points.clone()));
        }
        for optimum in
            peers.iter().filter(|peer| peer.is_exact && !wild_c).filter_map(|peer| peer.last(2))
        {
            upper.level(Pen::Dashed(INK), optimum);
        }
        if trace.is_exact {
            [(0, BLUE), (1, RED)].into_iter().for_each(|(curve, color)| {
                trace.last(curve).into_iter().for_each(|y| lower.level(Pen::Dashed(color), y))
            });
        } else {
            c.add_to(&mut upper, GREEN);
            a.add_to(&mut lower, BLUE);
            b.add_to(&mut lower, RED);
            if is_study {
                // Dashed, since it mostly lies on curve C.
                upper.lines.push((Pen::Dashed(ORANGE), trace.test_loss.points.clone()));
            }
            lower.warning = (diverged && a.points.is_empty()).then(|| "no measurement yet".into());
        }
        (upper, lower)
    };
    let cells = shown.iter().zip(headings).map(cell).collect_vec();

    frame.legend =
        [BLUE, RED, GREEN].map(Pen::Solid).into_iter().zip(NAMES.map(String::from)).collect();
    if is_study {
        frame.legend.extend([
            (Pen::Dashed(ORANGE), "test loss".into()),
            (Pen::Thin(BATCH), "batch loss".into()),
        ]);
    }
    frame.legend.extend(optima.first().map(|_| (Pen::Dashed(INK), "optimum".into())));
    frame.legend.extend(band_key(traces));
    let upper_height = height + heading.leading() * heading_lines as f32;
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

/// As many columns as the fastest-changing setting has values, so that a grid reads as a table.
pub(super) fn columns_for(labels: &[&str]) -> usize {
    fn all_but_last(label: &str) -> Option<&str> {
        label.rsplit_once(", ").map(|(rest, _)| rest)
    }
    let run =
        labels.iter().take_while(|label| all_but_last(label) == all_but_last(labels[0])).count();
    let is_table = (2..=10).contains(&run) && run < labels.len() && labels.len() / run <= 3 * run;
    if is_table {
        run
    } else if labels.len() <= 4 {
        labels.len()
    } else {
        (1.3 * labels.len() as f64).sqrt().round() as usize
    }
}

fn columns(traces: &[&Trace]) -> usize {
    columns_for(&traces.iter().map(|trace| trace.label.as_str()).collect_vec())
}
