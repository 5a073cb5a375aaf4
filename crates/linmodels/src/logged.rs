//! A loss that keeps a log.

use std::sync::{Mutex, PoisonError};

use crate::blocks::Blocks;
use crate::loss::{Loss, Task};
use crate::losses_in_lanes as twins;
use crate::samples::Target;

/// Any loss, which also notes its mean on each batch of SGD, just before the step.
pub struct Logged {
    loss: &'static dyn Loss,
    /// Another loss that gives the values in its place.
    pub values_from: Option<Box<dyn Loss>>,
    /// Another loss that gives the gradients in its place.
    pub gradients_from: Option<Box<dyn Loss>>,
    /// Targets that the samples of the batches meet in place of their own, one after another.
    pub targets_from: Option<Mutex<Box<dyn Iterator<Item = Target> + Send>>>,
    log: Mutex<Vec<f64>>,
}

impl Logged {
    /// With an empty log.
    pub fn new(loss: &'static dyn Loss) -> Self {
        Self {
            loss,
            values_from: None,
            gradients_from: None,
            targets_from: None,
            log: Mutex::default(),
        }
    }

    /// The mean loss of each batch so far.
    pub fn into_log(self) -> Vec<f64> {
        self.log.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn measured(&self) -> &dyn Loss {
        self.values_from.as_deref().unwrap_or(self.loss)
    }

    fn trained(&self) -> &dyn Loss {
        self.gradients_from.as_deref().unwrap_or(self.loss)
    }
}

impl Loss for Logged {
    fn name(&self) -> &'static str {
        self.loss.name()
    }

    fn value(&self, z: &[f64], y: Target) -> f64 {
        self.measured().value(z, y)
    }

    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        self.trained().gradient(z, y, g);
    }

    fn task(&self) -> Task {
        self.loss.task()
    }

    fn reported_scale(&self) -> f64 {
        self.loss.reported_scale()
    }

    fn batch_total(&self, batch: &Blocks) -> f64 {
        twins::total(self.measured(), batch)
    }

    fn batch_gradient(&self, batch: &mut Blocks) {
        if let Some(targets) = &self.targets_from {
            batch.take_targets(&mut *targets.lock().unwrap_or_else(PoisonError::into_inner));
        }
        let mean = self.reported_scale() * self.batch_total(batch) / batch.samples as f64;
        self.log.lock().unwrap_or_else(PoisonError::into_inner).push(mean);
        twins::gradient(self.trained(), batch);
    }
}
