// Distances from dense or sparse rows to given centers. They are exact for dense rows, and accurate
// to ten digits for sparse rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "distance/metric_rows.hpp"
#include "distance/sparse_centers.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic::assignment {

/// Computes the reduced distance from each row to one center that the caller chooses for it.
class CenterDistances {
 public:
  /// Borrows `rows` and `centers`.
  CenterDistances(parallel::Executor& executor, const distance::MetricRows& rows,
                  const data::DenseMatrix& centers)
      : rows_(rows), centers_(centers), readers_(executor) {
    if (rows.is_sparse())
      sparse_.emplace(executor, rows, centers,
                      distance::SparseCenters::AccessPattern::single_center);
  }

  /// Sets out[i] to the reduced distance from row selection[i] to center get_label(i). `chunk`
  /// identifies the calling thread.
  template <class GetLabel>
  void compute_distances(const parallel::Chunk& chunk, data::IndexView selection,
                         const GetLabel& get_label, double* out) {
    if (!sparse_) {
      const auto get_center = [&](std::size_t i) { return centers_[get_label(i)]; };
      return distance::compute_paired_distances(readers_[chunk], rows_, selection, get_center, out);
    }
    distance::SparseCenters::Scanner scanner(*sparse_);
    for (std::size_t i = 0; i < selection.size(); ++i) {
      scanner.set_query(selection[i]);
      out[i] = scanner.compute_distance(get_label(i));
    }
  }

 private:
  const distance::MetricRows& rows_;
  const data::DenseMatrix& centers_;
  parallel::PerWorker<data::RowReader> readers_;
  std::optional<distance::SparseCenters> sparse_;
};

/// The reduced distance from each row i to centers[labels[i]].
base::Buffer<double> compute_assigned_distances(parallel::Executor& executor,
                                                const distance::MetricRows& rows,
                                                const data::DenseMatrix& centers,
                                                const std::vector<std::int32_t>& labels);

/// The distance from each row of `x` to each center, of shape (n_samples, n_centers). If `x` is
/// sparse, `metric` must be euclidean or cosine.
Matrix compute_center_distance_matrix(MatrixView x, MatrixView centers, Metric metric,
                                      const Execution& execution);

}  // namespace mlx::classic::assignment
