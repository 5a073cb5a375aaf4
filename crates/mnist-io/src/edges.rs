//! Edge directions: which way the outline of the ink faces, in each part of an image.

use std::f64::consts::{FRAC_PI_4, SQRT_2};

use linkernels::{Lanes, vectorized};

use crate::deskew::nearest_grey;

/// How many directions an edge may face. The first is to the right, and they turn anticlockwise.
pub const EDGE_DIRECTIONS: usize = 8;
/// The side of the grid of cells in which each direction's edges are added up.
pub const EDGE_GRID: usize = 7;
/// How many features an image has, whatever its size.
pub const EDGE_FEATURES: usize = EDGE_DIRECTIONS * EDGE_GRID * EDGE_GRID;

/// Writes the features of `image`: for each direction a plane of cells, row by row.
pub(crate) fn edges(image: &[u8], width: usize, features: &mut [u8]) {
    vectorized(
        #[inline(always)]
        || {
            let edges = Edges::of(image, width);
            write_grey(pooled(&edges, image.len() / width, width), features);
        },
    );
}

/// For each cell of a row of the grid, a sum for each direction.
type Line = [[f64; EDGE_DIRECTIONS]; EDGE_GRID];

/// The pixels at which the ink changes.
struct Edges {
    /// Where each is, in an image whose rows are two pixels longer.
    places: Vec<u32>,
    lengths: Vec<f64>,
    angles: Vec<f64>,
}

impl Edges {
    /// Each step is a loop of its own, which the compiler turns into SIMD.
    #[inline(always)]
    fn of(image: &[u8], width: usize) -> Self {
        let gradients = gradients(&framed(image, width), width + 2);
        let (mut places, mut count) = (vec![0; gradients.len()], 0);
        for start in (0..gradients.len()).step_by(width + 2) {
            for (place, &gradient) in (start as u32..).zip(&gradients[start..][..width]) {
                // Always write, and count only edges: a branch here would be unpredictable.
                places[count] = place;
                count += usize::from(gradient != [0, 0]);
            }
        }
        places.truncate(count);

        let found: Vec<_> = places.iter().map(|&place| gradients[place as usize]).collect();
        let (mut lengths, mut angles) = (vec![0.0; count], vec![0.0; count]);
        for ((length, angle), gradient) in lengths.iter_mut().zip(&mut angles).zip(&found) {
            let (right, up) = (f64::from(gradient[0]), f64::from(gradient[1]));
            (*length, *angle) = ((right * right + up * up).sqrt(), eighths(right, up));
        }
        Self { places, lengths, angles }
    }
}

/// Shares each edge's length among the nearest directions and cells: first across, and then down.
#[inline(always)]
fn pooled(edges: &Edges, height: usize, width: usize) -> [Line; EDGE_GRID] {
    let cells_across: Vec<_> = (0..width).map(|column| nearest_cells(column, width)).collect();
    let (mut grid, mut next) = ([Line::default(); EDGE_GRID], 0);
    for row in 0..height {
        let (mut line, start) = (Line::default(), row * (width + 2));
        while let Some(&cells) =
            edges.places.get(next).and_then(|&place| cells_across.get(place as usize - start))
        {
            let parts = direction_shares(edges.angles[next]) * edges.lengths[next];
            for (j, across) in cells {
                line[j] = (Lanes(line[j]) + parts * across).0;
            }
            next += 1;
        }
        for (i, down) in nearest_cells(row, height) {
            for (sum, part) in grid[i].as_flattened_mut().iter_mut().zip(line.as_flattened()) {
                *sum += down * part;
            }
        }
    }
    grid
}

/// The square root keeps a few strong edges from drowning the rest. A blank image stays 0.
#[inline(always)]
fn write_grey(grid: [Line; EDGE_GRID], features: &mut [u8]) {
    let cells = grid.as_flattened();
    let largest = cells.iter().fold(Lanes::ZERO, |largest, &cell| largest.max(Lanes(cell)));
    let share = 1.0 / largest.0.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    let mut levels = [[0; EDGE_DIRECTIONS]; EDGE_GRID * EDGE_GRID];
    for (level, sum) in levels.as_flattened_mut().iter_mut().zip(cells.as_flattened()) {
        *level = nearest_grey(255.0 * (sum * share).sqrt());
    }
    for (direction, plane) in features.chunks_exact_mut(levels.len()).enumerate() {
        plane.iter_mut().zip(&levels).for_each(|(feature, cell)| *feature = cell[direction]);
    }
}

/// The image with a blank pixel all around it.
#[inline(always)]
fn framed(image: &[u8], width: usize) -> Vec<i16> {
    let mut framed = vec![0; (image.len() / width + 2) * (width + 2)];
    for (line, pixels) in framed.chunks_mut(width + 2).skip(1).zip(image.chunks(width)) {
        for (value, &pixel) in line[1..].iter_mut().zip(pixels) {
            *value = pixel.into();
        }
    }
    framed
}

/// Sobel's gradient at each pixel: how fast the ink fades to the right, and upwards.
#[inline(always)]
fn gradients(framed: &[i16], stride: usize) -> Vec<[i16; 2]> {
    let count = framed.len() - 2 * stride - 2;
    let at = |down: usize, across: usize| &framed[down * stride + across..][..count];
    let (above, level, below) =
        ([at(0, 0), at(0, 1), at(0, 2)], [at(1, 0), at(1, 2)], [at(2, 0), at(2, 1), at(2, 2)]);
    let mut gradients = vec![[0; 2]; count];
    for i in 0..count {
        let right = (above[0][i] - above[2][i])
            + 2 * (level[0][i] - level[1][i])
            + (below[0][i] - below[2][i]);
        let up = (below[0][i] - above[0][i])
            + 2 * (below[1][i] - above[1][i])
            + (below[2][i] - above[2][i]);
        gradients[i] = [right, up];
    }
    gradients
}

/// The angle of a gradient in eighths of a turn, to 1e-8. It is `atan2`, without a call or a branch.
#[inline(always)]
fn eighths(right: f64, up: f64) -> f64 {
    let is_steep = up.abs() > right.abs();
    let (long, short) = if is_steep { (up.abs(), right.abs()) } else { (right.abs(), up.abs()) };
    // The tangent of the angle from the middle of its eighth, where tan(π/8) = √2 − 1.
    let t = (short - (SQRT_2 - 1.0) * long) / (long + (SQRT_2 - 1.0) * short);
    // atan t = t − t³/3 + t⁵/5 − …
    let series = (0..9).rev().fold(0.0, |sum, n| 1.0 / f64::from(2 * n + 1) - t * t * sum);
    let angle = 0.5 + t * series * (1.0 / FRAC_PI_4);
    let angle = if is_steep { 2.0 - angle } else { angle };
    let angle = if right < 0.0 { 4.0 - angle } else { angle };
    if up < 0.0 { 8.0 - angle } else { angle }
}

/// The two directions on either side of an angle each get the share 1 − distance, in eighths.
#[inline(always)]
fn direction_shares(angle: f64) -> Lanes {
    let distances = (Lanes([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]) - angle).map(f64::abs);
    // Direction 0 is also direction 8.
    (Lanes::splat(1.0) - distances).max(distances - 7.0).max(Lanes::ZERO)
}

/// The two cells nearest to one of `pixels` in a line. Each gets the share 1 − distance, in cells.
#[inline(always)]
fn nearest_cells(pixel: usize, pixels: usize) -> [(usize, f64); 2] {
    let place = (pixel as f64 + 0.5) * EDGE_GRID as f64 / pixels as f64 - 0.5;
    let first = (place as usize).min(EDGE_GRID - 2);
    [first, first + 1].map(|cell| (cell, (1.0 - (place - cell as f64).abs()).max(0.0)))
}

#[test]
fn eighths_are_those_of_atan2() {
    for (right, up) in
        (-1020..=1020).step_by(7).flat_map(|x| (-1020..=1020).step_by(5).map(move |y| (x, y)))
    {
        let (right, up) = (f64::from(right), f64::from(up));
        assert!((eighths(right, up) - (up.atan2(right) / FRAC_PI_4).rem_euclid(8.0)).abs() < 1e-8);
    }
}
