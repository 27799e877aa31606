// The methods of KMeansModel.
#include "algorithms/kmeans/kmeans_problem.hpp"
#include "algorithms/kmeans/prediction_input.hpp"
#include "assignment/center_distances.hpp"
#include "assignment/nearest_center.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic {

std::vector<std::int32_t> KMeansModel::predict(const MatrixView& x,
                                               const Execution& execution) const {
  parallel::Executor executor(execution);
  const kmeans::PredictionInput input(executor, *this, x);
  return assignment::find_nearest_centers(executor, input.rows, input.centers);
}

Matrix KMeansModel::transform(const MatrixView& x, const Execution& execution) const {
  kmeans::check_kmeans_metric(metric);
  data::check_shape(x, centers.cols());
  kmeans::check_sparse_support(metric, x);
  return assignment::compute_center_distance_matrix(x, centers, metric, execution);
}

double KMeansModel::score(const MatrixView& x, Span<double> sample_weight,
                          const Execution& execution) const {
  parallel::Executor executor(execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  const kmeans::PredictionInput input(executor, *this, x);
  const assignment::Assignment nearest =
      assignment::compute_assignment(executor, input.rows, input.centers);
  return -data::unscale_inertia(
      kmeans::compute_scaled_inertia(executor, input.rows, weights, nearest.reduced_distances),
      weights);
}

void KMeansModel::validate() const {
  kmeans::check_kmeans_metric(metric);
  data::check_dense_nonempty(centers, "cluster_centers_");
  const Execution execution;
  parallel::Executor executor(execution);
  data::check_finite(executor, centers, "cluster_centers_");
}

}  // namespace mlx::classic
