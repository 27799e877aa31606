"""Measures the peak resident set size (RSS) that a call adds to this process. Linux only."""

from pathlib import Path


def read_status_megabytes(field_name):
    """Read one memory field of /proc/self/status, which is in kilobytes."""
    lines = Path("/proc/self/status").read_text().splitlines()
    fields = dict(line.split(":", 1) for line in lines)
    return int(fields[field_name].split()[0]) / 1024


class PeakMemoryTracker:
    """Tracks the peak RSS from its construction on. A process can use only one at a time."""

    def __init__(self):
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak RSS to the current RSS.
        self._baseline_megabytes = read_status_megabytes("VmRSS")

    def read_extra_megabytes(self):
        """The peak RSS minus the RSS at construction."""
        return read_status_megabytes("VmHWM") - self._baseline_megabytes
