// Threads, cancellation and progress reports.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

namespace mlx::classic {

/// The optional last argument of each fit and query. It does not affect the result.
struct Execution {
  /// The number of threads. Unset or -1 means all cores that CPU affinity, the cgroup quota and the
  /// OpenMP settings allow; -2 means all but one, and so on. 0 is invalid.
  std::optional<int> n_jobs;

  /// If set, it is called on the calling thread about every 100 ms. To cancel, throw from it: the
  /// exception propagates to the caller.
  std::function<void()> check_cancellation;

  /// If set, it is called on the calling thread when `completed` of the `total` steps of `stage`
  /// have finished. A stage may end before `total`, for example when a fit converges.
  std::function<void(std::string_view stage, std::size_t completed, std::size_t total)> progress;
};

/// The SIMD instruction set in use. The environment variable MLX_CLASSIC_ISA overrides the choice.
/// @return "baseline", "avx2", "avx512" or "neon".
std::string_view instruction_set();

}  // namespace mlx::classic
