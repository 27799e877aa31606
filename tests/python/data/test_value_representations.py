"""Query values whose encoding, format or unit differs from that of the training data."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlx.metrics import pairwise_distances
from mlx.tree import DecisionTreeClassifier

DATES = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"])
FRACTIONS = np.float32([0.1, 0.2, 0.3])


def predict_row_indices(training_values, query_values):
    tree = DecisionTreeClassifier().fit(pd.DataFrame({"value": training_values}), range(3))
    return tree.predict(pd.DataFrame({"value": query_values})).tolist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["a", "it's", "Köln"], [b"a", b"it's", "Köln".encode()]),
        # A byte order mark, a zero-width space, and fullwidth digits.
        (["a", "b", "12"], ["\ufeffa", "b\u200b", "\uff11\uff12"]),
        (pd.Categorical(FRACTIONS), pd.Categorical(FRACTIONS.astype(float))),
        (pd.cut([1, 5, 19], [0, 3, 10, 20]), pd.cut([1, 5, 19], [0.0, 3, 10, 20])),
    ],
    ids=["bytes", "Unicode", "float32 cast to float64", "intervals"],
)
def test_category_representations_match_in_both_directions(first, second):
    assert predict_row_indices(first, second) == predict_row_indices(second, first) == [0, 1, 2]


@pytest.mark.parametrize(
    ("categories", "query"),
    [(DATES, ["2024-01-02", "01/03/2024"]), ([10, 20, 1000], ["20", "1,000"])],
)
def test_predict_rejects_unparsable_number_or_date_category(categories, query):
    with pytest.raises(ValueError, match=f"column 'value' .*{query[1]}"):
        predict_row_indices(pd.Categorical(categories), query)


@pytest.mark.parametrize("training_values", [DATES, [1, 2, 3]])
def test_predict_rejects_dates_mixed_with_numbers(training_values):
    with pytest.raises(TypeError, match="column 'value' should hold"):
        # 45293 is the spreadsheet serial number of 2024-01-02.
        predict_row_indices(training_values, [45293, dt.date(2024, 1, 3)])


@pytest.mark.parametrize("start", ["1931-05-06", "1970-01-01", "2024-01-01"])
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_fractional_seconds_are_equal_in_every_unit(start, unit):
    times = np.datetime64(start, "ms") + np.timedelta64(1237, "ms") * np.arange(200)[:, None]
    assert_array_equal(pairwise_distances(times, times.astype(f"M8[{unit}]")).diagonal(), 0)
