from collections.abc import Mapping
from typing import Any

from mlx.classic._core import LinearSvcModel
from mlx.classic._parameter_checks import Seed
from mlx.classic._parameters import Parameter, check_flag_or_auto
from mlx.classic._supervised import BaseLinearClassifier
from mlx.svm._base import BaseSVM


class LinearSVC(BaseSVM, BaseLinearClassifier):
    """A linear support vector classifier for many samples. Multiclass problems are one-vs-rest.

    Parameters
    ----------
    penalty : {"l2", "l1"}, default="l2"
        The regularization term. "l1" gives sparse coefficients, and requires "squared_hinge".
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        The loss function.
    dual : "auto" or bool, default="auto"
        Accepted without effect, since the optimum is the same. The solver depends on `X`: dual
        coordinate descent where that is fast, and otherwise Newton's method.
    tol : float, default=1e-4
        Tolerance for a sample's violation of its margin condition. Newton's method continues until
        a step's predicted decrease is below ``tol**2`` times the objective.
    C : float, default=1.0
        Penalty for margin violations. A lower value gives smaller coefficients.
    multi_class : "ovr"
        "crammer_singer" is not supported.
    fit_intercept : bool, default=True
        Whether to fit `intercept_`.
    intercept_scaling : float, default=1
        The intercept is the weight of a constant feature with this value, and is regularized like
        the other weights.
    class_weight : dict or "balanced", optional
        Multipliers of `C` for the samples of each class, in that class's one-vs-rest problem. 0
        omits the class.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    random_state : int, RandomState or Generator, optional
        Seeds the order in which coordinate descent visits the samples.
    max_iter : int, default=1000
        Maximum number of passes over the data.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels. A class without weight is omitted.
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
        Weights of the features.
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
        The bias terms.
    n_iter_ : int
        Largest number of passes that any class took.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.svm import LinearSVC
    >>> X, y = [[-2, 0], [-1, 1], [1, 0], [2, 1]], ["left", "left", "right", "right"]
    >>> model = LinearSVC().fit(X, y)
    >>> model.predict([[-3, 0], [4, 1]]).tolist()
    ['left', 'right']
    """

    _model_type = LinearSvcModel
    _accepts_sparse = True
    _parameters = (
        Parameter("multi_class", choices=("ovr",)),
        Parameter("dual", check=check_flag_or_auto),
    )

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: bool | str = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Mapping[Any, float] | str | None = None,
        verbose: bool | int = 0,
        random_state: Seed = None,
        max_iter: int = 1000,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
