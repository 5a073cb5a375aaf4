"""Measures how well `--check` marks curves that `numpy_labs.py` makes, right and mistaken.

The one argument, if any, seeds the choice of labs, classes, settings and seeds.
"""

import os
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from commands import LABS, run
from numpy_labs import MISTAKES, Array, Data, Sgd, load

RIGHT_SEEDS, MISTAKEN_SEEDS, CASES = 20, 3, 16
Case = tuple[tuple[int, ...], int, Sgd]


def choose_cases(random: np.random.Generator) -> list[Case]:
    rates = {
        "squared": [0.0005, 0.001, 0.003],
        "logistic": [0.01, 0.02, 0.1],
        "mce": [0.02, 0.1, 0.5],
        "softmax": [0.05, 0.2],
    }
    cases = []
    for loss in list(rates) * (CASES // len(rates)):
        classes = tuple(random.permutation(10)[: int(random.choice([3, 5, 10])) if loss == "softmax" else 2].tolist())
        lr, annealing = float(random.choice(rates[loss])), float(random.choice([0.9, 0.95, 0.99]))
        sgd = Sgd(loss, lr, annealing, int(random.choice([20, 32, 50, 100])), int(random.choice([10, 20, 30, 50])))
        cases.append((classes, int(random.choice([4000, 12000])), sgd))
    return cases


@cache
def data(classes: tuple[int, ...], train_size: int) -> Data:
    return load().select(classes, train_size)


def curves(case: Case) -> Array:
    with np.errstate(all="ignore"):
        return case[2].curves(data(case[0], case[1]))


def can_be_seen(curve: Array, right: Array) -> bool:
    """Whether A, B or C lies outside the range of all right runs in most epochs, or in the first by far."""
    low, high = right.min(0) * (1 - 1e-4), right.max(0) * (1 + 1e-4)
    outside = ~((low <= curve) & (curve <= high))
    return bool(outside.mean(0).max() > 0.5 or curve[0, 2] > 3 * high[0, 2])


def main() -> int:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    random = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    total: Counter[str] = Counter()
    good: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, get_context("spawn").Pool() as pool:
        for index, (classes, train_size, sgd) in enumerate(choose_cases(random)):
            kinds = ["right"] * RIGHT_SEEDS + [*MISTAKES] * MISTAKEN_SEEDS + ["a tenth of the rate"]
            runs = [replace(sgd, seed=int(random.integers(1000, 2**31)), mistake=kind) for kind in kinds]
            runs[-1] = replace(runs[-1], lr=sgd.lr / 10)
            made = pool.map(curves, [(classes, train_size, one) for one in runs])
            files = [Path(scratch) / f"{index}-{number}.csv" for number in range(len(made))]
            for number, (file, curve) in enumerate(zip(files, made, strict=True)):
                np.savetxt(file, curve, ["%.18e", "%.6f", "%.5g"][number % 3], ",", header="A,B,C", comments="")
            flags = [*sgd.flags(), "--classes", ",".join(map(str, classes)), "--train-size", train_size]
            checks = run(LABS[sgd.loss], *flags, "--out", Path(scratch) / f"out{index}", "--check", *files)["checks"]

            for kind, curve, check in zip(kinds, made, checks, strict=True):
                if kind in MISTAKES:
                    is_good = check["mistake"] == kind
                    if kind != "no-shuffle" and not can_be_seen(curve, np.array(made[:RIGHT_SEEDS])):
                        total[f"unseen: {kind} in {sgd.loss}"] += 1
                        good[f"unseen: {kind} in {sgd.loss}"] += is_good
                        continue
                else:
                    is_good = check["verdict"] in (("identical", "consistent") if kind == "right" else ("different",))
                for row in [kind] + ["any mistake"] * (kind in MISTAKES):
                    total[row] += 1
                    good[row] += is_good
                if not is_good:
                    print(f"{sgd}, {classes}: {kind} was {check['verdict']}, {check['mistake']}", file=sys.stderr)

    for row in sorted(total):
        print(f"{row}: {good[row]} of {total[row]}")
    goals = {"right": 0.98, "any mistake": 0.9, "a tenth of the rate": 1.0}
    return int(any(good[row] < goal * total[row] for row, goal in goals.items()))


if __name__ == "__main__":
    sys.exit(main())
