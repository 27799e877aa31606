// Evaluates log(weight[c]) + log N(x | mean[c], covariance[c]) for tiles of samples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "data/row_tile.hpp"
#include "mlx/classic/mixture.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"
#include "stats/posterior.hpp"

namespace mlx::classic::mixture {

/// Holds a mixture's parameters in the layout of the kernels.
class ComponentScorer {
 public:
  /// `n_samples` is the number of samples to be scored. For very few, the object borrows `params`,
  /// and score_tile must not be called.
  explicit ComponentScorer(const MixtureParams& params, std::size_t n_samples = SIZE_MAX);

  std::size_t n_components() const { return log_constants_.size(); }
  /// The estimated time to score one row.
  double estimate_row_ns() const;

  /// Writes the joint log-likelihood of each row and component. `tile` must be validated.
  void score_tile(const simd::TransposedTile& tile, const simd::ScoreTile& scores,
                  base::Buffer<double>& scratch) const;

  /// Returns a scorer for the rows of `x` that also validates them. It borrows this object.
  stats::JointLogLikelihoodScorer make_validating_scorer(MatrixView x) const;

 private:
  void whiten_means(const MixtureParams& params);
  void score_with_unpacked_factors(data::RowTile& tile, const simd::ScoreTile& scores) const;

  CovarianceType covariance_type_;
  std::size_t n_features_;
  /// The terms of each component's score that do not depend on the sample.
  std::vector<double> log_constants_;
  /// With a tied covariance, each sample is whitened once, relative to `whitening_origin_`, and
  /// `means_` are whitened likewise.
  std::vector<double> means_, whitening_origin_;
  /// The precision Cholesky factors, as packed upper triangular matrices.
  base::Buffer<double> packed_factors_;
  /// Replaces `packed_factors_` if packing would take longer than scoring the samples.
  const double* unpacked_factors_ = nullptr;
  /// -1 / (2 * variance), of shape (n_components, n_features). Empty for full covariances.
  std::vector<double> quadratic_coefficients_;
};

}  // namespace mlx::classic::mixture
