//! A student's curves over the band of right ones.

use anyhow::Result;
use itertools::Itertools;

use super::axis::{Axis, Kind};
use super::curves::NAMES;
use super::figure::{BLUE, Figure, GREY, INK, Pen, RED};
use super::panel::{Panel, Points};
use super::scale::for_losses;
use super::trace::Series;

/// What a verdict on curve A (0), B (1) or C (2) rests on.
pub(crate) struct Evidence {
    pub curve: usize,
    pub theirs: Points,
    pub right: Series,
    pub mistaken: Points,
}

pub(crate) fn verdict(
    title: &str,
    message: &str,
    mistake: Option<&str>,
    curves: &[Evidence],
) -> Result<Vec<u8>> {
    let panel = |Evidence { curve, theirs, right, mistaken }: &Evidence| {
        let values =
            theirs.iter().chain(mistaken).map(|point| point.1).chain(right.values()).collect_vec();
        let y = if *curve == 2 {
            (for_losses(&values), "objective")
        } else {
            (Axis::around(values, Kind::Percent), "accuracy")
        };
        let mut panel =
            Panel::new((Axis::steps(theirs.last().map_or(1.0, |point| point.0)), "epoch"), y);
        right.add_band(&mut panel, INK);
        panel.lines.extend([
            (Pen::Thin(GREY), right.points.clone()),
            (Pen::Solid(BLUE), theirs.clone()),
            (Pen::Dashed(RED), mistaken.clone()),
        ]);
        panel.warning = theirs
            .iter()
            .find(|point| !point.1.is_finite())
            .map(|point| format!("yours is not finite at epoch {}", point.0));
        panel.headed(NAMES[*curve])
    };
    let mut legend = vec![
        (Pen::Solid(BLUE), "yours".into()),
        (Pen::Band(INK), "right runs, over several seeds".into()),
    ];
    legend.extend(
        mistake.map(|mistake| (Pen::Dashed(RED), format!("ours with the mistake {mistake}"))),
    );
    let width = if curves.len() == 1 { 800.0 } else { 420.0 };
    Figure { title, subtitle: message, legend }.render(
        (width * curves.len() as f32, 340.0),
        |area| {
            curves.iter().enumerate().try_for_each(|(index, curve)| {
                panel(curve).draw(area, (width * index as f32, 0.0), (width, 340.0))
            })
        },
    )
}
