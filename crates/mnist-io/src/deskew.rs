//! Straightening a slanted image.

use crate::ink::ink_sums;

/// Writes `image`, centred and sheared upright, into `upright`, which starts blank.
///
/// With pixel values as mass, the slant is α = cov(row, column) / var(row). Output pixel (r, c)
/// samples the input bilinearly at row r + (r̄ − r₀) and column c + (c̄ − c₀) + α(r − r₀), where
/// (r̄, c̄) is the centre of mass and (r₀, c₀) the centre of the image.
pub(crate) fn deskew(image: &[u8], width: usize, upright: &mut [u8]) {
    let height = image.len() / width;
    let Some((mean_row, mean_column, slant)) = moments(image, width) else { return };
    let (middle_row, middle_column) = ((height - 1) as f64 / 2.0, (width - 1) as f64 / 2.0);
    let (down, below) = whole_and_fraction(mean_row - middle_row);
    let line = |row: isize| image.chunks_exact(width).nth(usize::try_from(row).ok()?);

    // Two input rows blended, with a blank pixel at each end.
    let mut blend = vec![0.0; width + 2];
    for (row, out) in upright.chunks_exact_mut(width).enumerate() {
        blend.fill(0.0);
        for (offset, share) in [(0, 1.0 - below), (1, below)] {
            let pixels = line(row as isize + down + offset).unwrap_or_default();
            for (sum, &pixel) in blend[1..].iter_mut().zip(pixels) {
                *sum += share * f64::from(pixel);
            }
        }
        let shift = mean_column - middle_column + slant * (row as f64 - middle_row);
        let (across, right) = whole_and_fraction(shift + 1.0);
        let out = out.get_mut((-across).max(0) as usize..).unwrap_or_default();
        let blend = blend.get(across.max(0) as usize..).unwrap_or_default();
        for (out, [here, next]) in out.iter_mut().zip(blend.array_windows()) {
            *out = nearest_grey((1.0 - right) * here + right * next);
        }
    }
}

/// The centre of mass and the slant, unless the image is blank.
fn moments(image: &[u8], width: usize) -> Option<(f64, f64, f64)> {
    let [mass, r, c, rr, rc, _] = ink_sums(image, width).map(i128::from);
    let (variance, covariance) = (mass * rr - r * r, mass * rc - r * c);
    let slant = if variance == 0 { 0.0 } else { covariance as f64 / variance as f64 };
    (mass > 0).then(|| (r as f64 / mass as f64, c as f64 / mass as f64, slant))
}

fn whole_and_fraction(value: f64) -> (isize, f64) {
    let whole = value.floor();
    (whole as isize, value - whole)
}

/// Rounds as `round_ties_even` does, but without a call on processors that lack the instruction.
#[inline(always)]
pub(crate) fn nearest_grey(value: f64) -> u8 {
    (value + (1u64 << 52) as f64).to_bits() as u8
}
