//! Linear classifiers and regression, on bytes or real values: losses, mini-batch SGD with its
//! learning curves, and exact solvers.
//!
//! A [`Problem`] is data, a [`Loss`] and a [`Penalty`]. [`Sgd::train`] descends on it, and
//! [`Problem::solve`] finds its optimum. Either gives a [`Model`].
//!
//! ```
//! use linmodels::{Logistic, Penalty, Problem, Samples, Sgd};
//!
//! // Four images of 1 × 2 pixels: class 0 is bright on the left, class 1 on the right.
//! let samples = Samples::new(&[250, 10, 20, 200, 180, 60, 0, 140], (1, 2), vec![0, 1, 0, 1], 2)?;
//! let problem = Problem { penalty: Penalty::l2(0.01), ..Problem::new(&samples, &samples, &Logistic) };
//!
//! let trained = Sgd::new(0.5, 0.99, 2, 100).train(&problem)?;
//! let last = trained.curve.points.last().unwrap().figures;
//! assert_eq!(last.train_accuracy, 1.0);
//!
//! let optimum = problem.solve()?;
//! assert!(problem.measure(&optimum).objective <= last.objective);
//! assert_eq!(optimum.predict(&samples), [0, 1, 0, 1]);
//! # Ok::<(), linmodels::Error>(())
//! ```

mod after_softmax;
mod blocks;
mod columns;
mod curve;
mod error;
mod exact;
mod features;
mod gradient_check;
mod guarded;
mod history;
mod logged;
mod loss;
mod losses;
mod losses_in_lanes;
mod model;
mod observer;
mod problem;
mod random;
mod samples;
mod scaling;
mod scores;
mod settings;
mod sgd;

pub use after_softmax::{AfterSoftmax, Derivative};
pub use curve::{Curve, Figures, Point, Quality, Timing, Trained};
pub use error::Error;
pub use exact::{MAX_EXACT_PIXELS, STEPS_PER_SOLVE};
pub use gradient_check::check_gradient;
pub use guarded::Guarded;
pub use history::{History, Key, Measure, Set, Unit};
pub use linkernels::Instructions;
pub use logged::Logged;
pub use loss::{Exact, Link, Loss, MarginLoss, Task, sigmoid};
pub use losses::{Logistic, Mce, OneHotSquared, Softmax, Squared, SquaredError};
pub use model::Model;
pub use nalgebra;
pub use problem::{Penalty, Problem};
pub use random::RandomState;
pub use samples::{Samples, Target, Targets};
pub use scaling::{Rows, Scaling};
pub use scores::class_of;
pub use settings::{Orders, Precision, Reduction, Schedule, Setup, Sgd};
