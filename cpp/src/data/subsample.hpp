// Deterministic subsamples of a matrix, for heuristics that affect only speed or rounding.
#pragma once

#include <cstddef>
#include <vector>

#include "mlx/classic/matrix.hpp"

namespace mlx::classic::data {

/// The number of rows in a subsample. It is odd, so that the median is one of the values.
constexpr std::size_t kDefaultSampleSize = 31;

/// Returns min(row_count, max_size) evenly spaced indices in [0, row_count), in ascending order.
std::vector<std::size_t> sample_evenly_spaced(std::size_t row_count,
                                              std::size_t max_size = kDefaultSampleSize);

/// Returns the median of each column of the dense matrix `x` over up to kDefaultSampleSize rows: an
/// estimate of its center that is robust to outliers.
std::vector<double> estimate_column_medians(MatrixView x);

}  // namespace mlx::classic::data
