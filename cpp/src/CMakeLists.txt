file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(simd/kernels|parallel/threads_.*)\\.cpp$")

add_library(mlx_classic ${sources})
add_library(mlx::classic ALIAS mlx_classic)
set_target_properties(mlx_classic PROPERTIES EXPORT_NAME classic UNITY_BUILD_MODE GROUP
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(GET directory FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_compile_features(mlx_classic PUBLIC cxx_std_17)
target_include_directories(mlx_classic PRIVATE .
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
target_precompile_headers(mlx_classic PRIVATE <algorithm> <atomic> <chrono> <cmath> <functional>
                          <memory> <numeric> <optional> <string> <variant> <vector>)
if(MLX_CLASSIC_OPENMP)
  target_sources(mlx_classic PRIVATE parallel/threads_openmp.cpp)
  target_link_libraries(mlx_classic PRIVATE OpenMP::OpenMP_CXX)
else()
  target_sources(mlx_classic PRIVATE parallel/threads_standard.cpp)
endif()
find_package(Threads REQUIRED)
target_link_libraries(mlx_classic PRIVATE Threads::Threads)

# One source, compiled once per instruction set.
add_custom_target(mlx_classic_kernels)
function(add_kernels name)
  set(target mlx_classic_${name})
  add_library(${target} OBJECT simd/kernels.cpp)
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE MLX_KERNEL_TABLE=${name}_kernels)
  # The loops are vectorized explicitly. Auto-vectorizing their short tails only slows them.
  translate_flags(flags -fno-tree-vectorize ${ARGN})
  target_compile_options(${target} PRIVATE ${flags})
  # Link-time optimization would mix the instruction sets.
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  target_sources(mlx_classic PRIVATE $<TARGET_OBJECTS:${target}>)
  add_dependencies(mlx_classic_kernels ${target})
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  target_compile_definitions(mlx_classic PRIVATE MLX_CLASSIC_X86)
endif()
