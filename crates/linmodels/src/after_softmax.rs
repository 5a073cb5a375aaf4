//! A loss that is given probabilities where it expects scores.

use linkernels::Lanes;

use crate::blocks::Blocks;
use crate::loss::{Link, Loss};
use crate::losses_in_lanes as twins;
use crate::samples::Target;

/// A loss of softmax(z) in place of z. If it has a softmax of its own, that is applied twice.
pub struct AfterSoftmax {
    /// The loss that gets the probabilities.
    pub loss: &'static dyn Loss,
    /// How it is differentiated.
    pub derivative: Derivative,
}

/// What [`AfterSoftmax`] takes for its gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivative {
    /// The true one, as a framework finds it.
    Chained,
    /// That of the inner loss alone, as in code that is written by hand.
    Unchained,
}

impl Loss for AfterSoftmax {
    fn name(&self) -> &'static str {
        self.loss.name()
    }

    fn value(&self, z: &[f64], y: Target) -> f64 {
        self.batch_total(&Blocks::of_sample(z, y))
    }

    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        let mut batch = Blocks::of_sample(z, y);
        self.batch_gradient(&mut batch);
        batch.read(0, g);
    }

    fn batch_total(&self, batch: &Blocks) -> f64 {
        let mut p = batch.clone();
        Link::Softmax.apply_to(&mut p);
        twins::total(self.loss, &p)
    }

    fn batch_gradient(&self, batch: &mut Blocks) {
        Link::Softmax.apply_to(batch);
        let p = batch.lanes.clone();
        twins::gradient(self.loss, batch);
        if self.derivative == Derivative::Unchained {
            return;
        }
        // The chain rule through softmax: (diag(p) − p pᵀ) g.
        for (g, p) in batch.lanes.chunks_mut(batch.outputs).zip(p.chunks(batch.outputs)) {
            let mean = g.iter().zip(p).fold(Lanes::ZERO, |sum, (&g, &p)| sum + g * p);
            g.iter_mut().zip(p).for_each(|(g, &p)| *g = p * (*g - mean));
        }
        // This clears the products that are too small for float32.
        Link::None.apply_to(batch);
    }
}

#[test]
fn it_is_the_loss_of_the_probabilities() {
    use crate::{Softmax, check_gradient};
    let (z, p, y) = ([0.0, 2f64.ln(), 5f64.ln()], [0.125, 0.25, 0.625], Target(1.0));
    let loss = AfterSoftmax { loss: &Softmax, derivative: Derivative::Unchained };
    assert!((loss.value(&z, y) - Softmax.value(&p, y)).abs() < 1e-10);

    let (mut ours, mut plain) = ([0.0; 3], [0.0; 3]);
    loss.gradient(&z, y, &mut ours);
    Softmax.gradient(&p, y, &mut plain);
    assert!(ours.iter().zip(plain).all(|(ours, plain)| (ours - plain).abs() < 1e-10));
    check_gradient(&AfterSoftmax { derivative: Derivative::Chained, ..loss }).unwrap();
}
