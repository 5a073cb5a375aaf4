//! A linear support vector machine: the hinge loss, max(0, 1 − m), with an L2 penalty.

use labkit::{Lab, Run};
use linmodels::{MarginLoss, Sgd};

struct Hinge;

impl MarginLoss for Hinge {
    const NAME: &str = "hinge";

    fn at(margin: f64) -> f64 {
        (1.0 - margin).max(0.0)
    }

    fn slope(margin: f64) -> f64 {
        if margin < 1.0 { -1.0 } else { 0.0 }
    }
}

fn main() -> std::process::ExitCode {
    linmodels::check_gradient(&Hinge).expect("the slope is the derivative of the loss");
    let handout = vec![Run::sgd("hinge-sgd", &Hinge, Sgd::new(0.01, 0.99, 20, 50)).l2(0.001)];
    Lab::new("lab-hinge", "The hinge loss on two digits", handout).draw_losses().main()
}
