//! Solvers that find the optimum itself.

mod design;
mod lasso;
mod least_squares;
mod newton;

use self::design::Design;
use crate::error::{Error, require};
use crate::loss::Exact;
use crate::model::Model;
use crate::problem::Problem;

/// The most pixels per image for an exact solver, which keeps a matrix of pixels × pixels.
pub const MAX_EXACT_PIXELS: usize = 4096;

impl Problem<'_> {
    /// The model that minimises the objective. Where least squares has many, it is the shortest.
    ///
    /// Least squares is solved to a relative 1e-7 of its objective or better, softmax to about 1e-6,
    /// and two-class logistic regression until no entry of the gradient is above 1e-8.
    ///
    /// # Errors
    /// [`Error::Separable`], [`Error::EmptyClass`] or [`Error::NotConverged`] if no optimum is reached;
    /// [`Error::Invalid`] if no solver suits the problem.
    pub fn solve(&self) -> Result<Model, Error> {
        self.validate()?;
        require(self.pixels() <= MAX_EXACT_PIXELS, "exact solvers take at most 4,096 pixels")?;
        let Some(kind) = self.loss.exact() else {
            return Err(Error::Invalid(format!(
                "the {} loss has no exact solver",
                self.loss.name()
            )));
        };
        let is_lasso = self.penalty.l1 > 0.0;
        require(!is_lasso || kind == Exact::LeastSquares, "an L1 penalty needs least squares")?;
        rayon::scope(|_| {
            let design = Design::new(self);
            let theta = match kind {
                Exact::LeastSquares if is_lasso => lasso::solve(&design)?,
                Exact::LeastSquares => least_squares::solve(&design)?,
                Exact::CrossEntropy => newton::solve(&design)?,
            };
            Ok(design.model(&theta))
        })
    }
}
