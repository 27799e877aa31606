"""Converts a pyarrow Table to each container type that the library reads."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


class DlpackTensor:
    """An array that is readable only through DLPack."""

    def __init__(self, array):
        self._array = array
        self.shape, self.ndim, self.dtype = array.shape, array.ndim, f"torch.{array.dtype}"

    def __len__(self):
        return len(self._array)

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class TorchTensor(DlpackTensor):
    """As in PyTorch, the dtype is not NumPy's, and `__array__` has no `copy` parameter."""

    def __array__(self, dtype=None):
        return self._array if dtype is None else self._array.astype(dtype, copy=False)


def split_dictionary_columns(table):
    """Gives each dictionary column two chunks with different dictionaries."""

    def encode_column(column):
        if not pa.types.is_dictionary(column.type) or column.type.ordered:
            return column
        values = column.cast(column.type.value_type).combine_chunks()
        return pa.chunked_array([values[:3].dictionary_encode(), values[3:].dictionary_encode()])

    return pa.table([encode_column(column) for column in table.columns], table.column_names)


def convert_to_polars(table):
    frame = pl.from_arrow(table)
    return frame.with_columns(
        pl.col(field.name).cast(pl.String).cast(pl.Enum(table[field.name].chunk(0).dictionary))
        for field in table.schema
        if pa.types.is_dictionary(field.type) and field.type.ordered
    )


def list_rows(table):
    return [list(row.values()) for row in table.to_pylist()]


def list_numpy_rows(table):
    """Returns a list of rows whose times are datetime64 or timedelta64 scalars in nanoseconds."""

    def convert_time(value):
        if isinstance(value, dt.datetime) and value.tzinfo:
            value = value.astimezone(dt.UTC).replace(tzinfo=None)
        if isinstance(value, dt.date):
            return np.datetime64(value, "ns")
        return np.timedelta64(value, "ns") if isinstance(value, dt.timedelta) else value

    return [[convert_time(value) for value in row] for row in list_rows(table)]


def convert_to_pandas_categories(table):
    """Converts each text column to an unordered categorical that has an unused category."""
    frame = table.to_pandas()
    return frame.assign(
        **{
            name: frame[name].astype("category").cat.add_categories("unused")
            for name in frame.select_dtypes("str")
        }
    )


# Each converter takes a pyarrow Table.
FRAME_CONVERTERS = {
    "pandas": lambda table: table.to_pandas(),
    "pandas nanoseconds": lambda table: table.to_pandas(
        date_as_object=False, coerce_temporal_nanoseconds=True
    ),
    "pandas nullable": lambda table: table.to_pandas().convert_dtypes(),
    "pandas arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categories": convert_to_pandas_categories,
    "polars": convert_to_polars,
    "arrow table": split_dictionary_columns,
    "arrow batch": lambda table: table.to_batches()[0],
}
ROW_CONVERTERS = {
    "list": list_rows,
    "list of numpy scalars": list_numpy_rows,
    "object array": lambda table: np.array(list_rows(table), object),
}
CONTAINER_CONVERTERS = FRAME_CONVERTERS | ROW_CONVERTERS
