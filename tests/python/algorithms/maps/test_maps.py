"""`SelfOrganizingMap` against NumPy references, and behavior shared with the neural gases."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from datasets import EDGE_CASES, make_blobs, make_edge_case_data
from estimators import assert_same_bits, get_fitted_attributes
from mlx.maps import GrowingNeuralGas, NeuralGas, SelfOrganizingMap
from reference_maps import (
    compute_neighborhood_weights,
    compute_squared_distances,
    compute_squared_lattice_distances,
    run_batch_som_epoch,
    train_online_som,
)

parametrize_estimator = pytest.mark.parametrize(
    "estimator_class", [SelfOrganizingMap, NeuralGas, GrowingNeuralGas]
)
parametrize_lattice = pytest.mark.parametrize(
    "lattice_params",
    [
        {"lattice": name, "wrap": wrap}
        for name in ("rectangular", "hexagonal")
        for wrap in (False, True)
    ],
    ids=str,
)
parametrize_neighborhood = pytest.mark.parametrize(
    "neighborhood", ["gaussian", "cut_gaussian", "bubble", "epanechnikov"]
)


def insert_missing_values(X, missing_fraction=0.2):
    """Returns a copy of `X` with random NaN values. Each row keeps one observed value or more."""
    is_missing = np.random.default_rng(1).random(X.shape) < missing_fraction
    is_missing[np.arange(len(X)), np.arange(len(X)) % X.shape[1]] = False
    return np.where(is_missing, np.nan, X).astype(X.dtype)


@parametrize_lattice
@parametrize_neighborhood
@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_som_batch_training_matches_reference(lattice_params, neighborhood, missing_fraction):
    complete = make_blobs(400, 5, center_std=1)[0]
    X, init = insert_missing_values(complete, missing_fraction), complete[:28]
    weights = np.random.default_rng(0).integers(0, 3, 400) / 3
    squared_lattice_distances = compute_squared_lattice_distances((4, 7), **lattice_params)
    model = SelfOrganizingMap(
        (4, 7),
        n_epochs=3,
        radius=(4.1, 1.1),
        init=init,
        neighborhood=neighborhood,
        **lattice_params,
    )
    W = init
    # With a Gaussian neighborhood, all epochs but the first and the last are over-relaxed.
    relaxation_factors = (1, 1.75 if neighborhood == "gaussian" else 1, 1)
    for radius, relaxation in zip(np.geomspace(4.1, 1.1, 3), relaxation_factors, strict=True):
        H = compute_neighborhood_weights(squared_lattice_distances, radius, neighborhood)
        W = W + relaxation * (run_batch_som_epoch(X, weights, W, H) - W)
    # With "bubble", units whose neighborhoods contain the same samples tie.
    if neighborhood != "bubble":
        np.testing.assert_allclose(model.fit(X, sample_weight=weights).prototypes_, W, atol=1e-9)
    H = compute_neighborhood_weights(squared_lattice_distances, 1.1, neighborhood)
    model.set_params(n_epochs=1).fit(X, sample_weight=weights)
    np.testing.assert_allclose(
        model.prototypes_, run_batch_som_epoch(X, weights, init, H), atol=1e-9
    )
    np.testing.assert_allclose(model.hits_, np.bincount(model.labels_, weights, 28))


@parametrize_lattice
@parametrize_neighborhood
def test_som_online_training_matches_reference(lattice_params, neighborhood):
    complete = make_blobs(250, 3, center_std=1)[0]
    X, init = insert_missing_values(complete), complete[:54]
    model = SelfOrganizingMap(
        (6, 9),
        n_epochs=1,
        radius=(3.1, 1.1),
        init=init,
        training="online",
        shuffle=False,
        neighborhood=neighborhood,
        **lattice_params,
    ).fit(X)
    # The radius and the default learning rate for each of the 250 samples.
    schedules = np.geomspace(3.1, 1.1, 250), np.geomspace(0.5, 0.01, 250)
    expected = train_online_som(
        X,
        init,
        compute_squared_lattice_distances((6, 9), **lattice_params),
        *schedules,
        neighborhood,
    )
    np.testing.assert_allclose(model.prototypes_, expected, atol=1e-9)


@pytest.mark.parametrize(
    "model", [SelfOrganizingMap((3, 4), init=make_blobs(12)[0]), GrowingNeuralGas(max_age=5)]
)
def test_map_partial_fit_is_independent_of_batch_boundaries(model):
    X = make_blobs(3000)[0]
    reference = type(model)(**model.set_params(shuffle=False).get_params()).partial_fit(X)
    for batch in np.split(X, [2, 3, 1234]):
        model.partial_fit(batch)
    np.testing.assert_allclose(model.prototypes_, reference.prototypes_, atol=1e-9)
    np.testing.assert_array_equal(model.edges_, reference.edges_)
    assert model.n_steps_ == 3000


@parametrize_neighborhood
@pytest.mark.parametrize(
    "params", [{}, {"lattice": "hexagonal"}, {"training": "online"}, {"shape": (20, 20)}], ids=str
)
def test_som_unfolds_over_unit_square(neighborhood, params):
    X = np.random.default_rng(0).random((4000, 2))
    som = SelfOrganizingMap(neighborhood=neighborhood, random_state=0, **params).fit(X)
    assert som.topographic_error(X) < 0.05
    # A uniform grid has a quantization error of about 0.38 times its spacing.
    assert som.quantization_error(X) < 0.55 / som.shape[0]


def test_som_wrapped_chain_is_evenly_spaced_on_circle():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 1000)
    som = SelfOrganizingMap((1, 24), wrap=True).fit(np.c_[np.cos(angle), np.sin(angle)])
    np.testing.assert_allclose(som.u_matrix_, 2 * np.pi / 24, rtol=0.3)


@parametrize_lattice
def test_som_attributes_and_methods_match_definitions(lattice_params):
    X = insert_missing_values(make_blobs(500, center_std=1)[0])
    som = SelfOrganizingMap((4, 5), **lattice_params).fit(X)
    squared_lattice_distances = compute_squared_lattice_distances((4, 5), **lattice_params)
    distances = np.sqrt(compute_squared_distances(X[:, None], som.prototypes_))
    best, second_best = distances.argsort(1)[:, :2].T
    transitions = np.zeros((20, 20), int)
    np.add.at(transitions, (best[:-1], best[1:]), 1)
    is_adjacent = squared_lattice_distances == 1
    u_matrix = (cdist(som.prototypes_, som.prototypes_) * is_adjacent).sum(1) / is_adjacent.sum(1)

    np.testing.assert_array_equal(som.edges_, np.argwhere(np.triu(is_adjacent)))
    np.testing.assert_allclose(
        cdist(som.positions_, som.positions_) ** 2,
        compute_squared_lattice_distances((4, 5), lattice_params["lattice"]),
    )
    np.testing.assert_allclose(som.transform(X), distances)
    np.testing.assert_allclose(som.u_matrix_, u_matrix.reshape(4, 5))
    np.testing.assert_array_equal(som.hits(X), np.bincount(best, minlength=20))
    np.testing.assert_array_equal(som.transitions(), transitions)
    np.testing.assert_array_equal(som.transitions(X[::-1]), transitions.T)
    np.testing.assert_array_equal(som.impute(X), np.where(np.isnan(X), som.prototypes_[best], X))
    assert som.quantization_error(X) == pytest.approx(distances.min(1).mean())
    # Diagonal neighbors, at a squared lattice distance of 2, are not topographic errors.
    assert som.topographic_error(X) == pytest.approx(
        (squared_lattice_distances[best, second_best] > 2).mean()
    )


@pytest.mark.parametrize("dataset", EDGE_CASES)
@pytest.mark.parametrize(("n_features", "dtype"), [(3, np.float64), (90, np.float32)])
def test_som_best_units_match_brute_force(dataset, n_features, dtype):
    X = make_edge_case_data(dataset, 600, n_features, dtype)
    for data in (X, insert_missing_values(X, 1 / n_features)):
        som = SelfOrganizingMap((7, 7)).fit(data)
        squared_distances = compute_squared_distances(data[:, None].astype(float), som.prototypes_)
        np.testing.assert_allclose(
            squared_distances[np.arange(600), som.labels_],
            squared_distances.min(1),
            rtol=1e-9,
            atol=1e-20,
        )
        np.testing.assert_array_equal(som.predict(data), som.labels_)


@pytest.mark.parametrize("training", ["batch", "online"])
def test_som_cosine_is_invariant_to_row_norm(training):
    complete = make_blobs(600, 8, center_std=6)[0]
    X = insert_missing_values(complete, 0.1)
    scales = 2.0 ** np.random.default_rng(0).integers(-9, 9, (600, 1))
    som, scaled = (
        SelfOrganizingMap((3, 3), metric="cosine", training=training, random_state=0).fit(data)
        for data in (X, X * scales)
    )
    np.testing.assert_allclose(som.prototypes_, scaled.prototypes_, atol=1e-12)
    np.testing.assert_allclose(np.linalg.norm(som.prototypes_, axis=1), 1)
    expected = [cdist([x[~np.isnan(x)]], som.prototypes_[:, ~np.isnan(x)], "cosine")[0] for x in X]
    np.testing.assert_allclose(som.transform(X), expected, atol=1e-9)
    assert np.std((som.impute(X * scales) / scales - complete)[np.isnan(X)]) < 1.5


@parametrize_estimator
def test_map_ignores_all_missing_rows(estimator_class):
    X = insert_missing_values(make_blobs()[0])
    padded = np.insert(X, [0, 7, 7], np.nan, axis=0)
    model, reference = (estimator_class(random_state=0).fit(data) for data in (padded, X))
    np.testing.assert_allclose(model.prototypes_, reference.prototypes_, atol=1e-9)
    assert np.flatnonzero(model.labels_ < 0).tolist() == [0, 8, 9]
    # Of the len(X) - 1 transitions, the all-missing rows before sample 7 interrupt one.
    assert model.transitions().sum() == len(X) - 2
    assert model.quantization_error(padded) == pytest.approx(reference.quantization_error(X))
    np.testing.assert_allclose(
        model.impute(padded[:1])[0], np.average(model.prototypes_, 0, model.hits_)
    )


@parametrize_estimator
def test_map_treats_nan_masked_and_pandas_na_equally(estimator_class):
    X = insert_missing_values(make_blobs()[0])
    expected = get_fitted_attributes(estimator_class(random_state=0).fit(X))
    for data in (np.ma.masked_invalid(X), pd.DataFrame(X).astype("Float64")):
        assert_same_bits(get_fitted_attributes(estimator_class(random_state=0).fit(data)), expected)


@parametrize_estimator
def test_map_rejects_all_missing_column(estimator_class):
    with pytest.raises(ValueError, match="only NaN in column 4"):
        estimator_class().fit(np.c_[make_blobs()[0], np.full(300, np.nan)])


@pytest.mark.parametrize(
    "params",
    [
        {"shape": (0, 3)},
        {"shape": 5},
        {"shape": (3, 3), "wrap": True, "lattice": "hexagonal"},
        {"radius": (1, 0)},
        {"n_epochs": -1},
        {"metric": "manhattan"},
        {"init": np.eye(4)},
        {"learning_rate": 2},
    ],
    ids=lambda params: next(iter(params)),
)
def test_som_rejects_invalid_params(params):
    with pytest.raises((ValueError, TypeError), match=next(iter(params))):
        SelfOrganizingMap(**params).fit(make_blobs()[0])


def test_som_partial_fit_only_fine_tunes_fitted_map():
    X = np.random.default_rng(0).random((3000, 2))
    som = SelfOrganizingMap((20, 20)).fit(X)
    initial_error = som.quantization_error(X)
    som.partial_fit(X[:200]).partial_fit([[np.nan] * 2])
    assert som.quantization_error(X) < 1.02 * initial_error


def test_som_distant_unit_does_not_reduce_distance_precision():
    som = SelfOrganizingMap((1, 3), init=[[1e20, 1e20], [0, 0], [1, 1]], n_epochs=0).fit(np.eye(2))
    assert som.transform([[1, np.nan]]).tolist() == [[1e20, 1, 0]]


@pytest.mark.parametrize(("shape", "wrap"), [((3, 4), True), ((1, 3), True), ((1, 2), False)])
def test_som_small_bubble_map_does_not_collapse(shape, wrap):
    som = SelfOrganizingMap(shape, wrap=wrap, neighborhood="bubble").fit(
        np.random.default_rng(0).random((500, 2))
    )
    assert (som.hits_ > 0).mean() > 0.6


def test_currents_example_recovers_signal():
    example_globals = runpy.run_path(Path(__file__).parents[4] / "examples/currents.py")
    assert example_globals["best_correlations"].min() > 0.99
    assert example_globals["imputation_error"] < 1.2 * example_globals["NOISE"]
    assert example_globals["forecast_error"] < 1.2 * example_globals["NOISE"]
