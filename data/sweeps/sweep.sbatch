#!/bin/bash
# A sweep under Slurm that carries on after preemption and after its time limit.
# Usage: sbatch sweep.sbatch FILE.toml DIR [FLAGS]
# Leave --force out of FLAGS: every requeue would start the sweep anew.
#SBATCH --job-name=winding
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u
file=$1
folder=$2
shift 2

# On preemption Slurm sends SIGTERM, on which every rank saves, and --requeue queues the job again.
# A minute before the time limit it sends this script SIGUSR1, and the script requeues the job itself.
trap 'scontrol requeue "$SLURM_JOB_ID"' USR1
trap : TERM

# In the background, since the shell runs a trap only between commands or inside `wait`.
srun --kill-on-bad-exit=0 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
  "${WINDING:-winding}" sweep "$file" --out "$folder" "$@" &
step=$!
while true; do
  wait "$step"
  status=$?
  kill -0 "$step" 2>/dev/null || exit "$status"
done
