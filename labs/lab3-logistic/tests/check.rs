//! `--check`, on curves that NumPy loops made.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-logistic"))
}

fn student(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/students/{name}.csv", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn rewritten(curves: &str, row: fn(usize, [&str; 3]) -> String) -> String {
    let rows = curves.lines().enumerate().skip(1);
    let rows =
        rows.map(|(epoch, line)| row(epoch, Vec::from_iter(line.split(',')).try_into().unwrap()));
    rows.fold("A,B,C".into(), |text, row| format!("{text}\n{row}"))
}

fn with_decimals(curves: &str, decimals: usize) -> String {
    let cell = |cell: &str| {
        cell.parse().map_or(cell.to_owned(), |value: f64| format!("{value:.decimals$}"))
    };
    curves
        .lines()
        .map(|line| line.split(',').map(cell).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}

#[test]
fn a_class_is_marked_in_one_go() {
    let (lab, right, other) = (lab(), student("seed-0"), student("other-seed"));
    let mut files = vec![
        ("=right", right.clone(), "identical"),
        ("three-decimals", with_decimals(&right, 3), "identical"),
        ("untrained-first", right.replacen('\n', "\n0.511684,0.509073,0.693147\n", 1), "identical"),
        ("other-seed", other.clone(), "consistent"),
        ("one-decimal", with_decimals(&right, 1), "inconclusive"),
        ("two-epochs", other.lines().take(3).collect::<Vec<_>>().join("\n"), "inconclusive"),
        ("tenth-rate", student("tenth-rate"), "other-settings"),
        ("swapped", other.replacen("A,B", "B,A", 1), "different"),
        ("b-is-a", rewritten(&right, |_, [a, _, c]| format!("{a},{a},{c}")), "different"),
        (
            "stray",
            rewritten(
                &other,
                |epoch, [a, b, c]| {
                    if epoch == 12 { "0,0,0".into() } else { format!("{a},{b},{c}") }
                },
            ),
            "different",
        ),
        (
            "blank-nan",
            rewritten(&right, |epoch, [a, b, c]| {
                format!("{a},{b},{}", if epoch > 6 { "" } else { c })
            }),
            "different",
        ),
        (
            "sparse",
            rewritten(&right, |epoch, [a, b, c]| {
                format!("{a},{},{c}", if epoch % 5 == 0 { b } else { "" })
            }),
            "identical",
        ),
        ("essay", "Dear professor".into(), "unreadable"),
    ];
    let mistakes = [
        "summed-gradient",
        "flipped-sign",
        "no-annealing",
        "no-bias",
        "unscaled-pixels",
        "ones-init",
        "no-shuffle",
    ];
    files.extend(mistakes.map(|mistake| (mistake, student(mistake), "explained")));
    files.iter().for_each(|(name, text, _)| lab.write(name, text));

    let names: Vec<_> = files.iter().map(|file| file.0).collect();
    let document = lab.json(&format!("--lr 0.02 --out out --check {}", names.join(" ")), 2);
    for ((name, _, verdict), check) in files.iter().zip(document["checks"].as_array().unwrap()) {
        assert_eq!(check["verdict"], *verdict, "{check}");
        assert_eq!(check["mistake"].as_str(), mistakes.contains(name).then_some(*name), "{check}");
    }
    let verdicts = lab.read("out/verdicts.csv");
    assert!(
        verdicts.contains("\n'=right,identical,") && verdicts.contains("but not with the settings")
    );
    assert!(lab.path("out/check-004-other-seed.png").exists());
}

#[test]
fn a_spike_in_the_first_epoch_hides_no_mistake() {
    let (lab, wild) = (lab(), student("unscaled-pixels"));
    let mut lines: Vec<_> = wild.lines().collect();
    // The second epoch of this run is a spike, and so is the first of seed 0.
    lines.swap(1, 2);
    lab.write("spike.csv", lines.join("\n"));
    lab.write("calm.csv", wild);
    for arguments in ["--check calm.csv", "--check spike.csv", "--seed 1 --check spike.csv"] {
        assert_eq!(
            lab.json(&format!("--lr 0.02 {arguments}"), 1)["checks"][0]["mistake"],
            "unscaled-pixels",
            "{arguments}"
        );
    }
}

#[test]
fn the_status_tells_pass_from_fail_from_bad_input() {
    let lab = lab();
    lab.write("mine.csv", student("seed-0"));
    lab.write("broken.csv", "A,B,C\n0.9,0.9,0.2\n0.9,oops,0.1\n");
    lab.run("--check mine.csv", 0);
    assert_eq!(lab.json("--lr 0.2 --check mine.csv", 1)["checks"][0]["verdict"], "other-settings");
    lab.assert_refuses("--epochs 50 --check mine.csv", "has 12 epochs");
    lab.assert_refuses("--lr 0.1,0.2 --check mine.csv", "one run");
    lab.assert_refuses("--check broken.csv", "line 3");
}

#[test]
fn an_endless_file_is_dropped_at_the_limit_and_the_others_are_judged() {
    let lab = lab();
    lab.write("mine.csv", student("seed-0"));
    lab.write("endless.csv", "0.9,0.9,0.1\n".repeat(5000));
    let checks = &lab.json("--check endless.csv mine.csv", 2)["checks"];
    assert!(checks[0]["message"].as_str().unwrap().contains("line 1002 is past"), "{checks}");
    assert_eq!(checks[1]["verdict"], "identical");
}

#[test]
fn curves_as_students_make_them() {
    let lab = lab();
    lab.assert_check("momentum.csv", "", "mistake=null");
    lab.assert_check("summed-loss.csv", "", "pass=true habits=summed-loss");
    lab.assert_check(
        "tiny-l2.csv",
        "--lr 0.0002 --annealing 1 --batch-size 1 --l2 0.0001",
        "verdict=identical",
    );
    lab.assert_check("digits-as-targets.csv", "", "pass=false symptoms=one-class mistake=null");
    lab.assert_check("scaled-twice.csv", "--lr 0.02", "mistake=scaled-twice");
    lab.assert_check("large-init.csv", "--lr 0.02", "mistake=large-init");
    lab.assert_check("keras-names.csv", "", "pass=false");
}

#[test]
fn a_folder_is_marked_student_by_student() {
    let (lab, slow) = (lab(), student("tenth-rate"));
    lab.write("export/lab 3/王伟/out/curves.csv", &slow);
    lab.write("export/lab 3/王伟/readme.txt", "I ran it 2 times.");
    lab.write("export/lab 3/bea/curves.csv", format!("# lr=0.002 batch_size=20\n{slow}"));
    lab.write("export/lab 3/cy/curves.txt", format!("# lr=0.02\n{slow}"));
    lab.write("export/lab 3/dee/lab3.ipynb", "{}");
    lab.write("export/lab 3/eve/curves.csv", format!("# batch_size=0\n{slow}"));
    lab.write(
        "export/lab 3/fay/curves.csv",
        rewritten(&slow, |_, [a, b, c]| format!("{a},{b},{c}")).replace("A,B", "A,acc_2"),
    );

    let checks = lab.json("--check export --out out", 2)["checks"].as_array().unwrap().clone();
    let found: Vec<_> = checks
        .iter()
        .map(|check| (check["verdict"].as_str().unwrap(), check["pass"] == true))
        .collect();
    let [bea, cy, dee, eve, fay, wang] = found[..] else { panic!("{found:?}") };
    assert!(bea.1 && (cy, wang) == (("other-settings", false), ("other-settings", true)));
    assert_eq!([dee.0, eve.0, fay.0], ["unreadable", "unreadable", "inconclusive"]);
    assert!((checks[5]["lr_per_sample"].as_f64().unwrap() / 1e-4 - 1.0).abs() < 0.05);
    assert!(lab.path("out/check-006-wang_wei-curves.png").exists());
    // A flag beats the file.
    assert_eq!(lab.json("--lr 0.002 --check export", 2)["checks"][1]["pass"], true);
}

#[test]
fn a_mistake_is_named_in_code_that_shuffles_once() {
    let expected = "mistake=labels-shuffled-apart habits=one-shuffle";
    lab().assert_check("labels-apart-once.csv", "", expected);
}

#[test]
fn a_loss_is_replayed_as_the_student_computed_it() {
    let expected = "mistake=labels-shuffled-apart habits=running-loss";
    lab().assert_check("labels-apart-running.csv", "", expected);
    lab().assert_check("ones-init-float32.csv", "", "mistake=ones-init");
}

#[test]
fn a_mistake_overrules_right_code_only_if_it_needs_no_habit() {
    lab().assert_check("small-init-rounded.csv", "", "pass=true mistake=null");
    lab().assert_check("no-bias-slow.csv", "--classes 0,5 --train-size 4000", "mistake=no-bias");
}
