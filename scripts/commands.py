"""Running the workspace's binaries, as plain `cargo run` builds them."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from numpy_labs import ROOT

LABS = {"squared": "lab2-linear", "logistic": "lab3-logistic", "mce": "lab3-mce", "softmax": "lab3-softmax"}


@cache
def binaries() -> Path:
    subprocess.run(["cargo", "build", "--quiet", "--workspace"], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"


def run(binary: str, *arguments: object) -> Any:
    """The command's JSON document. Status 1 is a negative result, which the document describes."""
    done = subprocess.run([binaries() / binary, *map(str, arguments), "--json"], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{binary} failed: {done.stderr}")
    return json.loads(done.stdout)
