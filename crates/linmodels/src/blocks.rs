//! The layout in which the kernels keep scores: in blocks of eight samples.

use linkernels::{LANES, Lanes, vectorized};

use crate::samples::Target;

/// A gradient this small moves nothing, and would become a slow subnormal in float32.
const NEGLIGIBLE: f64 = 1e-30;

/// A number for each sample of a batch and each output, and the samples' targets.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Blocks {
    /// `outputs` entries per block.
    pub(crate) lanes: Vec<Lanes>,
    /// One entry per block, with NaN in the lanes past the last sample.
    pub(crate) targets: Vec<Lanes>,
    pub(crate) outputs: usize,
    pub(crate) samples: usize,
}

impl Blocks {
    /// A batch of one.
    pub(crate) fn of_sample(z: &[f64], y: Target) -> Self {
        let mut targets = Lanes::splat(f64::NAN);
        targets.0[0] = y.0;
        let lanes = z.iter().map(|&z| Lanes::splat(z)).collect();
        Self { lanes, targets: vec![targets], outputs: z.len(), samples: 1 }
    }

    /// Gives each sample the next of these targets.
    pub(crate) fn take_targets(&mut self, targets: impl Iterator<Item = Target>) {
        for (sample, target) in (0..self.samples).zip(targets) {
            self.targets[sample / LANES].0[sample % LANES] = target.0;
        }
    }

    /// The total over the samples of what `value` gives for a block's scores and targets.
    #[inline(always)]
    pub(crate) fn total(&self, value: impl Fn(&[Lanes], Lanes) -> Lanes) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                let mut total = Lanes::ZERO;
                for (block, &y) in self.targets.iter().enumerate() {
                    let value = value(&self.lanes[block * self.outputs..][..self.outputs], y);
                    total += value.zip(y, |value, y| if y.is_nan() { 0.0 } else { value });
                }
                total.sum()
            },
        )
    }

    /// Lets `change` replace each block's scores. The lanes past the last sample become 0.
    #[inline(always)]
    pub(crate) fn replace(&mut self, change: impl Fn(&mut [Lanes], Lanes)) {
        let keep = |g: f64, y: f64| if y.is_nan() || g.abs() < NEGLIGIBLE { 0.0 } else { g };
        vectorized(
            #[inline(always)]
            || {
                for (block, &y) in self.targets.iter().enumerate() {
                    let z = &mut self.lanes[block * self.outputs..][..self.outputs];
                    change(z, y);
                    z.iter_mut().for_each(|g| *g = g.zip(y, keep));
                }
            },
        );
    }

    /// As [`Self::total`], one sample at a time.
    pub(crate) fn total_by_sample(&self, value: impl Fn(&[f64], Target) -> f64) -> f64 {
        let (mut z, mut total) = (vec![0.0; self.outputs], 0.0);
        for sample in 0..self.samples {
            let y = self.read(sample, &mut z);
            total += value(&z, y);
        }
        total
    }

    /// As [`Self::replace`], one sample at a time.
    pub(crate) fn replace_by_sample(&mut self, change: impl Fn(&[f64], Target, &mut [f64])) {
        let mut both = vec![0.0; 2 * self.outputs];
        let (z, g) = both.split_at_mut(self.outputs);
        for sample in 0..self.samples {
            let y = self.read(sample, z);
            g.fill(0.0);
            change(z, y, g);
            let block = &mut self.lanes[sample / LANES * self.outputs..];
            block.iter_mut().zip(&*g).for_each(|(lanes, &g)| lanes.0[sample % LANES] = g);
        }
        self.replace(|_, _| {});
    }

    /// Copies one sample's scores into `z`, and returns its target.
    #[inline]
    pub(crate) fn read(&self, sample: usize, z: &mut [f64]) -> Target {
        let block = &self.lanes[sample / LANES * self.outputs..];
        z.iter_mut().zip(block).for_each(|(z, lanes)| *z = lanes.0[sample % LANES]);
        Target(self.targets[sample / LANES].0[sample % LANES])
    }
}
