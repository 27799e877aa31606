"""Naive Bayes for categorical features, such as strings, and for mixed features."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from mlx.classic._attributes import Attributes, MetadataAttribute
from mlx.classic._column_data import Column
from mlx.classic._column_encoder import ColumnEncoder
from mlx.classic._column_readers import read_columns
from mlx.classic._core import NaiveBayesModel
from mlx.classic._estimator import FitInput, get_feature_attributes
from mlx.classic._frames import (
    FrameEstimator,
    get_encoder_attributes,
    get_fitted_encoder,
    normalize_mixed_input,
)
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import resolve_column_kinds
from mlx.classic._parameters import Options
from mlx.naive_bayes._base import (
    BERNOULLI,
    CATEGORICAL,
    GAUSSIAN,
    MULTINOMIAL,
    BaseNaiveBayes,
    Densities,
    SampleWeights,
)
from mlx.naive_bayes._gaussian import BaseGaussianNB
from mlx.naive_bayes._remapping import find_unobserved_features, remap_model

_DENSITY_NAMES = (GAUSSIAN, CATEGORICAL, BERNOULLI, MULTINOMIAL)
# By the kind of a column. The other kinds are Gaussian.
_DEFAULT_DENSITIES = {"boolean": BERNOULLI, "nominal": CATEGORICAL, "ordinal": CATEGORICAL}


def _holds_category_codes(column: Column) -> bool:
    """Return whether the values can index the categories. Large integers are identifiers."""
    return (
        column.kind in ("number", "boolean")
        and not column.find_missing().all()
        and not column.has_large_integers()
    )


class BaseCategoricalNB(BaseNaiveBayes, FrameEstimator):
    """Encodes the categories of each feature, and exposes their counts and probabilities."""

    _model: NaiveBayesModel

    column_kinds_: Any = MetadataAttribute(lambda fields: ["number"] * len(fields["densities"]))
    categories_: Any = MetadataAttribute(lambda fields: [None] * len(fields["densities"]))

    @property
    def n_categories_(self) -> NDArray[np.int64]:
        """Number of categories of each categorical feature."""
        return np.array(self._get_field("n_categories"))

    @property
    def category_count_(self) -> list[FloatArray]:
        """For each categorical feature, the total weights, of shape (n_classes, n_categories)."""
        return self._split_field_by_feature("categorical_counts")

    @property
    def feature_log_prob_(self) -> list[FloatArray]:
        """For each categorical feature, the smoothed log-probabilities given the class."""
        return self._split_field_by_feature("categorical_logs")

    def _split_field_by_feature(self, name: str) -> list[FloatArray]:
        return np.hsplit(self._get_field_by_class(name), self.n_categories_.cumsum())[:-1]

    def _select_densities(self, columns: list[Column]) -> tuple[list[Column], Densities]:
        """Return the columns with the kinds to encode them by, and their densities."""
        return [
            column
            if column.kind == "ordinal" or _holds_category_codes(column)
            else column._replace(kind="nominal")
            for column in columns
        ], (self._density,)

    def _encode_batch(
        self, X: Any, weights: SampleWeights, is_first: bool
    ) -> tuple[FloatArray, Densities, Attributes]:
        columns = read_columns(X := normalize_mixed_input(X))
        if is_first:
            columns, densities = self._select_densities(columns)
            encoder = ColumnEncoder.from_columns(columns, empty_categories=True).extend_categories(
                columns, weights
            )
        else:
            self._check_fitted_feature_names(X)
            encoder, densities = self._extend_encoder(columns, weights)
        matrix = encoder.encode_matrix(X, columns=columns, unseen_code=np.nan, estimator=self)
        attributes = get_feature_attributes(X, matrix) if is_first else self._get_metadata()
        return matrix, densities, attributes | get_encoder_attributes(encoder)

    def _extend_encoder(
        self, columns: list[Column], weights: SampleWeights
    ) -> tuple[ColumnEncoder, Densities]:
        """Return the encoder and the densities that one fit to all batches so far would have."""
        encoder, densities = get_fitted_encoder(self), list(self._get_field("densities"))
        encoder.check_column_count(len(columns), "X", self)
        unobserved = np.flatnonzero(find_unobserved_features(self._model)).tolist()
        if newly_observed := [
            index for index in unobserved if not columns[index].find_missing().all()
        ]:
            batch_columns, batch_densities = self._select_densities(columns)
            batch_encoder = ColumnEncoder.from_columns(batch_columns, empty_categories=True)
            encoder = ColumnEncoder(list(encoder.kinds), list(encoder.categories))
            for index in newly_observed:
                encoder.kinds[index] = batch_encoder.kinds[index]
                encoder.categories[index] = batch_encoder.categories[index]
                densities[index] = batch_densities[index % len(batch_densities)]
        all_categories = encoder.extend_categories(columns, weights).categories
        categories = [
            column._replace(kind=kind).order_categories(new) if new and new != old else old
            for column, kind, old, new in zip(
                columns, encoder.kinds, encoder.categories, all_categories, strict=True
            )
        ]
        return ColumnEncoder(encoder.kinds, categories), tuple(densities)

    def _align_model(self, model: NaiveBayesModel, batch: FitInput) -> NaiveBayesModel:
        options = self._build_options(None, batch.attributes) | batch.options
        return remap_model(model, self.categories_, batch.attributes["categories_"], options)


class CategoricalNB(BaseCategoricalNB):
    """Naive Bayes for categorical features: non-negative integers, strings or categorical columns.

    Missing values, and categories that no training sample had, do not affect a prediction. As in
    scikit-learn, a number is truncated to an integer.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    min_categories : int or array-like of shape (n_features,), optional
        Minimum number of categories per feature. Those below it get their smoothed probability even
        if no sample has them.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_
        As for `MultinomialNB`.
    n_categories_ : ndarray of shape (n_features,)
        Number of categories of each feature.
    category_count_, feature_log_prob_ : list of ndarray of shape (n_classes, n_categories)
        For each feature, the total weight and the smoothed log-probability of each category in each
        class.
    categories_ : list of length n_features
        Categories of each feature, in the order of those arrays; None for a numeric feature.
    column_kinds_ : list of str of length n_features
        Type of each feature: "number", "date", "duration", "boolean", "nominal" or "ordinal".
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.naive_bayes import CategoricalNB
    >>> X, y = [["red", "round"], ["yellow", "long"]], ["cherry", "banana"]
    >>> CategoricalNB().fit(X, y).predict([["green", "long"]]).tolist()
    ['banana']
    """

    _density = CATEGORICAL

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        min_categories: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.min_categories = min_categories
        self.n_jobs = n_jobs

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        feature_count = attributes["n_features_in_"]
        minimums = np.asarray(0 if self.min_categories is None else self.min_categories)
        if minimums.dtype.kind not in "iu" or minimums.shape not in ((), (feature_count,)):
            raise ValueError(
                f"min_categories must be an integer, or {feature_count} of them, "
                f"got {self.min_categories!r}"
            )
        return super()._build_options(X, attributes) | {"min_categories": minimums.ravel()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


class MixedNB(BaseCategoricalNB, BaseGaussianNB):
    """Naive Bayes for mixed data frames, which selects each feature's density from its dtype.

    Numbers and dates are Gaussian, booleans Bernoulli, and strings and categories categorical.
    Missing values, and categories that no training sample had, do not affect a prediction.

    Parameters
    ----------
    kinds : list or dict, optional
        Overrides the densities: "gaussian", "categorical", "bernoulli" (a value above 0 counts as
        1) or "multinomial". A list has an entry for every feature, and a dict for some, by name.
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    var_smoothing : "auto" or float, default="auto"
        As for `GaussianNB`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    kinds_ : list of str of length n_features
        Density of each feature.
    classes_, class_count_, class_prior_, class_log_prior_, theta_, var_, epsilon_
        As for `GaussianNB`, over the Gaussian features.
    n_categories_, category_count_, feature_log_prob_
        As for `CategoricalNB`, over the categorical features.
    categories_, column_kinds_
        As for `CategoricalNB`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlx.naive_bayes import MixedNB
    >>> fruit = pd.DataFrame({"grams": [5, 7, 110, 130], "skin": ["red", None, "yellow", "green"]})
    >>> model = MixedNB().fit(fruit, ["cherry", "cherry", "banana", "banana"])
    >>> model.kinds_
    ['gaussian', 'categorical']
    >>> model.predict(pd.DataFrame({"grams": [None], "skin": ["red"]})).tolist()
    ['cherry']
    """

    def __init__(
        self,
        *,
        kinds: Sequence[str] | Mapping[Any, str] | None = None,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        var_smoothing: float | Literal["auto"] = "auto",
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kinds = kinds
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.var_smoothing = var_smoothing
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    @property
    def kinds_(self) -> list[str]:
        """Density of each feature."""
        return list(self._get_field("densities"))

    def _select_densities(self, columns: list[Column]) -> tuple[list[Column], Densities]:
        default_kinds = [_DEFAULT_DENSITIES.get(column.kind, GAUSSIAN) for column in columns]
        user_kinds = {} if self.kinds is None else self.kinds
        kinds = resolve_column_kinds(user_kinds, columns, default_kinds, _DENSITY_NAMES)
        converted_columns = [
            column._replace(kind="nominal") if kind == CATEGORICAL else column.to_quantitative()
            for column, kind in zip(columns, kinds, strict=True)
        ]
        return converted_columns, tuple(kinds)
