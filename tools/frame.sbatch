#!/bin/bash
# Renders one frame on many GPUs. As a job array, each task renders one part into DIR; as a plain
# job, the script merges the parts and writes IMAGE:
#
#   job=$(sbatch --parsable --array=0-7 -c 8 --mem=32G tools/frame.sbatch DIR IMAGE SCENE [options])
#   sbatch --dependency=afterok:$job -c 8 --mem=32G tools/frame.sbatch DIR IMAGE SCENE [options]
#
# Options before the script's name override the #SBATCH lines. Those request no cores or memory,
# because sbatch rejects a job with two forms of one request, such as --mem and --mem-per-gpu.
#
# A task that is requeued, or submitted again as in --array=3, resumes its part.
#
# TILETRACE             The program, if it is not on the PATH.
# TILETRACE_TASK_COUNT  The part count, if DIR does not record it.
#
#SBATCH --job-name=tiletrace-frame
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

exit_with_usage_error() {
  echo "frame.sbatch: $*" >&2
  exit 2
}

(($# >= 3)) || exit_with_usage_error "expected DIR IMAGE SCENE [render options]"
directory=$1
image=$2
shift 2
program=${TILETRACE:-tiletrace}
# A task whose GPU is unusable must fail instead of falling back to the CPU.
render=("$program" render ${SLURM_JOB_GPUS:+--device=cuda} "$@")

# With exec, Slurm's SIGTERM reaches the program itself.
if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  "$program" merge "$directory"/part-*.ckpt --checkpoint "$directory/whole.ckpt"
  # This adds no samples, but loads the scene for denoising and passes.
  exec "${render[@]}" --checkpoint "$directory/whole.ckpt" -o "$image"
fi

# Existing checkpoints fix the part count, because only parts of one division can be merged.
# count_file records it until the first checkpoint is saved.
checkpoints=("$directory"/part-*-of-*.ckpt)
count_file=$directory/.slurm-task-count
if [[ -n ${TILETRACE_TASK_COUNT:-} ]]; then
  part_count=$TILETRACE_TASK_COUNT
elif [[ ${checkpoints[0]} =~ -of-([0-9]+)\.ckpt$ ]]; then
  part_count=${BASH_REMATCH[1]}
elif ((SLURM_ARRAY_TASK_MAX == SLURM_ARRAY_TASK_COUNT - 1)) &&
  [[ $SLURM_ARRAY_TASK_COUNT != 1 || ! -f $count_file ]]; then
  part_count=$SLURM_ARRAY_TASK_COUNT
  mkdir -p -- "$directory"
  echo "$part_count" >"$count_file.$HOSTNAME.$$"
  mv -fT -- "$count_file.$HOSTNAME.$$" "$count_file"
elif [[ -f $count_file ]]; then
  part_count=$(<"$count_file")
else
  exit_with_usage_error "the part count is unknown: $directory records no array; submit a range" \
    "from 0 such as --array=0-7, or set TILETRACE_TASK_COUNT=8 to repeat some of its tasks"
fi
[[ $part_count =~ ^[1-9][0-9]*$ ]] ||
  exit_with_usage_error "the part count (TILETRACE_TASK_COUNT or $count_file) is not a positive integer"
((SLURM_ARRAY_TASK_MAX < part_count)) ||
  exit_with_usage_error "task $SLURM_ARRAY_TASK_MAX is not part of the original" \
    "--array=0-$((part_count - 1)); use a new directory for a different part count"

part=$SLURM_ARRAY_TASK_ID
mkdir -p -- "$directory"
exec "${render[@]}" --part "$part/$part_count" --checkpoint "$directory/part-$part-of-$part_count.ckpt"
