from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._core import AdalineModel
from mlx.classic._parameter_checks import Seed, validate_float_array
from mlx.classic._parameters import Fields, Parameter, convert_number_or_auto
from mlx.classic._supervised import BaseRegressor
from mlx.classic._targets import validate_regression_targets


class Adaline(BaseRegressor):
    """A linear neuron, trained by least squares or by the LMS rule ``w += eta * (d - w.x) * x``.

    To classify two classes, fit targets of -1 and 1 and take the sign of `predict`.

    Parameters
    ----------
    solver : {"analytic", "batch", "online"}, default="analytic"
        Solve in closed form, apply the mean of the samples' updates once per epoch, or update after
        each sample. If the least-squares solution is not unique, "analytic" returns the one with
        the minimum norm on standardized features (without `fit_intercept`, scaled to unit RMS).
    fit_intercept : bool, default=True
        Whether to fit `intercept_`.
    learning_rate : float or "auto", default="auto"
        A number is eta in the LMS rule. "auto" updates as if the features were standardized, never
        diverges, and decays over time with the online solver.
    momentum : float, default=0.0
        Fraction of the previous update that is added to the next.
    max_iter : int, default=1000
        Maximum number of epochs.
    tol : float or None, default=1e-4
        Minimum relative decrease in the loss that counts as an improvement.
    n_iter_no_change : int, default=5
        Training stops after this many consecutive epochs without an improvement.
    shuffle : bool, default=True
        Whether the online solver visits the samples in random order.
    record_path : bool, default=False
        Whether to store `path_`.
    random_state : int, RandomState or Generator, optional
        Seeds the order of the samples.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
        The online solver uses one.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Weights of the features.
    intercept_ : float
        The bias term.
    loss_curve_ : ndarray of shape (n_epochs,)
        Half the mean squared error: after each batch epoch, or during each online epoch.
    path_ : ndarray of shape (n_updates + 1, n_features + 1)
        `coef_` and `intercept_` initially and after each update. Defined only with `record_path`.
    n_iter_ : int
        Number of epochs.
    converged_ : bool
        Whether the stopping criterion was met.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.linear_model import Adaline
    >>> X, d = [[0.1], [0.9], [2.1], [2.9], [4.1]], [0, 1, 2, 3, 4]
    >>> Adaline(fit_intercept=False).fit(X, d).coef_.round(5)
    array([0.99179])
    """

    _model_type = AdalineModel
    _parameters = (Parameter("learning_rate", convert=convert_number_or_auto),)

    # The model stores one row per output, and there is one output.
    coef_ = ModelAttribute(
        decode=lambda self, name, coef: coef[0],
        encode=lambda self, name, coef: validate_float_array(name, coef, self.coef_.shape)[None],
    )
    intercept_ = ModelAttribute(
        decode=lambda self, name, intercept: intercept[0],
        encode=lambda self, name, intercept: np.ravel(intercept),
    )
    loss_curve_ = ModelAttribute()
    n_iter_ = ModelAttribute()
    converged_ = ModelAttribute()
    n_features_in_ = MetadataAttribute(lambda fields: fields["coef_"].shape[1])

    def __init__(
        self,
        solver: str = "analytic",
        *,
        fit_intercept: bool = True,
        learning_rate: float | str = "auto",
        momentum: float = 0.0,
        max_iter: int = 1000,
        tol: float | None = 1e-4,
        n_iter_no_change: int = 5,
        shuffle: bool = True,
        record_path: bool = False,
        random_state: Seed = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.shuffle = shuffle
        self.record_path = record_path
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the weights to the targets `y`, of shape (n_samples,).

        The weights `sample_weight`, of shape (n_samples,), act as repetition counts.
        """
        return self._fit(X, y, sample_weight)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one more epoch: online, unless `solver` is "batch"."""
        return self._fit(X, y, sample_weight, is_partial=True)

    @property
    def path_(self) -> NDArray[np.float64]:
        """With `record_path`: `coef_` followed by `intercept_`, initially and after each update."""
        path: NDArray[np.float64] = self._get_field("path")
        if not len(path):
            raise AttributeError("path_ requires record_path=True")
        return path.reshape(-1, self.n_features_in_ + 1)

    def _encode_targets(
        self, y: Any, attributes: Attributes, is_partial: bool, classes: ArrayLike | None
    ) -> Any:
        targets, is_vector = validate_regression_targets(y)
        if not is_vector:
            column_or_1d(targets, warn=True)
        return targets

    def _get_stop_reason(self, fields: Fields) -> str | None:
        return None if self.tol is None else super()._get_stop_reason(fields)
