"""Times `--check` on curves that `students.py` makes, with no settings stated.

The one argument, if any, seeds the curves. They are made once, in target/marking/speed-SEED.
"""

import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from numpy.random import Generator

from commands import LABS, binaries, run
from marking import Curve, can_happen, draw_student, pick, right_curve, table_text
from numpy_labs import ROOT
from students import LISTED, UNLISTED, Task, report, train

TASKS = {"logistic": Task("logistic", (3, 8), None), "softmax": Task("softmax", tuple(range(10)), None)}
COUNTS = {("logistic", "right"): 200, ("logistic", "wrong"): 100, ("softmax", "right"): 12, ("softmax", "wrong"): 20}


def wrong_curve(rng: Generator, task: Task) -> Curve:
    student = draw_student(rng, task, ())
    # A mistake takes longest where it can be named, which is at the handout's settings.
    if task.loss == "softmax" and pick(rng, (False, True)):
        student = replace(student, lr=0.2, batch_size=50, annealing=0.9)
    student = replace(student, kind=pick(rng, [kind for kind in LISTED | UNLISTED if can_happen(kind, student)]))
    return Curve(student, train(student))


def curve_files(seed: int, loss: str, kind: str) -> list[Path]:
    folder = ROOT / "target" / "marking" / f"speed-{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{loss}-{kind}-{number:03}.csv" for number in range(COUNTS[loss, kind])]
    for path in paths:
        if not path.exists():
            rng, task = np.random.default_rng([seed, *path.name.encode()]), TASKS[loss]
            curve = right_curve(rng, task, Counter()) if kind == "right" else wrong_curve(rng, task)
            path.write_text(table_text(rng, report(curve.student, curve.points)))
    return paths


def shortened(path: Path) -> Path:
    """The first 10 of a softmax curve's 30 epochs."""
    short = path.with_stem(path.stem + "-short")
    short.write_text("".join(path.read_text().splitlines(keepends=True)[:-20]))
    return short


def seconds(loss: str, paths: list[Path]) -> float:
    """The time of the whole command, pictures included."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        run(LABS[loss], "--out", out, "--check", *paths)
        return time.perf_counter() - start


def main() -> None:
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    with np.errstate(all="ignore"):
        files = {(loss, kind): curve_files(seed, loss, kind) for loss, kind in COUNTS}
    files["softmax", "short"] = [shortened(path) for path in files["softmax", "right"] + files["softmax", "wrong"]]
    binaries()
    for (loss, kind), paths in files.items():
        times = [seconds(loss, [path]) for path in paths]
        longest = ", ".join(f"{each:.1f}" for each in sorted(times)[-5:])
        print(f"One {kind} {loss} curve, of {len(paths)}: median {median(times):.1f} s, the longest {longest} s")
    for wrong in (0, 50, 100):
        paths = files["logistic", "right"][wrong:] + files["logistic", "wrong"][:wrong]
        print(f"A class of {len(paths)}, of which {wrong} are wrong: {seconds('logistic', paths):.1f} s")


if __name__ == "__main__":
    main()
