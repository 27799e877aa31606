// The interface to the nearest-center engines. All of them return the center with the lowest exact
// distance, and the lowest index in a tie, so the choice among them affects only the speed:
//
//   few rows, or few centers in few dimensions   brute force
//   other dense rows                             quantized filter     yinyang_assigner.hpp
//   sparse rows                                  dot product filter   distance/sparse_centers.hpp
//   rows with missing values                     masked brute force   codebook.hpp
//
// The engine is chosen once per call. IncrementalAssigner is the form for centers that move.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "data/masked_matrix.hpp"
#include "distance/metric_rows.hpp"
#include "distance/scalar_quantizer.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::assignment {

/// Each row's nearest center, and the reduced distance to it.
struct Assignment {
  std::vector<std::int32_t> labels;
  base::Buffer<double> reduced_distances;
};

// Dense or sparse rows. `centers` are already transformed by the metric. These functions throw
// InvalidArgument if a row is not finite.

std::vector<std::int32_t> find_nearest_centers(parallel::Executor& executor,
                                               const distance::MetricRows& rows,
                                               const data::DenseMatrix& centers);

/// Reuses a quantizer, whose range must include `centers`.
std::vector<std::int32_t> find_nearest_centers(parallel::Executor& executor,
                                               const distance::QuantizedMatrix& quantized,
                                               const data::DenseMatrix& centers);

/// The distances have the accuracy stated in center_distances.hpp.
Assignment compute_assignment(parallel::Executor& executor, const distance::MetricRows& rows,
                              const data::DenseMatrix& centers);

// Rows with missing values, which distances skip. The metric of `space` is euclidean or cosine, and
// `centers` are not transformed. An all-missing row has the label -1 and the distance 0.

std::vector<std::int32_t> find_nearest_centers(parallel::Executor& executor,
                                               const data::MaskedMatrix& masked,
                                               const distance::MetricSpace& space,
                                               MatrixView centers);

Assignment compute_assignment(parallel::Executor& executor, const data::MaskedMatrix& masked,
                              const distance::MetricSpace& space, MatrixView centers);

/// Receives a row's index and its reduced distance to every center, which it may overwrite.
using DistancesCallback = std::function<void(std::size_t row, double* reduced_distances)>;

/// Calls `callback` for each of masked.partial_rows(), from all threads concurrently.
void scan_partial_rows(parallel::Executor& executor, const data::MaskedMatrix& masked,
                       const distance::MetricSpace& space, MatrixView centers,
                       const DistancesCallback& callback);

}  // namespace mlx::classic::assignment
