//! The SGD loop, for every loss and both ways of drawing batches.

use linkernels::{Batch, Real};

use super::{Reduction, Schedule, Sgd};
use crate::parameters::{Learner, Parameters};
use crate::problem::Problem;
use crate::scores::Scores;

pub(super) struct Descent<'a, T> {
    settings: &'a Sgd,
    problem: &'a Problem<'a>,
    learner: Learner<'a, T>,
    lr: f64,
    z: Scores,
}

impl<'a, T: Real> Descent<'a, T> {
    pub fn new(settings: &'a Sgd, problem: &'a Problem<'a>) -> Self {
        let learner = Learner::new(problem, &problem.uniform_model(settings.initial_weight));
        Self { settings, problem, learner, lr: settings.lr, z: Scores::default() }
    }

    /// Walks through `order` in batches, taking one step on each; then anneals.
    pub fn descend(&mut self, order: Batch) {
        let Problem { train, loss, penalty, .. } = *self.problem;
        for batch in order.split(self.settings.batch_size) {
            // z = Wx + b, for each sample x of the batch.
            self.learner.parameters.score(train, batch, &mut self.z);
            // g = ∂loss/∂z, in the place of z.
            self.z.differentiate(loss);
            // W ← W − lr·(mean of g xᵀ + l2·W), and b ← b − lr·(mean of g).
            let step = match self.settings.reduction {
                Reduction::Mean => -self.lr / batch.rows().len() as f64,
                Reduction::Sum => -self.lr,
            };
            self.learner.update(self.lr * penalty.l2, step, batch, &self.z);
        }
        if let Schedule::Epochs { annealing, .. } = self.settings.schedule {
            self.lr *= annealing;
        }
    }

    /// The mean loss on `batch`, as curves report it.
    pub fn loss_on(&mut self, batch: Batch) -> f64 {
        let Problem { train, loss, .. } = *self.problem;
        self.learner.parameters.score(train, batch, &mut self.z);
        loss.reported_scale() * self.z.total_loss(loss) / batch.rows().len() as f64
    }

    pub fn parameters(&self) -> &Parameters<T> {
        &self.learner.parameters
    }
}
