//! The learned weights, as images.

use anyhow::Result;
use itertools::Itertools;
use linmodels::Model;
use plotters::style::{Color, RGBColor};

use super::backend::UNITS;
use super::cells::columns_for;
use super::figure::{Area, Figure, RULE, Type, rectangle};
use super::panel::HEADING;
use crate::data::Data;
use crate::output::text::rounded;

const GAP: f32 = 14.0;
const MAX_IMAGES: usize = 640;

/// Draws an image, given row by row, to fit a square. A flat row of values is folded.
pub(super) fn image(
    area: &Area,
    (x, y): (f32, f32),
    side: f32,
    height: usize,
    colors: &[RGBColor],
) -> Result<()> {
    let width = if height == 1 {
        (colors.len() as f64).sqrt().ceil() as usize
    } else {
        colors.len() / height
    };
    let height = colors.len().div_ceil(width);
    let dot = side / width.max(height) as f32;
    for (index, color) in colors.iter().enumerate() {
        let corner = (x + dot * (index % width) as f32, y + dot * (index / width) as f32);
        rectangle(area, corner, (dot + 0.5 / UNITS, dot + 0.5 / UNITS), color.filled())?;
    }
    rectangle(
        area,
        (x, y),
        (dot * width as f32, dot * height as f32),
        RULE.stroke_width(UNITS as u32),
    )
}

/// Blue for −1, through white, to red for +1.
fn diverging(share: f64) -> RGBColor {
    let colorous::Color { r, g, b } =
        colorous::RED_BLUE.eval_continuous(0.5 - 0.5 * share.clamp(-1.0, 1.0));
    RGBColor(r, g, b)
}

/// The weight that gets the deepest colour. Rare pixels can have huge weights, which must not set it.
fn deepest(model: &Model) -> f64 {
    let mut sizes = model.weights.iter().map(|w| w.abs()).filter(|&size| size > 0.0).collect_vec();
    let Some(last) = sizes.len().checked_sub(1) else { return 1.0 };
    let mut quantile = |share: f64| {
        *sizes.select_nth_unstable_by((share * last as f64) as usize, f64::total_cmp).1
    };
    rounded(quantile(0.99).min(8.0 * quantile(0.5)), 2).parse().unwrap_or(1.0)
}

fn key(area: &Area, (x, y): (f32, f32), width: f32, deepest: f64) -> Result<()> {
    for column in 0..width as u16 {
        let share = 2.0 * f64::from(column) / f64::from(width - 1.0) - 1.0;
        rectangle(area, (x + f32::from(column), y), (1.0, 10.0), diverging(share).filled())?;
    }
    let end = rounded(deepest, 2);
    Type::SMALL.write(area, &format!("−{end}"), (x, y + 21.0))?;
    Type::SMALL.centred().write(area, "0", (x + width / 2.0, y + 21.0))?;
    Type::SMALL.right().write(area, &format!("+{end}"), (x + width, y + 21.0))
}

/// Each model's weights under its label, with a colour key of its own.
pub(crate) fn weights(
    data: &Data,
    settings: &str,
    all: &[(&str, &Model)],
    runs: usize,
) -> Result<Vec<u8>> {
    let outputs = all.iter().map(|(_, model)| model.bias.len()).max().unwrap_or(1);
    let models = &all[..all.len().min(MAX_IMAGES / outputs)];
    let side = match (outputs, models.len()) {
        (1, 1) => 392.0,
        (1, ..=12) => 224.0,
        (1, _) | (..=5, _) => 168.0,
        _ => 112.0,
    };
    let across = outputs.min(if outputs > 60 { 16 } else { 10 });
    let (name_height, run_width) =
        (if outputs == 1 { 0.0 } else { 22.0 }, across as f32 * (side + GAP) + GAP);
    let columns = match outputs {
        1 => columns_for(&models.iter().map(|(label, _)| *label).collect_vec()),
        _ => ((models.len() as f32 * 300.0 / run_width).sqrt() as usize).max(1),
    };

    let headings =
        models.iter().map(|(label, _)| HEADING.wrap(label, run_width - 2.0 * GAP)).collect_vec();
    let top = 8.0 + HEADING.leading() * headings.iter().map(Vec::len).max().unwrap_or(0) as f32;
    let key_top = top + outputs.div_ceil(across) as f32 * (side + name_height + 8.0);
    let run_height = key_top + 46.0;

    let meaning = match &data.class_names[..] {
        [first, second] if outputs == 1 => {
            format!("Ink on a red pixel speaks for {second}, on a blue one for {first}.")
        }
        _ => "Ink on a red pixel speaks for the class, on a blue one against it.".into(),
    };
    let left_out = if models.len() < runs {
        format!(" {} of the {runs} runs are shown; one that diverged has no weights.", models.len())
    } else {
        String::new()
    };
    let subtitle =
        format!("{settings}. {meaning} Weights beyond a key's ends take the end colour.{left_out}");
    let frame = Figure {
        title: &format!("Learned weights: {}", data.title()),
        subtitle: subtitle.trim_start_matches(". "),
        legend: vec![],
    };
    frame.render(
        (
            run_width * columns as f32 - 2.0 * GAP,
            run_height * models.len().div_ceil(columns) as f32,
        ),
        |area| {
            for (index, ((_, model), lines)) in models.iter().zip(&headings).enumerate() {
                let (x, y) =
                    (run_width * (index % columns) as f32, run_height * (index / columns) as f32);
                HEADING.write_lines(area, lines, (x, y + 10.0))?;
                let deepest = deepest(model);
                for (k, row) in model.weights.row_iter().enumerate() {
                    let (x, y) = (
                        x + (side + GAP) * (k % across) as f32,
                        y + top + (side + name_height + 8.0) * (k / across) as f32,
                    );
                    if outputs > 1 {
                        Type::BODY.centred().write(
                            area,
                            &Type::BODY.fit(&data.class_names[k], side),
                            (x + side / 2.0, y + 9.0),
                        )?;
                    }
                    image(
                        area,
                        (x, y + name_height),
                        side,
                        data.height,
                        &row.iter().map(|w| diverging(w / deepest)).collect_vec(),
                    )?;
                }
                key(
                    area,
                    (x, y + key_top),
                    if outputs == 1 { side } else { 2.0 * side + GAP },
                    deepest,
                )?;
            }
            Ok(())
        },
    )
}
