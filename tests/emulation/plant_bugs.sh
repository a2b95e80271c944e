#!/usr/bin/env bash
# Plants each bug of planted_bugs.tsv in a copy of the sources, and expects the emulated tests,
# built with ASan and UBSan, to fail.
#
# Usage: tests/emulation/plant_bugs.sh [PATTERN [CMAKE_OPTION...]]
# PATTERN is a regular expression that picks rows by their file or their name.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
pattern=${1:-.}
copy=$root/build/planted/source
build=$root/build/planted/build
log=$root/build/planted/log
limit=600 # seconds

# Copies only what differs, so that a second run rebuilds little.
restore() {
  cmp -s "$root/$1" "$copy/$1" || install -D -m 644 "$root/$1" "$copy/$1"
}

compile() {
  cmake --build "$build" --target emulated_tests >"$log" 2>&1 || {
    tail -n 30 "$log"
    exit 2
  }
}

run_tests() {
  timeout "$limit" "$build/emulated_tests" --gtest_fail_fast >"$log" 2>&1 </dev/null
}

# The test that failed or, after a crash, the one that was running.
first_failure() {
  awk '/^\[ RUN/ { test = $4 } /^\[  FAILED/ { exit } END { print test }' "$log"
}

while IFS= read -r -d '' file; do
  if [[ -f $root/$file ]]; then restore "$file"; fi
done < <(git -C "$root" ls-files -z --cached --others --exclude-standard)
cmake -S "$copy" -B "$build" -G Ninja -DWINDING_CUDA=ON -DWINDING_SANITIZE=address,undefined \
  -DCMAKE_CXX_FLAGS_RELEASE=-O1 "${@:2}" >"$log"
compile
SECONDS=0
run_tests || {
  tail -n 30 "$log"
  echo "The tests fail with no bug planted."
  exit 2
}
limit=$((4 * SECONDS + 30)) # a bug may make a kernel loop for ever

planted=0
caught=0
while IFS=$'\t' read -r -u 3 file name old new; do
  [[ $file != '#'* && "$file $name" =~ $pattern ]] || continue
  text=$(<"$root/$file")
  if [[ $text != *"$old"* || ${text#*"$old"} == *"$old"* ]]; then
    echo "$file must hold this text exactly once: $old"
    exit 2
  fi
  printf '%s\n' "${text%%"$old"*}$new${text#*"$old"}" >"$copy/$file"
  compile
  planted=$((planted + 1))
  if run_tests; then
    echo "MISSED  $name"
  else
    caught=$((caught + 1))
    echo "caught  $name: $(first_failure)"
  fi
  restore "$file"
done 3<"$root/tests/emulation/planted_bugs.tsv"

echo "$caught of $planted planted bugs were caught."
((planted > 0 && caught == planted))
