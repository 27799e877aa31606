from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._core import SvcModel
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed, check_choice, check_flag, resolve_seed
from mlx.classic._parameters import Options, Parameter
from mlx.svm._base import BaseSVM


def _check_probability(name: str, value: object) -> None:
    if value not in (False, "deprecated"):
        raise ValueError(
            f"{name}={value!r} is not supported; use CalibratedClassifierCV(SVC(), ensemble=False)"
        )


def _check_unused_seed(name: str, random_state: Seed) -> None:
    """Validate `random_state` without drawing from NumPy's global generator."""
    if random_state is not None:
        resolve_seed(random_state)


def _encode_support_vectors(svc: SVC, name: str, value: Any) -> Any:
    if hasattr(svc, "coef_"):
        raise AttributeError(f"{name} cannot be set, since a linear kernel predicts from coef_")
    return value


def _encode_dual_coef(svc: SVC, name: str, value: Any) -> Any:
    return np.asarray(_encode_support_vectors(svc, name, value), float)


class SVC(BaseSVM):
    """A kernel support vector classifier. Multiclass problems use one-vs-one voting.

    Scale the features first. For probabilities, wrap it in scikit-learn's
    ``CalibratedClassifierCV``. The fit time is quadratic in `n_samples`, unlike that of
    `LinearSVC`.

    Parameters
    ----------
    C : float, default=1.0
        Penalty for margin violations. A lower value gives a smoother decision boundary.
    kernel : {"rbf", "linear", "poly", "sigmoid", "precomputed"}, default="rbf"
        ``exp(-gamma |a - b|^2)``, ``a.b``, ``(gamma a.b + coef0)^degree`` or
        ``tanh(gamma a.b + coef0)``. With "precomputed", `X` has a column per training sample.
    degree : int, default=3
        Degree of the "poly" kernel.
    gamma : "scale", "auto" or float, default="scale"
        Kernel coefficient. "scale" is ``1 / (n_features * X.var())``, weighted and excluding
        outliers. "auto" is ``1 / n_features``.
    coef0 : float, default=0.0
        Constant term of the "poly" and "sigmoid" kernels.
    shrinking : bool, default=True
        Whether to temporarily exclude samples whose multipliers appear to have converged. All
        samples are checked at the end.
    probability : False
        Deprecated by scikit-learn. True raises ``ValueError``.
    tol : float, default=1e-3
        Tolerance for the maximum violation of the optimality conditions, as in libsvm.
    cache_size : float, default=200
        Size of the kernel cache in MiB, summed over all threads. It does not affect the result.
    class_weight : dict or "balanced", optional
        Multipliers of `C`, by class.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    max_iter : int, default=-1
        Maximum number of solver steps per pair of classes. -1 means 20 million, or 100 per sample.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` has a column per class or per pair of classes.
    break_ties, random_state
        They have no effect: the decision values always break ties, and nothing is random.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels. A class without weight is omitted.
    class_weight_ : ndarray of shape (n_classes,)
        Multiplier of `C` for each class.
    support_ : ndarray of shape (n_SV,)
        Indices of the support vectors in the training data, grouped by class.
    n_support_ : ndarray of shape (n_classes,)
        Number of support vectors of each class.
    support_vectors_ : ndarray of shape (n_SV, n_features)
        The support vectors. Empty if the kernel is precomputed.
    dual_coef_ : ndarray of shape (n_classes - 1, n_SV)
        Coefficient of each support vector against each of the other classes.
    coef_ : ndarray of shape (n_pairs, n_features)
        Weights of the features for each pair of classes. Defined only for the linear kernel.
    intercept_ : ndarray of shape (n_pairs,)
        Bias term for each pair of classes.
    n_iter_ : ndarray of shape (n_pairs,)
        Number of solver steps for each pair of classes.
    gamma_ : float
        The value of `gamma` that was used.
    fit_status_ : int
        0 if the fit converged, and otherwise 1.
    shape_fit_ : tuple of int
        Shape of the training data.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.svm import SVC
    >>> model = SVC(C=10).fit([[0, 0], [1, 1], [0, 1], [1, 0]], ["same", "same", "not", "not"])
    >>> model.predict([[0.9, 0.8], [0.1, 0.9]]).tolist()
    ['same', 'not']
    """

    _model_type = SvcModel
    _model: SvcModel
    _parameters = (
        Parameter("kernel", infer="kernel"),
        Parameter("degree", infer="degree"),
        Parameter("gamma", infer="gamma_"),
        Parameter("coef0", infer="coef0"),
        Parameter("probability", check=_check_probability),
        Parameter("decision_function_shape", choices=("ovr", "ovo")),
        Parameter("break_ties", check=check_flag),
        Parameter("random_state", check=_check_unused_seed),
    )

    class_weight_ = ModelAttribute()
    support_ = ModelAttribute()
    n_support_ = ModelAttribute()
    support_vectors_ = ModelAttribute(encode=_encode_support_vectors)
    dual_coef_ = ModelAttribute(encode=_encode_dual_coef)
    intercept_ = ModelAttribute()
    gamma_ = ModelAttribute()
    classes_ = MetadataAttribute("class_numbers")
    n_features_in_ = MetadataAttribute("n_features")

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Mapping[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Return the decision values.

        For two classes the shape is (n_samples,), and a positive value means the second class.
        Otherwise "ovo" gives (n_samples, n_pairs), positive for the first class of a pair, and
        "ovr" gives (n_samples, n_classes): each class's votes plus a confidence term below 1/3.
        """
        matrix = self._validate_predict_input(X)
        values = self._model.decision_function(matrix, self.decision_function_shape, self.n_jobs)
        return values.ravel() if len(self.classes_) == 2 else values

    @property
    def coef_(self) -> NDArray[np.float64]:
        """With the linear kernel, the weights of the features, of shape (n_pairs, n_features)."""
        if self._get_field("kernel") != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        coef: NDArray[np.float64] = self._get_field("coef")
        return coef

    @property
    def fit_status_(self) -> int:
        """0 if the fit converged, and otherwise 1."""
        return int(not self._get_field("converged"))

    @property
    def shape_fit_(self) -> tuple[int, int]:
        """Shape of the training data."""
        return self._get_field("n_samples"), self._get_field("n_features")

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        options = super()._build_options(X, attributes)
        if self.gamma is None or isinstance(self.gamma, str):
            check_choice("gamma", self.gamma, ("scale", "auto"))
            # The core computes "scale" when it is passed None.
            options["gamma"] = 1 / attributes["n_features_in_"] if self.gamma == "auto" else None
        return options

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
