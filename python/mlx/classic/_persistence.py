"""Model files. The core writes the model, and the Python-only state is stored beside it as JSON."""

import json
from collections.abc import Mapping
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlx.classic import _core
from mlx.classic._estimator import CoreEstimator
from mlx.classic._migrations import migrate_params
from mlx.classic._scalars import TIME_TYPES, normalize_scalar
from mlx.classic._supervised import reindex_classes

_STATE_FIELD, _CLASS_FIELD = "python", "python_class"
# For these parameters, a pandas Series is a mapping from its index rather than an array.
_MAPPING_PARAMETERS = ("metric_params", "kinds", "class_weight", "priors", "class_prior")
# The attributes that a file may set, in addition to those that its model implies.
_OPTIONAL_ATTRIBUTES = frozenset({"feature_names_in_", "labels_", "narrow_features_"})
_SERIALIZABLE_FUNCTIONS = {
    function.__name__: function for function in (np.mean, np.median, np.max, np.min, np.sum)
}


def save(model: CoreEstimator, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to one checksummed file, which the C++ library can also load.

    The file is replaced atomically, so a failed save leaves the previous file intact.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this library. A parameter that is not plain data, such as a callable
        or a ``RandomState``, raises a ``TypeError`` that names it.
    path : str or path-like
        The output file.
    """
    if (
        not isinstance(model, CoreEstimator)
        or type(model) not in _find_estimator_classes(model._model_type.kind).values()
    ):
        raise TypeError(f"save takes an estimator of mlx-classic, got {type(model).__qualname__}")
    check_is_fitted(model)
    state = {
        "params": model.get_params(deep=False),
        "attributes": model._get_metadata() | model._get_edited_attributes(),
        "output": getattr(model, "_sklearn_output_config", {}),
    }
    state_json = json.dumps(
        {
            section: {name: _encode_value(name, value) for name, value in values.items()}
            for section, values in state.items()
        }
    )
    archive = model._model.to_archive()
    archive.set_text(_STATE_FIELD, state_json)
    archive.set_text(_CLASS_FIELD, type(model).__name__)
    archive.write(path)


def load(path: str | PathLike[str]) -> Any:
    """Read an estimator that `save` or the C++ library wrote. Loading executes no code.

    Parameters
    ----------
    path : str or path-like
        The input file. One that is corrupt, truncated or from a newer release raises
        ``ValueError``.

    Returns
    -------
    estimator
        A fitted estimator of the class that was saved.
    """
    archive = _core.Archive.read(path)
    has_class_name = archive.has_field(_CLASS_FIELD)
    class_name = archive.get_text(_CLASS_FIELD) if has_class_name else archive.kind.split(".")[-1]
    if (cls := _find_estimator_classes(archive.kind).get(class_name)) is None:
        raise ValueError(
            f"the saved model is a {archive.kind} named {class_name!r}, "
            "which this release does not have"
        )
    model = cls._model_type.from_archive(archive)
    fields = model.get_fields()
    metadata = cls._infer_metadata_from_model(fields)
    model = reindex_classes(model)
    if not archive.has_field(_STATE_FIELD):
        return cls(**cls._infer_params_from_model(fields))._set_fitted_state(model, metadata)
    try:
        state = json.loads(archive.get_text(_STATE_FIELD))
        params, attributes, output_config = (
            {name: _decode_value(value) for name, value in state[section].items()}
            for section in ("params", "attributes", "output")
        )
        migrate_params(params, archive.source_version)
        estimator = cls(**params)
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError) as error:
        raise ValueError(f"the saved model's parameters are malformed: {error!r}") from error
    saved_names = (metadata.keys() | _OPTIONAL_ATTRIBUTES) & attributes.keys()
    estimator._set_fitted_state(model, metadata | {name: attributes[name] for name in saved_names})
    if "transform" in output_config:
        estimator.set_output(transform=output_config["transform"])
    return estimator


def _find_estimator_classes(kind: str) -> dict[str, type[CoreEstimator]]:
    """Return the public estimators whose model has the archive kind `kind`, by class name."""
    # Only kinds that the core defines are looked up, so a file cannot choose what is imported.
    if kind not in {getattr(value, "kind", None) for value in vars(_core).values()}:
        return {}
    package = import_module(f"mlx.{kind.split('.')[0]}")
    return {
        name: cls
        for name, cls in vars(package).items()
        if isinstance(cls, type) and issubclass(cls, CoreEstimator) and cls._model_type.kind == kind
    }


def _encode_value(name: str, value: Any) -> Any:
    """Convert the parameter or attribute `name` to JSON types."""
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "mM":
        return {"ticks": value.astype(np.int64).tolist(), "dtype": value.dtype.name}
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, TIME_TYPES):
        return _encode_value(name, normalize_scalar(value))
    if any(value is function for function in _SERIALIZABLE_FUNCTIONS.values()):
        return {"function": value.__name__}
    if isinstance(value, list):
        return [_encode_value(name, element) for element in value]
    if isinstance(value, tuple):
        return {"tuple": _encode_value(name, list(value))}
    if isinstance(value, Mapping) or (hasattr(value, "keys") and name in _MAPPING_PARAMETERS):
        return {"dict": _encode_value(name, [list(pair) for pair in value.items()])}
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind in "biufUO":
        # A string dtype is saved without its length, so a file cannot force a huge allocation.
        dtype = "U" if array.dtype.kind == "U" else array.dtype.str
        return {"array": _encode_value(name, array.tolist()), "dtype": dtype}
    raise TypeError(
        f"cannot save {name}={value!r}, which is not plain data; replace it, or use pickle"
    )


def _decode_value(value: Any) -> Any:
    """Invert `_encode_value`."""
    if isinstance(value, list):
        return [_decode_value(element) for element in value]
    if not isinstance(value, dict):
        return value
    if "function" in value:
        return _SERIALIZABLE_FUNCTIONS[value["function"]]
    if "tuple" in value:
        return tuple(_decode_value(value["tuple"]))
    if "dict" in value:
        return dict(_decode_value(value["dict"]))
    dtype = np.dtype(value["dtype"])
    if "ticks" in value and dtype.kind in "mM":
        return np.array(value["ticks"], np.int64).astype(dtype)[()]
    if dtype.kind not in "biufUO" or dtype.itemsize > 16:
        raise TypeError(f"unexpected dtype {dtype}")
    return np.array(_decode_value(value["array"]), dtype)
