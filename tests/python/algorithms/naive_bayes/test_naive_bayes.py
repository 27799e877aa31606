"""The naive Bayes classifiers against their definitions and scikit-learn."""

from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.naive_bayes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import norm
from sklearn.datasets import load_digits

import mlx.classic
import mlx.dask
from datasets import make_blobs
from mlx.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MixedNB, MultinomialNB

ESTIMATOR_CLASSES = [GaussianNB, MultinomialNB, BernoulliNB, CategoricalNB, MixedNB]
PREDICTION_METHODS = ["predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba"]


def make_count_data(n_samples=600, n_features=5, n_classes=3):
    rng, y = np.random.default_rng(0), np.arange(n_samples) % n_classes
    return rng.binomial(3, rng.uniform(0.2, 0.7, (n_classes, n_features))[y]).astype(float), y


def insert_missing_values(X):
    return np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)


def compute_reference_variance_floor(values):
    """Returns step**2 / 12, for the smallest step among the 8 smallest distinct values."""
    return np.diff(np.unique(values[~np.isnan(values)])[:8]).min() ** 2 / 12


def compute_reference_joint_log_proba(X, y, kinds, queries):
    """Sums the log prior and each feature's log likelihood, with Laplace smoothing."""
    joint = np.tile(np.log(np.bincount(y) / len(y)), (len(queries), 1))
    multinomial_features = [j for j, kind in enumerate(kinds) if kind == "multinomial"]
    for label in range(y.max() + 1):
        for j, kind in enumerate(kinds):
            class_values, query_values = X[(y == label) & ~np.isnan(X[:, j]), j], queries[:, j]
            if kind == "gaussian":
                variance = max(class_values.var(), compute_reference_variance_floor(X[:, j]))
                log_likelihood = norm(class_values.mean(), np.sqrt(variance)).logpdf(query_values)
            elif kind == "multinomial":
                total_count = np.nansum(X[y == label][:, multinomial_features])
                probability = (class_values.sum() + 1) / (total_count + len(multinomial_features))
                log_likelihood = query_values * np.log(probability)
            elif kind == "bernoulli":
                n_matches = ((class_values > 0) == (query_values > 0)[:, None]).sum(1)
                log_likelihood = np.log((n_matches + 1) / (len(class_values) + 2))
            else:
                n_matches = (class_values == query_values[:, None]).sum(1)
                n_categories = np.nanmax(X[:, j]) + 1
                log_likelihood = np.log((n_matches + 1) / (len(class_values) + n_categories))
            joint[:, label] += np.where(np.isnan(query_values), 0, log_likelihood)
    return joint


@pytest.mark.parametrize(
    ("estimator_class", "params", "attribute_names"),
    [
        (GaussianNB, {"var_smoothing": 0}, ["theta_", "var_", "class_prior_"]),
        (MultinomialNB, {"alpha": 0.3}, ["feature_count_", "feature_log_prob_"]),
        (MultinomialNB, {"fit_prior": False}, ["class_log_prior_"]),
        (BernoulliNB, {"binarize": 1.0}, ["feature_count_", "feature_log_prob_"]),
        (
            CategoricalNB,
            {"min_categories": 6},
            ["category_count_", "feature_log_prob_", "n_categories_"],
        ),
    ],
)
@pytest.mark.parametrize(("n_features", "n_classes"), [(1, 2), (7, 5), (300, 9)])
def test_naive_bayes_matches_sklearn(
    estimator_class, params, attribute_names, n_features, n_classes
):
    X, y = make_count_data(1500, n_features, n_classes)
    weights = np.random.default_rng(0).uniform(0, 2, len(X))
    model = estimator_class(**params).fit(X, y, weights)
    reference = getattr(sklearn.naive_bayes, estimator_class.__name__)(**params).fit(X, y, weights)
    for name in [*attribute_names, "class_count_"]:
        assert_allclose(getattr(model, name), getattr(reference, name), 1e-10, 1e-14, err_msg=name)
    for method in PREDICTION_METHODS:
        assert_allclose(
            getattr(model, method)(X + 1), getattr(reference, method)(X + 1), 1e-9, 1e-11
        )


@pytest.mark.parametrize(
    "kinds",
    [
        ["gaussian"],
        ["multinomial"],
        ["bernoulli"],
        ["categorical"],
        ["categorical", "gaussian", "gaussian", "multinomial", "bernoulli"],
    ],
)
def test_naive_bayes_ignores_missing_values(kinds):
    X, y = make_count_data(n_features=15)
    X, kinds = insert_missing_values(X), kinds * (15 // len(kinds))
    expected = compute_reference_joint_log_proba(X, y, kinds, X)
    assert_allclose(MixedNB(kinds=kinds).fit(X, y).predict_joint_log_proba(X), expected)
    if len(set(kinds)) == 1:
        estimator_class = next(
            estimator_class
            for estimator_class in ESTIMATOR_CLASSES
            if estimator_class.__name__.lower().startswith(kinds[0])
        )
        for data in (
            X,
            np.ma.masked_equal(np.nan_to_num(X, nan=9), 9),
            pd.DataFrame(X).astype("Int64"),
        ):
            assert_allclose(
                estimator_class().fit(data, y).predict_proba(data), softmax(expected, axis=1)
            )


@pytest.mark.parametrize("estimator_class", ESTIMATOR_CLASSES)
def test_naive_bayes_partial_fit_matches_fit(estimator_class):
    X, y = make_count_data()
    X = insert_missing_values(X) + (1.7e9 if estimator_class in (GaussianNB, MixedNB) else 0)
    order = np.lexsort([X[:, 0], y])  # some classes and categories first occur in late batches
    model = estimator_class()
    for batch in np.split(order, [1, 3, 250, 400]):
        model.partial_fit(X[batch], y[batch], classes=[2, 1, 0])
        assert_allclose(model.predict_proba(X).sum(1), 1)
    assert_allclose(model.predict_proba(X), estimator_class().fit(X, y).predict_proba(X), atol=2e-6)


def test_naive_bayes_partial_fit_validates_classes():
    X, y = make_count_data()
    with pytest.raises(ValueError, match="first call"):
        GaussianNB().partial_fit(X, y)
    model = GaussianNB().partial_fit(X, y, [0, 1, 2])
    with pytest.raises(ValueError, match="not the same"):
        model.partial_fit(X, y, [0, 1])
    with pytest.raises(ValueError, match=r"\[3\] in y"):
        model.partial_fit(X, y + 1)
    assert model.class_count_.sum() == 600


def test_gaussian_nb_is_invariant_to_feature_scale():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    X = np.c_[0.01 * y + rng.normal(0, 0.001, 2000), rng.normal(0, 1e5, 2000)]
    assert GaussianNB().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("estimator_class", [GaussianNB, MixedNB])
@pytest.mark.parametrize("n_features", [1, 9, 131])
def test_variance_floor_matches_reference_in_fit_partial_fit_and_dask(estimator_class, n_features):
    rng, y = np.random.default_rng(0), np.arange(600) % 3
    levels = rng.normal(size=(20, n_features))
    # Each feature takes from 2 to 20 distinct values, and is constant in class 0.
    level_indices = rng.integers(0, 2 + (np.arange(n_features) + 10) % 19, (600, n_features))
    X = np.take_along_axis(levels, level_indices * (y > 0)[:, None], axis=0)
    X, weights = insert_missing_values(X), rng.integers(0, 3, 600)
    X[weights == 0] += 1e-6  # These rows would set the step if they counted.
    repeated_X, repeated_y = X.repeat(weights, axis=0), y.repeat(weights)
    expected_floors = [compute_reference_variance_floor(values) for values in repeated_X.T]
    class_variances = [np.nanvar(repeated_X[repeated_y == label], axis=0) for label in range(3)]

    batched = estimator_class()
    for rows in np.split(np.arange(600), [9, 20, 333]):
        batched.partial_fit(X[rows], y[rows], [0, 1, 2], weights[rows])
    with dask.config.set(scheduler="synchronous"):
        chunked = mlx.dask.fit(estimator_class(), da.from_array(X, (250, -1)), y, weights)
    for model in (estimator_class().fit(X, y, weights), batched, chunked):
        assert_allclose(model.epsilon_, expected_floors, 1e-12)
        assert_allclose(model.var_, np.maximum(class_variances, expected_floors), 1e-9)


def test_variance_floor_beats_sklearn_on_digits_at_any_scale():
    X, y = load_digits(return_X_y=True)
    model = GaussianNB().fit(X[::2], y[::2])
    reference = sklearn.naive_bayes.GaussianNB().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > reference.score(X[1::2], y[1::2]) + 0.04
    rescaled = X * np.logspace(-9, 9, 64)
    assert_allclose(
        GaussianNB().fit(rescaled[::2], y[::2]).predict_proba(rescaled),
        model.predict_proba(X),
        atol=1e-9,
    )


@pytest.mark.parametrize("sentinel", [99999, -99999, 1e30])
def test_variance_floor_ignores_sentinel(sentinel):
    X, y = make_blobs(center_std=1)
    X = np.c_[X.round(1), y == 1]
    contaminated = GaussianNB().fit(np.r_[X, np.full((1, 5), sentinel)], [*y, 0])
    # The floor is step**2 / 12. The step is 0.1 in the first four features, and 1 in the last.
    assert_allclose(contaminated.epsilon_, np.array([0.01] * 4 + [1]) / 12)

    constant = np.full(300, 7.0)
    model = GaussianNB().fit(np.c_[X, [sentinel, *constant[1:]]], y)
    assert_allclose(
        model.predict_proba(np.c_[X, constant]), GaussianNB().fit(X, y).predict_proba(X), atol=1e-3
    )


def test_variance_floor_ignores_rounding_error_in_step():
    # 0.1 + 0.2 differs from 0.3 by one ulp. The step must still be 0.1.
    model = GaussianNB().fit([[0.1], [0.2], [0.3], [0.1 + 0.2]], [0, 0, 1, 1])
    assert_allclose(model.epsilon_, [0.01 / 12])


def test_gaussian_nb_binary_feature_identifies_rare_class():
    y = np.arange(10_000) < 3
    assert_array_equal(GaussianNB().fit(y[:, None], y).predict([[0], [1]]), [False, True])


def test_gaussian_nb_var_smoothing_adds_fraction_of_each_feature_variance():
    X, y = make_count_data()
    X *= np.logspace(-4, 4, 5)
    expected = [X[y == label].var(0) + 0.1 * X.var(0) for label in range(3)]
    assert_allclose(GaussianNB(var_smoothing=0.1).fit(X, y).var_, expected)
    with pytest.raises(TypeError, match="var_smoothing must be 'auto' or a number, got 'scale'"):
        GaussianNB(var_smoothing="scale").fit(X, y)


@pytest.mark.parametrize("var_smoothing", [1e-9, "auto"])
def test_variance_floor_of_format_1_model_is_kept_in_partial_fit(var_smoothing):
    model = mlx.classic.load(Path(__file__).parents[3] / "data/format-1/GaussianNB.mlxc")
    model.set_params(var_smoothing=var_smoothing)
    expected_variances, expected_floors = model.var_, model.epsilon_
    # Two negligible rows, whose difference is not the step of the earlier rows.
    X = np.outer([0, 100], np.ones(model.n_features_in_))
    if hasattr(model, "feature_names_in_"):
        X = pd.DataFrame(X, columns=model.feature_names_in_)
    model.partial_fit(X, model.classes_[:2], sample_weight=[1e-30, 1e-30])
    assert_allclose(model.epsilon_, expected_floors)
    assert_allclose(model.var_, expected_variances, 1e-12)


def test_gaussian_nb_ignores_constant_and_all_missing_features():
    X, y = make_blobs(center_std=1)
    model = GaussianNB().fit(np.c_[X, np.full(300, 0.1), np.full(300, np.nan)], y)
    assert_allclose(
        model.predict_proba(np.c_[X, np.full((300, 2), 1e9)]),
        GaussianNB().fit(X, y).predict_proba(X),
    )


def test_categorical_nb_ignores_unseen_category():
    X, y = make_count_data(500, 3)
    X[:, 0] *= 2
    model = CategoricalNB().fit(np.r_[X, [[9, 0, 0]]], [*y, 0], [*np.ones(500), 0])
    assert model.n_categories_.tolist() == [7, 4, 4]
    for unseen in (1, 9, 10**12):
        assert_array_equal(
            model.predict_proba([[unseen, 1, 2]]), model.predict_proba([[np.nan, 1, 2]])
        )


@pytest.mark.parametrize("estimator_class", [MultinomialNB, BernoulliNB, CategoricalNB])
def test_naive_bayes_zero_alpha_gives_finite_probabilities(estimator_class):
    model = estimator_class(alpha=0).fit([[1, 0], [0, 1]], [0, 1])
    assert_allclose(model.predict_proba([[1, 0], [1, 1]]), [[1, 0], [0.5, 0.5]], atol=1e-200)


def test_categorical_nb_accepts_alpha_per_feature():
    model = CategoricalNB(alpha=[1, 3]).fit([[0, 0], [1, 1]], [0, 1])
    # Each probability is (1 + alpha) / (1 + 2 * alpha).
    assert_allclose(np.exp(model.feature_log_prob_)[:, 0, 0], [2 / 3, 4 / 7])


def test_gaussian_nb_assigned_priors_match_priors_param():
    X, y = make_blobs(center_std=1)
    reference, model = GaussianNB(priors=[0.9, 0.1, 0]).fit(X, y), GaussianNB().fit(X, y)
    model.class_prior_ = [0.9, 0.1, 0]
    assert_allclose(model.predict_proba(X), reference.predict_proba(X))
    assert_allclose(reference.predict_proba([[np.nan] * 4]), [[0.9, 0.1, 0]])


def make_people_frame():
    X, y = make_count_data()
    X = insert_missing_values(X)
    towns = pd.Series(X[:, 1]).map(dict(enumerate(["Oslo", "Rome", "Lima", "Pune"])))
    frame = pd.DataFrame(
        {
            "age": X[:, 0],
            "town": towns,
            "size": pd.Categorical(pd.array(X[:, 2], "Int64"), [3, 2, 1, 0, 7], ordered=True),
            "member": pd.array(X[:, 3], "Float64") > 0,
            "joined": pd.to_datetime(X[:, 4], unit="s"),
        }
    )
    return frame, X, y


def test_mixed_nb_infers_kinds_from_dtypes(tmp_path):
    frame, X, y = make_people_frame()
    kinds = ["gaussian", "categorical", "categorical", "bernoulli", "gaussian"]
    expected = compute_reference_joint_log_proba(X, y, kinds, X)
    object_frame = (
        frame.assign(size=frame["size"].map(str, na_action="ignore"))
        .astype(object)
        .where(frame.notna(), None)
    )
    for data in (
        frame,
        pl.DataFrame(object_frame.to_dict("list")),
        object_frame.to_numpy().tolist(),
    ):
        model, batched = MixedNB().fit(data, y), MixedNB()
        assert model.kinds_ == kinds
        for start, end in ((0, 5), (5, 600)):
            batched.partial_fit(data[start:end], y[start:end], [0, 1, 2])
        mlx.classic.save(batched, tmp_path / "model")
        for candidate in (model, mlx.classic.load(tmp_path / "model")):
            assert_allclose(candidate.predict_joint_log_proba(data), expected)


def test_mixed_nb_ignores_unseen_category():
    frame, _, y = make_people_frame()
    model = MixedNB().fit(frame, y)
    assert_array_equal(
        model.predict_proba(frame.assign(town="Kyiv", size=7)),
        model.predict_proba(frame.assign(town=None, size=None)),
    )


@pytest.mark.parametrize(
    ("model", "value", "message"),
    [
        (MultinomialNB(), -1, "-1 at row 4, column 2. Negative"),
        (BernoulliNB(binarize=None), 0.5, "0.5 at row 4, column 2, which must be 0 or 1"),
        (
            BernoulliNB(binarize=None),
            2,
            "2 at row 4, column 2, which must be 0 or 1",
        ),
        (MixedNB(kinds={9: "gaussian"}), 0, r"kinds has the keys \[9\]"),
        (GaussianNB(priors=[0.5, 0.1, 0.1]), 0, "sum of the priors"),
        (MultinomialNB(class_prior=[1, -1, 1]), 0, "priors must be at least 0"),
        (MultinomialNB(alpha=[1, 2]), 0, r"alpha must have the shape \(5,\)"),
    ],
)
def test_naive_bayes_rejects_invalid_input(model, value, message):
    X, y = make_count_data()
    X = np.minimum(X, 1)
    X[4, 2] = value
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


def test_categorical_nb_rejects_huge_category_code():
    with pytest.raises(MemoryError, match="consecutive integers from 0"):
        CategoricalNB().fit([[0], [1e13]], [0, 1])


def test_mixed_nb_aligns_series_priors_with_classes_after_load(tmp_path):
    X, y = make_count_data()
    priors = pd.Series({"c": 0.5, "a": 0.2, "b": 0.3})
    model = MixedNB(class_prior=priors, alpha=pd.Series(np.ones(5))).fit(
        X, np.array(list("abc"))[y]
    )
    mlx.classic.save(model, tmp_path / "model")
    assert_allclose(
        mlx.classic.load(tmp_path / "model").partial_fit(X[:1], ["a"]).class_prior_, [0.2, 0.3, 0.5]
    )


def test_multinomial_nb_gives_zero_weight_class_zero_probability():
    model = MultinomialNB(fit_prior=False).fit([[1, 0], [0, 1], [1, 1]], [0, 1, 2], [1, 1, 0])
    assert model.predict_proba([[1, 1]]).tolist() == [[0.5, 0.5, 0]]


@pytest.mark.parametrize("values", [2**60 + np.arange(2), pd.to_datetime(["2020", "2021"])])
def test_mixed_nb_accepts_large_integers_and_dates_as_categories(values):
    frame, y = pd.DataFrame({"a": values}), pd.Series(2**60 + np.arange(2), dtype="Int64")
    model = MixedNB(kinds=["categorical"]).fit(frame, y)
    assert model.predict(frame).tolist() == model.predict(frame.astype("category")).tolist() == [*y]


def test_categorical_nb_accepts_all_missing_feature_in_first_batch():
    model = CategoricalNB().partial_fit(pd.DataFrame({"a": [np.nan]}), [0], [0, 1])
    assert model.partial_fit(pd.DataFrame({"a": ["x", "y"]}), [0, 1]).categories_ == [["x", "y"]]


def test_gaussian_nb_treats_pandas_na_as_missing():
    model = GaussianNB().fit(pd.DataFrame({"a": [1, pd.NA, 3]}), [0, 0, 1])
    assert model.theta_.tolist() == [[1], [3]]
