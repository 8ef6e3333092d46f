name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  emulator:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run

  # Set the repository variable GPU_RUNNER to the label of a runner with a GPU.
  #
  # The condition below does not protect that runner, since a fork's pull request brings its own copy of this file.
  # What does: Settings > Actions > General > "Approval for running fork pull request workflows from contributors",
  # set to require approval for all external contributors. Approving a run lets its code onto the runner.
  gpu:
    if: >-
      vars.GPU_RUNNER != '' && github.event_name == 'pull_request' &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: scripts/run fuzz --require-gpu --seconds 60 --out out/failures
      - run: scripts/test
      - name: Gate against the base branch
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: scripts/gate "$BASE" --require-gpu --markdown out/gate.md
      - name: Show the gate's table
        if: ${{ !cancelled() && hashFiles('out/gate.md') != '' }}
        run: cat out/gate.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gpu
          path: out

  nightly-fuzz:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ${{ vars.GPU_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - name: Fuzz one shard of this run's seed
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: scripts/run fuzz --seed "$GITHUB_RUN_ID" --shard "$SHARD" --seconds 1200 --out out/failures --junit out/fuzz.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fuzz-${{ matrix.shard }}
          path: out
