#include "mlx/classic/optics.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/density/xi_extraction.hpp"
#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/validation.hpp"
#include "index/neighbor_search.hpp"
#include "index/reachability_queue.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {
namespace {

/// Converts the parameter `name`, which is a count or a fraction of `n_samples`, to a count.
std::size_t resolve_sample_count(const char* name, double value, std::size_t n_samples) {
  const bool is_fraction = value >= 0 && value <= 1;
  base::check_argument(is_fraction || (value >= 2 && value == std::floor(value)), name,
                       " must be an integer of at least 2 or a fraction in [0, 1], got ", value);
  const double count = is_fraction ? std::max(2.0, std::floor(value * double(n_samples))) : value;
  base::check_argument(n_samples <= 1 || count <= double(n_samples), name,
                       " must be no greater than the number of samples (", n_samples, "), got ",
                       value);
  return static_cast<std::size_t>(std::min(count, double(n_samples)));
}

/// Sets the ordering, core_distances, reachability and predecessor of `model`.
void compute_optics_graph(parallel::Executor& executor, const index::SearchIndex& index,
                          std::size_t min_samples, double max_eps, OpticsModel& model) {
  const std::size_t n_samples = index.size();
  const distance::MetricSpace& space = index.space();
  const auto convert_to_distance = [&](double reduced) {
    return std::isinf(reduced) ? reduced : space.reduced_to_distance(reduced);
  };
  const double max_radius = space.radius_to_reduced(max_eps);
  const base::Buffer<double> core_distances =
      n_samples > 1 ? index::compute_core_distances(executor, index, min_samples, max_radius)
                    : base::Buffer<double>(n_samples, base::kInfinity);
  model.core_distances.resize(n_samples);
  model.reachability.resize(n_samples);
  model.predecessor.resize(n_samples);

  index::ReachabilityQueue queue(executor, index, core_distances, max_radius);
  while (model.ordering.size() < n_samples) {
    const index::ReachabilityQueue::OrderingEntry entry = queue.pop();
    const std::size_t row = index.point_id(entry.tree_index);
    model.core_distances[row] = convert_to_distance(core_distances[entry.tree_index]);
    model.reachability[row] = convert_to_distance(entry.reachability);
    model.predecessor[row] = entry.predecessor_rank ? model.ordering[*entry.predecessor_rank] : -1;
    model.ordering.push_back(static_cast<std::int64_t>(row));
  }
}

/// Sets model.labels. A sample that is not reachable within `eps` starts a cluster if it is a core
/// sample, and is otherwise noise.
void extract_dbscan_clusters(double eps, OpticsModel& model) {
  const auto is_within_eps = [&](double distance) {
    return distance <= eps && std::isfinite(distance);
  };
  model.labels.resize(model.ordering.size());
  // kNoise is -1, so the first cluster gets the label 0.
  std::int64_t label = data::kNoise;
  for (const std::int64_t row : model.ordering) {
    const bool is_reachable = is_within_eps(model.reachability[row]);
    const bool is_core = is_within_eps(model.core_distances[row]);
    if (!is_reachable && is_core) ++label;
    model.labels[row] = is_reachable || is_core ? label : data::kNoise;
  }
}

}  // namespace

OpticsModel fit_optics(const MatrixView& x, const OpticsOptions& options,
                       const Execution& execution) {
  const std::size_t min_samples =
      resolve_sample_count("min_samples", options.min_samples, x.rows());
  const std::size_t min_cluster_size = resolve_sample_count(
      "min_cluster_size", options.min_cluster_size.value_or(options.min_samples), x.rows());
  const double eps = options.eps.value_or(options.max_eps);
  base::check_at_least("max_eps", options.max_eps, 0);
  base::check_at_least("eps", eps, 0);
  base::check_argument(options.xi >= 0 && options.xi <= 1, "xi must be in [0, 1], got ",
                       options.xi);
  base::check_argument(options.cluster_method == OpticsExtraction::xi || eps <= options.max_eps,
                       "eps must be at most max_eps=", options.max_eps, ", got ", eps);

  parallel::Executor executor(execution);
  OpticsModel model;
  model.training = index::copy_training_data(executor, x, options.distance);
  compute_optics_graph(executor, *model.training.index, min_samples,
                       distance::extend_radius_for_rounding(options.max_eps, x.dtype()), model);
  index::release_precomputed_matrix(model.training);
  if (options.cluster_method == OpticsExtraction::xi) {
    density::extract_xi_clusters(
        executor, {options.xi, min_samples, min_cluster_size, options.predecessor_correction},
        model);
  } else {
    extract_dbscan_clusters(distance::extend_radius_for_rounding(eps, x.dtype()), model);
  }
  return model;
}

std::vector<std::int64_t> OpticsModel::predict(const MatrixView& x,
                                               const Execution& execution) const {
  parallel::Executor executor(execution);
  return index::predict_nearest_labels(executor, training, labels, x,
                                       data::InfinityPolicy::no_edge);
}

void OpticsModel::validate() const {
  training.validate();
  index::check_one_per_sample(training, "ordering_", ordering);
  index::check_one_per_sample(training, "core_distances_", core_distances);
  index::check_one_per_sample(training, "reachability_", reachability);
  index::check_one_per_sample(training, "predecessor_", predecessor);
  index::check_one_per_sample(training, "labels_", labels);
  base::check_indices("ordering_", ordering, ordering.size());
  base::check_indices("predecessor_", predecessor, ordering.size(), /*begin=*/-1);
  base::check_indices("cluster_hierarchy_", cluster_hierarchy, ordering.size());
  base::check_argument(cluster_hierarchy.size() % 2 == 0,
                       "cluster_hierarchy_ must have an even number of values, got ",
                       cluster_hierarchy.size());
}

}  // namespace mlx::classic
