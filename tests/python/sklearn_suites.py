"""Runs the test modules of the installed scikit-learn with this library's classes and functions.

`python tests/python/sklearn_suites.py [pytest arguments]` lists the failures and prints two pass
rates: of the tests that fit an mlx estimator, and of those that only call mlx functions. Tests
that fail on a deliberately unsupported feature are excluded from the rates.
"""

import functools
import importlib
import importlib.util
import pkgutil
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
import sklearn

import mlx
from mlx.neighbors._base import BaseNeighbors

# The names of the test modules, without "test_", by scikit-learn package directory.
TEST_MODULES = {
    "cluster": "dbscan feature_agglomeration hdbscan hierarchical k_means optics",
    "ensemble": "forest",
    "linear_model": "perceptron",
    "metrics": "pairwise",
    "metrics/cluster": "common supervised unsupervised",
    "mixture": "gaussian_mixture mixture",
    "neighbors": "neighbors",
    "neural_network": "mlp",
    "svm": "sparse svm",
    "tree": "export tree",
    ".": "naive_bayes",
}
# Matched against "module::test: error".
UNSUPPORTED_FEATURE_PATTERN = re.compile(
    "(metric|kernel).*(<function|callable)|(callable|custom)_(metric|kernel)|"
    "multi[-_]?output|multilabel|y_true must be 1D|"
    "connectivity (is|must)|test_.*connectivity_|monotonic_cst|"
    "^test_(forest|tree|mlp|perceptron|svm|sparse)::.*Sparse data was passed|"
    "probability=True is not|DID NOT WARN.*FutureWarning",  # deprecated in scikit-learn
)


def find_replacements():
    """Maps the `id` of each scikit-learn class or function to the mlx object of the same name."""
    replacements = {}
    for package in pkgutil.iter_modules(mlx.__path__):
        if importlib.util.find_spec(f"sklearn.{package.name}"):
            sklearn_module = importlib.import_module(f"sklearn.{package.name}")
            mlx_module = importlib.import_module(f"mlx.{package.name}")
            replacements |= {
                id(getattr(sklearn_module, name)): getattr(mlx_module, name)
                for name in mlx_module.__all__
                if hasattr(sklearn_module, name)
            }
    return replacements


class ReplacementPlugin:
    """A pytest plugin that patches scikit-learn, and counts the outcomes of tests that call mlx."""

    def __init__(self):
        self.called_categories = set()
        self.outcome_counts = {"estimators": Counter(), "functions": Counter()}

    def track_calls(self, function, category):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            self.called_categories.add(category)
            return function(*args, **kwargs)

        return wrapper

    def pytest_sessionstart(self):
        replacements = find_replacements()
        for key, replacement in replacements.items():
            if isinstance(replacement, type):
                for name in {"fit", "_set_fitted_state"} & set(dir(replacement)):
                    method = self.track_calls(getattr(replacement, name), "estimators")
                    setattr(replacement, name, method)
            else:
                replacements[key] = self.track_calls(replacement, "functions")
        # Private modules keep scikit-learn's classes, so that its other estimators are unchanged.
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("sklearn.") and "._" not in module_name:
                for name, value in list(vars(module).items()):
                    setattr(module, name, replacements.get(id(value), value))

    def pytest_runtest_setup(self, item):
        # Some tests use this private base class to tell k-neighbors from radius estimators.
        if isinstance(base := getattr(item.module, "KNeighborsMixin", None), type):
            item.module.KNeighborsMixin = (base, BaseNeighbors)
        self.called_categories.clear()

    def pytest_runtest_makereport(self, item, call):
        if call.when != "call" or not self.called_categories:
            return
        category = "estimators" if "estimators" in self.called_categories else "functions"
        counts = self.outcome_counts[category]
        if call.excinfo is None:
            counts["passed"] += 1
        elif not call.excinfo.errisinstance(pytest.skip.Exception):
            # `pytest.warns` replaces an error raised before the warning; `__context__` keeps it.
            errors = f"{call.excinfo.exconly()} {call.excinfo.value.__context__ or ''}"
            summary = " ".join(f"{item.path.stem}::{item.name}: {errors}".split())
            outcome = "unsupported" if UNSUPPORTED_FEATURE_PATTERN.search(summary) else "failed"
            counts[outcome] += 1
            print(f"{outcome}: {summary[:400]}", file=sys.__stdout__)


def main():
    sklearn_directory, plugin = Path(sklearn.__file__).parent, ReplacementPlugin()
    test_paths = [
        str(sklearn_directory / package / "tests" / f"test_{name}.py")
        for package, names in TEST_MODULES.items()
        for name in names.split()
    ]
    with tempfile.NamedTemporaryFile(suffix=".ini") as empty_config:
        options = ["-c", empty_config.name, "--capture=sys", "-p", "no:cacheprovider"]
        pytest.main([*options, "-qqq", "--tb=no", "-rN", *test_paths, *sys.argv[1:]], [plugin])
    for category, counts in plugin.outcome_counts.items():
        pass_rate = counts["passed"] / max(1, counts["passed"] + counts["failed"])
        print(f"{category}: {dict(counts)}: {pass_rate:.1%} pass")


if __name__ == "__main__":
    main()
