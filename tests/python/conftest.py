"""Fixtures shared by all tests."""

import matplotlib.pyplot as plt
import pytest

from estimators import ESTIMATORS

plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(params=ESTIMATORS, ids=lambda cls: cls.__name__)
def cls(request):
    """Each public estimator class."""
    return request.param
