#!/bin/bash
# One long run, which requeues itself until it is done. The arguments are those of `mpimutsel run`:
#     sbatch --ntasks=16 jobs/run.sbatch -a gene.fasta -t gene.tre -o runs/gene
# Options given to sbatch override the ones below.
#SBATCH --job-name=mpimutsel-run
#SBATCH --ntasks=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=12:00:00
# Two minutes before the time limit, the ranks get USR1, write a checkpoint and exit 75.
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# The job inherits the environment of sbatch. Otherwise, load modules and activate mpimutsel's environment here.

# pmi2 is for MPICH. For Open MPI, set SLURM_MPI_TYPE=pmix.
export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmi2}

# --wait ends the other ranks if one dies. --kill-on-bad-exit would also kill those about to exit 75, and hide that code.
srun --kill-on-bad-exit=0 --wait=60 mpimutsel run "$@"
status=$?

# The count stops a job whose time limit is too short for any progress.
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < 100)); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
