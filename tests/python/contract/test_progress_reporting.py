"""A fit warns at its iteration limit, and prints nothing unless `verbose` is set."""

import pytest
from sklearn.exceptions import ConvergenceWarning

from datasets import make_blobs
from estimators import fit_estimator, make_estimator, parametrize_estimators
from mlx.linear_model import Adaline


def make_iterative_estimator(cls, **params):
    """Selects an iterative solver where the default one is analytic."""
    return make_estimator(cls, **params, **({"solver": "online"} if cls is Adaline else {}))


@parametrize_estimators(lambda model: "max_iter" in model.get_params())
def test_fit_warns_at_max_iter(cls):
    with pytest.warns(ConvergenceWarning, match=r"max_iter=1\b"):
        fit_estimator(make_iterative_estimator(cls, max_iter=1), make_blobs(center_std=0)[0])


def test_fit_is_silent_by_default(cls, capfd):
    fit_estimator(make_estimator(cls), make_blobs()[0])
    assert capfd.readouterr() == ("", "")


@parametrize_estimators(lambda model: "verbose" in model.get_params())
def test_verbose_fit_shows_a_progress_bar(cls, capfd):
    fit_estimator(make_iterative_estimator(cls, verbose=True), make_blobs()[0])
    assert "%|" in capfd.readouterr().err
