//! Finding a digit's ink in a picture, whatever its paper.

use image::{GrayImage, Luma, RgbaImage, imageops};
use itertools::Itertools;

/// Less contrast than this, in grey levels, is only the grain of the paper.
const FAINTEST_INK: f32 = 24.0;

/// The digit's ink, cut to its bounding box.
pub fn find(picture: &RgbaImage) -> Option<GrayImage> {
    let (digit, (left, top)) = crop(&without_rules(ink(picture)?))?;
    let (width, height) = digit.dimensions();
    let inked = digit.iter().filter(|&&pixel| pixel >= 64).count() as f32 / digit.len() as f32;
    if inked < 0.75 || 2 * width.min(height) < width.max(height) || width < 20 {
        return Some(digit);
    }
    // A broad, solid block is the paper itself, against a frame or a desk. The digit is inside.
    let (across, down) = (width.div_ceil(25), height.div_ceil(25));
    let sheet = imageops::crop_imm(
        picture,
        left + across,
        top + down,
        width - 2 * across,
        height - 2 * down,
    );
    // With nothing inside it is a blank sheet, or if its corners are missing, a very bold digit.
    find(&sheet.to_image()).or((inked < 0.9).then_some(digit))
}

/// Takes away faint lines that run right across, as on ruled and squared paper.
fn without_rules(mut ink: GrayImage) -> GrayImage {
    for _ in 0..4 {
        let width = ink.width() as usize;
        for row in ink.chunks_mut(width) {
            let rule = quantile(row.iter().map(|&pixel| f32::from(pixel)).collect(), 0.1) as u8;
            if rule < 160 {
                row.iter_mut()
                    .filter(|pixel| **pixel / 2 < rule && **pixel < 200)
                    .for_each(|pixel| *pixel = 0);
            }
        }
        ink = imageops::rotate90(&ink);
    }
    ink
}

/// How far each pixel's colour is from the paper's, from 0 to 255, unless nothing stands out.
fn ink(picture: &RgbaImage) -> Option<GrayImage> {
    let is_clear = |pixel: &image::Rgba<u8>| pixel[3] < 128;
    let is_cut_out =
        picture.pixels().filter(|pixel| is_clear(pixel)).count() * 2 > picture.pixels().len();
    let paper = Paper::fit(picture);
    let distance = |(x, y, pixel): (u32, u32, &image::Rgba<u8>)| {
        let paper = paper.at(x, y);
        let contrast =
            (0..3).map(|channel| (f32::from(pixel[channel]) - paper[channel]).powi(2)).sum::<f32>()
                / 3.0;
        // On a transparent background, whatever is not transparent is ink.
        f32::from(pixel[3]) * if is_cut_out { 1.0 } else { contrast.sqrt() / 255.0 }
    };
    let distances = picture.enumerate_pixels().map(distance).collect_vec();
    let (grain, strongest) =
        (quantile(distances.clone(), 0.5), distances.iter().copied().fold(0.0, f32::max));
    // Half of the strongest is surely ink, and most of that is at full strength.
    let full = quantile(
        distances.iter().copied().filter(|&distance| distance >= strongest / 2.0).collect(),
        0.6,
    );
    let floor = (3.0 * grain).clamp(0.08 * full, 0.4 * full);
    let grey = |distance: f32| (255.0 * (distance - floor) / (full - floor)) as u8;
    // Paper that is evenly unlike its edges is not grainy.
    let spread = grain - quantile(distances.clone(), 0.25);
    let stands_out = full >= FAINTEST_INK.max(6.0 * grain.min(4.0 * spread).min(20.0));
    GrayImage::from_vec(
        picture.width(),
        picture.height(),
        distances.into_iter().map(grey).collect(),
    )
    .filter(|_| stands_out)
}

/// The paper's colour: a slope across the picture, since light is seldom even.
struct Paper {
    centre: [f32; 3],
    per_x: [f32; 3],
    per_y: [f32; 3],
    size: (f32, f32),
}

impl Paper {
    /// Medians are blind to ink: the whole border's gives the colour, and opposite edges the slope.
    fn fit(picture: &RgbaImage) -> Self {
        let (width, height) = picture.dimensions();
        let column = |x: u32| (0..height).map(move |y| picture[(x, y)]).collect_vec();
        let row = |y: u32| (0..width).map(move |x| picture[(x, y)]).collect_vec();
        let edges = [column(0), column(width - 1), row(0), row(height - 1)];
        let median = |pixels: &[image::Rgba<u8>]| {
            [0, 1, 2].map(|c| quantile(pixels.iter().map(|p| f32::from(p[c])).collect(), 0.5))
        };
        let [left, right, top, bottom] = edges.each_ref().map(|edge| median(edge));
        // An edge that differs this much from its opposite lies in the ink of a tightly cropped digit.
        let slope = |from: [f32; 3], to: [f32; 3]| {
            let slope = [0, 1, 2].map(|c| to[c] - from[c]);
            if slope.iter().all(|change| change.abs() < 100.0) { slope } else { [0.0; 3] }
        };
        Self {
            centre: median(&edges.concat()),
            per_x: slope(left, right),
            per_y: slope(top, bottom),
            size: (width as f32, height as f32),
        }
    }

    fn at(&self, x: u32, y: u32) -> [f32; 3] {
        let (x, y) = (x as f32 / self.size.0 - 0.5, y as f32 / self.size.1 - 0.5);
        [0, 1, 2].map(|c| self.centre[c] + x * self.per_x[c] + y * self.per_y[c])
    }
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let index = (share * (values.len() - 1) as f32) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// The digit alone: every blot of ink but specks, cut to their bounding box; and its corner.
fn crop(ink: &GrayImage) -> Option<(GrayImage, (u32, u32))> {
    let (mut rest, mut blots) = (ink.clone(), Vec::new());
    for (x, y, _) in ink.enumerate_pixels().filter(|(.., pixel)| pixel[0] >= 128) {
        blots.push(take_blot(&mut rest, (x, y)));
    }
    let largest = blots.iter().map(Vec::len).max()?;
    let kept = blots.into_iter().filter(|blot| blot.len() * 20 >= largest).flatten().collect_vec();
    let span = |along: fn(&(u32, u32)) -> u32| {
        kept.iter().filter(|&&at| ink[at][0] >= 48).map(along).minmax().into_option()
    };
    let ((left, right), (top, bottom)) = (span(|at| at.0)?, span(|at| at.1)?);
    let mut digit = GrayImage::new(right - left + 1, bottom - top + 1);
    for &(x, y) in
        kept.iter().filter(|(x, y)| (left..=right).contains(x) && (top..=bottom).contains(y))
    {
        digit[(x - left, y - top)] = ink[(x, y)];
    }
    (largest > 4).then_some((digit, (left, top)))
}

/// Erases the ink that is connected to `start`, and returns where it was.
fn take_blot(ink: &mut GrayImage, start: (u32, u32)) -> Vec<(u32, u32)> {
    let (mut blot, mut frontier) = (Vec::new(), vec![start]);
    while let Some((x, y)) = frontier.pop() {
        if let Some(pixel) = ink.get_pixel_mut_checked(x, y).filter(|pixel| pixel[0] >= 16) {
            *pixel = Luma([0]);
            blot.push((x, y));
            frontier.extend(
                (-1..=1)
                    .cartesian_product(-1..=1)
                    .map(|(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy))),
            );
        }
    }
    blot
}
