"""Predictions that must be computed in one expression with the frame that they belong to."""

from typing import Any, ClassVar

from dask.dataframe.dask_expr import new_collection
from dask.dataframe.dask_expr._expr import Blockwise
from dask.dataframe.dask_expr._reductions import ApplyConcatApply


def require_pairing(predictions: Any) -> Any:
    """Returns `predictions`, which raise ValueError unless they are combined or aggregated."""
    return new_collection(UnpairedPredictions(predictions.expr))


class UnpairedPredictions(Blockwise):
    """An expression that raises ValueError when it is computed.

    Dask's optimizer removes it wherever its parent makes the row order irrelevant.
    """

    _parameters: ClassVar[list[str]] = ["frame"]

    @property
    def _meta(self) -> Any:
        return self.frame._meta

    @staticmethod
    def operation(_partition: Any) -> None:
        raise ValueError(
            "the row order of X can change between computations, because of a shuffle, merge, "
            "sort or group-by, so these predictions would not correspond to its rows. Use "
            "frame.assign(label=mlx.dask.predict(model, frame[features])), or persist the frame"
        )

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        is_combined = isinstance(parent, Blockwise) and len(parent.dependencies()) > 1
        if is_combined or isinstance(parent, ApplyConcatApply):
            return parent.substitute(self, self.frame)
        return None
