"""The base of the decision tree and the random forest."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import Attributes, MetadataAttribute
from mlx.classic._column_data import Column
from mlx.classic._column_encoder import ColumnEncoder
from mlx.classic._column_readers import read_columns
from mlx.classic._core import is_float_matrix
from mlx.classic._estimator import get_feature_attributes
from mlx.classic._frames import FrameEstimator, get_encoder_attributes, normalize_mixed_input
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import check_choice
from mlx.classic._parameters import Options, Parameter, check_is_none
from mlx.classic._supervised import BaseClassifier

if TYPE_CHECKING:
    from mlx.classic._core import TreeEnsemble


def _apply_categorical_features(columns: list[Column], selection: ArrayLike) -> list[Column]:
    """Mark as nominal the columns that `selection`, a value of `categorical_features`, lists."""
    entries, column_count = np.array(selection, object), len(columns)
    dtype_kinds = {np.dtype(type(entry)).kind for entry in entries.flat}
    if isinstance(selection, str) and selection == "from_dtype":
        mask = [column.kind == "ordinal" for column in columns]
    elif entries.ndim != 1 or not any(dtype_kinds <= {*kinds} for kinds in ("b", "iu", "U")):
        raise ValueError(
            "categorical_features must be None, 'from_dtype', or a list of booleans, indices or "
            f"names, got {selection!r}"
        )
    elif dtype_kinds == {"b"}:
        if len(mask := entries.tolist()) != column_count:
            raise ValueError(
                f"categorical_features has {len(mask)} booleans for {column_count} columns"
            )
    else:
        keys = [column.name for column in columns] if dtype_kinds == {"U"} else range(column_count)
        if unknown := [entry for entry in entries if entry not in keys]:
            raise ValueError(f"categorical_features names {unknown}, which X does not have")
        mask = [key in entries for key in keys]
    return [
        column._replace(kind="nominal") if is_selected else column
        for column, is_selected in zip(columns, mask, strict=True)
    ]


def _resolve_max_features(max_features: Any, feature_count: int) -> Any:
    """Return `max_features` as a count or a fraction."""
    if not isinstance(max_features, str):
        return feature_count if max_features is None else max_features
    check_choice("max_features", max_features, ("sqrt", "log2"))
    return max(1, int((np.sqrt if max_features == "sqrt" else np.log2)(feature_count)))


class BaseTreeClassifier(BaseClassifier, FrameEstimator):
    _model: TreeEnsemble
    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("criterion", infer="criterion"),
        Parameter("monotonic_cst", check=check_is_none),
    )

    # The saved field "precedence" lists the classes in the order in which they win ties.
    classes_ = MetadataAttribute(lambda fields: np.arange(len(fields["precedence"])))
    n_features_in_ = MetadataAttribute("n_features")
    column_kinds_: Any = MetadataAttribute(lambda fields: ["number"] * fields["n_features"])
    categories_: Any = MetadataAttribute(lambda fields: [None] * fields["n_features"])

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return the leaves' class fractions, averaged over the trees: (n_samples, n_classes)."""
        matrix = self._validate_predict_input(X)
        return self._model.predict_proba(matrix, self.n_jobs)

    def predict_log_proba(self, X: ArrayLike) -> FloatArray:
        """Return the logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Normalized mean decrease in impurity, of shape (n_features,).

        It is biased toward high-cardinality features.
        """
        return self._get_cached(
            "importances", lambda: self._model.compute_feature_importances(self.n_jobs)
        ).copy()

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Whether each feature is split by subsets of categories, or None if no feature is."""
        check_is_fitted(self)
        is_nominal = np.array([kind == "nominal" for kind in self.column_kinds_])
        return is_nominal if is_nominal.any() else None

    @property
    def n_classes_(self) -> int:
        """Number of classes."""
        return len(self._get_field("precedence"))

    @property
    def n_outputs_(self) -> int:
        """Always 1."""
        check_is_fitted(self)
        return 1

    def _find_leaves(self, X: ArrayLike) -> NDArray[np.int64]:
        """Return the node indices of the leaves, of shape (n_samples, n_trees)."""
        matrix = self._validate_predict_input(X)
        return self._model.apply(matrix, self.n_jobs).reshape(len(matrix), -1)

    def _compute_decision_paths(self, X: ArrayLike) -> tuple[csr_matrix, NDArray[np.int64]]:
        """Return the node indicator matrix, and the offset of each tree's columns in it."""
        matrix = self._validate_predict_input(X)
        indptr, nodes = self._model.decision_path(matrix, self.n_jobs)
        split_offsets = self._get_field("first_splits")
        # Each tree starts with a sentinel split that leads to its root, so s stored splits give s
        # leaves and 2 * s - 1 nodes.
        node_offsets = 2 * split_offsets - np.arange(len(split_offsets))
        indicator = csr_matrix(
            (np.ones_like(nodes), nodes, indptr), (len(matrix), node_offsets[-1])
        )
        return indicator, node_offsets

    def _validate_fit_input(self, X: Any) -> tuple[FloatArray, Attributes]:
        X = normalize_mixed_input(X)
        is_numeric = is_float_matrix(X) and self.categorical_features is None
        columns = None if is_numeric else read_columns(X)
        if columns and self.categorical_features is not None:
            columns = _apply_categorical_features(columns, self.categorical_features)
        encoder = (
            ColumnEncoder.from_columns(columns)
            if columns
            else ColumnEncoder.from_numeric_columns(X.shape[1])
        )
        matrix = encoder.encode_matrix(X, columns=columns, unseen_code=np.nan, estimator=self)
        return matrix, get_feature_attributes(X, matrix) | get_encoder_attributes(encoder)

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        kinds = attributes["column_kinds_"]
        return super()._build_options(X, attributes) | {
            "max_features": _resolve_max_features(self.max_features, len(kinds)),
            "class_balancing": self.class_weight if isinstance(self.class_weight, str) else "none",
            "categorical_features": [
                index for index, kind in enumerate(kinds) if kind == "nominal"
            ],
        }
