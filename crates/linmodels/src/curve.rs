//! Learning curves.

/// How good a model is. Losses are means, times [`Loss::reported_scale`](crate::Loss::reported_scale).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// Curve A: the share of the training set that is classified right.
    pub train_accuracy: f64,
    /// Curve B: the same for the test set.
    pub test_accuracy: f64,
    /// Curve C: the training loss plus the penalty.
    pub objective: f64,
    /// The loss on the training set.
    pub train_loss: f64,
    /// The loss on the test set.
    pub test_loss: f64,
}

/// The figures at one moment of training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// Epochs or iterations completed.
    pub step: usize,
    /// What was measured then.
    pub figures: Figures,
}

/// What was measured during training.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    /// The measurements on the whole sets.
    pub points: Vec<Point>,
    /// The loss on each batch after its step, under [`Schedule::Iterations`](crate::Schedule).
    pub batch_losses: Vec<f64>,
    /// The step at which the objective or the batch loss stopped being finite, or passed 10⁶ times
    /// the loss of the starting weights. The curve ends there.
    pub diverged_at: Option<usize>,
}

impl Curve {
    /// Adds the latest measurements, up to the first above `ceiling`, and says if there was one.
    pub(crate) fn extend(
        &mut self,
        points: Vec<Point>,
        batch_losses: Vec<f64>,
        ceiling: f64,
    ) -> bool {
        let objectives = points.iter().map(|point| (point.step, point.figures.objective));
        let losses = objectives.chain((self.batch_losses.len() + 1..).zip(batch_losses.clone()));
        let wild = losses.filter(|&(_, loss)| is_wild(loss, ceiling));
        self.diverged_at = wild.map(|(step, _)| step).min();
        self.points.extend(points);
        self.batch_losses.extend(batch_losses);
        if let Some(step) = self.diverged_at {
            self.points.retain(|point| point.step <= step);
            self.batch_losses.truncate(step);
        }
        self.diverged_at.is_some()
    }
}

pub(crate) fn is_wild(loss: f64, ceiling: f64) -> bool {
    loss > ceiling || !loss.is_finite()
}
