"""What a reader would ask first of an implementation, in a sentence and a few figures."""

from dataclasses import dataclass
from statistics import geometric_mean

from lockstep.report.results import BASELINE, Device, Result
from lockstep.report.tables import amount, ratio


@dataclass
class Headline:
    sentence: str
    figures: list[tuple[str, str]]  #: Each with what it is.
    is_bad: bool


def _name_of(baselines: list[Result]) -> str:
    implementations = {baseline.implementation for baseline in baselines}
    if implementations == {BASELINE}:
        return f"the reference ({' or '.join(sorted({baseline.algorithm for baseline in baselines}))})"
    return implementations.pop() if len(implementations) == 1 else "the fastest other"


def _counted(count: int) -> str:
    return f"{count:,} workload{'' if count == 1 else 's'}"


def headline_of(device: Device, subject: str) -> Headline:
    timed = [(workload, result) for workload in device.workloads if (result := workload.usual(subject))]
    pairs = [(result, baseline) for workload, result in timed if (baseline := workload.baseline(subject))]
    sentence, figures = f"{subject} has a time on {_counted(len(timed))}.", []
    if pairs:
        gains = [baseline.time / result.time for result, baseline in pairs]
        mean = geometric_mean(gains)
        verdict = f"is {ratio(mean)} as fast as" if mean >= 1 else f"takes {ratio(1 / mean)} the time of"
        sentence = f"{subject} {verdict} {_name_of([baseline for _, baseline in pairs])}, on {_counted(len(pairs))}."
        figures.append((ratio(mean), f"speed-up in geometric mean, from {ratio(min(gains))} to {ratio(max(gains))}"))
    if any(result.algorithm != "auto" and len(workload.of(subject)) > 1 for workload, result in timed):
        sentence += " That is with the fastest algorithm for each."
    if shares := [workload.floor / result.time for workload, result in timed if workload.floor]:
        figures.append((f"{geometric_mean(shares):.0%}", "of the floor's speed, in geometric mean"))
    if rates := [result.bytes / result.time / 1e3 for _, result in timed if result.bytes]:
        figures.append((f"{amount(max(rates))} GB/s", "at best, of inputs and outputs"))

    failed = [row for row in device.rows if row["implementation"] == subject and row["status"] in ("wrong", "error")]
    if failed:
        sentence += f" It failed on {_counted(len({row['workload'] for row in failed}))}."
    return Headline(sentence, figures, bool(failed))
