"""Puts what the user's code raised into words."""

import traceback
from pathlib import Path


def describe_error(error: BaseException) -> str:
    """With the innermost place that is in the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = str(Path(__file__).parent)
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith((ours, "<frozen")) and "-packages" not in frame.filename
    ]
    place = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__}{place}: {' '.join(str(error).split())}"
