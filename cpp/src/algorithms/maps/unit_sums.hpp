// The assignment step of a batch epoch: for each unit, the sum of the rows that it matches best.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "algorithms/maps/training_set.hpp"
#include "assignment/cluster_sums.hpp"
#include "assignment/incremental_assigner.hpp"

namespace mlx::classic::maps {

class UnitSums {
 public:
  /// No coordinate of a later prototype may exceed `range_factor` times the largest magnitude in
  /// `initial_prototypes` and the rows.
  UnitSums(parallel::Executor& executor, const TrainingSet& training_set,
           const data::DenseMatrix& initial_prototypes, double range_factor);

  /// Returns one row per unit: the weighted sum of (row - origin), then the total weight. The
  /// weight takes one column, or one per feature if some rows are partially missing. Weights are
  /// those of SampleWeights::scaled.
  data::DenseMatrix accumulate(const data::DenseMatrix& prototypes, const double* origin);

  /// Each row's best-matching unit. This must be the last call.
  std::vector<std::int32_t> compute_final_labels(MatrixView prototypes);

 private:
  /// The rows without missing values, which are assigned and summed incrementally as in k-means.
  struct CompleteRows {
    CompleteRows(parallel::Executor& executor, const distance::MetricRows& source,
                 Span<double> sample_weight, const data::DenseMatrix& initial_centers,
                 double range_factor);

    distance::MetricRows rows;
    data::SampleWeights weights;
    data::DataStatistics statistics;
    distance::ScalarQuantizer quantizer;
    distance::QuantizedMatrix quantized;
    assignment::IncrementalAssigner assigner;
    assignment::ClusterSums sums;
  };

  void add_complete_rows(CompleteRows& complete, const data::DenseMatrix& prototypes,
                         const double* origin, data::DenseMatrix& sums);
  void add_partial_rows(const data::DenseMatrix& prototypes, const double* origin,
                        data::DenseMatrix& sums);

  parallel::Executor& executor_;
  const TrainingSet& training_set_;
  /// The complete rows of positive weight, and their scaled weights. Empty if no value is missing.
  std::vector<std::size_t> subset_indices_;
  std::vector<double> subset_weights_;
  std::optional<CompleteRows> complete_;
};

}  // namespace mlx::classic::maps
