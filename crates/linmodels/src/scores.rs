//! The scores of a batch.

use linkernels::{Batch, LANES, Lanes, Real, Weights, vectorized};

use crate::loss::Loss;
use crate::samples::Samples;

/// Scores, or derivatives with respect to them, in blocks of eight samples.
#[derive(Clone, Default)]
pub(crate) struct Scores {
    /// `outputs` entries per block.
    pub lanes: Vec<Lanes>,
    /// One entry per block, with −1 in the lanes past the last sample.
    classes: Vec<Lanes>,
    pub outputs: usize,
}

impl Scores {
    /// z = Wx + b for each sample of `batch`.
    #[inline]
    pub fn compute<T: Real>(&mut self, x: &Samples, batch: Batch, w: &Weights<T>, b: &[f64]) {
        let blocks = batch.rows().len().div_ceil(LANES);
        self.outputs = b.len();
        self.lanes.resize(blocks * b.len(), Lanes::ZERO);
        self.classes.resize(blocks, Lanes::ZERO);
        for (classes, rows) in self.classes.iter_mut().zip(batch.rows().chunks(LANES)) {
            *classes = Lanes::splat(-1.0);
            for (class, &row) in classes.0.iter_mut().zip(rows) {
                *class = x.classes()[row as usize].into();
            }
        }
        x.matrix.scores(batch, w, b, &mut self.lanes);
    }

    pub fn total_loss(&self, loss: &dyn Loss) -> f64 {
        loss.batch_total(&self.lanes, &self.classes, self.outputs)
    }

    /// Replaces each score z by ∂loss/∂z.
    #[inline]
    pub fn differentiate(&mut self, loss: &dyn Loss) {
        loss.batch_to_gradient(&mut self.lanes, &self.classes, self.outputs);
    }

    pub fn clear_padding(&mut self) {
        let (last, class) = (self.lanes.len() - self.outputs, self.classes[self.classes.len() - 1]);
        for lanes in &mut self.lanes[last..] {
            *lanes = lanes.zip(class, |value, class| if class < 0.0 { 0.0 } else { value });
        }
    }

    /// The total of one output over the samples. The padding must be 0, as it is in derivatives.
    #[inline]
    pub fn sum(&self, output: usize) -> f64 {
        let mut total = Lanes::ZERO;
        for block in 0..self.classes.len() {
            total += self.lanes[block * self.outputs + output];
        }
        total.sum()
    }

    /// How many samples [`crate::class_of`] gets right.
    pub fn correct(&self) -> usize {
        vectorized(
            #[inline(always)]
            || {
                let mut correct = Lanes::ZERO;
                for (z, &class) in self.lanes.chunks_exact(self.outputs).zip(&self.classes) {
                    correct += (winner(z) - class).is(0);
                }
                correct.sum() as usize
            },
        )
    }

    pub fn get(&self, sample: usize, output: usize) -> f64 {
        self.lanes[sample / LANES * self.outputs + output].0[sample % LANES]
    }
}

/// The class with the highest score, and the earlier in a tie. A lone score competes with zero.
#[inline(always)]
pub(crate) fn winner(z: &[Lanes]) -> Lanes {
    let (mut best, rivals) = if z.len() == 1 { (Lanes::ZERO, z) } else { (z[0], &z[1..]) };
    let (mut winner, mut class) = (Lanes::ZERO, 0.0);
    for &z in rivals {
        class += 1.0;
        winner = winner.max(z.zip(best, |z, best| if z > best { class } else { 0.0 }));
        best = best.max(z);
    }
    winner
}
