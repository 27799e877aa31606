"""Read-only forms of fitted attributes. A model would misread or ignore in-place edits."""

from typing import Any, NoReturn, cast

import numpy as np
from scipy.sparse import csr_array


class _ReadOnlyList(list[Any]):
    """Unlike a tuple, it compares equal to a list. A copy or a pickle of it is a plain list."""

    def _raise_read_only(self, *args: object, **kwargs: object) -> NoReturn:
        raise ValueError("this fitted attribute is read-only; edit a copy made with list()")

    append = clear = extend = insert = pop = remove = reverse = sort = _raise_read_only
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _raise_read_only

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def make_read_only[T](value: T) -> T:
    """Return a read-only form of an array, a list or a list of lists, and other values unchanged.

    A CSR array is not copied: its `data` is replaced with a read-only view.
    """
    if type(value) is list:
        elements = cast(list[Any], value)
        return cast(T, _ReadOnlyList(_ReadOnlyList(e) if type(e) is list else e for e in elements))
    if isinstance(value, np.ndarray) and value.flags.writeable:
        view = value.view()
        view.flags.writeable = False
        return cast(T, view)
    if isinstance(value, csr_array):
        value.data = make_read_only(value.data)
    return value
