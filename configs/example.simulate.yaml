# The truth behind example.fasta: 90 sites, each with one of nine profiles.
#     mpimutsel simulate configs/example.simulate.yaml
tree: example.tre
output: ../runs/example-simulated
seed: 1
fixed:
  rho: [0.08, 0.33, 0.07, 0.09, 0.35, 0.08]  # AC AG AT CG CT GT
  phi: [0.30, 0.22, 0.23, 0.25]              # A C G T
  profiles: example.profiles.tsv
