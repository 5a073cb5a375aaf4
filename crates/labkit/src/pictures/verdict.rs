//! A student's curves over the band of right ones.

use itertools::Itertools;
use labcheck::Judgement;
use labplot::{Axis, BLUE, Band, Chart, Figure, GREY, INK, ORANGE, Pen, RED};
use linmodels::{History, Key};

use super::trace::{axis_for, look, points};

pub(crate) fn verdict(file: &str, settings: &str, judgement: &Judgement) -> Figure {
    let title = format!("{file}: {}", judgement.verdict.name());
    let mut figure = Figure::new(&title, &format!("{} Held to: {settings}.", judgement.message));
    figure.legend.push((Pen::Solid(BLUE), "yours".into()));
    figure.legend.push(match judgement.right.len() {
        1 => (Pen::Dashed(ORANGE), "ours".into()),
        seeds => (Pen::Band(INK), format!("the range of {seeds} right runs")),
    });
    let mistakes = judgement.mistakes.iter().map(|mistake| mistake.name).join(" and ");
    figure.legend.extend(
        judgement.mistaken.as_ref().map(|_| (Pen::Dashed(RED), format!("ours with {mistakes}"))),
    );

    let keys = judgement.curves.series.keys().copied().sorted_by_key(|key| key.1).collect_vec();
    let width = if keys.len() == 1 { 800.0 } else { 420.0 };
    figure.add_rows(keys.iter().map(|&key| chart(key, judgement, width)), 3);
    figure
}

fn chart(key: Key, judgement: &Judgement, width: f32) -> Chart {
    let (theirs, epochs) = (points(&judgement.curves, key), judgement.curves.steps());
    let ours = |history: &History| points(history, key).into_iter().take(epochs).collect_vec();
    let right = Band::new(&judgement.right.iter().map(|history| ours(history)).collect_vec());
    let mistaken = judgement.mistaken.as_deref().map(ours).unwrap_or_default();

    let y =
        axis_for(key, theirs.iter().chain(&mistaken).map(|point| point.1).chain(right.values()));
    let mut chart =
        Chart::new(Axis::counting(epochs as f64, "epoch"), y, (width, 320.0)).headed(look(key).0);
    if let Some((epoch, _)) = theirs.iter().find(|point| !point.1.is_finite()) {
        chart.warning = format!("yours is not finite at epoch {epoch}");
    }
    chart.add_range(INK, &right);
    chart.add(Pen::Solid(BLUE), theirs);
    chart.add(
        if right.outline.is_empty() { Pen::Dashed(ORANGE) } else { Pen::Thin(GREY) },
        right.mean,
    );
    chart.add(Pen::Dashed(RED), mistaken);
    chart
}
