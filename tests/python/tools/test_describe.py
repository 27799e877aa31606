"""Tests of the cluster profiles that `describe` computes."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from datasets import make_blobs
from mlx.cluster import describe

PEOPLE = {
    "town": ["a", "a", "b", "c", "c", "c", "z"],
    "member": [True, True, True, False, False, True, False],
    "pay": [None, None, None, 10.0, 30.0, 1e9, 0.0],
    "since": pd.date_range("2020", periods=7).to_pydatetime().tolist(),
}
LABELS = [5, 5, 5, 8, 8, 8, -1]


def test_describe_uses_ranks_for_strengths_and_medians_for_typical_values():
    X, y = make_blobs(301, center_std=2)
    X = np.round(X, 1)
    for profile in describe(X, y, n_traits=4).clusters:
        in_cluster = y == profile.label
        assert (profile.size, profile.share) == (in_cluster.sum(), in_cluster.mean())
        assert list(profile.typical.values()) == pytest.approx(np.median(X[in_cluster], axis=0))
        # A trait's strength is |2 * AUC - 1|. `describe` omits those below 0.25.
        strengths = [abs(2 * roc_auc_score(in_cluster, column) - 1) for column in X.T]
        expected = [strength for strength in sorted(strengths, reverse=True) if strength >= 0.25]
        assert [trait.strength for trait in profile.traits] == pytest.approx(expected)
        for trait in profile.traits:
            assert trait.text.endswith(f"against {np.median(X[~in_cluster, trait.column]):.6g}")


@pytest.mark.parametrize("frame_class", [pd.DataFrame, pl.DataFrame])
def test_describe_formats_mixed_frame(frame_class):
    assert repr(describe(frame_class(PEOPLE), LABELS)).splitlines() == [
        "cluster 5: 3 rows (42.9%)",
        "  - pay is missing in 100%, against 0%",
        "  - since is early: 2020-01-02, against 2020-01-05",
        "  - member is True in 100%, against 33%",
        "  typical: town a, member True, pay missing, since 2020-01-02",
        "cluster 8: 3 rows (42.9%)",
        "  - town is c in 100%, against 0%",
        "  - pay is missing in 0%, against 100%",
        "  - since is late: 2020-01-05, against 2020-01-02",
        "  typical: town c, member False, pay 30, since 2020-01-05",
        "noise: 14.3%",
    ]


def test_describe_reports_fractions_if_medians_are_equal():
    counts = np.array([[0, 0, 0, 3, 4, 0, 0, 0, 0, 0]]).T
    actual = [profile.traits[0].text for profile in describe(counts, np.arange(10) // 5).clusters]
    assert actual == [
        "column 0 is above 0 in 40%, against 0%",
        "column 0 is above 0 in 0%, against 40%",
    ]


def test_description_converts_to_frame():
    frame = describe(pd.DataFrame(PEOPLE).rename(columns={"pay": "size"}), LABELS).to_frame()
    assert frame.index.tolist() == [5, 8]
    actual = frame.loc[8, ["size", "town", "size (typical)", "since"]].tolist()
    assert actual == [3, "c", 30, pd.Timestamp("2020-01-05")]


def test_describe_handles_one_cluster_only_noise_and_wrong_label_count():
    assert describe(pd.DataFrame(PEOPLE), ["all"] * 7).clusters[0].traits == []
    assert repr(describe(pd.DataFrame(PEOPLE), [-1] * 7)) == "noise: 100.0%"
    with pytest.raises(ValueError, match="n_samples=7, got 2"):
        describe(pd.DataFrame(PEOPLE), [0, 1])


@pytest.mark.parametrize(
    ("values", "pattern"),
    [
        ([0] * 4 + [5] * 5 + [4] * 5 + [9] * 4, "in 0%, against 44%|in 44%, against 0%"),
        ([48.85841] * 9 + [48.85842] * 9, "is low: 48.85841, against 48.85842"),
        (np.repeat([100, 900], 9).astype("m8[ms]"), "is low: 0:00:00.1"),
    ],
)
def test_trait_text_shows_distinct_values(values, pattern):
    assert re.search(pattern, str(describe(pd.DataFrame({"a": values}), np.repeat([0, 1], 9))))
