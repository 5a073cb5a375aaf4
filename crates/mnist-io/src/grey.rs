//! Turning numbers into grey levels, before it is known whether they run to 1 or to 255.

use crate::images::Images;

/// What a file's pixels ran to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    Blank,
    Unit,
    Bytes,
}

/// Images as they were read, with the scale that they had in the file.
#[derive(PartialEq)]
pub(crate) struct Loaded {
    pub images: Images,
    pub scale: Scale,
    /// What a header calls each pixel, if there is one.
    pub names: Vec<String>,
}

/// A value that cannot be a pixel, and the index of that pixel.
pub(crate) struct OffGrid {
    pub index: usize,
    pub value: f64,
}

pub(crate) const PIXEL_RULE: &str =
    "pixels must be whole numbers from 0 to 255, or else all lie between 0 and 1";

#[derive(Default)]
pub(crate) struct Greys {
    pub bytes: Vec<u8>,
    /// The first value between 0 and 1. From then on `bytes` holds values times 255.
    fraction: Option<(usize, f64)>,
}

impl Greys {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, fraction: None }
    }

    /// Whether a whole number can go straight into `bytes`.
    pub fn takes_bytes(&self) -> bool {
        self.fraction.is_none()
    }

    pub fn set(&mut self, index: usize, value: f64) -> Result<(), OffGrid> {
        // Float32 arithmetic leaves values such as 254.99998.
        let whole = (value + 0.5) as u8;
        let is_whole = (value - f64::from(whole)).abs() < 1e-3;
        self.bytes[index] = match self.fraction {
            None if is_whole => whole,
            Some((index, value)) if is_whole && whole > 1 => return Err(OffGrid { index, value }),
            _ if !(-1e-3..=1.001).contains(&value) => return Err(OffGrid { index, value }),
            None if self.largest() > 1 => return Err(OffGrid { index, value }),
            first => {
                if first.is_none() {
                    self.fraction = Some((index, value));
                    self.stretch();
                }
                (value * 255.0).round_ties_even() as u8
            }
        };
        Ok(())
    }

    pub fn finish(mut self) -> (Vec<u8>, Scale) {
        let scale = match self.largest() {
            _ if self.fraction.is_some() => Scale::Unit,
            0 => Scale::Blank,
            1 => {
                self.stretch();
                Scale::Unit
            }
            _ => Scale::Bytes,
        };
        (self.bytes, scale)
    }

    /// The largest byte, or else some byte above 1.
    fn largest(&self) -> u8 {
        let mut largest = 0;
        for chunk in self.bytes.chunks(4096) {
            largest = chunk.iter().copied().fold(largest, u8::max);
            if largest > 1 {
                break;
            }
        }
        largest
    }

    fn stretch(&mut self) {
        self.bytes.iter_mut().for_each(|byte| *byte *= 255);
    }
}
