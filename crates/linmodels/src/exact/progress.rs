//! How far a solver has come.

/// The progress of one exact solve is reported in so many steps.
pub const STEPS_PER_SOLVE: usize = 100;

pub(super) struct Progress<'a> {
    report: &'a dyn Fn(usize),
    steps: usize,
}

impl<'a> Progress<'a> {
    /// `report` is called with each number of further steps.
    pub fn new(report: &'a dyn Fn(usize)) -> Self {
        Self { report, steps: 0 }
    }

    /// Counts the digits of the objective that are settled, if the share `gap` of it is left to gain.
    pub fn narrow(&mut self, gap: f64, goal: f64) {
        let steps = STEPS_PER_SOLVE as f64 * gap.ln() / goal.ln();
        self.reach((steps as usize).min(STEPS_PER_SOLVE - 1));
    }

    pub fn finish(mut self) {
        self.reach(STEPS_PER_SOLVE);
    }

    fn reach(&mut self, steps: usize) {
        if steps > self.steps {
            (self.report)(steps - self.steps);
            self.steps = steps;
        }
    }
}
