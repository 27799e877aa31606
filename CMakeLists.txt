cmake_minimum_required(VERSION 3.20)

file(STRINGS cpp/include/mlx/classic/version.hpp version REGEX "^#define MLX_CLASSIC_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(mlx_classic VERSION ${version} LANGUAGES CXX)

option(BUILD_SHARED_LIBS "Build a shared library" OFF)
option(MLX_CLASSIC_PYTHON "Build the Python extension" OFF)
option(MLX_CLASSIC_TESTS "Build the C++ tests, which need GoogleTest" OFF)
option(MLX_CLASSIC_FUZZER "Build the model loader's fuzzer, which needs Clang" OFF)
option(MLX_CLASSIC_UNITY_BUILD "Compile each directory as one translation unit" ON)
option(MLX_CLASSIC_WERROR "Treat warnings as errors" OFF)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
if(BUILD_SHARED_LIBS)
  set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)
else()
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD ${MLX_CLASSIC_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# On macOS, a second libomp beside scikit-learn's crashes the process.
include(CMakeDependentOption)
find_package(OpenMP COMPONENTS CXX)
cmake_dependent_option(MLX_CLASSIC_OPENMP "Run loops on OpenMP's threads instead of std::thread" ON
                       "OpenMP_CXX_FOUND;NOT APPLE" OFF)

# Sets `result` to the GCC-style flags in ARGN, in the syntax of this compiler.
function(translate_flags result)
  if(MSVC)
    list(TRANSFORM ARGN PREPEND /clang:)
  endif()
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

# The compiler may not fuse a multiply and an add by itself: results would differ between CPUs.
translate_flags(flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow)
add_compile_options(${flags} $<$<BOOL:${MLX_CLASSIC_WERROR}>:-Werror>)

add_subdirectory(cpp/src)
include(cmake/install.cmake)
if(MLX_CLASSIC_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(MLX_CLASSIC_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(MLX_CLASSIC_FUZZER)
  add_subdirectory(tests/fuzz)
endif()
