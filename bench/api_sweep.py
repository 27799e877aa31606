"""Times every public call against scikit-learn or SciPy, and lists speedups under 2x. Linux only.

A peer runs in a forked process, with its default n_jobs and with n_jobs=-1, and the faster run
counts. It times out once it has taken three times as long as mlx.
"""

import argparse
import inspect
import itertools
import math
import multiprocessing
import re
import subprocess
import time
import warnings
from functools import partial
from pkgutil import resolve_name

import numpy as np

from api_sweep_cases import make_all_cases, make_dataset

PEER_TIMEOUT_FACTOR = 3
"""A peer's timeout, as a multiple of mlx's time."""
PEER_WARMUP_SECONDS = 0.25
"""Added to a peer's timeout, because its first call loads code."""


def get_budget_seconds(n_calls):
    """The total time above which a call that has run `n_calls` times is not repeated."""
    return 2 if n_calls < 2 else 0.5 if n_calls < 4 else 0.03


def time_repeated_calls(call):
    """Yield the seconds of each call, until the time budget is spent."""
    total_seconds = 0
    for n_calls in itertools.count(1):
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        yield seconds
        total_seconds += seconds
        if total_seconds > get_budget_seconds(n_calls):
            return


def measure_peer_seconds(setup, timeout_seconds):
    """Return the minimum time of the call that `setup()` returns, measured in a forked process.

    The result is infinity if no call ends within `timeout_seconds`, and NaN if the peer rejects the
    input.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send_timings():
        try:
            call = setup()
            sender.send(math.inf)  # Marks the end of the setup, which starts the timeout.
            for seconds in time_repeated_calls(call):
                sender.send(seconds)
        except (TypeError, ValueError):
            sender.send(math.nan)

    process = multiprocessing.get_context("fork").Process(target=send_timings)
    process.start()
    sender.close()
    min_seconds = receiver.recv()
    deadline = time.perf_counter() + timeout_seconds
    try:
        while receiver.poll(max(0, deadline - time.perf_counter())):
            min_seconds = min(receiver.recv(), min_seconds)  # In this order, min keeps a new NaN.
    except EOFError:
        pass
    process.kill()
    process.join()
    return min_seconds


def measure_case(case, X, y, delay_seconds=0):
    """Return the seconds of mlx and of the peer. mlx's timing starts after `delay_seconds`."""
    call = case.setup(resolve_name(f"mlx.{case.relative_path}"), X, y)
    time.sleep(delay_seconds)
    mlx_seconds = min(time_repeated_calls(call))
    peer = resolve_name(case.peer_path or f"sklearn.{case.relative_path}")
    peer_variants = [peer]
    if "n_jobs" in inspect.signature(peer).parameters and mlx_seconds > 1e-3:
        peer_variants.append(partial(peer, n_jobs=-1))
    timeout_seconds = PEER_WARMUP_SECONDS + PEER_TIMEOUT_FACTOR * mlx_seconds
    peer_seconds = min(
        measure_peer_seconds(partial(case.setup, variant, X, y), timeout_seconds)
        for variant in peer_variants
    )
    return mlx_seconds, peer_seconds


def measure_case_with_retry(case, X, y):
    """Retry a speedup under 1.2x, since one library's idle threads can stall the other."""
    mlx_seconds, peer_seconds = measure_case(case, X, y)
    if peer_seconds < 1.2 * mlx_seconds:
        mlx_retry_seconds, peer_retry_seconds = measure_case(case, X, y, delay_seconds=0.3)
        return min(mlx_seconds, mlx_retry_seconds), min(peer_seconds, peer_retry_seconds)
    return mlx_seconds, peer_seconds


def measure_cpp_seconds(executable, X, y):
    """Run the program built from api_sweep.cpp, and return its seconds by case name."""
    header = f"{len(X)} {X.shape[1]} {8 * X.itemsize}\n".encode()
    stdin_bytes = header + X.tobytes() + y.astype(np.int32).tobytes()
    lines = subprocess.check_output(executable, input=stdin_bytes).decode().splitlines()
    return {name: float(seconds) for name, seconds in map(str.split, lines)}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="run the cases whose names match this regex"
    )
    parser.add_argument(
        "--rows",
        nargs="+",
        default=["150", "10000", "largest"],
        help='values of n_samples; "largest" is the limit of each case',
    )
    parser.add_argument("--cols", nargs="+", type=int, default=[5, 60], help="values of n_features")
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float64"], help="dtypes of X")
    parser.add_argument(
        "--cpp", help="the program built from api_sweep.cpp, to time the C++ API too"
    )
    return parser.parse_args()


def main():
    options = parse_options()
    warnings.simplefilter("ignore")
    cases = {
        name: case for name, case in make_all_cases().items() if re.search(options.pattern, name)
    }
    slow_results, dataset_params = [], None
    for size, n_features, dtype in itertools.product(options.rows, options.cols, options.dtypes):
        for name, case in cases.items():
            n_samples = case.max_samples if size == "largest" else int(size)
            if n_samples == 0:
                continue
            if dataset_params != (n_samples, n_features, dtype):
                dataset_params = (n_samples, n_features, dtype)
                X, y = make_dataset(*dataset_params)
                runs_cpp = options.cpp and size != "largest"
                cpp_seconds = measure_cpp_seconds(options.cpp, X, y) if runs_cpp else {}
            mlx_seconds, peer_seconds = measure_case_with_retry(case, X, y)
            speedup = peer_seconds / mlx_seconds
            line = (
                f"{name:40} {n_samples:>8} x {n_features:<4} {dtype} {mlx_seconds * 1e3:10.3f} ms  "
            )
            line += f"over {PEER_TIMEOUT_FACTOR}x" if math.isinf(speedup) else f"{speedup:.2f}x"
            if name in cpp_seconds:
                line += f"; C++ time / Python time = {cpp_seconds[name] / mlx_seconds:.2f}"
            print(line, flush=True)
            if speedup < 2:
                slow_results.append((speedup, line))
    print("\nSpeedup under 2x:", *[line for _, line in sorted(slow_results)], sep="\n")


if __name__ == "__main__":
    main()
