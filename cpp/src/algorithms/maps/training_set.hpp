// The training samples of a map or a gas, and the steps before and after training that need them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "algorithms/maps/map_input.hpp"
#include "data/dense_matrix.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/prototypes.hpp"
#include "stats/outliers.hpp"

namespace mlx::classic::maps {

/// One outlier would move many units away from all other rows, so training excludes outliers.
enum class OutlierPolicy : std::uint8_t {
  exclude,
  include,  ///< For a chunk of a distributed fit, whose outliers depend on the other chunks.
};

class TrainingSet {
 public:
  /// Validates and borrows `x` and `sample_weight`.
  TrainingSet(parallel::Executor& executor, MatrixView x, Span<double> sample_weight, Metric metric,
              OutlierPolicy policy = OutlierPolicy::exclude);

  const MapInput& input() const { return input_; }
  /// The training weights, which are 0 for excluded outliers and all-missing rows.
  const data::SampleWeights& weights() const { return inlier_weights_.get(); }
  /// The number of steps per epoch: the total weight, if the weights are small integers.
  std::size_t epoch_size() const { return epoch_size_; }

  /// `n_epochs` if it is set. Otherwise at least `min_epochs`, and enough for `min_steps` steps.
  std::size_t resolve_n_epochs(std::optional<std::int64_t> n_epochs, double min_steps,
                               std::size_t min_epochs) const;

  /// The row indices of one epoch. `stream` selects its random substream.
  std::vector<std::size_t> draw_epoch_rows(const ShuffleOptions& options,
                                           std::uint64_t stream) const;

  /// Copies rows for use as prototypes. A missing value becomes the mean of its feature. Under
  /// cosine it becomes 0, and the rows are normalized.
  data::DenseMatrix copy_imputed_rows(const std::vector<std::size_t>& rows) const;
  /// A point within the data that is robust to outliers. It is 0 for the cosine metric.
  std::vector<double> estimate_origin() const;
  /// A validated copy of `initial_prototypes`, or random rows if that is empty.
  data::DenseMatrix init_prototypes(MatrixView initial_prototypes, std::size_t n_units,
                                    std::uint64_t seed) const;

  /// Stores `prototypes` in `model`, rounded to `dtype`, with the rows' labels and the hits.
  void finalize_model(data::DenseMatrix prototypes, DType dtype, Prototypes& model) const;
  /// The two steps of finalize_model, for a caller that can compute the labels faster.
  void store_prototypes(data::DenseMatrix prototypes, DType dtype, Prototypes& model) const;
  void store_labels(std::vector<std::int32_t> labels, Prototypes& model) const;

 private:
  void normalize_if_cosine(data::DenseMatrix& points) const;
  std::vector<double> compute_feature_means() const;

  parallel::Executor& executor_;
  MapInput input_;
  std::vector<double> weight_storage_;
  /// Unlike weights(), these include the outliers.
  data::SampleWeights sample_weights_;
  stats::InlierWeights inlier_weights_;
  std::size_t epoch_size_;
};

}  // namespace mlx::classic::maps
