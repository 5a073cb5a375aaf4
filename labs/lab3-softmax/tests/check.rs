//! `--check`, on curves from NumPy loops with one habit or one bug each.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-softmax"))
}

#[test]
fn curves_as_students_make_them() {
    let lab = lab();
    lab.assert_check("bits.csv", "", "pass=true habits=loss-in-bits");
    lab.assert_check("running-loss.csv", "", "pass=true habits=running-loss");
    lab.assert_check(
        "error-rates.csv",
        "--lr 0.1 --batch-size 100 --annealing 1 --no-shuffle",
        "mistake=no-bias habits=error-rates",
    );
    lab.assert_check("twice.csv", "--train-size 10000", "mistake=softmax-twice");
    lab.assert_check(
        "wrong-axis.csv",
        "--train-size 10000",
        "pass=false mistake=null symptoms=diverged",
    );
    lab.assert_check("trained-on-test.csv", "", "pass=false symptoms=test-differs");
}

#[test]
fn accuracies_at_chance_are_not_taken_for_error_rates() {
    let expected = "pass=false train_accuracy=0.1479 symptoms=chance lr_per_sample=0.004";
    lab().assert_check("guessing.csv", "--train-size 10000", expected);
}

#[test]
fn a_noisy_curve_is_not_annealed_to_make_it_fit() {
    // lr 0.086 at batch 10, without annealing.
    lab().assert_check("noisy.csv", "", "pass=true annealing=1.0 habits=summed-loss");
}
