#include "algorithms/kmeans/minibatch_state.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "algorithms/kmeans/empty_clusters.hpp"
#include "assignment/nearest_center.hpp"
#include "assignment/running_means.hpp"
#include "data/resample.hpp"

namespace mlx::classic::kmeans {

MiniBatchState::MiniBatchState(parallel::Executor& executor, const KMeansProblem& problem,
                               const MiniBatchKMeansOptions& options, data::DenseMatrix centers,
                               MiniBatchKMeansModel model)
    : executor_(executor),
      problem_(problem),
      options_(options),
      centers_(std::move(centers)),
      model_(std::move(model)),
      is_pinned_(centers_.rows()) {
  model_.metric = options.metric;
  model_.counts.resize(centers_.rows());
}

base::Random MiniBatchState::make_step_random() const {
  constexpr std::uint64_t kStepStream = ~1ULL;  // Distinct from the initialization's substreams.
  return base::Random(options_.seed).make_substream(kStepStream).make_substream(model_.n_steps);
}

void MiniBatchState::pin_outlier_centers(const stats::Outliers& outliers) {
  if (outliers.empty()) return;
  const distance::MetricRows rows(problem_.rows.matrix(), problem_.space, outliers.rows);
  for (const std::int32_t cluster : assign_rows(rows)) is_pinned_[cluster] = 1;
}

void MiniBatchState::relocate_duplicate_centers() {
  std::vector<std::int32_t> duplicates;
  for (std::size_t cluster = 0; cluster < centers_.rows(); ++cluster) {
    if (model_.counts[cluster] == 0 && coincides_with_center(centers_[cluster], cluster))
      duplicates.push_back(std::int32_t(cluster));
  }
  if (!duplicates.empty())
    relocate_empty_centers(executor_, problem_, assign_rows(problem_.rows), duplicates, centers_);
}

double MiniBatchState::run_step(const distance::MetricRows& batch,
                                const data::SampleWeights& weights, base::Random& random,
                                const stats::Outliers& outliers) {
  const std::vector<std::int32_t> labels = assign_rows(batch);
  const double inertia = compute_inlier_inertia(batch, weights, labels, outliers);
  assignment::update_running_means(executor_, batch, weights, problem_.statistics, labels, centers_,
                                   model_.counts);
  model_.n_samples_since_reassignment += std::int64_t(weights.n_positive());
  // As in scikit-learn, reassign if a center has no samples, or after 10 samples per cluster.
  if (*std::min_element(model_.counts.begin(), model_.counts.end()) == 0 ||
      model_.n_samples_since_reassignment >= 10 * options_.n_clusters) {
    model_.n_samples_since_reassignment = 0;
    reassign_low_count_centers(batch, weights, random);
  }
  ++model_.n_steps;
  return inertia;
}

MiniBatchKMeansModel MiniBatchState::build_model(double scaled_inertia_estimate,
                                                 EmptyClusterPolicy policy) && {
  data::DenseMatrix unrounded_centers = std::move(centers_);
  DType dtype = problem_.rows.matrix().dtype();
  if (model_.centers.rows() > 0) dtype = std::max(dtype, model_.centers.dtype());
  centers_ = store_centers(problem_.space, unrounded_centers, dtype, model_);
  const bool fills_clusters = policy == EmptyClusterPolicy::fill;
  if (options_.compute_labels || (fills_clusters && may_have_empty_cluster())) {
    const distance::QuantizedMatrix quantized(problem_.rows, problem_.quantizer);
    model_.labels = assignment::find_nearest_centers(executor_, quantized, centers_);
    if (fills_clusters)
      fill_empty_clusters(executor_, problem_, quantized, unrounded_centers, model_);
    centers_ = distance::MetricRows(model_.centers, problem_.space).to_dense();
  }
  model_.center_residuals.clear();
  for (std::size_t cluster = 0; cluster < centers_.rows(); ++cluster) {
    for (std::size_t j = 0; j < model_.centers.cols(); ++j)
      model_.center_residuals.push_back(unrounded_centers[cluster][j] - model_.centers(cluster, j));
  }
  double scaled_inertia = scaled_inertia_estimate;
  if (options_.compute_labels) {
    scaled_inertia =
        compute_scaled_inertia(executor_, problem_.rows, problem_.weights, centers_, model_.labels);
    model_.n_empty = data::count_empty_clusters(centers_.rows(), model_.labels, problem_.weights);
  } else {
    model_.labels = std::vector<std::int32_t>();
    model_.n_empty = 0;
  }
  model_.inertia = data::unscale_inertia(scaled_inertia, problem_.weights);
  return std::move(model_);
}

std::vector<std::int32_t> MiniBatchState::assign_rows(const distance::MetricRows& rows) const {
  return assignment::find_nearest_centers(
      executor_, distance::QuantizedMatrix(rows, problem_.quantizer), centers_);
}

double MiniBatchState::compute_inlier_inertia(const distance::MetricRows& batch,
                                              const data::SampleWeights& weights,
                                              const std::vector<std::int32_t>& labels,
                                              const stats::Outliers& outliers) const {
  stats::Outliers batch_outliers;
  for (std::size_t row = 0; row < batch.size() && !outliers.empty(); ++row) {
    if (outliers.contains(batch.get_matrix_row(row))) batch_outliers.rows.push_back(row);
  }
  if (batch_outliers.rows.size() == batch.size()) return 0;
  const stats::InlierWeights inlier_weights(weights, batch_outliers);
  return compute_scaled_inertia(executor_, batch, inlier_weights.get(), centers_, labels);
}

bool MiniBatchState::coincides_with_center(const double* point, std::size_t center_count) const {
  for (std::size_t cluster = 0; cluster < center_count; ++cluster) {
    if (!differs_from_center(problem_.space, point, centers_[cluster])) return true;
  }
  return false;
}

bool MiniBatchState::may_have_empty_cluster() const {
  // With over 100 rows per cluster, the subsample is likely to miss only very small clusters.
  const std::size_t subsample_size = std::min(problem_.rows.size(), 1000 + 100 * centers_.rows());
  const std::vector<std::size_t> indices =
      data::resample_rows(problem_.weights, subsample_size, base::Random(/*seed=*/0));
  const distance::MetricRows subsample(problem_.rows.matrix(), problem_.space, indices);
  return data::count_empty_clusters(centers_.rows(), assign_rows(subsample),
                                    data::SampleWeights(/*values=*/{}, subsample_size)) > 0;
}

void MiniBatchState::reassign_low_count_centers(const distance::MetricRows& batch,
                                                const data::SampleWeights& weights,
                                                base::Random& random) {
  std::vector<double>& counts = model_.counts;
  std::vector<std::size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return counts[a] < counts[b]; });
  const double threshold = options_.reassignment_ratio * counts[order.back()];
  const std::size_t max_reassigned = std::min(weights.n_positive() / 2, order.size() - 1);
  std::size_t n_reassigned = 0;
  while (n_reassigned < max_reassigned && counts[order[n_reassigned]] < threshold) ++n_reassigned;
  if (n_reassigned == 0) return;
  const data::DenseMatrix new_centers =
      batch.to_dense(data::sample_without_replacement(weights, n_reassigned, random));
  for (std::size_t i = 0; i < n_reassigned; ++i) {
    const std::size_t cluster = order[i];
    if (is_pinned_[cluster] != 0 || coincides_with_center(new_centers[i], centers_.rows()))
      continue;
    centers_.set_row(cluster, new_centers[i]);
    // The lowest count among the other centers prevents an immediate second reassignment.
    counts[cluster] = counts[order[n_reassigned]];
  }
}

}  // namespace mlx::classic::kmeans
