// Estimates and validates the per-feature parameters of Gower's distance.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "data/sample_weights.hpp"
#include "mlx/classic/metric.hpp"
#include "parallel/executor.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

/// The simd::GowerColumn::scale of a nominal feature. It is so large that a nonzero difference
/// saturates at simd::GowerColumn::max_difference.
constexpr double kNominalScale = std::numeric_limits<double>::max();

/// Whether the ranges or the expected differences still have to be estimated.
bool needs_column_statistics(const MixedColumns& columns);

/// Gives empty `kinds` and `weights` their defaults. Estimates the other empty members from the
/// weighted rows of `x` together with `extra_rows`, which have weight 1.
MixedColumns fit_gower_params(parallel::Executor& executor, MixedColumns columns, MatrixView x,
                              const data::SampleWeights& sample_weights, MatrixView extra_rows);

/// Validates fitted `columns` and converts them to the kernels' parameters.
std::vector<simd::GowerColumn> make_gower_columns(const MixedColumns& columns,
                                                  std::size_t n_features);

/// Rejects infinity, an asymmetric value other than 0 and 1, and a row in which every feature of
/// positive weight is missing. `name` is the name of `x` in error messages.
void check_gower_values(parallel::Executor& executor, const std::vector<simd::GowerColumn>& columns,
                        MatrixView x, const char* name);

}  // namespace mlx::classic::distance
