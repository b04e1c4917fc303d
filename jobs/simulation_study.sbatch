#!/bin/bash
# The simulation study of Rodrigue (2013). Each task fits one data set of each kind in four ways. From the clone's root:
#     python -m papers DATA_FOLDER --steps simulate
#     sbatch jobs/simulation_study.sbatch DATA_FOLDER
#     python -m papers DATA_FOLDER --steps figures      # once the array has ended
# The arguments are those of `python -m papers`; give all three commands the same. The array must be a range without
# gaps. Submit it again to go on after a time limit or a failure: finished fits are kept.
#SBATCH --job-name=mpimutsel-study
#SBATCH --array=1-50
#SBATCH --ntasks=1
#SBATCH --mem=2G
#SBATCH --time=01:00:00

# The job inherits the environment of sbatch. Otherwise, load modules and activate mpimutsel's environment here.

# With exec, Slurm's signal at the time limit reaches the fit, which writes a checkpoint.
exec python -m papers "$@" --steps study --part $((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1)) "$SLURM_ARRAY_TASK_COUNT"
