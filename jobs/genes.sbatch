#!/bin/bash
# Many genes, split over a job array whose tasks requeue themselves. The arguments are those of `mpimutsel batch`:
#     sbatch --array=1-20 jobs/genes.sbatch --genes 'alignments/*.fasta' -t species.tre -o runs/all
# The array must be a range without gaps. To try failed genes again, submit the same command.
# Options given to sbatch override the ones below.
#SBATCH --job-name=mpimutsel-genes
#SBATCH --array=1-4
#SBATCH --ntasks=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=12:00:00
# Two minutes before the time limit, the ranks get USR1, write checkpoints and exit 75.
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# The job inherits the environment of sbatch. Otherwise, load modules and activate mpimutsel's environment here.

# pmi2 is for MPICH. For Open MPI, set SLURM_MPI_TYPE=pmix.
export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmi2}

part=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$SLURM_ARRAY_TASK_COUNT
# --wait ends the other ranks if one dies. --kill-on-bad-exit would also kill those about to exit 75, and hide that code.
srun --kill-on-bad-exit=0 --wait=60 mpimutsel batch --part "$part" "$@"
status=$?

# The count stops a job whose time limit is too short for any progress.
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < 100)); then
    # One task's SLURM_JOB_ID is that of the whole array, so name the task.
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit $status
