"""The base of the self-organizing map and the neural gases."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._attributes import MetadataAttribute, ModelAttribute
from mlx.classic._clusterer import BasePrototypeClusterer
from mlx.classic._input import convert_to_matrix, validate_sample_weight
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import validate_float_array
from mlx.classic._parameters import Parameter

if TYPE_CHECKING:
    from mlx.classic._core import Codebook


def convert_initial_and_final(name: str, values: Any) -> tuple[float, ...]:
    """Convert the initial and the final value of a schedule."""
    return tuple(validate_float_array(name, np.asarray(values), (2,)))


def _convert_init(name: str, init: Any) -> Any:
    """Return prototypes as a matrix, and the name of a method unchanged."""
    if isinstance(init, str) or not np.ndim(init):
        return init
    prototypes = np.asarray(init)
    return convert_to_matrix(
        prototypes.reshape(-1, prototypes.shape[2]) if prototypes.ndim == 3 else prototypes, name
    )


def _encode_prototypes(estimator: BaseVectorQuantizer, name: str, prototypes: Any) -> Any:
    if np.shape(prototypes) != (shape := estimator.prototypes_.shape):
        raise ValueError(f"{name} must have the shape {shape}, got {np.shape(prototypes)}")
    return prototypes


class BaseVectorQuantizer(BasePrototypeClusterer):
    """Distances use only a sample's observed features. An all-missing sample gets the label -1."""

    _model: Codebook
    _allows_nan = True
    _parameters: ClassVar[tuple[Parameter, ...]] = (Parameter("init", convert=_convert_init),)

    prototypes_ = ModelAttribute(encode=_encode_prototypes)
    edges_ = ModelAttribute(
        decode=lambda self, name, edges: edges.reshape(-1, 2),
        encode=lambda self, name, edges: np.ravel(edges),
    )
    hits_ = ModelAttribute()
    n_features_in_ = MetadataAttribute(lambda fields: fields["prototypes_"].shape[1])

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the prototypes.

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
        return self._fit(X, sample_weight=sample_weight)

    def impute(self, X: ArrayLike) -> FloatArray:
        """Return a copy of `X` with missing values filled from each sample's best-matching unit.

        To predict some features from the others, pass them as NaN. An all-missing sample gets the
        mean of the prototypes, weighted by their hits.
        """
        matrix = self._validate_predict_input(X)
        return self._model.impute(matrix, self.n_jobs)

    def quantization_error(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean distance from a sample to its best-matching unit."""
        matrix = self._validate_predict_input(X)
        return self._model.quantization_error(
            matrix, validate_sample_weight(sample_weight, len(matrix)), self.n_jobs
        )

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the negative quantization error, so that higher is better."""
        return -self.quantization_error(X, sample_weight)

    def hits(self, X: ArrayLike) -> NDArray[np.int64]:
        """Count the samples that each unit matches best. `hits_` is this for the training data."""
        return np.bincount(self.predict(X) + 1, minlength=self._n_features_out + 1)[1:]

    def transitions(self, X: ArrayLike | None = None) -> NDArray[np.int64]:
        """Count how often unit i is followed by unit j, in an array of shape (n_units, n_units).

        The samples must be in time order. By default they are the training samples. An all-missing
        sample interrupts the sequence.
        """
        if X is None and not len(self._get_field("labels_")):
            raise ValueError("X is required, since this fit did not store labels")
        labels: Any = self._get_field("labels_") if X is None else self.predict(X)
        return self._model.count_transitions(labels).reshape(self._n_features_out, -1)

    def _fit_batch(self, X: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        """Implement `partial_fit`. A later batch without any observed value is skipped."""
        previous = self.__dict__.get("_model")
        fit_input = self._prepare_fit_input(X, is_resumed=previous is not None)
        if previous is not None and np.isnan(fit_input.X[0]).all() and np.isnan(fit_input.X).all():
            return self
        return self._fit_prepared(fit_input, None, sample_weight, previous, is_partial=True)

    @property
    def _n_features_out(self) -> int:
        return len(self.prototypes_)
