// k-means|| (Bahmani et al. 2012), the initialization of a distributed fit.
#include <algorithm>
#include <cmath>

#include "algorithms/kmeans/distributed.hpp"
#include "base/checks.hpp"
#include "base/tie_breaking.hpp"
#include "data/row_source.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/kmeans.hpp"

namespace mlx::classic {
namespace {

/// Up to `count` of the rows with the lowest finite keys, in their original order.
CandidateSample select_lowest_keys(parallel::Executor& executor, MatrixView rows,
                                   const std::vector<double>& keys, std::size_t count) {
  std::vector<std::size_t> indices;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    if (std::isfinite(keys[row])) indices.push_back(row);
  }
  if (indices.size() > count) {
    std::nth_element(indices.begin(), indices.begin() + std::ptrdiff_t(count), indices.end(),
                     [&](std::size_t a, std::size_t b) {
                       return base::precedes_ascending(keys[a], a, keys[b], b);
                     });
    indices.resize(count);
    std::sort(indices.begin(), indices.end());
  }
  CandidateSample sample{data::copy_rows(executor, rows, indices), {}};
  for (const std::size_t row : indices) sample.keys.push_back(keys[row]);
  return sample;
}

}  // namespace

CandidateSample sample_candidates(const KMeansModel& model, const MatrixView& x, std::size_t count,
                                  Span<double> exponential_variates, Span<double> sample_weight,
                                  const Execution& execution) {
  base::check_argument(exponential_variates.size() == x.rows(),
                       "exponential_variates must have n_samples = ", x.rows(), " elements, got ",
                       exponential_variates.size());
  const std::vector<double> costs = compute_costs(model, x, execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  std::vector<double> keys(x.rows());
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const double rate = weights[row] * costs[row];
    keys[row] = rate > 0 ? exponential_variates[row] / rate : base::kInfinity;
  }
  parallel::Executor executor(execution);
  return select_lowest_keys(executor, x, keys, count);
}

CandidateSample merge_candidates(const std::vector<CandidateSample>& parts, std::size_t count) {
  const CandidateSample concatenated = kmeans::concatenate_parts(parts, &CandidateSample::keys);
  const Execution single_thread{/*n_jobs=*/1, {}, {}};
  parallel::Executor executor(single_thread);
  return select_lowest_keys(executor, concatenated.rows, concatenated.keys, count);
}

KMeansModel append_centers(const KMeansModel& model, const MatrixView& rows) {
  KMeansModel extended = model;
  extended.centers = kmeans::concatenate_rows({model.centers, rows});
  return extended;
}

KMeansModel recluster_candidates(const KMeansModel& candidates, const MatrixView& sums,
                                 std::int64_t n_clusters, std::uint64_t seed,
                                 const Execution& execution) {
  candidates.validate();
  kmeans::check_sums_shape(candidates, sums);
  base::check_argument(n_clusters >= 1 && n_clusters < std::int64_t{1} << 31,
                       "n_clusters must be in [1, 2^31), got ", n_clusters);
  // A fit needs n_clusters rows, so too few candidates are repeated with weight 0.
  const std::size_t n_candidates = candidates.centers.rows();
  std::vector<std::size_t> indices(std::max(n_candidates, std::size_t(n_clusters)));
  std::vector<double> weights(indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    indices[i] = i % n_candidates;
    weights[i] = i < n_candidates ? kmeans::get_cluster_weight(sums, i) : 0;
  }
  parallel::Executor executor(execution);
  const Matrix rows = data::copy_rows(executor, candidates.centers, indices);

  KMeansOptions options;
  options.n_clusters = n_clusters;
  options.metric = candidates.metric;
  options.n_init = 3;
  options.seed = seed;
  KMeansModel model = candidates;
  model.centers = fit_kmeans(rows, options, weights, execution).centers;
  return model;
}

}  // namespace mlx::classic
