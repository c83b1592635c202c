"""Timing calls and whole commands, and printing firth beside its peer."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

FIRTH = [str(Path(sys.executable).with_name("firth"))]
# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    """The median time of several calls, after one that warms up."""
    work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments: object, runs: int = 1, **variables: str) -> tuple[float, float]:
    """A command's median time in seconds, and its peak memory in MB."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    results = [
        subprocess.run(
            launch, env=os.environ | variables, stdout=subprocess.PIPE, check=True
        ).stdout.split()
        for _ in range(runs)
    ]
    times, peaks = zip(*(map(float, result) for result in results), strict=True)
    return statistics.median(times), max(peaks) / (1e6 if sys.platform == "darwin" else 1e3)


def heading(peer: str) -> None:
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print(f"| Job | firth | {peer} | Ratio |\n|---|---|---|---|")


def row(job: str, ours: object, theirs: object = "", ratio: str = "") -> None:
    print(f"| {job} | {ours} | {theirs} | {ratio} |", flush=True)


def race(job: str, ours: float, theirs: float) -> None:
    row(job, duration(ours), duration(theirs), f"{theirs / ours:,.1f}x")


def duration(time: float) -> str:
    return f"{time:.3g} s" if time >= 1 else f"{time * 1e3:.3g} ms"
