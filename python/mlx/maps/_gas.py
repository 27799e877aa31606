from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import ModelAttribute
from mlx.classic._core import GrowingGasModel, NeuralGasModel
from mlx.classic._parameter_checks import Seed
from mlx.classic._parameters import Parameter
from mlx.maps._base import BaseVectorQuantizer, convert_initial_and_final


def _find_unit_components(gas: BaseVectorQuantizer) -> NDArray[np.int64]:
    """Connected component of each unit. ``unit_components_[labels_]`` clusters the samples."""
    check_is_fitted(gas)
    return gas._model.find_connected_components()


class NeuralGas(BaseVectorQuantizer):
    """Neural gas: each sample attracts all prototypes, with a strength that decays with their rank.

    Parameters
    ----------
    n_units : int, default=100
        Number of prototypes.
    n_epochs : int, optional
        Number of passes over the data. By default one, or enough for 300 samples per unit.
    learning_rate : (float, float), default=(0.5, 0.005)
        Initial and final learning rate of the best-matching unit.
    neighbor_range : (float, float), default=(10, 0.01)
        Initial and final number of distance ranks over which the rate decays by a factor of e.
    init : "random" or array-like of shape (n_units, n_features), default="random"
        Random samples, or the initial prototypes.
    shuffle : bool, default=True
        Whether to visit the samples in random order.
    random_state : int, RandomState or Generator, optional
        Seeds that order and the initialization.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
        Online updates use one.

    Attributes
    ----------
    prototypes_, labels_, hits_
        As for `SelfOrganizingMap`.
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of units that are the two nearest to some training sample.
    unit_components_ : ndarray of shape (n_units,)
        Connected component of each unit in the graph of `edges_`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.maps import NeuralGas
    >>> gas = NeuralGas(4, random_state=0).fit([[0], [1], [10], [11]])
    >>> len(gas.edges_), len(set(gas.unit_components_))
    (2, 2)
    """

    _model_type = NeuralGasModel
    _parameters = (
        Parameter("n_units", infer=lambda fields: len(fields["prototypes_"])),
        Parameter("learning_rate", convert=convert_initial_and_final),
        Parameter("neighbor_range", convert=convert_initial_and_final),
    )

    unit_components_ = property(_find_unit_components)

    def __init__(
        self,
        n_units: int = 100,
        *,
        n_epochs: int | None = None,
        learning_rate: tuple[float, float] = (0.5, 0.005),
        neighbor_range: tuple[float, float] = (10, 0.01),
        init: str | ArrayLike = "random",
        shuffle: bool = True,
        random_state: Seed = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_units = n_units
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.neighbor_range = neighbor_range
        self.init = init
        self.shuffle = shuffle
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs


class GrowingNeuralGas(BaseVectorQuantizer):
    """Fritzke's growing neural gas: inserts units where the error is largest, and ages out edges.

    Parameters
    ----------
    max_units : int, default=100
        Maximum number of prototypes.
    n_epochs : int, optional
        Number of passes over the data. By default one, or three times as many as it takes to reach
        `max_units`.
    insert_every : int, default=100
        Number of samples between insertions of a unit.
    learning_rate : float, default=0.1
        Learning rate of the best-matching unit.
    neighbor_rate : float, default=0.006
        Learning rate of the units that share an edge with it.
    max_age : int, default=50
        An edge is removed once its units have won this many times without being the two nearest.
    split_decay : float, default=0.5
        Multiplier of the errors of the two units between which a new one is inserted.
    error_decay : float, default=0.9995
        Multiplier of all errors after each sample.
    shuffle : bool, default=True
        Whether to visit the samples in random order.
    random_state : int, RandomState or Generator, optional
        Seeds that order and the initialization.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
        Online updates use one.

    Attributes
    ----------
    prototypes_, labels_, hits_, n_steps_
        As for `SelfOrganizingMap`. Further training may change the units' indices.
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of connected units.
    unit_components_ : ndarray of shape (n_units,)
        Connected component of each unit in the graph of `edges_`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from mlx.maps import GrowingNeuralGas
    >>> X, ring = make_circles(1000, factor=0.5, noise=0.02, random_state=0)
    >>> gas = GrowingNeuralGas(max_units=50, random_state=0).fit(X)
    >>> len(set(zip(ring, gas.unit_components_[gas.labels_])))
    2
    """

    _model_type = GrowingGasModel
    _parameters = (Parameter("max_units", infer=lambda fields: len(fields["prototypes_"])),)

    n_steps_ = ModelAttribute()
    unit_components_ = property(_find_unit_components)

    def __init__(
        self,
        max_units: int = 100,
        *,
        n_epochs: int | None = None,
        insert_every: int = 100,
        learning_rate: float = 0.1,
        neighbor_rate: float = 0.006,
        max_age: int = 50,
        split_decay: float = 0.5,
        error_decay: float = 0.9995,
        shuffle: bool = True,
        random_state: Seed = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
    ) -> None:
        self.max_units = max_units
        self.n_epochs = n_epochs
        self.insert_every = insert_every
        self.learning_rate = learning_rate
        self.neighbor_rate = neighbor_rate
        self.max_age = max_age
        self.split_decay = split_decay
        self.error_decay = error_decay
        self.shuffle = shuffle
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on each sample of `X` once.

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
