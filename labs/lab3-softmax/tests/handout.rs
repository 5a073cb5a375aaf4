//! The handout against float64 NumPy and scikit-learn.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-softmax"))
}

#[test]
fn handout() {
    let lab = lab();
    let document = lab.assert_handout(&[
        ("softmax-sgd", [0.930900, 0.924700, 0.252914]),
        ("softmax-sgd-deskewed", [0.957300, 0.957700, 0.149584]),
        ("closed-form", [0.857733, 0.860300, 0.190009]),
    ]);
    lab.assert_curves(&document, "softmax-sgd", include_str!("reference/softmax-sgd.csv"));
}

#[test]
fn the_optimum_is_scikit_learns() {
    let run = &lab().json("--solver exact", 0)["runs"][0];
    let gap = |key: &str, expected: f64| (run[key].as_f64().unwrap() - expected).abs();
    assert!(gap("objective", 0.232118) < 2e-5 * 0.232118, "{run}");
    assert!(gap("train_accuracy", 0.9393) < 1e-4 && gap("test_accuracy", 0.9256) < 2.1e-4, "{run}");
}

#[test]
fn a_flat_objective_is_not_taken_for_its_optimum() {
    let objective = |flags| lab().json(flags, 0)["runs"][0]["objective"].as_f64().unwrap();
    // From scikit-learn's newton-cholesky.
    let nearly_flat = objective("--solver exact --classes 3,5,8 --l2 1e-9");
    assert!((nearly_flat / 0.148_689_037 - 1.0).abs() < 5e-6, "{nearly_flat}");
    // A penalty can only raise the objective, and C = 10,000 reaches 0.2003.
    assert!(objective("--solver exact --l2 0") < 0.2003 * 1.003);
}

#[test]
fn a_handout_skips_exact_runs_on_large_images() {
    let lab = lab();
    let row = |i: usize| format!("{}{}\n", i % 3, format!(",{}", i % 3 * 50).repeat(65 * 65));
    lab.write("large.csv", (0..21).map(row).collect::<String>());
    let document = lab.json("--data large.csv --label-column first", 0);
    assert_eq!(document["runs"].as_array().unwrap().len(), 2);
    assert!(document["notes"][0].as_str().unwrap().contains("skipped"));
    assert_eq!((&document["data"]["train"], &document["data"]["test"]), (&18.into(), &3.into()));
    lab.assert_refuses("--data large.csv --label-column first --solver exact", "4,096");
}

#[test]
fn on_two_classes_c_means_what_it_does_in_scikit_learn() {
    // That is logistic regression, whose figures the book publishes.
    let run = &lab().json("--solver exact --sklearn-c 1 --classes 3,8", 0)["runs"][0];
    assert!((run["objective"].as_f64().unwrap() - 0.083119).abs() < 1e-6, "{run}");
}

#[test]
fn a_train_size_that_loses_classes_says_so() {
    let lab = lab();
    let row = |i: usize| format!("{}{}\n", i / 14, format!(",{}", 130 + i).repeat(64));
    lab.write("sorted.csv", (0..42).map(row).collect::<String>());
    let flags = "--data sorted.csv --label-column first --epochs 1";
    lab.assert_refuses(&format!("{flags} --train-size 10"), "all have class 0");
    let document = lab.json(&format!("{flags} --train-size 20"), 0);
    assert!(document["notes"][0].as_str().unwrap().contains("has class 2,"), "{document}");
}

#[test]
fn sixteen_levels_are_divided_by_sixteen() {
    let lab = lab();
    lab.write("digits.csv.gz", include_bytes!("sixteen-levels.csv.gz"));
    let run = &lab.json("--data digits.csv.gz --epochs 30 --out out", 0)["runs"][0];
    assert!(run["scale"] == "16" && run["test_accuracy"].as_f64().unwrap() > 0.8, "{run}");
    assert!(lab.read("out/report.md").contains("divided by 16"));
}

#[test]
fn a_table_keeps_its_names_and_skips_what_needs_images() {
    let lab = lab();
    let row = |i: usize| {
        format!(
            "{},{},{}\n",
            ["rose", "iris", "lily"][i % 3],
            (i % 3) as f64 * 2.5 + (i % 5) as f64 / 10.0,
            (i % 3 % 2) as f64 - 0.01 * i as f64
        )
    };
    lab.write(
        "flowers.csv",
        (0..63).map(row).fold("kind,length,width\n".to_owned(), |text, row| text + &row),
    );
    let document = lab.json("--data flowers.csv --out out", 0);
    assert_eq!(
        (&document["data"]["class_names"][0], &document["runs"][0]["test_accuracy"]),
        (&"iris".into(), &1.0.into())
    );
    assert!(
        document["notes"][0].as_str().unwrap().contains("skipped")
            && !lab.path("out/mistakes.png").exists()
    );
    assert_eq!(
        lab.json("--data flowers.csv --classes rose,lily", 0)["runs"][0]["classes"],
        "rose,lily"
    );
    lab.assert_refuses("--data flowers.csv --classes rose,tulip", "choose from iris, lily, rose");
}
