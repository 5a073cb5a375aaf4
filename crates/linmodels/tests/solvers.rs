//! The losses and solvers against plain float64 formulas, on small random problems.

use linmodels::nalgebra::DMatrix;
use linmodels::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const LOSSES: [&dyn Loss; 6] = [&Squared, &Logistic, &Mce, &Softmax, &OneHotSquared, &SquaredError];
const SHAPE: (usize, usize) = (3, 4);
const PIXELS: usize = 12;

#[derive(Clone, Debug)]
struct Case {
    pixels: Vec<u8>,
    classes: Vec<u8>,
    scaling: Scaling,
    as_reals: bool,
}

/// From fewer samples than pixels to many more, with a constant pixel, a duplicate and a blank image.
/// The darkest grey may be above 0.
fn cases() -> impl Strategy<Value = Case> {
    let samples = |count| prop::collection::vec((any::<[u8; PIXELS]>(), 0..6u8), count);
    let sets = prop_oneof![samples(4..12), samples(12..80)];
    (sets, prop_oneof![Just(0), 1..120u8], 0..3, any::<bool>()).prop_map(
        |(mut samples, darkest, scaling, as_reals)| {
            for (index, (image, class)) in samples.iter_mut().enumerate() {
                (image[0], image[1]) = (0, image[2]);
                *class = if index < 3 { index as u8 } else { *class };
            }
            samples[0].0.fill(0);
            let (images, classes): (Vec<_>, _) = samples.into_iter().unzip();
            let pixels: Vec<_> =
                images.concat().into_iter().map(|pixel| pixel.max(darkest)).collect();
            let scaling = match scaling {
                0 => Scaling::Divide(255.0),
                1 => Scaling::min_max(Rows::Bytes(&pixels), PIXELS),
                _ => Scaling::standard(Rows::Bytes(&pixels), PIXELS),
            };
            Case { pixels, classes, scaling, as_reals }
        },
    )
}

impl Case {
    fn samples(&self, loss: &dyn Loss) -> Samples {
        let classes = |count: u8| {
            Targets::Classes(self.classes.iter().map(|class| class % count).collect(), count.into())
        };
        let targets = match loss.task() {
            Task::TwoClasses => classes(2),
            Task::ManyClasses => classes(3),
            Task::Regression => Targets::Values(
                self.classes.iter().map(|&class| f64::from(class) / 3.0 - 0.4).collect(),
            ),
        };
        if self.as_reals {
            Samples::from_reals(
                self.pixels.iter().map(|&pixel| pixel.into()).collect::<Vec<_>>(),
                PIXELS,
                targets,
            )
            .unwrap()
        } else {
            Samples::from_bytes(&self.pixels, SHAPE, targets).unwrap()
        }
    }

    fn problem<'a>(
        &self,
        samples: &'a Samples,
        loss: &'a dyn Loss,
        penalty: Penalty,
    ) -> Problem<'a> {
        Problem { penalty, scaling: self.scaling.clone(), ..Problem::new(samples, samples, loss) }
    }

    /// A row per sample: its features, and a 1.
    fn design(&self, scaling: &Scaling) -> DMatrix<f64> {
        DMatrix::from_fn(self.classes.len(), PIXELS + 1, |i, j| match j {
            PIXELS => 1.0,
            _ => (f64::from(self.pixels[i * PIXELS + j]) - scaling.of(j).0) / scaling.of(j).1,
        })
    }

    /// The gradient of the mean loss over `rows`, plus that of the L2 penalty.
    fn gradient(&self, problem: &Problem, theta: &DMatrix<f64>, rows: &[usize]) -> DMatrix<f64> {
        let x = self.design(&problem.scaling).select_rows(rows);
        let mut g = &x * theta;
        for (mut z, &row) in g.row_iter_mut().zip(rows) {
            let Target(class) = problem.train.targets()[row];
            let (y, total) = (2.0 * class - 1.0, z.map(f64::exp).sum());
            let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
            for (k, z) in z.iter_mut().enumerate() {
                *z = match problem.loss.name() {
                    "squared" if problem.loss.task() == Task::Regression => *z - class,
                    "squared" => *z - y,
                    "logistic" => -y * sigmoid(-y * *z),
                    "mce" => -y * sigmoid(y * *z) * sigmoid(-y * *z),
                    "softmax" => z.exp() / total - f64::from(k as f64 == class),
                    _ => *z - f64::from(k as f64 == class),
                };
            }
        }
        let mut ridge = theta * problem.penalty.l2;
        ridge.row_mut(PIXELS).fill(0.0);
        x.transpose() * g / rows.len() as f64 + ridge
    }

    fn everything(&self) -> Vec<usize> {
        (0..self.classes.len()).collect()
    }
}

/// A loss as a student's own type, which has only the functions for one sample.
struct Copied(&'static dyn Loss);

impl Loss for Copied {
    fn name(&self) -> &'static str {
        self.0.name()
    }
    fn value(&self, z: &[f64], y: Target) -> f64 {
        self.0.value(z, y)
    }
    fn gradient(&self, z: &[f64], y: Target, g: &mut [f64]) {
        self.0.gradient(z, y, g);
    }
    fn task(&self) -> Task {
        self.0.task()
    }
    fn reported_scale(&self) -> f64 {
        self.0.reported_scale()
    }
}

fn theta(model: &Model) -> DMatrix<f64> {
    DMatrix::from_fn(PIXELS + 1, model.bias.len(), |j, k| {
        if j < PIXELS { model.weights[(k, j)] } else { model.bias[k] }
    })
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn sgd_is_the_plain_loop(case in cases(), batch_size in 1..90usize) {
        for loss in LOSSES {
            let samples = case.samples(loss);
            let problem = case.problem(&samples, loss, Penalty::l2(0.1));
            let schedule = Schedule::Epochs { count: 3, annealing: 0.5, shuffle: false };
            let trained = Sgd { schedule, ..Sgd::new(0.1, 0.5, batch_size, 3) }.train(&problem).unwrap();
            let model = trained.model.unwrap();

            let mut expected = theta(&problem.uniform_model(0.0));
            for lr in [0.1, 0.05, 0.025] {
                for batch in case.everything().chunks(batch_size) {
                    expected -= case.gradient(&problem, &expected, batch) * lr;
                }
            }
            prop_assert!((theta(&model) - &expected).amax() < 1e-5, "{}", loss.name());
            prop_assert!((model.scores(&samples).unwrap().transpose() - case.design(&problem.scaling) * expected).amax() < 1e-4);
            prop_assert_eq!(trained.curve.points[2].figures.objective, problem.measure(&model).objective);
        }
    }

    #[test]
    fn each_point_is_the_score_of_that_epochs_model(case in cases(), epochs in 1..20usize, rescores_model in any::<bool>()) {
        for loss in LOSSES {
            let samples = case.samples(loss);
            let problem = case.problem(&samples, loss, Penalty::l2(0.1));
            let sgd = |epochs| Sgd { precision: Precision::Double, ..Sgd::new(0.05, 0.9, 7, epochs) };
            let setup = Setup { rescores_model, ..Setup::new(&sgd(epochs), &problem) };
            let points = sgd(epochs).train_from(&problem, setup).unwrap().curve.points;
            prop_assert!(points.iter().map(|point| point.step).eq(1..=epochs));
            for point in points {
                let model = sgd(point.step).train(&problem).unwrap().model.unwrap();
                let expected = problem.measure(&model);
                prop_assert!((point.figures.objective / expected.objective - 1.0).abs() < 1e-9);
                prop_assert!(point.figures.test_accuracy.total_cmp(&expected.test_accuracy).is_eq());
            }
        }
    }

    #[test]
    fn a_guard_is_added_to_each_probability(case in cases(), size in 0.1..300.0) {
        for loss in [&Logistic as &dyn Loss, &Softmax] {
            let (samples, guarded) = (case.samples(loss), Guarded { loss, epsilon: 1e-9, precision: Precision::Double });
            let mut model = case.problem(&samples, loss, Penalty::default()).uniform_model(0.0);
            model.weights.iter_mut().zip(0..).for_each(|(w, at)| *w = size * f64::from(at).sin());
            let mut expected = 0.0;
            for (z, y) in model.scores(&samples).unwrap().column_iter().zip(samples.targets()) {
                expected -= ((-loss.value(z.as_slice(), *y)).exp() + 1e-9).ln() / case.classes.len() as f64;
            }
            let found = case.problem(&samples, &guarded, Penalty::default()).measure(&model).objective;
            prop_assert!((found - expected).abs() < 1e-9, "{found} {expected}");
        }
    }

    #[test]
    fn a_copy_of_a_loss_trains_as_the_loss_does(case in cases(), batch_size in 1..30usize) {
        for loss in LOSSES {
            let (samples, copy) = (case.samples(loss), Copied(loss));
            let sgd = Sgd { precision: Precision::Double, ..Sgd::new(0.05, 0.9, batch_size, 3) };
            let curve = |loss| sgd.train(&case.problem(&samples, loss, Penalty::default())).unwrap().curve;
            for (ours, copied) in curve(loss).points.iter().zip(curve(&copy).points) {
                prop_assert!((ours.figures.objective / copied.figures.objective - 1.0).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn a_path_gives_each_penalty_its_own_optimum(case in cases()) {
        for (loss, l1) in [(LOSSES[0], 0.01), (LOSSES[1], 0.0), (LOSSES[3], 0.0)] {
            let samples = case.samples(loss);
            let penalties = [1.0, 0.01, 10.0, 0.1].map(|size| Penalty { l2: 0.01 * size, l1: l1 * size });
            let path = case.problem(&samples, loss, Penalty::default()).solve_path(&penalties, &|_| {}).unwrap();
            for (model, penalty) in path.into_iter().zip(penalties) {
                let problem = case.problem(&samples, loss, penalty);
                let alone = problem.measure(&problem.solve().unwrap()).objective;
                prop_assert!((problem.measure(&model.unwrap()).objective / alone - 1.0).abs() < 2e-6);
            }
        }
    }

    #[test]
    fn least_squares_is_the_shortest_solution(case in cases()) {
        for loss in [LOSSES[0], LOSSES[4], LOSSES[5]] {
            let samples = case.samples(loss);
            let problem = case.problem(&samples, loss, Penalty::default());
            let solution = theta(&problem.solve().unwrap());
            prop_assert!(case.gradient(&problem, &solution, &case.everything()).amax() < 1e-10);
            // The shortest has no part in the null space of XᵀX.
            let x = case.design(&problem.scaling);
            let eigen = (x.transpose() * x).symmetric_eigen();
            for (value, vector) in eigen.eigenvalues.iter().zip(eigen.eigenvectors.column_iter()) {
                prop_assert!(*value > 1e-11 || (vector.transpose() * &solution).amax() < 1e-6);
            }
        }
    }

    #[test]
    fn the_gradient_vanishes_at_a_penalised_optimum(case in cases(), power in -5..1) {
        for (loss, limit) in [(LOSSES[0], 1e-12), (LOSSES[1], 1.001e-8), (LOSSES[3], 1e-4)] {
            let samples = case.samples(loss);
            let problem = case.problem(&samples, loss, Penalty::l2(10f64.powi(power)));
            let gradient = case.gradient(&problem, &theta(&problem.solve().unwrap()), &case.everything());
            prop_assert!(gradient.amax() < limit, "{}: {}", loss.name(), gradient.amax());
        }
    }

    #[test]
    fn lasso_meets_its_optimality_conditions(case in cases(), power in -4..1, l2 in prop_oneof![Just(0.0), Just(0.01)]) {
        let (samples, l1) = (case.samples(&Squared), 10f64.powi(power));
        let problem = case.problem(&samples, &Squared, Penalty { l2, l1 });
        let solution = theta(&problem.solve().unwrap());
        let gradient = case.gradient(&problem, &solution, &case.everything());
        prop_assert!(gradient[PIXELS].abs() < 1e-10);
        for (w, g) in solution.iter().zip(&gradient).take(PIXELS) {
            let excess = if *w == 0.0 { g.abs() - l1 } else { (g + l1 * w.signum()).abs() };
            prop_assert!(excess < 1e-3 * l1, "{w} {g}");
        }
    }
}

#[test]
fn every_loss_has_the_right_gradient_and_stays_finite() {
    for loss in LOSSES {
        check_gradient(loss).unwrap();
    }
    assert_eq!(
        (Logistic::at(-1e300), Logistic::at(1e300), Logistic::slope(-1e300)),
        (1e300, 0.0, -1.0)
    );
    assert_eq!(Softmax.value(&[1e300, -1e300, 0.0], Target(1.0)), 2e300);
}

#[test]
fn a_tie_goes_to_the_earlier_class() {
    assert_eq!([&[0.0][..], &[0.1], &[1.0, 3.0, 3.0], &[-1.0, -1.0]].map(class_of), [0, 1, 1, 0]);
}

#[test]
fn blank_images_leave_only_the_bias() {
    let samples = Samples::new(&[0; 16], (2, 2), vec![0, 1, 1, 1], 2).unwrap();
    let bias = |loss, penalty| {
        Problem { penalty, ..Problem::new(&samples, &samples, loss) }.solve().unwrap().bias[0]
    };
    assert!((bias(LOSSES[0], Penalty::default()) - 0.5).abs() < 1e-12);
    assert!((bias(LOSSES[0], Penalty { l2: 0.0, l1: 0.1 }) - 0.5).abs() < 1e-12);
    assert!((bias(LOSSES[1], Penalty::default()) - 3f64.ln()).abs() < 1e-6);
    let without_bias = Problem { bias: false, ..Problem::new(&samples, &samples, &OneHotSquared) };
    assert_eq!(without_bias.solve().unwrap(), without_bias.uniform_model(0.0));
}

#[test]
fn a_problem_without_an_optimum_is_refused() {
    let solve = |classes, l2, loss| {
        let samples = Samples::new(&[10, 200, 30], (1, 1), classes, 2).unwrap();
        Problem { penalty: Penalty::l2(l2), ..Problem::new(&samples, &samples, loss) }.solve()
    };
    assert_eq!(solve(vec![0, 1, 0], 0.0, LOSSES[1]), Err(Error::Separable));
    assert_eq!(solve(vec![0, 1, 0], 0.0, LOSSES[3]), Err(Error::Separable));
    assert_eq!(solve(vec![1, 1, 1], 0.1, LOSSES[1]), Err(Error::EmptyClass));
    std::assert_matches!(solve(vec![0, 1, 0], 0.1, LOSSES[2]), Err(Error::Invalid(_)));
}

#[test]
fn a_loss_that_starts_at_zero_has_not_diverged() {
    struct Perceptron;
    impl MarginLoss for Perceptron {
        const NAME: &str = "perceptron";
        fn at(margin: f64) -> f64 {
            (-margin).max(0.0)
        }
        fn slope(margin: f64) -> f64 {
            if margin <= 0.0 { -1.0 } else { 0.0 }
        }
    }
    let samples = Samples::new(&[10, 200, 30, 20], (1, 1), vec![0, 1, 0, 1], 2).unwrap();
    let problem = Problem::new(&samples, &samples, &Perceptron);
    let curve = Sgd::new(0.1, 1.0, 1, 9).train(&problem).unwrap().curve;
    assert!(curve.points.iter().any(|point| point.figures.objective > 0.0));
    assert_eq!((curve.diverged_at, curve.points.len()), (None, 9));
}
