"""The declarations of parameters and fitted attributes agree with the core's models."""

import pickle

import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from datasets import make_blobs
from estimators import fit_estimator, make_estimator
from mlx.classic import load, save
from mlx.cluster import HDBSCAN, KMeans, MiniBatchKMeans
from mlx.mixture import GaussianMixture
from mlx.neural_network import MLPClassifier
from mlx.svm import SVC
from mlx.tree import DecisionTreeClassifier

X, Y = make_blobs()


def test_model_attributes_match_public_model_fields(cls):
    fields = fit_estimator(make_estimator(cls), X)._model.get_fields()
    expected = {name for name in fields if name.endswith("_")}
    assert set(cls._model_attributes) == expected


def test_parameter_table_names_only_constructor_parameters(cls):
    parameters = vars(cls).get("_parameters", ())
    assert {parameter.name for parameter in parameters} <= set(cls._get_param_names())


def test_inferred_parameters_give_a_valid_estimator(cls):
    model = fit_estimator(make_estimator(cls), X)
    fields = model._model.get_fields()
    assert cls._infer_metadata_from_model(fields).keys() == model._get_metadata().keys()
    inferred_params = cls._infer_params_from_model(fields)
    refitted = fit_estimator(make_estimator(cls).set_params(**inferred_params), X)
    assert refitted.n_features_in_ == model.n_features_in_


@pytest.mark.parametrize(
    ("model", "name", "expected"),
    [
        (GaussianMixture(), "covariance_type", "diag"),
        (SVC(), "kernel", "poly"),
        (DecisionTreeClassifier(), "criterion", "entropy"),
        (MLPClassifier(), "activation", "tanh"),
    ],
)
def test_enumerations_cross_by_name(model, name, expected):
    fit_estimator(model.set_params(**{name: expected}), X)
    assert model._model.get_field(name) == expected
    with pytest.raises(ValueError, match=f"{name} must be one of .*'{expected}'.*, got 1"):
        fit_estimator(model.set_params(**{name: 1}), X)


def test_deleted_labels_stay_deleted_after_saving(tmp_path):
    model = KMeans(3, random_state=0).fit(X)
    expected = model.predict(X)
    del model.labels_
    save(model, tmp_path / "model")
    for restored in (model, load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert not hasattr(restored, "labels_")
        assert_array_equal(restored.predict(X), expected)
    assert_array_equal(model.fit(X).labels_, expected)


def test_convergence_warning_is_attributed_to_the_caller():
    with pytest.warns(ConvergenceWarning, match="stopped at max_iter=1") as warnings:
        MiniBatchKMeans(3, max_iter=1, random_state=0).fit_predict(X)
    assert [warning.filename for warning in warnings] == [__file__]


def test_dir_omits_undefined_fitted_attributes():
    model = HDBSCAN(store_centers="centroid")
    assert "labels_" not in dir(model)
    names = set(dir(model.fit(X)))
    assert {"labels_", "centroids_", "n_features_in_"} <= names
    assert not {"medoids_", "categories_"} & names


def test_html_repr_shows_no_descriptors(cls):
    html = fit_estimator(make_estimator(cls), X)._repr_html_()
    assert "ModelAttribute" not in html
    assert "MetadataAttribute" not in html


def test_fit_predict_forwards_keywords_and_returns_edited_labels():
    class OffsetHDBSCAN(HDBSCAN):
        def fit(self, X, y=None, label_offset=0):
            super().fit(X)
            self.labels_ += label_offset
            return self

    assert_array_equal(OffsetHDBSCAN().fit_predict(X, label_offset=5), HDBSCAN().fit_predict(X) + 5)


def test_warm_start_of_a_subclass_does_not_resume_the_fit():
    class WarmStartKMeans(KMeans):
        def __init__(self, n_clusters=3, warm_start=True):
            super().__init__(n_clusters, random_state=0)
            self.warm_start = warm_start

    assert WarmStartKMeans().fit(X).fit(X[:, :2]).n_features_in_ == 2


def test_assigning_an_empty_matrix_names_its_shape():
    model = KMeans(3, random_state=0).fit(X)
    with pytest.raises(ValueError, match=r"cluster_centers_ must have .* got shape \(0, 4\)"):
        model.cluster_centers_ = X[:0].copy()
