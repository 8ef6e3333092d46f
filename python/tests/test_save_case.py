"""`save_case` from several threads and processes at once."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

# Other savers get their turn just before a file is opened, which is where a name that was free gets taken.
SAVER = """
import sys, time, numpy as np, lockstep
from concurrent.futures import ThreadPoolExecutor
save, first = lockstep.save_case, int(sys.argv[1])
sys.addaudithook(lambda event, arguments: event == "open" and "live" in str(arguments[0]) and time.sleep(0.001))
list(ThreadPoolExecutor(8).map(lambda i: save("live.jsonl", "where", np.array([i]), name=str(i)), range(first, 48, 2)))
"""


def test_every_case_keeps_its_own_tensors():
    Path("live.jsonl").write_text("{}")  # As an editor may leave it, with no line ending.
    savers = [subprocess.Popen([sys.executable, "-c", SAVER, first]) for first in "01"]
    assert [saver.wait() for saver in savers] == [0, 0]
    _, *cases = map(json.loads, Path("live.jsonl").read_text().splitlines())
    saved = sorted((int(case["name"]), np.load(case["inputs"][0]["npy"]).item()) for case in cases)
    assert saved == [(i, i) for i in range(48)]
