//! What is to be minimised.

use linkernels::Real;
use nalgebra::{DMatrix, DVector};

use crate::curve::Figures;
use crate::error::{Error, require};
use crate::loss::Loss;
use crate::model::{Model, Scaling};
use crate::parameters::Parameters;
use crate::samples::Samples;

/// (l2 / 2)‖W‖² + l1‖W‖₁. It never touches the bias.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Penalty {
    /// The weight of the ridge penalty.
    pub l2: f64,
    /// The weight of the LASSO penalty, which only exact least squares supports.
    pub l1: f64,
}

impl Penalty {
    /// A ridge penalty alone.
    pub const fn l2(l2: f64) -> Self {
        Self { l2, l1: 0.0 }
    }

    pub(crate) fn of(self, weights: &DMatrix<f64>) -> f64 {
        weights.iter().map(|w| (0.5 * self.l2 * w.abs() + self.l1) * w.abs()).sum()
    }
}

/// The objective: the mean loss over the training set, plus the penalty.
#[derive(Clone)]
pub struct Problem<'a> {
    /// The samples to learn from.
    pub train: &'a Samples,
    /// Samples that are only ever measured.
    pub test: &'a Samples,
    /// The loss of one sample.
    pub loss: &'a dyn Loss,
    /// The penalty on the weights.
    pub penalty: Penalty,
    /// How pixels become features.
    pub scaling: Scaling,
    /// Whether the model has a bias.
    pub bias: bool,
}

impl<'a> Problem<'a> {
    /// The usual problem: features are pixel / 255, with a bias and no penalty.
    pub fn new(train: &'a Samples, test: &'a Samples, loss: &'a dyn Loss) -> Self {
        Self {
            train,
            test,
            loss,
            penalty: Penalty::default(),
            scaling: Scaling::Divide(255.0),
            bias: true,
        }
    }

    /// The model whose weights, and bias if there is one, all equal `value`.
    pub fn uniform_model(&self, value: f64) -> Model {
        Model {
            weights: DMatrix::from_element(self.outputs(), self.pixels(), value),
            bias: DVector::from_element(self.outputs(), if self.bias { value } else { 0.0 }),
            scaling: self.scaling.clone(),
            link: self.loss.link(),
        }
    }

    /// How good a model is.
    ///
    /// # Panics
    /// If the model was made for images of another size.
    pub fn measure(&self, model: &Model) -> Figures {
        let parameters = [Parameters::<f64>::new(model, self.train)];
        self.figures(&parameters, |_| self.penalty.of(&model.weights))[0]
    }

    pub(crate) fn figures<T: Real>(
        &self,
        models: &[Parameters<T>],
        penalty: impl Fn(&Parameters<T>) -> f64,
    ) -> Vec<Figures> {
        let [train, test] =
            [self.train, self.test].map(|set| Parameters::assess(models, set, self.loss));
        let scale = self.loss.reported_scale();
        let figures = |at: usize| Figures {
            train_accuracy: train[at].0,
            test_accuracy: test[at].0,
            objective: scale * (train[at].1 + penalty(&models[at])),
            train_loss: scale * train[at].1,
            test_loss: scale * test[at].1,
        };
        (0..models.len()).map(figures).collect()
    }

    pub(crate) fn outputs(&self) -> usize {
        if self.loss.is_binary() { 1 } else { self.train.class_count }
    }

    pub(crate) fn pixels(&self) -> usize {
        self.train.matrix.columns()
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (train, test) = (self.train, self.test);
        require(train.shape == test.shape, "training and test images must have the same size")?;
        require(train.class_count == test.class_count, "both sets must have the same classes")?;
        require(!self.loss.is_binary() || train.class_count == 2, "this loss needs two classes")?;
        let penalties = [self.penalty.l2, self.penalty.l1];
        require(
            penalties.iter().all(|p| p.is_finite() && *p >= 0.0),
            "a penalty is finite, and 0 or more",
        )?;
        let scales = match &self.scaling {
            Scaling::Divide(divisor) => divisor.is_finite() && *divisor > 0.0,
            Scaling::MinMax { minimum, range } => {
                [minimum.len(), range.len()] == [self.pixels(); 2] && !range.contains(&0)
            }
        };
        require(scales, "the scaling must divide every pixel by a positive number")
    }
}
