#!/usr/bin/env bash
# Ours against the fastest Python. Arguments, if any, are words that a row's name must contain.
set -euo pipefail
scripts=$(dirname "$0")

# These would hold NumPy to fewer threads or older instructions than the processor has.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS OMP_NUM_THREADS
exec "$scripts/python.sh" "$scripts/benchmark.py" "$@"
