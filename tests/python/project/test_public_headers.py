"""Checks the layout of the public C++ headers."""

import re
from pathlib import Path

HEADER_DIRECTORY = Path(__file__).parents[3] / "cpp/include/mlx/classic"


def test_umbrella_header_includes_every_public_header():
    umbrella_path = HEADER_DIRECTORY / "classic.hpp"
    actual = re.findall(r'^#include "mlx/classic/(.+)"$', umbrella_path.read_text(), re.MULTILINE)
    expected = [
        path.relative_to(HEADER_DIRECTORY).as_posix()
        for path in HEADER_DIRECTORY.rglob("*.hpp")
        if path != umbrella_path
    ]
    assert sorted(actual) == sorted(expected)
