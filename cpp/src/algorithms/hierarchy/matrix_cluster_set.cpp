#include "algorithms/hierarchy/matrix_cluster_set.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "algorithms/hierarchy/linkage_rules.hpp"

namespace mlx::classic::hierarchy {
namespace {

struct WeightedMerge : Merge {
  double source_fraction;
  /// The weight of the merged cluster.
  double weight;
};

/// Calls visit(formula) with the Lance-Williams formula of `linkage`. formula(merge, source_cost,
/// target_cost, other_weight) is the cost between the merged cluster and another cluster, given
/// that cluster's costs with the source and with the target, and its weight.
template <class Visit>
void visit_update_formula(Linkage linkage, const Visit& visit) {
  const auto compute_mean = [](const WeightedMerge& merge, double source_cost, double target_cost,
                               double /*other_weight*/) {
    return target_cost + merge.source_fraction * (source_cost - target_cost);
  };
  switch (linkage) {
    case Linkage::complete:
      return visit([](const WeightedMerge& /*merge*/, double source_cost, double target_cost,
                      double /*other_weight*/) { return std::max(source_cost, target_cost); });
    case Linkage::ward:
      return visit([&](const WeightedMerge& merge, double source_cost, double target_cost,
                       double other_weight) {
        const double mean = compute_mean(merge, source_cost, target_cost, other_weight);
        return (merge.weight * mean + other_weight * (source_cost + target_cost - merge.cost)) /
               (merge.weight + other_weight);
      });
    case Linkage::centroid:
    case Linkage::median:
      return visit([&](const WeightedMerge& merge, double source_cost, double target_cost,
                       double other_weight) {
        const double mean = compute_mean(merge, source_cost, target_cost, other_weight);
        const double fraction = merge.source_fraction;
        return std::max(0.0, mean - fraction * (1 - fraction) * merge.cost);
      });
    default: return visit(compute_mean);  // average and weighted
  }
}

class MatrixClusterSet : public ClusterSet {
 public:
  MatrixClusterSet(parallel::Executor& executor,
                   const distance::PairwiseDistanceProvider& pairwise_distances,
                   const InitialClusters& initial_clusters, Linkage linkage)
      : ClusterSet(initial_clusters.weights),
        executor_(executor),
        linkage_(linkage),
        costs_(size()),
        active_(size()),
        is_merging_(size()) {
    std::iota(active_.begin(), active_.end(), 0);
    const DistanceReduction reduction =
        linkage == Linkage::complete ? DistanceReduction::max : DistanceReduction::mean;
    fill_cluster_distances(executor, pairwise_distances, initial_clusters, reduction, costs_);
    if (is_euclidean(linkage)) convert_distances_to_costs();
  }

  /// The costs between a cluster and those of higher index form a column of the matrix. To read
  /// them by row, each task handles many queries together.
  void find_nearest(Span<std::size_t> queries, NearestCluster* nearest) override {
    // About 16 or more queries per task, and at most 4 tasks per thread.
    const std::size_t n_tasks =
        std::min(base::ceil_div(queries.size(), 16), 4 * executor_.n_threads());
    const parallel::ChunkSchedule schedule(
        n_tasks, /*iteration_ns=*/0.7 * double(queries.size() * active_.size()) / double(n_tasks),
        /*max_grain=*/1);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
      const std::size_t begin = queries.size() * task.begin / n_tasks;
      const std::size_t end = queries.size() * task.end / n_tasks;
      const Span<std::size_t> batch(&queries[begin], end - begin);
      std::vector<NearestCluster> best(batch.size());
      scan_columns(task, batch, best.data());
      for (std::size_t i = 0; i < batch.size(); ++i) {
        nearest[batch[i]] = scan_row(batch[i], best[i]);
        executor_.check_cancellation(task);
      }
    });
  }

 private:
  void convert_distances_to_costs() {
    std::vector<double> divisors(size());
    for (std::size_t i = 0; i < size(); ++i)
      divisors[i] = compute_cost_divisor(linkage_, get_weight(i));
    const parallel::ChunkSchedule schedule(size(), /*iteration_ns=*/0.4 * double(size()));
    executor_.parallel_for(schedule, [&](std::size_t i) {
      double* row = costs_.row(i);
      for (std::size_t j = 0; j < i; ++j) row[j] *= row[j] / (divisors[i] + divisors[j]);
    });
  }

  /// Updates best[i] with the active clusters whose index is above queries[i].
  void scan_columns(const parallel::Chunk& task, Span<std::size_t> queries, NearestCluster* best) {
    std::size_t n_lower_queries = 0;
    for (std::size_t position = count_active_below(queries[0]) + 1; position < active_.size();
         ++position) {
      const std::size_t cluster = active_[position];
      while (n_lower_queries < queries.size() && queries[n_lower_queries] < cluster)
        ++n_lower_queries;
      const double* row = costs_.row(cluster);
      // Prefetch about 32 entries ahead. Each row supplies n_lower_queries of them.
      const double* prefetched_row =
          costs_.row(active_[std::min(position + 1 + 32 / n_lower_queries, active_.size() - 1)]);
      for (std::size_t i = 0; i < n_lower_queries; ++i) {
        __builtin_prefetch(prefetched_row + queries[i]);
        if (__builtin_expect(row[queries[i]] < best[i].cost, 0))
          best[i] = {row[queries[i]], cluster};
      }
      if (position % 256 == 0) executor_.check_cancellation(task);
    }
  }

  /// Returns `best`, updated with the active clusters whose index is below `query`.
  NearestCluster scan_row(std::size_t query, NearestCluster best) {
    const double* row = costs_.row(query);
    const std::size_t* cluster = active_.data();
    const std::size_t* end = cluster + count_active_below(query);
    const auto is_nearer = [&](std::size_t candidate) { return row[candidate] < best.cost; };
    for (; (cluster = std::find_if(cluster, end, is_nearer)) != end; ++cluster)
      best = {row[*cluster], *cluster};
    return best;
  }

  std::size_t count_active_below(std::size_t cluster) const {
    return std::lower_bound(active_.begin(), active_.end(), cluster) - active_.begin();
  }

  void update_costs(Span<Merge> merges) override {
    std::vector<WeightedMerge> sorted_merges;
    for (const Merge& merge : merges) {
      const double source_weight = get_weight(merge.source);
      const double target_weight = get_weight(merge.target);
      sorted_merges.push_back({merge,
                               compute_source_fraction(linkage_, source_weight, target_weight),
                               source_weight + target_weight});
      is_merging_[merge.source] = is_merging_[merge.target] = 1;
    }
    std::sort(sorted_merges.begin(), sorted_merges.end(),
              [](const Merge& a, const Merge& b) { return a.target < b.target; });
    unmerged_.clear();
    std::copy_if(active_.begin(), active_.end(), std::back_inserter(unmerged_),
                 [&](std::size_t cluster) { return is_merging_[cluster] == 0; });

    // No entry is an input to two new costs, so the updates can be in place and in parallel.
    visit_update_formula(linkage_, [&](const auto& formula) {
      update_unmerged_rows(formula, sorted_merges);
      update_target_rows(formula, sorted_merges);
    });

    // Only the sources stay flagged, and are removed from the active clusters.
    for (const Merge& merge : merges) is_merging_[merge.target] = 0;
    active_.erase(std::remove_if(active_.begin(), active_.end(),
                                 [&](std::size_t cluster) { return is_merging_[cluster] != 0; }),
                  active_.end());
  }

  /// Updates the costs between each unmerged cluster and the targets with a lower index.
  template <class Formula>
  void update_unmerged_rows(const Formula& formula, const std::vector<WeightedMerge>& merges) {
    const parallel::ChunkSchedule schedule(unmerged_.size(),
                                           /*iteration_ns=*/4 * double(merges.size()),
                                           /*max_grain=*/256);
    executor_.parallel_for(schedule, [&](std::size_t i) {
      const std::size_t cluster = unmerged_[i];
      double* row = costs_.row(cluster);
      for (const WeightedMerge& merge : merges) {
        if (merge.target > cluster) break;
        row[merge.target] =
            formula(merge, row[merge.source], row[merge.target], get_weight(cluster));
      }
    });
  }

  /// Updates the costs between each target and all clusters with a lower index.
  template <class Formula>
  void update_target_rows(const Formula& formula, const std::vector<WeightedMerge>& merges) {
    const parallel::ChunkSchedule schedule(merges.size(),
                                           /*iteration_ns=*/4 * double(active_.size()),
                                           /*max_grain=*/16);
    executor_.parallel_for(schedule, [&](std::size_t i) {
      const WeightedMerge merge = merges[i];
      double* row = costs_.row(merge.target);
      for (const std::size_t cluster : unmerged_) {
        if (cluster > merge.target) break;
        row[cluster] =
            formula(merge, costs_(merge.source, cluster), row[cluster], get_weight(cluster));
      }
      // Between two merged clusters, apply the other merge first and then this one.
      for (std::size_t j = 0; j < i; ++j) {
        const WeightedMerge& other = merges[j];
        const double source_cost =
            formula(other, costs_(merge.source, other.source), costs_(merge.source, other.target),
                    get_weight(merge.source));
        const double target_cost =
            formula(other, row[other.source], row[other.target], get_weight(merge.target));
        row[other.target] = formula(merge, source_cost, target_cost, other.weight);
      }
    });
  }

  parallel::Executor& executor_;
  Linkage linkage_;
  CondensedMatrix costs_;
  /// The active clusters, ascending.
  std::vector<std::size_t> active_;
  /// For each active cluster, whether it is in the current round of merges.
  std::vector<char> is_merging_;
  /// The active clusters that are not in the current round of merges, ascending.
  std::vector<std::size_t> unmerged_;
};

}  // namespace

std::unique_ptr<ClusterSet> make_matrix_cluster_set(
    parallel::Executor& executor, const distance::PairwiseDistanceProvider& pairwise_distances,
    const InitialClusters& initial_clusters, Linkage linkage) {
  return std::make_unique<MatrixClusterSet>(executor, pairwise_distances, initial_clusters,
                                            linkage);
}

}  // namespace mlx::classic::hierarchy
