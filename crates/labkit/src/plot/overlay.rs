//! A few runs on the same axes, a colour each: above, C for each objective; below, A and B.

use anyhow::Result;
use itertools::Itertools;
use plotters::style::RGBColor;

use super::axis::Axis;
use super::curves::{NAMES, band_key, sharing, steps};
use super::figure::{Figure, PALETTE};
use super::panel::Panel;
use super::scale::{Patience, for_accuracies, for_objectives, strays};
use super::trace::Trace;
use crate::output::text::figure;

const WIDTH: f32 = 1200.0;
const HEIGHT: f32 = 340.0;
const MOST_IN_A_ROW: usize = 3;

pub(super) fn overlay(mut frame: Figure, traces: &[&Trace]) -> Result<Vec<u8>> {
    let coloured = || traces.iter().copied().zip(PALETTE);
    let objective_axis =
        |objective: &str| for_objectives(&sharing(traces, objective), Patience::OVERLAY);
    let drawn = traces.iter().filter(|trace| !trace.is_exact && trace.last(2).is_some());
    let upper = |objective: &str| {
        let members = coloured().filter(|(trace, _)| trace.objective == objective).collect_vec();
        panel(2, &members, (objective_axis(objective), "training objective"))
            .headed(&format!("C: {objective}"))
    };
    let uppers = drawn.map(|trace| trace.objective.as_str()).unique().map(upper).collect_vec();

    let accuracy = for_accuracies(traces, Patience::OVERLAY);
    let lower = |curve| {
        panel(curve, &coloured().collect_vec(), (accuracy, "accuracy")).headed(NAMES[curve])
    };
    let has = |&curve: &usize| traces.iter().any(|trace| trace.last(curve).is_some());
    let lowers = (0..2).filter(has).map(lower).collect_vec();

    for (trace, color) in coloured() {
        let [_, b, c] = &trace.curves;
        let is_off = strays(c, objective_axis(&trace.objective)) || strays(b, accuracy);
        frame.legend.push((trace.pen(color), trace.label.clone() + &remark(trace, is_off)));
    }
    frame.legend.extend(band_key(traces));

    let upper_rows = uppers.len().div_ceil(MOST_IN_A_ROW).max(1);
    let rows = uppers
        .chunks(uppers.len().div_ceil(upper_rows).max(1))
        .chain(lowers.chunks(2))
        .collect_vec();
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

fn panel(curve: usize, members: &[(&Trace, RGBColor)], y: (Axis, &str)) -> Panel {
    let (x, x_label) = steps(&members.iter().map(|member| member.0).collect_vec());
    let mut panel = Panel::new((x, &x_label), y);
    // In reverse, so that the first run lies on top; but a student's own lies on top of that.
    for &(trace, color) in members.iter().rev().sorted_by_key(|(trace, _)| trace.is_file) {
        trace.add_to(&mut panel, curve, color);
    }
    panel
}

fn remark(trace: &Trace, is_off_the_scale: bool) -> String {
    let [b, c] = [1, 2].map(|curve| figure(trace.last(curve)));
    match trace.divergence() {
        Some(divergence) => format!(" ({divergence})"),
        None if trace.is_exact && trace.last(2).is_none() => " (did not converge)".into(),
        None if trace.is_exact => format!(" (optimum, C = {c})"),
        None if is_off_the_scale => format!(" (leaves the scale; ends at B {b}, C {c})"),
        None => String::new(),
    }
}
