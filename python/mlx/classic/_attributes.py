"""Descriptors that declare an estimator's fitted attributes.

A fitted value is stored once: in the core model (`ModelAttribute`), or, if only Python knows it, in
the estimator's ``__dict__`` (`MetadataAttribute`).
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from mlx.classic._parameters import Fields
from mlx.classic._read_only import make_read_only

if TYPE_CHECKING:
    from mlx.classic._estimator import CoreEstimator

type Attributes = dict[str, Any]
"""Fitted attributes that only Python knows, by name, such as feature names and class labels."""
type FieldConverter = Callable[[Any, str, Any], Any]
"""``convert(estimator, attribute_name, value)`` returns the converted value."""


def _make_missing_error(estimator: object, name: str) -> AttributeError:
    return AttributeError(f"{type(estimator).__name__!r} object has no attribute {name!r}")


class MetadataAttribute:
    """A fitted attribute that `fit` stores in the estimator's ``__dict__``.

    Parameters
    ----------
    infer : str or callable
        Its value in a file that the C++ library wrote: the name of a model field, or a function of
        the model's fields. If the function returns None, the attribute is undefined.
    """

    def __init__(self, infer: str | Callable[[Fields], Any]) -> None:
        self.infer = infer

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: object, owner: type | None = None) -> Any:
        # Without `__set__`, this is called only if the estimator's `__dict__` lacks the name.
        if estimator is None:
            return self
        raise _make_missing_error(estimator, self.name)


class ModelAttribute:
    """A read-only view of the core model's field of the same name.

    Assignment replaces the model with an updated copy, so it affects `predict` and `save`. An entry
    in the estimator's ``__dict__`` takes precedence over the field; None marks a deleted attribute.

    Parameters
    ----------
    decode : callable, optional
        Converts the field to the attribute, for example by reshaping it.
    encode : callable, optional
        Validates an assigned value and converts it to the field.
    is_defined : callable, optional
        Given the field, whether the fit computed it. By default it always does.
    is_editable : bool, default=False
        Whether the attribute is a writeable copy. In-place edits do not reach the model.
    """

    def __init__(
        self,
        *,
        decode: FieldConverter | None = None,
        encode: FieldConverter | None = None,
        is_defined: Callable[[Any], bool] | None = None,
        is_editable: bool = False,
    ) -> None:
        self._decode, self._encode, self._is_defined = decode, encode, is_defined
        self.is_editable = is_editable

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: CoreEstimator | None, owner: type | None = None) -> Any:
        if estimator is None:
            return self
        state = estimator.__dict__
        if self.name in state:
            if state[self.name] is None:
                raise _make_missing_error(estimator, self.name)
            return state[self.name]
        value = estimator._get_field(self.name)
        if self._is_defined is not None and not self._is_defined(value):
            raise _make_missing_error(estimator, self.name)
        if self._decode is not None:
            value = make_read_only(self._decode(estimator, self.name, value))
        return state.setdefault(self.name, value.copy()) if self.is_editable else value

    def __set__(self, estimator: CoreEstimator, value: Any) -> None:
        state = estimator.__dict__
        if "_model" not in state:
            state[self.name] = value
            return
        if self.is_editable and value is not None and value is state.get(self.name):
            return  # `estimator.labels_ += 1` has already edited the copy in place.
        if self._encode is not None:
            value = self._encode(estimator, self.name, value)
        model = estimator._model.with_field(self.name, value)
        # Invalid indices could crash. Other fields may be resized over several assignments.
        if np.asarray(model.get_field(self.name)).dtype.kind == "i":
            model.validate()
        estimator._model = model
        state.pop(self.name, None)

    def __delete__(self, estimator: CoreEstimator) -> None:
        if not hasattr(estimator, self.name):
            raise _make_missing_error(estimator, self.name)
        estimator.__dict__[self.name] = None

    def is_unedited_copy(self, estimator: CoreEstimator) -> bool:
        """Return whether the estimator's ``__dict__`` holds a copy that equals the field."""
        state = estimator.__dict__
        return (
            self.is_editable
            and "_model" in state
            and np.array_equal(state.get(self.name, ()), estimator._get_field(self.name))
        )
