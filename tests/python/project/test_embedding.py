"""Installs the C++ library, and builds and runs the C++ example against the installation.

To test an existing build of the library, set MLX_CLASSIC_BUILD_DIR to its CMake directory.
"""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from mlx.classic import load, save
from mlx.cluster import KMeans

pytestmark = pytest.mark.embedding

REPOSITORY_ROOT = Path(__file__).parents[3]
# Symbols that the compiler adds for exception handling.
COMPILER_SYMBOL_PATTERN = re.compile("personality|terminate")


def run_command(*command):
    """Returns the standard output. Finds CMake and Ninja in the Python environment first."""
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    result = subprocess.run(command, capture_output=True, text=True, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_project(source_directory, build_directory, *options, target="all"):
    # An unoptimized build is faster, and inlines nothing that could hide an exported symbol.
    options = ("-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", *options)
    run_command("cmake", "-S", source_directory, "-B", build_directory, *options)
    run_command("cmake", "--build", build_directory, "--target", target)


def read_compiler_options(build_directory):
    """Returns the CMake options that a program needs to link with the build, such as sanitizers."""
    cache = (build_directory / "CMakeCache.txt").read_text()
    entries = re.findall(r"^CMAKE_CXX_(?:COMPILER|FLAGS):.*", cache, re.MULTILINE)
    return [f"-D{entry}" for entry in entries]


@pytest.fixture(scope="module")
def library_build_directory(tmp_path_factory):
    if existing_directory := os.environ.get("MLX_CLASSIC_BUILD_DIR"):
        return Path(existing_directory).resolve()
    build_directory = tmp_path_factory.mktemp("library")
    build_project(REPOSITORY_ROOT, build_directory)
    return build_directory


@pytest.fixture(scope="module")
def example_executable(library_build_directory, tmp_path_factory):
    prefix, build_directory = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("example")
    run_command("cmake", "--install", library_build_directory, "--prefix", prefix)
    build_project(
        REPOSITORY_ROOT / "examples/cpp",
        build_directory,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *read_compiler_options(library_build_directory),
    )
    return build_directory / "cluster"


def test_cpp_model_loads_in_python(example_executable, tmp_path):
    output = run_command(example_executable, tmp_path / "model.mlxc")
    assert output == "nearest center: 0.333333, 1\nnearest center: 10.3333, 11\n"
    model = load(tmp_path / "model.mlxc")
    assert model.n_clusters == 2
    np.testing.assert_allclose(model.cluster_centers_[model.predict([[9, 9]])], [[31 / 3, 11]])


def test_python_model_loads_in_cpp(example_executable, tmp_path):
    save(KMeans(2).fit(np.float32([[2, 3], [7, 8]])), tmp_path / "model.mlxc")
    output = run_command(example_executable, tmp_path / "model.mlxc")
    assert output == "nearest center: 2, 3\nnearest center: 7, 8\n"


def test_kernel_objects_export_only_their_function_table(tmp_path):
    # The linker could replace any other symbol of the baseline by its AVX version, which would
    # crash an older CPU.
    build_project(REPOSITORY_ROOT, tmp_path, target="mlx_classic_kernels")
    object_paths = list(tmp_path.rglob("kernels.cpp.o"))
    assert object_paths
    for path in object_paths:
        lines = run_command("nm", "--extern-only", "--defined-only", path).splitlines()
        symbols = [line for line in lines if not COMPILER_SYMBOL_PATTERN.search(line)]
        assert len(symbols) == 1, symbols
        assert "_kernels" in symbols[0]
