"""The decision path of one sample, as text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mlx.classic._containers import convert_tensor
from mlx.classic._formatting import format_single_line
from mlx.tree._split_formatter import SplitFormatter


class Step(NamedTuple):
    """One split on a decision path.

    Attributes
    ----------
    node : int
        The index of the node.
    question : str
        The condition that leads to the left child.
    answer : bool
        Whether the sample satisfies the condition.
    value : str
        The sample's value of the split feature, formatted.
    """

    node: int
    question: str
    answer: bool
    value: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """The decision path of one sample. Iterating over it yields the steps.

    Attributes
    ----------
    steps : list of Step
        The splits from the root to the leaf.
    prediction : object
        The class that the leaf predicts.
    probability : float
        The weighted fraction of that class in the leaf.
    n_samples : int
        The number of training samples in the leaf.
    """

    steps: list[Step]
    prediction: Any
    probability: float
    n_samples: int

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        lines = [
            f"{step.question}? {'yes' if step.answer else 'no'} ({step.value})" for step in self
        ]
        leaf_size = f"{self.n_samples} training row{'s' * (self.n_samples != 1)}"
        lines.append(
            f"{format_single_line(self.prediction)}: {self.probability:.0%} of {leaf_size}"
        )
        return "\n".join(lines)


def explain_row(model: Any, row: Any) -> Explanation:
    """Implement `DecisionTreeClassifier.explain`."""
    formatter = SplitFormatter(model)
    nodes, X = formatter.nodes, _encode_row(model, row)
    if len(X) != 1:
        raise ValueError(f"row must be exactly one row, got {len(X)} rows")
    path = model._model.decision_path(X, 1)[1].tolist()
    steps = []
    for node, child in pairwise(path):
        feature = int(nodes.feature[node])
        condition, _ = formatter.format_conditions(node)
        goes_left = bool(child == nodes.children_left[node])
        value = formatter.format_value(feature, X[0, feature])
        steps.append(Step(node, condition, goes_left, value))
    leaf = path[-1]
    class_index = formatter.get_majority_class(leaf)
    return Explanation(
        steps,
        prediction=model.classes_[class_index],
        probability=float(nodes.value[leaf, 0, class_index]),
        n_samples=int(nodes.n_node_samples[leaf]),
    )


def _encode_row(model: Any, row: Any) -> Any:
    """Convert a data frame, mapping, series or sequence to the model's numeric input matrix."""
    if hasattr(row, "columns"):
        return model._validate_predict_input(row)
    if hasattr(row, "keys") and hasattr(model, "feature_names_in_"):
        if absent_names := [name for name in model.feature_names_in_ if name not in row]:
            raise ValueError(
                f"row must contain every feature, but lacks {absent_names}; "
                "pass None for a missing value"
            )
        row = [row[name] for name in model.feature_names_in_]
    elif isinstance(row, Mapping):
        raise TypeError(
            "row must be a list of values, because the model was fitted without feature names, "
            f"got {type(row).__name__}"
        )
    row = row.to_list() if hasattr(row, "to_list") else convert_tensor(row)
    X = row if isinstance(row, np.ndarray) else np.array(row, object, ndmin=1)
    X = X[None] if X.ndim < 2 else X
    return model._get_encoder().encode_matrix(X, "the row", unseen_code=np.nan, estimator=model)
