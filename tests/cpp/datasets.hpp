// Synthetic datasets, and the helpers that tests of several directories use.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "data/dense_matrix.hpp"
#include "distance/metric_rows.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic {

enum class DatasetKind : std::uint8_t {
  uniform,        ///< Uniform in [-0.5, 0.5).
  blobs,          ///< Five overlapping clusters.
  integer_grid,   ///< Four values in each of up to four features: many duplicates and ties.
  large_offset,   ///< Uniform around 1.7e9, which causes cancellation.
  heavy_tails,    ///< Cubed Cauchy values: extreme outliers.
  mixed_scales,   ///< Feature scales from 1e-4 to 1e4.
  distant_blobs,  ///< Five clusters of unit size, about 1e8 apart.
  tiny_values,    ///< Magnitudes near 1e-100, which underflow float32.
};

constexpr DatasetKind kDatasetKinds[] = {DatasetKind::uniform,       DatasetKind::blobs,
                                         DatasetKind::integer_grid,  DatasetKind::large_offset,
                                         DatasetKind::heavy_tails,   DatasetKind::mixed_scales,
                                         DatasetKind::distant_blobs, DatasetKind::tiny_values};

/// Returns a matrix of shape (n_samples, n_features). The cluster centers do not depend on `seed`.
inline data::DenseMatrix make_dataset(DatasetKind kind, std::size_t n_samples,
                                      std::size_t n_features, std::uint64_t seed = 0) {
  constexpr std::size_t kClusterCount = 5;
  base::Random random(seed);
  data::DenseMatrix x(n_samples, n_features);
  for (std::size_t i = 0; i < n_samples; ++i) {
    // Generates the coordinates of this sample's cluster center.
    base::Random center = base::Random(1).make_substream(random.uniform_index(kClusterCount));
    for (std::size_t j = 0; j < n_features; ++j) {
      const double u = random.uniform() - 0.5;
      double& value = x[i][j];
      switch (kind) {
        case DatasetKind::uniform: value = u; break;
        case DatasetKind::blobs: value = u + 3 * center.uniform(); break;
        case DatasetKind::integer_grid: value = j < 4 ? std::floor(4 * u) : 1; break;
        case DatasetKind::large_offset: value = u + 1.7e9; break;
        case DatasetKind::heavy_tails: value = std::pow(std::tan(3.14159 * u), 3); break;
        case DatasetKind::mixed_scales: value = u * std::pow(10.0, double(j % 9) - 4); break;
        case DatasetKind::distant_blobs: value = u + 1e8 * center.uniform(); break;
        case DatasetKind::tiny_values: value = u * 1e-100; break;
      }
    }
  }
  return x;
}

/// An Executor, together with the Execution that it borrows.
struct TestExecution {
  explicit TestExecution(int n_jobs = 2) : execution{n_jobs, {}, {}} {}

  Execution execution;
  parallel::Executor executor{execution};
};

/// Returns the index of each point's nearest center, by brute force. Ties go to the lowest index.
inline std::vector<std::int32_t> compute_reference_labels(const distance::MetricSpace& space,
                                                          const data::DenseMatrix& points,
                                                          const data::DenseMatrix& centers) {
  std::vector<std::int32_t> labels(points.rows());
  for (std::size_t i = 0; i < points.rows(); ++i) {
    double min_distance = space.compute_reduced_distance(points[i], centers[0]);
    for (std::size_t k = 1; k < centers.rows(); ++k) {
      const double distance = space.compute_reduced_distance(points[i], centers[k]);
      if (distance < min_distance) labels[i] = static_cast<std::int32_t>(k);
      min_distance = std::min(min_distance, distance);
    }
  }
  return labels;
}

}  // namespace mlx::classic
