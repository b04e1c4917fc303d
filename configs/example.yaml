# A small simulated gene. example.simulate.yaml holds its true values, and docs/settings.md lists every key.
#     mpiexec -n 2 mpimutsel run configs/example.yaml
# Paths are relative to this file.
alignment: example.fasta
tree: example.tre
output: ../runs/example
model: mutsel-dp
seed: 1
