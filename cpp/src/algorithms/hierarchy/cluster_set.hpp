// The state of an agglomerative clustering, behind one interface for all representations.
//
// A cluster is identified by its index. A merge moves the cluster with the lower index into the
// other one, which leaves the lower index inactive. The *cost* of a merge is its height in the
// dendrogram, or the square of that under the Euclidean linkages.
#pragma once

#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "base/tie_breaking.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::hierarchy {

/// The cluster with which a query cluster has the lowest merge cost.
struct NearestCluster {
  double cost = std::numeric_limits<double>::infinity();
  std::size_t cluster = 0;

  /// Ties go to the first index after `query` in cyclic order. If all costs are equal, the clusters
  /// therefore form pairs instead of all selecting the same one.
  bool is_nearer_than(const NearestCluster& other, std::size_t query) const {
    // The unsigned subtractions wrap around, which gives the cyclic order.
    return base::precedes_ascending(cost, cluster - query, other.cost, other.cluster - query);
  }
};

/// Merges cluster `source` into cluster `target`, where source < target.
struct Merge {
  std::size_t source, target;
  double cost;
};

class ClusterSet {
 public:
  /// `weights` holds the positive weight of each initial cluster.
  explicit ClusterSet(std::vector<double> weights) : weights_(std::move(weights)) {}
  ClusterSet(const ClusterSet&) = delete;
  ClusterSet& operator=(const ClusterSet&) = delete;
  virtual ~ClusterSet() = default;

  /// The number of initial clusters.
  std::size_t size() const { return weights_.size(); }
  bool is_active(std::size_t cluster) const { return weights_[cluster] > 0; }

  /// Sets nearest[q] for each q in `queries`, which are active clusters in ascending order.
  virtual void find_nearest(Span<std::size_t> queries, NearestCluster* nearest) = 0;

  /// No cluster may occur in more than one of the `merges`.
  void apply_merges(Span<Merge> merges) {
    update_costs(merges);
    for (const Merge& merge : merges)
      weights_[merge.target] += std::exchange(weights_[merge.source], 0);
  }

 protected:
  double get_weight(std::size_t cluster) const { return weights_[cluster]; }

 private:
  /// Updates the representation for the `merges`. Called before the weights change.
  virtual void update_costs(Span<Merge> merges) = 0;

  std::vector<double> weights_;
};

}  // namespace mlx::classic::hierarchy
