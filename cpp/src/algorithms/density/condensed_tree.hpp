// The condensed tree of HDBSCAN (Campello, Moulavi and Sander 2013), whose nodes are the clusters
// of at least min_cluster_size samples, and the selection of flat clusters from it. Heights are
// distances, and lambda = 1 / height.
#pragma once

#include <cstddef>
#include <vector>

#include "base/buffer.hpp"
#include "graph/pointer_representation.hpp"
#include "mlx/classic/hdbscan.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::density {

class CondensedTree {
 public:
  CondensedTree(parallel::Executor& executor, const graph::PointerRepresentation& hierarchy,
                std::size_t min_cluster_size);

  /// Selects clusters, and sets model.labels and model.probabilities.
  void assign_labels(parallel::Executor& executor, const HdbscanOptions& options,
                     HdbscanModel& model) const;

 private:
  static constexpr std::size_t kNoCluster = ~std::size_t{0};

  /// As the height decreases, a cluster is born when its parent splits, loses samples, and dies
  /// when it splits or falls below min_cluster_size.
  struct Cluster {
    double death_height;
    double birth_height;
    std::size_t parent = kNoCluster;
    std::size_t size = 0;
    /// The sum over its samples of the lambda at which they leave it.
    double lambda_sum = 0;
    bool is_leaf = true;
  };

  /// The innermost cluster that contains a sample, and the height at which the sample leaves it.
  struct SampleExit {
    std::size_t cluster = kNoCluster;
    double height = 0;
  };

  /// The two selection methods return a flag per cluster. Of nested flagged clusters, the outermost
  /// is the selected one.
  std::vector<bool> select_clusters(const HdbscanOptions& options) const;
  std::vector<bool> select_by_excess_of_mass(const HdbscanOptions& options) const;

  /// Children precede their parents, so the root is last.
  std::vector<Cluster> clusters_;
  base::Buffer<SampleExit> sample_exits_;
};

}  // namespace mlx::classic::density
