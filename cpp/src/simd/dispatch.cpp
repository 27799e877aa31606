// Selects the instruction set on first use, and defines each domain's accessor.
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "base/checks.hpp"
#include "mlx/classic/execution.hpp"
#include "simd/kernels.hpp"

namespace mlx::classic {
namespace simd {

extern const Kernels baseline_kernels, avx2_kernels, avx512_kernels;

const Kernels* find_kernels(const char* name) {
  const std::string_view requested = name;
  if (requested == "baseline" || requested == baseline_kernels.name) return &baseline_kernels;
#ifdef MLX_CLASSIC_X86
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (requested == "avx2" && has_avx2) return &avx2_kernels;
  if (requested == "avx512" && has_avx512) return &avx512_kernels;
#endif
  return nullptr;
}

namespace {

/// Returns the kernels that MLX_CLASSIC_ISA names, or else the fastest ones for this CPU.
[[gnu::noinline]] const Kernels* select_kernels() {
  const char* requested = std::getenv("MLX_CLASSIC_ISA");
  if (requested != nullptr && *requested != '\0') {
    const Kernels* kernels = find_kernels(requested);
    base::check_argument(
        kernels != nullptr, "MLX_CLASSIC_ISA=", requested,
        " is not available on this CPU; the valid names are baseline, avx2, avx512 and neon");
    return kernels;
  }
  for (const char* name : {"avx512", "avx2"}) {
    if (const Kernels* kernels = find_kernels(name)) return kernels;
  }
  return &baseline_kernels;
}

/// Inlined, so that an accessor costs a single call.
[[gnu::always_inline]] inline const Kernels& get_kernels() {
  static const Kernels& selected = *select_kernels();
  return selected;
}

template <class T>
const TypedKernels<T>& get_typed_kernels() {
  if constexpr (std::is_same_v<T, float>) {
    return get_kernels().float32;
  } else {
    return get_kernels().float64;
  }
}

}  // namespace

const RowKernels& get_row_kernels() { return get_kernels().row; }
const DistanceKernels& get_distance_kernels() { return get_kernels().distance; }
const SearchKernels& get_search_kernels() { return get_kernels().search; }
const SortingKernels& get_sorting_kernels() { return get_kernels().sorting; }
const QuantizationKernels& get_quantization_kernels() { return get_kernels().quantization; }
const LinalgKernels& get_linalg_kernels() { return get_kernels().linalg; }
const StatisticsKernels& get_statistics_kernels() { return get_kernels().statistics; }
const ProbabilityKernels& get_probability_kernels() { return get_kernels().probability; }
const ClusterSumKernels& get_cluster_sum_kernels() { return get_kernels().cluster_sum; }
const MedoidKernels& get_medoid_kernels() { return get_kernels().medoid; }
const MapKernels& get_map_kernels() { return get_kernels().map; }
const WorkingSetKernels& get_working_set_kernels() { return get_kernels().working_set; }

template <class T>
const MatrixKernels<T>& get_matrix_kernels() {
  return get_typed_kernels<T>().matrix;
}
template const MatrixKernels<float>& get_matrix_kernels();
template const MatrixKernels<double>& get_matrix_kernels();

template <class T>
const SvmKernels<T>& get_svm_kernels() {
  return get_typed_kernels<T>().svm;
}
template const SvmKernels<float>& get_svm_kernels();
template const SvmKernels<double>& get_svm_kernels();

template <class T>
const NeuralKernels<T>& get_neural_kernels() {
  return get_typed_kernels<T>().neural;
}
template const NeuralKernels<float>& get_neural_kernels();
template const NeuralKernels<double>& get_neural_kernels();

}  // namespace simd

std::string_view instruction_set() { return simd::get_kernels().name; }

}  // namespace mlx::classic
