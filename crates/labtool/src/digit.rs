//! From a picture of a digit to an image like MNIST's: ink on nothing, fitted into 20 × 20, and
//! centred by mass in 28 × 28.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageReader, Luma, RgbaImage};
use itertools::Itertools;

const MAX_PIXELS: u64 = 100_000_000;
/// Pictures are reduced to this many pixels a side to find the digit, and the digit to study it.
const SEARCH_SIDE: u32 = 1024;
const DIGIT_SIDE: u32 = 120;
/// Less contrast than this, in grey levels, is only the grain of the paper.
const FAINTEST_INK: f32 = 24.0;
/// MNIST's strokes are about this share of the digit's box wide; much thinner ones are thickened.
const STROKE: f32 = 0.11;

/// The pixels of the prepared image, of this height and width.
pub fn read(path: &Path, shape: (usize, usize)) -> Result<Vec<u8>> {
    const UNREADABLE: &str = "cannot be read as a picture; save it again as PNG or JPEG";
    ensure!(path.metadata().context("cannot be read")?.is_file(), "is not a file");
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.no_limits();
    let mut decoder = reader.into_decoder().context(UNREADABLE)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "is {width} × {height}, past the limit of 100 megapixels; scale it down"
    );
    let orientation = decoder.orientation().context(UNREADABLE)?;
    let mut picture = DynamicImage::from_decoder(decoder).context(UNREADABLE)?;
    if width.max(height) > SEARCH_SIDE {
        picture = picture.thumbnail(SEARCH_SIDE, SEARCH_SIDE);
    }
    picture.apply_orientation(orientation);
    prepare(&picture.into_rgba8(), shape)
}

fn prepare(picture: &RgbaImage, (height, width): (usize, usize)) -> Result<Vec<u8>> {
    let digit = find(picture).context("is blank: no ink stands out from its background")?;
    let digit = thicken(fit(&digit, DIGIT_SIDE, DIGIT_SIDE));
    let inner = |side: usize| (side as u32 * 20).div_ceil(28);
    let small = fit(&digit, inner(width), inner(height));

    let mass: f64 = small.pixels().map(|pixel| f64::from(pixel[0])).sum();
    let centre = |along: fn(u32, u32) -> u32| {
        small
            .enumerate_pixels()
            .map(|(x, y, p)| f64::from(along(x, y)) * f64::from(p[0]))
            .sum::<f64>()
            / mass
    };
    // MNIST's centres of mass lie around pixel 14 of 28, counted from 0.
    let corner = |side: usize, centre: f64| (side as f64 / 2.0 - centre).round() as i64;
    let mut field = GrayImage::new(width as u32, height as u32);
    imageops::replace(
        &mut field,
        &small,
        corner(width, centre(|x, _| x)),
        corner(height, centre(|_, y| y)),
    );
    Ok(field.into_raw())
}

/// The digit's ink, cut to its bounding box.
fn find(picture: &RgbaImage) -> Option<GrayImage> {
    let (digit, (left, top)) = crop(&without_rules(ink(picture)?))?;
    let (width, height) = digit.dimensions();
    let inked = digit.iter().filter(|&&pixel| pixel >= 64).count();
    if 4 * inked < 3 * digit.len() || 2 * width.min(height) < width.max(height) || width < 20 {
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
    find(&sheet.to_image())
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
    let stands_out = full >= FAINTEST_INK.max(6.0 * grain.min(20.0));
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

/// The image scaled to fit a box, keeping its proportions, and brightened to full strength.
fn fit(image: &GrayImage, width: u32, height: u32) -> GrayImage {
    let scale = (width as f32 / image.width() as f32).min(height as f32 / image.height() as f32);
    let side = |side: u32| ((side as f32 * scale).round() as u32).max(1);
    let mut fitted =
        imageops::resize(image, side(image.width()), side(image.height()), FilterType::CatmullRom);
    let brightest = u32::from(fitted.iter().copied().max().unwrap_or(0).max(1));
    fitted.iter_mut().for_each(|pixel| *pixel = (u32::from(*pixel) * 255 / brightest) as u8);
    fitted
}

/// Widens a fine pen's strokes to those of MNIST.
fn thicken(digit: GrayImage) -> GrayImage {
    let at =
        |x: i64, y: i64| digit.get_pixel_checked(x as u32, y as u32).map_or(0, |pixel| pixel[0]);
    let places = || (-1..i64::from(digit.width())).cartesian_product(-1..i64::from(digit.height()));
    // A stroke's width is twice its area over its outline.
    let rise = |x, y, dx, dy| f32::from(at(x + dx, y + dy)) - f32::from(at(x, y));
    let outline: f32 = places().map(|(x, y)| rise(x, y, 1, 0).hypot(rise(x, y, 0, 1))).sum();
    let stroke = 2.0 * digit.iter().map(|&pixel| f32::from(pixel)).sum::<f32>() / outline;
    let radius = ((STROKE * DIGIT_SIDE as f32 - stroke) / 2.0).max(0.0) as i64;
    let disc = (-radius..=radius)
        .cartesian_product(-radius..=radius)
        .filter(|(dx, dy)| dx * dx + dy * dy <= radius * radius)
        .collect_vec();
    GrayImage::from_fn(
        digit.width() + 2 * radius as u32,
        digit.height() + 2 * radius as u32,
        |x, y| {
            Luma([disc
                .iter()
                .map(|(dx, dy)| at(i64::from(x) - radius + dx, i64::from(y) - radius + dy))
                .max()
                .unwrap_or(0)])
        },
    )
}
