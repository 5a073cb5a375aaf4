//! One pair of axes, with its lines.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::axis::Axis;
use super::backend::UNITS;
use super::figure::{Area, GREY, Pen, RED, RULE, Type, part, units};

/// More points than this are thinned to the highest and lowest of each stretch.
const MAX_POINTS: usize = 1200;
/// Room for the labels of the ticks and the axes, in pixels.
pub const LEFT: f32 = 76.0;
pub const BELOW: f32 = 44.0;
pub const HEADING: Type = Type { size: 14.0, ..Type::HEADING };

pub type Points = Vec<(f64, f64)>;

pub struct Panel {
    pub heading: Vec<String>,
    pub x: Axis,
    pub y: Axis,
    pub x_label: String,
    pub y_label: String,
    pub lines: Vec<(Pen, Points)>,
    /// Said in red, under the heading.
    pub warning: Option<String>,
}

impl Panel {
    pub fn new((x, x_label): (Axis, &str), (y, y_label): (Axis, &str)) -> Self {
        Self {
            heading: vec![],
            x,
            y,
            x_label: x_label.into(),
            y_label: y_label.into(),
            lines: vec![],
            warning: None,
        }
    }

    pub fn headed(self, heading: &str) -> Self {
        Self { heading: vec![heading.into()], ..self }
    }

    /// Adds a line across the whole panel.
    pub fn level(&mut self, pen: Pen, y: f64) {
        self.lines.push((pen, vec![(self.x.low, y), (self.x.high, y)]));
    }

    /// The height of the heading and the warning.
    pub fn room_above(&self) -> f32 {
        HEADING.leading() * (self.heading.len() + self.warning.iter().len()) as f32
    }

    /// Draws the panel in the part of `area` with this corner and size.
    pub fn draw(&self, area: &Area, corner: (f32, f32), (width, height): (f32, f32)) -> Result<()> {
        let (area, top) = (part(area, corner, (width, height)), 8.0 + self.room_above());
        let lines = self.heading.iter().map(|line| HEADING.fit(line, width - LEFT)).collect_vec();
        HEADING.write_lines(&area, &lines, (LEFT, 12.0))?;
        let (red, warning) =
            (Type { color: RED, ..Type::SMALL }, self.warning.as_deref().unwrap_or(""));
        red.write(&area, warning, (LEFT.min(width - red.width(warning)), top - 14.0))?;
        let below = if self.x_label.is_empty() { BELOW - 20.0 } else { BELOW };
        let inner = (width - LEFT - 16.0, height - top - below);

        let mut chart = ChartBuilder::on(&area)
            .margin_top(units(top))
            .margin_right(units(16.0))
            .x_label_area_size(units(below))
            .y_label_area_size(units(LEFT))
            .build_cartesian_2d(self.x, self.y)?;
        let hairline = |color: RGBColor| color.stroke_width(UNITS as u32);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(hairline(RULE))
            .axis_style(hairline(GREY))
            .set_all_tick_mark_size(units(3.0))
            .label_style(Type::SMALL.style())
            .x_labels((inner.0 / 60.0).max(4.0) as usize)
            .y_labels((inner.1 / 30.0).clamp(5.0, 9.0) as usize)
            .draw()?;
        let label = Type { size: 14.0, ..Type::BODY }.centred();
        label.write(&area, &self.x_label, (LEFT + inner.0 / 2.0, height - 12.0))?;
        label.write_up(
            &area,
            &label.fit(&self.y_label, inner.1 + 20.0),
            (10.0, top + inner.1 / 2.0),
        )?;

        let plot = chart.plotting_area().strip_coord_spec();
        let (right, bottom) = plot.dim_in_pixel();
        let to_units = |(x, y): (f64, f64)| {
            ((x * f64::from(right - 1)) as i32, ((1.0 - y) * f64::from(bottom - 1)) as i32)
        };
        for (pen, points) in &self.lines {
            let shares =
                points.iter().map(|&(x, y)| (self.x.share(x), self.y.share(y))).collect_vec();
            let pieces = match pen {
                Pen::Band(_) => vec![
                    shares
                        .iter()
                        .filter(|at| !at.1.is_nan())
                        .map(|&(x, y)| (x, y.clamp(0.0, 1.0)))
                        .collect(),
                ],
                _ => clip(&thin(shares)),
            };
            pieces
                .into_iter()
                .try_for_each(|piece| pen.draw(&plot, piece.into_iter().map(to_units).collect()))?;
        }
        if self.lines.iter().flat_map(|line| &line.1).all(|point| !point.1.is_finite()) {
            Type::SMALL.centred().write(
                &plot,
                "nothing to draw",
                (inner.0 / 2.0, inner.1 / 2.0),
            )?;
        }
        Ok(())
    }
}

fn thin(points: Points) -> Points {
    if points.len() <= MAX_POINTS {
        return points;
    }
    let extremes = |stretch: &[(f64, f64)]| {
        let (low, high) = stretch
            .iter()
            .position_minmax_by(|a, b| a.1.total_cmp(&b.1))
            .into_option()
            .unwrap_or_default();
        [stretch[low.min(high)], stretch[low.max(high)]]
    };
    points.chunks(points.len().div_ceil(MAX_POINTS / 2)).flat_map(extremes).collect()
}

/// The parts of a line whose height is from 0 to 1. Clamping would draw a false line along the edge.
fn clip(points: &[(f64, f64)]) -> Vec<Points> {
    let inside = |y: f64| (0.0..=1.0).contains(&y);
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    for (index, &(x, y)) in points.iter().enumerate() {
        if let Some(&(x0, y0)) = points[..index].last() {
            let edges = if y0 < y { [0.0, 1.0] } else { [1.0, 0.0] };
            let crossed = edges.into_iter().filter(|edge| (y0 - edge) * (y - edge) < 0.0);
            piece.extend(crossed.map(|edge| (x0 + (x - x0) * (edge - y0) / (y - y0), edge)));
        }
        if inside(y) {
            piece.push((x, y));
        } else if !piece.is_empty() {
            pieces.push(std::mem::take(&mut piece));
        }
    }
    pieces.extend((!piece.is_empty()).then_some(piece));
    pieces
}

#[test]
fn a_line_that_leaves_the_panel_is_cut_at_the_edge() {
    let line = [(0.0, 0.5), (1.0, 1.5), (2.0, 0.5), (3.0, f64::NAN), (4.0, 0.25)];
    assert_eq!(
        clip(&line),
        [vec![(0.0, 0.5), (0.5, 1.0)], vec![(1.5, 1.0), (2.0, 0.5)], vec![(4.0, 0.25)]]
    );
}
