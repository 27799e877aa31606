// Functions common to the steps of a distributed k-means fit. A row of the matrix `sums` holds one
// cluster's weighted sum of (sample - center), then its weight, then its inertia.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/checks.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic::kmeans {

void check_sums_shape(const KMeansModel& model, MatrixView sums);

inline double get_cluster_weight(MatrixView sums, std::size_t cluster) {
  return sums(cluster, sums.cols() - 2);
}

/// Stacks dense matrices, in float32 only if all of them are. Any of them may have no rows.
Matrix concatenate_rows(const std::vector<MatrixView>& matrices);

/// Stacks the rows of `parts`, and their member `values`, which has one element per row.
template <class Part>
Part concatenate_parts(const std::vector<Part>& parts, std::vector<double> Part::* values) {
  base::check_argument(!parts.empty(), "parts must have at least 1 element, got 0");
  Part result;
  std::vector<MatrixView> matrices;
  for (const Part& part : parts) {
    const std::vector<double>& part_values = part.*values;
    base::check_argument(part_values.size() == part.rows.rows(), "a part with ", part.rows.rows(),
                         " rows must have as many keys or weights, got ", part_values.size());
    matrices.push_back(part.rows);
    (result.*values).insert((result.*values).end(), part_values.begin(), part_values.end());
  }
  result.rows = concatenate_rows(matrices);
  return result;
}

}  // namespace mlx::classic::kmeans
