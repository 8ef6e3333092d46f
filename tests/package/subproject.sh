#!/usr/bin/env bash
# Uses this tree as a subproject, with the nvcc in $1, or else the one on the path.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CUDAARCHS
export CUDACXX=${1:-nvcc}

# A card that is neither nvcc's default nor ours.
mkdir "$scratch/bin"
printf '#!/bin/sh\necho 8.6\n' >"$scratch/bin/nvidia-smi"
chmod +x "$scratch/bin/nvidia-smi"
PATH=$scratch/bin:$PATH

configure() {
  cmake -S "$root/$1" -B "$scratch/$1" -DLOCKSTEP_URL=unused -DFETCHCONTENT_SOURCE_DIR_LOCKSTEP="$root" "${@:2}"
}

configure examples/fetch_content | grep 'GPU kernels for sm_86'
example=$scratch/examples/fetch_content
cmake --build "$example" --target help >"$scratch/targets"
grep lockstep_kernels "$scratch/targets"
if grep -E 'lockstep_(command|harness|emul)|_tests' "$scratch/targets" || grep -E 'Eigen|Boost|GTest' "$example/CMakeCache.txt"; then
  echo "A subproject must need the CUDA Toolkit alone, and build only the kernels."
  exit 1
fi

parent=$scratch/tests/package/parent
configure tests/package/parent -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
cmake --build "$parent" --target plan_stitch
"$parent/plan_stitch"
grep -q 'sm_86.*/gather\.cu' "$parent/compile_commands.json"
configure tests/package/parent -DCHOSEN_ARCHITECTURE=75 | grep 'GPU kernels for sm_75'
