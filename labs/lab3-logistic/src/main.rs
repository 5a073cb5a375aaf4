//! Example 3.1: tell 3 from 8 by logistic regression, and compare it with least squares.

use std::process::ExitCode;

use labkit::{Lab, Run};
use linmodels::{Logistic, Sgd, Squared};

fn main() -> ExitCode {
    // Learning rate, annealing, batch size, epochs.
    let sgd_1 = Sgd::new(0.02, 0.99, 20, 50);
    let sgd_2 = Sgd::new(0.05, 0.99, 50, 100);

    let handout = vec![
        Run::sgd("logistic-sgd-1", &Logistic, sgd_1).published(0.973, 0.969, 0.093),
        Run::sgd("logistic-sgd-2", &Logistic, sgd_2).published(0.973, 0.968, 0.090),
        // The book calls scikit-learn for this one.
        Run::exact("logistic-exact", &Logistic).sklearn_c(1.0).published_counts(11_716, 1_917),
        // From lab2-linear, to compare.
        Run::sgd("squared-sgd-1", &Squared, Sgd::new(0.001, 0.99, 50, 20)),
        Run::exact("closed-form", &Squared),
    ];
    Lab::new("lab3-logistic", "Logistic regression on two digits", handout).main()
}
