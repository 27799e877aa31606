// Compiled once per instruction set. Its only external symbol is the table MLX_KERNEL_TABLE.
//
// No other source may include a header from impl/. Everything there is in an anonymous namespace
// and calls no std:: function, so that the linker cannot merge code of different instruction sets.
#include "simd/kernels.hpp"

#include "simd/impl/cluster_sums.hpp"
#include "simd/impl/distance.hpp"
#include "simd/impl/distance_matrix.hpp"
#include "simd/impl/gemm.hpp"
#include "simd/impl/linalg.hpp"
#include "simd/impl/maps.hpp"
#include "simd/impl/medoids.hpp"
#include "simd/impl/moments.hpp"
#include "simd/impl/neural.hpp"
#include "simd/impl/probability.hpp"
#include "simd/impl/quantization.hpp"
#include "simd/impl/quantized_search.hpp"
#include "simd/impl/row_ops.hpp"
#include "simd/impl/search.hpp"
#include "simd/impl/sorting.hpp"
#include "simd/impl/statistics.hpp"
#include "simd/impl/svm.hpp"
#include "simd/impl/transpose.hpp"

namespace mlx::classic::simd {

namespace {

template <class T>
constexpr TypedKernels<T> kTypedKernels = {
    MatrixKernels<T>{kLanes<T>, pack_panels<T>, transpose_rows<T>, add_weighted_rows<T>, gemm<T>},
    SvmKernels<T>{compute_kernel_matrix<T>, run_smo_steps<T>},
    NeuralKernels<T>{apply_activation<T>, apply_activation_gradient<T>, apply_row_softmax<T>,
                     apply_optimizer_step<T>, train_linear_unit<T>},
};

}  // namespace

extern const Kernels MLX_KERNEL_TABLE = {
    kInstructionSetName,
    RowKernels{kFloatLanes, convert_to_double, apply_sqrt, normalize_row},
    DistanceKernels{compute_distances, compute_distance_matrix, estimate_distance_matrix,
                    compute_ratio_sums, combine_ratio_sums},
    SearchKernels{find_nearest_exact, find_points_within, find_queries_near_box,
                  find_nearest_in_other_component},
    SortingKernels{argsort_approximate, compute_sorted_positions},
    QuantizationKernels{encode_rows, estimate_nearest, find_candidates_within},
    LinalgKernels{gemv, compute_dot_matrix, add_block_sums},
    StatisticsKernels{update_value_statistics, compute_range, update_lowest_values,
                      add_class_counts, add_class_moments, add_tile_moments, add_column_moments,
                      add_weighted_gram},
    ProbabilityKernels{transpose_tile, add_diagonal_gaussian_scores, add_count_scores, whiten_tile,
                       add_full_gaussian_scores, compute_squared_mahalanobis, find_best_classes,
                       apply_softmax},
    ClusterSumKernels{transfer_rows, compute_mean},
    MedoidKernels{add_swap_costs},
    MapKernels{update_and_compute_distances, find_argmin, compute_rank_rates},
    WorkingSetKernels{compute_gradient_extremes},
    kTypedKernels<float>,
    kTypedKernels<double>,
};

}  // namespace mlx::classic::simd
