"""Timing ours and a peer side by side."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import peers
from commands import binaries
from numpy_labs import Data

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)

# One timing: the seconds, and the answer.
Trial = Callable[[], tuple[float, float]]


@contextmanager
def library(data: Data, job: dict[str, object], simd: str = "") -> Iterator[Trial]:
    """Trials of the Rust library, in a process that already holds the images."""
    data.save(FOLDER / "data.npz")
    task = "regression" if job["task"] == "squared-error" else "classes"
    command = [str(binaries() / "bench-driver"), str(FOLDER / "data.npz"), task]
    environment = os.environ | {"LINEAR_LABS_SIMD": simd}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as driver:

        def trial() -> tuple[float, float]:
            assert driver.stdin and driver.stdout
            print(json.dumps({"l2": 0, "l1": 0} | job), file=driver.stdin, flush=True)
            reply = json.loads(driver.stdout.readline())
            return reply["seconds"], reply["answer"]

        assert driver.stdout and driver.stdout.readline()
        yield trial


def timed(work: Callable[[], float]) -> tuple[float, float]:
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


@dataclass
class Result:
    ours: float
    peer: str
    theirs: float


def race(ours: Trial, rivals: peers.Peers, tolerance: float = 1e-4) -> Result:
    """Median times of ours and of the fastest peer, in turns, after a run to warm each up."""
    first = {name: timed(rival) for name, rival in rivals.items()}
    warm = {name: seconds for name, (seconds, _) in first.items()}
    if len(rivals) > 1:
        warm = {name: timed(rivals[name])[0] for name in warm if warm[name] < 3 * min(warm.values()) + 3}
    fastest = min(warm, key=lambda name: warm[name])
    answers = [answer for _, answer in first.values() if not np.isnan(answer)]
    ours()
    our_times, their_times = [], []
    for _ in range(3 if warm[fastest] > 2 else 5):
        times, expected = burst(partial(timed, rivals[fastest]))
        their_times += times
        times, answer = burst(ours)
        our_times += times
        # A peer that does like work, but not the same, has no answer. Then another's is used.
        expected = answers[0] if np.isnan(expected) else expected
        if not abs(answer / expected - 1) <= tolerance:
            raise AssertionError(f"ours gives {answer}, but {fastest} gives {expected}")
    return Result(float(np.median(our_times)), fastest, float(np.median(their_times)))


def burst(trial: Trial) -> tuple[list[float], float]:
    """The times of at least 0.2 s of trials, and their answer."""
    time.sleep(0.2)  # OpenBLAS's threads spin for a while before they give up their cores.
    times: list[float] = []
    while sum(times) < 0.2:
        seconds, answer = trial()
        times.append(seconds)
    return times, answer
