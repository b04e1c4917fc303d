#!/bin/bash
# A scaling study on 1, 2, 4 ... ranks, up to all of the job's. The arguments are those of `mpimutsel scaling`:
#     sbatch --ntasks=32 jobs/scaling.sbatch -a gene.fasta -t gene.tre -o runs/scaling
# Options given to sbatch override the ones below.
#SBATCH --job-name=mpimutsel-scaling
#SBATCH --ntasks=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=00:30:00
# Other jobs on the same nodes would disturb the timings.
#SBATCH --exclusive

# The job inherits the environment of sbatch. Otherwise, load modules and activate mpimutsel's environment here.

# pmi2 is for MPICH. For Open MPI, set SLURM_MPI_TYPE=pmix.
export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmi2}

counts=$SLURM_NTASKS
for ((ranks = 1; ranks < SLURM_NTASKS; ranks *= 2)); do
    counts+=,$ranks
done
srun --kill-on-bad-exit=0 --wait=60 mpimutsel scaling --ranks "$counts" "$@"
