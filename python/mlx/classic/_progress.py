"""Progress bars for `verbose=True`."""

from numbers import Integral
from typing import Any

import numpy as np
lazy from tqdm.auto import tqdm


class ProgressBar:
    """A context manager whose value is the core's progress callback, or None unless `verbose`."""

    def __init__(self, verbose: object) -> None:
        if not isinstance(verbose, Integral | np.bool_) or int(verbose) < 0:
            raise ValueError(f"verbose must be a bool or a non-negative integer, got {verbose!r}")
        self._is_enabled = bool(verbose)
        self._bar: Any = None

    def __enter__(self) -> ProgressBar | None:
        return self if self._is_enabled else None

    def __exit__(self, *exception_info: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, stage: str, completed: int, total: int) -> None:
        if self._bar is None:
            self._bar = tqdm(desc=stage, total=total)
        elif stage != self._bar.desc or completed < self._bar.n:
            self._bar.set_description_str(stage, refresh=False)
            self._bar.reset(total)
        self._bar.update(completed - self._bar.n)
