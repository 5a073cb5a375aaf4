//! Data and calls on which it is easy to be confidently wrong.

use linmodels::nalgebra::{DMatrix, DVector};
use linmodels::*;

fn random(rows: usize, columns: usize, seed: u32) -> DMatrix<f64> {
    let draws = RandomState::new(seed).choice(1 << 20, rows * columns);
    DMatrix::from_iterator(
        rows,
        columns,
        draws.into_iter().map(|draw| f64::from(draw) / f64::from(1 << 19) - 1.0),
    )
}

fn table(x: &DMatrix<f64>, targets: Targets) -> Samples {
    Samples::from_reals(x.transpose().as_slice().to_vec(), x.ncols(), targets).unwrap()
}

/// The objective that the exact solver reaches on the columns of `x` as they are.
fn optimum(x: &DMatrix<f64>, targets: &Targets, loss: &dyn Loss) -> Result<f64, Error> {
    let samples = table(x, targets.clone());
    let problem = Problem::on(&samples, loss);
    Ok(problem.measure(&problem.solve()?).objective)
}

/// Six random columns, values that follow them loosely, and the least mean square error, by QR.
fn regression() -> (DMatrix<f64>, DVector<f64>, f64) {
    let x = random(200, 6, 1);
    let y = &x * DVector::from_element(6, 1.0) + random(200, 1, 2);
    let q = x.clone().insert_column(6, 1.0).qr().q();
    let error = (&y - &q * q.tr_mul(&y)).norm_squared() / 200.0;
    (x, y, error)
}

/// Other columns with the same span as those of `x`, with a bias.
fn disguises(x: &DMatrix<f64>) -> Vec<(&'static str, DMatrix<f64>)> {
    let scaled =
        |power: fn(usize) -> i32| DMatrix::from_fn(200, 6, |i, j| x[(i, j)] * 10f64.powi(power(j)));
    let doubled = |x: &DMatrix<f64>| DMatrix::from_fn(200, 12, |i, j| x[(i, j % 6)]);
    vec![
        ("offset", x.add_scalar(1e7)),
        ("scales", scaled(|j| [6, -6, 0][j % 3])),
        ("tiny", scaled(|_| -12)),
        ("huge", scaled(|_| 12)),
        ("constant", x.clone().insert_column(2, 0.1).insert_column(0, 3e9)),
        ("duplicates", doubled(x)),
        ("duplicates of all scales", doubled(&scaled(|j| [6, -6, 0][j % 3]))),
    ]
}

#[test]
fn least_squares_sees_through_offsets_scales_and_duplicates() {
    let (x, y, error) = regression();
    for (name, x) in disguises(&x) {
        let found =
            optimum(&x, &Targets::Values(y.as_slice().to_vec()), &SquaredError).expect(name);
        assert!((found / error - 1.0).abs() < 1e-7, "{name}: {found} is not {error}");
    }
}

#[test]
fn newton_sees_through_offsets_scales_and_duplicates() {
    let (x, y, _) = regression();
    let classes = Targets::Classes(y.iter().map(|&y| u8::from(y > 0.0)).collect(), 2);
    for loss in [&Logistic as &dyn Loss, &Softmax] {
        let plain = optimum(&x, &classes, &Logistic).unwrap();
        for (name, x) in disguises(&x) {
            let found = optimum(&x, &classes, loss).expect(name);
            assert!((found / plain - 1.0).abs() < 1e-6, "{name}: {found} is not {plain}");
        }
    }
}

#[test]
fn nearly_dependent_columns_keep_what_they_know() {
    let (x, y, error) = regression();
    for power in 3..=10 {
        // All that the last three columns know is in their small differences from the first.
        let gap = 0.1f64.powi(power);
        let near =
            DMatrix::from_fn(
                200,
                6,
                |i, j| if j < 3 { x[(i, j)] } else { x[(i, 0)] + gap * x[(i, j)] },
            );
        let found = optimum(&near, &Targets::Values(y.as_slice().to_vec()), &SquaredError).unwrap();
        assert!((found / error - 1.0).abs() < 1e-6 + 1e-15 / gap, "{gap}: {found} is not {error}");
    }
}

#[test]
fn more_columns_than_rows_are_fitted_exactly() {
    let targets = Targets::Values(random(30, 1, 4).as_slice().to_vec());
    assert!(optimum(&random(30, 90, 3).add_scalar(50.0), &targets, &SquaredError).unwrap() < 1e-20);
}

#[test]
fn a_penalty_too_small_for_float32_still_counts() {
    // After the first epoch a blank image is all there is, so only the penalty moves the weight.
    let samples = Samples::new(&[255, 0], (1, 1), vec![1, 0], 2).unwrap();
    let problem = Problem { penalty: Penalty::l2(1e-7), ..Problem::on(&samples, &Squared) };
    let sgd = Sgd::new(0.1, 1.0, 1, 2);
    let orders = Box::new([vec![0], vec![1; 1_000_000]].into_iter());
    let trained = sgd.train_from(&problem, Setup { orders, ..Setup::new(&sgd, &problem) }).unwrap();
    let expected = 0.1 * (1.0 - 1e-8f64).powi(1_000_000);
    assert!((trained.model.unwrap().weights[0] / expected - 1.0).abs() < 1e-6);
}

#[test]
fn every_set_that_is_held_out_is_measured() {
    let sets: Vec<_> = (0..4)
        .map(|seed| {
            table(
                &random(20, 3, seed),
                Targets::Values(random(20, 1, 9 + seed).as_slice().to_vec()),
            )
        })
        .collect();
    let held_out = vec![(Set::Validation, &sets[1]), (Set::Test, &sets[2]), (Set::Test, &sets[3])];
    let problem = Problem { held_out, ..Problem::on(&sets[0], &SquaredError) };
    let train = |epochs| Sgd::new(0.1, 1.0, 5, epochs).train(&problem).unwrap();
    let (model, point) = (train(2).model.unwrap(), train(3).curve.points.remove(1));
    assert_eq!(point.sets.len(), 4);
    for ((_, quality), set) in point.sets.iter().zip(&sets) {
        let scores = model.scores(set).unwrap();
        let squares = scores.iter().zip(set.targets()).map(|(z, y)| (z - y.value()).powi(2));
        assert!(
            (quality.loss - squares.sum::<f64>() / 20.0).abs() < 1e-12 && quality.accuracy.is_nan()
        );
    }
}

#[test]
fn min_max_scaling_starts_from_each_columns_least_value() {
    let scaling = Scaling::min_max(Rows::Bytes(&[40u8, 7, 200, 90, 7, 100, 65, 7, 150]), 3);
    assert_eq!(scaling.apply(Rows::Bytes(&[65u8, 7, 200]), 3), [0.5, 0.0, 1.0]);
    let scaling = Scaling::standard(Rows::Reals(&[1e200, 0.1, 3e200, 0.1]), 2);
    assert_eq!(scaling.apply(Rows::Reals(&[2e200, 0.1]), 2), [0.0, 0.0]);
    assert!((scaling.of(0).1 / 1e200 - 1.0).abs() < 1e-15);
}

#[test]
fn misuse_is_an_error() {
    let small = Samples::new(&[1, 2], (1, 1), vec![0, 1], 2).unwrap();
    let large = Samples::new(&[1, 2, 3, 4], (1, 2), vec![0, 1], 2).unwrap();
    let (problem, sgd) = (Problem::on(&small, &Logistic), Sgd::new(0.1, 1.0, 1, 2));
    let (model, setup) = (problem.uniform_model(0.0), || Setup::new(&sgd, &problem));
    let no_scaling = Scaling::PerColumn { offset: vec![], divisor: vec![] };
    let errors = [
        model.scores(&large).err(),
        model.try_predict(&large).err(),
        Model { scaling: no_scaling, ..model.clone() }.scores(&small).err(),
        Model { bias: DVector::zeros(3), ..model.clone() }.scores(&small).err(),
        Problem::on(&large, &Logistic).try_measure(&model).err(),
        Problem::on(&small, &Softmax).try_measure(&model).err(),
        sgd.train(&Problem::new(&small, &large, &Logistic)).err(),
        sgd.train(&Problem::on(&small, &SquaredError)).err(),
        sgd.train_from(&problem, Setup { orders: Box::new([vec![0, 2]].into_iter()), ..setup() })
            .err(),
        sgd.train_from(
            &problem,
            Setup { start: Problem::on(&large, &Logistic).uniform_model(0.0), ..setup() },
        )
        .err(),
        Samples::from_reals(vec![1.0, f64::NAN], 1, Targets::Values(vec![0.0; 2])).err(),
        Samples::from_reals(vec![1.0], 0, Targets::Values(vec![0.0])).err(),
        small.with_targets(Targets::Values(vec![0.0])).err(),
    ];
    for (index, error) in errors.iter().enumerate() {
        std::assert_matches!(error, Some(Error::Invalid(_)), "case {index}");
    }
}

#[test]
fn a_large_table_in_float32_follows_float64() {
    let (x, truth) = (random(21, 51_000, 5) / 3.0, random(21, 1, 6));
    let targets = Targets::Values(x.tr_mul(&truth).add_scalar(3.0).as_slice().to_vec());
    let samples = Samples::from_reals(x.as_slice().to_vec(), 21, targets).unwrap();
    let [single, double] = [Precision::Single, Precision::Double].map(|precision| {
        let sgd = Sgd { precision, ..Sgd::new(0.001, 0.9, 50, 2) };
        sgd.train(&Problem::on(&samples, &SquaredError)).unwrap().model.unwrap().weights
    });
    assert!(single != double && (single - &double).amax() < 1e-7 * double.amax());
}

#[test]
fn a_wide_table_with_duplicates_reaches_the_optimum_of_qr() {
    // More columns than one block of the factorisation has, and a rank that ends inside a block.
    let (x, y) = (random(400, 130, 3), random(400, 1, 4));
    let q = x.clone().insert_column(130, 1.0).qr().q();
    let error = (&y - &q * q.tr_mul(&y)).norm_squared() / 400.0;

    let wide = DMatrix::from_fn(400, 200, |i, j| x[(i, j % 130)] + x[(i, 0)]);
    let found = optimum(&wide, &Targets::Values(y.as_slice().to_vec()), &SquaredError).unwrap();
    assert!((found / error - 1.0).abs() < 1e-9, "{found} against {error}");
}

#[test]
fn a_solve_reports_progress_on_its_way() {
    let (x, y, _) = regression();
    let samples = table(&x, Targets::Classes(y.iter().map(|&y| u8::from(y > 0.0)).collect(), 2));
    let reports = std::sync::Mutex::new(Vec::new());
    let report = |steps| reports.lock().unwrap().push(steps);
    Problem::on(&samples, &Logistic).solve_path(&[Penalty::l2(1e-3)], &report).unwrap();

    let reports = reports.into_inner().unwrap();
    assert!(reports.len() > 3, "{reports:?}");
    assert_eq!(reports.iter().sum::<usize>(), STEPS_PER_SOLVE);
}

#[test]
fn the_columns_of_a_long_table_are_measured_to_their_last_row() {
    let rows = 400_001;
    let values: Vec<f64> = (0..rows).flat_map(|i| [f64::from(i), -f64::from(i), 7.0]).collect();
    let (last, count) = (f64::from(rows - 1), f64::from(rows));
    let by_range = Scaling::min_max(Rows::Reals(&values), 3);
    assert_eq!([0, 1, 2].map(|j| by_range.of(j)), [(0.0, last), (-last, last), (7.0, 1.0)]);

    let (mean, deviation) = Scaling::standard(Rows::Reals(&values), 3).of(0);
    assert!((mean - last / 2.0).abs() < 1e-6);
    assert!((deviation - ((count * count - 1.0) / 12.0).sqrt()).abs() < 1e-6);
}
