"""Selection of the instruction set. The C++ tests check each kernel on each instruction set."""

import platform

import pytest
from numpy._core._multiarray_umath import __cpu_features__

from datasets import make_blobs
from estimators import (
    ESTIMATORS,
    assert_same_bits,
    fit_estimator,
    flatten_outputs,
    get_fitted_attributes,
    make_estimator,
)
from mlx.classic import instruction_set
from subprocesses import run_in_subprocess

BASELINE = "neon" if platform.machine().lower() in ("arm64", "aarch64") else "baseline"
# NumPy detects the CPU features, so that a build that lacks a kernel fails and is not skipped.
# In increasing order of preference.
IS_SUPPORTED = {
    BASELINE: True,
    "avx2": __cpu_features__.get("AVX2") and __cpu_features__.get("FMA3"),
    "avx512": all(__cpu_features__.get(f"AVX512{name}") for name in ("F", "BW", "DQ", "VL")),
}


def parametrize_instruction_sets(names):
    return pytest.mark.parametrize(
        "name",
        [
            pytest.param(
                name,
                marks=pytest.mark.skipif(not IS_SUPPORTED[name], reason=f"the CPU lacks {name}"),
            )
            for name in names
        ],
    )


def run_with_instruction_set(name, function):
    return run_in_subprocess(function, env={"MLX_CLASSIC_ISA": name})


def get_instruction_set():
    """Wraps the extension's function, so that a subprocess can unpickle it by name."""
    return instruction_set()


def fit_distance_based_estimators():
    """Returns the active instruction set, and the fitted attributes of each model."""
    attributes = {}
    for n_features in (2, 11, 70):
        X = make_blobs(2000, n_features, 9)[0]
        for metric, linkage in (("euclidean", "ward"), ("cosine", "single")):
            params = {"n_clusters": min(30, n_features), "metric": metric, "linkage": linkage}
            for cls in ESTIMATORS:
                if cls.__module__.startswith(("mlx.cluster", "mlx.neighbors")):
                    model = fit_estimator(make_estimator(cls, **params), X)
                    key = f"{cls.__name__}({metric}, {n_features} features)"
                    attributes[key] = get_fitted_attributes(model)
    return instruction_set(), flatten_outputs(attributes)


@pytest.fixture(scope="module")
def baseline_attributes():
    active_name, attributes = run_with_instruction_set("baseline", fit_distance_based_estimators)
    assert active_name == BASELINE
    return attributes


@parametrize_instruction_sets(["avx2", "avx512"])
def test_fitted_attributes_equal_the_baseline(name, baseline_attributes):
    active_name, attributes = run_with_instruction_set(name, fit_distance_based_estimators)
    assert active_name == name
    assert attributes.keys() == baseline_attributes.keys()
    for path, expected in baseline_attributes.items():
        assert_same_bits({path: attributes[path]}, {path: expected})


def test_default_is_the_best_supported_instruction_set():
    expected = [name for name, is_supported in IS_SUPPORTED.items() if is_supported][-1]
    assert run_with_instruction_set("", get_instruction_set) == expected


@parametrize_instruction_sets(IS_SUPPORTED)
def test_environment_variable_selects_the_instruction_set(name):
    assert run_with_instruction_set(name, get_instruction_set) == name


def test_unknown_instruction_set_raises():
    with pytest.raises(ValueError, match="MLX_CLASSIC_ISA=mmx is not available"):
        run_with_instruction_set("mmx", get_instruction_set)
