"""Prints each benchmark's serial fraction, as in Amdahl's law.

Usage: `python bench/serial_fraction.py [prefix ...]`.

The serial fraction is the time spent outside parallel loops, divided by the time of the whole call
on one thread. It does not show loops that have too few chunks to occupy a large machine.
"""

import sys
import time
import warnings
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from mlx.classic._core import get_parallel_seconds
from registry import BENCHMARKS


class Timing(NamedTuple):
    total_seconds: float
    serial_seconds: float


def measure_fastest_call(call):
    """Return the `Timing` of the fastest of three calls."""
    timings = []
    for _ in range(3):
        parallel_start, start = get_parallel_seconds(), time.perf_counter()
        call()
        total_seconds = time.perf_counter() - start
        parallel_seconds = get_parallel_seconds() - parallel_start
        timings.append(Timing(total_seconds, total_seconds - parallel_seconds))
    return min(timings)


def main():
    warnings.simplefilter("ignore")
    prefixes = tuple(sys.argv[1:] or [""])
    for name, benchmark in BENCHMARKS.items():
        if name.startswith(prefixes):
            call = benchmark.implementations["mlx"](benchmark.load_data())
            serial_seconds = measure_fastest_call(call).serial_seconds
            with threadpool_limits(1, "openmp"):
                single_thread_seconds = measure_fastest_call(call).total_seconds
            print(f"{name:28} {serial_seconds / single_thread_seconds:6.1%}", flush=True)


if __name__ == "__main__":
    main()
