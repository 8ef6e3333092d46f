"""Exact GPU kernels for selecting, searching and moving data, and the harness that tests and times yours."""
