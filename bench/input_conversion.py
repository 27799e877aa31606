"""Times calls that are dominated by input conversion, each against a baseline of similar work.

Each `make_*_cases` function yields (case name, call to time, baseline call).
"""

import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import sklearn.tree

from mlx.maps import SelfOrganizingMap
from mlx.naive_bayes import GaussianNB
from mlx.tree import DecisionTreeClassifier


def make_category_cases(rng):
    """A tree's prediction for one sample, with 200,000 categories. The baseline has 10."""

    def setup_prediction(category_count, dtype):
        keys = [f"key {index}" for index in range(category_count)]
        X = pd.DataFrame({"key": pd.Series(keys * 2, dtype=dtype)})
        y = np.tile(rng.integers(2, size=category_count), 2)
        tree, sample = DecisionTreeClassifier(max_depth=3).fit(X, y), X[:1]
        return lambda: tree.predict(sample)

    for dtype in ("str", "category"):
        yield (
            f"200,000 categories, {dtype}",
            setup_prediction(200_000, dtype),
            setup_prediction(10, dtype),
        )


def make_time_zone_cases(rng):
    """Predictions for 100,000 time-zone-aware timestamps. The baseline has naive timestamps."""
    naive = pd.DataFrame({"time": pd.date_range("2020", periods=100_000, freq="min")})
    aware = naive.assign(time=naive["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    model = GaussianNB().fit(naive, rng.integers(2, size=len(naive)))
    yield "time zone", lambda: model.predict(aware), lambda: model.predict(naive)


def make_many_column_cases(rng):
    """A tree's predictions for a 100 x 20,000 frame. The baseline is scikit-learn's tree."""
    frame = pd.DataFrame(rng.normal(size=(100, 20_000))).add_prefix("x")
    y = rng.integers(2, size=100)
    mlx_tree, sklearn_tree = (
        estimator_class(max_depth=1, max_features=10).fit(frame, y)
        for estimator_class in (DecisionTreeClassifier, sklearn.tree.DecisionTreeClassifier)
    )
    frames = {
        "pandas": frame,
        "pandas, two dtypes": pd.concat([frame.iloc[:, :-1], frame.iloc[:, -1] > 0], axis=1),
        "polars": pl.DataFrame(frame.to_numpy(), schema=list(frame)),
        "pyarrow": pa.table(list(frame.to_numpy().T.copy()), list(frame)),
    }
    for name, X in frames.items():
        yield (
            f"20,000 columns, {name}",
            partial(mlx_tree.predict, X),
            partial(sklearn_tree.predict, X),
        )


def make_masked_array_cases(rng):
    """A self-organizing map's predictions for a masked array. The baseline has NaN instead."""
    values = rng.normal(size=(50_000, 10))
    masked = np.ma.array(values, mask=rng.random(values.shape) < 0.01)
    with_nan = masked.filled(np.nan)
    model = SelfOrganizingMap((5, 5), random_state=0).fit(with_nan[:1000])
    yield "masked array", lambda: model.predict(masked), lambda: model.predict(with_nan)


def measure_milliseconds(call):
    return 1000 * min(timeit.repeat(call, number=1, repeat=4))


def main():
    warnings.simplefilter("ignore")
    print(f"{'case':34} {'ms':>9} {'baseline':>9} {'ratio':>7}")
    for make_cases in (
        make_category_cases,
        make_time_zone_cases,
        make_many_column_cases,
        make_masked_array_cases,
    ):
        for name, *calls in make_cases(np.random.default_rng(0)):
            case_ms, baseline_ms = map(measure_milliseconds, calls)
            print(
                f"{name:34} {case_ms:9.2f} {baseline_ms:9.2f} {case_ms / baseline_ms:7.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
