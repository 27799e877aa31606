"""Warnings that are attributed to the caller's code, and the text of every ConvergenceWarning."""

import os
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

_PACKAGE_PREFIX = f"{Path(__file__).parent.parent}{os.sep}"


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning from the innermost stack frame outside of this package."""
    warnings.warn(message, category, skip_file_prefixes=(_PACKAGE_PREFIX,))


def warn_not_converged(estimator: object, reason: str) -> None:
    warn_caller(f"{type(estimator).__name__} did not converge: {reason}.", ConvergenceWarning)


def warn_empty_clusters(n_clusters: int, empty_count: int) -> None:
    warn_caller(
        f"Number of distinct clusters ({n_clusters - empty_count}) found smaller than "
        f"n_clusters ({n_clusters}). Possibly due to duplicate points in X.",
        ConvergenceWarning,
    )
