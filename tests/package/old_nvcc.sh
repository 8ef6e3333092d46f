#!/usr/bin/env bash
# An nvcc that is too old is named and left out, or is an error where CUDA was asked for.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CUDACXX

mkdir "$scratch/bin"
printf '#!/bin/sh\necho "Cuda compilation tools, release 12.6, V12.6.85"\n' >"$scratch/bin/nvcc"
chmod +x "$scratch/bin/nvcc"
configure() {
  CUDA_HOME=$scratch cmake -S "$root" -B "$scratch/build" -DLOCKSTEP_TESTS=OFF "$@" 2>&1 | tee "$scratch/log"
}

configure
grep -q 'needs CUDA 12.8 or later' "$scratch/log"
grep -q 'on the emulator only' "$scratch/log"
if configure -DLOCKSTEP_CUDA=ON; then exit 1; fi
grep -q 'needs CUDA 12.8 or later' "$scratch/log"
