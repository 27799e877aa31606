#include "algorithms/kmeans/minibatch_init.hpp"

#include <algorithm>
#include <utility>

#include "assignment/nearest_center.hpp"
#include "base/random.hpp"

namespace mlx::classic::kmeans {
namespace {

// The random substreams of init_centers count up from 0.
constexpr std::uint64_t kSubsampleStream = ~0ULL;

std::size_t resolve_init_size(const MiniBatchKMeansOptions& options, std::size_t n_samples) {
  const auto k = std::size_t(options.n_clusters);
  // As in scikit-learn, the default is 3 * batch_size, and a size below k becomes 3 * k. The limit
  // of 2^60 prevents overflow.
  const std::size_t init_size =
      options.init_size.value_or(3 * std::min<std::int64_t>(options.batch_size, 1LL << 60));
  return std::min(init_size < k ? 3 * k : init_size, n_samples);
}

}  // namespace

data::DenseMatrix init_minibatch_centers(parallel::Executor& executor, const KMeansProblem& problem,
                                         const MiniBatchKMeansOptions& options,
                                         const stats::Outliers& outliers) {
  const MatrixView x = problem.rows.matrix();
  const std::size_t init_size = resolve_init_size(options, problem.rows.size());
  const bool uses_all_rows = init_size == problem.rows.size();
  const std::size_t n_init = resolve_n_init(options, /*random_default=*/3);
  base::Random random = base::Random(options.seed).make_substream(kSubsampleStream);
  const stats::InlierWeights inlier_weights(problem.weights, outliers);
  const data::WeightedSampler sampler(inlier_weights.get());
  const std::vector<std::size_t> validation_indices =
      sampler.sample(n_init > 1 ? init_size : 0, random);
  const data::SampleWeights validation_weights(/*values=*/{}, init_size);
  // The drawn inliers together represent the weight of all inliers. Without outliers the vector is
  // empty, which means uniform weights.
  std::vector<double> subsample_weights(outliers.empty() ? 0 : init_size,
                                        inlier_weights.get().total() / double(init_size));
  for (const std::size_t row : outliers.rows) subsample_weights.push_back(problem.weights[row]);

  data::DenseMatrix best_centers;
  double best_inertia = base::kInfinity;
  for (std::size_t run = 0; run < n_init; ++run) {
    std::vector<std::size_t> indices = sampler.sample(uses_all_rows ? 0 : init_size, random);
    indices.insert(indices.end(), outliers.rows.begin(), outliers.rows.end());
    const distance::QuantizedMatrix subsample(
        executor, uses_all_rows ? problem.rows : distance::MetricRows(x, problem.space, indices),
        problem.quantizer);
    data::DenseMatrix centers = init_centers(
        executor, options, run, subsample,
        uses_all_rows ? problem.weights : data::SampleWeights(subsample_weights, indices.size()));
    if (n_init == 1) return centers;

    const distance::MetricRows validation_rows(x, problem.space, validation_indices);
    const std::vector<std::int32_t> labels = assignment::find_nearest_centers(
        executor, distance::QuantizedMatrix(validation_rows, problem.quantizer), centers);
    const double inertia =
        compute_scaled_inertia(executor, validation_rows, validation_weights, centers, labels);
    if (inertia < best_inertia) {
      best_inertia = inertia;
      best_centers = std::move(centers);
    }
  }
  return best_centers;
}

}  // namespace mlx::classic::kmeans
