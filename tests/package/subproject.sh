#!/usr/bin/env bash
# Configures the FetchContent example on this tree. Building it would compile every kernel a second time.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake -S "$root/examples/fetch_content" -B "$scratch" -DLOCKSTEP_URL=unused -DFETCHCONTENT_SOURCE_DIR_LOCKSTEP="$root"
cmake --build "$scratch" --target help >"$scratch/targets"
grep lockstep_kernels "$scratch/targets"
if grep -E 'lockstep_(command|harness|emul)|_tests' "$scratch/targets" || grep -E 'Eigen|Boost|GTest' "$scratch/CMakeCache.txt"; then
  echo "A subproject must need the CUDA Toolkit alone, and build only the kernels."
  exit 1
fi
