"""The worker process that the command starts for Python files."""

import os
import sys

from lockstep import _native
from lockstep._bridge import load_bridge

if __name__ == "__main__":
    _native.serve(load_bridge)
    sys.stdout.flush()
    sys.stderr.flush()
    # Tested code may have left threads running, or a GPU in a state that its library's clean-up would trip over.
    os._exit(0)
