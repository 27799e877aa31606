find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(mlx_classic_tests ${sources})
target_include_directories(mlx_classic_tests PRIVATE . ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(mlx_classic_tests PRIVATE mlx::classic GTest::gtest)
if(NOT MLX_CLASSIC_UNITY_BUILD)
  target_precompile_headers(mlx_classic_tests PRIVATE <gtest/gtest.h>)
endif()

# The whole suite runs once on each instruction set that this CPU has.
foreach(isa baseline avx2 avx512)
  add_test(NAME ${isa} COMMAND mlx_classic_tests --gtest_brief=1)
  set_tests_properties(${isa} PROPERTIES ENVIRONMENT MLX_CLASSIC_ISA=${isa} SKIP_RETURN_CODE 77)
endforeach()
