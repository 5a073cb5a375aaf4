//! Problem 3.2: tell all ten digits apart by softmax regression.

use std::process::ExitCode;

use labkit::{Lab, Run};
use linmodels::{OneHotSquared, Sgd, Softmax};

fn main() -> ExitCode {
    // Learning rate, annealing, batch size, epochs.
    let sgd = Sgd::new(0.2, 0.9, 50, 30);

    let handout = vec![
        Run::sgd("softmax-sgd", &Softmax, sgd),
        Run::sgd("softmax-sgd-deskewed", &Softmax, sgd).deskewed(),
        // Least squares on one-hot targets, to compare.
        Run::exact("closed-form", &OneHotSquared),
    ];
    Lab::new("lab3-softmax", "Softmax regression on all ten digits", handout).main()
}
