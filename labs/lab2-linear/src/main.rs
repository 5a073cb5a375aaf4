//! Example 2.2 and Problems 2.1 and 2.2: tell 3 from 8 by least squares, plain and penalised.

use std::process::ExitCode;

use labkit::{Lab, Run};
use linmodels::{Sgd, Squared};

fn main() -> ExitCode {
    // Learning rate, annealing, batch size, epochs.
    let sgd_1 = Sgd::new(0.001, 0.99, 50, 20);
    let sgd_2 = Sgd::new(0.001, 0.99, 5, 10);

    let handout = vec![
        Run::sgd("squared-sgd-1", &Squared, sgd_1).published(0.960, 0.965, 0.225),
        Run::sgd("squared-sgd-2", &Squared, sgd_2).published(0.963, 0.963, 0.214),
        Run::exact("closed-form", &Squared).published(0.9699, 0.9592, 0.19629),
        Run::exact("ridge-exact", &Squared).l2(0.01),
        Run::sgd("ridge-sgd", &Squared, sgd_1).l2(0.01),
        Run::exact("lasso-exact", &Squared).l1(0.001),
    ];
    Lab::new("lab2-linear", "Least squares, ridge and LASSO on two digits", handout).main()
}
