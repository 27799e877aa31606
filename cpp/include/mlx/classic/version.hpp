// The version of the library. CMake and the Python package read it from this file.
#pragma once

#define MLX_CLASSIC_VERSION_MAJOR 0
#define MLX_CLASSIC_VERSION_MINOR 1
#define MLX_CLASSIC_VERSION_PATCH 0
