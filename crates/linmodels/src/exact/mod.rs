//! Solvers that find the optimum itself.

mod cholesky;
mod design;
mod hessian;
mod lasso;
mod least_squares;
mod newton;
mod progress;

use self::design::{Design, NormalEquations};
use self::progress::Progress;
pub use self::progress::STEPS_PER_SOLVE;
use crate::error::{Error, require};
use crate::loss::Exact;
use crate::model::Model;
use crate::problem::{Penalty, Problem};

/// The most features for an exact solver, which keeps a matrix of features × features.
pub const MAX_EXACT_PIXELS: usize = 4096;

impl Problem<'_> {
    /// The model that minimises the objective. Where least squares has many, it is the shortest.
    ///
    /// Least squares is solved to a relative 1e-7 of its objective or better, softmax to about 1e-6,
    /// and two-class logistic regression until no entry of the gradient is above 1e-8. Without a
    /// penalty softmax may have no optimum; it then ends once a step gains under 0.05%.
    ///
    /// # Errors
    /// [`Error::Invalid`] if no solver suits the problem; any other if no optimum is reached.
    pub fn solve(&self) -> Result<Model, Error> {
        self.solve_path(&[self.penalty], &|_| {})?.remove(0)
    }

    /// What [`Self::solve`] gives for each of `penalties`. They share one Gram matrix, and each
    /// starts from the optimum of the next stronger one. `progress` is called with each number of
    /// further steps done, of [`STEPS_PER_SOLVE`] for each penalty.
    ///
    /// # Errors
    /// [`Error::Invalid`] if no solver suits the problem.
    pub fn solve_path(
        &self,
        penalties: &[Penalty],
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Result<Model, Error>>, Error> {
        self.validate(&self.uniform_model(0.0))?;
        require(
            self.train.columns() <= MAX_EXACT_PIXELS,
            "exact solvers take at most 4,096 features",
        )?;
        let no_solver =
            || Error::Invalid(format!("the {} loss has no exact solver", self.loss.name()));
        let kind = self.loss.exact().ok_or_else(no_solver)?;
        for penalty in penalties {
            penalty.validate()?;
            require(
                penalty.l1 == 0.0 || kind == Exact::LeastSquares,
                "an L1 penalty needs least squares",
            )?;
        }
        // Inside the pool, each product need not wake and wait for it.
        Ok(rayon::scope(|_| strongest_first(&Design::new(self), kind, penalties, progress)))
    }
}

fn strongest_first(
    design: &Design,
    kind: Exact,
    penalties: &[Penalty],
    report: &dyn Fn(usize),
) -> Vec<Result<Model, Error>> {
    let mut order: Vec<_> = (0..penalties.len()).collect();
    let strength = |&index: &usize| (penalties[index].l1, penalties[index].l2);
    order.sort_by(|a, b| strength(b).partial_cmp(&strength(a)).expect("penalties are finite"));

    let equations = (kind == Exact::LeastSquares).then(|| NormalEquations::new(design));
    let mut models = vec![Err(Error::NotConverged { steps: 0 }); penalties.len()];
    let (mut start, mut preconditioner) = (design.zeros(), None);
    for index in order {
        let (penalty, mut progress) = (penalties[index], Progress::new(report));
        let theta = match &equations {
            Some(Err(overflow)) => Err(overflow.clone()),
            Some(Ok(equations)) if penalty.l1 > 0.0 => {
                lasso::solve(design, equations, penalty, &start, &mut progress)
            }
            Some(Ok(equations)) => least_squares::solve(design, equations, penalty.l2),
            None => newton::solve(design, penalty.l2, &start, &mut preconditioner, &mut progress),
        };
        models[index] = theta.map(|theta| {
            start = theta;
            design.model(&start)
        });
        progress.finish();
    }
    models
}
