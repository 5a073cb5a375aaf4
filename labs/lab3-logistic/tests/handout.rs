//! The handout against float64 NumPy and scikit-learn.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-logistic"))
}

#[test]
fn handout() {
    let lab = lab();
    let document = lab.assert_handout(&[
        ("logistic-sgd-1", [0.972709, 0.968750, 0.092906]),
        ("logistic-sgd-2", [0.973377, 0.968246, 0.089827]),
        ("logistic-exact", [11_716.0 / 11_982.0, 1_917.0 / 1_984.0, 0.083119]),
        ("squared-sgd-1", [0.960023, 0.963206, 0.224943]),
        ("closed-form", [0.968703, 0.958669, 0.198827]),
    ]);
    lab.assert_curves(&document, "logistic-sgd-1", include_str!("reference/logistic-sgd-1.csv"));
    lab.assert_curves(&document, "logistic-sgd-2", include_str!("reference/logistic-sgd-2.csv"));
    assert_eq!(document["published"].as_array().unwrap().len(), 8);
}

#[test]
fn published_figures_are_only_for_the_sources_run_data_and_seed() {
    let published = |flags| lab().json(flags, 0)["published"].as_array().unwrap().len();
    assert_eq!(published("--lr 0.02"), 3);
    for flags in [
        "--lr 0.03",
        "--lr 0.02 --seed 1",
        "--lr 0.02 --classes 8,3",
        "--lr 0.02 --train-size 900",
        "--lr 0.02 --deskew",
    ] {
        assert_eq!(published(flags), 0, "{flags}");
    }
}

#[test]
fn separable_classes_have_no_optimum() {
    let run = &lab().json("--solver exact --l2 0 --classes 0,1", 1)["runs"][0];
    assert!(run["failure"].as_str().unwrap().contains("separable") && run["objective"].is_null());
}
