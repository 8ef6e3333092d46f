# Gates a file of CUDA on a runner without a GPU. Copy it to .github/workflows/, and set the three variables.
name: Fuzz CUDA

on: [push, pull_request]

permissions:
  contents: read

env:
  KERNEL: kernels/my_kernel.cu
  LOCKSTEP_REPOSITORY: OWNER/lockstep
  LOCKSTEP_COMMIT: main

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.LOCKSTEP_REPOSITORY }}
          ref: ${{ env.LOCKSTEP_COMMIT }}
          path: lockstep
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/lockstep
          key: lockstep-${{ github.sha }}
          restore-keys: lockstep-
      - name: Install nvcc
        run: |
          curl --fail --remote-name https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2404/x86_64/cuda-keyring_1.1-1_all.deb
          sudo dpkg --install cuda-keyring_1.1-1_all.deb
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends cuda-nvcc-13-0
      - name: Fuzz
        run: lockstep/scripts/run fuzz --impl "$KERNEL" --backend ptx --seconds 60 --out out/failures --junit out/fuzz.xml
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: failures
          path: out
