//! What every lab shares: its flags, its refusals and its output folder.

use testkit::Bench;

fn lab() -> Bench {
    Bench::new(env!("CARGO_BIN_EXE_lab3-logistic"))
}

const QUICK: &str = "--epochs 2 --train-size 300";

#[test]
fn bad_input_is_refused_with_its_cause() {
    let lab = lab();
    lab.write("theirs/report.md", "my essay");
    lab.write("page.csv", "<!DOCTYPE html>");
    for (flags, cause) in [
        ("--lr 0", "above 0"),
        ("--lr nan", "above 0"),
        ("--lr -0.1", "above 0"),
        ("--batch-size 0", "1 or above"),
        ("--seed 4294967296", "4294967295"),
        ("--seed 4294967295 --seeds 2", "last seed"),
        ("--classes 3,3", "3 twice"),
        ("--classes 3,11", "class 11"),
        ("--classes 1,2,3", "two classes"),
        ("--solver exact --lr 0.1", "ignore --lr"),
        ("--l2 1 --sklearn-c 1", "--sklearn-c"),
        ("--iterations 5", "no --iterations"),
        ("--seeds 10001 --epochs 1", "10,000"),
        ("--epochs 10000001", "10 million"),
        ("--data nowhere", "nowhere"),
        ("--data page.csv", "web page"),
        ("--label-column last", "--data"),
        ("--out theirs", "report.md is not a lab's output"),
        ("--out page.csv/out", "cannot write"),
    ] {
        lab.assert_refuses(flags, cause);
    }
    assert_eq!(lab.read("theirs/report.md"), "my essay");
    assert!(!lab.path("results").exists());
}

#[test]
fn lists_make_a_grid_and_seeds_repeat_it() {
    let lab = lab();
    let runs = &lab
        .json(&format!("{QUICK} --lr 0.1,0.2 --batch-size 5,9 --seed 3 --seeds 2 --out out"), 0)["runs"];
    assert_eq!(runs.as_array().unwrap().len(), 8);
    assert_eq!(runs[7]["name"], "logistic-sgd-batch9-lr0.2-seed4");
    let alone = &lab.json(&format!("{QUICK} --lr 0.2 --batch-size 9 --seed 4"), 0)["runs"][0];
    assert_eq!(alone["objective"], runs[7]["objective"]);

    let [first, second] = [6, 7].map(|run| runs[run]["objective"].as_f64().unwrap());
    let spread =
        format!("{:.4} ± {:.4}", (first + second) / 2.0, (first - second).abs() / 2f64.sqrt());
    assert!(lab.read("out/report.md").contains(&spread));
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let lab = lab();
    for (threads, flags) in [
        ("1", "--batch-size 20,5000 --epochs 3"),
        ("1", "--solver exact"),
        ("5", "--batch-size 20,5000 --epochs 3"),
        ("5", "--solver exact"),
    ] {
        let mut command = lab.command(&format!("{flags} --out {threads}"));
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
    }
    for file in [
        "report.md",
        "summary.csv",
        "curves.png",
        "weights.png",
        "logistic-exact/model.json",
        "logistic-sgd-batch5000/model.json",
        "logistic-sgd-batch20/curves.csv",
    ] {
        let [one, five] =
            [1, 5].map(|threads| std::fs::read(lab.path(&format!("{threads}/{file}"))).unwrap());
        assert!(one == five, "{file}");
    }
}

#[test]
fn other_figures_for_the_same_settings_go_to_a_new_folder() {
    let lab = lab();
    let out = || lab.json(QUICK, 0)["out"].as_str().unwrap().replace('\\', "/");
    let first = out();
    assert_eq!([&first, &out()], ["results/runs/lab3-logistic/sgd-epochs2-train300"; 2]);

    let (summary, edited) = (format!("{first}/summary.csv"), "figures from edited code");
    lab.write(&summary, edited);
    assert_eq!([out(), out()], [format!("{first}-2"), format!("{first}-2")]);
    assert_eq!(lab.read(&summary), edited);

    let report = format!("{first}-2/report.md");
    lab.write(&report, lab.read(&report) + "My notes.");
    assert!(out() == format!("{first}-3") && lab.read(&report).ends_with("My notes."));
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_earlier_results_whole() {
    let lab = lab();
    lab.run(&format!("{QUICK} --out out"), 0);
    let before = [lab.read("out/summary.csv"), lab.read("out/logistic-sgd/model.json")];
    // A limit on the size of files stands for the disk.
    let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" {QUICK} --lr 0.5 --out \"$1\"");
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_lab3-logistic")])
        .arg(lab.path("out"))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert_eq!([lab.read("out/summary.csv"), lab.read("out/logistic-sgd/model.json")], before);
}
