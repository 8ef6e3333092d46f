"""Becomes the lockstep command that the package carries."""

import os
import signal
import sys
from typing import NoReturn

from lockstep._command import environment, program


def main() -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    os.execve(program(), ["lockstep", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
