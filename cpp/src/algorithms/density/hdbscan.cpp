#include "mlx/classic/hdbscan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/density/condensed_tree.hpp"
#include "algorithms/density/weighted_centers.hpp"
#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/validation.hpp"
#include "distance/metric_properties.hpp"
#include "distance/precomputed_graph.hpp"
#include "graph/boruvka.hpp"
#include "graph/merges.hpp"
#include "graph/pointer_representation.hpp"
#include "index/neighbor_search.hpp"
#include "index/training_data.hpp"
#include "simd/distance.hpp"

namespace mlx::classic {
namespace {

void check_hdbscan_options(const HdbscanOptions& options, const MatrixView& x) {
  base::check_at_least("min_cluster_size", options.min_cluster_size, 2);
  const std::int64_t min_samples = options.min_samples.value_or(options.min_cluster_size);
  base::check_at_least("min_samples", min_samples, 1);
  base::check_argument(x.rows() <= 1 || static_cast<std::size_t>(min_samples) <= x.rows(),
                       "min_samples (", min_samples,
                       ") must be at most the number of samples in X (", x.rows(), ")");
  base::check_at_least("cluster_selection_epsilon", options.cluster_selection_epsilon, 0);
  base::check_at_least("max_cluster_size", options.max_cluster_size.value_or(1), 1);
  base::check_argument(options.alpha >= 1e-9 && options.alpha <= 1e9,
                       "alpha must be in [1e-9, 1e9], got ", options.alpha);

  const Metric metric = options.distance.metric;
  const bool stores_centers = options.store_centroids || options.store_medoids;
  base::check_argument(metric != Metric::precomputed || !stores_centers,
                       "store_centers must be None with metric='precomputed', because X has no "
                       "features");
  base::check_argument(!distance::allows_nan(metric) || !options.store_centroids,
                       "store_centers must be 'medoid' or None with metric='", to_string(metric),
                       "', which defines no centroid");
  base::check_argument(!x.is_sparse() || !stores_centers,
                       "store_centers requires a dense X, got a sparse one; use X.toarray()");
}

/// Returns the minimum spanning tree under the mutual reachability distance
/// max(core_distance(i), core_distance(j), distance(i, j) / alpha), with rows as endpoints.
base::Buffer<graph::Edge> build_mutual_reachability_mst(parallel::Executor& executor,
                                                        const index::SearchIndex& index,
                                                        std::size_t min_samples, double alpha) {
  const distance::MetricSpace& space = index.space();
  const base::Buffer<double> core_distances =
      index::compute_core_distances(executor, index, min_samples);
  // Multiplying the core distances by alpha orders the edges as dividing the distances would.
  base::Buffer<double> scaled_storage;
  if (alpha != 1) {
    for (const double core_distance : core_distances) {
      scaled_storage.push_back(
          space.distance_to_reduced(alpha * space.reduced_to_distance(core_distance)));
    }
  }
  const base::Buffer<double>& scaled_core_distances = alpha != 1 ? scaled_storage : core_distances;
  base::Buffer<graph::Edge> edges =
      graph::build_mst_boruvka(executor, index, scaled_core_distances, graph::TieBreak::arbitrary);
  base::check_argument(
      edges.empty() || edges.back().weight < base::kInfinity ||
          !distance::is_truncated_graph(index.matrix()),
      "the sparse distances X must form a connected graph, but have several components; store "
      "more neighbors per row, or store infinity where there is no edge");

  // Convert tree indices to rows, and reduced weights to heights.
  executor.parallel_for(
      parallel::ChunkSchedule(edges.size(), /*iteration_ns=*/20), [&](std::size_t i) {
        const auto [from, to, weight] = edges[i];
        const bool is_core_distance =
            weight == std::max(scaled_core_distances[from], scaled_core_distances[to]);
        const double height =
            is_core_distance
                ? space.reduced_to_distance(std::max(core_distances[from], core_distances[to]))
                : space.reduced_to_distance(weight) / alpha;
        edges[i] = {index.point_id(from), index.point_id(to), height};
      });
  return edges;
}

}  // namespace

HdbscanModel fit_hdbscan(const MatrixView& x, const HdbscanOptions& options,
                         const Execution& execution) {
  check_hdbscan_options(options, x);
  parallel::Executor executor(execution);
  HdbscanModel model;
  model.training = index::copy_training_data(executor, x, options.distance);
  const auto index = model.training.index;
  index::release_precomputed_matrix(model.training);

  const auto min_samples =
      std::min<std::size_t>(options.min_samples.value_or(options.min_cluster_size), x.rows());
  graph::PointerRepresentation hierarchy = graph::build_pointer_representation(
      executor, build_mutual_reachability_mst(executor, *index, min_samples, options.alpha));
  density::CondensedTree(executor, hierarchy, options.min_cluster_size)
      .assign_labels(executor, options, model);
  model.parents = std::move(hierarchy.parents);
  model.heights = std::move(hierarchy.heights);

  if (options.store_centroids) {
    model.centroids =
        density::compute_weighted_centroids(index->rows(), model.labels, model.probabilities);
  }
  if (options.store_medoids) {
    model.medoids = density::compute_weighted_medoids(executor, index->rows(), model.labels,
                                                      model.probabilities);
  }
  return model;
}

std::vector<std::int64_t> HdbscanModel::predict(const MatrixView& x,
                                                const Execution& execution) const {
  parallel::Executor executor(execution);
  return index::predict_nearest_labels(executor, training, labels, x,
                                       data::InfinityPolicy::no_edge);
}

Dendrogram HdbscanModel::dendrogram(const Execution& execution) const {
  validate();
  parallel::Executor executor(execution);
  base::Buffer<graph::Edge> merges;
  for (std::size_t row = 1; row < parents.size(); ++row)
    merges.push_back({row, static_cast<std::size_t>(parents[row]), heights[row]});
  merges = graph::sort_edges_by_weight(executor, std::move(merges));
  // Dendrogram heights must be finite, so disconnected components merge at the largest float32, or
  // at the maximum finite height if that is larger.
  double max_height = simd::kMaxDistance;
  for (graph::Edge& merge : merges) {
    if (std::isinf(merge.weight)) merge.weight = max_height;
    max_height = std::max(max_height, merge.weight);
  }
  return graph::build_dendrogram(executor, merges);
}

std::vector<std::int64_t> HdbscanModel::dbscan_clustering(double cut_distance,
                                                          std::int64_t min_cluster_size) const {
  base::check_at_least("cut_distance", cut_distance, 0);
  base::check_at_least("min_cluster_size", min_cluster_size, 1);
  // Label each cluster with its representative. One pass suffices, as parents[row] < row.
  std::vector<std::int64_t> cut_labels(parents.size()), cluster_sizes(parents.size());
  for (std::size_t row = 0; row < cut_labels.size(); ++row) {
    cut_labels[row] =
        heights[row] < cut_distance ? cut_labels[parents[row]] : static_cast<std::int64_t>(row);
    ++cluster_sizes[cut_labels[row]];
  }
  for (std::int64_t& label : cut_labels)
    label = cluster_sizes[label] < min_cluster_size ? data::kNoise : label;
  data::relabel_by_first_occurrence(cut_labels, cut_labels.size());
  return cut_labels;
}

void HdbscanModel::validate() const {
  training.validate();
  index::check_one_per_sample(training, "labels_", labels);
  index::check_one_per_sample(training, "probabilities_", probabilities);
  index::check_one_per_sample(training, "parents", parents);
  index::check_one_per_sample(training, "heights", heights);
  base::check_indices("parents", parents, parents.size());
  for (std::size_t row = 1; row < parents.size(); ++row) {
    base::check_argument(parents[row] < static_cast<std::int64_t>(row), "parents[", row,
                         "] must be less than ", row, ", got ", parents[row]);
    base::check_at_least("heights", heights[row], 0);
  }
}

}  // namespace mlx::classic
