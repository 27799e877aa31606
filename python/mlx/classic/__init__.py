"""Model persistence and version information for all estimators of mlx-classic."""

from mlx.classic._core import __version__, instruction_set
from mlx.classic._persistence import load, save

__all__ = ["__version__", "instruction_set", "load", "save"]
