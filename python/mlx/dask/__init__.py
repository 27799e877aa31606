"""Fits estimators to Dask arrays and frames, and predicts lazily."""

try:
    import dask as _dask  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "mlx.dask needs Dask: pip install 'dask[array,distributed]'"
    ) from error

from mlx.dask._api import fit, predict

__all__ = ["fit", "predict"]
