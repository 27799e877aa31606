from collections.abc import Mapping
from typing import Any, Self

from numpy.typing import ArrayLike

from mlx.classic._attributes import Attributes, ModelAttribute
from mlx.classic._core import PerceptronModel
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed, check_choice, check_flag, validate_float_array
from mlx.classic._parameters import Fields, Options, Parameter
from mlx.classic._supervised import BaseLinearClassifier


def _convert_to_float(name: str, value: object) -> float:
    return float(validate_float_array(name, [value], (1,))[0])


def _check_is_false(name: str, value: object) -> None:
    if value:
        raise ValueError(f"{name} is not supported, so it must be False, got {value!r}")


class Perceptron(BaseLinearClassifier):
    """Rosenblatt's perceptron, which updates its weights on each misclassified sample.

    Multiclass problems are one-vs-rest. If the classes are not linearly separable, it raises a
    ``ConvergenceWarning``.

    Parameters
    ----------
    penalty : {None, "l2", "l1", "elasticnet"}, default=None
        The regularization term.
    alpha : float, default=1e-4
        Strength of the regularization.
    l1_ratio : float, default=0.15
        Fraction of the L1 term in "elasticnet".
    fit_intercept : bool, default=True
        Whether to fit `intercept_`.
    max_iter : int, default=1000
        Maximum number of epochs.
    tol : float or None, default=1e-3
        Training stops after `n_iter_no_change` consecutive epochs in which the mean loss decreases
        by less than this, but not within the first 10,000 steps.
    shuffle : bool, default=True
        Whether to visit the samples in random order.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    eta0 : float, default=1.0
        The learning rate.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
        Each class uses one.
    random_state : int, RandomState or Generator, default=0
        Seeds the order of the samples.
    early_stopping, validation_fraction
        Early stopping is not supported.
    n_iter_no_change : int, default=5
        See `tol`.
    class_weight : dict or "balanced", optional
        Multipliers of the updates, by the sample's class.
    warm_start : bool, default=False
        Whether `fit` starts from the current coefficients.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
        Weights of the features.
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
        The bias terms.
    converged_ : bool
        Whether every binary classifier completed an epoch without a mistake.
    n_iter_ : int
        Maximum number of epochs over the binary classifiers.
    t_ : int
        Number of samples in those epochs, summed over all fits.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.linear_model import Perceptron
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Perceptron().fit(X, [0, 0, 0, 1]).predict(X).tolist()
    [0, 0, 0, 1]
    """

    _model_type = PerceptronModel
    _parameters = (
        Parameter("alpha", convert=_convert_to_float),
        Parameter("l1_ratio", convert=_convert_to_float),
        Parameter("validation_fraction", check=_convert_to_float),
        Parameter("early_stopping", check=_check_is_false),
        Parameter("warm_start", check=check_flag),
    )

    n_iter_ = ModelAttribute()
    t_ = ModelAttribute()
    converged_ = ModelAttribute()

    def __init__(
        self,
        *,
        penalty: str | None = None,
        alpha: float = 1e-4,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: bool | int = 0,
        eta0: float = 1.0,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: Mapping[Any, float] | str | None = None,
        warm_start: bool = False,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.eta0 = eta0
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train until an epoch has no mistakes, or until `tol` or `max_iter` stops it.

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

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train for one more epoch. The first call must list all `classes`."""
        if isinstance(self.class_weight, str):
            raise ValueError(
                f"class_weight={self.class_weight!r} is not supported by partial_fit; pass a dict"
            )
        return self._fit(X, y, sample_weight, is_partial=True, classes=classes)

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        options = super()._build_options(X, attributes)
        alpha, l1_ratio = options["alpha"], options["l1_ratio"]
        if not 0 <= l1_ratio <= 1:
            raise ValueError(f"l1_ratio must be from 0 to 1, got {l1_ratio}")
        if self.penalty is None:
            return options | {"l1": 0.0, "l2": 0.0}
        l1_fractions = {"l2": 0, "l1": 1, "elasticnet": l1_ratio}
        check_choice("penalty", self.penalty, tuple(l1_fractions))
        l1_fraction = l1_fractions[self.penalty]
        return options | {"l1": alpha * l1_fraction, "l2": alpha * (1 - l1_fraction)}

    def _get_stop_reason(self, fields: Fields) -> str | None:
        return (
            f"it still made mistakes after {fields['n_iter_']} epochs (max_iter={self.max_iter}). "
            "The classes may not be linearly separable"
        )
