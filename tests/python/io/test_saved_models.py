"""Files saved by earlier releases load with the same attributes and predictions.

`PYTHONPATH=tests/python python tests/python/io/test_saved_models.py` writes the files that the
current format lacks. It never replaces one.
"""

import pickle
from functools import partial

import numpy as np
import pytest
from scipy import sparse

from datasets import DATA_DIRECTORY, make_blobs
from estimators import (
    ESTIMATORS,
    collect_outputs,
    fit_estimator,
    flatten_outputs,
    get_fitted_attributes,
    make_estimator,
)
from mlx.classic import load, save
from mlx.classic._core import FORMAT_VERSION
from mlx.cluster import KMedoids
from mlx.neighbors import KNeighborsClassifier
from mlx.neural_network import Hopfield
from mlx.tree import DecisionTreeClassifier

X, Y = make_blobs(30)

# Beside each model, an .npz file holds test input under this key, and the expected outputs.
INPUT_KEY = "rows"
# The .npz files are immutable, so they keep the keys that they were written with.
RENAMED_OUTPUTS = {"neighbours": "neighbor_indices"}


def fit_on_blobs(cls, **params):
    return fit_estimator(make_estimator(cls, **params), X)


# A function that fits each model, by file name without the suffix.
MODEL_FACTORIES = {cls.__name__: partial(fit_on_blobs, cls) for cls in ESTIMATORS} | {
    "Hopfield": lambda: Hopfield().fit([[1, -1, 1, -1], [1, 1, -1, -1]]),
    "KMedoids-gower": partial(fit_on_blobs, KMedoids, metric="gower"),
    "KNeighborsClassifier-sparse": lambda: fit_estimator(
        KNeighborsClassifier(), sparse.csr_array(X.clip(0), dtype=np.float32), Y
    ),
}

parametrize_suffixes = pytest.mark.parametrize("suffix", [".mlxc", ".pickle"])


def collect_numeric_outputs(model, X_test):
    """Returns the numeric fitted attributes and predictions, in the layout of the .npz files."""
    if isinstance(model, Hopfield):
        outputs = get_fitted_attributes(model) | {"energy": model.energy(np.sign(X_test))}
    else:
        outputs = collect_outputs(model, X_test)
    for name in outputs.keys() & {"coefs_", "intercepts_"}:
        outputs[name] = np.concatenate(outputs[name], axis=None)
    return {
        name: value
        for name, value in flatten_outputs(outputs).items()
        if np.asarray(value).dtype.kind in "biuf"
    }


def load_model(path):
    return load(path) if path.suffix == ".mlxc" else pickle.loads(path.read_bytes())


@parametrize_suffixes
@pytest.mark.parametrize("format_version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", MODEL_FACTORIES)
def test_released_file_gives_the_recorded_outputs(name, format_version, suffix):
    directory = DATA_DIRECTORY / f"format-{format_version}"
    model = load_model(directory / f"{name}{suffix}")
    assert type(model).__name__ == name.partition("-")[0]
    with np.load(directory / f"{name}.npz") as recorded:
        expected = {RENAMED_OUTPUTS.get(key, key): value for key, value in recorded.items()}
    actual = collect_numeric_outputs(model, expected.pop(INPUT_KEY))
    assert len(expected) > 1
    for key, value in expected.items():
        np.testing.assert_allclose(actual[key], value, rtol=1e-9, atol=1e-12, err_msg=key)


@parametrize_suffixes
def test_default_reg_covar_is_migrated_only_from_format_1(suffix, tmp_path):
    model = load_model(DATA_DIRECTORY / f"format-1/GaussianMixture{suffix}")
    # The file holds 1e-6, the default in format 1, which loads as the current default.
    assert model.reg_covar == "auto"
    save(model.set_params(reg_covar=1e-6), tmp_path / "model.mlxc")
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(model))
    assert load_model(tmp_path / f"model{suffix}").reg_covar == 1e-6


def test_unpickling_sets_missing_parameters_to_their_defaults():
    model = DecisionTreeClassifier(max_depth=2).fit(X, Y)
    expected = model.get_params()
    del model.categorical_features
    assert pickle.loads(pickle.dumps(model)).get_params() == expected


def write_missing_files():
    directory = DATA_DIRECTORY / f"format-{FORMAT_VERSION}"
    directory.mkdir(exist_ok=True)
    X_test = X[:9] + 0.1
    for name, fit_model in MODEL_FACTORIES.items():
        path = directory / f"{name}.mlxc"
        if not path.exists():
            model = fit_model()
            save(model, path)
            path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
            arrays = collect_numeric_outputs(model, X_test) | {INPUT_KEY: X_test}
            np.savez(path.with_suffix(".npz"), **arrays)


if __name__ == "__main__":
    write_missing_files()
