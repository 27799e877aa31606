// The repair of empty clusters in a distributed fit.
#include <algorithm>

#include "algorithms/kmeans/distributed.hpp"
#include "algorithms/kmeans/empty_clusters.hpp"
#include "base/checks.hpp"
#include "data/row_source.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic {
namespace {

MatrixView view_single_row(const MatrixView& matrix, std::size_t row) {
  return {matrix.row_bytes(row), matrix.dtype(), /*rows=*/1, matrix.cols(), matrix.stride()};
}

}  // namespace

std::vector<std::int32_t> find_empty_clusters(const KMeansModel& model, const MatrixView& sums) {
  kmeans::check_sums_shape(model, sums);
  std::vector<std::int32_t> clusters;
  for (std::size_t cluster = 0; cluster < sums.rows(); ++cluster) {
    if (kmeans::get_cluster_weight(sums, cluster) == 0) clusters.push_back(std::int32_t(cluster));
  }
  return clusters;
}

FarthestRows find_farthest_rows(const KMeansModel& model, const MatrixView& x, std::size_t count,
                                Span<double> sample_weight, const Execution& execution) {
  const std::vector<double> costs = compute_costs(model, x, execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  parallel::Executor executor(execution);
  FarthestRows farthest;
  std::vector<std::size_t> first_occurrences;
  for (const auto [row, rank] : kmeans::select_farthest_rows(executor, x, weights, costs, count)) {
    if (rank == first_occurrences.size()) {
      first_occurrences.push_back(row);
      farthest.weights.push_back(0);
    }
    farthest.weights[rank] += weights[row];
  }
  farthest.rows = data::copy_rows(executor, x, first_occurrences);
  return farthest;
}

FarthestRows merge_farthest_rows(const KMeansModel& model, const std::vector<FarthestRows>& parts,
                                 std::size_t count) {
  FarthestRows concatenated = kmeans::concatenate_parts(parts, &FarthestRows::weights);
  if (concatenated.weights.empty()) return concatenated;
  return find_farthest_rows(model, concatenated.rows, count, concatenated.weights,
                            {/*n_jobs=*/1, {}, {}});
}

Matrix reassign_farthest_rows(const KMeansModel& model, const MatrixView& sums,
                              const FarthestRows& farthest) {
  const std::vector<std::int32_t> empty_clusters = find_empty_clusters(model, sums);
  base::check_argument(farthest.weights.size() == farthest.rows.rows(),
                       "farthest.weights must have one element per row, ", farthest.rows.rows(),
                       ", got ", farthest.weights.size());
  if (farthest.rows.rows() > 0) data::check_dense_nonempty(farthest.rows, "farthest.rows");
  const Execution single_thread{/*n_jobs=*/1, {}, {}};
  data::DenseMatrix result = data::RowSource(sums).to_dense();
  // A model of only the empty cluster's center, so that accumulate assigns the row to it.
  KMeansModel target;
  target.metric = model.metric;
  for (std::size_t i = 0; i < std::min(empty_clusters.size(), farthest.weights.size()); ++i) {
    const MatrixView row = view_single_row(farthest.rows, i);
    const Span<double> weight(&farthest.weights[i], 1);
    const Matrix removed = accumulate(model, row, weight, single_thread);
    for (std::size_t cluster = 0; cluster < result.rows(); ++cluster) {
      for (std::size_t j = 0; j < result.cols(); ++j) result[cluster][j] -= removed(cluster, j);
    }
    target.centers = Matrix(view_single_row(model.centers, empty_clusters[i]));
    const Matrix added = accumulate(target, row, weight, single_thread);
    result.set_row(empty_clusters[i], added.row<double>(0));
  }
  return Matrix(result.view());
}

KMeansModel relocate_centers(const KMeansModel& model, Span<std::int32_t> clusters,
                             const MatrixView& rows) {
  model.validate();
  const std::size_t n_features = model.centers.cols();
  base::check_indices("clusters", clusters, model.centers.rows());
  base::check_argument(rows.rows() == clusters.size(), "rows must have one row per cluster, ",
                       clusters.size(), ", got ", rows.rows());
  if (clusters.empty()) return model;
  data::check_dense_shape(rows, n_features, "rows");

  // An update with zero sums only applies the metric's transform.
  KMeansModel source;
  source.metric = model.metric;
  source.centers = Matrix(rows);
  source.validate();
  const Matrix points =
      update(source, data::DenseMatrix(rows.rows(), n_features + 2).view()).centers;

  MatrixBuilder centers(model.centers, model.centers.dtype());
  for (std::size_t i = 0; i < clusters.size(); ++i)
    centers.set_values(clusters[i], /*first_column=*/0, points.row<double>(i), n_features);
  KMeansModel relocated = model;
  relocated.centers = std::move(centers);
  return relocated;
}

}  // namespace mlx::classic
