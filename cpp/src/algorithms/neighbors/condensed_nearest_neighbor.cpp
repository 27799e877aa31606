#include "algorithms/neighbors/condensed_nearest_neighbor.hpp"

#include <algorithm>

#include "algorithms/neighbors/voting.hpp"
#include "base/system_limits.hpp"
#include "index/neighbor_search.hpp"
#include "index/reverse_search.hpp"

namespace mlx::classic::neighbors {
namespace {

/// Maintains each sample's k nearest neighbors in the subset, as a client of ReverseSearch.
struct SubsetNeighbors {
  /// Nearest first.
  index::Neighbor* get_neighbors(std::size_t tree_index) { return &neighbors[tree_index * k]; }

  double get_threshold(std::size_t tree_index) const { return thresholds[tree_index]; }
  void add_result(std::size_t tree_index, double reduced_distance) {
    const index::Neighbor candidate{reduced_distance, last_added_row};
    index::Neighbor* nearest = get_neighbors(tree_index);
    if (!(candidate < nearest[k - 1])) return;
    index::Neighbor* position = std::upper_bound(nearest, nearest + k - 1, candidate);
    std::copy_backward(position, nearest + k - 1, nearest + k);
    *position = candidate;
    thresholds[tree_index] = nearest[k - 1].reduced_distance;
  }
  void on_node_updated(std::size_t /*node*/) {}

  std::size_t k;
  /// Of shape (n_samples, k), by tree index.
  std::vector<index::Neighbor> neighbors;
  /// By tree index: the reduced distance to the k-th neighbor. Negative for a sample in the subset.
  std::vector<double> thresholds;
  std::size_t last_added_row = 0;
};

}  // namespace

std::vector<std::size_t> select_condensed_subset(parallel::Executor& executor,
                                                 const index::SearchIndex& index,
                                                 Span<std::int32_t> y, std::size_t n_classes,
                                                 VoteOptions vote) {
  const std::size_t n_samples = index.size();
  const std::size_t k = std::min<std::size_t>(vote.n_neighbors, n_samples);
  base::check_memory_limit(double(n_samples) * double(k) * sizeof(index::Neighbor), "condense=True",
                           "reduce n_neighbors");
  const std::vector<std::size_t> tree_indices = index.tree().compute_tree_indices();
  SubsetNeighbors subset_neighbors{
      k, std::vector<index::Neighbor>(n_samples * k, {base::kInfinity, n_samples}),
      std::vector<double>(n_samples, base::kInfinity)};
  index::ReverseSearch reverse_search(executor, index, subset_neighbors);
  std::vector<std::size_t> subset;
  const auto add_to_subset = [&](std::size_t row) {
    constexpr double kExcluded = index::ResultHandler::kStopRadius;
    subset.push_back(row);
    subset_neighbors.last_added_row = row;
    subset_neighbors.thresholds[tree_indices[row]] = kExcluded;
    reverse_search.refresh_threshold(tree_indices[row]);
    reverse_search.search_from(tree_indices[row], kExcluded, base::kInfinity);
  };

  for (std::size_t row = 0; row < k; ++row) add_to_subset(row);
  const ClassVoter voter(index.space(), y, vote.weights);
  std::vector<double> scratch(n_classes);
  for (std::size_t previous_size = 0; previous_size != subset.size();) {
    previous_size = subset.size();
    for (std::size_t row = 0; row < n_samples; ++row) {
      if (row % 256 == 0) executor.check_cancellation();
      if (subset_neighbors.get_threshold(tree_indices[row]) < 0) continue;
      const index::Neighbor* nearest = subset_neighbors.get_neighbors(tree_indices[row]);
      if (voter.predict_class(nearest, k, scratch.data()) != y[row]) add_to_subset(row);
    }
  }
  std::sort(subset.begin(), subset.end());
  return subset;
}

}  // namespace mlx::classic::neighbors
