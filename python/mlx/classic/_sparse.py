"""Converts SciPy's sparse matrices and arrays to the core's CSR matrix."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import coo_array, issparse

from mlx.classic._containers import normalize_container
from mlx.classic._core import CsrMatrix, is_float_matrix
from mlx.classic._input import convert_to_matrix
from mlx.classic._precision import (
    MAX_EXACT_INTEGER,
    check_integer_rounding,
    has_large_integers,
    has_large_values,
)

# A smaller sparse frame is made dense, which every metric and option supports.
_MIN_SPARSE_FRAME_ELEMENTS = 2**24


def convert_to_csr(X: Any, n_jobs: int | None = None) -> Any:
    """Return the core's CSR matrix. Float CSR input with sorted indices is not copied."""
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "biuf":
        raise ValueError(f"X must be a nonempty 2D matrix of real numbers, got {X!r}")
    if X.format == "csc":
        # Validate the indices first, because `tocsr` does not check their bounds.
        _wrap_compressed_arrays(X, X.shape[::-1], n_jobs)
    elif X.format == "coo":
        X = coo_array((X.data, (X.row, X.col)), X.shape)  # the constructor checks the indices
    matrix = _wrap_compressed_arrays(X := X.tocsr(), X.shape, n_jobs)
    if has_large_integers(X.data):
        _check_large_integers(X.tocsc())
    return matrix


def convert_sparse_frame(X: Any) -> Any:
    """Return a large pandas frame of sparse columns as a SciPy matrix, and others unchanged.

    `X` is a result of `normalize_container`.
    """
    if not isinstance(X, nw.DataFrame) or X.shape[0] * X.shape[1] < _MIN_SPARSE_FRAME_ELEMENTS:
        return X
    native = X.to_native()
    is_sparse = hasattr(native, "sparse") and all(
        dtype.subtype.kind in "biuf" and str(dtype.fill_value) in ("0", "0.0", "False")
        for dtype in set(native.dtypes)
    )
    if not is_sparse:
        return X
    matrix = native.sparse.to_coo()
    # If the frame also has float columns, `to_coo` has rounded its large integers.
    return X if matrix.dtype.kind == "f" and has_large_values(matrix.data) else matrix


def convert_to_dense_or_csr(X: Any, input_name: str = "X") -> Any:
    """Return the core's CSR matrix for sparse input, and otherwise a dense float matrix."""
    if is_float_matrix(X):
        return X
    X = convert_sparse_frame(normalize_container(X))
    return convert_to_csr(X) if issparse(X) else convert_to_matrix(X, input_name)


def _check_large_integers(X: Any) -> None:
    """Apply `check_integer_rounding` to each column of the CSC matrix `X` that needs it."""
    entries = np.flatnonzero(abs(X.data.astype(float)) >= MAX_EXACT_INTEGER)
    for column in np.unique(np.searchsorted(X.indptr, entries, "right") - 1).tolist():
        check_integer_rounding(X.data[X.indptr[column] : X.indptr[column + 1]], column, "X")


def _wrap_compressed_arrays(X: Any, shape: tuple[int, int], n_jobs: int | None) -> CsrMatrix:
    """Pass the arrays of `X` to the core, which validates them as a CSR matrix of `shape`."""
    if len(X.indptr) != shape[0] + 1:
        raise ValueError(f"X.indptr must have {shape[0] + 1} entries, got {len(X.indptr)}")
    index_dtype = np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64
    dtypes = (np.float32 if X.dtype == np.float32 else np.float64, index_dtype, index_dtype)
    arrays = tuple(
        np.require(array, dtype, ["C", "A"])
        for array, dtype in zip((X.data, X.indices, X.indptr), dtypes, strict=True)
    )
    return CsrMatrix(arrays, shape[1], n_jobs)
