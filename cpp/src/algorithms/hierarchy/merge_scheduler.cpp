#include "algorithms/hierarchy/merge_scheduler.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

#include "algorithms/hierarchy/linkage_rules.hpp"
#include "parallel/compact.hpp"

namespace mlx::classic::hierarchy {
namespace {

/// Caches each cluster's nearest cluster, and repeats a search only when its result is stale.
class MergeScheduler {
 public:
  MergeScheduler(parallel::Executor& executor, ClusterSet& clusters)
      : executor_(executor),
        clusters_(clusters),
        active_(clusters.size()),
        // Each merge time starts above the search time, so every cluster is initially stale.
        nearest_(clusters.size(), {/*cost=*/0, /*cluster=*/0}),
        search_times_(clusters.size(), 0),
        merge_times_(clusters.size(), 1) {
    std::iota(active_.begin(), active_.end(), 0);
    merges_.reserve(clusters.size());
  }

  std::vector<Merge> merge_all(Linkage linkage) && {
    while (active_.size() > 1) {
      // In units of one search. A pass over the active clusters costs about one per 16 of them.
      const std::size_t round_cost = refresh_stale_clusters() + active_.size() / 16;
      const std::vector<Merge> pairs =
          is_reducible(linkage) ? find_reciprocal_pairs(executor_, active_, nearest_.data())
                                : std::vector<Merge>();
      apply_merges(pairs);
      // Chains and hubs in the nearest-neighbor graph yield few pairs for many searches. Merging
      // one pair at a time is then cheaper, and is done for an eighth of the remaining clusters.
      // Adding 6 rounds that up to 1 merge for 2 clusters, but to 0 for a single cluster.
      if (32 * pairs.size() <= round_cost)
        merge_in_cost_order((active_.size() - pairs.size() + 6) / 8);
      active_ = parallel::parallel_filter(
          executor_, active_, [&](std::size_t cluster) { return clusters_.is_active(cluster); });
      executor_.check_cancellation();
    }
    return std::move(merges_);
  }

 private:
  /// A logical clock that counts the merges.
  std::size_t get_time() const { return merges_.size() + 1; }

  /// Whether `cluster` or its nearest cluster has merged since its last search. Its cached cost is
  /// then a lower bound on its cost with every cluster that has not merged since.
  bool is_stale(std::size_t cluster) const {
    return std::max(merge_times_[cluster], merge_times_[nearest_[cluster].cluster]) >
           search_times_[cluster];
  }

  void refresh_nearest(Span<std::size_t> queries) {
    clusters_.find_nearest(queries, nearest_.data());
    for (const std::size_t cluster : queries) search_times_[cluster] = get_time();
  }

  /// Returns the number of searches.
  std::size_t refresh_stale_clusters() {
    const base::Buffer<std::size_t> stale_clusters = parallel::parallel_filter(
        executor_, active_, [&](std::size_t cluster) { return is_stale(cluster); });
    refresh_nearest(stale_clusters);
    return stale_clusters.size();
  }

  void apply_merges(Span<Merge> merges) {
    if (merges.empty()) return;
    clusters_.apply_merges(merges);
    merges_.insert(merges_.end(), merges.begin(), merges.end());
    for (const Merge& merge : merges) {
      merge_times_[merge.source] = merge_times_[merge.target] = get_time();
      // The merged cluster has no search result yet, and 0 is a lower bound on its cost.
      nearest_[merge.target].cost = 0;
    }
  }

  /// Performs `n_merges` steps of the generic algorithm of Muellner (2011): a priority queue holds
  /// lower bounds on the costs, and only its minimum is refreshed.
  void merge_in_cost_order(std::size_t n_merges) {
    using Entry = std::pair<double, std::size_t>;
    std::vector<Entry> entries;
    entries.reserve(active_.size());
    for (const std::size_t cluster : active_) entries.emplace_back(nearest_[cluster].cost, cluster);
    std::priority_queue queue(std::greater<Entry>(), std::move(entries));
    while (n_merges > 0) {
      auto [cost, cluster] = queue.top();
      queue.pop();
      if (!clusters_.is_active(cluster) || cost != nearest_[cluster].cost) continue;
      if (!is_stale(cluster)) {
        const std::size_t neighbor = nearest_[cluster].cluster;
        const Merge merge{std::min(cluster, neighbor), std::max(cluster, neighbor), cost};
        apply_merges({&merge, 1});
        if (--n_merges == 0) return;
        cluster = merge.target;
      }
      refresh_nearest({&cluster, 1});
      queue.emplace(nearest_[cluster].cost, cluster);
      executor_.check_cancellation();
    }
  }

  parallel::Executor& executor_;
  ClusterSet& clusters_;
  base::Buffer<std::size_t> active_;
  std::vector<NearestCluster> nearest_;
  /// For each cluster, get_time() at its last search and at its last merge.
  std::vector<std::size_t> search_times_, merge_times_;
  std::vector<Merge> merges_;
};

}  // namespace

std::vector<Merge> find_reciprocal_pairs(parallel::Executor& executor,
                                         const base::Buffer<std::size_t>& clusters,
                                         const NearestCluster* nearest) {
  // If two clusters select each other at equal cost, only the lower index becomes a candidate.
  const base::Buffer<std::size_t> candidates =
      parallel::parallel_filter(executor, clusters, [=](std::size_t cluster) {
        const NearestCluster forward = nearest[cluster], backward = nearest[forward.cluster];
        const bool is_higher_of_pair =
            (backward.cluster == cluster ? forward.cluster : cluster) < cluster;
        return is_higher_of_pair ? forward.cost < backward.cost : forward.cost <= backward.cost;
      });
  std::vector<Merge> pairs;
  pairs.reserve(candidates.size());
  std::vector<bool> is_paired(clusters.back() + 1);
  for (const std::size_t cluster : candidates) {
    const auto [cost, neighbor] = nearest[cluster];
    if (is_paired[cluster] || is_paired[neighbor]) continue;
    is_paired[cluster] = is_paired[neighbor] = true;
    pairs.push_back({std::min(cluster, neighbor), std::max(cluster, neighbor), cost});
  }
  return pairs;
}

std::vector<Merge> merge_all_clusters(parallel::Executor& executor, ClusterSet& clusters,
                                      Linkage linkage) {
  return MergeScheduler(executor, clusters).merge_all(linkage);
}

}  // namespace mlx::classic::hierarchy
