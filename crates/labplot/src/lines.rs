//! Lists of points: combining, thinning and clipping them.

/// More points than this are thinned to the highest and lowest of each stretch.
const MAX_POINTS: usize = 1200;

/// Places (x, y), in the order in which a line joins them.
pub type Points = Vec<(f64, f64)>;

/// The mean and the range of several lines that have the same x.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Band {
    /// The mean line.
    pub mean: Points,
    /// The lowest values from left to right, and then the highest back. One line has none.
    pub outline: Points,
}

impl Band {
    /// The band of `lines`, as far as the shortest goes.
    pub fn new(lines: &[Points]) -> Self {
        let (mut mean, mut lows, mut highs) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..lines.iter().map(Vec::len).min().unwrap_or(0) {
            let (x, values) = (lines[0][index].0, lines.iter().map(|line| line[index].1));
            mean.push((x, values.clone().sum::<f64>() / lines.len() as f64));
            lows.push((x, values.clone().fold(f64::INFINITY, f64::min)));
            highs.push((x, values.fold(f64::NEG_INFINITY, f64::max)));
        }
        if let ([(x, low)], [(_, high)]) = (&lows[..], &highs[..]) {
            let widened = |y: f64| vec![(x * 0.99, y), (x * 1.01, y)];
            (lows, highs) = (widened(*low), widened(*high));
        }
        let outline = thin(lows).into_iter().chain(thin(highs).into_iter().rev());
        Self { mean, outline: outline.filter(|_| lines.len() > 1).collect() }
    }

    /// Every y that it reaches.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.mean.iter().chain(&self.outline).map(|point| point.1)
    }
}

pub(crate) fn thin(points: Points) -> Points {
    if points.len() <= MAX_POINTS {
        return points;
    }
    let mut thinned = Vec::new();
    for stretch in points.chunks(points.len().div_ceil(MAX_POINTS / 2)) {
        let by_height = |&a: &usize, &b: &usize| stretch[a].1.total_cmp(&stretch[b].1);
        let low = (0..stretch.len()).min_by(by_height).unwrap_or(0);
        let high = (0..stretch.len()).max_by(by_height).unwrap_or(0);
        thinned.extend([stretch[low.min(high)], stretch[low.max(high)]]);
    }
    thinned
}

/// The parts of a line whose height is from 0 to 1. Clamping would draw a false line along the edge.
pub(crate) fn clip(points: &[(f64, f64)]) -> Vec<Points> {
    let inside = |y: f64| (0.0..=1.0).contains(&y);
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    for (index, &(x, y)) in points.iter().enumerate() {
        if let Some(&(x0, y0)) = points[..index].last().filter(|last| last.1.is_finite()) {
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
    assert!(clip(&[(0.0, f64::INFINITY), (1.0, f64::NEG_INFINITY)]).is_empty());
}
