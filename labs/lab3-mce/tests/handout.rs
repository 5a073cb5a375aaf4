//! The handout against float64 NumPy and scikit-learn.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-mce"))
}

#[test]
fn handout() {
    let lab = lab();
    let document = lab.assert_handout(&[
        ("mce-sgd-1", [0.967618, 0.969254, 0.043724]),
        ("mce-sgd-2", [0.978802, 0.966230, 0.025808]),
        ("logistic-sgd-1", [0.972709, 0.968750, 0.092906]),
        ("squared-sgd-1", [0.960023, 0.963206, 0.224943]),
    ]);
    lab.assert_curves(&document, "mce-sgd-1", include_str!("reference/mce-sgd-1.csv"));
    lab.assert_curves(&document, "mce-sgd-2", include_str!("reference/mce-sgd-2.csv"));
    assert!(lab.path("results/runs/lab3-mce/handout/losses.png").exists());
}

#[test]
fn there_is_no_exact_solver() {
    lab().assert_refuses("--solver exact", "convex");
}
