"""The type of `DecisionTreeClassifier.tree_`."""

from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._input import convert_to_matrix

if TYPE_CHECKING:
    from mlx.classic._core import TreeEnsemble


class Nodes:
    """The nodes of a decision tree, as the read-only arrays of scikit-learn's `tree_`.

    Attributes
    ----------
    children_left, children_right : ndarray of shape (node_count,)
        The indices of the children, or -1 at a leaf.
    feature, threshold : ndarray of shape (node_count,)
        A sample `x` goes left if ``x[feature] <= threshold``. Both are -2 at a leaf. A NaN
        threshold marks a categorical split: see `get_left_categories`.
    missing_go_to_left : ndarray of shape (node_count,)
        Whether missing values go to the left child.
    impurity : ndarray of shape (node_count,)
        The value of the split criterion.
    n_node_samples, weighted_n_node_samples : ndarray of shape (node_count,)
        The number and the total weight of the training samples in each node.
    depth : ndarray of shape (node_count,)
        The depth of each node. The root has depth 0.
    value : ndarray of shape (node_count, 1, n_classes)
        The weighted fraction of each class in each node.
    node_count, capacity : int
        The number of nodes.
    n_leaves, max_depth, n_features, n_outputs : int
        The number of leaves, the maximum depth, the number of features, and 1.
    n_classes : ndarray of shape (1,)
        The number of classes.
    """

    _model: TreeEnsemble

    def __init__(self, arrays: dict[str, NDArray[Any]], n_features: int) -> None:
        for array in arrays.values():
            array.flags.writeable = False
        self.children_left = arrays["children_left"]
        self.children_right = arrays["children_right"]
        self.feature = arrays["feature"]
        self.threshold = arrays["threshold"]
        self.missing_go_to_left = arrays["missing_go_to_left"]
        self.impurity = arrays["impurity"]
        self.depth = arrays["depth"]
        self.n_node_samples = arrays["n_node_samples"]
        self.weighted_n_node_samples = arrays["weighted_n_node_samples"]
        self.node_count = self.capacity = len(self.feature)
        self.value = arrays["value"].reshape(self.node_count, 1, -1)
        self.n_leaves = (self.node_count + 1) // 2
        self.max_depth = int(self.depth.max())
        self.n_features = n_features
        self.n_outputs = 1
        self.n_classes = np.array(self.value.shape[2:])
        self._category_indptr = arrays["category_indptr"]
        self._categories = arrays["categories"]

    def bind_model(self, model: TreeEnsemble) -> Self:
        """Return a shallow copy that references `model`, which `apply` needs.

        The original is cached per model, so it must not keep the model alive.
        """
        nodes = copy(self)
        nodes._model = model
        return nodes

    def apply(self, X: ArrayLike) -> NDArray[np.int64]:
        """Return the leaf index of each row of numeric `X`, of shape (n_samples, n_features)."""
        return self._model.apply(convert_to_matrix(X), None)

    def get_children(self, node: int) -> list[int]:
        """Return the left and right child of `node`, or an empty list at a leaf."""
        if self.feature[node] < 0:
            return []
        return [int(self.children_left[node]), int(self.children_right[node])]

    def get_left_categories(self, node: int) -> NDArray[np.int64]:
        """Return the categories that go left at `node`, as indices into `categories_[feature]`."""
        start, stop = self._category_indptr[node : node + 2].tolist()
        return self._categories[start:stop]

    def __repr__(self) -> str:
        return f"<Tree of {self.n_leaves} leaves, {self.max_depth} deep>"
