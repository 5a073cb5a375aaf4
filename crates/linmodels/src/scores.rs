//! The scores of a batch, and what a loss makes of them.

use std::ops::{Index, IndexMut};

use linkernels::{Batch, LANES, Lanes};

use crate::blocks::Blocks;
use crate::loss::{Link, Loss};
use crate::losses_in_lanes as twins;
use crate::samples::{Samples, Target};

/// Scores, or derivatives with respect to them. `z[(i, k)]` belongs to sample i and output k.
#[derive(Clone, Default)]
pub(crate) struct Scores(pub Blocks);

impl Scores {
    /// The scores of a model that is only this bias, with the targets.
    pub fn constant(samples: &Samples, bias: &[f64]) -> Self {
        let mut z = Self::default();
        z.resize(samples.all(), bias.len());
        z.0.lanes.iter_mut().zip(bias.iter().cycle()).for_each(|(z, &b)| *z = Lanes::splat(b));
        z.set_targets(samples.targets(), samples.all());
        z
    }

    /// Makes room for the samples of `batch`.
    #[inline]
    pub fn resize(&mut self, batch: Batch, outputs: usize) {
        (self.0.samples, self.0.outputs) = (batch.rows().len(), outputs);
        self.0.lanes.resize(self.0.samples.div_ceil(LANES) * outputs, Lanes::ZERO);
    }

    /// Takes the targets of `batch` from those of all the samples.
    #[inline]
    pub fn set_targets(&mut self, all: &[Target], batch: Batch) -> &mut Self {
        self.0.targets.resize(self.0.samples.div_ceil(LANES), Lanes::ZERO);
        for (targets, rows) in self.0.targets.iter_mut().zip(batch.rows().chunks(LANES)) {
            *targets = Lanes::splat(f64::NAN);
            for (target, &row) in targets.0.iter_mut().zip(rows) {
                *target = all[row as usize].0;
            }
        }
        self
    }

    /// Takes its scores from the outputs of `wider` that begin at `first`.
    pub fn copy_outputs(&mut self, wider: &Self, first: usize) {
        for output in 0..self.0.outputs {
            for block in 0..self.0.targets.len() {
                self.0.lanes[block * self.0.outputs + output] =
                    wider.0.lanes[block * wider.0.outputs + first + output];
            }
        }
    }

    pub fn total_loss(&self, loss: &dyn Loss) -> f64 {
        twins::total(loss, &self.0)
    }

    /// Replaces each score z by ∂loss/∂z.
    #[inline]
    pub fn differentiate(&mut self, loss: &dyn Loss) -> &Self {
        twins::gradient(loss, &mut self.0);
        self
    }

    /// Replaces the scores by what the link makes of them, and any padding by 0.
    pub fn apply(&mut self, link: Link) {
        link.apply_to(&mut self.0);
    }

    /// The total of one output over the samples, once scores have been replaced.
    #[inline]
    pub fn sum(&self, output: usize) -> f64 {
        let mut total = Lanes::ZERO;
        for block in 0..self.0.targets.len() {
            total += self.0.lanes[block * self.0.outputs + output];
        }
        total.sum()
    }

    /// How many samples [`class_of`] gets right.
    pub fn correct(&self) -> usize {
        self.0.total(
            #[inline(always)]
            |z, class| (winner(z) - class).is(0),
        ) as usize
    }

    pub fn outputs(&self) -> usize {
        self.0.outputs
    }

    pub fn lanes(&self) -> &[Lanes] {
        &self.0.lanes
    }

    pub fn lanes_mut(&mut self) -> &mut [Lanes] {
        &mut self.0.lanes
    }
}

impl Index<(usize, usize)> for Scores {
    type Output = f64;

    #[inline]
    fn index(&self, (i, k): (usize, usize)) -> &f64 {
        &self.0.lanes[i / LANES * self.0.outputs + k].0[i % LANES]
    }
}

impl IndexMut<(usize, usize)> for Scores {
    #[inline]
    fn index_mut(&mut self, (i, k): (usize, usize)) -> &mut f64 {
        &mut self.0.lanes[i / LANES * self.0.outputs + k].0[i % LANES]
    }
}

/// The class that one sample's scores stand for: that of the highest, or the earlier in a tie.
/// A lone score stands for class 1 if it is positive.
pub fn class_of(scores: &[f64]) -> usize {
    winner(&scores.iter().map(|&z| Lanes::splat(z)).collect::<Vec<_>>()).0[0] as usize
}

/// The class with the highest score, and the earlier in a tie. A lone score competes with zero.
#[inline(always)]
fn winner(z: &[Lanes]) -> Lanes {
    let (mut best, rivals) = if z.len() <= 1 { (Lanes::ZERO, z) } else { (z[0], &z[1..]) };
    let (mut winner, mut class) = (Lanes::ZERO, 0.0);
    for &z in rivals {
        class += 1.0;
        winner = winner.max(z.zip(best, |z, best| if z > best { class } else { 0.0 }));
        best = best.max(z);
    }
    winner
}
