"""Checks the types and shapes of estimator parameters. The core checks their ranges."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from mlx.classic._column_data import Column
from mlx.classic._scalars import list_labels, normalize_keys

type Seed = int | np.random.RandomState | np.random.Generator | None


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> int:
    """Return the index of `value` in `choices`, or raise ValueError."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return choices.index(value)


def check_flag(name: str, value: object) -> None:
    """Raise TypeError unless `value` is a Python or NumPy boolean."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")


def validate_int_or_auto(name: str, value: Any) -> int | None:
    """Return the integer `value`, or None if it is "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be 'auto' or an integer, got {value!r}")
    return value  # type: ignore[return-value]


def validate_float_array(name: str, values: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Check that `values` has `shape`, and flatten it. Return an empty vector for None."""
    if values is None:
        return np.empty(0)
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must contain numbers: {error}") from error
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, got {array.shape}")
    return array.ravel()


def validate_priors(name: str, values: Any, classes: NDArray[Any]) -> NDArray[np.float64]:
    """Return one prior per class, from a sequence, or from a dict or Series keyed by class.

    A mapping whose keys are not the classes is read by position, if its keys are 0, 1, 2, ...
    """
    if hasattr(values, "keys"):
        priors, labels = normalize_keys(values), list_labels(classes)
        is_keyed_by_class = priors.keys() == set(labels)
        if not is_keyed_by_class and list(priors) != list(range(len(labels))):
            raise ValueError(f"{name} has the keys {list(priors)}, but the classes are {labels}")
        values = [priors[key] for key in (labels if is_keyed_by_class else priors)]
    return validate_float_array(name, values, classes.shape)


def resolve_seed(random_state: Seed) -> int:
    """Return an integer unchanged, or draw a seed from a generator (NumPy's global if None)."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**63, dtype=np.int64))
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**64:
        raise ValueError(
            "random_state must be None, an integer from 0 to 2**64 - 1, a RandomState or a "
            f"Generator, got {random_state!r}"
        )
    return int(random_state)


def resolve_column_parameter(
    name: str, values: Any, columns: list[Column], defaults: list[Any]
) -> list[Any]:
    """Return one value per column.

    `values` is a sequence of that length, or a mapping from column names that overrides `defaults`.
    """
    if not hasattr(values, "keys"):
        if not hasattr(values, "__len__") or len(values) != len(columns):
            raise ValueError(
                f"{name} must be a dict, or have {len(columns)} entries, got {values!r}"
            )
        return list(values)
    overrides = dict(values)
    if unknown_names := overrides.keys() - {column.name for column in columns}:
        raise ValueError(
            f"{name} has the keys {sorted(unknown_names, key=str)}, which are not columns of X"
        )
    return [
        overrides.get(column.name, default)
        for column, default in zip(columns, defaults, strict=True)
    ]


def resolve_column_kinds(
    kinds: Any, columns: list[Column], defaults: list[str], choices: tuple[str, ...]
) -> list[str]:
    """Expand the parameter `kinds` to one of `choices` per column."""
    column_kinds = resolve_column_parameter("kinds", kinds, columns, defaults)
    for column, kind in zip(columns, column_kinds, strict=True):
        check_choice(f"the kind of column {column.name!r}", kind, choices)
    return column_kinds
