"""Tests of `export_text`, `export_graphviz`, `plot_tree` and `DecisionTreeClassifier.explain`."""

import html
import io
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from matplotlib.colors import to_hex

from datasets import make_blobs
from mlx.tree import DecisionTreeClassifier, export_graphviz, export_text, plot_tree

FRUIT = pd.DataFrame(
    [
        *[("long", "medium", "yellow", "banana")] * 5,
        ("long", "small", "green", "banana"),
        *[("round", "large", "green", "melon")] * 3,
        ("round", "medium", "green", "apple"),
        ("round", "medium", "red", "apple"),
        ("round", "medium", "yellow", "lemon"),
    ],
    columns=["shape", "size", "color", "fruit"],
)


def fit_fruit_tree():
    return DecisionTreeClassifier(random_state=0).fit(FRUIT.drop(columns="fruit"), FRUIT["fruit"])


def test_export_text_formats_categorical_splits():
    assert export_text(fit_fruit_tree()).splitlines() == [
        "|--- shape is long",
        "|   |--- class: banana",
        "|--- shape is not long",
        "|   |--- size is large",
        "|   |   |--- class: melon",
        "|   |--- size is not large",
        "|   |   |--- color is yellow",
        "|   |   |   |--- class: lemon",
        "|   |   |--- color is not yellow",
        "|   |   |   |--- class: apple",
    ]


ROW = {"color": "blue", "shape": "round", "size": "medium"}


@pytest.mark.parametrize(
    "row",
    [ROW, pd.Series(ROW), ["round", "medium", "blue"], pd.DataFrame([ROW])[FRUIT.columns[:3]]],
)
def test_explain_lists_decision_path(row):
    explanation = fit_fruit_tree().explain(row)
    assert [step.answer for step in explanation] == [False] * 3
    assert str(explanation).splitlines() == [
        "shape is long? no (round)",
        "size is large? no (medium)",
        "color is yellow? no (missing or new)",
        "apple: 100% of 2 training rows",
    ]


@pytest.mark.parametrize(
    ("values", "left_condition", "right_condition"),
    [
        ([1e-9, 1e-9, 3e-9, 3e-9], "<= 2e-09", ">  2e-09"),
        ([1.001, 1.001, 1.002, 1.002], "<= 1.0015", ">  1.0015"),
        (
            pd.PeriodIndex(["2020-01"] * 2 + ["2020-03"] * 2, freq="M"),
            "<= 2020-01-31",
            ">  2020-01-31",
        ),
        ([1, None, 3, 3], "<= 2.00 or missing", ">  2.00"),
        ([1, 2, None, None], "is present", "is missing"),
        ([False, False, True, True], "is False", "is True"),
        (
            ["a, b", "c", "d", None],
            'is one of {"a, b", c}',
            'is not one of {"a, b", c} or is missing',
        ),
        (pd.Categorical(list("SMLL"), list("SML"), ordered=True), "<= M", ">  M"),
        (pd.to_datetime(["2020-01-01"] * 2 + ["2020-01-03"] * 2), "<= 2020-01-02", ">  2020-01-02"),
        (pd.to_timedelta([1, 1, 2, 2], "h"), "<= 1:30:00", ">  1:30:00"),
    ],
)
def test_export_text_formats_each_feature_kind(values, left_condition, right_condition):
    frame = pd.DataFrame({"x": values})
    tree = DecisionTreeClassifier().fit(frame, [0, 0, 1, 1])
    assert export_text(tree).splitlines()[::2] == [
        f"|--- x {left_condition}",
        f"|--- x {right_condition}",
    ]
    assert [tree.explain(frame.iloc[[row]]).prediction for row in range(4)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "params",
    [{}, {"max_depth": 1, "spacing": 2}, {"show_weights": True, "class_names": list("abc")}],
)
def test_export_text_matches_sklearn_for_numeric_features(params):
    X, y = make_blobs(1000, dtype=np.float32, center_std=1)
    tree_params = {"max_depth": 3, "min_samples_leaf": 30}
    tree = DecisionTreeClassifier(**tree_params).fit(X, y)
    sklearn_tree = sklearn.tree.DecisionTreeClassifier(**tree_params).fit(X, y)
    actual = export_text(tree, decimals=2, **params)
    expected = sklearn.tree.export_text(sklearn_tree, **params)
    assert actual == expected


@pytest.mark.parametrize(
    "name",
    ['a"] ; 9 [label="b', "back\\N\\", "<b>&amp;</b>", "two\nlines\x1b[0m", "größe\u200d {0}"],
)
def test_exports_escape_special_characters_in_names(name, tmp_path):
    tree = DecisionTreeClassifier().fit(pd.DataFrame({name: [name, "z", "z"]}), [name, "z", "z"])
    escaped_name = name.replace("\n", r"\n").replace("\x1b", r"\x1b")
    lines = export_text(tree).splitlines()
    assert (len(lines), lines[0].count(escaped_name), lines[1].count(escaped_name)) == (4, 2, 1)
    export_graphviz(
        tree, tmp_path / "tree.dot", filled=True, special_characters=True, fontname=name
    )
    dot = (tmp_path / "tree.dot").read_text("utf-8")
    string_pattern = r'"((?:[^"\\]|\\.)*)"'
    # Three nodes and the two edges from the root have a label.
    assert re.sub(string_pattern, "", dot).count("label=") == 5
    root_label = re.search(f"label={string_pattern}", dot)[1]
    root_label = re.sub(r"\\(.)", lambda match: {"n": "\n"}.get(match[1], match[1]), root_label)
    assert html.unescape(root_label).splitlines()[0] == lines[0].removeprefix("|--- ")


def test_export_graphviz_applies_options():
    file = io.StringIO()
    export_graphviz(
        fit_fruit_tree(),
        file,
        max_depth=1,
        proportion=True,
        node_ids=True,
        label="root",
        rotate=True,
        leaves_parallel=True,
    )
    dot = file.getvalue()
    assert r"node #0\nshape is long\ngini = 0.653\nsamples = 100.0%" in dot
    assert r'1 [label="#1\n0.0\n50.0%\n[0, 1, 0, 0]\nbanana"]' in dot
    # "(...)" marks a truncated subtree, and "->" an edge.
    assert (dot.count("(...)"), dot.count("->"), dot.count("rank")) == (2, 4, 2)


def test_exports_and_explain_reject_invalid_arguments():
    with pytest.raises(ValueError, match="feature_names must contain 3"):
        export_text(fit_fruit_tree(), feature_names=["a"])
    with pytest.raises(TypeError, match="DecisionTreeClassifier of mlx"):
        export_graphviz(sklearn.tree.DecisionTreeClassifier().fit([[0]], [0]))
    with pytest.raises(ValueError, match=r"lacks \['size', 'color'\]"):
        fit_fruit_tree().explain({"shape": "long"})
    with pytest.raises(ValueError, match="one row, got 12"):
        fit_fruit_tree().explain(FRUIT.iloc[:, :3])


def test_plot_tree_texts_match_sklearn():
    X, y = make_blobs(300)
    X = X[:, :1] + 20  # For thresholds near 0, plot_tree shows more digits than scikit-learn.
    tree_params = {"max_depth": 2, "min_samples_leaf": 30}
    tree = DecisionTreeClassifier(**tree_params).fit(X, y)
    sklearn_tree = sklearn.tree.DecisionTreeClassifier(**tree_params).fit(X, y)
    actual = [text.get_text() for text in plot_tree(tree, node_ids=True)]
    expected = [text.get_text() for text in sklearn.tree.plot_tree(sklearn_tree, node_ids=True)]
    assert actual == expected


@pytest.mark.parametrize("max_depth", [0, 1, None])
def test_plot_tree_avoids_overlap_and_mathtext(max_depth):
    X, y = make_blobs(60, center_std=1)
    tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    texts = plot_tree(tree, max_depth=max_depth, feature_names=[r"$\oops$"] * X.shape[1])
    texts[0].figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in texts if text.get_bbox_patch()]
    assert len(boxes) == np.sum(
        tree.tree_.depth <= (np.inf if max_depth is None else max_depth + 1)
    )
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert texts[0].get_text().startswith(r"$\oops$ <=")


def test_exports_use_fill_colors_for_pure_nodes():
    tree = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    options = {"filled": True, "fill_colors": ["red", (0, 0, 1)]}
    expected = ["#ffffff", "#ff0000", "#0000ff"]
    assert re.findall(r"#\w{6}", export_graphviz(tree, **options)) == expected
    patches = filter(None, (text.get_bbox_patch() for text in plot_tree(tree, **options)))
    assert [to_hex(patch.get_facecolor()) for patch in patches] == expected
    with pytest.raises(ValueError, match="fill_colors must have 2"):
        export_graphviz(tree, fill_colors=["red"])
