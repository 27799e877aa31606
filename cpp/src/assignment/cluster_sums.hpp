// The weighted sum of each cluster's rows, in multi-limb fixed point that loses no bit. Exact sums
// are independent of order and thread count, and incremental updates accumulate no rounding error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "assignment/reassignment.hpp"
#include "base/buffer.hpp"
#include "data/data_statistics.hpp"
#include "data/row_reader.hpp"
#include "data/sample_weights.hpp"
#include "distance/metric_rows.hpp"
#include "simd/cluster_sums.hpp"

namespace mlx::classic::assignment {

class ClusterSums {
 public:
  /// All sums are initially 0. The range in `statistics` must include all values of `rows`.
  ClusterSums(parallel::Executor& executor, const distance::MetricRows& rows,
              const data::SampleWeights& weights, const data::DataStatistics& statistics,
              std::size_t n_clusters);

  /// Subtracts each row from its old cluster and adds it to its new one. Threads may call this
  /// concurrently; `chunk` identifies the calling thread.
  void apply_reassignments(const parallel::Chunk& chunk, Span<Reassignment> reassignments);

  /// Adds each row i to the cluster labels[i].
  void accumulate_all(parallel::Executor& executor, const std::vector<std::int32_t>& labels);

  /// The clusters that gained or lost weight since the last call.
  std::vector<std::int32_t> pop_changed_clusters();
  std::vector<std::int32_t> find_empty_clusters();

  // compute_weight and compute_mean may run concurrently, but not with an update of the sums.
  double compute_weight(std::int32_t cluster) {
    return merge_partial_sums(cluster, /*mean=*/nullptr);
  }
  /// `cluster` must have a positive weight.
  void compute_mean(std::int32_t cluster, double* out) { merge_partial_sums(cluster, out); }

  /// The estimated time of compute_mean.
  double estimate_mean_ns() const { return 30 + double(stride_); }

 private:
  /// One thread's sums and buffers. Cluster c is at index c + 1, so that index 0 absorbs the
  /// subtractions for the label -1.
  struct PartialSums {
    base::Buffer<std::uint64_t> limbs;
    std::vector<char> is_changed;
    std::vector<std::size_t> row_indices;
    std::vector<simd::RowTransfer> transfers;
    data::RowReader reader;
  };

  /// Returns the weight of `cluster`, and writes its mean unless `mean` is null.
  double merge_partial_sums(std::int32_t cluster, double* mean);
  void transfer_sparse_rows(PartialSums& partial, std::size_t row_count) const;

  const distance::MetricRows& rows_;
  const data::SampleWeights& weights_;
  std::size_t n_clusters_;
  /// Weights are summed as an additional column, in which every row has this value.
  double weight_unit_;
  /// The value of 1 in each limb.
  std::vector<double> limb_scales_;
  /// Adding one of these to a double rounds it to a multiple of that limb's scale.
  std::vector<double> rounding_offsets_;
  /// The number of integers per cluster.
  std::size_t stride_;
  parallel::PerWorker<PartialSums> partial_sums_;
};

}  // namespace mlx::classic::assignment
