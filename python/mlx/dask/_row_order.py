"""Finds the tasks that make a collection's row order differ between computations.

There are two causes. The disk shuffle, Dask's default on one machine, writes its rows in the order
in which its tasks finish. And Dask fuses Parquet partitions according to the selected columns,
which changes the result of any operation that depends on the partition boundaries.

An array derived from a frame has no expression and no index, so both are detected in its graph.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import dask
from dask.core import get_dependencies
from dask.delayed import Delayed

# Parts of Dask's task names.
_DISK_SHUFFLE_WRITE_PREFIX = "shuffle-partition-"
_PARQUET_READ_PATTERN = re.compile("read_?parquet")
_REORDERING_PATTERN = re.compile(
    r"(disk|task|simple|p2p)shuffle|shuffle-(partition|transfer)|(hash|broadcast)-?join"
)
# A graph of only these tasks preserves the input order within each output partition, however the
# input is partitioned.
_STABLE_SHUFFLE_PATTERN = re.compile(
    "(read_?parquet|getitem|operation|values|_?make_tuple"
    "|zpartd|shuffle-partition|barrier|diskshuffle)-"
)


class RowOrder(NamedTuple):
    """What the row order of a collection depends on, other than its data.

    The defaults describe values in memory.
    """

    shuffle_names: frozenset[str] = frozenset()
    has_disk_shuffle: bool = False
    parquet_partition_counts: frozenset[int] = frozenset()
    depends_on_partitions: bool = False
    is_stable_shuffle: bool = False
    """Whether the graph only reads Parquet, selects columns and does a stable disk shuffle."""

    def may_differ_from(self, other: RowOrder) -> bool:
        """Returns whether the rows of the two collections may be in different orders.

        Assumes that the caller applies `order_disk_shuffles` to both, and compares chunk lengths.
        """
        if self.has_disk_shuffle != other.has_disk_shuffle:
            return True
        if self.is_stable_shuffle and other.is_stable_shuffle:
            return False
        return (
            self.depends_on_partitions or other.depends_on_partitions
        ) and self.parquet_partition_counts != other.parquet_partition_counts


def inspect_row_order(blocks: list[Delayed]) -> RowOrder:
    """Analyzes the task graph of `blocks`, without computing it."""
    graph = blocks[0].dask
    partition_counts: set[int] = set()
    depends_on_partitions, is_stable = False, True
    # A frame's tasks are one layer. Array operations, which are positional, are in others.
    for layer in getattr(graph, "layers", {"": graph}).values():
        if getattr(layer, "is_materialized", lambda: True)():
            names = Counter(
                name for key, task in layer.items() for name in _list_task_names(key, task)
            )
            if counts := {
                count for name, count in names.items() if _PARQUET_READ_PATTERN.match(name)
            }:
                partition_counts |= counts
                depends_on_partitions |= _depends_on_partitions(layer)
                is_stable &= all(map(_STABLE_SHUFFLE_PATTERN.match, names))
    return RowOrder(
        frozenset(filter(_REORDERING_PATTERN.search, map(_get_task_name, graph))),
        bool(_find_disk_writes(graph)),
        frozenset(partition_counts),
        depends_on_partitions,
        depends_on_partitions and is_stable,
    )


def order_disk_shuffles(blocks: list[Delayed]) -> list[Delayed]:
    """Makes each disk shuffle write its input partitions in order."""
    if not (writes := _find_disk_writes(blocks[0].dask)):
        return blocks
    graph = dict(dask.base.collections_to_expr(blocks, optimize_graph=False).__dask_graph__())
    for previous, key in pairwise(sorted(writes)):
        if previous[0] == key[0]:
            graph[key] = (_run_after, previous, graph[key])
    return [Delayed(block.key, graph) for block in blocks]


def _run_after(_dependency: Any, result: Any) -> Any:
    return result


def _find_disk_writes(graph: Mapping[Any, Any]) -> list[Any]:
    return [key for key in graph if _get_task_name(key).startswith(_DISK_SHUFFLE_WRITE_PREFIX)]


def _get_task_name(key: Any) -> str:
    return str(key[0] if isinstance(key, tuple) else key)


def _list_task_names(key: Any, task: Any) -> Iterator[str]:
    """Yields the name of the task or, if it is fused, the names of its subtasks."""
    if getattr(task, "has_subgraph", bool)():
        for subtask_key, subtask in task.args[0].items():
            yield from _list_task_names(subtask_key, subtask)
    else:
        yield _get_task_name(key)


def _depends_on_partitions(layer: Mapping[Any, Any]) -> bool:
    """Returns whether the output rows are shuffled, joined, or aggregated across partitions."""
    dependencies = {key: get_dependencies(layer, key) for key in layer}
    # Only the key (name, index) is a partition. Longer ones are intermediate results or aliases.
    partition_counts = Counter(key[0] for key in layer if isinstance(key, tuple) and len(key) == 2)
    visited = set(layer).difference(*dependencies.values())
    pending = list(visited)
    while pending:
        key = pending.pop()
        if any(map(_REORDERING_PATTERN.search, _list_task_names(key, layer[key]))):
            return True
        inputs = dependencies[key] & layer.keys()
        if "repartition" not in _get_task_name(key):
            if len(set(map(_get_task_name, inputs))) < len(inputs):
                return True
            if partition_counts[_get_task_name(key)] > 1:
                # A broadcast value, such as a column's mean, supplies no rows.
                inputs = {other for other in inputs if partition_counts[_get_task_name(other)] > 1}
        pending += inputs - visited
        visited |= inputs
    return False
