"""Converts classification and regression targets, and `class_weight`, to the core's arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from mlx.classic._containers import wrap_frame
from mlx.classic._input import check_no_masked_values, convert_to_matrix
from mlx.classic._labels import EncodedLabels, convert_to_array, encode_labels, find_label_indices
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import check_choice, validate_float_array
from mlx.classic._scalars import list_labels, normalize_keys


def encode_classes(y: Any) -> tuple[NDArray[Any], EncodedLabels]:
    """Return the sorted classes of `y` and each sample's class index."""
    _check_target_not_none(y)
    check_no_masked_values(y, "y")
    y = y if issparse(y) else convert_to_array(y)
    if len(y.shape) == 2 and y.shape[1] > 1:
        raise ValueError(f"multi-output classification is not supported, but y has shape {y.shape}")
    is_vector = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind != "c"
    classes, encoded_labels = encode_labels(y if is_vector else column_or_1d(y, warn=True), "y")
    has_python_integers = classes.dtype == object and set(map(type, classes)) == {int}
    if classes.dtype.kind not in "biuUmM" and not has_python_integers:
        # The classes are repeated because `type_of_target` warns if most labels are unique.
        target_type = type_of_target(classes.repeat(3), "y")
        if target_type not in ("binary", "multiclass"):
            raise ValueError(
                f"Unknown label type: {target_type}. A classifier needs discrete classes in y"
            )
    return classes, encoded_labels


def encode_batch_classes(
    y: Any, declared_classes: Any, fitted_classes: NDArray[Any] | None
) -> tuple[NDArray[Any], EncodedLabels]:
    """Return all classes and each sample's class index, for one batch of `partial_fit`.

    `declared_classes` is the argument `classes` of `partial_fit`. It is required on the first
    call, where `fitted_classes` is None.
    """
    if declared_classes is not None:
        declared_classes = encode_classes(declared_classes)[0]
        if fitted_classes is not None and not np.array_equal(declared_classes, fitted_classes):
            raise ValueError(
                f"classes={declared_classes!r} is not the same as on last call to partial_fit: "
                f"{fitted_classes!r}"
            )
    elif fitted_classes is None:
        raise ValueError("classes must be passed on the first call to partial_fit.")
    classes = declared_classes if fitted_classes is None else fitted_classes
    batch_classes, encoded_labels = encode_classes(y)
    class_indices = find_label_indices(classes, batch_classes)
    if (class_indices < 0).any():
        raise ValueError(
            f"The target label(s) {batch_classes[class_indices < 0]} in y do not exist in the "
            f"initial classes {classes}"
        )
    return classes, class_indices[encoded_labels]


def build_class_weight_options(
    class_weight: Any, classes: NDArray[Any], presets: tuple[str, ...] = ("balanced",)
) -> dict[str, Any]:
    """Return the core's options for `class_weight`: None, a mapping, or a string in `presets`."""
    if not hasattr(class_weight, "keys"):
        if class_weight is not None:
            check_choice("class_weight, unless a dict,", class_weight, presets)
        return {"class_weights": np.empty(0), "balanced": class_weight is not None}
    weight_by_class, labels = normalize_keys(class_weight), list_labels(classes)
    # An unknown key may be a class that a cross-validation fold lacks. If a class also has no
    # weight, the key is probably misspelled.
    has_unknown_keys = bool(weight_by_class.keys() - set(labels))
    if has_unknown_keys and (unweighted := [c for c in labels if c not in weight_by_class]):
        raise ValueError(f"The classes, {unweighted}, are not in class_weight")
    weights = [weight_by_class.get(label, 1) for label in labels]
    return {
        "class_weights": validate_float_array("class_weight", weights, classes.shape),
        "balanced": False,
    }


def validate_regression_targets(y: Any) -> tuple[FloatArray, bool]:
    """Return `y` with shape (n_samples, n_outputs), and whether it was 1-D."""
    _check_target_not_none(y)
    if (frame := wrap_frame(y)) is not None:
        return convert_to_matrix(frame, "y"), False
    check_no_masked_values(y, "y")
    y = convert_to_array(y)
    return convert_to_matrix(y[:, None] if y.ndim == 1 else y, "y"), y.ndim == 1


def _check_target_not_none(y: object) -> None:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
