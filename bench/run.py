"""Benchmarks mlx-classic against peer libraries, and prints a Markdown table. Linux only.

Each implementation runs in a new process, since some libraries change the thread counts of others.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmark import MLX_SINGLE_THREAD, Measurement
from registry import BENCHMARKS

COLUMN_HEADINGS = [
    "Benchmark",
    "mlx, ms",
    "Speedup over 1 thread",
    "Fastest peer, ms",
    "Speedup over peer",
    "Extra MB, mlx / peer",
    "Quality relative to peer",
]


def run_worker(python_executable, *worker_arguments):
    """Return worker.py's `Measurement`, or the error that names a missing dependency."""
    with tempfile.NamedTemporaryFile() as exchange_file:
        exchange_path = Path(exchange_file.name)
        exchange_path.write_bytes(pickle.dumps(worker_arguments))
        script_path = Path(__file__).with_name("worker.py")
        command = [python_executable, script_path, exchange_path]
        subprocess.run(command, stdout=sys.stderr, check=True)
        return pickle.loads(exchange_path.read_bytes())


def run_benchmark(benchmark_name, options):
    """Measure each selected implementation in the first interpreter that has its dependencies."""
    benchmark, measurements = BENCHMARKS[benchmark_name], {}
    dataset = benchmark.load_data()
    for name in benchmark.implementations:
        if options.peers and name not in options.peers and not name.startswith("mlx"):
            continue
        for python_executable in [sys.executable, *options.peer_python]:
            result = run_worker(python_executable, benchmark_name, name, dataset, options.budget)
            if isinstance(result, Measurement):
                measurements[name] = result
                break
        status = measurements.get(name, f"skipped: {result}")
        print(f"{benchmark_name}: {name}: {status}", file=sys.stderr)
    return measurements


def format_markdown_row(values):
    return f"| {' | '.join(values)} |"


def format_result_row(benchmark_name, measurements):
    """Compare mlx with the fastest peer in `measurements`, in the columns of COLUMN_HEADINGS."""
    peers = dict(measurements)
    mlx, single_thread = peers.pop("mlx"), peers.pop(MLX_SINGLE_THREAD, None)
    thread_speedup = f"{single_thread.seconds / mlx.seconds:.1f}x" if single_thread else ""
    values = [benchmark_name, f"{mlx.seconds * 1e3:.1f}", thread_speedup]
    if not peers:
        return format_markdown_row([*values, "none run", "", f"{mlx.extra_megabytes:.0f}", ""])
    peer_name, peer = min(peers.items(), key=lambda entry: entry[1].seconds)
    values += [
        f"{peer_name}, {peer.seconds * 1e3:.1f}",
        f"**{peer.seconds / mlx.seconds:.1f}x**",
        f"{mlx.extra_megabytes:.0f} / {peer.extra_megabytes:.0f}".replace("nan", "?"),
        f"{BENCHMARKS[benchmark_name].quality_name} {mlx.quality / peer.quality - 1:+.2%}",
    ]
    return format_markdown_row(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prefixes", nargs="*", default=[""], help="run the benchmarks whose names start with these"
    )
    parser.add_argument("--peers", nargs="+", help="run only these peer libraries")
    parser.add_argument(
        "--peer-python",
        action="append",
        default=[],
        help="a Python executable for the peers that are not installed in this environment",
    )
    parser.add_argument(
        "--budget", type=float, default=1.0, help="seconds of repeated calls per implementation"
    )
    options = parser.parse_args()
    names = [name for name in BENCHMARKS if name.startswith(tuple(options.prefixes))]
    if not names:
        parser.error(
            f"no benchmark name starts with any of prefixes={options.prefixes}; "
            f"the names are {', '.join(BENCHMARKS)}"
        )
    rows = [format_result_row(name, run_benchmark(name, options)) for name in names]
    print(format_markdown_row(COLUMN_HEADINGS))
    print(format_markdown_row(["---"] * len(COLUMN_HEADINGS)))
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
