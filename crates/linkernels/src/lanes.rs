//! Arithmetic on eight numbers at once, and an `exp` and `ln` that the compiler can vectorise.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// How many samples one [`Lanes`] holds.
pub const LANES: usize = 8;

/// One number for each of eight samples. Operators work lane by lane, as on a NumPy array.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    /// Zero in every lane.
    pub const ZERO: Self = Self::splat(0.0);

    /// The same value in every lane.
    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    /// Applies `f` to each lane.
    #[inline(always)]
    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| f(value),
        )
    }

    /// Applies `f` to each pair of lanes.
    #[inline(always)]
    pub fn zip(mut self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..LANES {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        // Emits nothing, but stops the compiler from vectorising the caller's loop in place of this.
        std::hint::black_box(());

        self
    }

    /// 1 in the lanes that equal `value`, 0 in the rest.
    #[inline(always)]
    pub fn is(self, value: usize) -> Self {
        self.map(|lane| if lane == value as f64 { 1.0 } else { 0.0 })
    }

    /// The larger of each pair of lanes.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if b > a { b } else { a })
    }

    /// The total over the lanes.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        // Opaque, or the compiler would shape the caller's whole loop after this narrow tree.
        let [a, b, c, d, e, f, g, h] = std::hint::black_box(self).0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

macro_rules! lane_by_lane {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }

        impl $trait<f64> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Adding this rounds to a whole number, and leaves that number in the lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// eˣ to a relative 1e-12, without branches or calls. Beyond ±700 it gives e^±700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // eˣ = 2ⁿ eʳ, where n is whole and |r| ≤ ½ ln 2.
    let x = x.clamp(-700.0, 700.0);
    let rounded = x * LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * LN_2;
    let two_to_n = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    // Taylor's series, grouped so that its terms need not wait for one another.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let low = (1.0 + r) + r2 * (1.0 / 2.0 + r * (1.0 / 6.0));
    let middle = (1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let high = (1.0 / 40320.0 + r * (1.0 / 362880.0)) + r2 * (1.0 / 3628800.0);
    (low + r4 * middle + (r4 * r4) * high) * two_to_n
}

/// ln x to a relative 1e-12, without branches or calls, for a positive, normal, finite x.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // x = 2ⁿ m, where √½ ≤ m < √2, and ln m = 2 atanh(s) with s = (m − 1) / (m + 1).
    let shifted = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = f64::from_bits(ROUNDER.to_bits() + (shifted >> 52)) - (ROUNDER + 1023.0);
    let m = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    let (s2, s4) = (s * s, (s * s) * (s * s));
    let low = (1.0 + s2 * (1.0 / 3.0)) + s4 * (1.0 / 5.0 + s2 * (1.0 / 7.0));
    let high = (1.0 / 9.0 + s2 * (1.0 / 11.0)) + s4 * (1.0 / 13.0 + s2 * (1.0 / 15.0));
    // 0 · x lets a NaN through.
    n * LN_2 + 2.0 * s * (low + (s4 * s4) * high) + 0.0 * x
}
