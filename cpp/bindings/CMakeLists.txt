find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE mlx::classic)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_compile_definitions(_core PRIVATE MLX_CLASSIC_VERSION="${PROJECT_VERSION}")
# The bindings hold no loops, and compile twice as fast this way.
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
if(NOT MLX_CLASSIC_UNITY_BUILD)
  target_precompile_headers(_core PRIVATE <pybind11/numpy.h> <pybind11/pybind11.h>)
endif()
install(TARGETS _core DESTINATION mlx/classic COMPONENT python EXCLUDE_FROM_ALL)
