"""Puts what the user's code raised into words."""

import traceback
from pathlib import Path

_NOT_THE_USERS = (str(Path(__file__).parent), "<frozen")


def describe_error(error: BaseException) -> str:
    """With the innermost place that is in the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS) and "-packages" not in frame.filename
    ]
    place = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__}{place}: {' '.join(str(error).split())}"


def describe_in_full(error: BaseException) -> str:
    """One line, and then the traceback with its causes, less lockstep's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_NOT_THE_USERS)]
    summary = describe_error(error)
    return f"{summary if len(summary) <= 200 else summary[:200] + '...'}\n{''.join(report.format()).rstrip()}"
