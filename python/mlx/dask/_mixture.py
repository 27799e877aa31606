"""Gaussian mixtures over chunks: one pass per EM iteration sums the sufficient statistics."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from mlx.classic import _core
from mlx.classic._attributes import Attributes
from mlx.classic._input import convert_to_matrix
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import resolve_seed
from mlx.classic._progress import ProgressBar
from mlx.cluster import KMeans
from mlx.dask._chunks import Chunk, ChunkedDataset, check_count_parameter
from mlx.dask._kmeans import fit_kmeans
from mlx.dask._sampling import sample_rows
from mlx.mixture import GaussianMixture

_MIN_SAMPLE_SIZE = 2000
# The model fields that each initialization parameter determines.
_FIELDS_BY_INIT_PARAMETER = {
    "weights_init": ["weights_"],
    "means_init": ["means_"],
    "precisions_init": ["covariances_", "precisions_cholesky_"],
}


class _VarianceFloorInput(NamedTuple):
    """The statistics from which the core derives the lower bounds on the variances."""

    feature_variances: FloatArray
    sample: FloatArray


def fit_mixture(estimator: Any, dataset: ChunkedDataset) -> tuple[Any, Attributes]:
    """Returns the core's model with the highest lower bound, and the fitted attributes."""
    check_count_parameter(estimator, "n_init", 1)
    check_count_parameter(estimator, "max_iter", 0)
    seed, k = resolve_seed(estimator.random_state), estimator.n_components
    is_integer = isinstance(k, int | np.integer)
    sample_size = max(_MIN_SAMPLE_SIZE, 10 * k) if is_integer else _MIN_SAMPLE_SIZE
    sample, attributes = sample_rows(dataset, clone(estimator), sample_size, seed)
    options = estimator._build_options(None, {})
    floor_input = _VarianceFloorInput(
        _compute_feature_variances(dataset, sample), _gather_floor_sample(dataset)
    )
    if estimator.warm_start and estimator.__sklearn_is_fitted__():
        _check_warm_start(estimator, sample, attributes, options)
        initial_models = [estimator._model]
    else:
        initial_models = _create_initial_models(estimator, dataset, sample, floor_input, seed)
    models = [_run_em(estimator, dataset, model, floor_input, options) for model in initial_models]
    best_model = max(models, key=lambda model: model.get_fields()["lower_bound_"])
    estimator._warn_if_not_converged(best_model.get_fields())
    return best_model, attributes


def _check_warm_start(
    estimator: Any, sample: FloatArray, attributes: Attributes, options: dict[str, Any]
) -> None:
    """Raises ValueError if the fitted model does not match the columns or the parameters."""
    expected = list(getattr(estimator, "feature_names_in_", ()))
    actual = list(attributes.get("feature_names_in_", ()))
    if actual != expected:
        raise ValueError(
            f"warm_start needs the columns of the previous fit, {expected}, got {actual}"
        )
    # A fit without iterations makes the core compare the model with the options.
    no_init = dict.fromkeys(_FIELDS_BY_INIT_PARAMETER, np.empty(0))
    trial_options = options | no_init | {"max_iter": 0, "progress": None}
    _core.MixtureModel.fit(sample, None, None, trial_options, estimator._model)


def _run_em(
    estimator: Any,
    dataset: ChunkedDataset,
    initial_model: Any,
    floor_input: _VarianceFloorInput,
    options: dict[str, Any],
) -> Any:
    model = (
        initial_model.with_field("n_iter_", 0)
        .with_field("converged_", False)
        .with_field("lower_bounds_", [])
        .with_field("labels_", [])
    )
    with ProgressBar(estimator.verbose) as progress:
        for iteration in range(estimator.max_iter):
            sums = dataset.sum_chunks(_accumulate_sums, model)
            model = _core.update_mixture(model, sums, *floor_input, options)
            if progress:
                progress("EM", iteration + 1, estimator.max_iter)
            if model.get_fields()["converged_"]:
                break
    return model


def _accumulate_sums(chunk: Chunk, model: Any) -> FloatArray:
    """Runs the E-step. Each component's row holds its weight, then its centered moments.

    Element [0, -1] is the log-likelihood.
    """
    return _core.accumulate_mixture(model, convert_to_matrix(chunk.X), chunk.weights, "posterior")


def _accumulate_hard_sums(chunk: Chunk, model: Any) -> FloatArray:
    """Like `_accumulate_sums`, but assigns each row entirely to its nearest mean."""
    return _core.accumulate_mixture(
        model, convert_to_matrix(chunk.X), chunk.weights, "nearest_mean"
    )


def _compute_feature_variances(dataset: ChunkedDataset, sample: FloatArray) -> FloatArray:
    single_gaussian = GaussianMixture(covariance_type="diag", max_iter=0).fit(sample[:1])._model
    sums = dataset.sum_chunks(_accumulate_hard_sums, single_gaussian)[0]
    first_moments, second_moments = (sums[1:-1] / sums[0]).reshape(-1, 2).T
    return np.maximum(second_moments - first_moments**2, 0)  # type: ignore[no-any-return]


def _gather_floor_sample(dataset: ChunkedDataset) -> FloatArray:
    """Returns the rows from which an in-memory fit would estimate the variance floors."""
    chunk_indices, chunk_weights = zip(*dataset.map_chunks(_sum_chunk_weights), strict=True)
    boundaries = np.cumsum([0, *chunk_weights])
    preceding_weights = dict(zip(chunk_indices, boundaries[:-1], strict=True))
    return np.concatenate(dataset.map_chunks(_select_floor_rows, preceding_weights, boundaries[-1]))


def _sum_chunk_weights(chunk: Chunk) -> tuple[int, float]:
    return chunk.chunk_index, chunk.get_row_weights().sum()


def _select_floor_rows(
    chunk: Chunk, preceding_weights: dict[int, float], total_weight: float
) -> FloatArray:
    X = convert_to_matrix(chunk.X)
    preceding_weight = preceding_weights[chunk.chunk_index]
    return X[_core.select_floor_sample(len(X), chunk.weights, preceding_weight, total_weight)]


def _create_initial_models(
    estimator: Any,
    dataset: ChunkedDataset,
    sample: FloatArray,
    floor_input: _VarianceFloorInput,
    seed: int,
) -> list[Any]:
    """Returns one model for each restart."""
    n_init = estimator.n_init if estimator.means_init is None else 1
    models = [
        _initialize_model(estimator, dataset, sample, floor_input, (seed + restart) % 2**64)
        for restart in range(n_init)
    ]
    if estimator.means_init is None and estimator.init_params == "kmeans" and estimator.max_iter:
        # k-means over chunks uses only unscaled features, while an in-memory fit also tries
        # rescaled ones. So add a fit of the sample, and drop the model of lowest likelihood.
        models.append(_fit_sample(estimator, sample, seed))
        models.remove(
            min(models, key=lambda model: dataset.sum_chunks(_accumulate_sums, model)[0, -1])
        )
    return models


def _fit_sample(estimator: Any, sample: FloatArray, seed: int) -> Any:
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        model = clone(estimator).set_params(random_state=seed, verbose=0).fit(sample)._model
    return model.with_field("lower_bound_", -np.inf)


def _initialize_model(
    estimator: Any,
    dataset: ChunkedDataset,
    sample: FloatArray,
    floor_input: _VarianceFloorInput,
    seed: int,
) -> Any:
    """Assigns each row to the nearest of `means_init` or the k-means centers, as in memory."""
    trial = clone(estimator).set_params(max_iter=0, n_init=1, random_state=seed, verbose=0)
    sample_model = trial.fit(sample)._model
    if estimator.means_init is None:
        if estimator.init_params != "kmeans":
            return sample_model
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            kmeans_model, _ = fit_kmeans(KMeans(estimator.n_components, random_state=seed), dataset)
        centers = kmeans_model.get_fields()["cluster_centers_"]
        sample_model = trial.set_params(means_init=centers).fit(sample)._model
    sums = dataset.sum_chunks(_accumulate_hard_sums, sample_model)
    if not sums[:, 0].all():  # a component has no rows
        return sample_model
    model = _core.update_mixture(
        sample_model, sums, *floor_input, estimator._build_options(None, {})
    )
    for parameter, fields in _FIELDS_BY_INIT_PARAMETER.items():
        if getattr(estimator, parameter) is not None:
            for field in fields:
                model = model.with_field(field, sample_model.get_fields()[field])
    return model.with_field("lower_bound_", -np.inf)
