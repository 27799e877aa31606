from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import Attributes
from mlx.classic._column_encoder import ColumnEncoder
from mlx.classic._column_readers import read_columns
from mlx.classic._core import ForestModel
from mlx.classic._estimator import FitInput
from mlx.classic._frames import get_encoder_attributes, get_fitted_encoder, normalize_mixed_input
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed, check_flag
from mlx.classic._parameters import Parameter
from mlx.classic._warnings import warn_caller
from mlx.tree import DecisionTreeClassifier
from mlx.tree._base import BaseTreeClassifier

if TYPE_CHECKING:
    from mlx.classic._core import Model


class RandomForestClassifier(BaseTreeClassifier):
    """Averages decision trees, each grown on a bootstrap sample with random features per node.

    Splits are exact, and data frames need no preprocessing, as in
    `mlx.tree.DecisionTreeClassifier`.

    Parameters
    ----------
    n_estimators : int, default=100
        Number of trees.
    max_features : int, float, {"sqrt", "log2"} or None, default="sqrt"
        Number of random features that each node evaluates. Features that are constant in the node
        do not count.
    bootstrap : bool, default=True
        Whether to draw each tree's samples with replacement, in proportion to their weights.
    max_samples : int or float, optional
        Number of draws per tree. By default `n_samples`. A float, which may exceed 1, is a fraction
        of `n_samples`, or of the total weight if that is larger.
    oob_score : bool or callable, default=False
        Whether to evaluate each sample with the trees that did not draw it. The score is the
        accuracy, or ``oob_score(y_true, y_pred)`` on class indices, over the samples of positive
        weight.
    oob_importance : bool, default=False
        Whether to compute `oob_importances_`.
    class_weight : dict, "balanced" or "balanced_subsample", optional
        Multipliers of the sample weights, by class. "balanced" draws all classes equally often,
        while "balanced_subsample" weights each bootstrap sample after it is drawn.
    warm_start : bool, default=False
        Whether to retain the trees of the previous fit, and add trees up to `n_estimators`.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    criterion, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf, \
max_leaf_nodes, min_impurity_decrease, ccp_alpha, monotonic_cst, categorical_features
        As for `mlx.tree.DecisionTreeClassifier`.
    random_state : int, RandomState or Generator, optional
        Seeds the bootstrap samples and the random features, and breaks ties between features.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    estimator_ : DecisionTreeClassifier
        An unfitted tree with the forest's parameters.
    estimators_ : tuple of DecisionTreeClassifier
        The fitted trees.
    estimators_samples_ : list of ndarray
        The sample indices that each tree was grown on.
    oob_score_ : float
        The out-of-bag score. Defined only with `oob_score`.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        Out-of-bag class probabilities. They are zero for a sample that every tree drew, and such
        samples do not count in the score. Defined only with `oob_score`.
    oob_importances_ : ndarray of shape (n_features,)
        Permutation importance: the out-of-bag accuracy that a tree loses when a feature is
        shuffled. Unlike `feature_importances_`, it is about 0 for noise. Defined only with
        `oob_importance`.
    classes_, feature_importances_, categories_, is_categorical_, column_kinds_, n_classes_, \
n_outputs_
        As for `mlx.tree.DecisionTreeClassifier`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.ensemble import RandomForestClassifier
    >>> X, y = [[1, "a"], [2, "a"], [3, None], [7, "b"], [8, "b"], [9, "b"]], [0, 0, 0, 1, 1, 1]
    >>> RandomForestClassifier(random_state=0).fit(X, y).predict([[2, "a"], [8, "b"]])
    array([0, 1])
    """

    _model_type = ForestModel
    _model: ForestModel
    _class_weight_presets = ("balanced", "balanced_subsample")
    _parameters = (
        Parameter("n_estimators", infer=lambda fields: len(fields["seeds"])),
        Parameter("oob_score", convert=lambda _, oob_score: callable(oob_score) or oob_score),
        Parameter("warm_start", check=check_flag),
    )

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., float] = False,
        oob_importance: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool | int = 0,
        warm_start: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: None = None,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.oob_importance = oob_importance
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha
        self.max_samples = max_samples
        self.monotonic_cst = monotonic_cst
        self.categorical_features = categorical_features

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees. With `bootstrap`, the weights are relative sampling frequencies.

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

    def apply(self, X: ArrayLike) -> NDArray[np.int64]:
        """Return each sample's leaf index in each tree, of shape (n_samples, n_estimators)."""
        return self._find_leaves(X)

    def decision_path(self, X: ArrayLike) -> tuple[csr_matrix, NDArray[np.int64]]:
        """Return the nodes that each sample passes through.

        Returns
        -------
        indicator : csr_matrix of shape (n_samples, n_nodes)
            1 for each node on a sample's path.
        n_nodes_ptr : ndarray of shape (n_estimators + 1,)
            The offset of each tree's columns in `indicator`.
        """
        return self._compute_decision_paths(X)

    @property
    def estimator(self) -> DecisionTreeClassifier:
        """A tree with default parameters, from which other libraries infer the base estimator."""
        return DecisionTreeClassifier()

    @property
    def estimator_(self) -> DecisionTreeClassifier:
        """An unfitted tree with the forest's parameters."""
        check_is_fitted(self)
        names = DecisionTreeClassifier().get_params().keys() - {"class_weight", "random_state"}
        return DecisionTreeClassifier(
            **{name: getattr(self, name) for name in names & {*vars(self)}}
        )

    @property
    def estimators_(self) -> tuple[DecisionTreeClassifier, ...]:
        """Copies of the trees, which predict the forest's class labels."""
        return self._get_cached("trees", self._copy_trees)

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The sample indices that each tree was grown on, with repetitions."""
        return [
            self._model.get_sample_indices(index).astype(np.int32) for index in range(len(self))
        ]

    @property
    def oob_decision_function_(self) -> FloatArray:
        """Out-of-bag class probabilities, of shape (n_samples, n_classes)."""
        return self._get_optional_field("oob_probabilities", "oob_score")

    @property
    def oob_score_(self) -> float:
        """The score of the out-of-bag predictions."""
        self._get_optional_field("oob_probabilities", "oob_score")
        return float(self._get_field("oob_score"))

    @property
    def oob_importances_(self) -> FloatArray:
        """The out-of-bag accuracy lost by shuffling each feature, of shape (n_features,)."""
        return self._get_optional_field("oob_importances", "oob_importance")

    def __len__(self) -> int:
        return len(self._get_field("seeds"))

    def __getitem__(self, index: int) -> DecisionTreeClassifier:
        return self.estimators_[index]

    def _copy_trees(self) -> tuple[DecisionTreeClassifier, ...]:
        params, metadata = self.estimator_.get_params(), self._get_metadata()
        return tuple(
            DecisionTreeClassifier(**params | {"random_state": seed % 2**64})._set_fitted_state(
                self._model.get_tree(index), metadata
            )
            for index, seed in enumerate(self._get_field("seeds").tolist())
        )

    def _get_optional_field(self, field_name: str, parameter_name: str) -> FloatArray:
        values: FloatArray = self._get_field(field_name)
        if not values.size:
            raise AttributeError(f"this attribute requires a fit with {parameter_name}=True")
        return values

    def _prepare_fit_input(self, X: Any, is_resumed: bool) -> FitInput:
        if not is_resumed:
            return super()._prepare_fit_input(X, is_resumed)
        if self.n_estimators == len(self):
            warn_caller(
                "Warm-start fitting without increasing n_estimators does not fit new trees."
            )
        self._check_fitted_feature_names(X)
        encoder = get_fitted_encoder(self)
        if "nominal" in encoder.kinds:
            # New categories get new codes, which the existing trees treat as missing values.
            all_categories = encoder.extend_categories(read_columns(X), None).categories
            per_feature = zip(encoder.kinds, encoder.categories, all_categories, strict=True)
            encoder = ColumnEncoder(
                encoder.kinds, [new if kind == "nominal" else old for kind, old, new in per_feature]
            )
        matrix = encoder.encode_matrix(normalize_mixed_input(X), unseen_code=np.nan, estimator=self)
        return FitInput(matrix, self._get_metadata() | get_encoder_attributes(encoder), {})

    def _encode_targets(
        self, y: Any, attributes: Attributes, is_partial: bool, classes: ArrayLike | None
    ) -> Any:
        # As in `partial_fit`, a warm start may lack some of the previous classes.
        return super()._encode_targets(y, attributes, "classes_" in attributes, None)

    def _finalize_model(self, model: Model, attributes: Attributes, y: Any, weights: Any) -> Model:
        """Apply a callable `oob_score`, and warn if a sample was never out of bag."""
        probabilities = model.get_field("oob_probabilities")
        is_scored = probabilities.any(axis=1)
        if not is_scored.all():
            warn_caller(
                "Some inputs do not have OOB scores, as every tree drew them. Use more trees."
            )
        if not callable(self.oob_score):
            return model
        if weights is not None:
            is_scored &= weights > 0
        return model.with_field(
            "oob_score", self.oob_score(y[is_scored], probabilities[is_scored].argmax(1))
        )
