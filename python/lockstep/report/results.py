"""Benchmark rows, gathered by device, clock and workload."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from lockstep._command import Row

OURS = "lockstep"
BASELINE = "(reference)"
BUILT_IN = (OURS, "cub", "thrust")
RULES = ("auto", "classic")

Words = tuple[tuple[str, str], ...]


def label_of(implementation: str, algorithm: str) -> str:
    return algorithm if implementation == OURS else f"{implementation} {algorithm}"


@dataclass
class Result:
    """All rounds of one implementation's algorithm on one workload."""

    implementation: str
    algorithm: str
    chosen: str
    bytes: float
    times: list[float] = field(default_factory=list)
    wall_times: list[float] = field(default_factory=list)

    @property
    def time(self) -> float:
        return median(self.times)

    @property
    def is_rule(self) -> bool:
        return self.chosen not in ("", self.algorithm) or (self.implementation == OURS and self.algorithm in RULES)

    @property
    def label(self) -> str:
        return label_of(self.implementation, self.algorithm)

    @property
    def label_of_choice(self) -> str:
        return label_of(self.implementation, self.chosen or self.algorithm)


@dataclass(eq=False)
class Workload:
    name: str
    op: str
    dtype: str
    words: dict[str, str]
    suite: str
    axis: str
    floor: float = 0
    results: dict[tuple[str, str], Result] = field(default_factory=dict)

    def ours(self, algorithm: str) -> Result | None:
        return self.results.get((OURS, algorithm))

    def of(self, implementation: str) -> list[Result]:
        return [result for result in self.results.values() if result.implementation == implementation]

    def fastest(self, implementation: str) -> Result | None:
        return min(self.of(implementation), key=lambda result: result.time, default=None)

    def usual(self, implementation: str) -> Result | None:
        """`auto` where it was measured, since that is what callers get, and otherwise the fastest."""
        return self.results.get((implementation, "auto")) or self.fastest(implementation)

    def baseline(self, implementation: str) -> Result | None:
        """The reference at its fastest, or else our kernels, or else the fastest other."""
        others = (result for result in self.results.values() if result.implementation != implementation)
        return (
            (self.fastest(BASELINE) if implementation != BASELINE else None)
            or (self.usual(OURS) if implementation != OURS else None)
            or min(others, key=lambda result: result.time, default=None)
        )

    def kernels(self) -> list[Result]:
        """The results of algorithms that are not rules."""
        return [result for result in self.results.values() if not result.is_rule]

    def size(self, word: str) -> int | None:
        text = self.words.get(word, "")
        return int(text) if text.isdecimal() and len(text) < 19 else None

    def words_without(self, *left_out: str) -> Words:
        """Thresholds that the workload overrides are left out too."""
        kept = (word for word in self.words if word not in left_out and not word.startswith("policy."))
        return tuple((word, self.words[word]) for word in sorted(kept))

    @property
    def overrides(self) -> str:
        words = self.words.items()
        return " ".join(f"{word.removeprefix('policy.')}={text}" for word, text in words if word.startswith("policy."))

    def slowdown(self, rule: Result) -> float | None:
        """The time of what a rule chose, over that of its implementation's fastest algorithm."""
        times = [kernel.time for kernel in self.kernels() if kernel.implementation == rule.implementation]
        if not rule.is_rule or len(times) < 2:
            return None
        return self.results.get((rule.implementation, rule.chosen), rule).time / min(times)


@dataclass
class Device:
    """The rows of one device on one clock, which are all that may be compared."""

    name: str
    clock: str
    rows: list[Row]
    workloads: list[Workload]

    def distinct(self, column: str) -> list[str]:
        return sorted({row[column] for row in self.rows} - {""})

    def subjects(self, wanted: str | None) -> list[str]:
        """The implementations that the report is about: the user's, where there are any."""
        names = list(dict.fromkeys(row["implementation"] for row in self.rows))
        users = [name for name in names if name not in (*BUILT_IN, BASELINE)]
        return [wanted] if wanted in names else users or ([OURS] if OURS in names else names[:1])


def describe(words: Words) -> str:
    return " ".join(f"{word}={text}" for word, text in words)


def gather(rows: Iterable[Row]) -> list[Device]:
    by_device: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        by_device[row["device"], row["clock"]].append(row)
    return [Device(name, clock, rows, _timed_workloads(rows)) for (name, clock), rows in by_device.items()]


def _timed_workloads(rows: list[Row]) -> list[Workload]:
    def identity(row: Row) -> tuple[str, ...]:
        return row["workload"], row["op"], row["dtype"], row["params"], row["suite"]

    # A kernel that was wrong in any round has no time.
    wrong = {(identity(row), row["implementation"], row["algorithm"]) for row in rows if row["status"] == "wrong"}
    workloads: dict[tuple[str, ...], Workload] = {}
    for row in rows:
        if row["status"] != "ok" or (identity(row), row["implementation"], row["algorithm"]) in wrong:
            continue
        if identity(row) not in workloads:
            words = {key: text for key, _, text in (word.partition("=") for word in row["params"].lower().split())}
            workloads[identity(row)] = Workload(
                row["workload"], row["op"], row["dtype"], words, row["suite"], row["axis"]
            )
        workload = workloads[identity(row)]
        # An implementation with wider indices has a higher floor, which is not the workload's.
        workload.floor = min(filter(None, (workload.floor, float(row["floor_us"]))), default=0)
        key = row["implementation"], row["algorithm"]
        result = workload.results.setdefault(key, Result(*key, row["chosen"], float(row["bytes"])))
        result.times.append(float(row["median_us"]))
        result.wall_times += [float(row["wall_us"])] if row["wall_us"] else []
    return list(workloads.values())
