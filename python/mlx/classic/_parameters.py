"""Declarations that map an estimator's parameters to the core's options, and back."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

from mlx.classic._parameter_checks import check_choice, check_flag

type Options = dict[str, Any]
"""The `params` argument of the core's fits: option values by name."""
type Fields = dict[str, Any]
"""The state of a core model: the result of its `get_fields`."""


@dataclass(frozen=True)
class Parameter:
    """How one constructor parameter relates to the core.

    An undeclared parameter is passed unchanged, under its own name, and the core validates it. That
    includes enumerations, which are passed by name.

    Attributes
    ----------
    name : str
        The name of the parameter and of the option.
    choices : tuple of str
        If not empty, the valid values of a parameter that the core does not validate.
    check : callable, optional
        ``check(name, value)`` raises an exception if the value is invalid.
    convert : callable, optional
        ``convert(name, value)`` validates the value and returns the option.
    infer : str or callable, optional
        The reverse mapping, for files that the C++ library wrote: the name of the model field that
        holds the value, or a function of the model's fields.
    """

    name: str
    _: KW_ONLY
    choices: tuple[str, ...] = ()
    check: Callable[[str, Any], object] | None = None
    convert: Callable[[str, Any], Any] | None = None
    infer: str | Callable[[Fields], Any] | None = None

    def to_option(self, value: Any) -> Any:
        if self.choices:
            check_choice(self.name, value, self.choices)
        if self.check is not None:
            self.check(self.name, value)
        return value if self.convert is None else self.convert(self.name, value)


def infer_value(source: str | Callable[[Fields], Any], fields: Fields) -> Any:
    """Return the field that `source` names, or ``source(fields)``."""
    return fields[source] if isinstance(source, str) else source(fields)


def check_is_none(name: str, value: object) -> None:
    """Reject any use of a scikit-learn parameter that is not implemented."""
    if value is not None:
        raise ValueError(f"{name} is not supported, so it must be None, got {value!r}")


def check_positive_integer(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be an integer of at least 1, got {value!r}")


def check_flag_or_auto(name: str, value: object) -> None:
    if value != "auto":
        check_flag(f"{name}, unless 'auto',", value)


def convert_number_or_auto(name: str, value: Any) -> Any:
    """Return None for "auto", and any other number unchanged."""
    if not isinstance(value, str):
        return value
    check_choice(f"{name}, unless a number,", value, ("auto",))
    return None
