#!/usr/bin/env bash
# Runs Python with the packages of requirements.txt, which it installs under target/ the first time.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
venv=$scripts/../target/python

if ! cmp -s "$scripts/requirements.txt" "$venv/requirements.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$scripts/requirements.txt" >&2
    cp "$scripts/requirements.txt" "$venv"
fi
exec "$venv/bin/python" "$@"
