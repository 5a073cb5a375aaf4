"""Measures how well `--check` marks the right and wrong curves that `students.py` makes.

The one argument, if any, seeds the corpus. It is made once, in target/marking/SEED: delete that folder
after changing how it is made. Every curve is judged twice, without and with its settings stated.
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from commands import LABS, run
from numpy_labs import ROOT, Array
from students import (
    EVERY_LAB,
    LISTED,
    RATE_ONLY,
    REPORTING_HABITS,
    TRAINING_HABITS,
    UNLISTED,
    Labs,
    Student,
    Task,
    report,
    train,
)

# For each lab: right curves, each with its own settings, and the settings that wrong curves are made at.
RIGHT_CURVES, WRONG_SETTINGS = 50, 5
# For each of those settings.
REFERENCE_RUNS, LISTED_CURVES, UNLISTED_CURVES = 6, 8, 5

RATES = {"squared": (0.0002, 0.01), "logistic": (0.003, 0.5), "mce": (0.01, 1.0), "softmax": (0.01, 0.5)}
BATCH_SIZES = (8, 10, 16, 20, 32, 50, 64, 100, 128, 200, 256)
ANNEALINGS = (0.8, 0.85, 0.9, 0.95, 0.97, 0.98, 0.99, 1.0, 1.0)
EPOCHS, SOFTMAX_EPOCHS = (10, 10, 15, 20, 20, 25, 30, 40, 50), (10, 10, 12, 15, 20)

# The corpus has a folder for each, with a copy of every curve.
MODES = ("unstated", "stated")
Entry = dict[str, Any]


@dataclass(frozen=True)
class Curve:
    student: Student
    points: Array
    visible: bool = False
    only_settings: bool = False


def pick(rng: Generator, choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def draw_tasks(rng: Generator, loss: str) -> list[Task]:
    """A lab's choices of data, each repeated as often as it should be drawn."""
    digits = tuple(rng.permutation(10).tolist())
    if loss == "softmax":
        return [Task(loss, tuple(range(10)), 10_000)] * 4 + [Task(loss, digits[:4], 6000)]
    return [Task(loss, (3, 8), None)] * 4 + [Task(loss, digits[:2], None), Task(loss, digits[2:4], 4000)]


def draw_habits(rng: Generator, loss: str, table: Labs, count: int) -> tuple[str, ...]:
    names = [name for name, labs in table.items() if loss in labs]
    return tuple(rng.choice(names, count, replace=False).tolist())


def draw_seed(rng: Generator) -> int:
    return int(rng.integers(2**31))


def epoch_counts(task: Task) -> tuple[int, ...]:
    """Softmax is slow, so its many curves are short. The few on all of MNIST are as long as the handout's."""
    if task.loss != "softmax":
        return EPOCHS
    return SOFTMAX_EPOCHS if task.train_size else (30,)


def draw_student(rng: Generator, task: Task, habits: tuple[str, ...]) -> Student:
    return Student(
        task,
        lr=float(f"{np.exp(rng.uniform(*np.log(RATES[task.loss]))):.2g}"),
        batch_size=pick(rng, BATCH_SIZES),
        annealing=pick(rng, ANNEALINGS),
        epochs=pick(rng, epoch_counts(task)),
        seed=draw_seed(rng),
        ones_column=pick(rng, (False, True)),
        probabilities=task.loss != "squared" and pick(rng, (False, True)),
        habits=habits,
    )


def learns(task: Task, points: Array) -> bool:
    """Whether A ends at least halfway from guessing to 1, and C stays finite and under a million."""
    guessing = 1 / len(task.digits)
    return bool(points[-1, 0] >= (1 + guessing) / 2 and np.all(np.abs(points[:, 2]) < 1e6))


def is_stable(task: Task, points: Array) -> bool:
    """Whether a right run learns, and its C ends lower than it began and is never 1.5 times its best so far."""
    c = points[:, 2]
    return learns(task, points) and bool(c[-1] < c[0] and np.all(c < 1.5 * np.minimum.accumulate(c)))


def is_visible(student: Student, points: Array, references: list[Array]) -> bool:
    """Whether a wrong curve can be told from right runs with the same settings and habits.

    At each epoch the right runs span a range. Widen it on each side by its own width, and by at least
    0.002 for an accuracy and 1% for C. A curve is visible if A, B or C is outside that band, or is not a
    number, in a third of its epochs or more.
    """
    right = np.array([report(student, reference) for reference in references])
    low, high, seen = right.min(axis=0), right.max(axis=0), report(student, points)
    margin = np.maximum(high - low, [0.002, 0.002, 0] + np.abs(high) * [0, 0, 0.01])
    inside = (low - margin <= seen) & (seen <= high + margin)
    return bool(3 * (~inside).sum(axis=0).max() >= len(points))


def is_only_settings(student: Student, points: Array) -> bool:
    """Whether right code gives such a curve at other settings: the bug only changes the rate, and it learns."""
    return student.kind in RATE_ONLY and learns(student.task, points)


def right_curve(rng: Generator, task: Task, tally: Counter[str]) -> Curve:
    """A right curve with up to two habits. Its settings are drawn again until it is stable."""
    habits = draw_habits(rng, task.loss, TRAINING_HABITS | REPORTING_HABITS, pick(rng, (0, 1, 2)))
    while True:
        student = draw_student(rng, task, habits)
        points = train(student)
        if is_stable(task, points):
            return Curve(student, points)
        tally["unstable"] += 1


def reference_runs(rng: Generator, task: Task, tally: Counter[str]) -> tuple[Student, list[Array]]:
    """Settings and perhaps a training habit, with right runs from several seeds that are all stable."""
    habits = draw_habits(rng, task.loss, TRAINING_HABITS, pick(rng, (0, 0, 0, 1)))
    while True:
        student, references = draw_student(rng, task, habits), list[Array]()
        while is_stable(task, points := train(replace(student, seed=draw_seed(rng)))):
            references.append(points)
            if len(references) == REFERENCE_RUNS:
                return student, references
        tally["unstable"] += 1


def can_happen(kind: str, student: Student) -> bool:
    if kind in ("no-annealing", "annealing-each-batch") and student.annealing == 1:
        return False
    replaced = {"no-shuffle": "shuffled-once", "ones-init": "small-init", "large-init": "small-init"}
    return student.task.loss in (LISTED | UNLISTED)[kind] and replaced.get(kind) not in student.habits


def wrong_curves(rng: Generator, task: Task, tally: Counter[str]) -> Iterator[Curve]:
    """Curves at one choice of settings, of the kinds that the corpus has fewest of so far."""
    right, references = reference_runs(rng, task, tally)
    for table, count in ((LISTED, LISTED_CURVES), (UNLISTED, UNLISTED_CURVES)):
        kinds = [kind for kind in rng.permutation(list(table)).tolist() if can_happen(kind, right)]
        for kind in sorted(kinds, key=tally.__getitem__)[:count]:
            tally[kind] += 1
            habits = right.habits + draw_habits(rng, task.loss, REPORTING_HABITS, pick(rng, (0, 0, 1)))
            student = replace(right, kind=kind, habits=habits, seed=draw_seed(rng))
            points = train(student)
            yield Curve(student, points, is_visible(student, points, references), is_only_settings(student, points))


def draw_curves(rng: Generator, tally: Counter[str]) -> Iterator[Curve]:
    tasks = {loss: draw_tasks(rng, loss) for loss in EVERY_LAB}
    for loss in EVERY_LAB * RIGHT_CURVES:
        yield right_curve(rng, pick(rng, tasks[loss]), tally)
    for loss in EVERY_LAB * WRONG_SETTINGS:
        yield from wrong_curves(rng, pick(rng, tasks[loss]), tally)


def settings(entry: Entry) -> str:
    return f"lr={entry['lr']:g} batch_size={entry['batch_size']} annealing={entry['annealing']:g}"


def table_text(rng: Generator, points: Array) -> str:
    """A curve file in one of three common layouts."""
    layout = pick(rng, ("savetxt", "letters", "names"))
    lines = {"savetxt": [], "letters": ["A,B,C"], "names": ["epoch,train_acc,test_acc,loss"]}[layout]
    for epoch, row in enumerate(points.tolist(), 1):
        cells = [f"{value:.18e}" if layout == "savetxt" else str(value) for value in row]
        lines.append(",".join([str(epoch), *cells] if layout == "names" else cells))
    return "\n".join(lines) + "\n"


def make_corpus(folder: Path, seed: int) -> None:
    """Writes the curve files, and last the manifest, so that an interrupted corpus is made again."""
    rng, tally, entries = np.random.default_rng(seed), Counter[str](), []
    for mode in MODES:
        (folder / mode).mkdir(parents=True, exist_ok=True)
    for number, curve in enumerate(draw_curves(rng, tally)):
        name = f"{number:03}.csv"
        entry = {"file": name, "visible": curve.visible, "only_settings": curve.only_settings, **asdict(curve.student)}
        text = table_text(rng, report(curve.student, curve.points))
        (folder / "unstated" / name).write_text(text)
        (folder / "stated" / name).write_text(f"# {settings(entry)}\n{text}")
        entries.append(entry)
    manifest = {"unstable_settings_redrawn": tally["unstable"], "curves": entries}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))


def judge(folder: Path, entries: list[Entry]) -> dict[str, Entry]:
    """Each file's row of `checks`, by name, from one command for each lab and choice of data."""
    files: dict[Task, list[Path]] = defaultdict(list)
    for entry in entries:
        task = entry["task"]
        files[Task(task["loss"], tuple(task["digits"]), task["train_size"])].append(folder / entry["file"])
    checks = {}
    for task, paths in files.items():
        flags = ["--classes", ",".join(map(str, task.digits))]
        if task.train_size:
            flags += ["--train-size", str(task.train_size)]
        with tempfile.TemporaryDirectory() as out:
            for check in run(LABS[task.loss], *flags, "--out", out, "--check", *paths)["checks"]:
                checks[Path(check["file"]).name] = check
    return checks


def outcomes(entry: Entry, check: Entry, mode: str) -> dict[str, bool]:
    """The measures that a curve counts towards, and whether each holds for it."""
    kind, named = entry["kind"], check["mistake"]
    if kind == "right":
        return {"pass": check["pass"], "accused": bool(named)}
    found = {"misnamed": bool(named) and named != kind}
    if entry["visible"] and (mode == "stated" or not entry["only_settings"]):
        found["fail"] = not check["pass"]
    if entry["visible"] and mode == "stated" and kind in LISTED:
        found["named"] = named == kind
    return found


def complaint(path: Path, entry: Entry, check: Entry, faults: list[str]) -> str:
    truth = f"{entry['kind']} in {entry['task']['loss']}, habits {entry['habits']}, {settings(entry)}"
    fitted = f"lr_per_sample={check['lr_per_sample']} annealing={check['annealing']}"
    return f"{path}: {truth} -> {check['verdict']}, mistake {check['mistake']}, {fitted} [{', '.join(faults)}]"


class Scores:
    """How often each measure held, by mode and kind of curve. The kind "all" has the totals."""

    def __init__(self) -> None:
        self.held: dict[tuple[str, str, str], list[bool]] = defaultdict(list)

    def add(self, measure: str, mode: str, kind: str, holds: bool) -> None:
        for row in (kind, "all"):
            self.held[measure, mode, row].append(holds)

    def share(self, measure: str, mode: str) -> float:
        return float(np.mean(self.held[measure, mode, "all"]))

    def cell(self, measure: str, mode: str, kind: str) -> str:
        held = self.held[measure, mode, kind]
        return f"{sum(held)} of {len(held)}" if held else "-"


def score(folder: Path, entries: list[Entry]) -> Scores:
    """Judges the corpus, and lists on standard error the curves that were judged wrongly."""
    scores = Scores()
    for mode in MODES:
        checks = judge(folder / mode, entries)
        for entry in entries:
            check, faults = checks[entry["file"]], []
            for measure, holds in outcomes(entry, check, mode).items():
                scores.add(measure, mode, entry["kind"], holds)
                if holds == (measure in ("accused", "misnamed")):
                    faults.append(measure if holds else f"not {measure}")
            if faults:
                print(complaint(folder / mode / entry["file"], entry, check, faults), file=sys.stderr)
    return scores


def print_table(scores: Scores) -> None:
    columns = [("named", "stated")] + [(measure, mode) for measure in ("fail", "misnamed") for mode in MODES]
    print(" " * 26 + "".join(f"{measure + ', ' + mode:>20}" for measure, mode in columns))
    for kind in LISTED | UNLISTED:
        print(f"{kind:26}" + "".join(f"{scores.cell(measure, mode, kind):>20}" for measure, mode in columns))


def print_goals(scores: Scores) -> bool:
    """Prints each figure beside its goal, and returns whether all are met."""
    goals = [
        ("1. Right curves that pass", "pass", "unstated", "at least", 0.95),
        ("1. Right curves with a mistake named", "accused", "unstated", "under", 0.01),
        ("1. Right curves that pass", "pass", "stated", "at least", 0.98),
        ("1. Right curves with a mistake named", "accused", "stated", "under", 0.01),
        ("2. Visible listed mistakes that are named", "named", "stated", "at least", 0.9),
        ("2. Visibly wrong curves that fail", "fail", "unstated", "at least", 0.95),
        ("2. Visibly wrong curves that fail", "fail", "stated", "at least", 0.95),
        ("3. Wrong curves with a wrong name", "misnamed", "unstated", "under", 0.02),
        ("3. Wrong curves with a wrong name", "misnamed", "stated", "under", 0.02),
    ]
    all_met = True
    for title, measure, mode, side, goal in goals:
        share = scores.share(measure, mode)
        met = share < goal if side == "under" else share >= goal
        figure = f"{scores.cell(measure, mode, 'all')}, {share:.1%}"
        print(f"{title}, settings {mode}: {figure} (goal: {side} {goal:.0%}{'' if met else ', MISSED'})")
        all_met &= met
    return all_met


def main() -> int:
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    folder = ROOT / "target" / "marking" / str(seed)
    if not (folder / "manifest.json").exists():
        with np.errstate(all="ignore"):
            make_corpus(folder, seed)
    scores = score(folder, json.loads((folder / "manifest.json").read_text())["curves"])
    print_table(scores)
    print()
    return int(not print_goals(scores))


if __name__ == "__main__":
    sys.exit(main())
