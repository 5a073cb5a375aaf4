//! Problem 3.1: tell 3 from 8 by minimum classification error, and compare three losses.

use std::process::ExitCode;

use labkit::{Lab, Run};
use linmodels::{Logistic, Mce, Sgd, Squared};

fn main() -> ExitCode {
    // Learning rate, annealing, batch size, epochs.
    let sgd_1 = Sgd::new(0.02, 0.99, 20, 50);
    let sgd_2 = Sgd::new(0.5, 0.99, 20, 50);

    let handout = vec![
        Run::sgd("mce-sgd-1", &Mce, sgd_1),
        Run::sgd("mce-sgd-2", &Mce, sgd_2),
        // From lab3-logistic and lab2-linear, to compare.
        Run::sgd("logistic-sgd-1", &Logistic, sgd_1),
        Run::sgd("squared-sgd-1", &Squared, Sgd::new(0.001, 0.99, 50, 20)),
    ];
    Lab::new("lab3-mce", "Minimum classification error on two digits", handout).draw_losses().main()
}
