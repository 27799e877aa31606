#include "mlx/classic/kmedoids.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "algorithms/medoids/fasterpam.hpp"
#include "base/checks.hpp"
#include "data/sample_weights.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "index/neighbor_search.hpp"
#include "index/training_data.hpp"
#include "index/unique_rows.hpp"
#include "mlx/classic/pairwise.hpp"

namespace mlx::classic {
namespace {

using medoids::MedoidSolution;

void check_kmedoids_options(const KMedoidsOptions& options, const data::SampleWeights& weights) {
  const std::int64_t k = options.n_clusters;
  base::check_at_least("n_clusters", k, 1);
  base::check_argument(static_cast<std::size_t>(k) <= weights.n_positive(),
                       "n_samples=", weights.n_positive(), " should be >= n_clusters=", k);
  base::check_at_least("n_init", options.n_init.value_or(1), 1);
  base::check_at_least("max_iter", options.max_iter, 1);
  base::check_at_least("sample_size", options.sample_size.value_or(k), k);
  const std::size_t n_initial = options.initial_medoids.size();
  base::check_argument(n_initial == 0 || n_initial == static_cast<std::size_t>(k),
                       "init must have n_clusters=", k, " sample indices, got ", n_initial);
  base::check_indices("init", options.initial_medoids, weights.size());
}

/// Sets `labels` to the nearest medoid of each row of `x`. Returns the inertia in scaled weights.
double assign_to_medoids(parallel::Executor& executor, const index::SearchIndex& medoid_index,
                         MatrixView x, const data::SampleWeights& weights,
                         std::vector<std::int64_t>& labels) {
  labels.resize(x.rows());
  base::Buffer<double> costs(x.rows());
  index::find_k_nearest(
      executor, medoid_index, index::ExternalQuerySet(executor, medoid_index, x), /*k=*/1,
      [&](std::size_t row, const index::Neighbor* nearest, std::size_t /*count*/) {
        labels[row] = static_cast<std::int64_t>(nearest->point_id);
        costs[row] = weights.scaled(row) *
                     medoid_index.space().reduced_to_distance(nearest->reduced_distance);
      });
  return std::accumulate(costs.begin(), costs.end(), 0.0);
}

/// Runs the restarts of FasterPAM or CLARA. A *point* is an index into the unique samples.
class KMedoidsSolver {
 public:
  KMedoidsSolver(parallel::Executor& executor, const TrainingData& samples,
                 const data::SampleWeights& weights, const KMedoidsOptions& options)
      : executor_(executor),
        samples_(samples),
        weights_(weights),
        options_(options),
        space_(executor, samples.distance, samples.rows),
        unique_(executor, samples, weights),
        k_(std::min<std::size_t>(options.n_clusters, unique_.rows.size())) {}

  /// Returns the best solution, with its medoids as ascending sample indices.
  MedoidSolution solve() {
    const std::size_t sample_size = options_.sample_size.value_or(1000 + 10 * options_.n_clusters);
    MedoidSolution best =
        options_.method == MedoidMethod::clara && sample_size < unique_.rows.size()
            ? run_clara(sample_size)
            : run_on_all_points();
    best.medoids = to_sample_indices(best.medoids);
    // With fewer unique samples than clusters, duplicates provide the remaining medoids.
    for (const auto& duplicate : unique_.duplicates) {
      if (best.medoids.size() < static_cast<std::size_t>(options_.n_clusters))
        best.medoids.push_back(duplicate.row);
    }
    std::sort(best.medoids.begin(), best.medoids.end());
    return best;
  }

 private:
  MedoidSolution run_on_all_points() {
    const distance::PairwiseDistanceProvider pairwise_distances =
        make_pairwise_distances(unique_.rows);
    // On a small data set, few local optima are good and restarts are cheap. The default is as many
    // restarts as cover 3e5 pairs of points in total, from 1 to 12.
    const auto n = double(pairwise_distances.size());
    const auto default_n_init = static_cast<std::int64_t>(
        options_.initial_medoids.empty() ? std::clamp(3e5 / (n * n), 1.0, 12.0) : 1);
    MedoidSolution best;
    for (std::int64_t restart = 0; restart < options_.n_init.value_or(default_n_init); ++restart) {
      base::Random random = base::Random(options_.seed).make_substream(restart);
      MedoidSolution solution =
          run_restart({pairwise_distances, unique_.weights}, get_user_medoids(), random);
      if (restart == 0 || solution.cost < best.cost) best = std::move(solution);
    }
    return best;
  }

  /// Each subsample includes the best medoids so far. The first includes the user's initial
  /// medoids, and starts from them.
  MedoidSolution run_clara(std::size_t sample_size) {
    const data::SampleWeights point_weights(unique_.weights, unique_.rows.size());
    const data::WeightedSampler sampler(point_weights);
    MedoidSolution best{get_user_medoids()};
    std::vector<std::int64_t> labels;
    for (std::int64_t restart = 0; restart < options_.n_init.value_or(5); ++restart) {
      base::Random random = base::Random(options_.seed).make_substream(restart);
      std::map<std::size_t, double> draw_counts;
      for (const std::size_t point : sampler.sample(sample_size, random)) ++draw_counts[point];
      for (const std::size_t point : best.medoids) draw_counts.emplace(point, 1);
      if (draw_counts.size() < k_) {
        for (const std::size_t point : data::sample_without_replacement(point_weights, k_, random))
          draw_counts.emplace(point, 1);
      }
      std::vector<std::size_t> subsample, initial_medoids;
      std::vector<double> subsample_weights;
      for (const auto [point, count] : draw_counts) {
        if (restart == 0 && std::count(best.medoids.begin(), best.medoids.end(), point) > 0)
          initial_medoids.push_back(subsample.size());
        subsample.push_back(point);
        subsample_weights.push_back(count);
      }

      const distance::PairwiseDistanceProvider pairwise_distances =
          make_pairwise_distances(to_sample_indices(subsample));
      MedoidSolution solution =
          run_restart({pairwise_distances, subsample_weights}, std::move(initial_medoids), random);
      for (std::size_t& medoid : solution.medoids) medoid = subsample[medoid];
      std::sort(solution.medoids.begin(), solution.medoids.end());
      const std::vector<std::size_t> medoid_rows = to_sample_indices(solution.medoids);
      solution.cost =
          assign_to_medoids(executor_, *index::build_subset_index(executor_, samples_, medoid_rows),
                            samples_.rows, weights_, labels);
      if (restart == 0 || solution.cost < best.cost) best = std::move(solution);
    }
    return best;
  }

  /// Completes `initial_medoids` to k_ points, and runs FasterPAM from them.
  MedoidSolution run_restart(const medoids::MedoidProblem& problem,
                             std::vector<std::size_t> initial_medoids, base::Random& random) {
    if (initial_medoids.empty() && options_.init == MedoidInit::random) {
      initial_medoids =
          data::sample_without_replacement({problem.weights, problem.weights.size()}, k_, random);
    }
    medoids::init_kmedoids_plus_plus(executor_, problem, k_, random, initial_medoids);
    return medoids::run_fasterpam(executor_, problem, std::move(initial_medoids), options_.max_iter,
                                  random);
  }

  distance::PairwiseDistanceProvider make_pairwise_distances(
      const std::vector<std::size_t>& sample_indices) {
    distance::PairwiseDistanceProvider pairwise_distances(
        executor_, distance::MetricRows(samples_.rows, space_, sample_indices),
        distance::PairwiseDistanceProvider::AsymmetryPolicy::use_query_row);
    pairwise_distances.cache_if_faster(executor_);
    return pairwise_distances;
  }

  /// options.initial_medoids as points, without duplicates and samples of weight 0.
  std::vector<std::size_t> get_user_medoids() const {
    std::set<std::size_t> points;
    for (const std::int64_t row : options_.initial_medoids) {
      if (weights_[row] > 0) points.insert(unique_.find_unique_index(row));
    }
    return {points.begin(), points.end()};
  }

  std::vector<std::size_t> to_sample_indices(std::vector<std::size_t> points) const {
    for (std::size_t& point : points) point = unique_.rows[point];
    return points;
  }

  parallel::Executor& executor_;
  const TrainingData& samples_;
  const data::SampleWeights& weights_;
  const KMedoidsOptions& options_;
  distance::MetricSpace space_;
  index::UniqueRows unique_;
  /// n_clusters, limited to the number of points.
  std::size_t k_;
};

}  // namespace

KMedoidsModel fit_kmedoids(const MatrixView& x, const KMedoidsOptions& options,
                           Span<double> sample_weight, const Execution& execution) {
  data::check_dense_nonempty(x);
  const data::SampleWeights weights(sample_weight, x.rows());
  check_kmedoids_options(options, weights);
  parallel::Executor executor(execution);
  const TrainingData samples =
      index::borrow_training_data(executor, x, options.distance, sample_weight);
  const MedoidSolution solution = KMedoidsSolver(executor, samples, weights, options).solve();

  KMedoidsModel model;
  model.medoids = index::copy_training_subset(executor, samples, solution.medoids);
  index::release_precomputed_matrix(model.medoids);
  const double scaled_inertia = assign_to_medoids(
      executor, *index::get_or_build_index(executor, model.medoids), x, weights, model.labels);
  model.inertia = data::unscale_inertia(scaled_inertia, weights);
  model.n_iter = static_cast<std::int64_t>(solution.n_iter);
  model.converged = solution.converged;
  model.n_empty = data::count_empty_clusters(solution.medoids.size(), model.labels, weights);
  return model;
}

std::vector<std::int64_t> KMedoidsModel::predict(const MatrixView& x,
                                                 const Execution& execution) const {
  parallel::Executor executor(execution);
  std::vector<std::int64_t> query_labels;
  assign_to_medoids(executor, *index::get_index_for_queries(executor, medoids, x), x,
                    data::SampleWeights(/*values=*/{}, x.rows()), query_labels);
  return query_labels;
}

Matrix KMedoidsModel::transform(const MatrixView& x, const Execution& execution) const {
  data::check_dense_shape(x, medoids.rows.cols());
  if (medoids.distance.metric != Metric::precomputed)
    return pairwise_distances(x, medoids.rows, medoids.distance, execution);
  parallel::Executor executor(execution);
  validate();
  data::check_precomputed_distances(executor, x);
  MatrixBuilder distances(x.dtype(), x.rows(), medoids.retained_indices.size());
  for (std::size_t i = 0; i < x.rows(); ++i) {
    for (std::size_t j = 0; j < distances.cols(); ++j) {
      const double distance = x(i, medoids.retained_indices[j]);
      distances.set_values(i, j, &distance, /*count=*/1);
    }
  }
  return distances;
}

double KMedoidsModel::score(const MatrixView& x, Span<double> sample_weight,
                            const Execution& execution) const {
  parallel::Executor executor(execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  std::vector<std::int64_t> query_labels;
  const double scaled_inertia = assign_to_medoids(
      executor, *index::get_index_for_queries(executor, medoids, x), x, weights, query_labels);
  return -data::unscale_inertia(scaled_inertia, weights);
}

void KMedoidsModel::validate() const {
  medoids.validate();
  base::check_argument(!medoids.retained_indices.empty(),
                       "medoid_indices_ must have at least 1 entry, got 0");
  index::check_one_per_sample(medoids, "labels_", labels);
}

}  // namespace mlx::classic
