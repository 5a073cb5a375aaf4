//! An axis: its range, its ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::output::text::rounded;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// Ticks at whole numbers only.
    Count,
    /// Shares from 0 to 1, labelled in percent.
    Percent,
    Log,
    /// No ticks.
    Bare,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub kind: Kind,
}

impl Axis {
    pub const ALL_SHARES: Self = Self { low: -0.04, high: 1.04, kind: Kind::Percent };

    /// Epochs or iterations, from 0.
    pub fn steps(last: f64) -> Self {
        Self { low: 0.0, high: last.max(1.0) * 1.02, kind: Kind::Count }
    }

    /// An axis with a little room around the finite `values`, even if they are all the same or none.
    pub fn around(values: impl IntoIterator<Item = f64>, kind: Kind) -> Self {
        let drawable = values
            .into_iter()
            .filter(|value| value.abs() < 1e300 && (kind != Kind::Log || *value > 1e-300));
        let (low, high) =
            drawable.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        if low > high {
            return Self { low: 0.0, high: 1.0, kind: Kind::Bare };
        }
        // A lone value, or a flat line, has no span to take the room from.
        let is_flat = high - low <= 1e-6 * high.abs();
        if kind == Kind::Log {
            let room = if is_flat {
                10.0
            } else {
                (0.05 * (high.ln() - low.ln())).clamp(0.05, 10.0).exp()
            };
            return Self { low: low / room, high: high * room, kind };
        }
        let room = if is_flat {
            (0.05 * high.abs()).max(1e-12)
        } else {
            (0.06 * (high - low)).max(1e-3 * high.abs())
        };
        Self { low: low - room, high: high + room, kind }
    }

    /// Where `value` lies, from 0 at the low end to 1 at the high.
    pub fn share(&self, value: f64) -> f64 {
        let place = |value: f64| {
            if self.kind == Kind::Log {
                value.max(f64::MIN_POSITIVE).ln()
            } else {
                value.clamp(-1e301, 1e301)
            }
        };
        (place(value) - place(self.low)) / (place(self.high) - place(self.low))
    }

    fn log_ticks(&self, most: usize) -> Vec<f64> {
        let powers = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        let ticks = |digits: &[f64], stride: i32| -> Vec<f64> {
            let powers = powers.clone().filter(|power| power % stride == 0);
            let all =
                powers.flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)));
            all.filter(|tick| (self.low..=self.high).contains(tick)).collect()
        };
        let digits: [&[f64]; 3] = [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0]];
        let mut choices = digits
            .into_iter()
            .map(|digits| ticks(digits, 1))
            .chain((1..).map(|stride| ticks(&[1.0], stride)));
        choices.find(|ticks| ticks.len() <= most).unwrap_or_default()
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        if most == 0 || self.kind == Kind::Bare {
            return Vec::new();
        }
        if self.kind == Kind::Log && self.high > 3.0 * self.low {
            return self.log_ticks(most);
        }
        let mut ticks = RangedCoordf64::from(self.range()).key_points(most);
        ticks.retain(|&tick| match self.kind {
            Kind::Count => (tick - tick.round()).abs() < 1e-6,
            Kind::Percent => (-1e-9..1.0 + 1e-9).contains(&tick),
            _ => true,
        });
        ticks
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, &tick: &f64) -> String {
        let tick = if self.kind != Kind::Log && tick.abs() < 1e-9 * (self.high - self.low) {
            0.0
        } else {
            tick
        };
        match self.kind {
            Kind::Percent => format!("{}%", rounded(100.0 * tick, 6)),
            Kind::Plain | Kind::Log if tick.abs() >= 1e5 => {
                format!("{:e}", rounded(tick, 5).parse().unwrap_or(tick))
            }
            _ => rounded(tick, 8).replace('-', "−"),
        }
    }
}
