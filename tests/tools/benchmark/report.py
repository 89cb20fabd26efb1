"""The results, as Markdown tables."""

import sys
from typing import NamedTuple

HEADER = ("Work", "idadmin", "Baseline", "Target", "Result")


class Row(NamedTuple):
    work: str
    measured: str
    baseline: str = ""
    target: str = ""
    result: str = ""


def faster(work, seconds, baseline, what, times):
    """Our time has to be `times` times shorter than the baseline's."""
    result = verdict(baseline / seconds >= times, f"{baseline / seconds:.1f}× faster")
    return Row(work, duration(seconds), f"{what}: {duration(baseline)}", f"{times:g}× faster", result)


def within(work, seconds, baseline, what, times, ceiling=None):
    """Our time may be `times` times the baseline's, and at most `ceiling`."""
    target = f"≤ {times:g}×" + (f" and ≤ {duration(ceiling)}" if ceiling else "")
    met = seconds <= times * baseline and seconds <= (ceiling or seconds)
    return Row(
        work, duration(seconds), f"{what}: {duration(baseline)}", target, verdict(met, f"{seconds / baseline:.1f}×")
    )


def beside(work, seconds, baseline, what):
    """A comparison that has no target."""
    return Row(work, duration(seconds), f"{what}: {duration(baseline)}", result=f"{seconds / baseline:.1f}×")


def verdict(met, figure=""):
    return ", ".join(filter(None, ["met" if met else "**missed**", figure]))


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.1 else 1}f} ms"


def print_table(title, rows, header=HEADER):
    """Each row appears as soon as it is measured."""
    print(f"\n### {title}\n")
    for part in ([header, ["---"] * len(header)], rows):
        for row in part:
            print(f"| {' | '.join(row)} |", flush=True)


def say(message):
    print(f"{message}…", file=sys.stderr, flush=True)
