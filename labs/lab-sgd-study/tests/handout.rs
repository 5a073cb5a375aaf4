//! The handout against float64 NumPy and scikit-learn.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab-sgd-study"))
}

#[test]
fn handout() {
    let lab = lab();
    let document = lab.assert_handout(&[
        ("batch100-lr0.01", [0.847867, 0.857100, 0.209714]),
        ("closed-form", [0.851933, 0.853400, 0.195502]),
    ]);
    lab.assert_curves(&document, "batch100-lr0.01", include_str!("reference/batch100-lr0.01.csv"));
    let diverged =
        document["runs"].as_array().unwrap().iter().filter(|run| run["diverged"] == true);
    let names: Vec<_> = diverged.map(|run| run["name"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        ["batch1-lr0.05", "batch1-lr0.1", "batch10-lr0.1", "batch100-lr0.1", "batch1000-lr0.1"]
    );
    assert_eq!(lab.read("results/runs/lab-sgd-study/handout/timing.csv").lines().count(), 17);
}

#[test]
fn the_books_flags_are_refused() {
    for flag in ["--annealing 0.9", "--no-shuffle", "--epochs 3", "--check mine.csv"] {
        lab().assert_refuses(flag, "lab-sgd-study has no");
    }
    lab().assert_refuses("--batch-size 2000000", "1,000,000");
}
