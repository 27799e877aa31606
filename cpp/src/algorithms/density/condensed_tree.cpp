#include "algorithms/density/condensed_tree.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "data/labels.hpp"

namespace mlx::classic::density {

CondensedTree::CondensedTree(parallel::Executor& executor,
                             const graph::PointerRepresentation& hierarchy,
                             std::size_t min_cluster_size)
    : sample_exits_(hierarchy.parents.size()) {
  // Replay the merges bottom-up. A component is stored at its representative sample, and belongs to
  // a cluster once it has min_cluster_size samples.
  struct Component {
    std::size_t size = 1, cluster = kNoCluster;
  };
  base::Buffer<Component> components(sample_exits_.size());
  // The components that merge into one at the current height.
  std::vector<std::size_t> representatives;
  const base::Buffer<graph::Edge>& merges = hierarchy.merges;
  for (std::size_t i = 0; i < merges.size();) {
    const std::size_t parent = merges[i].to;
    const double height = merges[i].weight;
    representatives.assign(1, parent);
    for (; i < merges.size() && merges[i].to == parent && merges[i].weight == height; ++i) {
      representatives.push_back(merges[i].from);
      const graph::Edge& lookahead = merges[std::min(i + 16, merges.size() - 1)];
      __builtin_prefetch(&components[lookahead.from]);
      __builtin_prefetch(&components[lookahead.to]);
      __builtin_prefetch(&sample_exits_[lookahead.from]);
      if (i % 16384 == 0) executor.check_cancellation();
    }

    Component merged{/*size=*/0, kNoCluster};
    std::size_t n_merged_clusters = 0;
    for (const std::size_t sample : representatives) {
      merged.size += components[sample].size;
      if (components[sample].cluster == kNoCluster) continue;
      merged.cluster = components[sample].cluster;
      ++n_merged_clusters;
    }
    if (merged.size >= min_cluster_size) {
      // A single cluster absorbs the small components. Otherwise this is a new leaf or a split.
      if (n_merged_clusters != 1) {
        merged.cluster = clusters_.size();
        clusters_.push_back({height, base::kInfinity});
      }
      Cluster& cluster = clusters_[merged.cluster];
      // The samples that join the cluster here leave it, top-down, at lambda = 1 / height.
      cluster.lambda_sum += double(merged.size - cluster.size) / height;
      cluster.size = merged.size;
      for (const std::size_t sample : representatives) {
        const std::size_t child = components[sample].cluster;
        if (child == kNoCluster) {
          sample_exits_[sample] = {merged.cluster, height};
        } else if (child != merged.cluster) {
          clusters_[child].parent = merged.cluster;
          clusters_[child].birth_height = height;
          cluster.is_leaf = false;
        }
      }
    }
    components[parent] = merged;
  }
  // The other samples of a small component leave the cluster together with its representative.
  for (std::size_t sample = 1; sample < sample_exits_.size(); ++sample) {
    if (sample_exits_[sample].cluster == kNoCluster)
      sample_exits_[sample] = sample_exits_[hierarchy.parents[sample]];
  }
}

/// Maximizes the total of stability(C) = sum over p in C of (lambda_exit(p) - lambda_birth(C)).
std::vector<bool> CondensedTree::select_by_excess_of_mass(const HdbscanOptions& options) const {
  std::vector<bool> is_selected(clusters_.size());
  // For each cluster, the optimal total stability in the subtree of each child.
  std::vector<std::vector<double>> child_stabilities(clusters_.size());
  const auto max_size = static_cast<std::size_t>(options.max_cluster_size.value_or(INT64_MAX));
  for (std::size_t c = 0; c < clusters_.size(); ++c) {
    const Cluster& cluster = clusters_[c];
    const double stability = cluster.lambda_sum - double(cluster.size) / cluster.birth_height;
    // Sorting makes the rounding of the sum independent of the order of the samples.
    std::vector<double>& terms = child_stabilities[c];
    std::sort(terms.begin(), terms.end());
    const double subtree_stability = std::accumulate(terms.begin(), terms.end(), 0.0);
    is_selected[c] =
        (stability >= subtree_stability || cluster.is_leaf) && cluster.size <= max_size;
    if (cluster.parent != kNoCluster)
      child_stabilities[cluster.parent].push_back(is_selected[c] ? stability : subtree_stability);
  }
  return is_selected;
}

std::vector<bool> CondensedTree::select_clusters(const HdbscanOptions& options) const {
  std::vector<bool> is_selected;
  if (options.cluster_selection_method == ClusterSelection::excess_of_mass) {
    is_selected = select_by_excess_of_mass(options);
  } else {
    for (const Cluster& cluster : clusters_) is_selected.push_back(cluster.is_leaf);
  }
  // A selected cluster born below `epsilon` is replaced by its first ancestor born above it.
  const double epsilon = options.cluster_selection_epsilon;
  std::vector<bool> replaces_child(clusters_.size());
  for (std::size_t c = 0; c + 1 < clusters_.size(); ++c) {
    const double birth_height = clusters_[c].birth_height;
    if (birth_height == base::kInfinity) continue;
    if (replaces_child[c] ? birth_height <= epsilon : is_selected[c] && birth_height < epsilon)
      is_selected[clusters_[c].parent] = replaces_child[clusters_[c].parent] = true;
  }
  // A root that splits at infinity spans several connected components.
  if (!options.allow_single_cluster || clusters_.back().death_height == base::kInfinity)
    is_selected.back() = false;
  return is_selected;
}

void CondensedTree::assign_labels(parallel::Executor& executor, const HdbscanOptions& options,
                                  HdbscanModel& model) const {
  const std::size_t n_samples = sample_exits_.size();
  model.labels.assign(n_samples, data::kNoise);
  model.probabilities.assign(n_samples, 0);
  if (clusters_.empty()) return;

  const std::vector<bool> is_selected = select_clusters(options);
  // For each cluster, the outermost selected one among itself and its ancestors.
  std::vector<std::size_t> selected_ancestors(clusters_.size());
  for (std::size_t c = clusters_.size(); c-- > 0;) {
    const std::size_t parent = clusters_[c].parent;
    const std::size_t ancestor = parent == kNoCluster ? kNoCluster : selected_ancestors[parent];
    selected_ancestors[c] = ancestor == kNoCluster && is_selected[c] ? c : ancestor;
  }
  // The root has no birth height to bound it. It labels only the samples that remain in it down to
  // cluster_selection_epsilon, or to its death if that is 0.
  const std::size_t root = clusters_.size() - 1;
  const double max_root_height = options.cluster_selection_epsilon > 0
                                     ? options.cluster_selection_epsilon
                                     : clusters_[root].death_height;
  executor.parallel_for(
      parallel::ChunkSchedule(n_samples, /*iteration_ns=*/8), [&](std::size_t sample) {
        const SampleExit exit = sample_exits_[sample];
        const std::size_t cluster = selected_ancestors[exit.cluster];
        const bool is_disconnected = exit.height == base::kInfinity;
        if (cluster == kNoCluster || is_disconnected ||
            (cluster == root && exit.height > max_root_height))
          return;
        const double death_height = clusters_[cluster].death_height;
        model.labels[sample] = static_cast<std::int64_t>(cluster);
        model.probabilities[sample] = exit.height <= death_height ? 1 : death_height / exit.height;
      });
  data::relabel_by_first_occurrence(model.labels, clusters_.size());
}

}  // namespace mlx::classic::density
