#!/usr/bin/env bash
# Installs everything into .venv, and fits a small simulated gene on 2 ranks.
source "$(dirname "$0")/setup.sh" mpich

mpiexec -n 2 mpimutsel run configs/example.yaml
