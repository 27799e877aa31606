"""Runs the code in the examples, the manual and the docstrings."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

from estimators import PUBLIC_MODULES, PUBLIC_OBJECTS

REPOSITORY_ROOT = Path(__file__).parents[3]
PAGES = [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]

# Interactive examples, by the name of the page or of the documented object.
PAGE_DOCTESTS = {
    page.name: "\n".join(blocks)
    for page in PAGES
    if (blocks := re.findall(r"```pycon\n(.*?)```", page.read_text(), re.DOTALL))
}
DOCSTRING_DOCTESTS = {
    f"{value.__module__}.{value.__name__}": value.__doc__
    for value in PUBLIC_OBJECTS
    if ">>>" in (value.__doc__ or "")
}


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_example(name):
    """Runs an example script and returns its global variables."""
    return runpy.run_path(REPOSITORY_ROOT / "examples" / f"{name}.py")


def assert_doctest_passes(name, text):
    # The arguments are (string, globs, name, filename, lineno).
    test = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    results = doctest.DocTestRunner().run(test)
    assert results.attempted > 0
    assert results.failed == 0


def test_iris_example_prints_the_clusters(capsys):
    run_example("iris")
    assert capsys.readouterr().out.splitlines() == [
        "size  center",
        "  38  6.850000 3.073684 5.742105 2.071053",
        "  50  5.006000 3.428000 1.462000 0.246000",
        "  62  5.901613 2.748387 4.393548 1.433871",
        "",
        "rows of each species in those clusters",
        "setosa      0/50/0",
        "versicolor  2/0/48",
        "virginica   36/0/14",
    ]


def test_customers_example_finds_three_segments():
    variables = run_example("customers")
    assert variables["choice"].k == 3
    assert len(variables["next_month"].segment) == 5


def test_gps_stops_example_finds_four_stops():
    assert run_example("gps_stops")["stops"].labels_.max() == 3


def test_digits_example_is_accurate():
    assert max(run_example("digits")["accuracy"].values()) > 0.98


def test_clusterers_example_writes_its_figure():
    run_example("clusterers")
    assert Path("clusterers.png").exists()


def test_api_reference_lists_every_public_module():
    actual = re.findall(r"^::: (.*)", (REPOSITORY_ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert sorted(actual) == sorted(module.__name__ for module in PUBLIC_MODULES)


def test_every_public_object_has_a_docstring():
    assert [value for value in PUBLIC_OBJECTS if not value.__doc__] == []


def test_doctests_are_discovered():
    # pytest would silently skip the tests below if they had no parameters.
    assert "README.md" in PAGE_DOCTESTS
    assert DOCSTRING_DOCTESTS


@pytest.mark.parametrize("name", DOCSTRING_DOCTESTS)
def test_docstring_examples_pass(name):
    assert_doctest_passes(name, DOCSTRING_DOCTESTS[name])


@pytest.mark.parametrize("name", PAGE_DOCTESTS)
def test_page_examples_pass(name):
    assert_doctest_passes(name, PAGE_DOCTESTS[name])
