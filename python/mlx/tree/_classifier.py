from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import UNUSED

from mlx.classic._core import TreeModel
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed
from mlx.tree._base import BaseTreeClassifier
from mlx.tree._explanation import Explanation, explain_row
from mlx.tree._nodes import Nodes


class DecisionTreeClassifier(BaseTreeClassifier):
    """A decision tree classifier, grown greedily with the split that most reduces the impurity.

    It accepts data frames without preprocessing. Strings and categories are split by subsets, and
    ordered categories by their order. Missing values follow the direction that was learned in
    training, and so do unseen categories. A feature with more than 10 categories splits a node only
    if it predicts the classes better than chance, so an ID column is ignored.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity measure. "entropy" and "log_loss" are the same.
    splitter : {"best", "random"}, default="best"
        Evaluate every split of a feature, or one random split.
    max_depth : int, optional
        Maximum depth of the tree. By default unlimited.
    min_samples_split : int or float, default=2
        Minimum number of samples in a node that is split. A float is a fraction of all samples.
    min_samples_leaf : int or float, default=1
        Minimum number of samples in a leaf. A float is a fraction of all samples.
    min_weight_fraction_leaf : float, default=0.0
        Minimum fraction of the total weight in a leaf.
    max_features : int, float, {"sqrt", "log2"} or None, default=None
        Number of random features that each node evaluates. Features that are constant in the node
        do not count.
    random_state : int, RandomState or Generator, optional
        Seeds the random features and splits, and breaks ties between equally good features.
    max_leaf_nodes : int, optional
        Maximum number of leaves. If set, the tree is grown best-first.
    min_impurity_decrease : float, default=0.0
        Minimum decrease in the whole tree's impurity that a split must achieve.
    class_weight : dict or "balanced", optional
        Multipliers of the sample weights, by class. "balanced" equalizes the classes' weights.
    ccp_alpha : float, default=0.0
        Cost-complexity pruning removes each subtree that lowers the impurity by at most this much
        per additional leaf.
    monotonic_cst
        Only None is supported.
    categorical_features : array-like of bool, int or str, or "from_dtype", optional
        Additional features to split by subsets, such as numeric codes: a mask, indices or names.
        "from_dtype" selects the ordered categorical features.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    tree_ : Nodes
        The node arrays of the tree.
    feature_importances_ : ndarray of shape (n_features,)
        Normalized decrease in impurity.
    categories_ : list of length n_features
        Categories of each feature, in the order of their codes, or None if it has none.
    column_kinds_ : list of str of length n_features
        Type of each feature: "number", "date", "duration", "boolean", "nominal" or "ordinal".
    is_categorical_ : ndarray of shape (n_features,), or None
        Whether each feature is split by subsets, or None if no feature is.
    max_features_ : int
        `max_features` as a count.
    n_classes_ : int
        Number of classes.
    n_outputs_ : int
        Always 1.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlx.tree import DecisionTreeClassifier
    >>> fruit = pd.DataFrame({"shape": ["long", "round"] * 2, "grams": [90, 8, 140, 150]})
    >>> tree = DecisionTreeClassifier().fit(fruit, ["banana", "cherry", "banana", "apple"])
    >>> tree.explain({"shape": "round", "grams": 9})
    shape is long? no (round)
    grams <= 79.00? yes (9.00)
    cherry: 100% of 1 training row
    """

    _model_type = TreeModel
    # `check_input` is not metadata, so meta-estimators must not route it.
    __metadata_request__fit = __metadata_request__predict = __metadata_request__predict_proba = {  # noqa: RUF012
        "check_input": UNUSED
    }
    _model: TreeModel

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: None = None,
        categorical_features: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        check_input: bool = True,
    ) -> Self:
        """Grow the tree.

        `check_input` has no effect, here and in the other methods, since validation is cheap.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: ArrayLike, check_input: bool = True) -> NDArray[Any]:
        """Return the most probable class in each sample's leaf, of shape (n_samples,)."""
        return super().predict(X)

    def predict_proba(self, X: ArrayLike, check_input: bool = True) -> FloatArray:
        """Return the class fractions in each sample's leaf, of shape (n_samples, n_classes)."""
        return super().predict_proba(X)

    def apply(self, X: ArrayLike, check_input: bool = True) -> NDArray[np.int64]:
        """Return the index in `tree_` of each sample's leaf, of shape (n_samples,)."""
        return self._find_leaves(X)[:, 0]

    def decision_path(self, X: ArrayLike, check_input: bool = True) -> csr_matrix:
        """Return a matrix of shape (n_samples, n_nodes) with 1 for each node on a sample's path."""
        return self._compute_decision_paths(X)[0]

    def explain(self, row: Any) -> Explanation:
        """Return the split conditions and outcomes of one prediction, as a printable object.

        `row` is a list of values, a frame of one row, or a dict or Series that is keyed by
        `feature_names_in_`.
        """
        return explain_row(self, row)

    def cost_complexity_pruning_path(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Bunch:
        """Return the `ccp_alphas` at which a subtree is pruned, and the `impurities` after each."""
        unpruned = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = unpruned._model.compute_pruning_path()
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def get_depth(self) -> int:
        """Return the maximum number of splits between the root and a leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        # Counting the sentinel split that leads to the root, there are as many splits as leaves.
        return len(self._get_field("thresholds"))

    @property
    def tree_(self) -> Nodes:
        """The node arrays of the tree."""
        nodes = self._get_cached(
            "nodes", lambda: Nodes(self._model.get_node_arrays(), self.n_features_in_)
        )
        return nodes.bind_model(self._model)

    @property
    def max_features_(self) -> int:
        """`max_features` as a count."""
        return int(self._get_field("max_features"))
