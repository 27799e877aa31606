// The labels and cluster sums of Lloyd's algorithm. Both steps are incremental: the assignment
// skips rows by their bounds, and the update skips the clusters whose rows did not change.
#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/kmeans/kmeans_problem.hpp"
#include "assignment/cluster_sums.hpp"
#include "assignment/incremental_assigner.hpp"

namespace mlx::classic::kmeans {

class LloydState {
 public:
  LloydState(parallel::Executor& executor, const KMeansProblem& problem,
             const distance::QuantizedMatrix& quantized, const data::DenseMatrix& initial_centers);

  /// Assigns each row to its nearest center.
  void assign_rows(const data::DenseMatrix& centers);

  /// Reassigns the farthest rows to the empty clusters. Returns whether any row was reassigned.
  bool refill_empty_clusters(const data::DenseMatrix& centers);

  /// Sets each center to the mean of its rows, or under manhattan to their median.
  void update_centers(data::DenseMatrix& centers);

  /// Assigns the rows a last time, and moves the labels out of this object.
  std::vector<std::int32_t> compute_final_labels(const data::DenseMatrix& centers) {
    return assigner_.compute_final_labels(centers);
  }

 private:
  parallel::Executor& executor_;
  const KMeansProblem& problem_;
  assignment::IncrementalAssigner assigner_;
  assignment::ClusterSums sums_;
};

}  // namespace mlx::classic::kmeans
