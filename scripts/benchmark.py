"""Ours against the fastest Python, side by side on the same work. `benchmark.sh` runs this.

Arguments, if any, are words that a row's name must contain. The status is 1 if a row falls short.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import astuple
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import peers
from commands import binaries, run
from edge_peers import edge_peers
from numpy_labs import FASHION, MNIST, ROOT, Array, Data, Sgd, deskew, flat, load
from racing import FOLDER, Result, library, race, timed

WHOLE_SET = 10**9


def transformed(data: Data, change: Callable[[Array], Array]) -> Data:
    return Data(change(data.x_train), data.y_train, change(data.x_test), data.y_test)


def with_47_classes(data: Data) -> Data:
    """Turned and mirrored digits count as classes of their own."""

    def vary(images: Array, labels: Array) -> tuple[Array, Array]:
        ways = np.arange(len(images)) % 5
        forms = [np.rot90(images, turns, (1, 2)) for turns in range(4)] + [images[:, :, ::-1]]
        return np.choose(ways[:, None, None], forms), (labels + 10 * ways) % 47

    return Data(*vary(data.x_train, data.y_train), *vary(data.x_test, data.y_test))


def with_600_000(data: Data) -> Data:
    """Copies of the training set, each moved by a few pixels."""
    copies = range(-(-600_000 // len(data.y_train)))
    x = np.concatenate([np.roll(data.x_train, (i % 5 - 2, i // 5 % 5 - 2), (1, 2)) for i in copies])
    return Data(x[:600_000], np.tile(data.y_train, len(copies))[:600_000], data.x_test, data.y_test)


def at_8(images: Array) -> Array:
    return np.asarray(images[:, 2:26, 2:26].reshape(-1, 8, 3, 8, 3).mean((2, 4)).astype(np.uint8))


def at_64(images: Array) -> Array:
    source = np.arange(64) * 28 // 64
    return np.ascontiguousarray(images[:, source][:, :, source])


def with_noise(images: Array) -> Array:
    """A table of real values, none of which is 0 or a whole number of 255ths."""
    return np.asarray(flat(images) / 255 + np.random.default_rng(len(images)).normal(0, 0.02, (len(images), 784)))


def housing() -> Data:
    """The standardised table. The first 100 rows also serve as a test set."""
    table = np.loadtxt(MNIST / "boston.csv", delimiter=",", skiprows=1)
    x, y = (table[:, :-1] - table[:, :-1].mean(0)) / table[:, :-1].std(0), table[:, -1]
    return Data(x, y, x[:100], y[:100])


def dataset(name: str, binary: bool) -> Data:
    data = load(FASHION if name == "Fashion-MNIST" else MNIST)
    if binary:
        data = data.select([0, 6] if name == "Fashion-MNIST" else [3, 8])
    variants: dict[str, Callable[[], Data]] = {
        "3 classes": lambda: data.select([3, 5, 8]),
        "47 classes": lambda: with_47_classes(data),
        "8 × 8": lambda: transformed(data, at_8),
        "64 × 64": lambda: transformed(data, at_64),
        "real values": lambda: transformed(data, with_noise),
        "500 samples": lambda: Data(data.x_train[:500], data.y_train[:500], data.x_test[:100], data.y_test[:100]),
        "600,000 samples": lambda: with_600_000(data),
    }
    return variants.get(name, lambda: data)()


def sgd_row(name: str, sgd: Sgd, simd: str = "") -> Result:
    data = housing() if name == "housing" else dataset(name, sgd.loss == "logistic")
    with library(data, {"task": sgd.loss, "sgd": astuple(sgd)[1:5]}, simd) as ours:
        return race(ours, peers.sgd_peers(peers.Ready(data), sgd))


def least_squares_row(l2: float = 0.0, l1: float = 0.0) -> Result:
    data = dataset("MNIST", binary=True)
    with library(data, {"task": "squared", "l2": l2, "l1": l1}) as ours:
        return race(ours, peers.least_squares_peers(peers.Ready(data), l2, l1))


def newton_row(loss: str) -> Result:
    data = dataset("MNIST", loss == "logistic")
    with library(data, {"task": loss, "l2": 1 / len(data.y_train)}) as ours:
        return race(ours, peers.newton_peers(peers.Ready(data)), tolerance=1e-3)


def deskew_row() -> Result:
    data = load()
    with library(data, {"task": "deskew"}) as ours:
        return race(ours, {"NumPy": lambda: float(deskew(data.x_train).sum())})


def edges_row() -> Result:
    data = load()
    with library(data, {"task": "edges"}) as ours:
        return race(ours, edge_peers(np.concatenate([data.x_train, data.x_test])))


def csv_row() -> Result:
    data, path = load(), FOLDER / "train.csv"
    table = pd.DataFrame(flat(data.x_train)).add_prefix("pixel")
    table.insert(0, "label", data.y_train)
    table.to_csv(path, index=False)

    def ours() -> float:
        command = [binaries() / "bench-driver", path]
        return float(json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))["answer"])

    rivals: peers.Peers = {
        "pandas": lambda: len(pd.read_csv(path)),
        "pandas, as bytes": lambda: len(pd.read_csv(path, dtype=np.uint8)),
    }
    return race(partial(timed, ours), rivals)


def runs_of(lab: str, *flags: object) -> Any:
    return run(lab, "--out", FOLDER / lab, *flags)["runs"]


def command(lab: str, run_name: str) -> float:
    return float(next(entry["objective"] for entry in runs_of(lab) if entry["name"] == run_name))


def cross_validation_row() -> Result:
    values = np.logspace(-4, 4, 10)

    def ours() -> float:
        runs = runs_of("lab3-logistic", "--solver", "exact", "--folds", 5, "--sklearn-c", ",".join(map(str, values)))
        return float(max(entry["validation_accuracy"] for entry in runs))

    rivals = peers.cross_validation_peers(peers.Ready(dataset("MNIST", binary=True)), values)
    return race(partial(timed, ours), rivals, tolerance=1e-3)


def lasso_path_row() -> Result:
    values = np.geomspace(1e-1, 1e-4, 30)

    def ours() -> float:
        return float(runs_of("lab2-linear", "--solver", "exact", "--l1", ",".join(map(str, values)))[-1]["objective"])

    return race(partial(timed, ours), peers.lasso_path_peers(peers.Ready(dataset("MNIST", binary=True)), values))


def table_row() -> Result:
    random, path, test = np.random.default_rng(0), FOLDER / "table.csv", FOLDER / "test.csv"
    x = random.normal(random.uniform(-50, 50, 40), random.uniform(0.1, 20, 40), (200_100, 40))
    table = pd.DataFrame(x).add_prefix("x").assign(y=x @ random.normal(size=40) + random.normal(size=len(x)))
    table[100:].to_csv(path, index=False, float_format="%.6g")
    table[:100].to_csv(test, index=False, float_format="%.6g")

    def ours() -> float:
        return float(runs_of("lab2-housing", "--solver", "exact", "--data", path, "--test-data", test)[0]["objective"])

    return race(partial(timed, ours), {"pandas and NumPy": partial(peers.closed_form_of_csv, path)})


def study_row() -> Result:
    ours = partial(timed, partial(command, "lab-sgd-study", "batch100-lr0.01"))
    return race(ours, {"NumPy": partial(peers.study, peers.Ready(load(), scale_by_range=True))})


def notebook_row() -> Result:
    script = [sys.executable, str(ROOT / "scripts/notebook.py"), str(FOLDER / "notebook.png")]
    ours = partial(timed, partial(command, "lab3-logistic", "logistic-sgd-1"))
    return race(ours, {"`notebook.py`": lambda: float(subprocess.check_output(script, stderr=subprocess.DEVNULL))})


@cache
def rows() -> list[tuple[str, float, Callable[[], Result]]]:
    """Each row's name, the least ratio that it must reach, and how to run it."""
    logistic, softmax = Sgd("logistic", 0.02, 0.99, 20, 50), Sgd("softmax", 0.2, 0.9, 50, 30)
    regression = Sgd("squared-error", 0.001, 0.99, 30, 500)
    table: list[tuple[str, float, Callable[[], Result]]] = [
        ("Logistic SGD 1", 6.5, partial(sgd_row, "MNIST", logistic)),
        ("Logistic SGD 1, ours held to AVX2", 6, partial(sgd_row, "MNIST", logistic, "avx2")),
        ("Softmax handout SGD", 6.3, partial(sgd_row, "MNIST", softmax)),
        ("Softmax handout SGD, ours held to AVX2", 5, partial(sgd_row, "MNIST", softmax, "avx2")),
        ("Closed form, 3 against 8", 2, least_squares_row),
        ("Ridge, exact", 2, partial(least_squares_row, l2=0.01)),
        ("LASSO, exact", 2, partial(least_squares_row, l1=0.001)),
        ("Exact logistic, C = 1", 3, partial(newton_row, "logistic")),
        ("Exact softmax, C = 1", 5, partial(newton_row, "softmax")),
        ("Whole `lab-sgd-study` command", 5, study_row),
        ("Whole `lab3-logistic` command", 10, notebook_row),
        ("5 folds × 10 values of C, whole command", 5, cross_validation_row),
        ("30 LASSO penalties, whole command", 2, lasso_path_row),
        ("SGD on real values, 12,000 × 784", 2, partial(sgd_row, "real values", logistic)),
        ("SGD on real values, 506 × 13", 2, partial(sgd_row, "housing", regression)),
        ("Closed form on a 200,000 × 40 CSV, whole command", 2, table_row),
        ("Edge features of 70,000 images", 2, edges_row),
        ("Deskewing 60,000 images", 2, deskew_row),
        ("Loading 60,000 rows of CSV", 2, csv_row),
    ]
    for kind, least, usual, others in [
        ("Two classes", 3, logistic, []),
        ("Many classes", 2, softmax, ["3 classes", "47 classes"]),
    ]:
        cases = [("MNIST", batch) for batch in (1, 5, 1000, WHOLE_SET)]
        names = [*others, "Fashion-MNIST", "8 × 8", "64 × 64", "500 samples", "600,000 samples"]
        for name, batch in cases + [(name, usual.batch_size) for name in names]:
            epochs = 5 if batch == 1 or name == "600,000 samples" else usual.epochs
            # A rate at which float32 runs are stable, so that their answers can be compared.
            sgd = Sgd(usual.loss, 0.01 if batch > 1 else 0.002, usual.annealing, batch, epochs)
            size = "the whole set" if batch == WHOLE_SET else batch
            table.append((f"{kind}: {name}, batch {size}", least, partial(sgd_row, name, sgd)))
    return table


def main() -> int:
    print("| Workload | Ours, ms | Fastest peer | Its ms | Ratio | At least |\n|---|--:|---|--:|--:|--:|")
    short = False
    for name, least, measure in rows():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        if "Fashion-MNIST" in name and not FASHION.is_dir():
            print(f"| {name} | | not run: set FASHION_MNIST to the folder of its four files | | | |")
            short = True
            continue
        result = measure()
        ratio = result.theirs / result.ours
        falls_short = ratio < least
        short |= falls_short
        goal = f"{least}×" + ", **missed**" * falls_short
        cells = [name, f"{1000 * result.ours:.1f}", result.peer, f"{1000 * result.theirs:.1f}", f"{ratio:.1f}×", goal]
        print("|", " | ".join(cells), "|", flush=True)
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
