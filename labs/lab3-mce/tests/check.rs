//! `--check`, on curves from NumPy loops with one habit or one bug each.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-mce"))
}

#[test]
fn curves_as_students_make_them() {
    let lab = lab();
    lab.assert_check("second-run.csv", "", "pass=true");
    lab.assert_check("own-rate.csv", "", "pass=true");
    lab.assert_check("rounded.csv", "", "verdict=identical habits=rounded");
    lab.assert_check("shuffled-once.csv", "", "pass=true habits=one-shuffle");
    lab.assert_check("zero-one-targets.csv", "", "mistake=wrong-targets");
    lab.assert_check("labels-apart.csv", "", "mistake=labels-shuffled-apart");
}

#[test]
fn a_model_that_does_not_learn_is_explained() {
    let lab = lab();
    // Some seeds of unscaled pixels give this very file too.
    let either = "pass=false mistake=null not_ruled_out=ones-init not_ruled_out=unscaled-pixels";
    lab.assert_check("stuck-at-ones.csv", "", either);
    lab.assert_check("flipped-error-rates.csv", "", "mistake=flipped-sign habits=error-rates");
}

#[test]
fn a_wide_family_does_not_take_in_an_unlisted_bug() {
    for file in ["extra-slope.csv", "gradient-never-reset.csv"] {
        lab().assert_check(file, "", "pass=false mistake=null");
    }
}

#[test]
fn a_mistake_is_named_only_if_the_late_epochs_show_it_too() {
    let (lab, wrong) = (lab(), include_str!("students/labels-apart.csv"));
    let early: Vec<_> = wrong.lines().take(11).collect();
    lab.write("early.csv", early.join("\n"));
    lab.write("cured.csv", early.join("\n") + &"\n0.9,0.9,0.1".repeat(10));
    let checks = &lab.json("--check early.csv cured.csv", 1)["checks"];
    assert_eq!(checks[0]["mistake"], "labels-shuffled-apart");
    assert!(checks[1]["mistake"].is_null(), "{checks}");
}

#[test]
fn a_subtle_mistake_is_named_where_right_code_just_fails_to_fit() {
    lab().assert_check("no-bias-rounded.csv", "", "mistake=no-bias");
}
