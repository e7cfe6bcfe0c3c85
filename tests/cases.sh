#!/usr/bin/env bash
# Runs every script case, and then those with a job again under each way of running it, which must not show.
# Usage: cases.sh PROGRAM
set -euo pipefail
program=$(realpath "$1")
cd "$(dirname "$0")"
shopt -s nullglob
./run-cases "$program" cases/*.js cases/*.sh

wrapper=$(mktemp)
trap 'rm -f "$wrapper"' EXIT
mapfile -t jobs < <(grep -il mapreduce cases/*.js)
for threads in 1 4; do
  for engine in auto duktape; do
    for megabytes in 256 0.0001; do
      options="{threads: $threads, engine: '$engine', memoryLimitMB: $megabytes}"
      printf '#!/bin/sh\nexec "%s" --eval "var forcedOptions = %s" "%s" "$@"\n' "$program" "$options" \
        "$PWD/force-options.js" >"$wrapper"
      chmod +x "$wrapper"
      echo -n "$options: "
      ./run-cases "$wrapper" "${jobs[@]}"
    done
  done
done
