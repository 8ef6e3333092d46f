#!/usr/bin/env bash
# Installs the build in $1 into a scratch folder, moves that, and builds and tests the example project against it.
set -euo pipefail
examples=$(cd "$(dirname "$0")/../../examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/installed"
mv "$scratch/installed" "$scratch/moved here"
cp -r "$examples" "$scratch/examples"
cmake -S "$scratch/examples/cmake_project" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$scratch/moved here"
cmake --build "$scratch/build"
ctest --test-dir "$scratch/build" --output-on-failure --no-tests=error
