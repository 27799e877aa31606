"""Recognizes data frames, series and tensors, without importing the libraries that define them."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pyarrow, is_into_dataframe, is_into_series
from numpy.typing import NDArray

type Frame = nw.DataFrame[Any]
type Series = nw.Series[Any]

_NUMPY_DTYPE_CLASSES = {type(np.dtype(code)) for code in "?bhilqBHILQefd"}
_NUMERIC_DTYPES = (
    *(nw.Float64, nw.Float32, nw.Boolean),
    *(nw.Int64, nw.Int32, nw.Int16, nw.Int8, nw.UInt64, nw.UInt32, nw.UInt16, nw.UInt8),
)


def wrap_frame(X: Any) -> Frame | None:
    """Return `X` as a narwhals frame, or None if it is not an eager data frame."""
    if isinstance(X, nw.DataFrame):
        return X
    if isinstance(X, np.ndarray | list):
        return None
    if (pyarrow := get_pyarrow()) and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.Table.from_batches([X])
    frame = nw.from_native(X) if is_into_dataframe(X) else None
    return frame if isinstance(frame, nw.DataFrame) else None


def is_arrow_backed(values: Any) -> bool:
    """Return whether `values` has pandas' ArrowDtype, whose dates pandas converts one by one."""
    return hasattr(getattr(values, "dtype", None), "pyarrow_dtype")


def wrap_series(values: Any) -> Series | None:
    """Return `values` as a narwhals series, or None if it is not a series or an Arrow array."""
    if (pyarrow := get_pyarrow()) and isinstance(values, pyarrow.Array):
        values = pyarrow.chunked_array([values])
    elif is_arrow_backed(values):
        values = getattr(values, "array", values).__arrow_array__()
    return nw.from_native(values, series_only=True) if is_into_series(values) else None


def convert_tensor(values: Any) -> Any:
    """Return a NumPy view of an object with `__array__` or DLPack, and others unchanged."""
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "__array__"):
        return np.asarray(values)
    return np.from_dlpack(values) if hasattr(values, "__dlpack__") else values


def normalize_container(X: Any) -> Any:
    """Return a narwhals frame for a data frame, an array for a tensor, and others unchanged."""
    if isinstance(X, np.ndarray | list):
        return X
    if (frame := wrap_frame(X)) is not None:
        return frame
    if hasattr(X, "collect"):
        raise TypeError(f"a {type(X).__name__} is not supported; call its collect() first")
    # A series is not converted, so that scikit-learn's error for 1-D input can name its type.
    return X if is_into_series(X) else convert_tensor(X)


def group_numeric_columns(frame: Frame) -> list[list[int]]:
    """Return the column indices for each boolean, integer or float dtype of `frame`.

    pandas' extension dtypes are excluded, as they cannot be converted in bulk.
    """
    # `frame.schema` translates each column's dtype, which is slow for many columns.
    native = frame.to_native()
    is_arrow = frame.implementation.is_pyarrow()
    dtype_keys = (
        [dtype.id for dtype in native.schema.types] if is_arrow else [*map(type, native.dtypes)]
    )
    groups: dict[object, list[int]] = {key: [] for key in set(dtype_keys)}
    if len(groups) == 1:
        groups[dtype_keys[0]] += range(len(dtype_keys))
    else:
        for index, key in enumerate(dtype_keys):
            groups[key].append(index)
    if frame.implementation.is_pandas_like():
        return [indices for key, indices in groups.items() if key in _NUMPY_DTYPE_CLASSES]
    return [indices for indices in groups.values() if frame[:, indices[0]].dtype in _NUMERIC_DTYPES]


def convert_numeric_columns(frame: Frame, indices: list[int]) -> NDArray[Any] | None:
    """Convert one group of `group_numeric_columns`. Return None if nulls changed its dtype."""
    block = (frame if len(indices) == frame.shape[1] else frame[:, indices]).to_numpy()
    is_exact = block.dtype.kind in "biu" or frame[:, indices[0]].dtype.is_float()
    return block if is_exact else None
