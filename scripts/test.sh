#!/usr/bin/env bash
# Installs everything into .venv, and runs every check. Arguments go to the tests that need no launcher.
source "$(dirname "$0")/setup.sh" mpich,test

ruff check .
ruff format --check .
mypy
pytest --numprocesses auto --maxprocesses 4 -m "not mpi" "$@"
# Three ranks may be more than there are cores. tests/conftest.py fails a test that has too few.
# A test that fails on one rank leaves the others waiting, so there is a time limit.
MPIR_CVAR_ENABLE_HEAVY_YIELD=1 mpiexec -n 3 python -m pytest --quiet -p no:cacheprovider --with-mpi -m mpi \
    --timeout 300 --timeout-method thread
