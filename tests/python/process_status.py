"""Reads the thread count and the memory usage of the current process. Linux only."""

from pathlib import Path


def read_status_field(name):
    # The kernel reports the memory fields in KiB.
    return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0])


def get_thread_count():
    return read_status_field("Threads")


def measure_peak_bytes(function, *args):
    """Returns the peak increase of the resident set size during `function(*args)`."""
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM, the peak resident set size
    initial_kibibytes = read_status_field("VmRSS")
    function(*args)
    return 1024 * (read_status_field("VmHWM") - initial_kibibytes)
