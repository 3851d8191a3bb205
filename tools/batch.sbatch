#!/bin/bash
# Renders a batch as a Slurm job array, one shard per task:
#
#   sbatch --array=0-31 --cpus-per-task=16 --mem=32G tools/batch.sbatch INPUT... -o DIR [options]
#
# Options before the script's name override the #SBATCH lines. Those request no cores or memory,
# because sbatch rejects a job with two forms of one request, such as --mem and --mem-per-gpu.
#
# With the same arguments, --array=3 or --array=3,7 repeats those tasks of the previous array, and a
# range from that array's first index is a new array. Only missing results are rendered.
#
# TILETRACE             The program, if it is not on the PATH.
# TILETRACE_TASK_COUNT  The shard count; task I then renders shard I.
#
#SBATCH --job-name=tiletrace
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

exit_with_usage_error() {
  echo "batch.sbatch: $*" >&2
  exit 2
}

output_directory=
previous_argument=
for argument; do
  if [[ $previous_argument =~ ^(-o|--output)$ ]]; then output_directory=$argument; fi
  case $argument in
    --output=*) output_directory=${argument#*=} ;;
    -o?*) output_directory=${argument#-o} ;;
  esac
  previous_argument=$argument
done
[[ -n $output_directory ]] || exit_with_usage_error "--output is required"

# Sets first, last and step to the indices of the array that divides the batch into shards.
resolve_array() {
  if [[ -n ${TILETRACE_TASK_COUNT:-} ]]; then
    [[ $TILETRACE_TASK_COUNT =~ ^[1-9][0-9]*$ ]] ||
      exit_with_usage_error "TILETRACE_TASK_COUNT=$TILETRACE_TASK_COUNT is not a positive integer"
    first=0 last=$((TILETRACE_TASK_COUNT - 1)) step=1
    return
  fi
  first=$SLURM_ARRAY_TASK_MIN last=$SLURM_ARRAY_TASK_MAX step=${SLURM_ARRAY_TASK_STEP:-1}
  local task_count=$SLURM_ARRAY_TASK_COUNT
  local is_range=$((task_count > 1 && first + (task_count - 1) * step == last))
  # Batches that share an output directory have separate files.
  local array_file
  array_file=$output_directory/.slurm-array-$(printf '%s\0' "$@" | cksum | cut -d' ' -f1)
  if [[ -f $array_file && $(<"$array_file") =~ ^([0-9]+)-([0-9]+):([0-9]+)$ ]]; then
    local saved=("${BASH_REMATCH[@]:1}")
    if ((!is_range || (first > saved[0] && last <= saved[1]))); then
      first=${saved[0]} last=${saved[1]} step=${saved[2]}
      return
    fi
  fi
  # Task 0 alone is a complete array, unless the directory has been rendered in shards.
  local shard_logs=("$output_directory"/log-*-of-*.jsonl)
  ((is_range)) || [[ $last == 0 && ! -e ${shard_logs[0]} ]] ||
    exit_with_usage_error "the shard count is unknown: $output_directory records no array with" \
      "these arguments; submit a range such as --array=0-31, or set TILETRACE_TASK_COUNT=32 to" \
      "repeat some of its tasks"
  mkdir -p -- "$output_directory"
  local temporary_file=$array_file.$HOSTNAME.$$
  echo "$first-$last:$step" >"$temporary_file"
  mv -fT -- "$temporary_file" "$array_file"
}

shard=0/1
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  resolve_array "$@"
  task=$SLURM_ARRAY_TASK_ID
  ((task >= first && task <= last && (task - first) % step == 0)) ||
    exit_with_usage_error "task $task is not part of the original --array=$first-$last:$step"
  shard=$(((task - first) / step))/$(((last - first) / step + 1))
fi

if [[ ${SLURM_CPUS_ON_NODE:-3} -le 2 && -z ${SLURM_CPUS_PER_TASK:-}${SLURM_CPUS_PER_GPU:-} ]]; then
  echo "batch.sbatch: loading is slow with $SLURM_CPUS_ON_NODE CPU(s); pass --cpus-per-task=16" >&2
fi

# A task whose GPU is unusable must fail instead of falling back to the CPU.
device=auto
if [[ -n ${SLURM_JOB_GPUS:-} ]]; then device=cuda; fi

# With exec, Slurm's SIGTERM reaches the program itself.
exec "${TILETRACE:-tiletrace}" batch --device "$device" --shard "$shard" "$@"
