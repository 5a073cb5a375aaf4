//! `--check`, on curves from NumPy loops with one habit or one bug each.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab2-linear"))
}

#[test]
fn curves_as_students_make_them() {
    let lab = lab();
    lab.assert_check("second-run.csv", "", "verdict=identical");
    lab.assert_check("diverged.csv", "", "pass=false symptoms=diverged mistake=null");
    lab.assert_check("diverged.csv", "--lr 0.1", "pass=false symptoms=diverged mistake=null");
    for file in ["tested-on-train.csv", "tested-on-train-slowly.csv"] {
        lab.assert_check(file, "", "pass=false symptoms=test-differs mistake=null");
    }
}

#[test]
fn an_overflow_names_a_mistake_only_if_no_other_overflows_so() {
    let lab = lab();
    lab.assert_check("flipped-to-infinity.csv", "", "mistake=flipped-sign");
    lab.assert_check("nan-throughout.csv", "", "mistake=unscaled-pixels");
    lab.assert_check("nan-in-two-ways.csv", "", "mistake=null not_ruled_out=summed-gradient");
}

#[test]
fn random_starting_weights_are_allowed_for_at_a_low_rate() {
    lab().assert_check("slow-from-random.csv", "", "verdict=consistent habits=small-init");
}
