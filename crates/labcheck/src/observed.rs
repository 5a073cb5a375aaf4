//! A student's curves, with how many digits each point has.

use linmodels::{History, Key, Measure};

/// Float32 and a division by 100 leave this much, relatively, on a rounded number.
const FUZZ: f64 = 3e-7;
/// A last digit that is worth more than this, absolutely and relatively, hides most mistakes.
const VAGUE: f64 = 0.005;

/// An accuracy that is rounder than this, and than C, comes from counting too few samples.
const PERCENT: f64 = 0.01;

/// One point of a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub epoch: usize,
    pub value: f64,
    /// What its last digit is worth.
    pub resolution: f64,
}

/// One curve, under the key of the curve of ours that it is compared with.
#[derive(Clone, Debug)]
pub struct Observed {
    pub key: Key,
    pub readings: Vec<Reading>,
}

impl Observed {
    /// Those of A, B and C that the history has.
    pub fn all(history: &History) -> Vec<Self> {
        let keys = [Key::A, Key::B, Key::C].into_iter().filter(|&key| !history.get(key).is_empty());
        let mut curves: Vec<_> =
            keys.map(|key| Self { key, readings: with_resolution(history.get(key)) }).collect();
        let coarsest =
            with_resolution(history.get(Key::C)).last().map_or(0.0, |c| c.resolution).max(PERCENT);
        for curve in curves.iter_mut().filter(|curve| curve.is_accuracy()) {
            curve
                .readings
                .iter_mut()
                .for_each(|reading| reading.resolution = reading.resolution.min(coarsest));
        }
        curves
    }

    pub fn is_accuracy(&self) -> bool {
        self.key.1 == Measure::Accuracy
    }

    /// Its readings up to an epoch.
    pub fn until(&self, epoch: usize) -> &[Reading] {
        &self.readings[..self.readings.partition_point(|reading| reading.epoch <= epoch)]
    }

    /// Whether it has two different finite values.
    pub fn moves(&self) -> bool {
        let mut values =
            self.readings.iter().map(|reading| reading.value).filter(|value| value.is_finite());
        values
            .next()
            .is_some_and(|first| values.any(|value| (value - first).abs() > FUZZ * first.abs()))
    }

    pub fn is_vague(&self) -> bool {
        self.readings
            .iter()
            .all(|reading| reading.resolution > VAGUE * reading.value.abs().max(1.0))
    }
}

/// The epochs up to a file's second point, which show whether a recipe is worth replaying in full.
pub fn probe_epochs(curves: &[Observed]) -> usize {
    let seconds = curves.iter().filter_map(|curve| curve.readings.iter().take(2).next_back());
    seconds.map(|reading| reading.epoch).min().unwrap_or(1)
}

/// The values themselves show how they were rounded, however they were then printed. It may be to
/// decimals or to significant digits, and the coarser reading is the safe one.
fn with_resolution(points: &[(usize, f64)]) -> Vec<Reading> {
    let values = || points.iter().map(|point| point.1).filter(|value| value.is_normal());
    let is_multiple =
        |value: f64, unit: f64| (value - (value / unit).round() * unit).abs() <= FUZZ * value.abs();
    let of_decimals = |decimals: i32| 10f64.powi(-decimals);
    let of_digits =
        |value: f64, digits: i32| 10f64.powi(value.abs().log10().floor() as i32 + 1 - digits);

    let decimals =
        (0..20).find(|&decimals| values().all(|value| is_multiple(value, of_decimals(decimals))));
    let digits =
        (1..8).find(|&digits| values().all(|value| is_multiple(value, of_digits(value, digits))));
    let reading = |&(epoch, value): &(usize, f64)| {
        let by_digits =
            digits.filter(|_| value.is_normal()).map_or(0.0, |digits| of_digits(value, digits));
        Reading { epoch, value, resolution: decimals.map_or(0.0, of_decimals).max(by_digits) }
    };
    points.iter().map(reading).collect()
}

#[test]
fn the_values_show_their_rounding() {
    let powers = |values: &[f64]| -> Vec<f64> {
        let readings = with_resolution(&(1..).zip(values.iter().copied()).collect::<Vec<_>>());
        readings.iter().map(|reading| reading.resolution.log10().round()).collect()
    };
    assert_eq!(powers(&[0.1, 0.093, 0.125]), [-3.0; 3]);
    assert_eq!(powers(&[0.934f32.into(), 0.95f32.into()]), [-3.0; 2]);
    assert_eq!(powers(&[12.5, 0.093]), [-1.0, -3.0]);
    assert_eq!(powers(&[0.1234, 0.09876]), [-4.0, -5.0]);
    assert!(powers(&[0.160_677_671_987, 0.135_896_693_193]).iter().all(|&power| power <= -7.0));
}
