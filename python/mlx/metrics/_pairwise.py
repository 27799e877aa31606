"""Pairwise distance matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlx.classic import _core
from mlx.classic._column_readers import read_columns
from mlx.classic._containers import wrap_frame
from mlx.classic._input import replace_masked_with_nan
from mlx.classic._matrices import FloatArray
from mlx.classic._metric import encode_with_new_categories, prepare_metric_input
from mlx.classic._precision import check_integer_rounding, has_large_values
from mlx.classic._sparse import convert_to_dense_or_csr


def pairwise_distances(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    metric: str = "euclidean",
    *,
    n_jobs: int | None = None,
    ensure_all_finite: bool = True,
    **kwds: Any,
) -> FloatArray:
    """Compute the distance from every row of `X` to every row of `Y`.

    Distances are computed from direct differences in float64, so an offset in the data costs no
    accuracy and equal rows have a distance of exactly 0. They are bitwise equal to those of a
    neighbor search, except that Euclidean and cosine distances of large sparse float64 input may be
    rounded up, by a relative error of about 1e-10.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples_X, n_features)
        The first set of samples.
    Y : array-like or sparse matrix of shape (n_samples_Y, n_features), optional
        The second set of samples. The default is `X`.
    metric : str, default="euclidean"
        One of:

        - "euclidean" (or "l2"), "sqeuclidean", "manhattan" (or "l1", "cityblock") and "cosine",
          which also support sparse input;
        - "chebyshev", "minkowski", "correlation", "mahalanobis", "seuclidean", "nan_euclidean",
          "canberra", "braycurtis" and "hamming";
        - "jaccard", "dice", "sokalsneath", "rogerstanimoto", "russellrao" and "yule";
        - "haversine", for latitude and longitude in radians, and "great_circle", which takes
          degrees and returns meters;
        - "gower", for mixed feature types and missing values;
        - "precomputed", which validates `X` and returns it.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.
    ensure_all_finite : bool, default=True
        Only True is supported.
    **kwds
        Parameters of the metric:

        - "minkowski": the exponent `p` > 0, by default 2, and the feature weights `w`.
        - "seuclidean": the variances `V`. Without `Y`, they are estimated from `X` by default.
        - "mahalanobis": the inverse covariance matrix `VI`, with the same default.
        - "gower": the `weights` of the features, and their `kinds` ("interval", "nominal" or
          "asymmetric"). Each is a list, or a dict by name for a subset of the features. By default
          the kinds follow the dtypes, as in R's ``daisy``. `missing` is "expected", under which a
          missing value contributes the feature's expected difference, or "skip", as in R.
          `outliers` is "clip", which excludes isolated extreme values from a feature's range, or
          "keep", as in R. Ranges and expected differences are computed over both `X` and `Y`.

    Returns
    -------
    ndarray of shape (n_samples_X, n_samples_Y)
        The distances. The dtype is float32 if the input is float32.

    Examples
    --------
    >>> from mlx.metrics import pairwise_distances
    >>> pairwise_distances([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    if ensure_all_finite is not True:
        raise ValueError(f"ensure_all_finite={ensure_all_finite!r} is not supported")
    if metric in ("euclidean", "l2"):
        metric = "sqeuclidean" if kwds.pop("squared", False) else metric
        # Ignore scikit-learn's precomputed norms, which direct differences do not need.
        kwds |= {"X_norm_squared": None, "Y_norm_squared": None}
    x_matrix, params, encoder = prepare_metric_input(X, metric, kwds, convert_to_dense_or_csr)
    _check_column_names(X, Y, must_be_equal=encoder is not None)
    if Y is None or Y is X:
        y_matrix = None
    elif encoder is None:
        y_matrix = convert_to_dense_or_csr(
            replace_masked_with_nan(Y) if metric == "nan_euclidean" else Y, "Y"
        )
    else:
        y_matrix = encode_with_new_categories(encoder, Y)
    if y_matrix is not None and (x_matrix is not X or y_matrix is not Y):
        _check_joint_rounding(X, Y, x_matrix, y_matrix)
    distances = _core.pairwise_distances(x_matrix, y_matrix, params, n_jobs)
    return x_matrix if metric == "precomputed" else distances


def _check_column_names(X: Any, Y: Any, must_be_equal: bool) -> None:
    """Reject the same names in another order, because columns are paired by position.

    With `must_be_equal`, reject any difference between the column names of two data frames.
    """
    names = [frame.columns for frame in map(wrap_frame, (X, Y)) if frame is not None]
    if names and names[0] != names[-1] and (must_be_equal or set(names[0]) == set(names[1])):
        raise ValueError(f"X has the columns {names[0]}, but Y has {names[1]}")


def _check_joint_rounding(X: Any, Y: Any, x_matrix: Any, y_matrix: Any) -> None:
    """Reject distinct large integers in `X` and `Y` that were converted to the same float."""
    if not all(
        isinstance(matrix, np.ndarray) and has_large_values(matrix)
        for matrix in (x_matrix, y_matrix)
    ):
        return
    for column_pair in zip(read_columns(X), read_columns(Y, "Y"), strict=False):
        is_numeric = all(column.get_value_kind() == "number" for column in column_pair)
        if is_numeric and any(column.has_large_integers() for column in column_pair):
            values = np.concatenate([column.factorize()[1] for column in column_pair], dtype=object)
            check_integer_rounding(values, column_pair[0].name, "X and Y")
