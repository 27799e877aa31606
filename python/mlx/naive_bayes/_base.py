"""The base of the naive Bayes classifiers, which differ only in their features' densities."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._core import NaiveBayesModel
from mlx.classic._estimator import FitInput
from mlx.classic._input import validate_sample_weight
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import check_flag, validate_float_array, validate_priors
from mlx.classic._parameters import Options, Parameter
from mlx.classic._supervised import BaseBayesClassifier

type SampleWeights = NDArray[np.float64] | None
# The name of each feature's density. As an option, a single name applies to all features.
type Densities = tuple[str, ...]

GAUSSIAN, CATEGORICAL = "gaussian", "categorical"
BERNOULLI, MULTINOMIAL = "bernoulli", "multinomial"
_MIN_ALPHA = 1e-10


class BaseNaiveBayes(BaseBayesClassifier):
    _model_type = NaiveBayesModel
    _allows_nan = True
    _density: ClassVar[str]
    _parameters: ClassVar[tuple[Parameter, ...]] = (Parameter("force_alpha", check=check_flag),)

    class_count_ = ModelAttribute()
    class_log_prior_ = ModelAttribute()
    classes_ = MetadataAttribute(lambda fields: np.arange(len(fields["class_count_"])))
    # The saved field "densities" names the distribution of each feature.
    n_features_in_ = MetadataAttribute(lambda fields: len(fields["densities"]))

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate the densities of each class.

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
        """Add a batch of samples. The result equals that of one `fit` to all samples so far.

        The first call must list all `classes` that any batch will have.
        """
        return self._fit(X, y, sample_weight, is_partial=True, classes=classes)

    def _fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        is_partial: bool = False,
        classes: ArrayLike | None = None,
    ) -> Self:
        # `X` is converted last, since a sample of weight 0 must not contribute categories.
        previous = self.__dict__.get("_model") if is_partial else None
        class_attributes = {} if previous is None else {"classes_": self.classes_}
        y = self._encode_targets(y, class_attributes, is_partial, classes)
        weights = validate_sample_weight(sample_weight, len(y))
        matrix, densities, attributes = self._encode_batch(X, weights, is_first=previous is None)
        fit_input = FitInput(matrix, attributes | class_attributes, {"densities": densities})
        if previous is not None:
            previous = self._align_model(previous, fit_input)
        return self._fit_prepared(fit_input, y, weights, previous, is_partial)

    def _encode_batch(
        self, X: Any, weights: SampleWeights, is_first: bool
    ) -> tuple[FloatArray, Densities, Attributes]:
        """Return `X` as the core takes it, its features' densities, and the metadata."""
        matrix, attributes, _ = self._prepare_fit_input(X, is_resumed=not is_first)
        return matrix, (self._density,), attributes

    def _align_model(self, model: NaiveBayesModel, batch: FitInput) -> NaiveBayesModel:
        """Return `model` with the densities and the category codes of `batch`."""
        return model

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        options = super()._build_options(X, attributes)
        if "alpha" in options:
            shape = () if isinstance(self.alpha, Real) else (attributes["n_features_in_"],)
            alpha = validate_float_array("alpha", self.alpha, shape)
            if not self.force_alpha:
                # A negative value is left for the core to reject.
                alpha = np.where(alpha < 0, alpha, np.maximum(alpha, _MIN_ALPHA))
            options["alpha"] = alpha
        priors_name = "priors" if "priors" in options else "class_prior"
        options["priors"] = validate_priors(
            priors_name, options[priors_name], attributes["classes_"]
        )
        return options

    def _get_field_by_class(self, name: str) -> FloatArray:
        """Return a flat field with one row per class."""
        values: FloatArray = self._get_field(name).reshape(len(self.classes_), -1)
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self._density in (MULTINOMIAL, CATEGORICAL)
        tags.classifier_tags.poor_score = self._density != GAUSSIAN
        return tags
