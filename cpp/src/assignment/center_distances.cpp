#include "assignment/center_distances.hpp"

#include <algorithm>

#include "data/data_statistics.hpp"
#include "mlx/classic/pairwise.hpp"

namespace mlx::classic::assignment {

base::Buffer<double> compute_assigned_distances(parallel::Executor& executor,
                                                const distance::MetricRows& rows,
                                                const data::DenseMatrix& centers,
                                                const std::vector<std::int32_t>& labels) {
  base::Buffer<double> reduced_distances(rows.size());
  CenterDistances distances(executor, rows, centers);
  executor.for_each_chunk(rows.make_schedule(/*work_ns=*/3), [&](const parallel::Chunk& chunk) {
    const auto get_label = [&](std::size_t i) { return labels[chunk.begin + i]; };
    distances.compute_distances(chunk, /*selection=*/chunk, get_label,
                                &reduced_distances[chunk.begin]);
  });
  return reduced_distances;
}

Matrix compute_center_distance_matrix(MatrixView x, MatrixView centers, Metric metric,
                                      const Execution& execution) {
  if (!x.is_sparse()) return pairwise_distances(x, centers, metric, execution);

  parallel::Executor executor(execution);
  const distance::MetricSpace space(executor, metric, x);
  const distance::MetricRows rows(x, space);
  data::check_query_rows(executor, rows);
  const data::DenseMatrix points = distance::MetricRows(centers, space).to_dense();
  const distance::SparseCenters sparse_centers(executor, rows, points);
  MatrixBuilder result(std::max(x.dtype(), centers.dtype()), x.rows(), centers.rows());
  executor.for_each_chunk(sparse_centers.make_schedule(), [&](const parallel::Chunk& chunk) {
    std::vector<double> distances(centers.rows());
    sparse_centers.for_each_row(chunk, [&](std::size_t row, auto& scanner) {
      for (std::size_t c = 0; c < distances.size(); ++c) distances[c] = scanner.refine_distance(c);
      space.reduced_to_distance(distances.data(), distances.size());
      result.set_values(row, /*first_column=*/0, distances.data(), distances.size());
    });
  });
  return result;
}

}  // namespace mlx::classic::assignment
