from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import ModelAttribute
from mlx.classic._core import SomModel
from mlx.classic._input import validate_sample_weight
from mlx.classic._parameter_checks import Seed
from mlx.classic._parameters import Parameter
from mlx.maps._base import BaseVectorQuantizer, convert_initial_and_final


def _convert_shape(name: str, shape: Any) -> tuple[int, ...]:
    if np.shape(shape) != (2,) or not all(
        size is not True and isinstance(size, Integral) for size in shape
    ):
        raise TypeError(f"{name} must be two integers, rows and columns, got {shape!r}")
    return tuple(shape)


def _convert_radius(name: str, radius: Any) -> tuple[float | None, ...]:
    return (None, None) if radius is None else convert_initial_and_final(name, radius)


class SelfOrganizingMap(BaseVectorQuantizer):
    """Kohonen's self-organizing map: a lattice of prototypes in which neighbors are similar.

    Missing values are skipped, both in matching and in learning.

    Parameters
    ----------
    shape : (int, int), default=(10, 10)
        Rows and columns of the lattice. Units are indexed in row-major order.
    n_epochs : int, optional
        Number of passes over the data. By default 10; for online training, at least enough for 500
        samples per unit.
    lattice : {"rectangular", "hexagonal"}, default="rectangular"
        Topology of the lattice.
    wrap : bool, default=False
        Whether the lattice is a torus. A hexagonal lattice then needs an even number of rows.
    neighborhood : {"gaussian", "cut_gaussian", "bubble", "epanechnikov"}, default="gaussian"
        The kernel of lattice distance that weights an update. All but "gaussian" are zero beyond
        the radius.
    radius : (float, float), optional
        Initial and final neighborhood radius. A larger final radius gives a smoother map, and a
        smaller one a closer fit. The defaults depend on `shape` and `neighborhood`.
    training : {"batch", "online"}, default="batch"
        Whether the prototypes are updated after each epoch or after each sample.
    learning_rate : float, default=0.5
        Initial learning rate of online training. It decays to 1/50 of this value.
    init : "pca", "random" or array-like of shape (n_units, n_features), default="pca"
        Initial prototypes: along the principal axes of a subset of the data, random samples, or
        explicit values.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", the prototypes have unit length.
    shuffle : bool, default=True
        Whether online training visits the samples in random order.
    random_state : int, RandomState or Generator, optional
        Seeds that order and a random initialization. With the defaults, nothing is random.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
        Online updates use one.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_units, n_features)
        The codebook vectors.
    labels_ : ndarray of shape (n_samples,)
        Best-matching unit of each sample of the last `fit` or `partial_fit`.
    hits_ : ndarray of shape (n_units,)
        Total weight of those samples at each unit.
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of units that are adjacent on the lattice.
    positions_ : ndarray of shape (n_units, 2)
        Lattice coordinates of the units.
    u_matrix_ : ndarray of shape `shape`
        Mean distance from each prototype to those of the adjacent units.
    n_steps_ : int
        Number of samples processed, summed over all epochs.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> import numpy as np
    >>> from mlx.maps import SelfOrganizingMap
    >>> x = np.linspace(0, 1, 200)
    >>> som = SelfOrganizingMap((1, 20)).fit(np.c_[x, 2 * x])
    >>> som.impute([[0.51, np.nan]]).round(1)
    array([[0.5, 1. ]])
    """

    _model_type = SomModel
    _model: SomModel
    _parameters = (
        Parameter(
            "shape", convert=_convert_shape, infer=lambda fields: (fields["rows"], fields["cols"])
        ),
        Parameter("lattice", infer="hexagonal"),  # The saved field holds the type of the lattice.
        Parameter("wrap", infer="wrapped"),
        Parameter("metric", infer="metric"),
        Parameter("radius", convert=_convert_radius),
    )

    n_steps_ = ModelAttribute()

    def __init__(
        self,
        shape: tuple[int, int] = (10, 10),
        *,
        n_epochs: int | None = None,
        lattice: str = "rectangular",
        wrap: bool = False,
        neighborhood: str = "gaussian",
        radius: tuple[float, float] | None = None,
        training: str = "batch",
        learning_rate: float = 0.5,
        init: str | ArrayLike = "pca",
        metric: str = "euclidean",
        shuffle: bool = True,
        random_state: Seed = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.n_epochs = n_epochs
        self.lattice = lattice
        self.wrap = wrap
        self.neighborhood = neighborhood
        self.radius = radius
        self.training = training
        self.learning_rate = learning_rate
        self.init = init
        self.metric = metric
        self.shuffle = shuffle
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train online on each sample of `X` once.

        The radius and the learning rate reach their final values after 500 samples per unit, or
        after `fit`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit_batch(X, sample_weight)

    def topographic_error(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the fraction of samples whose two nearest units are not adjacent.

        Diagonal neighbors count as adjacent.
        """
        matrix = self._validate_predict_input(X)
        return self._model.topographic_error(
            matrix, validate_sample_weight(sample_weight, len(matrix)), self.n_jobs
        )

    @property
    def positions_(self) -> NDArray[np.float64]:
        """Lattice coordinates (x, y), of shape (n_units, 2). Adjacent units are 1 apart."""
        check_is_fitted(self)
        return self._model.compute_positions()

    @property
    def u_matrix_(self) -> NDArray[np.float64]:
        """Each prototype's mean distance to its lattice neighbors, in the lattice's shape."""
        row_count = self._get_field("rows")
        return self._model.compute_u_matrix().reshape(row_count, -1)
