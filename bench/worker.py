"""The subprocess in which run.py measures one implementation of one benchmark.

`python worker.py FILE` unpickles the arguments of `measure_implementation` from FILE, and
overwrites FILE with the pickled `Measurement`, or with the error that names a missing dependency.

Some peers need Python 3.13, so this module and those that it imports keep to that version's syntax.
"""

import math
import pickle
import sys
import time
import warnings
from pathlib import Path

from benchmark import ExternallyTimedOutput, Measurement
from memory_usage import PeakMemoryTracker
from registry import BENCHMARKS

SINGLE_RUN_SECONDS = 5
"""A call that takes at least this long is not repeated."""


def measure_implementation(benchmark_name, implementation_name, dataset, budget_seconds):
    """Repeat the call for `budget_seconds`, and return its minimum time, memory and quality."""
    warnings.simplefilter("ignore")
    benchmark = BENCHMARKS[benchmark_name]
    call = benchmark.implementations[implementation_name](dataset)
    memory_tracker = PeakMemoryTracker()
    timings = []
    while sum(timings) < (SINGLE_RUN_SECONDS if len(timings) < 2 else budget_seconds):
        output = None  # Frees the previous output, which would otherwise count toward the peak.
        start = time.perf_counter()
        output = call()
        timings.append(time.perf_counter() - start)
        if isinstance(output, ExternallyTimedOutput):
            quality = float(benchmark.compute_quality(dataset, output.output))
            return Measurement(output.seconds, math.nan, quality)
    extra_megabytes = memory_tracker.read_extra_megabytes()  # Before the quality metric allocates.
    quality = float(benchmark.compute_quality(dataset, output))
    return Measurement(min(timings), extra_megabytes, quality)


def main():
    exchange_path = Path(sys.argv[1])
    arguments = pickle.loads(exchange_path.read_bytes())
    try:
        result = measure_implementation(*arguments)
    except (ImportError, FileNotFoundError) as missing_dependency_error:
        result = missing_dependency_error
    exchange_path.write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main()
