// Runs the tests, unless MLX_CLASSIC_ISA names an instruction set that this CPU does not support.
#include <gtest/gtest.h>

#include <cstdlib>

#include "simd/kernels.hpp"

int main(int argc, char** argv) {
  constexpr int kSkipReturnCode = 77;  // SKIP_RETURN_CODE in CMakeLists.txt
  const char* requested_isa = std::getenv("MLX_CLASSIC_ISA");
  if (requested_isa != nullptr && mlx::classic::simd::find_kernels(requested_isa) == nullptr)
    return kSkipReturnCode;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
